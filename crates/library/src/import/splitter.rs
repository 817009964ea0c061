//! Cuts an export into its records as its bytes arrive, so that no more than one record is held.

use super::file::{refusal, refused, unreadable};
use crate::Error;
use crate::export::{FORMAT, FORMAT_VERSION};
use serde_json::Value;

/// Far above the largest record that Shannon writes.
const MAX_RECORD_BYTES: usize = 256 * 1024 * 1024;
const MAX_FRAME_BYTES: usize = 64 * 1024;
const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

#[derive(Default)]
pub(super) struct Splitter {
    /// The document without the elements of its `records`, and without white space.
    frame: Vec<u8>,
    record: Vec<u8>,
    /// The line breaks so far, and those before the record.
    breaks: usize,
    breaks_before: usize,
    depth: usize,
    is_in_string: bool,
    is_escaped: bool,
    is_in_records: bool,
}

impl Splitter {
    pub fn is_at_start(&self) -> bool {
        self.frame.is_empty()
    }

    /// Gives the records that `bytes` complete, each with the line on which it starts.
    pub fn feed(&mut self, bytes: &[u8]) -> Result<Vec<(usize, Vec<u8>)>, Error> {
        let bytes = bytes.strip_prefix(BYTE_ORDER_MARK).filter(|_| self.is_at_start()).unwrap_or(bytes);
        let mut records = Vec::new();
        for &byte in bytes {
            let is_syntax = !self.is_in_string;
            self.breaks += usize::from(byte == b'\n');
            self.is_in_string ^= byte == b'"' && !self.is_escaped;
            self.is_escaped = self.is_in_string && byte == b'\\' && !self.is_escaped;
            let is_blank = is_syntax && byte.is_ascii_whitespace();
            if self.is_in_records && is_syntax && self.depth == 2 && matches!(byte, b',' | b']') {
                records.extend(
                    (!self.record.is_empty()).then(|| (self.breaks_before + 1, std::mem::take(&mut self.record))),
                );
                self.is_in_records = byte == b',';
            } else if self.is_in_records && !(is_blank && self.record.is_empty()) {
                self.breaks_before = if self.record.is_empty() { self.breaks } else { self.breaks_before };
                self.record.push(byte);
            }
            if !self.is_in_records && !is_blank {
                self.frame.push(byte);
                self.is_in_records = is_syntax && self.depth == 1 && self.frame.ends_with(br#""records":["#);
            }
            match byte {
                b'{' | b'[' if is_syntax => self.depth += 1,
                b'}' | b']' if is_syntax => self.depth = self.depth.saturating_sub(1),
                _ => {}
            }
        }
        if self.frame.first().is_some_and(|first| *first != b'{') || self.frame.len() > MAX_FRAME_BYTES {
            let is_text = str::from_utf8(&self.frame[..self.frame.len().min(4)]).is_ok() && !self.frame.contains(&0);
            return Err(if is_text {
                foreign()
            } else {
                refused("The file is not text in UTF-8, as a Shannon library is.")
            });
        }
        if self.record.len() > MAX_RECORD_BYTES {
            return Err(refusal(
                self.breaks_before + 1,
                &format!("This record is over {} MB.", MAX_RECORD_BYTES >> 20),
            ));
        }
        Ok(records)
    }

    /// Checks all but the records, once the file has ended.
    pub fn finish(&self) -> Result<(), Error> {
        if self.frame.is_empty() {
            return Err(refused("The file is empty."));
        }
        if !String::from_utf8_lossy(&self.frame).contains(FORMAT) && !self.is_in_records {
            return Err(foreign());
        }
        let frame: Value = serde_json::from_slice(&self.frame).map_err(|error| match error.is_eof() {
            true => refusal(self.breaks + 1, "The file is cut short."),
            false => refused(&unreadable("file", &error)),
        })?;
        match frame["version"].as_u64() {
            _ if frame["format"] != FORMAT => Err(foreign()),
            Some(1..=FORMAT_VERSION) if frame["records"].is_array() => Ok(()),
            Some(1..=FORMAT_VERSION) => Err(refused("The file has no list of records.")),
            Some(0) | None => Err(refused("The file does not say which version of the format it has.")),
            Some(_) => Err(refused("The file is from a newer version of Shannon. Update Shannon to import it.")),
        }
    }
}

fn foreign() -> Error {
    refused("The file is not a Shannon library.")
}
