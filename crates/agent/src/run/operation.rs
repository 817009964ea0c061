//! What each action resolves to: an operation, the properties that the policy and recovery go by, and its summary.

use super::Run;
use super::replies::summary;
use crate::action::Button;
use crate::mask::MASK;
use crate::page::{Ability, Item, Page, Spot};
use crate::routine::template::INERT;
use crate::{Action, Chord, Direction, Place, policy};
use protocol::{ActionError, ActionErrorKind, ActionSummary, Risk, Secret, TabId, Verb};
use serde::{Deserialize, Serialize};
use serde_json::json;
use text::{dates, notation};

const MAX_TEXT_CHARS: usize = 20_000;
const MAX_DRAG_PIXELS: i32 = 10_000;

/// Text holds `{{name}}` for a secret until the moment it is performed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Operation {
    Click(Spot),
    DoubleClick(Spot),
    RightClick(Spot),
    Hover(Spot),
    Edit {
        spot: Spot,
        find: String,
        place: Place,
        text: String,
    },
    Slide {
        spot: Spot,
        value: f64,
    },
    DragBy {
        spot: Spot,
        by: (i32, i32),
    },
    /// Copies the passage between these words.
    Keep {
        name: String,
        from: String,
        to: String,
    },
    Reload,
    Type {
        spot: Spot,
        text: String,
        submit: bool,
    },
    Select {
        spot: Spot,
        option: String,
    },
    Press(Chord),
    Drag {
        spot: Spot,
        to: Spot,
    },
    Scroll {
        spot: Option<Spot>,
        direction: Direction,
    },
    Upload {
        spot: Spot,
        file: String,
    },
    Dialog {
        accept: bool,
        text: Option<String>,
    },
    Go {
        url: String,
    },
    Search {
        query: String,
    },
    Back,
    Switch(TabId),
    Close(TabId),
    Wait {
        text: String,
    },
    Screenshot {
        marks: Vec<(u32, Spot)>,
        conceal: Vec<String>,
    },
    Tool {
        name: String,
        args: String,
    },
}

pub(crate) struct Properties<'a> {
    pub class: Class,
    /// The risk that it has whatever its target is.
    pub risk: Option<Risk>,
    /// Whether the driver stores a receipt for [`Effect::Recall`](super::Effect::Recall).
    pub has_receipt: bool,
    pub spot: Option<&'a Spot>,
    /// The model-written text that the page would get.
    pub text: Option<&'a str>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Class {
    /// An input to a control, where doing it twice could differ from doing it once.
    Input,
    /// It replaces a field's text, so it can be done again.
    Entry,
    Pointing,
    DialogAnswer,
    Navigation,
    /// A call of a function that the page offers.
    Call,
    /// The page cannot tell that it happened.
    Passive,
}

