//! One screen for a small model: a few named controls and the text relevant to the task.

use super::candidates::RELATED;
use super::forms::{self, Kind};
use super::page_text::fenced;
use super::rows::Rows;
use super::shortlist::Leads;
use super::{Situation, tables};
use crate::page::{Ability, Item, Page};
use crate::view::line;
use std::collections::BTreeMap;
use text::{tokens, words};

/// The tokens for controls and for text. Two cores read about twenty a second.
const FOR_CHANGE: (usize, usize) = (230, 90);
const FOR_QUESTION: (usize, usize) = (90, 420);
const WIDE_FACTOR: usize = 2;
/// The links that are shown although the task has no word of theirs.
const STRAY_LINKS: usize = 12;
const NAME_CHARS: usize = 60;
const VALUE_CHARS: usize = 100;
const LONG_VALUE_CHARS: usize = 320;
const LISTED_OPTIONS: usize = 10;

#[derive(Debug, Clone, Default)]
pub struct Screen {
    /// The text of the untrusted block.
    pub text: String,
    pub controls: Vec<Control>,
    /// What code has counted or added up.
    pub figures: Option<String>,
    /// What its search field may be given, if not any text.
    pub search_terms: Vec<String>,
    /// Whether a larger screen would show more.
    pub is_partial: bool,
    /// Whether some control has a word of the task or takes a value.
    pub has_lead: bool,
}

#[derive(Debug, Clone)]
pub struct Control {
    /// Unique on its screen.
    pub name: String,
    pub kind: Kind,
    /// Its index in the page's items.
    pub at: usize,
}

impl Screen {
    /// Unless it `is_guarded`, every control is offered, and the caller judges the choice.
    pub fn new(situation: Situation<'_>, is_guarded: bool) -> Self {
        let Situation { task, page, journal } = situation;
        let mut screen = Self { text: format!("Title: {}", quoted(&page.title, NAME_CHARS)), ..Self::default() };
        if let Some(dialog) = &page.dialog {
            screen.text += &format!("\nThe page asks: {}", quoted(&dialog.message, 400));
            return screen;
        }
        let (rows, relevance) = (Rows::new(situation), situation.relevance());
        let scale = if journal.is_wide { WIDE_FACTOR } else { 1 };
        let (control_room, text_room) = if task.changes_something() { FOR_CHANGE } else { FOR_QUESTION };
        let suggestions = situation.suggestions();
        let is_in_reach = |at: &usize| {
            let item = &page.items[*at];
            !item.covered && (suggestions.is_empty() || suggestions.iter().any(|own| std::ptr::eq(*own, item)))
        };
        let (controls, mut texts): (Vec<_>, Vec<_>) =
            (0..page.items.len()).filter(is_in_reach).partition(|at| page.items[*at].is_control());

        let leads = if is_guarded { situation.leads(&rows) } else { Leads::default() };
        let is_move = |at: &usize| {
            if is_guarded { leads.moves.binary_search(at).is_ok() } else { Kind::of(&page.items[*at]).is_some() }
        };
        let is_suggested = !suggestions.is_empty();
        let moves = ranked(
            controls
                .iter()
                .filter(|at| is_suggested || is_move(at))
                .map(|at| (*at, situation.worth(*at, relevance[*at], &rows))),
        );
        screen.has_lead = moves.iter().any(|(at, worth)| *worth >= 2.0 || relevance[*at] >= RELATED);
        screen.is_partial = controls.len() > 2 * moves.len() + STRAY_LINKS && !rows.lack_the_item(situation);
        let chosen = screen.choose_controls(situation, &moves, control_room * scale, STRAY_LINKS * scale);
        screen.search_terms = leads.search_terms;
        // A name or a value is often in a link or a field, which is then shown as text although it is not offered.
        let is_told = |at: &&usize| {
            let item = &page.items[**at];
            item.name.chars().count() > NAME_CHARS
                || (!chosen.contains(at) && !forms::is_site_boilerplate(item) && item.role != "button")
        };
        texts.extend(controls.iter().filter(|_| task.wants_answer()).filter(is_told));
        let mut lines = screen.name_controls(situation, &chosen);

        // A heading over nothing that is shown only costs time.
        let heads_nothing = |at: &usize| {
            let mut section = (at + 1..page.items.len()).take_while(|next| page.items[*next].role != "heading");
            page.items[*at].role == "heading" && relevance[*at] <= 0.0 && !section.any(|next| chosen.contains(&next))
        };
        let first_heading = texts.iter().copied().find(|at| page.items[*at].role == "heading");
        texts.retain(|at| task.wants_answer() || Some(*at) == first_heading || !heads_nothing(at));
        let mut room = text_room * scale;
        for (at, _) in
            ranked(texts.into_iter().filter_map(|at| Some((at, situation.text_worth(at, &relevance, &rows)?))))
        {
            let line = if room > 2 { situation.text_line(at) } else { String::new() };
            match room.checked_sub(tokens::estimate(&line) + 1).filter(|_| !line.is_empty()) {
                Some(_) if lines.values().any(|shown| *shown == line) && page.items[at].role != "row" => {}
                Some(left) => {
                    room = left;
                    lines.entry(at).and_modify(|control| *control = format!("{line}\n{control}")).or_insert(line);
                }
                None => screen.is_partial = true,
            }
        }
        for line in lines.values() {
            let follows_link = screen.text.rsplit('\n').next().is_some_and(|last| last.starts_with("link \""));
            match line.strip_prefix("link ").filter(|name| follows_link && name.starts_with('"')) {
                Some(name) => screen.text += &format!(", {name}"),
                None => screen.text += &format!("\n{line}"),
            }
        }
        screen.is_partial |= task.wants_answer() && situation.has_folded_section();
        screen.figures = tables::figures(task, page, &rows).filter(|_| task.wants_answer());
        screen
    }

