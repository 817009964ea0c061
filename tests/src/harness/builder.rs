//! Sets up a [`Harness`]: the server, a fresh profile, the browser, the models and the panel, in that order.

use super::console::Console;
use super::permit::Permit;
use super::{Harness, watch_panel};
use crate::{Gemini, Model, Nano, Server, fake_engine, gemini, must, paths};
use anyhow::{Context, Result};
use devtools::{Browser, Options};
use serde_json::{Map, Value, json};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

const FLAGS: &[&str] = &[
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--password-store=basic",
    "--use-mock-keychain",
    "--lang=en-US",
    devtools::DESKTOP_WINDOW,
    "--screen-info={1920x1200}",
];

#[derive(Default)]
#[must_use]
pub struct Builder {
    nano: Nano,
    gemini: Gemini,
    settings: Map<String, Value>,
    fake_engine: bool,
    saved: Option<PathBuf>,
    flags: Vec<String>,
    online_profile: Option<PathBuf>,
    model_server: Option<u16>,
    stored_profile: Option<PathBuf>,
    pages: Vec<(String, String)>,
}

impl Builder {
    /// Puts a scripted Nano into the worker. Without one, Nano is unavailable.
    pub fn nano(self, model: Model) -> Self {
        self.nano.set_model(model);
        self
    }

    /// What the scripted Nano's `availability()` says at first.
    pub fn nano_availability(self, word: &str) -> Self {
        self.nano.set_availability(word);
        self
    }

    /// Puts a model behind the mock Gemini and saves its key, unless the settings name another.
    pub fn cloud(mut self, model: Model) -> Self {
        self.gemini.set_model(model);
        self.settings.entry("geminiApiKey").or_insert(json!(gemini::KEY));
        self
    }

    /// Fields of the settings, stored before the panel opens.
    pub fn settings(mut self, fields: Value) -> Self {
        let Value::Object(fields) = fields else { panic!("settings are an object") };
        self.settings.extend(fields);
        self
    }

    /// Lets set-up find the model server on this port, as if it were at Ollama's usual one.
    pub fn model_server(mut self, port: u16) -> Self {
        self.model_server = Some(port);
        self
    }

    /// Uses Chromium's real `LanguageModel` over its fake engine.
    pub fn fake_engine(mut self) -> Self {
        self.fake_engine = true;
        self
    }

    /// Serves a folder at `/saved/`.
    pub fn saved(mut self, folder: impl Into<PathBuf>) -> Self {
        self.saved = Some(folder.into());
        self
    }

    /// Starts from a copy of this profile.
    pub fn profile(mut self, folder: PathBuf) -> Self {
        self.stored_profile = Some(folder);
        self
    }

    /// Serves a page from before the browser starts, for work that a stored profile begins by itself.
    pub fn page(mut self, path: &str, html: &str) -> Self {
        self.pages.push((path.to_owned(), html.to_owned()));
        self
    }

    pub fn flag(mut self, flag: &str) -> Self {
        self.flags.push(flag.to_owned());
        self
    }

    /// For scoring real models: an ordinary browser on a kept profile, which reaches Google and may hold Nano.
    /// Only paths can be visited, since the test hosts do not exist there.
    pub fn online(mut self, profile: impl Into<PathBuf>) -> Self {
        self.online_profile = Some(profile.into());
        self
    }

    #[track_caller]
    pub fn start(self) -> Harness {
        must(self.try_start())
    }

    pub fn try_start(self) -> Result<Harness> {
        let Self {
            nano,
            gemini,
            settings,
            fake_engine: wants_fake_engine,
            saved,
            mut flags,
            online_profile,
            model_server,
            stored_profile,
            pages,
        } = self;
        let permit = Permit::take();
        let folder = tempfile::Builder::new().prefix("shannon-test-").tempdir()?;
        let server = Server::start(gemini.clone(), saved.as_deref())?;
        pages.iter().for_each(|(path, html)| server.page(path, html));
        if wants_fake_engine {
            flags.extend(fake_engine::prepare(&folder.path().join("engine"))?);
        }
        let online = online_profile.is_some();
        let profile = match online_profile {
            Some(profile) => profile,
            None => {
                flags.extend(FLAGS.iter().map(|flag| (*flag).to_owned()).chain(server.browser_flags(model_server)));
                let profile = fresh_profile(folder.path())?;
                stored_profile.iter().try_for_each(|stored| paths::copy_folder(stored, &profile))?;
                profile
            }
        };
        let origin = if online { format!("http://127.0.0.1:{}", server.port()) } else { "http://127.0.0.1".to_owned() };
        let env = if online { Vec::new() } else { super::host::environment(folder.path()) };
        let browser =
            Browser::launch(Options { extension: paths::dist(), profile, headless: true, reload: online, flags, env })?;

        let console = Console::default();
        if !settings.is_empty() {
            browser.change_settings(Value::Object(settings))?;
        }
        // The worker probes Nano when a panel says hello, so the model has to be there first.
        if nano.has_model() {
            console.listen("worker", &nano.install(&browser)?);
        }
        let page = browser.first_tab()?;
        let panel = browser.open_side_panel(&page).with_context(|| {
            console.catch_up(&browser);
            format!("the panel did not open. Errors logged:\n{}", console.errors().join("\n"))
        })?;
        watch_panel(&console, &panel)?;
        Ok(Harness {
            browser,
            chats: server.chats(),
            server,
            gemini,
            nano,
            panel,
            origin,
            page: Mutex::new(page),
            console,
            folder,
            _permit: permit,
        })
    }
}

/// A profile that keeps downloads to itself and does not offer to save passwords.
fn fresh_profile(folder: &Path) -> Result<PathBuf> {
    let profile = folder.join("profile");
    let preferences = json!({
        "download": {"default_directory": folder.join("downloads")},
        "credentials_enable_service": false,
    });
    fs::create_dir_all(folder.join("downloads"))?;
    fs::create_dir_all(profile.join("Default"))?;
    fs::write(profile.join("Default/Preferences"), preferences.to_string())?;
    Ok(profile)
}
