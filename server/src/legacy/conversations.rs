//! The kept conversations and their messages.

use super::file::Row;
use super::report::{Outcome, Report};
use super::{CONVERSATIONS, Import, MESSAGES, Owner, id_for};
use crate::extract::decode;
use crate::page_context::{PageContext, image_of};
use crate::routes::{extension_workspace, save_with_context};
use crate::state::now;
use anyhow::Result;
use library::{Body, Conversation, Entry, Recap};
use protocol::bridge::Role;
use protocol::{
    Capture, CaptureId, ConversationId, Domain, Labelled, Mark, Millis, Place, RunId, Sources, UserMessage,
};
use serde_json::Value;
use std::collections::HashMap;

const DEFAULT_TITLE: &str = "Imported conversation";

/// A conversation that takes messages.
struct Kept<'a> {
    owner: &'a Owner,
    id: ConversationId,
    created_at: Millis,
    updated_at: Millis,
    /// The time of the row before, and the time that its message got.
    last: Option<(Millis, Millis)>,
    /// Only for one that this run has made.
    summary: Option<String>,
    sources: Sources,
}

impl Import<'_> {
    pub(super) async fn conversations(&self, report: &mut Report) -> Result<()> {
        let mut kept: HashMap<String, Option<Kept<'_>>> = HashMap::new();
        for row in self.file.rows(CONVERSATIONS)? {
            let outcome = match row.text(&["conversation_id"]) {
                None => Outcome::Skipped("it has no id".to_owned()),
                Some(id) if kept.contains_key(id) => Outcome::Skipped("an earlier row has its id".to_owned()),
                Some(id) => {
                    let (outcome, conversation) = self.conversation(id, &row).await?;
                    kept.insert(id.to_owned(), conversation);
                    outcome
                }
            };
            report.note(CONVERSATIONS, &row, &["conversation_id"], outcome);
        }

        // One at a time, because each may hold a screenshot.
        let mut messages = self.file.table(MESSAGES)?;
        for row in messages.rows()? {
            let row = row?;
            let outcome = match row.text(&["conversation_id"]).and_then(|id| kept.get_mut(id)) {
                None => Outcome::Skipped("its conversation is not in the file".to_owned()),
                Some(None) => Outcome::Skipped("its conversation was skipped".to_owned()),
                Some(Some(conversation)) => self.message(conversation, &row).await?,
            };
            report.note(MESSAGES, &row, &["message_id"], outcome);
        }

        for Kept { owner, id, summary, sources, .. } in kept.into_values().flatten() {
            let Some(text) = summary else { continue };
            // Nothing says how far the summary goes, so it takes the place of no message.
            let through = Mark::default();
            owner.library.set_recap(&id, Labelled::new(Recap { text, through }, sources)).await?;
        }
        Ok(())
    }

    async fn conversation(&self, old_id: &str, row: &Row) -> Result<(Outcome, Option<Kept<'_>>)> {
        if row.flag("is_temporary") == Some(true) {
            return Ok((Outcome::Skipped("it is temporary".to_owned()), None));
        }
        let owner = match self.owner(row) {
            Ok(owner) => owner,
            Err(reason) => return Ok((Outcome::Skipped(reason), None)),
        };
        let mut remarks = Vec::new();
        let created_at = self.file.time(row, "created_at", &mut remarks)?;
        let updated_at = self.file.time(row, "updated_at", &mut remarks)?.or(created_at).unwrap_or_else(now);
        let (id, created_at) = (ConversationId(id_for(CONVERSATIONS, old_id)), created_at.unwrap_or(updated_at));
        let mut kept =
            Kept { owner, id, created_at, updated_at, last: None, summary: None, sources: Sources::default() };
        match owner.earlier(&kept.id.0, Conversation::KIND).await? {
            Some(Outcome::Present) => return Ok((Outcome::Present, Some(kept))),
            Some(skipped) => return Ok((skipped, None)),
            None => {}
        }
        let title = row.text(&["title"]).unwrap_or(DEFAULT_TITLE);
        let workspace = extension_workspace(&owner.library, Domain::Assistant).await?;
        owner.library.begin(&kept.id, title, &Place { workspace, temporary: false }, updated_at).await?;
        owner.library.name(&kept.id, Labelled::own(title.to_owned())).await?;
        kept.summary = row.text(&["summary"]).map(str::to_owned);
        Ok((Outcome::added(&remarks), Some(kept)))
    }

    async fn message(&self, conversation: &mut Kept<'_>, row: &Row) -> Result<Outcome> {
        let role = match row.text(&["role"]).unwrap_or_default().trim().to_lowercase().as_str() {
            "user" => Role::User,
            "assistant" => Role::Assistant,
            other => return Ok(Outcome::Skipped(format!("its role is “{other}”, and not user or assistant"))),
        };
        let Some(text) = row.text(&["content"]) else { return Ok(Outcome::Skipped("it has no content".to_owned())) };
        let mut remarks = Vec::new();
        let written = self.file.time(row, "created_at", &mut remarks)?;
        let written = written.unwrap_or(conversation.last.map_or(conversation.created_at, |(written, _)| written));
        // Messages of one moment keep the order of their rows.
        let at = match conversation.last {
            Some((before, at)) if (before..=at).contains(&written) => at + 1,
            _ => written,
        };
        conversation.last = Some((written, at));

        // An old id may count only within its conversation.
        let old_id = row.text(&["message_id"]).map_or_else(|| format!("row {}", row.number), str::to_owned);
        let id = RunId(id_for(&conversation.id.0, &old_id));
        if let Some(outcome) = conversation.owner.earlier(&id.0, Entry::KIND).await? {
            return Ok(outcome);
        }
        let captures = captures_of(row, &id, at, &mut remarks);
        if captures.is_none() {
            remarks.push("its page_context does not read, and was left out".to_owned());
        }
        let mut message = UserMessage {
            id,
            conversation: conversation.id.clone(),
            at,
            text: text.to_owned(),
            ..UserMessage::default()
        };
        // An answer is labelled with every page that came before it.
        if role == Role::Assistant {
            message.sources = conversation.sources.clone();
        }
        let captures = captures.unwrap_or_default();
        let message =
            save_with_context(&conversation.owner.library, message, role, &captures, conversation.updated_at).await?;
        conversation.sources.absorb(message.sources());
        Ok(Outcome::added(&remarks))
    }
}

