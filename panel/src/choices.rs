//! What can be chosen to answer, by the names that the user sees.

use crate::sites::Sites;
use crate::store::Store;
use crate::words::{t, tf, word};
use leptos::prelude::*;
use protocol::{Agent, Choice, Settings};

#[derive(Clone, Copy)]
pub struct Choices {
    pub settings: Store<Settings>,
    /// The id and name of each chat site, which change far less often than its state.
    pub site_names: Memo<Vec<(String, String)>>,
    pub agents: Memo<Vec<Agent>>,
}

impl Choices {
    pub fn new(settings: Store<Settings>, sites: Store<Sites>, agents: Memo<Vec<Agent>>) -> Self {
        let site_names =
            sites.select(|sites| sites.list.iter().map(|site| (site.id.clone(), site.name.clone())).collect());
        Self { settings, site_names, agents }
    }

    /// A site's name, or its id if it has no adapter any more.
    pub fn site_name(self, id: &str) -> String {
        self.site_names.read().iter().find(|(held, _)| held == id).map_or(id, |(_, name)| name).to_owned()
    }

    /// Adds a [`Choice`] and its label for the local model and each site that is on, then for each other model among
    /// `chosen`. A site that was turned off stays a choice if chosen, so that its prompts never go elsewhere unasked.
    pub fn offer(self, options: &mut Vec<(String, String)>, chosen: &[Choice]) {
        let settings = self.settings.read();
        for choice in Choice::offered(&settings).iter().chain(chosen) {
            let label = match choice {
                Choice::Tab(site) if settings.chat_sites.contains(site) => self.site_name(site),
                Choice::Tab(site) => tf("site_named_off", &[&self.site_name(site)]),
                Choice::Cloud(Some(model)) => model.clone(),
                // Each caller lists these itself, if it can use them.
                Choice::Nano | Choice::Cloud(None) => continue,
                _ if let Some(provider) = choice.provider() => word("picker", provider),
                _ => continue,
            };
            let value = choice.to_string();
            if options.iter().all(|(held, _)| *held != value) {
                options.push((value, label));
            }
        }
    }

    /// Auto, Nano and the cloud, and then what [`Self::offer`] adds.
    pub fn models(self, chosen: &[Choice]) -> Vec<(String, String)> {
        let mut options = vec![
            (Choice::Auto.to_string(), t("picker_auto")),
            (Choice::Nano.to_string(), t("picker_nano")),
            (Choice::Cloud(None).to_string(), t("picker_cloud")),
        ];
        self.offer(&mut options, chosen);
        options
    }
}

/// The model that answers questions, which may be the picked agent's, and the one that plans tasks.
pub fn in_use<'a>(settings: &'a Settings, agents: &'a [Agent]) -> [&'a Choice; 2] {
    let agent = agents.iter().find(|agent| matches!(&settings.chat_model, Choice::Agent(id) if *id == agent.id));
    [agent.map_or(&settings.chat_model, |agent| &agent.model), &settings.planner_model]
}

pub fn council_option() -> (String, String) {
    (Choice::Council.to_string(), t("council"))
}
