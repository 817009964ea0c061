//! Secrets: a model knows only `{{name}}`. The value goes in at the last moment and is taken out of all that is read.

use crate::page::{Description, Page};
use privacy::Site;
use protocol::host::SiteTool;
use protocol::{Secret, Snag, SnagKind};
use serde_json::Value;

/// A shorter value would match ordinary text all over a page, and so give itself away.
const MIN_SCRUBBED_CHARS: usize = 3;

pub fn is_secret_name(name: &str) -> bool {
    (1..=40).contains(&name.chars().count()) && name.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c))
}

pub fn placeholder(secret: &Secret) -> String {
    format!("{{{{{}}}}}", secret.name)
}

/// Anyone on the network can pose as a plain `http` page, so one gets a secret only if the user wrote `http://`.
pub fn belongs_at(secret: &Secret, address: &str) -> bool {
    let Ok(url) = url::Url::parse(address) else { return false };
    let is_genuine = url.scheme() != "http" || privacy::is_private(&url) || secret.site.starts_with("http://");
    is_genuine && Site::parse(&secret.site).is_ok_and(|home| Site::of(&url).is_some_and(|site| home.covers(&site)))
}

pub fn is_mentioned(text: &str, secrets: &[Secret]) -> bool {
    secrets.iter().any(|secret| text.contains(&placeholder(secret)))
}

/// `text` with its secrets filled in, provided that each belongs to the frame at `address`.
pub fn fill(text: &str, address: &str, secrets: &[Secret]) -> Result<String, Snag> {
    let mut filled = String::new();
    let mut rest = text;
    while let Some(start) = rest.find("{{") {
        filled += &rest[..start];
        rest = &rest[start..];
        let mut named = secrets.iter().filter(|secret| rest.starts_with(&placeholder(secret))).peekable();
        let Some(name) = named.peek().map(|secret| placeholder(secret)) else {
            filled.push('{');
            rest = &rest[1..];
            continue;
        };
        let secret = named.find(|secret| belongs_at(secret, address));
        filled += &secret.ok_or_else(|| Snag::new(SnagKind::WrongSiteForSecret, &name))?.value.0;
        rest = &rest[name.len()..];
    }
    Ok(filled + rest)
}

/// Puts placeholders where a page shows a secret, as it is or as part of an address.
#[derive(Clone)]
pub struct Scrubber(Vec<(String, String)>);

impl std::fmt::Debug for Scrubber {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("Scrubber")
    }
}

impl Scrubber {
    pub fn new(secrets: &[Secret]) -> Self {
        let mut forms = Vec::new();
        for secret in secrets.iter().filter(|secret| secret.value.0.chars().count() >= MIN_SCRUBBED_CHARS) {
            let value = &secret.value.0;
            let encoded: String = url::form_urlencoded::byte_serialize(value.as_bytes()).collect();
            let tidied = value.split_whitespace().collect::<Vec<_>>().join(" ");
            let spellings = [value.clone(), tidied, encoded.replace('+', "%20"), encoded];
            forms.extend(spellings.into_iter().filter(|form| !form.is_empty()).map(|form| (form, placeholder(secret))));
        }
        forms.sort_by_key(|(form, _)| std::cmp::Reverse(form.len()));
        forms.dedup();
        Self(forms)
    }

    pub fn values(&self) -> Vec<String> {
        self.0.iter().map(|(form, _)| form.clone()).collect()
    }

    pub fn text(&self, text: &mut String) {
        for (form, placeholder) in &self.0 {
            if text.contains(form.as_str()) {
                *text = text.replace(form.as_str(), placeholder);
            }
            // The page script cuts long texts, perhaps in the middle of a secret.
            let Some(kept) = text.strip_suffix('…') else { continue };
            let starts = form.char_indices().rev().map(|(end, _)| &form[..end]);
            if let Some(before) = starts.take_while(|start| start.len() >= 4).find_map(|start| kept.strip_suffix(start))
            {
                *text = format!("{before}{placeholder}");
            }
        }
    }

    pub fn page(&self, page: &mut Page) {
        if self.0.is_empty() {
            return;
        }
        for item in &mut page.items {
            let own = [&mut item.name, &mut item.value, &mut item.hint, &mut item.row, &mut item.href];
            let lists = [&mut item.states, &mut item.options, &mut item.cells];
            own.into_iter().chain(lists.into_iter().flatten()).for_each(|text| self.text(text));
        }
        self.tools(&mut page.tools);
        self.text(&mut page.title);
        self.address(&mut page.url);
        page.documents.iter_mut().for_each(|document| self.address(&mut document.url));
        if let Some(dialog) = &mut page.dialog {
            self.text(&mut dialog.message);
            self.address(&mut dialog.url);
        }
    }

    pub fn tools(&self, tools: &mut Vec<SiteTool>) {
        tools.retain(|tool| self.0.iter().all(|(form, _)| !tool.name.contains(form.as_str())));
        for tool in tools {
            self.text(&mut tool.description);
            tool.input_schema.iter_mut().for_each(|schema| self.json(schema));
        }
    }

    /// A number that is a secret becomes its placeholder too.
    pub fn json(&self, value: &mut Value) {
        match value {
            _ if self.0.is_empty() => {}
            Value::String(text) => self.text(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.json(item)),
            Value::Object(fields) => {
                for (mut name, mut field) in std::mem::take(fields) {
                    self.text(&mut name);
                    self.json(&mut field);
                    fields.insert(name, field);
                }
            }
            Value::Number(number) => {
                let digits = number.to_string();
                if let Some((_, placeholder)) = self.0.iter().find(|(form, _)| *form == digits) {
                    *value = placeholder.as_str().into();
                }
            }
            Value::Null | Value::Bool(_) => {}
        }
    }

    pub fn description(&self, target: &mut Description) {
        [&mut target.name, &mut target.hint, &mut target.context].into_iter().for_each(|text| self.text(text));
        for field in target.form.iter_mut().flat_map(|form| &mut form.fields) {
            self.text(&mut field.name);
            self.text(&mut field.value);
        }
    }

    pub fn address(&self, address: &mut String) {
        after_host(address, |path| self.text(path));
    }
}

/// Changes an address but for its host, because the site rules go by that.
pub fn after_host(address: &mut String, change: impl FnOnce(&mut String)) {
    if let Some((path_start, _)) = address.match_indices('/').nth(2) {
        let mut path = address.split_off(path_start);
        change(&mut path);
        *address += &path;
    }
}
