//! The browser's services that views need beyond markup: focus, scrolling, the clipboard, files and dates.

use base64::Engine;
use js_sys::{Array, Date, JSON, Uint8Array};
use leptos::prelude::{document, request_animation_frame, window};
use protocol::{Attachment, Millis};
use wasm_bindgen::prelude::wasm_bindgen;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_sys::{
    Blob, BlobPropertyBag, Element, File, FileList, HtmlAnchorElement, HtmlElement, KeyboardEvent,
    ScrollIntoViewOptions, ScrollLogicalPosition, Url,
};

/// A download reads its blob some time after the click, longer when Chrome asks where to save it.
const BLOB_LIFETIME_MS: u32 = 60_000;
/// The key code of any key that an IME has taken, such as the Enter that ends a composition.
const IME_KEY_CODE: u32 = 229;

/// Focuses an element once the pending changes have been drawn.
pub fn focus_soon(selector: &str) {
    let selector = selector.to_owned();
    request_animation_frame(move || {
        if let Some(element) = find(&selector) {
            let _ = element.unchecked_into::<HtmlElement>().focus();
        }
    });
}

/// Scrolls to an element once the pending changes have been drawn.
pub fn reveal_soon(selector: &'static str, position: ScrollLogicalPosition) {
    request_animation_frame(move || {
        if let Some(element) = find(selector) {
            let options = ScrollIntoViewOptions::new();
            options.set_block(position);
            element.scroll_into_view_with_scroll_into_view_options(&options);
        }
    });
}

/// Keeps `anchor` where it is on screen while the pending changes are drawn above it. The browser does this by
/// itself except at the very top, which is just where earlier entries are asked for.
pub fn keep_scroll_anchor(scroller: &str, anchor: &str) {
    let Some((scroller, anchor)) = find(scroller).zip(find(anchor)) else { return };
    let top = anchor.get_bounding_client_rect().top();
    request_animation_frame(move || {
        scroller.scroll_by_with_x_and_y(0.0, anchor.get_bounding_client_rect().top() - top);
    });
}

fn find(selector: &str) -> Option<Element> {
    document().query_selector(selector).ok().flatten()
}

/// Whether an event's target is, or is inside, an element that matches.
pub fn is_within(target: Option<web_sys::EventTarget>, selector: &str) -> bool {
    let element = target.and_then(|target| target.dyn_into::<Element>().ok());
    element.is_some_and(|element| matches!(element.closest(selector), Ok(Some(_))))
}

/// The key's name, or nothing if an IME has taken it or Shift changes its meaning.
pub fn plain_key(event: &KeyboardEvent) -> String {
    if event.shift_key() || event.is_composing() || event.key_code() == IME_KEY_CODE {
        return String::new();
    }
    event.key()
}

pub fn files(list: Option<FileList>) -> Vec<File> {
    list.map(|list| (0..list.length()).filter_map(|index| list.get(index)).collect()).unwrap_or_default()
}

/// Tells whether the text reached the clipboard.
pub async fn copy(text: &str) -> bool {
    // A web app that is served without HTTPS has no clipboard.
    window().is_secure_context() && JsFuture::from(window().navigator().clipboard().write_text(text)).await.is_ok()
}

pub fn save(name: &str, mime_type: &str, text: &str) -> Result<(), JsValue> {
    let options = BlobPropertyBag::new();
    options.set_type(mime_type);
    // Bytes, because a string loses its byte order mark on the way into JavaScript.
    let parts = Array::of1(&JsValue::from(Uint8Array::from(text.as_bytes())));
    let url = Url::create_object_url_with_blob(&Blob::new_with_u8_array_sequence_and_options(&parts, &options)?)?;
    let link: HtmlAnchorElement = document().create_element("a")?.unchecked_into();
    link.set_href(&url);
    link.set_download(name);
    link.click();
    spawn_local(async move {
        chrome::sleep(BLOB_LIFETIME_MS).await;
        let _ = Url::revoke_object_url(&url);
    });
    Ok(())
}

/// `None` when the file has been moved or changed since it was chosen.
pub async fn read(file: &File) -> Option<Attachment> {
    let buffer: JsValue = JsFuture::from(file.array_buffer()).await.ok()?;
    let data = base64::engine::general_purpose::STANDARD.encode(Uint8Array::new(&buffer).to_vec());
    Some(Attachment { name: file.name(), mime_type: file.type_(), data })
}

/// The host of an address as the browser would read it, or nothing if it has none.
pub fn host(address: &str) -> String {
    Url::new(address).map(|url| url.host()).unwrap_or_default()
}

/// A date and time in the user's own format.
pub fn date_time(at: Millis) -> String {
    let options = JSON::parse(r#"{"dateStyle": "medium", "timeStyle": "short"}"#).unwrap_or(JsValue::UNDEFINED);
    Date::new(&JsValue::from_f64(at as f64)).to_locale_string("default", &options).into()
}

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(catch, js_namespace = localStorage, js_name = getItem)]
    fn get_item(key: &str) -> Result<Option<String>, JsValue>;

    #[wasm_bindgen(catch, js_namespace = localStorage, js_name = setItem)]
    fn set_item(key: &str, value: &str) -> Result<(), JsValue>;
}

/// Keeps something that only panels need, and that must be at hand without waiting.
pub fn remember(key: &str, value: &str) {
    let _ = set_item(key, value);
}

/// What was last remembered under `key`, or nothing.
pub fn recall(key: &str) -> String {
    get_item(key).ok().flatten().unwrap_or_default()
}