    pub fn control(&self, name: &str) -> Option<&Control> {
        self.controls.iter().find(|control| control.name == name)
    }

    /// The best of `moves` that fit, each field with the button that sends it, in the page's order.
    fn choose_controls(
        &mut self,
        situation: Situation<'_>,
        moves: &[(usize, f32)],
        mut room: usize,
        mut strays: usize,
    ) -> Vec<usize> {
        let page = situation.page;
        let mut chosen: Vec<usize> = Vec::new();
        for &(at, worth) in moves {
            let item = &page.items[at];
            let is_twin = |other: &usize| {
                let other = &page.items[*other];
                item.role == "link" && item.row.is_empty() && (&other.name, &other.href) == (&item.name, &item.href)
            };
            if chosen.contains(&at) || chosen.iter().any(is_twin) {
                continue;
            }
            let is_stray = worth < RELATED
                && (item.role == "link" || forms::is_site_boilerplate(item) || item.caption().is_empty())
                && moves.len() > 8;
            let cost =
                if room > 2 { tokens::estimate(&control_line(situation, item, &name(page, item))) } else { usize::MAX };
            if cost > room || (is_stray && strays == 0) {
                self.is_partial = true;
                continue;
            }
            (room, strays) = (room - cost, strays - usize::from(is_stray));
            chosen.push(at);
            let senders = if Kind::of(item).is_some_and(Kind::is_set) && !forms::is_search(item) {
                forms::senders(page, item)
            } else {
                Vec::new()
            };
            let sender =
                senders.iter().find_map(|sender| moves.iter().find(|(at, _)| std::ptr::eq(&page.items[*at], *sender)));
            chosen.extend(sender.map(|(at, _)| *at).filter(|at| !chosen.contains(at)));
        }
        chosen.sort_unstable();
        chosen
    }

    /// Gives each control a name of its own, and gives their lines by item.
    fn name_controls(&mut self, situation: Situation<'_>, chosen: &[usize]) -> BTreeMap<usize, String> {
        let mut lines = BTreeMap::new();
        for &at in chosen {
            let item = &situation.page.items[at];
            let plain = name(situation.page, item);
            let numbered = (2..).map(|number| format!("{plain} {number}"));
            let name = [plain.clone()]
                .into_iter()
                .chain(numbered)
                .find(|name| self.control(name).is_none())
                .unwrap_or_default();
            lines.insert(at, control_line(situation, item, &name));
            self.controls.extend(Kind::of(item).map(|kind| Control { name, kind, at }));
        }
        lines
    }
}

