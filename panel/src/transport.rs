//! How the views reach the worker.

use crate::bridge::Bridge;
use chrome::Listener;
use chrome::runtime::Port;
use chrome::storage::Area;
use protocol::bridge::Request;
use protocol::{Command, CommandMessage, Event, PANEL_PORT, WindowId};
use serde::Deserialize;
use serde_json::Value;
use std::cell::{Cell, OnceCell, RefCell};
use std::rc::{Rc, Weak};
use wasm_bindgen_futures::spawn_local;

/// The `storage.session` key that the worker writes each time it starts.
const WAKE_KEY: &str = "wake";
const RETRY_MS: u32 = 1_000;

pub trait Transport {
    /// Fails, with the cause, when the command could not be handed over.
    fn send(&self, message: &CommandMessage) -> Result<(), String>;
}

/// A port to the service worker. Connecting wakes the worker, so a dropped port is opened again only when needed.
pub struct ChromeTransport {
    this: Weak<Self>,
    window: WindowId,
    on_event: Box<dyn Fn(Event)>,
    has_work: Box<dyn Fn() -> bool>,
    bridge: Bridge,
    link: RefCell<Option<(Port, [Listener; 2])>>,
    /// Whether the worker has said anything on this port.
    heard: Cell<bool>,
    wake: OnceCell<Listener>,
}

impl ChromeTransport {
    /// `has_work` tells whether a shown run or answer is running, and so needs its worker back at once.
    pub fn open(
        window: WindowId,
        on_event: impl Fn(Event) + 'static,
        has_work: impl Fn() -> bool + 'static,
    ) -> Rc<Self> {
        let transport = Rc::new_cyclic(|this| Self {
            this: this.clone(),
            window,
            on_event: Box::new(on_event),
            has_work: Box::new(has_work),
            bridge: Bridge::new(),
            link: RefCell::new(None),
            heard: Cell::new(false),
            wake: OnceCell::new(),
        });
        let this = transport.this.clone();
        let _ = transport.wake.set(Area::Session.on_change(WAKE_KEY, move |_| Self::reconnect(&this)));
        Self::reconnect(&transport.this);
        transport
    }

    fn reconnect(this: &Weak<Self>) {
        if let Some(Err(error)) = this.upgrade().map(|transport| transport.port()) {
            chrome::warn(&format!("The worker cannot be reached: {error}"));
        }
    }

    /// The open port, or else a new one that has said hello.
    fn port(&self) -> chrome::Result<Port> {
        if let Some((port, _)) = self.link.borrow().as_ref() {
            return Ok(port.clone());
        }
        let port = Port::connect(PANEL_PORT)?;
        let (this, from) = (self.this.clone(), port.clone());
        let on_message = port.on_message(move |message| {
            if let Some(transport) = this.upgrade() {
                transport.receive(&from, &message);
            }
        });
        let this = self.this.clone();
        let on_disconnect = port.on_disconnect(move || {
            if let Some(transport) = this.upgrade() {
                transport.dropped();
            }
        });
        port.post(&Command::Hello { window: self.window })?;
        self.heard.set(false);
        self.link.replace(Some((port.clone(), [on_message, on_disconnect])));
        Ok(port)
    }

    fn receive(&self, port: &Port, message: &Value) {
        self.heard.set(true);
        let kind = message["type"].as_str().unwrap_or_default();
        let read = if kind.starts_with("HYBRID_SDK_") {
            Request::deserialize(message).map(|request| self.bridge.serve(port, request))
        } else {
            Event::deserialize(message).map(|event| (self.on_event)(event))
        };
        // The error itself could quote a page, so it stays out of the log.
        if read.is_err() {
            chrome::warn(&format!("A message of type {kind:?} could not be read."));
        }
    }

    fn close(&self) {
        self.bridge.abort_all();
        if let Some((port, _)) = self.link.take() {
            port.disconnect();
        }
    }

    fn dropped(&self) {
        self.close();
        if !(self.has_work)() {
            return;
        }
        let (this, heard) = (self.this.clone(), self.heard.get());
        spawn_local(async move {
            // A worker that cannot start would otherwise be called in a tight loop.
            if !heard {
                chrome::sleep(RETRY_MS).await;
            }
            Self::reconnect(&this);
        });
    }
}

impl Transport for ChromeTransport {
    fn send(&self, message: &CommandMessage) -> Result<(), String> {
        let post = || self.port().and_then(|port| port.post(message));
        // A port can be dead before its disconnect event arrives.
        let sent = post().or_else(|_| {
            self.close();
            post()
        });
        sent.map_err(|error| error.0)
    }
}
