//! The loop that performs a run's effects, saving the run before each.

use super::{ActiveRun, Trigger, saving};
use crate::driver::DriverError;
use crate::store::library;
use crate::worker::{Worker, awake, log};
use agent::page::{Page, TabInfo};
use agent::small_model::prompt as small;
use agent::{Context, Effect, ModelRequest, Operation, Order, Outcome, Prompt, Reply};
use futures::future::{AbortHandle, Abortable};
use hybrid_client::{Call, Draft, InvokeError, Prefix, Progress, Route};
use protocol::bridge::Turn;
use protocol::{
    ActionError, ActionErrorKind, Activity, Choice, Event, Labelled, Mode, Need, Provider, Purpose, RunErrorKind,
    RunState, RunView, Sources, TabId, UserRequest,
};
use std::cell::RefCell;
use std::rc::Rc;

impl Worker {
    /// Drops the effect under way, if any, and carries on from the run's present state.
    pub(super) fn launch(self: &Rc<Self>, slot: &Rc<ActiveRun>) {
        let (handle, registration) = AbortHandle::new_pair();
        slot.task.replace(Some(handle)).inspect(AbortHandle::abort);
        let slot = Rc::clone(slot);
        self.spawn(async move |worker| Abortable::new(awake(worker.work(&slot)), registration).await.unwrap_or(()));
    }

    async fn work(self: &Rc<Self>, slot: &Rc<ActiveRun>) {
        self.publish(slot);
        if slot.notified.get() != Some(false) || !slot.run.borrow().is_driven() {
            self.update_notifications();
        }
        self.tidy().await;
        while slot.state() == RunState::Running {
            let (turn, tab, steps) = (slot.run.borrow().turn(), slot.tab(), slot.run.borrow().view().steps.len());
            if tab.is_some_and(|tab| self.runs.is_held_by_another(tab, slot)) {
                // It fell back to a tab that another run has taken since.
                slot.run.borrow_mut().interrupt(RunErrorKind::TabClosed);
                self.publish(slot);
                break;
            }
            if slot.run.borrow().is_idle() {
                self.linger(slot).await;
                continue;
            }
            let Some(effect) = self.next_effect(slot) else {
                self.publish(slot);
                break;
            };
            let is_slow = matches!(effect, Effect::Think(_));
            // An action must be on record as started before it is done. Any other effect is safe to repeat, so the
            // save need not hold it up.
            let outcome = match effect {
                Effect::Perform(_) | Effect::Release { .. } => match saving::save(slot).await {
                    Ok(()) => self.bring_about(slot, effect).await,
                    Err(_) => Ok(Outcome::Interrupted(RunErrorKind::StorageFull)),
                },
                // A program's look changes nothing, and its answer would queue behind the write.
                Effect::Look { .. } if slot.run.borrow().is_driven() => self.bring_about(slot, effect).await,
                effect => {
                    let saved = Rc::clone(slot);
                    wasm_bindgen_futures::spawn_local(async move { log(saving::save(&saved).await) });
                    self.bring_about(slot, effect).await
                }
            };
            match (outcome, tab) {
                (Ok(outcome), _) => self.with_context(|context| slot.run.borrow_mut().advance(turn, outcome, &context)),
                (Err(DriverError::Closed), Some(tab)) => slot.run.borrow_mut().lose_tab(tab),
                (Err(DriverError::Crashed), _) => slot.run.borrow_mut().interrupt(RunErrorKind::TabCrashed),
                (Err(_), _) => slot.run.borrow_mut().interrupt(RunErrorKind::Unresponsive),
            }
            if slot.tab() != tab {
                self.tidy().await;
            }
            let run = slot.run.borrow();
            if is_slow || run.is_thinking() || run.view().steps.len() != steps || run.view().state != RunState::Running
            {
                self.publish(slot);
            }
        }
        self.rest(slot).await;
    }

