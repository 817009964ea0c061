//! Has a model write a page script. The server cannot look at the page, so the caller says what is on it.

use super::{errors, in_session, readers};
use crate::extract::Json;
use crate::page_context::PageContext;
use crate::routes::ScriptReply;
use crate::state::{now, random_id};
use crate::{App, Error, Result, User};
use assistant::question::typed;
use assistant::script::{ScriptRequest, Selector, VIEW_TOKENS, Writer};
use axum::extract::State;
use protocol::{ErrorCode, MAX_NAME_CHARS, MAX_TASK_CHARS, Sources, SyntaxError, clip};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

const MAX_SELECTORS: usize = 1_000;
const MAX_SELECTOR_CHARS: usize = 400;

#[derive(Deserialize, ToSchema)]
pub struct GenerateRequest {
    /// What the script should do.
    description: String,
    /// A page of the site that it is for. Without one, that of `page_context`.
    url: Option<String>,
    page_context: Option<PageContext>,
    /// The page's elements that the script may use.
    selectors: Option<Vec<SelectorSample>>,
}

#[derive(Deserialize, ToSchema)]
pub struct SelectorSample {
    selector: String,
    /// How many elements it matches.
    count: Option<u32>,
    text: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct GenerateReply {
    script: ScriptReply,
    /// An error that a second try did not fix.
    syntax_error: Option<String>,
}

struct Checker;

impl Writer for Checker {
    fn nonce(&self) -> String {
        random_id()[..8].to_owned()
    }

    async fn syntax_error(&self, code: &str) -> Option<SyntaxError> {
        readers::syntax_error(code).await
    }

    /// The caller is told only the outcome.
    fn repairing(&self) {}
}

/// Writes a script, and saves it switched off for the user to review.
#[utoipa::path(
    post,
    path = "/ext/scripts/generate",
    request_body = GenerateRequest,
    responses(
        (status = 200, description = "The new script", body = GenerateReply),
        (status = 409, description = "The server has no key", body = crate::ErrorBody),
        (status = 422, description = "The model cannot take this", body = crate::ErrorBody),
        (status = 424, description = "The model failed", body = crate::ErrorBody)
    )
)]
pub async fn generate_script(
    State(app): State<App>,
    user: User,
    Json(request): Json<GenerateRequest>,
) -> Result<Json<GenerateReply>> {
    let script_request = script_request_of(request)?;
    in_session(app, user, move |session| async move {
        let (mut script, fault) =
            script_request.write(&session.platform.models, &Checker).await.map_err(errors::no_answer)?;
        script.id = random_id();
        script.name = clip(&script.name, MAX_NAME_CHARS);
        session.platform.library.save_automation(&script, true, now()).await?;
        session.platform.changes.send_replace(());
        let syntax_error = fault.map(|fault| format!("Line {}: {}", fault.line, fault.message));
        Ok::<_, Error>(Json(GenerateReply { script: script.into(), syntax_error }))
    })
    .await
}

fn script_request_of(wanted: GenerateRequest) -> Result<ScriptRequest> {
    let request = typed(&wanted.description, MAX_TASK_CHARS, ErrorCode::TaskTooLong)
        .map_err(|_| Error::bad_request(format!("Describe the script in 1 to {MAX_TASK_CHARS} characters.")))?;
    let page = wanted.page_context.unwrap_or_default();
    let origin = wanted.url.or(page.url).and_then(|url| privacy::origin_of(&url));
    let origin = origin.ok_or_else(|| Error::bad_request("Give the url of a page, such as https://example.com/."))?;
    let view = format!("{}\n{}", page.title.unwrap_or_default(), page.content.unwrap_or_default());
    let selector = |sample: SelectorSample| Selector {
        selector: clip(&sample.selector, MAX_SELECTOR_CHARS),
        count: sample.count.unwrap_or(1),
        text: clip(&sample.text.unwrap_or_default(), MAX_SELECTOR_CHARS),
    };
    Ok(ScriptRequest {
        request: request.to_owned(),
        language: None,
        sources: Sources::of(origin.clone()),
        origin,
        views: VIEW_TOKENS.map(|budget| text::tokens::clip(view.trim(), budget)),
        selectors: wanted.selectors.into_iter().flatten().take(MAX_SELECTORS).map(selector).collect(),
    })
}
