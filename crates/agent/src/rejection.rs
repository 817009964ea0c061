//! Whether a site refused what an action sent, by its responses, its new alerts and the page that it landed on.

use crate::page::{Item, Page, Sensitivity, digest};
use protocol::clip;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use text::words::{self, is_in};

const MAX_REASON_CHARS: usize = 240;
const MAX_COMPLAINTS: usize = 3;
const MAX_NOTED: usize = 50;
const MESSAGE_FIELDS: [&str; 7] = ["message", "msg", "error", "errors", "detail", "reason", "userErrors"];
/// Failure words in ten languages, without accents. Each may be the start of a longer word.
const FAILURE: &str = "error|fail|could not|couldn't|unable to|cannot|can't|invalid|denied|not saved|not be saved|\
    went wrong|try again|is required|already exists|already taken|expired|fehler|fehlgeschlagen|konnte nicht|\
    nicht gespeichert|ungultig|erreur|echec|impossible|no se pudo|no se ha|erro|nao foi|impossibile|non e stato|fout|mislukt|\
    ошибка|не удалось|エラー|失敗|ませんでした|失败|错误";
const SUCCESS: &str = "success|saved|created|updated|added|no error|0 error|without error|erfolgreich|gespeichert|\
    enregistre|guardad|salv|opgeslagen|сохранен|しました|成功";
const NEGATIONS: &str = "not t cannot never unable failed fail nicht kein pas no nao non niet не";
const SIGN_IN: &str = "login|log in|log-in|signin|sign in|sign-in|sign_in|anmeld|connexion|iniciar ses|entrar|accedi|\
    inloggen|вход|войти|ログイン|登录|/sso|/session";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Rejection {
    /// What was sent may have taken effect all the same.
    pub is_uncertain: bool,
    pub reason: String,
}

impl Rejection {
    fn new(is_uncertain: bool, reason: impl AsRef<str>) -> Self {
        Self { is_uncertain, reason: clip(reason.as_ref(), MAX_REASON_CHARS) }
    }
}

/// What a site answered to one write.
#[derive(Debug, Clone, Default)]
pub struct Response {
    pub url: String,
    /// Where any redirects led.
    pub final_url: String,
    /// `None` if no answer came.
    pub status: Option<u16>,
    /// Only a body in JSON is kept.
    pub body: String,
}

impl Response {
    fn rejection(&self) -> Option<Rejection> {
        let Some(status) = self.status else { return Some(Rejection::new(true, "The site did not answer.")) };
        let body: Value = serde_json::from_str(&self.body).unwrap_or_default();
        let said = message(&body).map(|message| format!(": “{message}”")).unwrap_or_default();
        match status {
            400.. => Some(Rejection::new(status >= 500, format!("The site answered with error {status}{said}."))),
            _ if reports_failure(&body, 0) => {
                Some(Rejection::new(false, format!("The site answered with an error{said}.")))
            }
            _ => None,
        }
    }

    fn leads_to_sign_in(&self) -> bool {
        let is_sign_in = |address: &str| says(SIGN_IN, address.split('?').next().unwrap_or_default());
        is_sign_in(&self.final_url) && !is_sign_in(&self.url)
    }
}

/// Judges the writes of one action, in the order in which they were sent. Of those to one address the last counts, as
/// after a retry. A failure beside another write that worked may be telemetry's, and is left to the page to report.
pub fn of_responses(responses: &[Response]) -> Option<Rejection> {
    let path = |response: &Response| response.url.split('?').next().map(str::to_owned);
    let is_last = |at: &usize| responses[at + 1..].iter().all(|later| path(later) != path(&responses[*at]));
    let judge =
        |response: &Response| response.rejection().or_else(|| response.leads_to_sign_in().then(asks_to_sign_in));
    let all: Option<Vec<_>> = (0..responses.len()).filter(is_last).map(|at| judge(&responses[at])).collect();
    all?.pop()
}

fn asks_to_sign_in() -> Rejection {
    Rejection::new(false, "The site asks you to sign in.")
}

/// A record that comes back may have an `error` or a `status` of its own, and is known by its id.
fn reports_failure(body: &Value, depth: usize) -> bool {
    let is_filled = |value: &Value| match value {
        Value::String(text) => !text.is_empty(),
        Value::Array(items) => !items.is_empty(),
        Value::Object(fields) => !fields.is_empty(),
        other => *other == true,
    };
    let Some(fields) = body.as_object() else { return false };
    let is_record = fields.contains_key("id") && !fields.contains_key("jsonrpc");
    let has_failed = |key: &str| body[key].as_str().is_some_and(|state| is_in("error fail failed failure", state));
    let is_own = body["success"] == false
        || body["ok"] == false
        || ["error", "errors", "userErrors"].iter().any(|key| is_filled(&body[key]))
        || ["status", "result"].into_iter().any(has_failed);
    // GraphQL puts a mutation's result two levels down.
    let is_inner = |(key, inner): (&String, &Value)| (key == "data" || depth == 1) && reports_failure(inner, depth + 1);
    !is_record && (is_own || fields.iter().any(is_inner))
}

