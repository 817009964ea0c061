//! The pipeline between a library in memory and scripted models, and the `check` of all that a turn asked of them.

use crate::script::{Act, Asked, Script};
use futures::channel::mpsc;
use futures::executor::block_on;
use library::{Conversation, Library, MemoryStore};
use protocol::{
    AssistantMessage, Capture, CaptureId, CaptureSummary, ConversationId, LibraryCommand, Millis, ModelErrorKind,
    Purpose, RunId, RunState, SeatId, SeatOrder, Settings, Sources, UserMessage,
};
use shannon_assistant::{AnswerObserver, Assistant, Turn, council};
use std::cell::{Cell, RefCell};
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Wake, Waker};

pub const FILLER: &str = "The harbour master walked along the quay and wrote down the height of the water. ";
/// The paragraphs of a page of 17,000 words.
pub const LONG: usize = 230;

pub struct Scene {
    pub library: Library<MemoryStore>,
    pub models: Script,
    pub settings: Settings,
    /// A stored secret, whose name is `pin`.
    pub secret: Option<&'static str>,
    /// Where the next question is asked.
    pub conversation: ConversationId,
    /// It moves on at each use, and so gives ids and nonces too.
    clock: Cell<Millis>,
}

pub struct Outcome {
    pub answer: AssistantMessage,
    pub calls: Vec<Asked>,
    /// The turn at each `changed`, as another process would read it.
    pub saves: Vec<Turn>,
}

impl Scene {
    /// Nano alone answers, unless the test changes `models.auto` or asks for another by name.
    pub fn new(reply: impl Fn(&Asked) -> Act + 'static) -> Self {
        Self {
            library: block_on(Library::open(MemoryStore::default(), "device".to_owned())).unwrap(),
            models: Script::new(reply),
            settings: Settings::default(),
            secret: None,
            conversation: ConversationId("talk".to_owned()),
            clock: Cell::new(0),
        }
    }

    pub fn ask(&self, text: &str, pages: &[Capture]) -> Outcome {
        self.run(self.begin(&self.question(text, pages), "auto"))
    }

    /// Files the pages, and gives a question about them that is not saved yet.
    pub fn question(&self, text: &str, pages: &[Capture]) -> UserMessage {
        let at = self.tick();
        let (id, conversation) = (RunId(format!("question-{at}")), self.conversation.clone());
        let mut question = UserMessage { id, conversation, at, text: text.to_owned(), ..UserMessage::default() };
        for page in pages {
            block_on(self.library.save_capture(&self.conversation, page)).unwrap();
            question.sources.absorb(&page.sources);
            question.context.push(page.summary.clone());
        }
        question
    }

    /// Saves the question, and gives the turn that is to answer it.
    pub fn begin(&self, question: &UserMessage, choice: &str) -> Turn {
        block_on(self.library.save_message(&question.clone().into(), question.at)).unwrap();
        let answer = AssistantMessage {
            id: RunId(format!("answer-{}", question.at)),
            conversation: question.conversation.clone(),
            at: question.at + 1,
            question: Some(question.id.clone()),
            choice: choice.into(),
            ..AssistantMessage::default()
        };
        Turn::new(answer, None)
    }

    pub fn run(&self, turn: Turn) -> Outcome {
        self.run_with(turn, Vec::new())
    }

    /// Runs the turn to its end and saves its answer. Each time that all its calls hang, the user gives an order.
    pub fn run_with(&self, turn: Turn, orders: Vec<(SeatId, SeatOrder)>) -> Outcome {
        let watcher = Watcher::new(self, turn);
        let (assistant, (nudge, seat_changes)) = (watcher.assistant(), mpsc::unbounded());
        let woken = Arc::new(Woken::default());
        let waker = Waker::from(Arc::clone(&woken));
        let mut orders = orders.into_iter();
        let mut work = pin!(assistant.answer(seat_changes));
        while work.as_mut().poll(&mut Context::from_waker(&waker)).is_pending() {
            if !woken.0.swap(false, Ordering::Relaxed) {
                let (seat, order) = orders.next().expect("the turn waits for something that will never happen");
                council::apply_order(watcher.turn.borrow_mut().answer.council.as_deref_mut().unwrap(), seat, order)
                    .unwrap();
                nudge.unbounded_send(()).unwrap();
            }
        }
        assert_eq!(orders.next(), None, "the turn ended before this order");
        let answer = watcher.turn.borrow().answer.clone();
        block_on(self.library.save_message(&answer.clone().into(), answer.at)).unwrap();
        Outcome { answer, calls: self.models.calls.take(), saves: watcher.saves.take() }
    }

