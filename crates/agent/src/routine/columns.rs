//! Maps a file's columns to a routine's parameters, and reads each column in one notation.

use super::sheet::{self, Sheet, columns_named};
use super::{private_kind, template};
use privacy::written::MASK;
use protocol::{
    BatchPreview, BatchRow, Mapping, Mappings, Notation, Parameter, ParameterPreview, Routine, RowState, ValueSource,
    Verb, clip,
};
use text::notation::{self, DATES, NUMBERS};
use text::words::is_in;

const EXAMPLES: usize = 2;
const QUOTED_CHARS: usize = 40;
const SPREADSHEET_ERRORS: &str = "#DIV/0! #N/A #NAME? #NULL! #NUM! #REF! #VALUE! #SPILL! #ERROR! #WERT! #NV #BEZUG!";

/// What a batch would do with the file, and its rows with the values as they are to be entered. A row with a cell
/// that cannot be read has failed already.
pub fn plan_batch(text: &str, routine: &Routine, chosen: &Mappings) -> Result<(BatchPreview, Vec<BatchRow>), String> {
    let names: Vec<_> = routine.parameters.iter().map(|parameter| parameter.name.clone()).collect();
    if names.is_empty() {
        return Err("The routine has no parameters for a file to fill in. Add one first.".to_owned());
    }
    let sheet = sheet::read(text, &names)?;
    let mut rows: Vec<_> = sheet.rows.iter().map(|(line, _)| BatchRow { line: *line, ..BatchRow::default() }).collect();
    let mut parameters = Vec::new();
    for parameter in &routine.parameters {
        let column = Column::new(parameter, routine, &sheet, chosen.get(&parameter.name).copied().unwrap_or_default());
        for (row, cell) in rows.iter_mut().zip(&column.cells) {
            let value = column.entered(cell, column.mapping.notation.unwrap_or(Notation::Text));
            if value.is_none() && row.state == RowState::Waiting {
                (row.state, row.detail) = (RowState::Failed, column.complaint(cell));
            }
            row.values.push(value.unwrap_or_else(|| (*cell).to_owned()));
        }
        parameters.push(column.preview(&sheet));
    }
    let is_used = |at: usize| parameters.iter().any(|it| it.mapping.source == Some(ValueSource::Column(at)));
    let is_filled = |at: usize| sheet.rows.iter().any(|(_, cells)| !cells[at].is_empty());
    let name =
        |(at, name): (usize, &String)| if name.is_empty() { format!("Column {}", at + 1) } else { clip(name, 60) };
    let header: Vec<_> = sheet.header.iter().enumerate().map(name).collect();
    let unused = (0..header.len()).filter(|at| !is_used(*at) && is_filled(*at)).map(|at| header[at].clone());
    let unused =
        unused.chain(text.contains(protocol::SHEET_SEPARATOR).then(|| "the other sheets".to_owned())).collect();
    let failed = rows.iter().filter(|row| row.state == RowState::Failed);
    let unreadable = failed.map(|row| (row.line, row.detail.clone())).collect();
    Ok((BatchPreview { rows: rows.len(), header, parameters, unused, unreadable }, rows))
}

struct Column<'a> {
    parameter: &'a Parameter,
    cells: Vec<&'a str>,
    mapping: Mapping,
    notations: Vec<Notation>,
    is_private: bool,
}

