//! The whole library as one JSON document, and one conversation as Markdown, each sent in pieces.

use crate::conversations::TEMPORARY;
use crate::library::SCAN_PAGE;
use crate::{Body, Conversation, Error, Library, Record, Store, StoreError, markdown};
use protocol::{ConversationId, ErrorCode, LedgerEntry, LibraryEvent};
use std::collections::BTreeSet;
use std::mem;

pub(crate) const FORMAT: &str = "shannon-library";
pub(crate) const FORMAT_VERSION: u64 = 1;
const PIECE_BYTES: usize = 1024 * 1024;

impl<S: Store> Library<S> {
    /// Every record that is not deleted, temporary or in the trash, one a line. Changes wait, so that it is whole.
    pub(crate) async fn export(&self, emit: &mut impl FnMut(LibraryEvent)) -> Result<(), StoreError> {
        let _turn = self.turn.lock().await;
        let hidden = self.hidden().await?;
        let is_wanted = |record: &Record| {
            record.is_live() && !record.is_opaque() && !hidden.contains(&record.id) && !hidden.contains(&record.parent)
        };
        let mut file = Pieces::new(format!("{FORMAT}.json"), "application/json", emit);
        file.push(&format!(r#"{{"format":"{FORMAT}","version":{FORMAT_VERSION},"records":["#));
        let mut separator = "\n";
        let mut next = Some(String::new());
        while let Some(after) = next {
            let records = self.store.scan(&after, SCAN_PAGE).await?;
            for record in &records {
                if !is_wanted(record) || self.is_stray_ledger(record).await? {
                    continue;
                }
                file.push(mem::replace(&mut separator, ",\n"));
                file.push(&serde_json::to_string(record).expect("a record is plain JSON"));
            }
            next = records.get(SCAN_PAGE - 1).map(|last| last.id.clone());
        }
        file.push("\n]}\n");
        file.finish();
        Ok(())
    }

    pub(crate) async fn export_conversation(
        &self,
        id: &ConversationId,
        emit: &mut impl FnMut(LibraryEvent),
    ) -> Result<(), Error> {
        let Conversation { title, .. } = self.conversation(id).await?.ok_or(ErrorCode::NotFound)?;
        let (entries, _) = self.entries(id, None, usize::MAX).await?;
        let mut file = Pieces::new(markdown::file_name(&title), "text/markdown", emit);
        file.push(&markdown::document(&title, &entries));
        file.finish();
        Ok(())
    }

    /// Whether it is part of the ledger of something that the library lacks, such as a capture yet to be asked about.
    async fn is_stray_ledger(&self, record: &Record) -> Result<bool, StoreError> {
        if record.kind != LedgerEntry::KIND {
            return Ok(false);
        }
        let [owner] = self.held([record.parent.as_str()]).await?;
        Ok(!owner.is_some_and(|owner| owner.is_live()))
    }

    /// The ids of all that is temporary or in the trash.
    async fn hidden(&self) -> Result<BTreeSet<String>, StoreError> {
        let tree = self.tree().await?;
        let mut hidden = BTreeSet::new();
        for parent in tree.trashed().into_iter().chain([TEMPORARY]) {
            hidden.insert(parent.to_owned());
            for conversation in self.all::<Conversation>(Some(parent)).await? {
                hidden.extend(self.owned_records(&conversation.id).await?.into_iter().map(|record| record.id));
                hidden.insert(conversation.id);
            }
        }
        Ok(hidden)
    }
}

struct Pieces<'a, F> {
    name: String,
    mime_type: &'static str,
    unsent: String,
    is_first: bool,
    emit: &'a mut F,
}

impl<'a, F: FnMut(LibraryEvent)> Pieces<'a, F> {
    fn new(name: String, mime_type: &'static str, emit: &'a mut F) -> Self {
        Self { name, mime_type, unsent: String::new(), is_first: true, emit }
    }

    fn push(&mut self, mut text: &str) {
        while self.unsent.len() + text.len() > PIECE_BYTES {
            let (fitting, rest) = text.split_at(text.floor_char_boundary(PIECE_BYTES - self.unsent.len()));
            self.unsent += fitting;
            self.send(false);
            text = rest;
        }
        self.unsent += text;
    }

    fn finish(mut self) {
        self.send(true);
    }

    fn send(&mut self, last: bool) {
        let (name, mime_type) = (self.name.clone(), self.mime_type.to_owned());
        let (text, first) = (mem::take(&mut self.unsent), mem::take(&mut self.is_first));
        (self.emit)(LibraryEvent::FilePart { name, mime_type, text, first, last });
    }
}
