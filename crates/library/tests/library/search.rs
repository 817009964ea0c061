//! Full-text search.

use crate::disk::Disk;
use crate::support::*;
use futures::executor::block_on;
use protocol::{AssistantMessage, ErrorCode, HitKind, Place, RunState, RunView};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::sync::atomic::Ordering;

/// The snippet of an answer with this text, with its matches in brackets. `None` if it is not found.
fn check(text: &str, query: &str) -> Option<String> {
    let disk = Disk::empty();
    let user = User::of(&disk);
    user.say(&answer("c", "a", 1, text));
    let snippet = user.hits(query).pop()?.snippet;
    Some(snippet.chunks(2).map(|pair| pair.join("[")).collect::<Vec<_>>().join("]"))
}

#[test]
fn every_word_must_be_there_in_any_case_accent_or_script() {
    for (text, query, expected) in [
        ("The Café in\n\nZÜRICH.", "zurich cafe", Some("The [Café] in [ZÜRICH].")),
        ("cafe", "CAFÉ", Some("[cafe]")),
        ("red apples", "red app", Some("[red] [apples]")),
        ("red apples", "app red", None),
        ("red apples", "red pears", None),
        ("The invoices and the contract", "invoice contract", Some("The [invoices] and the [contract]")),
        ("明日は東京都に行く", "東京都", Some("明日は[東京都]に行く")),
        ("京都と東大", "東京", None),
        ("iPhoneを買う", "買 iph", Some("[iPhone]を[買]う")),
        ("Привет, мир", "МИР", Some("Привет, [мир]")),
        ("<b>bold</b>", "bold", Some("<b>[bold]</b>")),
        ("anything", " ?! ", None),
    ] {
        assert_eq!(check(text, query).as_deref(), expected, "{query}");
    }
    let long_word = "x".repeat(60);
    assert_eq!(check(&long_word, &long_word), Some(format!("[{long_word}]")));
}

#[test]
fn a_snippet_is_the_stretch_around_the_first_match() {
    let snippet = check(&format!("{}needle {}", "héé ".repeat(500), "ééh ".repeat(500)), "needle").unwrap();
    assert!(snippet.starts_with("…héé héé") && snippet.contains(" [needle] ") && snippet.ends_with('…'), "{snippet}");
    assert!(snippet.chars().count() < 170, "{snippet}");
}

#[test]
fn every_kind_is_found_and_says_where_it_is() {
    let disk = Disk::empty();
    let user = User::of(&disk);
    user.chat("c", &Place::default(), "Otter facts");
    let done = RunView { state: RunState::Done, answer: "One otter".to_owned(), ..run("c", "r", NOW + 1) };
    block_on(user.library.save_run(&done, NOW)).unwrap();
    user.keep("c", &capture("page", "Otters swim"));
    user.add_workspace("otters", None);
    user.make("m", json!({"op": "save_memory", "memory": {"statement": "I like otters"}}));
    user.make("p", json!({"op": "save_prompt", "prompt": {"name": "zoo", "text": "Mention otters"}}));
    user.make("a", json!({"op": "save_agent", "agent": {"name": "Keeper", "prompt": "Feed the otter"}}));

    let hits = user.hits("otter");
    let seen: Vec<_> =
        hits.iter().map(|hit| (hit.kind, hit.title.as_str(), hit.conversation.is_some(), hit.entry.clone())).collect();
    assert_eq!(
        seen,
        [
            (HitKind::Run, "Otter facts", true, Some(run_id("r"))),
            (HitKind::Prompt, "zoo", false, None),
            (HitKind::Workspace, "otters", false, None),
            (HitKind::Memory, "I like otters", false, None),
            (HitKind::Message, "Otter facts", true, Some(run_id("c?"))),
            (HitKind::Conversation, "Otter facts", true, None),
            (HitKind::Agent, "Keeper", false, None),
            (HitKind::Capture, "A page", true, None),
        ]
    );
    assert_eq!(user.refusal(json!({"op": "search", "query": "x".repeat(501)})), ErrorCode::BadText);
}

