//! A WebSocket that carries text. A browser follows no redirect of its handshake.

use crate::js::{self, Result};
use futures::channel::mpsc;
use js_sys::{Array, Function, Reflect};
use wasm_bindgen::prelude::*;

const OPEN: u32 = 1;
const HANDLERS: [&str; 3] = ["onopen", "onmessage", "onclose"];

/// Dropping it closes it.
pub struct Socket {
    socket: JsValue,
    _listener: Closure<dyn FnMut(JsValue)>,
}

pub enum SocketEvent {
    Opened,
    Text(String),
    /// With the close code. A connection that fails ends this way too.
    Closed(u16),
}

impl Socket {
    pub fn open(url: &str) -> Result<(Self, mpsc::UnboundedReceiver<SocketEvent>)> {
        let class: Function = js::global("WebSocket").unchecked_into();
        let socket: JsValue = Reflect::construct(&class, &Array::of1(&JsValue::from_str(url)))?;
        let (sender, events) = mpsc::unbounded();
        let listener = Closure::<dyn FnMut(JsValue)>::new(move |event: JsValue| {
            let _ = sender.unbounded_send(match js::get(&event, "type").as_string().as_deref() {
                Some("open") => SocketEvent::Opened,
                Some("message") => SocketEvent::Text(js::get(&event, "data").as_string().unwrap_or_default()),
                _ => SocketEvent::Closed(js::get(&event, "code").as_f64().unwrap_or_default() as u16),
            });
        });
        for handler in HANDLERS {
            js::set(&socket, handler, listener.as_ref());
        }
        Ok((Self { socket, _listener: listener }, events))
    }

    /// Does nothing unless the socket is open.
    pub fn send(&self, text: &str) {
        if js::get(&self.socket, "readyState").as_f64().map(|state| state as u32) == Some(OPEN) {
            let _ = js::invoke(&self.socket, "send", &[&text.into()]);
        }
    }
}

impl Drop for Socket {
    fn drop(&mut self) {
        for handler in HANDLERS {
            js::set(&self.socket, handler, &JsValue::NULL);
        }
        let _ = js::invoke(&self.socket, "close", &[]);
    }
}
