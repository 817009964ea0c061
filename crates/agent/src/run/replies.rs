//! Acting on what the planner and the navigator reply.

use super::progress::StepEffect;
use super::{Context, Decision, Intent, Phase, Reply, Run};
use crate::action::{MAX_BATCH, NavigatorReply, PlannerReply};
use crate::page::digest;
use crate::{Action, small_model, text_parts, view};
use protocol::{
    ActionError, ActionErrorKind, ActionSummary, ModelError, ModelErrorKind, Need, Provider, RouteError, RunError,
    Spent,
};
use protocol::{RunErrorKind, Verb, clip};
use serde_json::from_str;

const MAX_PLAN_ITEMS: usize = 12;
const MAX_REJECTED_CLAIMS: u32 = 3;

pub(super) fn summary(verb: Verb, target: &str, value: &str) -> ActionSummary {
    ActionSummary { verb, target: clip(target, 2_000), value: clip(value, 2_000) }
}

impl Run {
    pub(super) fn hear(&mut self, intent: Intent, reply: &Reply, context: &Context<'_>) {
        Spent::add(&mut self.view.spent, reply.provider, reply.usage, reply.ms);
        let heard = match intent {
            Intent::Plan => from_str(&reply.json).map(|reply| self.planned(reply, None, context)),
            Intent::Confirm { claim } => from_str(&reply.json).map(|reply| self.planned(reply, Some(claim), context)),
            Intent::Navigate if reply.provider.is_on_device() => {
                from_str(&reply.json).map(|steps| self.handle_small_reply(steps, reply.provider, context))
            }
            Intent::Navigate => from_str(&reply.json).map(|chosen| self.navigated(chosen, reply.provider, context)),
            Intent::Collect(collection) => self.extracted(collection, reply, context),
            Intent::Point(texts) => from_str(&reply.json).map(|old| self.pointed_at(texts, old, reply.provider)),
            Intent::Fill(name) => {
                from_str(&reply.json).map(|values| self.filled(&name, &values, reply.provider, context))
            }
        };
        if let Err(error) = heard {
            let failure = ModelError::new(ModelErrorKind::InvalidReply, format!("{:?} error", error.classify()));
            self.fail(RunError {
                routes: vec![RouteError { provider: reply.provider, failure }],
                ..RunErrorKind::NoModel.into()
            });
        }
    }

    fn planned(&mut self, reply: PlannerReply, claim: Option<String>, context: &Context<'_>) {
        let answer = Some(reply.answer).filter(|answer| !answer.trim().is_empty());
        let has_acted = claim.is_some() || !self.view.steps.is_empty();
        if reply.done && (answer.is_some() || has_acted) {
            return self.succeed(answer.or(claim).unwrap_or_default());
        }
        let items = reply.plan.iter().filter(|item| !item.trim().is_empty()).take(MAX_PLAN_ITEMS);
        let plan: Vec<_> = items.map(|item| clip(item.trim(), 300)).collect();
        if !plan.is_empty() {
            (self.view.plan, self.view.plan_position, self.view.denied_items) = (plan, 0, Vec::new());
        }
        // The page may have changed during the model call.
        self.phase = Phase::Look(Intent::Navigate);
        let Some(claim) = claim else { return };
        self.record(summary(Verb::Done, "", &claim), "", Err(ActionErrorKind::Unconfirmed.into()));
        self.progress.rejected_claims += 1;
        if self.progress.rejected_claims >= MAX_REJECTED_CLAIMS {
            self.view.answer = claim;
            self.fail(RunErrorKind::Unconfirmed.into());
        } else if let Err(error) = self.next_intent(context) {
            self.fail(error.into());
        }
    }

    fn navigated(&mut self, reply: NavigatorReply, provider: Provider, context: &Context<'_>) {
        self.decision = Decision { provider: Some(provider), why: clip(&reply.why, 300) };
        if self.controller.is_replay() {
            return self.repaired(reply.actions.into_iter().next(), context);
        }
        let steps = reply.actions.iter().filter(|action| !matches!(action, Action::Done { .. } | Action::Ask { .. }));
        self.observation.steps_after_reply = self.view.steps.len() + steps.count();
        self.batch = reply.actions.into_iter().take(MAX_BATCH).collect();
        self.journal.is_active = false;
        self.batch_layout = self.page().layout();
        self.memory.find.clear();
        self.observation.image = None;
        match self.batch.pop_front() {
            Some(action) => self.begin(action, context),
            None => self.fail_action(
                summary(Verb::Wait, "", ""),
                "",
                ActionError::new(ActionErrorKind::Failed, "no action was given"),
                context,
            ),
        }
    }

