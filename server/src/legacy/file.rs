//! Reads the old file by column name. SQLite lets any column hold anything, so every value is taken as text.

use anyhow::Result;
use protocol::Millis;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags, Statement};
use std::cell::Cell;
use std::fs::File;
use std::io::Read;
use std::path::Path;

/// The start of the year 2200.
const MAX_TIME: f64 = 7_258_118_400_000.0;
/// A smaller number counts seconds, and a larger one milliseconds.
const MAX_SECONDS: f64 = 1e11;
/// The byte of an SQLite file that is 2 in WAL mode.
const WRITE_VERSION_AT: usize = 18;

pub struct OldFile {
    connection: Connection,
    pub tables: Vec<String>,
}

/// A missing table has no rows.
pub struct Table<'a>(Option<Statement<'a>>);

pub struct Row {
    /// Counted from 1.
    pub number: usize,
    fields: Vec<Field>,
}

struct Field {
    /// In lower case.
    column: String,
    /// `None` for NULL and for blanks.
    text: Option<String>,
    was_read: Cell<bool>,
}

impl OldFile {
    pub fn open(path: &Path) -> Result<Self> {
        let mut address = url::Url::from_file_path(path.canonicalize()?).expect("a canonical path is absolute");
        address.set_query(is_wal_at_rest(path)?.then_some("immutable=1"));
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
        let connection = Connection::open_with_flags(address.as_str(), flags)?;
        let sql = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT GLOB 'sqlite_*' ORDER BY name";
        let tables = connection.prepare(sql)?.query_map((), |row| row.get(0))?.collect::<Result<_, _>>()?;
        Ok(Self { connection, tables })
    }

    pub fn table(&self, name: &str) -> Result<Table<'_>> {
        let exists = self.tables.iter().any(|held| held.eq_ignore_ascii_case(name));
        Ok(Table(exists.then(|| self.connection.prepare(&format!("SELECT * FROM {}", quoted(name)))).transpose()?))
    }

    pub fn rows(&self, table: &str) -> Result<Vec<Row>> {
        Ok(self.table(table)?.rows()?.collect::<Result<_, _>>()?)
    }

    /// `None` for a table that cannot be read, such as a virtual one.
    pub fn count(&self, table: &str) -> Option<i64> {
        self.connection.query_one(&format!("SELECT count(*) FROM {}", quoted(table)), (), |row| row.get(0)).ok()
    }

    /// Reads ISO 8601, in UTC unless it names a zone, or a number since 1970. Anything else gets a remark.
    pub fn time(&self, row: &Row, column: &str, remarks: &mut Vec<String>) -> Result<Option<Millis>> {
        let Some(text) = row.text(&[column]).map(str::trim) else { return Ok(None) };
        let millis: Option<f64> = match text.parse::<f64>() {
            Ok(number) => Some(if number < MAX_SECONDS { number * 1000.0 } else { number }),
            Err(_) => self.connection.query_one("SELECT unixepoch(?, 'subsec') * 1000.0", [text], |row| row.get(0))?,
        };
        let millis = millis.filter(|millis| (0.0..MAX_TIME).contains(millis));
        if millis.is_none() {
            remarks.push(format!("its {column} “{text}” does not read as a time, and was left out"));
        }
        Ok(millis.map(|millis| millis.round() as Millis))
    }
}

impl Table<'_> {
    /// One at a time, in the order in which they were written.
    pub fn rows(&mut self) -> Result<impl Iterator<Item = rusqlite::Result<Row>>> {
        let mut number = 0;
        let read = move |row: &rusqlite::Row<'_>| {
            number += 1;
            Row::of(number, row)
        };
        Ok(self.0.as_mut().map(|statement| statement.query_map((), read)).transpose()?.into_iter().flatten())
    }
}

impl Row {
    fn of(number: usize, row: &rusqlite::Row<'_>) -> rusqlite::Result<Self> {
        let mut fields = Vec::new();
        for (at, column) in row.as_ref().column_names().enumerate() {
            let text = match row.get_ref(at)? {
                ValueRef::Null => String::new(),
                ValueRef::Integer(number) => number.to_string(),
                ValueRef::Real(number) => format!("{number:?}"),
                ValueRef::Text(bytes) | ValueRef::Blob(bytes) => decoded(bytes.to_vec()),
            };
            let text = Some(text).filter(|text| !text.trim().is_empty());
            fields.push(Field { column: column.to_lowercase(), text, was_read: Cell::new(false) });
        }
        Ok(Self { number, fields })
    }

    /// The text of the first of these columns that has any.
    pub fn text(&self, columns: &[&str]) -> Option<&str> {
        columns.iter().find_map(|column| {
            let field = self.fields.iter().find(|field| field.column == *column)?;
            field.was_read.set(true);
            field.text.as_deref()
        })
    }

    pub fn flag(&self, column: &str) -> Option<bool> {
        self.text(&[column]).map(|text| {
            !matches!(text.trim().to_lowercase().as_str(), "0" | "0.0" | "false" | "f" | "no" | "n" | "off")
        })
    }

    /// The columns that hold something which nobody asked for.
    pub fn unread(&self) -> impl Iterator<Item = &str> {
        let unread = self.fields.iter().filter(|field| field.text.is_some() && !field.was_read.get());
        unread.map(|field| field.column.as_str())
    }
}

/// Whether the file is in WAL mode and has no log, so that nobody has it open. Unless it is told that such a file will
/// not change, SQLite makes two more beside it, and fails in a folder that is read-only.
fn is_wal_at_rest(path: &Path) -> std::io::Result<bool> {
    let mut header = Vec::new();
    File::open(path)?.take(WRITE_VERSION_AT as u64 + 1).read_to_end(&mut header)?;
    let mut log = path.canonicalize()?.into_os_string();
    log.push("-wal");
    Ok(header.get(WRITE_VERSION_AT) == Some(&2) && !Path::new(&log).exists())
}

fn decoded(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap_or_else(|error| {
        reader::decode(error.as_bytes()).unwrap_or_else(|_| String::from_utf8_lossy(error.as_bytes()).into_owned())
    })
}

fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}
