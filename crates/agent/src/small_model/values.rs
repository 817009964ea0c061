//! Comparing values as people mean them, and telling a value that was given from one that was made up.

use super::Situation;
use super::task::{Literal, Task};
use super::vocabulary::{self, is_same};
use crate::page::Item;
use text::dates::{self, Date};
use text::words;

/// Whether `text` holds `value`: the same words, or the same number, time or date in another form.
pub fn holds(text: &str, value: &str, today: Date) -> bool {
    let wanted = words::of(value);
    if wanted.is_empty() {
        return text.contains(value.trim());
    }
    let has_words = || words::of(text).windows(wanted.len()).any(|own| own == wanted);
    if !value.contains(|c: char| c.is_ascii_digit()) {
        let wanted = wanted.join(" ");
        let singular = wanted.strip_suffix('s').filter(|stem| stem.len() > 3).unwrap_or(&wanted);
        return has_words() || (wanted.len() > 2 && words::of(text).join(" ").contains(singular));
    }
    let is_alike = |own: &str| {
        let is_day = |day: &Date| dates::readings(own, today).contains(day);
        number(value).is_some_and(|wanted| number(own) == Some(wanted))
            || times(value).iter().any(|wanted| times(own).contains(wanted))
            || dates::readings(value, today).iter().any(is_day)
    };
    if value.trim_start_matches('-').bytes().all(|byte| byte.is_ascii_digit()) {
        // The 3 of 3.20 is no number of its own.
        let mut parts = text.split(|c: char| !c.is_alphanumeric() && !".,-".contains(c));
        return parts.any(|part| {
            number(part.trim_end_matches("am").trim_end_matches("pm")) == number(value)
                || (part.contains('-') && !part.starts_with('-') && part.split('-').any(|own| own == value))
        });
    }
    let parts: Vec<_> = text.split_whitespace().collect();
    // "7:30 pm" is one time, and its first half must not be read as a morning time.
    let joined = |at: usize| match parts.get(at + 1).filter(|next| vocabulary::says(next, "am pm")) {
        Some(half) => format!("{} {half}", parts[at]),
        None => parts[at].to_owned(),
    };
    has_words() || is_alike(text) || (0..parts.len()).any(|at| is_alike(&joined(at)))
}

/// Whether a field that reformatted `typed` into `held`, as a mask or a date field does, kept its meaning.
pub fn means(held: &str, typed: &str, today: Date) -> bool {
    let is_number = number(typed).is_some() && number(held).is_some();
    holds(held, typed, today)
        || (words::of(held).concat().contains(&words::of(typed).concat()) && !is_number)
        || words::of(held).concat() == words::of(typed).concat()
}

/// Whether a field that holds `held` needs no change to hold `wanted`.
pub fn is_equal(held: &str, wanted: &str) -> bool {
    held.trim() == wanted.trim() || number(held).is_some_and(|held| number(wanted) == Some(held))
}

/// An amount, without its sign of currency or its marks between thousands.
pub fn number(text: &str) -> Option<f64> {
    let digits = without_signs(text).trim_end_matches('-');
    let is_decimal_comma = digits.rsplit_once(',').is_some_and(|(_, rest)| rest.len() <= 2 && !rest.contains('.'));
    let plain = if is_decimal_comma { digits.replace('.', "").replace(',', ".") } else { digits.replace(',', "") };
    plain.parse().ok().filter(|number: &f64| number.is_finite()).or_else(|| {
        let word = digits.to_lowercase();
        words::number(&word).filter(|_| word.len() > 2).map(f64::from)
    })
}

/// `text` without the currency signs and punctuation around it. The point of ".5" stays.
fn without_signs(text: &str) -> &str {
    let is_sign = |c: char| !c.is_alphanumeric() && c != '-';
    text.trim_start_matches(|c: char| is_sign(c) && c != '.').trim_end_matches(is_sign)
}

/// The number alone, where a field for one is given "£1,400" or "25 hours".
fn bare_amount(value: &str, field: &Item) -> Option<String> {
    let is_for_number = field.role == "spinbutton" || vocabulary::says(&field.name, "amount price quantity");
    let parts: Vec<_> = value.split(' ').filter(|part| part.contains(|c: char| c.is_ascii_digit())).collect();
    let [part] = parts[..] else { return None };
    let digits = without_signs(part);
    let is_grouped = digits.contains(',') && field.role == "spinbutton";
    number(digits)
        .filter(|_| is_for_number)
        .map(|amount| if is_grouped { amount.to_string() } else { digits.to_owned() })
}

