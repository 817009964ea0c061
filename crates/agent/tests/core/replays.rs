//! Replaying routines: with no model while the page fits, with one mended step when it does not, and never on a guess.

use crate::model::{click, fill};
use crate::pages::{button, field, heading, saver, text, with};
use crate::routines::saved;
use crate::scenario::{HOME, Scenario, Session, USERS_TAB, check};
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::TestRunner;
use protocol::{ActionErrorKind, Approvals, Need, Risk, Routine, RunErrorKind, RunState, Secret};
use serde_json::{Value, json};
use shannon_agent::{Effect, Outcome, Replay};

const DONE: (RunState, Option<RunErrorKind>) = (RunState::Done, None);
const MISFIT: (RunState, Option<RunErrorKind>) = (RunState::Failed, Some(RunErrorKind::Misfit));

/// `value` is that of the first parameter. `moves` are the model's, should it be asked.
fn replay(routine: &Routine, value: &str, items: Vec<Value>, moves: Vec<Value>) -> Scenario {
    let values = routine.parameters.iter().take(1).map(|first| (first.name.clone(), value.to_owned())).collect();
    let mut scenario = Scenario::new(items, moves).approvals(Approvals::Never);
    scenario.given.replay = Some(Replay { routine: routine.clone(), values, is_unattended_row: false });
    scenario
}

fn form(sender: Value) -> Vec<Value> {
    vec![heading("Details"), field("Name"), sender]
}

fn form_routine() -> Routine {
    saved(Scenario::new(form(saver("Save")), vec![fill("Name", "Ada"), click("Save")]))
}

fn inputs(session: &Session) -> Vec<&str> {
    session.world.log.iter().map(String::as_str).filter(|entry| !entry.starts_with("Wait")).collect()
}

fn secret(name: &str, value: &str) -> Secret {
    serde_json::from_value(json!({"name": name, "site": "shop.example", "value": value})).unwrap()
}

#[test]
fn a_replay_goes_to_its_start_and_asks_no_model_wherever_it_is_cut() {
    let mut scenario = replay(&form_routine(), "Bo", form(saver("Save")), vec![]);
    scenario.open = vec!["https://shop.example/elsewhere".to_owned()];
    let session = check(scenario);
    assert_eq!(session.world.log, ["go https://shop.example/", "type Name=Bo", "click Save"]);
    assert_eq!((session.state(), session.run.view().answer.as_str()), (DONE, "Saved"));
    assert!(session.thoughts.is_empty() && session.run.view().steps.iter().all(|step| step.provider.is_none()));
}

#[test]
fn one_look_serves_as_the_review_of_a_step_and_the_match_of_the_next() {
    let mut session = replay(&form_routine(), "Bo", form(saver("Save")), vec![]).start();
    let mut looks = 0;
    while let Some(effect) = session.effect() {
        looks += usize::from(matches!(effect, Effect::Look { .. }));
        session.step();
    }
    assert_eq!((session.state(), looks), (DONE, 3));
}

#[test]
fn the_policy_holds_for_a_replay() {
    let scenario = replay(&form_routine(), "Bo", form(saver("Save")), vec![]);
    let session = scenario.approvals(Approvals::Always).play();
    assert!(matches!(session.need(), Some(Need::Approval(approval)) if approval.risk == Risk::EveryAction));
    assert!(session.world.log.is_empty());
}

#[test]
fn a_value_names_no_secret_and_no_other_parameter() {
    let mut scenario = replay(&form_routine(), "{{pin}} {name}", form(saver("Save")), vec![]);
    scenario.secrets = vec![secret("pin", "s3cret")];
    assert_eq!(scenario.play().world.log, ["type Name={{pin}} {name}", "click Save"]);
}

#[test]
fn a_secret_must_be_stored_before_anything_is_done() {
    let items = vec![with(field("Password"), json!({"sensitive": "password"})), saver("Next")];
    let routine = saved(Scenario::new(items.clone(), vec![fill("Password", "zebra-99"), click("Next")]));
    let mut session = replay(&routine, "", items, vec![]).play();
    assert_eq!((session.state(), session.world.log.len()), (MISFIT, 0));
    session.scenario.secrets = vec![secret("password", "s3cret")];
    session.run.resume(Some(USERS_TAB));
    session.finish();
    assert_eq!(session.world.log, ["type Password=s3cret", "click Next"]);
    assert!(session.saves.iter().all(|save| !save.contains("s3cret")));
}

