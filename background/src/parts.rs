//! Entry points of the commands that load on first use. The build moves code that only one reaches into its part.

use crate::platform::App;
use crate::recording::Recorder;
use crate::scripts::Scripts;
use crate::site_commands::SiteCommands;
use agent::page::Page;
use agent::view::{DEFAULT_BUDGET, Goal, Ranking};
use futures::future::LocalBoxFuture;
use protocol::{
    CommandError, RoutineCommand, RoutineEvent, ScriptCommand, ScriptEvent, SiteCommand, SiteEvent, WindowId,
};
use std::rc::Rc;
use wasm_split_helpers::wasm_split;

type Handler<Feature, Command, Event> =
    for<'a> fn(&'a Feature, WindowId, Command) -> LocalBoxFuture<'a, Result<Option<Event>, CommandError>>;

/// The page as the navigator would see it, with this goal and this many tokens.
#[wasm_split(runs)]
pub fn page_view() -> fn(&Page, &str, Option<u32>) -> String {
    |page, goal, budget| {
        let task = protocol::clip(goal, protocol::MAX_TASK_CHARS);
        let budget = budget.map_or(DEFAULT_BUDGET, |budget| budget as usize);
        Ranking::new(page, &Goal { task: &task, ..Goal::default() }).view(budget, &mut agent::Refs::default()).text
    }
}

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
