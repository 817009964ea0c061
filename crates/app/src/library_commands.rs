//! The commands of the library's screen: browsing, editing, export and import.

use crate::{App, ClientId, Notice, Platform, Result};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use library::Import;
use protocol::{CommandError, ErrorCode, Event, LibraryCommand, LibraryEvent, UNDO_MS};
use std::rc::Rc;

/// How the keys of the ledger for programs begin, in the working state.
pub const PROGRAM_LEDGER_PREFIX: &str = "host-ledger:";
const MASKED_KEY: &str = "private-values-masked";

impl<P: Platform> App<P> {
    pub(crate) async fn handle_library_command(
        self: &Rc<Self>,
        client: ClientId,
        command: LibraryCommand,
    ) -> Result<Option<Event>> {
        if let LibraryCommand::ImportPart { data, first, last } = command {
            return Ok(Some(Event::Library(self.import_part(client, &data, first, last).await?)));
        }
        let is_deletion = matches!(command, LibraryCommand::DeleteWorkspace { .. });
        let (library, new_id, mut has_changed) = (self.library().await?, self.platform.random_id(), false);
        // An export's pieces go out as they are made, so that they are never all held at once.
        let mut emit = |event: LibraryEvent| match event {
            LibraryEvent::Overview(_) | LibraryEvent::Changed => {
                has_changed = true;
                self.clients.send_all(&Event::Library(event));
            }
            event => self.clients.send(client, &Event::Library(event)),
        };
        library.handle_command(command, self.now(), &new_id, &mut emit).await?;
        if has_changed {
            self.platform.notify(Notice::LibraryChanged);
            self.send_infos().await;
        }
        if is_deletion {
            self.close_trashed_conversations().await?;
        }
        Ok(None)
    }

    async fn close_trashed_conversations(self: &Rc<Self>) -> Result<()> {
        for window in self.clients.windows() {
            if let Some(id) = self.clients.conversation_in(window)
                && self.library().await?.info(&id).await?.is_none()
            {
                self.show(window, None, None).await?;
            }
        }
        self.spawn(async |app| {
            app.awake(app.platform.sleep(UNDO_MS as u32 + 1_000)).await;
            app.sweep().await;
        });
        Ok(())
    }

    async fn import_part(&self, client: ClientId, data: &str, first: bool, last: bool) -> Result<LibraryEvent> {
        let broken = |cause| CommandError::new(ErrorCode::BadImport, cause);
        let import = self.clients.replace_import(client, None);
        let import = if first { Some(Import::default()) } else { import };
        let mut import = import.ok_or_else(|| broken("The file's start did not arrive."))?;
        let mut bytes = BASE64_STANDARD.decode(data).map_err(|_| broken("A piece is not base64."))?;
        // A file of one piece may have been saved again in another encoding.
        if last && import.is_at_start() && str::from_utf8(&bytes).is_err() {
            bytes = self.platform.decode_text(&bytes).await.map_or(bytes, String::into_bytes);
        }
        let library = self.library().await?;
        let reply = library.import_part(&mut import, &bytes, last, self.now()).await?;
        if reply == LibraryEvent::NextPart {
            self.clients.replace_import(client, Some(import));
            return Ok(reply);
        }
        library.mask_private_values(&library.private_values().await?).await?;
        self.announce_workflows().await;
        self.announce_routines().await;
        self.platform.notify(Notice::ScriptsChanged);
        self.clients.send_all(&Event::Library(LibraryEvent::Overview(library.overview().await?)));
        self.announce_library_change().await;
        Ok(reply)
    }

    /// Masks, once, the private values that the first release stored.
    pub(crate) async fn mask_stored_values(self: &Rc<Self>) -> Result<()> {
        if self.store.text(MASKED_KEY).await?.is_some() {
            return Ok(());
        }
        self.mask_paused_batches().await?;
        let library = self.library().await?;
        let values = self.awake(library.private_values()).await?;
        // The records go last, since the values cannot be found again once those are masked.
        for (key, text) in self.store.entries(PROGRAM_LEDGER_PREFIX).await? {
            let Ok(mut entry) = serde_json::from_str::<serde_json::Value>(&text) else { continue };
            let before = entry.clone();
            values.mask(&mut entry);
            if entry != before {
                self.store.set_value(&key, Some(&entry)).await?;
            }
        }
        if self.awake(library.mask_private_values(&values)).await? {
            let _lock = self.command_lock.lock().await;
            for (_, window) in self.clients.open() {
                self.show(window, self.clients.conversation_in(window), None).await?;
            }
        }
        Ok(self.store.set_value(MASKED_KEY, Some(&"")).await?)
    }
}
