//! Masks the passwords, card numbers and codes that the first release stored with tasks, titles, ledgers and batches.

use crate::library::SCAN_PAGE;
use crate::{Body, Conversation, Entry, Kind, Library, Record, Store, StoreError, parts};
use privacy::written::{self, MASK};
use privacy::{Spellings, numbers};
use protocol::{Batch, LedgerEntry, Mark, Message};
use serde_json::Value;
use std::collections::BTreeSet;

/// The fields that hold ids, labels and pictures, which a value could match only by chance.
const NOT_TEXT: [&str; 9] =
    ["id", "conversation", "run", "question", "capture", "routine", "sources", "images", "data"];

/// The private values that are written in stored tasks and replies.
pub struct StoredValues(Vec<Spellings>);

impl StoredValues {
    pub fn mask(&self, body: &mut Value) {
        mask_all(body, &self.0);
    }
}

impl<S: Store> Library<S> {
    pub async fn private_values(&self) -> Result<StoredValues, StoreError> {
        let mut values = BTreeSet::new();
        for kind in [Entry::KIND, LedgerEntry::KIND] {
            let mut before = None;
            while let Some(records) = self.next_page(kind, &mut before).await? {
                for text in records.iter().filter_map(users_words) {
                    let found = written::find(&text).into_iter().map(|(range, _)| text[range].to_owned());
                    values.extend(found.filter(|value| written::is_distinct(value)));
                }
            }
        }
        Ok(StoredValues(values.iter().filter_map(|value| Spellings::of(value)).collect()))
    }

    /// Gives whether it changed any record. Doing it again changes none.
    pub async fn mask_private_values(&self, StoredValues(values): &StoredValues) -> Result<bool, StoreError> {
        let mut has_changed = false;
        for kind in [Entry::KIND, LedgerEntry::KIND, Conversation::KIND] {
            let mut before = None;
            loop {
                let _turn = self.turn.lock().await;
                let Some(records) = self.next_page(kind, &mut before).await? else { break };
                let changed: Vec<_> = records.into_iter().filter_map(|record| self.masked(record, values)).collect();
                has_changed |= !changed.is_empty();
                self.write(changed).await?;
            }
        }
        Ok(has_changed)
    }

    async fn next_page(&self, kind: Kind, before: &mut Option<Mark>) -> Result<Option<Vec<Record>>, StoreError> {
        let records = self.store.page(kind, None, before.as_ref(), SCAN_PAGE).await?;
        *before = records.last().map(Record::mark);
        Ok(before.is_some().then_some(records))
    }

    /// The record's next revision, if it has something to mask.
    fn masked(&self, record: Record, values: &[Spellings]) -> Option<Record> {
        let mut body = record.body.clone().filter(|_| !record.is_newer())?;
        if let Some(words) = users_words(&record) {
            let field = if record.kind == Entry::KIND { "task" } else { "text" };
            body[field] = body[field].as_str()?.replace(&words, &written::masked(&words)).into();
        }
        if let Some(title) = body["title"].as_str().filter(|_| record.kind == Conversation::KIND) {
            body["title"] = written::masked(title).into();
        }
        // An unfinished batch still needs its values, and masks them itself when it goes on.
        if let Some(Entry::Message(Message::Batch(mut card))) = record.read()
            && card.state.is_over()
            && mask_batch(&mut card.batch)
        {
            body["batch"] = serde_json::json!(card.batch);
        }
        mask_all(&mut body, values);
        let before = parts::split(&record);
        (Some(&body) != record.body.as_ref())
            .then(|| parts::dated(self.stamp(Record { body: Some(body), ..record }), before))
    }
}

/// A run's task, or the part of a ledger's prompt that holds the task and the replies.
fn users_words(record: &Record) -> Option<String> {
    match (record.read::<Entry>(), record.read::<LedgerEntry>()) {
        (Some(Entry::Run(run)), _) => Some(run.task),
        (_, Some(entry)) => Some(entry.text.split_once("\n\nTask: ")?.1.split("\n<<<").next()?.to_owned()),
        _ => None,
    }
    .filter(|words| !words.is_empty())
}

fn mask_batch(batch: &mut Batch) -> bool {
    let before = batch.rows.clone();
    let is_private: Vec<_> = batch.columns.iter().map(|column| written::kind_of_label(column).is_some()).collect();
    for (value, is_private) in batch.rows.iter_mut().flat_map(|row| row.values.iter_mut().zip(&is_private)) {
        if !value.is_empty()
            && (*is_private || numbers::find(value).iter().any(|(_, kind)| *kind == numbers::Kind::Card))
        {
            MASK.clone_into(value);
        }
    }
    batch.rows != before
}

fn mask_all(body: &mut Value, values: &[Spellings]) {
    match body {
        Value::String(text) => values.iter().for_each(|value| value.replace(text, MASK)),
        Value::Array(items) => items.iter_mut().for_each(|item| mask_all(item, values)),
        Value::Object(fields) => {
            let texts = fields.iter_mut().filter(|(name, _)| !NOT_TEXT.contains(&name.as_str()));
            texts.for_each(|(_, field)| mask_all(field, values));
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}
