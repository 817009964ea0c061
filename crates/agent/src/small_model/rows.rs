//! The rows, cards and list items of a page, and which of them the task names.

use super::forms::{self, Kind};
use super::task::{Literal, Task};
use super::values::holds;
use super::vocabulary::{self, is_in, is_same};
use super::{Situation, tables};
use crate::page::{Item, Page};
use std::collections::BTreeSet;
use text::words;

/// A list of fewer rows than this may be a menu of sections, whose links the task need not name.
const MENU_ROWS: usize = 5;
const MAX_CARD_CONTROLS: usize = 12;
/// These describe an item without saying which.
const VAGUE: &str = "old new next last first other same whole little big usual spare current latest upcoming";

#[derive(Debug, Default)]
pub struct Rows {
    pub all: Vec<Row>,
    pub has_named: bool,
    /// The row of each item of the page.
    of_item: Vec<Option<usize>>,
}

#[derive(Debug, Default)]
pub struct Row {
    /// The indices of its items.
    pub items: std::ops::Range<usize>,
    pub text: String,
    /// Rows of one table or list share this.
    pub list: usize,
    pub standing: Standing,
    list_length: usize,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Standing {
    Named,
    /// The task names another row of its list.
    Passed,
    /// The task names no row of its list.
    #[default]
    Unnamed,
}

impl Rows {
    pub fn new(situation: Situation<'_>) -> Self {
        let Situation { task, page, .. } = situation;
        let mut all = find(page);
        let page_words: BTreeSet<_> = page
            .items
            .iter()
            .filter(|item| !task.is_echoed_by(&item.name))
            .flat_map(|item| words::of(item.caption()))
            .collect();
        let is_absent =
            |literal: &Literal| is_in("from by of about", &literal.after) && !situation.shows(&literal.text);
        let lacks_name = task.literals.iter().any(is_absent);
        let lacks_subject = situation.unmet().any(|literal| {
            task.clauses[literal.clause].is_order()
                && literal.after == "the"
                && !task.creates()
                && !situation.offers(&literal.text)
                && !task.text.contains(&format!("to the {}", literal.text))
        });
        let longest = all.chunk_by(|a, b| a.list == b.list).map(<[Row]>::len).max().unwrap_or(0);
        for list in all.chunk_by_mut(|a, b| a.list == b.list) {
            let mut named = named_in(list, task, page, &page_words);
            // While the name that the task gives is missing, an incidental word match must not select a row instead.
            named.retain(|at| {
                !lacks_subject || task.literals.iter().any(|literal| is_whole_in(&list[*at].text, literal, task))
            });
            if let Some(spared) = task.exception() {
                let spared = named_in(list, &spared, page, &page_words);
                // If the exception matches no row, the task was misread, and no row is safe to change.
                let is_meant = |at: &usize| !spared.is_empty() && !spared.contains(at);
                named = (0..list.len()).filter(is_meant).collect();
            }
            let among = if named.is_empty() && list.len() == longest && !lacks_name {
                (0..list.len()).collect()
            } else {
                named.clone()
            };
            let by_place = |place: isize| {
                among
                    .get(place.rem_euclid(among.len().max(1) as isize) as usize)
                    .filter(|_| place < among.len() as isize)
            };
            if let Some(&pointed) = task.ordinal().and_then(by_place) {
                named = vec![pointed];
            } else if let Some(extreme) = tables::extreme(task, page, list, &among) {
                named = vec![extreme];
            }
            let list_length = list.len();
            for (at, row) in list.iter_mut().enumerate() {
                let other = if named.is_empty() { Standing::Unnamed } else { Standing::Passed };
                (row.standing, row.list_length) =
                    (if named.contains(&at) { Standing::Named } else { other }, list_length);
            }
        }
        let mut of_item = vec![None; page.items.len()];
        all.iter().enumerate().for_each(|(index, row)| of_item[row.items.clone()].fill(Some(index)));
        Self { has_named: all.iter().any(|row| row.standing == Standing::Named), all, of_item }
    }

    pub fn of(&self, item: usize) -> Option<&Row> {
        self.of_item[item].map(|row| &self.all[row])
    }

    pub fn named(&self) -> impl Iterator<Item = &Row> {
        self.all.iter().filter(|row| row.standing == Standing::Named)
    }

    pub fn is_named(&self, item: usize) -> bool {
        self.of(item).is_some_and(|row| row.standing == Standing::Named)
    }

