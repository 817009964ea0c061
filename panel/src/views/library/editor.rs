//! The one form that edits every kind of item. It stays, with the user's text, until the worker has saved it.

use super::actions::send;
use super::parts::{Binding, heading, line, lines, picks, region, remark, variant};
use super::records;
use crate::choices::Choices;
use crate::library::{Form, Item, Library, LibraryState};
use crate::store::Store;
use crate::views::controls::{button, choice, form, group, nothing, paragraph, variants};
use crate::words::{t, word};
use crate::workflows::WorkflowsState;
use leptos::ev::KeyboardEvent;
use leptos::prelude::*;
use protocol::{Agent, Choice, ClaimType, Color, LibraryCommand, Memory, Reading, SavedPrompt, Workspace};

const NAME: Binding = Binding {
    get: |state| read(state, |form| &form.name),
    set: |library, value| write(library, |form| &mut form.name, value),
};
const TEXT: Binding = Binding {
    get: |state| read(state, |form| &form.text),
    set: |library, value| write(library, |form| &mut form.text, value),
};
const PICK: Binding = Binding {
    get: |state| read(state, |form| &form.pick),
    set: |library, value| write(library, |form| &mut form.pick, value),
};

pub fn editor(library: Library, workflows: Store<WorkflowsState>, choices: Choices) -> AnyView {
    let Some(item) = library.with_untracked(|state| state.form.as_ref().map(|form| form.item.clone())) else {
        return nothing();
    };
    let name = |label: String| line(library, "name", "text", label, NAME);
    let text = |label: String| lines(library, "text", label, TEXT);
    let pick = |name: &'static str, label: String, options: Vec<(String, String)>| {
        group("field", vec![paragraph("label", label.clone()), picks(library, "chips", name, label, options, PICK)])
    };
    let (new, old, mut fields) = match item {
        Item::Workspace(_) => (
            t("library_new_workspace"),
            t("library_edit_workspace"),
            vec![name(t("library_name")), pick("color", t("library_color"), variants::<Color>("color"))],
        ),
        Item::Conversation(_) => (String::new(), t("library_rename_chat"), vec![name(t("library_chat_title"))]),
        Item::Memory(_) => (
            t("library_new_memory"),
            t("library_edit_memory"),
            vec![text(t("library_statement")), pick("kind", t("library_kind"), variants::<ClaimType>("claim"))],
        ),
        Item::Prompt(_) => (
            t("library_new_prompt"),
            t("library_edit_prompt"),
            vec![
                name(t("library_command")),
                text(t("library_instructions")),
                pick("reading", t("library_reading"), variants::<Reading>("reading")),
                remark(library, "hint", |state| word("reading_hint", variant::<Reading>(&(PICK.get)(state)))),
            ],
        ),
        Item::Agent(_) => (
            t("library_new_agent"),
            t("library_edit_agent"),
            vec![
                name(t("library_name")),
                text(t("library_instructions")),
                pick(
                    "route",
                    t("library_model"),
                    untrack(|| records::models(choices, &[library.with(PICK.get).into()])),
                ),
                line(library, "model", "text", t("library_model_name"), PICK),
                workflow(library, workflows),
            ],
        ),
    };
    let title = if item.id().is_empty() { new } else { old };
    let cancel = move || {
        library.shell.notice.set(None);
        library.update(|state| state.form = None);
    };
    fields.push(button("cancel-form", "", t("library_cancel"), cancel));
    let on_key = move |event: &KeyboardEvent| {
        match event.key().as_str() {
            // A notice is dismissed first, so that the key that closes a refusal does not also discard the text.
            "Escape" if library.shell.notice.with_untracked(Option::is_none) => cancel(),
            "Enter" if event.ctrl_key() || event.meta_key() => submit(library),
            _ => return false,
        }
        true
    };
    let content = vec![
        heading(title.clone().into_any(), Vec::new()),
        form("save-form", t("save"), fields, Box::new(move || submit(library))),
    ];
    region("card editor", "group", title, content, Box::new(on_key))
}

