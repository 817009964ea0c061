//! Requests about the whole of a text that does not fit one prompt.

use crate::scene::*;
use crate::script::{Act, Asked, say};
use protocol::RunState::{Done, Failed};
use protocol::{Coverage, ModelErrorKind, Provider, Purpose, Stage};
use shannon_assistant::{TokenBudget, Turn};

/// So many paragraphs that notes of the greatest length do not fit one prompt.
const VERY_LONG: usize = 400;

fn heading_of_notes(call: &Asked) -> String {
    format!("Notes of {}.", call.step)
}

/// A model whose notes are their heading and this many sentences.
fn taking_notes(sentences: usize) -> Scene {
    Scene::new(move |call| match call.purpose {
        Purpose::Part => say(format!("{} {}", heading_of_notes(call), FILLER.repeat(sentences))),
        _ => say("The water rose [220] and fell [9999]."),
    })
}

fn summarize(scene: &Scene, paragraphs: usize) -> Outcome {
    scene.ask("/summarize", &[page("port.test", log(paragraphs))])
}

/// Every passage goes to Nano once, in order, and all notes go into one later prompt.
#[track_caller]
fn assert_nano_read_all(outcome: &Outcome, paragraphs: usize) {
    assert_eq!(outcome.answer.state, Done);
    let calls: Vec<_> = outcome.calls.iter().filter(|call| call.who == "nano").collect();
    assert_eq!(calls.iter().flat_map(|call| call.passages()).collect::<Vec<_>>(), Vec::from_iter(1..=paragraphs));
    assert!(calls.iter().all(|call| call.tokens() <= TokenBudget::DEVICE_SELECTIVE.tokens));
    for part in calls.iter().filter(|call| call.purpose == Purpose::Part) {
        let heading = heading_of_notes(part);
        assert_eq!(calls.iter().filter(|call| call.prompt.contains(&heading)).count(), 1, "{heading}");
    }
}

#[test]
fn a_summary_reads_every_passage_once_and_tells_how_far_it_is() {
    let outcome = summarize(&taking_notes(1), LONG);
    assert_nano_read_all(&outcome, LONG);
    let total = outcome.of(Purpose::Part).len() as u32;
    assert_eq!((outcome.answer.coverage, outcome.cited()), (Some(Coverage::Parts { total }), vec![220]));
    let told = outcome.saves.iter().filter_map(|turn| turn.answer.progress).map(|now| (now.stage, now.done, now.total));
    let reading = (0..total).map(|done| (Stage::Reading, done, total));
    assert_eq!(told.collect::<Vec<_>>(), reading.chain([(Stage::Answering, 0, 0)]).collect::<Vec<_>>());
}

#[test]
fn a_short_page_is_summarized_in_one_call() {
    let outcome = summarize(&taking_notes(1), 10).check(Done, &["Chat nano"]);
    assert_nano_read_all(&outcome, 10);
    assert_eq!(outcome.answer.coverage, None);
}

#[test]
fn notes_that_do_not_fit_are_merged() {
    let outcome = summarize(&taking_notes(60), VERY_LONG);
    assert_nano_read_all(&outcome, VERY_LONG);
    assert!(outcome.of(Purpose::Part).iter().any(|call| call.passages().is_empty()));
}

#[test]
fn parts_are_cut_anew_for_a_smaller_window() {
    let mut small = taking_notes(1);
    small.models.window = TokenBudget::DEVICE_SMALL.tokens;
    assert_nano_read_all(&summarize(&small, LONG), LONG);

    let mut offline = taking_notes(1);
    offline.models.auto = vec![Provider::Cloud, Provider::Nano];
    offline.models.once("Part cloud", Act::Fail(ModelErrorKind::Offline));
    assert_nano_read_all(&summarize(&offline, LONG), LONG);
}

#[test]
fn a_summary_goes_on_from_every_save_and_repeats_no_part() {
    let scene = taking_notes(60);
    let whole = summarize(&scene, VERY_LONG);
    let work = |calls: &[Asked]| Vec::from_iter(calls.iter().map(|call| (call.step.clone(), call.data().to_owned())));
    assert_eq!(whole.saves.len(), whole.calls.len(), "the turn is saved before each call");
    for (at, save) in whole.saves.iter().enumerate() {
        let resumed = scene.run(save.clone());
        assert!(work(&resumed.calls) == work(&whole.calls[at..]), "save {at}");
        assert_eq!(resumed.answer, whole.answer);
    }
}

#[test]
fn a_part_that_fails_ends_the_turn_and_no_summary_is_made_of_the_rest() {
    let scene = taking_notes(1);
    scene.models.once("Part nano", Act::Fail(ModelErrorKind::NanoFault));
    assert_eq!(summarize(&scene, LONG).check(Failed, &["Part nano"]).answer.text, "");
}

#[test]
fn a_translation_gives_every_part_back_in_order_also_after_a_restart() {
    let scene = Scene::new(|call| say(call.data().replace("Day", "Jour")));
    let whole = scene.ask("/translate French", &[page("port.test", log(40))]);
    let wanted = log(40).replace("Day", "Jour").trim_end().replace('\n', "\n\n");
    assert!(whole.calls.len() > 2 && whole.answer.text == wanted, "{}", whole.answer.text);
    let resumed = scene.run(whole.saves[2].clone());
    assert_eq!((resumed.calls.len(), resumed.answer.text), (whole.calls.len() - 2, wanted));
}

#[test]
fn a_summary_saved_by_version_1_goes_on() {
    let turn: Turn = serde_json::from_str(include_str!("summary-1.json")).unwrap();
    let saved = &turn.answer;
    assert_eq!((turn.version, turn.language.as_deref(), &saved.sources), (1, Some("en"), &origin("port.test")));
    assert_eq!((saved.id.0.as_str(), saved.at, saved.coverage), ("answer-10", 11, Some(Coverage::Parts { total: 8 })));
    assert_eq!((saved.spent[0].provider, saved.spent[0].usage.input_tokens), (Provider::Nano, 2_900));
    let scene = taking_notes(1);
    scene.begin(&scene.question("/summarize", &[page("port.test", log(LONG))]), "auto");
    let outcome = scene.run(turn);
    assert_eq!((outcome.answer.state, outcome.calls[0].step.as_str()), (Done, "part-1"));
    assert_has(outcome.last().data(), "The first days were calm [1].");
}
