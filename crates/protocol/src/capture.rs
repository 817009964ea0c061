//! Context for a question: what was taken from a page, a selection or a file.

use crate::{Attachment, CaptureId, Image, Millis, Sources, TabId};
use serde::{Deserialize, Serialize};
use strum::{IntoStaticStr, VariantArray};

pub const MAX_IMAGES: usize = 5;
pub const MAX_CAPTURES: usize = 20;
/// More of one page or file is not kept, and the capture says so.
pub const MAX_CAPTURE_CHARS: usize = 2_000_000;
pub const VIEWER_PAGE_CHARS: usize = 4_000;

/// What to capture.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "from", rename_all = "snake_case")]
pub enum Source {
    Tab { tab: TabId },
    Selection { tab: TabId },
    Screenshot { tab: TabId },
    File(Attachment),
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Capture {
    #[serde(flatten)]
    pub summary: CaptureSummary,
    pub text: String,
    pub image: Option<Image>,
    pub sources: Sources,
}

/// A capture without its content, for a pill.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct CaptureSummary {
    pub id: CaptureId,
    pub method: Method,
    /// The page's title or the file's name.
    pub title: String,
    /// Empty for a file.
    pub url: String,
    pub tab: Option<TabId>,
    pub at: Millis,
    pub chars: u32,
    /// The source goes on past what was kept.
    pub cut: bool,
    /// The numbers of a PDF's pages that are pictures.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unread_pages: Vec<u32>,
    /// While it is being captured: the screenshots read so far, which is 0 for any other work.
    pub pending: Option<u32>,
}

/// How a capture was made.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Method {
    Article,
    #[default]
    WholeText,
    /// A model read it from screenshots.
    Vision,
    Pdf,
    Selection,
    Screenshot,
    Image,
    TextFile,
    /// A word processor's, spreadsheet's or presentation's file.
    Document,
}

/// What the reader makes of a file.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FileText {
    pub method: Method,
    pub text: String,
    pub unread_pages: Vec<u32>,
}

/// Why a file cannot be read.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum FileError {
    /// It opens only with a password.
    Encrypted,
    Damaged,
    /// It holds only pictures, as a scan does.
    NoText,
    Empty,
    UnknownKind,
    /// The job ran out of time.
    Slow,
    /// The reader panicked, or could not be started.
    Failed,
}

impl Method {
    pub fn is_picture(self) -> bool {
        matches!(self, Self::Screenshot | Self::Image)
    }
}

/// One page of a capture, for the viewer.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct CapturePage {
    pub summary: CaptureSummary,
    /// Counted from 0. [`CapturePage::ALL`] holds the whole text, for copying.
    pub page: u32,
    pub pages: u32,
    pub text: String,
    pub image: Option<Image>,
    /// A stretch of `text` to highlight.
    pub highlight: Option<String>,
}

impl CapturePage {
    pub const ALL: u32 = u32::MAX;
}
