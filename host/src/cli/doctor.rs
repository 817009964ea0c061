//! `shannon doctor`: each link from this program to the extension, with the remedy for one that is broken.

use super::status::describe;
use super::{CALLER, Options, Place};
use crate::call::Result;
use crate::config::{self, Profile};
use crate::{client, registration, terminal};
use protocol::VariantArray;
use protocol::host::{Call, Grant};
use serde::Serialize;
use serde_json::json;
use std::path::Path;
use std::time::Duration;

const PATIENCE: Duration = Duration::from_secs(5);

#[derive(Serialize)]
struct Check {
    link: &'static str,
    ok: bool,
    detail: String,
}

impl Check {
    fn passed(link: &'static str, detail: String) -> Self {
        Self { link, ok: true, detail }
    }

    fn failed(link: &'static str, detail: String) -> Self {
        Self { link, ok: false, detail }
    }
}

pub async fn doctor(place: &Place, options: &Options) -> Result<u8> {
    let profiles = config::profiles().unwrap_or_default();
    let mut checks = vec![token()];
    checks.extend(registrations(place.user_data_dir.as_deref(), !profiles.is_empty())?);
    match config::choose(&profiles, options.profile.as_deref()) {
        Ok(profile) => {
            checks.push(Check::passed("Host", describe(&profile)));
            checks.push(extension(&profile).await);
            checks.push(grants(&profile));
        }
        Err(error) if !profiles.is_empty() => checks.push(Check::failed("Host", error.message)),
        Err(_) => {
            let remedy = "None is running. Open the browser, then Shannon's Settings, and connect the host. If it is \
                          connected there, check that the browser has the same XDG_CONFIG_HOME as this shell. A \
                          browser from Snap or Flatpak cannot start the host.";
            checks.push(Check::failed("Host", remedy.into()));
        }
    }
    let is_well = checks.iter().all(|check| check.ok);
    if options.json {
        terminal::say_json(&json!({"ok": is_well, "checks": checks}));
    } else {
        for Check { link, ok, detail } in &checks {
            terminal::say(&format!("{} {link}: {detail}", if *ok { "ok  " } else { "FAIL" }));
        }
    }
    Ok(u8::from(!is_well))
}

fn token() -> Check {
    let path = match config::token().and_then(|_| config::folder()) {
        Ok(folder) => folder.join("token"),
        Err(error) => return Check::failed("Token", error.message),
    };
    #[cfg(unix)]
    if path.metadata().is_ok_and(|file| std::os::unix::fs::MetadataExt::mode(&file) & 0o077 != 0) {
        let remedy = format!("Other users can read {}. Delete it, then restart the browser.", path.display());
        return Check::failed("Token", remedy);
    }
    Check::passed("Token", path.display().to_string())
}

fn registrations(user_data_dir: Option<&Path>, is_connected: bool) -> Result<Vec<Check>> {
    let option = user_data_dir.map(|folder| format!(" --user-data-dir \"{}\"", folder.display()));
    let remedy = format!("Run `shannon install{}`.", option.unwrap_or_default());
    let this_program = std::env::current_exe().ok();
    let mut checks = Vec::new();
    for registration in registration::all(user_data_dir)?.iter().filter(|each| each.manifest.exists()) {
        let (browser, manifest) = (registration.browser, registration.manifest.display());
        checks.push(match registration.program() {
            Ok(program) if Some(&program) == this_program.as_ref() => Check::passed(browser, manifest.to_string()),
            Ok(program) => Check::passed(browser, format!("{manifest} starts another copy, {}", program.display())),
            Err(fault) => Check::failed(browser, format!("{manifest} {fault}. {remedy}")),
        });
    }
    // A host that is running was registered somewhere, such as in a user data folder that we were not told of.
    if checks.is_empty() && (user_data_dir.is_some() || !is_connected) {
        checks.push(Check::failed("Browser", format!("The host is not registered. {remedy}")));
    }
    Ok(checks)
}

/// Makes a real call, which tries the port, the token and the pipe.
async fn extension(profile: &Profile) -> Check {
    let harmless = [Call::Tabs, Call::Models, Call::Routines];
    let Some(call) = harmless.into_iter().find(|call| profile.grants.contains(&call.grant())) else {
        return Check::passed("Extension", "It has connected. No call was tried, for lack of a grant.".into());
    };
    let answer = async { client::start(profile, CALLER, &call).await?.result().await };
    match tokio::time::timeout(PATIENCE, answer).await {
        Ok(Ok(_)) => Check::passed("Extension", "It answers.".into()),
        Ok(Err(error)) => Check::failed("Extension", error.message),
        Err(_) => Check::failed("Extension", "It does not answer. Reload it at chrome://extensions.".into()),
    }
}

fn grants(profile: &Profile) -> Check {
    let off = Grant::VARIANTS.iter().filter(|grant| !profile.grants.contains(grant));
    let off: Vec<&str> = off.map(|grant| <&str>::from(*grant)).collect();
    let detail = match off.as_slice() {
        [] => "All are on.".to_owned(),
        names => format!("Off: {}. Turn on what you need in Shannon's Settings.", names.join(", ")),
    };
    Check { link: "Grants", ok: !profile.grants.is_empty(), detail }
}
