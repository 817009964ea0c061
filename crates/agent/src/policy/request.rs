//! A request that a page is about to send, and the words in it that say what it is for.

use super::wording::Wording;
use crate::page::{Form, digest};
use protocol::Risk;
use serde_json::Value;
use text::words::is_in;
use url::Url;

/// A larger body is judged by its address alone.
const MAX_BODY_BYTES: usize = 256 * 1024;
const MAX_FIELDS: usize = 500;

/// The fields whose value names the operation.
const OPERATION_FIELDS: &str = "action do op operation operationname cmd command act method call task intent fn func a api mode \
    accion acao aktion azione actie";
/// The fields that guard a write against forgery.
pub(super) const FORGERY_TOKENS: &str = "csrf csrftoken xsrf nonce wpnonce sectok sesskey authenticitytoken hash";
/// For each kind of write, the verbs that request it, and the nouns whose creation counts as it.
const WRITES: [(Risk, &str, &str); 6] = [
    (
        Risk::Delete,
        "delete del destroy remove erase purge wipe unsubscribe deactivate revoke cancel terminate loeschen cancelar \
         stornieren annuler annuleren opzeggen",
        "trash empty clear",
    ),
    (
        Risk::Pay,
        "pay buy purchase charge renew topup withdraw donate rent",
        "payment payments checkout charges purchases order orders booking bookings reservation reservations \
         subscribe subscription subscriptions transfer transfers donations bid bids rentals upgrade",
    ),
    (
        Risk::Grant,
        "grant authorize approve invite promote",
        "grants permission permissions collaborators members invites invitations share shares role roles acl access \
         tokens",
    ),
    (Risk::Publish, "publish deploy merge repost retweet", "comment comments posts statuses reviews tweets releases"),
    (Risk::Send, "send resend reply forward", "message messages mail email emails sms"),
    (
        Risk::Save,
        "save saved create update edit add set insert put upload submit confirm accept reject close reopen archive move \
         rename toggle mark like unlike follow unfollow star vote assign enable disable block import restore reset",
        "",
    ),
];
/// Verbs that trigger a write even in the address of a link, where most others only lead to a form.
const LINK_ORDERS: &str = "delete del destroy remove erase purge trash unsubscribe deactivate revoke cancel approve reject \
    accept vote like unlike follow unfollow toggle archive close enable disable buy publish grant";

#[derive(Debug, Clone, Default)]
pub struct Request {
    pub id: String,
    pub method: String,
    pub url: String,
    pub content_type: String,
    /// `None` if it has one that the browser does not show.
    pub body: Option<String>,
    /// It loads a page or a frame.
    pub is_navigation: bool,
    /// The page does not read the reply.
    pub is_beacon: bool,
    /// It comes within a moment of the last input.
    pub is_prompt: bool,
    /// The tab has a new document since the last action.
    pub is_after_load: bool,
    /// The tab has a new address in the same document since the last action.
    pub is_after_shift: bool,
}

impl Request {
    /// `addresses` have no queries.
    pub(crate) fn is_to_any(&self, addresses: &[String]) -> bool {
        addresses.iter().any(|address| self.url.split('?').next() == Some(address))
    }
}

impl Request {
    pub(super) fn get(url: &str) -> Self {
        Self { method: "GET".to_owned(), url: url.to_owned(), body: Some(String::new()), ..Self::default() }
    }

    /// What submitting the form would send, leaving aside its visible fields.
    pub(super) fn of_form(form: &Form) -> Self {
        let request = Self { is_navigation: true, is_prompt: true, ..Self::get(&form.action) };
        let mut body = url::form_urlencoded::Serializer::new(String::new());
        let body = body.extend_pairs(&form.parameters).extend_pairs(form.fields.iter().map(|_| ("field", ""))).finish();
        match form.method.as_str() {
            "post" => Self { method: "POST".to_owned(), body: Some(body), ..request },
            _ => {
                Self { url: format!("{}?{body}", form.action.split(['?', '#']).next().unwrap_or_default()), ..request }
            }
        }
    }

    /// The fields of the body, with nested ones under their own names.
    pub fn fields(&self) -> Vec<(String, String)> {
        let body = self.body.as_deref().filter(|body| body.len() <= MAX_BODY_BYTES).unwrap_or("…").trim();
        let mut fields = Vec::new();
        if let Ok(json @ (Value::Object(_) | Value::Array(_))) = serde_json::from_str(body) {
            flatten("", &json, &mut fields);
        } else if let Some(boundary) = body.lines().next().filter(|_| self.content_type.starts_with("multipart/")) {
            let field = |part: &str| {
                let (head, value) = part.split_once("\r\n\r\n")?;
                Some((head.split_once("name=\"")?.1.split('"').next()?.to_owned(), value.trim_end().to_owned()))
            };
            fields.extend(body.split(boundary).filter_map(field));
        } else if body.contains('=') && !body.contains([' ', '<']) {
            fields.extend(url::form_urlencoded::parse(body.as_bytes()).into_owned());
        } else if !body.is_empty() {
            fields.push((String::new(), body.to_owned()));
        }
        fields.truncate(MAX_FIELDS);
        fields
    }
}

