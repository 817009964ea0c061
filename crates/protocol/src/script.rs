//! Page scripts: the user's own JavaScript for the pages that match.

use crate::{Attachment, RouteError, Sources, TabId};
use serde::{Deserialize, Serialize};
use strum::{IntoStaticStr, VariantArray};

pub const MAX_SCRIPT_CHARS: usize = 500_000;
/// Room for the longest script in UTF-16.
pub const MAX_SCRIPT_FILE_BYTES: usize = 2 * 1024 * 1024;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct PageScript {
    pub id: String,
    pub name: String,
    pub description: String,
    /// One that is off cannot be run in any way.
    pub enabled: bool,
    pub script_type: ScriptType,
    pub run_at: RunAt,
    /// Match patterns and globs. It applies where one of `matches` fits and none of `excludes` does.
    pub matches: Vec<String>,
    pub excludes: Vec<String>,
    pub code: String,
    /// The other lines of its `.user.js` header, such as `@version 2`, kept for export.
    pub header: Vec<String>,
    /// Those of them that ask for something Shannon does not do.
    pub unsupported: Vec<String>,
    /// A model wrote it, and the user has not yet agreed to its code.
    pub needs_review: bool,
    /// The labels of the page that a model wrote it from.
    pub sources: Sources,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ScriptType {
    #[default]
    OnLoad,
    OnDemand,
}

/// How far a page has loaded when a script runs, in Chrome's words.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr, VariantArray)]
pub enum RunAt {
    #[serde(rename = "document_start")]
    #[strum(serialize = "document_start")]
    Start,
    #[serde(rename = "document_end")]
    #[strum(serialize = "document_end")]
    End,
    #[default]
    #[serde(rename = "document_idle")]
    #[strum(serialize = "document_idle")]
    Idle,
}

/// A syntax error, or something that a script threw.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct SyntaxError {
    pub message: String,
    /// Both count from 1, and are 0 when they are not known.
    pub line: u32,
    pub column: u32,
}

/// How the scripts stand on one tab's page.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct ScriptSurvey {
    /// Chrome's own switch for user scripts is on.
    pub is_allowed: bool,
    /// A site rule keeps every script off the page.
    pub is_blocked: bool,
    /// The ids of the scripts whose patterns fit, whether they are on or off.
    pub applying: Vec<String>,
    pub ran: Vec<String>,
    /// Each under its script's id, which is empty when the error does not show whose it is.
    pub thrown: Vec<(String, SyntaxError)>,
    /// A model is writing a script for this window.
    pub is_writing: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "do", rename_all = "snake_case")]
pub enum ScriptCommand {
    /// Asks about a tab, or the window's active one.
    Survey {
        #[serde(default)]
        tab: Option<TabId>,
    },
    /// Asks for a script with its code.
    Open {
        id: String,
    },
    /// Adds or replaces a script. This is also how the user agrees to one that a model wrote.
    Save {
        script: Box<PageScript>,
    },
    Toggle {
        id: String,
        enabled: bool,
    },
    Delete {
        id: String,
    },
    /// Runs a script now, in a tab or the window's active one.
    Run {
        id: String,
        #[serde(default)]
        tab: Option<TabId>,
    },
    Import {
        file: Attachment,
    },
    Export {
        id: String,
    },
    /// Has a model write a script for a tab, or the window's active one. It is kept switched off.
    Generate {
        request: String,
        #[serde(default)]
        tab: Option<TabId>,
    },
    StopGenerating,
    /// Opens the page that has Chrome's switch for user scripts.
    ShowSwitch,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "is", rename_all = "snake_case")]
pub enum ScriptEvent {
    /// Every script, by name and without its code.
    List {
        scripts: Vec<PageScript>,
    },
    Survey(ScriptSurvey),
    Opened {
        script: Box<PageScript>,
    },
    Saved {
        id: String,
    },
    /// The script was not saved, because its code does not parse.
    Unparsed {
        id: String,
        fault: SyntaxError,
    },
    Imported {
        name: String,
    },
    Exported {
        name: String,
        text: String,
    },
    /// A model is at work. `is_repairing` marks the second try, after a syntax error.
    Writing {
        request: String,
        #[serde(rename = "is_mending")]
        is_repairing: bool,
    },
    /// `fault` is a syntax error that the second try did not fix.
    Written {
        script: Box<PageScript>,
        fault: Option<SyntaxError>,
    },
    /// With no failures, it was stopped or refused.
    Unwritten {
        failures: Vec<RouteError>,
    },
}
