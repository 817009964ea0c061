//! Finds the article in a page.

use crate::plain;
use dom_query::Document;
use dom_smoothie::Readability;
use wasm_bindgen::prelude::*;

/// The page's article with a blank line between blocks. Empty if it has none.
#[wasm_bindgen]
pub fn article_text(html: &str) -> String {
    let article = Readability::new(html, None, None).and_then(|mut page| page.parse());
    article.map(|article| plain::text_of(&Document::from(article.content))).unwrap_or_default()
}
