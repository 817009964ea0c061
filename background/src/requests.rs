//! Has each request that the debugger has paused checked by the run of its tab.

use crate::driver::Paused;
use crate::platform::App;
use agent::Ruling;
use serde_json::Value;
use std::rc::Rc;

/// Lets it go, stops it before a byte is sent, or holds it. A pop-up is checked by the run that opened it.
pub fn rule_on_request(app: &Rc<App>, paused: Paused, params: &Value) {
    let driver = &app.platform.browser.driver;
    let job = app.run_in(paused.tab).or_else(|| app.run_in(driver.opener_of(paused.tab)?));
    let mut may_leave = true;
    if let Some(job) = job.filter(|_| !driver.may_be_another_tabs(&paused))
        && let Some(tab) = job.tab()
    {
        let request = driver.page_request(tab, params);
        let ruling = match driver.take_resend(paused.tab, &request) {
            true => Some(Ruling::Watch),
            false => app.screen_request(&job, &request, driver.is_for_top_frame(paused.tab, params)),
        };
        match ruling {
            None => driver.divert(paused.tab, params),
            Some(Ruling::Hold) => {
                driver.hold(tab, paused.clone());
                return app.spawn(async move |app| app.platform.browser.driver.park(paused, request).await);
            }
            Some(Ruling::Watch) => driver.follow(tab, &paused),
            Some(Ruling::Pass | Ruling::Refuse) => {}
        }
        may_leave = matches!(ruling, Some(Ruling::Pass | Ruling::Watch));
    }
    wasm_bindgen_futures::spawn_local(async move {
        paused.settle(may_leave).await;
    });
}
