//! Reads a CSV file, as people really save one, into a header and rows.

use super::check::MAX_TEXT_CHARS;
use protocol::{MAX_BATCH_ROWS, SHEET_SEPARATOR};

const DELIMITERS: [u8; 4] = *b",;\t|";
/// A title or notes may stand above the header.
const MAX_ROWS_ABOVE: usize = 20;
const SUMS: [&str; 7] = ["total", "totals", "grand total", "sum", "summe", "gesamt", "合計"];

pub struct Sheet {
    pub header: Vec<String>,
    /// The line where each row begins, and a cell for each column.
    pub rows: Vec<(u32, Vec<String>)>,
}

/// The header is the line that has the most of `names`.
pub fn read(text: &str, names: &[String]) -> Result<Sheet, String> {
    let (text, delimiter) = without_hint(fitting_sheet(text, names)?);
    let delimiter = delimiter.unwrap_or_else(|| likeliest_delimiter(text, names));
    if let Some(line) = unclosed_quote(text, delimiter) {
        return Err(format!("Line {line} opens a quote that is never closed. Close it and try again."));
    }
    let mut records = records(text, delimiter).skip(header_of(text, delimiter, names).1);
    let (_, header) = records.next().ok_or("The file is empty. Choose one with a header and some rows.")?;
    // Spreadsheets end some lines with delimiters and others without.
    let width = header.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1);
    let mut rows = Vec::new();
    // A report repeats its header on each page.
    for (line, mut cells) in records.filter(|(_, cells)| *cells != header) {
        if cells.len() < width || cells.iter().skip(header.len()).any(|cell| !cell.is_empty()) {
            let count = cells.len();
            return Err(format!(
                "The header has {width} values, but line {line} has {count}. Check its quotes and separators."
            ));
        }
        if rows.len() == MAX_BATCH_ROWS {
            return Err(format!("A batch has at most {MAX_BATCH_ROWS} rows. Split the file before line {line}."));
        }
        if cells.iter().any(|value| value.chars().count() > MAX_TEXT_CHARS) {
            return Err(format!("Line {line} has a value of over {MAX_TEXT_CHARS} characters. Shorten it."));
        }
        cells.resize(header.len(), String::new());
        rows.push((line, cells));
    }
    let ([(top, first), ..], [.., (bottom, last)]) = (&rows[..], &rows[..]) else {
        return Err("The file has a header but no rows. Add some and try again.".to_owned());
    };
    // Either would be entered into the site like any other row, and only the user knows whether it should be.
    if rows.len() > 2 && is_sum(last) {
        return Err(format!("Line {bottom} looks like a total. Remove it, or move it up if it is a row to run."));
    }
    let is_unit = |cell: &String| !cell.contains(char::is_alphanumeric) || cell.starts_with(['(', '[']);
    if first.iter().all(is_unit) && first.iter().any(String::is_empty) {
        return Err(format!("Line {top} looks like a row of units. Remove it and try again."));
    }
    Ok(Sheet { header, rows })
}

/// The sheet of a workbook that names the most parameters.
fn fitting_sheet<'a>(text: &'a str, names: &[String]) -> Result<&'a str, String> {
    let merit = |sheet: &str| header_of(sheet, b',', names).0.0;
    let most = text.split(SHEET_SEPARATOR).map(merit).max();
    match text.split(SHEET_SEPARATOR).filter(|sheet| Some(merit(sheet)) == most).collect::<Vec<_>>()[..] {
        [only] => Ok(only),
        _ => Err("Several sheets fit the routine equally well. Save the one to run as a file of its own.".to_owned()),
    }
}

/// The columns whose heading is `name`, whatever its case, accents and punctuation.
pub fn columns_named(name: &str, header: &[String]) -> Vec<usize> {
    let key = |text: &str| text::words::fold(text).chars().filter(|c| c.is_alphanumeric()).collect::<String>();
    (0..header.len()).filter(|column| key(&header[*column]) == key(name)).collect()
}

fn is_sum(values: &[String]) -> bool {
    values.iter().any(|value| SUMS.contains(&value.to_lowercase().trim_end_matches(':')))
}

/// The score of the first record with the most parameters, and the number of records above it.
fn header_of(text: &str, delimiter: u8, names: &[String]) -> ((usize, usize), usize) {
    let merit = |(_, cells): (u32, Vec<String>)| {
        (names.iter().filter(|name| !columns_named(name, &cells).is_empty()).count(), cells.len())
    };
    let candidates = records(text, delimiter).take(MAX_ROWS_ABOVE + 1).map(merit).zip(0..);
    candidates
        .min_by_key(|((named, cells), _)| std::cmp::Reverse((*named, *named == 0 && *cells > 1)))
        .unwrap_or_default()
}

/// Removes Excel's `sep=;`, but leaves its line's end so that lines keep their numbers.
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

#[cfg(test)]
mod tests {
    fn read(file: &str) -> Result<Vec<String>, String> {
        Ok(super::read(file, &["title".into(), "price".into()])?.rows.iter().map(|row| row.1.join("|")).collect())
    }

    #[test]
    fn of_several_sheets_the_one_with_the_parameters_is_read() {
        assert_eq!(read("Notes\nSee over\n\u{1c}title,price\nA,1\n").unwrap(), ["A|1"]);
        assert!(read("title,price\nA,1\n\u{1c}title,price\nB,2\n").unwrap_err().starts_with("Several sheets"));
    }

    #[test]
    fn lines_above_the_header_are_passed_over_and_a_total_or_units_are_never_run() {
        assert_eq!(read("Stock, May\n# Exported today\nTitle;Price\nMaps;7,25\n").unwrap(), ["Maps|7,25"]);
        assert!(read("title,price\nA,1\nB,2\nTotal:,3\n").unwrap_err().starts_with("Line 4 looks like a total"));
        assert!(read("title,price\n,$\nA,1\n").unwrap_err().starts_with("Line 2 looks like a row of units"));
    }
}
