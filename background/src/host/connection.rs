//! Keeps the host connected while there is a grant.
//!
//! An open native port keeps the worker awake. Between attempts nothing does: a timer dies with the worker, and the
//! alarm then starts another.

use super::words::refusal;
use super::{ALARM, HostMessage, HostService, exit_gate};
use crate::platform::App;
use crate::tasks::log;
use chrome::runtime::{self, Port};
use chrome::storage::Area;
use chrome::{BrowserClock, alarms};
use futures::StreamExt;
use futures::channel::mpsc::{self, UnboundedSender};
use hybrid_client::timeout;
use protocol::host::{self, CallError, ErrorKind, HOST_NAME, Joiner, ToExtension, ToHost, VERSION};
use protocol::{HostLink, Millis};
use serde_json::Value;
use std::rc::Rc;
use tokio::sync::Notify;
use wasm_bindgen_futures::spawn_local;

const FIRST_WAIT_MS: u32 = 1_000;
const LONGEST_WAIT_MINUTES: u32 = 30;
/// A host that ends sooner is failing, and is not simply started again.
const STEADY_MS: Millis = 10_000;
/// The shortest delay that Chrome allows for an alarm.
const WATCHDOG_MS: Millis = 30_000;
const WAIT_KEY: &str = "hostWait";
const PROFILE_KEY: &str = "hostProfile";

impl HostService {
    pub(super) fn begin(app: Rc<App>) -> UnboundedSender<HostMessage> {
        let (sender, mut inbox) = mpsc::unbounded();
        let board = Rc::new(Self {
            app,
            port: Default::default(),
            reconnect_now: Notify::new(),
            open: Default::default(),
            handles: Default::default(),
            status: Default::default(),
            changed: Notify::new(),
            last_call_ended: Default::default(),
            shown: Default::default(),
        });
        spawn_local(async move {
            futures::join!(board.restore_handles(), board.restore_stop());
            let listen = async {
                let mut grants = board.app.platform.preferences.settings().host_grants.clone();
                while let Some(news) = inbox.next().await {
                    let now = board.app.platform.preferences.settings().host_grants.clone();
                    if std::mem::replace(&mut grants, now) != grants {
                        board.apply_grant_change();
                    }
                    if let HostMessage::Command { panel, command } = news {
                        board.handle_command(panel, command).await;
                    }
                }
            };
            futures::join!(listen, board.keep_connected(), board.publish_status_changes());
        });
        sender
    }

    fn apply_grant_change(self: &Rc<Self>) {
        let grants = self.app.platform.preferences.settings().host_grants.clone();
        self.end_work(&|grant| (!grants.contains(&grant)).then(|| CallError::missing_grant(grant)));
        let port = self.port.borrow().clone();
        if let Some(port) = port {
            exit_gate::post_own(&port, &ToHost::Grants { grants });
        }
        self.reconnect_now.notify_waiters();
    }

    fn is_wanted(&self) -> bool {
        !self.app.platform.preferences.settings().host_grants.is_empty()
    }

    async fn keep_connected(self: &Rc<Self>) {
        let stored = Area::Session.get(WAIT_KEY).await.ok().and_then(|wait| u32::try_from(wait.as_u64()?).ok());
        let mut wait = stored.unwrap_or(FIRST_WAIT_MS);
        loop {
            if !self.is_wanted() {
                let wanted = self.reconnect_now.notified();
                self.set_link(HostLink::Off, String::new());
                log(alarms::clear(ALARM).await);
                wanted.await;
                wait = FIRST_WAIT_MS;
                continue;
            }
            let began = chrome::now();
            log(alarms::set(ALARM, began + WATCHDOG_MS, 1).await);
            let Some(cause) = self.exchange().await else { continue };
            let asked = self.reconnect_now.notified();
            match cause.contains("not found") || cause.contains("forbidden") {
                true => self.set_link(HostLink::Missing, String::new()),
                false => self.set_link(HostLink::Lost, cause),
            }
            if chrome::now() > began + STEADY_MS {
                wait = FIRST_WAIT_MS;
            }
            let longer = wait.saturating_mul(2).min(LONGEST_WAIT_MINUTES * 60_000);
            log(alarms::set(ALARM, chrome::now() + Millis::from(wait), LONGEST_WAIT_MINUTES).await);
            log(Area::Session.set(WAIT_KEY, longer.into()).await);
            // Only the attempts that nobody asked for make the wait longer.
            if timeout(&BrowserClock, wait, asked).await.is_none() {
                wait = longer;
            }
        }
    }

    /// Serves one host. Returns Chrome's disconnect message, or `None` if it is no longer wanted.
    async fn exchange(self: &Rc<Self>) -> Option<String> {
        if self.status.borrow().link == HostLink::Off {
            self.set_link(HostLink::Connecting, String::new());
        }
        let (profile, port) = match profile_id().await.and_then(|id| Ok((id, Port::connect_native(HOST_NAME)?))) {
            Ok(opened) => opened,
            Err(error) => return Some(error.0),
        };
        let (sender, mut frames) = mpsc::unbounded::<Result<Value, String>>();
        let last = sender.clone();
        let _listeners = [
            port.on_message(move |frame| drop(sender.unbounded_send(Ok(frame)))),
            port.on_disconnect(move || drop(last.unbounded_send(Err(runtime::last_error())))),
        ];
        let grants = self.app.platform.preferences.settings().host_grants.clone();
        exit_gate::post_own(
            &port,
            &ToHost::Hello { version: VERSION, profile, browser: runtime::browser_name(), grants },
        );
        self.port.replace(Some(port.clone()));
        let listen = async {
            let mut joiner = Joiner::default();
            loop {
                let frame = match frames.next().await? {
                    Ok(frame) => serde_json::from_value(frame).ok(),
                    Err(cause) => return Some(cause),
                };
                if let Some(Ok(message)) = frame.and_then(|frame| joiner.push(frame)) {
                    self.receive(&port, &message);
                }
            }
        };
        let unwanted = async {
            while self.is_wanted() {
                self.reconnect_now.notified().await;
            }
            None
        };
        let cause = futures::future::select(std::pin::pin!(listen), std::pin::pin!(unwanted)).await.factor_first().0;
        port.disconnect();
        self.port.take();
        self.open.take();
        cause
    }

    fn receive(self: &Rc<Self>, port: &Port, message: &str) {
        match serde_json::from_str(message) {
            Ok(ToExtension::Hello { url, .. }) => self.set_link(HostLink::Connected, url),
            Ok(ToExtension::Call { id, caller, call }) => self.take_call(port, id, &caller, call),
            Ok(ToExtension::Cancel { id }) => drop(self.open.borrow_mut().remove(&id)),
            Err(_) => {
                if let Some(id) = host::id_in(message) {
                    let error = refusal(ErrorKind::BadRequest, "host_error_unreadable", &[]);
                    exit_gate::post_own(port, &ToHost::Error { id, error });
                }
            }
        }
    }
}

async fn profile_id() -> chrome::Result<String> {
    if let Value::String(id) = Area::Local.get(PROFILE_KEY).await? {
        return Ok(id);
    }
    let id = chrome::random_id();
    Area::Local.set(PROFILE_KEY, id.as_str().into()).await?;
    Ok(id)
}
