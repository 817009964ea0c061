//! Source labels: which sites a text was read from or derived from.

use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// The origins (`https://example.com`) that a text is derived from. Empty for what the user or Shannon wrote.
///
/// Labels can be added and never removed, so that a summary is as private as what it summarizes.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Sources(BTreeSet<String>);

impl Sources {
    pub fn of(origin: impl Into<String>) -> Self {
        Self(BTreeSet::from([origin.into()]))
    }

    pub fn add(&mut self, origin: impl Into<String>) {
        self.0.insert(origin.into());
    }

    pub fn absorb(&mut self, other: &Sources) {
        self.0.extend(other.0.iter().cloned());
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// A value together with its sources.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Labelled<T = String> {
    pub value: T,
    pub sources: Sources,
}

impl<T> Labelled<T> {
    pub fn new(value: T, sources: Sources) -> Self {
        Self { value, sources }
    }

    /// Something that the user or Shannon wrote, with no text from any page.
    pub fn own(value: T) -> Self {
        Self::new(value, Sources::default())
    }

    /// Derives a value, which inherits the labels.
    pub fn map<U>(self, derive: impl FnOnce(T) -> U) -> Labelled<U> {
        Labelled::new(derive(self.value), self.sources)
    }
}
