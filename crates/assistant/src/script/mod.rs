//! Page scripts: where one applies, its `.user.js` form, how Chrome is told of it, and having a model write one.
//!
//! An error here is a sentence for the user. Syntax is the caller's to check, since the parser is heavy.

mod generation;
mod launch;
mod pattern;
#[cfg(test)]
mod tests;
mod user_js;

pub use generation::{ScriptRequest, Selector, VIEW_TOKENS, Writer};
pub use launch::{registration, report, sources};
pub use pattern::{BlockedSites, applies};
pub use user_js::{export, file_name, import};

use pattern::Pattern;
use protocol::{MAX_NAME_CHARS, MAX_SCRIPT_CHARS, PageScript, clip};

const MAX_PATTERNS: usize = 500;
const MAX_HEADER_LINES: usize = 1_000;
const MAX_DESCRIPTION_CHARS: usize = 500;

/// A script as it is stored: a header in its code is moved into its fields, and its patterns are written out in full.
pub fn tidy(mut script: PageScript) -> Result<PageScript, String> {
    if script.code.chars().nth(MAX_SCRIPT_CHARS).is_some() {
        return Err(format!("The code has more than {MAX_SCRIPT_CHARS} characters."));
    }
    user_js::take_header(&mut script)?;
    script.name = one_line(&script.name);
    script.description = clip(&one_line(&script.description), MAX_DESCRIPTION_CHARS);
    if script.name.is_empty() || script.name.chars().nth(MAX_NAME_CHARS).is_some() {
        return Err(format!("It needs a name of at most {MAX_NAME_CHARS} characters."));
    }
    if script.code.trim().is_empty() {
        return Err("It has no code.".to_owned());
    }
    if script.matches.len() + script.excludes.len() > MAX_PATTERNS || script.header.len() > MAX_HEADER_LINES {
        return Err(format!("It has more than {MAX_PATTERNS} address patterns or {MAX_HEADER_LINES} header lines."));
    }
    (script.matches, script.excludes) = (written_out(&script.matches)?, written_out(&script.excludes)?);
    if script.enabled && script.matches.is_empty() {
        return Err("It needs at least one address to run on, such as example.com.".to_owned());
    }
    script.unsupported = user_js::unsupported(&script.header);
    Ok(script)
}

fn written_out(typed: &[String]) -> Result<Vec<String>, String> {
    let mut patterns = Vec::new();
    for typed in typed.iter().filter(|typed| !typed.trim().is_empty()) {
        let pattern = Pattern::parse(typed).ok_or_else(|| {
            format!(
                "“{}” is not an address pattern such as example.com or https://example.com/docs/*.",
                clip(typed, 80)
            )
        })?;
        let pattern = pattern.to_string();
        if !patterns.contains(&pattern) {
            patterns.push(pattern);
        }
    }
    Ok(patterns)
}

fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
