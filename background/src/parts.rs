//! Entry points of the commands that load on first use. The build moves code that only one reaches into its part.

use crate::platform::App;
use crate::recording::Recorder;
use crate::scripts::Scripts;
use crate::site_commands::SiteCommands;
use futures::future::LocalBoxFuture;
use protocol::{
    CommandError, RoutineCommand, RoutineEvent, ScriptCommand, ScriptEvent, SiteCommand, SiteEvent, WindowId,
};
use std::rc::Rc;
use wasm_split_helpers::wasm_split;

type Handler<Feature, Command, Event> =
    for<'a> fn(&'a Feature, WindowId, Command) -> LocalBoxFuture<'a, Result<Option<Event>, CommandError>>;

#[wasm_split(sites)]
pub fn sites() -> Handler<Rc<App>, SiteCommand, SiteEvent> {
    |app, window, command| Box::pin(SiteCommands::new(app).handle(window, command))
}

#[wasm_split(automations)]
pub fn scripts() -> Handler<Scripts, ScriptCommand, ScriptEvent> {
    |scripts, window, command| Box::pin(scripts.handle_command(window, command))
}

#[wasm_split(automations)]
pub fn recording() -> Handler<Rc<Recorder>, RoutineCommand, RoutineEvent> {
    |recorder, _, command| Box::pin(recorder.handle_command(command))
}