/// The result of a sum that a model has written down and not worked out, such as `21 - 1`.
fn calculated(text: &str) -> Option<f64> {
    let [left, operator, right] = text.split(' ').collect::<Vec<_>>()[..] else { return None };
    let (left, right) = (left.parse::<f64>().ok()?, right.parse::<f64>().ok()?);
    let result = match operator {
        "+" => left + right,
        "-" => left - right,
        "*" | "x" | "×" => left * right,
        "/" => left / right,
        _ => return None,
    };
    result.is_finite().then(|| (result * 1e6).round() / 1e6)
}

/// The hours and minutes that a time of day could mean: two for `7:30`, and one for `7:30 pm` or `19:30`.
pub fn times(text: &str) -> Vec<(u32, u32)> {
    let text = text.trim_matches(|c: char| !c.is_alphanumeric()).to_lowercase();
    let half =
        [("am", 0), ("pm", 12)].into_iter().find_map(|(mark, hours)| Some((text.strip_suffix(mark)?.trim(), hours)));
    let (hours, minutes) = match half {
        Some((clock, _)) => clock.split_once(':').unwrap_or((clock, "0")),
        None => text.split_once(':').unwrap_or_default(),
    };
    let (Ok(hours @ 0..24), Ok(minutes)) = (hours.parse::<u32>(), minutes.parse()) else { return Vec::new() };
    match half {
        Some((_, offset)) => vec![(hours % 12 + offset, minutes)],
        None if (1..12).contains(&hours) => vec![(hours, minutes), (hours + 12, minutes)],
        None => vec![(hours, minutes)],
    }
}

/// Whether most of `value` is in the task.
pub fn is_given(task: &Task, value: &str) -> bool {
    let own = words::of(value);
    let known = own.iter().filter(|word| task.words.iter().any(|said| is_same(said, word))).count();
    let is_literal = |literal: &Literal| literal.text.len() > 3 && holds(value, &literal.text, task.today);
    let is_literal = own.len() - known <= 2 && task.literals.iter().any(is_literal);
    holds(&task.text, value, task.today)
        || is_literal
        || (known * 3 >= own.len() * 2 && !own.is_empty() && !value.contains('@'))
}

impl Task {
    /// What the task is about, for a model that gives the whole of it as a value.
    fn subject(&self) -> Option<String> {
        let is_frame = |word: &&str| {
            words::of(word).iter().all(|word| vocabulary::is_verb(word) || vocabulary::is_in(vocabulary::POLITE, word))
        };
        let rest: Vec<_> = self.text.split_whitespace().skip_while(is_frame).collect();
        let name: Vec<_> = rest.iter().copied().take_while(|word| word.starts_with(char::is_uppercase)).collect();
        Some(if name.is_empty() { rest } else { name }.join(" ")).filter(|subject| !subject.is_empty())
    }
}

/// `value` without a part at its end that another field gets, and without the word that joins the two.
pub fn without_tail(value: &str, tail: &str) -> Option<String> {
    let head = value.strip_suffix(tail).filter(|head| head.ends_with(' ') && tail.len() > 2)?.trim_end();
    let joined = head.rsplit_once(' ').filter(|(_, word)| vocabulary::is_in("by from for with at in on", word));
    joined.map(|(head, _)| head).or(head.strip_suffix(',')).map(str::to_owned)
}

