//! Speaking to the worker as a panel does.

use anyhow::Result;
use devtools::SidePanel;
use protocol::{Command, Event, PANEL_PORT, WindowId};
use serde_json::json;

/// Says hello, sends `command`, and gives the first event for which the JavaScript expression `is_wanted` holds.
pub fn ask(panel: &SidePanel, command: Option<Command>, is_wanted: &str) -> Result<Event> {
    let hello = Command::Hello { window: WindowId(panel.window.try_into()?) };
    let commands: Vec<_> = [hello].into_iter().chain(command).collect();
    let event = panel.session.eval(&format!(
        "new Promise((resolve, reject) => {{
            const port = chrome.runtime.connect({{name: '{PANEL_PORT}'}});
            port.onDisconnect.addListener(() => reject(new Error('the worker hung up')));
            port.onMessage.addListener(event => {{
                if (event.type === 'refused') reject(new Error(`${{event.kind}} ${{event.detail}}`));
                else if ({is_wanted}) resolve(event);
                else return;
                port.disconnect();
            }});
            {}.forEach(command => port.postMessage(command));
        }})",
        json!(commands)
    ))?;
    Ok(serde_json::from_value(event)?)
}
