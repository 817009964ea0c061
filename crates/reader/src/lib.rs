//! Plain text from articles and files, and the syntax check of page scripts. `public/reader-worker.js` runs it, so
//! that a panic or a hang costs one job.

mod article;
mod file;
mod pdf;
mod plain;
mod syntax;

pub use article::article_text;
pub use file::{decode, read_file, read_rows};
pub use syntax::{ParseError, syntax_error};

use protocol::FileError;
use serde_json::json;
use wasm_bindgen::prelude::*;

/// [`read_file`] for JavaScript, as JSON. Here and below, a fault is thrown as its name.
#[wasm_bindgen]
pub fn file_text(bytes: &[u8], limit: usize) -> Result<String, String> {
    read_file(bytes, limit).map(|file| json!(file).to_string()).map_err(name)
}

#[wasm_bindgen]
pub fn rows_text(bytes: &[u8]) -> Result<String, String> {
    read_rows(bytes).map_err(name)
}

#[wasm_bindgen]
pub fn plain_text(bytes: &[u8]) -> Result<String, String> {
    decode(bytes).map_err(name)
}

fn name(fault: FileError) -> String {
    <&str>::from(fault).to_owned()
}
