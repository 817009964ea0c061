//! A batch that is being set up. The worker reads the file anew after each choice, so it keeps nothing meanwhile.

use super::{change, send, working_tab};
use crate::dom;
use crate::panel::{Panel, Screen};
use leptos::prelude::*;
use protocol::{Attachment, BatchPreview, Mapping, Mappings, RoutineCommand};
use wasm_bindgen_futures::spawn_local;

pub struct SetUp {
    pub routine: String,
    pub file: Attachment,
    mappings: Mappings,
    pub preview: Option<BatchPreview>,
    /// The control that has the focus once the preview is drawn again.
    focus: String,
}

pub fn begin(panel: Panel, routine: String, file: Attachment) {
    let focus = ".batch-preview select".to_owned();
    change(panel, |state| state.batch = Some(SetUp { routine, file, mappings: Mappings::new(), preview: None, focus }));
    ask(panel);
}

pub fn choose(panel: Panel, parameter: &str, field: &str, mapping: Mapping) {
    change(panel, |state| {
        if let Some(batch) = &mut state.batch {
            batch.mappings.insert(parameter.to_owned(), mapping);
            batch.focus = format!("[data-parameter='{parameter}'] [name={field}]");
        }
    });
    ask(panel);
}

fn ask(panel: Panel) {
    let command = panel.routines.with_untracked(|state| {
        let SetUp { routine, file, mappings, .. } = state.batch.as_ref()?;
        Some(RoutineCommand::PreviewBatch { id: routine.clone(), file: file.clone(), mappings: mappings.clone() })
    });
    command.into_iter().for_each(|command| send(panel, command));
}

pub(super) fn previewed(panel: Panel, preview: BatchPreview) {
    change(panel, |state| {
        if let Some(batch) = &mut state.batch {
            batch.preview = Some(preview);
            dom::focus_soon(&batch.focus);
        }
    });
}

pub fn start(panel: Panel) {
    let Some(SetUp { routine, file, mappings, .. }) = panel.routines.try_update(|state| state.batch.take()).flatten()
    else {
        return;
    };
    panel.following.set_value(true);
    panel.show(Screen::Conversation);
    spawn_local(async move {
        send(panel, RoutineCommand::RunBatch { id: routine, file, mappings, tab: working_tab(panel).await });
    });
}
