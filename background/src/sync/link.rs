//! The WebSocket. It keeps the worker awake, so it is held only for the relay or an open panel.

use super::session::{Session, back_off};
use chrome::BrowserClock;
use chrome::socket::Socket;
use futures::StreamExt;
use protocol::Millis;
use protocol::relay::{CLOSE_SIGNED_OUT, Envelope, HEARTBEAT_MS, PATH, RECONNECT_MS, SILENCE_MS};
use protocol::relay::{ToExtension, ToServer};
use serde_json::json;
use std::rc::Rc;

impl Session {
    pub async fn stay_connected(self: &Rc<Self>) {
        let mut failures = 0;
        loop {
            while !self.wants_socket() {
                self.connect_soon.notified().await;
            }
            let began = chrome::now();
            let code = self.listen().await;
            self.socket.replace(None);
            self.report.change(|status| status.offered.clear());
            if code == Some(CLOSE_SIGNED_OUT) {
                return self.expire();
            }
            // A socket does not say why it failed. A sync finds out whether it was the token or the network.
            self.sync_soon.notify_one();
            let has_lasted = chrome::now().saturating_sub(began) > Millis::from(HEARTBEAT_MS);
            failures = if has_lasted { 0 } else { failures + 1 };
            back_off(failures, RECONNECT_MS / 2, &self.connect_now).await;
        }
    }

    /// Does nothing without an open socket. The server asks again for whatever it still needs.
    pub fn send(&self, message: ToServer) {
        if let Some(socket) = &mut *self.socket.borrow_mut() {
            socket.send(json!(Envelope { message, timestamp: chrome::now() }).to_string());
        }
    }

    fn wants_socket(&self) -> bool {
        self.is_relaying() || !self.app.clients.open().is_empty()
    }

    /// Gives the close code, unless the socket fell silent or is no longer wanted.
    async fn listen(self: &Rc<Self>) -> Option<u16> {
        let url = format!("{}{PATH}?token={}", self.account.origin.replacen("http", "ws", 1), self.account.token.0);
        let (socket, mut incoming) = hybrid_client::timeout(&BrowserClock, SILENCE_MS, Socket::connect(&url)).await??;
        self.socket.replace(Some(socket));
        self.offer_models_anew();
        self.sync_now.notify_one();
        self.send_heartbeat().await;
        while self.wants_socket() {
            match hybrid_client::timeout(&BrowserClock, SILENCE_MS, incoming.next()).await?? {
                Ok(text) if let Ok(message) = serde_json::from_str(&text) => self.handle_command(message).await,
                Ok(_) => {}
                Err(code) => return Some(code),
            }
        }
        None
    }

    async fn handle_command(self: &Rc<Self>, message: ToExtension) {
        match message {
            ToExtension::Run { prompt_id, model, text, images, sources } => {
                self.take_prompt(super::relay::Prompt { id: prompt_id, model, text, images, sources })
            }
            ToExtension::Cancel { prompt_id } => self.relay.cancel(&prompt_id),
            ToExtension::LibraryChanged {} => self.sync_now.notify_one(),
            ToExtension::Heartbeat {} => self.send_heartbeat().await,
            ToExtension::Refused { error } => chrome::warn(&error),
        }
    }

    async fn send_heartbeat(&self) {
        self.send(ToServer::Heartbeat {});
        if self.is_relaying() {
            // Nano comes and goes, and with no panel open nothing else would ask.
            self.app.spawn(async |app| {
                app.platform.models.probe().await;
            });
            self.set_alarm().await;
        }
    }
}
