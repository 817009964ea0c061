//! The user's site rules, ready to be asked about an address.

use crate::site::{LOCAL_FILE, SHARED_FILE, Site};
use protocol::{Rule, SiteRule, Sources};

#[derive(Debug, Clone, Default)]
pub struct SiteRules(Vec<(Site, Rule)>);

impl SiteRules {
    pub fn new(rules: &[SiteRule]) -> Self {
        Self(rules.iter().filter_map(|rule| Some((Site::parse(&rule.site).ok()?, rule.rule))).collect())
    }

    /// Allow, ask or block: the most specific rule decides, and of equally specific ones the strictest.
    pub fn access(&self, site: &Site) -> Option<Rule> {
        let strictness = |rule| [Rule::Allow, Rule::Ask, Rule::Block].iter().position(|other| *other == rule);
        self.covering(site)
            .filter(|(_, rule)| *rule != Rule::OnDeviceOnly)
            .max_by_key(|(site, rule)| (site.precision(), strictness(*rule)))
            .map(|(_, rule)| *rule)
    }

    pub fn blocks(&self, address: &str) -> bool {
        Site::of_address(address).is_some_and(|site| self.access(&site) == Some(Rule::Block))
    }

    /// Whether text from `address` must stay on the device. No more specific rule lifts this: "always allow" on one
    /// subdomain is about approvals, not about the cloud.
    pub fn keeps_on_device(&self, address: &str) -> bool {
        let on_device = |site: Site| self.covering(&site).any(|(_, rule)| *rule == Rule::OnDeviceOnly);
        let is_local_file = address.starts_with(LOCAL_FILE) && address != SHARED_FILE;
        is_local_file || self.blocks(address) || Site::of_address(address).is_some_and(on_device)
    }

    /// The first of `sources` whose text must stay on the device.
    pub fn first_kept<'a>(&self, sources: &'a Sources) -> Option<&'a str> {
        sources.iter().find(|origin| self.keeps_on_device(origin))
    }

    fn covering(&self, site: &Site) -> impl Iterator<Item = &(Site, Rule)> {
        self.0.iter().filter(|(ruled, _)| ruled.covers(site))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_closest_rule_decides_access_but_never_lifts_on_device_only() {
        let rules = [("corp.com", Rule::Block), ("wiki.corp.com", Rule::Allow), ("corp.com", Rule::OnDeviceOnly)];
        let rules = SiteRules::new(&rules.map(|(site, rule)| SiteRule { site: site.into(), rule }));
        assert!(rules.blocks("https://pay.corp.com/"));
        assert!(!rules.blocks("https://wiki.corp.com/"));
        assert!(rules.keeps_on_device("https://wiki.corp.com"));
        assert!(!rules.keeps_on_device("https://example.com"));
    }
}
