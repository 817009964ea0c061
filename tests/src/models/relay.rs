//! A model that is someone else: it writes each request to a file and waits for the reply file.

use crate::nano::could_produce;
use crate::{Model, Reply, Request};
use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

/// Writes `N.request.txt` into `folder` and reads `N.reply.json`. A reply that Nano's grammar would not have allowed
/// is asked for again under the next number.
pub fn relay(folder: PathBuf) -> Model {
    let count = AtomicUsize::new(0);
    Arc::new(move |request: &Request| {
        let schema = request.schema.clone().unwrap_or_default();
        let mut remark = "";
        loop {
            let number = count.fetch_add(1, Ordering::SeqCst) + 1;
            let text = format!(
                "{remark}=== SYSTEM\n{}\n=== SCHEMA\n{schema}\n=== PROMPT\n{}\n",
                request.system, request.prompt
            );
            // Renamed into place, so that a reader never sees half of it.
            fs::write(folder.join("writing"), text).expect("the relay folder is writable");
            fs::rename(folder.join("writing"), folder.join(format!("{number}.request.txt")))
                .expect("the file was just written");
            let reply = loop {
                match fs::read_to_string(folder.join(format!("{number}.reply.json"))) {
                    Ok(reply) if !reply.trim().is_empty() => break reply.trim().to_owned(),
                    _ => std::thread::sleep(Duration::from_millis(50)),
                }
            };
            if could_produce(&schema, &reply) {
                return Reply::Text(reply);
            }
            remark = "The last reply does not fit the schema. Reply again.\n";
        }
    })
}