/// The workflow that answers in an agent's stead. One that has been deleted stays listed, so that it can be dropped.
fn workflow(library: Library, workflows: Store<WorkflowsState>) -> AnyView {
    let chosen = Memo::new(move |_| {
        library.with(|state| match state.form.as_ref().map(|form| &form.item) {
            Some(Item::Agent(agent)) => agent.workflow.clone().unwrap_or_default(),
            _ => String::new(),
        })
    });
    let mut options = vec![(String::new(), t("agent_no_workflow"))];
    workflows.with_untracked(|state| {
        options.extend(state.list.iter().map(|workflow| (workflow.id.clone(), workflow.name.clone())));
    });
    let first = chosen.get_untracked();
    if options.iter().all(|(id, _)| *id != first) {
        options.push((first, t("agent_deleted_workflow")));
    }
    let choose = move |id: String| {
        library.update(|state| {
            if let Some(Form { item: Item::Agent(agent), .. }) = &mut state.form {
                agent.workflow = Some(id).filter(|id| !id.is_empty());
            }
        });
    };
    choice("workflow", t("agent_workflow"), options, chosen, Box::new(choose))
}

/// A second press before the answer sends nothing, because it would make a second record.
fn submit(library: Library) {
    let mut fresh = None;
    library.update(|state| {
        if let Some(form) = &mut state.form {
            let command = Some(command(form));
            if form.sent != command {
                form.sent.clone_from(&command);
                fresh = command;
            }
        }
    });
    if let Some(command) = fresh {
        library.shell.notice.set(None);
        send(library, command);
    }
}

/// What the form has no text for, such as an agent's workflow, comes from its item.
fn command(form: &Form) -> LibraryCommand {
    let (name, text, pick) = (form.name.trim().to_owned(), form.text.trim().to_owned(), form.pick.as_str());
    match form.item.clone() {
        Item::Workspace(old) => {
            LibraryCommand::SaveWorkspace { workspace: Workspace { name, color: variant(pick), ..old } }
        }
        Item::Conversation(old) => LibraryCommand::RenameConversation { conversation: old.id, title: name },
        Item::Memory(old) => {
            LibraryCommand::SaveMemory { memory: Memory { statement: text, claim_type: variant(pick), ..old } }
        }
        Item::Prompt(old) => {
            // As the worker would write it, because the default prompt is known by its name.
            let name = name.trim_start_matches('/').split_whitespace().collect::<Vec<_>>().join("-").to_lowercase();
            LibraryCommand::SavePrompt { prompt: SavedPrompt { name, text, reading: variant(pick), ..old } }
        }
        Item::Agent(old) => {
            let model = Choice::parse(pick);
            LibraryCommand::SaveAgent { agent: Agent { name, prompt: text, model, ..old } }
        }
    }
}

fn read(state: &LibraryState, field: fn(&Form) -> &String) -> String {
    state.form.as_ref().map(field).cloned().unwrap_or_default()
}

fn write(library: Library, field: fn(&mut Form) -> &mut String, value: String) {
    library.update(|state| {
        if let Some(form) = &mut state.form {
            *field(form) = value;
        }
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_agent_keeps_its_workflow_and_an_empty_model_is_automatic() {
        let agent = Agent { id: "a".into(), model: "nano".into(), workflow: Some("w".into()), ..Agent::default() };
        let form = Form { name: " Critic ".into(), pick: " ".into(), ..Form::new(Item::Agent(agent.clone())) };
        let agent = Agent { name: "Critic".into(), model: "auto".into(), ..agent };
        assert_eq!(command(&form), LibraryCommand::SaveAgent { agent });
    }

    #[test]
    fn a_built_in_prompt_is_saved_as_a_copy() {
        let own = SavedPrompt { text: "Sum up".into(), reading: Reading::Whole, ..SavedPrompt::default() };
        let built_in = SavedPrompt { id: "b".into(), name: "summarize".into(), built_in: true, ..own.clone() };
        let saved =
            |name: &str| LibraryCommand::SavePrompt { prompt: SavedPrompt { name: name.into(), ..own.clone() } };
        let form = Form::new(Item::Prompt(built_in));
        assert_eq!(command(&form), saved("summarize"));
        assert_eq!(command(&Form { name: "/Very brief".into(), ..form }), saved("very-brief"));
    }
}
