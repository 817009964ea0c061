//! Pauses, closed tabs, restarts and saved runs.

use crate::model::{click, fill, go, search, submit};
use crate::pages::{button, field, frame, saver, with};
use crate::scenario::{HOME, Scenario, Session, USERS_TAB, check};
use protocol::{Need, RunErrorKind, RunState, UserReply};
use serde_json::{Value, json};
use shannon_agent::{Arrival, Delivery, Effect, Outcome, RUN_VERSION, Report, RestoreError, Run};

fn form() -> Scenario {
    Scenario::new(vec![field("Name"), saver("Save")], vec![fill("Name", "Ada"), click("Save")])
}

fn pop_up() -> Scenario {
    let picker = "https://shop.example/picker";
    let opener = with(button("Choose"), json!({"does": {"popup": picker}}));
    let choice = with(button("Blue"), json!({"does": {"close": true}}));
    let scenario = Scenario::new(vec![opener, saver("Save")], vec![click("Choose"), click("Blue"), click("Save")]);
    scenario.page(picker, "Picker", vec![choice])
}

/// A run whose click may or may not have been sent when the browser restarted.
fn restarted_in_mid_click() -> Session {
    let mut session = Scenario::new(vec![saver("Save")], vec![click("Save")]).start();
    session.until_perform();
    session.restore();
    session.run.interrupt(RunErrorKind::Restarted);
    assert_eq!(session.state(), (RunState::Paused, Some(RunErrorKind::Restarted)));
    assert_eq!(session.run.last_address(), HOME);
    session.world.tabs.clear();
    let tab = session.world.open(HOME);
    session.run.resume(Some(tab));
    session.finish();
    assert!(matches!(session.need(), Some(Need::Uncertain { summary }) if summary.target == "Save"));
    session
}

#[test]
fn a_form_sent_with_enter_is_sent_once() {
    let session = check(Scenario::new(vec![field("New item")], vec![submit("New item", "Milk")]));
    assert_eq!(session.world.log, ["submit New item=Milk"]);
}

#[test]
fn a_run_can_be_paused_and_resumed_at_any_step() {
    let whole = form().play();
    for cut in 0..whole.saves.len() {
        let mut session = form().start();
        for _ in 0..cut {
            session.step();
        }
        session.run.interrupt(RunErrorKind::UserPaused);
        session.restore();
        assert_eq!(session.state(), (RunState::Paused, Some(RunErrorKind::UserPaused)));
        assert!(session.effect().is_none());
        session.run.resume(Some(USERS_TAB));
        session.finish();
        assert_eq!(session.ending(), whole.ending(), "paused after {cut}");
    }
}

#[test]
fn a_closed_tab_pauses_the_run_which_resumes_in_another() {
    let mut session = form().start();
    session.step();
    session.world.tabs.clear();
    session.finish();
    assert_eq!(session.state(), (RunState::Paused, Some(RunErrorKind::TabClosed)));
    let tab = session.world.open(HOME);
    session.run.resume(Some(tab));
    session.finish();
    assert_eq!(session.ending(), form().play().ending());
}

#[test]
fn a_pop_up_is_followed_and_left_when_it_closes() {
    let session = pop_up().play();
    assert_eq!(session.world.log, ["click Choose", "click Blue", "click Save"]);
    assert_eq!((session.state(), session.run.tab()), ((RunState::Done, None), Some(USERS_TAB)));
}

#[test]
fn a_pop_up_is_followed_even_if_the_worker_stopped_as_it_opened() {
    check(pop_up());
}

#[test]
fn after_a_restart_the_user_says_whether_an_uncertain_action_happened() {
    for (reply, clicks) in [(UserReply::Done, 0), (UserReply::NotDone, 1)] {
        let mut session = restarted_in_mid_click();
        session.restore();
        session.reply(reply);
        session.finish();
        assert_eq!((session.state(), session.world.log.len()), ((RunState::Done, None), clicks));
    }
}

#[test]
fn a_replaced_document_counts_as_the_outcome_only_if_the_input_could_have_replaced_it() {
    let thanks = "https://shop.example/thanks";
    // How the tab came to which address, whether the run was paused meanwhile, and whether the user is asked.
    let table = [
        (Arrival::Followed, thanks, false, false),
        (Arrival::Followed, HOME, false, false),
        (Arrival::Untold, thanks, false, false),
        (Arrival::Untold, HOME, false, true),
        (Arrival::Otherwise, HOME, false, true),
        (Arrival::Otherwise, thanks, false, true),
        (Arrival::Followed, thanks, true, true),
    ];
    for (arrival, address, is_paused, asks) in table {
        let mut session = Scenario::new(vec![saver("Save")], vec![click("Save")]).user(UserReply::Done).start();
        session.until_perform();
        session.restore();
        if is_paused {
            session.run.interrupt(RunErrorKind::UserPaused);
            session.run.resume(Some(USERS_TAB));
        }
        session.world.load(USERS_TAB, address);
        session.tell(Outcome::Recalled(Delivery::Replaced(arrival)));
        session.restore();
        session.finish();
        assert_eq!(matches!(session.needs[..], [Need::Uncertain { .. }]), asks, "{arrival:?} {address} {is_paused}");
        assert_eq!((session.state(), session.run.view().steps.len()), ((RunState::Done, None), 1));
        assert!(session.world.log.is_empty());
    }
}