impl Operation {
    /// This match has no default arm, so that a new operation cannot pass for harmless.
    pub(crate) fn properties(&self) -> Properties<'_> {
        use Class::*;
        let (class, risk, has_receipt, spot, text) = match self {
            Self::Click(spot) | Self::DoubleClick(spot) | Self::RightClick(spot) => {
                (Input, None, true, Some(spot), None)
            }
            Self::Drag { spot, .. } | Self::DragBy { spot, .. } | Self::Slide { spot, .. } => {
                (Input, None, true, Some(spot), None)
            }
            Self::Edit { spot, text, .. } => (Input, None, true, Some(spot), Some(text.as_str())),
            Self::Type { spot, text, submit: true } => (Input, None, true, Some(spot), Some(text.as_str())),
            Self::Type { spot, text, submit: false } => (Entry, None, false, Some(spot), Some(text.as_str())),
            // A dropdown may be typed into, so its option counts as text.
            Self::Select { spot, option } => (Input, None, true, Some(spot), Some(option.as_str())),
            // The clipboard may hold anything, from any site or none.
            Self::Press(chord) if chord.command() == Some("paste") => (Input, Some(Risk::OtherSite), true, None, None),
            Self::Press(chord) => (Input, None, true, None, chord.text()),
            Self::Upload { spot, .. } => (Input, Some(Risk::Upload), true, Some(spot), None),
            Self::Hover(spot) => (Pointing, None, false, Some(spot), None),
            Self::Scroll { spot, .. } => (Pointing, None, false, spot.as_ref(), None),
            Self::Dialog { text, .. } => (DialogAnswer, None, false, None, text.as_deref()),
            Self::Go { .. } | Self::Search { .. } | Self::Back | Self::Reload => (Navigation, None, true, None, None),
            Self::Tool { args, .. } => {
                let text = Some(args.as_str()).filter(|args| !["null", "[]", "{}"].contains(args));
                (Call, Some(Risk::Tool), true, None, text)
            }
            Self::Switch(_) | Self::Close(_) | Self::Wait { .. } | Self::Screenshot { .. } | Self::Keep { .. } => {
                (Passive, None, false, None, None)
            }
        };
        Properties { class, risk, has_receipt, spot, text: text.filter(|text| !text.trim().is_empty()) }
    }

    pub fn spot(&self) -> Option<&Spot> {
        self.properties().spot
    }

    pub fn reaches_page(&self) -> bool {
        self.properties().class != Class::Passive
    }

    pub(crate) fn typed(&self) -> Option<&str> {
        self.properties().text
    }

    pub(crate) fn presses(&self, key: &str) -> bool {
        matches!(self, Self::Press(chord) if chord.key == key)
    }

    pub(crate) fn presses_enter(&self) -> bool {
        self.presses("Enter") || matches!(self, Self::Type { submit: true, .. })
    }

    pub(crate) fn is_input(&self) -> bool {
        self.properties().class == Class::Input
    }

    pub(crate) fn is_tool(&self) -> bool {
        self.properties().class == Class::Call
    }

    pub(crate) fn is_navigation(&self) -> bool {
        self.properties().class == Class::Navigation
    }

    pub(crate) fn leaves_page(&self) -> bool {
        self.is_navigation() || matches!(self, Self::Switch(_) | Self::Close(_))
    }

    pub(crate) fn has_receipt(&self) -> bool {
        self.properties().has_receipt
    }
}

