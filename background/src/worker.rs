//! The worker's start-up, and where each event goes.

use crate::commands::Features;
use crate::driver::Paused;
use crate::events::WorkerEvent;
use crate::host::Host;
use crate::recording::Recorder;
use crate::scripts::Scripts;
use crate::sync::{self, SyncEvent};
use crate::tasks::log;
use crate::{ledger, menu, platform, requests, shortcuts};
use chrome::storage::Area;
use chrome::worker::Event;
use protocol::{PANEL_PORT, RunErrorKind};
use std::rc::Rc;

pub struct Worker(Rc<Features>);

impl Worker {
    pub async fn start() -> Self {
        // First, because a content script can read `storage.local`, and so the key, until it is closed.
        log(Area::Local.close_to_content_scripts().await);
        let (app, is_first) = platform::open_app().await;
        let (recorder, ()) = futures::join!(Recorder::restore(&app), app.platform.browser.driver.recover());
        app.restore(is_first).await;
        sync::start_and_notify(&app, SyncEvent::Wake);
        let worker = Self(Rc::new(Features { host: Host::new(&app), scripts: Scripts::new(&app), recorder, app }));
        worker.spawn(async |_| log(ledger::prune(false).await));
        worker.spawn(async |features| features.host.follow_grants().await);
        // An update drops the page scripts, and while Chrome's switch was off they could not be changed.
        worker.spawn(async |features| log(features.scripts.register().await));
        worker.spawn(async |_| {
            log(chrome::action::open_panel_on_click().await);
            // An idle panel lets the worker sleep, and connects again when it sees this change.
            log(Area::Session.set("wake", chrome::random_id().into()).await);
        });
        worker
    }

    pub fn handle(&self, event: WorkerEvent) {
        match event {
            WorkerEvent::Chrome(event) => self.handle_chrome(event),
            WorkerEvent::RecordsChanged => sync::notify(SyncEvent::LibraryChanged),
            WorkerEvent::ModelsChanged => sync::notify(SyncEvent::ModelsChanged),
            WorkerEvent::ScriptsChanged => self.spawn(async |features| features.scripts.announce().await),
        }
    }

    fn handle_chrome(&self, event: Event) {
        let app = &self.0.app;
        let (bridge, driver) = (&app.platform.bridge, &app.platform.browser.driver);
        match event {
            Event::Connected { id, port } if port.is_from_extension() && port.name() == PANEL_PORT => {
                bridge.connect(id, port.clone());
                // A send error is ignored: the panel has just closed.
                app.clients.connect(id, move |event| drop(port.post(event)));
            }
            Event::Connected { port, .. } => port.disconnect(),
            Event::Message { id, message } => {
                if app.clients.is_connected(id) && !bridge.receive(id, &message) {
                    self.spawn(async move |features| features.handle_message(id, message).await);
                }
            }
            Event::Disconnected { id } => {
                app.clients.disconnect(id);
                bridge.disconnect(id);
                app.update_notifications();
            }
            Event::PanelClosed => app.update_notifications(),
            Event::Started => app.spawn(async |app| {
                sync::start_and_notify(app, SyncEvent::Wake);
                app.start_due().await;
            }),
            // An update drops the registered scripts.
            Event::Installed => app.spawn(async |app| {
                futures::join!(menu::install(), app.platform.browser.sites.register_scripts());
            }),
            Event::StorageChanged => self.spawn(async |features| {
                features.follow_settings().await;
                sync::start_and_notify(&features.app, SyncEvent::Wake);
                features.host.follow_grants().await;
                features.app.platform.browser.sites.register_scripts().await;
            }),
            Event::RecorderEvent(event) => self.0.recorder.handle(event),
            Event::Shortcut { name, tab, window } => {
                app.spawn(async move |app| shortcuts::pressed(app, &name, tab, window).await)
            }
            Event::Omnibox { text } => app.spawn(async move |app| shortcuts::omnibox(app, text).await),
            Event::NotificationClicked { id } => {
                app.spawn(async move |app| shortcuts::notification_clicked(app, &id).await)
            }
            Event::MenuClicked { entry, tab, window, selected } => {
                app.spawn(async move |app| menu::clicked(app, &entry, tab, window, selected).await)
            }
            // With no panel open, nobody is there to be told that a chat site's tab has loaded.
            Event::ChatTab if app.clients.open().is_empty() => {}
            Event::ChatTab => app.spawn(async |app| app.platform.browser.sites.check().await),
            Event::TabOpened { tab, opener, url } => driver.tab_opened(tab, opener, url),
            Event::TabClosed { tab } => {
                app.tab_closed(tab);
                driver.tab_closed(tab);
            }
            Event::Navigation { tab, frame, stage, url } => driver.navigated(tab, frame, stage, url),
            Event::Debugger { tab, session, method, params } => match method.as_str() {
                "Fetch.requestPaused" if driver.is_held(&params) => {}
                "Fetch.requestPaused" => requests::rule_on_request(app, Paused::new(tab, session, &params), &params),
                "Inspector.targetCrashed" if session.is_none() => app.interrupt_tab(tab, RunErrorKind::TabCrashed),
                _ => driver.debugger_event(tab, session, &method, params),
            },
            Event::SocketOpened { tab, frame } => {
                app.spawn(async move |app| app.platform.browser.driver.socket_opened(tab, frame).await)
            }
            Event::DebuggerDetached { tab, reason } => {
                let is_cancelled = reason == "canceled_by_user";
                let has_released = driver.has_unparked(tab);
                driver.detached(tab, !is_cancelled && !has_released);
                if is_cancelled {
                    let why =
                        if has_released { RunErrorKind::RequestReleased } else { RunErrorKind::DebuggerCancelled };
                    app.interrupt_tab(tab, why);
                } else if has_released {
                    // Chrome gives one reason for a closed tab and for another extension's frame.
                    app.spawn(async move |app| {
                        if chrome::tabs::get(tab).await.is_ok() {
                            app.interrupt_tab(tab, RunErrorKind::RequestReleased);
                        }
                    });
                }
            }
        }
    }

    fn spawn(&self, work: impl AsyncFnOnce(&Features) + 'static) {
        let features = Rc::clone(&self.0);
        wasm_bindgen_futures::spawn_local(async move { work(&features).await });
    }
}
