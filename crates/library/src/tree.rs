//! The workspaces as trees. Any records read as trees, and nothing here recurses, so depth has no limit.
//!
//! A workspace takes its domain from its root and is in the trash when an ancestor is, so a move or a deletion
//! changes one record. An orphan is a root, and so is each member of a cycle, which two devices' moves can make.

use crate::Record;
use crate::error::required;
use crate::kinds::{Part, Rules, Searchable, Writing};
use crate::parts::PLACE;
use protocol::{Color, Domain, HitKind, MAX_NAME_CHARS, Millis, UNDO_MS, VariantArray, Workspace, WorkspaceId};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};

const GENERAL_NAME: &str = "General";

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct StoredWorkspace {
    /// Counts only for a root.
    pub domain: Domain,
    pub name: String,
    pub color: Color,
    pub expanded: bool,
    pub trashed_at: Option<Millis>,
}

impl Rules for StoredWorkspace {
    const PARTS: &[Part] = &[PLACE, &["name"], &["color"], &["expanded"]];

    fn is_valid(&self, _: &Record) -> bool {
        self.trashed_at.is_none() && required(&self.name, MAX_NAME_CHARS).is_ok()
    }

    fn searchable(self, _: &Record) -> Option<Searchable> {
        Some(Searchable::titled(HitKind::Workspace, self.name, ""))
    }

    fn writing(_: &Value) -> Option<Writing> {
        None
    }
}

pub(crate) struct Tree {
    nodes: BTreeMap<String, Node>,
    /// The workspaces whose stored parents form a cycle.
    pub cyclic: Vec<String>,
}

/// Its `domain` and `trashed_at` are the inherited ones.
#[derive(Default)]
struct Node {
    workspace: StoredWorkspace,
    parent: Option<String>,
    children: Vec<String>,
}

pub(crate) fn is_general(id: &str) -> bool {
    Domain::VARIANTS.iter().any(|domain| domain.general().0 == id)
}

pub(crate) fn has_expired(trashed_at: Millis, now: Millis) -> bool {
    now.saturating_sub(trashed_at) >= UNDO_MS
}

impl Tree {
    pub fn new(records: Vec<Record>) -> Self {
        let node = |record: Record| {
            let workspace = record.read()?;
            Some((record.id, Node { workspace, parent: Some(record.parent), children: Vec::new() }))
        };
        let mut nodes: BTreeMap<String, Node> = records.into_iter().filter_map(node).collect();
        for domain in Domain::VARIANTS {
            let general = nodes.entry(domain.general().0).or_insert_with(|| Node {
                workspace: StoredWorkspace { name: GENERAL_NAME.to_owned(), expanded: true, ..Default::default() },
                ..Node::default()
            });
            general.parent = None;
            general.workspace.domain = *domain;
            general.workspace.trashed_at = None;
        }
        let mut tree = Self { cyclic: cyclic(&nodes), nodes };
        tree.link();
        tree.inherit();
        tree
    }

    /// A workspace that is not in the trash.
    pub fn get(&self, id: &str) -> Option<Workspace> {
        let node = self.nodes.get(id).filter(|node| node.workspace.trashed_at.is_none())?;
        let StoredWorkspace { domain, name, color, expanded, .. } = node.workspace.clone();
        let parent = node.parent.clone().map(WorkspaceId);
        Some(Workspace { id: WorkspaceId(id.to_owned()), domain, parent, name, color, expanded })
    }

    /// The workspace, or a General one if it is gone: that of its domain, while that is known.
    pub fn or_general(&self, id: &str) -> Workspace {
        let domain = self.nodes.get(id).map_or(Domain::Assistant, |node| node.workspace.domain);
        self.get(id).or_else(|| self.get(&domain.general().0)).expect("every domain has its General")
    }