#[test]
fn running_answers_and_ledgers_have_no_words_and_a_capture_has_only_so_many() {
    let disk = Disk::empty();
    let user = User::of(&disk);
    user.say(&AssistantMessage { state: RunState::Running, ..answer("c", "a", 1, "Streaming") });
    block_on(user.library.save_ledger_entry("l", &sent("a", 1))).unwrap();
    assert!(disk.indexed_words().is_empty());

    user.keep("c", &capture("page", &(0..9_000).map(|number| format!("w{number}")).collect::<Vec<_>>().join(" ")));
    assert_eq!(disk.indexed_words().len(), 5_000);
    assert_eq!(user.search("w4000"), ["page"]);
    user.say(&answer("c", "a", 1, "Streaming"));
    assert_eq!(user.search("streaming"), ["a"]);
}

#[test]
fn a_start_of_very_many_words_is_still_exact_beside_another_word() {
    let disk = Disk::empty();
    let user = User::of(&disk);
    user.say(&answer("c", "crowd", 1, &(100..300).map(|number| format!("a{number}")).collect::<Vec<_>>().join(" ")));
    user.say(&answer("c", "wanted", 2, "blue azure"));
    user.say(&answer("c", "other", 3, "blue navy"));
    assert_eq!(user.search("blue a"), ["wanted"]);
}

#[test]
fn a_search_finds_what_reading_everything_finds() {
    const WORDS: [&str; 10] = ["a", "ab", "abc", "abd", "b", "ba", "cat", "cats", "dog", "rare"];
    for seed in 0..5 {
        let (disk, mut random) = (Disk::empty(), fastrand::Rng::with_seed(seed));
        let user = User::of(&disk);
        let sentence = |random: &mut fastrand::Rng, most: usize| -> Vec<&'static str> {
            let length = random.usize(1..=most);
            (0..length).map(|_| WORDS[random.usize(..WORDS.len()).min(random.usize(..WORDS.len()))]).collect()
        };
        // Few times and few ids, so that there are ties, edits and moves.
        let mut texts: BTreeMap<String, (u64, Vec<&str>)> = BTreeMap::new();
        for _ in 0..400 {
            let (id, at, words) = (format!("m{}", random.usize(..300)), random.u64(..40), sentence(&mut random, 6));
            user.say(&answer("c", &id, at, &words.join(" ")));
            texts.insert(id, (at, words));
        }
        let deleted: Vec<_> = texts.keys().step_by(7).map(|id| run_id(id)).collect();
        block_on(user.library.delete_entries(&conversation("c"), &deleted, NOW)).unwrap();
        texts.retain(|id, _| !deleted.contains(&run_id(id)));

        for _ in 0..40 {
            let query = sentence(&mut random, 3);
            let (last, whole) = query.split_last().unwrap();
            let mut expected: Vec<(u64, String)> = Vec::new();
            for (id, (at, words)) in &texts {
                let has =
                    |word: &&str| words.iter().any(|held| held.trim_end_matches('s') == word.trim_end_matches('s'));
                if whole.iter().all(has) && words.iter().any(|word| word.starts_with(*last)) {
                    expected.push((*at, id.clone()));
                }
            }
            expected.sort_by(|a, b| b.cmp(a));
            let found: Vec<_> = user.hits(&query.join(" ")).into_iter().map(|hit| (hit.at, hit.id)).collect();
            assert_eq!(found, expected, "seed {seed}, {query:?}");
        }
    }
}

#[test]
fn ten_times_the_library_is_at_most_twice_the_reading() {
    let rows_read = |conversations: u64| {
        let disk = Disk::empty();
        let mut user = User::of(&disk);
        for number in 0..conversations {
            user.now += 1;
            let rare = if number % (conversations / 4) == 0 { "rare" } else { "" };
            user.chat(&format!("c{number}"), &Place::default(), &format!("common w{} {rare}", number % 2));
        }
        disk.rows_read.store(0, Ordering::Relaxed);
        let user = User::of(&disk);
        user.overview();
        user.sweep(&[]);
        entries(&user.library, "c7");
        let mut counts = vec![disk.rows_read.swap(0, Ordering::Relaxed)];
        let searches = ["common", "rare", "w1 common", "w"].map(|query| json!({"op": "search", "query": query}));
        let commands: [Value; 2] = [json!({"op": "browse"}), json!({"op": "suggest", "query": "com"})];
        for command in searches.into_iter().chain(commands) {
            user.handle_command(command);
            counts.push(disk.rows_read.swap(0, Ordering::Relaxed));
        }
        counts
    };
    let (small, large) = (rows_read(100), rows_read(1_000));
    assert!(small.iter().zip(&large).all(|(small, large)| *large <= 2 * small), "{small:?} {large:?}");
}
