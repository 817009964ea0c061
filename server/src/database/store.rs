//! One user's records as a [`Store`]. Every statement here names the user, and no other code reads these tables.

use super::{Database, UserId, signed};
use library::{Change, Kind, Record, Store, StoreError, Write};
use protocol::Mark;
use rusqlite::Params;
use serde_json::json;

const GET: &str = "SELECT r.id, r.at, r.json FROM json_each(?2) AS wanted \
    LEFT JOIN records AS r ON r.user = ?1 AND r.id = wanted.value ORDER BY wanted.key";
const LIST: &str = "SELECT id, at, json FROM records INDEXED BY records_by_family \
    WHERE user = ? AND kind = ? AND parent = ? ORDER BY at, id";
const PAGE_OF_KIND: &str = "SELECT id, at, json FROM records \
    WHERE user = ?1 AND kind = ?2 AND is_live = 1 AND (at, id) < (?3, ?4) ORDER BY at DESC, id DESC LIMIT ?5";
const PAGE_OF_FAMILY: &str = "SELECT id, at, json FROM records INDEXED BY records_by_family \
    WHERE user = ?1 AND kind = ?2 AND parent = ?6 AND is_live = 1 AND (at, id) < (?3, ?4) \
    ORDER BY at DESC, id DESC LIMIT ?5";
const SCAN: &str = "SELECT id, at, json FROM records WHERE user = ? AND id > ? ORDER BY id LIMIT ?";
const POSTINGS: &str = "SELECT at, id FROM words WHERE user = ? AND word = ? AND (at, id) <= (?, ?) \
    ORDER BY at DESC, id DESC LIMIT ?";
/// Jumps from each word to the next, where DISTINCT would read all of a word's rows.
const WORDS: &str = "WITH RECURSIVE found (word) AS ( \
        SELECT min(word) FROM words WHERE user = ?1 AND word >= ?2 \
        UNION ALL \
        SELECT (SELECT min(word) FROM words WHERE user = ?1 AND word > found.word) FROM found WHERE found.word < ?3 \
        LIMIT ?4) \
    SELECT word FROM found WHERE word < ?3";
const CLOCK: &str = "SELECT clock FROM users WHERE id = ?";
const CHANGES: &str = "SELECT change, id FROM records WHERE user = ? AND change > ? ORDER BY change LIMIT ?";
const COUNT_AMONG: &str = "SELECT count(*) FROM records INDEXED BY records_by_family \
    WHERE user = ? AND kind = ? AND parent IN (SELECT value FROM json_each(?)) AND is_live = 1";
const PAGE_AMONG: &str = "SELECT id, at, json FROM records INDEXED BY records_by_time \
    WHERE user = ? AND kind = ? AND parent IN (SELECT value FROM json_each(?)) AND is_live = 1 \
    ORDER BY at DESC, id DESC LIMIT ? OFFSET ?";

type Row = (String, i64, String);
type RowOrNulls = (Option<String>, Option<i64>, Option<String>);

pub struct Sqlite {
    pub(super) database: Database,
    pub(super) user: UserId,
}

impl Sqlite {
    /// The live records of a kind that have one of these parents, newest first from `offset` on, and their number.
    pub async fn page_among(
        &self,
        kind: Kind,
        parents: &[String],
        offset: usize,
        limit: usize,
    ) -> Result<(Vec<Record>, usize), StoreError> {
        let (readers, parents) = (&self.database.readers, json!(parents).to_string());
        let (total,): (i64,) =
            readers.one(COUNT_AMONG, (self.user.0, kind, parents.clone())).await?.unwrap_or_default();
        let page = self.records(PAGE_AMONG, (self.user.0, kind, parents, signed(limit), signed(offset))).await?;
        Ok((page, total as usize))
    }

    async fn records(
        &self,
        sql: &'static str,
        params: impl Params + Send + 'static,
    ) -> Result<Vec<Record>, StoreError> {
        Ok(self.database.readers.all(sql, params).await?.into_iter().map(decode).collect())
    }
}

impl Store for Sqlite {
    async fn get(&self, ids: &[&str]) -> Result<Vec<Option<Record>>, StoreError> {
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        let ids = json!(ids).to_string();
        let rows: Vec<RowOrNulls> = self.database.readers.all(GET, (self.user.0, ids)).await?;
        Ok(rows.into_iter().map(|(id, at, json)| Some(decode((id?, at?, json?)))).collect())
    }

    async fn list(&self, kind: Kind, parent: &str) -> Result<Vec<Record>, StoreError> {
        self.records(LIST, (self.user.0, kind, parent.to_owned())).await
    }

    async fn page(
        &self,
        kind: Kind,
        parent: Option<&str>,
        before: Option<&Mark>,
        limit: usize,
    ) -> Result<Vec<Record>, StoreError> {
        let (user, (at, id), limit) = (self.user.0, bound(before), signed(limit));
        match parent {
            Some(parent) => self.records(PAGE_OF_FAMILY, (user, kind, at, id, limit, parent.to_owned())).await,
            None => self.records(PAGE_OF_KIND, (user, kind, at, id, limit)).await,
        }
    }

    async fn scan(&self, after: &str, limit: usize) -> Result<Vec<Record>, StoreError> {
        self.records(SCAN, (self.user.0, after.to_owned(), signed(limit))).await
    }

    async fn postings(&self, word: &str, from: Option<&Mark>, limit: usize) -> Result<Vec<Mark>, StoreError> {
        let (at, id) = bound(from);
        let params = (self.user.0, word.to_owned(), at, id, signed(limit));
        let rows: Vec<(i64, String)> = self.database.readers.all(POSTINGS, params).await?;
        Ok(rows.into_iter().map(|(at, id)| Mark { at: at as u64, id }).collect())
    }

    async fn words(&self, prefix: &str, limit: usize) -> Result<Vec<String>, StoreError> {
        let params = (self.user.0, prefix.to_owned(), format!("{prefix}{}", char::MAX), signed(limit));
        let rows: Vec<(String,)> = self.database.readers.all(WORDS, params).await?;
        Ok(rows.into_iter().map(|(word,)| word).collect())
    }

    async fn put(&self, writes: Vec<Write>) -> Result<(), StoreError> {
        self.database.writer.put(self.user, writes).await
    }

    async fn changes(&self, after: u64, limit: usize) -> Result<Vec<Change>, StoreError> {
        let params = (self.user.0, signed(after), signed(limit));
        let rows: Vec<(i64, String)> = self.database.readers.all(CHANGES, params).await?;
        Ok(rows.into_iter().map(|(number, id)| Change { number: number as u64, id }).collect())
    }

    async fn latest_clock(&self) -> Result<u64, StoreError> {
        let (clock,): (i64,) = self.database.readers.one(CLOCK, [self.user.0]).await?.unwrap_or_default();
        Ok(clock as u64)
    }
}

/// With no mark, a place above every record.
fn bound(mark: Option<&Mark>) -> (i64, String) {
    mark.map_or((i64::MAX, String::new()), |mark| (signed(mark.at), mark.id.clone()))
}

fn decode((id, at, json): Row) -> Record {
    serde_json::from_str(&json).unwrap_or_else(|_| Record::opaque(id, at as u64))
}
