//! What the panel knows of routines, and what the Automations screen shows.
//!
//! The screen keeps its editors here, so a half-written routine outlasts it.

mod arguments;
pub mod batches;
mod editor;
mod start;

pub use editor::{Editing, FieldError, Repeat};
pub use start::{Startable, start, start_or_ask, start_typed, startables, working_tab};

use crate::dom;
use crate::shell::{Screen, Shell};
use crate::store::Store;
use leptos::prelude::*;
use protocol::{Command, Millis, Routine, RoutineCommand, RoutineEvent, RoutineStep, Values};
use std::collections::BTreeMap;

/// The row that an editor or a form was opened from, or else the title.
const RETURN_FOCUS_SELECTOR: &str = ".automations .current .entry, .automations:not(:has(.current)) h2";
const FIRST_FIELD: &str = ".automations .editor input";

#[derive(Default)]
pub struct RoutinesState {
    pub list: Vec<Routine>,
    /// The next time of each scheduled routine.
    pub due: BTreeMap<String, Millis>,
    pub watches: Vec<protocol::RunView>,
    pub recording: Option<Vec<RoutineStep>>,
    pub section: Section,
    /// The last is shown. A draft that arrives goes on top, so that it costs the user no text.
    pub editors: Vec<Editing>,
    /// Changes whenever the editor has to be drawn again. Typing alone leaves it as it is.
    pub layout: u32,
    pub form: Option<Form>,
    pub batch: Option<batches::SetUp>,
    /// The form that was last sent, which comes back if the worker refuses it.
    pub sent_form: Option<Form>,
    /// The id of the routine that was last acted on.
    pub current: String,
    /// Whether that routine's row asks if it is to be deleted.
    pub is_confirming: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Section {
    #[default]
    Routines,
    Workflows,
    Scripts,
    Watches,
}

/// The values that a routine or a workflow is about to start with.
#[derive(Clone, PartialEq)]
pub struct Form {
    pub startable: Startable,
    pub values: Values,
}

pub fn send(shell: Shell, command: RoutineCommand) {
    shell.request(Command::Routines(command));
}

pub fn show(routines: Store<RoutinesState>, section: Section) {
    routines.update(|state| (state.section, state.form) = (section, None));
    routines.shell.show(Screen::Automations);
}

pub fn edit(routines: Store<RoutinesState>, routine: Routine) {
    routines.update(|state| state.open(routine));
    show(routines, Section::Routines);
    dom::focus_soon(FIRST_FIELD);
}

/// Opens the form. A parameter that has no value yet begins with its default.
pub fn ask_for_values(routines: Store<RoutinesState>, startable: Startable, values: Values) {
    show(routines, startable.section);
    routines.update(|state| state.form = Some(Form { startable, values }));
    dom::focus_soon(FIRST_FIELD);
}

pub fn focus_row() {
    dom::focus_soon(RETURN_FOCUS_SELECTOR);
}

pub fn receive(routines: Store<RoutinesState>, event: RoutineEvent) {
    match event {
        RoutineEvent::Routines { list, due } => routines.update(|state| (state.list, state.due) = (list, due)),
        // It comes again at each reconnection.
        RoutineEvent::Draft { is_recording: true, .. }
            if routines.with_untracked(|state| state.editors.iter().any(|editing| editing.is_recording)) => {}
        RoutineEvent::Draft { routine, unrecorded, is_recording } => {
            edit(routines, routine);
            routines.update(|state| {
                if let Some(editing) = state.editors.last_mut() {
                    (editing.unrecorded, editing.is_recording) = (unrecorded, is_recording);
                    state.layout += 1;
                }
            });
        }
        RoutineEvent::Saved { id } => {
            if closing_editor(routines, |state| state.saved(id)) {
                focus_row();
            }
        }
        RoutineEvent::Preview(preview) => batches::previewed(routines, preview),
        RoutineEvent::Watches { list } => routines.update(|state| state.watches = list),
        RoutineEvent::Recording { steps } => routines.update(|state| state.recording = steps),
        // The conversation's state has taken it.
        RoutineEvent::Row { .. } => {}
    }
}

/// Makes a change that may close an editor, and gives its result. A recording's draft goes with its editor.
pub fn closing_editor(routines: Store<RoutinesState>, close: impl FnOnce(&mut RoutinesState) -> bool) -> bool {
    let has_draft = || routines.with_untracked(|state| state.editors.iter().any(|editing| editing.is_recording));
    let (had_draft, result) = (has_draft(), routines.try_update(close) == Some(true));
    if had_draft && !has_draft() {
        routines.shell.send(Command::Routines(RoutineCommand::DiscardDraft));
    }
    result
}

pub fn save_refused(routines: Store<RoutinesState>) {
    routines.update(|state| state.editors.iter_mut().for_each(|editing| editing.sent = None));
}

/// Brings back the form whose values were refused.
pub fn reopen_form(routines: Store<RoutinesState>) {
    if let Some(form) = routines.try_update(|state| state.sent_form.take()).flatten() {
        ask_for_values(routines, form.startable, form.values);
    }
}

impl RoutinesState {
    pub fn routine(&self, id: &str) -> Option<&Routine> {
        self.list.iter().find(|routine| routine.id == id)
    }

    pub fn close_editor(&mut self) -> bool {
        self.layout += 1;
        self.editors.pop().is_some()
    }

    /// A routine that is being edited already comes to the top as the user left it.
    fn open(&mut self, routine: Routine) {
        let is_same = |editing: &Editing| !routine.id.is_empty() && editing.routine.id == routine.id;
        let begun = self.editors.iter().position(is_same).map(|index| self.editors.remove(index));
        (self.current, self.is_confirming) = (routine.id.clone(), false);
        self.editors.push(begun.unwrap_or_else(|| Editing::new(routine)));
        self.layout += 1;
    }

    /// Tells whether it closed an editor. A row's switch is answered with `Saved` too.
    fn saved(&mut self, id: String) -> bool {
        let is_answered =
            |editing: &Editing| editing.sent.as_ref().is_some_and(|sent| sent.id.is_empty() || sent.id == id);
        let Some(index) = self.editors.iter().position(is_answered) else { return false };
        self.editors.remove(index);
        self.layout += 1;
        self.current = id;
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn routine(id: &str, name: &str) -> Routine {
        Routine { id: id.into(), name: name.into(), ..Routine::default() }
    }

    fn names(state: &RoutinesState) -> Vec<&str> {
        state.editors.iter().map(|editing| editing.routine.name.as_str()).collect()
    }

    #[test]
    fn an_editor_keeps_its_text_until_its_own_save_is_answered() {
        let mut state = RoutinesState::default();
        state.open(routine("a", "Old"));
        state.editors[0].routine.name = "Typed".into();
        state.open(routine("", "Draft"));
        state.open(routine("a", "Old"));
        assert!(!state.saved("a".into()));
        assert_eq!(names(&state), ["Draft", "Typed"]);

        state.editors[1].sent = Some(routine("a", "Typed"));
        assert!(!state.saved("b".into()));
        assert!(state.saved("a".into()));
        assert_eq!(names(&state), ["Draft"]);
    }
}
