//! The texts and files that a run carries by name, so that a model only points at them.

use super::replies::summary;
use super::{Context, Report, Run};
use crate::page::{Page, digest};
use crate::view::line;
use crate::{formatting, text_parts};
use protocol::{ActionError, ActionErrorKind, Labelled, Verb, clip};
use serde::{Deserialize, Serialize};
use text::words;

pub const MAX_KEPT_CHARS: usize = 500_000;
/// The oldest make way for more.
const MAX_TEXTS: usize = 12;
const NAME_CHARS: usize = 120;
/// With one of these, a task may go on to use what it downloads.
const USING: &str = "upload attach read add import enter copy send put fill then summarize summarise tell what how";

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Texts {
    kept: Vec<Kept>,
    /// The files whose text the application is yet to give.
    unread: Vec<String>,
    download: Option<Download>,
    /// The id of the last document that was a file.
    shown: String,
    /// The digests of the forms that were filled in, each with what the user had said by then.
    pub filled: Vec<u64>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Kept {
    pub name: String,
    pub text: String,
    html: Option<String>,
    is_markdown: bool,
    /// It is a file's or a tab's, and no prompt has any of it until a model asks.
    pub is_document: bool,
}

/// A file that the application is to fetch before the next look.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Download {
    pub name: String,
    pub url: String,
}

impl Texts {
    pub fn new(
        previous: Option<&Run>,
        files: &[String],
        documents: &[(String, Labelled)],
        answer: Option<&Labelled>,
        selection: Option<&Labelled>,
    ) -> Self {
        let kept = previous.map(|previous| previous.texts.kept.clone()).unwrap_or_default();
        let mut texts = Self { kept, unread: files.to_vec(), ..Self::default() };
        if let Some(Labelled { value, .. }) = answer {
            texts.keep(Kept { is_markdown: true, ..Kept::new("answer", value) });
        }
        selection.iter().for_each(|selection| texts.keep(Kept::new("selection", &selection.value)));
        documents.iter().for_each(|(name, text)| texts.keep(Kept::document(name, &text.value)));
        texts
    }

    pub fn keep(&mut self, kept: Kept) {
        self.kept.retain(|old| old.name != kept.name);
        self.kept.push(kept);
        self.kept.drain(..self.kept.len().saturating_sub(MAX_TEXTS));
    }

    pub fn get(&self, name: &str) -> Result<&Kept, ActionError> {
        let found = self.kept.iter().find(|kept| words::fold(&kept.name) == words::fold(name));
        found.ok_or_else(|| ActionError::new(ActionErrorKind::NotOffered, "a text of that name"))
    }

    /// The latest file or tab.
    pub fn document(&self) -> Option<&Kept> {
        self.kept.iter().rfind(|kept| kept.is_document)
    }

    pub fn is_empty(&self) -> bool {
        self.kept.is_empty()
    }

    pub fn lines(&self) -> Vec<String> {
        let line = |kept: &Kept| {
            format!("{} ({} characters)", line::quoted(&kept.name, NAME_CHARS), kept.text.chars().count())
        };
        self.kept.iter().map(line).collect()
    }

    pub fn all_mut(&mut self) -> impl Iterator<Item = &mut String> {
        self.kept.iter_mut().flat_map(|kept| kept.html.iter_mut().chain([&mut kept.text]))
    }
}

impl Kept {
    fn new(name: &str, text: &str) -> Self {
        Self { name: clip(name, NAME_CHARS), text: text.to_owned(), ..Self::default() }
    }

    pub fn document(name: &str, text: &str) -> Self {
        let text = match text.char_indices().nth(MAX_KEPT_CHARS) {
            Some((end, _)) => format!("{}\n(The rest is cut off, after {MAX_KEPT_CHARS} characters.)", &text[..end]),
            None => text.to_owned(),
        };
        Self { is_document: true, ..Self::new(name, &text) }
    }

    /// What a rich editor is given.
    pub fn html(&self) -> Option<String> {
        if self.is_markdown { formatting::html_of(&self.text) } else { self.html.clone() }
    }

    fn in_brief(&self) -> String {
        let chars: Vec<_> = self.text.chars().collect();
        let end = String::from_iter(&chars[chars.len().saturating_sub(40)..]);
        format!("kept {} characters, from {} to {}", chars.len(), line::quoted(&self.text, 40), line::quoted(&end, 40))
    }
}

impl Run {
    pub fn wanted_download(&self) -> Option<Download> {
        self.texts.download.clone()
    }

