//! Tells the page script which elements have pointer listeners, which only the debugger can see.

use super::DriverError;
use super::watch::Watch;
use futures::future::join_all;
use serde_json::json;
use std::collections::BTreeSet;

/// Each element costs two commands. The rest are reported when the page is next read.
const MAX_NEW_A_LOOK: usize = 250;
const SIGNALS: [(&str, &[&str]); 3] = [
    ("shannon-probe-click", &["click", "mousedown", "pointerdown", "mouseup", "dblclick", "contextmenu"]),
    ("shannon-probe-hover", &["mouseenter", "mouseover", "pointerenter"]),
    ("shannon-probe-drop", &["drop"]),
];
const SIGNAL: &str =
    "function (type) { EventTarget.prototype.dispatchEvent.call(this, new Event(type, {composed: true})) }";

/// What is known of one document in one debugger session.
#[derive(Default)]
pub struct Listeners {
    document: String,
    /// The debugger's handle on the document.
    object: String,
    told: BTreeSet<(u64, &'static str)>,
    /// The last search found none that was new.
    pub is_steady: bool,
}

impl Watch {
    pub async fn signal_listeners(&self, document: &str) -> Result<(), DriverError> {
        let mut known = self.update(|state| std::mem::take(&mut state.listeners));
        if known.document != document {
            // With no object group, the debugger lists listeners without making a handle for each.
            let found = self.command("Runtime.evaluate", json!({"expression": "document"})).await?;
            let object = found["result"]["objectId"].as_str().unwrap_or_default().to_owned();
            known = Listeners { document: document.to_owned(), object, ..Listeners::default() };
        }
        let everywhere = json!({"objectId": known.object, "depth": -1, "pierce": true});
        let found = self.command("DOMDebugger.getEventListeners", everywhere).await?;
        let signals = found["listeners"].as_array().into_iter().flatten().filter_map(|listener| {
            let (signal, _) = SIGNALS.iter().find(|(_, types)| types.iter().any(|kind| listener["type"] == *kind))?;
            Some((listener["backendNodeId"].as_u64()?, *signal))
        });
        let new: Vec<_> = signals.filter(|signal| known.told.insert(*signal)).take(MAX_NEW_A_LOOK).collect();
        self.update(|state| state.listeners = Listeners { is_steady: new.is_empty(), ..known });
        let tell = async |(node, signal): (u64, &str)| {
            let element = self.command("DOM.resolveNode", json!({"backendNodeId": node})).await?;
            let arguments = json!([{"value": signal}]);
            let call = json!({"objectId": element["object"]["objectId"], "functionDeclaration": SIGNAL, "arguments": arguments, "silent": true});
            self.command("Runtime.callFunctionOn", call).await
        };
        join_all(new.into_iter().map(tell)).await;
        Ok(())
    }
}
