//! The shipped `dist/` in a real browser, driven through its real side panel.

mod actions;
mod approvals;
mod apps;
mod cloud;
mod hard_pages;
mod hostile;
mod nano;
mod panel;
mod privacy;
mod shortcuts;
mod support;
mod survival;
mod tabs;
