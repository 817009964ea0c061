//! HTTP through `fetch`.

use crate::js;
use gloo_net::http::Request;
use hybrid_client::gemini::{Body, Http, HttpRequest};
use js_sys::Uint8Array;
use wasm_bindgen::JsValue;
use web_sys::{AbortController, AbortSignal, RequestCredentials, RequestRedirect};

#[derive(Debug, Clone, Copy, Default)]
pub struct Fetch;

/// Aborts its signal when dropped, so that dropping a future cancels the real request.
pub(crate) struct AbortOnDrop(AbortController);

impl AbortOnDrop {
    pub fn new() -> Self {
        Self(AbortController::new().expect("every context has AbortController"))
    }

    pub fn signal(&self) -> AbortSignal {
        self.0.signal()
    }
}

impl Drop for AbortOnDrop {
    fn drop(&mut self) {
        self.0.abort();
    }
}

pub struct FetchBody {
    reader: Option<JsValue>,
    _abort: AbortOnDrop,
}

impl Http for Fetch {
    type Body = FetchBody;

    async fn send(&self, request: HttpRequest) -> Result<(u16, FetchBody), String> {
        let abort = AbortOnDrop::new();
        let mut builder = match request.body {
            Some(_) => Request::post(&request.url).header("content-type", "application/json"),
            None => Request::get(&request.url),
        };
        for (name, value) in &request.headers {
            builder = builder.header(name, &value.0);
        }
        // No Google cookie goes along, and no redirect can carry the key to another host.
        let builder = builder.credentials(RequestCredentials::Omit).redirect(RequestRedirect::Error);
        let builder = builder.abort_signal(Some(&abort.signal()));
        let request = match request.body {
            Some(body) => builder.body(body),
            None => builder.build(),
        };
        let response = request.map_err(|error| error.to_string())?.send().await.map_err(|error| error.to_string())?;
        let reader = response.body().map(|body| body.get_reader().into());
        Ok((response.status(), FetchBody { reader, _abort: abort }))
    }
}

impl Body for FetchBody {
    async fn chunk(&mut self) -> Result<Option<Vec<u8>>, String> {
        let Some(reader) = &self.reader else { return Ok(None) };
        let chunk = next_chunk(reader).await.map_err(|thrown| js::Error::from(thrown).0)?;
        Ok(chunk.map(|bytes| Uint8Array::new(&bytes).to_vec()))
    }
}

/// The next value of a `ReadableStream`'s reader.
pub(crate) async fn next_chunk(reader: &JsValue) -> Result<Option<JsValue>, JsValue> {
    let result = js::settled(js::invoke(reader, "read", &[])).await?;
    Ok((!js::get(&result, "done").is_truthy()).then(|| js::get(&result, "value")))
}
