//! Everything that calls a model, and both WebSockets. `docs/server-api.md` describes what crosses the wire.
//!
//! The pipeline's futures are not `Send`. So all that is under way for one user is on one [`UserSession`], which stays on one
//! thread of a small pool, and a request hands its work over with [`in_session`].

mod answering;
mod calls;
mod errors;
mod extension;
mod files;
mod frames;
mod job;
mod models;
mod questions;
mod readers;
mod relay;
mod scripts;
mod session;
mod socket;
mod turns;
mod upstream;
mod view;
mod workflows;

pub use readers::{run_if_reader, syntax_error};

use crate::state::random_id;
use crate::{App, Error, Result, User, UserId};
use library::StoreError;
use protocol::ErrorCode;
use session::UserSession;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;
use std::time::Duration;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;
use tokio_util::task::{LocalPoolHandle, TaskTracker};
use upstream::Upstream;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

const MAX_THREADS: usize = 8;
/// How long answers may go on once the server is told to stop.
const GRACE: Duration = Duration::from_secs(5);
/// And how long they then have to be saved.
const SAVING_LIMIT: Duration = Duration::from_secs(5);

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(turns::chat))
        .routes(routes!(turns::send_message))
        .routes(routes!(calls::invoke))
        .routes(routes!(calls::ocr))
        .routes(routes!(calls::models))
        .routes(routes!(scripts::generate_script))
        .routes(routes!(extension::relay_socket))
        .routes(routes!(view::app_socket))
}

pub struct Chats {
    upstream: Upstream,
    pool: LocalPoolHandle,
    tasks: TaskTracker,
    /// Closes the sockets and drops the chores.
    closing: CancellationToken,
    /// Pauses the answers that are still under way.
    cut_off: CancellationToken,
}

impl Chats {
    /// Reads `GEMINI_API_KEY`, `GEMINI_BASE_URL` and `GEMINI_MODEL`.
    pub fn from_env() -> Self {
        let threads = std::thread::available_parallelism().map_or(1, |cores| cores.get().min(MAX_THREADS));
        Self {
            upstream: Upstream::from_env(),
            pool: LocalPoolHandle::new(threads),
            tasks: TaskTracker::new(),
            closing: CancellationToken::new(),
            cut_off: CancellationToken::new(),
        }
    }

    /// Closes the sockets, and resolves once every answer has ended or is saved as paused. Streams end with it.
    pub async fn finish(&self) {
        self.closing.cancel();
        self.tasks.close();
        let _ = tokio::time::timeout(GRACE, self.tasks.wait()).await;
        self.cut_off.cancel();
        let _ = tokio::time::timeout(SAVING_LIMIT, self.tasks.wait()).await;
    }

    /// Has the user's web apps show the change, and their extensions sync. An extension syncs whenever it is told, so
    /// a sync that changed nothing must not call this.
    pub fn library_changed(&self, user: UserId) {
        self.on_thread_of(user, move || async move {
            if let Some(session) = UserSession::find(user) {
                session.changed();
            }
        });
    }

    fn on_thread_of<F>(&self, user: UserId, work: impl FnOnce() -> F + Send + 'static) -> JoinHandle<F::Output>
    where
        F: Future + 'static,
        F::Output: Send + 'static,
    {
        let mut hasher = DefaultHasher::new();
        user.hash(&mut hasher);
        self.pool.spawn_pinned_by_idx(work, hasher.finish() as usize % self.pool.num_threads())
    }
}

/// Does `work` at the user's desk. It goes on if the caller leaves.
async fn in_session<T, F>(app: App, user: User, work: impl FnOnce(Rc<UserSession>) -> F + Send + 'static) -> Result<T>
where
    T: Send + 'static,
    F: Future<Output = Result<T>> + 'static,
{
    let (own, id) = (App::clone(&app), user.id);
    let task = app.chats.on_thread_of(id, move || {
        let tasks = own.chats.tasks.clone();
        tasks.track_future(work(UserSession::of(own, &user)))
    });
    task.await.map_err(Error::internal)?
}

fn random_number() -> u32 {
    u32::from_str_radix(&random_id()[..8], 16).expect("an id is hexadecimal")
}

/// An error as a view is told of it.
fn refusal_of(error: library::Error) -> (ErrorCode, String) {
    match error {
        library::Error::Refused(kind, detail) => (kind, protocol::clip(&detail, 300)),
        library::Error::Store(StoreError::Newer) => (ErrorCode::NewerRecord, String::new()),
        library::Error::Store(error) => (ErrorCode::Storage, error.to_string()),
    }
}
