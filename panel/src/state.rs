//! What the panel shows, folded from the worker's events. It knows nothing of the DOM.

use protocol::{
    ConversationId, ConversationSummary, Event, FailureKind, LedgerEntry, Millis, Refusal, RunId, RunState, RunView,
    Status,
};
use std::sync::Arc;

#[derive(Debug, Default)]
pub struct State {
    /// `None` until the worker has answered.
    pub status: Option<Status>,
    pub conversation: Option<ConversationId>,
    pub runs: Vec<ShownRun>,
    /// `None` until it has been asked for.
    pub history: Option<Vec<ConversationSummary>>,
    pub page_view: Option<String>,
}

#[derive(Debug, Default)]
pub struct ShownRun {
    /// Shared, so that a card can tell by the pointer that an event was about another run.
    pub view: Arc<RunView>,
    pub partial_answer: String,
    pub retry: Option<(Millis, FailureKind)>,
    pub ledger: Option<Arc<Vec<LedgerEntry>>>,
}

/// What an event asks of the composer.
#[derive(Debug, PartialEq)]
pub enum Cue {
    /// What was last sent has been taken.
    Accepted,
    Refused(Refusal, String),
    Fill(String),
    Compose(Option<String>),
}

impl State {
    pub fn apply(&mut self, event: Event) -> Option<Cue> {
        match event {
            Event::Status(status) => self.status = Some(status),
            Event::Conversation { id, runs } => {
                // A conversation's first run arrives with the conversation itself.
                let is_new =
                    runs.last().is_some_and(|run| run.state == RunState::Running && self.run(&run.id).is_none());
                self.show(id, runs);
                return is_new.then_some(Cue::Accepted);
            }
            Event::Run(view) => return self.put(*view),
            Event::PartialAnswer { run, text } => {
                let run = self.running(&run)?;
                run.partial_answer = text;
                run.retry = None;
            }
            Event::Retrying { run, at, because } => self.running(&run)?.retry = Some((at, because)),
            Event::Conversations { list } => self.history = Some(list),
            Event::Ledger { run, entries } => self.run_mut(&run)?.ledger = Some(Arc::new(entries)),
            Event::View { text } => {
                self.page_view = Some(text);
                return Some(Cue::Accepted);
            }
            Event::Draft { text } => return Some(Cue::Fill(text)),
            Event::Compose { selection } => return Some(Cue::Compose(selection)),
            Event::Refused { kind, detail } => return Some(Cue::Refused(kind, detail)),
        }
        None
    }

    pub fn run(&self, id: &RunId) -> Option<&ShownRun> {
        self.runs.iter().find(|run| run.view.id == *id)
    }

    pub fn last_run(&self) -> Option<&RunView> {
        self.runs.last().map(|run| &*run.view)
    }

    pub fn has_work(&self) -> bool {
        self.runs.iter().any(|run| run.view.state == RunState::Running)
    }

    fn run_mut(&mut self, id: &RunId) -> Option<&mut ShownRun> {
        self.runs.iter_mut().find(|run| run.view.id == *id)
    }

    fn running(&mut self, id: &RunId) -> Option<&mut ShownRun> {
        self.run_mut(id).filter(|run| run.view.state == RunState::Running)
    }

    /// The same conversation comes again after each reconnection, which must not close what the user has opened.
    fn show(&mut self, id: Option<ConversationId>, views: Vec<RunView>) {
        if self.conversation != id {
            self.page_view = None;
        }
        self.conversation = id;
        let shown = views.into_iter().map(|view| ShownRun {
            ledger: self.run(&view.id).and_then(|run| run.ledger.clone()),
            view: Arc::new(view),
            ..ShownRun::default()
        });
        self.runs = shown.collect();
    }

