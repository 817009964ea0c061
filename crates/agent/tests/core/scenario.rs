//! Scenarios, the loop that plays them as the worker does, and [`check`], which also kills that worker at every turn.

use crate::model::Model;
use crate::world::{World, sent};
use protocol::{ActionErrorKind, RunErrorKind, SiteRule, TabId, Table, Usage, UserReply};
use protocol::{
    ActionSummary, Approvals, ConversationId, Need, Provider, Purpose, Risk, Rule, RunId, RunState, Secret, Settings,
};
use serde_json::{Value, json};
use shannon_agent::page::Page;
use shannon_agent::{Context, Effect, ModelRequest, Order, Outcome, PageRequest, Prompt, Reply, Ruling, Run, Start};

pub const HOME: &str = "https://shop.example/";
pub const USERS_TAB: TabId = TabId(1);
pub const NONCE: &str = "f3a9c01d";

/// Plays the scenario, then again for each transition with a save and a restore there. The ending must not differ.
pub fn check(scenario: Scenario) -> Session {
    let whole = scenario.play();
    for cut in 0..=whole.saves.len() {
        for has_reached_world in [false, true] {
            let mut session = scenario.start();
            for _ in 0..cut {
                session.step();
            }
            if has_reached_world {
                let Some(Effect::Perform(order)) = session.effect() else { continue };
                let _ = session.world.perform(&order);
            }
            session.restore();
            session.finish();
            assert_eq!(session.ending(), whole.ending(), "restored after {cut}, input sent: {has_reached_world}");
        }
    }
    whole
}

#[derive(Clone)]
pub struct Scenario {
    pub task: String,
    /// The addresses of the user's tabs. The run starts in the first.
    pub open: Vec<String>,
    pub world: World,
    pub model: Model,
    /// The actions that the cloud gives in one reply.
    pub batch: usize,
    /// The steps of each reply of a small model, which then answers in the cloud's place. The last is repeated.
    pub small_replies: Vec<Value>,
    pub has_cloud: bool,
    pub settings: Settings,
    pub secrets: Vec<Secret>,
    pub files: Vec<String>,
    /// What the run is started with besides.
    pub given: Start,
    /// The user's reply to every request. With none, the run is left waiting.
    pub user: Option<UserReply>,
}

/// What the policy made of a scenario's last action.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Fate {
    Performed,
    Asks(Risk),
    Refused(ActionErrorKind),
}

impl Scenario {
    pub fn new(items: Vec<Value>, moves: Vec<Value>) -> Self {
        Self::at(HOME, items, moves)
    }

    pub fn at(url: &str, items: Vec<Value>, moves: Vec<Value>) -> Self {
        let scenario = Self {
            task: "Finish the errand".to_owned(),
            open: vec![url.to_owned()],
            world: World::default(),
            model: Model { moves, ..Model::default() },
            batch: 1,
            small_replies: Vec::new(),
            has_cloud: true,
            settings: Settings::default(),
            secrets: Vec::new(),
            files: Vec::new(),
            given: Start::default(),
            user: None,
        };
        scenario.page(url, "Start", items)
    }

    pub fn page(mut self, url: &str, title: &str, items: Vec<Value>) -> Self {
        self.world.web.insert(url.to_owned(), (title.to_owned(), items));
        self
    }

    pub fn task(mut self, task: &str) -> Self {
        self.task = task.to_owned();
        self
    }

    pub fn rule(mut self, site: &str, rule: Rule) -> Self {
        self.settings.site_rules.push(SiteRule { site: site.to_owned(), rule });
        self
    }

    pub fn approvals(mut self, approvals: Approvals) -> Self {
        self.settings.approvals = approvals;
        self
    }

    pub fn user(mut self, reply: UserReply) -> Self {
        self.user = Some(reply);
        self
    }

    pub fn in_batches(mut self) -> Self {
        self.batch = 5;
        self
    }

    pub fn on_device(mut self, replies: Value) -> Self {
        self.small_replies = serde_json::from_value(replies).unwrap();
        self.has_cloud = false;
        self
    }

