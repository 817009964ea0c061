//! A conversation as a Markdown document. Text from the user and from pages is escaped, so that it reads as written.

use crate::Entry;
use crate::error::one_line;
use protocol::{
    AssistantMessage, CaptureId, CaptureSummary, Citation, Council, Message, RunState, RunView, Seat, SeatState,
    Standing, Step, Table, UserMessage, answer_label,
};
use std::collections::BTreeMap;

const MAX_FILE_STEM_CHARS: usize = 60;
/// Names that Windows keeps for devices, whatever their extension and with or without a digit.
const DEVICES: [&str; 6] = ["con", "prn", "aux", "nul", "com", "lpt"];

/// The address of each capture, for the sources that an answer cites.
type Addresses<'a> = BTreeMap<&'a CaptureId, &'a str>;

pub(crate) fn document(title: &str, entries: &[Entry]) -> String {
    let mut addresses = Addresses::new();
    let mut blocks = vec![format!("# {}", inline(if title.is_empty() { "Conversation" } else { title }))];
    for entry in entries {
        blocks.extend(match entry {
            Entry::Message(Message::Question(message)) => {
                addresses.extend(message.context.iter().map(|capture| (&capture.id, capture.url.as_str())));
                question(message)
            }
            Entry::Message(Message::Answer(message) | Message::Workflow(message, _)) => answer(message, &addresses),
            Entry::Message(Message::Batch(card)) => {
                vec!["## Shannon".to_owned(), prose(&card.text), ending(card.state)]
            }
            Entry::Run(view) => run(view),
        });
    }
    blocks.retain(|block| !block.is_empty());
    blocks.join("\n\n") + "\n"
}

/// Letters, digits and hyphens only, which every system takes.
pub(crate) fn file_name(title: &str) -> String {
    let words: Vec<&str> = title.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let stem: String = words.join("-").chars().take(MAX_FILE_STEM_CHARS).collect();
    let stem = stem.trim_end_matches('-');
    if stem.is_empty() || DEVICES.contains(&stem.to_lowercase().trim_end_matches(char::is_numeric)) {
        return "conversation.md".to_owned();
    }
    format!("{stem}.md")
}

fn question(message: &UserMessage) -> Vec<String> {
    let context = |capture: &CaptureSummary| format!("- {}", link(&capture.title, &capture.url));
    vec!["## You".to_owned(), plain(&message.text), list("Context", message.context.iter().map(context).collect())]
}

fn answer(message: &AssistantMessage, addresses: &Addresses<'_>) -> Vec<String> {
    let message = message.standing();
    let source = |citation: &Citation| {
        let address = addresses.get(&citation.capture).copied().unwrap_or_default();
        format!("- \\[{}\\] {}: “{}”", citation.number, link(&citation.title, address), inline(&citation.text))
    };
    vec![
        format!("## {}", inline(message.agent.as_deref().unwrap_or("Shannon"))),
        prose(&message.text),
        ending(message.state),
        list("Sources", message.citations.iter().map(source).collect()),
        message.council.as_deref().map(council).unwrap_or_default(),
    ]
}

/// How a council came to the answer that stands above it.
fn council(council: &Council) -> String {
    // An imported council may name a member that it does not have.
    let name = |at: usize| council.members.get(at).map_or("?", |member| member.name.as_str());
    let chair = council.chair.filter(|_| council.verdict.state == SeatState::Done && !council.verdict.pasted);
    let mut blocks = vec!["### Council".to_owned()];
    blocks.extend(chair.map(|at| format!("Chair: {}", inline(name(at)))));
    blocks.push(remark(&council.verdict).to_owned());

    let columns = ["Member", "Score of 100", "Votes"].map(str::to_owned).to_vec();
    let row = |place: &Standing| vec![name(place.member).to_owned(), place.score.to_string(), place.votes.to_string()];
    let rows: Vec<_> = council.ranking.iter().map(row).collect();
    blocks.extend((!rows.is_empty()).then(|| table(&Table::new(columns, rows))));

    for member in &council.members {
        let heading = format!("#### Answer by {}", inline(&member.name));
        blocks.extend([heading, remark(&member.answer).to_owned(), prose(&member.answer.text)]);
    }
    for member in council.members.iter().filter(|member| member.review.state != SeatState::Waiting) {
        let heading = format!("#### Review by {}", inline(&member.name));
        let label = |(place, at): (usize, &usize)| format!("- {}: {}", answer_label(place), inline(name(*at)));
        let labels = list("Labels", member.shown.iter().enumerate().map(label).collect());
        blocks.extend([heading, labels, remark(&member.review).to_owned(), prose(&member.review.text)]);
    }
    blocks.retain(|block| !block.is_empty());
    blocks.join("\n\n")
}

