//! Full-text search: the records that have every word of a query, newest first.
//!
//! The work follows the number of hits on a page and not the size of the library, except where several common words
//! seldom meet.

mod index;
mod matches;
mod snippet;
mod terms;

pub(crate) use index::Searchable;
pub(crate) use index::words_of;
pub(crate) use terms::Terms;

use crate::conversations::is_listed;
use crate::tree::Tree;
use crate::{Conversation, Error, Library, Record, Store, StoreError};
use index::TITLE_MARK;
use matches::Matches;
use protocol::{ConversationId, Hit, HitKind, Mark, RunId};

const HITS_PER_PAGE: usize = 30;
/// The words that the last word of a query is completed to.
const MAX_COMPLETIONS: usize = 64;

impl<S: Store> Library<S> {
    /// A page of hits, and the cursor for the next page.
    pub(crate) async fn search(&self, query: &str, before: Option<Mark>) -> Result<(Vec<Hit>, Option<Mark>), Error> {
        let terms = Terms::parse(query)?;
        let mut hits = self.find(&terms, "", before, HITS_PER_PAGE + 1).await?;
        let has_more = hits.len() > HITS_PER_PAGE;
        hits.truncate(HITS_PER_PAGE);
        let more = hits.last().filter(|_| has_more).map(|last| Mark { at: last.at, id: last.id.clone() });
        Ok((hits, more))
    }

    pub(crate) async fn search_titles(&self, terms: &Terms, limit: usize) -> Result<Vec<Hit>, StoreError> {
        self.find(terms, TITLE_MARK, None, limit).await
    }

    /// `field` is put before each word, to choose among the words of the index.
    async fn find(
        &self,
        terms: &Terms,
        field: &str,
        before: Option<Mark>,
        limit: usize,
    ) -> Result<Vec<Hit>, StoreError> {
        let mut choices: Vec<Vec<String>> = terms
            .whole
            .iter()
            .map(|word| terms::forms(word).iter().map(|form| format!("{field}{form}")).collect())
            .collect();
        let mut must_read_text = false;
        if let Some(start) = &terms.start {
            let mut completions = self.store.words(&format!("{field}{start}"), MAX_COMPLETIONS + 1).await?;
            // A prefix with this many completions is common, so scanning the other words' matches finds it quickly.
            must_read_text = completions.len() > MAX_COMPLETIONS && !choices.is_empty();
            completions.truncate(MAX_COMPLETIONS);
            choices.extend((!must_read_text).then_some(completions));
        }
        let tree = self.tree().await?;
        let mut matches = Matches::new(&self.store, choices, before);
        let mut hits = Vec::new();
        while hits.len() < limit {
            let marks = matches.take(limit - hits.len()).await?;
            if marks.is_empty() {
                break;
            }
            let ids: Vec<&str> = marks.iter().map(|mark| mark.id.as_str()).collect();
            let records: Vec<Record> = self.store.get(&ids).await?.into_iter().flatten().collect();
            let parents: Vec<&str> = records.iter().map(|record| record.parent.as_str()).collect();
            let parents = self.store.get(&parents).await?;
            for (record, parent) in records.iter().zip(&parents) {
                let found =
                    crate::kinds::searchable(record).filter(|found| !must_read_text || terms.are_in(&found.text));
                hits.extend(found.and_then(|found| hit(record, parent.as_ref(), found, terms, &tree)));
            }
        }
        Ok(hits)
    }
}

/// `None` for what is temporary or in the trash.
fn hit(record: &Record, parent: Option<&Record>, found: Searchable, terms: &Terms, tree: &Tree) -> Option<Hit> {
    let Searchable { kind, title, text } = found;
    let conversation = match kind {
        HitKind::Conversation => Some(record),
        HitKind::Message | HitKind::Run | HitKind::Capture => Some(parent?),
        HitKind::Workspace if tree.is_trashed(&record.id) => return None,
        HitKind::Workspace | HitKind::Memory | HitKind::Prompt | HitKind::Agent => None,
        HitKind::Routine | HitKind::Workflow | HitKind::Script => None,
    };
    let conversation_title = match conversation {
        Some(conversation) => conversation.read::<Conversation>().filter(|_| is_listed(conversation, tree))?.title,
        None => String::new(),
    };
    Some(Hit {
        kind,
        id: record.id.clone(),
        conversation: conversation.map(|conversation| ConversationId(conversation.id.clone())),
        entry: matches!(kind, HitKind::Message | HitKind::Run).then(|| RunId(record.id.clone())),
        title: if title.is_empty() { conversation_title } else { title },
        snippet: snippet::around_first_match(&text, terms),
        at: record.at,
    })
}
