//! The numbers by which a model names controls. A ref stands for one node in one document.

use crate::page::{Node, Page};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashSet};

/// Past this, numbering starts over at the next page, because longer numbers cost tokens on every line.
const RESTART_AFTER: u32 = 800;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Refs {
    last: u32,
    /// Refs by document and node.
    given: BTreeMap<String, BTreeMap<u32, u32>>,
}

impl Refs {
    pub fn assign(&mut self, node: Node) -> u32 {
        *self.given.entry(node.document).or_default().entry(node.node).or_insert_with(|| {
            self.last += 1;
            self.last
        })
    }

    pub fn node(&self, reference: u32) -> Option<Node> {
        self.given.iter().find_map(|(document, nodes)| {
            let (node, _) = nodes.iter().find(|(_, given)| **given == reference)?;
            Some(Node { document: document.clone(), node: *node })
        })
    }

    pub fn was_given(&self, reference: u32) -> bool {
        (1..=self.last).contains(&reference)
    }

    /// Forgets the nodes that `page` no longer has.
    pub fn keep_for(&mut self, page: &Page) {
        if page.dialog.is_some() {
            return;
        }
        let present: HashSet<_> =
            page.items.iter().map(|item| (&page.documents[item.document].id, item.node)).collect();
        self.given.retain(|document, nodes| {
            nodes.retain(|node, _| present.contains(&(document, *node)));
            !nodes.is_empty()
        });
        if self.given.is_empty() && self.last > RESTART_AFTER {
            self.last = 0;
        }
    }
}
