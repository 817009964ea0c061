//! Turns a model's action into an operation, and handles its outcome up to the next observation.

use super::replies::summary;
use super::{Class, Context, Operation, Order, Pending, Phase, Report, Run};
use crate::action::Button;
use crate::mask::MASK;
use crate::page::{Ability, Description, Item, Page, Spot};
use crate::routine::template::INERT;
use crate::{Action, Chord, Place, formatting, policy, secrets};
use privacy::Site;
use protocol::{ActionError, ActionErrorKind, ActionSummary, Secret, TabId, Verb};
use serde_json::json;
use text::{dates, notation, tokens};

const KEPT_READING_TOKENS: usize = 250;
const MAX_TEXT_CHARS: usize = 20_000;
const MAX_DRAG_PIXELS: i32 = 10_000;

impl Run {
    pub(super) fn prepare(&mut self, action: Action, context: &Context<'_>) {
        let page = self.page();
        let action = self.suited(action, &page);
        let mut summary = self.summary_of(&action, &page, context.secrets);
        summary.value.retain(|c| c != INERT);
        let operation = match self.operation(&action, &page) {
            Ok(operation) => operation,
            Err(error) => return self.fail_action(summary, "", error, context),
        };
        // A short reading stays, for the planner to check the answer against. A long one would crowd out the view.
        if tokens::estimate(&self.memory.reading) > KEPT_READING_TOKENS {
            self.memory.reading.clear();
        }
        let item = operation.spot().and_then(|spot| page.control(&spot.at));
        let frame = item.map(|item| &page.documents[item.document]);
        let address = match &operation {
            Operation::Switch(tab) | Operation::Close(tab) => self.listed(*tab).map(|tab| &tab.origin),
            Operation::Dialog { .. } => {
                page.dialog.as_ref().map(|dialog| &dialog.url).filter(|url| Site::of_address(url).is_some())
            }
            _ => frame.map(|frame| &frame.url),
        };
        // The user's own page is not replaced by another site.
        let is_users_page = self.tab().is_some_and(|tab| self.tabs.is_users(tab));
        let users_site = Site::of_address(&page.url).filter(|_| is_users_page);
        let in_new_tab = match (&action, &operation) {
            // A blank tab of the run's own is what an interrupted `open_tab` leaves behind.
            (Action::OpenTab { .. }, _) => self.tab().is_none() || is_users_page || page.url != "about:blank",
            (_, Operation::Go { .. } | Operation::Search { .. }) if self.tab().is_none() || page.url.is_empty() => true,
            (_, Operation::Go { url }) => users_site.is_some_and(|site| Site::of_address(url) != Some(site)),
            (_, Operation::Search { .. }) => users_site.is_some(),
            _ => false,
        };
        if let Operation::Go { url } = &operation {
            summary.target = protocol::clip(url, 2_000);
            self.scrubber(context).address(&mut summary.target);
        }
        let question = match &operation {
            Operation::Drag { .. } => Some(&summary.value),
            _ => page.dialog.as_ref().filter(|dialog| dialog.kind != "alert").map(|dialog| &dialog.message),
        };
        let mut pending = Pending {
            row: item.map(|item| item.row.clone()).unwrap_or_default(),
            in_new_tab,
            address: address.unwrap_or(&page.url).clone(),
            document: frame.map_or(page.document(), |frame| &frame.id).to_owned(),
            page: page.addresses().into_iter().map(str::to_owned).collect(),
            title: page.title.clone(),
            before: (page.document().to_owned(), page.fingerprint()),
            question: question.cloned().unwrap_or_default(),
            allowed: Vec::new(),
            shown: 0,
            asked: None,
            cut: None,
            sends: false,
            html: item.filter(|field| field.rich).and_then(|_| self.html_for(&action, &operation, context)),
            counts_on_holding: false,
            baseline: self.baseline(&page),
            step: self.step_for(&operation, &summary, &page).map(Box::new),
            stamp: format!("{}:{}", self.view.id, self.turn),
            operation,
            summary,
        };
        pending.allowed = self.inherited(&pending);
        self.note_start(&pending, &page, context);
        self.submit(pending, context);
    }

