//! Signing in and out, and keeping one session for as long as the account can be used. Events are handled in order.

use super::api::{self, Api, ApiError};
use super::report::Report;
use super::session::{self, Session};
use super::{SyncEvent, cycle, relay};
use crate::platform::App;
use crate::tasks::{awake, log};
use app::Platform;
use chrome::storage::Area;
use futures::StreamExt;
use futures::channel::mpsc::UnboundedReceiver;
use protocol::{ACCOUNT_KEY, Account, Credential, Mode, SIGN_OUTS_KEY, ServerCommand, SyncState, with_sign_out};
use serde_json::json;
use std::rc::Rc;

struct AccountService {
    app: Rc<App>,
    report: Rc<Report>,
    session: Option<Rc<Session>>,
}

pub async fn serve(app: Rc<App>, mut inbox: UnboundedReceiver<SyncEvent>) {
    let mut keeper = AccountService { app, report: Rc::new(Report::load().await), session: None };
    while let Some(event) = inbox.next().await {
        if let Err(ApiError(kind, detail)) = keeper.handle_command(&event).await {
            keeper.report.change(|status| status.fault = Some((kind, detail)));
        }
        keeper.follow_account().await;
        if let Some(session) = &keeper.session {
            session.hear(&event);
        }
    }
}

impl AccountService {
    async fn handle_command(&mut self, event: &SyncEvent) -> Result<(), ApiError> {
        match (event, self.app.platform.preferences.settings().account.clone()) {
            (SyncEvent::Command(ServerCommand::SignIn { address, email, password }), old) => {
                awake(self.sign_in(address, email, password, old)).await
            }
            (SyncEvent::Command(ServerCommand::SignOut), Some(account)) => awake(self.sign_out(&account)).await,
            (SyncEvent::Command(ServerCommand::AllowRelay { on }), Some(account)) => {
                self.store(Some(Account { relay: *on, ..account })).await
            }
            (SyncEvent::Expired(token), Some(account)) if account.token == *token => {
                self.report.set(SyncState::Expired, None);
                self.store(Some(Account { token: Credential::default(), ..account })).await
            }
            _ => Ok(()),
        }
    }

    async fn sign_in(
        &mut self,
        address: &str,
        email: &str,
        password: &Credential,
        old: Option<Account>,
    ) -> Result<(), ApiError> {
        let origin = privacy::server_origin(address).map_err(|kind| ApiError::new(kind, ""))?;
        self.report.set(SyncState::SigningIn, None);
        let mut account = api::sign_in(origin, email, password).await?;
        if let Some(old) = old {
            // Renewing an expired sign-in keeps the relay switch and the sync cursor.
            if old.is_expired() && (&old.origin, &old.email) == (&account.origin, &account.email) {
                account.relay = old.relay;
            } else if let Err(ApiError(_, detail)) = self.sign_out(&old).await {
                chrome::warn(&detail);
            }
        }
        self.store(Some(account)).await
    }

    /// The token is forgotten first, so that a server which is down cannot keep the user signed in.
    async fn sign_out(&mut self, account: &Account) -> Result<(), ApiError> {
        log(note_sign_out(account).await);
        self.store(None).await?;
        self.follow_account().await;
        self.report.change(|status| (status.synced_at, status.fault) = (None, None));
        log(cycle::forget_sync_cursor().await);
        log(relay::forget_prompts(&self.app, chrome::now()).await);
        if account.is_expired() { Ok(()) } else { Api(account).revoke().await }
    }

    async fn store(&self, account: Option<Account>) -> Result<(), ApiError> {
        match account {
            Some(account) => Area::Local.set(ACCOUNT_KEY, json!(account)).await?,
            None => Area::Local.remove(ACCOUNT_KEY).await?,
        }
        log(self.app.platform.reload_settings().await);
        Ok(())
    }

    /// Starts or ends the session, as the settings now stand.
    async fn follow_account(&mut self) {
        let settings = self.app.platform.preferences.settings();
        let wanted = match &settings.account {
            None => Err(SyncState::SignedOut),
            Some(account) if account.is_expired() => Err(SyncState::Expired),
            // Site rules that cannot be read put the settings in this mode too.
            Some(_) if settings.mode == Mode::OnlyOnDevice => Err(SyncState::Paused),
            Some(account) => Ok(account),
        };
        let is_stale = |session: &mut Rc<Session>| !wanted.is_ok_and(|account| account.token == session.account.token);
        if let Some(stale) = self.session.take_if(is_stale) {
            stale.end();
            log(chrome::alarms::clear(session::ALARM).await);
        }
        match wanted {
            Ok(account) if self.session.is_none() => {
                self.session = Some(Session::begin(Rc::clone(&self.app), Rc::clone(&self.report), account.clone()));
            }
            Ok(_) => {}
            Err(state) => self.report.change(|status| status.state = state),
        }
    }
}

/// The server keeps what it was sent, so the privacy view has to go on naming it.
async fn note_sign_out(account: &Account) -> chrome::Result<()> {
    let earlier = Area::Local.get(SIGN_OUTS_KEY).await?;
    Area::Local.set(SIGN_OUTS_KEY, with_sign_out(&earlier, account.host(), chrome::now())).await
}
