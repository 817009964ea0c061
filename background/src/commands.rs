//! The commands that the application leaves to the worker: those about Chrome's own settings and services.

use crate::host::Host;
use crate::parts;
use crate::platform::App;
use crate::recording::Recorder;
use crate::scripts::Scripts;
use crate::sync::{self, SyncEvent};
use crate::tasks::{awake, log};
use app::{Browser, ClientId, Platform};
use protocol::{Availability, Command, CommandError, CommandMessage, ErrorCode, Event, HostCommand, TabId};
use serde_json::Value;
use std::rc::Rc;

/// The application, and the features that only the extension has.
pub struct Features {
    pub app: Rc<App>,
    pub host: Rc<Host>,
    pub recorder: Rc<Recorder>,
    pub scripts: Scripts,
}

impl Features {
    pub async fn handle_message(&self, panel: ClientId, message: Value) {
        let (id, command) = CommandMessage::read(message);
        let own = async |command| self.handle_command(panel, command).await;
        let outcome = async { self.app.handle_command(panel, command?, own).await };
        self.app.reply(panel, id, outcome.await);
    }

    /// The change holds from the very next command, without waiting for Chrome to announce it.
    pub async fn follow_settings(&self) {
        log(self.app.platform.reload_settings().await);
        log(self.scripts.follow_site_rules().await);
    }

    async fn handle_command(&self, panel: ClientId, command: Command) -> Result<Option<Event>, CommandError> {
        let (app, preferences, models) = (&self.app, &self.app.platform.preferences, &self.app.platform.models);
        let window = || app.window_of(panel);
        let is_setting = matches!(
            command,
            Command::ChangeSettings { .. }
                | Command::AddSiteRule { .. }
                | Command::AddSecret(_)
                | Command::DeleteSecret { .. }
        );
        match command {
            Command::Hello { .. } => self.welcome(panel),
            Command::Sites(command) => {
                return Ok(parts::sites().await(app, window()?, command).await?.map(Event::Sites));
            }
            Command::Scripts(command) => {
                return Ok(parts::scripts().await(&self.scripts, window()?, command).await?.map(Event::Scripts));
            }
            Command::Routines(command) => {
                return Ok(parts::recording().await(&self.recorder, window()?, command).await?.map(Event::Routines));
            }
            Command::Server(command) => sync::start_and_notify(app, SyncEvent::Command(command)),
            Command::Host(command) => self.host.handle_command(panel, command),
            Command::ChangeSettings { fields } => preferences.change(fields).await?,
            Command::AddSiteRule { site, rule } => preferences.add_site_rule(&site, rule).await?,
            Command::AddSecret(secret) => preferences.add_secret(secret).await?,
            Command::DeleteSecret { name, site } => preferences.replace_secret(&name, &site, None).await?,
            Command::RefreshStatus => {
                self.host.handle_command(panel, HostCommand::Refresh);
                probe(app).await
            }
            Command::DownloadNano => awake(models.download()).await,
            Command::FindLocal => {
                let (http, given) = (chrome::LocalFetch::default(), &preferences.settings().local_endpoint);
                let found = hybrid_client::engines::local::discover(&http, &chrome::BrowserClock, given);
                models.offer_local(futures::join!(found, models.probe()).0);
            }
            Command::Look { tab, goal, budget } => return self.look(tab, &goal, budget).await.map(Some),
            _ => unreachable!("the application handles the rest"),
        }
        if is_setting {
            self.follow_settings().await;
        }
        Ok(None)
    }

    fn welcome(&self, panel: ClientId) {
        sync::start_and_notify(&self.app, SyncEvent::Wake);
        self.host.handle_command(panel, HostCommand::Refresh);
        self.recorder.announce();
        crate::events::send(crate::events::WorkerEvent::ScriptsChanged);
        self.app.spawn(async move |app| {
            let (models, sites) = (&app.platform.models, &app.platform.browser.sites);
            // The first status waits for Chrome's answer, so that the set-up card does not flash at someone with Nano.
            models.probe().await;
            app.clients.send(panel, &Event::Status(models.status()));
            sites.announce();
            futures::join!(probe(app), sites.check());
        });
    }

    async fn look(&self, tab: TabId, goal: &str, budget: Option<u32>) -> Result<Event, CommandError> {
        let page = self.app.platform.browser.look(tab, agent::Depth::Whole).await.map_err(|_| ErrorCode::NoTab)?;
        Ok(Event::View { text: parts::page_view().await(&page, goal, budget) })
    }
}

/// Asks the engines about their models, and follows a download of Nano that is already under way.
async fn probe(app: &App) {
    if app.platform.models.probe().await == Availability::Downloading {
        awake(app.platform.models.download()).await;
    }
}
