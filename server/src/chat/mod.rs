//! Everything that calls a model, and both WebSockets. `docs/server-api.md` describes what crosses the wire.
//!
//! The pipeline's futures are not `Send`. So all that is under way for one user is in one [`UserSession`], which stays on one
//! thread of a small pool, and a request hands its work over with [`in_session`].

mod calls;
mod errors;
mod extension;
mod frames;
mod models;
mod progress;
mod readers;
mod relay;
mod scripts;
mod session;
mod socket;
mod turns;
mod upstream;
mod web_app;

pub use readers::{run_if_reader, syntax_error};

use crate::{App, Error, Result, User, UserId};
use futures::future::join_all;
use protocol::RunState;
use session::UserSession;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;
use std::time::Duration;
use tokio::task::JoinHandle;
use tokio::time::timeout;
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
        .routes(routes!(web_app::app_socket))
}

pub struct Chats {
    upstream: Upstream,
    pool: LocalPoolHandle,
    tasks: TaskTracker,
    /// Closes the sockets.
    closing: CancellationToken,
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
        }
    }

    /// Closes the sockets, and resolves once every answer has ended or is saved as paused. Streams end with it.
    pub async fn finish(&self) {
        self.closing.cancel();
        self.tasks.close();
        let finish_thread = || async {
            let idle = async { join_all(session::all().iter().map(|session| session.until_idle())).await };
            let _ = timeout(GRACE, idle).await;
            let pausing =
                async { join_all(session::all().iter().map(|session| session.halt_all(RunState::Paused))).await };
            let _ = timeout(SAVING_LIMIT, pausing).await;
        };
        let threads = (0..self.pool.num_threads()).map(|thread| self.pool.spawn_pinned_by_idx(finish_thread, thread));
        let _ = futures::join!(join_all(threads), timeout(GRACE, self.tasks.wait()));
    }

    /// Has the user's web apps show the change, and their extensions sync. An extension syncs whenever it is told, so
    /// a sync that changed nothing must not call this.
    pub fn library_changed(&self, user: UserId) {
        self.on_thread_of(user, move || async move {
            let Some(session) = session::find(user) else { return };
            session.platform.changes.send_replace(());
            if let Err(error) = session.follow_library(None).await {
                tracing::error!("{error}");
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

/// Does `work` in the user's session. It goes on if the caller leaves.
async fn in_session<T, F>(app: App, user: User, work: impl FnOnce(Rc<UserSession>) -> F + Send + 'static) -> Result<T>
where
    T: Send + 'static,
    F: Future<Output = Result<T>> + 'static,
{
    let (own, id) = (App::clone(&app), user.id);
    let task = app.chats.on_thread_of(id, move || {
        let tasks = own.chats.tasks.clone();
        tasks.track_future(work(session::find_or_open(own, &user)))
    });
    task.await.map_err(Error::internal)?
}
