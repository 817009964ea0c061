//! The page view beside its peers: size, speed and the share of a page's controls that it holds.

use crate::report::{Report, largest, median};
use crate::{peers, prompts, reach};
use anyhow::{Context, Result, ensure};
use devtools::poll;
use serde_json::{Value, json};
use shannon_tests::models::{Follower, Role, except};
use shannon_tests::{Harness, Reply, RunState, count_tokens, data_dir};
use std::path::PathBuf;

pub const BUDGET: u32 = 1_500;
const HOLD: &str = "Open the first item and hold still";
const ROUNDS: usize = 3;
const PEERS: [(&str, &str); 3] = [
    ("Playwright", "playwright-view.mjs"),
    ("agent-browser", "agent-browser-view.mjs"),
    ("browser-use", "browser_use_view.py"),
];

pub struct Saved {
    pub id: String,
    pub url: String,
    /// The names of its links, buttons and fields, by Playwright's account.
    pub controls: Vec<String>,
}

pub fn measure(folder: Option<PathBuf>, only_speed: bool, report: &mut Report) -> Result<()> {
    let folder = folder
        .or_else(|| Some(data_dir()?.join("pages")))
        .context("name a folder of saved pages, or set SHANNON_DATA")?;
    let entries = std::fs::read_dir(&folder).with_context(|| format!("cannot read {}", folder.display()))?;
    let mut files: Vec<_> = entries.filter_map(|entry| entry.ok()?.file_name().into_string().ok()).collect();
    files.retain(|file| file.to_lowercase().ends_with(".html") || file.to_lowercase().ends_with(".htm"));
    files.sort();
    ensure!(!files.is_empty(), "{} has no .html files", folder.display());
    let follower = Follower::default();
    let harness = Harness::builder()
        .saved(&folder)
        .cloud(except(follower.model(), |sight| {
            (sight.role == Role::Navigator && sight.prompt.contains(HOLD)).then_some(Reply::Hang)
        }))
        .nano(refusing())
        .settings(json!({"mode": "only_in_cloud"}))
        .try_start()?;
    let base = url::Url::parse(&format!("http://127.0.0.1:{}/saved/", harness.server.port()))?;
    let address = |file: &String| {
        let mut url = base.clone();
        url.path_segments_mut().expect("it is a web address").pop().push(file);
        url.to_string()
    };
    let urls: Vec<_> = files.iter().map(address).collect();
    let [ours, in_run, theirs] = take_turns(&harness, &urls)?;
    compare_times(&ours, &theirs, report);
    let [in_run, peer] = [&in_run, &theirs].map(|views| median(views.iter().map(ms)));
    report.note("Time to a view with the search for listeners, median", format!("{in_run:.0} ms"));
    report.at_most("The same against Playwright", in_run / peer, 0.5, "×");
    if only_speed {
        return Ok(());
    }
    let mut views = PEERS.iter().map(|(_, script)| peers::run(script, &urls)).collect::<Result<Vec<_>>>()?;
    let saved = |((file, url), view): ((&String, &String), &Value)| {
        let names = view["controls"].as_array().into_iter().flatten().filter_map(|control| control["name"].as_str());
        let mut controls: Vec<_> = names.map(reach::normalized).filter(|name| !name.is_empty()).collect();
        controls.sort();
        controls.dedup();
        Saved { id: file.rsplit_once('.').map_or(&**file, |(id, _)| id).to_owned(), url: url.clone(), controls }
    };
    let pages: Vec<_> = files.iter().zip(&urls).zip(&views[0]).map(saved).collect();

    views[0] = theirs;
    let text = |view: &Value| view["text"].as_str().unwrap_or_default().to_owned();
    let shares = |views: &[Value]| -> Vec<_> {
        pages.iter().zip(views).map(|(page, view)| reach::share(page, &text(view))).collect()
    };
    for (((page, ours), theirs), share) in pages.iter().zip(&ours).zip(&views[0]).zip(shares(&ours)) {
        let tokens = count_tokens(&text(ours));
        report.note(
            &page.id,
            format!(
                "{tokens} tokens, {share:.0}% of {} controls, {:.0} ms to Playwright's {:.0}",
                page.controls.len(),
                ms(ours),
                ms(theirs)
            ),
        );
    }
    let mut best_share: f64 = 0.0;
    for ((name, _), views) in PEERS.iter().zip(&views) {
        let (tokens, share) =
            (median(views.iter().map(|view| count_tokens(&text(view)) as f64)), median(shares(views)));
        report.note(
            &format!("{name}, medians"),
            format!("{tokens:.0} tokens, {share:.0}% of controls, {:.0} ms", median(views.iter().map(ms))),
        );
        best_share = best_share.max(share);
    }
    report.at_most(
        "Largest view",
        largest(ours.iter().map(|view| count_tokens(&text(view)) as f64)),
        BUDGET.into(),
        " tokens",
    );
    let share = median(shares(&ours));
    report.check(
        "Share of controls in view with no goal, median",
        share,
        "%",
        &format!("above {best_share:.1}%"),
        share > best_share,
    );
    let [small, large] = [10_000, 100_000].map(|elements| ms(&timed_view(&harness, &generated(&harness, elements))));
    report.note("10,000 and 100,000 elements", format!("{small:.0} ms and {large:.0} ms"));
    report.at_most("100,000 elements against 10,000", large / small, 12.0, "×");
    reach::by_half_of_the_name(&harness, &pages, report);
    for goals in [reach::GOALS, reach::FRESH_GOALS] {
        reach::by_paraphrase(&harness, &follower, &pages, goals, report)?;
    }
    prompts::measure(&harness, &pages, report)
}

