//! The wording, all of which lives in `_locales`. An enum's key is a prefix and the variant's name.

use protocol::ActionSummary;
use std::cell::Cell;

/// Placeholders for an action's target and value, so that a translation can put them in any order.
pub const TARGET_MARK: &str = "\u{e000}";
pub const VALUE_MARK: &str = "\u{e001}";

type Lookup = fn(&str, &[&str]) -> String;

thread_local! {
    static LOOKUP: Cell<Lookup> = const { Cell::new(chrome::i18n::message) };
}

/// For a page that has no `chrome.i18n`.
pub fn look_up_with(lookup: Lookup) {
    LOOKUP.set(lookup);
}

/// A message. Pass the key as a literal, so that a test can see that it exists.
pub fn t(key: &str) -> String {
    tf(key, &[])
}

/// A message with `$1`, `$2` and so on filled in.
pub fn tf(key: &str, substitutions: &[&str]) -> String {
    LOOKUP.get()(key, substitutions)
}

pub fn word(prefix: &str, variant: impl Into<&'static str>) -> String {
    wordf(prefix, variant.into(), &[])
}

/// A variant's message with `$1`, `$2` and so on filled in.
pub fn wordf(prefix: &str, variant: &str, substitutions: &[&str]) -> String {
    tf(&format!("{prefix}_{variant}"), substitutions)
}

#[derive(Clone, Copy)]
pub enum Tense {
    /// "Clicked Sign in".
    Did,
    /// "Click Sign in", for what awaits approval or did not happen.
    Will,
}

/// The key of an action's sentence, in which `$1` is the target and `$2` the value.
pub fn summary_key(summary: &ActionSummary, tense: Tense) -> String {
    let (names_target, names_value) = summary.verb.names();
    let shape = match (names_target && !summary.target.is_empty(), names_value && !summary.value.is_empty()) {
        (true, true) => "_both",
        (true, false) => "_target",
        (false, true) => "_value",
        (false, false) => "",
    };
    let tense = match tense {
        Tense::Did => "did",
        Tense::Will => "will",
    };
    format!("{tense}_{}{shape}", <&str>::from(summary.verb))
}

/// A scroll's direction in the user's language.
pub fn direction(name: &str) -> String {
    match name {
        "up" => t("direction_up"),
        "down" => t("direction_down"),
        "top" => t("direction_top"),
        "bottom" => t("direction_bottom"),
        other => other.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use protocol::*;
    use serde_json::Value;
    use std::path::Path;

    #[track_caller]
    fn check(keys: Vec<String>) {
        let messages: Value = serde_json::from_str(include_str!("../../public/_locales/en/messages.json")).unwrap();
        let is_missing = |key: &&String| messages[key.as_str()]["message"].as_str().is_none_or(str::is_empty);
        assert!(!keys.is_empty());
        assert_eq!(keys.iter().filter(is_missing).collect::<Vec<_>>(), Vec::<&String>::new());
    }

    fn keys<T: VariantArray + Copy + Into<&'static str>>(prefixes: &[&str]) -> Vec<String> {
        let names = T::VARIANTS.iter().map(|variant| -> &'static str { (*variant).into() });
        names.flat_map(|name| prefixes.iter().map(move |prefix| format!("{prefix}_{name}"))).collect()
    }

    fn source(folder: &Path) -> String {
        let read = |path: &Path| if path.is_dir() { source(path) } else { std::fs::read_to_string(path).unwrap() };
        std::fs::read_dir(folder).unwrap().map(|entry| read(&entry.unwrap().path())).collect()
    }

    #[test]
    fn every_variant_has_its_words() {
        check(keys::<Activity>(&["activity"]));
        check(keys::<Approvals>(&["approvals", "approvals_hint"]));
        check(keys::<Availability>(&["availability"]));
        check(keys::<CloudEndpoint>(&["endpoint"]));
        check(keys::<ModelErrorKind>(&["failure", "failure_remedy"]));
        check(keys::<HostLink>(&["host_link"]));
        check(keys::<LocalApi>(&["local_api"]));
        check(keys::<MentionKind>(&["mention"]));
        check(keys::<Method>(&["method"]));
        check(keys::<Mode>(&["mode", "mode_hint"]));
        check(keys::<PagePart>(&["part"]));
        check(keys::<Provider>(&["provider", "by"]));
        check(keys::<Provider>(&["picker"]).into_iter().filter(|key| key != "picker_tab").collect());
        check(keys::<Purpose>(&["purpose"]));
        check(keys::<ErrorCode>(&["refusal"]));
        check(keys::<Risk>(&["risk"]));
        let allowable = Risk::VARIANTS.iter().filter(|risk| risk.can_be_allowed_always());
        check(allowable.map(|risk| format!("kind_{}", <&str>::from(risk))).collect());
        check(keys::<RowState>(&["row"]));
        check(keys::<Rule>(&["rule"]));
        check(keys::<RunAt>(&["script_run_at"]));
        check(keys::<RunState>(&["state"]));
        check(keys::<ScriptType>(&["script_type"]));
        check(keys::<SeatState>(&["seat_state"]));
        check(keys::<ServerError>(&["server_fault"]));
        check(keys::<SiteState>(&["site_state"]));
        check(keys::<ActionErrorKind>(&["snag"]));
        check(keys::<Stage>(&["stage"]));
        check(keys::<StepKind>(&["step_kind"]));
        check(keys::<SyncState>(&["sync_state"]));
        check(keys::<RunErrorKind>(&["trouble", "trouble_remedy"]));
        check(keys::<Unrecorded>(&["unrecorded"]));
    }

    #[test]
    fn every_action_has_a_sentence_whichever_fields_are_empty() {
        let mut keys = Vec::new();
        for &verb in Verb::VARIANTS {
            for (target, value) in [("", ""), ("x", ""), ("", "x"), ("x", "x")] {
                let summary = ActionSummary { verb, target: target.into(), value: value.into() };
                keys.extend([Tense::Did, Tense::Will].map(|tense| summary_key(&summary, tense)));
            }
        }
        check(keys);
    }

    #[test]
    fn every_literal_key_in_the_source_exists() {
        let source = source(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"));
        let literal = |(at, _): (usize, &str)| {
            let callee = source[..at].rsplit(|c: char| !c.is_alphanumeric() && c != '_').next()?;
            let key = source[at + 1..].trim_start().strip_prefix('"')?.split('"').next()?;
            matches!(callee, "t" | "tf").then(|| key.to_owned())
        };
        check(source.match_indices('(').filter_map(literal).collect());
    }

    #[test]
    fn every_key_in_the_manifest_exists() {
        let uses = include_str!("../../manifest/manifest.json").split("__MSG_").skip(1);
        check(uses.filter_map(|rest| rest.split("__").next()).map(str::to_owned).collect());
    }
}
