//! Jobs for `public/offscreen.js`, which is opened when one needs it and closes itself when idle.

use crate::js;
use protocol::{FileError as Fault, FileText, Image, SyntaxError};
use serde::Deserialize;
use serde_json::{Value, json};

const ATTEMPTS: u32 = 5;
const RETRY_MS: u32 = 200;

#[derive(Deserialize)]
struct Outcome {
    text: Option<String>,
    file: Option<FileText>,
    image: Option<Image>,
    syntax: Option<SyntaxError>,
    fault: Option<Fault>,
}

/// The article in a page, which is empty if it has none.
pub async fn article(html: &str) -> Result<String, Fault> {
    run(json!({"kind": "article", "html": html})).await?.text.ok_or(Fault::Failed)
}

/// The text of a file in base64. A PDF stops soon after `limit` characters.
pub async fn file(data: &str, limit: usize) -> Result<FileText, Fault> {
    run(json!({"kind": "file", "data": data, "limit": limit})).await?.file.ok_or(Fault::Failed)
}

/// A text file in base64, or a spreadsheet as CSV.
pub async fn rows(data: &str) -> Result<String, Fault> {
    run(json!({"kind": "rows", "data": data})).await?.text.ok_or(Fault::Failed)
}

/// A text file in base64.
pub async fn text(data: &str) -> Result<String, Fault> {
    run(json!({"kind": "text", "data": data})).await?.text.ok_or(Fault::Failed)
}

/// An image in base64, at a size and in a format that every model takes.
pub async fn image(data: &str, mime_type: &str) -> Result<Image, Fault> {
    run(json!({"kind": "image", "data": data, "mimeType": mime_type})).await?.image.ok_or(Fault::Failed)
}

/// The first syntax error in a page script, if it has one.
pub async fn syntax_error(code: &str) -> Result<Option<SyntaxError>, Fault> {
    Ok(run(json!({"kind": "script", "code": code})).await?.syntax)
}

async fn run(mut job: Value) -> Result<Outcome, Fault> {
    job["to"] = json!("reader");
    let job = [job];
    let document = [
        json!({"url": "offscreen.html", "reasons": ["WORKERS"], "justification": "Reads articles, files and images."}),
    ];
    for attempt in 1..=ATTEMPTS {
        // This fails when the document is there already. It may then be still loading, or just closing.
        let _ = js::run("offscreen.createDocument", &document).await;
        if let Ok(Some(outcome)) = js::call::<Option<Outcome>>("runtime.sendMessage", &job).await {
            return match outcome.fault {
                Some(fault) => Err(fault),
                None => Ok(outcome),
            };
        }
        crate::sleep(attempt * RETRY_MS).await;
    }
    Err(Fault::Failed)
}
