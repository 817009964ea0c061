//! A chat's messages, as the panel shows them and the library keeps them.

use crate::bridge::Role;
use crate::{
    CaptureId, CaptureSummary, ConversationId, Millis, Provider, RouteError, RunId, RunState, Sources, Spent, TabId,
};
use serde::{Deserialize, Serialize};
use std::fmt;
use strum::{IntoStaticStr, VariantArray};

pub const MAX_QUESTION_CHARS: usize = 32_000;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Question {
    /// As typed. A leading `/name` stands for the saved prompt of that name.
    pub text: String,
    /// The page to read, unless it is attached already.
    pub tab: Option<TabId>,
    /// Without one, the settings decide.
    pub choice: Option<Choice>,
    pub mentions: Vec<Mention>,
    /// Whether the selection of the last [`Event::Compose`](crate::Event::Compose) goes along.
    pub with_selection: bool,
}

/// Who is to answer. The text form is `auto`, `nano`, `local`, `cloud`, `browser:SITE`, `council`, `agent:ID`, or the name of a Gemini model.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub enum Choice {
    #[default]
    Auto,
    Nano,
    /// The local model of the settings.
    Local,
    /// The named cloud model, or the one in the settings.
    Cloud(Option<String>),
    Tab(String),
    Council,
    Agent(String),
}

impl Choice {
    pub fn parse(text: &str) -> Self {
        match text.trim() {
            "" | "auto" => Self::Auto,
            "nano" => Self::Nano,
            "local" => Self::Local,
            "cloud" => Self::Cloud(None),
            "council" => Self::Council,
            text => match text.split_once(':') {
                Some(("agent", id)) => Self::Agent(id.to_owned()),
                Some(("browser", site)) => Self::Tab(site.to_owned()),
                _ => Self::Cloud(Some(text.to_owned())),
            },
        }
    }
}

impl From<String> for Choice {
    fn from(text: String) -> Self {
        Self::parse(&text)
    }
}

impl From<&str> for Choice {
    fn from(text: &str) -> Self {
        Self::parse(text)
    }
}

impl From<Choice> for String {
    fn from(choice: Choice) -> Self {
        choice.to_string()
    }
}

impl fmt::Display for Choice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Auto => f.write_str("auto"),
            Self::Nano => f.write_str("nano"),
            Self::Local => f.write_str("local"),
            Self::Cloud(model) => f.write_str(model.as_deref().unwrap_or("cloud")),
            Self::Tab(site) => write!(f, "browser:{site}"),
            Self::Council => f.write_str("council"),
            Self::Agent(id) => write!(f, "agent:{id}"),
        }
    }
}

