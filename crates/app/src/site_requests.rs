//! One prompt to one chat site. It lands in the user's account, so it is saved at every stage and never sent twice.
//!
//! It has no task of its own: the run or the answer that owns it carries it out, through its model call.

use crate::chat::TurnJob;
use crate::jobs::{Job, Registry, Saved, Status};
use crate::{App, JobStore, Platform, Result, checked};
use hybrid_client::engines::site_request_key;
use library::{Entry, StoreError};
use protocol::{
    ConversationId, ErrorCode, MAX_PASTED_CHARS, ModelError, ModelErrorKind, RunId, RunState, SeatId, SeatOrder, TabId,
    WindowId,
};
use serde::{Deserialize, Serialize};
use std::rc::Rc;

/// How the key of a request begins that the server has relayed. Such a request has no entry here.
pub const RELAY_PREFIX: &str = "relay:";

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ChatSiteRequest {
    pub key: String,
    pub site: String,
    pub prompt: String,
    pub stage: Stage,
    /// Why it stopped. It is given again, and nothing is done, until the user asks for another try.
    pub failure: Option<ModelError>,
    /// Its tab, and the epoch in which that id holds.
    pub tab: Option<(TabId, String)>,
    /// The chat's own address, once the site has given it one.
    pub url: String,
    /// The tries that the user has asked for.
    pub retries: u32,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    #[default]
    Unsent,
    /// Send is about to be pressed, or has been.
    Sending,
    Sent,
    /// It was sent and stopped short, and the user wants it tried again. If its chat is gone it may be sent anew.
    Wanted,
    Answered(String),
}

impl Saved for ChatSiteRequest {
    const PREFIXES: &[&str] = &["errand:"];
    const VERSION: (&str, u32) = ("/version", 1);

    fn key(&self) -> String {
        self.key.clone()
    }

    fn status(&self) -> Option<Status> {
        Some(Status::Active)
    }
}

impl ChatSiteRequest {
    /// The run or the answer that it serves.
    fn owner(&self) -> RunId {
        RunId(self.key.split('/').next().unwrap_or_default().to_owned())
    }
}

/// A request that is being carried out.
pub struct SiteRequestJob {
    key: String,
}

impl SiteRequestJob {
    /// Does `work` with the request in the registry, so that it is not taken for one that was left behind.
    pub async fn during<T>(jobs: &Registry, key: &str, work: impl Future<Output = T>) -> T {
        struct Registered<'a>(&'a Registry, Rc<SiteRequestJob>);
        impl Drop for Registered<'_> {
            fn drop(&mut self) {
                self.0.remove(&*self.1);
            }
        }
        let registered = Registered(jobs, Rc::new(Self { key: key.to_owned() }));
        jobs.insert(&registered.1);
        work.await
    }
}

impl Job for SiteRequestJob {
    fn id(&self) -> RunId {
        RunId(self.key.clone())
    }

    fn shown_in(&self) -> Option<ConversationId> {
        None
    }

    fn entries(&self) -> Vec<Entry> {
        Vec::new()
    }

    fn is_busy(&self, _: &Registry) -> bool {
        false
    }

    /// Its owner repeats the model call, which finds the saved request.
    async fn restore<P: Platform>(_: &Rc<App<P>>) -> Result<()> {
        Ok(())
    }

    /// It ends when its owner's model call is dropped.
    async fn halt<P: Platform>(_: &Rc<App<P>>, _: &RunId, _: RunState) -> Result<bool> {
        Ok(false)
    }

    async fn discard_deleted<P: Platform>(app: &Rc<App<P>>, _: &[ConversationId]) -> Result<()> {
        app.sweep_site_requests().await
    }
}

impl JobStore {
    /// Those of one run or answer, or all.
    pub async fn site_requests(&self, owner: Option<&RunId>) -> Result<Vec<ChatSiteRequest>, StoreError> {
        self.list(&[Status::Active], &owner.map(|owner| site_request_key(owner, "")).unwrap_or_default()).await
    }

