//! Reads a CSV file, as people really save one, into a row of values for each run of a routine.

use super::check::MAX_TEXT_CHARS;
use protocol::{BatchRow, MAX_BATCH_ROWS, Routine, clip};

const DELIMITERS: [u8; 3] = *b",;\t";
/// A title or notes may stand above the header.
const MAX_ROWS_ABOVE: usize = 20;
const SUMS: [&str; 7] = ["total", "totals", "grand total", "sum", "summe", "gesamt", "合計"];

/// The names of the routine's parameters, and the rows with their values in that order.
pub fn rows(bytes: &[u8], routine: &Routine) -> Result<(Vec<String>, Vec<BatchRow>), String> {
    let names: Vec<_> = routine.parameters.iter().map(|parameter| parameter.name.clone()).collect();
    if names.is_empty() {
        return Err("The routine has no parameters for a file to fill in. Add one first.".to_owned());
    }
    let text = text::decode(bytes).ok_or("The file is not text. Save it as CSV and try again.")?;
    let (text, delimiter) = without_hint(&text);
    let delimiter = delimiter.unwrap_or_else(|| likeliest_delimiter(text, &names));
    if let Some(line) = unclosed_quote(text, delimiter) {
        return Err(format!("Line {line} opens a quote that is never closed. Close it and try again."));
    }
    let mut records = records(text, delimiter).skip(header_of(text, delimiter, &names).1);
    let (line, header) = records.next().ok_or("The file is empty. Choose one with a header and some rows.")?;
    let columns: Result<Vec<_>, _> = names.iter().map(|name| column_of(name, &header, line)).collect();
    let columns = columns?;
    // Spreadsheets end some lines with delimiters and others without.
    let width = header.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1);
    let mut rows = Vec::new();
    for (line, cells) in records {
        if cells.len() < width || cells.iter().skip(header.len()).any(|cell| !cell.is_empty()) {
            let count = cells.len();
            return Err(format!(
                "The header has {width} values, but line {line} has {count}. Check its quotes and separators."
            ));
        }
        if rows.len() == MAX_BATCH_ROWS {
            return Err(format!("A batch has at most {MAX_BATCH_ROWS} rows. Split the file before line {line}."));
        }
        let values: Vec<_> = columns.iter().map(|column| cells.get(*column).cloned().unwrap_or_default()).collect();
        if values.iter().any(|value| value.chars().count() > MAX_TEXT_CHARS) {
            return Err(format!("Line {line} has a value of over {MAX_TEXT_CHARS} characters. Shorten it."));
        }
        rows.push(BatchRow { line, values, ..BatchRow::default() });
    }
    if rows.is_empty() {
        return Err("The file has a header but no rows. Add some and try again.".to_owned());
    }
    // Either would be entered into the site like any other row, and only the user knows whether it should be.
    if let Some(last) = rows.last().filter(|last| rows.len() > 2 && is_sum(&last.values)) {
        return Err(format!("Line {} looks like a total. Remove it, or move it up if it is a row to run.", last.line));
    }
    if !rows[0].values.concat().contains(char::is_alphanumeric) && rows[0].values.iter().any(String::is_empty) {
        return Err(format!("Line {} looks like a row of units. Remove it and try again.", rows[0].line));
    }
    Ok((names, rows))
}

fn is_sum(values: &[String]) -> bool {
    values.iter().any(|value| SUMS.contains(&value.to_lowercase().trim_end_matches(':')))
}

/// The merit of the first record with the most parameters, and the number of records above it.
fn header_of(text: &str, delimiter: u8, names: &[String]) -> ((usize, usize), usize) {
    let merit = |(line, cells): (u32, Vec<String>)| {
        (names.iter().filter(|name| column_of(name, &cells, line).is_ok()).count(), cells.len())
    };
    let candidates = records(text, delimiter).take(MAX_ROWS_ABOVE + 1).map(merit).zip(0..);
    candidates.min_by_key(|((named, _), _)| std::cmp::Reverse(*named)).unwrap_or_default()
}

/// Takes off Excel's `sep=;`, but leaves its line's end so that lines keep their numbers.
fn without_hint(text: &str) -> (&str, Option<u8>) {
    let first = text.split('\n').next().unwrap_or_default();
    match first.trim_start_matches('"').to_ascii_lowercase().strip_prefix("sep=").map(str::as_bytes) {
        Some([delimiter, ..]) if delimiter.is_ascii() => (&text[first.len()..], Some(*delimiter)),
        _ => (text, None),
    }
}

/// The one under which the header has the most parameters, and then the most columns. Commas win a tie.
fn likeliest_delimiter(text: &str, names: &[String]) -> u8 {
    DELIMITERS.into_iter().rev().max_by_key(|delimiter| header_of(text, *delimiter, names).0).unwrap_or(b',')
}

/// The records that are not blank, each with the line where it begins.
fn records(text: &str, delimiter: u8) -> impl Iterator<Item = (u32, Vec<String>)> {
    let mut builder = csv::ReaderBuilder::new();
    let reader = builder.delimiter(delimiter).has_headers(false).flexible(true).from_reader(text.as_bytes());
    // Text in memory, read with no rule about lengths, gives no errors.
    let records = reader.into_records().map_while(Result::ok).map(move |record| {
        let (line, byte) = record.position().map_or((1, 0), |position| (position.line(), position.byte()));
        // A record's position is that of the empty lines before it.
        let skipped = text.as_bytes().iter().skip(byte as usize).take_while(|byte| **byte == b'\n').count();
        (line as u32 + skipped as u32, record.iter().map(|cell| cell.trim().to_owned()).collect::<Vec<_>>())
    });
    records.filter(|(_, cells)| cells.iter().any(|cell| !cell.is_empty()))
}

/// The reader takes all that follows an open quote for one value, in which a further line would be lost too.
fn unclosed_quote(text: &str, delimiter: u8) -> Option<u32> {
    let (line, cells) = records(&format!("{text}\n."), delimiter).last()?;
    (cells != ["."]).then_some(line)
}

fn column_of(name: &str, header: &[String], line: u32) -> Result<usize, String> {
    let key = |text: &str| text::words::fold(text).chars().filter(|c| c.is_alphanumeric()).collect::<String>();
    let mut columns = (0..header.len()).filter(|column| key(&header[*column]) == key(name));
    match (columns.next(), columns.next()) {
        (Some(column), None) => Ok(column),
        (Some(_), Some(_)) => Err(format!("Line {line} has two columns called “{name}”. Rename or remove one.")),
        (None, _) => Err(format!(
            "Line {line} has no column “{name}”. Its columns are: {}. Add or rename one.",
            clip(&header.join(", "), 200)
        )),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(file: &str) -> Result<Vec<String>, String> {
        let parameter = |name: &str| protocol::Parameter { name: name.into(), default: String::new() };
        let routine = Routine { parameters: vec![parameter("title"), parameter("price")], ..Routine::default() };
        Ok(rows(file.as_bytes(), &routine)?.1.iter().map(|row| row.values.join("|")).collect())
    }

    #[test]
    fn lines_above_the_header_are_passed_over_and_a_total_or_units_are_never_run() {
        assert_eq!(read("Stock, May\n# Exported today\nTitle;Price\nMaps;7,25\n").unwrap(), ["Maps|7,25"]);
        assert!(read("title,price\nA,1\nB,2\nTotal:,3\n").unwrap_err().starts_with("Line 4 looks like a total"));
        assert!(read("title,price\n,$\nA,1\n").unwrap_err().starts_with("Line 2 looks like a row of units"));
    }
}
