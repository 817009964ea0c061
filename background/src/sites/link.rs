//! Requests to the script in a chat site's tab.

use chrome::runtime::Port;
use chrome::{BrowserClock, Listener, scripts, tabs};
use futures::StreamExt;
use futures::channel::mpsc;
use hybrid_client::chat_page::Facts;
use hybrid_client::timeout;
use protocol::{Adapter, TabId};
use serde::Deserialize;
use serde_json::{Value, json};

const PORT: &str = "shannon-chat";
/// A hidden tab has no frames and slow timers, so it is given a tick this often.
const TICK_MS: u32 = 150;
/// How long a reply may take beyond the wait that was asked for.
const GRACE_MS: u32 = 20_000;

pub struct Link {
    port: Port,
    replies: mpsc::UnboundedReceiver<Value>,
    last_id: u32,
    _listeners: [Listener; 2],
}

#[derive(Debug)]
pub enum LinkError {
    /// The document went away, or does not answer.
    Gone,
    /// The script's kind of error, and its detail.
    Refused(String, String),
}

impl Link {
    /// Connects to the tab's document, provided that it is the site's. A page that was open before the site was
    /// turned on gets the script now.
    pub async fn open(tab: TabId, adapter: &Adapter) -> Result<Self, LinkError> {
        tabs::get(tab).await.ok().filter(|open| adapter.serves(&open.url)).ok_or(LinkError::Gone)?;
        let mut link = Self::connect(tab)?;
        if link.ask(json!({"op": "tick"})).await.is_ok() {
            return Ok(link);
        }
        scripts::inject(tab, "chat-frames.js", scripts::World::Main).await.map_err(|_| LinkError::Gone)?;
        scripts::inject(tab, "chat.js", scripts::World::Isolated).await.map_err(|_| LinkError::Gone)?;
        Self::connect(tab)
    }

    fn connect(tab: TabId) -> Result<Self, LinkError> {
        let port = Port::connect_to_tab(tab, PORT).map_err(|_| LinkError::Gone)?;
        let (sender, replies) = mpsc::unbounded();
        let closer = sender.clone();
        let on_message = port.on_message(move |reply| drop(sender.unbounded_send(reply)));
        let _listeners = [on_message, port.on_disconnect(move || closer.close_channel())];
        Ok(Self { port, replies, last_id: 0, _listeners })
    }

    pub async fn ask(&mut self, mut request: Value) -> Result<Facts, LinkError> {
        self.last_id += 1;
        request["id"] = self.last_id.into();
        let patience = request["wait"].as_u64().unwrap_or(0) as u32 + GRACE_MS;
        let deadline = chrome::now() + u64::from(patience);
        self.port.post(&request).map_err(|_| LinkError::Gone)?;
        while chrome::now() < deadline {
            match timeout(&BrowserClock, TICK_MS, self.replies.next()).await {
                None => self.port.post(&json!({"id": 0, "op": "tick"})).map_err(|_| LinkError::Gone)?,
                Some(None) => break,
                Some(Some(reply)) if reply["id"] != self.last_id => {}
                Some(Some(reply)) => {
                    let error = |field: &str| reply["error"][field].as_str().unwrap_or_default().to_owned();
                    return Facts::deserialize(&reply["ok"])
                        .map_err(|_| LinkError::Refused(error("kind"), error("detail")));
                }
            }
        }
        Err(LinkError::Gone)
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.port.disconnect();
    }
}
