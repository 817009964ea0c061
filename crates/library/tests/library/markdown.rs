//! A conversation as a Markdown file.

use crate::disk::Disk;
use crate::files::EXPORT_1;
use crate::support::*;
use protocol::{AssistantMessage, ErrorCode, Place, RunState};
use serde_json::{Value, json};

fn export(id: &str) -> Value {
    json!({"op": "export_conversation", "conversation": id})
}

#[test]
fn questions_answers_and_runs_are_written_out_with_their_sources() {
    let disk = Disk::empty();
    let user = User::of(&disk);
    user.import(EXPORT_1);
    let expected = r"# A train to Lisbon

## You

Which train?

Context:

- [Timetable](<https://rail.example/times>)

## Shannon

The 9:05 costs 5 € [1].

Sources:

- \[1\] [Timetable](<https://rail.example/times>): “9:05 – 5 €”

## Task

Book it

Steps:

1. Type and submit *To* “Lisbon”
2. Click *Pay* (not done)

It is **held**.

| Time | Seat |
|---|---|
| 9:05 | 1\|2 |
";
    assert_eq!(user.file(export("trip")), ("A-train-to-Lisbon.md".to_owned(), expected.to_owned()));
    assert_eq!(user.refusal(export("never")), ErrorCode::NotFound);
}

#[test]
fn html_stays_text_and_a_cut_off_code_block_is_closed() {
    let disk = Disk::empty();
    let user = User::of(&disk);
    user.chat("c", &Place::default(), "<b>Hi</b>");
    let text = "<script>1 < 2</script> and `<i>`\n```html\n<p>";
    user.say(&AssistantMessage { state: RunState::Cancelled, ..answer("c", "a", NOW + 1, text) });
    let expected = r"# \<b\>Hi\</b\>

## You

\<b\>Hi\</b\>

## Shannon

&lt;script>1 < 2&lt;/script> and `<i>`
```html
<p>
```

*Stopped.*
";
    assert_eq!(user.file(export("c")).1, expected);
}

#[test]
fn a_council_is_written_out_under_its_verdict() {
    let disk = Disk::empty();
    let user = User::of(&disk);
    user.chat("c", &Place::default(), "Which way?");
    let council = json!({
        "members": [
            {
                "name": "Nano",
                "answer": {"state": "done", "text": "By <b>train</b>.", "condensed": true},
                "review": {"state": "done", "text": "RANKING: A"},
                "shown": [1],
            },
            {
                "name": "A|B",
                "answer": {"state": "done", "text": "By bus.", "pasted": true},
                "review": {"state": "skipped"},
                "shown": [0],
            },
            {"name": "Grok", "answer": {"state": "failed"}},
        ],
        "chair": 0,
        "verdict": {"state": "done", "text": "Take the bus."},
        "ranking": [{"member": 1, "score": 50, "votes": 1}],
    });
    let council = serde_json::from_value(council).unwrap();
    user.say(&AssistantMessage { council, ..answer("c", "a", NOW + 1, "Take the bus.") });
    let expected = r"## Shannon

Take the bus.

### Council

Chair: Nano

| Member | Score of 100 | Votes |
|---|---|---|
| A\|B | 50 | 1 |

#### Answer by Nano

*Written from condensed material.*

By &lt;b>train&lt;/b>.

#### Answer by A\|B

*Pasted in by hand.*

By bus.

#### Answer by Grok

*Failed.*

#### Review by Nano

Labels:

- A: A\|B

RANKING: A

#### Review by A\|B

Labels:

- A: Nano

*Skipped.*
";
    assert_eq!(user.file(export("c")).1, format!("# Which way?\n\n## You\n\nWhich way?\n\n{expected}"));
}

#[test]
fn any_title_makes_a_safe_file_name() {
    let long = "語".repeat(100);
    let cut = format!("{}.md", "語".repeat(60));
    for (title, name) in [
        ("../../a\\b: c?.exe", "a-b-c-exe.md"),
        ("Café 東京", "Café-東京.md"),
        ("...", "conversation.md"),
        ("COM1", "conversation.md"),
        (long.as_str(), cut.as_str()),
    ] {
        let disk = Disk::empty();
        let user = User::of(&disk);
        user.chat("c", &Place::default(), title);
        assert_eq!(user.file(export("c")).0, name);
    }
}
