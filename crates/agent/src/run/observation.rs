//! Processes an observed page: what may be read of it, its labels, and what the last action did to it.

use super::progress::StepEffect;
use super::recovery::{Cut, Evidence};
use super::{Arrival, Context, Intent, Operation, Pending, Phase, Report, Run};
use crate::mask::MASK;
use crate::page::{Page, Sensitivity, TabInfo};
use crate::routine::target;
use crate::view::{self, line};
use crate::{changes, policy, secrets, text_parts};
use privacy::{Site, SiteRules};
use protocol::{ActionError, ActionErrorKind, Need, RunError, RunErrorKind};
use std::rc::Rc;
use text::{tokens, words};

/// A tool's result up to this size is quoted in its step. A longer one is given as `read` gives text.
const SHORT_RESULT_TOKENS: usize = 40;

impl Run {
    pub(super) fn see(&mut self, phase: Phase, page: Page, tabs: &[TabInfo], context: &Context<'_>) {
        // A tab may have opened while no worker was watching.
        if let Phase::Review(pending, _) = &phase
            && matches!(pending.cut, Some(Cut::Delivered | Cut::Replaced(Arrival::Followed | Arrival::Untold)))
            && let Some(opened) = self.tabs.newly_opened(tabs)
        {
            self.tabs.enter(opened, true);
            let report = Report { opened: Some(opened), ..Report::default() };
            self.phase = Phase::Review(Pending { cut: None, ..pending.clone() }, report);
            return;
        }
        let before = self.observation.page.take();
        let blocked = self.take_in(page, tabs, context);
        let page = self.page();
        if matches!(phase, Phase::Look(_)) && self.view.steps.is_empty() {
            self.view.start = target::web_address(&page.url).unwrap_or_default();
        }
        match phase {
            Phase::Review(pending, report) => match blocked {
                Some(site) => {
                    if self.controller.is_replay() {
                        self.count_done(&pending, &page);
                    }
                    self.fail_action(
                        pending.summary,
                        &pending.row,
                        ActionError::new(ActionErrorKind::BlockedSite, site),
                        context,
                    );
                }
                None => self.review(pending, report, before.as_deref(), &page, context),
            },
            Phase::Look(intent) | Phase::Think(intent) => self.think(intent, context),
            // The tab closed before the action could be done.
            _ => self.think(Intent::Navigate, context),
        }
    }

    /// Moves on to a model call about the observed page, unless the user has to handle that page.
    pub(super) fn think(&mut self, intent: Intent, context: &Context<'_>) {
        if self.controller.is_replay() {
            return self.follow(context);
        }
        if let Some(page) = self.observation.page.as_mut().filter(|_| !self.memory.find.is_empty()) {
            view::offer_matching_text(Rc::make_mut(page), &self.memory.find);
        }
        if self.is_driven() {
            return self.serve(context);
        }
        if let (Intent::Collect(collection), Some(_)) = (&intent, &self.observation.page) {
            return self.collect_on(collection.clone(), context);
        }
        if let (Intent::Fill(_), Some(_)) = (&intent, &self.observation.page) {
            self.phase = Phase::Think(intent);
            return;
        }
        if intent == Intent::Plan && self.view.steps.is_empty() && self.observation.page.is_some() {
            self.begin_rows_if_asked(context);
        }
        let page = self.page();
        let challenge = self.challenge(&page, context);
        if challenge.is_none()
            && self.observation.page.is_some()
            && !page.items.iter().any(|item| item.role == "captcha")
        {
            self.handed_over.clear();
        }
        let is_users_turn = intent == Intent::Navigate && self.handed_over != page.document();
        match challenge.filter(|_| is_users_turn) {
            Some(need) => self.hand_to_user(need),
            None if self.observation.page.is_some() => {
                if !(intent == Intent::Navigate && self.journal.is_active && self.step_without_model(context)) {
                    self.phase = Phase::Think(intent);
                }
            }
            None => self.phase = Phase::Look(intent),
        }
    }

    pub(super) fn hand_to_user(&mut self, need: Need) {
        self.forget_cause();
        self.handed_over = self.page().document().to_owned();
        self.batch.clear();
        self.phase = Phase::Look(Intent::Navigate);
        self.request(need);
    }

    pub(super) fn challenge(&self, page: &Page, context: &Context<'_>) -> Option<Need> {
        let in_sight = || page.items.iter().filter(|item| item.is_on_screen() && !item.covered);
        if in_sight().any(|item| item.role == "captcha") {
            return Some(Need::Handover { captcha: true });
        }
        let wants_code = in_sight().any(|item| item.sensitive == Some(Sensitivity::Code) && !item.has("filled"));
        let is_code =
            |text: &str| text.split(|c: char| !c.is_ascii_digit()).any(|digits| (6..=8).contains(&digits.len()));
        let stored = context.secrets.iter().filter(|secret| secrets::belongs_at(secret, &page.url));
        let speaks_of_code =
            ["code", "codigo", "コード", "otp", "2fa"].iter().any(|word| words::fold(self.trail.said()).contains(word));
        let has_code = self.private.has(privacy::written::Kind::Code)
            || (speaks_of_code && is_code(self.trail.said()))
            || stored.into_iter().any(|secret| secret.name.contains("code"));
        (wants_code && !has_code).then_some(Need::Handover { captcha: false })
    }

