//! The workspace tree as plain data: its rows, what a key does, and where an item may move. It has any depth, so
//! nothing here recurses.

use crate::library::Item;
use protocol::{Domain, VariantArray, Workspace, WorkspaceId};

/// Letters further apart than this start a new word.
const TYPING_PAUSE_MS: f64 = 700.0;

#[derive(Debug, Clone, Copy)]
pub struct Row<'a> {
    pub workspace: &'a Workspace,
    /// From 1, as is `position`.
    pub level: usize,
    pub position: usize,
    /// How many rows share its parent, itself included.
    pub siblings: usize,
    pub has_children: bool,
}

/// What a key does to the row under the cursor.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Step {
    /// To the row with this index.
    Go(usize),
    Expand(bool),
    Choose,
    Rename,
    Delete,
    Menu,
}

/// The letters typed so far to find a row by its name.
#[derive(Default)]
pub struct Typing {
    letters: String,
    at: f64,
}

/// A domain's visible rows, from the top down.
pub fn rows(workspaces: &[Workspace], domain: Domain) -> Vec<Row<'_>> {
    walk(workspaces, domain, &|workspace| workspace.expanded)
}

/// The index of the row that has the tab stop: the cursor's, or the first if that is hidden or gone.
pub fn stop(rows: &[Row], cursor: &WorkspaceId) -> usize {
    rows.iter().position(|row| row.workspace.id == *cursor).unwrap_or(0)
}

/// `key` is a keyboard event's, `now` is in milliseconds, and `None` leaves the key to the browser.
pub fn step(rows: &[Row], at: usize, key: &str, shift: bool, typing: &mut Typing, now: f64) -> Option<Step> {
    let row = rows.get(at)?;
    let (is_open, last) = (row.has_children && row.workspace.expanded, rows.len() - 1);
    let is_letter = key.chars().count() == 1;
    if now - typing.at > TYPING_PAUSE_MS || !(is_letter || key == "Shift") {
        typing.letters.clear();
    }
    Some(match key {
        "ArrowDown" => Step::Go(last.min(at + 1)),
        "ArrowUp" => Step::Go(at.saturating_sub(1)),
        "Home" => Step::Go(0),
        "End" => Step::Go(last),
        "ArrowRight" if is_open => Step::Go(at + 1),
        "ArrowRight" if row.has_children => Step::Expand(true),
        "ArrowRight" => Step::Go(at),
        "ArrowLeft" if is_open => Step::Expand(false),
        "ArrowLeft" => Step::Go(rows[..at].iter().rposition(|above| above.level < row.level).unwrap_or(at)),
        "Enter" => Step::Choose,
        " " if typing.letters.is_empty() => Step::Choose,
        "F2" => Step::Rename,
        "Delete" => Step::Delete,
        "ContextMenu" => Step::Menu,
        "F10" if shift => Step::Menu,
        _ if is_letter => {
            typing.at = now;
            Step::Go(typing.find(rows, at, &key.to_lowercase()))
        }
        _ => return None,
    })
}

/// Where an item may move to, with `None` for the top level. That is never where it is, itself, or inside itself.
pub fn homes<'a>(workspaces: &'a [Workspace], item: &Item) -> Vec<Option<&'a Workspace>> {
    let mut homes = Vec::new();
    match item {
        Item::Workspace(moved) if !is_general(moved) => {
            if moved.parent.is_some() {
                homes.push(None);
            }
            for Row { workspace, .. } in walk(workspaces, moved.domain, &|workspace| workspace.id != moved.id) {
                if workspace.id != moved.id && Some(&workspace.id) != moved.parent.as_ref() {
                    homes.push(Some(workspace));
                }
            }
        }
        Item::Conversation(summary) => {
            for &domain in Domain::VARIANTS {
                for Row { workspace, .. } in walk(workspaces, domain, &|_| true) {
                    if workspace.id != summary.workspace {
                        homes.push(Some(workspace));
                    }
                }
            }
        }
        _ => {}
    }
    homes
}

pub fn is_general(workspace: &Workspace) -> bool {
    workspace.id == workspace.domain.general()
}

impl Typing {
    /// A first letter, or the same one again, looks from the next row on. A longer word may stay on this row.
    fn find(&mut self, rows: &[Row], at: usize, letter: &str) -> usize {
        self.letters.push_str(letter);
        let is_one_letter = self.letters.chars().all(|typed| letter.starts_with(typed));
        let (word, from) = if is_one_letter { (letter, at + 1) } else { (self.letters.as_str(), at) };
        let mut indexes = (from..from + rows.len()).map(|index| index % rows.len());
        indexes.find(|&index| rows[index].workspace.name.to_lowercase().starts_with(word)).unwrap_or(at)
    }
}

fn walk<'a>(workspaces: &'a [Workspace], domain: Domain, is_open: &dyn Fn(&Workspace) -> bool) -> Vec<Row<'a>> {
    // The last child comes first, because the stack turns them round.
    let children = |parent: Option<&WorkspaceId>, level: usize| -> Vec<Row<'a>> {
        let is_child = |workspace: &&Workspace| workspace.domain == domain && workspace.parent.as_ref() == parent;
        let found: Vec<&'a Workspace> = workspaces.iter().filter(is_child).collect();
        let siblings = found.len();
        let row =
            |position: usize| Row { workspace: found[position - 1], level, position, siblings, has_children: false };
        (1..=siblings).rev().map(row).collect()
    };
    let (mut rows, mut stack) = (Vec::new(), children(None, 1));
    while let Some(row) = stack.pop() {
        let below = children(Some(&row.workspace.id), row.level + 1);
        rows.push(Row { has_children: !below.is_empty(), ..row });
        if is_open(row.workspace) {
            stack.extend(below);
        }
    }
    rows
}

