//! A council of four: who is asked what, what the user can change, and going on from a save.

use crate::scene::*;
use crate::script::{Act, Asked, say};
use futures::executor::block_on;
use protocol::RunState::{Done, Failed};
use protocol::SeatId::{Answer, Review, Verdict};
use protocol::SeatOrder::{Paste, Retry, Skip};
use protocol::{
    Agent, Capture, Choice, Council, ErrorCode, LibraryCommand, ModelErrorKind, Purpose, SeatId, SeatOrder, SeatState,
};
use shannon_assistant::{TokenBudget, Turn, council, question};

const QUESTION: &str = "How do I get to the island?";
const MODELS: [&str; 4] = ["nano", "cloud", "browser:claude", "browser:grok"];
const NAMES: [&str; 4] = ["nano", "cloud", "claude", "grok"];
const ANSWERS: [&str; 4] = ["Take the train.", "Take the ferry.", "Take the bus.", "Take the bicycle."];
/// The members whose answers every reviewer likes, from the most to the least.
const LIKED: [usize; 4] = [1, 2, 0, 3];

const ALL_ANSWER: [&str; 4] = ["Chat nano", "Chat cloud", "Chat claude", "Chat grok"];
const ALL_REVIEW: [&str; 4] = ["Review nano", "Review cloud", "Review claude", "Review grok"];
const LIMITED: Act = Act::Fail(ModelErrorKind::SiteLimit);

fn place_of(call: &Asked) -> usize {
    NAMES.iter().position(|name| *name == call.who).unwrap()
}

fn member(call: &Asked) -> Act {
    let letter = |liked: &usize| {
        let (before, _) = call.data().split_once(ANSWERS[*liked])?;
        before.rsplit("Answer ").next()?.get(..1)
    };
    match call.purpose {
        Purpose::Review => say(format!(
            "Judged by {}.\nRANKING: {}",
            call.who,
            Vec::from_iter(LIKED.iter().filter_map(letter)).join(", ")
        )),
        Purpose::Verdict => say(format!("Decided by {}.", call.who)),
        _ => say(ANSWERS[place_of(call)]),
    }
}

fn form(models: &[&str], chair: &str) -> Option<Council> {
    let name = |choice: &Choice| choice.to_string().replace("browser:", "");
    council::form(&Vec::from_iter(models.iter().map(|model| Choice::parse(model))), &chair.into(), 7, name)
}

fn run_council(scene: &Scene, chair: &str, pages: &[Capture]) -> Turn {
    let mut turn = scene.begin(&scene.question(QUESTION, pages), "council");
    turn.answer.council = form(&MODELS, chair).map(Box::new);
    turn
}

fn sit(scene: &Scene) -> Outcome {
    scene.run(run_council(scene, "", &[]))
}

/// Runs a council that has ended again, after a change to it.
fn sit_again(scene: &Scene, ended: &Outcome, change: impl FnOnce(&mut Council)) -> Outcome {
    let mut turn = Turn::new(ended.answer.clone(), None);
    change(turn.answer.council.as_deref_mut().unwrap());
    scene.run(turn)
}

fn order_after(scene: &Scene, ended: &Outcome, seat: SeatId, order: SeatOrder) -> Outcome {
    sit_again(scene, ended, |held| council::apply_order(held, seat, order).unwrap())
}

fn council_of(outcome: &Outcome) -> &Council {
    outcome.answer.council.as_deref().unwrap()
}

fn state_of(outcome: &Outcome, seat: SeatId) -> SeatState {
    council_of(outcome).seat(seat).unwrap().state
}