/// A memory or a conversation that a question names with `@`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mention {
    pub kind: MentionKind,
    pub id: String,
    pub label: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum MentionKind {
    Memory,
    Conversation,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Message {
    /// Of the same kind as a run's, because both are entries of a conversation and both have a ledger.
    pub id: RunId,
    pub conversation: ConversationId,
    pub at: Millis,
    pub role: Role,
    /// Plain text from the user, Markdown from a model.
    pub text: String,
    /// An answer is running, done, failed or cancelled, or paused when a restart cut it off.
    pub state: RunState,
    /// The labels of the text.
    pub sources: Sources,

    /// A question's context.
    pub context: Vec<CaptureSummary>,
    pub mentions: Vec<Mention>,

    /// The question that an answer is to.
    pub question: Option<RunId>,
    /// Who was asked.
    pub choice: Choice,
    /// The name of the agent, if one was asked.
    pub agent: Option<String>,
    pub provider: Option<Provider>,
    #[serde(rename = "headway")]
    pub progress: Option<AnswerProgress>,
    /// The passages that the text cites as `[1]`.
    pub citations: Vec<Citation>,
    /// How much of the context the answer rests on, when that is not all of it at once.
    pub coverage: Option<Coverage>,
    pub memories: Vec<Recalled>,
    /// A statement of the user's that they may want remembered.
    pub suggestion: Option<String>,
    pub tldr: Option<String>,
    /// Why each route to a model failed.
    pub failures: Vec<RouteError>,
    /// Why the context could not be read.
    pub refusal: Option<(crate::ErrorCode, String)>,
    /// Why the page that was to go along is missing from an answer that was given all the same.
    pub unread: Option<crate::ErrorCode>,
    /// What the user attached that the answer does not rest on.
    pub omissions: Vec<Omission>,
    /// The finished answers that this one is in the place of, the oldest first.
    pub earlier: Vec<Message>,
    pub spent: Vec<Spent>,
    /// How a council came to this answer.
    pub council: Option<Box<crate::Council>>,
    /// The message is the card of a batch, or of a workflow.
    pub batch: Option<Box<crate::Batch>>,
    pub workflow: Option<Box<crate::WorkflowRun>>,
}

impl Default for Message {
    fn default() -> Self {
        Self {
            id: RunId::default(),
            conversation: ConversationId::default(),
            at: 0,
            role: Role::User,
            text: String::new(),
            state: RunState::Done,
            sources: Sources::default(),
            context: Vec::new(),
            mentions: Vec::new(),
            question: None,
            choice: Choice::Auto,
            agent: None,
            provider: None,
            progress: None,
            citations: Vec::new(),
            coverage: None,
            memories: Vec::new(),
            suggestion: None,
            tldr: None,
            failures: Vec::new(),
            refusal: None,
            unread: None,
            omissions: Vec::new(),
            earlier: Vec::new(),
            spent: Vec::new(),
            council: None,
            batch: None,
            workflow: None,
        }
    }
}

impl Message {
    /// Marks it as cut off, if it was running.
    pub fn pause(&mut self) {
        if self.state == RunState::Running {
            (self.state, self.progress) = (RunState::Paused, None);
        }
    }

    /// The answer that counts: this one, or while it is unfinished, the last that was finished.
    pub fn standing(&self) -> &Self {
        self.earlier.last().filter(|_| self.state != RunState::Done).unwrap_or(self)
    }

    /// A source of this answer, or of the earlier one with this index.
    pub fn citation(&self, version: Option<usize>, number: u32) -> Option<&Citation> {
        let answer = version.and_then(|at| self.earlier.get(at)).unwrap_or(self);
        answer.citations.iter().find(|citation| citation.number == number)
    }

    /// Its earlier answers and, if it is finished, itself.
    pub fn versions(&self) -> Vec<Self> {
        let own = Self { earlier: Vec::new(), spent: Vec::new(), ..self.clone() };
        self.earlier.iter().cloned().chain((self.state == RunState::Done).then_some(own)).collect()
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "what", rename_all = "snake_case")]
pub enum Omission {
    /// All after its first `chars` characters.
    Rest {
        title: String,
        chars: u32,
    },
    Pages {
        title: String,
        pages: Vec<u32>,
    },
    /// All of an earlier question's attachment.
    Whole {
        title: String,
        capture: CaptureId,
    },
}

/// What a running answer is busy with. `total` is 0 when it is not known.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct AnswerProgress {
    pub stage: Stage,
    pub done: u32,
    pub total: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Stage {
    Capturing,
    /// `done` screenshots have been read.
    Transcribing,
    /// `done` of `total` parts have been read.
    Reading,
    Answering,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "by", rename_all = "snake_case")]
pub enum Coverage {
    /// The best `used` of `total` passages.
    Passages { used: u32, total: u32 },
    /// All of it, in `total` parts.
    Parts { total: u32 },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Citation {
    pub number: u32,
    pub capture: CaptureId,
    pub title: String,
    /// The passage, exactly as it stands in the capture.
    pub text: String,
}

/// A memory as it read when a prompt was given it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Recalled {
    pub id: String,
    pub statement: String,
}
