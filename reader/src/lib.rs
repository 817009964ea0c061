//! Plain text from articles and PDFs, and the syntax check of page scripts. `public/reader-worker.js` runs it, so
//! that a panic or a hang costs one job.

mod article;
mod pdf;
mod plain;
mod syntax;

pub use article::article_text;
pub use pdf::{Fault, read_pdf};
pub use syntax::{Mistake, syntax_error};

use wasm_bindgen::prelude::*;

/// [`read_pdf`] for JavaScript, where a fault is thrown as its name.
#[wasm_bindgen]
pub fn pdf_text(bytes: &[u8], limit: usize) -> Result<String, String> {
    read_pdf(bytes, limit).map_err(|fault| fault.name().to_owned())
}
