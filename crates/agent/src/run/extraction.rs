//! Collects rows into a table that stays outside the prompts.
//!
//! Where the page has a table or repeated cards, code copies the cells. A model maps the columns, unless the headers
//! do, and picks rows if the task sets a condition. From any other page a model copies the rows, part by part.

use super::replies::summary;
use super::{Context, Intent, ModelRequest, Phase, Prompt, Reply, Run};
use crate::action::{self, ExtractorReply};
use crate::page::{Page, PageTable, digest};
use crate::table::{Mapping, Offer, Origins, Query, Reading, SourceRow};
use crate::view::line;
use crate::{prompt, text_parts};
use protocol::{ActionError, ActionErrorKind, Purpose, Table, Verb, clip};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use text::{tokens, words};

const MAX_PARTS: usize = 200;
/// The cloud takes this many parts in one call.
const CLOUD_PARTS: usize = 8;
const ROWS_IN_PART: usize = 12;
const CONDITIONS: &str = "only under over above below less more fewer than cheaper least most where whose which that except \
    without not no top first last between before after since from with are is";
const FOLLOW_UPS: &str = "add append extend also too more next rest remaining continue again anade agrega ajoute \
    hinzu nachste siguiente suivante";

/// One extraction from a page, in progress.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Collection {
    query: String,
    columns: Vec<String>,
    /// No row is left out, whatever the task says.
    takes_all: bool,
    stage: Stage,
    next_part: usize,
    /// The digest of the text that is being extracted from. If it changes, the extraction starts over.
    subject: u64,
    copied: Vec<Vec<String>>,
    /// The indexes of the rows that the model has picked.
    picked: Vec<usize>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Stage {
    #[default]
    Mapping,
    Picking,
    Copying,
}

/// What a run knows of its table beyond the cells.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Collected {
    origins: Origins,
    /// The columns that were last mapped, their mapping, and whether rows are to be picked. It serves later pages too.
    mapped: Option<(Vec<String>, Mapping, bool)>,
    /// The table of the run before, which a follow-up may extend.
    earlier: Option<Table>,
}

impl Collected {
    pub fn after(previous: &Run) -> Self {
        let earlier = previous.view.table.clone().or(previous.collected.earlier.clone());
        Self { origins: previous.collected.origins.clone(), mapped: None, earlier }
    }
}

impl Run {
    pub fn depth_of_look(&self) -> super::Depth {
        match self.phase {
            Phase::Look(Intent::Collect(_)) => super::Depth::WithTables,
            _ if self.controller.replay().is_some_and(|replay| replay.needs_only_markup()) => super::Depth::Markup,
            _ => super::Depth::Whole,
        }
    }

    pub(super) fn collect(&mut self, query: String, wanted: Vec<String>, takes_all: bool) {
        let mut columns = Vec::new();
        for column in wanted.iter().map(|column| line::plain(column, 60)) {
            if !columns.contains(&column) {
                columns.push(column);
            }
        }
        self.phase = Phase::Look(Intent::Collect(Collection {
            query: clip(&query, 200),
            columns,
            takes_all,
            ..Collection::default()
        }));
    }

    /// The run's own table, or else that of the run before.
    pub(super) fn table(&self) -> Option<&Table> {
        self.view.table.as_ref().or(self.collected.earlier.as_ref())
    }

    pub(super) fn query(&mut self, query: &Query, context: &Context<'_>) {
        self.batch.clear();
        let step = summary(Verb::Query, "", &query.to_string());
        let answer =
            self.table().ok_or_else(|| "there is no table yet".to_owned()).and_then(|table| query.answer(table));
        match answer {
            Ok(answer) => {
                let lines: Vec<_> = answer.lines().map(|own| line::text(own, 300)).collect();
                self.memory.reading = lines.join("\n");
                self.memory.note(&lines[..lines.len().min(2)].join(" "));
                self.record_passive_step(step, "", "the result is below", context);
            }
            Err(why) => self.fail_action(step, "", ActionError::new(ActionErrorKind::Failed, why), context),
        }
    }

