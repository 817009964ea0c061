//! The text of a PDF, with its form's values. `hayro` interprets each page, and this puts the glyphs into lines.

mod fields;
mod lines;

use hayro_interpret::hayro_syntax::page::Page;
use hayro_interpret::hayro_syntax::{LoadPdfError, Pdf};
use hayro_interpret::kurbo::Affine;
use hayro_interpret::{Context, InterpreterCache, InterpreterSettings, RectExt, RenderContent, interpret_page};
use lines::Lines;
use protocol::{FileError, FileText, Method};

/// A page that is mostly picture and has fewer letters than this is a scan, perhaps with a stamp on it.
const STAMP_LETTERS: usize = 100;
/// A page with no text and more paths than this is a drawing, or text in outlines.
const BLANK_PAGE_PATHS: usize = 3;

/// The pages' text with a blank line between them, up to the first page that takes it past `limit` characters.
pub fn read(bytes: &[u8], limit: usize) -> Result<FileText, FileError> {
    let pdf = Pdf::new(bytes.to_vec()).map_err(|error| match error {
        LoadPdfError::Decryption(_) => FileError::Encrypted,
        LoadPdfError::Invalid => FileError::Damaged,
    })?;
    let cache = InterpreterCache::new();
    let (mut pages, mut unread_pages, mut chars, mut has_text) = (Vec::new(), Vec::new(), 0, false);
    for (page, number) in pdf.pages().iter().zip(1..) {
        let (text, is_unread) = read_page(page, &cache);
        has_text |= text.contains(char::is_alphanumeric);
        chars += text.chars().count();
        pages.extend((!text.is_empty()).then_some(text));
        if is_unread {
            unread_pages.push(number);
            pages.push(format!("[Page {number} is a picture, and was not read.]"));
        }
        if chars > limit {
            break;
        }
    }
    has_text.then(|| FileText { method: Method::Pdf, text: pages.join("\n\n"), unread_pages }).ok_or(FileError::NoText)
}

/// Gives the page's text, and whether much of what it shows is missing from that.
fn read_page<'a>(page: &Page<'a>, cache: &InterpreterCache<'a>) -> (String, bool) {
    let (area, fields) = (page.media_box().to_kurbo(), fields::on(page));
    let mut lines = Lines::default();
    for render_content in [RenderContent::PAGE, RenderContent::ANNOTATIONS] {
        let settings = InterpreterSettings { render_content, ..InterpreterSettings::default() };
        interpret_page(page, &mut Context::new(Affine::IDENTITY, area, cache, page.xref(), settings), &mut lines);
        // A field's drawn appearance may be missing, stale or cut, so its stored value is used.
        lines.ignored = fields.iter().map(|field| field.area).collect();
    }
    let letters = lines.letters();
    let is_scan = lines.picture_area > area.area() / 2.0 && letters < STAMP_LETTERS;
    let is_drawing = letters == 0 && (lines.picture_area > 0.0 || lines.paths > BLANK_PAGE_PATHS);
    let is_unread = is_scan || is_drawing || lines.unknown_glyphs * 4 > letters;
    fields.iter().for_each(|field| lines.add_field(field));
    (lines.text(), is_unread)
}
