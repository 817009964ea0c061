//! A routine in the editor, with the texts that do not make sense yet kept just as they were typed.

use protocol::{Parameter, Routine, Schedule, Unrecorded};

const HOUR: u32 = 60;
const WEEKDAYS: u8 = 0b011_1110;

pub struct Editing {
    pub routine: Routine,
    /// What is typed as each parameter's name. The routine follows at [`Editing::rename`].
    pub names: Vec<String>,
    pub repeat: Repeat,
    /// The number of minutes or hours.
    pub every: String,
    pub time: String,
    /// Bit 0 is Sunday.
    pub days: u8,
    /// The step whose fields are shown.
    pub open_step: Option<usize>,
    /// What the worker has yet to answer.
    pub sent: Option<Routine>,
    /// What the recording that it came from left out.
    pub unrecorded: Vec<Unrecorded>,
    /// The worker keeps a copy until this editor closes.
    pub is_recording: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Repeat {
    Never,
    Minutes,
    Hours,
    Days,
}

/// Why the texts make no routine. The worker checks the rest.
#[derive(Debug, PartialEq)]
pub enum FieldError {
    BadName(String),
    NameTwice(String),
    Interval,
    DaysAndTime,
}

impl Editing {
    pub fn new(routine: Routine) -> Self {
        let (repeat, every, minute, days) = match routine.schedule {
            None => (Repeat::Never, 1, 9 * HOUR, WEEKDAYS),
            Some(Schedule::Minutes { minutes }) if minutes.is_multiple_of(HOUR) => {
                (Repeat::Hours, minutes / HOUR, 9 * HOUR, WEEKDAYS)
            }
            Some(Schedule::Minutes { minutes }) => (Repeat::Minutes, minutes, 9 * HOUR, WEEKDAYS),
            Some(Schedule::Day { minute, days }) => (Repeat::Days, 1, minute, days),
        };
        let names = routine.parameters.iter().map(|parameter| parameter.name.clone()).collect();
        let (every, time) = (every.to_string(), format!("{:02}:{:02}", minute / HOUR, minute % HOUR));
        Self {
            routine,
            names,
            repeat,
            every,
            time,
            days,
            open_step: None,
            sent: None,
            unrecorded: Vec::new(),
            is_recording: false,
        }
    }

    /// The routine to save.
    pub fn finish(&mut self) -> Result<Routine, FieldError> {
        self.rename()?;
        let mut routine = self.routine.clone();
        let words: Vec<&str> = self.routine.command.trim().trim_start_matches('/').split_whitespace().collect();
        routine.command = words.join("-").to_lowercase();
        routine.name = self.routine.name.trim().to_owned();
        routine.start = self.routine.start.trim().to_owned();
        routine.schedule = self.schedule()?;
        Ok(routine)
    }

    /// Gives the parameters their typed names wherever they are used. All change at once, so two can trade names.
    pub fn rename(&mut self) -> Result<(), FieldError> {
        let mut changes = Vec::new();
        for (index, (parameter, typed)) in self.routine.parameters.iter().zip(&self.names).enumerate() {
            let name = typed.trim();
            if self.names[..index].iter().any(|other| other.trim().to_lowercase() == name.to_lowercase()) {
                return Err(FieldError::NameTwice(name.to_owned()));
            }
            if name == parameter.name {
                continue;
            }
            if name.is_empty() || !name.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '-')) {
                return Err(FieldError::BadName(name.to_owned()));
            }
            changes.push((parameter.name.clone(), format!("{{{name}}}")));
        }
        self.replace(&changes);
        for (parameter, typed) in self.routine.parameters.iter_mut().zip(&self.names) {
            typed.trim().clone_into(&mut parameter.name);
        }
        Ok(())
    }

    pub fn add_parameter(&mut self) {
        let is_free = |name: &String| {
            !self.names.contains(name) && self.routine.parameters.iter().all(|parameter| parameter.name != *name)
        };
        let name = (1..u32::MAX).map(|number| format!("value{number}")).find(is_free).unwrap_or_default();
        self.names.push(name.clone());
        self.routine.parameters.push(Parameter { name, default: String::new() });
    }

    /// Its default takes its place wherever it was used.
    pub fn remove_parameter(&mut self, index: usize) {
        if index < self.names.len() {
            self.names.remove(index);
            let Parameter { name, default } = self.routine.parameters.remove(index);
            self.replace(&[(name, default)]);
        }
    }

    /// Moves the open step one place up or down, if there is one to go to.
    pub fn move_step(&mut self, by: isize) {
        let Some(from) = self.open_step else { return };
        if let Some(to) = from.checked_add_signed(by).filter(|to| *to < self.routine.steps.len()) {
            self.routine.steps.swap(from, to);
            self.open_step = Some(to);
        }
    }

    /// Removes the open step, and opens the one that takes its place.
    pub fn remove_step(&mut self) {
        let Some(index) = self.open_step else { return };
        self.routine.steps.remove(index);
        self.open_step = self.routine.steps.len().checked_sub(1).map(|last| index.min(last));
    }

    fn schedule(&self) -> Result<Option<Schedule>, FieldError> {
        let interval = |unit: u32| -> Result<Option<Schedule>, FieldError> {
            let count = self.every.trim().parse::<u32>().ok().filter(|count| *count > 0);
            let minutes = count.and_then(|count| count.checked_mul(unit)).ok_or(FieldError::Interval)?;
            Ok(Some(Schedule::Minutes { minutes }))
        };
        match self.repeat {
            Repeat::Never => Ok(None),
            Repeat::Minutes => interval(1),
            Repeat::Hours => interval(HOUR),
            Repeat::Days => {
                let minute = minute_of_day(&self.time).filter(|_| self.days != 0).ok_or(FieldError::DaysAndTime)?;
                Ok(Some(Schedule::Day { minute, days: self.days }))
            }
        }
    }

    /// Each change is a parameter's name, and the text that takes the place of `{name}`.
    fn replace(&mut self, changes: &[(String, String)]) {
        replace(&mut self.routine.start, changes);
        for step in &mut self.routine.steps {
            replace(&mut step.value, changes);
            for target in step.target.iter_mut().chain(&mut step.to) {
                for text in [&mut target.name, &mut target.row, &mut target.heading, &mut target.path] {
                    replace(text, changes);
                }
            }
        }
    }
}

