//! Which field of a page's table gives each wanted column: by name where that is plain, and otherwise by a model.

use super::{FieldKind, PageTable};
use crate::view::line;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use text::{tokens, words};

const OFFER_TOKENS: usize = 1_500;
const MAX_FIELDS: usize = 24;
const SAMPLES: usize = 3;
const SAMPLE_CHARS: usize = 44;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Mapping {
    /// For each column, the key of its field.
    keys: Vec<Option<String>>,
    /// The index of the table that it was made for, which tells it from others with the same fields.
    table: usize,
}

impl Mapping {
    /// The one table whose headers are the wanted columns.
    pub fn by_headers(tables: &[PageTable], columns: &[String]) -> Option<Self> {
        let of = |(at, table): (usize, &PageTable)| {
            let key = |column: &String| {
                let is_it = |field: &&super::Field| {
                    field.kind == FieldKind::Column && words::of(&field.name) == words::of(column)
                };
                let mut named = table.fields.iter().filter(is_it);
                named.next().filter(|_| named.next().is_none()).map(|field| Some(field.key.clone()))
            };
            Some(Self { keys: columns.iter().map(key).collect::<Option<_>>()?, table: at })
        };
        let mut found = tables.iter().enumerate().filter_map(of);
        found.next().filter(|_| found.next().is_none())
    }

    /// The table that it fits, on this or a later page of the list, with each column's field.
    pub fn apply<'a>(&self, tables: &'a [PageTable]) -> Option<(&'a PageTable, Vec<Option<usize>>)> {
        let fitted = |table: &'a PageTable| {
            let field = |key: &Option<String>| match key {
                Some(key) => table.fields.iter().position(|field| field.key == *key).map(Some),
                None => Some(None),
            };
            Some((table, self.keys.iter().map(field).collect::<Option<_>>()?))
        };
        tables.get(self.table).and_then(fitted).or_else(|| tables.iter().find_map(fitted))
    }
}

/// The fields that a model chooses from, numbered from 1 across all tables.
pub struct Offer {
    pub text: String,
    /// The indexes of each one's table and field.
    fields: Vec<(usize, usize)>,
}

impl Offer {
    pub fn of(tables: &[PageTable]) -> Self {
        let mut offer = Self { text: String::new(), fields: Vec::new() };
        for (at, table) in tables.iter().enumerate() {
            let mut text = format!("List {} with {} rows:\n", line::quoted(&table.title, 60), table.rows.len());
            let mut fields: Vec<_> = (0..table.fields.len()).collect();
            let is_constant = |field: usize| table.cells(field).all(|cell| Some(cell) == table.cells(field).next());
            fields.sort_by_cached_key(|field| (table.fields[*field].kind != FieldKind::Column, is_constant(*field)));
            fields.retain(|field| table.cells(*field).any(|cell| !cell.is_empty()));
            fields.truncate(MAX_FIELDS);
            fields.sort_unstable();
            for (index, field) in fields.iter().enumerate() {
                text += &format!("{}. {}\n", offer.fields.len() + index + 1, describe(table, *field));
            }
            if offer.fields.is_empty() || tokens::estimate(&offer.text) + tokens::estimate(&text) <= OFFER_TOKENS {
                offer.text += &text;
                offer.fields.extend(fields.into_iter().map(|field| (at, field)));
            }
        }
        offer
    }

    pub fn is_empty(&self) -> bool {
        self.fields.is_empty()
    }

    pub fn schema(&self, columns: &[String]) -> Value {
        let object = |properties: Map<String, Value>| {
            let required: Vec<_> = properties.keys().cloned().collect();
            json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
        };
        let number = json!({"type": "integer", "minimum": 0, "maximum": self.fields.len()});
        let fields = object(columns.iter().map(|column| (column.clone(), number.clone())).collect());
        object(
            [("fields".to_owned(), fields), ("every_row".to_owned(), json!({"type": "boolean"}))].into_iter().collect(),
        )
    }

    /// The mapping onto the table that most of the chosen fields are in, unless it leaves most columns empty.
    pub fn mapping(&self, tables: &[PageTable], columns: &[String], chosen: &Value) -> Option<Mapping> {
        let field = |column: &String| self.fields.get((chosen[column].as_u64()? as usize).checked_sub(1)?).copied();
        let fields: Vec<_> = columns.iter().map(field).collect();
        let count = |table: &usize| fields.iter().flatten().filter(|(own, _)| own == table).count();
        let table = (0..tables.len()).rev().max_by_key(count).filter(|table| 2 * count(table) > columns.len())?;
        let key = |field: &Option<(usize, usize)>| {
            // Tables with the same columns are easily mixed up.
            let key = field.map(|(own, field)| &tables[own].fields[field].key)?;
            tables[table].fields.iter().any(|field| field.key == *key).then(|| key.clone())
        };
        Some(Mapping { keys: fields.iter().map(key).collect(), table })
    }
}

fn describe(table: &PageTable, field: usize) -> String {
    let mut samples = Vec::new();
    for cell in table.cells(field).filter(|cell| !cell.is_empty()) {
        let sample = line::quoted(cell, SAMPLE_CHARS);
        if samples.len() < SAMPLES && !samples.contains(&sample) {
            samples.push(sample);
        }
    }
    let kind = match table.fields[field].kind {
        FieldKind::Column | FieldKind::Part => "",
        FieldKind::Link => " (link address)",
        FieldKind::Struck => " (old value, struck out)",
    };
    format!("{}{kind}: {}", line::plain(&table.fields[field].name, 40), samples.join(", "))
}