    /// Applies the site rules and labels. Gives the page's site if it is blocked, in which case nothing is read.
    fn take_in(&mut self, mut page: Page, tabs: &[TabInfo], context: &Context<'_>) -> Option<String> {
        let rules = SiteRules::new(&context.settings.site_rules);
        let site = Site::of_address(&page.url).map(|site| site.to_string());
        if self.tabs.address.is_empty() && self.view.steps.is_empty() {
            self.trail.allow_reaching(site.as_deref().unwrap_or_default());
        }
        let is_blocked = rules.blocks(&page.url);
        if is_blocked {
            page = Page::unreadable("", "A site that the user has blocked");
        }
        if !policy::may_read(&page.url, "", &self.trail, context.settings) {
            let origin = privacy::origin_of(&page.url).unwrap_or_default();
            page = Page::unreadable(&origin, "A private address. Use go to ask the user for it");
        }
        let is_closed =
            |address| rules.blocks(address) || !policy::may_read(address, &page.url, &self.trail, context.settings);
        let closed: Vec<_> = page.documents.iter().map(|document| is_closed(&document.url)).collect();
        page.items.retain(|item| !closed[item.document]);
        // A document's labels come with its items.
        page.tables.retain(|table| page.items.iter().any(|item| item.document == table.document));
        if let Some(dialog) = page.dialog.as_mut().filter(|dialog| rules.blocks(&dialog.url)) {
            (dialog.message, dialog.url) = Default::default();
        }
        let scrubber = self.scrubber(context);
        scrubber.page(&mut page);
        let memories = self.view.memories.iter_mut().map(|memory| &mut memory.statement);
        let given = memories.chain(&mut self.view.selection).chain(&mut self.memory.chat);
        given.chain([&mut self.memory.recap]).for_each(|text| scrubber.text(text));
        for address in page.addresses() {
            self.trail.read(address);
            privacy::origin_of(address).into_iter().for_each(|origin| self.view.sources.add(origin));
        }
        let mut tabs = tabs.to_vec();
        tabs.iter_mut().for_each(|tab| scrubber.text(&mut tab.title));
        self.tabs.list(&tabs, &rules, &mut self.trail, &mut self.view.sources);
        self.tabs.address.clone_from(&page.url);
        self.note_shown_file(&page, context);
        self.refs.keep_for(&page);
        self.observation.fresh.clear();
        self.observation.page = Some(Rc::new(page));
        site.filter(|_| is_blocked)
    }

    /// What the tool that was just called returned, in words for its step.
    fn describe_tool_result(&mut self) -> Option<String> {
        let returned = self.observation.returned.take()?;
        let text = line::plain(&returned.to_string(), 8 * text_parts::PART_TOKENS);
        let told = if returned.is_null() {
            "it ran".to_owned()
        } else if tokens::estimate(&text) <= SHORT_RESULT_TOKENS {
            format!("it returned {text}")
        } else {
            self.memory.reading = format!("The tool returned: {}", tokens::clip(&text, text_parts::PART_TOKENS));
            "it ran, and its result is given below".to_owned()
        };
        self.note_returned(returned);
        Some(told)
    }

    /// A large model may know another address. A small one would only try the same again.
    fn fail_to_reach(&mut self, pending: Pending, context: &Context<'_>) {
        let (address, is_small) = (pending.summary.target.clone(), self.journal.is_active);
        let error = ActionError::new(ActionErrorKind::Failed, "the address could not be loaded");
        self.fail_action(pending.summary, &pending.row, error, context);
        if is_small && !self.view.state.is_over() {
            self.fail(RunError::new(RunErrorKind::Unreachable, address));
        }
    }