    /// Whether a list has the control that the task calls for in each row, and the task names none of those rows.
    pub fn lack_the_item(&self, situation: Situation<'_>) -> bool {
        let Situation { task, page, .. } = situation;
        let is_called_for = |(at, item): &(usize, &Item)| {
            !item.row.is_empty() && self.of(*at).is_some() && situation.is_asked_effect(item.caption())
        };
        let mut called_for = page.items.iter().enumerate().filter(is_called_for).peekable();
        called_for.peek().is_some() && called_for.all(|(at, item)| self.rules_out(at, item, task, page))
    }

    /// Whether the task is about all rows: it says so, and has no word that could be meant to pick some out.
    pub fn means_every_row(&self, task: &Task, page: &Page) -> bool {
        let nouns = vocabulary::telling(&task.text)
            .into_iter()
            .filter(|word| !vocabulary::is_verb(word) && !is_in(vocabulary::EVERY, word));
        let is_on_page = |noun: &String| words::of(&page.title).iter().any(|own| is_same(own, noun));
        task.says(vocabulary::EVERY)
            && !self.has_named
            && task.literals.is_empty()
            && task.exception().is_none()
            && nouns.filter(|noun| !is_on_page(noun)).count() <= 1
    }

    /// Whether a control belongs to a row that the task is not about.
    pub fn rules_out(&self, at: usize, item: &Item, task: &Task, page: &Page) -> bool {
        let Some(row) = self.of(at) else { return false };
        if row.list_length == 1 {
            let is_final = vocabulary::Effect::of_label(item.caption()).is_some_and(vocabulary::Effect::is_final);
            return is_final
                && item.listed
                && row.standing == Standing::Unnamed
                && !task.says("this it that everything all");
        }
        let is_in_table = page.items[row.items.start].role == "row";
        let is_link = item.role == "link" && vocabulary::Effect::of_label(item.caption()).is_none();
        let is_field = matches!(Kind::of(item), Some(Kind::Field | Kind::Dropdown));
        // A control with a name of its own says itself what it acts on, and so does a field of a form.
        let has_twin_in_named_row = row.standing == Standing::Passed && !item.name.is_empty();
        let is_rows_button = item.role == "button" && (item.listed || names_its_row(item, row, page));
        let stands_alone = match item.row.is_empty() {
            true => {
                Kind::of(item).is_some_and(Kind::is_set)
                    && (is_field || !item.listed || item.role == "radio" || task.relates_to(item.caption()))
                    || !(is_in_table || is_rows_button)
            }
            false => is_field && !item.listed && !has_twin_in_named_row,
        };
        if item.row.is_empty()
            && !is_link
            && vocabulary::telling(item.caption()).len() > 1
            && task.names(item.caption())
        {
            return false;
        }
        match row.standing {
            Standing::Named => false,
            _ if task.says(vocabulary::EVERY)
                && row.standing == Standing::Unnamed
                && self.means_every_row(task, page) =>
            {
                false
            }
            Standing::Passed => !stands_alone || ((is_link || item.role == "clickable") && !task.names(item.caption())),
            Standing::Unnamed if is_link => row.list_length >= MENU_ROWS && is_in_table && task.changes_something(),
            Standing::Unnamed => {
                !stands_alone
                    && !task.literals.iter().any(|literal| literal.is_quoted && literal.text == item.caption())
            }
        }
    }
}

/// Whether a control's label repeats its row's text, as "Options for Fern" does.
fn names_its_row(item: &Item, row: &Row, page: &Page) -> bool {
    let mut texts = page.items[row.items.clone()].iter().filter(|other| !other.is_control() && other.name.len() > 2);
    texts.any(|text| item.name.contains(&text.name))
}

fn find(page: &Page) -> Vec<Row> {
    let items = &page.items;
    let (mut rows, mut list) = (Vec::<Row>::new(), 0);
    let mut at = 0;
    while at < items.len() {
        let item = &items[at];
        let own_controls = items[at + 1..].iter().take_while(|next| next.role != "row");
        let span = match item.role.as_str() {
            "row" => own_controls
                .filter_map(|next| next.span)
                .find(|span| span.0 == item.place)
                .or(Some((item.place, item.place))),
            _ => item.span.filter(|_| item.listed || !item.row.is_empty()),
        };
        let Some((first, last)) = span.filter(|_| !item.covered && !forms::is_site_boilerplate(item)) else {
            at += 1;
            continue;
        };
        let is_inside = |other: &&Item| other.document == item.document && (first..=last).contains(&other.place);
        // A control whose duplicate is in a menu can span a whole list, which then is not a row.
        let inside = items[at..].iter().take_while(is_inside).filter(|other| other.is_control());
        if !item.listed && item.role != "row" && inside.count() > MAX_CARD_CONTROLS {
            at += 1;
            continue;
        }
        let floor = rows.last().map_or(0, |row| row.items.end);
        let start =
            if item.role == "row" { at } else { at - items[floor..at].iter().rev().take_while(is_inside).count() };
        at += 1 + items[at + 1..].iter().take_while(is_inside).count();
        let previous = rows.last().map(|row| &items[row.items.start]);
        let is_apart =
            previous.is_some_and(|previous| previous.cells.len() != item.cells.len() || previous.front != item.front);
        list +=
            usize::from(item.header || is_apart || items[floor..start].iter().any(|between| between.role == "heading"));
        if item.header {
            continue;
        }
        let labels = items[start..at].iter().filter(|own| !own.is_control() || own.row.is_empty()).map(Item::caption);
        let text = if item.role == "row" {
            item.name.clone()
        } else {
            labels.chain([&*item.row]).collect::<Vec<_>>().join(" | ")
        };
        rows.push(Row { items: start..at, text, list, ..Row::default() });
    }
    rows
}

/// The rows of one list that the task names. A row loses to one that has all of its matches and more.
fn named_in(list: &[Row], task: &Task, page: &Page, page_words: &BTreeSet<String>) -> Vec<usize> {
    let in_literals: BTreeSet<_> = task.literals.iter().flat_map(|literal| words::of(&literal.text)).collect();
    let is_verb = |word: &String| vocabulary::is_verb(word) && task.clauses.iter().any(|clause| clause.verb == *word);
    let mut loose = vocabulary::telling(&task.text);
    loose.retain(|word| !in_literals.contains(word) && !is_verb(word));
    let is_forwarding = task.effects().iter().any(|effect| effect.takes_text());
    let is_new_value = |literal: &Literal| match super::values::number(&literal.text) {
        Some(_) => !literal.is_quoted && (is_in("to at it", &literal.after) || task.creates()),
        None => {
            is_forwarding
                && match task.literals.iter().find(|other| other.after == "from" || other.is_owner) {
                    Some(sender) => !literal.is_quoted && sender.text != literal.text,
                    None => {
                        literal.after == "to"
                            && task.literals.iter().any(|other| !other.is_quoted && other.after != "to")
                    }
                }
        }
    };
    let matches = |row: &Row| {
        let own = words::of(&row.text);
        // The small number in "we need 6" is a quantity.
        let is_new_value = |literal: &Literal| {
            is_new_value(literal)
                || (literal.text.len() == 1
                    && !literal.is_quoted
                    && is_in("like than want need of only just", &literal.after))
        };
        let literals =
            task.literals.iter().filter(|literal| !is_new_value(literal) && is_whole_in(&row.text, literal, task));
        let has = |word: &&String| {
            own.iter().any(|held| {
                is_same(held, word)
                    || (!task.changes_something() && word.len() > 5 && words::likeness(held, word) >= 0.8)
            }) && !goes_on_otherwise(word, row, task, page_words)
        };
        literals.map(|literal| literal.text.clone()).chain(loose.iter().filter(has).cloned()).collect::<BTreeSet<_>>()
    };
    let mut found: Vec<_> = list.iter().map(matches).collect();
    if list.len() > 1 {
        // A word that most rows have picks none of them out, unless the task is about many.
        let picks_one = task.changes_something() && !task.says(vocabulary::EVERY) && task.ordinal().is_none();
        let is_common = |term: &&String| {
            let count = found.iter().filter(|own| own.contains(*term)).count();
            count == list.len() || (picks_one && loose.contains(term) && count > 3 && count * 2 > list.len())
        };
        let terms: BTreeSet<_> = found.iter().flatten().collect();
        let everywhere: BTreeSet<_> = terms.into_iter().filter(is_common).cloned().collect();
        found.iter_mut().for_each(|own| own.retain(|term| !everywhere.contains(term)));
    }
    if lacks_numbered_row(list, task, page) {
        return Vec::new();
    }
    // An incidental word match is ignored when a name matches.
    let has_literal = |own: &BTreeSet<String>| task.literals.iter().any(|literal| own.contains(&literal.text));
    let is_by_name = found.iter().any(has_literal);
    let names_one = task.clauses.iter().all(|clause| clause.pieces.len() == 1) && task.clauses.len() == 1;
    let distinct: BTreeSet<_> = found.iter().collect();
    let is_outdone = |own: &BTreeSet<String>| {
        distinct
            .iter()
            .any(|other| other.len() > own.len() && (own.is_subset(other) || (names_one && !has_literal(own))))
    };
    let is_named = |own: &BTreeSet<String>| !own.is_empty() && !is_outdone(own) && (!is_by_name || has_literal(own));
    let named: Vec<_> = (0..list.len()).filter(|at| is_named(&found[*at])).collect();
    // "Fern" names the row of Fern, and not that of Fern Two as well.
    let is_exact = |at: &usize| {
        list[*at]
            .text
            .split('|')
            .any(|cell| task.literals.iter().any(|literal| words::of(cell) == words::of(&literal.text)))
    };
    let exact: BTreeSet<_> = named.iter().filter(|at| is_exact(at)).map(|at| &found[*at]).collect();
    let is_shadowed = |at: &usize| exact.contains(&found[*at]) && !is_exact(at);
    named.iter().copied().filter(|at| !is_shadowed(at)).collect()
}

fn is_whole_in(text: &str, literal: &Literal, task: &Task) -> bool {
    let (own, wanted) = (words::of(text), words::of(&literal.text));
    match literal.text.contains(|c: char| c.is_ascii_digit()) || wanted.is_empty() {
        true => holds(text, &literal.text, task.today),
        false => own
            .windows(wanted.len())
            .any(|own| own.iter().zip(&wanted).all(|(a, b)| a == b || b.strip_suffix('s') == Some(a))),
    }
}

/// Whether the task and the row each put another name beside `word`, as in "sea salt" and "sea bass", or "red mug"
/// and "blue mug".
fn goes_on_otherwise(word: &str, row: &Row, task: &Task, page_words: &BTreeSet<String>) -> bool {
    let is_telling = |other: &String| !vocabulary::telling(other).is_empty() && !vocabulary::is_verb(other);
    let is_unknown = |other: &String| {
        is_telling(other)
            && !is_in(vocabulary::EVERY, other)
            && !is_in("rather instead than any anymore too more", other)
            && !page_words.iter().any(|own| is_same(own, other))
    };
    // "The kite lesson" matches no other lesson, whatever precedes that word in the row.
    let is_qualified = |near: &[String]| {
        is_in("the my our", &near[0]) && is_unknown(&near[1]) && !is_in(VAGUE, &near[1]) && is_same(&near[2], word)
    };
    (task.changes_something() && task.plain_words.windows(3).any(is_qualified))
        || [(0, 1), (1, 0)].into_iter().any(|(own, other)| {
            let beside = |text: &str| {
                words::of(text).windows(2).find(|pair| is_same(&pair[own], word)).map(|pair| pair[other].clone())
            };
            let said = task.clauses.iter().flat_map(|clause| &clause.pieces).find_map(|piece| beside(piece));
            said.as_ref().is_some_and(is_unknown)
                && row.text.split('|').any(|cell| beside(cell).is_some_and(|held| is_telling(&held)))
        })
}

/// Whether the task gives a number of the kind that every row has, such as an order's, and no row has that one.
fn lacks_numbered_row(list: &[Row], task: &Task, page: &Page) -> bool {
    let is_number = |word: &str| word.bytes().all(|byte| byte.is_ascii_digit());
    let has_field = page.items.iter().any(|item| Kind::of(item) == Some(Kind::Field) && !forms::is_search(item));
    task.literals.iter().any(|literal| {
        let is_key = is_number(&literal.text)
            && !is_in("to at for of by", &literal.after)
            && (literal.text.len() >= 3 || !has_field);
        let is_like_it = |word: &String| is_number(word) && word.len() == literal.text.len();
        let own: Vec<_> = list.iter().filter(|_| is_key).map(|row| words::of(&row.text)).collect();
        is_key
            && literal.text.len() >= 2
            && own.iter().all(|row| row.iter().any(is_like_it) && !row.contains(&literal.text))
    })
}
