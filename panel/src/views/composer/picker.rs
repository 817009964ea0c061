//! The picker of who answers a question. Its value is the `chatModel` setting.

use crate::choices::{Choices, council_option};
use crate::dom;
use crate::views::controls::{choice, group, live};
use crate::words::t;
use leptos::prelude::*;
use protocol::{Choice, Millis};

const PICKED_AT_KEY: &str = "pickedAt";

#[component]
pub fn Picker(choices: Choices) -> AnyView {
    let listed = Memo::new(move |_| options(choices));
    let current = Memo::new(move |_| chosen(choices));
    let change = move |value: String| {
        // A question may be sent before the change has come back through storage.
        choices.settings.update(|settings| settings.chat_model = Choice::parse(&value));
        choices.settings.shell.change_setting("chatModel", value.into());
        dom::remember(PICKED_AT_KEY, &chrome::now().to_string());
    };
    group("picker", vec![live(move || choice("chatModel", t("picker_label"), listed.get(), current, Box::new(change)))])
}

/// What the picker shows.
pub fn chosen_model(choices: Choices) -> Choice {
    untrack(|| chosen(choices)).into()
}

pub fn was_picked_since(at: Millis) -> bool {
    dom::recall(PICKED_AT_KEY).parse::<Millis>().is_ok_and(|picked_at| picked_at >= at)
}

/// An agent that has been deleted gives way to Auto.
fn chosen(choices: Choices) -> String {
    let stored = stored(choices).to_string();
    if options(choices).iter().any(|(value, _)| *value == stored) { stored } else { Choice::Auto.to_string() }
}

fn stored(choices: Choices) -> Choice {
    choices.settings.with(|settings| settings.chat_model.clone())
}

/// The value and label of everything that can answer.
fn options(choices: Choices) -> Vec<(String, String)> {
    let mut options = choices.models(&[stored(choices)]);
    options.push(council_option());
    options.extend(choices.agents.get().into_iter().map(|agent| (Choice::Agent(agent.id).to_string(), agent.name)));
    options
}
