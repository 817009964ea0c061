//! The settings and the secrets, as they stand in `storage.local`.

use chrome::storage::Area;
use privacy::Site;
use protocol::{
    ACCOUNT_KEY, Account, Allowance, ErrorCode, Rule, SECRETS_KEY, SETTINGS_KEY, SETTINGS_VERSION, Secret, Settings,
    SiteRule,
};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use std::cell::RefCell;
use std::rc::Rc;

use protocol::CommandError;

const MAX_SECRET_CHARS: usize = 4_000;

#[derive(Default)]
pub struct Preferences {
    settings: RefCell<Rc<Settings>>,
    secrets: RefCell<Rc<[Secret]>>,
}

impl Preferences {
    pub async fn load() -> Self {
        let preferences = Self::default();
        preferences.reload().await;
        preferences
    }

    pub async fn reload(&self) {
        let account = Account::read(&Area::Local.get(ACCOUNT_KEY).await.unwrap_or_default());
        // Settings that cannot be read at all count as damaged site rules, which take the safest values.
        let stored = Area::Local.get(SETTINGS_KEY).await.unwrap_or_else(|_| json!({"siteRules": false}));
        self.settings.replace(Rc::new(Settings { account, ..Settings::read(&stored).0 }));
        let secrets = stored_secrets().await.unwrap_or_default();
        self.secrets.replace(secrets.iter().filter_map(|secret| Secret::deserialize(secret).ok()).collect());
    }

    pub fn settings(&self) -> Rc<Settings> {
        Rc::clone(&self.settings.borrow())
    }

    pub fn secrets(&self) -> Rc<[Secret]> {
        Rc::clone(&self.secrets.borrow())
    }

    /// Sets some fields and keeps the rest as they are, those of later releases too.
    pub async fn change(&self, fields: Map<String, Value>) -> Result<(), CommandError> {
        if let [field, ..] = Settings::read(&json!(fields)).1[..] {
            return Err(CommandError::new(ErrorCode::BadCommand, format!("\"{field}\" cannot take that value")));
        }
        let mut stored = Area::Local.get(SETTINGS_KEY).await?.as_object().cloned().unwrap_or_default();
        stored.entry("version").or_insert(SETTINGS_VERSION.into());
        stored.extend(fields);
        Ok(Area::Local.set(SETTINGS_KEY, stored.into()).await?)
    }

    /// Allow, ask and block replace one another. On-device-only stands beside them.
    pub async fn add_site_rule(&self, site: &str, rule: Rule) -> Result<(), CommandError> {
        let site = Site::parse(site).map_err(|_| CommandError::new(ErrorCode::BadSite, site))?;
        let mut rules = self.settings().site_rules.clone();
        let is_rival = |held: &SiteRule| (held.rule == Rule::OnDeviceOnly) == (rule == Rule::OnDeviceOnly);
        rules.retain(|held| !(is_rival(held) && Site::parse(&held.site).is_ok_and(|held| held == site)));
        rules.push(SiteRule { site: site.to_string(), rule });
        self.change(Map::from_iter([("siteRules".to_owned(), json!(rules))])).await
    }

    pub async fn allow_always(&self, allowance: Allowance) -> Result<(), CommandError> {
        let mut all = self.settings().always_allowed.clone();
        all.retain(|held| *held != allowance);
        all.push(allowance);
        self.change(Map::from_iter([("alwaysAllowed".to_owned(), json!(all))])).await
    }

    pub async fn add_secret(&self, secret: Secret) -> Result<(), CommandError> {
        let site =
            Site::parse(&secret.site).map_err(|_| CommandError::new(ErrorCode::BadSite, &secret.site))?.to_string();
        let site =
            if secret.site.trim().to_lowercase().starts_with("http://") { format!("http://{site}") } else { site };
        let name = secret.name.trim().trim_matches(['{', '}']).to_owned();
        if !agent::is_secret_name(&name) || !(1..=MAX_SECRET_CHARS).contains(&secret.value.0.chars().count()) {
            return Err(ErrorCode::BadSecret.into());
        }
        let secret = Secret { name, site, value: secret.value };
        self.replace_secret(&secret.name, &secret.site, Some(&secret)).await
    }

    pub async fn replace_secret(&self, name: &str, site: &str, new: Option<&Secret>) -> Result<(), CommandError> {
        let mut secrets = stored_secrets().await?;
        secrets.retain(|held| held["name"] != name || held["site"] != site);
        secrets.extend(new.map(|secret| json!(secret)));
        Ok(Area::Local.set(SECRETS_KEY, secrets.into()).await?)
    }
}

async fn stored_secrets() -> chrome::Result<Vec<Value>> {
    Ok(Area::Local.get(SECRETS_KEY).await?.as_array().cloned().unwrap_or_default())
}
