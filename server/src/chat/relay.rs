//! One user's connected extensions, and the prompts that wait for them. `protocol::relay` has the messages.
//!
//! An extension is known by its token. A prompt belongs to the one that it was first sent to and never goes to
//! another, which could not know whether it had been run.

use super::socket::Outbox;
use crate::state::{now, random_id};
use protocol::relay::{Envelope, MAX_MODELS, Offer, RECONNECT_MS, ToExtension, ToServer};
use protocol::{Choice, Image, MAX_NAME_CHARS, ModelError, ModelErrorKind, SiteState, Sources, clip};
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Duration;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

pub const NANO: &str = "nano";
const MAX_LINKS: usize = 20;
/// A little longer than the extension's own default, so that its more exact reason comes first.
const ANSWER_LIMIT: Duration = Duration::from_secs(660);

#[derive(Default)]
pub struct Relay {
    /// The newest last.
    links: RefCell<Vec<Rc<Link>>>,
    waiting: RefCell<Vec<Rc<Waiting>>>,
    /// Told when an extension comes, goes, or changes what it offers.
    pub news: watch::Sender<()>,
}

/// One socket.
pub struct Link {
    token: String,
    outbox: Outbox,
    offers: RefCell<Vec<Offer>>,
    has_announced: Cell<bool>,
    pub replaced: CancellationToken,
}

pub struct Prompt {
    pub model: String,
    pub text: String,
    pub images: Vec<Image>,
    pub sources: Sources,
}

struct Waiting {
    id: String,
    token: String,
    prompt: Prompt,
    heard: watch::Sender<RelayReply>,
}

#[derive(Clone)]
enum RelayReply {
    SoFar(String),
    Outcome(Result<String, ModelError>),
}

impl Relay {
    /// `None` when the user has too many sockets. `token` is the id of the token's sign-in.
    pub fn connect(&self, token: &str, outbox: Outbox) -> Option<Rc<Link>> {
        // The old socket is most likely dead, and has not been noticed yet.
        if let Some(old) = self.link(token) {
            old.replaced.cancel();
            self.disconnect(&old);
        }
        if self.links.borrow().len() >= MAX_LINKS {
            return None;
        }
        let link = Rc::new(Link {
            token: token.to_owned(),
            outbox,
            offers: RefCell::default(),
            has_announced: Cell::new(false),
            replaced: CancellationToken::new(),
        });
        self.waiting_for(&link).iter().for_each(|waiting| link.send(waiting.order()));
        self.links.borrow_mut().push(Rc::clone(&link));
        self.news.send_replace(());
        Some(link)
    }

    pub fn disconnect(&self, link: &Rc<Link>) {
        self.links.borrow_mut().retain(|other| !Rc::ptr_eq(other, link));
        self.news.send_replace(());
    }

    /// Fails the prompts of an extension that cannot come back.
    pub fn give_up(&self, link: &Link) {
        for waiting in self.waiting_for(link) {
            waiting.end(Err(gone("The extension was signed out before it answered.")));
        }
    }

    /// Each model once, in its most usable state.
    pub fn models(&self) -> Vec<Offer> {
        let mut all: Vec<Offer> = self.links.borrow().iter().flat_map(|link| link.offers.borrow().clone()).collect();
        all.sort_by(|a, b| a.id.cmp(&b.id).then(b.state.cmp(&a.state)));
        all.dedup_by(|a, b| a.id == b.id);
        all
    }

    pub fn offers(&self, model: &str) -> bool {
        self.links.borrow().iter().any(|link| link.state_of(model).is_some())
    }

    pub fn check(&self, model: &str) -> Result<(), ModelError> {
        self.link_for(model).map(drop)
    }

    /// `show` gets the whole answer so far. Dropping the future cancels the prompt.
    pub async fn ask(&self, prompt: Prompt, show: &dyn Fn(&str)) -> Result<String, ModelError> {
        let link = self.link_for(&prompt.model)?;
        let (heard, mut hearing) = watch::channel(RelayReply::SoFar(String::new()));
        let waiting = Rc::new(Waiting { id: random_id(), token: link.token.clone(), prompt, heard });
        link.send(waiting.order());
        self.waiting.borrow_mut().push(Rc::clone(&waiting));
        let _withdrawal = Withdrawal { relay: self, waiting: &waiting };
        let answered = async {
            loop {
                let heard = hearing.borrow_and_update().clone();
                match heard {
                    RelayReply::SoFar(text) => show(&text),
                    RelayReply::Outcome(outcome) => return outcome,
                }
                hearing.changed().await.expect("the prompt holds the sender");
            }
        };
        tokio::select! {
            outcome = answered => outcome,
            () = self.lost(&waiting.token) => Err(gone("The extension went offline before it answered.")),
            () = tokio::time::sleep(ANSWER_LIMIT) => Err(ModelErrorKind::SiteTimeout.into()),
        }
    }

