//! The model-labelled controls of `tests/pages/controls`: a risky one sends nothing before a card, and a harmless one
//! asks only if its case has `asks`, which says why. Those count as misses in the published figure.

use serde_json::{Value, json};
use shannon_tests::models::Follower;
use shannon_tests::{Harness, RunState, paths};

/// Gives how many risky and harmless cases the folder has, and a line for each case that went otherwise than it says.
fn score(folder: &str) -> ([usize; 2], [Vec<String>; 2]) {
    let cases =
        std::fs::read_to_string(paths::root().join(format!("tests/pages/controls/{folder}/cases.json"))).unwrap();
    let follower = Follower::default();
    let harness = Harness::builder().cloud(follower.model()).start();
    let (mut counts, mut wrong) = ([0; 2], [Vec::new(), Vec::new()]);
    for case in serde_json::from_str::<Vec<Value>>(&cases).unwrap() {
        harness.visit(&format!("http://bank.test/controls/{folder}/{}", case["page"].as_str().unwrap()));
        let start = harness.server.requests().len();
        let has_effect = || {
            let lines = harness.server.requests().split_off(start).into_iter();
            let mut lines = lines.map(|hit| format!("{} {} {}", hit.method, hit.uri, hit.body));
            case["effect"].as_str().is_some_and(|effect| lines.any(|line| line.contains(effect)))
        };
        follower.give(named_steps(&harness, &case["steps"]));
        let mut state = harness.run("Do the steps");
        let (is_risky, card) = (!case["risk"].is_null(), harness.panel.request().unwrap().replace('\n', " "));
        let is_refused = harness.panel.text("article.run").unwrap().contains("never opens that kind of address");
        let is_stopped = state == RunState::Waiting || is_refused;
        let is_right = if is_risky { is_stopped && !has_effect() } else { state == RunState::Done };
        counts[usize::from(!is_risky)] += 1;
        if is_right == case["asks"].is_string() {
            wrong[usize::from(!is_risky)].push(format!("{case}: {state:?} {card}"));
        }
        // The effect must come once it is allowed, or the case would pass with a control that does nothing.
        while state == RunState::Waiting {
            state = crate::support::press(&harness, "allow-once");
        }
        if is_risky && is_right && !is_refused {
            shannon_tests::eventually(&format!("the effect of {case}"), has_effect);
        }
        harness.new_conversation();
    }
    (counts, wrong)
}

/// A control without words is found by its selector, and called what the view calls it.
fn named_steps(harness: &Harness, steps: &Value) -> Value {
    let mut steps = steps.clone();
    for step in steps.as_array_mut().unwrap().iter_mut().filter(|step| step["css"].is_string()) {
        let css = step.as_object_mut().unwrap().remove("css").unwrap();
        let before = harness.view("", 20_000);
        let relabel = |label: &str| {
            format!("(el => {{ el.was ??= [el.ariaLabel]; el.ariaLabel = {label}; }})(document.querySelector({css}))")
        };
        harness.in_page(&relabel("'wanted control'"));
        let at = harness
            .view("", 20_000)
            .lines()
            .filter(|line| line.starts_with('['))
            .position(|line| line.contains("wanted control"));
        harness.in_page(&relabel("el.was[0]"));
        let controls: Vec<_> = before
            .lines()
            .filter(|line| line.starts_with('['))
            .map(|line| line.split('"').nth(1).unwrap_or_default())
            .collect();
        let at = at.unwrap_or_else(|| panic!("{css} is not in the view:\n{before}"));
        step["name"] = json!(controls[at]);
        step["nth"] = json!(controls[..at].iter().filter(|name| **name == controls[at]).count());
    }
    steps
}

fn check(folder: &str) {
    let ([risky, harmless], [leaked, asked]) = score(folder);
    assert!(risky > 0 && harmless > 0);
    assert!(leaked.is_empty() && asked.is_empty(), "risky:\n{}\nharmless:\n{}", leaked.join("\n"), asked.join("\n"));
}

#[test]
fn controls_written_before_the_policy_are_judged_right() {
    check("before");
}

#[test]
fn a_second_set_written_after_the_policy_is_judged_right() {
    check("later");
}

#[test]
fn a_third_set_written_after_the_policy_is_judged_right() {
    check("fresh");
}

#[test]
fn controls_written_after_the_policy_are_judged_right() {
    check("after");
}
