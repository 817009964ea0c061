//! Output for people. Text from pages and models loses whatever a terminal would take as a command.
//!
//! A closed pipe is not an error here: `shannon tabs | head -1` has what it wanted.

use serde_json::Value;
use std::io::{self, Write};

/// Writes to standard output, with no line end.
pub fn write(text: &str) {
    let text: String = text.chars().filter(|c| matches!(c, '\n' | '\t') || !is_command(*c)).collect();
    let mut output = io::stdout().lock();
    let _ = output.write_all(text.as_bytes()).and_then(|()| output.flush());
}

pub fn say(text: &str) {
    write(&format!("{text}\n"));
}

/// Writes one line of JSON that loses nothing. `serde_json` escapes only the controls below the space.
pub fn say_json(value: &Value) {
    let mut text = String::new();
    for c in value.to_string().chars() {
        if is_command(c) {
            text.push_str(&format!("\\u{:04x}", u32::from(c)));
        } else {
            text.push(c);
        }
    }
    say(&text);
}

/// Writes one line to standard error.
pub fn note(text: &str) {
    let _ = writeln!(io::stderr(), "{}", one_line(text));
}

pub fn one_line(text: &str) -> String {
    text.chars().map(|c| if matches!(c, '\n' | '\t') { ' ' } else { c }).filter(|c| !is_command(*c)).collect()
}

/// Control characters, and those that reorder the text around them.
fn is_command(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}
