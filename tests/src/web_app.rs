//! The server's web app in a window of its own, used as a person would use it. Methods panic, as the harness's do.

use crate::{Browser, SidePanel, must};
use serde_json::json;

const ANSWERS: &str = "document.querySelectorAll('article.message[data-role=assistant]')";
const LAST_ANSWER: &str = "[...document.querySelectorAll('article.message[data-role=assistant]')].at(-1)";

pub struct WebApp {
    /// The app has the side panel's views, so `press`, `fill`, `text` and the like work on it too.
    pub page: SidePanel,
}

impl WebApp {
    /// Opens the app of the server at `url`, and waits until it shows the sign-in form or the library.
    #[track_caller]
    pub fn open(browser: &Browser, url: &str) -> Self {
        let target = must(browser.open_window(url));
        let page = SidePanel { session: must(browser.attach(&target)), window: must(browser.window_of(&target)) };
        // A headless window has no focus of its own, and then fires no focus events.
        must(page.session.call("Emulation.setFocusEmulationEnabled", json!({"enabled": true})));
        must(page.session.wait_for("!!document.querySelector('.sign-in, .web')"));
        Self { page }
    }

    /// Signs in, and waits until the library is shown.
    #[track_caller]
    pub fn sign_in(&self, email: &str, password: &str) {
        self.try_to_sign_in(email, password);
        self.wait_until_connected();
    }

    /// Fills the form and sends it, without waiting for the outcome.
    #[track_caller]
    pub fn try_to_sign_in(&self, email: &str, password: &str) {
        must(self.page.fill(".sign-in [name=email]", email));
        must(self.page.fill(".sign-in [name=password]", password));
        must(self.page.press_enter());
    }

    #[track_caller]
    pub fn wait_until_connected(&self) {
        self.wait_for(".web[data-link=open] [role=treeitem]");
    }

    /// Waits until an element matches.
    #[track_caller]
    pub fn wait_for(&self, selector: &str) {
        must(self.page.session.wait_for(&format!("!!document.querySelector({})", json!(selector))));
    }

    /// Sends a question, and waits until its answer has a row.
    #[track_caller]
    pub fn send(&self, question: &str) {
        let before = must(self.page.session.eval(&format!("{ANSWERS}.length")));
        must(self.page.draft(question));
        must(self.page.press_enter());
        must(self.page.session.wait_for(&format!("{ANSWERS}.length > {before}")));
    }

    /// Waits until the last answer has ended in any way, and gives all the text of its row.
    #[track_caller]
    pub fn answer(&self) -> String {
        let ended = format!("(row => row.dataset.runState !== 'running' && row.innerText)({LAST_ANSWER})");
        must(self.page.session.wait_for(&ended)).as_str().unwrap_or_default().to_owned()
    }

    #[track_caller]
    pub fn ask(&self, question: &str) -> String {
        self.send(question);
        self.answer()
    }

    /// Picks who answers, such as `browser:claude`, once the picker offers it.
    #[track_caller]
    pub fn pick_model(&self, model: &str) {
        self.wait_for(&format!("select[name=chatModel] option[value={}]", json!(model)));
        must(self.page.session.eval(&format!(
            "(picker => (picker.value = {}, picker.dispatchEvent(new Event('change', {{bubbles: true}}))))
                (document.querySelector('select[name=chatModel]'))",
            json!(model)
        )));
    }

    /// Lists a workspace's conversations, once the tree has it.
    #[track_caller]
    pub fn choose_workspace(&self, name: &str) {
        self.click_on("[role=treeitem] .name", name);
    }

    /// Opens a conversation or a search hit, once the sidebar lists it.
    #[track_caller]
    pub fn open_conversation(&self, title: &str) {
        self.click_on(".library li .title", title);
        must(self.page.wait_for_text(".conversation-bar .title", title));
    }

    /// The text of every element that matches, such as `.library li .title` or `article.message`.
    #[track_caller]
    pub fn texts(&self, selector: &str) -> Vec<String> {
        let texts = format!("[...document.querySelectorAll({})].map(one => one.textContent)", json!(selector));
        must(serde_json::from_value(must(self.page.session.eval(&texts))))
    }

    #[track_caller]
    pub fn resize(&self, width: u32, height: u32) {
        let metrics = json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false});
        must(self.page.session.call("Emulation.setDeviceMetricsOverride", metrics));
        must(self.page.session.wait_for(&format!("innerWidth === {width}")));
    }

    #[track_caller]
    pub fn sign_out(&self) {
        must(self.page.press("sign-out"));
        self.wait_for(".sign-in");
    }

    #[track_caller]
    fn click_on(&self, selector: &str, text: &str) {
        let all = format!("[...document.querySelectorAll({})]", json!(selector));
        let click = format!("({all}.find(one => one.textContent === {}).click(), true)", json!(text));
        must(self.page.session.wait_for(&click));
    }
}
