//! The shipped `dist/` in a real browser, driven through its real side panel.

mod actions;
mod approvals;
mod apps;
mod chat;
mod chat_sites;
mod cloud;
mod context;
mod council;
mod hard_pages;
mod host;
mod hostile;
mod library;
mod nano;
mod panel;
mod privacy;
mod prose;
mod routines;
mod scripts;
mod server;
mod shortcuts;
mod support;
mod survival;
mod tabs;
mod tools;
mod web;
mod workflows;
