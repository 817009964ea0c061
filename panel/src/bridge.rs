//! The panel's end of the `HYBRID_SDK_INVOKE` bridge: it calls Gemini for the worker.

use chrome::runtime::Port;
use chrome::storage::Area;
use chrome::{BrowserClock, Fetch};
use futures::future::{AbortHandle, LocalBoxFuture, abortable};
use hybrid_client::gemini::Gemini;
use protocol::bridge::{Completion, Payload, Reply, Request, Response};
use protocol::{ACCOUNT_KEY, Account, Mode, ModelError, ModelErrorKind, SETTINGS_KEY, Settings};
use std::cell::RefCell;
use std::rc::Rc;
use wasm_bindgen_futures::spawn_local;

pub struct Bridge {
    /// Shared by all calls, so that an App Check token is exchanged once.
    gemini: Rc<Gemini<Fetch, BrowserClock>>,
    calls: RefCell<Vec<(u32, AbortHandle)>>,
}

impl Bridge {
    pub fn new() -> Self {
        Self { gemini: Rc::new(Gemini::new(Fetch, BrowserClock)), calls: RefCell::default() }
    }

    pub fn serve(&self, port: &Port, request: Request) {
        match request {
            Request::Invoke { id, payload } => self.invoke(port.clone(), id, payload),
            Request::Cancel { id } => {
                self.calls.borrow().iter().filter(|(call, _)| *call == id).for_each(|(_, handle)| handle.abort());
            }
        }
    }

    /// Aborts every request, for when nobody is left to receive the answers.
    pub fn abort_all(&self) {
        for (_, handle) in self.calls.take() {
            handle.abort();
        }
    }

    fn invoke(&self, port: Port, id: u32, payload: Payload) {
        let gemini = Rc::clone(&self.gemini);
        let (call, handle) = abortable(async move {
            let on_chunk = |text: &str| {
                let _ = port.post(&Response::Chunk { id, text: text.to_owned() });
            };
            let result = load().await(&gemini, &payload, &on_chunk).await;
            let _ = port.post(&Response::Result(Reply::new(id, result)));
        });
        self.calls.borrow_mut().retain(|(_, handle)| !handle.is_aborted());
        self.calls.borrow_mut().push((id, handle.clone()));
        spawn_local(async move {
            let _ = call.await;
            // This marks the call as over, so that the next one removes it from the list.
            handle.abort();
        });
    }
}

type Generate = for<'a> fn(
    &'a Gemini<Fetch, BrowserClock>,
    &'a Payload,
    &'a dyn Fn(&str),
) -> LocalBoxFuture<'a, Result<Completion, ModelError>>;

/// Someone who stays on the device never loads Gemini's client.
#[wasm_split_helpers::wasm_split(cloud)]
fn load() -> Generate {
    |gemini, payload, on_chunk| Box::pin(generate(gemini, payload, on_chunk))
}

async fn generate(
    gemini: &Gemini<Fetch, BrowserClock>,
    payload: &Payload,
    on_chunk: impl FnMut(&str),
) -> Result<Completion, ModelError> {
    let stored = Area::Local.get_each(&[SETTINGS_KEY, ACCOUNT_KEY]).await;
    let stored = stored.map_err(|error| ModelError::new(ModelErrorKind::NoKey, error.0))?;
    let settings = Settings { account: Account::read(&stored[ACCOUNT_KEY]), ..Settings::read(&stored[SETTINGS_KEY]).0 };
    // The mode may have changed since the worker routed this call.
    if settings.mode == Mode::OnlyOnDevice {
        return Err(ModelErrorKind::KeptOnDevice.into());
    }
    gemini.generate(&settings, payload, on_chunk).await
}
