//! Reads a file by what it holds, whatever it is called. This is the one place where bytes become text.

use anydoc::model::{Block, CellSlot, Table, inlines_to_plain_text};
use anydoc::{ConvertError, Format};
use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use protocol::{FileError, FileText, Method, SHEET_SEPARATOR};

/// The text of a PDF, an office document or a text file. A PDF is read up to the page that passes `limit` characters.
pub fn read_file(bytes: &[u8], limit: usize) -> Result<FileText, FileError> {
    let (method, text) = match Format::from_bytes(bytes) {
        Some(Format::Pdf) if is_pdf(bytes) => return crate::pdf::read(bytes, limit),
        Some(Format::Pdf) | None => (Method::TextFile, decode(bytes)?),
        format => (Method::Document, anydoc::to_markdown_bytes(bytes, format).map_err(fault)?),
    };
    if text.trim().is_empty() {
        return Err(FileError::Empty);
    }
    Ok(FileText { method, text, unread_pages: Vec::new() })
}

/// A text file as it is, or each table of a spreadsheet or document as CSV, with each cell as it is shown.
pub fn read_rows(bytes: &[u8]) -> Result<String, FileError> {
    let Some(format) = Format::from_bytes(bytes) else { return decode(bytes) };
    let document = anydoc::to_document(bytes, format).map_err(fault)?;
    let tables = document.blocks.iter().filter_map(|block| if let Block::Table(it) = block { Some(it) } else { None });
    let sheets = tables.map(csv_of).collect::<Result<Vec<_>, _>>()?;
    if sheets.is_empty() { Err(FileError::Empty) } else { Ok(sheets.join(SHEET_SEPARATOR)) }
}

fn csv_of(table: &Table) -> Result<String, FileError> {
    let paragraph =
        |block: &Block| if let Block::Paragraph(it) = block { Some(inlines_to_plain_text(it)) } else { None };
    let text = |slot: &CellSlot| match slot {
        CellSlot::Origin(cell) => cell.blocks.iter().filter_map(paragraph).collect::<Vec<_>>().join("\n"),
        CellSlot::Covered { .. } => String::new(),
    };
    let mut writer = csv::WriterBuilder::new().flexible(true).from_writer(Vec::new());
    table.grid.iter().try_for_each(|row| writer.write_record(row.iter().map(text))).map_err(|_| FileError::Failed)?;
    decode(&writer.into_inner().map_err(|_| FileError::Failed)?)
}

/// Text in any common encoding, with `\n` for every line end. A byte that fits none becomes U+FFFD.
pub fn decode(bytes: &[u8]) -> Result<String, FileError> {
    // The detector rules UTF-8 out for a single bad byte, so it does not see those of a file that is mostly UTF-8.
    let valid: String = bytes.utf8_chunks().map(|chunk| chunk.valid()).collect();
    let is_utf8 = valid.chars().filter(|c| !c.is_ascii()).count() > 2 * (bytes.len() - valid.len());
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Allow);
    detector.feed(if is_utf8 { valid.as_bytes() } else { bytes }, true);
    let (text, ..) = detector.guess(None, Utf8Detection::Allow).decode(bytes);
    // DOS editors end a file with Control-Z.
    let text = text.trim_start_matches('\u{feff}').trim_end_matches(['\u{1a}', '\0']);
    if text.contains('\0') {
        return Err(FileError::UnknownKind);
    }
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// A text that only mentions the header does not end as a PDF does.
fn is_pdf(bytes: &[u8]) -> bool {
    bytes.starts_with(b"%PDF-") || bytes.windows(9).rev().take(1_024).any(|window| window == b"startxref")
}

fn fault(error: ConvertError) -> FileError {
    match error {
        ConvertError::Encrypted => FileError::Encrypted,
        ConvertError::Unsupported(_) => FileError::UnknownKind,
        ConvertError::ResourceLimit { .. } => FileError::Failed,
        _ => FileError::Damaged,
    }
}
