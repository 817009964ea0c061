//! All that is under way for one user. It lasts as long as they have a request, a job or a socket.

use super::job::Job;
use super::models::ModelRouter;
use super::view::View;
use crate::state::UserLibrary;
use crate::{App, User, UserId};
use library::{Entry, Error, StoreError};
use protocol::{ConversationId, ErrorCode, Message, Mode, RunId, Settings};
use serde_json::json;
use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::{Rc, Weak};
use std::sync::Arc;
use tokio::sync::watch;

/// Each of the extension's settings that counts here, and its key in `/ext/settings`.
pub const SHARED_SETTINGS: [(&str, &str); 5] = [
    ("chatModel", "default_model"),
    ("defaultPrompt", "default_prompt"),
    ("historyLength", "history_length"),
    ("councilMembers", "council_members"),
    ("councilChair", "council_chair"),
];

thread_local! {
    static DESKS: RefCell<HashMap<UserId, Weak<UserSession>>> = RefCell::default();
}

pub struct UserSession {
    pub app: App,
    pub user: UserId,
    pub library: Arc<UserLibrary>,
    pub models: ModelRouter,
    pub jobs: RefCell<Vec<Rc<Job>>>,
    pub views: RefCell<Vec<Rc<View>>>,
    /// Told after each change to the library or the settings.
    pub changes: watch::Sender<()>,
}

impl UserSession {
    pub fn find(user: UserId) -> Option<Rc<Self>> {
        DESKS.with_borrow(|desks| desks.get(&user)?.upgrade())
    }

    pub fn of(app: App, user: &User) -> Rc<Self> {
        if let Some(session) = Self::find(user.id) {
            return session;
        }
        let session = Rc::new(Self {
            models: ModelRouter::new(app.chats.upstream.clone()),
            app,
            user: user.id,
            library: Arc::clone(&user.library),
            jobs: RefCell::default(),
            views: RefCell::default(),
            changes: watch::Sender::new(()),
        });
        DESKS.with_borrow_mut(|desks| desks.insert(user.id, Rc::downgrade(&session)));
        session
    }

    /// The user's settings in the extension's form. They hold no key.
    pub async fn settings(&self) -> Result<Settings, StoreError> {
        let stored = json!(self.app.database.preferences(self.user).await?);
        let sites = self.models.relay.models();
        let sites: Vec<_> = sites.iter().filter_map(|offer| offer.id.strip_prefix("browser:")).collect();
        let model = &self.models.upstream.settings().model;
        let mut fields = json!({"mode": Mode::PreferInCloud, "model": model, "chatSites": sites});
        for (field, key) in SHARED_SETTINGS {
            fields[field] = stored[key].clone();
        }
        Ok(Settings::read(&fields).0)
    }

    pub fn changed(&self) {
        self.changes.send_replace(());
    }

    pub fn job_in(&self, conversation: &ConversationId) -> Option<Rc<Job>> {
        self.jobs.borrow().iter().find(|job| job.conversation == *conversation).cloned()
    }

    /// The job that this question, card or answer is a part of.
    pub fn job_with(&self, id: &RunId) -> Option<Rc<Job>> {
        self.jobs.borrow().iter().find(|job| job.messages().iter().any(|message| message.id == *id)).cloned()
    }

    /// One thing at a time is under way in a conversation.
    pub fn make_way(&self, conversation: &ConversationId) -> Result<(), ErrorCode> {
        if self.job_in(conversation).is_some() { Err(ErrorCode::StillAnswering) } else { Ok(()) }
    }

    /// The message as it stands now.
    pub async fn message(&self, id: &RunId) -> Result<Message, Error> {
        if let Some(live) = self.job_with(id).and_then(|job| job.messages().into_iter().find(|live| live.id == *id)) {
            return Ok(live);
        }
        match self.library.entry(id).await? {
            Some(Entry::Message(message)) => Ok(message),
            _ => Err(ErrorCode::NotFound.into()),
        }
    }

    pub fn views_of(&self, conversation: &ConversationId) -> Vec<Rc<View>> {
        self.views.borrow().iter().filter(|view| view.conversation().as_ref() == Some(conversation)).cloned().collect()
    }

    pub fn publish(&self, job: &Job) {
        for view in self.views_of(&job.conversation) {
            job.messages().into_iter().for_each(|message| view.show_entry(Entry::Message(message)));
        }
    }
}
