//! Batches: one routine, run once for each row of a file.

use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use strum::{IntoStaticStr, VariantArray};

/// Stands between the sheets of a workbook that has been turned into CSV.
pub const SHEET_SEPARATOR: &str = "\u{1c}";
pub const MAX_BATCH_ROWS: usize = 5_000;

/// How the cells of one column are read.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Notation {
    Text,
    DecimalPoint,
    DecimalComma,
    DayFirst,
    MonthFirst,
    YearFirst,
    YesNo,
}

/// Where a parameter's values come from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ValueSource {
    Column(usize),
    Default,
}

/// The user's choices for a parameter. `None` is undecided.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mapping {
    pub source: Option<ValueSource>,
    pub notation: Option<Notation>,
}

/// The user's choices, by parameter.
pub type Mappings = BTreeMap<String, Mapping>;

/// What a batch would do with a file.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct BatchPreview {
    pub rows: usize,
    pub header: Vec<String>,
    pub parameters: Vec<ParameterPreview>,
    /// The columns that no parameter takes.
    pub unused: Vec<String>,
    /// The line of each row that cannot be run, with the reason.
    pub unreadable: Vec<(u32, String)>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ParameterPreview {
    pub name: String,
    pub default: String,
    pub mapping: Mapping,
    /// The notations that its column could be in.
    pub notations: Vec<Notation>,
    /// Some of its cells, each with what would be entered.
    pub examples: Vec<(String, String)>,
    /// What the user has to decide before the batch can start.
    pub question: Option<String>,
}

/// One routine run once for each row of a file.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Batch {
    pub routine: String,
    pub name: String,
    pub file: String,
    pub columns: Vec<String>,
    pub rows: Vec<BatchRow>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct BatchRow {
    /// Its line in the file.
    pub line: u32,
    pub values: Vec<String>,
    pub state: RowState,
    /// What the page said at the end, or why the row stopped.
    pub detail: String,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum RowState {
    #[default]
    Waiting,
    Running,
    Done,
    Failed,
    /// It may or may not have taken effect, and is never run again.
    Uncertain,
}