    /// The line that tells a model of the table.
    pub(super) fn table_status(&self) -> Option<String> {
        let Table { columns, rows, notes } = self.table()?;
        let notes: String = notes.iter().map(|note| format!(" {note}")).collect();
        Some(format!("The user's table has {} rows so far, with the columns {}.{notes}", rows.len(), json!(columns)))
    }

    /// Takes the next step on the observed page: a model call, or the end of the extraction.
    pub(super) fn collect_on(&mut self, mut collection: Collection, context: &Context<'_>) {
        let page = self.page();
        if collection.columns.is_empty() {
            collection.columns = self.view.table.as_ref().map(|table| table.columns.clone()).unwrap_or_default();
        }
        if collection.stage == Stage::Mapping {
            let by_headers = || Mapping::by_headers(&page.tables, &collection.columns);
            if self.mapped(&collection, &page).is_none() && !self.may_set_condition(&collection) {
                self.collected.mapped = by_headers().map(|mapping| (collection.columns.clone(), mapping, false));
            }
            collection.stage = match self.mapped(&collection, &page) {
                Some(_) => Stage::Picking,
                None if Offer::of(&page.tables).is_empty() => Stage::Copying,
                None => Stage::Mapping,
            };
        }
        let mapped = self.mapped(&collection, &page).filter(|_| collection.stage == Stage::Picking);
        self.observation.parts = match (collection.stage, &mapped) {
            (Stage::Mapping, _) => return self.phase = Phase::Think(Intent::Collect(collection)),
            (_, Some((table, _, true))) => numbered_rows(table),
            (_, Some(_)) => Vec::new(),
            (_, None) => text_parts::parts(&page, "", wants_addresses(&collection.columns)),
        };
        let subject = digest(&self.observation.parts);
        if std::mem::replace(&mut collection.subject, subject) != subject {
            (collection.next_part, collection.copied, collection.picked) = Default::default();
        }
        collection.stage = if mapped.is_some() { Stage::Picking } else { Stage::Copying };
        self.extract_from_text(collection, context);
    }

    fn extract_from_text(&mut self, collection: Collection, context: &Context<'_>) {
        if collection.next_part < self.observation.parts.len().min(MAX_PARTS) {
            self.phase = Phase::Think(Intent::Collect(collection));
            return;
        }
        let (page, parts) = (self.page(), std::mem::take(&mut self.observation.parts).len());
        let mut reading = match self.mapped(&collection, &page).filter(|_| collection.stage == Stage::Picking) {
            Some((table, fields, picks)) => copy_cells(&page, table, &fields, picks, &collection),
            None => copied_by_model(&page, &collection),
        };
        if collection.next_part < parts {
            let share = 100 * collection.next_part / parts;
            reading.notes.push(format!("A page was over the limit for a model, which read the first {share}% of it."));
        }
        let mut table = self.table_for(&reading, &collection.columns);
        let added = self.collected.origins.merge(&mut table, &collection.columns, reading);
        self.view.table = Some(table).filter(|table| !table.rows.is_empty());
        self.paging.iter_mut().for_each(|paging| paging.gave_nothing = added == 0);
        self.note_rows_copied(context);
        let step = summary(Verb::Read, "", &collection.columns.join(", "));
        self.record_passive_step(step, "", &format!("the page gave {added} new rows"), context);
    }

    /// The run's table, the earlier one if this run follows it up, or else a new one.
    fn table_for(&mut self, reading: &Reading, columns: &[String]) -> Table {
        let is_follow_up = words::of(&self.view.task).iter().any(|word| words::is_in(FOLLOW_UPS, word));
        let continues = |earlier: &Table| {
            let is_held = |column: &String| earlier.columns.iter().any(|held| words::fold(held) == words::fold(column));
            is_follow_up && (columns.iter().any(is_held) || self.collected.origins.knows(reading))
        };
        let earlier = self.collected.earlier.clone().filter(continues);
        self.collected.earlier = None;
        self.view.table.take().or(earlier).unwrap_or_else(|| {
            self.collected.origins = Origins::default();
            Table::default()
        })
    }