    pub fn context(&self) -> Context<'_> {
        Context {
            settings: &self.settings,
            secrets: &self.secrets,
            has_cloud: self.has_cloud,
            takes_images: false,
            plans_on_device: !self.small_replies.is_empty(),
            today: text::dates::Date::constant(2030, 5, 6),
            nonce: NONCE,
        }
    }

    pub fn start(&self) -> Session {
        self.start_after(None)
    }

    pub fn start_after(&self, previous: Option<&Run>) -> Session {
        let mut world = self.world.clone();
        for url in &self.open {
            world.open(url);
        }
        let start = Start {
            id: RunId("run".to_owned()),
            conversation: ConversationId("talk".to_owned()),
            task: self.task.clone(),
            tab: Some(USERS_TAB),
            files: self.files.clone(),
            ..self.given.clone()
        };
        let run = Run::new(start, previous);
        Session { scenario: self.clone(), run, world, thoughts: Vec::new(), needs: Vec::new(), saves: Vec::new() }
    }

    pub fn play(&self) -> Session {
        let mut session = self.start();
        session.finish();
        session
    }

    pub fn fate(&self) -> Fate {
        let session = self.play();
        let fate = match (session.need(), session.snags().last()) {
            (Some(Need::Approval(approval)), _) => Fate::Asks(approval.risk),
            (Some(need), _) => panic!("the run waits for {need:?}"),
            (None, Some(kind)) => Fate::Refused(*kind),
            (None, None) => Fate::Performed,
        };
        let performed = self.model.moves.len() - usize::from(fate != Fate::Performed);
        assert_eq!(session.world.log.len(), performed, "{fate:?} with {:?}", session.world.log);
        fate
    }
}

/// A scenario under way.
pub struct Session {
    pub scenario: Scenario,
    pub run: Run,
    pub world: World,
    pub thoughts: Vec<ModelRequest>,
    /// The requests that the user has replied to.
    pub needs: Vec<Need>,
    /// The run as it was saved after each transition.
    pub saves: Vec<String>,
}

#[derive(Debug, PartialEq)]
pub struct Ending {
    state: (RunState, Option<RunErrorKind>),
    answer: String,
    table: Option<Table>,
    need: Option<Need>,
    steps: Vec<ActionSummary>,
    snags: Vec<ActionErrorKind>,
    log: Vec<String>,
}

impl Session {
    /// Makes one transition, if there is one to make.
    pub fn step(&mut self) -> bool {
        if let Some(request) = self.world.outgoing.pop() {
            self.send(request);
        } else if let Some(effect) = self.effect() {
            match self.run.tab().filter(|tab| !self.world.tabs.contains_key(tab)) {
                Some(closed) => self.run.handle_tab_closed(closed),
                None if matches!(effect, Effect::AwaitTimers { .. }) && !self.world.deferred.is_empty() => {
                    self.world.outgoing.append(&mut self.world.deferred);
                }
                None => {
                    let outcome = self.bring_about(effect);
                    self.tell(outcome);
                }
            }
        } else if let (Some(need), Some(reply)) = (self.need(), self.scenario.user.clone()) {
            self.needs.push(need);
            self.reply(reply);
        } else {
            return false;
        }
        self.saves.push(serde_json::to_string(&self.run).unwrap());
        assert!(self.saves.len() < 2_000, "the run never ends");
        true
    }

    pub fn send(&mut self, request: PageRequest) -> Ruling {
        let ruling = self.run.screen(&request, &self.scenario.context());
        match ruling {
            Ruling::Pass | Ruling::Watch => self.world.log.push(sent(&request)),
            Ruling::Hold => self.world.held.push(request),
            Ruling::Refuse => {}
        }
        ruling
    }

    pub fn finish(&mut self) {
        while self.step() {}
    }

    /// Goes on until an action is on record as started, and gives it unperformed.
    pub fn until_perform(&mut self) -> Order {
        loop {
            if let Some(Effect::Perform(order)) = self.effect() {
                return *order;
            }
            assert!(self.step(), "the run stopped with nothing to perform");
        }
    }

    pub fn effect(&mut self) -> Option<Effect> {
        self.run.effect(&self.scenario.context())
    }

    pub fn tell(&mut self, outcome: Outcome) {
        let turn = self.run.turn();
        self.run.advance(turn, outcome, &self.scenario.context());
    }