fn message(value: &Value) -> Option<&str> {
    match value {
        Value::String(text) => Some(text.as_str()).filter(|text| !text.is_empty()),
        Value::Array(items) => items.iter().find_map(message),
        Value::Object(fields) => {
            let named = MESSAGE_FIELDS.iter().find_map(|key| message(fields.get(*key)?));
            named.or_else(|| fields.values().filter(|inner| !inner.is_string()).find_map(message))
        }
        _ => None,
    }
}

/// What a page showed before an action, so that only what is new is blamed on it.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Baseline {
    complaints: Vec<u64>,
    has_password: bool,
}

impl Baseline {
    /// An error message that `earlier` quotes counts as new if it is still there after a retry.
    pub fn of(page: &Page, earlier: &str) -> Self {
        let is_old = |complaint: &String| !earlier.contains(&clip(complaint, 40).replace('…', ""));
        let noted = complaints(page, false).filter(is_old).take(MAX_NOTED).map(|complaint| digest(&complaint));
        Self { complaints: noted.collect(), has_password: has_password(page) }
    }

    /// Judges the page that an action led to. `by_response` is the verdict on its writes, if it made any.
    pub fn judge(
        &self,
        page: &Page,
        is_new_page: bool,
        has_written: bool,
        by_response: Option<Rejection>,
    ) -> Option<Rejection> {
        let is_new = |complaint: &String| !self.complaints.contains(&digest(complaint));
        let mut new: Vec<_> = complaints(page, has_written && !is_new_page).filter(is_new).collect();
        new.dedup();
        new.truncate(MAX_COMPLAINTS);
        let shown = format!("The page says: “{}”", new.join(" "));
        let is_sign_in = || has_password(page) && !self.has_password && says(SIGN_IN, &page_name(page));
        match by_response {
            Some(Rejection { is_uncertain, reason }) if !new.is_empty() => {
                Some(Rejection::new(is_uncertain, format!("{reason} {shown}")))
            }
            Some(rejection) => Some(rejection),
            None if is_new_page && page.status >= 400 => {
                Some(Rejection::new(true, format!("It led to a page with error {}.", page.status)))
            }
            None if is_sign_in() => Some(asks_to_sign_in()),
            None => (!new.is_empty()).then(|| Rejection::new(false, shown)),
        }
    }
}

/// The visible errors. With `may_be_reset`, an empty field is taken to have been emptied after a good save.
pub fn complaints(page: &Page, may_be_reset: bool) -> impl Iterator<Item = String> {
    let alert = page.dialog.iter().filter(|dialog| dialog.kind == "alert" && tells_of_failure(&dialog.message));
    let of_item = move |item: &Item| {
        if item.is_invalid() && !(may_be_reset && item.value.is_empty() && !item.has("filled")) {
            let message = item.states.iter().find_map(|state| state.strip_prefix("invalid: "));
            return Some(format!("{}: {}", page.title_of(item).trim_end_matches(':'), message.unwrap_or("not valid.")));
        }
        let is_notice = item.role == "alert" || (item.front && !item.is_control());
        (item.error || (is_notice && tells_of_failure(&item.name))).then(|| item.name.clone())
    };
    alert.map(|dialog| dialog.message.clone()).chain(page.items.iter().filter_map(of_item))
}

fn tells_of_failure(text: &str) -> bool {
    let is_negated = words::of(text).iter().any(|word| is_in(NEGATIONS, word)) || text.contains('失');
    let is_clean = says("no error|0 error|0 fail|without error|cannot be undone|can't be undone", text);
    says(FAILURE, text) && !is_clean && (is_negated || !says(SUCCESS, text))
}

fn says(phrases: &str, text: &str) -> bool {
    let text = words::fold(&text.replace('’', "'"));
    phrases.split('|').any(|phrase| text.contains(&words::fold(phrase)))
}

fn has_password(page: &Page) -> bool {
    page.items.iter().any(|item| item.sensitive == Some(Sensitivity::Password))
}

/// The page's path, title and first heading.
fn page_name(page: &Page) -> String {
    let heading = page.items.iter().find(|item| item.role == "heading");
    let names = heading.into_iter().map(|item| item.name.as_str());
    [page.url.split('?').next().unwrap_or_default(), &page.title]
        .into_iter()
        .chain(names)
        .collect::<Vec<_>>()
        .join("\n")
}
