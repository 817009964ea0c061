//! The risks that the user has already allowed: in the settings, for this task or routine, or on this action's card.

use super::Trail;
use privacy::{Site, SiteRules};
use protocol::{Approvals, Risk, Rule, Settings};

pub struct Permissions<'a> {
    pub settings: &'a Settings,
    pub trail: &'a Trail,
    /// What the user has allowed for this very action.
    pub allowed: &'a [Risk],
    /// The kinds of write that the routine being replayed may make.
    pub approved: &'a [Risk],
}

impl Permissions<'_> {
    pub fn must_ask(&self, risk: Risk, site: &str) -> bool {
        let rule = Site::parse(site).ok().and_then(|site| SiteRules::new(&self.settings.site_rules).access(&site));
        let is_standing = is_always_allowed(self.settings, risk, site)
            || self.approved.contains(&risk)
            || (risk == Risk::Save && self.trail.may_save(site));
        match (risk, rule) {
            _ if self.allowed.contains(&risk) => false,
            (Risk::SiteRule, rule) => rule == Some(Rule::Ask) && self.allowed.is_empty(),
            (_, Some(Rule::Allow)) => false,
            (Risk::EveryAction, _) => {
                self.settings.approvals == Approvals::Always && self.allowed.is_empty() && !is_standing
            }
            (_, Some(Rule::Ask)) => true,
            _ => self.settings.approvals != Approvals::Never && !is_standing,
        }
    }

    /// Like [`Self::must_ask`], for a request. Approving an action covers its requests, unless their risk is higher.
    pub fn must_hold(&self, risk: Risk, site: &str) -> bool {
        let covers = |allowed: &Risk| match (risk, allowed) {
            (Risk::Pay, _) => false,
            (Risk::Delete, Risk::Save | Risk::EveryAction | Risk::SiteRule) => false,
            (_, allowed) => allowed.is_write() || matches!(allowed, Risk::EveryAction | Risk::SiteRule | Risk::Tool),
        };
        !self.allowed.iter().any(covers) && self.must_ask(risk, site)
    }
}

pub fn is_always_allowed(settings: &Settings, risk: Risk, site: &str) -> bool {
    settings.always_allowed.iter().any(|allowance| allowance.risk == risk && allowance.site == site)
}