    fn review(&mut self, pending: Pending, report: Report, before: Option<&Page>, page: &Page, context: &Context<'_>) {
        let Pending { operation, summary, row, before: (document, fingerprint), .. } = &pending;
        let is_new_page = page.document() != document && page.dialog.is_none();
        let has_changed = is_new_page || page.fingerprint() != *fingerprint;
        match pending.evidence(page, has_changed) {
            Evidence::Happened => {}
            Evidence::Repeatable => {
                self.batch.clear();
                return self.think(Intent::Navigate, context);
            }
            Evidence::Uncertain => return self.doubt(pending.clone()),
        }
        if page.failed && matches!(operation, Operation::Go { .. }) && self.controller.is_model() {
            return self.fail_to_reach(pending, context);
        }
        // A field with no clear label is recognized as a card field only once it holds the number.
        if let Operation::Type { spot, text, .. } = operation
            && summary.value != MASK
            && let Some(field) = page.control(&spot.at)
        {
            self.mask_if_sensitive(text, field, page, context.secrets);
        }
        let mut told = Vec::from_iter(match operation {
            Operation::Keep { name, .. } => self.keep_passage(name),
            Operation::Edit { .. } => {
                self.observation.returned.take().map(|edit| format!("changed in {} places", edit["count"]))
            }
            _ => self.describe_tool_result(),
        });
        told.extend(report.wants_file.then(|| "it asks for a file; use upload on it".to_owned()));
        self.journal.file_opener = operation.spot().filter(|_| report.wants_file).map(|spot| spot.at.clone());
        told.extend(report.opened.map(|_| "a new tab opened".to_owned()));
        told.extend(report.download.as_ref().map(|name| format!("downloaded {}", line::quoted(name, 80))));
        told.extend(report.read_back.as_ref().map(|value| format!("the field now holds {}", line::quoted(value, 80))));
        match (&page.dialog, before.filter(|before| before.dialog.is_none())) {
            (Some(dialog), _) => told.push(format!("a dialog opened: {}", line::quoted(&dialog.message, 80))),
            _ if page.failed => told.push("the address could not be loaded".into()),
            _ if is_new_page && matches!(operation, Operation::Dialog { .. }) => told.push("the dialog closed".into()),
            _ if is_new_page => told.push(changes::arrival(before, page)),
            _ if report.diverted.is_some() => told.push("it leads to another address".into()),
            (_, Some(before)) if has_changed => {
                let (fresh, gone) = changes::compare(before, page);
                let change =
                    changes::describe(before, page, &fresh, gone, matches!(operation, Operation::Scroll { .. }));
                // The step's own line already says what was typed or chosen.
                let is_plain = fresh.len() == 1
                    && gone == 1
                    && !summary.value.is_empty()
                    && change.contains(&line::quoted(&summary.value, 40));
                told.push(if is_plain { "done".into() } else { change });
                self.observation.fresh = fresh;
            }
            _ if has_changed => told.push("the page changed".into()),
            _ => {}
        }
        told.retain(|part| !part.is_empty());
        let yielded = match operation {
            Operation::Screenshot { .. } | Operation::Keep { .. } => StepEffect::Knowledge,
            _ if is_new_page || report.download.is_some() || (has_changed && !report.inert) => StepEffect::Change,
            Operation::Wait { .. } | Operation::Hover(_) | Operation::Press(_) => StepEffect::Knowledge,
            Operation::Tool { .. } => StepEffect::Knowledge,
            Operation::Click(_) if !report.inert => StepEffect::Knowledge,
            _ => StepEffect::Nothing,
        };
        let told = match operation {
            Operation::Screenshot { .. } => "the picture is attached, with refs drawn on it".to_owned(),
            Operation::Scroll { .. } if told.is_empty() => "it cannot scroll further".to_owned(),
            Operation::Wait { text } if !text.is_empty() && page.says(text) => "the text is there".to_owned(),
            Operation::Wait { text } if !text.is_empty() => "the text did not appear".to_owned(),
            Operation::Click(_) if told.is_empty() && !report.inert => {
                "nothing changed in the list, but the page reacted".to_owned()
            }
            Operation::Press(chord) if told.is_empty() && matches!(chord.command(), Some("selectAll" | "copy")) => {
                "done".to_owned()
            }
            _ if told.is_empty() => "nothing changed".to_owned(),
            _ => told.join("; "),
        };
        let has_effect = has_changed || !report.inert || report.opened.is_some() || report.download.is_some();
        let rejection = self.rejection_of(&pending, &report, page);
        self.trace(&pending, has_effect && !page.failed && rejection.is_none(), page, context);
        if self.controller.is_replay() {
            return self.replayed(&pending, Report { rejection, ..report }, told, context);
        }
        let told = rejection.as_ref().map_or(told, |it| format!("REFUSED. {}", line::plain(&it.reason, 240)));
        self.note_outcome(operation, &report, has_effect, page, context);
        self.progress.count(summary, row, *fingerprint, yielded);
        self.record(summary.clone(), row, Ok(told));
        self.view.steps.last_mut().expect("a step was just recorded").download = report.download;
        rejection.iter().for_each(|rejection| self.mark_rejected(rejection));
        if page.layout() != self.batch_layout && !self.journal.is_active {
            self.batch.clear();
        }
        match report.diverted {
            Some(url) => self.divert(url, context),
            None => self.go_on(context),
        }
    }
}
