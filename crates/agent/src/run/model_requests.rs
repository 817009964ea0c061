//! Building the planner's and the navigator's calls.

use super::{Context, Intent, ModelRequest, Prompt, Run};
use crate::action::{self, MAX_BATCH, Offer};
use crate::page::{Ability, Item, Page};
use crate::prompt::{self, PromptInputs};
use crate::view::{self, Goal, Ranking, View};
use crate::{secrets, small_model, tools};
use protocol::Purpose;
use std::borrow::Cow;
use text::{dates, tokens};

/// Left for the estimate's error and the chat template.
const MARGIN_TOKENS: usize = 120;
const MIN_VIEW_TOKENS: usize = 300;
const CLOUD_VIEW_TOKENS: usize = 5_000;
const CLOUD_SCALE: f32 = 3.0;

impl Run {
    pub(super) fn model_request(&mut self, intent: &Intent, context: &Context<'_>) -> ModelRequest {
        let (purpose, system) = match intent {
            Intent::Collect(collection) => return self.extraction(collection, context),
            Intent::Fill(name) => return self.filling(name, context),
            Intent::Point(texts) => return self.pointing(texts, context),
            Intent::Plan => (Purpose::Plan, prompt::PLANNER),
            Intent::Confirm { .. } => (Purpose::Confirm, prompt::PLANNER),
            // These go with the small model's draft. The cloud's own draft brings its own, below.
            Intent::Navigate => (Purpose::Navigate, small_model::prompt::INSTRUCTIONS),
        };
        let page = self.page();
        let claim = if let Intent::Confirm { claim } = intent { Some(claim.as_str()) } else { None };
        let misfit = self.repair_plan();
        let plan = misfit.as_ref().unwrap_or(&self.view.plan);
        let ahead = plan.iter().skip(self.view.plan_position).take(2).map(String::as_str);
        let step =
            ahead.chain(claim).chain(self.memory.replies.last().map(String::as_str)).collect::<Vec<_>>().join(" ");
        let goal = Goal {
            task: &self.view.task,
            step: &step,
            find: &self.memory.find,
            fresh: Some(&self.observation.fresh),
            shown: Some(&self.observation.shown),
        };
        let ranking = Ranking::new(&page, &goal);
        let steps = self.memory.steps();
        let dated = dates::annotated(&self.view.task, context.today);
        let task = if misfit.is_some() { super::repair::TASK } else { &dated };
        // A routine is mended with controls alone, and a dialog comes before any tool.
        let has_tools = !self.controller.is_replay() && page.dialog.is_none();
        let offered = if has_tools { page.tools.as_slice() } else { &[] };
        let listed = tools::listed(offered, &format!("{step} {task}"), tools::LIST_TOKENS);
        let names: Vec<_> = listed.iter().map(|(name, _)| (*name).to_owned()).collect();
        let lines = listed.into_iter().map(|(_, line)| line).collect();
        let prompt_inputs =
            PromptInputs { task, plan, tools: lines, ..self.prompt_inputs(&page, &steps, claim, context) };
        let opening = |scale| prompt_inputs.opening(context.nonce, scale);
        let advice = if names.is_empty() || purpose != Purpose::Navigate { "" } else { tools::INSTRUCTION };
        let closing = advice.to_owned() + &self.closing(intent);
        let is_small = purpose == Purpose::Navigate;
        // A chat site may plan where there is no cloud, and then takes the first draft.
        let (roomy, small) =
            (context.has_cloud.then(|| opening(CLOUD_SCALE)), (!is_small).then(|| [opening(1.0), opening(0.4)]));
        let mut drafts = Vec::new();
        if let Some([full, brief]) = small {
            let taken = tokens::estimate(system) + tokens::estimate(&full) + tokens::estimate(&closing) + MARGIN_TOKENS;
            let budget = prompt::NANO_BUDGET.saturating_sub(taken).clamp(MIN_VIEW_TOKENS, view::DEFAULT_BUDGET);
            for (opening, budget) in
                [(&full, budget), (&full, budget * 2 / 3), (&brief, MIN_VIEW_TOKENS.min(budget / 2))]
            {
                let text = prompt::whole(opening, &ranking.view(budget, &mut self.refs).text, context.nonce, &closing);
                drafts.push(Prompt { text, schema: action::planner_schema(true) });
            }
        }
        let mut instructions = Cow::Borrowed(system);
        let cloud_draft = roomy.map(|opening| {
            let view = ranking.view(CLOUD_VIEW_TOKENS, &mut self.refs);
            let batch = format!("\nYou may give up to {MAX_BATCH} actions when none depends on the result of another.");
            let (closing, schema) = match purpose {
                Purpose::Navigate => {
                    let offer = self.offer(&page, &view, &names, context);
                    instructions = offer.instructions().into();
                    (closing + &batch, offer.schema())
                }
                _ => (closing, action::planner_schema(false)),
            };
            self.observation.marks =
                view.controls.iter().filter(|(_, item)| item.is_on_screen()).map(|(mark, _)| *mark).collect();
            self.observation.shown = view.shown;
            Prompt { text: prompt::whole(&opening, &view.text, context.nonce, &closing), schema }
        });
        drafts.extend(is_small.then(|| self.small_prompt(context)));
        // Only the cloud's navigator claims completion, and a small model's agreement with it would prove nothing.
        let escalate = (self.progress.wants_cloud() || claim.is_some()) && context.has_cloud;
        let reply_tokens = (small_model::prompt::REPLY_TOKENS + 2 * tokens::estimate(&self.view.task)) as u32;
        let (image, sources) = (self.observation.image.clone(), self.view.sources.clone());
        ModelRequest {
            purpose,
            system: instructions,
            is_small,
            drafts,
            cloud_draft,
            image,
            sources,
            escalate,
            reply_tokens,
        }
    }

