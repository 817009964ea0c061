//! Chrome's tabs, debugger, alarms and notifications as the application's [`Browser`].

mod parts;

use crate::capture::Capturer;
use crate::driver::{Driver, DriverError};
use crate::sites::Sites;
use crate::tasks::log;
use agent::page::Page;
use agent::{Download, Effect, Outcome};
use app::{Activity, Alarm, Browser, CaptureRequest, TabError, TabUse};
use chrome::storage::Area;
use chrome::{action, alarms, tabs};
use protocol::{
    Allowance, Attachment, BrowserTab, Capture, CaptureSummary, CommandError, FileError, Millis, Source, TabId,
    WindowId,
};
use serde_json::Value;
use std::cell::Cell;
use std::rc::Rc;

type Result<T, E = CommandError> = std::result::Result<T, E>;

pub struct ChromeBrowser {
    pub driver: Driver,
    pub sites: Rc<Sites>,
    capturer: Capturer,
    /// Whether the alarm is set that restarts a killed worker. `None` until this worker has set or cleared it.
    has_watchdog: Cell<Option<bool>>,
}

impl ChromeBrowser {
    pub fn new(capturer: Capturer, sites: Rc<Sites>) -> Self {
        Self { driver: Driver::default(), sites, capturer, has_watchdog: Cell::new(None) }
    }

    async fn carry_out(&self, effect: Effect, window: WindowId, file: Option<Attachment>) -> Result<Outcome, TabError> {
        let driver = &self.driver;
        Ok(match effect {
            Effect::Inspect { tab, spot, enter } => {
                Outcome::Inspected(DriverError::split(driver.inspect(tab, spot.as_ref(), enter).await)?.map(Box::new))
            }
            Effect::NewTab { beside } => Outcome::TabOpened(driver.new_tab(beside, window).await?),
            Effect::Perform(order) => {
                Outcome::Performed(DriverError::split(driver.perform(&order, file.as_ref()).await)?)
            }
            Effect::Release { tab, requests, send } => Outcome::Released(driver.release(tab, &requests, send).await?),
            Effect::AwaitTimers { tab } => driver.await_timers(tab).await.map(|()| Outcome::TimersAwaited)?,
            Effect::Recall { tab, stamp, document } => Outcome::Recalled(driver.recall(tab, &stamp, &document).await?),
            Effect::Look { .. } | Effect::Think(_) => unreachable!("the application does these"),
        })
    }
}

impl From<DriverError> for TabError {
    fn from(error: DriverError) -> Self {
        match error {
            DriverError::Closed => Self::Closed,
            DriverError::Crashed => Self::Crashed,
            _ => Self::Unresponsive,
        }
    }
}

#[async_trait::async_trait(?Send)]
impl Browser for ChromeBrowser {
    async fn tab(&self, tab: TabId) -> Option<BrowserTab> {
        tabs::get(tab).await.ok()
    }

    async fn tabs(&self) -> Result<Vec<BrowserTab>> {
        Ok(tabs::all().await?)
    }

    async fn open_tab(&self, url: &str, window: Option<WindowId>, is_active: bool) -> Result<BrowserTab> {
        let tab = tabs::create(url, window, is_active).await?;
        if url == "about:blank" {
            self.driver.await_blank(tab.id).await;
        }
        Ok(tab)
    }

    async fn close_tab(&self, tab: TabId) {
        log(tabs::close(tab).await);
    }

    async fn reload_tab(&self, tab: TabId) {
        log(tabs::reload(tab).await);
    }

    async fn group_tabs(&self, own: &[TabId], window: WindowId, title: &str) {
        let open = tabs::all().await.unwrap_or_default().into_iter();
        let own: Vec<_> =
            open.filter(|tab| tab.window_id == window && own.contains(&tab.id)).map(|tab| tab.id).collect();
        // Chrome refuses while the user drags a tab, or if one has just closed. The task does not depend on it.
        if !own.is_empty() {
            let _ = tabs::group(&own, window, title).await;
        }
    }

    async fn prepare_tab(&self, tab: TabId, wants_debugger: bool, is_acting: bool) {
        self.driver.prepare_tab(tab, wants_debugger, is_acting).await;
    }

