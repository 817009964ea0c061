//! The `/` menu of commands and the `@` menu of memories and conversations. The focus stays in the text box.

use super::Submitter;
use crate::dom;
use crate::views::controls::{live, nothing, span};
use crate::words::{t, word};
use leptos::ev::MouseEvent;
use leptos::prelude::*;
use protocol::{Command, LibraryCommand, Mention, clip};
use web_sys::ScrollLogicalPosition;

const LIST_ID: &str = "completions";
const HINT_CHARS: usize = 80;
/// A memory can be 500 characters long, and its pill says the rest.
const MENTION_CHARS: usize = 40;

#[derive(Clone, Copy)]
pub struct Completion {
    submitter: Submitter,
    offers: Memo<Vec<Offer>>,
    chosen: RwSignal<usize>,
}

#[derive(Clone, PartialEq)]
struct Offer {
    /// What it puts into the text, with its `/` or `@`.
    text: String,
    hint: String,
    mention: Option<Mention>,
}

impl Completion {
    /// `mentionable` is the letters after an `@`, and what they could mean.
    pub fn new(submitter: Submitter, mentionable: Memo<(String, Vec<Mention>)>) -> Self {
        let offers = Memo::new(move |_| {
            let Some(typed) = submitter.shell.draft.word.get() else { return Vec::new() };
            match typed.strip_prefix('@') {
                Some(query) => mentions(query, &mentionable.read()),
                None => commands(submitter, &typed),
            }
        });
        Self { submitter, offers, chosen: RwSignal::new(0) }
    }

    /// Opens, narrows or closes the menu after the text has changed. A task cannot have mentions.
    pub fn typed(self) {
        let typed = self.submitter.shell.draft.word_at_caret().map(|(typed, _)| typed);
        let typed = typed.filter(|typed| typed.starts_with('/') || self.submitter.intent().is_question());
        if let Some(query) = typed.as_deref().and_then(|typed| typed.strip_prefix('@')) {
            self.submitter.shell.send(Command::Library(LibraryCommand::Suggest { query: query.to_owned() }));
        }
        self.chosen.set(0);
        self.submitter.shell.draft.word.set(typed);
    }

    /// Tells whether the key was the menu's.
    pub fn take_key(self, key: &str) -> bool {
        let offers = self.offers.get_untracked();
        let Some(last) = offers.len().checked_sub(1) else { return false };
        let chosen = self.chosen.get_untracked().min(last);
        let offer = &offers[chosen];
        let typed = self.submitter.shell.draft.word;
        let is_complete = offer.mention.is_none() && typed.get_untracked().as_ref() == Some(&offer.text);
        match key {
            "ArrowDown" => self.choose(if chosen == last { 0 } else { chosen + 1 }),
            "ArrowUp" => self.choose(chosen.checked_sub(1).unwrap_or(last)),
            "Enter" if is_complete => return false,
            "Enter" | "Tab" => self.pick(offer),
            "Escape" => typed.set(None),
            "ArrowLeft" | "ArrowRight" | "Home" | "End" => {
                typed.set(None);
                return false;
            }
            _ => return false,
        }
        true
    }

    pub fn list_id(self) -> Option<String> {
        self.offers.with(|offers| (!offers.is_empty()).then(|| LIST_ID.to_owned()))
    }

    pub fn chosen_id(self) -> Option<String> {
        let last = self.offers.with(Vec::len).checked_sub(1)?;
        Some(option_id(self.chosen.get().min(last)))
    }

    pub fn list(self) -> AnyView {
        live(move || {
            let offers = self.offers.get().into_iter().enumerate();
            let options: Vec<AnyView> = offers.map(|(index, offer)| self.option(index, offer)).collect();
            if options.is_empty() {
                return nothing();
            }
            // A press would otherwise take the focus from the text box, which closes the menu before the click.
            let keep_focus = |event: MouseEvent| event.prevent_default();
            view! {
                <div class="popup" id=LIST_ID role="listbox" tabindex="0" aria-label=t("completions") on:mousedown=keep_focus>
                    {options}
                </div>
            }
            .into_any()
        })
    }

    fn option(self, index: usize, offer: Offer) -> AnyView {
        let id = option_id(index);
        let selected = move || (self.chosen_id() == Some(option_id(index))).to_string();
        let content = vec![span("name", offer.text.clone()), span("hint", offer.hint.clone())];
        let pick = move |_: MouseEvent| self.pick(&offer);
        view! { <div id=id role="option" aria-selected=selected on:click=pick>{content}</div> }.into_any()
    }

    fn choose(self, index: usize) {
        self.chosen.set(index);
        dom::reveal_soon("#completions [aria-selected=true]", ScrollLogicalPosition::Nearest);
    }

    fn pick(self, offer: &Offer) {
        let draft = self.submitter.shell.draft;
        draft.complete(&format!("{} ", offer.text));
        if let Some(mention) = &offer.mention {
            draft.mentions.update(|mentions| {
                mentions.retain(|other| other.id != mention.id);
                mentions.push(mention.clone());
            });
        }
        self.submitter.shell.send_draft();
    }
}

fn option_id(index: usize) -> String {
    format!("completion-{index}")
}

fn commands(submitter: Submitter, typed: &str) -> Vec<Offer> {
    let (startables, prompts) = (submitter.startables.read(), submitter.prompts.read());
    let own = [
        ("ask", t("slash_ask")),
        ("do", t("slash_do")),
        ("new", t("slash_new")),
        ("view", t("slash_view")),
        ("council", t("slash_council")),
        ("models", t("slash_models")),
        ("routines", t("slash_routines")),
        ("workflows", t("slash_workflows")),
        ("scripts", t("slash_scripts")),
        ("script", t("slash_script")),
    ];
    let own =
        own.into_iter().filter(|(name, _)| submitter.shell.environment.tasks || matches!(*name, "new" | "council"));
    let saved = prompts.iter().map(|prompt| (prompt.name.as_str(), clip(&prompt.text, HINT_CHARS)));
    let ready = startables.iter().filter(|startable| startable.enabled && !startable.command.is_empty());
    let ready = ready.map(|startable| (startable.command.as_str(), startable.hint()));
    let mut offers: Vec<Offer> = Vec::new();
    for (name, hint) in own.chain(saved).chain(ready) {
        let text = format!("/{name}");
        if text.starts_with(typed) {
            offers.push(Offer { text, hint, mention: None });
        }
    }
    // A command that is typed in full comes first, so that Enter sends it.
    if let Some(index) = offers.iter().position(|offer| offer.text == typed) {
        offers.swap(0, index);
    }
    offers
}

/// Until the worker has answered this query, its last list is narrowed here, so that the menu does not flicker.
fn mentions(query: &str, (answered, list): &(String, Vec<Mention>)) -> Vec<Offer> {
    let lower = query.to_ascii_lowercase();
    let fits = |mention: &&Mention| answered == query || mention.label.to_ascii_lowercase().contains(&lower);
    let offer = |mention: &Mention| Offer {
        text: format!("@{}", clip(&mention.label, MENTION_CHARS)),
        hint: word("mention", mention.kind),
        mention: Some(mention.clone()),
    };
    list.iter().filter(fits).map(offer).collect()
}
