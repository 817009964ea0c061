//! Page scripts: the panel's commands, carried out on the library and on `chrome.userScripts`.

mod execution;
mod generation;

use crate::platform::App;
use crate::store::library;
use crate::tasks::{awake, log};
use assistant::script::{self, BlockedSites};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use chrome::i18n::message;
use futures::future::AbortHandle;
use protocol::CommandError;
use protocol::{
    Attachment, ErrorCode, Event, MAX_SCRIPT_FILE_BYTES, PageScript, ScriptCommand, ScriptEvent, SyntaxError, WindowId,
};
use std::cell::RefCell;
use std::rc::Rc;
use tokio::sync::Mutex;

pub struct Scripts {
    app: Rc<App>,
    /// Held while a script is changed, so that changes take effect in the order they were sent.
    changing: Mutex<()>,
    /// The blocked sites that Chrome's registrations are in step with. `None` while its switch is off.
    registered: Mutex<Option<BlockedSites>>,
    writing: RefCell<Vec<(WindowId, AbortHandle)>>,
}

impl Scripts {
    pub fn new(app: &Rc<App>) -> Self {
        Self {
            app: Rc::clone(app),
            changing: Mutex::default(),
            registered: Mutex::default(),
            writing: RefCell::default(),
        }
    }

    pub async fn handle_command(
        &self,
        window: WindowId,
        command: ScriptCommand,
    ) -> Result<Option<ScriptEvent>, CommandError> {
        Ok(match command {
            ScriptCommand::Survey { tab } => Some(ScriptEvent::Survey(self.survey_scripts(window, tab).await?)),
            ScriptCommand::Open { id } => Some(ScriptEvent::Opened { script: Box::new(stored(&id).await?) }),
            ScriptCommand::Save { script } => Some(awake(self.save_script(*script)).await?),
            ScriptCommand::Toggle { id, enabled } => awake(self.toggle_script(&id, enabled)).await.map(|()| None)?,
            ScriptCommand::Delete { id } => {
                let _lock = self.changing.lock().await;
                library().await?.delete_automation::<PageScript>(&id).await?;
                self.announce().await;
                None
            }
            ScriptCommand::Run { id, tab } => {
                self.run_script(&stored(&id).await?, window, tab).await?;
                Some(ScriptEvent::Survey(self.survey_scripts(window, tab).await?))
            }
            ScriptCommand::Import { file } => Some(awake(self.import_script(&file)).await?),
            ScriptCommand::Export { id } => {
                let held = stored(&id).await?;
                Some(ScriptEvent::Exported { name: script::file_name(&held), text: script::export(&held) })
            }
            ScriptCommand::Generate { request, tab } => {
                self.generate_script(window, &request, tab).await.map(|()| None)?
            }
            ScriptCommand::StopGenerating => {
                let writing = self.writing.borrow();
                writing.iter().filter(|(other, _)| *other == window).for_each(|(_, task)| task.abort());
                None
            }
            ScriptCommand::ShowSwitch => {
                chrome::tabs::create(&chrome::user_scripts::switch_address(), Some(window), true).await?;
                None
            }
        })
    }

    /// Brings Chrome's registrations in step, and then gives every panel the list.
    pub async fn announce(&self) {
        log(self.register().await);
        log(all().await.map(|mut scripts| {
            scripts.iter_mut().for_each(|script| script.code.clear());
            self.app.clients.send_all(&Event::Scripts(ScriptEvent::List { scripts }));
        }));
    }

    async fn save_script(&self, typed: PageScript) -> Result<ScriptEvent, CommandError> {
        let _lock = self.changing.lock().await;
        let tidied = script::tidy(PageScript { needs_review: false, ..typed.clone() }).map_err(bad)?;
        // As it was typed, so that the line is the editor's.
        if let Some(fault) = syntax_error(&typed.code).await? {
            return Ok(ScriptEvent::Unparsed { id: typed.id, fault });
        }
        self.keep_script(&tidied).await?;
        Ok(ScriptEvent::Saved { id: tidied.id })
    }

    async fn toggle_script(&self, id: &str, enabled: bool) -> Result<(), CommandError> {
        let _lock = self.changing.lock().await;
        let mut held = PageScript { enabled, ..stored(id).await? };
        // One that came with a library has not been checked yet.
        if enabled {
            if held.needs_review {
                return Err(bad(message("scripts_unreviewed", &[])));
            }
            held = script::tidy(held).map_err(bad)?;
            parses(&held.code).await?;
        }
        self.keep_script(&held).await
    }

    async fn import_script(&self, file: &Attachment) -> Result<ScriptEvent, CommandError> {
        let name = protocol::clip(&file.name, 60);
        let named = |refused: CommandError| CommandError::new(refused.kind, format!("{name}: {}", refused.detail));
        let bytes = BASE64_STANDARD.decode(&file.data).unwrap_or_default();
        if bytes.len() > MAX_SCRIPT_FILE_BYTES {
            return Err(bad(message("scripts_too_large", &[&name, &(MAX_SCRIPT_FILE_BYTES >> 20).to_string()])));
        }
        let text =
            chrome::offscreen::text(&file.data).await.map_err(|_| named(bad(message("scripts_not_text", &[]))))?;
        let imported = script::import(&file.name, &text).map_err(bad).map_err(named)?;
        parses(&text).await.map_err(named)?;
        self.keep_script(&PageScript { id: chrome::random_id(), ..imported.clone() }).await?;
        Ok(ScriptEvent::Imported { name: imported.name })
    }

    /// Adds or replaces it. A new one comes with its id, so that saving twice makes one record.
    async fn keep_script(&self, script: &PageScript) -> Result<(), CommandError> {
        library().await?.save_automation(script, true, chrome::now()).await?;
        self.announce().await;
        Ok(())
    }
}

async fn all() -> Result<Vec<PageScript>, CommandError> {
    Ok(library().await?.automations::<PageScript>().await?)
}

async fn stored(id: &str) -> Result<PageScript, CommandError> {
    Ok(library().await?.automation::<PageScript>(id).await?.ok_or(ErrorCode::NotFound)?)
}

async fn syntax_error(code: &str) -> Result<Option<SyntaxError>, CommandError> {
    chrome::offscreen::syntax_error(code).await.map_err(|_| bad(message("scripts_unchecked", &[])))
}

async fn parses(code: &str) -> Result<(), CommandError> {
    let Some(fault) = syntax_error(code).await? else { return Ok(()) };
    Err(bad(message("scripts_fault_at", &[&fault.line.to_string(), &fault.column.to_string(), &fault.message])))
}

fn bad(cause: String) -> CommandError {
    CommandError::new(ErrorCode::BadScript, cause)
}

/// The tab that a command names, or the window's active one.
async fn named_or_active_tab(window: WindowId, tab: Option<protocol::TabId>) -> Option<protocol::TabId> {
    match tab {
        Some(tab) => Some(tab),
        None => chrome::tabs::active(Some(window)).await.map(|tab| tab.id),
    }
}