    fn put(&mut self, view: RunView) -> Option<Cue> {
        let Some(run) = self.run_mut(&view.id) else {
            self.conversation = Some(view.conversation.clone());
            self.page_view = None;
            self.runs.push(ShownRun { view: Arc::new(view), ..ShownRun::default() });
            return Some(Cue::Accepted);
        };
        // A further step means that the streamed answer was not the last word.
        if view.state != RunState::Running || !view.answer.is_empty() || view.steps.len() != run.view.steps.len() {
            run.partial_answer.clear();
        }
        let answered = run.view.request.is_some() && run.view.request != view.request;
        run.retry = None;
        run.view = Arc::new(view);
        answered.then_some(Cue::Accepted)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use protocol::{Need, UserRequest};

    fn id(name: &str) -> RunId {
        RunId(name.into())
    }

    fn view(name: &str, state: RunState) -> RunView {
        RunView { id: id(name), state, ..RunView::default() }
    }

    fn run(name: &str, state: RunState) -> Event {
        Event::Run(Box::new(view(name, state)))
    }

    fn partial(name: &str, text: &str) -> Event {
        Event::PartialAnswer { run: id(name), text: text.into() }
    }

    fn fold(events: impl IntoIterator<Item = Event>) -> State {
        let mut state = State::default();
        for event in events {
            state.apply(event);
        }
        state
    }

    #[test]
    fn a_run_is_replaced_in_place_and_a_new_one_is_appended() {
        let state = fold([run("a", RunState::Running), run("b", RunState::Waiting), run("a", RunState::Done)]);
        let shown: Vec<_> = state.runs.iter().map(|run| (run.view.id.0.as_str(), run.view.state)).collect();
        assert_eq!(shown, [("a", RunState::Done), ("b", RunState::Waiting)]);
        assert!(!state.has_work());
    }

    #[test]
    fn a_partial_answer_replaces_the_one_before_and_ends_with_its_run() {
        let mut state =
            fold([run("a", RunState::Running), partial("a", "Nano"), partial("a", "Cl"), run("a", RunState::Running)]);
        assert_eq!(state.runs[0].partial_answer, "Cl");
        state.apply(run("a", RunState::Cancelled));
        state.apply(partial("a", "late"));
        state.apply(partial("unknown", "stray"));
        assert_eq!((state.runs.len(), state.runs[0].partial_answer.as_str()), (1, ""));
    }

    #[test]
    fn a_countdown_lasts_until_the_run_changes() {
        let retrying = Event::Retrying { run: id("a"), at: 9, because: FailureKind::MinuteQuota };
        let mut state = fold([run("a", RunState::Running), retrying]);
        assert_eq!(state.runs[0].retry, Some((9, FailureKind::MinuteQuota)));
        state.apply(run("a", RunState::Running));
        assert_eq!(state.runs[0].retry, None);
    }

    #[test]
    fn a_reconnection_keeps_the_ledger_and_another_conversation_drops_everything() {
        let again =
            || Event::Conversation { id: Some(ConversationId("c".into())), runs: vec![view("a", RunState::Done)] };
        let ledger = Event::Ledger { run: id("a"), entries: vec![] };
        let mut state = fold([again(), ledger, Event::View { text: "view".into() }, again()]);
        assert!(state.runs[0].ledger.is_some() && state.page_view.is_some());
        state.apply(Event::Conversation { id: None, runs: vec![] });
        assert!(state.runs.is_empty() && state.page_view.is_none());
    }

    #[test]
    fn only_a_new_run_or_an_answered_question_accepts_what_was_sent() {
        let request = Some(UserRequest { id: 1, need: Need::Answer { question: "Which?".into() } });
        let asking = Event::Run(Box::new(RunView { request, ..view("a", RunState::Waiting) }));
        let mut state = State::default();
        let cues = [run("a", RunState::Running), asking, run("a", RunState::Running), run("a", RunState::Done)]
            .map(|event| state.apply(event));
        assert_eq!(cues, [Some(Cue::Accepted), None, Some(Cue::Accepted), None]);
    }
}
