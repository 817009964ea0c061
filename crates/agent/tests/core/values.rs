//! Numbers and dates on their way from a file's column to a field.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use protocol::{Mapping, Mappings, Notation, Routine, RowState};
use serde_json::json;
use shannon_agent::routine::plan_batch;
use text::dates::{Date, iso};

/// The group separator, the decimal mark and a pattern with a currency, as in English, German, French and Swiss files.
const NUMBER_STYLES: [(&str, &str, &str); 6] =
    [(",", ".", "$#"), ("", ".", "#"), (".", ",", "# €"), ("", ",", "#"), ("\u{202f}", ",", "#"), ("'", ".", "CHF #")];
const DATE_STYLES: [(&str, Notation); 8] = [
    ("DD/MM/YYYY", Notation::DayFirst),
    ("M/D/YYYY", Notation::MonthFirst),
    ("M/D/YY", Notation::MonthFirst),
    ("D.M.YYYY", Notation::DayFirst),
    ("YY/MM/DD", Notation::YearFirst),
    ("YYYY-MM-DD", Notation::DayFirst),
    ("YYYY年M月D日", Notation::DayFirst),
    ("D-@-YY", Notation::DayFirst),
];

/// What each cell becomes in a field that was recorded with `example`. A question is answered with `notation`.
fn entered(cells: &[String], role: &str, example: &str, notation: Notation) -> (Vec<String>, bool) {
    let step = json!({"verb": "type", "target": {"role": role, "name": "Value"}, "value": "{value}"});
    let routine = json!({"parameters": [{"name": "value", "default": example}], "steps": [step]});
    let routine: Routine = serde_json::from_value(routine).unwrap();
    let file = cells.iter().fold("value;note".to_owned(), |file, cell| format!("{file}\n{cell};x"));
    let is_asked = plan_batch(&file, &routine, &Mappings::new()).unwrap().0.parameters[0].question.is_some();
    let answer =
        Mappings::from([("value".to_owned(), Mapping { source: None, notation: is_asked.then_some(notation) })]);
    let rows = plan_batch(&file, &routine, &answer).unwrap().1.into_iter();
    (
        rows.map(|mut row| if row.state == RowState::Failed { "failed".to_owned() } else { row.values.remove(0) })
            .collect(),
        is_asked,
    )
}

fn written(day: Date, pattern: &str) -> String {
    let name = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(' ').nth(day.month() as usize - 1).unwrap();
    let parts = [
        ("YYYY", day.year(), 4),
        ("YY", day.year() % 100, 2),
        ("MM", day.month().into(), 2),
        ("DD", day.day().into(), 2),
        ("M", day.month().into(), 1),
        ("D", day.day().into(), 1),
    ];
    let text = parts
        .iter()
        .fold(pattern.to_owned(), |text, (mark, number, width)| text.replace(mark, &format!("{number:0width$}")));
    text.replace('@', name)
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(15), failure_persistence: None, ..Config::with_cases(600) })]

    #[test]
    fn a_number_keeps_its_value_in_any_locale(
        numbers in prop::collection::vec((any::<bool>(), prop_oneof![0..1_000_u32, 0..10_000_000_u32], "[0-9]{0,3}"), 1..4),
        (group, mark, pattern) in prop::sample::select(&NUMBER_STYLES[..]),
        (role, example, wanted_mark) in prop::sample::select(&[("spinbutton", "12", "."), ("textbox", "12.50", "."), ("textbox", "12,50", ",")][..]),
    ) {
        let write = |group: &str, mark: &str, pattern: &str| -> Vec<String> {
            let one = |(is_negative, whole, fraction): &(bool, u32, String)| {
                let digits = whole.to_string();
                let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(|it| str::from_utf8(it).unwrap()).collect();
                let number = format!("{}{}{fraction}", groups.join(group), if fraction.is_empty() { "" } else { mark });
                format!("{}{}", if *is_negative { "-" } else { "" }, pattern.replace('#', &number))
            };
            numbers.iter().map(one).collect()
        };
        let notation = if mark == "," { Notation::DecimalComma } else { Notation::DecimalPoint };
        prop_assert_eq!(entered(&write(group, mark, pattern), role, example, notation).0, write("", wanted_mark, "#"));
    }

    #[test]
    fn a_date_keeps_its_day_in_any_locale(
        days in prop::collection::vec((1950..2050_i16, 1..=12_i8, 1..=28_i8), 1..4),
        (pattern, notation) in prop::sample::select(&DATE_STYLES[..]),
        field in prop::sample::select(&["YYYY-MM-DD", "DD/MM/YYYY", "MM/DD/YYYY", "DD.MM.YYYY"][..]),
    ) {
        let write = |pattern| days.iter().map(|&(year, month, day)| written(Date::constant(year, month, day), pattern)).collect::<Vec<_>>();
        let example = written(Date::constant(2026, 1, 20), field);
        prop_assert_eq!(entered(&write(pattern), "textbox", &example, notation).0, write(field));
    }
}

#[test]
fn a_column_is_read_as_a_whole_and_asked_about_only_if_it_is_ambiguous() {
    let check = |cells: &str, role, example| {
        let (values, is_asked) =
            entered(&cells.split('|').map(str::to_owned).collect::<Vec<_>>(), role, example, Notation::MonthFirst);
        (values.join("|"), is_asked)
    };
    let today = iso(Date::constant(2026, 1, 20));
    assert_eq!(check("7,25|1 234,50|1,234|#DIV/0!", "spinbutton", "1"), ("7.25|1234.50|1.234|failed".into(), false));
    assert_eq!(
        check("03/04/2027|25/04/2027|46480", "textbox", &today),
        ("2027-04-03|2027-04-25|2027-04-03".into(), false)
    );
    assert_eq!(check("4/3/27", "textbox", &today), ("2027-04-03".into(), true));
    assert!(check("1,234|2,500", "spinbutton", "1").1);
    assert_eq!(check("007|Jose\u{301}|#N/A", "textbox", "Ada"), ("007|José|failed".into(), false));
}
