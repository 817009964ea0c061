//! Fills in a step: the user's words go into its text, and data is passed separately.

use super::Flow;
use super::rules::{in_step, is_longer, routine_of, uses, variables_of};
use super::template::{Piece, is_same, pieces, push_data};
use crate::passages;
use privacy::written;
use protocol::{
    Capture, CaptureId, CaptureSummary, Choice, Labelled, MAX_CAPTURE_CHARS, MAX_QUESTION_CHARS, MAX_TASK_CHARS,
    Method, Millis, PAGE_VARIABLE, Routine, RunId, StepKind, UserMessage, Values, WorkflowStep,
};
use pulldown_cmark::{Event, Parser, Tag};

/// The tokens left in an agent's prompt beside the page, shared among the data that a task names.
const GIVEN_TOKENS: usize = 360;
/// What a routine may be given to type into one field.
const MAX_VALUE_CHARS: usize = 10_000;

#[derive(Debug, Clone, PartialEq)]
pub enum Work {
    /// `captures` are those of the question's context that the library does not have yet.
    Ask { question: Box<UserMessage>, captures: Vec<Capture>, choice: Choice },
    /// `private` has the values of the parameters that are named as passwords, card numbers or codes.
    Task { task: String, private: Vec<(String, written::Kind)>, given: Option<Labelled> },
    /// `given` has the labels of the data in `values`.
    Replay { routine: Box<Routine>, values: Values, given: Option<Labelled> },
}

impl Flow {
    /// The work of the step that [`Self::open_step`] has opened. `page` holds the captures of the card's context.
    pub fn work(&self, page: &[Capture], routines: &[Routine], now: Millis) -> Result<Work, String> {
        let at = self.results.len();
        let (step, entry) = self.workflow.steps.get(at).zip(self.entry()).ok_or("No step is due.")?;
        let text = self.words(&step.text);
        match step.kind {
            StepKind::Prompt => Ok(self.ask(step, entry, text, step.model.clone(), page, now)),
            StepKind::Council => Ok(self.ask(step, entry, text, Choice::Council, page, now)),
            StepKind::Task => {
                let private = |(name, value): (&String, &String)| Some((value.clone(), written::kind_of_label(name)?));
                let private = self.values.iter().filter(|(name, _)| uses(step, name)).filter_map(private).collect();
                Ok(Work::Task { given: self.given(step, &text, page), task: text, private })
            }
            StepKind::Routine => self.replay(step, page, routines).map_err(|cause| in_step(at, step, &cause)),
        }
    }

    /// Parameters can make a text too long, which is better known before the first step than after the last but one.
    pub(super) fn check_lengths(&self) -> Result<(), String> {
        for (at, step) in self.workflow.steps.iter().enumerate() {
            let limit = if step.kind == StepKind::Task { MAX_TASK_CHARS } else { MAX_QUESTION_CHARS };
            if is_longer(&self.words(&step.text), limit) {
                let cause = format!("With these values it has more than {limit} characters. Give shorter ones.");
                return Err(in_step(at, step, &cause));
            }
        }
        Ok(())
    }

