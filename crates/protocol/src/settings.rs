//! The user's settings and secrets, as kept in `storage.local`.

use crate::Choice;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;
use std::ops::RangeInclusive;
use strum::{IntoStaticStr, VariantArray};

pub const SETTINGS_KEY: &str = "settings";
pub const SECRETS_KEY: &str = "secrets";
pub const SETTINGS_VERSION: u32 = 1;
pub const DEFAULT_MODEL: &str = "gemini-3.5-flash-lite";
pub const MAX_STEPS_RANGE: RangeInclusive<u32> = 1..=5_000;
pub const MAX_FAILURES_RANGE: RangeInclusive<u32> = 1..=5_000;
pub const CLOUD_CALLS_RANGE: RangeInclusive<u32> = 0..=1_000_000;
pub const HISTORY_LENGTH_RANGE: RangeInclusive<u32> = 0..=200;
pub const CHAT_TIMEOUT_RANGE: RangeInclusive<u32> = 5..=3_600;

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Settings {
    pub version: u32,
    pub mode: Mode,
    pub gemini_api_key: Credential,
    pub model: String,
    pub approvals: Approvals,
    /// The address of a model server on this machine. Empty means Ollama's usual one.
    pub local_endpoint: String,
    /// Its model. Empty means the first that it lists.
    pub local_model: String,
    /// Whether the local model goes before Nano.
    pub local_first: bool,
    pub cloud_endpoint: CloudEndpoint,
    pub firebase: Firebase,
    /// Stored under [`ACCOUNT_KEY`](crate::ACCOUNT_KEY), and filled in by whoever reads the settings.
    #[serde(skip)]
    pub account: Option<crate::Account>,
    pub max_steps: u32,
    /// Failed actions in a row that end a run.
    pub max_failures: u32,
    pub max_cloud_calls_per_run: u32,
    pub max_cloud_calls_per_day: u32,
    /// Whether input goes through `chrome.debugger` rather than DOM events.
    pub trusted_input: bool,
    /// What the `run-agent` shortcut runs when nothing is drafted.
    pub pinned_task: String,
    pub site_rules: Vec<SiteRule>,
    pub always_allowed: Vec<Allowance>,
    /// How many of a conversation's latest messages a prompt may quote. Older ones go into its running summary.
    pub history_length: u32,
    /// The name of the saved prompt that applies to every question without a `/` command.
    pub default_prompt: String,
    /// The [`Choice`](crate::Choice) that the picker shows, in its text form.
    pub chat_model: Choice,
    /// Each a [`Choice`](crate::Choice) of one model.
    pub council_members: Vec<Choice>,
    /// `Auto` leaves it to the members' rankings.
    pub council_chair: Choice,
    /// The ids of the chat sites that the user has turned on.
    pub chat_sites: Vec<String>,
    /// The adapters that the user has added or changed.
    pub adapters: Vec<crate::Adapter>,
    /// How long a chat site may take over one prompt.
    pub chat_timeout_seconds: u32,
    /// `auto`, or the chat site that plans tasks, as `browser:SITE`.
    pub planner_model: Choice,
    /// What other programs may do through the native host, which is connected unless this is empty.
    pub host_grants: Vec<crate::host::Grant>,
}

impl Default for Settings {
    fn default() -> Self {
        Self::read(&Value::Null).0
    }
}

impl Settings {
    /// Reads the stored object and names the fields that could not be read.
    ///
    /// A missing field takes its default. A damaged field affects no other, and where it guards privacy it takes
    /// its safest value, because a slip in `only_on_device` must not send pages to the cloud.
    pub fn read(stored: &Value) -> (Self, Vec<&'static str>) {
        let mut fields = Fields { stored, damaged: Vec::new() };
        let model: String = fields.or("model", String::new());
        let site_rules = fields.guarded("siteRules", Some(Vec::new()), None);
        let mode = fields.guarded("mode", Mode::PreferOnDevice, Mode::OnlyOnDevice);
        let approvals = fields.guarded("approvals", Approvals::Risky, Approvals::Always);
        // Without the site rules, nothing would keep a site from the host.
        let host_grants = site_rules.as_ref().map(|_| fields.or("hostGrants", Vec::new())).unwrap_or_default();
        let settings = Self {
            version: fields.or("version", SETTINGS_VERSION),
            mode: if site_rules.is_some() { mode } else { Mode::OnlyOnDevice },
            gemini_api_key: fields.or("geminiApiKey", Credential::default()),
            model: Some(model.trim()).filter(|model| !model.is_empty()).unwrap_or(DEFAULT_MODEL).to_owned(),
            approvals: if site_rules.is_some() { approvals } else { Approvals::Always },
            local_endpoint: fields.or("localEndpoint", String::new()).trim().to_owned(),
            local_model: fields.or("localModel", String::new()).trim().to_owned(),
            local_first: fields.or("localFirst", false),
            cloud_endpoint: fields.or("cloudEndpoint", CloudEndpoint::Gemini),
            firebase: fields.or("firebase", Firebase::default()),
            account: None,
            max_steps: fields.number("maxSteps", 100, MAX_STEPS_RANGE),
            max_failures: fields.number("maxFailures", 6, MAX_FAILURES_RANGE),
            max_cloud_calls_per_run: fields.number("maxCloudCallsPerRun", 200, CLOUD_CALLS_RANGE),
            max_cloud_calls_per_day: fields.number("maxCloudCallsPerDay", 2_000, CLOUD_CALLS_RANGE),
            trusted_input: fields.or("trustedInput", true),
            pinned_task: fields.or("pinnedTask", String::new()),
            site_rules: site_rules.unwrap_or_default(),
            always_allowed: fields.or("alwaysAllowed", Vec::new()),
            history_length: fields.number("historyLength", 10, HISTORY_LENGTH_RANGE),
            default_prompt: fields.or("defaultPrompt", crate::DEFAULT_PROMPT.to_owned()),
            chat_model: fields.or("chatModel", Choice::Auto),
            council_members: fields.or("councilMembers", vec![Choice::Nano, Choice::Cloud(None)]),
            council_chair: fields.or("councilChair", Choice::Auto),
            chat_sites: fields.or("chatSites", Vec::new()),
            adapters: fields.or("adapters", Vec::new()),
            chat_timeout_seconds: fields.number("chatTimeoutSeconds", 600, CHAT_TIMEOUT_RANGE),
            planner_model: fields.or("plannerModel", Choice::Auto),
            host_grants,
        };
        (settings, fields.damaged)
    }

