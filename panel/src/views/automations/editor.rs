//! The editor of a routine. It stays, with the user's text, until the worker has saved it.

use super::steps::steps;
use crate::dom;
use crate::routines::{self, Editing, FieldError, Repeat, RoutinesState, send};
use crate::store::Store;
use crate::views::controls::{Icon, button, card, choice, form, group, icon_button, nothing, paragraph, toggle_button};
use crate::words::{t, tf, word};
use leptos::prelude::*;
use protocol::{ROUTINE_SHORTCUTS, Risk, RoutineCommand};

const REPEATS: [Repeat; 4] = [Repeat::Never, Repeat::Minutes, Repeat::Hours, Repeat::Days];

/// Finds the text that a field changes, given the field's index.
pub type Slot = fn(&mut Editing, usize) -> Option<&mut String>;

pub fn editor(routines: Store<RoutinesState>) -> AnyView {
    routines.with_untracked(|state| state.editors.last().map_or_else(nothing, |editing| draw(routines, editing)))
}

/// Changes the editor's shape. Its elements are patched in place, so the focus stays where it is.
pub fn reshape(routines: Store<RoutinesState>, edit: &dyn Fn(&mut Editing)) {
    routines.update(|state| {
        state.editors.last_mut().into_iter().for_each(edit);
        state.layout += 1;
    });
}

/// A field of the editor. `kind` is the input's type.
pub fn field(
    routines: Store<RoutinesState>,
    (name, kind): (&'static str, &'static str),
    label: String,
    value: &str,
    index: usize,
    slot: Slot,
) -> AnyView {
    let typed = move |event: web_sys::Event| {
        routines.update(|state| {
            if let Some(text) = state.editors.last_mut().and_then(|editing| slot(editing, index)) {
                *text = event_target_value(&event);
            }
        });
    };
    // A name that cannot be used yet is reported on saving.
    let left = move |_: web_sys::Event| {
        if name == "parameter" {
            reshape(routines, &|editing| editing.rename().unwrap_or_default());
        }
    };
    let value = value.to_owned();
    view! {
        <label class="field">
            <span>{label}</span>
            <input type=kind name=name autocomplete="off" prop:value=value on:input=typed on:change=left />
        </label>
    }
    .into_any()
}

fn draw(routines: Store<RoutinesState>, editing: &Editing) -> AnyView {
    let routine = &editing.routine;
    let text = |name: &'static str, label: String, value: &str, slot: Slot| {
        field(routines, (name, "text"), label, value, 0, slot)
    };
    let cancel = move || {
        routines.shell.notice.set(None);
        routines::closing_editor(routines, |state| state.close_editor());
        routines::focus_row();
    };
    let fields = vec![
        text("name", t("library_name"), &routine.name, |editing, _| Some(&mut editing.routine.name)),
        text("command", t("routine_command"), &routine.command, |editing, _| Some(&mut editing.routine.command)),
        text("start", t("routine_start"), &routine.start, |editing, _| Some(&mut editing.routine.start)),
        part(t("routine_parameters"), parameters(routines, editing)),
        part(t("steps"), vec![steps(routines, editing)]),
        part(t("routine_approvals"), approvals(routines, editing)),
        part(t("routine_by_itself"), triggers(routines, editing)),
        button("cancel-form", "", t("library_cancel"), cancel),
    ];
    let title = if routine.id.is_empty() { t("routine_new") } else { t("routine_edit") };
    let form = form("save-routine", t("save"), fields, Box::new(move || submit(routines)));
    group("editor routine-editor", vec![card(title, vec![unrecorded(editing), form])])
}

fn unrecorded(editing: &Editing) -> AnyView {
    if editing.unrecorded.is_empty() {
        return nothing();
    }
    let lines = editing.unrecorded.iter().map(|kind| paragraph("warning", word("unrecorded", *kind)));
    group("stack unrecorded", lines.collect())
}

fn part(title: String, mut content: Vec<AnyView>) -> AnyView {
    content.insert(0, paragraph("eyebrow", title));
    group("stack part", content)
}

fn parameters(routines: Store<RoutinesState>, editing: &Editing) -> Vec<AnyView> {
    let mut rows = Vec::new();
    for (index, (parameter, name)) in editing.routine.parameters.iter().zip(&editing.names).enumerate() {
        let text = |name: &'static str, label: String, value: &str, slot: Slot| {
            field(routines, (name, "text"), label, value, index, slot)
        };
        let remove = move || {
            reshape(routines, &|editing| editing.remove_parameter(index));
            dom::focus_soon("[data-do=add-parameter]");
        };
        let fields = vec![
            text("parameter", t("library_name"), name, |editing, index| editing.names.get_mut(index)),
            text("default", t("routine_default"), &parameter.default, |editing, index| {
                Some(&mut editing.routine.parameters.get_mut(index)?.default)
            }),
            icon_button("remove-parameter", Icon::Close, tf("routine_remove_parameter", &[&parameter.name]), remove),
        ];
        rows.push(group("parameter", fields));
    }
    let add = move || {
        reshape(routines, &Editing::add_parameter);
        dom::focus_soon(".routine-editor .parameter:last-child input");
    };
    vec![
        paragraph("hint", t("routine_parameters_hint")),
        group("stack", rows),
        button("add-parameter", "quiet", t("routine_add_parameter"), add),
    ]
}

