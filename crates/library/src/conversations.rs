//! Conversations: where they are kept, what they are called, and how they are listed.

use crate::error::{one_line, optional, required};
use crate::kinds::{Part, Rules, Searchable, Writing};
use crate::library::Envelope;
use crate::parts::{PLACE, TITLE};
use crate::tree::Tree;
use crate::{Body, Error, Library, Record, Store, StoreError};
use protocol::{
    ConversationId, ConversationInfo, ConversationSummary, Domain, ErrorCode, HitKind, Labelled, MAX_NAME_CHARS, Mark,
    Memory, Millis, Place, Recalled, RunState, Sources, WorkspaceId,
};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The parent of every temporary conversation. No record has this id.
pub(crate) const TEMPORARY: &str = "temporary";
const LIST_PAGE: usize = 50;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Conversation {
    pub title: String,
    /// Whether the user or a model chose the title.
    pub is_named: bool,
    /// How often the user has chosen it. In sync this keeps a model's later title or recap from undoing that.
    #[serde(skip_serializing_if = "crate::record::is_zero")]
    pub renames: u32,
    /// The state of the latest entry, so that a list needs no entries.
    pub last_state: RunState,
    pub recap: Option<Recap>,
    /// The ids of the memories that go into every prompt. Some may have been deleted since.
    pub pinned: Vec<String>,
    /// Where saving would put a temporary conversation.
    pub meant_for: Option<WorkspaceId>,
    /// The labels of the title and the recap, which are the record's.
    #[serde(skip)]
    pub sources: Sources,
}

/// The running summary of a conversation, up to and including one entry.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Recap {
    pub text: String,
    pub through: Mark,
}

impl Rules for Conversation {
    const PARTS: &[Part] = &[PLACE, TITLE, &["pinned"]];

    fn is_valid(&self, _: &Record) -> bool {
        optional(&self.title, MAX_NAME_CHARS).is_ok()
    }

    fn searchable(self, record: &Record) -> Option<Searchable> {
        (record.parent != TEMPORARY).then(|| Searchable::titled(HitKind::Conversation, self.title, ""))
    }

    fn writing(_: &Value) -> Option<Writing> {
        None
    }
}

impl Conversation {
    /// Drops the recap if it covers this entry, which is about to change or be deleted.
    pub(crate) fn forget(&mut self, entry: &Mark) {
        self.recap.take_if(|recap| *entry <= recap.through);
    }
}

pub(crate) fn title_of(text: &str) -> String {
    protocol::clip(&one_line(&privacy::written::masked(text)), MAX_NAME_CHARS)
}

/// Whether a conversation is in lists and searches.
pub(crate) fn is_listed(conversation: &Record, tree: &Tree) -> bool {
    conversation.parent != TEMPORARY && !tree.is_trashed(&conversation.parent)
}

fn summary(record: Record, tree: &Tree) -> Option<ConversationSummary> {
    let Conversation { title, last_state, .. } = record.read().filter(|_| is_listed(&record, tree))?;
    let workspace = tree.or_general(&record.parent).id;
    Some(ConversationSummary {
        id: ConversationId(record.id),
        title,
        updated_at: record.at,
        state: last_state,
        workspace,
    })
}

impl<S: Store> Library<S> {
    /// Where a conversation begun in `place` would go: General if the workspace is gone, and temporary if in Search.
    pub async fn settle(&self, place: &Place) -> Result<Place, StoreError> {
        let workspace = self.tree().await?.or_general(&place.workspace.0);
        Ok(Place { temporary: place.temporary || workspace.domain == Domain::Search, workspace: workspace.id })
    }

    /// Makes a conversation, unless it exists or existed.
    pub async fn begin(&self, id: &ConversationId, title: &str, place: &Place, now: Millis) -> Result<(), StoreError> {
        let _turn = self.turn.lock().await;
        if let [Some(_)] = self.held([id.0.as_str()]).await? {
            return Ok(());
        }
        let Place { workspace, temporary: is_temporary } = self.settle(place).await?;
        let conversation = Conversation {
            title: title_of(title),
            last_state: RunState::Done,
            meant_for: is_temporary.then(|| workspace.clone()),
            ..Conversation::default()
        };
        let parent = if is_temporary { TEMPORARY } else { workspace.0.as_str() };
        self.write(Vec::from_iter(self.revise(None, Envelope::own(&id.0, parent, now), &conversation)?)).await
    }

    /// `None` also while its workspace is deleted.
    pub async fn conversation(&self, id: &ConversationId) -> Result<Option<Conversation>, StoreError> {
        Ok(self.placed(id).await?.map(|(conversation, _)| conversation))
    }

    /// `None` also while its workspace is deleted.
    pub async fn info(&self, id: &ConversationId) -> Result<Option<ConversationInfo>, StoreError> {
        let Some((conversation, place)) = self.placed(id).await? else { return Ok(None) };
        let ids: Vec<&str> = conversation.pinned.iter().map(String::as_str).collect();
        let recalled = |record: Record| {
            record.read::<Memory>().map(|memory| Recalled { id: record.id, statement: memory.statement })
        };
        let pinned = self.store.get(&ids).await?.into_iter().flatten().filter_map(recalled).collect();
        Ok(Some(ConversationInfo { id: Some(id.clone()), title: conversation.title, place, pinned }))
    }

