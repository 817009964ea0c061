//! The sites that a run has visited and what its user has written. The cross-site rules are based on these.

use privacy::Site;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Trail {
    /// Everything that the user typed in this conversation.
    said: String,
    /// The origins whose text the model has been shown.
    read: BTreeSet<String>,
    /// Private addresses that the user started on or allowed.
    reachable: BTreeSet<String>,
    /// Sites that the user has let this run write to.
    writable: BTreeSet<String>,
    /// Sites on which this run's plain saves need no card.
    savable: BTreeSet<String>,
    /// The user has agreed that this run's local files may leave the device.
    pub shares_files: bool,
}

impl Trail {
    /// What a follow-up inherits. What a card allowed lasts for one run.
    pub fn for_next_run(&self) -> Self {
        Self { writable: BTreeSet::new(), savable: BTreeSet::new(), shares_files: false, ..self.clone() }
    }

    pub fn hear(&mut self, words: &str) {
        self.said += words;
        self.said.push('\n');
    }

    pub fn read(&mut self, address: &str) {
        self.read.extend(privacy::origin_of(address));
    }

    pub fn allow_reaching(&mut self, site: &str) {
        self.reachable.insert(site.to_owned());
    }

    pub fn allow_writing(&mut self, site: &str) {
        self.writable.insert(site.to_owned());
    }

    pub fn allow_saving(&mut self, site: &str) {
        self.savable.insert(site.to_owned());
    }

    pub fn may_save(&self, site: &str) -> bool {
        self.savable.contains(site)
    }

    pub fn said(&self) -> &str {
        &self.said
    }

    pub fn said_mut(&mut self) -> &mut String {
        &mut self.said
    }

    /// Whether the user wrote these whole words in this order. Single letters of theirs could spell anything.
    pub fn is_users_text(&self, text: &str) -> bool {
        let (said, text) = (self.said.to_lowercase(), text.trim().to_lowercase());
        let is_edge = |c: Option<char>| c.is_none_or(|c| !c.is_alphanumeric() || text::words::is_unspaced(c));
        let is_whole =
            |at: usize| is_edge(said[..at].chars().next_back()) && is_edge(said[at + text.len()..].chars().next());
        text.chars().count() > 1 && said.match_indices(&text).any(|(at, _)| is_whole(at))
    }

    /// Whether the user wrote this host or one above it. An e-mail address names no site.
    pub fn is_named(&self, site: &Site) -> bool {
        let is_separator =
            |c: char| c.is_whitespace() || text::words::is_unspaced(c) || "\"'“”‘’()<>,;、。".contains(c);
        let words = self.said.split(is_separator).map(|word| word.trim_end_matches(['.', '!', '?', ':']));
        let is_host = |word: &&str| {
            let host = word.rsplit("://").next().unwrap_or(word).split('/').next().unwrap_or_default();
            let is_number = host.chars().all(|c| c.is_ascii_digit() || c == '.') && host.matches('.').count() != 3;
            !host.contains('@')
                && !is_number
                && (host.contains('.') || word.contains("://") || host.starts_with("localhost"))
        };
        words.filter(is_host).filter_map(|word| Site::parse(word).ok()).any(|named| named.covers(site))
    }

    pub fn may_reach(&self, site: &Site) -> bool {
        self.reachable.contains(&site.to_string()) || self.is_named(site)
    }

    /// Whether typing on `site` needs no approval: the user chose the site, or only that site has been read.
    pub fn may_write(&self, site: &Site) -> bool {
        self.writable.contains(&site.to_string())
            || self.is_named(site)
            || self.has_read_only(std::slice::from_ref(site))
    }

    pub fn may_search(&self, engine: &str) -> bool {
        self.read.is_empty() || self.writable.contains(engine)
    }

    pub fn has_read_only(&self, sites: &[Site]) -> bool {
        let is_among = |read: Site| sites.contains(&read);
        self.read.iter().all(|origin| Site::of_address(origin).is_some_and(is_among))
    }
}
