//! A run's calls to its planner and its navigator.

use super::RunJob;
use crate::{App, Platform};
use agent::small_model::prompt as small;
use agent::{ModelRequest, Outcome, Prompt, Reply};
use assistant::Models;
use hybrid_client::{Call, Draft, InvokeError, Prefix, Progress, Route};
use protocol::bridge::Turn;
use protocol::{Choice, Event, Labelled, Mode, Provider, Purpose, RunErrorKind, RunView, Sources};
use std::cell::RefCell;

impl<P: Platform> App<P> {
    /// The chat site that plans tasks, if one is chosen. What must stay on the device is planned as it is without one.
    pub(super) fn planner(&self, sources: &Sources) -> Route {
        let settings = self.platform.settings();
        let may_leave = settings.mode != Mode::OnlyOnDevice && privacy::may_leave(&settings, sources).is_ok();
        match settings.planner_model.clone() {
            Choice::Tab(site) if may_leave => Route::Tab(site),
            _ => Route::Auto,
        }
    }

    pub(super) async fn call_model(&self, job: &RunJob, model_request: ModelRequest) -> Outcome {
        let ModelRequest { purpose, system, is_small, drafts, cloud_draft, image, sources, escalate, reply_tokens } =
            model_request;
        let RunView { id: run, conversation, spent, .. } = job.view();
        let is_planning = matches!(purpose, Purpose::Plan | Purpose::Confirm);
        let route = if is_planning { self.planner(&sources) } else { Route::Auto };
        let image = image.filter(|_| route == Route::Auto);
        let planned = spent.iter().find(|spent| spent.provider == Provider::Tab).map_or(0, |spent| spent.calls);
        let draft = |Prompt { text, schema }| {
            let turn = Turn { images: image.iter().cloned().collect(), ..Turn::user(text) };
            Draft { messages: vec![Labelled::new(turn, sources.clone())], schema: Some(schema) }
        };
        let call = Call {
            purpose,
            // A row leaves no entry, so what it sends goes into the ledger of its batch.
            run: Some(job.batch().unwrap_or_else(|| run.clone())),
            system: Some(system.into_owned()),
            device_prefix: is_small
                .then(|| Prefix { system: Some(small::INSTRUCTIONS.to_owned()), examples: small::examples() }),
            is_dated: true,
            drafts: drafts.into_iter().map(draft).collect(),
            cloud_draft: cloud_draft.map(draft),
            // An image's tokens must not come out of the page view's budget.
            budget: image.is_none().then_some(agent::prompt::NANO_BUDGET as u32),
            reply_tokens: Some(reply_tokens),
            describes_shape: true,
            model: None,
            language: job.context.borrow().language.clone(),
            stream: is_planning,
            escalate,
            route,
            step: format!("plan-{planned}"),
            is_quiet: false,
        };
        let streamed = RefCell::new(String::new());
        let send = |event| {
            self.flush_progress(job);
            self.clients.send_watchers(&conversation, &event)
        };
        let progress = |progress: Progress<'_>| match progress {
            Progress::Attempt(_) if streamed.take().is_empty() => {}
            Progress::Attempt(_) => send(Event::PartialAnswer { run: run.clone(), text: String::new() }),
            Progress::Chunk(text) => {
                streamed.borrow_mut().push_str(text);
                if let Some(text) = agent::prompt::partial_answer(&streamed.borrow()) {
                    send(Event::PartialAnswer { run: run.clone(), text });
                }
            }
            Progress::Retrying { at, because } => send(Event::Retrying { run: run.clone(), at, because }),
        };
        match self.platform.models().invoke(&call, &progress).await {
            Ok(answer) => Outcome::Answered(Reply {
                json: answer.content.value,
                provider: answer.provider,
                to_cloud_draft: answer.draft.is_none(),
                usage: answer.usage,
                ms: answer.ms,
            }),
            Err(InvokeError::Failed(routes)) => Outcome::Unanswered(routes),
            Err(InvokeError::Cancelled) => Outcome::Interrupted(RunErrorKind::UserPaused),
        }
    }
}
