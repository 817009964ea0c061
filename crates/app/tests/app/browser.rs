//! A browser with one tab, whose page has a field and a button that sends it.

use crate::machine::Machine;
use agent::page::{Description, FrameSnapshot, Page};
use agent::{Delivery, Download, Effect, Operation, Outcome, Report};
use base64::Engine;
use protocol::{
    Allowance, Attachment, BrowserTab, Capture, CaptureSummary, CommandError, FileError, Method, Millis, Source, TabId,
    WindowId,
};
use serde_json::{Value, from_value, json};
use shannon_app::{Activity, Alarm, Browser, CaptureRequest, TabError};

pub const TAB: TabId = TabId(7);
pub const WINDOW: WindowId = WindowId(1);
pub const ADDRESS: &str = "https://guests.example/";

type Result<T, E = CommandError> = std::result::Result<T, E>;

fn the_tab() -> BrowserTab {
    BrowserTab { id: TAB, window_id: WINDOW, url: ADDRESS.to_owned(), ..BrowserTab::default() }
}

impl Machine {
    fn items(&self) -> Vec<Value> {
        let state = self.state();
        vec![
            json!({"node": 1, "role": "textbox", "name": "Name", "can": ["type"], "editable": true, "value": state.field}),
            json!({"node": 2, "role": "button", "name": "Go", "can": ["click"]}),
            json!({"node": 3, "role": "text", "name": format!("Last sent: {}", state.sent.last().map_or("-", String::as_str))}),
        ]
    }
}

#[async_trait::async_trait(?Send)]
impl Browser for Machine {
    async fn tab(&self, tab: TabId) -> Option<BrowserTab> {
        (tab == TAB).then(the_tab)
    }

    async fn tabs(&self) -> Result<Vec<BrowserTab>> {
        Ok(vec![the_tab()])
    }

    async fn open_tab(&self, _: &str, _: Option<WindowId>, _: bool) -> Result<BrowserTab> {
        Ok(the_tab())
    }

    async fn look(&self, _: TabId, _: agent::Depth) -> Result<Page, TabError> {
        let snapshot = from_value(json!({"title": "Guests", "items": self.items()})).unwrap();
        Ok(Page::assemble(vec![FrameSnapshot { document: "doc".into(), parent: None, url: ADDRESS.into(), snapshot }])
            .unwrap())
    }

    async fn perform(&self, effect: Effect, _: WindowId, _: Option<Attachment>) -> Result<Outcome, TabError> {
        Ok(match effect {
            Effect::Inspect { spot, .. } => {
                let item =
                    self.items().into_iter().find(|item| spot.iter().any(|spot| item["node"] == json!(spot.at.node)));
                let target = item.map(|item| from_value(item).unwrap()).unwrap_or_default();
                Outcome::Inspected(Ok(Box::new(Description { document: "doc".into(), ..target })))
            }
            Effect::Perform(order) => {
                let act = async {
                    let state = &mut *self.state();
                    match order.operation {
                        Operation::Type { text, .. } => state.field = text,
                        Operation::Click(_) => state.sent.push(std::mem::take(&mut state.field)),
                        _ => {}
                    }
                    state.stamps.push(order.stamp);
                };
                self.effect(act).await;
                Outcome::Performed(Ok(Report::default()))
            }
            Effect::Recall { stamp, .. } => {
                Outcome::Recalled(if self.state().stamps.contains(&stamp) { Delivery::Sent } else { Delivery::NotSent })
            }
            other => panic!("this page gives no cause for {other:?}"),
        })
    }

    async fn capture(&self, _: Source, request: &CaptureRequest<'_>) -> Result<Capture> {
        let (id, url) = (request.id.clone(), ADDRESS.to_owned());
        let summary =
            CaptureSummary { id, method: Method::WholeText, url, tab: Some(TAB), ..CaptureSummary::default() };
        Ok(Capture { summary, text: "The gate opens at nine.".to_owned(), ..Capture::default() })
    }

    async fn read_rows(&self, file: &Attachment) -> Result<String, FileError> {
        Ok(String::from_utf8(base64::prelude::BASE64_STANDARD.decode(&file.data).unwrap()).unwrap())
    }

    async fn session_value(&self, key: &str) -> Result<Value> {
        Ok(self.state().session.get(key).cloned().unwrap_or_default())
    }

    async fn set_session_value(&self, key: &str, value: Value) -> Result<()> {
        self.state().session.insert(key.to_owned(), value);
        Ok(())
    }

    async fn show_notification(&self, _: &str, _: &str, message: &str, _: bool) {
        self.state().notifications.push(message.to_owned());
    }

    async fn unread_page(&self, _: TabId) -> Option<Page> {
        None
    }

    async fn detect_language(&self, _: &str) -> Option<String> {
        None
    }

    async fn allow_always(&self, _: Allowance) -> Result<()> {
        unreachable!("approvals are off")
    }

    async fn reveal(&self, _: &CaptureSummary, _: &str, _: WindowId) -> Result<()> {
        Ok(())
    }

    async fn fetch_file(&self, _: TabId, _: &Download) -> Result<Attachment, String> {
        unreachable!("the page has no download")
    }

    async fn set_alarm(&self, _: Alarm, _: Option<Millis>, _: u32) -> Result<()> {
        Ok(())
    }

    async fn is_page_unavailable(&self, _: TabId) -> bool {
        false
    }

    fn has_used(&self, _: TabId) -> bool {
        true
    }

    fn timers_left(&self, _: TabId) -> u32 {
        0
    }

    fn utc_offset(&self, _: Millis) -> i32 {
        0
    }

    async fn close_tab(&self, _: TabId) {}
    async fn reload_tab(&self, _: TabId) {}
    async fn prepare_tab(&self, _: TabId, _: bool, _: bool) {}
    async fn follow_activity(&self, _: Activity<'_>) {}
    async fn clear_notification(&self, _: &str) {}
    async fn set_badge(&self, _: usize) {}
}
