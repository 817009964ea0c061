//! Submits a model's action to the policy, and handles its outcome up to the next observation.

use super::{Class, Context, Operation, Order, Pending, Phase, Report, Run};
use crate::page::{Ability, Description, Item, Page};
use crate::routine::template::INERT;
use crate::{Action, formatting, secrets};
use privacy::Site;
use protocol::{ActionError, ActionErrorKind, TabId};
use text::tokens;

const KEPT_READING_TOKENS: usize = 250;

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

    pub(super) fn listed(&self, tab: TabId) -> Option<&super::tabs::Listed> {
        self.tabs.listed.iter().find(|listed| listed.id == tab)
    }

    pub(super) fn item<'a>(&self, reference: u32, page: &'a Page) -> Result<&'a Item, ActionError> {
        match self.refs.node(reference).and_then(|node| page.control(&node)) {
            Some(item) => Ok(item),
            None if self.refs.was_given(reference) => Err(ActionErrorKind::Stale.into()),
            None => Err(ActionError::new(ActionErrorKind::NotOffered, format!("ref {reference}"))),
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
