//! The Watches section, and the parts that it shares with a watch's card.

use crate::dom;
use crate::routines::{RoutinesState, send};
use crate::shell::{Screen, Shell};
use crate::store::Store;
use crate::views::controls::{any_button, aside, button, group, live, paragraph, span};
use crate::words::{t, tf};
use leptos::prelude::*;
use protocol::{Command, RoutineCommand, RunId, RunView, WatchView};

pub fn section(routines: Store<RoutinesState>) -> AnyView {
    let rows = move || {
        routines.with(|state| match state.watches.is_empty() {
            true => paragraph("hint", t("watches_none")),
            false => group("stack", state.watches.iter().filter_map(|run| row(routines.shell, run)).collect()),
        })
    };
    group("stack watches", vec![paragraph("hint", t("watches_hint")), live(rows)])
}

fn row(shell: Shell, run: &RunView) -> Option<AnyView> {
    let (watch, conversation, entry) = (run.watch.as_ref()?, run.conversation.clone(), run.id.clone());
    let open = move || {
        shell.send(Command::Open { conversation: Some(conversation.clone()), entry: Some(entry.clone()) });
        shell.show(Screen::Conversation);
    };
    let lines = vec![span("title", run.task.clone()), span("hint", next_time(watch))];
    let content = vec![
        any_button("open-watch", "entry", None, lines.into_any(), Box::new(open)),
        aside("warning", watch.problem.clone()),
        group("actions", buttons(shell, &run.id, watch)),
    ];
    Some(group("routine", content))
}

pub fn next_time(watch: &WatchView) -> String {
    let time = dom::date_time(watch.next);
    if watch.schedule.is_some() { tf("watch_next_run", &[&time]) } else { tf("watch_next", &[&watch.site, &time]) }
}

pub fn buttons(shell: Shell, run: &RunId, watch: &WatchView) -> Vec<AnyView> {
    let label = if watch.schedule.is_some() { t("watch_run") } else { t("watch_check") };
    let (checked, stopped) = (run.clone(), run.clone());
    vec![
        button("check-watch", "quiet", label, move || send(shell, RoutineCommand::CheckWatch { run: checked.clone() })),
        button("stop", "quiet", t("stop"), move || shell.send(Command::Stop { run: stopped.clone() })),
    ]
}