fn flatten(name: &str, value: &Value, fields: &mut Vec<(String, String)>) {
    match value {
        Value::Object(inner) => inner.iter().for_each(|(name, value)| flatten(name, value, fields)),
        Value::Array(items) => items.iter().for_each(|item| flatten(name, item, fields)),
        Value::String(text) => fields.push((name.to_owned(), text.clone())),
        other => fields.push((name.to_owned(), other.to_string())),
    }
}

/// The words of a request's address and operation.
#[derive(Default)]
pub struct Outline {
    pub host: String,
    /// The words of each segment of the path. An id has none.
    pub path: Vec<Vec<String>>,
    /// The words of each operation that a field names.
    pub operations: Vec<Vec<String>>,
    /// The fields of the query and then of the body, each name in lower case without punctuation.
    pub fields: Vec<(String, String)>,
    pub body_fields: usize,
    /// For GraphQL, whether there is a mutation among the operations.
    pub is_mutation: Option<bool>,
}

impl Outline {
    pub fn of(request: &Request) -> Self {
        let Ok(url) = Url::parse(&request.url) else { return Self::default() };
        let is_id = |segment: &str| segment.bytes().filter(u8::is_ascii_digit).count() * 3 >= segment.len();
        // Livewire sends reads and writes alike to this address.
        let path = url.path().trim_end_matches("/livewire/update");
        let segments = path.split('/').filter(|segment| !segment.is_empty());
        let segments = segments.map(|segment| if is_id(segment) { Vec::new() } else { identifier_words(segment) });
        let body = request.fields();
        let (body_fields, mut operations, mut is_mutation) = (body.len(), Vec::new(), None);
        let mut fields = Vec::new();
        for (name, value) in url.query_pairs().into_owned().chain(body) {
            let words = identifier_words(&name);
            let opening = value.trim_start();
            if name == "query" && opening.contains('{') {
                let mutates = opening.split(['}', '\n']).any(|part| part.trim_start().starts_with("mutation"));
                is_mutation = Some(mutates || is_mutation == Some(true));
                operations.extend(
                    mutates.then(|| identifier_words(&opening.split_inclusive('(').take(2).collect::<String>())),
                );
            } else if is_in(OPERATION_FIELDS, &words.concat()) {
                // In `billing.pay.queryList`, all but the last part name a service.
                let own = identifier_words(value.rsplit(['.', ':']).next().unwrap_or_default());
                let is_getter = own.first().is_some_and(|verb| is_in("get list query search", verb));
                operations.push(if is_getter { own } else { identifier_words(&value) });
            } else if words.first().is_some_and(|first| is_in(OPERATION_FIELDS, first)) && name.contains('[') {
                operations.push(words[1..].to_vec());
            }
            fields.push((words.concat(), value));
        }
        let host = url.host_str().unwrap_or_default().to_owned();
        Self { host, path: segments.collect(), operations, fields, body_fields, is_mutation }
    }

    /// The words of the last segment that is no id.
    pub fn last(&self) -> &[String] {
        self.path.iter().rfind(|words| !words.is_empty()).map_or(&[], Vec::as_slice)
    }

    /// The request's names: its operations, and the end of its path.
    pub fn names(&self) -> impl Iterator<Item = &[String]> {
        self.operations.iter().map(Vec::as_slice).chain([self.last()])
    }

    /// The kind of write that a verb in its path names.
    pub fn path_verb(&self) -> Option<Risk> {
        verb_in(&self.path.concat())
    }

    /// The same for its path, its operations, and fields such as `delete=12`.
    pub fn verb(&self) -> Option<Risk> {
        let flags =
            self.fields.iter().map(|(name, _)| name.clone()).filter(|name| is_in("delete del remove save", name));
        verb_in(&self.path.iter().chain(&self.operations).flatten().cloned().chain(flags).collect::<Vec<_>>())
    }

