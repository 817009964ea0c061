//! Which documents opened a WebSocket before a run came to them.
//!
//! The debugger reports only a socket's traffic, which comes too late for the first write. Searching the page's heap
//! with `Runtime.queryObjects` would find one, but it can crash the page.

use super::Driver;
use super::watch::Watch;
use crate::tasks::log;
use chrome::storage::Area;
use protocol::TabId;

/// A tab has one key for its page and one for its frames, so that browsing does not fill the storage.
fn key(tab: TabId, is_top: bool) -> String {
    format!("socket:{tab}:{is_top}")
}

impl Driver {
    pub async fn socket_opened(&self, tab: TabId, frame: i32) {
        self.known(tab).inspect(|watch| watch.update(|state| state.is_blind = true));
        let frames = chrome::frames::all(tab).await.unwrap_or_default();
        if let Some(own) = frames.into_iter().find(|own| own.frame_id == frame.max(0)) {
            log(Area::Session.set(&key(tab, own.frame_id == 0), own.document_id.into()).await);
        }
    }
}

impl Watch {
    pub(super) async fn has_socket(&self) -> bool {
        let keys = [true, false].map(|is_top| key(self.tab, is_top));
        let (top, inner) = futures::join!(Area::Session.get(&keys[0]), Area::Session.get(&keys[1]));
        let noted: Vec<_> = [top, inner].into_iter().flatten().filter(|document| document.is_string()).collect();
        if noted.is_empty() {
            return false;
        }
        let frames = chrome::frames::all(self.tab).await.unwrap_or_default();
        frames.iter().any(|frame| noted.iter().any(|document| *document == frame.document_id))
    }
}
