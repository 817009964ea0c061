//! The browser's services that views need beyond markup: focus, the clipboard, files and dates.

use base64::Engine;
use js_sys::{Array, Date, JSON, Uint8Array};
use leptos::prelude::{document, request_animation_frame, window};
use protocol::{Attachment, Millis};
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_sys::{Blob, BlobPropertyBag, File, HtmlAnchorElement, HtmlElement, Url};

/// A download reads its blob some time after the click, longer when Chrome asks where to save it.
const BLOB_LIFETIME_MS: u32 = 60_000;

/// Focuses an element once the pending changes have been drawn.
pub fn focus_soon(selector: &'static str) {
    request_animation_frame(move || {
        if let Ok(Some(element)) = document().query_selector(selector) {
            let _ = element.unchecked_into::<HtmlElement>().focus();
        }
    });
}

/// Tells whether the text reached the clipboard.
pub async fn copy(text: &str) -> bool {
    JsFuture::from(window().navigator().clipboard().write_text(text)).await.is_ok()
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