#[test]
fn a_renamed_button_costs_one_call_and_one_click_wherever_the_replay_is_cut() {
    let scenario = replay(&form_routine(), "Bea", form(saver("Keep Bea")), vec![click("Keep Bea"); 2]);
    assert_eq!(scenario.play().thoughts.len(), 1);
    let mut calls_again = 0;
    for cut in 0..=scenario.play().saves.len() {
        let mut session = scenario.start();
        for _ in 0..cut {
            session.step();
        }
        session.restore();
        session.finish();
        assert_eq!(inputs(&session), ["type Name=Bea", "click Keep Bea"]);
        assert_eq!(session.state(), DONE);
        calls_again += session.thoughts.len() - 1;
        let repairs = session.run.take_repairs();
        assert_eq!((repairs[0].0, repairs[0].1.target.as_ref().unwrap().name.as_str()), (1, "Keep {name}"));
        assert!(session.run.take_repairs().is_empty());
    }
    // A click that was decided on and surely not sent is decided again, as in a task.
    assert_eq!(calls_again, 1);
}

#[test]
fn with_no_model_a_misfit_is_shown_and_can_be_resumed() {
    let routine = form_routine();
    let mut session = replay(&routine, "Bo", form(saver("Keep")), vec![]).start();
    while !session.run.needs_model_call() {
        assert!(session.step());
    }
    session.tell(Outcome::Unanswered(Vec::new()));
    assert_eq!(session.state(), MISFIT);
    assert_eq!(session.run.view().replay.as_ref().unwrap().misfit.as_ref(), Some(&routine.steps[1]));

    // The reload empties the form, so its field is filled in again.
    session.world.web.insert(HOME.to_owned(), ("Start".to_owned(), form(saver("Save"))));
    session.world.load(USERS_TAB, HOME);
    session.run.resume(Some(USERS_TAB));
    session.finish();
    assert_eq!(inputs(&session), ["type Name=Bo", "type Name=Bo", "click Save"]);
    assert_eq!(session.state(), DONE);
}

#[test]
fn an_overlay_is_dismissed_and_the_step_is_matched_again() {
    let close = with(button("Close"), json!({"front": true, "does": {"vanish": true}}));
    let items = vec![close, with(field("Name"), json!({"covered": true})), saver("Save")];
    let session = replay(&form_routine(), "Bo", items, vec![click("Close")]).play();
    assert_eq!(inputs(&session), ["click Close", "type Name=Bo", "click Save"]);
    assert!(session.run.view().replay.as_ref().unwrap().repairs.is_empty());
}

#[test]
fn an_ambiguous_target_and_another_site_are_not_left_to_a_model() {
    let routine = form_routine();
    let twins = replay(&routine, "Bo", [form(saver("Save")), vec![saver("Save")]].concat(), vec![]).play();
    assert_eq!((twins.state(), inputs(&twins), twins.thoughts.len()), (MISFIT, vec!["type Name=Bo"], 0));

    let mut elsewhere = routine;
    elsewhere.steps[0].origin = "https://bank.example".to_owned();
    let session = replay(&elsewhere, "Bo", form(saver("Save")), vec![]).play();
    assert_eq!((session.state(), inputs(&session).len(), session.thoughts.len()), (MISFIT, 0, 0));
}

#[test]
fn a_form_left_invalid_fails_the_run() {
    let invalid = with(field("Price"), json!({"states": ["invalid: Enter a number."]}));
    let sender = with(button("Save"), json!({"does": {"show": [invalid]}}));
    let session = check(replay(&form_routine(), "Bo", form(sender), vec![]));
    assert_eq!(session.state(), (RunState::Failed, Some(RunErrorKind::Rejected)));
    assert!(session.run.view().error.as_ref().unwrap().detail.contains("Price: Enter a number."));
}

