//! What a batch would do with a file, and what the user must decide first.

use super::batch::reasons;
use crate::routines::{self, RoutinesState, batches};
use crate::store::Store;
use crate::views::controls::{aside, button, card, choice, group, name_of, nothing, paragraph};
use crate::words::{t, tf, word};
use leptos::prelude::*;
use protocol::{BatchPreview, Mapping, Notation, ParameterPreview, ValueSource, clip};

const DEFAULT: &str = "default";

pub fn preview(routines: Store<RoutinesState>, title: String, preview: &BatchPreview) -> AnyView {
    let mut content: Vec<_> = preview.parameters.iter().map(|it| parameter(routines, it, &preview.header)).collect();
    if !preview.unused.is_empty() {
        content.push(aside("warning unused", tf("batch_unused", &[&preview.unused.join(", ")])));
    }
    if !preview.unreadable.is_empty() {
        content.push(aside("warning", tf("batch_unreadable", &[&preview.unreadable.len().to_string()])));
        content.push(reasons(&preview.unreadable));
    }
    let rows = preview.rows - preview.unreadable.len();
    let is_settled = preview.parameters.iter().all(|parameter| parameter.question.is_none());
    let start = match is_settled && rows > 0 {
        true => {
            button("start-batch", "primary", tf("batch_start", &[&rows.to_string()]), move || batches::start(routines))
        }
        false => nothing(),
    };
    let cancel = button("cancel-form", "", t("library_cancel"), move || {
        routines.update(|state| state.batch = None);
        routines::focus_row();
    });
    content.push(group("actions", vec![start, cancel]));
    group("editor batch-preview", vec![card(title, content)])
}

fn parameter(routines: Store<RoutinesState>, parameter: &ParameterPreview, header: &[String]) -> AnyView {
    let ParameterPreview { name, default, mapping, notations, examples, question } = parameter.clone();
    let select = |field,
                  label,
                  mut options: Vec<(String, String)>,
                  chosen: Option<String>,
                  pick: Box<dyn Fn(String) -> Mapping>| {
        if chosen.is_none() {
            options.insert(0, (String::new(), t("batch_choose")));
        }
        let (name, chosen) = (name.clone(), chosen.unwrap_or_default());
        let on_change = move |value| batches::choose(routines, &name, field, pick(value));
        choice(field, label, options, Memo::new(move |_| chosen.clone()), Box::new(on_change))
    };
    let mut sources: Vec<_> =
        header.iter().enumerate().map(|(at, column)| (at.to_string(), tf("batch_column", &[column]))).collect();
    sources.push((DEFAULT.to_owned(), tf("batch_default", &[&clip(&default, 30)])));
    let source = mapping.source.map(|source| match source {
        ValueSource::Column(at) => at.to_string(),
        ValueSource::Default => DEFAULT.to_owned(),
    });
    let pick = |value: String| Mapping {
        source: Some(value.parse().map_or(ValueSource::Default, ValueSource::Column)),
        notation: None,
    };
    let mut content = vec![select("source", name.clone(), sources, source, Box::new(pick))];
    if notations.len() > 1 {
        let options = notations.iter().map(|notation| (name_of(*notation), word("notation", *notation))).collect();
        let pick = move |value: String| Mapping {
            notation: notations.iter().copied().find(|it| name_of(*it) == value),
            ..mapping
        };
        content.push(select("notation", t("batch_notation"), options, mapping.notation.map(name_of), Box::new(pick)));
    }
    let example = |(cell, entered): (String, String)| match mapping.notation {
        Some(Notation::Text) => cell,
        _ => format!("{cell} → {entered}"),
    };
    let examples: Vec<_> = examples.into_iter().map(example).collect();
    content.push(
        question.map_or_else(|| aside("hint examples", examples.join("\n")), |question| paragraph("warning", question)),
    );
    view! { <div class="mapping" data-parameter=name>{content}</div> }.into_any()
}