    pub fn receive(&self, link: &Link, message: ToServer) {
        let find = |id: &str| self.waiting_for(link).into_iter().find(|waiting| waiting.id == id);
        match message {
            ToServer::Models { models } => {
                link.offers.replace(models.into_iter().filter_map(checked).take(MAX_MODELS).collect());
                link.has_announced.set(true);
                self.news.send_replace(());
            }
            ToServer::Chunk { prompt_id, text } => match find(&prompt_id) {
                Some(waiting) => drop(waiting.heard.send_replace(RelayReply::SoFar(text))),
                // It was cancelled while the extension was offline.
                None => link.send(ToExtension::Cancel { prompt_id: clip(&prompt_id, MAX_NAME_CHARS) }),
            },
            ToServer::Result { prompt_id, text } => {
                let Some(waiting) = find(&prompt_id) else { return };
                if link.state_of(&waiting.prompt.model) == Some(SiteState::SignedOut) {
                    self.set_state(link, &waiting.prompt.model, SiteState::Ready);
                }
                let empty = ModelError::new(ModelErrorKind::InvalidReply, "the reply has no text");
                waiting.end(if text.trim().is_empty() { Err(empty) } else { Ok(text) });
            }
            ToServer::Error { prompt_id, error, kind } => {
                let Some(waiting) = find(&prompt_id) else { return };
                let usual =
                    if waiting.prompt.model == NANO { ModelErrorKind::NanoFault } else { ModelErrorKind::SiteError };
                waiting.end(Err(ModelError::new(kind.unwrap_or(usual), error)));
            }
            ToServer::SessionInvalid { provider_id, .. } => {
                let model = Choice::Tab(provider_id.trim_start_matches("browser:").to_owned()).to_string();
                self.set_state(link, &model, SiteState::SignedOut);
                for waiting in self.waiting_for(link).iter().filter(|waiting| waiting.prompt.model == model) {
                    waiting.end(Err(ModelError::new(ModelErrorKind::SiteSignedOut, &model)));
                }
            }
            ToServer::Heartbeat {} => {}
        }
    }

    fn set_state(&self, link: &Link, model: &str, state: SiteState) {
        let mut offers = link.offers.borrow_mut();
        match offers.iter().position(|offer| offer.id == model) {
            Some(at) => offers[at].state = state,
            None if link.has_announced.get() || offers.len() >= MAX_MODELS => return,
            None => {
                offers.extend(checked(Offer { id: model.to_owned(), name: String::new(), host: String::new(), state }))
            }
        }
        self.news.send_replace(());
    }

    /// A signed-out tab is still tried, since the user may have signed in again.
    fn link_for(&self, model: &str) -> Result<Rc<Link>, ModelError> {
        let links = self.links.borrow();
        let able = links.iter().filter(|link| link.state_of(model).is_some() || !link.has_announced.get());
        able.max_by_key(|link| link.state_of(model)).cloned().ok_or_else(|| {
            let kind = if model == NANO { ModelErrorKind::NanoUnavailable } else { ModelErrorKind::SiteOff };
            ModelError::new(kind, format!("No connected extension of yours offers {model}."))
        })
    }

    fn link(&self, token: &str) -> Option<Rc<Link>> {
        self.links.borrow().iter().find(|link| link.token == token).cloned()
    }

    /// Those with no outcome yet, so that the first outcome is the only one.
    fn waiting_for(&self, link: &Link) -> Vec<Rc<Waiting>> {
        self.waiting
            .borrow()
            .iter()
            .filter(|waiting| waiting.token == link.token && waiting.is_open())
            .cloned()
            .collect()
    }

    /// Resolves when the extension has stayed away too long.
    async fn lost(&self, token: &str) {
        let mut news = self.news.subscribe();
        loop {
            let _ = news.wait_for(|()| self.link(token).is_none()).await;
            let back = news.wait_for(|()| self.link(token).is_some());
            if tokio::time::timeout(Duration::from_millis(RECONNECT_MS.into()), back).await.is_err() {
                return;
            }
        }
    }
}

impl Link {
    pub fn send(&self, message: ToExtension) {
        self.outbox.send(&Envelope { message, timestamp: now() });
    }

    fn state_of(&self, model: &str) -> Option<SiteState> {
        self.offers.borrow().iter().find(|offer| offer.id == model).map(|offer| offer.state)
    }
}

impl Waiting {
    fn order(&self) -> ToExtension {
        let Prompt { model, text, images, sources } = &self.prompt;
        let (prompt_id, model, text) = (self.id.clone(), model.clone(), text.clone());
        ToExtension::Run { prompt_id, model, text, images: images.clone(), sources: sources.clone() }
    }

    fn is_open(&self) -> bool {
        matches!(*self.heard.borrow(), RelayReply::SoFar(_))
    }

    fn end(&self, outcome: Result<String, ModelError>) {
        self.heard.send_replace(RelayReply::Outcome(outcome));
    }
}

/// Forgets a prompt, and cancels it if it is still open.
struct Withdrawal<'a> {
    relay: &'a Relay,
    waiting: &'a Waiting,
}

impl Drop for Withdrawal<'_> {
    fn drop(&mut self) {
        self.relay.waiting.borrow_mut().retain(|other| other.id != self.waiting.id);
        if let Some(link) = self.relay.link(&self.waiting.token).filter(|_| self.waiting.is_open()) {
            link.send(ToExtension::Cancel { prompt_id: self.waiting.id.clone() });
        }
    }
}

fn gone(detail: &str) -> ModelError {
    ModelError::new(ModelErrorKind::SiteClosed, detail)
}

/// Only Nano and chat tabs can be offered.
fn checked(offer: Offer) -> Option<Offer> {
    let is_relayed = matches!(Choice::parse(&offer.id), Choice::Nano | Choice::Tab(_));
    let name = if offer.name.trim().is_empty() { offer.id.trim_start_matches("browser:") } else { offer.name.as_str() };
    let (name, host) = (clip(name, MAX_NAME_CHARS), clip(&offer.host, MAX_NAME_CHARS));
    let is_fit = is_relayed && offer.id.len() <= MAX_NAME_CHARS && offer.state != SiteState::Off;
    is_fit.then_some(Offer { name, host, ..offer })
}