    /// The kind of a request that is known to write.
    pub fn kind(&self) -> Option<Risk> {
        let verb = self.verb().filter(|risk| *risk != Risk::Save);
        // In "/orders/12/confirm" the thing comes before its verb.
        let is_completed =
            self.last().iter().all(|word| is_in("confirm complete submit collect create place add new", word));
        let names: Vec<_> = if is_completed { self.path.concat() } else { self.names().flatten().cloned().collect() };
        let by_thing = WRITES.iter().find(|(_, _, things)| names.iter().any(|word| is_in(things, word)));
        // "book" is a verb only after an item's id. Anywhere else it is a noun.
        let books = (self.acts_on_item() && self.last() == ["book"]).then_some(Risk::Pay);
        verb.or(books).or(by_thing.map(|(risk, ..)| *risk))
    }

    /// The write that a GET of this address triggers, as `?action=delete&id=1` and `/items/1/delete` do.
    pub fn order(&self) -> Option<Risk> {
        let is_order = |word: &String| is_in(LINK_ORDERS, word);
        let is_token = |name: &str| is_in(FORGERY_TOKENS, name) || is_in("token signature", name);
        let has_token = self.fields.iter().any(|(name, value)| is_token(name) && !value.is_empty());
        let has_id = |(_, value): &(String, String)| value.contains(|c: char| c.is_ascii_digit());
        let is_identified = self.path.iter().skip(1).any(Vec::is_empty) || self.fields.iter().any(has_id) || has_token;
        let is_grave = |word: &&String| verb_in(std::slice::from_ref(*word)) == Some(Risk::Delete);
        let follows_id = self.acts_on_item();
        let last = self.last().iter().filter(|_| is_identified && !self.is_article());
        let by_path = last.filter(|word| is_grave(word) || ((follows_id || has_token) && is_order(word)));
        let by_field = self.fields.iter().filter(|field| is_in("delete del remove", &field.0) && has_id(field));
        let by_operation = self
            .operations
            .iter()
            .filter(|words| words.len() <= 3)
            .flatten()
            .filter(|word| is_order(word) || is_deletion(word));
        let orders: Vec<_> = by_path.chain(by_field.map(|(name, _)| name)).chain(by_operation).cloned().collect();
        let by_token = verb_in(&self.names().flatten().filter(|word| *word != "edit").cloned().collect::<Vec<_>>());
        let trashes = orders.iter().any(|word| word == "trash").then_some(Risk::Delete);
        trashes.or(verb_in(&orders)).or(by_token.filter(|_| has_token))
    }

    /// Whether its path ends in an id and then a word, as `/items/12/close` does.
    pub fn acts_on_item(&self) -> bool {
        matches!(&self.path[..], [.., id, last] if id.is_empty() && !last.is_empty())
    }

    /// Whether the address is that of something to read, such as `/help/how-to-delete-a-file`.
    pub fn is_article(&self) -> bool {
        let is_guide =
            |word: &String| is_in("help docs faq support blog news wiki guide guides article articles", word);
        self.last().len() > 3 || (self.fields.is_empty() && self.path.iter().rev().skip(1).flatten().any(is_guide))
    }

    /// The same for a request that is sent again with other counters and times.
    pub fn shape(&self, method: &str) -> u64 {
        let fields = self.fields.iter().map(|(name, value)| match is_in(OPERATION_FIELDS, name) {
            true => (name, value.clone()),
            false => (name, value.replace(|c: char| c.is_ascii_digit(), "")),
        });
        digest(&(method, &self.host, &self.path, fields.collect::<Vec<_>>()))
    }
}

fn verb_in(words: &[String]) -> Option<Risk> {
    let english = || WRITES.iter().find(|(_, verbs, _)| words.iter().any(|word| is_in(verbs, word)));
    words.iter().any(|word| is_deletion(word)).then_some(Risk::Delete).or_else(|| english().map(|(risk, ..)| *risk))
}

/// Sites name their routes in their own language too.
fn is_deletion(word: &str) -> bool {
    Wording::of(word).order() == Some(Risk::Delete)
}

/// The words of a name such as `deleteItem`, `delete-item` or `delete_item.php`.
pub(super) fn identifier_words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for c in name.chars().take(200) {
        if c.is_ascii_uppercase() && spaced.ends_with(|before: char| before.is_ascii_lowercase()) {
            spaced.push(' ');
        }
        spaced.push(if c.is_ascii_alphabetic() { c } else { ' ' });
    }
    let words = spaced.split_whitespace().map(str::to_ascii_lowercase);
    words.filter(|word| !is_in("php json aspx ashx html cgi jsp", word)).collect()
}

/// Whether a link's words or its address name a write.
pub fn names_write(words: &str, address: &str) -> bool {
    let outline = Outline::of(&Request::get(address));
    let named = verb_in(&identifier_words(words)).or(outline.verb());
    named.is_some() || Wording::of(words).order().is_some()
}
