//! The harness for small models, which Nano and local models share.
//!
//! The model sees one [`Screen`] of named controls and lists steps for it. Everything else is decided here: which
//! controls are moves, which steps are kept and in what order, and whether the task is done. The word lists are
//! English. In another language the guards that rest on names, numbers and the page still hold, and the rest is left
//! to the model.

mod admission;
mod calendar;
mod coverage;
mod evidence;
mod exclusions;
mod exploration;
mod forms;
mod grounding;
mod journal;
mod leads;
mod moves;
mod naming;
mod offering;
mod page_text;
mod parsing;
pub mod prompt;
mod rows;
mod screen;
mod sections;
mod settings;
mod tables;
mod task;
mod values;
mod vetting;
mod vocabulary;

pub(crate) use admission::Admission;
pub(crate) use calendar::Calendar;
pub(crate) use evidence::Gap;
pub(crate) use forms::next_link;
pub(crate) use journal::{Act, Input, Journal, Outcome};
pub(crate) use moves::{Extras, Reply};
pub(crate) use screen::{Screen, tame};
pub(crate) use task::Task;
pub(crate) use values::means;

use crate::page::Page;

/// All that a judgement rests on.
#[derive(Clone, Copy)]
pub(crate) struct Situation<'a> {
    pub task: &'a Task,
    pub page: &'a Page,
    pub journal: &'a Journal,
}
