//! The parts of the worker's wasm that load on first use, so that waking the worker costs only what every task needs.
//!
//! Each function here gives the way into a part. Whatever only that way leads to is moved into the part by the build.

use crate::chat::Job;
use crate::commands::CommandError;
use crate::sites::Sites;
use crate::worker::Worker;
use futures::future::LocalBoxFuture;
use protocol::{
    LibraryCommand, ModelError, RoutineCommand, RoutineEvent, ScriptCommand, ScriptEvent, SiteCommand, SiteEvent,
    WindowId, WorkflowCommand, WorkflowEvent,
};
use serde_json::Value;
use std::rc::Rc;
use wasm_split_helpers::wasm_split;

type Obey<Command, Event> =
    for<'a> fn(&'a Rc<Worker>, WindowId, Command) -> LocalBoxFuture<'a, Result<Option<Event>, CommandError>>;
type ObeyLibrary = for<'a> fn(&'a Rc<Worker>, u32, LibraryCommand) -> LocalBoxFuture<'a, Result<(), CommandError>>;
type Answer = for<'a> fn(&'a Rc<Worker>, &'a Rc<Job>) -> LocalBoxFuture<'a, ()>;
type AskSite = for<'a> fn(
    &'a Sites,
    &'a str,
    &'a str,
    Option<String>,
    &'a dyn Fn(&str),
) -> LocalBoxFuture<'a, Result<String, ModelError>>;

#[wasm_split(validator)]
pub fn validate(schema: &Value, value: &Value) -> Result<(), ModelError> {
    hybrid_client::validate(schema, value)
}

#[wasm_split(chat)]
pub fn answer() -> Answer {
    |worker, job| Box::pin(worker.exchange(job))
}

#[wasm_split(library)]
pub fn library() -> ObeyLibrary {
    |worker, panel, command| Box::pin(worker.handle_library_command(panel, command))
}

#[wasm_split(sites)]
pub fn sites() -> Obey<SiteCommand, SiteEvent> {
    |worker, window, command| Box::pin(worker.handle_site_command(window, command))
}

#[wasm_split(sites)]
pub fn ask_site() -> AskSite {
    |sites, site, key, prompt, progress| Box::pin(sites.exchange(site, key, prompt, progress))
}

#[wasm_split(automations)]
pub fn routines() -> Obey<RoutineCommand, RoutineEvent> {
    |worker, window, command| Box::pin(worker.handle_routine_command(window, command))
}

#[wasm_split(automations)]
pub fn workflows() -> Obey<WorkflowCommand, WorkflowEvent> {
    |worker, window, command| Box::pin(worker.handle_workflow_command(window, command))
}

#[wasm_split(automations)]
pub fn scripts() -> Obey<ScriptCommand, ScriptEvent> {
    |worker, window, command| Box::pin(worker.handle_script_command(window, command))
}
