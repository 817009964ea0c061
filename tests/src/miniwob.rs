//! MiniWoB++ episodes, judged by the page's own reward.

use crate::Harness;

/// The benchmark's own furniture is no part of a task, and its ten-second limit is not what is being tested.
const START: &str = "
    document.head.append(Object.assign(document.createElement('style'), {
        textContent: '#reward-display, #click-canvas, #sync-task-cover { display: none !important }',
    }));
    core.EPISODE_MAX_TIME = 1e9;
    core.startEpisodeReal();
    core.hideDisplay();
    (said => said.utterance ?? said)(core.getUtterance())";

/// Opens a task such as `book-flight` in the active tab, starts an episode and gives its instruction.
#[track_caller]
pub fn start(harness: &Harness, task: &str, seed: u64) -> String {
    harness.visit(&format!("/miniwob/miniwob/{task}.html"));
    let utterance = harness.in_page(&format!("Math.seedrandom({seed});{START}"));
    utterance.as_str().expect("an episode has an instruction").to_owned()
}

/// The reward without its discount for time: 1 for success, and 0 while the episode is still going.
#[track_caller]
pub fn reward(harness: &Harness) -> f64 {
    harness.in_page("globalThis.WOB_RAW_REWARD_GLOBAL").as_f64().unwrap_or_default()
}

#[track_caller]
pub fn succeeded(harness: &Harness) -> bool {
    reward(harness) >= 1.0
}
