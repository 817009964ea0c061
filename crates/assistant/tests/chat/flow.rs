//! A workflow's run, as an earlier release saved it.

use crate::scene::origin;
use library::Entry;
use protocol::{AssistantMessage, Parameter, Routine, RunState, StepKind};
use shannon_assistant::workflow::{Flow, Work};

#[test]
fn a_flow_saved_by_version_1_goes_on_from_its_step() {
    let mut flow: Flow = serde_json::from_str(include_str!("flow-1.json")).unwrap();
    let shown = flow.checklist();
    assert_eq!((flow.version, flow.card.state, shown.position), (1, RunState::Paused, 1));
    assert_eq!(shown.steps[2], ("filed".to_owned(), StepKind::Routine));
    assert_eq!(flow.card.context[0].url, "https://shop.test/books");

    flow.resume();
    let id = flow.open_step("other");
    assert_eq!(id.0, "card_step_5e1f");
    let Ok(Work::Ask { question, captures, choice }) = flow.work(&[], &[], 20) else { panic!("not a question") };
    assert_eq!((question.text.as_str(), &*choice.to_string()), ("Judge [gist], warmly", "browser:claude"));
    assert_eq!((captures[0].text.as_str(), &captures[0].sources), ("Dune costs 9.", &origin("shop.test")));

    flow.settle(&Entry::Message(
        AssistantMessage { id, text: "A bargain.".to_owned(), ..AssistantMessage::default() }.into(),
    ));
    flow.open_step("last");
    let parameters = vec![Parameter { name: "title".to_owned(), ..Parameter::default() }];
    let routine = Routine { id: "add".to_owned(), enabled: true, parameters, ..Routine::default() };
    let Ok(Work::Replay { values, .. }) = flow.work(&[], &[routine], 30) else { panic!("not a replay") };
    assert_eq!(values["title"], "A bargain.");
}