    /// Writes the TL;DR and the title, as follows a finished answer.
    pub fn chores(&self, answer: &AssistantMessage) -> Outcome {
        let watcher = Watcher::new(self, Turn::new(answer.clone(), None));
        let tldr = block_on(watcher.assistant().write_tldr());
        block_on(watcher.assistant().write_title());
        Outcome {
            answer: AssistantMessage { tldr, ..answer.clone() },
            calls: self.models.calls.take(),
            saves: Vec::new(),
        }
    }

    /// `id` is that of the record that the command may make.
    pub fn handle_command(&self, id: &str, command: LibraryCommand) {
        block_on(self.library.handle_command(command, self.tick(), id, &mut drop)).unwrap();
    }

    pub fn record(&self) -> Conversation {
        block_on(self.library.conversation(&self.conversation)).unwrap().unwrap()
    }

    fn tick(&self) -> Millis {
        self.clock.set(self.clock.get() + 10);
        self.clock.get()
    }
}

impl Outcome {
    /// Compares how the turn ended, and every call that it made.
    #[track_caller]
    pub fn check(self, state: RunState, expected: &[&str]) -> Self {
        assert_eq!(self.calls.iter().map(Asked::line).collect::<Vec<_>>(), expected);
        assert_eq!((self.answer.state, self.answer.progress), (state, None), "{:?}", self.answer.failures);
        self
    }

    pub fn last(&self) -> &Asked {
        self.calls.last().expect("no model was asked")
    }

    pub fn of(&self, purpose: Purpose) -> Vec<&Asked> {
        self.calls.iter().filter(|call| call.purpose == purpose).collect()
    }

    /// The number of each cited passage of a [`log`].
    pub fn cited(&self) -> Vec<u32> {
        let day = |text: &str| text.strip_prefix("Day ")?.split('.').next()?.parse().ok();
        self.answer.citations.iter().map(|citation| day(&citation.text).unwrap_or(citation.number)).collect()
    }
}

/// A page at `https://HOST/log`.
pub fn page(host: &str, text: impl Into<String>) -> Capture {
    let (id, title, url) = (CaptureId(host.to_owned()), format!("Log of {host}"), format!("https://{host}/log"));
    let summary = CaptureSummary { id, title, url, ..CaptureSummary::default() };
    Capture { summary, text: text.into(), image: None, sources: origin(host) }
}

pub fn origin(host: &str) -> Sources {
    Sources::of(format!("https://{host}"))
}

/// Paragraphs that each make one passage. Each begins with `Day N.`, where N is the passage's number.
pub fn log(paragraphs: usize) -> String {
    (1..=paragraphs).map(|day| format!("Day {day}. {}\n", FILLER.repeat(5).trim_end())).collect()
}

#[track_caller]
pub fn assert_has(text: &str, wanted: &str) {
    assert!(text.contains(wanted), "{wanted:?} is not in:\n{text}");
}

#[track_caller]
pub fn assert_lacks(text: &str, unwanted: &str) {
    assert!(!text.contains(unwanted), "{unwanted:?} is in:\n{text}");
}

struct Watcher<'a> {
    scene: &'a Scene,
    turn: RefCell<Turn>,
    saves: RefCell<Vec<Turn>>,
}

impl<'a> Watcher<'a> {
    fn new(scene: &'a Scene, turn: Turn) -> Self {
        Self { scene, turn: RefCell::new(turn), saves: RefCell::default() }
    }

    fn assistant(&self) -> Assistant<'_, MemoryStore, Script, Self> {
        let Scene { library, models, settings, .. } = self.scene;
        Assistant { library, models, observer: self, settings, turn: &self.turn }
    }
}

impl AnswerObserver for Watcher<'_> {
    fn nonce(&self) -> String {
        format!("n{}x", self.scene.tick())
    }

    fn stream(&self, text: &str) {
        assert_eq!(text, self.turn.borrow().answer.text, "a stop would keep other words than those shown");
    }

    fn retrying(&self, _: Millis, because: ModelErrorKind) {
        panic!("no scripted model waits for {because:?}");
    }

    fn scrub(&self, text: &mut String) {
        if let Some(secret) = self.scene.secret {
            *text = text.replace(secret, "{{pin}}");
        }
    }

    async fn changed(&self) {
        let saved = serde_json::to_string(&*self.turn.borrow()).unwrap();
        self.saves.borrow_mut().push(serde_json::from_str(&saved).unwrap());
    }
}

#[derive(Default)]
struct Woken(AtomicBool);

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Ordering::Relaxed);
    }
}
