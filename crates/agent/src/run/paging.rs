//! Follows a list through all of its pages, with no model call for each.

use super::{Context, Phase, Run};
use crate::Action;
use crate::page::{Ability, Item, Page};
use serde::{Deserialize, Serialize};
use text::words;

const MAX_PAGES: u32 = 500;
const ONWARD: &str =
    "next older more weiter nachste siguiente suivant suivante proxima volgende successiva далее 次へ 下一页";
const BACKWARD: &str = "previous prev newer vorherige anterior precedent precedente vorige 前へ 上一页";
const BESIDE: &str = "page seite pagina load show results go to the";

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Paging {
    columns: Vec<String>,
    pages: u32,
    /// The last step turned the page.
    has_turned: bool,
    /// It is going back to the list's first page.
    is_rewinding: bool,
    /// The page that was read last gave no new row.
    pub gave_nothing: bool,
}

impl Run {
    pub(super) fn collect_all_pages(&mut self, columns: Vec<String>, context: &Context<'_>) {
        self.batch.clear();
        self.paging = Some(Paging { columns, is_rewinding: true, has_turned: true, ..Paging::default() });
        self.turn_page(context);
    }

    /// Takes the next step through the list. Gives whether there was one.
    pub(super) fn turn_page(&mut self, context: &Context<'_>) -> bool {
        let page = self.page();
        let Some(paging) = &mut self.paging else { return false };
        if paging.is_rewinding {
            let is_of_list = |link: &&Item| !link.href.is_empty() && list_of(&link.href) == list_of(&page.url);
            if let Some(link) = earlier_page(&page).filter(is_of_list).filter(|_| paging.pages < MAX_PAGES) {
                paging.pages += 1;
                return self.click_pager(link, &page, context);
            }
            (paging.is_rewinding, paging.pages) = (false, 0);
        }
        if std::mem::take(&mut paging.has_turned) {
            let columns = paging.columns.clone();
            self.collect(String::new(), columns, true);
            return true;
        }
        paging.pages += 1;
        if let Some(table) = self.view.table.as_mut().filter(|_| paging.pages == 1 && earlier_page(&page).is_some()) {
            table
                .notes
                .push("The list was not on its first page, so the pages before that one are left out.".to_owned());
        }
        match next_page(&page) {
            None => self.paging = None,
            Some(_) if paging.gave_nothing && paging.pages > 1 => {
                self.stop_paging("A page gave no new rows, so any after it are left out.")
            }
            Some(_) if paging.pages >= MAX_PAGES => {
                self.stop_paging(&format!("Only the first {MAX_PAGES} pages were read."))
            }
            Some(link) => {
                paging.has_turned = true;
                return self.click_pager(link, &page, context);
            }
        }
        false
    }

    fn click_pager(&mut self, link: &Item, page: &Page, context: &Context<'_>) -> bool {
        self.progress.forgive(2);
        let action = Action::click(self.refs.assign(page.node_of(link)));
        self.prepare(action, context);
        !matches!(self.phase, Phase::Think(_))
    }

    pub(super) fn stop_paging(&mut self, why: &str) {
        if let (Some(_), Some(table)) = (self.paging.take(), &mut self.view.table) {
            table.notes.push(why.to_owned());
        }
    }
}

/// The control that leads to a list's next page: one that says so, or else the number after this page's.
pub(super) fn next_page(page: &Page) -> Option<&Item> {
    let usable = || page.items.iter().filter(|item| item.can(Ability::Click) && !item.has("collapsed"));
    let says_next = |item: &&Item| {
        let said = words::of(item.label());
        let is_bare_more = said == ["more"];
        [">", "›", "→"].contains(&item.name.as_str()) || (!is_bare_more && points(&said, ONWARD))
    };
    let is_live = |item: &&Item| item.href != page.url && item.row.len() < 40;
    let is_more = |item: &&Item| words::of(item.label()).contains(&"more".to_owned());
    let (mut more, mut next): (Vec<_>, Vec<_>) = usable().filter(says_next).filter(is_live).partition(is_more);
    next.pop()
        .or_else(|| {
            let number = |item: &Item| item.name.trim_start_matches(|c: char| !c.is_ascii_digit()).parse::<u32>().ok();
            let is_of_list = |item: &&Item| {
                let is_bare =
                    item.name.starts_with(|c: char| c.is_ascii_digit()) || words::fold(&item.name).starts_with("page");
                is_bare && (list_of(&item.href) == list_of(&page.url) || (item.href.is_empty() && item.area == "nav"))
            };
            let numbered: Vec<_> = usable().filter(is_of_list).filter_map(|item| Some((number(item)?, item))).collect();
            let is_current = |item: &Item| item.has("current") || item.has("selected") || item.href == page.url;
            let marked = numbered.iter().find(|(_, item)| is_current(item)).map(|(number, _)| *number);
            // Where this page's number is no link, it is the one that is missing between two that are.
            let has = |wanted: u32| numbered.iter().any(|(number, _)| *number == wanted);
            let missing = (1..=MAX_PAGES).find(|at| !has(*at) && has(at + 1) && (*at == 1 || has(at - 1)));
            let next = marked.or(missing)? + 1;
            numbered.iter().find(|(number, _)| *number == next).map(|(_, item)| *item)
        })
        .or(more.pop())
}

/// Whether a label has a word of `direction`, and says nothing else.
fn points(said: &[String], direction: &str) -> bool {
    said.iter().any(|word| words::is_in(direction, word))
        && said.iter().all(|word| words::is_in(direction, word) || words::is_in(BESIDE, word))
}

/// The control that leads back to the list's page before this one.
fn earlier_page(page: &Page) -> Option<&Item> {
    let is_back = |item: &&Item| points(&words::of(item.label()), BACKWARD);
    let leads_elsewhere = |item: &&Item| {
        let is_here = item.href.split('#').next() == page.url.split('#').next();
        item.can(Ability::Click) && !is_here && item.row.len() < 40
    };
    page.items.iter().filter(leads_elsewhere).find(is_back)
}

/// An address without whatever tells one page of its list from another.
fn list_of(address: &str) -> &str {
    let path = address.split(['?', '#']).next().unwrap_or_default().trim_end_matches('/');
    path.trim_end_matches(|c: char| c.is_ascii_digit()).strip_suffix("/page/").unwrap_or(path)
}
