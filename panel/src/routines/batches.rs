//! A batch that is being set up. The worker reads the file anew after each choice, so it keeps nothing meanwhile.

use super::{send, working_tab};
use crate::dom;
use crate::routines::RoutinesState;
use crate::shell::Screen;
use crate::store::Store;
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

pub fn begin(routines: Store<RoutinesState>, routine: String, file: Attachment) {
    let focus = ".batch-preview select".to_owned();
    routines
        .update(|state| state.batch = Some(SetUp { routine, file, mappings: Mappings::new(), preview: None, focus }));
    ask(routines);
}

pub fn choose(routines: Store<RoutinesState>, parameter: &str, field: &str, mapping: Mapping) {
    routines.update(|state| {
        if let Some(batch) = &mut state.batch {
            batch.mappings.insert(parameter.to_owned(), mapping);
            batch.focus = format!("[data-parameter='{parameter}'] [name={field}]");
        }
    });
    ask(routines);
}

fn ask(routines: Store<RoutinesState>) {
    let command = routines.with_untracked(|state| {
        let SetUp { routine, file, mappings, .. } = state.batch.as_ref()?;
        Some(RoutineCommand::PreviewBatch { id: routine.clone(), file: file.clone(), mappings: mappings.clone() })
    });
    command.into_iter().for_each(|command| send(routines.shell, command));
}

pub(super) fn previewed(routines: Store<RoutinesState>, preview: BatchPreview) {
    routines.update(|state| {
        if let Some(batch) = &mut state.batch {
            batch.preview = Some(preview);
            dom::focus_soon(&batch.focus);
        }
    });
}

pub fn start(routines: Store<RoutinesState>) {
    let Some(SetUp { routine, file, mappings, .. }) = routines.try_update(|state| state.batch.take()).flatten() else {
        return;
    };
    routines.shell.following.set_value(true);
    routines.shell.show(Screen::Conversation);
    spawn_local(async move {
        send(
            routines.shell,
            RoutineCommand::RunBatch { id: routine, file, mappings, tab: working_tab(routines.shell).await },
        );
    });
}