/// The transcript of a council in which all are asked to answer, and then this happens.
fn after_answers(rest: &[&'static str]) -> Vec<&'static str> {
    [&ALL_ANSWER[..], rest].concat()
}

fn after_reviews(rest: &[&'static str]) -> Vec<&'static str> {
    [&ALL_ANSWER[..], &ALL_REVIEW[..], rest].concat()
}

#[test]
fn a_council_has_two_to_six_different_single_models() {
    let size = |models: &[&str]| form(models, "").map(|council| council.members.len());
    assert_eq!(size(&["nano", "nano", "auto", "council", "agent:pirate"]), None);
    assert_eq!(size(&["nano", "gemini-pro"]), Some(2));
    assert_eq!(size(&["a", "b", "c", "d", "e", "f"]), Some(6));
    assert_eq!(size(&["a", "b", "c", "d", "e", "f", "g"]), None);
}

#[test]
fn each_reviews_the_others_under_letters_and_the_first_in_rank_reads_it_all() {
    let outcome = sit(&Scene::new(member)).check(Done, &after_reviews(&["Verdict cloud"]));
    let held = council_of(&outcome);
    for (at, review) in outcome.of(Purpose::Review).into_iter().enumerate() {
        let shown = &held.members[at].shown;
        assert!(shown.len() == 3 && !shown.contains(&at), "{shown:?}");
        let papers = shown.iter().zip('A'..).map(|(other, letter)| format!("Answer {letter}:\n{}", ANSWERS[*other]));
        assert_eq!(review.data(), Vec::from_iter(papers).join("\n\n"));
        assert!(review.prompt.ends_with(QUESTION));
        assert_eq!(held.members[at].ballot, Vec::from_iter(LIKED.into_iter().filter(|liked| *liked != at)));
    }
    let ranking = Vec::from_iter(held.ranking.iter().map(|standing| (standing.member, standing.score, standing.votes)));
    assert_eq!(ranking, [(1, 100, 3), (2, 66, 3), (0, 33, 3), (3, 0, 3)]);

    let papers = outcome.last().data();
    for (at, name) in NAMES.iter().enumerate() {
        assert_has(papers, &format!("Answer by {name}:\n{}", ANSWERS[at]));
        assert_has(papers, &format!("Review by {name}, in which A is {}", NAMES[held.members[at].shown[0]]));
        assert_has(papers, &format!("Judged by {name}."));
    }
    assert_has(papers, "Combined ranking: cloud (100 of 100), claude (66 of 100), nano (33 of 100), grok (0 of 100)");
    assert_has(&outcome.last().system, "disagree");
    assert_eq!((outcome.answer.text.as_str(), held.chair), ("Decided by cloud.", Some(1)));
}

#[test]
fn a_page_goes_to_every_member_labels_every_call_and_is_cited_only_as_a_member_cited_it() {
    let scene = Scene::new(member);
    scene.models.once("Chat nano", say("Take the train [2]."));
    scene.models.once("Verdict grok", say("Take the train [2], or swim [3]."));
    let turn = run_council(&scene, "browser:grok", &[page("port.test", log(3))]);
    let outcome = scene.run(turn).check(Done, &after_reviews(&["Verdict grok"]));
    assert!(outcome.of(Purpose::Chat).iter().all(|call| call.passages() == [1, 2, 3]));
    assert!(outcome.calls.iter().all(|call| call.sources == origin("port.test")));
    assert_eq!((outcome.cited(), &outcome.answer.sources), (vec![2], &origin("port.test")));
}

#[test]
fn one_failure_stops_nobody() {
    let scene = Scene::new(member);
    scene.models.once("Chat claude", LIMITED);
    scene.models.once("Review nano", LIMITED);
    let outcome =
        sit(&scene).check(Done, &after_answers(&["Review nano", "Review cloud", "Review grok", "Verdict cloud"]));
    assert_eq!([Answer(2), Review(0)].map(|seat| state_of(&outcome, seat)), [SeatState::Failed; 2]);
    assert_eq!(council_of(&outcome).members[2].answer.failures[0].failure.kind, ModelErrorKind::SiteLimit);
    assert_lacks(outcome.last().data(), "claude");
}

#[test]
fn a_lone_answer_needs_no_review_and_with_none_the_council_fails_until_it_is_retried() {
    let scene = Scene::new(member);
    ALL_ANSWER[1..].iter().for_each(|line| scene.models.once(line, LIMITED));
    sit(&scene).check(Done, &after_answers(&["Verdict nano"]));

    ALL_ANSWER.iter().for_each(|line| scene.models.once(line, LIMITED));
    let failed = sit(&scene).check(Failed, &ALL_ANSWER);
    sit_again(&scene, &failed, council::retry_failed).check(Done, &after_reviews(&["Verdict cloud"]));
}

#[test]
fn a_chair_who_fails_hands_over_to_the_next_in_rank() {
    let scene = Scene::new(member);
    scene.models.once("Verdict grok", LIMITED);
    scene.models.once("Verdict cloud", Act::Fail(ModelErrorKind::Server));
    let turn = run_council(&scene, "browser:grok", &[]);
    let outcome = scene.run(turn).check(Done, &after_reviews(&["Verdict grok", "Verdict cloud", "Verdict claude"]));
    assert_eq!(outcome.answer.text, "Decided by claude.");
    assert_eq!((council_of(&outcome).chair, &council_of(&outcome).former_chairs), (Some(2), &vec![3, 1]));
}

#[test]
fn when_no_chair_is_left_the_answers_stay_and_a_verdict_can_be_pasted() {
    let scene = Scene::new(|call| if call.purpose == Purpose::Verdict { LIMITED } else { member(call) });
    let verdicts = ["Verdict cloud", "Verdict claude", "Verdict nano", "Verdict grok"];
    let failed = sit(&scene).check(Failed, &after_reviews(&verdicts));
    let outcome = order_after(&scene, &failed, Verdict, Paste("By hand.".to_owned())).check(Done, &[]);
    assert_eq!(outcome.answer.text, "By hand.");
    assert_eq!(council_of(&outcome).members, council_of(&failed).members);
}

#[test]
fn while_it_sits_a_failed_seat_is_retried_and_a_slow_one_skipped() {
    let scene = Scene::new(member);
    scene.models.once("Chat claude", LIMITED);
    scene.models.once("Chat grok", Act::Hang);
    scene.models.once("Verdict cloud", Act::Hang);
    let orders = vec![(Answer(2), Retry), (Answer(3), Skip), (Verdict, Skip)];
    let rest = ["Chat claude", "Review nano", "Review cloud", "Review claude", "Verdict cloud", "Verdict claude"];
    let outcome = scene.run_with(run_council(&scene, "", &[]), orders).check(Done, &after_answers(&rest));
    assert_eq!(scene.models.dropped.take(), ["Chat grok", "Verdict cloud"]);
    assert_eq!(state_of(&outcome, Answer(3)), SeatState::Skipped);
    assert_eq!(outcome.calls[2].step, outcome.calls[4].step, "a chat site is followed up, not asked anew");
}

#[test]
fn while_it_sits_an_answer_and_a_review_are_pasted() {
    let scene = Scene::new(member);
    scene.models.once("Chat grok", Act::Hang);
    scene.models.once("Review grok", Act::Hang);
    let orders = vec![(Answer(3), Paste("Swim.".to_owned())), (Review(3), Paste("RANKING: C, A, B".to_owned()))];
    let outcome =
        scene.run_with(run_council(&scene, "cloud", &[]), orders).check(Done, &after_reviews(&["Verdict cloud"]));
    assert_eq!(scene.models.dropped.take(), ["Chat grok", "Review grok"]);
    assert_has(outcome.of(Purpose::Review)[0].data(), "Swim.");
    let grok = &council_of(&outcome).members[3];
    assert!(grok.answer.pasted && grok.review.pasted);
    assert_eq!(grok.ballot, [2, 0, 1].map(|place| grok.shown[place]));
}

#[test]
fn after_its_end_a_late_answer_brings_its_own_review_and_a_new_verdict() {
    let scene = Scene::new(member);
    scene.models.once("Chat claude", LIMITED);
    let ended = sit(&scene);
    assert_eq!(order_after(&scene, &ended, Answer(2), Skip).check(Done, &[]).answer.text, ended.answer.text);

    let retried =
        order_after(&scene, &ended, Answer(2), Retry).check(Done, &["Chat claude", "Review claude", "Verdict cloud"]);
    assert_has(retried.last().data(), ANSWERS[2]);
    assert_ne!(retried.last().step, ended.last().step, "a chat site would give its old verdict again");

    let pasted = order_after(&scene, &ended, Answer(2), Paste("Swim.".to_owned()));
    assert_has(pasted.check(Done, &["Review claude", "Verdict cloud"]).last().data(), "Answer by claude:\nSwim.");
}

#[test]
fn an_answer_that_is_written_anew_is_reviewed_anew() {
    let scene = Scene::new(member);
    let ended = sit(&scene);
    scene.models.once("Chat grok", say("Swim."));
    let again = ["Chat grok", "Review nano", "Review cloud", "Review claude", "Verdict cloud"];
    let outcome = order_after(&scene, &ended, Answer(3), Retry).check(Done, &again);
    outcome.calls[1..].iter().for_each(|call| assert_has(call.data(), "Swim."));
    assert!(outcome.calls.iter().all(|call| ended.calls.iter().all(|old| old.step != call.step)));
}

#[test]
fn what_is_too_long_for_a_member_is_condensed_and_marked() {
    let scene = Scene::new(member);
    scene.models.once("Chat claude", say(format!("{}\n{}In short, the bus.", ANSWERS[2], log(LONG))));
    let turn = run_council(&scene, "nano", &[page("port.test", log(100))]);
    let outcome = scene.run(turn).check(Done, &after_reviews(&["Verdict nano"]));
    for call in &outcome.calls {
        let budget = [TokenBudget::DEVICE, TokenBudget::CLOUD, TokenBudget::TAB, TokenBudget::TAB][place_of(call)];
        assert!(call.tokens() <= budget.tokens, "{}: {}", call.line(), call.tokens());
    }
    let held = council_of(&outcome);
    let marks = Vec::from_iter(held.members.iter().map(|member| (member.answer.condensed, member.review.condensed)));
    assert_eq!(marks, [(true, true), (false, false), (true, false), (true, true)]);
    assert!(held.verdict.condensed);
    let papers = outcome.last().data();
    assert_has(papers, &format!("Answer by claude (condensed):\n{}", ANSWERS[2]));
    ["In short, the bus.", "Answer by grok:\nTake the bicycle."].iter().for_each(|kept| assert_has(papers, kept));
}

#[test]
fn from_every_save_it_ends_the_same_and_repeats_no_step_whose_result_was_saved() {
    let scene = Scene::new(|call| match call.line().as_str() {
        "Chat claude" | "Verdict cloud" => LIMITED,
        _ => member(call),
    });
    let whole = scene.run(run_council(&scene, "", &[page("port.test", log(3))]));
    let rest = ["Review nano", "Review cloud", "Review grok", "Verdict cloud", "Verdict nano"];
    let whole = whole.check(Done, &after_answers(&rest));
    assert!(whole.saves.len() > whole.calls.len(), "it is saved before the first call and after each");
    let work = |call: &Asked| (call.step.clone(), call.data().to_owned());
    for save in &whole.saves {
        let saved = save.answer.council.as_deref().unwrap();
        let is_due = |call: &&Asked| {
            let seat = match call.purpose {
                Purpose::Chat => Answer(place_of(call)),
                Purpose::Review => Review(place_of(call)),
                _ if saved.former_chairs.contains(&place_of(call)) => return false,
                _ => Verdict,
            };
            matches!(saved.seat(seat).unwrap().state, SeatState::Waiting | SeatState::Working)
        };
        let resumed = scene.run(save.clone());
        let due = Vec::from_iter(whole.calls.iter().filter(is_due).map(work));
        assert_eq!(Vec::from_iter(resumed.calls.iter().map(work)), due);
        assert_eq!((council_of(&resumed), &resumed.answer.text), (council_of(&whole), &whole.answer.text));
    }
}

#[test]
fn an_agent_whose_model_is_the_council_convenes_it() {
    let mut scene = Scene::new(member);
    scene.settings.council_members = vec!["nano".into(), "browser:claude".into()];
    for (id, model) in [("panel", "council"), ("tutor", "nano")] {
        let agent = Agent { name: id.to_owned(), model: model.into(), ..Agent::default() };
        scene.handle_command(id, LibraryCommand::SaveAgent { agent });
    }
    let convened = |scene: &Scene, choice: &str| {
        block_on(question::council_for(&scene.library, &scene.settings, &choice.into(), 7))
    };
    let sitting = convened(&scene, "agent:panel").unwrap().unwrap();
    assert_eq!(Vec::from_iter(sitting.members.iter().map(|seated| seated.name.as_str())), ["Gemini Nano", "Claude"]);
    assert_eq!(convened(&scene, "council"), Ok(Some(sitting)));
    for choice in ["agent:tutor", "agent:deleted", "nano"] {
        assert_eq!(convened(&scene, choice), Ok(None), "{choice}");
    }

    scene.settings.council_members.truncate(1);
    assert_eq!(convened(&scene, "agent:panel"), Err(library::Error::from(ErrorCode::BadCouncil)));
}

#[test]
fn a_council_saved_by_version_1_goes_on_under_the_same_steps() {
    let turn: Turn = serde_json::from_str(include_str!("council-1.json")).unwrap();
    let scene = Scene::new(member);
    scene.begin(&scene.question(QUESTION, &[]), "council");
    let outcome = scene.run(turn).check(Done, &["Review cloud", "Review grok", "Verdict cloud"]);
    assert_eq!(outcome.calls[1].step, "review-3-2");
    assert_eq!(outcome.calls[1].data(), "Answer A:\nTake the ferry.\n\nAnswer B:\nTake the train.");
    assert_has(outcome.last().data(), "Combined ranking: cloud (100 of 100), nano (50 of 100), grok (0 of 100)");
    let members = &council_of(&outcome).members;
    assert!(members[0].answer.condensed && members[3].answer.pasted);
    assert!(members[2].answer.failures[0].failure.site_request.is_some());
}