/// The kinds of write that the routine may make without a card.
fn approvals(routines: Store<RoutinesState>, editing: &Editing) -> Vec<AnyView> {
    let kind = |risk: Risk| {
        let flip = move || {
            reshape(routines, &|editing| {
                let approved = &mut editing.routine.approved;
                match approved.contains(&risk) {
                    true => approved.retain(|other| *other != risk),
                    false => approved.push(risk),
                }
            });
        };
        let is_on = Signal::stored(editing.routine.approved.contains(&risk));
        toggle_button("approve", word("kind", risk), is_on, Box::new(flip))
    };
    vec![group("kinds", Risk::WRITES.into_iter().map(kind).collect()), paragraph("hint", t("routine_approvals_hint"))]
}

/// The schedule and the shortcut.
fn triggers(routines: Store<RoutinesState>, editing: &Editing) -> Vec<AnyView> {
    // The options are numbered from 0, and `pick` is given the number.
    let one_of = |name: &'static str, label: String, labels: Vec<String>, at: u8, pick: fn(&mut Editing, u8)| {
        let options = labels.into_iter().enumerate().map(|(index, label)| (index.to_string(), label)).collect();
        let picked = move |value: String| reshape(routines, &|editing| pick(editing, value.parse().unwrap_or(0)));
        choice(name, label, options, Memo::new(move |_| at.to_string()), Box::new(picked))
    };
    let every = |label: String| {
        vec![field(routines, ("every", "number"), label, &editing.every, 0, |editing, _| Some(&mut editing.every))]
    };
    let times = match editing.repeat {
        Repeat::Never => Vec::new(),
        Repeat::Minutes => every(t("routine_minutes")),
        Repeat::Hours => every(t("routine_hours")),
        Repeat::Days => vec![
            days(routines, editing.days),
            field(routines, ("time", "time"), t("routine_time"), &editing.time, 0, |editing, _| {
                Some(&mut editing.time)
            }),
        ],
    };
    let repeats = vec![t("repeat_never"), t("repeat_minutes"), t("repeat_hours"), t("repeat_days")];
    let mut shortcuts = vec![t("routine_no_shortcut")];
    shortcuts.extend((1..=ROUTINE_SHORTCUTS).map(|number| tf("routine_shortcut_numbered", &[&number.to_string()])));
    vec![
        one_of("repeat", t("routine_schedule"), repeats, editing.repeat as u8, |editing, index| {
            editing.repeat = REPEATS[usize::from(index) % REPEATS.len()];
        }),
        group("stack", times),
        one_of(
            "shortcut",
            t("routine_shortcut"),
            shortcuts,
            editing.routine.shortcut.unwrap_or(0),
            |editing, number| {
                editing.routine.shortcut = Some(number).filter(|number| *number > 0);
            },
        ),
        paragraph("hint", t("routine_by_itself_hint")),
    ]
}

fn days(routines: Store<RoutinesState>, chosen: u8) -> AnyView {
    let names = [t("day_sun"), t("day_mon"), t("day_tue"), t("day_wed"), t("day_thu"), t("day_fri"), t("day_sat")];
    let day = |(index, name): (usize, String)| {
        let bit = 1_u8 << index;
        let flip = move || reshape(routines, &|editing| editing.days ^= bit);
        toggle_button("day", name, Signal::stored(chosen & bit != 0), Box::new(flip))
    };
    group("days", names.into_iter().enumerate().map(day).collect())
}

/// A second press before the answer sends nothing, because it would make a second routine.
fn submit(routines: Store<RoutinesState>) {
    let mut outcome = None;
    routines.update(|state| {
        let Some(editing) = state.editors.last_mut() else { return };
        let finished = editing.finish();
        let is_repeat = finished
            .as_ref()
            .is_ok_and(|routine| editing.sent.replace(routine.clone()).is_some_and(|sent| sent == *routine));
        outcome = Some(finished).filter(|_| !is_repeat);
        state.layout += 1;
    });
    match outcome {
        Some(Ok(routine)) => send(routines.shell, RoutineCommand::Save { routine }),
        Some(Err(flaw)) => routines.shell.warn(explain(flaw), String::new()),
        None => {}
    }
}

fn explain(flaw: FieldError) -> String {
    match flaw {
        FieldError::BadName(name) => tf("routine_bad_name", &[&name]),
        FieldError::NameTwice(name) => tf("routine_name_twice", &[&name]),
        FieldError::Interval => t("routine_bad_interval"),
        FieldError::DaysAndTime => t("routine_bad_days"),
    }
}
