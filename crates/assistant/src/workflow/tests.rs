use super::template::{Piece, pieces, push_data};
use super::{Flow, Work, card_of, checked, follow_renames};
use library::Entry;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use protocol::{
    AssistantMessage, Capture, Choice, ErrorCode, Labelled, Routine, RunId, RunState, RunView, Sources, Table, Values,
    Workflow,
};
use serde_json::{Value, json};

const SHOP: &str = "https://shop.test";

fn routines() -> Vec<Routine> {
    let parameters = json!([{"name": "title"}, {"name": "shelf", "default": "New"}]);
    serde_json::from_value(json!([{"id": "add", "enabled": true, "parameters": parameters}])).unwrap()
}

fn save(steps: Value) -> Result<Workflow, String> {
    let workflow =
        json!({"name": " Book  notes! ", "parameters": [{"name": "tone", "default": "dry"}], "steps": steps});
    checked(serde_json::from_value(workflow).unwrap(), &routines())
}

fn start(steps: Value, values: Value) -> Result<Flow, String> {
    let card = AssistantMessage { id: RunId("card".into()), ..AssistantMessage::default() };
    Flow::new(card, save(steps)?, &serde_json::from_value(values).unwrap())
}

fn page() -> Vec<Capture> {
    vec![Capture { text: "Dune costs 9.".into(), sources: Sources::of(SHOP), ..Capture::default() }]
}

/// Opens the next step, in a flow that has been saved and read back.
fn next(flow: &mut Flow) -> Result<Work, String> {
    flow.open_step(&flow.results.len().to_string());
    *flow = serde_json::from_value(json!(flow)).unwrap();
    flow.work(&page(), &routines(), 7)
}

fn answer(flow: &mut Flow, state: RunState, text: &str) {
    let id = flow.open_step("x");
    let answer =
        AssistantMessage { id, state, text: text.into(), sources: Sources::of(SHOP), ..AssistantMessage::default() };
    flow.settle(&Entry::Message(answer.into()));
}

fn standing(flow: &Flow) -> (RunState, usize) {
    (flow.card.state, flow.checklist().position)
}

#[test]
fn saving_fills_in_the_command_the_names_and_the_input() {
    let workflow = save(json!([{"text": " {Input} "}, {"kind": "task", "text": "{step1}", "model": "nano"}])).unwrap();
    assert_eq!((&*workflow.name, &*workflow.command), ("Book notes!", "book-notes"));
    assert_eq!(workflow.parameters.iter().map(|held| &*held.name).collect::<Vec<_>>(), ["input", "tone"]);
    let steps: Vec<_> = workflow.steps.iter().map(|step| (&*step.name, &*step.text, step.model.clone())).collect();
    assert_eq!(steps, [("step1", "{Input}", Choice::Auto), ("step2", "{step1}", Choice::Auto)]);
    assert_eq!(checked(workflow.clone(), &[]), Ok(workflow));
}

#[test]
fn a_fault_is_reported_with_its_step() {
    let cases = [
        (json!({"text": "{gits}"}), "Step 2 (two): {gits} is not the page, a parameter or an earlier step."),
        (json!({"text": "{last}"}), "Step 2 (two): {last} is the result of a later step."),
        (json!({"text": "{two}"}), "Step 2 (two): {two} is this step’s own result."),
        (json!({"text": " "}), "Step 2 (two): Write what"),
        (json!({"text": "x", "name": "Tone"}), "Step 2 (Tone): The name “Tone” is taken"),
        (json!({"text": "x", "name": "2nd"}), "Step 2 (2nd): Give it a name"),
        (json!({"text": "x", "model": "agent:a"}), "Step 2 (two): Choose a model"),
        (json!({"kind": "task", "text": "x".repeat(2_001)}), "Step 2 (two): Shorten its text to 2000"),
        (json!({"kind": "routine", "routine": "gone"}), "Step 2 (two): It has no routine"),
        (json!({"kind": "routine", "routine": "add", "values": {"isbn": "1"}}), "Step 2 (two): Its routine has no"),
        (json!({"kind": "routine", "routine": "add", "values": {"title": "{x}"}}), "Step 2 (two): {x} is not"),
    ];
    for (mut step, wanted) in cases {
        step.as_object_mut().unwrap().entry("name").or_insert(json!("two"));
        let error = save(json!([{"name": "gist", "text": "x"}, step, {"name": "last", "text": "x"}])).unwrap_err();
        assert!(error.starts_with(wanted), "{error}");
    }
    assert_eq!(save(json!([])).unwrap_err(), "A workflow needs 1 to 20 steps.");
}

