//! What a prompt is given besides pages: earlier messages, their summary, memories, mentions and agents.

use crate::scene::*;
use crate::script::{Act, say};
use futures::executor::block_on;
use protocol::RunState::Done;
use protocol::{Agent, LibraryCommand, Memory, Mention, MentionKind, ModelErrorKind, Provider, Purpose, UserMessage};
use shannon_assistant::TokenBudget;

const FACT: &str = "The boat is named Puffin.";
const DEFAULT_PROMPT: &str = "Answer directly and briefly";

fn chatty() -> Scene {
    Scene::new(|call| match call.purpose {
        Purpose::Title => say("Title: **“Tides at Brest”**\nI hope that this helps."),
        Purpose::Digest => say("TL;DR: It rose."),
        Purpose::Recap => say(if call.prompt.contains(FACT) { FACT } else { "Nothing of note." }),
        _ if call.prompt.ends_with("at length.") => say(FILLER.repeat(300)),
        _ => say(FILLER.repeat(3)),
    })
}

fn mentioning(scene: &Scene, text: &str, kind: MentionKind, id: &str) -> Outcome {
    let mentions = vec![Mention { kind, id: id.to_owned(), label: id.to_owned() }];
    scene.run(scene.begin(&UserMessage { mentions, ..scene.question(text, &[]) }, "auto"))
}

#[test]
fn two_hundred_messages_always_fit_nano_and_none_is_forgotten_unread() {
    let scene = chatty();
    let mut calls = scene.ask(FACT, &[]).calls;
    for number in 2..=100 {
        let manner = if number % 7 == 0 { "at length" } else { "briefly" };
        let outcome = scene.ask(&format!("Tell of day {number}, {manner}."), &[]);
        assert_eq!(outcome.answer.state, Done);
        assert_has(&outcome.last().prompt, FACT);
        calls.extend(outcome.calls);
    }
    assert!(calls.iter().all(|call| call.who == "nano" && call.tokens() <= TokenBudget::DEVICE_SELECTIVE.tokens));
    let last = calls.pop().unwrap();
    assert_eq!(last.data(), format!("Summary of the conversation so far: {FACT}"));

    calls.retain(|call| call.purpose == Purpose::Recap);
    assert_has(calls[0].data(), &format!("User: {FACT}"));
    assert!(calls.len() < 50, "{} questions waited for the summary", calls.len());
    for day in (2..=100).map(|number| format!("day {number},")) {
        let summarized = calls.iter().filter(|call| call.prompt.contains(&day)).count();
        assert!(summarized == 1 || (summarized == 0 && last.prompt.contains(&day)), "{day} {summarized}");
    }
}

#[test]
fn a_summary_that_fails_does_not_stop_the_answer_and_is_made_up_for() {
    let mut scene = chatty();
    scene.settings.history_length = 2;
    scene.ask(FACT, &[]);
    scene.ask("And then?", &[]).check(Done, &["Chat nano"]);
    scene.models.once("Recap nano", Act::Fail(ModelErrorKind::NanoFault));
    scene.ask("And then?", &[]).check(Done, &["Recap nano", "Chat nano"]);
    assert_eq!(scene.record().recap, None);
    assert_has(scene.ask("And then?", &[]).check(Done, &["Recap nano", "Chat nano"]).last().data(), FACT);
}

#[test]
fn a_secret_is_in_no_prompt_though_it_was_said_before_it_was_stored() {
    let mut scene = chatty();
    scene.settings.history_length = 2;
    block_on(scene.library.add_memory("boat", "My boat is Puffin.", 1)).unwrap();
    for _ in 0..3 {
        scene.ask(FACT, &[page("port.test", FACT)]);
    }
    assert_has(&scene.record().recap.unwrap().text, "Puffin");

    scene.secret = Some("Puffin");
    let asked = scene.ask("Is my boat Puffin?", &[]);
    ["My boat is {{pin}}.", "Question: Is my boat {{pin}}?"].iter().for_each(|it| assert_has(&asked.last().prompt, it));
    let chores = scene.chores(&asked.answer);
    assert_has(&chores.last().prompt, "User: Is my boat {{pin}}?");
    scene.conversation.0 = "other".to_owned();
    let mention = mentioning(&scene, "What did we say?", MentionKind::Conversation, "talk");
    assert_has(&mention.last().prompt, "Is my boat {{pin}}?");
    for call in [asked, chores, mention].iter().flat_map(|outcome| &outcome.calls) {
        assert_lacks(&call.prompt, "Puffin");
    }
}

#[test]
fn with_a_history_length_of_0_a_question_goes_alone() {
    let mut scene = chatty();
    scene.settings.history_length = 2;
    for _ in 0..3 {
        scene.ask(FACT, &[page("port.test", "Calm.")]);
    }
    assert!(scene.record().recap.is_some());
    scene.settings.history_length = 0;
    let outcome = scene.ask("And then?", &[]).check(Done, &["Chat nano"]);
    assert_eq!(outcome.last().prompt, "Question: And then?");
    assert!(outcome.answer.sources.is_empty());
}

