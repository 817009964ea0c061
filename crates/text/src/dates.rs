//! Dates as people write them. A model is not asked to count days.

pub use jiff::civil::Date;

use jiff::Span;
use protocol::Millis;
use std::ops::Range;

const WEEKDAYS: [&str; 7] = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];
const MONTHS: &str = "january february march april may june july august september october november december";
const NEAR_DAYS: [(i32, &str); 4] =
    [(0, "today tonight heute hoy"), (1, "tomorrow demain mañana"), (2, "übermorgen"), (-1, "yesterday gestern ayer")];

/// The day at `now`, in the time zone that is `utc_offset` minutes east of UTC.
pub fn day_of(now: Millis, utc_offset: i32) -> Date {
    let days = (now as i64 / 60_000 + i64::from(utc_offset)).div_euclid(24 * 60);
    Date::constant(1970, 1, 1).saturating_add(Span::new().try_days(days).unwrap_or_default())
}

/// The line that tells a model the date.
pub fn announce(today: Date) -> String {
    format!("Today is {} {}.", WEEKDAYS[today.weekday().to_monday_zero_offset() as usize], iso(today))
}

pub fn iso(date: Date) -> String {
    format!("{:04}-{:02}-{:02}", date.year(), date.month(), date.day())
}

/// The phrases such as "tomorrow" or "next Friday" outside quotation marks, each with the day that it means.
///
/// A weekday is the first such day after today, unless "last" or "next week" stands with it.
pub fn relative(text: &str, today: Date) -> Vec<(Range<usize>, Date)> {
    let spans = unquoted_words(text);
    let words: Vec<_> = spans.iter().map(|span| text[span.clone()].to_lowercase()).collect();
    let words: Vec<_> = words.iter().map(String::as_str).collect();
    let (mut found, mut at) = (Vec::new(), 0);
    while at < words.len() {
        let (length, date) = phrase(&words[at..], today).map_or((1, None), |(length, date)| (length, Some(date)));
        found.extend(date.map(|date| (spans[at].start..spans[at + length - 1].end, date)));
        at += length;
    }
    found
}

/// `text` with the date after each relative phrase, as in "tomorrow (2027-01-01)".
pub fn annotated(text: &str, today: Date) -> String {
    let mut text = text.to_owned();
    for (span, date) in relative(&text, today).into_iter().rev() {
        let possessive = ["'s", "’s"].iter().find(|mark| text[span.end..].starts_with(**mark));
        text.insert_str(span.end + possessive.map_or(0, |mark| mark.len()), &format!(" ({})", iso(date)));
    }
    text
}

/// The number of words in the phrase that `words` begin with, and its date.
fn phrase(words: &[&str], today: Date) -> Option<(usize, Date)> {
    let weekday = |word: &str| WEEKDAYS.iter().position(|day| day.eq_ignore_ascii_case(word)).map(|day| day as i32);
    let now = i32::from(today.weekday().to_monday_zero_offset());
    let days = |length: usize, days: i32| Some((length, today.checked_add(Span::new().try_days(days).ok()?).ok()?));
    let period = |count: &str, unit: &str, sign: i32| {
        let count = sign * i32::try_from(crate::words::number(count)?).ok()?;
        let span = match unit.trim_end_matches('s') {
            "day" => Span::new().try_days(count),
            "week" => Span::new().try_weeks(count),
            "month" => Span::new().try_months(count),
            _ => return None,
        };
        Some((3, today.checked_add(span.ok()?).ok()?))
    };
    match *words {
        ["day", "after", "tomorrow", ..] => days(3, 2),
        ["day", "before", "yesterday", ..] => days(3, -2),
        ["in", count, unit, ..] => period(count, unit, 1),
        [count, unit, "ago", ..] => period(count, unit, -1),
        [count, unit, "from", "now" | "today", ..] => period(count, unit, 1).map(|(_, date)| (4, date)),
        [day, "next", "week", ..] if weekday(day).is_some() => days(3, 7 - now + weekday(day)?),
        ["last", day, ..] => days(2, -1 - (now - weekday(day)? + 6) % 7),
        ["this", day, ..] => days(2, (weekday(day)? - now + 7) % 7),
        ["next" | "coming" | "on" | "by" | "for" | "due" | "until", day, ..] if weekday(day).is_some() => {
            days(2, 1 + (weekday(day)? - now + 6) % 7)
        }
        [word, ..] => days(1, NEAR_DAYS.iter().find(|(_, names)| names.split(' ').any(|name| name == word))?.0),
        [] => None,
    }
}

