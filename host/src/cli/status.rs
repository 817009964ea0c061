//! `shannon status` and `shannon tabs`: what is open.

use super::{Options, fail};
use crate::call::{self, Result};
use crate::config::{self, Profile};
use crate::terminal::{self, one_line};
use protocol::host::{Call, Tab};
use serde_json::{Value, json};

pub fn status(options: &Options) -> Result<u8> {
    let profiles = config::profiles()?;
    let chosen = config::choose(&profiles, options.profile.as_deref());
    let url = chosen.as_ref().ok().map(Profile::url);
    if options.json {
        let profiles: Vec<Value> = profiles.iter().map(with_url).collect();
        let token = config::token()?;
        terminal::say_json(&json!({"url": url, "token": token, "connected": url.is_some(), "profiles": profiles}));
    } else {
        for profile in &profiles {
            let mark = if url == Some(profile.url()) { '*' } else { ' ' };
            terminal::say(&format!("{mark} {}", describe(profile)));
        }
    }
    Ok(chosen.map_or_else(|error| fail(&error, false), |_| 0))
}

pub async fn tabs(options: &Options) -> Result<u8> {
    let tabs: Vec<Tab> = call::decode(options.start(Call::Tabs).await?.result().await?)?;
    if options.json {
        terminal::say_json(&json!(tabs));
        return Ok(0);
    }
    for tab in tabs {
        let mark = if tab.active { "*" } else { "" };
        terminal::say(&format!("{}\t{mark}\t{}\t{}", tab.id, one_line(&tab.title), one_line(&tab.url)));
    }
    Ok(0)
}

pub fn describe(profile: &Profile) -> String {
    let grants: Vec<&str> = profile.grants.iter().map(|grant| <&str>::from(*grant)).collect();
    let grants = if grants.is_empty() { "none".to_owned() } else { grants.join(", ") };
    one_line(&format!("{} at {}, profile {}, grants: {grants}", profile.browser, profile.url(), profile.id))
}

fn with_url(profile: &Profile) -> Value {
    let mut entry = json!(profile);
    entry["url"] = profile.url().into();
    entry
}