    pub async fn forget_site_requests(&self, owner: &RunId) -> Result<(), StoreError> {
        self.forget_site_requests_where(owner, |_| true).await
    }

    /// Forgets those whose answers their owner has saved. A failed one stays, for another try.
    pub(crate) async fn forget_answered_site_requests(&self, owner: &RunId) -> Result<(), StoreError> {
        self.forget_site_requests_where(owner, |request| request.failure.is_none()).await
    }

    /// Lets the owner's failed requests be tried again: all, or those with these keys.
    pub(crate) async fn allow_site_retries(&self, owner: &RunId, keys: Option<&[String]>) -> Result<(), StoreError> {
        for mut request in self.site_requests(Some(owner)).await? {
            let is_meant = keys.is_none_or(|keys| keys.contains(&request.key));
            let Some(failure) = request.failure.take().filter(|_| is_meant) else { continue };
            request.retries += 1;
            request.stage = match (request.stage, failure.kind) {
                // Its chat could not be read, and may well hold the answer.
                (Stage::Wanted, ModelErrorKind::SiteSignedOut | ModelErrorKind::SiteCaptcha) => Stage::Wanted,
                // Its chat has been checked again already, without success.
                (Stage::Unsent | Stage::Wanted, _) => Stage::Unsent,
                _ => Stage::Wanted,
            };
            self.save(&request).await?;
        }
        Ok(())
    }

    async fn forget_site_requests_where(
        &self,
        owner: &RunId,
        is_meant: fn(&ChatSiteRequest) -> bool,
    ) -> Result<(), StoreError> {
        for request in self.site_requests(Some(owner)).await?.iter().filter(|request| is_meant(request)) {
            self.forget::<ChatSiteRequest>(&request.key).await?;
        }
        Ok(())
    }
}

impl<P: Platform> App<P> {
    /// Forgets the requests whose owners are not in the library, since they hold page text.
    pub async fn sweep_site_requests(&self) -> Result<()> {
        for request in self.store.site_requests(None).await? {
            let owner = request.owner();
            // A site's test and a program's call have no entry while they are under way.
            let is_ownerless = match self.jobs.get::<SiteRequestJob>(&RunId(request.key())).is_some() {
                true => self.is_deleted(&[&owner.0]).await?,
                false => self.library().await?.entry(&owner).await?.is_none(),
            };
            if is_ownerless && !request.key.starts_with(RELAY_PREFIX) {
                self.store.forget::<ChatSiteRequest>(&request.key).await?;
            }
        }
        Ok(())
    }

    /// Takes the answer that the user fetched by hand for a failed request, and lets its owner go on.
    pub async fn paste_site_answer(self: &Rc<Self>, window: WindowId, key: &str, text: &str) -> Result<()> {
        let text = checked(text, MAX_PASTED_CHARS, ErrorCode::QuestionTooLong)?;
        let _lock = self.command_lock.lock().await;
        let request = self.store.find::<ChatSiteRequest>(key).await?.filter(|request| request.failure.is_some());
        let request = request.ok_or(ErrorCode::NotFound)?;
        let owner = request.owner();
        self.store.save(&ChatSiteRequest { stage: Stage::Answered(text.to_owned()), failure: None, ..request }).await?;
        let go_on = async {
            match self.answer(&owner).await.map(|answer| answer.council) {
                Err(_) => self.resume_run(&owner, window).await,
                Ok(None) => self.retry(window, &owner, None).await,
                Ok(Some(council)) => {
                    let has_it = |seat: &SeatId| TurnJob::failed_requests(&council, *seat).iter().any(|it| it == key);
                    let seat = council.seats().find(has_it).ok_or(ErrorCode::NotFound)?;
                    self.handle_seat_command(window, &owner, seat, SeatOrder::Paste(text.to_owned())).await
                }
            }
        };
        self.with_later_steps(window, &owner, go_on).await
    }
}
