//! Keeps a run from ending as Done after the site refused one of its steps.

use super::{Class, Context, Pending, Report, Run};
use crate::page::Page;
use crate::rejection::{self, Baseline, Rejection};
use protocol::{ActionError, ActionErrorKind, RunError, RunErrorKind};
use serde::{Deserialize, Serialize};

/// A rejection that no later try has resolved.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Outstanding {
    rejection: Rejection,
    /// The addresses, without queries, of the form and of the page that refused it, and the control's row.
    places: [String; 2],
    row: String,
    has_written: bool,
}

fn place(address: &str) -> String {
    address.split(['?', '#']).next().unwrap_or_default().to_owned()
}

impl Run {
    pub(super) fn baseline(&self, page: &Page) -> Baseline {
        Baseline::of(page, self.rejections.last().map_or("", |earlier| &earlier.rejection.reason))
    }

    /// Judges an action that has happened by `page`, which it led to.
    pub(super) fn rejection_of(&mut self, pending: &Pending, report: &Report, page: &Page) -> Option<Rejection> {
        let (here, has_written) = (place(&pending.address), report.has_written);
        // A form that the page itself refused is no longer an obstacle once the page has stopped complaining.
        if !self.controller.is_replay() && rejection::complaints(page, false).next().is_none() {
            self.rejections.retain(|earlier| earlier.has_written);
        }
        let is_entry = pending.operation.properties().class == Class::Entry;
        if !has_written && (!pending.sends || is_entry || self.is_write_denied()) {
            return None;
        }
        let is_new_page = page.document() != pending.before.0 && page.dialog.is_none();
        let found = pending.baseline.judge(page, is_new_page, has_written, report.rejection.clone());
        let is_retry = |earlier: &Outstanding| earlier.places.contains(&here) && earlier.row == pending.row;
        self.rejections.retain(|earlier| {
            !is_retry(earlier) || (earlier.has_written && !has_written && found.is_none() && !report.untrusted)
        });
        let (places, row) = ([here, place(&page.url)], pending.row.clone());
        self.rejections.extend(found.clone().map(|rejection| Outstanding { rejection, places, row, has_written }));
        found
    }

    /// Records the result of a write that was sent after its step was reviewed.
    pub(super) fn note_late_rejection(&mut self, mut rejection: Rejection, context: &Context<'_>) {
        self.scrubber(context).text(&mut rejection.reason);
        self.memory.remark(&format!("The site refused the last request. {}", rejection.reason));
        self.mark_rejected(&rejection);
        let places = [place(&self.tabs.address), String::new()];
        self.rejections.push(Outstanding { rejection, places, row: String::new(), has_written: true });
    }

    pub(super) fn mark_rejected(&mut self, rejection: &Rejection) {
        if let Some(step) = self.view.steps.last_mut() {
            step.error = Some(ActionError::new(ActionErrorKind::Rejected, &rejection.reason));
        }
    }

    pub(super) fn outstanding_rejection(&self) -> Option<RunError> {
        let Rejection { is_uncertain, reason } = &self.rejections.last()?.rejection;
        Some(RunError::new(if *is_uncertain { RunErrorKind::Uncertain } else { RunErrorKind::Rejected }, reason))
    }
}
