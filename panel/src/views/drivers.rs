//! The bar over the composer that says which programs are using the browser, and stops them.

use super::controls::{button, group, live, nothing, paragraph};
use crate::host::HostState;
use crate::shell::Screen;
use crate::store::Store;
use crate::words::{t, tf};
use leptos::prelude::*;
use protocol::{Command, ConversationId, HostCommand, HostDriver};

/// The bar must leave room for the screen above it. Those that need the user come first.
const MAX_DRIVERS: usize = 3;

/// `open` is the conversation that is shown.
#[component]
pub fn Drivers(host: Store<HostState>, is_on: Memo<bool>, open: Memo<Option<ConversationId>>) -> AnyView {
    let shown = host.select(|host| (host.status.is_stopped, host.status.drivers.clone()));
    let send = move |command: HostCommand| {
        host.shell.send(Command::Host(command));
        host.shell.draft.focus();
    };
    live(move || {
        let ((is_stopped, mut drivers), conversation) = (shown.get(), open.get());
        if !is_on.get() || (!is_stopped && drivers.is_empty()) {
            return nothing();
        }
        let (mut lines, switch) = if is_stopped {
            let allow = button("host-allow", "primary", t("host_allow"), move || send(HostCommand::Allow));
            (vec![paragraph("message", t("host_stopped"))], allow)
        } else {
            drivers.truncate(MAX_DRIVERS);
            let line = |driver: HostDriver| {
                let elsewhere = driver.conversation.clone().filter(|id| Some(id) != conversation.as_ref());
                let show = elsewhere.map_or_else(nothing, |id| {
                    button("host-show", "quiet", t("host_show"), move || host.shell.open(id.clone(), None))
                });
                let text = match driver.needs_user {
                    true => tf("host_driver_waiting", &[&driver.caller]),
                    false => tf("host_driver", &[&driver.caller]),
                };
                group("spread", vec![paragraph("activity", text), show])
            };
            let stop = button("host-stop", "primary", t("stop"), move || send(HostCommand::Stop));
            (drivers.into_iter().map(line).collect(), stop)
        };
        let log = button("host-log", "", t("host_log"), move || {
            host.shell.show(Screen::Models);
            crate::dom::reveal_soon(".host-calls", web_sys::ScrollLogicalPosition::Center);
        });
        lines.push(group("actions", vec![switch, log]));
        group("drivers", lines)
    })
}