    /// All that are not in the trash: each General first, then by name.
    pub fn workspaces(&self) -> Vec<Workspace> {
        let mut workspaces: Vec<Workspace> = self.nodes.keys().filter_map(|id| self.get(id)).collect();
        workspaces.sort_by_cached_key(|workspace| match is_general(&workspace.id.0) {
            true => (workspace.domain as usize, String::new()),
            false => (usize::MAX, text::words::fold(&workspace.name)),
        });
        workspaces
    }

    pub fn is_trashed(&self, id: &str) -> bool {
        self.nodes.get(id).is_some_and(|node| node.workspace.trashed_at.is_some())
    }

    pub fn trashed(&self) -> Vec<&str> {
        self.nodes.keys().map(String::as_str).filter(|id| self.is_trashed(id)).collect()
    }

    /// Those that the user put in the trash on this device, without what lies below them.
    pub fn deleted(&self) -> Vec<(WorkspaceId, String, Millis)> {
        let deletion = |(id, Node { workspace, parent, .. }): (&String, &Node)| {
            let is_top = !parent.as_ref().is_some_and(|parent| self.is_trashed(parent));
            let at = workspace.trashed_at.filter(|at| is_top && *at < crate::import::file::MAX_TIME)?;
            Some((WorkspaceId(id.clone()), workspace.name.clone(), at))
        };
        self.nodes.iter().filter_map(deletion).collect()
    }

    /// Those in the trash that can no longer be restored.
    pub fn expired(&self, now: Millis) -> Vec<&str> {
        let is_over = |node: &Node| node.workspace.trashed_at.is_some_and(|at| has_expired(at, now));
        self.nodes.iter().filter(|(_, node)| is_over(node)).map(|(id, _)| id.as_str()).collect()
    }

    /// Whether `id` is `ancestor` or lies below it.
    pub fn is_within(&self, id: &str, ancestor: &str) -> bool {
        std::iter::successors(Some(id), |id| self.nodes.get(*id)?.parent.as_deref()).any(|id| id == ancestor)
    }

    fn link(&mut self) {
        let cyclic: BTreeSet<&String> = self.cyclic.iter().collect();
        let stored: Vec<_> = self.nodes.iter_mut().map(|(id, node)| (id.clone(), node.parent.take())).collect();
        for (id, parent) in stored {
            let Some(parent) = parent.filter(|_| !cyclic.contains(&id)) else { continue };
            let Some(above) = self.nodes.get_mut(&parent) else { continue };
            above.children.push(id.clone());
            self.nodes.entry(id).or_default().parent = Some(parent);
        }
    }

    fn inherit(&mut self) {
        let roots = self.nodes.iter().filter(|(_, node)| node.parent.is_none());
        let mut waiting: Vec<(String, Domain, Option<Millis>)> =
            roots.map(|(id, node)| (id.clone(), node.workspace.domain, None)).collect();
        while let Some((id, domain, trashed_above)) = waiting.pop() {
            let node = self.nodes.entry(id).or_default();
            let trashed_at = trashed_above.into_iter().chain(node.workspace.trashed_at).min();
            node.workspace.domain = domain;
            node.workspace.trashed_at = trashed_at;
            waiting.extend(node.children.iter().map(|child| (child.clone(), domain, trashed_at)));
        }
    }
}

/// Walks up from each node, visiting none twice. A walk that meets its own path has found a cycle.
fn cyclic(nodes: &BTreeMap<String, Node>) -> Vec<String> {
    let mut visited: BTreeSet<&String> = BTreeSet::new();
    let mut members: Vec<String> = Vec::new();
    for start in nodes.keys() {
        let mut path: Vec<&String> = Vec::new();
        let mut at = Some(start);
        while let Some(id) = at.filter(|id| !visited.contains(id)) {
            visited.insert(id);
            path.push(id);
            at = nodes.get(id).and_then(|node| node.parent.as_ref());
        }
        members.extend(path.into_iter().skip_while(|id| Some(*id) != at).cloned());
    }
    members
}
