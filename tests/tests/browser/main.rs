//! The shipped `dist/` in a real browser, driven through its real side panel.

mod hard_pages;
