//! What the panel knows of the chat sites, folded from the worker's events, and the check that keeps it fresh.

use crate::choices::{self, Choices};
use crate::dom;
use crate::shell::Screen;
use crate::store::Store;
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

pub fn receive(sites: Store<Sites>, event: SiteEvent) {
    match sites.try_update(|sites| sites.apply(event)).flatten() {
        Some(Reaction::Copy(text)) => sites.shell.copy(text),
        Some(Reaction::Closed(site)) => focus_opener(&site),
        None => {}
    }
}

pub fn send(sites: Store<Sites>, command: SiteCommand) {
    sites.shell.request(Command::Sites(command));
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
pub fn watch(choices: Choices) {
    spawn_local(async move {
        loop {
            chrome::sleep(REFRESH_MS).await;
            if untrack(|| is_in_use(choices)) {
                choices.settings.shell.send(Command::Sites(SiteCommand::Refresh));
            }
        }
    });
}

fn is_in_use(Choices { settings, agents, .. }: Choices) -> bool {
    let is_site = |model: &Choice| matches!(model, Choice::Tab(_));
    settings.shell.screen.get() == Screen::Models
        || choices::in_use(&settings.read(), &agents.read()).into_iter().any(is_site)
        || settings.read().council_members.iter().any(is_site)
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