fn ranked(worths: impl Iterator<Item = (usize, f32)>) -> Vec<(usize, f32)> {
    let mut ranked: Vec<_> = worths.collect();
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    ranked
}

/// A control's own words, or else its kind.
pub fn label(page: &Page, item: &Item) -> String {
    // A custom dropdown often has no name but the words that it shows.
    let shows_name = item.name.is_empty()
        && item.role == "combobox"
        && item.options.is_empty()
        && !item.value.is_empty()
        && !item.can(Ability::Type);
    let own = if shows_name { &item.value } else { item.caption() }.trim_end_matches([':', '*', ' ']);
    if !own.is_empty() {
        return own.to_owned();
    }
    let twins: Vec<_> =
        page.items.iter().filter(|other| other.role == item.role && other.caption().is_empty()).collect();
    match twins.iter().position(|twin| std::ptr::eq(*twin, item)).filter(|_| twins.len() > 1) {
        Some(at) => format!("{} {}", item.role, at + 1),
        None => item.role.clone(),
    }
}

/// The label, with its row where that is what tells it from others.
fn name(page: &Page, item: &Item) -> String {
    let label = sanitize_line(&label(page, item), NAME_CHARS);
    let has_row =
        !item.row.is_empty() && (item.listed || !item.caption().is_empty()) && !forms::is_site_boilerplate(item);
    if has_row { format!("{label} ({})", sanitize_line(&item.row, 36)) } else { label }
}

fn control_line(Situation { task, page, .. }: Situation<'_>, item: &Item, name: &str) -> String {
    let mut line = match Kind::of(item) {
        Some(Kind::Toggle) => {
            let role = if item.role.ends_with("radio") { "radio" } else { "checkbox" };
            let about = Some(forms::description(page, item)).filter(|text| task.relates_to(text));
            let about = about.map(|text| format!(" ({})", sanitize_line(text, NAME_CHARS))).unwrap_or_default();
            format!("{role} \"{name}\" is {}{about}", if item.has("checked") { "on" } else { "off" })
        }
        Some(Kind::Button) | None => {
            let role = if ["link", "tab", "option"].contains(&item.role.as_str()) { &item.role } else { "button" };
            return format!("{role} \"{name}\"");
        }
        Some(kind) => {
            let value = match () {
                () if item.has("filled") => "filled in".to_owned(),
                () if item.value.is_empty() => "empty".to_owned(),
                () => fenced(&line::quoted(&item.value, if item.multiline { LONG_VALUE_CHARS } else { VALUE_CHARS })),
            };
            let role = match kind {
                Kind::Dropdown => "dropdown",
                Kind::File => "upload",
                _ if forms::is_search(item) => "search",
                _ => "field",
            };
            let is_formatted =
                item.rich && task.says("heading subheading bold italic bullet bullets bulleted numbered");
            format!("{role} \"{name}\" is {value}{}", if is_formatted { " (takes Markdown)" } else { "" })
        }
    };
    if !item.options.is_empty() {
        let mut options: Vec<_> = item.options.iter().collect();
        if options.len() > LISTED_OPTIONS {
            options.sort_by_cached_key(|option| std::cmp::Reverse(words::overlap(option, &task.text)));
            options.truncate(LISTED_OPTIONS / 2);
        }
        let more = if options.len() < item.options.len() { ", …" } else { "" };
        line += &format!(
            " ({}{more})",
            options.iter().map(|option| sanitize_line(option, 30)).collect::<Vec<_>>().join(", ")
        );
    }
    if let Some(problem) = item.states.iter().find_map(|state| state.strip_prefix("invalid: ")) {
        line += &format!(" ! {}", sanitize_line(problem, 80));
    }
    line
}

/// Untrusted text on one line, with no character that could end a name or the untrusted block.
pub fn sanitize_line(text: &str, max_chars: usize) -> String {
    fenced(&line::plain(text, max_chars).replace(['"', '\\'], "'"))
}

pub fn quoted(text: &str, max_chars: usize) -> String {
    format!("\"{}\"", sanitize_line(text, max_chars))
}
