//! Copying rows out of a page, part by part, into a table that stays outside the prompts.

use super::deciding::deed;
use super::{Context, Intent, Phase, Prompt, Reply, Run, Thought};
use crate::action::{self, ExtractorReply};
use crate::view::line;
use crate::{prompt, reading};
use protocol::{Purpose, Table, Verb, clip};
use serde::{Deserialize, Serialize};
use text::{tokens, words};

const MAX_COLUMNS: usize = 12;
const MAX_PARTS: usize = 200;
const MAX_ROWS: usize = 10_000;
const MAX_CELL_CHARS: usize = 1_000;
/// The cloud takes this many parts in one call.
const CLOUD_PARTS: usize = 8;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Collection {
    query: String,
    next_part: usize,
    /// The rows that the table had beforehand. Reading a page again does not add them twice.
    held: usize,
}

impl Run {
    pub(super) fn collect(&mut self, query: String, columns: Vec<String>, context: &Context<'_>) {
        let table = self.view.table.get_or_insert_default();
        if table.rows.is_empty() {
            table.columns = columns.iter().take(MAX_COLUMNS).map(|column| line::plain(column, 60)).collect();
        }
        let collection = Collection { query: clip(&query, 200), next_part: 0, held: table.rows.len() };
        self.split_page();
        self.collect_on(collection, context);
    }

    fn columns(&self) -> &[String] {
        self.view.table.as_ref().map_or(&[], |table| &table.columns)
    }

    /// Done once for each look at the page, which serves many calls.
    pub(super) fn split_page(&mut self) {
        let is_address = |word: &String| ["url", "link", "href", "enlace", "lien"].contains(&word.as_str());
        let with_addresses = words::of(&self.columns().join(" ")).iter().any(is_address);
        self.sight.parts = reading::parts(&self.page(), "", with_addresses);
    }

    pub(super) fn extraction(&self, collection: &Collection, context: &Context<'_>) -> Thought {
        let parts = &self.sight.parts;
        let draft = |count: usize| {
            let text: Vec<_> = parts.iter().skip(collection.next_part).take(count).map(String::as_str).collect();
            let opening = format!(
                "Task: {}\n<<<{}\nWanted: {}\nColumns: {}\nText:\n",
                tokens::clip(&self.view.task, 400),
                context.nonce,
                line::quoted(&collection.query, 200),
                serde_json::json!(self.columns()),
            );
            let text = prompt::whole(&opening, &text.join("\n"), context.nonce, "Copy the rows.");
            Prompt { text, schema: action::extractor_schema(self.columns().len(), count) }
        };
        Thought {
            purpose: Purpose::Extract,
            system: prompt::EXTRACTOR,
            is_small: false,
            drafts: vec![draft(1)],
            cloud_draft: context.has_cloud.then(|| draft(CLOUD_PARTS)),
            image: None,
            sources: self.view.sources.clone(),
            escalate: false,
            reply_tokens: 3 * reading::PART_TOKENS as u32,
        }
    }

    pub(super) fn extracted(
        &mut self,
        mut collection: Collection,
        found: ExtractorReply,
        reply: &Reply,
        context: &Context<'_>,
    ) {
        let Table { columns, rows } = self.view.table.get_or_insert_default();
        for row in found.rows {
            let mut row: Vec<_> = row.iter().map(|cell| clip(cell.trim(), MAX_CELL_CHARS)).collect();
            row.resize(columns.len(), String::new());
            let is_new = row != *columns && !rows[..collection.held].contains(&row);
            if is_new && rows.len() < MAX_ROWS && row.iter().any(|cell| !cell.is_empty()) {
                rows.push(row);
            }
        }
        collection.next_part += if reply.to_cloud_draft { CLOUD_PARTS } else { 1 };
        self.collect_on(collection, context);
    }

    fn collect_on(&mut self, collection: Collection, context: &Context<'_>) {
        let parts = self.sight.parts.len();
        let rows = self.view.table.as_ref().map_or(0, |table| table.rows.len());
        let is_at_limit = collection.next_part >= MAX_PARTS || rows >= MAX_ROWS;
        if collection.next_part < parts && !is_at_limit {
            self.phase = Phase::Think(Intent::Collect(collection));
            return;
        }
        self.sight.parts = Vec::new();
        let extent = if collection.next_part < parts {
            "only the start of the page, which is over the limit,"
        } else {
            "the whole page"
        };
        let told = format!("{extent} gave {} new rows", rows - collection.held);
        let step = deed(Verb::Read, "", &self.columns().join(", "));
        self.view.table.take_if(|table| table.rows.is_empty());
        self.note_rows_copied(context);
        self.learned(step, "", &told, context);
    }
}
