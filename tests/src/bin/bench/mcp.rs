//! `look` and `act` over MCP on stdio, against `@playwright/mcp` filling in the same form through the same client.
//!
//! An action counts together with the view that the next one is chosen from. Shannon's `act` gives that view.
//! Playwright's gives at most the name of a file, so its next snapshot counts too.

use crate::report::{Report, median};
use anyhow::{Context, Result, bail, ensure};
use regex::Regex;
use serde_json::{Value, json};
use shannon_tests::clients::{Mcp, ToolResult, reference};
use shannon_tests::{Harness, count_tokens, paths};
use std::path::Path;

const STEPS: &str = include_str!("../../../pages/long-form.steps.json");
/// The first warms both up, and is not counted.
const ROUNDS: usize = 4;
const LOOKS: usize = 10;

/// The milliseconds and tokens of each look, and of each round's actions in all.
#[derive(Default)]
struct Costs {
    looks: Vec<(f64, f64)>,
    forms: Vec<(f64, f64)>,
    /// The milliseconds of each action alone.
    acts: Vec<f64>,
}

pub fn measure(report: &mut Report) -> Result<()> {
    let steps: Vec<Value> = serde_json::from_str(STEPS)?;
    let harness = Harness::builder().try_start()?;
    harness.install_host();
    harness.grant(&["tabs", "site_tools", "page", "models"]);
    let folder = tempfile::tempdir()?;
    let (mut shannon, mut peer) = (Mcp::over_stdio(&harness, "handshake"), playwright(&harness, folder.path())?);
    let url = format!("http://127.0.0.1:{}/long-form.html", harness.server.port());
    let (mut ours, mut theirs) = (Costs::default(), Costs::default());
    for round in 0..ROUNDS {
        if round == 1 {
            (ours, theirs) = Default::default();
        }
        peer.call("browser_navigate", json!({"url": url}));
        let ending = fill_in_with_playwright(&mut peer, &steps, &mut theirs)?;
        harness.visit(&url);
        fill_in(&mut shannon, &steps, &mut ours);
        let title = harness.in_page("document.title");
        let title = title.as_str().context("the page has no title")?;
        ensure!(ending.contains(&format!("Page Title: {title}\n")), "the two forms differ");
    }

    let mut compare = |name: &str, unit: &str, figure: &dyn Fn(&Costs) -> f64| {
        let (ours, theirs) = (figure(&ours), figure(&theirs));
        report.check(name, ours, unit, &format!("under {theirs:.1}{unit}"), ours < theirs);
    };
    compare("look, median time", " ms", &|costs| median(costs.looks.iter().map(|cost| cost.0)));
    compare("look, tokens", "", &|costs| median(costs.looks.iter().map(|cost| cost.1)));
    compare("act, median time (Playwright's without a view)", " ms", &|costs| median(costs.acts.iter().copied()));
    compare("20 actions with their views, time", " ms", &|costs| median(costs.forms.iter().map(|cost| cost.0)));
    compare("20 actions with their views, tokens", "", &|costs| median(costs.forms.iter().map(|cost| cost.1)));
    let [ours, theirs] = [&shannon, &peer].map(|server| count_tokens(&json!(server.tools).to_string()));
    report.note("Playwright's tool definitions, tokens", theirs.to_string());
    report.at_most("Shannon's tool definitions, tokens", ours as f64, 1_200.0, "");
    Ok(())
}

fn cost(result: &ToolResult) -> (f64, f64) {
    (result.ms, count_tokens(&result.text) as f64)
}

fn total(results: &[ToolResult]) -> (f64, f64) {
    results.iter().map(cost).fold((0.0, 0.0), |sum, cost| (sum.0 + cost.0, sum.1 + cost.1))
}

/// Gives the last view.
fn look(server: &mut Mcp, tool: &str, costs: &mut Costs) -> String {
    let mut view = String::new();
    for _ in 0..LOOKS {
        let result = server.call(tool, json!({}));
        costs.looks.push(cost(&result));
        view = result.text;
    }
    view
}

fn fill_in(server: &mut Mcp, steps: &[Value], costs: &mut Costs) {
    let (mut view, mut results) = (look(server, "look", costs), Vec::new());
    for step in steps {
        let mut action = step.as_object().cloned().unwrap_or_default();
        let name = action.remove("name").unwrap_or_default();
        action.insert("ref".to_owned(), reference(&view, name.as_str().unwrap_or_default()).into());
        let result = server.call("act", json!({"action": action}));
        costs.acts.push(result.ms);
        view.clone_from(&result.text);
        results.push(result);
    }
    costs.forms.push(total(&results));
}

/// Gives the last snapshot.
fn fill_in_with_playwright(server: &mut Mcp, steps: &[Value], costs: &mut Costs) -> Result<String> {
    let (mut view, mut results) = (look(server, "browser_snapshot", costs), Vec::new());
    for step in steps {
        let name = regex::escape(&step["name"].to_string());
        let line = Regex::new(&format!(r"(?:textbox|combobox|button|checkbox|radio) {name}.*?\[ref=(\w+)\]"))?;
        let target = line.captures(&view).with_context(|| format!("{name} is not in:\n{view}"))?[1].to_owned();
        let acted = match step["do"].as_str() {
            Some("click") => server.call("browser_click", json!({"target": target})),
            Some("type") => server.call("browser_type", json!({"target": target, "text": step["text"]})),
            Some("select") => {
                server.call("browser_select_option", json!({"target": target, "values": [step["option"]]}))
            }
            _ => bail!("only click, type and select are supported"),
        };
        let seen = server.call("browser_snapshot", json!({}));
        costs.acts.push(acted.ms);
        view.clone_from(&seen.text);
        results.extend([acted, seen]);
    }
    costs.forms.push(total(&results));
    Ok(view)
}

/// With its default settings, in the same browser, which reaches nothing but the loopback address.
fn playwright(harness: &Harness, folder: &Path) -> Result<Mcp> {
    let flags = ["--host-resolver-rules=MAP * ~NOTFOUND,EXCLUDE 127.0.0.1", "--no-proxy-server"];
    let launch =
        json!({"executablePath": devtools::find_browser()?, "headless": true, "chromiumSandbox": false, "args": flags});
    let browser = json!({
        "browserName": "chromium",
        "isolated": true,
        "launchOptions": launch,
        "contextOptions": {"viewport": {"width": 1280, "height": 800}},
    });
    let config = folder.join("config.json");
    std::fs::write(&config, json!({"browser": browser, "outputDir": folder}).to_string())?;
    let server = paths::root().join("tests/peers/node_modules/@playwright/mcp/cli.js");
    let [server, config] = [server, config].map(|path| path.display().to_string());
    Ok(Mcp::connect(harness, "handshake", &["node", &server, "--config", &config]))
}