fn unquoted_words(text: &str) -> Vec<Range<usize>> {
    let (mut words, mut start, mut is_quoted) = (Vec::new(), None, false);
    for (at, c) in text.char_indices().chain([(text.len(), ' ')]) {
        if c.is_alphanumeric() && !is_quoted {
            start.get_or_insert(at);
        } else if let Some(start) = start.take() {
            words.push(start..at);
        }
        // An apostrophe inside a word is no quotation mark.
        let (before, after) = (text[..at].chars().next_back(), text[at..].chars().nth(1));
        let is_edge = if is_quoted { after } else { before }.is_none_or(|beside| !beside.is_alphanumeric());
        is_quoted ^= matches!(c, '"' | '“' | '”' | '«' | '»') || (matches!(c, '\'' | '‘' | '’') && is_edge);
    }
    words
}

/// The month that a word names or abbreviates, from 1.
pub fn month(word: &str) -> Option<i8> {
    let word = word.to_lowercase();
    MONTHS.split(' ').position(|name| word.len() >= 3 && name.starts_with(&word)).map(|index| index as i8 + 1)
}

/// Every day that `text` could be the date of, the likeliest first: `3/4/2027` gives two. A missing year is the one
/// that puts the day next after `today`.
pub fn readings(text: &str, today: Date) -> Vec<Date> {
    let words: Vec<_> = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let digits = |word: &&str| word.trim_end_matches(char::is_alphabetic).parse::<i16>().ok();
    let numbers: Vec<_> = words.iter().filter_map(digits).collect();
    let date = |year: i16, month: i16, day: i16| Date::new(year, month.try_into().ok()?, day.try_into().ok()?).ok();
    let found = match (words.iter().find_map(|word| month(word)).map(i16::from), &numbers[..]) {
        (None, &[year @ 1000..=9999, month, day]) => vec![date(year, month, day)],
        (None, &[a, b, year @ 1000..=9999]) if text.contains('/') => vec![date(year, a, b), date(year, b, a)],
        (None, &[a, b, year @ 1000..=9999]) => vec![date(year, b, a), date(year, a, b)],
        (Some(month), &[day, year @ 1000..=9999] | &[year @ 1000..=9999, day]) => vec![date(year, month, day)],
        (Some(month), &[day]) => {
            vec![date(today.year(), month, day).filter(|date| *date >= today).or(date(today.year() + 1, month, day))]
        }
        _ => Vec::new(),
    };
    found.into_iter().flatten().collect()
}

/// `date` in the pattern that `label` shows, such as `DD.MM.YYYY`.
pub fn in_pattern(date: Date, label: &str) -> Option<String> {
    let label = label.to_lowercase();
    let is_pattern = |word: &&str| ["yyyy", "mm", "dd"].iter().all(|part| word.contains(part));
    let pattern = label.split([' ', '(', ')', ':', ',']).find(is_pattern)?;
    let (month, day) = (format!("{:02}", date.month()), format!("{:02}", date.day()));
    Some(pattern.replace("yyyy", &date.year().to_string()).replace("mm", &month).replace("dd", &day))
}

#[cfg(test)]
mod tests {
    use super::*;

    const WEDNESDAY: Date = Date::constant(2026, 12, 30);

    #[test]
    fn relative_phrases_get_their_dates() {
        for (phrase, date) in [
            ("Tomorrow", "2026-12-31"),
            ("the day after tomorrow", "2027-01-01"),
            ("next Friday", "2027-01-01"),
            ("next Wednesday", "2027-01-06"),
            ("this Wednesday", "2026-12-30"),
            ("Friday next week", "2027-01-08"),
            ("last Wednesday", "2026-12-23"),
            ("last Monday", "2026-12-28"),
            ("in two weeks", "2027-01-13"),
            ("in 2 months", "2027-02-28"),
            ("3 days ago", "2026-12-27"),
        ] {
            assert_eq!(annotated(&format!("Go {phrase}."), WEDNESDAY), format!("Go {phrase} ({date})."));
        }
        for text in [
            "Say \"see you tomorrow\"",
            "Add 'Ida's call tomorrow'",
            "in the week",
            "next page",
            "Black Friday",
            "in 99999999999 days",
        ] {
            assert_eq!(annotated(text, WEDNESDAY), text);
        }
    }

    #[test]
    fn a_written_date_gives_each_day_that_it_could_mean() {
        let read = |text| readings(text, WEDNESDAY).into_iter().map(iso).collect::<Vec<_>>().join(" ");
        assert_eq!(read("03/04/2027"), "2027-03-04 2027-04-03");
        assert_eq!(read("24.12.2026"), "2026-12-24");
        assert_eq!(read("March 3rd"), "2027-03-03");
        assert_eq!((read("2027-02-30"), read("12.50")), (String::new(), String::new()));
        assert_eq!(in_pattern(WEDNESDAY, "Due (DD.MM.YYYY)").unwrap(), "30.12.2026");
    }

    #[test]
    fn the_day_is_the_users_own() {
        let late = 1_798_673_400_000;
        assert_eq!(announce(day_of(late, 0)), "Today is Wednesday 2026-12-30.");
        assert_eq!(announce(day_of(late, 60)), "Today is Thursday 2026-12-31.");
    }
}
