//! What the panel knows of page scripts, and how the worker's events change it.

use crate::dom;
use crate::store::Store;
use crate::words::t;
use leptos::prelude::*;
use protocol::{Command, PageScript, RouteError, ScriptCommand, ScriptEvent, ScriptSurvey, SyntaxError};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct ScriptsState {
    /// Without their code.
    pub list: Vec<PageScript>,
    /// How they stand on the active tab. `None` until the worker has said.
    pub survey: Option<ScriptSurvey>,
    pub editor: Option<Editor>,
    /// What the user wants a model to write. It stays until a script has come of it.
    pub request: String,
    pub writing: Writing,
    /// The name of the script that was last imported.
    pub imported: String,
    /// The id of the script that the user is asked about deleting.
    pub doomed: String,
}

/// The script that is being edited. It stays, with the user's text, until the worker has saved it.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Editor {
    pub script: PageScript,
    /// One pattern a line.
    pub matches: String,
    pub excludes: String,
    pub fault: Option<SyntaxError>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub enum Writing {
    #[default]
    Idle,
    Working,
    Mending,
    Failed(Vec<RouteError>),
    /// The worker was stopped in the middle.
    Lost,
}

/// What is left to do once the state has changed.
#[derive(Debug, PartialEq)]
enum FollowUp {
    Focus(&'static str),
    Run(String),
    Download(String, String),
}

impl Editor {
    pub fn new(script: PageScript, fault: Option<SyntaxError>) -> Self {
        Self { matches: script.matches.join("\n"), excludes: script.excludes.join("\n"), script, fault }
    }
}

impl Writing {
    pub fn is_under_way(&self) -> bool {
        matches!(self, Self::Working | Self::Mending)
    }
}

impl ScriptsState {
    fn apply(&mut self, event: ScriptEvent) -> Option<FollowUp> {
        match event {
            ScriptEvent::List { scripts } => self.list = scripts,
            ScriptEvent::Survey(survey) => {
                if survey.is_writing != self.writing.is_under_way() {
                    self.writing = if survey.is_writing { Writing::Working } else { Writing::Lost };
                }
                self.survey = Some(survey);
            }
            ScriptEvent::Opened { script } => return self.open(*script, None),
            ScriptEvent::Saved { id } => {
                let was_reviewed = self.editor.take_if(|editor| editor.script.id == id)?.script.needs_review;
                return Some(if was_reviewed { FollowUp::Run(id) } else { FollowUp::Focus(".automations h2") });
            }
            ScriptEvent::Unparsed { id, fault } => {
                self.editor.as_mut().filter(|editor| editor.script.id == id)?.fault = Some(fault);
            }
            ScriptEvent::Imported { name } => self.imported = name,
            ScriptEvent::Exported { name, text } => return Some(FollowUp::Download(name, text)),
            ScriptEvent::Writing { request, is_repairing } => {
                (self.request, self.writing) =
                    (request, if is_repairing { Writing::Mending } else { Writing::Working });
            }
            ScriptEvent::Written { script, fault } => {
                (self.request, self.writing) = (String::new(), Writing::Idle);
                return self.open(*script, fault);
            }
            ScriptEvent::Unwritten { failures } => self.writing = Writing::Failed(failures),
        }
        None
    }

    /// An edit that is under way is never replaced. The script is in the list all the same.
    fn open(&mut self, script: PageScript, fault: Option<SyntaxError>) -> Option<FollowUp> {
        self.editor.is_none().then(|| {
            self.editor = Some(Editor::new(script, fault));
            FollowUp::Focus(".script-editor h3")
        })
    }
}

pub fn receive(scripts: Store<ScriptsState>, event: ScriptEvent) {
    let Some(sequel) = scripts.try_update(|state| state.apply(event)).flatten() else { return };
    match sequel {
        FollowUp::Focus(selector) => dom::focus_soon(selector),
        FollowUp::Run(id) => {
            send(scripts, ScriptCommand::Run { id, tab: None });
            dom::focus_soon(".automations h2");
        }
        FollowUp::Download(name, text) => {
            if dom::save(&name, "text/javascript", &text).is_err() {
                scripts.shell.warn(t("scripts_error_export"), String::new());
            }
        }
    }
}

pub fn send(scripts: Store<ScriptsState>, command: ScriptCommand) {
    scripts.shell.send(Command::Scripts(command));
}

#[cfg(test)]
mod tests {
    use super::*;

    fn written(id: &str) -> ScriptEvent {
        let script = PageScript { id: id.into(), needs_review: true, ..PageScript::default() };
        ScriptEvent::Written { script: Box::new(script), fault: None }
    }

    #[test]
    fn a_written_script_replaces_no_edit_and_runs_only_once_it_is_saved() {
        let mut state = ScriptsState::default();
        assert!(matches!(state.apply(written("a")), Some(FollowUp::Focus(_))));
        assert_eq!(state.apply(written("b")), None);
        assert_eq!(state.apply(ScriptEvent::Saved { id: "b".into() }), None);
        assert_eq!(state.apply(ScriptEvent::Saved { id: "a".into() }), Some(FollowUp::Run("a".into())));
    }

    #[test]
    fn writing_that_the_worker_forgot_is_reported_and_the_request_is_kept() {
        let mut state = ScriptsState::default();
        state.apply(ScriptEvent::Writing { request: "hide it".into(), is_repairing: false });
        state.apply(ScriptEvent::Survey(ScriptSurvey::default()));
        assert_eq!((state.request.as_str(), state.writing), ("hide it", Writing::Lost));
    }
}