impl Situation<'_> {
    /// Whether the page shows `value`, other than by repeating the task.
    pub(super) fn shows(&self, value: &str) -> bool {
        self.shows_among(value, |_, _| true)
    }

    /// The same for the title and the items that `counts` lets through.
    pub(super) fn shows_among(&self, value: &str, counts: impl Fn(usize, &Item) -> bool) -> bool {
        let today = self.task.today;
        let says = |item: &Item| {
            (holds(item.caption(), value, today) && (item.is_control() || !self.task.is_echoed_by(&item.name)))
                || (!item.value.is_empty() && !super::forms::is_search(item) && holds(&item.value, value, today))
        };
        let message = self.page.dialog.as_ref().map_or("", |dialog| &dialog.message);
        [&self.page.title, message].iter().any(|text| holds(text, value, today))
            || self.page.items.iter().enumerate().any(|(at, item)| says(item) && counts(at, item))
    }

    /// `value` as `field` should get it: a date in the field's form, and a quotation or a long text letter for letter.
    pub(super) fn exact(&self, value: &str, field: &Item) -> String {
        let task = self.task;
        let date =
            dates::relative(value, task.today).first().filter(|(span, _)| span.start == 0).map(|(_, date)| *date);
        let date = date.filter(|_| value.split_whitespace().count() <= 4 && !field.multiline);
        let is_date_field = field.has("format YYYY-MM-DD");
        let written = || dates::readings(value, task.today).first().copied().filter(|_| !value.contains('/'));
        let in_pattern = |date| dates::in_pattern(date, &format!("{} {}", field.name, field.placeholder));
        // A date field takes nothing else, so "Friday" there is the task's one date.
        let said = || match &dates::relative(&task.text, task.today)[..] {
            [(_, date)] if is_date_field && !value.contains(|c: char| c.is_ascii_digit()) => Some(*date),
            _ => None,
        };
        if let Some(date) = date.or_else(written).or_else(said) {
            if let Some(text) = in_pattern(date) {
                return text;
            }
            if is_date_field || vocabulary::says(&field.name, "date day when due") {
                return dates::iso(date);
            }
        }
        if let Some(amount) = bare_amount(value, field) {
            return amount;
        }
        // A row is shown as "Name: value", and only the value is the page's.
        let mut rows = self.page.items.iter().map(|item| &item.cells);
        if let Some(cells) = rows.find(|cells| cells.len() == 2 && cells.join(": ") == value) {
            return cells[1].clone();
        }
        // The dates that were put into the task are not the user's words.
        let said = dates::relative(value, task.today).into_iter();
        let value =
            said.fold(value.to_owned(), |value, (_, date)| value.replace(&format!(" ({})", dates::iso(date)), ""));
        let value =
            if words::of(&value) == task.words && !field.multiline { task.subject().unwrap_or(value) } else { value };
        if let Some(result) = calculated(&value).filter(|_| !task.text.contains(&value) && !self.shows(&value)) {
            return result.to_string();
        }
        if task.says("case uppercase lowercase capitals") && task.says("upper uppercase lower lowercase capitals") {
            return if task.says("lower lowercase") { value.to_lowercase() } else { value.to_uppercase() };
        }
        let is_meant = |text: &&String| words::of(text) == words::of(&value) && !words::of(text).is_empty();
        let quoted =
            task.literals.iter().filter(|literal| literal.is_quoted).map(|literal| &literal.text).find(is_meant);
        let start = value.trim_end_matches(['…', '.', ' ']);
        let is_source = |text: &&String| start.len() >= 16 && text.starts_with(start) && task.says("copy paste");
        let copied = self.page.items.iter().map(|item| &item.value).find(is_source);
        // What the model adds to a quotation is made up. The field's suggestions can complete it.
        let is_start = |text: &&String| {
            !field.multiline
                && value.starts_with(*text)
                && !holds(&task.text, &value, task.today)
                && !self.shows(&value)
        };
        let begun =
            task.literals.iter().filter(|literal| literal.is_quoted).map(|literal| &literal.text).find(is_start);
        quoted.or(copied).or(begun).cloned().unwrap_or(value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_keeps_a_leading_point_and_loses_a_full_stop() {
        assert_eq!([".5", "$.50", "5."].map(number), [Some(0.5), Some(0.5), Some(5.0)]);
    }

    #[test]
    fn a_value_is_found_in_its_other_forms_and_not_inside_another() {
        let holds = |text, value| holds(text, value, Date::constant(2030, 1, 1));
        for (text, value) in
            [("€14.00", "14"), ("19:30", "7:30pm"), ("2030-03-24", "03/24/2030"), ("Zoë MÜLLER", "zoe muller")]
        {
            assert!(holds(text, value), "{text} {value}");
        }
        for (text, value) in
            [("7:30 am", "7:30pm"), ("Row 7", "7pm"), ("Order 10420", "1042"), ("Ida Berg", "Ida Moen"), ("140", "14")]
        {
            assert!(!holds(text, value), "{text} {value}");
        }
        assert_eq!(["1,250.50", "1.250,50", "-7,25"].map(number), [Some(1250.5), Some(1250.5), Some(-7.25)]);
    }
}
