//! Events in, the rows and the composer's reactions out.

use super::{Reaction, State};
use crate::entry::Extra;
use leptos::prelude::WithUntracked;
use protocol::RunState::{Cancelled, Done, Running, Waiting};
use protocol::{
    AssistantMessage, BatchCard, ConversationId, Event, Mark, Message, Millis, ModelErrorKind, RunId, RunState,
    RunView, UserMessage,
};

fn id(name: &str) -> RunId {
    RunId(name.into())
}

fn here() -> ConversationId {
    ConversationId("here".into())
}

fn view(name: &str, state: RunState) -> RunView {
    RunView { id: id(name), conversation: here(), state, ..RunView::default() }
}

fn run(name: &str, state: RunState) -> Event {
    Event::Run(Box::new(view(name, state)))
}

fn question(name: &str, at: Millis) -> Message {
    UserMessage { id: id(name), conversation: here(), at, ..UserMessage::default() }.into()
}

fn answer(name: &str, at: Millis, state: RunState) -> Message {
    AssistantMessage { id: id(name), conversation: here(), at, state, ..AssistantMessage::default() }.into()
}

fn message(message: Message) -> Event {
    Event::Message(Box::new(message))
}

fn mark(at: Millis) -> Mark {
    Mark { at, id: String::new() }
}

fn conversation(messages: Vec<Message>, earlier: Option<Mark>) -> Event {
    Event::Conversation { id: Some(here()), runs: vec![], messages, earlier }
}

fn earlier(messages: Vec<Message>, earlier: Option<Mark>) -> Event {
    Event::Earlier { conversation: here(), runs: vec![], messages, earlier }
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

fn rows(state: &State) -> Vec<&str> {
    state.entries.iter().map(|entry| entry.content.id().0.as_str()).collect()
}

fn extra<T>(state: &State, name: &str, read: fn(&Extra) -> T) -> T {
    state.entry(&id(name)).unwrap().extra.with_untracked(read)
}

#[test]
fn a_run_is_replaced_in_place_and_a_new_one_is_appended() {
    let state = fold([run("a", Running), run("b", Waiting), run("a", Done)]);
    assert_eq!(rows(&state), ["a", "b"]);
    assert!(!state.has_work() && !state.entries[0].shown.with_untracked(|content| content.is_running()));
}

#[test]
fn runs_and_messages_are_one_list_by_time() {
    let runs = vec![RunView { started_at: 2, ..view("task", Done) }];
    let messages = vec![question("q2", 3), answer("a1", 1, Done), question("q1", 1)];
    let mut state = fold([Event::Conversation { id: Some(here()), runs, messages, earlier: None }]);
    state.apply(message(answer("a2", 3, Running)));
    assert_eq!((rows(&state), state.running()), (vec!["q1", "a1", "task", "q2", "a2"], Some(&id("a2"))));
    state.apply(Event::Removed { entries: vec![id("task"), id("a2")] });
    assert_eq!((rows(&state), state.has_work()), (vec!["q1", "a1", "q2"], false));
}

#[test]
fn a_partial_answer_replaces_the_one_before_and_ends_with_its_entry() {
    let kinds: [fn(RunState) -> Event; 2] = [|state| run("a", state), |state| message(answer("a", 0, state))];
    for entry in kinds {
        let mut state = fold([entry(Running), partial("a", "Nano"), partial("a", "Cl"), entry(Running)]);
        assert_eq!(extra(&state, "a", |extra| extra.partial_answer.clone()), "Cl");
        for event in [entry(Cancelled), partial("a", "late"), partial("unknown", "stray")] {
            state.apply(event);
        }
        assert_eq!(rows(&state), ["a"]);
        assert_eq!(extra(&state, "a", |extra| extra.partial_answer.clone()), "");
    }
}

#[test]
fn a_countdown_lasts_until_the_run_changes() {
    let retrying = Event::Retrying { run: id("a"), at: 9, because: ModelErrorKind::MinuteQuota };
    let mut state = fold([run("a", Running), retrying]);
    assert_eq!(extra(&state, "a", |extra| extra.retry), Some((9, ModelErrorKind::MinuteQuota)));
    state.apply(run("a", Running));
    assert_eq!(extra(&state, "a", |extra| extra.retry), None);
}

#[test]
fn a_reconnection_keeps_the_rows_and_the_ledger_and_another_conversation_drops_everything() {
    let again = || conversation(vec![answer("a", 1, Done)], None);
    let ledger = Event::Ledger { run: id("a"), entries: vec![] };
    let mut state = fold([again(), ledger, Event::View { text: "view".into() }]);
    let before = state.entries.clone();
    assert_eq!(state.apply(again()), None);
    assert!(state.entries == before && extra(&state, "a", |extra| extra.ledger.is_some()) && state.page_view.is_some());
    state.apply(Event::Conversation { id: None, runs: vec![], messages: vec![], earlier: None });
    assert!(!state.has_content());
}

#[test]
fn earlier_entries_go_on_top_once_and_outlast_a_reconnection() {
    let latest = || conversation(vec![question("d", 4), question("e", 5)], Some(mark(4)));
    let page = || earlier(vec![question("c", 3)], Some(mark(3)));
    let mut state = fold([latest(), message(question("a", 1))]);
    assert_eq!(rows(&state), ["d", "e"]);
    let cues =
        [page(), earlier(vec![question("b", 2)], Some(mark(2))), page(), latest()].map(|event| state.apply(event));
    assert_eq!(cues, [Some(Reaction::Prepended), Some(Reaction::Prepended), None, None]);
    assert_eq!((rows(&state), &state.earlier), (vec!["b", "c", "d", "e"], &Some(mark(2))));

    // What was loaded no longer joins on to the latest entries.
    state.apply(conversation(vec![question("z", 26)], Some(mark(26))));
    assert_eq!((rows(&state), &state.earlier), (vec!["z"], &Some(mark(26))));
    state.apply(Event::Conversation { id: None, runs: vec![], messages: vec![], earlier: None });
    assert_eq!((state.apply(page()), state.entries.len()), (None, 0));
}

#[test]
fn a_retried_answer_is_the_latest_wherever_it_stands() {
    let mut state = fold([conversation(vec![answer("old", 1, Done), answer("new", 2, Done)], None)]);
    assert_eq!(state.latest().unwrap().id(), &id("new"));
    state.apply(message(answer("old", 1, Running)));
    state.apply(message(answer("old", 1, Done)));
    assert_eq!(state.latest().unwrap().id(), &id("old"));
}

#[test]
fn a_changed_row_goes_into_its_batch_and_one_that_fits_nowhere_is_ignored() {
    use protocol::{Batch, BatchRow, RoutineEvent, RowState};
    let mut state = State::default();
    let batch = Batch { rows: vec![BatchRow::default(); 2], ..Batch::default() };
    state.apply(message(Message::Batch(BatchCard { id: id("b"), batch, ..BatchCard::default() })));
    for (name, index) in [("b", 1), ("b", 2), ("other", 0)] {
        let row = BatchRow { state: RowState::Done, ..BatchRow::default() };
        assert_eq!(state.apply(Event::Routines(RoutineEvent::Row { batch: id(name), index, row })), None);
    }
    let rows = &state.entries[0].content.batch().unwrap().batch.rows;
    assert_eq!(rows.iter().map(|row| row.state).collect::<Vec<_>>(), [RowState::Waiting, RowState::Done]);
}