    fn mapped<'a>(&self, collection: &Collection, page: &'a Page) -> Option<(&'a PageTable, Vec<Option<usize>>, bool)> {
        let (_, mapping, picks) =
            self.collected.mapped.as_ref().filter(|(columns, ..)| *columns == collection.columns)?;
        mapping.apply(&page.tables).map(|(table, fields)| (table, fields, *picks && !collection.takes_all))
    }

    /// Without any such word, all rows are wanted, whatever a model says.
    fn may_set_condition(&self, collection: &Collection) -> bool {
        let said = format!("{} {}", self.view.task, collection.query);
        let is_conditional = |word: &String| words::is_in(CONDITIONS, word);
        let (all, is_sign) = (words::of(&said), said.contains(['<', '>']));
        let is_english = words::is_english(&said) || all.iter().any(|word| words::is_in("the every each", word));
        !collection.takes_all && (!is_english || is_sign || all.iter().any(is_conditional))
    }

    pub(super) fn extraction(&self, collection: &Collection, context: &Context<'_>) -> ModelRequest {
        let Collection { query, columns, stage, next_part, .. } = collection;
        let draft = |count: usize| {
            let parts: Vec<_> =
                self.observation.parts.iter().skip(*next_part).take(count).map(String::as_str).collect();
            let (text, order, schema) = match stage {
                Stage::Mapping => {
                    let offer = Offer::of(&self.page().tables);
                    let order = format!("Give a field's number for each of these columns: {}", json!(columns));
                    (offer.text.trim_end().to_owned(), order, offer.schema(columns))
                }
                Stage::Picking => {
                    let keep = json!({"type": "array", "items": {"type": "integer"}, "maxItems": ROWS_IN_PART * count});
                    let schema = json!({"type": "object", "properties": {"keep": keep}, "required": ["keep"], "additionalProperties": false});
                    (parts.join("\n"), "Which rows does the task ask for?".to_owned(), schema)
                }
                Stage::Copying => {
                    (parts.join("\n"), "Copy the rows.".to_owned(), action::extractor_schema(columns.len(), count))
                }
            };
            let opening = format!(
                "Task: {}\n<<<{}\nWanted: {}\nColumns: {}\nText:\n",
                tokens::clip(&self.view.task, 400),
                context.nonce,
                line::quoted(query, 200),
                json!(columns),
            );
            Prompt { text: prompt::whole(&opening, &text, context.nonce, &order), schema }
        };
        ModelRequest {
            purpose: Purpose::Extract,
            system: match stage {
                Stage::Mapping => prompt::MAPPER,
                Stage::Picking => prompt::SELECTOR,
                Stage::Copying => prompt::EXTRACTOR,
            }
            .into(),
            is_small: false,
            drafts: vec![draft(1)],
            cloud_draft: context.has_cloud.then(|| draft(CLOUD_PARTS)),
            image: None,
            sources: self.view.sources.clone(),
            escalate: false,
            reply_tokens: 3 * text_parts::PART_TOKENS as u32,
        }
    }

    pub(super) fn extracted(
        &mut self,
        mut collection: Collection,
        reply: &Reply,
        context: &Context<'_>,
    ) -> serde_json::Result<()> {
        let (page, count) = (self.page(), if reply.to_cloud_draft { CLOUD_PARTS } else { 1 });
        let json: Value = serde_json::from_str(&reply.json)?;
        match collection.stage {
            Stage::Mapping => {
                let mapping = Mapping::by_headers(&page.tables, &collection.columns)
                    .or_else(|| Offer::of(&page.tables).mapping(&page.tables, &collection.columns, &json["fields"]));
                let picks = json["every_row"] == false && self.may_set_condition(&collection);
                collection.stage = if mapping.is_some() { Stage::Picking } else { Stage::Copying };
                self.collected.mapped = mapping.map(|mapping| (collection.columns.clone(), mapping, picks));
                self.collect_on(collection, context);
                return Ok(());
            }
            Stage::Picking => {
                let numbers = json["keep"].as_array().into_iter().flatten().filter_map(Value::as_u64);
                let shown = collection.next_part * ROWS_IN_PART..(collection.next_part + count) * ROWS_IN_PART;
                collection
                    .picked
                    .extend(numbers.filter_map(|it| (it as usize).checked_sub(1)).filter(|at| shown.contains(at)));
            }
            Stage::Copying => {
                for mut row in ExtractorReply::deserialize(json)?.rows {
                    row.resize(collection.columns.len(), String::new());
                    row.iter_mut().for_each(|cell| *cell = cell.trim().to_owned());
                    if row != collection.columns && row.iter().any(|cell| !cell.is_empty()) {
                        collection.copied.push(row);
                    }
                }
            }
        }
        collection.next_part += count;
        self.extract_from_text(collection, context);
        Ok(())
    }
}