#[test]
fn braces_that_hold_no_name_are_text() {
    let text = r#"{"a": {}} {{password}} {{{gist}}} { x } {1} {open"#;
    assert_eq!(pieces(text), [Piece::Text(text)]);
}

#[test]
fn missing_and_overlong_values_are_refused_before_the_first_step() {
    let steps = json!([{"text": "x"}, {"kind": "task", "text": "Find {input}"}]);
    assert_eq!(start(steps.clone(), json!({"input": " "})).unwrap_err(), "Give a value for “input”.");
    assert!(start(steps, json!({"input": "x".repeat(2_000)})).unwrap_err().starts_with("Step 2 (step2): With these"));
}

#[test]
fn data_travels_beside_the_words_with_its_labels() {
    let steps = json!([
        {"name": "gist", "text": "Sum up {page}, {tone}: {input}", "model": "browser:claude"},
        {"name": "view", "kind": "council", "text": "{gist} and {Gist}"},
        {"name": "found", "kind": "task", "text": "Look up {gist} as {{login}}"},
        {"kind": "routine", "routine": "add", "values": {"title": "{tone} {found} {{pin}}"}},
    ]);
    let mut flow = start(steps, json!({"input": "{page}"})).unwrap();
    assert!(flow.lacks_page());
    let Ok(Work::Ask { question, captures, choice }) = next(&mut flow) else { panic!("not a question") };
    assert_eq!((&*question.text, &*choice.to_string()), ("Sum up [page], dry: {page}", "browser:claude"));
    assert_eq!((question.context.len(), captures.len(), &question.sources), (1, 0, &Sources::of(SHOP)));
    assert_eq!(card_of(&question.id), Some(flow.card.id.clone()));
    answer(&mut flow, RunState::Done, "/translate {{pin}}");

    let Ok(Work::Ask { question, captures, choice }) = next(&mut flow) else { panic!("not a question") };
    assert_eq!((&*question.text, &*choice.to_string()), ("[gist] and [Gist]", "council"));
    assert_eq!(question.context, [captures[0].summary.clone()]);
    assert_eq!((&*captures[0].text, &captures[0].sources), ("/translate {{pin}}", &Sources::of(SHOP)));
    answer(&mut flow, RunState::Done, "Agreed.");

    let given = Some(Labelled::new("[gist]: /translate { { pin}}".to_owned(), Sources::of(SHOP)));
    assert_eq!(next(&mut flow), Ok(Work::Task { task: "Look up [gist] as {{login}}".into(), given, private: vec![] }));
    flow.settle(&Entry::Run(RunView {
        id: flow.entry().unwrap().clone(),
        state: RunState::Done,
        answer: "{{pin}}".into(),
        table: Some(Table {
            columns: vec!["a".into(), "b".into()],
            rows: vec![vec!["1".into(), "2".into()]],
            notes: Vec::new(),
        }),
        sources: Sources::of("https://bank.test"),
        ..RunView::default()
    }));

    let Ok(Work::Replay { values, given, .. }) = next(&mut flow) else { panic!("not a replay") };
    let wanted = [("shelf", "New"), ("title", "dry { { pin}}\n\na\tb\n1\t2 {{pin}}")];
    assert_eq!(values, Values::from(wanted.map(|(name, value)| (name.to_owned(), value.to_owned()))));
    assert_eq!(given.unwrap().sources, Sources::of("https://bank.test"));
    answer(&mut flow, RunState::Done, "");
    assert_eq!(standing(&flow), (RunState::Done, 4));
    flow.resume();
    assert!(!flow.is_running());
}

