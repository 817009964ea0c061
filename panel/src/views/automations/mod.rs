//! The Automations screen, with its sections for routines, workflows and page scripts, and their parts elsewhere.

mod batch;
mod editor;
mod offers;
mod preview;
mod recording;
mod routines;
mod scripts;
mod steps;
mod values;
pub mod watches;
pub mod workflows;

pub use batch::batch;
pub use offers::offers;
pub use recording::Recording;
pub use steps::sentence;

use super::controls::{group, live, toggle_button};
use crate::choices::Choices;
use crate::routines::{RoutinesState, Section};
use crate::scripts::ScriptsState;
use crate::store::Store;
use crate::words::t;
use crate::workflows::WorkflowsState;
use leptos::prelude::*;

#[component]
pub fn AutomationsScreen(
    routines: Store<RoutinesState>,
    workflows: Store<WorkflowsState>,
    scripts: Store<ScriptsState>,
    choices: Choices,
) -> AnyView {
    let section = routines.select(|state| state.section);
    let form = routines.select(|state| state.form.clone());
    let tab = |action: &'static str, label: String, own: Section| {
        let choose = move || routines.update(|state| (state.section, state.form) = (own, None));
        toggle_button(action, label, Signal::derive(move || section.get() == own), Box::new(choose))
    };
    let tabs = vec![
        tab("show-routines", t("automations_routines"), Section::Routines),
        tab("show-workflows", t("automations_workflows"), Section::Workflows),
        tab("show-scripts", t("automations_scripts"), Section::Scripts),
        tab("show-watches", t("automations_watches"), Section::Watches),
    ];
    let body = live(move || {
        let (form, section) = (form.get(), section.get());
        untrack(|| match (form, section) {
            (Some(form), _) => values::values(routines, form),
            (None, Section::Routines) => routines::section(routines),
            (None, Section::Workflows) => workflows::section(workflows, routines, choices),
            (None, Section::Scripts) => scripts::section(scripts),
            (None, Section::Watches) => watches::section(routines),
        })
    });
    super::screen(routines.shell, "automations", t("automations_title"), vec![group("sections", tabs), body])
}
