//! What the place that the views are shown in offers them: the extension's side panel, or the server's web app.

#[derive(Debug, Clone, Copy)]
pub struct Environment {
    /// The browser's tabs can be read.
    pub tabs: bool,
    /// Tasks, routines and page scripts can be run and steered.
    pub tasks: bool,
    /// The extension's settings, its Models screen and its privacy ledger are at hand.
    pub settings: bool,
    /// The library stays beside the conversation, so its lists have to stay fresh.
    pub sidebar: bool,
}

impl Environment {
    pub const EXTENSION: Self = Self { tabs: true, tasks: true, settings: true, sidebar: false };
    pub const WEB: Self = Self { tabs: false, tasks: false, settings: false, sidebar: true };
}