    /// Takes the outcome of [`Self::wanted_download`]. The application keeps the bytes.
    pub fn downloaded(&mut self, result: Result<(), String>) {
        let Some(Download { name, .. }) = self.texts.download.take() else { return };
        match result {
            Ok(()) => {
                self.files.retain(|file| *file != name);
                self.files.push(name.clone());
                self.texts.unread.push(name);
            }
            Err(why) => self.memory.remark(&format!("The file {} cannot be used: {why}.", line::quoted(&name, 80))),
        }
    }

    /// Tells the model of something that the application could not do.
    pub fn remark(&mut self, text: &str) {
        self.memory.remark(&line::plain(text, 200));
    }

    pub fn unread_file(&self) -> Option<String> {
        self.texts.unread.first().cloned()
    }

    /// Takes the text of [`Self::unread_file`], or why it has none. It can be uploaded either way.
    pub fn read_file(&mut self, name: &str, text: Result<String, String>) {
        self.texts.unread.retain(|unread| unread != name);
        match text {
            Ok(text) => self.texts.keep(Kept::document(name, &text)),
            Err(why) => self.remark(&why),
        }
    }

    /// Fetching a file again is a second request, so it is done only where the file may be needed.
    fn may_use_files(&self, context: &Context<'_>) -> bool {
        if let Some(replay) = self.controller.replay() {
            return replay.steps.iter().any(|step| step.verb == Verb::Upload);
        }
        self.controller.is_model() && (self.task(context).says(USING) || !words::is_english(&self.view.task))
    }

    pub(super) fn note_download(&mut self, report: &mut Report, context: &Context<'_>) {
        let Some(name) = report.download.clone().filter(|_| self.may_use_files(context)) else { return };
        let is_allowed = |url: &String| !privacy::SiteRules::new(&context.settings.site_rules).blocks(url);
        let url = report.download_url.take().map(String::from).filter(is_allowed);
        for origin in url.iter().filter_map(|url| privacy::origin_of(url)) {
            self.trail.read(&origin);
            self.view.sources.add(origin);
        }
        self.texts.download = Some(Download { name, url: url.clone().unwrap_or_default() });
        if url.is_none() {
            self.downloaded(Err("it cannot be fetched a second time".to_owned()));
        }
    }

    /// A file that the tab shows is had as a downloaded one is.
    pub(super) fn note_shown_file(&mut self, page: &Page, context: &Context<'_>) {
        let name = page.file_name();
        if page.is_file && self.texts.shown != page.document() && self.may_use_files(context) {
            page.document().clone_into(&mut self.texts.shown);
            let lines: Vec<_> = page.items.iter().map(|item| &*item.name).collect();
            if !lines.is_empty() {
                self.texts.keep(Kept::document(&name, &lines.join("\n")));
            }
            self.texts.download = Some(Download { name, url: page.url.clone() });
        }
    }

    /// Keeps what the page has just returned, and says what that is.
    pub(super) fn keep_passage(&mut self, name: &str) -> Option<String> {
        let passage = self.observation.returned.take()?;
        let html = passage["html"].as_str().map(str::to_owned);
        let kept = Kept { html, ..Kept::new(name, passage["text"].as_str()?) };
        let told = kept.in_brief();
        self.texts.keep(kept);
        Some(told)
    }

    fn text_of_field(&self, reference: u32) -> Result<String, ActionError> {
        let page = self.page();
        match self.item(reference, &page)? {
            field if field.has("cut") => Err(ActionError::new(ActionErrorKind::Failed, "the field's text is too long")),
            field => Ok(field.value.clone()),
        }
    }

    pub(super) fn keep_field(&mut self, name: &str, field: u32, context: &Context<'_>) {
        let step = summary(Verb::Keep, "", name);
        match self.text_of_field(field).map(|text| Kept::new(name, &text)) {
            Ok(kept) => {
                let told = kept.in_brief();
                self.texts.keep(kept);
                self.record_passive_step(step, "", &told, context);
            }
            Err(error) => self.fail_action(step, "", error, context),
        }
    }

    pub(super) fn read_text(&mut self, name: Option<String>, field: Option<u32>, query: &str, context: &Context<'_>) {
        self.batch.clear();
        let name = name.unwrap_or_default();
        let text = field.map_or_else(|| Ok(self.texts.get(&name)?.text.clone()), |field| self.text_of_field(field));
        match text {
            Ok(text) => self.read(text_parts::parts_of_text(&text, query), digest(&(&text, query)), &name, context),
            Err(error) => self.fail_action(summary(Verb::Read, "", &name), "", error, context),
        }
    }
}