    /// Saves a run that has stopped working, and lets go of what it held.
    pub(super) async fn rest(self: &Rc<Self>, slot: &Rc<ActiveRun>) {
        let mut view = slot.view();
        // A page's own requests are no part of what can be exported.
        if let Some(UserRequest { need: Need::Approval(card), .. }) = &mut view.request {
            card.details.requests.clear();
        }
        let entered = async {
            if slot.batch().is_some() { Ok(()) } else { library().await?.save_run(&view, chrome::now()).await }
        };
        let (saved, entered, ()) = futures::join!(saving::save(slot), entered, self.tidy());
        if let Err(error) = saved.and(entered) {
            self.panels.tell_watchers(&view.conversation, &crate::commands::CommandError::from(error).event());
        }
        if slot.state().is_over() {
            log(self.sites.settle(&view.id).await);
            self.runs.slots.borrow_mut().retain(|other| !Rc::ptr_eq(other, slot));
            if slot.notified.get() != Some(false) {
                log(chrome::action::clear_notification(&view.id.0).await);
            }
            if let Trigger::Scheduled(tab) = slot.occasion() {
                self.spawn(async move |worker| worker.wind_up_scheduled(&view, tab).await);
            }
        }
        self.runs.rested.notify_waiters();
        self.update_notifications();
        // A waiting run keeps the debugger only while its last input could still make the page write.
        if let Some(ms @ 1..) = slot.tab().map(|tab| self.driver.timers_left(tab)) {
            self.spawn(async move |worker| {
                chrome::sleep(ms + 1).await;
                worker.tidy().await;
            });
        }
    }

    fn next_effect(&self, slot: &ActiveRun) -> Option<Effect> {
        let sources = Some(slot.run.borrow()).filter(|run| run.is_thinking()).map(|run| run.view().sources.clone());
        let abilities = sources.as_ref().map(|sources| self.client.abilities(sources)).unwrap_or_default();
        let plans_on_device =
            sources.is_some_and(|sources| abilities.device_first && self.planner(&sources) == Route::Auto);
        let nonce = &chrome::random_id()[..8];
        self.with_context(|context| {
            let context = Context {
                has_cloud: abilities.cloud,
                takes_images: abilities.images,
                plans_on_device,
                nonce,
                ..context
            };
            slot.run.borrow_mut().effect(&context)
        })
    }

    /// The chat site that plans tasks, if one is chosen. What must stay on the device is planned as it is without one.
    fn planner(&self, sources: &Sources) -> Route {
        let settings = self.preferences.settings();
        let may_leave = settings.mode != Mode::OnlyOnDevice && privacy::may_leave(&settings, sources).is_ok();
        match Choice::parse(&settings.planner_model) {
            Choice::Tab(site) if may_leave => Route::Tab(site),
            _ => Route::Auto,
        }
    }

    async fn bring_about(&self, slot: &Rc<ActiveRun>, effect: Effect) -> Result<Outcome, DriverError> {
        let driver = &self.driver;
        if let Some(tab) = slot.tab() {
            let is_wanted = self.preferences.settings().trusted_input && !slot.surroundings.borrow().without_debugger;
            // A question that the first look answers never brings up Chrome's debugging bar.
            let is_acting = !matches!(slot.run.borrow().view().activity, Some(Activity::Looking | Activity::Planning));
            driver.engage(tab, is_wanted, is_acting).await;
        }
        Ok(match effect {
            Effect::Look { tab } => self.look_around(slot, tab).await?,
            Effect::Think(model_request) => self.think(slot, *model_request).await,
            Effect::Inspect { tab, spot, enter } => {
                Outcome::Inspected(DriverError::split(driver.inspect(tab, spot.as_ref(), enter).await)?.map(Box::new))
            }
            Effect::NewTab { beside } => Outcome::TabOpened(driver.new_tab(beside, slot.window()).await?),
            Effect::Perform(order) => Outcome::Performed(DriverError::split(self.perform(slot, &order).await)?),
            Effect::Release { tab, requests, send } => Outcome::Released(driver.release(tab, &requests, send).await?),
            Effect::AwaitTimers { tab } => driver.await_timers(tab).await.map(|()| Outcome::TimersAwaited)?,
            Effect::Recall { tab, stamp, document } => Outcome::Recalled(driver.recall(tab, &stamp, &document).await?),
        })
    }

