//! The text of a PDF.

use pdf_extract::{Document, Error, PlainTextOutput, output_doc_page};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    /// It opens only with a password.
    Encrypted,
    Damaged,
    /// It holds only pictures, as a scan does.
    NoText,
}

impl Fault {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Encrypted => "encrypted",
            Self::Damaged => "damaged",
            Self::NoText => "no_text",
        }
    }
}

/// The pages' text with a blank line between them, up to the first page that takes it past `limit` characters.
pub fn read_pdf(bytes: &[u8], limit: usize) -> Result<String, Fault> {
    let document = Document::load_mem(bytes).map_err(|error| match error {
        Error::Decryption(_) | Error::InvalidPassword => Fault::Encrypted,
        _ => Fault::Damaged,
    })?;
    // Loading has already opened a file whose password is empty.
    if document.is_encrypted() {
        return Err(Fault::Encrypted);
    }
    let numbers = document.get_pages();
    let (mut pages, mut chars, mut has_text, mut is_damaged) = (Vec::new(), 0, false, numbers.is_empty());
    for number in numbers.into_keys() {
        let mut drawn = String::new();
        let outcome = output_doc_page(&document, &mut PlainTextOutput::new(&mut drawn), number);
        let page = tidy(&drawn);
        has_text |= page.chars().any(char::is_alphanumeric);
        chars += page.chars().count();
        pages.extend((!page.is_empty()).then_some(page));
        if outcome.is_err() {
            is_damaged = true;
            pages.push(format!("[Some of page {number} could not be read.]"));
        }
        if chars > limit {
            break;
        }
    }
    match (has_text, is_damaged) {
        (true, _) => Ok(pages.join("\n\n")),
        (false, true) => Err(Fault::Damaged),
        (false, false) => Err(Fault::NoText),
    }
}

/// Single spaces, no control characters, and at most one blank line in a row.
fn tidy(drawn: &str) -> String {
    let lines: Vec<String> = drawn.lines().map(tidy_line).collect();
    let blocks = lines.split(String::is_empty).filter(|block| !block.is_empty()).map(|block| block.join("\n"));
    blocks.collect::<Vec<_>>().join("\n\n")
}

fn tidy_line(line: &str) -> String {
    let words = line.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ")
}
