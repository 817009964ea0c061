//! What `chrome.userScripts` is given for a script. `public/script-watch.js` is the other end.

use super::BlockedSites;
use super::pattern::Pattern;
use protocol::{PageScript, ScriptType};
use serde_json::{Value, json};
use std::hash::{DefaultHasher, Hash, Hasher};

/// Chrome runs a script where a match pattern or a glob fits, but insists on one match pattern. No site has this name.
const UNMATCHABLE_PATTERN: &str = "https://nowhere.invalid/";

/// The `ScriptSource`s that run a script once.
pub fn sources(script: &PageScript) -> Value {
    // An imported id can be any text, and must not become code.
    let file = format!("shannon-{}.user.js", digest(&script.id));
    json!([
        {"file": "script-watch.js"},
        {"code": format!("shannonScripts.expect({}, '{file}');", json!(script.id))},
        {"code": format!("shannonScripts.run(async function () {{\n{}\n}});\n//# sourceURL={file}", script.code)},
    ])
}

/// The `ScriptSource`s that give `{ran, thrown}` for a document, or nothing if no script has run in it.
pub fn report() -> Value {
    json!([{"code": "globalThis.shannonScripts?.report?.()"}])
}

/// The `RegisteredUserScript` of a script that is to run on load. Its id changes with anything else in it.
pub fn registration(script: &PageScript, barred: &BlockedSites) -> Option<Value> {
    if !script.enabled || script.needs_review || script.script_type != ScriptType::OnLoad {
        return None;
    }
    let [mut matches, include_globs] = for_chrome(&script.matches)?;
    if matches.is_empty() {
        matches.push(UNMATCHABLE_PATTERN.to_owned());
    }
    let [exclude_matches, exclude_globs] = for_chrome(&[script.excludes.clone(), barred.patterns()].concat())?;
    let mut registration = json!({
        "js": sources(script),
        "runAt": script.run_at,
        "matches": matches,
        "includeGlobs": include_globs,
        "excludeMatches": exclude_matches,
        "excludeGlobs": exclude_globs,
    });
    registration["id"] = json!(digest(&registration.to_string()));
    (!script.matches.is_empty()).then_some(registration)
}

/// The match patterns and the globs. `None` if one does not read, since a lost exclusion would widen the script.
fn for_chrome(texts: &[String]) -> Option<[Vec<String>; 2]> {
    let mut lists = [Vec::new(), Vec::new()];
    for text in texts {
        let pattern = Pattern::parse(text)?;
        lists[usize::from(pattern.is_glob())].extend(pattern.for_chrome());
    }
    Some(lists)
}

fn digest(text: &str) -> String {
    let mut hasher = DefaultHasher::new();
    text.hash(&mut hasher);
    hasher.finish().to_string()
}
