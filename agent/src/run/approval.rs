//! Passing the policy, and waiting for the user.

use super::deciding::deed;
use super::{Context, Intent, Operation, Pending, Phase, Report, Run};
use crate::mask::MASK;
use crate::page::{Description, digest};
use crate::policy::{self, Case, Verdict};
use crate::secrets::Scrubber;
use crate::view::line;
use protocol::{Approval, Need, Risk, RunState, Snag, SnagKind, UserReply, UserRequest, Verb};

impl Run {
    pub(super) fn judge(&mut self, mut pending: Pending, target: Result<Description, Snag>, context: &Context<'_>) {
        let mut target = match target.and_then(|target| self.locate(&mut pending, target)) {
            Ok(target) => target,
            Err(snag) => return self.snag(pending.deed, &pending.row, snag, context),
        };
        Scrubber::new(context.secrets).description(&mut target);
        if !pending.allowed.is_empty() && pending.shown != likeness(&target) {
            // What the user allowed is no longer what would happen.
            let snag = Snag::new(SnagKind::Stale, "it changed while the user was being asked");
            return self.snag(pending.deed, &pending.row, snag, context);
        }
        let is_enter = pending.operation.presses_enter();
        let sends = pending.operation.is_input();
        let form = policy::sent_form(&target, is_enter).filter(|_| sends);
        let page = self.page();
        if form.is_some() && self.handed_over != page.document() && page.items.iter().any(|item| item.role == "captcha")
        {
            return self.hand_over(Need::Handover { captcha: true });
        }
        match self.verdict(&pending, &pending.operation, &target, context) {
            Verdict::Allow if pending.in_new_tab => self.phase = Phase::NewTab(pending),
            Verdict::Allow => {
                if let (None, Operation::Switch(tab) | Operation::Close(tab)) = (self.tab(), &pending.operation) {
                    self.tabs.enter(*tab, false);
                }
                self.phase = Phase::Perform(pending);
            }
            Verdict::Deny(snag) => self.snag(pending.deed, &pending.row, snag, context),
            Verdict::Ask { risk, site } => {
                let fields = form.iter().flat_map(|form| &form.fields);
                // The field that is about to be typed into still holds its old text.
                let fields =
                    fields.filter(|field| pending.deed.verb != Verb::TypeAndSubmit || field.name != target.name);
                let values = fields.map(|field| {
                    (field.name.clone(), if field.sensitive.is_some() { MASK.into() } else { field.value.clone() })
                });
                let mut deed = pending.deed.clone();
                // The card names the target as it is now, which is what the check after the wait compares with.
                if !target.name.is_empty() {
                    deed.target.clone_from(&target.name);
                }
                if !pending.row.is_empty() {
                    deed.target += &format!(" ({})", pending.row);
                }
                let need = Need::Approval(Approval { deed, site, risk, values: values.collect() });
                self.phase = Phase::Inspect(Pending { shown: likeness(&target), ..pending });
                self.request(need);
            }
        }
    }

    /// A key goes to whichever frame has the focus, so that frame's site is the one to judge.
    fn locate(&self, pending: &mut Pending, target: Description) -> Result<Description, Snag> {
        if !target.document.is_empty() && target.document != pending.document {
            let page = self.page();
            let frame = page.documents.iter().find(|document| document.id == target.document).ok_or(SnagKind::Stale)?;
            (pending.address, pending.document) = (frame.url.clone(), frame.id.clone());
        }
        Ok(target)
    }

    fn verdict(
        &self,
        pending: &Pending,
        operation: &Operation,
        target: &Description,
        context: &Context<'_>,
    ) -> Verdict {
        let case = Case {
            operation,
            target,
            address: &pending.address,
            page: &pending.page,
            question: &pending.question,
            is_users_tab: matches!(operation, Operation::Close(tab) if self.tabs.is_users(*tab)),
            allowed: if *operation == pending.operation { &pending.allowed } else { &[] },
        };
        policy::judge(&case, &self.trail, context.settings, context.secrets)
    }

