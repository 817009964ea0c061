//! The picker of who answers a question. Its value is the `chatModel` setting.

use crate::panel::Panel;
use crate::views::controls::{choice, group, live};
use crate::words::t;
use crate::{dom, sites};
use leptos::prelude::*;
use protocol::{Choice, Millis};

const PICKED_AT_KEY: &str = "pickedAt";

pub fn picker(panel: Panel) -> AnyView {
    let listed = Memo::new(move |_| options(panel));
    let current = Memo::new(move |_| chosen(panel));
    let change = move |value: String| {
        // A question may be sent before the change has come back through storage.
        panel.settings.update(|settings| settings.chat_model = Choice::parse(&value));
        panel.change_setting("chatModel", value.into());
        dom::remember(PICKED_AT_KEY, &chrome::now().to_string());
    };
    group("picker", vec![live(move || choice("chatModel", t("picker_label"), listed.get(), current, Box::new(change)))])
}

/// What the picker shows.
pub fn chosen_model(panel: Panel) -> Choice {
    untrack(|| chosen(panel)).into()
}

pub fn was_picked_since(at: Millis) -> bool {
    dom::recall(PICKED_AT_KEY).parse::<Millis>().is_ok_and(|picked_at| picked_at >= at)
}

/// An agent that has been deleted gives way to Auto.
fn chosen(panel: Panel) -> String {
    let stored = stored(panel).to_string();
    if options(panel).iter().any(|(value, _)| *value == stored) { stored } else { Choice::Auto.to_string() }
}

fn stored(panel: Panel) -> Choice {
    panel.settings.with(|settings| settings.chat_model.clone())
}

/// The value and label of everything that can answer.
fn options(panel: Panel) -> Vec<(String, String)> {
    let option = |choice: Choice, label: String| (choice.to_string(), label);
    let mut options = vec![
        option(Choice::Auto, t("picker_auto")),
        option(Choice::Nano, t("picker_nano")),
        option(Choice::Cloud(None), t("picker_cloud")),
    ];
    sites::offer(panel, &mut options, &[stored(panel)]);
    options.push(sites::council_option());
    panel.library.with(|library| {
        let agents = library.overview.agents.iter();
        options.extend(agents.map(|agent| option(Choice::Agent(agent.id.clone()), agent.name.clone())));
    });
    options
}
