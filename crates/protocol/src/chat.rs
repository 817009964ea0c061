//! A question as it is asked, and the parts of an answer.

use crate::{CaptureId, Provider, Settings, TabId};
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
    /// Each provider's own model, and each chat site that is on.
    pub fn offered(settings: &Settings) -> Vec<Self> {
        let of = |provider: &Provider| match provider {
            Provider::Nano => vec![Self::Nano],
            Provider::Local => vec![Self::Local],
            Provider::Cloud => vec![Self::Cloud(None)],
            Provider::Tab => settings.chat_sites.iter().cloned().map(Self::Tab).collect(),
        };
        let is_offered = |provider: &&Provider| **provider == Provider::Tab || provider.is_offered(settings);
        Provider::VARIANTS.iter().filter(is_offered).flat_map(of).collect()
    }

    /// The one provider that answers, unless that is left to the mode, a council or an agent.
    pub fn provider(&self) -> Option<Provider> {
        match self {
            Self::Auto | Self::Council | Self::Agent(_) => None,
            Self::Nano => Some(Provider::Nano),
            Self::Local => Some(Provider::Local),
            Self::Cloud(_) => Some(Provider::Cloud),
            Self::Tab(_) => Some(Provider::Tab),
        }
    }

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