    async fn look(&self, tab: TabId, depth: agent::Depth) -> Result<Page, TabError> {
        Ok(parts::look().await(&self.driver, tab, depth).await?)
    }

    async fn unread_page(&self, tab: TabId) -> Option<Page> {
        self.driver.unread_page(tab).await
    }

    async fn perform(&self, effect: Effect, window: WindowId, file: Option<Attachment>) -> Result<Outcome, TabError> {
        parts::perform().await(self, effect, window, file).await
    }

    async fn fetch_file(&self, tab: TabId, Download { name, url }: &Download) -> Result<Attachment, String> {
        self.driver.fetch_file(tab, url, name).await.map_err(|error| match error {
            DriverError::ActionError(error) => error.detail,
            _ => "the page did not respond".to_owned(),
        })
    }

    fn has_used(&self, tab: TabId) -> bool {
        self.driver.knows(tab)
    }

    fn timers_left(&self, tab: TabId) -> u32 {
        self.driver.timers_left(tab)
    }

    async fn is_page_unavailable(&self, tab: TabId) -> bool {
        let frames = chrome::frames::all(tab).await.unwrap_or_default();
        self.driver.has_dialog(tab) || frames.iter().any(|frame| frame.frame_id == 0 && frame.error_occurred)
    }

    async fn allow_always(&self, allowance: Allowance) -> Result<()> {
        self.capturer.preferences.allow_always(allowance).await?;
        self.capturer.preferences.reload().await;
        Ok(())
    }

    async fn follow_activity(&self, activity: Activity<'_>) {
        let has_changed = self.has_watchdog.replace(Some(activity.is_working)) != Some(activity.is_working);
        chrome::worker::watch_browsing(activity.is_acting);
        let is_used = |tab| match (activity.use_of)(tab) {
            TabUse::Working => true,
            TabUse::Waiting => self.driver.has_dialog(tab) || self.driver.timers_left(tab) > 0,
            TabUse::Free => false,
        };
        self.driver.refuse_unless(activity.is_awaited).await;
        self.driver.release_unless(|tab| is_used(tab) || self.driver.opener_of(tab).is_some_and(is_used)).await;
        if has_changed {
            log(chrome::runtime::set_watchdog(self.has_watchdog.get() == Some(true)).await);
        }
    }

    async fn capture(&self, source: Source, request: &CaptureRequest<'_>) -> Result<Capture> {
        parts::capture().await(&self.capturer, source, request).await
    }

    async fn reveal(&self, capture: &CaptureSummary, passage: &str, window: WindowId) -> Result<()> {
        self.capturer.reveal(capture, passage, window).await
    }

    async fn read_rows(&self, file: &Attachment) -> Result<String, FileError> {
        chrome::offscreen::rows(&file.data).await
    }

    async fn detect_language(&self, text: &str) -> Option<String> {
        chrome::i18n::detect_language(text).await
    }

    async fn session_value(&self, key: &str) -> Result<Value> {
        Ok(Area::Session.get(key).await?)
    }

    async fn set_session_value(&self, key: &str, value: Value) -> Result<()> {
        Ok(if value.is_null() { Area::Session.remove(key).await } else { Area::Session.set(key, value).await }?)
    }

    async fn set_alarm(&self, alarm: Alarm, when: Option<Millis>, repeat_minutes: u32) -> Result<()> {
        let name = match alarm {
            Alarm::Routines => "schedule",
            Alarm::Watches => "watches",
        };
        match when {
            Some(when) => Ok(alarms::set(name, when, repeat_minutes).await?),
            None => Ok(alarms::clear(name).await?),
        }
    }

    fn utc_offset(&self, at: Millis) -> i32 {
        chrome::utc_offset(at)
    }

    async fn show_notification(&self, id: &str, title: &str, message: &str, needs_user: bool) {
        log(if needs_user {
            action::notify(id, title, message).await
        } else {
            action::notify_briefly(id, title, message).await
        });
    }

    async fn clear_notification(&self, id: &str) {
        log(action::clear_notification(id).await);
    }

    async fn set_badge(&self, count: usize) {
        log(action::set_badge(&if count == 0 { String::new() } else { count.to_string() }).await);
    }
}
