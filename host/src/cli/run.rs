//! `shannon run`: a whole task, followed to its end.

use super::{Options, exit_code, read_schema, show_progress};
use crate::call::{self, Result};
use crate::terminal;
use protocol::host::{Call, ErrorKind, Task};
use protocol::{RunState, TabId};
use serde_json::json;

#[derive(clap::Args)]
pub struct Run {
    /// What to do, in plain words
    #[arg(required = true)]
    task: Vec<String>,
    /// The tab to begin in, from `shannon tabs` [default: the active one]
    #[arg(long, value_name = "ID")]
    tab: Option<i32>,
    /// A JSON Schema for the answer, or a file that holds one
    #[arg(long)]
    schema: Option<String>,
}

pub async fn run(run: Run, options: &Options) -> Result<u8> {
    let schema = run.schema.as_deref().map(read_schema).transpose()?;
    let pending =
        options.start(Call::StartTask { task: run.task.join(" "), tab_id: run.tab.map(TabId), schema }).await?;
    let task: Task = call::decode(pending.follow(|progress| show_progress(&progress)).await?)?;
    if options.json {
        terminal::say_json(&json!(task));
    } else {
        show_answer(&task);
    }
    let (kind, ending) = match task.state {
        RunState::Done => return Ok(0),
        RunState::Cancelled => (ErrorKind::Denied, "The task was stopped."),
        _ => (ErrorKind::Failed, "The task failed."),
    };
    terminal::note(format!("shannon: {ending} {}", task.reason.unwrap_or_default()).trim_end());
    Ok(exit_code(kind))
}

fn show_answer(task: &Task) {
    if let Some(result) = &task.result {
        terminal::say_json(result);
        return;
    }
    if !task.answer.is_empty() {
        terminal::say(&task.answer);
    }
    for row in task.table.iter().flat_map(|table| std::iter::once(&table.columns).chain(&table.rows)) {
        terminal::say(&row.iter().map(|cell| terminal::one_line(cell)).collect::<Vec<_>>().join("\t"));
    }
    task.table.iter().flat_map(|table| &table.notes).for_each(|note| eprintln!("{}", terminal::one_line(note)));
}