fn wants_addresses(columns: &[String]) -> bool {
    words::of(&columns.join(" ")).iter().any(|word| words::is_in("url link href enlace lien", word))
}

/// The rows in parts, for a model to pick from.
fn numbered_rows(table: &PageTable) -> Vec<String> {
    let row = |(at, row): (usize, &crate::table::Row)| {
        let filled = table.fields.iter().zip(&row.cells).filter(|(_, cell)| !cell.is_empty());
        let cells: Vec<_> = filled.map(|(field, cell)| format!("{}: {}", field.name, clip(cell, 80))).collect();
        format!("{}. {}", at + 1, tokens::clip(&line::plain(&cells.join("; "), 1_000), 140))
    };
    let lines: Vec<_> = table.rows.iter().enumerate().map(row).collect();
    lines.chunks(ROWS_IN_PART).map(|part| part.join("\n")).collect()
}

fn copy_cells(
    page: &Page,
    table: &PageTable,
    fields: &[Option<usize>],
    picks: bool,
    collection: &Collection,
) -> Reading {
    let document = &page.documents[table.document];
    // So that rows from several sites can be compared.
    let is_site_column = |column: &str| words::is_in("site source shop", &words::fold(column));
    let site = privacy::Site::of_address(&document.url).map(|site| site.to_string()).unwrap_or_default();
    let row = |(at, row): (usize, &crate::table::Row)| {
        let cell = |(column, field): (&String, &Option<usize>)| match field {
            None if is_site_column(column) => site.clone(),
            _ => field.and_then(|field| row.cells.get(field).cloned()).unwrap_or_default(),
        };
        let is_wanted = !picks || collection.picked.contains(&at);
        // Fields come and go as a list grows, so only the filled cells count.
        let text = digest(&row.cells.iter().filter(|cell| !cell.is_empty()).collect::<Vec<_>>());
        SourceRow {
            id: (text, digest(&(&document.id, row.node))),
            cells: is_wanted.then(|| collection.columns.iter().zip(fields).map(cell).collect()),
        }
    };
    let missing =
        collection.columns.iter().zip(fields).filter(|(column, field)| field.is_none() && !is_site_column(column));
    let mut notes: Vec<_> =
        missing.map(|(column, _)| format!("Nothing on the page was found for “{column}”.")).collect();
    notes.extend((table.cut_cells > 0).then(|| format!("Overlong cells are cut short in {} rows.", table.cut_cells)));
    notes.extend(picks.then(|| "A model chose which rows meet the task’s condition, and may have erred.".to_owned()));
    let rows = table.rows.iter().enumerate().map(row).collect();
    Reading { place: digest(&(&document.url, &table.title)), rows, total: table.total, notes }
}

/// A model's rows have no elements, so each is known by the page's text and its own number.
fn copied_by_model(page: &Page, collection: &Collection) -> Reading {
    let text = digest(&text_parts::parts(page, "", false));
    let row =
        |(at, cells): (usize, &Vec<String>)| SourceRow { id: (digest(&(text, at)), 0), cells: Some(cells.clone()) };
    let notes = Vec::from_iter(page.partial.then(|| "A page was too large to be read whole.".to_owned()));
    Reading { place: digest(&page.url), rows: collection.copied.iter().enumerate().map(row).collect(), total: 0, notes }
}