fn ms(view: &Value) -> f64 {
    view["ms"].as_f64().unwrap_or_default()
}

fn compare_times(ours: &[Value], theirs: &[Value], report: &mut Report) {
    let [our_median, their_median] = [ours, theirs].map(|views| median(views.iter().map(ms)));
    report.note("Time to a view, medians", format!("Shannon {our_median:.0} ms, Playwright {their_median:.0} ms"));
    report.at_most("Time to a view against Playwright, medians", our_median / their_median, 0.4, "×");
    let worst = largest(ours.iter().zip(theirs).map(|(ours, theirs)| ms(ours) / ms(theirs)));
    report.at_most("Time to a view against Playwright, worst page", worst, 1.0, "×");
    // A wait for the page before, which may be in the back-forward cache, would show only here.
    let firsts = ours.iter().map(|view| view["first"].as_f64().unwrap_or_default() / ms(view));
    report.at_most("A page's first view against its later ones, worst page", largest(firsts), 10.0, "×");
}

/// Our views, ours during a run, and Playwright's, in turns because a machine's speed drifts. A page keeps its median round.
fn take_turns(harness: &Harness, urls: &[String]) -> Result<[Vec<Value>; 3]> {
    let (mut ours, mut in_run, mut theirs) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        harness.visit("about:blank");
        theirs.push(peers::run(PEERS[0].1, urls)?);
        ours.push(urls.iter().map(|url| timed_view(harness, url)).collect());
        in_run.push(urls.iter().map(|url| timed_view_in_run(harness, url)).collect::<Result<_>>()?);
    }
    let medians = |rounds: Vec<Vec<Value>>| {
        let of_page = |page: usize| {
            let [ms, first] = ["ms", "first"]
                .map(|time| median(rounds.iter().map(|round| round[page][time].as_f64().unwrap_or_default())));
            json!({"text": rounds[0][page]["text"], "ms": ms, "first": first})
        };
        (0..urls.len()).map(of_page).collect()
    };
    Ok([ours, in_run, theirs].map(medians))
}

fn timed_view(harness: &Harness, url: &str) -> Value {
    harness.visit(url);
    time_looks(harness)
}

/// A run that waits for its navigator has the debugger attached, so each look searches for listeners.
fn timed_view_in_run(harness: &Harness, url: &str) -> Result<Value> {
    harness.visit(url);
    let calls = harness.gemini.requests().len();
    harness.panel.submit(HOLD)?;
    poll("the navigator's call", || Ok((harness.gemini.requests().len() >= calls + 2).then_some(())))?;
    let view = time_looks(harness);
    harness.panel.press("stop")?;
    harness.panel.wait_for_state(RunState::Cancelled)?;
    harness.new_conversation();
    Ok(view)
}

/// As for the peers: one view to warm up, then the median of five, from the request to the text.
fn time_looks(harness: &Harness) -> Value {
    let look = json!({"type": "look", "tab": harness.tab_id(), "budget": BUDGET});
    let views: Vec<_> = (0..6).map(|_| harness.command(look.clone(), Some("view"))).collect();
    json!({"text": views[1]["text"], "ms": median(views[1..].iter().map(ms)), "first": views[0]["ms"]})
}

fn generated(harness: &Harness, elements: usize) -> String {
    let card = |n| {
        format!(
            "<div><div><h3>Item {n}</h3><p>Made of <b>oak</b> and <i>brass</i></p></div><div><span><a href='/item/{n}'>Open item {n}</a></span><button>Compare</button></div></div>"
        )
    };
    let path = format!("/generated-{elements}.html");
    harness.server.page(
        &path,
        &format!("<!doctype html><title>Catalogue</title>{}", (0..elements / 10).map(card).collect::<String>()),
    );
    path
}

fn refusing() -> shannon_tests::Model {
    std::sync::Arc::new(|_| Reply::NanoError { name: "NotReadableError".into(), message: String::new() })
}