    async fn perform(&self, slot: &Rc<ActiveRun>, order: &Order) -> Result<agent::Report, DriverError> {
        let file = match &order.operation {
            Operation::Switch(tab) | Operation::Close(tab) if self.runs.is_held_by_another(*tab, slot) => {
                return Err(ActionError::new(ActionErrorKind::Failed, "another task is working in that tab").into());
            }
            Operation::Upload { file, .. } => saving::file(&slot.view().conversation, file).await,
            _ => None,
        };
        self.driver.perform(order, file.as_ref()).await
    }

    async fn look_around(&self, slot: &Rc<ActiveRun>, tab: Option<TabId>) -> Result<Outcome, DriverError> {
        let page = async {
            let Some(tab) = tab else { return Ok(Page::unreadable("about:blank", "")) };
            let is_setting_out = slot.run.borrow().is_setting_out();
            let unread = if is_setting_out { self.driver.unread_page(tab).await } else { None };
            match unread.filter(|page| !slot.run.borrow().starts_at(&page.url)) {
                Some(page) => Ok(page),
                None if slot.run.borrow().wants_tables() => self.driver.look_with_tables(tab).await,
                None => self.driver.look(tab).await,
            }
        };
        let (page, tabs) = futures::join!(page, self.free_tabs(slot));
        Ok(Outcome::Seen { page: Box::new(page?), tabs })
    }

    async fn free_tabs(&self, slot: &Rc<ActiveRun>) -> Vec<TabInfo> {
        let open = chrome::tabs::all().await.unwrap_or_default().into_iter();
        let is_near = |tab: &chrome::tabs::Tab| {
            tab.window_id == slot.window()
                || tab.opener_tab_id.is_some_and(|opener| Some(opener) == slot.tab())
                || self.driver.knows(tab.id)
        };
        let free = open.filter(|tab| is_near(tab) && !self.runs.is_held_by_another(tab.id, slot));
        free.map(|tab| TabInfo { id: tab.id, opener: tab.opener_tab_id, url: tab.url, title: tab.title }).collect()
    }

    async fn think(&self, slot: &ActiveRun, model_request: ModelRequest) -> Outcome {
        let ModelRequest { purpose, system, is_small, drafts, cloud_draft, image, sources, escalate, reply_tokens } =
            model_request;
        let RunView { id: run, conversation, spent, .. } = slot.view();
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
            run: Some(slot.batch().unwrap_or_else(|| run.clone())),
            system: Some(system.to_owned()),
            device_prefix: is_small
                .then(|| Prefix { system: Some(small::INSTRUCTIONS.to_owned()), examples: small::examples() }),
            is_dated: true,
            drafts: drafts.into_iter().map(draft).collect(),
            cloud_draft: cloud_draft.map(draft),
            // A picture's cost is not the view's to pay.
            budget: image.is_none().then_some(agent::prompt::NANO_BUDGET as u32),
            reply_tokens: Some(reply_tokens),
            describes_shape: true,
            model: None,
            language: slot.surroundings.borrow().language.clone(),
            stream: is_planning,
            escalate,
            route,
            step: format!("plan-{planned}"),
            is_quiet: false,
        };
        let streamed = RefCell::new(String::new());
        let tell = |event| self.panels.tell_watchers(&conversation, &event);
        let progress = |progress: Progress<'_>| match progress {
            Progress::Attempt(_) if streamed.take().is_empty() => {}
            Progress::Attempt(_) => tell(Event::PartialAnswer { run: run.clone(), text: String::new() }),
            Progress::Chunk(text) => {
                streamed.borrow_mut().push_str(text);
                if let Some(text) = agent::prompt::partial_answer(&streamed.borrow()) {
                    tell(Event::PartialAnswer { run: run.clone(), text });
                }
            }
            Progress::Retrying { at, because } => tell(Event::Retrying { run: run.clone(), at, because }),
        };
        match self.client.invoke(&call, &progress, None).await {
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
