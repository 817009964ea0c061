//! The page that a request sends along, and the captures that it is kept as.

use crate::state::random_id;
use crate::{Error, Result};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use protocol::{Capture, CaptureId, CaptureSummary, Image, Method, Millis, Sources, clip};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::HashSet;
use utoipa::ToSchema;

pub const MAX_CONTENT_CHARS: usize = 64_000;
pub const MAX_MULTI_TAB_CHARS: usize = 128_000;
pub const CUT_MARKER: &str = "\n\n[Content truncated: the page goes on past this point.]";
const MAX_TITLE_CHARS: usize = 500;
const MAX_URL_CHARS: usize = 8_000;
const MAX_SOURCES: usize = 100;
const IMAGE_TYPES: [&str; 4] = ["image/png", "image/jpeg", "image/webp", "image/gif"];

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct PageContext {
    pub url: Option<String>,
    pub title: Option<String>,
    /// Cut with a visible marker past 64,000 characters, or 128,000 for several tabs.
    pub content: Option<String>,
    /// A data URL. It is kept, and not sent back with a conversation.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub screenshot: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub is_screenshot: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub is_multi_tab: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tab_count: Option<u32>,
    /// The pages that the content came from: addresses, or objects with a `url`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sources: Option<Vec<Value>>,
}

impl PageContext {
    /// One for the text and one for the screenshot, where there is one, labelled with the origins of the pages.
    pub fn into_captures(self, now: Millis) -> Result<Vec<Capture>> {
        let url = clip(&self.url.unwrap_or_default(), MAX_URL_CHARS);
        let title = clip(&self.title.unwrap_or_default(), MAX_TITLE_CHARS);
        let others = self.sources.unwrap_or_default();
        if others.len() > MAX_SOURCES {
            return Err(Error::bad_request(format!(
                "The page context has too many sources. Send {MAX_SOURCES} at most."
            )));
        }
        let addresses = others.iter().filter_map(|source| source.as_str().or(source["url"].as_str()));
        let mut sources = Sources::default();
        for origin in addresses.chain([url.as_str()]).filter_map(privacy::origin_of) {
            sources.add(origin);
        }
        let limit = if self.is_multi_tab == Some(true) { MAX_MULTI_TAB_CHARS } else { MAX_CONTENT_CHARS };
        let mut text = self.content.unwrap_or_default();
        let is_cut = cut(&mut text, limit);
        let screenshot = self.screenshot.filter(|url| !url.is_empty());
        let screenshot = screenshot.map(|url| image_of(&url)).transpose()?;

        let capture = |method: Method, text: String, image: Option<Image>| {
            let (id, title, url) = (CaptureId(random_id()), title.clone(), url.clone());
            let (chars, cut) = (text.chars().count() as u32, is_cut && image.is_none());
            let summary = CaptureSummary { id, method, title, url, at: now, chars, cut, ..CaptureSummary::default() };
            Capture { summary, text, image, sources: sources.clone() }
        };
        let mut captures = Vec::new();
        if !text.is_empty() || (screenshot.is_none() && !(url.is_empty() && title.is_empty())) {
            captures.push(capture(Method::WholeText, text, None));
        }
        captures.extend(screenshot.map(|image| capture(Method::Screenshot, String::new(), Some(image))));
        Ok(captures)
    }

    /// What a message was asked with, or `None` if that is no page and no text.
    pub fn of(captures: &[Capture]) -> Option<Self> {
        let pages: Vec<&Capture> = captures.iter().filter(|capture| capture.summary.method != Method::Image).collect();
        let first = pages.first()?;
        let texts: Vec<&str> = pages.iter().map(|page| page.text.as_str()).filter(|text| !text.is_empty()).collect();
        let mut content = texts.join("\n\n");
        cut(&mut content, MAX_MULTI_TAB_CHARS);
        // A long text is kept in parts, which share its address.
        let tabs: HashSet<&str> = pages.iter().map(|page| page.summary.url.as_str()).collect();
        let mut sources = Sources::default();
        pages.iter().for_each(|page| sources.absorb(&page.sources));
        let sources: Vec<Value> = sources.iter().map(Value::from).collect();
        Some(Self {
            url: Some(first.summary.url.clone()),
            title: Some(first.summary.title.clone()),
            content: Some(content),
            screenshot: None,
            is_screenshot: pages.iter().any(|page| page.image.is_some()).then_some(true),
            is_multi_tab: (texts.len() > 1).then_some(true),
            tab_count: (texts.len() > 1 && tabs.len() > 1).then_some(tabs.len() as u32),
            sources: (sources.len() > 1).then_some(sources),
        })
    }
}

/// Reads a `data:` URL.
pub fn image_of(url: &str) -> Result<Image> {
    match url.strip_prefix("data:").and_then(|rest| rest.split_once(";base64,")) {
        Some((mime_type, data))
            if IMAGE_TYPES.contains(&mime_type) && STANDARD.decode(data).is_ok_and(|bytes| !bytes.is_empty()) =>
        {
            Ok(Image { mime_type: mime_type.to_owned(), data: data.to_owned() })
        }
        _ => Err(Error::bad_request("An image does not read. Send a base64 data URL of a PNG, JPEG, WebP or GIF.")),
    }
}

/// Gives whether anything was cut.
fn cut(text: &mut String, max_chars: usize) -> bool {
    let Some((end, _)) = text.char_indices().nth(max_chars) else { return false };
    text.replace_range(end.., CUT_MARKER);
    true
}