    /// The template with its parameters, and `[name]` where it names data.
    fn words(&self, template: &str) -> String {
        let word = |piece: Piece<'_>| match piece {
            Piece::Text(text) => text.to_owned(),
            Piece::Variable(name) => self.value(name).map_or_else(|| format!("[{name}]"), str::to_owned),
        };
        pieces(template).into_iter().map(word).collect()
    }

    fn value(&self, name: &str) -> Option<&str> {
        self.values.iter().find(|(other, _)| is_same(other, name)).map(|(_, value)| value.as_str())
    }

    fn data(&self, name: &str, page: &[Capture]) -> Option<Labelled> {
        if is_same(name, PAGE_VARIABLE) {
            let texts: Vec<_> = page.iter().map(|capture| capture.text.as_str()).collect();
            let mut whole = Labelled::own(texts.join("\n\n"));
            page.iter().for_each(|capture| whole.sources.absorb(&capture.sources));
            return Some(whole);
        }
        self.results.get(self.workflow.steps.iter().position(|step| is_same(&step.name, name))?).cloned()
    }

    /// The data that a step names, each once.
    fn named<'a>(&self, step: &'a WorkflowStep, page: &[Capture]) -> Vec<(&'a str, Labelled)> {
        let mut named: Vec<(&str, Labelled)> = Vec::new();
        for name in variables_of(step) {
            if named.iter().all(|(other, _)| !is_same(other, name)) {
                named.extend(self.data(name, page).map(|data| (name, data)));
            }
        }
        named
    }

    fn ask(
        &self,
        step: &WorkflowStep,
        entry: &RunId,
        text: String,
        choice: Choice,
        page: &[Capture],
        now: Millis,
    ) -> Work {
        let id = RunId(format!("{entry}_question"));
        let mut question =
            UserMessage { id, conversation: self.card.conversation.clone(), at: now, text, ..UserMessage::default() };
        let mut captures = Vec::new();
        for (name, Labelled { value: text, sources }) in self.named(step, page) {
            question.sources.absorb(&sources);
            if is_same(name, PAGE_VARIABLE) {
                question.context.extend(page.iter().map(|capture| capture.summary.clone()));
                continue;
            }
            let chars = text.chars().count();
            let summary = CaptureSummary {
                id: CaptureId(format!("{entry}_{}", captures.len())),
                method: Method::TextFile,
                title: name.to_owned(),
                at: now,
                chars: chars as u32,
                cut: chars >= MAX_CAPTURE_CHARS,
                ..CaptureSummary::default()
            };
            question.context.push(summary.clone());
            captures.push(Capture { summary, text, image: None, sources });
        }
        Work::Ask { question: Box::new(question), captures, choice }
    }

    /// Of a long text, the passages most relevant to the task.
    fn given(&self, step: &WorkflowStep, task: &str, page: &[Capture]) -> Option<Labelled> {
        let named = self.named(step, page);
        let share = GIVEN_TOKENS.checked_div(named.len())?;
        let mut given = Labelled::own(String::new());
        for (name, data) in named {
            given.value += &format!("[{name}]: ");
            push_data(&mut given.value, &passages::condense(&data.value, task, share).0);
            given.value.push('\n');
            given.sources.absorb(&data.sources);
        }
        Some(given.map(|text| text.trim_end().to_owned()))
    }

    fn replay(&self, step: &WorkflowStep, page: &[Capture], routines: &[Routine]) -> Result<Work, String> {
        let routine = routine_of(step, routines)?;
        if !routine.enabled {
            return Err("Its routine is switched off. Switch it on, then resume.".to_owned());
        }
        let mut values = Values::new();
        for parameter in &routine.parameters {
            let value = match step.values.get(&parameter.name) {
                Some(template) => self.filled(template, page).ok_or_else(|| {
                    format!(
                        "The value for “{}” has more than {MAX_VALUE_CHARS} characters. Use a shorter text.",
                        parameter.name
                    )
                })?,
                None => parameter.default.clone(),
            };
            values.insert(parameter.name.clone(), value);
        }
        Ok(Work::Replay { routine: Box::new(routine.clone()), values, given: self.given(step, "", page) })
    }

    /// The template with its parameters and its data, unless that is too long.
    fn filled(&self, template: &str, page: &[Capture]) -> Option<String> {
        let mut filled = String::new();
        for piece in pieces(template) {
            match piece {
                Piece::Text(text) => filled += text,
                Piece::Variable(name) => match self.data(name, page) {
                    Some(data) if name == PAGE_VARIABLE => push_data(&mut filled, &data.value),
                    Some(data) => push_data(&mut filled, &without_emphasis(&data.value)),
                    None => filled += self.value(name).unwrap_or_default(),
                },
            }
            if is_longer(&filled, MAX_VALUE_CHARS) {
                return None;
            }
        }
        Some(filled)
    }
}

/// A model's answer without its marks for bold, italics and code, which a field would take as text.
fn without_emphasis(markdown: &str) -> String {
    let mut marks = Vec::new();
    for (event, range) in Parser::new(markdown).into_offset_iter() {
        // Underscores are more often part of a name, and a star inside a word is a multiplication.
        let is_starred =
            markdown[range.clone()].starts_with('*') && !markdown[..range.start].ends_with(char::is_alphanumeric);
        let width = match event {
            Event::Start(Tag::Strong) if is_starred => 2,
            Event::Start(Tag::Emphasis) if is_starred => 1,
            Event::Code(_) => 1,
            _ => continue,
        };
        marks.extend((range.start..range.start + width).chain(range.end - width..range.end));
    }
    markdown.char_indices().filter(|(at, _)| !marks.contains(at)).map(|(_, c)| c).collect()
}
