//! What earlier releases stored still opens. The fixtures are frozen: a new format gets a new file.

use serde::Deserialize;
use serde_json::{Value, json};
use shannon_protocol::{
    Approvals, BatchRow, ErrorCode, Message, Mode, Routine, RowState, Rule, RunState, Secret, Settings, Verb,
};

/// Every stored value is written again as it was. Fields may have been added since.
#[track_caller]
fn assert_kept(stored: &Value, written: &Value, path: &str) {
    match stored {
        Value::Object(fields) => {
            for (name, value) in fields {
                assert_kept(value, &written[name], &format!("{path}.{name}"));
            }
        }
        Value::Array(items) => {
            assert_eq!(written.as_array().map(Vec::len), Some(items.len()), "{path}");
            for (at, item) in items.iter().enumerate() {
                assert_kept(item, &written[at], &format!("{path}[{at}]"));
            }
        }
        // Both mean the automatic choice.
        _ if stored == "" && path.ends_with(".choice") => assert_eq!(written, "auto", "{path}"),
        _ => assert_eq!(written, stored, "{path}"),
    }
}

#[test]
fn settings_of_version_1_open_with_nothing_lost() {
    let stored: Value = serde_json::from_str(include_str!("settings-1.json")).unwrap();
    let (settings, damaged) = Settings::read(&stored["settings"]);
    let secrets = Vec::<Secret>::deserialize(&stored["secrets"]).unwrap();
    assert!(damaged.is_empty(), "{damaged:?}");
    assert_kept(&stored, &json!({"settings": settings, "secrets": secrets}), "");

    assert_eq!((settings.mode, settings.approvals), (Mode::PreferInCloud, Approvals::Never));
    assert_eq!((settings.gemini_api_key.as_key(), secrets[0].value.as_key()), ("gemini-key", "4711"));
    let rules: Vec<_> = settings.site_rules.iter().map(|held| held.rule).collect();
    assert_eq!(rules, [Rule::OnDeviceOnly, Rule::Ask, Rule::Block, Rule::Allow]);
    let adapter = settings.adapter("parley").expect("the user's adapter still passes the checks");
    assert_eq!(adapter.new_chat, "https://chat.test/new");
}

#[test]
fn a_batch_of_version_1_opens_with_nothing_lost() {
    let stored: Value = serde_json::from_str(include_str!("batch-1.json")).unwrap();
    let message = Message::deserialize(&stored["message"]).unwrap();
    let routine = Routine::deserialize(&stored["routine"]).unwrap();
    let (index, row) = <(usize, BatchRow)>::deserialize(&stored["row"]).unwrap();
    assert_kept(&stored, &json!({"message": message, "routine": routine, "row": [index, row]}), "");

    let Message::Batch(message) = message else { panic!("not a batch") };
    assert_eq!((message.state, message.refusal), (RunState::Paused, Some((ErrorCode::RowsFailing, String::new()))));
    let rows = message.batch.rows;
    // A row that read as waiting would be entered into the site again.
    let states: Vec<_> = rows.iter().map(|held| held.state).collect();
    assert_eq!(states, [RowState::Done, RowState::Failed, RowState::Uncertain, RowState::Failed, RowState::Waiting]);
    assert_eq!((row.state, &row.values), (RowState::Done, &rows[index].values));
    assert_eq!(routine.steps.iter().map(|step| step.verb).collect::<Vec<_>>(), [Verb::Type, Verb::Drag]);
}
