//! Fills in a form from a document: one model call gives every field's value, and code enters those that are there.

use super::replies::summary;
use super::{Context, Decision, Intent, ModelRequest, Phase, Prompt, Run};
use crate::page::digest;
use crate::small_model::{Act, Form, Outcome, Situation};
use crate::{Action, prompt, text_parts};
use protocol::{ActionError, ActionErrorKind, Provider, Purpose, Verb};
use serde_json::{Map, Value};

/// How many parts of a long document a call gets, the most relevant first.
const DEVICE_PARTS: usize = 2;
const CLOUD_PARTS: usize = 24;
const TOKENS_A_FIELD: u32 = 80;
/// The step under which the journal has the reading of a document for a form.
pub(super) const FILLED: &str = "read";

impl Run {
    /// Changes when the user has replied, since the reply may have what the document lacks.
    pub(super) fn filling_key(&self, form: &Form<'_>) -> u64 {
        digest(&(form.lasting_names(), &self.memory.replies))
    }

    pub(super) fn begin_filling(&mut self, name: String, context: &Context<'_>) {
        self.batch.clear();
        let has_form = !Form::on(&self.page()).is_empty();
        let missing = (!has_form).then(|| ActionError::new(ActionErrorKind::NotOffered, "a form to fill in"));
        match self.texts.get(&name).err().or(missing) {
            Some(error) => self.fail_action(summary(Verb::Read, "", &name), "", error, context),
            None => self.phase = Phase::Think(Intent::Fill(name)),
        }
    }

    pub(super) fn filling(&self, name: &str, context: &Context<'_>) -> ModelRequest {
        let (task, page) = (self.task(context), self.page());
        let form = Form::on(&page);
        let text = self.texts.get(name).map_or("", |kept| &kept.text);
        let parts = text_parts::parts_of_text(text, &form.names().join(" "));
        let draft = |count: usize| {
            let opening = format!("<<<{}\nDocument:\n{}\n", context.nonce, parts[..count.min(parts.len())].join("\n"));
            let closing =
                format!("Task: {}\nGive each field's value. Use every value that the task asks for.", task.text);
            Prompt { text: prompt::whole(&opening, &form.text(&page), context.nonce, &closing), schema: form.schema() }
        };
        ModelRequest {
            purpose: Purpose::Extract,
            system: prompt::FILLER.into(),
            is_small: false,
            drafts: vec![draft(DEVICE_PARTS), draft(1)],
            cloud_draft: context.has_cloud.then(|| draft(CLOUD_PARTS)),
            image: None,
            sources: self.view.sources.clone(),
            escalate: false,
            reply_tokens: TOKENS_A_FIELD * (form.names().len() as u32 + 2),
        }
    }

    pub(super) fn filled(
        &mut self,
        name: &str,
        values: &Map<String, Value>,
        provider: Provider,
        context: &Context<'_>,
    ) {
        self.decision = Decision { provider: Some(provider), why: String::new() };
        let (task, page) = (self.task(context), self.page());
        let form = Form::on(&page);
        let text = self.texts.get(name).map_or("", |kept| &kept.text);
        let situation = Situation { task: &task, page: &page, journal: &self.journal };
        let (mut actions, lacking) = form.actions(situation, values, text, &mut self.refs);
        let told = format!("it has values for {} of {} fields", actions.len(), form.names().len());
        if !lacking.is_empty() && self.memory.replies.is_empty() {
            let question = format!("{name} has nothing for “{}”. What goes there?", lacking.join("”, “"));
            actions.push(Action::Ask { question });
        }
        self.texts.filled.push(self.filling_key(&form));
        // As the journal's last step, the click that opened the form would have the batch dropped.
        self.journal.start(&task, &page, None, Act::Open, (FILLED, name));
        self.journal.finish(Outcome::Worked);
        (self.batch, self.batch_layout) = (actions.into(), page.layout());
        self.record_passive_step(summary(Verb::Read, "", name), "form", &told, context);
    }
}
