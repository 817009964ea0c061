//! What code can tell of a task that publishes, where a form offers to save a draft.

use super::vocabulary::says;
use super::{Situation, forms};
use crate::page::{Ability, Item};

impl Situation<'_> {
    /// Whether a button would save a draft of what the task says to publish.
    pub(super) fn only_saves_draft(&self, button: &Item) -> bool {
        self.task.says("publish") && !self.task.says("draft") && button.submits && says(button.caption(), "draft")
    }

    pub(super) fn has_unpublished_draft(&self) -> bool {
        self.page.items.iter().any(|item| self.only_saves_draft(item))
            && self.journal.changes().all(|entry| !says(&entry.label, "publish"))
    }

    /// The index of a split button's menu, which holds the other ways to send its form.
    pub(super) fn menu_beside_draft(&self) -> Option<usize> {
        let items = &self.page.items;
        let draft = items.iter().position(|item| self.only_saves_draft(item))?;
        (draft + 1..items.len()).find(|at| items[*at].is_control()).filter(|at| forms::only_reveals(&items[*at]))
    }

    pub(super) fn has_required_blank(&self) -> bool {
        let is_blank = |item: &Item| item.can(Ability::Type) && item.has("required") && forms::is_empty(item);
        self.page.items.iter().any(|item| is_blank(item) && !item.covered && !forms::is_site_boilerplate(item))
    }
}