    /// After a step: the next action of the batch, another model call, or the end.
    pub(super) fn go_on(&mut self, context: &Context<'_>) {
        if self.turn_page(context) {
            return;
        }
        if self.journal.is_active {
            return match self.next_intent(context) {
                Ok(_) => self.think(Intent::Navigate, context),
                Err(error) => self.fail(error.into()),
            };
        }
        match (self.next_intent(context), self.batch.pop_front()) {
            (Err(error), _) => self.fail(error.into()),
            (Ok(Intent::Navigate), Some(action)) if self.observation.page.is_some() => self.begin(action, context),
            (Ok(intent), _) => {
                self.batch.clear();
                self.think(intent, context);
            }
        }
    }

    /// Records an action that did not happen, and observes the page again.
    pub(super) fn fail_action(&mut self, summary: ActionSummary, row: &str, error: ActionError, context: &Context<'_>) {
        if self.controller.is_replay() {
            self.record(summary, row, Err(error.clone()));
            return self.handle_replay_failure(error);
        }
        self.journal.finish(small_model::Outcome::Failed);
        self.journal.calendar = None;
        self.stop_paging("The next page could not be opened, so later pages are left out.");
        self.progress.count(&summary, row, 0, StepEffect::Failure);
        self.record(summary, row, Err(error));
        self.batch.clear();
        match self.next_intent(context) {
            Ok(intent) => self.phase = Phase::Look(intent),
            Err(error) => self.fail(error.into()),
        }
    }

    pub(super) fn begin(&mut self, action: Action, context: &Context<'_>) {
        match self.unmask(action) {
            Action::Done { answer, success: true } => {
                self.batch.clear();
                self.phase = Phase::Look(Intent::Confirm { claim: answer });
            }
            Action::Done { answer, success: false } => {
                self.view.answer = answer;
                self.fail(RunErrorKind::GaveUp.into());
            }
            Action::Ask { question } => {
                self.batch.clear();
                self.phase = Phase::Look(Intent::Navigate);
                self.request(Need::Answer { question: clip(&question, 1_000) });
            }
            Action::Note { text } => {
                self.memory.note(&text);
                self.record_passive_step(summary(Verb::Note, "", &text), "", "", context);
            }
            Action::Find { query } => {
                self.batch.clear();
                self.memory.find = clip(&query, 200);
                self.memory.reading.clear();
                let told = view::describe_matches(&self.page(), &query);
                self.record_passive_step(summary(Verb::Find, "", &query), "", &told, context);
            }
            Action::Read { query, columns } => {
                self.batch.clear();
                let query = query.unwrap_or_default();
                match columns.filter(|columns| !columns.is_empty()) {
                    Some(columns) => self.collect(query, columns, false),
                    None => {
                        let page = self.page();
                        let subject = digest(&(&page.url, page.document(), &query));
                        self.read(text_parts::parts(&page, &query, false), subject, &query, context)
                    }
                }
            }
            Action::ReadAll { columns } => self.collect_all_pages(columns, context),
            Action::ReadText { name, r#ref, query } => self.read_text(name, r#ref, &query.unwrap_or_default(), context),
            Action::Keep { name, r#ref: Some(field), .. } => self.keep_field(&name, field, context),
            Action::Fill { name } => self.begin_filling(name, context),
            Action::Query(query) => self.query(&query, context),
            Action::EachRow { r#where } => self.begin_rows(r#where, context),
            action => self.prepare(action, context),
        }
    }

    /// Gives the next of `parts`, which `subject` identifies and `label` names in the step.
    pub(super) fn read(&mut self, parts: Vec<String>, subject: u64, label: &str, context: &Context<'_>) {
        let (marked, next) = self.memory.bookmark;
        let part = if marked == subject && next < parts.len() { next } else { 0 };
        self.memory.bookmark = (subject, part + 1);
        self.memory.reading = parts.get(part).cloned().unwrap_or_default();
        let told = match parts.len() {
            0 => "there is no text".to_owned(),
            all if part + 1 == all => format!("part {all} of {all}, the last"),
            all => format!("part {} of {all}; note what you need, then read again for more", part + 1),
        };
        self.record_passive_step(summary(Verb::Read, "", label), &part.to_string(), &told, context);
    }

    /// Records a step that does not change the page. `variant` tells it from others with the same summary.
    pub(super) fn record_passive_step(
        &mut self,
        summary: ActionSummary,
        variant: &str,
        told: &str,
        context: &Context<'_>,
    ) {
        self.progress.count(&summary, variant, self.page().fingerprint(), StepEffect::Knowledge);
        self.record(summary, "", Ok(told.to_owned()));
        self.go_on(context);
    }
}
