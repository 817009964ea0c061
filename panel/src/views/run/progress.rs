//! How a run is getting on: its plan, its steps and what it is doing now.

use super::Run;
use crate::views::controls::{aside, live, nothing, paragraph, provider_dot};
use crate::views::prose;
use crate::views::row::countdown;
use crate::words::{Tense, t, tf, word};
use leptos::prelude::*;
use protocol::{ActionErrorKind, Activity, RunState, Step};

const RECENT_STEPS: usize = 8;
const STEP_CHARS: usize = 140;

pub fn plan(run: Run) -> AnyView {
    let plan = run.field(|view| {
        let position = if view.state == RunState::Done { view.plan.len() } else { view.plan_position };
        (view.plan.clone(), position, view.denied_items.clone())
    });
    live(move || {
        let (items, position, denied) = plan.get();
        if items.is_empty() {
            return nothing();
        }
        let item = |(index, text): (usize, String)| {
            let (standing, label) = match index.cmp(&position) {
                _ if denied.contains(&index) => ("denied", t("plan_denied")),
                std::cmp::Ordering::Less => ("done", t("plan_done")),
                std::cmp::Ordering::Equal => ("current", t("plan_current")),
                std::cmp::Ordering::Greater => ("ahead", t("plan_ahead")),
            };
            view! { <li data-plan=standing><span class="tick" role="img" aria-label=label></span>{text}</li> }
        };
        let items = items.into_iter().enumerate().map(item).collect::<Vec<_>>();
        view! { <ol class="plan" aria-label=t("plan")>{items}</ol> }.into_any()
    })
}

/// A run can have thousands of steps, so only the last few are drawn until the user asks.
pub fn steps(run: Run) -> AnyView {
    let show_all = RwSignal::new(false);
    let count = run.field(|view| view.steps.len());
    let is_long = Memo::new(move |_| count.get() > RECENT_STEPS);
    let shown = move || {
        let first = if show_all.get() { 0 } else { count.get().saturating_sub(RECENT_STEPS) };
        run.view.with(|view| {
            view.steps.iter().enumerate().skip(first).map(|(at, step)| (at, step.clone())).collect::<Vec<_>>()
        })
    };
    // A driven run drops its oldest steps, so the index alone is no id. A step is drawn anew when it learns its outcome.
    let key = |(index, step): &(usize, Step)| {
        (*index, step.summary.clone(), step.error.as_ref().map(|error| error.kind as u8), step.download.is_some())
    };
    let draw = |(_, step): (usize, Step)| row(step);
    let label = move || if show_all.get() { t("steps_fewer") } else { tf("steps_all", &[&count.get().to_string()]) };
    let expanded = move || show_all.get().to_string();
    let toggle = move |_: leptos::ev::MouseEvent| {
        run.shell.following.set_value(show_all.get_untracked());
        show_all.update(|all| *all = !*all);
    };
    let more = move || {
        is_long.get().then(|| {
            view! {
                <button type="button" class="quiet" data-do="show-all" aria-expanded=expanded on:click=toggle>
                    {label}
                </button>
            }
        })
    };
    let is_empty = move || count.get() == 0;
    view! {
        <div class="steps" hidden=is_empty>
            {more}
            <ol aria-label=t("steps")><For each=shown key=key children=draw /></ol>
        </div>
    }
    .into_any()
}

fn row(step: Step) -> AnyView {
    let (class, tense) = match &step.error {
        Some(error) if error.kind == ActionErrorKind::Rejected => ("step snagged", Tense::Did),
        Some(_) => ("step snagged", Tense::Will),
        None => ("step", Tense::Did),
    };
    let sentence = prose::summary(&step.summary, tense, STEP_CHARS);
    let dot = step.provider.map_or_else(nothing, provider_dot);
    let error = step.error.map(|error| {
        let text = match error.kind {
            ActionErrorKind::BadValue | ActionErrorKind::Rejected => error.detail.clone(),
            kind => word("snag", kind),
        };
        view! { <p class="snag" title=error.detail>{text}</p> }
    });
    let download = aside("download", step.download.map(|name| tf("step_download", &[&name])).unwrap_or_default());
    let why = step.why;
    view! { <li class=class>{dot}<div><p title=why>{sentence}</p>{error}{download}</div></li> }.into_any()
}

pub fn activity(run: Run) -> AnyView {
    let doing = run.field(|view| (view.state == RunState::Running).then_some(view.activity));
    let retry = run.row.extra(|extra| extra.retry);
    live(move || match (doing.get(), retry.get()) {
        (None, _) => nothing(),
        (Some(_), Some((at, because))) => countdown(at, because),
        // The steps show that it is at work, and a pulse would take frames from the page on a slow machine.
        (Some(Some(activity @ (Activity::Acting | Activity::Listening))), None) => {
            paragraph("activity steady", word("activity", activity))
        }
        (Some(Some(activity)), None) => paragraph("activity", word("activity", activity)),
        (Some(None), None) => paragraph("activity", t("activity_starting")),
    })
}