    fn prompt_inputs<'a>(
        &'a self,
        page: &Page,
        steps: &'a [String],
        claim: Option<&'a str>,
        context: &Context<'_>,
    ) -> PromptInputs<'a> {
        let is_usable =
            |secret: &&protocol::Secret| page.addresses().iter().any(|address| secrets::belongs_at(secret, address));
        PromptInputs {
            task: &self.view.task,
            replies: &self.memory.replies,
            memories: &self.view.memories,
            recap: &self.memory.recap,
            chat: &self.memory.chat,
            earlier: &self.memory.earlier,
            selection: self.view.selection.as_deref(),
            plan: &self.view.plan,
            notes: &self.memory.notes,
            steps,
            tabs: self.tabs.lines(),
            tools: Vec::new(),
            files: &self.files,
            texts: self.texts.lines(),
            table: self.table_status(),
            secrets: context
                .secrets
                .iter()
                .filter(is_usable)
                .map(secrets::placeholder)
                .chain(self.private.placeholders())
                .collect(),
            reading: &self.memory.reading,
            claim,
        }
    }

    fn closing(&self, intent: &Intent) -> String {
        let question = match intent {
            Intent::Plan if self.progress.is_stalled() => "The last steps got nowhere. Plan another way.",
            Intent::Plan => "Plan the task, or answer it if it needs no action.",
            Intent::Confirm { .. } => {
                "Check the claim against the steps and the page. If the task is finished, reply done true with the \
                 answer. If not, plan what is left."
            }
            _ if self.progress.is_stalled() => {
                "Hint: the last step failed, showed no effect or was a repeat. Do not do it again. If it was the last one \
                 needed, reply done; if not, try another way.\nWhat is the next action?"
            }
            _ => "What is the next action?",
        };
        let dropped = match self.observation.steps_after_reply.saturating_sub(self.view.steps.len()) {
            left @ 1.. if *intent == Intent::Navigate => {
                format!(
                    "Of your last reply's actions, the last {left} were not done. Give them again if they still apply.\n"
                )
            }
            _ => String::new(),
        };
        self.row_status().to_owned() + &dropped + question
    }

    fn offer(&self, page: &Page, view: &View<'_>, tools: &[String], context: &Context<'_>) -> Offer {
        let any = |suits: &dyn Fn(&Item) -> bool| view.controls.iter().any(|(_, item)| suits(item));
        Offer {
            is_readable: page.is_readable(),
            has_dialog: page.dialog.is_some(),
            takes_images: context.takes_images,
            has_controls: any(&|item| !item.has("disabled")),
            can_click: any(&|item| item.can(Ability::Click)),
            can_type: any(&|item| item.can(Ability::Type)),
            can_select: any(&|item| item.can(Ability::Select) || item.has("collapsed") || item.has("expanded")),
            can_upload: any(&|item| item.can(Ability::Upload) || item.can(Ability::Click)) && !self.files.is_empty(),
            can_slide: any(&|item| item.role == "slider"),
            can_drag: any(&|item| item.can(Ability::Drag) || item.role == "clickable"),
            can_edit: any(&|item| item.multiline && !item.value.is_empty()),
            has_texts: !self.texts.is_empty(),
            has_documents: self.texts.document().is_some(),
            has_table: self.table().is_some(),
            has_tools: !tools.is_empty(),
            has_other_tabs: self.tabs.listed.iter().any(|tab| Some(tab.id) != self.tab()),
        }
    }
}
