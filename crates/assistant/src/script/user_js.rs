//! The `.user.js` format: code under a header of `// @key value` lines.

use super::one_line;
use super::pattern::Pattern;
use protocol::{MAX_NAME_CHARS, PageScript, RunAt, ScriptType, clip};

const OPENING: &str = "==UserScript==";
const CLOSING: &str = "==/UserScript==";
/// Keys that only describe a script. `noframes` asks for what always holds.
const DESCRIPTIVE: &str = "author compatible contributionurl contributor copyright description homepage homepageurl \
    icon icon64 icon64url iconurl incompatible license name namespace noframes source supporturl tag version website";
const MAX_SHOWN_CHARS: usize = 100;

/// A script from the text of a file, switched off. It has no id yet.
pub fn import(file_name: &str, text: &str) -> Result<PageScript, String> {
    let mut script = PageScript { code: text.to_owned(), ..PageScript::default() };
    take_header(&mut script)?;
    if script.name.is_empty() {
        script.name = clip(file_name.trim_end_matches(".js").trim_end_matches(".user"), MAX_NAME_CHARS);
    }
    super::tidy(script)
}

pub fn export(script: &PageScript) -> String {
    let mut lines = vec![OPENING.to_owned(), format!("@name {}", script.name)];
    lines.extend((!script.description.is_empty()).then(|| format!("@description {}", script.description)));
    for text in &script.matches {
        let is_glob = Pattern::parse(text).is_none_or(|pattern| pattern.is_glob());
        lines.push(format!("@{} {text}", if is_glob { "include" } else { "match" }));
    }
    lines.extend(script.excludes.iter().map(|text| format!("@exclude {text}")));
    let moment = match (script.script_type, script.run_at) {
        (ScriptType::OnDemand, _) => "context-menu",
        (ScriptType::OnLoad, RunAt::Start) => "document-start",
        (ScriptType::OnLoad, RunAt::End) => "document-end",
        (ScriptType::OnLoad, RunAt::Idle) => "document-idle",
    };
    lines.push(format!("@run-at {moment}"));
    lines.extend(script.header.iter().cloned());
    lines.push(CLOSING.to_owned());
    format!("// {}\n\n{}\n", lines.iter().map(|line| one_line(line)).collect::<Vec<_>>().join("\n// "), script.code)
}

pub fn file_name(script: &PageScript) -> String {
    let words: Vec<_> = script.name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    format!("{}.user.js", if words.is_empty() { "script".to_owned() } else { words.join("-").to_lowercase() })
}

/// Moves a header out of the code and into the fields. A name or description that the script has already stays.
pub(super) fn take_header(script: &mut PageScript) -> Result<(), String> {
    let code = std::mem::take(&mut script.code);
    let lines: Vec<&str> = code.lines().collect();
    // After any code, it may be part of a string.
    let mut is_in_block = false;
    let mut leading = lines.iter().map(|line| line.trim()).take_while(|line| {
        let is_comment = is_in_block || line.starts_with("/*");
        is_in_block = is_comment && !line.contains("*/");
        is_comment || line.is_empty() || line.starts_with("//")
    });
    let Some(start) = leading.position(|line| comment(line) == Some(OPENING)) else {
        script.code = code.trim_end().to_owned();
        return Ok(());
    };
    let length = lines[start..].iter().position(|line| comment(line) == Some(CLOSING));
    let end = start + length.ok_or_else(|| format!("Its header has no closing line, “// {CLOSING}”."))?;
    for line in lines[start..end].iter().filter_map(|line| comment(line)).filter(|line| line.starts_with('@')) {
        take_line(script, one_line(line));
    }
    script.code = [&lines[..start], &lines[end + 1..]].concat().join("\n").trim().to_owned();
    Ok(())
}

fn take_line(script: &mut PageScript, line: String) {
    let (key, value) = parts(&line);
    // `.tld` stands for a list of endings, which Chrome does not have.
    let is_pattern = || Pattern::parse(value).is_some() && !format!("{value}/").contains(".tld/");
    match (key.as_str(), value) {
        ("name", _) if script.name.trim().is_empty() => script.name = clip(value, MAX_NAME_CHARS),
        ("description", _) if script.description.trim().is_empty() => script.description = value.to_owned(),
        ("name" | "description", _) => {}
        ("match" | "include", _) if is_pattern() => script.matches.push(value.to_owned()),
        ("exclude" | "exclude-match", _) if is_pattern() => script.excludes.push(value.to_owned()),
        ("run-at", "document-start") => script.run_at = RunAt::Start,
        ("run-at", "document-body" | "document-end") => script.run_at = RunAt::End,
        ("run-at", "document-idle") => script.run_at = RunAt::Idle,
        ("run-at", "context-menu") => script.script_type = ScriptType::OnDemand,
        _ if script.header.contains(&line) => {}
        _ => script.header.push(line.clone()),
    }
}

/// The lines of a header that ask for something that Shannon does not do.
pub(super) fn unsupported(header: &[String]) -> Vec<String> {
    let is_met = |line: &str| {
        let (key, value) = parts(line);
        // A key may carry a language, as `name:fr` does.
        let key = key.split(':').next().unwrap_or_default();
        DESCRIPTIVE.split(' ').any(|known| known == key) || (key, value) == ("grant", "none")
    };
    header.iter().filter(|line| !is_met(line)).map(|line| clip(line, MAX_SHOWN_CHARS)).collect()
}

fn comment(line: &str) -> Option<&str> {
    line.trim_start().strip_prefix("//").map(str::trim)
}

fn parts(line: &str) -> (String, &str) {
    let (key, value) = line.split_once(' ').unwrap_or((line, ""));
    (key.trim_start_matches('@').to_ascii_lowercase(), value)
}
