//! Carries out a view's commands.

use crate::{Error, Library, Store, StoreError};
use protocol::{Agent, ErrorCode, LibraryCommand, LibraryEvent, LibraryOverview, Memory, Millis};

/// What views have to reload after a change.
#[derive(Clone, Copy, PartialEq)]
enum Stale {
    Overview,
    Lists,
    Both,
}

impl<S: Store> Library<S> {
    pub async fn overview(&self) -> Result<LibraryOverview, StoreError> {
        let (tree, prompts, agents) = futures::try_join!(self.tree(), self.prompts(), self.agents())?;
        Ok(LibraryOverview { workspaces: tree.workspaces(), prompts, agents, deleted: tree.deleted() })
    }

    /// Emits the replies, and after a change `LibraryOverview` or `Changed`, which are meant for every view. `new_id` is for
    /// the record that the command may make. The parts of an import go to [`Self::import_part`].
    pub async fn handle_command(
        &self,
        command: LibraryCommand,
        now: Millis,
        new_id: &str,
        emit: &mut impl FnMut(LibraryEvent),
    ) -> Result<(), Error> {
        let reply = match command {
            LibraryCommand::Browse { workspace, before } => {
                let (list, more) = self.browse(workspace.as_ref(), before.clone()).await?;
                LibraryEvent::Listing { workspace, before, list, more }
            }
            LibraryCommand::Search { query, before } => {
                let (hits, more) = self.search(&query, before.clone()).await?;
                LibraryEvent::Found { query, before, hits, more }
            }
            LibraryCommand::ListMemories { query } => {
                let (list, total) = self.list_memories(&query).await?;
                LibraryEvent::Memories { query, list, total }
            }
            LibraryCommand::Suggest { query } => {
                let list = self.suggest(&query).await?;
                LibraryEvent::Suggestions { query, list }
            }
            LibraryCommand::Export => return Ok(self.export(emit).await?),
            LibraryCommand::ExportConversation { conversation } => {
                return self.export_conversation(&conversation, emit).await;
            }
            command => {
                let added = adds(&command);
                let (saved, stale) = self.change(command, now, new_id).await?;
                // A view is told of a record only after it has the `LibraryOverview` that lists it.
                if stale != Stale::Lists {
                    let overview = self.overview().await?;
                    emit(LibraryEvent::Overview(overview));
                }
                if let Some(id) = saved {
                    emit(LibraryEvent::Saved { id, added });
                }
                if stale == Stale::Overview {
                    return Ok(());
                }
                LibraryEvent::Changed
            }
        };
        emit(reply);
        Ok(())
    }

    /// Gives the id of the record that was made or changed, unless the command deletes.
    async fn change(
        &self,
        command: LibraryCommand,
        now: Millis,
        new_id: &str,
    ) -> Result<(Option<String>, Stale), Error> {
        Ok(match command {
            LibraryCommand::SaveWorkspace { workspace } => {
                (Some(self.save_workspace(workspace, new_id, now).await?), Stale::Overview)
            }
            LibraryCommand::DeleteWorkspace { id } => {
                self.delete_workspace(&id, now).await?;
                (None, Stale::Both)
            }
            LibraryCommand::RestoreWorkspace { id } => {
                self.restore_workspace(&id, now).await?;
                (Some(id.0), Stale::Both)
            }
            LibraryCommand::RenameConversation { conversation, title } => {
                self.rename(&conversation, &title).await?;
                (Some(conversation.0), Stale::Lists)
            }
            LibraryCommand::MoveConversation { conversation, workspace } => {
                self.move_conversation(&conversation, workspace).await?;
                (Some(conversation.0), Stale::Lists)
            }
            LibraryCommand::Pin { conversation, memory, pinned } => {
                self.pin(&conversation, memory, pinned).await?;
                (Some(conversation.0), Stale::Lists)
            }
            LibraryCommand::SaveMemory { memory } => (Some(self.save_memory(memory, new_id, now).await?), Stale::Lists),
            LibraryCommand::DeleteMemory { id } => {
                self.delete_item::<Memory>(&id).await?;
                (None, Stale::Lists)
            }
            LibraryCommand::SavePrompt { prompt } => {
                (Some(self.save_prompt(prompt, new_id, now).await?), Stale::Overview)
            }
            LibraryCommand::DeletePrompt { id } => {
                self.delete_prompt(&id).await?;
                (None, Stale::Overview)
            }
            LibraryCommand::SaveAgent { agent } => (Some(self.save_agent(agent, new_id, now).await?), Stale::Overview),
            LibraryCommand::DeleteAgent { id } => {
                self.delete_item::<Agent>(&id).await?;
                (None, Stale::Overview)
            }
            LibraryCommand::ImportPart { .. } => {
                return Err(Error::Refused(ErrorCode::BadCommand, "A file is imported by itself.".to_owned()));
            }
            LibraryCommand::Browse { .. }
            | LibraryCommand::Search { .. }
            | LibraryCommand::ListMemories { .. }
            | LibraryCommand::Suggest { .. }
            | LibraryCommand::Export
            | LibraryCommand::ExportConversation { .. } => unreachable!("the caller handles these"),
        })
    }
}

fn adds(command: &LibraryCommand) -> bool {
    match command {
        LibraryCommand::SaveWorkspace { workspace } => workspace.id.0.is_empty(),
        LibraryCommand::SaveMemory { memory } => memory.id.is_empty(),
        LibraryCommand::SavePrompt { prompt } => prompt.id.is_empty(),
        LibraryCommand::SaveAgent { agent } => agent.id.is_empty(),
        _ => false,
    }
}