    pub fn reply(&mut self, reply: UserReply) {
        let id = self.run.view().request.as_ref().expect("the run asks something").id;
        self.run.reply(id, &reply, &self.scenario.context());
    }

    pub fn restore(&mut self) {
        let saved = serde_json::to_string(&self.run).unwrap();
        self.run = Run::restore(serde_json::from_str(&saved).unwrap()).unwrap();
    }

    pub fn bring_about(&mut self, effect: Effect) -> Outcome {
        match effect {
            Effect::Look { tab } => {
                let page = match tab {
                    Some(tab) => self.world.look(tab),
                    None => Page::unreadable("about:blank", ""),
                };
                Outcome::Seen { page: Box::new(page), tabs: self.world.tab_list() }
            }
            Effect::Think(model_request) => {
                let Scenario { small_replies, model, batch, .. } = &self.scenario;
                let small = small_replies.get(self.thoughts.len()).or(small_replies.last());
                let (json, provider) = match small.filter(|_| model_request.is_small && !model_request.escalate) {
                    Some(steps) => (json!({"steps": steps}), Provider::Local),
                    None => (
                        model.reply(
                            &model_request.system,
                            &model_request.cloud_draft.as_ref().unwrap_or(&model_request.drafts[0]).text,
                            *batch,
                        ),
                        Provider::Cloud,
                    ),
                };
                self.thoughts.push(*model_request);
                let to_cloud_draft = provider == Provider::Cloud && self.scenario.has_cloud;
                Outcome::Answered(Reply {
                    json: json.to_string(),
                    provider,
                    to_cloud_draft,
                    usage: Usage::default(),
                    ms: 1,
                })
            }
            Effect::Inspect { spot, enter, .. } => Outcome::Inspected(self.world.inspect(spot, enter).map(Box::new)),
            Effect::NewTab { .. } => Outcome::TabOpened(self.world.open("about:blank")),
            Effect::Perform(order) => Outcome::Performed(self.world.perform(&order)),
            Effect::Release { requests, send, .. } => Outcome::Released(self.world.release(&requests, send)),
            Effect::AwaitTimers { .. } => Outcome::TimersAwaited,
            Effect::Recall { stamp, .. } => Outcome::Recalled(self.world.recall(&stamp)),
        }
    }

    pub fn state(&self) -> (RunState, Option<RunErrorKind>) {
        let view = self.run.view();
        (view.state, view.error.as_ref().map(|error| error.kind))
    }

    pub fn need(&self) -> Option<Need> {
        self.run.view().request.as_ref().map(|request| request.need.clone())
    }

    pub fn snags(&self) -> Vec<ActionErrorKind> {
        self.run.view().steps.iter().filter_map(|step| step.error.as_ref()).map(|error| error.kind).collect()
    }

    /// The cloud's prompt of each call with this purpose.
    pub fn prompts(&self, purpose: Purpose) -> Vec<&str> {
        let thoughts = self.thoughts.iter().filter(|model_request| model_request.purpose == purpose);
        thoughts.map(|model_request| far(model_request).text.as_str()).collect()
    }

    /// Whether any draft of any call holds `text`.
    pub fn has_shown(&self, text: &str) -> bool {
        self.thoughts.iter().any(|model_request| shows(model_request, text))
    }

    pub fn ending(&self) -> Ending {
        let view = self.run.view();
        let mut log = self.world.log.clone();
        // Typing replaces a field's text, so filling in one that cannot be read back a second time sends nothing twice.
        log.dedup_by(|later, earlier| later == earlier && later.starts_with("type Password="));
        Ending {
            state: self.state(),
            answer: view.answer.clone(),
            table: view.table.clone(),
            need: self.need(),
            steps: view.steps.iter().map(|step| step.summary.clone()).collect(),
            snags: self.snags(),
            log,
        }
    }
}

pub fn far(model_request: &ModelRequest) -> &Prompt {
    model_request.cloud_draft.as_ref().expect("the scenario has a cloud")
}

pub fn shows(model_request: &ModelRequest, text: &str) -> bool {
    model_request.drafts.iter().chain(model_request.cloud_draft.iter()).any(|draft| draft.text.contains(text))
}