    /// All that are listed, the most recently changed first.
    pub async fn conversations(&self) -> Result<Vec<ConversationSummary>, StoreError> {
        let tree = self.tree().await?;
        Ok(self.all::<Conversation>(None).await?.into_iter().filter_map(|record| summary(record, &tree)).collect())
    }

    /// Takes a model's title, unless the conversation has been named already.
    pub async fn name(&self, id: &ConversationId, title: Labelled) -> Result<(), StoreError> {
        let _turn = self.turn.lock().await;
        let Some((mut record, conversation)) = self.load::<Conversation>(&id.0).await? else { return Ok(()) };
        let text = title_of(&title.value);
        if conversation.is_named || text.is_empty() {
            return Ok(());
        }
        record.sources.absorb(&title.sources);
        self.write(vec![self.amend(record, &Conversation { title: text, is_named: true, ..conversation })]).await
    }

    pub async fn set_recap(&self, id: &ConversationId, recap: Labelled<Recap>) -> Result<(), StoreError> {
        let _turn = self.turn.lock().await;
        let Some((mut record, conversation)) = self.load::<Conversation>(&id.0).await? else { return Ok(()) };
        // The entry may have been deleted while a model summarized it.
        let [through] = self.held([recap.value.through.id.as_str()]).await?;
        if through.is_some_and(|entry| !entry.is_live()) {
            return Ok(());
        }
        record.sources.absorb(&recap.sources);
        self.write(vec![self.amend(record, &Conversation { recap: Some(recap.value), ..conversation })]).await
    }

    /// A page of a list, and the cursor for the next page.
    pub(crate) async fn browse(
        &self,
        workspace: Option<&WorkspaceId>,
        mut before: Option<Mark>,
    ) -> Result<(Vec<ConversationSummary>, Option<Mark>), StoreError> {
        let tree = self.tree().await?;
        let parent = workspace.map(|id| id.0.as_str());
        let mut list = Vec::new();
        let mut is_at_end = parent.is_some_and(|id| tree.get(id).is_none());
        while !is_at_end && list.len() <= LIST_PAGE {
            let records = self.store.page(Conversation::KIND, parent, before.as_ref(), LIST_PAGE + 1).await?;
            is_at_end = records.len() <= LIST_PAGE;
            before = records.last().map(Record::mark);
            list.extend(records.into_iter().filter_map(|record| summary(record, &tree)));
        }
        let has_more = list.len() > LIST_PAGE;
        list.truncate(LIST_PAGE);
        let more = list.last().filter(|_| has_more).map(|last| Mark { at: last.updated_at, id: last.id.0.clone() });
        Ok((list, more))
    }

    pub(crate) async fn rename(&self, id: &ConversationId, title: &str) -> Result<(), Error> {
        let title = required(&one_line(title), MAX_NAME_CHARS)?;
        let _turn = self.turn.lock().await;
        let (record, conversation) = self.load::<Conversation>(&id.0).await?.ok_or(ErrorCode::NotFound)?;
        let renames = conversation.renames.saturating_add(1);
        let renamed = Conversation { title, is_named: true, renames, ..conversation };
        Ok(self.write(vec![self.amend(record, &renamed)]).await?)
    }

    pub(crate) async fn move_conversation(&self, id: &ConversationId, workspace: WorkspaceId) -> Result<(), Error> {
        let _turn = self.turn.lock().await;
        let (record, conversation) = self.load::<Conversation>(&id.0).await?.ok_or(ErrorCode::NotFound)?;
        self.tree().await?.get(&workspace.0).ok_or(ErrorCode::NotFound)?;
        // A temporary conversation's records are written again so that they get indexed for search.
        let mut records = if record.parent == TEMPORARY { self.contents(&id.0).await? } else { Vec::new() };
        records.retain(|record| !record.is_newer());
        let moved = self.relocate(record, workspace.0);
        records.push(self.amend(moved, &Conversation { meant_for: None, ..conversation }));
        Ok(self.write(records).await?)
    }

    pub(crate) async fn pin(&self, id: &ConversationId, memory: String, is_pinned: bool) -> Result<(), Error> {
        let _turn = self.turn.lock().await;
        let (record, mut conversation) = self.load::<Conversation>(&id.0).await?.ok_or(ErrorCode::NotFound)?;
        conversation.pinned.retain(|other| *other != memory);
        if is_pinned {
            self.read::<Memory>(&memory).await?.ok_or(ErrorCode::NotFound)?;
            conversation.pinned.push(memory);
        }
        Ok(self.write(vec![self.amend(record, &conversation)]).await?)
    }

    async fn placed(&self, id: &ConversationId) -> Result<Option<(Conversation, Place)>, StoreError> {
        let [Some(record)] = self.held([id.0.as_str()]).await? else { return Ok(None) };
        let tree = self.tree().await?;
        let conversation = record.read::<Conversation>().filter(|_| !tree.is_trashed(&record.parent));
        Ok(conversation.map(|conversation| {
            let temporary = record.parent == TEMPORARY;
            let meant_for = conversation.meant_for.as_ref().filter(|_| temporary);
            let workspace = tree.or_general(meant_for.map_or(record.parent.as_str(), |id| id.0.as_str())).id;
            (Conversation { sources: record.sources.clone(), ..conversation }, Place { workspace, temporary })
        }))
    }
}