/// `None` if the context fails to parse. A fault in a lesser field does not cost the page's text.
fn captures_of(row: &Row, message: &RunId, at: Millis, remarks: &mut Vec<String>) -> Option<Vec<Capture>> {
    let json = decode::<Value>(row.text(&["page_context"]).unwrap_or("null").as_bytes());
    let fields = json.ok().filter(|json| json.is_object() || json.is_null())?;
    let text = |name: &str| match &fields[name] {
        Value::Null => None,
        Value::String(text) => Some(text.clone()),
        other => Some(other.to_string()),
    };
    let mut screenshot = text("screenshot");
    if screenshot.take_if(|url| !url.is_empty() && image_of(url).is_err()).is_some() {
        remarks.push("its screenshot does not read, and was left out".to_owned());
    }
    let context = PageContext {
        url: text("url"),
        title: text("title"),
        content: text("content"),
        screenshot,
        is_multi_tab: text("isMultiTab").map(|flag| flag == "true" || flag == "1"),
        sources: fields["sources"].as_array().cloned(),
        ..PageContext::default()
    };
    let mut captures = context.into_captures(at).ok()?;
    if captures.iter().any(|capture| capture.summary.cut) {
        remarks.push("its page is longer than a page_context may be, and was cut".to_owned());
    }
    for (index, capture) in captures.iter_mut().enumerate() {
        capture.summary.id = CaptureId(id_for(&message.0, &format!("capture {index}")));
    }
    Some(captures)
}