fn minute_of_day(time: &str) -> Option<u32> {
    let (hour, minute) = time.split_once(':')?;
    let (hour, minute) = (hour.parse::<u32>().ok()?, minute.parse::<u32>().ok()?);
    (hour < 24 && minute < HOUR).then(|| hour * HOUR + minute)
}

/// A secret is written `{{name}}`, and is left alone.
fn replace(text: &mut String, changes: &[(String, String)]) {
    let mut changed = String::new();
    let mut rest = text.as_str();
    while let Some((before, after)) = rest.split_once('}') {
        let (head, name) = before.rsplit_once('{').unwrap_or((before, ""));
        let is_secret = head.ends_with('{') && after.starts_with('}');
        match changes.iter().find(|(old, _)| old == name && !name.is_empty() && !is_secret) {
            Some((_, new)) => changed.extend([head, new.as_str()]),
            None => changed.extend([before, "}"]),
        }
        rest = after;
    }
    changed.push_str(rest);
    *text = changed;
}

#[cfg(test)]
mod tests {
    use super::*;
    use protocol::{RoutineStep, Target, Verb};

    /// An editor for a routine with the parameters `a` and `ab`, and with `text` in every place that can hold one.
    fn editing(text: &str) -> Editing {
        let [name, row, heading, path] = [text; 4].map(String::from);
        let target = Target { name, row, heading, path, ..Target::default() };
        let (target, to) = (Some(target.clone()), Some(target));
        let step = RoutineStep { verb: Verb::Drag, origin: String::new(), target, to, value: text.into() };
        let parameters = ["a", "ab"].map(|name| Parameter { name: name.into(), default: "Ada".into() }).to_vec();
        Editing::new(Routine { start: text.into(), parameters, steps: vec![step], ..Routine::default() })
    }

    #[track_caller]
    fn check(text: &str, names: [&str; 2], wanted: Result<&str, FieldError>) {
        let mut typed = editing(text);
        typed.names = names.map(String::from).to_vec();
        let outcome = typed.rename();
        let expected = editing(wanted.as_ref().map_or(text, |wanted| *wanted)).routine;
        assert_eq!((&typed.routine.start, &typed.routine.steps), (&expected.start, &expected.steps));
        let kept: Vec<&str> = typed.routine.parameters.iter().map(|parameter| parameter.name.as_str()).collect();
        assert_eq!(kept, if wanted.is_ok() { names.map(str::trim) } else { ["a", "ab"] });
        assert_eq!(outcome, wanted.map(|_| ()));
    }

    #[test]
    fn a_parameter_is_renamed_everywhere_and_nothing_else_is() {
        check("{a}{a} a {ab} {{a}} é} {a", [" née ", "ab"], Ok("{née}{née} a {ab} {{a}} é} {a"));
        check(r#"{"x": {a}}"#, ["b", "ab"], Ok(r#"{"x": {b}}"#));
    }

    #[test]
    fn two_parameters_can_trade_names() {
        check("{a} then {ab}", ["ab", "a"], Ok("{ab} then {a}"));
    }

    #[test]
    fn a_name_that_cannot_be_used_changes_nothing() {
        check("{a} {ab}", ["AB", "ab"], Err(FieldError::NameTwice("ab".into())));
        check("{a} {ab}", ["c", ""], Err(FieldError::BadName(String::new())));
        check("{a} {ab}", ["{c}", "ab"], Err(FieldError::BadName("{c}".into())));
    }

    #[test]
    fn a_removed_parameter_leaves_its_default_behind() {
        let mut typed = editing("Hi {a}, {ab}");
        typed.remove_parameter(0);
        assert_eq!(typed.routine.steps, editing("Hi Ada, {ab}").routine.steps);
        assert_eq!(typed.names, ["ab"]);
    }

    #[test]
    fn a_schedule_comes_back_as_it_was_and_a_half_typed_one_is_refused() {
        let of = |schedule: Schedule| Editing::new(Routine { schedule: Some(schedule), ..Routine::default() });
        let daily = Schedule::Day { minute: 545, days: 0b100_0001 };
        for schedule in [Schedule::Minutes { minutes: 90 }, Schedule::Minutes { minutes: 120 }, daily] {
            assert_eq!(of(schedule).schedule(), Ok(Some(schedule)));
        }
        assert_eq!(Editing { days: 0, ..of(daily) }.schedule(), Err(FieldError::DaysAndTime));
        assert_eq!(Editing { time: String::new(), ..of(daily) }.schedule(), Err(FieldError::DaysAndTime));
        for every in ["", "0", "1.5", "4000000000"] {
            let typed = Editing { repeat: Repeat::Hours, every: every.into(), ..of(daily) };
            assert_eq!(typed.schedule(), Err(FieldError::Interval));
        }
    }
}
