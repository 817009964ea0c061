//! Scores a model on the MiniWoB++ text tasks, through the shipped extension and its real panel.

use anyhow::{Context, Result, bail, ensure};
use clap::{Parser, ValueEnum};
use protocol::{RunView, Spent};
use serde_json::{Value, json};
use shannon_tests::django::{self, Django};
use shannon_tests::{Harness, Provider, RunState, miniwob, models, paths};
use std::path::PathBuf;
use std::time::Duration;

const TASKS: &str = include_str!("../../miniwob-text-tasks.txt");
const TASK_LIMIT: Duration = Duration::from_secs(30 * 60);

#[derive(Parser)]
#[command(bin_name = "cargo xtask eval")]
struct Options {
    #[arg(long)]
    model: Kind,
    /// MiniWoB++ task names, or `django`. Without any, all of the text tasks
    #[arg(value_delimiter = ',')]
    tasks: Vec<String>,
    /// How many seeds to run each task at
    #[arg(long, default_value_t = 1)]
    seeds: u64,
    #[arg(long, default_value_t = 1)]
    first_seed: u64,
    #[arg(long, default_value_t = 30)]
    max_steps: u32,
    /// For `relay`: where N.request.txt is written and N.reply.json is awaited
    #[arg(long)]
    folder: Option<PathBuf>,
    /// For `nano` and `gemini`: a browser profile, which is kept so that Nano is downloaded once
    #[arg(long)]
    profile: Option<PathBuf>,
    /// For `nano`: download it (4 GB) if the profile lacks it
    #[arg(long)]
    download: bool,
    /// For `nano`: let calls move to the cloud, with GEMINI_API_KEY
    #[arg(long)]
    fallback: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Kind {
    Nano,
    Gemini,
    /// Whoever answers the files, under Nano's budget and schema
    Relay,
}

fn main() -> Result<()> {
    let options = Options::parse();
    let known = TASKS.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    let tasks = if options.tasks.is_empty() { known.map(str::to_owned).collect() } else { options.tasks.clone() };
    for task in tasks.iter().filter(|task| *task != "django") {
        let page = paths::fixtures().join(format!("python/miniwob/html/miniwob/{task}.html"));
        ensure!(page.exists(), "there is no task \"{task}\"; tests/miniwob-text-tasks.txt lists them");
    }
    let harness = start(&options)?;
    let (mut runs, mut successes) = (Vec::new(), 0);
    for (task, seed) in
        tasks.iter().flat_map(|task| (0..options.seeds).map(move |seed| (task, options.first_seed + seed)))
    {
        let (run, succeeded) = attempt(&harness, task, seed)?;
        let verdict = if succeeded { "success" } else { "FAILURE" };
        let trouble =
            run.trouble.as_ref().map(|trouble| format!(" {:?} {:?}", trouble.kind, trouble.routes)).unwrap_or_default();
        println!(
            "{task:<32} seed {seed}  {verdict}  {:>2} steps  {:>6} tokens{trouble}",
            run.steps.len(),
            total(&run.spent, tokens)
        );
        successes += usize::from(succeeded);
        runs.push(run);
    }
    let spent: Vec<_> = runs.iter().flat_map(|run| run.spent.clone()).collect();
    let on_device = total(&spent, |spent| if spent.provider == Provider::Nano { spent.calls } else { 0 });
    let steps: usize = runs.iter().map(|run| run.steps.len()).sum();
    let count = runs.len() as f64;
    println!(
        "{successes} of {count} succeeded ({:.0}%); {:.1} steps and {:.0} tokens a task; {:.0}% of calls on the device{}",
        100.0 * successes as f64 / count,
        steps as f64 / count,
        total(&spent, tokens) / count,
        100.0 * on_device / total(&spent, |spent| spent.calls).max(1.0),
        if options.model == Kind::Relay { " route, answered by the relay's model and not by Nano" } else { "" },
    );
    Ok(())
}

fn tokens(spent: &Spent) -> u32 {
    spent.usage.input_tokens + spent.usage.output_tokens
}

fn total(spent: &[Spent], part: impl Fn(&Spent) -> u32) -> f64 {
    spent.iter().map(|spent| f64::from(part(spent))).sum()
}

fn start(options: &Options) -> Result<Harness> {
    let needs_key = options.model == Kind::Gemini || options.fallback;
    let key = if needs_key {
        std::env::var("GEMINI_API_KEY").context("set GEMINI_API_KEY to your key")?
    } else {
        String::new()
    };
    let mode = match options.model {
        Kind::Gemini => "only_in_cloud",
        _ if options.fallback => "prefer_on_device",
        _ => "only_on_device",
    };
    // The tasks send and delete make-believe things, and nobody is there to approve.
    let settings = json!({"mode": mode, "geminiApiKey": key, "approvals": "never", "maxSteps": options.max_steps});
    let builder = Harness::builder().settings(settings);
    if options.model == Kind::Relay {
        let folder = options.folder.clone().unwrap_or_else(|| paths::target().join("relay"));
        std::fs::create_dir_all(&folder)?;
        ensure!(
            !folder.join("1.request.txt").exists(),
            "{} holds an earlier relay; empty it or pass --folder",
            folder.display()
        );
        println!("Answer each N.request.txt in {} with N.reply.json, within 90 seconds.", folder.display());
        return builder.nano(models::relay(folder)).try_start();
    }
    let harness =
        builder.online(options.profile.clone().unwrap_or_else(|| paths::target().join("eval-profile"))).try_start()?;
    if options.model == Kind::Nano {
        ensure_nano(&harness, options.download)?;
    }
    Ok(harness)
}

fn ensure_nano(harness: &Harness, may_download: bool) -> Result<()> {
    let availability = "globalThis.LanguageModel?.availability() ?? 'unavailable'";
    match harness.panel.session.eval(availability)?.as_str() {
        Some("available") => return Ok(()),
        Some("downloadable" | "downloading") if may_download => println!("Downloading Gemini Nano…"),
        Some("downloadable" | "downloading") => {
            bail!("this profile has no Gemini Nano yet; pass --download to fetch it (4 GB)")
        }
        _ => bail!("Gemini Nano is not available in this browser. It needs Google Chrome and 22 GB of free disk"),
    }
    harness.command(json!({"type": "download_nano"}), None);
    let is_ready = "LanguageModel.availability().then(word => word === 'available')";
    harness.panel.session.wait_for_within(4 * TASK_LIMIT, is_ready).map(drop)
}

fn attempt(harness: &Harness, task: &str, seed: u64) -> Result<(RunView, bool)> {
    if harness.panel.has("article.run")? {
        harness.new_conversation();
    }
    let shop = (task == "django").then(Django::start).transpose()?;
    let instruction = match &shop {
        Some(shop) => {
            harness.visit(&shop.url("/admin/"));
            format!(
                "Log in as {} with the password {}. Add the book \"Salt Roads\" by Imke Vogel, genre Poetry, price 12.50. \
                 Then filter the list of books by the genre Poetry, open Salt Roads from it and change its price to 14.",
                django::USER,
                django::PASSWORD
            )
        }
        None => miniwob::start(harness, task, seed),
    };
    harness.panel.submit(&instruction)?;
    if !harness.panel.wait_until_settled_within(TASK_LIMIT)?.is_over() {
        harness.panel.press("stop")?;
        harness.panel.wait_for_state(RunState::Cancelled)?;
    }
    let is_wanted = |book: &Value| book["title"] == "Salt Roads" && book["price"] == "14.00";
    let succeeded = match shop {
        Some(shop) => shop.books()?.iter().any(is_wanted),
        None => miniwob::succeeded(harness),
    };
    Ok((harness.last_run(), succeeded))
}