impl Run {
    pub(super) fn operation(&self, action: &Action, page: &Page) -> Result<Operation, ActionError> {
        let not_offered = |what: &str| ActionError::new(ActionErrorKind::NotOffered, what);
        let spot = |reference: &u32| self.item(*reference, page).map(|item| page.spot_of(item));
        let tab = |tab: &i32| self.listed(TabId(*tab)).map(|tab| tab.id).ok_or_else(|| not_offered("that tab"));
        if page.dialog.is_some() != matches!(action, Action::Dialog { .. }) {
            return Err(not_offered("that action"));
        }
        Ok(match action.clone() {
            Action::Click { r#ref, .. } if self.item(r#ref, page)?.can(Ability::Upload) => {
                return Err(ActionError::new(
                    ActionErrorKind::Failed,
                    "use upload, with a file that the user attached",
                ));
            }
            Action::Click { r#ref, button: Some(Button::Right), .. } => Operation::RightClick(spot(&r#ref)?),
            Action::Click { r#ref, count: None | Some(1), .. } => Operation::Click(spot(&r#ref)?),
            Action::Click { r#ref, count: Some(2), .. } => Operation::DoubleClick(spot(&r#ref)?),
            Action::Click { .. } => return Err(not_offered("a count other than 1 or 2")),
            Action::Hover { r#ref } => Operation::Hover(spot(&r#ref)?),
            Action::Type { text, .. } | Action::Edit { text, .. } if text.chars().count() > MAX_TEXT_CHARS => {
                return Err(ActionError::new(
                    ActionErrorKind::Failed,
                    format!("the text is over {MAX_TEXT_CHARS} characters"),
                ));
            }
            Action::Type { r#ref, text, submit } => {
                let text = in_form_of(self.item(r#ref, page)?, text)?;
                Operation::Type { spot: spot(&r#ref)?, text, submit: submit == Some(true) }
            }
            Action::Edit { r#ref, .. } | Action::Paste { r#ref, .. } if self.item(r#ref, page)?.sensitive.is_some() => {
                return Err(not_offered("anything but type, in that field,"));
            }
            Action::Edit { r#ref, find, text, place } => {
                let find = find.unwrap_or_default();
                let place = place.unwrap_or(if find.is_empty() { Place::End } else { Place::Replace });
                Operation::Edit { spot: spot(&r#ref)?, find, place, text }
            }
            Action::Paste { r#ref, name, place } => {
                // What a page or a file says never names a secret.
                let text = self.texts.get(&name)?.text.replace('{', &format!("{{{INERT}"));
                match place {
                    None | Some(Place::Replace) => Operation::Type { spot: spot(&r#ref)?, text, submit: false },
                    Some(Place::Start | Place::Before) => {
                        Operation::Edit { spot: spot(&r#ref)?, find: String::new(), place: Place::Start, text }
                    }
                    Some(_) => Operation::Edit { spot: spot(&r#ref)?, find: String::new(), place: Place::End, text },
                }
            }
            Action::Slide { r#ref, value } => match notation::amounts_in(&value)[..] {
                [value] if self.item(r#ref, page)?.role == "slider" => Operation::Slide { spot: spot(&r#ref)?, value },
                [_] => return Err(not_offered("slide on what is no slider")),
                _ => return Err(ActionError::new(ActionErrorKind::BadValue, "A slider takes one number.")),
            },
            Action::DragBy { r#ref, dx, dy } => match (dx.unwrap_or(0), dy.unwrap_or(0)) {
                (0, 0) => return Err(not_offered("a drag of no distance")),
                (dx, dy) if dx.saturating_abs().max(dy.saturating_abs()) > MAX_DRAG_PIXELS => {
                    return Err(not_offered(&format!("a drag of over {MAX_DRAG_PIXELS} pixels")));
                }
                by => Operation::DragBy { spot: spot(&r#ref)?, by },
            },
            Action::Select { r#ref, option } => Operation::Select { spot: spot(&r#ref)?, option },
            Action::Drag { r#ref, to } if r#ref == to => return Err(not_offered("a drag onto itself")),
            Action::Drag { r#ref, to } => Operation::Drag { spot: spot(&r#ref)?, to: spot(&to)? },
            Action::Upload { file, .. } if !self.files.contains(&file) => return Err(not_offered("that file")),
            Action::Upload { r#ref, file } => Operation::Upload { spot: spot(&r#ref)?, file },
            Action::Dialog { accept, text } => Operation::Dialog { accept, text },
            Action::Go { url } | Action::OpenTab { url } => {
                let relative = url::Url::parse(&page.url).ok().filter(|_| url.starts_with(['/', '?', '#']));
                let url = relative.and_then(|base| base.join(&url).ok()).map_or_else(|| policy::address(&url), Ok)?;
                // Parsing escapes the braces of a placeholder, which the policy must still see.
                Operation::Go { url: url.as_str().replace("%7B%7B", "{{").replace("%7D%7D", "}}") }
            }
            Action::Search { query } if query.trim().is_empty() => return Err(not_offered("an empty search")),
            Action::Search { query } => Operation::Search { query },
            Action::SwitchTab { tab: id } => Operation::Switch(tab(&id)?),
            Action::CloseTab { tab: id } => Operation::Close(tab(&id)?),
            _ if self.tab().is_none() => return Err(not_offered("that action")),
            Action::Back => Operation::Back,
            Action::Reload => Operation::Reload,
            Action::Wait { text } => Operation::Wait { text: text.unwrap_or_default() },
            _ if !page.is_readable() => return Err(not_offered("that action")),
            Action::Keep { name, from, to, .. } => {
                Operation::Keep { name, from: from.unwrap_or_default(), to: to.unwrap_or_default() }
            }
            Action::Press { keys } => Operation::Press(Chord::parse(&keys).ok_or_else(|| not_offered("that key"))?),
            Action::Scroll { direction, r#ref } => {
                Operation::Scroll { spot: r#ref.as_ref().map(spot).transpose()?, direction }
            }
            Action::Tool { name, .. } if page.tools.iter().all(|tool| tool.name != name) => {
                return Err(not_offered("that tool"));
            }
            Action::Tool { name, args } => {
                let args = args.unwrap_or_default().to_string();
                if args.chars().count() > MAX_TEXT_CHARS {
                    return Err(ActionError::new(
                        ActionErrorKind::Failed,
                        format!("the args are over {MAX_TEXT_CHARS} characters"),
                    ));
                }
                Operation::Tool { name, args }
            }
            Action::Screenshot => {
                let marks: Vec<(u32, Spot)> =
                    self.observation.marks.iter().filter_map(|mark| Some((*mark, spot(mark).ok()?))).collect();
                Operation::Screenshot { marks, conceal: Vec::new() }
            }
            // The run does these itself, with no effect on the page.
            Action::Fill { .. }
            | Action::Find { .. }
            | Action::Read { .. }
            | Action::ReadAll { .. }
            | Action::ReadText { .. }
            | Action::Query(_)
            | Action::EachRow { .. }
            | Action::Note { .. }
            | Action::Ask { .. }
            | Action::Done { .. } => return Err(not_offered("that action")),
        })
    }

    pub(super) fn summary_of(&mut self, action: &Action, page: &Page, secrets: &[Secret]) -> ActionSummary {
        let is_masked = match action {
            Action::Type { r#ref, text, .. } => {
                self.item(*r#ref, page).is_ok_and(|field| self.mask_if_sensitive(text, field, page, secrets))
            }
            _ => false,
        };
        let name = |reference: &u32| self.item(*reference, page).map(|item| page.title_of(item)).unwrap_or_default();
        let tab = |tab: &i32| self.listed(TabId(*tab)).map_or("", |tab| &tab.label);
        let message = page.dialog.as_ref().map_or("", |dialog| &dialog.message);
        match action {
            Action::Click { r#ref, button: Some(Button::Right), .. } => summary(Verb::RightClick, &name(r#ref), ""),
            Action::Click { r#ref, count: Some(2), .. } => summary(Verb::DoubleClick, &name(r#ref), ""),
            Action::Click { r#ref, .. } => summary(Verb::Click, &name(r#ref), ""),
            Action::Edit { r#ref, .. } if self.item(*r#ref, page).is_ok_and(|it| it.sensitive.is_some()) => {
                summary(Verb::Edit, &name(r#ref), MASK)
            }
            Action::Edit { r#ref, find, text, place } => {
                summary(Verb::Edit, &name(r#ref), &edit_in_words(find.as_deref(), text, *place))
            }
            Action::Paste { r#ref, name: kept, .. } => summary(Verb::Paste, &name(r#ref), kept),
            Action::Slide { r#ref, value } => summary(Verb::Slide, &name(r#ref), value),
            Action::DragBy { r#ref, dx, dy } => {
                summary(Verb::DragBy, &name(r#ref), &format!("{}, {}", dx.unwrap_or(0), dy.unwrap_or(0)))
            }
            Action::Keep { name, .. } => summary(Verb::Keep, "", name),
            Action::Reload => summary(Verb::Reload, "", ""),
            Action::Fill { name } | Action::ReadText { name: Some(name), .. } => summary(Verb::Read, "", name),
            Action::ReadText { .. } | Action::ReadAll { .. } | Action::EachRow { .. } => summary(Verb::Read, "", ""),
            Action::Query(query) => summary(Verb::Query, "", &query.to_string()),
            Action::Hover { r#ref } => summary(Verb::Hover, &name(r#ref), ""),
            Action::Type { r#ref, text, submit } => {
                let verb = if *submit == Some(true) { Verb::TypeAndSubmit } else { Verb::Type };
                summary(verb, &name(r#ref), if is_masked { MASK } else { text })
            }
            Action::Select { r#ref, option } => summary(Verb::Select, &name(r#ref), option),
            Action::Press { keys } => summary(Verb::Press, "", keys),
            Action::Drag { r#ref, to } => summary(Verb::Drag, &name(r#ref), &name(to)),
            Action::Scroll { direction, r#ref } => summary(
                Verb::Scroll,
                &r#ref.as_ref().map(name).unwrap_or_default(),
                json!(direction).as_str().unwrap_or_default(),
            ),
            Action::Upload { r#ref, file } => summary(Verb::Upload, &name(r#ref), file),
            Action::Dialog { accept: true, text } => {
                summary(Verb::AcceptDialog, message, text.as_deref().unwrap_or_default())
            }
            Action::Dialog { accept: false, .. } => summary(Verb::DismissDialog, message, ""),
            Action::Go { url } => summary(Verb::Go, url, ""),
            Action::OpenTab { url } => summary(Verb::OpenTab, url, ""),
            Action::SwitchTab { tab: id } => summary(Verb::SwitchTab, tab(id), ""),
            Action::CloseTab { tab: id } => summary(Verb::CloseTab, tab(id), ""),
            Action::Back => summary(Verb::Back, "", ""),
            Action::Search { query } => summary(Verb::Search, "", query),
            Action::Wait { text } => summary(Verb::Wait, "", text.as_deref().unwrap_or_default()),
            Action::Screenshot => summary(Verb::Screenshot, "", ""),
            Action::Tool { name, args } => {
                summary(Verb::Tool, name, &args.as_ref().map(|args| args.to_string()).unwrap_or_default())
            }
            Action::Find { query } => summary(Verb::Find, "", query),
            Action::Read { query, .. } => summary(Verb::Read, "", query.as_deref().unwrap_or_default()),
            Action::Note { text } => summary(Verb::Note, "", text),
            Action::Ask { question } => summary(Verb::Ask, "", question),
            Action::Done { answer, .. } => summary(Verb::Done, "", answer),
        }
    }
}

/// An edit as `old → new`, where `…` is the rest of the field. A routine keeps it in this form.
fn edit_in_words(find: Option<&str>, text: &str, place: Option<Place>) -> String {
    match (find.filter(|find| !find.is_empty()), place) {
        (_, Some(Place::Start)) => format!("… → {text}…"),
        (None, _) | (_, Some(Place::End)) => format!("… → …{text}"),
        (Some(find), Some(Place::Before)) => format!("{find} → {text}{find}"),
        (Some(find), Some(Place::After)) => format!("{find} → {find}{text}"),
        (Some(find), _) => format!("{find} → {text}"),
    }
}

/// The action for what [`edit_in_words`] wrote. `fill` puts in a routine's values once the parts are apart.
pub(super) fn edit_from_words(r#ref: u32, words: &str, fill: impl Fn(&str) -> String) -> Action {
    let (find, text, place) = match words.split_once(" → ").unwrap_or((words, "")) {
        ("…", text) if let Some(text) = text.strip_prefix('…') => ("", text, Place::End),
        ("…", text) => ("", text.strip_suffix('…').unwrap_or(text), Place::Start),
        (find, text) => (find, text, Place::Replace),
    };
    Action::Edit { r#ref, find: Some(fill(find).replace(INERT, "")), text: fill(text), place: Some(place) }
}

/// A number or an ISO date in the form that its field takes. A number field would drop whatever it cannot read.
fn in_form_of(field: &Item, text: String) -> Result<String, ActionError> {
    let refuse =
        |why: &str| Err(ActionError::new(ActionErrorKind::BadValue, format!("“{}” {why}", protocol::clip(&text, 40))));
    let is_free = text.trim().is_empty() || text.contains("{{") || text.trim().parse::<f64>().is_ok_and(f64::is_finite);
    if field.numeric && !is_free {
        return match &notation::numbers(&text)[..] {
            [number] => Ok(number.clone()),
            [] => refuse("is not a number."),
            [one, other, ..] => refuse(&format!("could be {one} or {other}. Write it as one of those.")),
        };
    }
    let day = notation::date(&text, protocol::Notation::YearFirst).filter(|(day, _)| dates::iso(*day) == text);
    let takes_keys = field.states.iter().all(|state| !state.starts_with("format "));
    let pattern = format!("{} {}", field.name, field.placeholder);
    Ok(day.filter(|_| takes_keys).and_then(|(day, _)| dates::in_pattern(day, &pattern)).unwrap_or(text))
}
