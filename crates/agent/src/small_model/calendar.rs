//! Picking a date from a pop-up calendar, for a field that takes no typing.

use super::forms::Kind;
use super::vocabulary;
use crate::page::{Item, Page};
use serde::{Deserialize, Serialize};
use std::cmp::Ordering;
use text::dates::{self, Date};
use text::words;

/// Five years of months.
const MAX_CLICKS: u32 = 60;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Calendar {
    year: i16,
    month: i8,
    day: i8,
    clicks: u32,
    is_picked: bool,
}

impl Calendar {
    pub fn new(date: Date) -> Self {
        Self { year: date.year(), month: date.month(), day: date.day(), clicks: 0, is_picked: false }
    }

    /// The control to click next: towards the month, and then its day. `None` ends the picking.
    pub fn next<'a>(&mut self, page: &'a Page) -> Option<&'a Item> {
        self.clicks += 1;
        let (at, shown) = page.items.iter().enumerate().rev().find_map(|(at, item)| Some((at, month_of(item)?)))?;
        let near = page.items[at.saturating_sub(4)..].iter().filter(|item| Kind::of(item) == Some(Kind::Button));
        let paging = |list| {
            near.clone()
                .find(|item| vocabulary::says(item.caption(), list) && !vocabulary::says(item.caption(), "year"))
        };
        match (self.year, self.month).cmp(&shown) {
            _ if self.is_picked || self.clicks > MAX_CLICKS => None,
            Ordering::Less => paging("prev previous back earlier"),
            Ordering::Greater => paging("next forward later"),
            Ordering::Equal => {
                self.is_picked = true;
                let day_of = |item: &Item| {
                    words::of(item.caption())
                        .iter()
                        .find_map(|word| word.trim_end_matches(char::is_alphabetic).parse::<i8>().ok())
                };
                let days: Vec<_> = near.filter(|item| day_of(item).is_some()).collect();
                // The grid may begin with the last days of the month before.
                let first = days.iter().position(|item| day_of(item) == Some(1)).filter(|first| *first < 7);
                days[first.unwrap_or(0)..].iter().copied().find(|item| day_of(item) == Some(self.day))
            }
        }
    }
}

/// The year and month of a calendar's title, such as "March 2030".
fn month_of(item: &Item) -> Option<(i16, i8)> {
    let mut words = words::of(&item.name);
    words.retain(|word| !vocabulary::is_in(vocabulary::PAGING, word));
    let [month, year] = &words[..] else { return None };
    Some((year.parse().ok().filter(|year| *year >= 1000)?, dates::month(month)?))
}
