//! What the composer's text is taken for, on model-written cases.

use protocol::Schedule;
use serde_json::Value;
use shannon_text::request::{Request, is_order};

const CASES: &str = include_str!("../../../tests/cases/composer.json");

fn kind(text: &str) -> &'static str {
    match Request::of(text) {
        Request::Task => "task",
        Request::PageQuestion => "page_question",
        Request::Watch { .. } => "watch",
        Request::Schedule { .. } => "schedule",
    }
}

/// Whatever is taken for a task still reaches the agent, so that is the only mistake that is let through.
#[test]
fn nothing_is_mistaken_for_anything_but_a_task() {
    let cases: Vec<Value> = serde_json::from_str(CASES).unwrap();
    let (mut wrong, mut right) = (Vec::new(), std::collections::BTreeMap::new());
    for case in &cases {
        let (text, wanted) = (case["text"].as_str().unwrap(), case["kind"].as_str().unwrap());
        *right.entry(wanted).or_insert(0) += usize::from(kind(text) == wanted);
        let is_mistimed = match (Request::of(text), case["time"].as_str()) {
            (Request::Schedule { schedule: Schedule::Day { minute, .. }, .. }, Some(time)) => {
                format!("{:02}:{:02}", minute / 60, minute % 60) != time
            }
            _ => false,
        };
        if is_mistimed || (kind(text) != wanted && kind(text) != "task") {
            wrong.push(format!("{wanted}, taken for {:?}: {text}", Request::of(text)));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert!(right["page_question"] >= 28 && right["watch"] >= 16 && right["schedule"] >= 12, "{right:?}");
}

#[test]
fn no_task_that_is_worded_as_a_question_is_taken_for_one_about_the_page() {
    let cases: Vec<Value> = serde_json::from_str(include_str!("../../../tests/cases/questions.json")).unwrap();
    let asked = cases.iter().filter(|case| kind(case["text"].as_str().unwrap()) == "page_question");
    let (right, wrong): (Vec<_>, Vec<_>) = asked.partition(|case| case["kind"] == "page_question");
    assert!(wrong.is_empty() && right.len() >= 12, "{} are right, and these wrong: {wrong:?}", right.len());
}

#[test]
fn a_schedule_and_a_first_task_are_taken_out_of_the_text() {
    let schedule = Schedule::Day { minute: 17 * 60 + 30, days: 0b010_0010 };
    let task = "archive my read mail".to_owned();
    let workdays =
        Request::Schedule { task: task.clone(), schedule: Schedule::Day { minute: 7 * 60, days: 0b011_1110 } };
    assert_eq!(Request::of("Every Monday to Friday at 7, archive my read mail"), workdays);
    assert_eq!(
        Request::of("Every Monday and Friday at 5:30 pm, archive my read mail"),
        Request::Schedule { task, schedule }
    );
    for task in [
        "Set the backup to run every day at 9",
        "Show the sales for each day",
        "Watch this video and give it a like",
        "Fill in the form and tell me when it is done",
        "Find out how much I spend each week",
        "Send Anna this: thanks, let me know when it ships",
        "Submit the form and let me know when you're done",
    ] {
        assert_eq!(Request::of(task), Request::Task, "{task}");
    }
    assert_eq!(Request::of("Send Ida \"Thanks, let me know when it ships\""), Request::Task);
    let Request::Watch { first, .. } = Request::of("Kick off the deploy and tell me when it has finished") else {
        panic!()
    };
    assert_eq!(first.as_deref(), Some("Kick off the deploy"));
    assert_eq!(kind("Start the build and tell me when it is done"), "watch");
    assert_eq!(["Please book a table", "Why do bees swarm?"].map(is_order), [true, false]);
}
