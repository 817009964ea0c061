//! Making routines from runs and recordings, checking them, and reading the rows of a batch.

use crate::model::{click, fill, go, note, submit};
use crate::pages::{button, field, link, saver, with};
use crate::scenario::{HOME, Scenario};
use protocol::{Approvals, MAX_BATCH_ROWS, Millis, Parameter, Routine, Schedule, Unrecorded, Verb};
use serde_json::{Value, json};
use shannon_agent::routine::{Recorder, check, from_run, plan_batch};

/// The routine that a scenario's run makes.
pub fn saved(scenario: Scenario) -> Routine {
    let routine = from_run(scenario.approvals(Approvals::Never).play().run.view()).unwrap();
    assert_eq!(check(&routine), Ok(()));
    routine
}

fn lines(routine: &Routine) -> Vec<String> {
    let mut lines = Vec::new();
    for step in &routine.steps {
        let target = step.target.clone().unwrap_or_default();
        let parts: [&str; 4] = [<&str>::from(step.verb), &target.name, &target.row, &step.value];
        lines.push(parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" / "));
    }
    lines
}

#[test]
fn a_run_loses_its_detours_and_gains_parameters() {
    let done = with(button("Done"), json!({"row": "Oat milk", "listed": true}));
    let items = vec![with(field("New item:"), json!({"does": {"show": [done]}})), field("Note")];
    let moves = vec![
        go("https://shop.example/help"),
        go(HOME),
        fill("Note", "first"),
        note("Nothing yet"),
        json!({"do": "scroll", "direction": "down"}),
        fill("Note", "second"),
        submit("New item:", "Oat milk"),
        click("Done"),
        go("https://shop.example/items?q=Oat+milk"),
    ];
    let routine = saved(Scenario::new(items, moves));
    let expected = [
        "type / Note / {note}",
        "type_and_submit / New item: / {new_item}",
        "click / Done / {new_item}",
        "go / https://shop.example/items?q={new_item}",
    ];
    assert_eq!(lines(&routine), expected);
    let defaults: Vec<_> = routine.parameters.iter().map(|parameter| parameter.default.as_str()).collect();
    assert_eq!(defaults, ["second", "Oat milk"]);
    assert_eq!((routine.start.as_str(), routine.command.as_str()), (HOME, "finish-the-errand"));
}

#[test]
fn a_typed_password_is_never_in_the_trace() {
    let items = vec![with(field("Password"), json!({"sensitive": "password"})), saver("Next")];
    let scenario = Scenario::new(items, vec![fill("Password", "zebra-99"), click("Next")]);
    for save in scenario.play().saves {
        let run: Value = serde_json::from_str(&save).unwrap();
        assert!(!run["view"]["trace"].to_string().contains("zebra"));
    }
    let routine = saved(scenario);
    assert_eq!(lines(&routine), ["type / Password / {{password}}", "click / Next"]);
    assert!(routine.parameters.is_empty());
}

fn by_hand(recorder: &mut Recorder, verb: &str, item: Value, more: Value) {
    let snapshot = json!({"url": HOME, "items": [with(item, json!({"node": 1}))]});
    let message = with(json!({"type": "recorded", "verb": verb, "node": 1, "snapshot": snapshot}), more);
    assert!(recorder.take(&message, HOME, &[]));
    *recorder = serde_json::from_value(serde_json::to_value(&*recorder).unwrap()).unwrap();
}

#[test]
fn a_recording_is_tidied_but_keeps_a_visit_that_may_have_had_an_effect() {
    let gift = json!({"role": "checkbox", "name": "Gift", "can": ["click"]});
    let mut recorder = Recorder::new(HOME, &[]);
    assert!(recorder.finish().is_err());
    by_hand(&mut recorder, "click", link("Mark as read", "https://shop.example/m"), json!({}));
    assert!(recorder.went_back());
    by_hand(&mut recorder, "click", gift.clone(), json!({}));
    by_hand(&mut recorder, "click", with(gift.clone(), json!({"states": ["checked"]})), json!({}));
    by_hand(&mut recorder, "type", field("Reference"), json!({"sensitive": "card"}));
    for kind in ["upload", "drag", "upload", "juggling"] {
        assert!(!recorder.take(&json!({"type": "recorded", "unrecorded": kind}), HOME, &[]));
    }
    by_hand(&mut recorder, "click", field("Title"), json!({}));
    by_hand(&mut recorder, "type", field("Title"), json!({"value": "Dune"}));
    by_hand(&mut recorder, "press", field("Title"), json!({"value": "Enter"}));
    by_hand(&mut recorder, "click", with(gift, json!({"name": "Select Dune, not Dunes"})), json!({}));
    assert!(!recorder.take(&json!({"verb": "go", "value": HOME, "snapshot": {}}), HOME, &[]));
    assert!(!recorder.went_to("chrome://settings", &[]));
    let expected = [
        "click / Mark as read",
        "back",
        "type / Reference / {{reference}}",
        "type_and_submit / Title / {title}",
        "click / Select {title}, not Dunes / checked",
    ];
    assert_eq!(lines(&recorder.finish().unwrap()), expected);
    assert_eq!(recorder.unrecorded(), [Unrecorded::Upload, Unrecorded::Drag]);
}