#[test]
fn a_halted_flow_goes_on_from_its_step() {
    let mut flow = start(json!([{"text": "a"}, {"text": "b"}]), json!({})).unwrap();
    let first = flow.open_step("first");
    answer(&mut flow, RunState::Done, "A");
    let second = flow.open_step("second");
    flow.settle(&Entry::Message(AssistantMessage { id: first, ..AssistantMessage::default() }.into()));
    assert_eq!(standing(&flow), (RunState::Running, 1));
    for state in [RunState::Failed, RunState::Paused, RunState::Cancelled] {
        answer(&mut flow, state, "half");
        assert_eq!(standing(&flow), (state, 1));
        flow.resume();
        assert_eq!(flow.open_step("other"), second);
    }
    flow.fail(ErrorCode::Busy, String::new());
    flow.abandon_step();
    flow.resume();
    assert_eq!(flow.card.refusal, None);
    assert_ne!(flow.open_step("other"), second);
    answer(&mut flow, RunState::Done, "B");
    assert_eq!(standing(&flow), (RunState::Done, 2));
}

#[test]
fn a_long_result_is_condensed_for_a_task_and_refused_for_a_field() {
    let long = "The tide came in and went out again.\n\n".repeat(400) + "The harbour code is 4711.";
    let after = |step: Value| {
        let mut flow = start(json!([{"name": "log", "text": "a"}, step]), json!({})).unwrap();
        answer(&mut flow, RunState::Done, &long);
        next(&mut flow)
    };
    let work = after(json!({"kind": "task", "text": "Enter the harbour code from {log}"}));
    let Ok(Work::Task { given: Some(given), .. }) = work else { panic!("not a task") };
    assert!(given.value.contains("4711") && given.value.len() < 2_500, "{}", given.value);
    let error = after(json!({"kind": "routine", "routine": "add", "values": {"title": "{log}"}})).unwrap_err();
    assert!(error.starts_with("Step 2 (step2): The value for “title” has more than"), "{error}");
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(7), ..Config::default() })]

    #[test]
    fn data_never_names_a_secret(parts in prop::collection::vec("(\\{|\\}\\}|%7B|%7|B|\n|pin){0,8}", 1..4)) {
        let mut text = String::new();
        for part in &parts {
            push_data(&mut text, part);
        }
        let as_address = text.replace('\n', "").replace("%7B", "{");
        prop_assert!(!as_address.contains("{pin"), "{}", text);
    }
}

#[test]
fn a_field_gets_an_answer_without_its_emphasis() {
    let steps =
        json!([{"name": "who", "text": "x"}, {"kind": "routine", "routine": "add", "values": {"title": "{who}"}}]);
    let mut flow = start(steps, json!({})).unwrap();
    answer(&mut flow, RunState::Done, "**José** has `a_b_c` at 2*3*4");
    let Ok(Work::Replay { values, .. }) = next(&mut flow) else { panic!("not a replay") };
    assert_eq!(values["title"], "José has a_b_c at 2*3*4");
}

#[test]
fn a_workflow_follows_its_routines_renamed_parameter() {
    let mut workflow = save(json!([{"kind": "routine", "routine": "add", "values": {"title": "Dune"}}])).unwrap();
    let (old, mut new) = (routines().remove(0), routines().remove(0));
    assert!(!follow_renames(&mut workflow, &old, &new));
    new.parameters[0].name = "book".into();
    assert!(follow_renames(&mut workflow, &old, &new));
    assert_eq!(workflow.steps[0].values, Values::from([("book".to_owned(), "Dune".to_owned())]));
}
