//! What the panel knows of the chat sites, folded from the worker's events, and the check that keeps it fresh.

use crate::dom;
use crate::panel::{Panel, Screen};
use crate::words::{t, tf, word};
use leptos::prelude::*;
use protocol::{Choice, Command, PagePart, RouteError, SiteCommand, SiteEvent, SiteStatus};
use wasm_bindgen_futures::spawn_local;

const REFRESH_MS: u32 = 30_000;
/// Stands for the id of an adapter that is being added or imported. No site has it.
pub const NEW_SITE: &str = "";

#[derive(Default)]
pub struct Sites {
    pub list: Vec<SiteStatus>,
    /// What the user last did to each site, and what came of it.
    pub reports: Keyed<Report>,
    /// The text of each adapter's open editor. It is kept here, so that leaving the screen loses nothing.
    pub drafts: Keyed<String>,
    /// The site whose draft was sent last. An import has none.
    pub saving: Option<String>,
    /// The prompts of manual mode, by chat-site request.
    pub prompts: Keyed<String>,
    /// The chat-site request whose prompt is to be copied when it comes.
    pub copying: Option<String>,
    /// The site whose tools the Models screen is to open at.
    pub sought: Option<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Report {
    Testing,
    Tested(Result<String, Vec<RouteError>>),
    Pointing(PagePart),
    Pointed(PagePart, Option<String>),
    Saved,
}

/// A map of a few entries, which costs less wasm as a list.
pub struct Keyed<T>(Vec<(String, T)>);

impl<T> Default for Keyed<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Keyed<T> {
    pub fn get(&self, key: &str) -> Option<&T> {
        self.0.iter().find(|(held, _)| held == key).map(|(_, value)| value)
    }

    pub fn set(&mut self, key: &str, value: Option<T>) {
        self.0.retain(|(held, _)| held != key);
        self.0.extend(value.map(|value| (key.to_owned(), value)));
    }
}

/// What an event asks of the panel beyond its state.
#[derive(Debug, PartialEq)]
enum Reaction {
    Copy(String),
    /// This site's editor has closed.
    Closed(String),
}

impl Sites {
    pub fn site(&self, id: &str) -> Option<&SiteStatus> {
        self.list.iter().find(|site| site.id == id)
    }

    /// Pointing that was refused will have no outcome.
    pub fn refused(&mut self) {
        self.reports.0.retain(|(_, report)| !matches!(report, Report::Pointing(_)));
    }

    fn apply(&mut self, event: SiteEvent) -> Option<Reaction> {
        match event {
            SiteEvent::Sites { list } => self.list = list,
            SiteEvent::Tested { site, result } => self.reports.set(&site, Some(Report::Tested(result))),
            SiteEvent::Pointed { site, part, selector } => {
                self.reports.set(&site, Some(Report::Pointed(part, selector)));
            }
            SiteEvent::Saved => {
                self.reports.set(self.saving.as_deref().unwrap_or(NEW_SITE), Some(Report::Saved));
                let site = self.saving.take()?;
                self.drafts.set(&site, None);
                return Some(Reaction::Closed(site));
            }
            SiteEvent::Prompt { site_request, text } => {
                self.prompts.set(&site_request, Some(text.clone()));
                return self.copying.take_if(|wanted| *wanted == site_request).map(|_| Reaction::Copy(text));
            }
        }
        None
    }
}

pub fn receive(panel: Panel, event: SiteEvent) {
    match panel.sites.try_update(|sites| sites.apply(event)).flatten() {
        Some(Reaction::Copy(text)) => panel.copy(text),
        Some(Reaction::Closed(site)) => focus_opener(&site),
        None => {}
    }
}

pub fn send(panel: Panel, command: SiteCommand) {
    panel.notice.set(None);
    panel.send(Command::Sites(command));
}

pub fn change(panel: Panel, change: impl FnOnce(&mut Sites)) {
    panel.sites.update(change);
}

/// Focuses a control in a site's part of the Models screen.
pub fn focus(site: &str, control: &str) {
    match site {
        NEW_SITE => dom::focus_soon(&format!(".new-site {control}")),
        _ => dom::focus_soon(&format!("[data-site='{site}'] {control}")),
    }
}

/// Focuses the button that opens a site's editor.
pub fn focus_opener(site: &str) {
    focus(site, ":is([data-do=edit-adapter], [data-do=add-adapter])");
}

/// Has the sites checked for as long as one is in use, and no longer, because each check wakes the worker.
pub fn watch(panel: Panel) {
    spawn_local(async move {
        loop {
            chrome::sleep(REFRESH_MS).await;
            if untrack(|| is_in_use(panel)) {
                panel.send(Command::Sites(SiteCommand::Refresh));
            }
        }
    });
}

fn is_in_use(panel: Panel) -> bool {
    let (settings, library) = (panel.settings.read(), panel.library.read());
    let picked = &settings.chat_model;
    let agent = library.overview.agents.iter().find(|agent| matches!(picked, Choice::Agent(id) if *id == agent.id));
    let named = [agent.map_or(&settings.chat_model, |agent| &agent.model), &settings.planner_model];
    panel.screen.get() == Screen::Models
        || named.into_iter().chain(&settings.council_members).any(|model| matches!(model, Choice::Tab(_)))
}

/// A site's name, or its id if it has no adapter any more.
pub fn name(panel: Panel, id: &str) -> String {
    let named = panel.site_names.with(|names| names.iter().find(|(held, _)| held == id).map(|(_, name)| name.clone()));
    named.unwrap_or_else(|| id.to_owned())
}

/// Adds a [`Choice`] and its label for the local model and each site that is on, then for each other model among `chosen`.
/// A site that was chosen and then turned off stays a choice, so that its prompts never go elsewhere unasked.
pub fn offer(panel: Panel, options: &mut Vec<(String, String)>, chosen: &[Choice]) {
    let on = panel.settings.with(|settings| settings.chat_sites.clone());
    let mut choices = panel.settings.with(Choice::offered);
    choices.extend(chosen.iter().cloned());
    for choice in choices {
        let label = match &choice {
            Choice::Tab(site) if on.contains(site) => name(panel, site),
            Choice::Tab(site) => tf("site_named_off", &[&name(panel, site)]),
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

pub fn council_option() -> (String, String) {
    (Choice::Council.to_string(), t("council"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn saving_closes_only_the_editor_that_was_saved() {
        let mut sites = Sites { saving: Some("claude".into()), ..Sites::default() };
        for site in ["claude", NEW_SITE] {
            sites.drafts.set(site, Some("{}".into()));
        }
        assert_eq!(sites.apply(SiteEvent::Saved), Some(Reaction::Closed("claude".into())));
        assert_eq!((sites.drafts.get("claude"), sites.reports.get("claude")), (None, Some(&Report::Saved)));

        let imported = sites.apply(SiteEvent::Saved);
        assert_eq!((imported, sites.reports.get(NEW_SITE)), (None, Some(&Report::Saved)));
        assert!(sites.drafts.get(NEW_SITE).is_some());
    }

    #[test]
    fn a_prompt_is_copied_once_and_only_when_that_was_asked() {
        let mut sites = Sites { copying: Some("b".into()), ..Sites::default() };
        let prompt = |site_request: &str| SiteEvent::Prompt {
            site_request: site_request.into(),
            text: site_request.to_uppercase(),
        };
        let cues = ["a", "b", "b"].map(|site_request| sites.apply(prompt(site_request)));
        assert_eq!(cues, [None, Some(Reaction::Copy("B".into())), None]);
        assert_eq!(sites.prompts.get("a").map(String::as_str), Some("A"));
    }
}
