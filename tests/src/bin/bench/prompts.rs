//! The size of the instructions, and of the whole prompt through a run of 100 steps on each page.

use crate::report::{Report, largest};
use crate::view::Saved;
use anyhow::{Result, ensure};
use serde_json::{Value, json};
use shannon_tests::models::{Follower, Sight};
use shannon_tests::{Harness, count_tokens};

pub fn measure(harness: &Harness, follower: &Follower, pages: &[Saved], report: &mut Report) -> Result<()> {
    report.at_most(
        "Navigator instructions (the schema stays out of the context)",
        count_tokens(agent::prompt::NAVIGATOR) as f64,
        600.0,
        " tokens",
    );
    let step = |n: usize| match n % 4 {
        0 => {
            json!({"do": "note", "text": format!("Fact {n}: {}", "the third paragraph gives a figure of 1,204 for that year. ".repeat(5))})
        }
        1 => json!({"do": "find", "query": format!("contact the editor about story {n}")}),
        2 => {
            json!({"do": "note", "text": format!("事実{n}：{}", "三番目の段落にその年の数字が載っている。".repeat(5))})
        }
        _ => json!({"do": "read", "query": format!("what happened in {}", 1900 + n)}),
    };
    let earlier = harness.nano.requests().len();
    for page in pages {
        harness.visit(&page.url);
        follower.give((0..100).map(step).collect::<Value>());
        harness
            .panel
            .submit("Go through this page and note every figure that it gives, with the year that each is for")?;
        harness.panel.wait_until_settled_within(std::time::Duration::from_secs(600))?;
        ensure!(
            harness.nano.requests().last().map(Sight::of).is_some_and(|sight| sight.step_count == 100),
            "the run on {} ended early",
            page.id
        );
        harness.new_conversation();
    }
    let sizes = harness
        .nano
        .requests()
        .split_off(earlier)
        .into_iter()
        .map(|request| count_tokens(&request.system) + count_tokens(&request.prompt));
    report.at_most(
        "Largest whole prompt on Nano, up to step 100",
        largest(sizes.map(|size| size as f64)),
        3_000.0,
        " tokens",
    );
    Ok(())
}
