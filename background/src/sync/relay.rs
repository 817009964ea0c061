//! Answers the server's prompts with this browser's chat sites and Nano, each prompt once.
//!
//! The server sends an unanswered prompt again after every reconnection. One that is under way is left to go on, one
//! that a killed worker began resumes its chat-site request, and one that has ended is answered from its saved outcome.

use super::session::Session;
use crate::platform::App;
use crate::store::store_error;
use crate::tasks::{awake, log};
use app::site_requests::RELAY_PREFIX;
use chrome::database;
use futures::future::{AbortHandle, AbortRegistration};
use hybrid_client::engines::ChatTabs;
use hybrid_client::{Call, Draft, InvokeError, Progress, Route};
use library::StoreError;
use protocol::bridge::Turn;
use protocol::relay::{MAX_MESSAGE_BYTES, MAX_MODELS, Offer, ToServer};
use protocol::{
    Availability, Choice, Image, Labelled, Millis, ModelError, ModelErrorKind, Purpose, RunId, SiteState, Sources,
};
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

/// Longer than the server waits for an answer.
pub const KEEP_MS: Millis = 15 * 60_000;
const MAX_PROMPTS_AT_ONCE: usize = 16;
/// With that many prompts, this stays within the server's limit on messages.
const CHUNK_GAP_MS: Millis = 200;
/// As JSON. The rest of a message is its envelope.
const MAX_ANSWER_BYTES: usize = MAX_MESSAGE_BYTES - 1_024;

#[derive(Default)]
pub struct Relay {
    answering: RefCell<BTreeMap<String, AbortHandle>>,
    /// What this socket was last told.
    offers: RefCell<Option<Vec<Offer>>>,
}

pub struct Prompt {
    pub id: String,
    pub model: String,
    pub text: String,
    pub images: Vec<Image>,
    pub sources: Sources,
}

#[derive(Serialize, Deserialize)]
struct Receipt {
    /// Its own key, and the owner of its chat-site request.
    run: RunId,
    at: Millis,
    outcome: Option<Result<String, ModelError>>,
}

impl Relay {
    pub fn cancel(&self, prompt: &str) {
        let handle = self.answering.borrow().get(prompt).cloned();
        handle.inspect(|handle| handle.abort());
    }

    pub fn cancel_all(&self) {
        self.answering.borrow().values().for_each(AbortHandle::abort);
    }
}

/// Forgets the prompts that came before `before`, with their chat-site requests.
pub async fn forget_prompts(app: &App, before: Millis) -> Result<(), StoreError> {
    let texts = database::states(RELAY_PREFIX).await.map_err(store_error)?;
    let receipts = texts.iter().filter_map(|(_, text)| serde_json::from_str::<Receipt>(text).ok());
    for receipt in receipts.filter(|receipt| receipt.at <= before) {
        app.store.forget_site_requests(&receipt.run).await?;
        database::change_state(&[(receipt.run.0.as_str(), None)]).await.map_err(store_error)?;
    }
    Ok(())
}

impl Receipt {
    async fn load(run: RunId) -> Result<Self, StoreError> {
        match database::state(&run.0).await.map_err(store_error)? {
            Some(text) => serde_json::from_str(&text).map_err(|_| StoreError::Newer),
            None => {
                let receipt = Self { run, at: chrome::now(), outcome: None };
                receipt.save().await?;
                Ok(receipt)
            }
        }
    }

    async fn save(&self) -> Result<(), StoreError> {
        let text = json!(self).to_string();
        database::change_state(&[(self.run.0.as_str(), Some(text.as_str()))]).await.map_err(store_error)
    }
}

impl Session {
    pub fn offer_models_anew(&self) {
        self.relay.offers.replace(None);
        self.offer_models();
    }

    pub fn offer_models(&self) {
        let models = if self.is_relaying() { self.models() } else { Vec::new() };
        if self.socket.borrow().is_some() && self.relay.offers.replace(Some(models.clone())).as_ref() != Some(&models) {
            self.report.change(|status| status.offered = models.iter().map(|offer| offer.name.clone()).collect());
            self.send(ToServer::Models { models });
        }
    }

    fn models(&self) -> Vec<Offer> {
        let (client, sites) = (&self.app.platform.models, &self.app.platform.browser.sites);
        let nano = (client.status().nano.availability == Availability::Available).then(|| Offer {
            id: Choice::Nano.to_string(),
            name: "Gemini Nano".to_owned(),
            host: String::new(),
            state: SiteState::Ready,
        });
        let usable = sites.statuses().into_iter().filter(|site| sites.host(&site.id).is_ok());
        let tabs = usable.map(|site| Offer {
            id: Choice::Tab(site.id).to_string(),
            name: site.name,
            host: site.host,
            state: site.state,
        });
        nano.into_iter().chain(tabs).take(MAX_MODELS).collect()
    }