#[cfg(test)]
mod tests {
    use super::*;
    use protocol::{ConversationId, ConversationSummary, RunState};

    fn workspace(name: &str, parent: &str, expanded: bool) -> Workspace {
        let parent = (!parent.is_empty()).then(|| WorkspaceId(parent.into()));
        Workspace { id: WorkspaceId(name.into()), parent, name: name.into(), expanded, ..Workspace::default() }
    }

    fn shelf() -> Vec<Workspace> {
        vec![
            Workspace { id: Domain::Assistant.general(), ..workspace("General", "", false) },
            Workspace { domain: Domain::Finchat, ..workspace("Bonds", "", true) },
            workspace("Lisbon", "Trips", false),
            workspace("Tax", "", false),
            workspace("Tax return", "Trips", false),
            workspace("Trams", "Lisbon", false),
            workspace("Trips", "", true),
        ]
    }

    /// Presses keys `pause` milliseconds apart, and gives what the last did, or the name of the row that it went to.
    fn press(from: &str, keys: &[&str], pause: f64) -> String {
        let (shelf, mut typing, mut outcome, mut now) = (shelf(), Typing::default(), String::new(), 0.0);
        let rows = rows(&shelf, Domain::Assistant);
        let mut at = stop(&rows, &WorkspaceId(from.into()));
        for key in keys {
            now += pause;
            outcome = match step(&rows, at, key.trim_start_matches('+'), key.starts_with('+'), &mut typing, now) {
                Some(Step::Go(index)) => {
                    at = index;
                    rows[at].workspace.name.clone()
                }
                other => format!("{other:?}"),
            };
        }
        outcome
    }

    fn names(homes: Vec<Option<&Workspace>>) -> Vec<&str> {
        homes.into_iter().map(|home| home.map_or("top", |workspace| workspace.name.as_str())).collect()
    }

    #[test]
    fn rows_show_one_domain_as_far_as_it_is_expanded() {
        let shelf = shelf();
        let shown: Vec<_> = rows(&shelf, Domain::Assistant)
            .iter()
            .map(|row| (row.workspace.name.as_str(), row.level, row.position, row.siblings, row.has_children))
            .collect();
        let expected = [
            ("General", 1, 1, 3, false),
            ("Tax", 1, 2, 3, false),
            ("Trips", 1, 3, 3, true),
            ("Lisbon", 2, 1, 2, true),
            ("Tax return", 2, 2, 2, false),
        ];
        assert_eq!(shown, expected);
    }

    #[test]
    fn each_key_does_what_it_does_in_any_tree() {
        for (from, key, outcome) in [
            ("Tax", "ArrowDown", "Trips"),
            ("Tax return", "ArrowDown", "Tax return"),
            ("Trams", "ArrowUp", "General"),
            ("Trips", "Home", "General"),
            ("Tax", "End", "Tax return"),
            ("Trips", "ArrowRight", "Lisbon"),
            ("Lisbon", "ArrowRight", "Some(Expand(true))"),
            ("Tax", "ArrowRight", "Tax"),
            ("Trips", "ArrowLeft", "Some(Expand(false))"),
            ("Tax return", "ArrowLeft", "Trips"),
            ("Tax", "ArrowLeft", "Tax"),
            ("Tax", "Enter", "Some(Choose)"),
            ("Tax", " ", "Some(Choose)"),
            ("Tax", "F2", "Some(Rename)"),
            ("Tax", "Delete", "Some(Delete)"),
            ("Tax", "ContextMenu", "Some(Menu)"),
            ("Tax", "+F10", "Some(Menu)"),
            ("Tax", "F10", "None"),
            ("Tax", "Tab", "None"),
        ] {
            assert_eq!(press(from, &[key], 100.0), outcome, "{key} on {from}");
        }
    }

    #[test]
    fn typing_finds_a_name_and_one_letter_goes_round() {
        assert_eq!(press("General", &["+T", "r"], 100.0), "Trips");
        assert_eq!(press("General", &["t", "a", "x", " "], 100.0), "Tax return");
        assert_eq!(press("General", &["t", "t", "t", "t"], 100.0), "Tax");
        assert_eq!(press("General", &["t", "l"], 100.0), "Tax");
        assert_eq!(press("General", &["t", "l"], 1_000.0), "Lisbon");
    }

    #[test]
    fn a_move_is_never_offered_into_itself_or_to_where_it_is() {
        let shelf = shelf();
        let of = |index: usize| names(homes(&shelf, &Item::Workspace(shelf[index].clone())));
        assert_eq!(of(6), ["General", "Tax"]);
        assert_eq!(of(2), ["top", "General", "Tax", "Tax return"]);
        assert!(of(0).is_empty());
        let summary = ConversationSummary {
            id: ConversationId::default(),
            title: String::new(),
            updated_at: 0,
            state: RunState::Done,
            workspace: WorkspaceId("Tax".into()),
        };
        let anywhere = names(homes(&shelf, &Item::Conversation(summary)));
        assert_eq!(anywhere, ["General", "Trips", "Lisbon", "Trams", "Tax return", "Bonds"]);
    }

    #[test]
    fn a_very_deep_tree_is_walked_to_its_end() {
        let link = |depth: usize| workspace(&"x".repeat(depth), &"x".repeat(depth - 1), true);
        let chain: Vec<_> = (1..=2_000).map(link).collect();
        assert_eq!(rows(&chain, Domain::Assistant).last().map(|row| row.level), Some(2_000));
        assert!(homes(&chain, &Item::Workspace(chain[0].clone())).is_empty());
    }
}
