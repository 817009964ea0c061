//! The passwords, card numbers and codes that the user wrote for one run. A model knows them only as placeholders.

use privacy::written::Kind;
use protocol::{Credential, Secret};
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// A shorter number would match by chance on any page.
const MIN_SCRUBBED_DIGITS: usize = 6;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct PrivateValues(Vec<PrivateValue>);

#[derive(Debug, Clone, Serialize, Deserialize)]
struct PrivateValue {
    name: String,
    kind: Kind,
    value: Credential,
}

impl PrivateValue {
    fn placeholder(&self) -> String {
        format!("{{{{{}}}}}", self.name)
    }
}

impl PrivateValues {
    /// `text` with a placeholder for each of the values that were `found` in it.
    pub fn conceal(&mut self, text: &str, found: Vec<(Range<usize>, Kind)>) -> String {
        let (mut concealed, mut taken) = (String::new(), 0);
        for (range, kind) in found {
            concealed += &text[taken..range.start];
            taken = range.end;
            concealed += &self.add(&text[range], kind);
        }
        concealed + &text[taken..]
    }

    /// Gives the value's placeholder.
    pub fn add(&mut self, value: &str, kind: Kind) -> String {
        // People group a code's digits for reading, and a space would fill one of its boxes.
        let value = Credential(if kind == Kind::Code { value.replace(' ', "") } else { value.to_owned() });
        if let Some(known) = self.0.iter().find(|known| known.value == value && known.kind == kind) {
            return known.placeholder();
        }
        let word = match kind {
            Kind::Password => "password",
            Kind::Pin => "pin",
            Kind::Card => "card",
            Kind::Cvc => "cvc",
            Kind::Code => "code",
        };
        let name = format!("{word}_{}", self.0.iter().filter(|known| known.kind == kind).count() + 1);
        let added = PrivateValue { name, kind, value };
        let placeholder = added.placeholder();
        self.0.push(added);
        placeholder
    }

    pub fn placeholders(&self) -> impl Iterator<Item = String> {
        self.0.iter().map(PrivateValue::placeholder)
    }

    /// The kinds of the values whose placeholders `text` holds.
    pub fn kinds_in(&self, text: &str) -> Vec<Kind> {
        self.0.iter().filter(|value| text.contains(&value.placeholder())).map(|value| value.kind).collect()
    }

    pub fn has(&self, kind: Kind) -> bool {
        self.0.iter().any(|value| value.kind == kind)
    }

    pub fn value_of(&self, name: &str) -> Option<&str> {
        self.0.iter().find(|value| value.name == name).map(|value| value.value.0.as_str())
    }

    /// The values to scrub from pages. One that the user also `said` as an ordinary word, such as a user name, is left.
    pub fn scrubbed(&self, said: &str) -> Vec<Secret> {
        let is_telling = |value: &str| {
            let is_small_number = value.len() < MIN_SCRUBBED_DIGITS && value.bytes().all(|byte| byte.is_ascii_digit());
            !is_small_number && !said.contains(value)
        };
        let secret =
            |own: &PrivateValue| Secret { name: own.name.clone(), site: String::new(), value: own.value.clone() };
        self.0.iter().filter(|own| is_telling(&own.value.0)).map(secret).collect()
    }
}