    pub fn has_local(&self) -> bool {
        !self.local_endpoint.is_empty() || !self.local_model.is_empty()
    }

    /// With no Gemini key, a server that the user has signed in to takes the cloud calls.
    pub fn cloud_route(&self) -> CloudEndpoint {
        match self.cloud_endpoint {
            CloudEndpoint::Gemini if self.gemini_api_key.as_key().is_empty() && self.account.is_some() => {
                CloudEndpoint::Server
            }
            chosen => chosen,
        }
    }

    pub fn adapter(&self, site: &str) -> Option<crate::Adapter> {
        crate::Adapter::all(&self.adapters).into_iter().find(|adapter| adapter.id == site)
    }
}

struct Fields<'a> {
    stored: &'a Value,
    damaged: Vec<&'static str>,
}

impl Fields<'_> {
    fn guarded<T: DeserializeOwned>(&mut self, name: &'static str, default: T, safest: T) -> T {
        match self.stored.get(name) {
            None | Some(Value::Null) => default,
            Some(value) => T::deserialize(value).unwrap_or_else(|_| {
                self.damaged.push(name);
                safest
            }),
        }
    }

    fn or<T: DeserializeOwned + Clone>(&mut self, name: &'static str, default: T) -> T {
        self.guarded(name, default.clone(), default)
    }

    fn number(&mut self, name: &'static str, default: u32, range: RangeInclusive<u32>) -> u32 {
        self.or(name, default).clamp(*range.start(), *range.end())
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Mode {
    PreferOnDevice,
    OnlyOnDevice,
    PreferInCloud,
    OnlyInCloud,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Approvals {
    Always,
    Risky,
    Never,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum CloudEndpoint {
    Gemini,
    Firebase,
    /// The user's own `shannon-server`.
    Server,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Firebase {
    pub project_id: String,
    pub app_id: String,
    pub api_key: Credential,
    pub app_check_debug_token: Credential,
}

/// A key, token or password. Its `Debug` output hides it.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Credential(pub String);

impl Credential {
    /// The value without the blanks and quotation marks that come along when a key is pasted.
    pub fn as_key(&self) -> &str {
        self.0.trim_matches(|c: char| c.is_whitespace() || "\"'`“”\u{200b}\u{feff}".contains(c))
    }
}

impl std::fmt::Debug for Credential {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Credential(hidden)")
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SiteRule {
    /// A host, as people type them. It covers its subdomains.
    pub site: String,
    pub rule: Rule,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, IntoStaticStr, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Rule {
    OnDeviceOnly,
    Ask,
    Block,
    Allow,
}

/// One kind of action that needs no approval on one site. It does not cover subdomains.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Allowance {
    pub site: String,
    pub risk: crate::Risk,
}

/// A value that a model knows only as `{{name}}`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Secret {
    pub name: String,
    pub site: String,
    pub value: Credential,
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn missing_fields_take_their_defaults() {
        let (settings, damaged) = Settings::read(&json!({"geminiApiKey": " \"AQ.abc\"\n", "model": ""}));
        assert_eq!(
            (settings.version, settings.mode, settings.approvals, settings.model.as_str()),
            (1, Mode::PreferOnDevice, Approvals::Risky, "gemini-3.5-flash-lite")
        );
        assert_eq!(settings.gemini_api_key.as_key(), "AQ.abc");
        assert!(damaged.is_empty());
        assert!(!format!("{settings:?}").contains("abc"));
    }

    #[test]
    fn a_damaged_field_is_named_takes_its_safest_value_and_spoils_no_other() {
        let (settings, damaged) = Settings::read(&json!({"mode": "only-on-device", "maxSteps": "x", "model": "m"}));
        assert_eq!((settings.mode, settings.max_steps, settings.model.as_str()), (Mode::OnlyOnDevice, 100, "m"));
        assert_eq!(damaged, ["mode", "maxSteps"]);

        let (settings, _) = Settings::read(&json!({"mode": "only_in_cloud", "siteRules": [{"site": 1}]}));
        assert_eq!((settings.mode, settings.approvals), (Mode::OnlyOnDevice, Approvals::Always));
    }

    #[test]
    fn programs_have_no_grant_while_the_site_rules_cannot_be_read() {
        let grants = |rules| Settings::read(&json!({"hostGrants": ["page"], "siteRules": rules})).0.host_grants;
        assert_eq!((grants(json!([])), grants(json!(false))), (vec![crate::host::Grant::Page], vec![]));
    }

    #[test]
    fn written_settings_read_back_the_same() {
        let settings = Settings { max_steps: 7, trusted_input: false, pinned_task: "x".into(), ..Settings::default() };
        assert_eq!(Settings::read(&json!(settings)), (settings, vec![]));
    }
}
