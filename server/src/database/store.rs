//! One user's records as a [`Store`]. Every statement here names the user, and no other code reads these tables.

use super::{Database, UserId, failed, signed};
use library::{Change, Kind, Record, Store, StoreError, Write};
use protocol::Mark;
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
        let parents = json!(parents).to_string();
        let count = sqlx::query_scalar(COUNT_AMONG).bind(self.user.0).bind(kind).bind(parents.as_str());
        let total: i64 = count.fetch_one(&self.database.reading).await.map_err(failed)?;
        let page = sqlx::query_as(PAGE_AMONG).bind(self.user.0).bind(kind).bind(parents);
        let rows = page.bind(signed(limit)).bind(signed(offset)).fetch_all(&self.database.reading).await;
        Ok((decode_all(rows)?, total as usize))
    }
}

impl Store for Sqlite {
    async fn get(&self, ids: &[&str]) -> Result<Vec<Option<Record>>, StoreError> {
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        let ids = json!(ids).to_string();
        let query = sqlx::query_as(GET).bind(self.user.0).bind(ids);
        let rows: Vec<RowOrNulls> = query.fetch_all(&self.database.reading).await.map_err(failed)?;
        Ok(rows.into_iter().map(|(id, at, json)| Some(decode((id?, at?, json?)))).collect())
    }

    async fn list(&self, kind: Kind, parent: &str) -> Result<Vec<Record>, StoreError> {
        let query = sqlx::query_as(LIST).bind(self.user.0).bind(kind).bind(parent);
        decode_all(query.fetch_all(&self.database.reading).await)
    }

    async fn page(
        &self,
        kind: Kind,
        parent: Option<&str>,
        before: Option<&Mark>,
        limit: usize,
    ) -> Result<Vec<Record>, StoreError> {
        let (sql, (at, id)) = (if parent.is_some() { PAGE_OF_FAMILY } else { PAGE_OF_KIND }, bound(before));
        let mut query = sqlx::query_as(sql).bind(self.user.0).bind(kind).bind(at).bind(id).bind(signed(limit));
        if let Some(parent) = parent {
            query = query.bind(parent);
        }
        decode_all(query.fetch_all(&self.database.reading).await)
    }

    async fn scan(&self, after: &str, limit: usize) -> Result<Vec<Record>, StoreError> {
        let query = sqlx::query_as(SCAN).bind(self.user.0).bind(after).bind(signed(limit));
        decode_all(query.fetch_all(&self.database.reading).await)
    }

    async fn postings(&self, word: &str, from: Option<&Mark>, limit: usize) -> Result<Vec<Mark>, StoreError> {
        let (at, id) = bound(from);
        let query = sqlx::query_as(POSTINGS).bind(self.user.0).bind(word).bind(at).bind(id).bind(signed(limit));
        let rows: Vec<(i64, String)> = query.fetch_all(&self.database.reading).await.map_err(failed)?;
        Ok(rows.into_iter().map(|(at, id)| Mark { at: at as u64, id }).collect())
    }

    async fn words(&self, prefix: &str, limit: usize) -> Result<Vec<String>, StoreError> {
        let end = format!("{prefix}{}", char::MAX);
        let query = sqlx::query_scalar(WORDS).bind(self.user.0).bind(prefix).bind(end).bind(signed(limit));
        query.fetch_all(&self.database.reading).await.map_err(failed)
    }

    async fn put(&self, writes: Vec<Write>) -> Result<(), StoreError> {
        self.database.writer.put(self.user, writes).await
    }

    async fn changes(&self, after: u64, limit: usize) -> Result<Vec<Change>, StoreError> {
        let query = sqlx::query_as(CHANGES).bind(self.user.0).bind(signed(after)).bind(signed(limit));
        let rows: Vec<(i64, String)> = query.fetch_all(&self.database.reading).await.map_err(failed)?;
        Ok(rows.into_iter().map(|(number, id)| Change { number: number as u64, id }).collect())
    }

    async fn latest_clock(&self) -> Result<u64, StoreError> {
        let query = sqlx::query_scalar("SELECT clock FROM users WHERE id = ?").bind(self.user.0);
        let clock: Option<i64> = query.fetch_optional(&self.database.reading).await.map_err(failed)?;
        Ok(clock.unwrap_or(0) as u64)
    }
}

/// With no mark, a place above every record.
fn bound(mark: Option<&Mark>) -> (i64, String) {
    mark.map_or((i64::MAX, String::new()), |mark| (signed(mark.at), mark.id.clone()))
}

fn decode((id, at, json): Row) -> Record {
    serde_json::from_str(&json).unwrap_or_else(|_| Record::opaque(id, at as u64))
}

fn decode_all(rows: sqlx::Result<Vec<Row>>) -> Result<Vec<Record>, StoreError> {
    Ok(rows.map_err(failed)?.into_iter().map(decode).collect())
}