    pub fn take_prompt(self: &Rc<Self>, prompt: Prompt) {
        if self.relay.answering.borrow().contains_key(&prompt.id) {
            return;
        }
        if self.relay.answering.borrow().len() >= MAX_PROMPTS_AT_ONCE {
            let cause = format!("This browser is answering {MAX_PROMPTS_AT_ONCE} prompts already.");
            return self.conclude(&prompt, Err(ModelError::new(ModelErrorKind::SiteLimit, cause)));
        }
        let (handle, cancel) = AbortHandle::new_pair();
        self.relay.answering.borrow_mut().insert(prompt.id.clone(), handle);
        let session = Rc::clone(self);
        wasm_bindgen_futures::spawn_local(async move {
            let outcome = awake(session.answer_once(&prompt, cancel)).await;
            session.relay.answering.borrow_mut().remove(&prompt.id);
            session.conclude(&prompt, outcome);
        });
    }

    async fn answer_once(&self, prompt: &Prompt, cancel: AbortRegistration) -> Result<String, ModelError> {
        self.may_answer(prompt)?;
        let receipt = Receipt::load(RunId(format!("{RELAY_PREFIX}{}", prompt.id))).await;
        let mut receipt = receipt.map_err(|error| ModelError::new(ModelErrorKind::LedgerFull, error.to_string()))?;
        if let Some(outcome) = receipt.outcome {
            return outcome;
        }
        let outcome = self.ask(prompt, &receipt.run, cancel).await;
        receipt.outcome = Some(outcome.clone());
        // Until the outcome is saved, only the chat-site request records that the prompt was sent.
        match receipt.save().await {
            Ok(()) => log(self.app.store.forget_site_requests(&receipt.run).await),
            Err(error) => chrome::warn(&error.to_string()),
        }
        outcome
    }

    async fn ask(&self, prompt: &Prompt, run: &RunId, cancel: AbortRegistration) -> Result<String, ModelError> {
        let turn = Turn { images: prompt.images.clone(), ..Turn::user(prompt.text.as_str()) };
        let draft = Draft { messages: vec![Labelled::new(turn, prompt.sources.clone())], schema: None };
        let call = Call {
            run: Some(run.clone()),
            route: Route::of(&Choice::parse(&prompt.model)).0,
            step: "answer".to_owned(),
            stream: true,
            is_quiet: true,
            ..Call::new(Purpose::Chat, draft)
        };
        let (so_far, sent_at) = (RefCell::new(String::new()), Cell::new(0));
        let progress = |progress: Progress<'_>| match progress {
            Progress::Attempt(_) => so_far.borrow_mut().clear(),
            Progress::Chunk(text) => {
                so_far.borrow_mut().push_str(text);
                if chrome::now() >= sent_at.get() + CHUNK_GAP_MS {
                    sent_at.set(chrome::now());
                    if let Ok(mut text) = self.cleared(prompt, so_far.borrow().clone()) {
                        // The end may be the start of a secret. It is always held back, or the delay would reveal that.
                        let held_bytes = self.app.scrubber().max_bytes();
                        text.truncate(text.floor_char_boundary(text.len().saturating_sub(held_bytes)));
                        self.send(ToServer::Chunk { prompt_id: prompt.id.clone(), text });
                    }
                }
            }
            Progress::Retrying { .. } => {}
        };
        match self.app.platform.models.invoke(&call, &progress, Some(cancel)).await {
            Ok(answer) => Ok(answer.content.value),
            Err(InvokeError::Failed(mut routes)) if !routes.is_empty() => Err(routes.swap_remove(0).failure),
            Err(_) => Err(ModelErrorKind::Cancelled.into()),
        }
    }

    /// Checks the user's switch and the exit gate. An answer's sources are the prompt's and its chat site.
    fn may_answer(&self, prompt: &Prompt) -> Result<(), ModelError> {
        let refused =
            || ModelError::new(ModelErrorKind::SiteOff, format!("This browser does not offer {}.", prompt.model));
        let mut sources = prompt.sources.clone();
        match Choice::parse(&prompt.model) {
            _ if !self.is_relaying() => return Err(refused()),
            Choice::Nano => {}
            Choice::Tab(site) => sources.add(format!("https://{}", self.app.platform.browser.sites.host(&site)?)),
            // Any other would spend the user's own key.
            _ => return Err(refused()),
        }
        privacy::may_leave(&self.app.platform.preferences.settings(), &sources)
    }

    fn cleared(&self, prompt: &Prompt, mut text: String) -> Result<String, ModelError> {
        self.may_answer(prompt)?;
        self.app.scrubber().text(&mut text);
        if json!(text).to_string().len() > MAX_ANSWER_BYTES {
            return Err(ModelError::new(ModelErrorKind::CutOff, "the answer is over 1 MB"));
        }
        Ok(text)
    }

    fn conclude(&self, prompt: &Prompt, outcome: Result<String, ModelError>) {
        let prompt_id = prompt.id.clone();
        match outcome.and_then(|text| self.cleared(prompt, text)) {
            Ok(text) => self.send(ToServer::Result { prompt_id, text }),
            Err(ModelError { kind, detail, .. }) => {
                if let (ModelErrorKind::SiteSignedOut, Choice::Tab(provider_id)) = (kind, Choice::parse(&prompt.model))
                {
                    let user_id = self.account.email.clone();
                    self.send(ToServer::SessionInvalid { user_id, provider_id, tab_id: None });
                }
                // This error's detail names a site that must stay private.
                let mut error = if kind == ModelErrorKind::KeptOnDevice { String::new() } else { detail };
                self.app.scrubber().text(&mut error);
                self.send(ToServer::Error { prompt_id, error, kind: Some(kind) });
            }
        }
    }
}
