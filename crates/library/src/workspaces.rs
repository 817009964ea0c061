//! Making, moving, deleting and restoring workspaces.

use crate::error::{one_line, required};
use crate::library::Envelope;
use crate::tree::{StoredWorkspace, Tree, has_expired, is_general};
use crate::{Error, Library, Record, Store, StoreError};
use protocol::{ErrorCode, MAX_NAME_CHARS, Millis, Workspace, WorkspaceId};

impl<S: Store> Library<S> {
    pub(crate) async fn tree(&self) -> Result<Tree, StoreError> {
        Ok(Tree::new(self.all::<StoredWorkspace>(None).await?))
    }

    /// Gives the workspace's id.
    pub(crate) async fn save_workspace(&self, wanted: Workspace, new_id: &str, now: Millis) -> Result<String, Error> {
        let Workspace { id, mut domain, mut parent, name, color, expanded } = wanted;
        let name = required(&one_line(&name), MAX_NAME_CHARS)?;
        let _turn = self.turn.lock().await;
        let tree = self.tree().await?;
        let is_new = id.0.is_empty();
        let id = if is_new { new_id } else { id.0.as_str() };
        if !is_new {
            let current = tree.get(id).ok_or(ErrorCode::NotFound)?;
            if is_general(id) && (parent.is_some() || domain != current.domain) {
                return Err(ErrorCode::BuiltIn.into());
            }
            // It cannot keep its parent when it moves to another domain.
            if domain != current.domain && parent == current.parent {
                parent = None;
            }
        }
        if let Some(parent) = &parent {
            domain = tree.get(&parent.0).ok_or(ErrorCode::NotFound)?.domain;
            if tree.is_within(&parent.0, id) {
                return Err(ErrorCode::Cycle.into());
            }
        }

        // The members of a cycle are stored as the roots that they read as, or this move could rearrange them.
        let others: Vec<&str> = tree.cyclic.iter().map(String::as_str).filter(|other| *other != id).collect();
        let others = self.store.get(&others).await?.into_iter().flatten();
        let mut records: Vec<_> = others.map(|other| self.relocate(other, String::new())).collect();
        let [mut held] = self.held([id]).await?;
        // A General has no record until it changes. Parts that this change leaves alone get the oldest clock.
        if let (None, Some(Workspace { domain, name, color, expanded, .. })) = (&held, tree.get(id)) {
            let body = StoredWorkspace { domain, name, color, expanded, trashed_at: None };
            held = self.revise(None, Envelope::own(id, "", now), &body)?.map(|first| Record { clock: 0, ..first });
        }
        let (parent, at) = (parent.unwrap_or_default(), held.as_ref().map_or(now, |held| held.at));
        // Storing the domain that it has inherited meanwhile would count as a move.
        let unmoved = held.as_ref().filter(|held| !parent.0.is_empty() && held.parent == parent.0);
        let domain = unmoved.and_then(Record::read::<StoredWorkspace>).map_or(domain, |stored| stored.domain);
        let body = StoredWorkspace { domain, name, color, expanded, trashed_at: None };
        records.push(self.revise(held, Envelope::own(id, &parent.0, at), &body)?.ok_or(ErrorCode::NotFound)?);
        self.write(records).await?;
        Ok(id.to_owned())
    }

    /// Hides the workspace and all that is in it. A later sweep deletes them.
    pub(crate) async fn delete_workspace(&self, id: &WorkspaceId, now: Millis) -> Result<(), Error> {
        if is_general(&id.0) {
            return Err(ErrorCode::BuiltIn.into());
        }
        let _turn = self.turn.lock().await;
        let (record, workspace) = self.load::<StoredWorkspace>(&id.0).await?.ok_or(ErrorCode::NotFound)?;
        let trashed_at = workspace.trashed_at.or(Some(now));
        Ok(self.write(vec![self.amend(record, &StoredWorkspace { trashed_at, ..workspace })]).await?)
    }

    pub(crate) async fn restore_workspace(&self, id: &WorkspaceId, now: Millis) -> Result<(), Error> {
        let _turn = self.turn.lock().await;
        let (record, workspace) = self.load::<StoredWorkspace>(&id.0).await?.ok_or(ErrorCode::NotFound)?;
        if workspace.trashed_at.is_some_and(|at| has_expired(at, now)) {
            return Err(ErrorCode::NotFound.into());
        }
        let revivals = record.revivals.saturating_add(u32::from(workspace.trashed_at.is_some()));
        let record = Record { revivals, ..record };
        Ok(self.write(vec![self.amend(record, &StoredWorkspace { trashed_at: None, ..workspace })]).await?)
    }
}