    /// A custom slider takes neither text nor an option, and either means its value.
    fn suited(&self, action: Action, page: &Page) -> Action {
        let slider = |reference: &u32| self.item(*reference, page).ok().filter(|item| item.role == "slider");
        let (Action::Type { r#ref, text: value, .. }
        | Action::Select { r#ref, option: value }
        | Action::Slide { r#ref, value }) = &action
        else {
            return action;
        };
        match (slider(r#ref).map(|slider| slider.can(Ability::Type)), *r#ref, value.clone()) {
            (None, ..) => action,
            (Some(true), r#ref, text) => Action::Type { r#ref, text, submit: None },
            (Some(false), r#ref, value) => Action::Slide { r#ref, value },
        }
    }

    fn html_for(&self, action: &Action, operation: &Operation, context: &Context<'_>) -> Option<String> {
        match action {
            Action::Paste { name, .. } => self.texts.get(name).ok()?.html(),
            _ if self.types_secret(operation, context) => None,
            _ => formatting::html_of(&operation.typed()?.replace(INERT, "")),
        }
    }

    /// Submits an action to the policy, with fresh facts about its target if it has one.
    pub(super) fn submit(&mut self, pending: Pending, context: &Context<'_>) {
        if matches!(pending.operation.properties().class, Class::Input | Class::Entry) {
            self.phase = Phase::Inspect(pending);
        } else {
            self.judge(pending, Ok(Description::default()), context);
        }
    }

    /// A redirect that was stopped becomes a `go` of its own, which the policy then asks about or denies.
    pub(super) fn divert(&mut self, url: String, context: &Context<'_>) {
        self.batch.clear();
        match self.next_intent(context) {
            Ok(_) => self.prepare(Action::Go { url }, context),
            Err(error) => self.fail(error.into()),
        }
        // A routine gets there by the step that led to the redirect.
        if let Phase::Inspect(pending) | Phase::NewTab(pending) | Phase::Perform(pending) = &mut self.phase {
            pending.step = None;
        }
    }

    pub(super) fn performed(&mut self, pending: Pending, result: Result<Report, ActionError>, context: &Context<'_>) {
        let scrubber = self.scrubber(context);
        let mut report = match result {
            Ok(report) => report,
            // A page may stop responding because it got the input, and a replay has no model to judge that.
            Err(ActionError { kind: ActionErrorKind::Unresponsive, .. })
                if self.controller.is_replay() && pending.operation.is_input() =>
            {
                return self.doubt(pending);
            }
            Err(mut error) => {
                scrubber.text(&mut error.detail);
                return self.fail_action(pending.summary, &pending.row, error, context);
            }
        };
        // A field that reformats a secret would show it in a form that cannot be recognized.
        report.read_back.take_if(|_| self.types_secret(&pending.operation, context));
        self.note_timers(&report, context);

        report.rejection.iter_mut().for_each(|rejection| scrubber.text(&mut rejection.reason));
        report.read_back.iter_mut().chain(&mut report.download).for_each(|text| scrubber.text(text));
        self.note_download(&mut report, context);
        report.diverted.iter_mut().for_each(|address| scrubber.address(address));
        report.returned.iter_mut().for_each(|returned| scrubber.json(returned));
        self.observation.returned = report.returned.take().map(|returned| *returned);
        self.view.untrusted_input |= report.untrusted;
        if let Some(image) = report.image.take().map(|image| *image) {
            let rules = privacy::SiteRules::new(&context.settings.site_rules);
            if let Some(origin) = image.sources.iter().find(|origin| rules.blocks(origin)) {
                return self.fail_action(
                    pending.summary,
                    &pending.row,
                    ActionError::new(ActionErrorKind::BlockedSite, origin),
                    context,
                );
            }
            image.sources.iter().for_each(|origin| self.trail.read(origin));
            self.view.sources.absorb(&image.sources);
            self.note_sources(&image.sources);
            self.observation.image = Some(image.value);
        }
        match (&pending.operation, report.opened) {
            (Operation::Switch(tab), _) => self.tabs.enter(*tab, false),
            (Operation::Close(tab), _) => self.tabs.close(*tab),
            (_, Some(tab)) => self.tabs.enter(tab, true),
            // An empty tab that the run has put to use is no longer the user's page.
            (Operation::Go { .. } | Operation::Search { .. }, _) if Site::of_address(&pending.address).is_none() => {
                self.tab().into_iter().for_each(|tab| self.tabs.enter(tab, true));
            }
            _ => {}
        }
        self.phase = Phase::Review(pending, report);
    }

    fn listed(&self, tab: TabId) -> Option<&super::tabs::Listed> {
        self.tabs.listed.iter().find(|listed| listed.id == tab)
    }

    pub(super) fn item<'a>(&self, reference: u32, page: &'a Page) -> Result<&'a Item, ActionError> {
        match self.refs.node(reference).and_then(|node| page.control(&node)) {
            Some(item) => Ok(item),
            None if self.refs.was_given(reference) => Err(ActionErrorKind::Stale.into()),
            None => Err(ActionError::new(ActionErrorKind::NotOffered, format!("ref {reference}"))),
        }
    }

    fn operation(&self, action: &Action, page: &Page) -> Result<Operation, ActionError> {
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
            _ => return Err(not_offered("that action")),
        })
    }

    fn summary_of(&mut self, action: &Action, page: &Page, secrets: &[Secret]) -> ActionSummary {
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

    fn types_secret(&self, operation: &Operation, context: &Context<'_>) -> bool {
        let text = operation.typed().unwrap_or_default();
        secrets::is_mentioned(text, context.secrets) || !self.private.kinds_in(text).is_empty()
    }

    /// The operation as it is performed. The result is never saved.
    pub(super) fn order(&self, pending: Pending, tab: TabId, context: &Context<'_>) -> Order {
        let (is_confined, scrubber) = (self.types_secret(&pending.operation, context), self.scrubber(context));
        let Pending { mut operation, address, document, stamp, question, html, counts_on_holding, .. } = pending;
        match &mut operation {
            Operation::Type { text, .. } => {
                let filled = secrets::fill(text, &address, context.secrets, &self.private);
                *text = filled.unwrap_or_default().replace(INERT, "");
            }
            Operation::Edit { text, .. } => text.retain(|c| c != INERT),
            Operation::Screenshot { conceal, .. } => *conceal = scrubber.values(),
            _ => {}
        }
        Order { tab, operation, document, stamp, is_confined, html, counts_on_holding, question, scrubber }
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