#[test]
fn each_field_has_a_parameter_of_its_own() {
    let routine = saved(Scenario::new(
        vec![field("City"), field("Born in")],
        vec![fill("City", "Lisbon"), fill("Born in", "Lisbon")],
    ));
    assert_eq!(lines(&routine), ["type / City / {city}", "type / Born in / {born_in}"]);
}

#[test]
fn a_faulty_routine_is_refused_with_its_fault() {
    let sound = saved(Scenario::new(vec![field("Name"), saver("Next")], vec![fill("Name", "Ada"), click("Next")]));
    let refuses = |cause: &str, spoil: fn(&mut Routine)| {
        let mut routine = sound.clone();
        spoil(&mut routine);
        let why = check(&routine).unwrap_err();
        assert!(why.contains(cause), "{why}");
    };
    refuses("Step 1: There is no parameter “nmae”", |routine| routine.steps[0].value = "{nmae}".into());
    refuses("command", |routine| routine.command = "two words".into());
    refuses("https://", |routine| routine.start = "javascript:alert(1)".into());
    refuses("cannot choose the site", |routine| routine.start = "https://{name}.example/".into());
    refuses("Step 2: Only a model", |routine| routine.steps[1].verb = Verb::Ask);
    refuses("keeps no password", |routine| routine.steps[0].target.as_mut().unwrap().sensitive = "password".into());
    refuses("300 steps", |routine| routine.steps = vec![routine.steps[0].clone(); 301]);
    refuses("day of the week", |routine| routine.schedule = Some(Schedule::Day { minute: 0, days: 0 }));
}

fn read(file: &str) -> Result<Vec<String>, String> {
    let parameter = |name: &str| Parameter { name: name.into(), default: String::new() };
    let routine = Routine { parameters: vec![parameter("first_name"), parameter("price")], ..Routine::default() };
    let (preview, rows) = plan_batch(file, &routine, &Default::default())?;
    preview.parameters.into_iter().find_map(|parameter| parameter.question).map_or(Ok(()), Err)?;
    Ok(rows.iter().map(|row| format!("{}: {}", row.line, row.values.join("|"))).collect())
}

#[test]
fn a_file_is_read_as_people_save_it() {
    let files = [
        ("first_name,price\nAda,1\nBo,2", ["2: Ada|1", "3: Bo|2"]),
        ("Price ; First Name;Note\n1,5;Ada;\n;;\n\n2;Bo;x\n", ["2: Ada|1,5", "5: Bo|2"]),
        ("sep=|\nFIRST-NAME|price\nAda|1\nBo|2\n", ["3: Ada|1", "4: Bo|2"]),
        ("\nfirst name\tprice\t\n\"A\n\"\"da\"\t1\nBo\t\t\n", ["3: A\n\"da|1", "5: Bo|"]),
    ];
    for (file, expected) in files {
        assert_eq!(read(file).unwrap(), expected, "{file:?}");
    }
}

#[test]
fn a_bad_file_is_refused_with_its_line() {
    let long = format!("first_name,price\n{}", "Ada,1\n".repeat(MAX_BATCH_ROWS + 1));
    let files = [
        ("first_name,cost\nAda,1", "has no column “price”"),
        ("first_name,price,Price\nAda,1,2", "has two columns"),
        ("first_name,price\nAda,1\n\nBo", "line 4 has 1."),
        ("first_name,price\nAda,1,5", "line 2 has 3."),
        ("first_name,price\nAda,\"1\nBo,2", "Line 2 opens a quote"),
        ("first_name,price\n", "no rows"),
        ("", "empty"),
        (long.as_str(), "before line 5002"),
    ];
    for (file, cause) in files {
        let why = read(file).unwrap_err();
        assert!(why.contains(cause), "{why}");
    }
}

#[test]
fn a_schedule_keeps_to_local_time_when_the_clocks_change() {
    const HOUR: Millis = 3_600_000;
    // Midnight in UTC before Sunday, 29 March 2026. The clocks change an hour later.
    const SUNDAY: Millis = 20_541 * 24 * HOUR;
    let spring = |at: Millis| if at < SUNDAY + HOUR { 60 } else { 120 };
    let autumn = |at: Millis| if at < SUNDAY + HOUR { 120 } else { 60 };
    let daily = |hour: u32| Schedule::Day { minute: hour * 60, days: 0x7f };
    assert_eq!(daily(9).next_after(SUNDAY - 16 * HOUR, spring), SUNDAY + 7 * HOUR);
    assert_eq!(daily(2).next_after(SUNDAY - HOUR, spring), SUNDAY + HOUR);
    assert_eq!(daily(2).next_after(SUNDAY - HOUR, autumn), SUNDAY);
    assert_eq!(daily(2).next_after(SUNDAY, autumn), SUNDAY + 25 * HOUR);
    assert_eq!(Schedule::Day { minute: 0, days: 1 }.next_after(SUNDAY, |_| 0), SUNDAY + 7 * 24 * HOUR);
    assert_eq!(Schedule::Minutes { minutes: 60 }.next_after(SUNDAY, spring), SUNDAY + HOUR);
}
