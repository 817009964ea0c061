//! A table as CSV, as JSON, and as the tab-separated text that spreadsheets paste.

use protocol::Table;
use serde_json::{Map, Value};

/// Begins with a byte order mark, without which Excel misreads UTF-8.
pub fn csv(table: &Table) -> String {
    format!("\u{feff}{}", delimited(table, b','))
}

pub fn tsv(table: &Table) -> String {
    delimited(table, b'\t')
}

/// An array with one object a row. A column whose name is missing or taken gets a number, so no cell is lost.
/// Here and in CSV, the table's notes follow its rows.
pub fn json(table: &Table) -> String {
    let mut names: Vec<String> = Vec::new();
    for index in 0..width(table) {
        let mut name = cell(&table.columns, index).to_owned();
        while name.is_empty() || names.contains(&name) {
            name = format!("{name} {}", index + 1).trim_start().to_owned();
        }
        names.push(name);
    }
    let object = |row: &Vec<String>| {
        let fields = names.iter().enumerate().map(|(index, name)| (name.clone(), Value::from(cell(row, index))));
        Value::Object(fields.collect::<Map<String, Value>>())
    };
    let notes = table.notes.iter().map(|note| serde_json::json!({"note": note}));
    format!("{:#}\n", Value::Array(table.rows.iter().map(object).chain(notes).collect()))
}

fn delimited(table: &Table, delimiter: u8) -> String {
    let mut writer =
        ::csv::WriterBuilder::new().delimiter(delimiter).terminator(::csv::Terminator::CRLF).from_writer(Vec::new());
    let width = width(table);
    let notes: Vec<_> = table.notes.iter().map(|note| vec![format!("Note: {note}")]).collect();
    for row in std::iter::once(&table.columns).chain(&table.rows).chain(&notes) {
        let cells = (0..width).map(|index| as_text(cell(row, index)));
        writer.write_record(cells).expect("rows of one width can be written to memory");
    }
    String::from_utf8_lossy(&writer.into_inner().unwrap_or_default()).into_owned()
}

/// Cells come from web pages, and a spreadsheet would run one that starts like a formula.
fn as_text(cell: &str) -> String {
    let is_formula = cell.starts_with(['\t', '\r']) || cell.trim_start().starts_with(['=', '+', '-', '@']);
    let is_negative_number = cell.strip_prefix('-').is_some_and(|rest| {
        let digits = rest.trim_matches(|c: char| "$€£¥% \u{a0}".contains(c));
        digits.starts_with(|c: char| c.is_ascii_digit())
            && digits.chars().all(|c| c.is_ascii_digit() || ".,".contains(c))
    });
    if is_formula && !is_negative_number { format!("'{cell}") } else { cell.to_owned() }
}

fn width(table: &Table) -> usize {
    table.rows.iter().map(Vec::len).fold(table.columns.len(), usize::max)
}

fn cell(row: &[String], index: usize) -> &str {
    row.get(index).map_or("", String::as_str)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn table(columns: &[&str], rows: &[&[&str]]) -> Table {
        let owned = |cells: &[&str]| cells.iter().map(|cell| cell.to_string()).collect::<Vec<_>>();
        Table::new(owned(columns), rows.iter().map(|row| owned(row)).collect())
    }

    #[test]
    fn csv_has_a_byte_order_mark_quotes_and_full_rows() {
        let table = table(&["Name", "Price"], &[&["Café, \"big\"", "3"], &["two\nlines"]]);
        assert_eq!(csv(&table), "\u{feff}Name,Price\r\n\"Café, \"\"big\"\"\",3\r\n\"two\nlines\",\r\n");
    }

    #[test]
    fn formulas_stay_text_whether_saved_or_copied() {
        let table = table(&["=A1", "b"], &[&["+1", "-2+A1"], &["@SUM(A1)", " =1"], &["\tx", "\rx"], &["a\t=1", "1-2"]]);
        assert_eq!(csv(&table), "\u{feff}'=A1,b\r\n'+1,'-2+A1\r\n'@SUM(A1),' =1\r\n'\tx,\"'\rx\"\r\na\t=1,1-2\r\n");
        assert_eq!(
            tsv(&table),
            "'=A1\tb\r\n'+1\t'-2+A1\r\n'@SUM(A1)\t' =1\r\n\"'\tx\"\t\"'\rx\"\r\n\"a\t=1\"\t1-2\r\n"
        );
    }

    #[test]
    fn a_negative_number_stays_a_number_and_a_note_goes_along() {
        let table = Table { notes: vec!["Cut.".into()], ..table(&["a", "b"], &[&["-4.50", "-$1,200.00"]]) };
        assert_eq!(csv(&table), "\u{feff}a,b\r\n-4.50,\"-$1,200.00\"\r\nNote: Cut.,\r\n");
        assert!(json(&table).contains(r#""note": "Cut.""#));
    }

    #[test]
    fn json_keeps_every_cell_as_it_is() {
        let saved: Value = serde_json::from_str(&json(&table(&["a", "a"], &[&["=1", "2", "3"]]))).unwrap();
        assert_eq!(saved, serde_json::json!([{"a": "=1", "a 2": "2", "3": "3"}]));
    }
}
