//! Requests to the page script, which is injected when a document first needs it.

use super::DriverError;
use super::watch::Watch;
use agent::page::Node;
use chrome::frames;
use futures::future::{Either, select};
use protocol::ActionError;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use std::pin::pin;

pub const SCRIPT: &str = "page.js";
/// Longer than any wait that the script itself makes, and than reading the largest page.
const ANSWER_MS: u32 = 20_000;
const PRESENCE_POLL_MS: u32 = 500;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Reply<T> {
    Ok(T),
    Error(ActionError),
}

impl Watch {
    pub async fn ask<T: DeserializeOwned>(&self, document: &str, request: Value) -> Result<T, DriverError> {
        self.ask_within(ANSWER_MS, document, request).await
    }

    pub async fn ask_within<T: DeserializeOwned>(
        &self,
        ms: u32,
        document: &str,
        request: Value,
    ) -> Result<T, DriverError> {
        let send = || frames::send(self.tab, document, &request);
        let sent = async {
            match send().await {
                // Any other error may come after the request was acted on, so it is not sent again.
                Err(error) if error.0.contains("Receiving end does not exist") => {
                    frames::inject(self.tab, document, SCRIPT).await?;
                    send().await
                }
                result => result,
            }
        };
        let answer = match self.guard(ms, select(pin!(sent), pin!(self.until_left(document)))).await {
            Ok(Either::Left((answer, _))) => answer.map_err(|_| DriverError::Gone),
            Ok(Either::Right(_)) => Err(DriverError::Gone),
            Err(error) => Err(error),
        };
        if answer == Err(DriverError::Silent) {
            // The next look then finds out what is wrong, as it does for a new page.
            self.update(|state| drop(state.settled_document.take_if(|settled| settled == document)));
        }
        match serde_json::from_str(&answer?) {
            Ok(Reply::Ok(value)) => Ok(value),
            Ok(Reply::Error(error)) => Err(ActionError::new(error.kind, error.detail).into()),
            Err(error) => Err(ActionError::new(
                protocol::ActionErrorKind::Failed,
                format!("the page's answer is not valid: {error}"),
            )
            .into()),
        }
    }

    /// Resolves once the tab no longer shows the document. In the back-forward cache it neither answers nor refuses.
    async fn until_left(&self, document: &str) {
        loop {
            chrome::sleep(PRESENCE_POLL_MS).await;
            if frames::all(self.tab).await.is_ok_and(|shown| shown.iter().all(|frame| frame.document_id != document)) {
                return;
            }
        }
    }

    /// A request about one node. `request` holds the other arguments.
    pub async fn ask_about(&self, node: &Node, op: &str, mut request: Value) -> Result<Value, DriverError> {
        (request["op"], request["node"], request["attached"]) =
            (json!(op), json!(node.node), json!(self.is_attached()));
        self.ask(&node.document, request).await
    }
}