#[test]
fn a_frame_that_was_replaced_shows_the_outcome_only_at_another_address() {
    let inner = "https://shop.example/inner";
    for (address, asks) in [(inner, true), ("https://shop.example/thanks", false)] {
        let scenario = Scenario::new(vec![frame(inner)], vec![click("Save")]).page(inner, "", vec![saver("Save")]);
        let mut session = scenario.start();
        session.until_perform();
        session.restore();
        session.world.tabs.get_mut(&USERS_TAB).unwrap()[1].url = address.to_owned();
        session.tell(Outcome::Recalled(Delivery::Replaced(Arrival::Followed)));
        session.finish();
        assert_eq!(matches!(session.need(), Some(Need::Uncertain { .. })), asks, "{address}");
    }
}

#[test]
fn a_navigation_that_was_cut_off_is_made_once_and_asks_if_the_tab_has_not_moved() {
    let report = "https://shop.example/report";
    for action in [go(report), go(HOME), json!({"do": "open_tab", "url": report}), search("errand")] {
        let session = check(Scenario::new(vec![], vec![action.clone()]));
        assert_eq!((session.state(), session.world.log.len()), ((RunState::Done, None), 1), "{action}");
    }
    for action in [go(report), json!({"do": "open_tab", "url": report}), search("errand"), json!({"do": "back"})] {
        let mut session = Scenario::new(vec![], vec![action.clone()]).start();
        let order = session.until_perform();
        // The request is made and the page stays, as for a download.
        let tabs = session.world.tabs.clone();
        session.world.perform(&order).unwrap();
        session.world.tabs = tabs;
        session.restore();
        session.finish();
        assert!(matches!(session.need(), Some(Need::Uncertain { .. })), "{action}");
        session.reply(UserReply::Done);
        session.finish();
        assert_eq!((session.state(), session.world.log.len()), ((RunState::Done, None), 1), "{action}");
    }
}

#[test]
fn a_late_outcome_is_dropped() {
    let mut session = form().start();
    session.step();
    let turn = session.run.turn();
    let effect = session.effect().unwrap();
    let late = session.bring_about(effect);
    session.run.interrupt(RunErrorKind::UserPaused);
    session.run.resume(Some(USERS_TAB));
    let before = json!(session.run);
    session.run.advance(turn, late, &session.scenario.context());
    assert_eq!(json!(session.run), before);
}

#[test]
fn a_stopped_run_stays_stopped() {
    let mut session = form().start();
    session.until_perform();
    session.run.stop();
    session.tell(Outcome::Performed(Ok(Report::default())));
    session.run.resume(Some(USERS_TAB));
    assert_eq!(session.state(), (RunState::Cancelled, None));
    assert!(session.effect().is_none());
}

#[test]
fn a_newer_or_damaged_save_is_refused() {
    let mut saved = json!(form().start().run);
    saved["version"] = json!(RUN_VERSION + 1);
    assert_eq!(Run::restore(saved).err(), Some(RestoreError::Newer));
    assert_eq!(Run::restore(json!({"version": RUN_VERSION + 1})).err(), Some(RestoreError::Newer));
    for damaged in [Value::Null, json!([]), json!({"version": 1})] {
        assert!(matches!(Run::restore(damaged), Err(RestoreError::Damaged(_))));
    }
}

/// The file is what users have in storage. If this fails, add a migration and leave the file alone.
#[test]
fn a_run_saved_by_version_one_still_restores() {
    let mut session = form().start();
    session.run = Run::restore(serde_json::from_str(include_str!("run-v1.json")).unwrap()).unwrap();
    assert!(matches!(session.effect(), Some(Effect::Recall { stamp, .. }) if stamp == "run:8"));
    session.finish();
    assert_eq!(session.state(), (RunState::Done, None));
    assert_eq!(session.world.log, ["click Save"]);
    assert!(session.has_shown("The name is Ada"));
    assert!(session.thoughts[0].sources.iter().any(|origin| origin == "https://bank.example"));
}