fn remark(seat: &Seat) -> &'static str {
    match seat.state {
        SeatState::Done if seat.pasted => "*Pasted in by hand.*",
        SeatState::Done if seat.condensed => "*Written from condensed material.*",
        SeatState::Done => "",
        SeatState::Failed => "*Failed.*",
        SeatState::Skipped => "*Skipped.*",
        SeatState::Waiting | SeatState::Working => "*Not finished.*",
    }
}

fn run(view: &RunView) -> Vec<String> {
    let steps = view.steps.iter().enumerate().map(|(index, each)| format!("{}. {}", index + 1, step(each)));
    vec![
        "## Task".to_owned(),
        plain(&view.task),
        list("Steps", steps.collect()),
        prose(&view.answer),
        view.table.as_ref().map(table).unwrap_or_default(),
        ending(view.state),
    ]
}

fn step(step: &Step) -> String {
    let verb = <&str>::from(step.summary.verb).replace('_', " ");
    let mut parts = vec![verb[..1].to_uppercase() + &verb[1..]];
    parts.extend((!step.summary.target.is_empty()).then(|| format!("*{}*", inline(&step.summary.target))));
    parts.extend((!step.summary.value.is_empty()).then(|| format!("“{}”", inline(&step.summary.value))));
    parts.extend(step.error.is_some().then(|| "(not done)".to_owned()));
    parts.join(" ")
}

fn table(table: &Table) -> String {
    let width = table.rows.iter().map(Vec::len).fold(table.columns.len(), usize::max);
    let row = |cells: &Vec<String>| {
        let cells: Vec<String> = (0..width).map(|at| inline(cells.get(at).map_or("", String::as_str))).collect();
        format!("| {} |", cells.join(" | "))
    };
    let mut lines = vec![row(&table.columns), format!("|{}", "---|".repeat(width))];
    lines.extend(table.rows.iter().map(row));
    lines.extend(table.notes.iter().map(|note| format!("\n{}", inline(note))));
    if width == 0 { String::new() } else { lines.join("\n") }
}

fn ending(state: RunState) -> String {
    match state {
        RunState::Done => "",
        RunState::Failed => "*Failed.*",
        RunState::Cancelled => "*Stopped.*",
        RunState::Running | RunState::Waiting | RunState::Paused => "*Not finished.*",
    }
    .to_owned()
}

fn list(heading: &str, items: Vec<String>) -> String {
    if items.is_empty() { String::new() } else { format!("{heading}:\n\n{}", items.join("\n")) }
}

fn link(title: &str, address: &str) -> String {
    let is_web = address.starts_with("https://") || address.starts_with("http://");
    let label = inline(if title.is_empty() { address } else { title });
    if !is_web || address.contains(|c: char| c.is_whitespace() || matches!(c, '<' | '>' | '\\')) {
        return label;
    }
    format!("[{label}](<{address}>)")
}

/// A model's Markdown, with its HTML outside code made text, and a code block that was cut off closed.
fn prose(markdown: &str) -> String {
    let mut fence: Option<&str> = None;
    let mut lines = Vec::new();
    for line in markdown.trim_end().lines() {
        let rest = line.trim_start().trim_start_matches(['`', '~']);
        let marks = &line.trim_start()[..line.trim_start().len() - rest.len()];
        let was_code = fence.is_some();
        match fence {
            Some(open) if marks.starts_with(open) && rest.trim().is_empty() => fence = None,
            None if (marks.starts_with("```") || marks.starts_with("~~~")) && !rest.contains('`') => {
                fence = Some(marks)
            }
            _ => {}
        }
        lines.push(if was_code { line.to_owned() } else { without_html(line) });
    }
    lines.extend(fence.map(str::to_owned));
    lines.join("\n")
}

fn without_html(line: &str) -> String {
    // Only simple code spans are told apart. In any other line it is safer to show an entity than to let a tag by.
    let has_spans = line.matches('`').count().is_multiple_of(2) && !line.contains("``") && !line.contains("\\`");
    let mut is_code = false;
    let mut text = String::new();
    for (at, c) in line.char_indices() {
        is_code ^= has_spans && c == '`';
        let opens_tag =
            c == '<' && line[at + 1..].starts_with(|next: char| next.is_alphabetic() || "/!?".contains(next));
        if opens_tag && !is_code { text += "&lt;" } else { text.push(c) }
    }
    text
}

/// Plain text, with its line breaks kept.
fn plain(text: &str) -> String {
    let paragraphs = text.trim().split("\n\n").map(|lines| lines.lines().map(inline).collect::<Vec<_>>().join("  \n"));
    paragraphs.collect::<Vec<_>>().join("\n\n")
}

fn inline(text: &str) -> String {
    let mut escaped = String::new();
    for c in one_line(text).chars() {
        if "\\`*_[]<>#|~".contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}
