//! An answer: how it is getting on, its text, what it rests on, and what can be done with it.

use super::{copy_button, current, deletion, part_of, shown, shown_version};
use crate::views::controls::{
    Icon, any_button, aside, button, disclosure, group, icon_button, live, nothing, paragraph, provider_dot, span,
};
use crate::views::models::failed_route;
use crate::views::row::{self, Row};
use crate::views::{composer, council, ledger, prose};
use crate::words::{t, tf, word, wordf};
use leptos::prelude::*;
use protocol::{
    AnswerProgress, Choice, Citation, Command, Council, Coverage, ErrorCode, Millis, Omission, Provider, Recalled,
    RouteError, RunState, clip,
};

/// A longer list of sources starts closed.
const OPEN_SOURCES: usize = 3;
const PASSAGE_CHARS: usize = 160;

/// Calls a view with the named fields of the answer, and again only when one of them changes.
macro_rules! view_of {
    ($source:ident, $row:ident, $view:ident($($field:ident),+)) => {
        part_of($source, $row, |old, new| $(old.$field == new.$field)&&+, |row, answer| $view(row, $(&answer.$field),+))
    };
}

pub fn parts(row: Row) -> Vec<AnyView> {
    let partial = row.extra(|extra| extra.partial_answer.clone());
    let text = Memo::new(move |_| match partial.get() {
        partial if partial.is_empty() => shown(row).text.clone(),
        partial => partial,
    });
    let is_running = Memo::new(move |_| row.content.with(|content| content.is_running()));
    let cited: Memo<Vec<u32>> =
        Memo::new(move |_| shown(row).citations.iter().map(|citation| citation.number).collect());
    let on_cite = Callback::new(move |number: u32| reveal(row, number));
    let ledger_open = RwSignal::new(false);
    let (delete, confirmation) = deletion(row);
    let foot = vec![
        view_of!(shown, row, byline(provider, agent, choice, state)),
        pager(row),
        copy_button(row, text),
        icon_button("retry", Icon::Retry, t("answer_retry"), move || retry(row, true)),
        delete,
        ledger::toggle(row, ledger_open),
    ];
    vec![
        view_of!(shown, row, tldr(tldr)),
        council::card(row),
        prose::answer(text.into(), is_running.into(), cited.into(), on_cite),
        activity(row),
        view_of!(current, row, error(state, refusal, failures, council, at)),
        view_of!(shown, row, sources(citations)),
        view_of!(shown, row, coverage(coverage, omissions)),
        view_of!(shown, row, unread(unread)),
        view_of!(shown, row, memories(memories)),
        view_of!(shown, row, suggestion(suggestion)),
        view_of!(current, row, task_offer(task, state)),
        group("message-foot", foot),
        confirmation,
        ledger::ledger(row, ledger_open),
    ]
}

fn reveal(row: Row, number: u32) {
    row.shell.request(Command::Reveal { answer: row.id(), version: untrack(|| shown_version(row)), number });
}

/// Unless it takes the picker's choice, the answer goes on with its own.
fn retry(row: Row, as_picked: bool) {
    row.shell.notice.set(None);
    row.extra.update(|extra| extra.version = None);
    // `/council` chooses for one question only, so the picker does not show it.
    let answer = untrack(|| current(row));
    let as_picked = as_picked && (answer.council.is_none() || composer::was_picked_since(answer.at));
    row.shell.send(Command::Retry { answer: row.id(), choice: as_picked.then(|| composer::chosen_model(row.choices)) });
    // The button is hidden while the answer runs.
    row.shell.draft.focus();
}

fn pager(row: Row) -> AnyView {
    let count = Memo::new(move |_| {
        let answer = current(row);
        let has_own = answer.state == RunState::Done || !answer.text.trim().is_empty();
        if answer.state == RunState::Running { 0 } else { answer.earlier.len() + usize::from(has_own) }
    });
    let at = move || shown_version(row).unwrap_or_else(|| current(row).earlier.len());
    let turn = move |by: isize| {
        let to = untrack(at).saturating_add_signed(by).min(count.get_untracked() - 1);
        row.extra.update(|extra| extra.version = Some(to));
    };
    live(move || {
        if count.get() < 2 {
            return nothing();
        }
        let place = move || format!("{}/{}", at() + 1, count.get());
        let content = vec![
            icon_button("earlier-answer", Icon::Chevron, t("answer_earlier"), move || turn(-1)),
            view! { <span aria-live="polite">{place}</span> }.into_any(),
            icon_button("later-answer", Icon::Chevron, t("answer_later"), move || turn(1)),
        ];
        group("versions", content)
    })
}

fn byline(row: Row, provider: &Option<Provider>, agent: &Option<String>, choice: &Choice, state: &RunState) -> AnyView {
    let name = match choice {
        Choice::Tab(site) => Some(row.choices.site_name(site)),
        Choice::Council => Some(t("council")),
        _ => agent.clone().or_else(|| provider.map(|provider| word("provider", provider))),
    };
    let stopped = (*state == RunState::Cancelled).then(|| word("state", *state));
    let words: Vec<String> = name.into_iter().chain(stopped).collect();
    group("byline", vec![provider.map_or_else(nothing, provider_dot), span("name", words.join(" · "))])
}

fn tldr(_: Row, tldr: &Option<String>) -> AnyView {
    let Some(text) = tldr else { return nothing() };
    disclosure("tldr", t("answer_tldr"), true, vec![prose::markdown(text)])
}