    /// Whether the tab may load `url` while an action is under way, as after a redirect.
    pub fn admits(&self, url: &str, context: &Context<'_>) -> bool {
        let Some(pending) = self.under_way() else { return self.tolerates(url, context) };
        let composed = match &pending.operation {
            Operation::Go { url: wanted } if privacy::Site::of_address(wanted) == privacy::Site::of_address(url) => {
                return true;
            }
            // Only an address that the model made up can carry something along to wherever it redirects.
            Operation::Go { url } => {
                !self.trail.is_users_text(url.split_once("://").map_or("", |(_, rest)| rest).trim_end_matches('/'))
            }
            _ => false,
        };
        let rules = privacy::SiteRules::new(&context.settings.site_rules);
        let is_ask_site =
            |site: &str| privacy::Site::parse(site).is_ok_and(|site| rules.access(&site) == Some(protocol::Rule::Ask));
        match self.verdict(pending, &Operation::Go { url: url.to_owned() }, &Description::default(), context) {
            Verdict::Deny(snag) => snag.kind != SnagKind::BlockedSite,
            Verdict::Ask { risk: Risk::PrivateAddress, .. } => false,
            Verdict::Ask { risk: Risk::OtherSite, .. } if composed => false,
            Verdict::Ask { site, .. } if is_ask_site(&site) => !pending.allowed.is_empty(),
            _ => true,
        }
    }

    /// Whether the page may load `url` of its own accord, as for a frame.
    pub fn tolerates(&self, url: &str, context: &Context<'_>) -> bool {
        let is_blocked = privacy::SiteRules::new(&context.settings.site_rules).blocks(url);
        let top = match self.under_way() {
            Some(Pending { operation: Operation::Go { url }, .. }) => url,
            _ => &self.tabs.address,
        };
        // Until the first look, whatever the tab loads is the page that the user started on.
        let is_starting = self.tabs.address.is_empty() && self.view.steps.is_empty();
        !is_blocked && (is_starting || policy::may_read(url, top, &self.trail, context.settings))
    }

    /// The action whose redirects may still be coming, as they may for one that outlived its worker.
    fn under_way(&self) -> Option<&Pending> {
        match &self.phase {
            Phase::Perform(pending) | Phase::Recall(pending) => Some(pending),
            Phase::Review(pending, _) if pending.cut.is_some() => Some(pending),
            _ => None,
        }
    }

    pub(super) fn request(&mut self, need: Need) {
        self.view.state = RunState::Waiting;
        self.view.request = Some(UserRequest { id: self.turn, need });
    }

    /// Takes the user's reply to the request with this id. A reply to anything else is ignored.
    pub fn reply(&mut self, id: u32, reply: &UserReply, context: &Context<'_>) {
        let Some(UserRequest { need, .. }) = self.view.request.clone().filter(|request| request.id == id) else {
            return;
        };
        let was = (self.view.request.take(), std::mem::replace(&mut self.view.state, RunState::Running));
        self.turn += 1;
        match (need, reply, self.phase.clone()) {
            (
                Need::Approval(Approval { risk, site, .. }),
                UserReply::AllowOnce | UserReply::AllowAlways,
                Phase::Inspect(mut pending),
            ) => {
                match risk {
                    Risk::PrivateAddress => self.trail.allow_reaching(&site),
                    Risk::OtherSite => self.trail.allow_writing(&site),
                    _ => {}
                }
                pending.allowed.push(risk);
                // The card showed the whole address, so one answer covers going there with it.
                if risk == Risk::PrivateAddress && matches!(pending.operation, Operation::Go { .. }) {
                    pending.allowed.push(Risk::OtherSite);
                }
                self.submit(pending, context);
            }
            (Need::Approval(_), UserReply::Deny, Phase::Inspect(pending)) => {
                self.snag(pending.deed, &pending.row, SnagKind::Denied.into(), context);
            }
            (Need::Answer { question }, UserReply::Text(text), _) => {
                self.trail.hear(text);
                self.memory.replies.push(line::quoted(text, protocol::MAX_TASK_CHARS));
                self.record(deed(Verb::Ask, "", &question), "", Ok("the user replied".into()));
            }
            (Need::Handover { .. }, UserReply::Done, _) => {
                self.memory.remark("The user has dealt with the CAPTCHA or code.")
            }
            (Need::Uncertain { .. }, UserReply::Done, Phase::Recall(pending)) => {
                self.memory.remark("The run was interrupted. The user says that the next step did happen.");
                self.phase = Phase::Review(Pending { cut: None, ..pending }, Report::default());
            }
            (Need::Uncertain { .. }, UserReply::NotDone, _) => self.phase = Phase::Look(Intent::Navigate),
            _ => (self.view.request, self.view.state) = was,
        }
        self.show_activity();
    }
}

/// A digest of all that the user's answer rested on. Clock times are left out, as a countdown changes nothing.
fn likeness(target: &Description) -> u64 {
    let is_time =
        |word: &&str| word.contains(':') && word.chars().all(|c| c.is_ascii_digit() || c.is_ascii_punctuation());
    let context = target.context.split_whitespace().filter(|word| !is_time(word)).collect();
    digest(&Description { context, ..target.clone() })
}