impl<'a> Column<'a> {
    fn new(parameter: &'a Parameter, routine: &Routine, sheet: &'a Sheet, chosen: Mapping) -> Self {
        let named = match columns_named(&parameter.name, &sheet.header)[..] {
            [only] => Some(ValueSource::Column(only)),
            _ => None,
        };
        let exists = |source: &ValueSource| !matches!(source, ValueSource::Column(at) if *at >= sheet.header.len());
        let source = chosen.source.filter(exists).or(named);
        let cell = |(_, cells): &'a (u32, Vec<String>)| match source {
            Some(ValueSource::Column(at)) => cells[at].as_str(),
            _ => &parameter.default,
        };
        let cells: Vec<_> = sheet.rows.iter().map(cell).collect();
        let is_private = cells.iter().any(|cell| private_kind(&parameter.name, cell, &routine.steps).is_some());
        let is_read = matches!(source, Some(ValueSource::Column(_))) && !is_private;
        let notations = if is_read { notations_of(parameter, routine) } else { vec![Notation::Text] };
        let mut column = Self { parameter, cells, mapping: Mapping { source, notation: None }, notations, is_private };
        column.mapping.notation = chosen.notation.filter(|it| column.notations.contains(it)).or(column.evident());
        column
    }

    /// The notation that reads the most cells, unless another reads as many and differently.
    fn evident(&self) -> Option<Notation> {
        let typed = self.notations.iter().copied().filter(|notation| *notation != Notation::Text);
        let read = |notation| self.cells.iter().map(|cell| self.entered(cell, notation)).collect::<Vec<_>>();
        let mut readings: Vec<_> = typed.map(|notation| (notation, read(notation))).collect();
        let count = |values: &[Option<String>]| values.iter().flatten().filter(|value| !value.is_empty()).count();
        let most = readings.iter().map(|(_, values)| count(values)).max().unwrap_or(0);
        readings.retain(|(_, values)| count(values) == most);
        match readings.split_first() {
            Some(((first, values), others)) if most > 0 || !self.notations.contains(&Notation::Text) => {
                others.iter().all(|(_, other)| other == values).then_some(*first)
            }
            _ => Some(Notation::Text),
        }
    }

    /// The cell in the form of the parameter's default, which is what its field took when it was recorded.
    fn entered(&self, cell: &str, notation: Notation) -> Option<String> {
        let example = self.parameter.default.as_str();
        match notation {
            _ if cell.is_empty() => Some(String::new()),
            Notation::Text => (!is_in(SPREADSHEET_ERRORS, cell)).then(|| text::words::composed(cell)),
            Notation::YesNo => notation::flag(cell).map(|is_on| if is_on { "yes" } else { "no" }.to_owned()),
            Notation::DecimalPoint | Notation::DecimalComma => {
                let has_comma = notation::number(example, Notation::DecimalPoint).is_none() && example.contains(',');
                notation::number(cell, notation).map(|number| if has_comma { number.replace('.', ",") } else { number })
            }
            Notation::DayFirst | Notation::MonthFirst | Notation::YearFirst => {
                let (day, time) = notation::date(cell, notation).or(notation::serial_date(cell).map(|day| (day, "")))?;
                let time = if example.contains(':') { time } else { "" };
                Some(format!("{} {time}", notation::date_like(day, example)).trim_end().to_owned())
            }
        }
    }

    fn complaint(&self, cell: &str) -> String {
        let kind = match self.mapping.notation {
            Some(Notation::DecimalPoint | Notation::DecimalComma) => "is not a number like the rest of its column",
            Some(Notation::DayFirst | Notation::MonthFirst | Notation::YearFirst) => {
                "is not a date like the rest of its column"
            }
            Some(Notation::YesNo) => "is neither yes nor no",
            Some(Notation::Text) | None => "is a spreadsheet’s error",
        };
        format!("“{}” in {} {kind}. Nothing was entered.", clip(cell, QUOTED_CHARS), self.parameter.name)
    }

    fn preview(self, sheet: &Sheet) -> ParameterPreview {
        let Parameter { name, default } = self.parameter.clone();
        let readings = |cell: &str| {
            let typed = self.notations.iter().filter(|notation| **notation != Notation::Text);
            let mut found: Vec<_> = typed.filter_map(|notation| self.entered(cell, *notation)).collect();
            found.dedup();
            found
        };
        // A cell that could be read in two ways is the one to check.
        let mut telling: Vec<_> = self.cells.iter().copied().filter(|cell| !cell.is_empty()).collect();
        telling.sort_by_cached_key(|cell| readings(cell).len() < 2);
        telling.dedup();
        let question = match self.mapping {
            Mapping { source: None, .. } if columns_named(&name, &sheet.header).is_empty() => {
                Some(format!("The file has no column “{name}”. Choose one, or use its default in every row."))
            }
            Mapping { source: None, .. } => Some(format!("The file has two columns called “{name}”. Choose one.")),
            Mapping { notation: None, .. } => Some(match readings(telling[0])[..] {
                [ref one, ref other, ..] => {
                    format!("“{}” in {name} could be {one} or {other}. Choose how it is written.", telling[0])
                }
                _ => format!("The column {name} is written in more than one way. Choose the one to run."),
            }),
            _ => None,
        };
        let shown = |text: &str| if self.is_private { MASK.to_owned() } else { clip(text, QUOTED_CHARS) };
        let example = |cell: &&str| Some((shown(cell), shown(&self.entered(cell, self.mapping.notation?)?)));
        let examples = telling.iter().filter(|_| question.is_none()).filter_map(example).take(EXAMPLES).collect();
        ParameterPreview { name, default, mapping: self.mapping, notations: self.notations, examples, question }
    }
}

/// What a parameter's field takes, going by the field and by what it was given when it was recorded.
fn notations_of(Parameter { name, default }: &Parameter, routine: &Routine) -> Vec<Notation> {
    let fed = routine.steps.iter().find(|step| template::sole_parameter(&step.value) == Some(name.as_str()));
    let Some((verb, field)) = fed.and_then(|step| Some((step.verb, step.target.as_ref()?))) else {
        return vec![Notation::Text];
    };
    let is_decimal = !notation::numbers(default).is_empty() && default.contains(['.', ',']);
    let is_date = !notation::dates(default).is_empty() && !default.bytes().all(|byte| byte.is_ascii_digit());
    match verb {
        Verb::Click => vec![Notation::YesNo],
        Verb::Select => vec![Notation::Text],
        _ if field.role == "spinbutton" => NUMBERS.into(),
        _ if is_decimal => [&NUMBERS[..], &[Notation::Text]].concat(),
        _ if is_date || field.name.to_lowercase().contains("yyyy") => [&DATES[..], &[Notation::Text]].concat(),
        _ => vec![Notation::Text],
    }
}
