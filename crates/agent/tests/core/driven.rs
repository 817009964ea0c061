//! Runs whose navigator is an outside program.

use crate::model::{click_ref, go, note, ref_of};
use crate::pages::{button, link, saver, text};
use crate::scenario::{Scenario, Session, USERS_TAB};
use crate::tools::{shop, tool};
use protocol::{ActionErrorKind, Approvals, Labelled, Need, Risk, Rule, RunErrorKind, RunState, UserReply};
use serde_json::{Value, from_value, json};
use shannon_agent::{MAX_DRIVEN_STEPS, Request, Run, Served, Start};

fn driven(scenario: Scenario) -> Session {
    let run = Run::driven(Start { task: "other.example".to_owned(), tab: Some(USERS_TAB), ..Start::default() });
    Session { run, ..scenario.start() }
}

fn on(items: Vec<Value>) -> Session {
    driven(Scenario::new(items, vec![]))
}

/// The answer, unless the run waits for the user.
fn send(session: &mut Session, request: Request) -> Option<Labelled<Served>> {
    assert!(session.run.takes_request());
    session.run.ask(request, &session.scenario.context());
    session.finish();
    assert!(session.thoughts.is_empty());
    session.run.served()
}

fn look(session: &mut Session) -> String {
    send(session, Request::Look { goal: String::new(), budget: None }).unwrap().value.view.unwrap()
}

fn act(session: &mut Session, action: Value) -> Option<Labelled<Served>> {
    send(session, Request::Act { action: from_value(action).unwrap(), look: true })
}

fn click(view: &str, name: &str) -> Value {
    click_ref(view.lines().filter(|line| line.contains(name)).find_map(ref_of).unwrap())
}

#[test]
fn an_action_gives_what_changed_and_the_new_view() {
    let mut session = on(vec![saver("Keep")]);
    let view = look(&mut session);
    let Labelled { value: served, sources } = act(&mut session, click(&view, "Keep")).unwrap();
    assert_eq!((served.told.as_str(), served.error, served.tab), ("appeared: \"Saved\"", None, Some(USERS_TAB)));
    assert!(served.view.unwrap().contains("Saved"));
    assert!(sources.iter().eq(["https://shop.example"]));
    assert_eq!(session.world.log, ["click Keep"]);
}

#[test]
fn a_look_keeps_to_its_goal_and_budget_and_find_and_read_reach_the_rest() {
    let overview = (0..300).map(|at| button(&format!("Shelf {at}")));
    let mut session =
        on([text("Open until nine")].into_iter().chain(overview).chain(["Teapot", "Kettle"].map(button)).collect());
    let request = Request::Look { goal: "teapot".to_owned(), budget: Some(200) };
    let view = send(&mut session, request).unwrap().value.view.unwrap();
    assert!(view.contains("Teapot") && text::tokens::estimate(&view) <= 200, "{view}");
    let found = act(&mut session, json!({"do": "find", "query": "kettle"})).unwrap().value;
    assert!(found.view.unwrap().contains("button \"Kettle\""));
    assert!(act(&mut session, json!({"do": "read"})).unwrap().value.told.contains("Open until nine"));
}

#[test]
fn refs_outlast_the_runs_end_and_its_worker() {
    for is_killed in [false, true] {
        let mut session = on(vec![saver("Keep")]);
        let view = look(&mut session);
        if !is_killed {
            session.run.dismiss();
        }
        session.restore();
        assert_eq!(session.state(), (RunState::Done, None));
        session.run.reactivate();
        assert_eq!(act(&mut session, click(&view, "Keep")).unwrap().value.error, None);
    }
}

#[test]
fn no_limit_ends_it_and_its_card_stays_small() {
    let mut session = on(vec![button("Idle")]);
    let view = look(&mut session);
    for _ in 0..60 {
        assert_eq!(act(&mut session, click_ref(99)).unwrap().value.error, Some(ActionErrorKind::NotOffered));
    }
    for _ in 0..120 {
        assert_eq!(act(&mut session, click(&view, "Idle")).unwrap().value.told.split(' ').next(), Some("nothing"));
    }
    assert_eq!(act(&mut session, note("x")).unwrap().value.error, Some(ActionErrorKind::NotOffered));
    assert_eq!((session.run.view().steps.len(), session.run.view().trace.len()), (MAX_DRIVEN_STEPS, 0));
}

#[test]
fn a_risky_action_waits_for_the_user_and_goes_with_its_caller() {
    let mut session = on(vec![saver("Delete account")]);
    let delete = click(&look(&mut session), "Delete");

    assert_eq!(act(&mut session, delete.clone()), None);
    session.run.withdraw();
    session.finish();
    assert_eq!(session.need(), None);

    for (reply, error) in [(UserReply::Deny, Some(ActionErrorKind::Denied)), (UserReply::AllowOnce, None)] {
        assert!(session.world.log.is_empty());
        assert_eq!(act(&mut session, delete.clone()), None);
        session.reply(reply);
        session.finish();
        assert_eq!(session.run.served().unwrap().value.error, error);
    }
    assert_eq!(session.world.log, ["click Delete account"]);
}

#[test]
fn site_rules_hold_and_the_heading_names_no_site() {
    let scenario = Scenario::new(vec![link("Bank", "https://bank.example/")], vec![]);
    let mut session = driven(scenario.rule("bank.example", Rule::Block));
    let view = look(&mut session);
    assert_eq!(act(&mut session, click(&view, "Bank")).unwrap().value.error, Some(ActionErrorKind::BlockedSite));
    assert_eq!(act(&mut session, go("https://other.example/?q=1")), None);
    assert!(matches!(session.need(), Some(Need::Approval(approval)) if approval.risk == Risk::OtherSite));
}

#[test]
fn an_answer_is_labelled_with_the_pages_that_its_own_request_saw() {
    let mut session = on(vec![link("News", "https://news.example/")]);
    let view = look(&mut session);
    let left = act(&mut session, click(&view, "News")).unwrap();
    assert!(left.sources.iter().eq(["https://news.example", "https://shop.example"]));
    assert!(act(&mut session, json!({"do": "read"})).unwrap().sources.iter().eq(["https://news.example"]));
}

#[test]
fn a_tool_is_listed_and_gives_its_whole_result() {
    let mut session = driven(shop(vec![]).approvals(Approvals::Never));
    assert!(look(&mut session).contains("\nTools of this page:\n- add {"));
    let served = act(&mut session, tool("add", json!([]))).unwrap().value;
    assert_eq!((served.told.as_str(), served.returned), (r#"it returned {"items":1}"#, Some(json!({"items": 1}))));
}

#[test]
fn the_user_can_pause_it_but_a_closed_tab_just_ends_it() {
    let mut session = on(vec![]);
    session.run.interrupt(RunErrorKind::UserPaused);
    assert!(!session.run.takes_request());
    session.run.resume(Some(USERS_TAB));
    session.finish();
    assert!(session.run.takes_request());
    session.run.handle_tab_closed(USERS_TAB);
    assert_eq!(session.state(), (RunState::Done, None));
}