#[test]
fn an_answer_its_tldr_and_its_title_inherit_the_labels_of_the_page() {
    let (scene, bank) = (chatty(), origin("bank.test"));
    let outcome = scene.ask("Tell of it at length.", &[page("bank.test", "Balance: 12")]);
    assert_eq!([&outcome.last().sources, &outcome.answer.sources], [&bank; 2]);
    let chores = scene.chores(&outcome.answer).check(Done, &["Digest nano", "Title nano"]);
    assert!(
        chores.calls.iter().all(|call| call.sources == bank && call.tokens() <= TokenBudget::DEVICE_SELECTIVE.tokens)
    );
    assert_eq!(chores.answer.tldr.as_deref(), Some("It rose."));
    assert_eq!((scene.record().title.as_str(), scene.record().sources), ("Tides at Brest", bank));

    // A short answer needs no TL;DR, and a conversation is named once.
    scene.chores(&scene.ask("And then?", &[]).answer).check(Done, &[]);
}

#[test]
fn the_summary_carries_the_labels_long_after_the_page_has_left_the_prompt() {
    let (mut scene, bank) = (chatty(), origin("bank.test"));
    scene.settings.history_length = 2;
    scene.ask("How much?", &[page("bank.test", "Balance: 12")]);
    let calls: Vec<_> = (0..30).flat_map(|_| scene.ask("And then?", &[]).calls).collect();
    assert_lacks(&calls.last().unwrap().prompt, "Balance");
    assert!(calls.iter().any(|call| call.purpose == Purpose::Recap) && calls.iter().all(|call| call.sources == bank));
    assert_eq!(scene.record().sources, bank);
}

#[test]
fn a_chore_goes_to_the_cloud_only_after_its_answer_did_and_never_to_a_chat_site() {
    for (choice, title) in [("nano", "Title nano"), ("browser:claude", "Title nano"), ("cloud", "Title cloud")] {
        let mut scene = chatty();
        scene.models.auto = vec![Provider::Cloud, Provider::Nano];
        let outcome = scene.run(scene.begin(&scene.question("Hello?", &[]), choice));
        scene.chores(&outcome.answer).check(Done, &[title]);
    }
}

#[test]
fn memories_that_are_pinned_mentioned_or_relevant_go_along_and_the_answer_names_them() {
    let scene = chatty();
    let memories =
        [("seat", "I take aisle seats on flights"), ("dog", "My dog is Rex"), ("home", "Porto"), ("tea", "No tea")];
    for (id, statement) in memories {
        let memory = Memory { statement: statement.to_owned(), ..Memory::default() };
        scene.handle_command(id, LibraryCommand::SaveMemory { memory });
    }
    let first = scene.ask("Remember that we sail in June.", &[]).answer;
    assert_eq!((first.suggestion.as_deref(), first.memories.len()), (Some("We sail in June"), 0));

    let (conversation, memory) = (scene.conversation.clone(), "home".to_owned());
    scene.handle_command("", LibraryCommand::Pin { conversation, memory, pinned: true });
    let outcome = mentioning(&scene, "Which flight is best?", MentionKind::Memory, "dog");
    let used: Vec<_> = outcome.answer.memories.iter().map(|memory| memory.id.as_str()).collect();
    assert_eq!(used, ["home", "dog", "seat"]);
    assert_has(&outcome.last().prompt, "- Porto\n- My dog is Rex\n- I take aisle seats on flights\nQuestion: ");
}

#[test]
fn a_mentioned_conversation_goes_along_as_data_with_its_labels() {
    let mut scene = chatty();
    scene.ask(FACT, &[page("bank.test", "Balance: 12")]);
    let earlier = std::mem::replace(&mut scene.conversation.0, "another".to_owned());
    let outcome = mentioning(&scene, "What was its name?", MentionKind::Conversation, &earlier);
    assert_has(outcome.last().data(), &format!("User: {FACT}"));
    assert_eq!([&outcome.last().sources, &outcome.answer.sources], [&origin("bank.test"); 2]);

    mentioning(&scene, "And that one?", MentionKind::Conversation, "deleted").check(Done, &["Chat nano"]);
}

#[test]
fn an_agent_or_a_command_takes_the_place_of_the_default_prompt() {
    let scene = chatty();
    assert_has(&scene.ask("Hello?", &[]).last().system, DEFAULT_PROMPT);

    let command = scene.ask("/explain tides", &[]);
    assert_lacks(&command.last().system, DEFAULT_PROMPT);
    assert_has(&command.last().prompt, "Question: Explain the text in plain words");
    assert!(command.last().prompt.ends_with("\ntides"));

    let (name, prompt, model) = ("Pirate".to_owned(), "Talk like a pirate.".to_owned(), "gemini-pro".to_owned());
    scene.handle_command(
        "pirate",
        LibraryCommand::SaveAgent { agent: Agent { name, prompt, model: model.into(), ..Agent::default() } },
    );
    let turn = scene.begin(&scene.question("Where is the gold?", &[]), "agent:pirate");
    let outcome = scene.run(turn).check(Done, &["Chat gemini-pro"]);
    assert!(outcome.last().system.ends_with("\nTalk like a pirate."));
    assert_lacks(&outcome.last().system, DEFAULT_PROMPT);
    assert_eq!(outcome.answer.agent.as_deref(), Some("Pirate"));
}
