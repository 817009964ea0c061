//! The harness for small models, which Nano and local models share.
//!
//! The model sees one [`Screen`] of named controls and lists steps for it. Everything else is decided here: which
//! controls are offered, which steps are kept and in what order, and whether the task is done. The word lists are
//! English. In another language the guards that are based on names, numbers and the page still hold, and the rest is
//! left to the model.

mod calendar;
mod candidates;
mod clauses;
mod click_check;
mod coverage;
mod documents;
mod errands;
mod evidence;
mod exclusions;
mod exploration;
mod formatting;
mod forms;
mod grounding;
mod journal;
mod mentions;
mod moves;
mod page_text;
pub mod prompt;
mod publishing;
mod replacements;
mod row_conditions;
mod rows;
mod screen;
mod sections;
mod settings;
mod shortlist;
mod table_questions;
mod tables;
mod task;
mod validation;
mod values;
mod vocabulary;

pub(crate) use calendar::Calendar;
pub(crate) use click_check::Admission;
pub(crate) use documents::Form;
pub(crate) use evidence::Gap;
pub(crate) use journal::{Act, Input, Journal, Outcome};
pub(crate) use moves::{Extras, Reply};
pub(crate) use row_conditions::says_each_row;
pub(crate) use screen::{Screen, sanitize_line};
pub(crate) use task::Task;
pub(crate) use values::means;

use crate::page::Page;

/// The inputs of every check on a small model's steps.
#[derive(Clone, Copy)]
pub(crate) struct Situation<'a> {
    pub task: &'a Task,
    pub page: &'a Page,
    pub journal: &'a Journal,
}