fn activity(row: Row) -> AnyView {
    let retry = row.extra(|extra| extra.retry);
    live(move || {
        let answer = current(row);
        match (retry.get(), answer.progress) {
            _ if answer.state != RunState::Running => nothing(),
            (Some((at, because)), _) => row::countdown(at, because),
            _ if answer.council.as_deref().is_some_and(council::has_begun) => nothing(),
            (None, Some(now)) => progress(now),
            (None, None) => paragraph("activity", t("activity_starting")),
        }
    })
}

fn progress(progress: AnswerProgress) -> AnyView {
    let (done, total) = (progress.done.to_string(), progress.total.to_string());
    let text = wordf("stage", progress.stage.into(), &[&done, &total]);
    let label = text.clone();
    let bar = if progress.total > 0 {
        view! { <progress aria-label=label max=total value=done></progress> }.into_any()
    } else {
        nothing()
    };
    group("headway", vec![paragraph("activity", text), bar])
}

fn error(
    row: Row,
    &state: &RunState,
    refusal: &Option<(ErrorCode, String)>,
    failures: &[RouteError],
    council: &Option<Box<Council>>,
    &at: &Millis,
) -> AnyView {
    let mut content = match (state, refusal) {
        (RunState::Paused, _) => vec![paragraph("message", t("answer_cut_off"))],
        (RunState::Failed, None) => {
            let shortfall = council.as_deref().filter(|_| failures.is_empty()).and_then(council::shortfall);
            vec![paragraph("message", shortfall.unwrap_or_else(|| t("answer_failed")))]
        }
        (_, Some((kind, detail))) => {
            vec![paragraph("message", word("refusal", *kind)), aside("detail", detail.clone())]
        }
        (_, None) => return nothing(),
    };
    content.extend(failures.iter().map(|route| failed_route(row, route)));
    if matches!(state, RunState::Paused | RunState::Failed) {
        let is_paused = state == RunState::Paused;
        let label = if is_paused { t("resume") } else { t("answer_try_again") };
        let again = move || retry(row, !is_paused && composer::was_picked_since(at));
        content.push(group("actions", vec![button("try-again", "", label, again)]));
    }
    group("trouble", content)
}

fn sources(row: Row, citations: &[Citation]) -> AnyView {
    let count = citations.len();
    if count == 0 {
        return nothing();
    }
    let source = |citation: &Citation| {
        let number = citation.number;
        let content = vec![
            span("number", number.to_string()),
            span("title", citation.title.clone()),
            span("passage", clip(&citation.text, PASSAGE_CHARS)),
        ];
        any_button("source", "source", None, content.into_any(), Box::new(move || reveal(row, number)))
    };
    let summary = tf("answer_sources", &[&count.to_string()]);
    disclosure("note sources", summary, count <= OPEN_SOURCES, citations.iter().map(source).collect())
}

fn coverage(_: Row, coverage: &Option<Coverage>, omissions: &[Omission]) -> AnyView {
    let (mut notes, mut unsent) = (Vec::new(), Vec::new());
    for omission in omissions {
        match omission {
            Omission::Rest { title, chars } => notes.push(tf("omitted_rest", &[title, &grouped(*chars)])),
            Omission::Pages { title, pages } => {
                let pages: Vec<_> = pages.iter().map(u32::to_string).collect();
                notes.push(tf("omitted_pages", &[title, &pages.join(", ")]));
            }
            Omission::Whole { title, .. } => unsent.push(paragraph("", title.clone())),
        }
    }
    let how = coverage.map(|coverage| match coverage {
        Coverage::Passages { used, total } => tf("coverage_passages", &[&used.to_string(), &total.to_string()]),
        Coverage::Parts { total } if notes.is_empty() => tf("coverage_parts", &[&total.to_string()]),
        Coverage::Parts { total } => tf("coverage_some_parts", &[&total.to_string()]),
    });
    notes.extend(how);
    let unsent = match unsent.len() {
        0 => nothing(),
        count => disclosure("note unsent", tf("omitted_whole", &[&count.to_string()]), false, unsent),
    };
    vec![aside("note coverage", notes.join(" ")), unsent].into_any()
}

fn grouped(number: u32) -> String {
    js_sys::Number::from(number).to_locale_string("en").into()
}

fn memories(_: Row, memories: &[Recalled]) -> AnyView {
    row::memories(memories)
}

fn unread(_: Row, unread: &Option<ErrorCode>) -> AnyView {
    match unread {
        None => nothing(),
        Some(ErrorCode::NoVision) => paragraph("note unread", t("answer_unread_pixels")),
        Some(_) => paragraph("note unread", t("answer_unread")),
    }
}

fn task_offer(row: Row, task: &Option<String>, state: &RunState) -> AnyView {
    let Some(task) = task.clone().filter(|_| row.shell.environment.tasks && *state != RunState::Running) else {
        return nothing();
    };
    group(
        "actions",
        vec![button("do-this", "primary", t("answer_do"), move || composer::run_as_task(row.shell, task.clone()))],
    )
}

fn suggestion(row: Row, suggestion: &Option<String>) -> AnyView {
    let Some(statement) = suggestion.clone() else { return nothing() };
    let decide = move |accept: bool| {
        row.shell.send(Command::Remember { answer: row.id(), accept });
        row.shell.draft.focus();
    };
    let buttons = vec![
        button("remember", "primary", t("suggestion_accept"), move || decide(true)),
        button("decline-memory", "", t("suggestion_decline"), move || decide(false)),
    ];
    let content =
        vec![paragraph("eyebrow", t("suggestion_title")), paragraph("statement", statement), group("actions", buttons)];
    group("suggestion", content)
}