#[test]
fn a_click_that_got_no_answer_is_not_sent_again() {
    let mut session = replay(&form_routine(), "Bo", form(saver("Save")), vec![]).start();
    session.until_perform();
    session.step();
    session.until_perform();
    session.tell(Outcome::Performed(Err(ActionErrorKind::Unresponsive.into())));
    assert!(matches!(session.need(), Some(Need::Uncertain { summary }) if summary.target == "Save"));
}

/// A list whose every row has a button that says what it removed.
fn list(titles: &[&str], is_table: bool) -> Vec<Value> {
    let mut items = vec![heading("Pantry"), field("Item")];
    for (at, title) in titles.iter().enumerate() {
        let first = 10 * (at + 1);
        let label = if is_table {
            json!({"role": "row", "name": title, "cells": [at.to_string(), title]})
        } else {
            text(title)
        };
        let does = json!({"show": [text(&format!("Removed {title}"))]});
        let placed =
            json!({"place": first + 2, "span": [first, first + 5], "listed": true, "row": title, "does": does});
        items.extend([with(label, json!({"place": first})), with(button("Remove"), placed)]);
    }
    items
}

#[test]
fn a_changed_page_never_has_the_wrong_item_acted_on() {
    const TITLES: [&str; 7] = ["Milk", "Milk shake", "Oat Milk", "Mil", "Tea", "Tea | Milk", "Jam (2)"];
    let recorded = Scenario::new(list(&["Rice"], true), vec![fill("Item", "Rice"), click("Remove")]);
    let routine = saved(recorded);
    let titles = subsequence(TITLES.to_vec(), 1..=TITLES.len()).prop_shuffle();
    let banners = vec![json!({}), json!({"front": true}), json!({"area": "header"}), json!({"row": "Milk offers"})];
    let cases = (titles, select(TITLES.to_vec()), any::<bool>(), select(banners), any::<bool>());
    let outcome = TestRunner::deterministic().run(&cases, |(titles, wanted, is_table, banner, is_on_top)| {
        let banner = vec![heading("Offers"), with(saver("Remove"), banner)];
        let list = list(&titles, is_table);
        let items = if is_on_top { [banner, list].concat() } else { [list, banner].concat() };
        // The model takes the first button of that name, as a careless one would.
        let session = replay(&routine, wanted, items, vec![click("Remove"); 2]).play();
        if titles.contains(&wanted) {
            prop_assert_eq!(session.run.view().answer.clone(), format!("Removed {wanted}"));
            prop_assert_eq!((inputs(&session).len(), session.thoughts.len()), (2, 0));
        } else {
            prop_assert_eq!((session.state(), inputs(&session).len()), (MISFIT, 1));
        }
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn a_banners_button_never_stands_in_for_one_that_is_gone() {
    let routine = form_routine();
    for banner in [json!({}), json!({"front": true}), json!({"area": "aside"})] {
        let items = vec![with(saver("Save"), banner), heading("Details"), field("Name")];
        let session = replay(&routine, "Bo", items, vec![click("Save"); 2]).play();
        assert_eq!((session.state(), inputs(&session)), (MISFIT, vec!["type Name=Bo"]));
    }
}

#[test]
fn a_row_that_a_search_found_stands_for_whatever_the_next_search_finds() {
    let page = |name: &str| {
        let found =
            json!({"role": "link", "name": name, "can": ["click"], "listed": true, "does": {"show": [text("Opened")]}});
        vec![with(field("Search"), json!({"does": {"show": [found]}}))]
    };
    let routine =
        saved(Scenario::new(page("Anna Berg"), vec![crate::model::submit("Search", "berg"), click("Anna Berg")]));
    let session = check(replay(&routine, "wong", page("Li Wong"), vec![]));
    assert_eq!((session.state(), inputs(&session).last()), (DONE, Some(&"click Li Wong")));
}

#[test]
fn an_accent_matches_however_it_is_composed() {
    let page = |name: &str| vec![field("Name"), with(saver("Open"), json!({"row": name, "listed": true}))];
    let routine = saved(Scenario::new(page("Ada"), vec![fill("Name", "Ada"), click("Open")]));
    assert_eq!(check(replay(&routine, "Jose\u{301}", page("José"), vec![])).state(), DONE);
}
