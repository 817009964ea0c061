//! Routines, workflows and page scripts as records.

mod importing;

use futures::executor::block_on;
use protocol::{
    ErrorCode, HitKind, LibraryCommand, LibraryEvent, Millis, PageScript, Routine, Sources, Workflow, WorkflowStep,
};
use shannon_library::{Automation, Error, Library, MemoryStore, Store};

const NOW: Millis = 1_767_225_600_000;

fn empty() -> Library<MemoryStore> {
    block_on(Library::open(MemoryStore::default(), "laptop".to_owned())).unwrap()
}

fn workflow(id: &str, name: &str, command: &str) -> Workflow {
    let steps = vec![WorkflowStep { text: "List the otters".into(), ..WorkflowStep::default() }];
    Workflow { id: id.into(), name: name.into(), command: command.into(), enabled: true, steps, ..Workflow::default() }
}

/// One of each kind, all switched on.
fn stocked() -> Library<MemoryStore> {
    let library = empty();
    let routine = Routine {
        id: "r".into(),
        name: "Feed the otters".into(),
        command: "feed".into(),
        enabled: true,
        sources: Sources::of("https://zoo.test"),
        ..Routine::default()
    };
    let script = PageScript {
        id: "s".into(),
        name: "Hide".into(),
        code: "hide('otters')".into(),
        enabled: true,
        ..PageScript::default()
    };
    block_on(library.save_automation(&routine, true, NOW)).unwrap();
    block_on(library.save_automation(&workflow("w", "census", "count"), true, NOW + 1)).unwrap();
    block_on(library.save_automation(&script, true, NOW + 2)).unwrap();
    library
}

fn handle_command(library: &Library<MemoryStore>, command: LibraryCommand) -> LibraryEvent {
    let mut events = Vec::new();
    block_on(library.handle_command(command, NOW, "new", &mut |event: LibraryEvent| events.push(event))).unwrap();
    events.remove(0)
}

fn export(library: &Library<MemoryStore>) -> String {
    let LibraryEvent::FilePart { text, .. } = handle_command(library, LibraryCommand::Export) else {
        panic!("not a file")
    };
    text
}

fn found(library: &Library<MemoryStore>) -> Vec<HitKind> {
    let search = LibraryCommand::Search { query: "otters".into(), before: None };
    let LibraryEvent::Found { hits, .. } = handle_command(library, search) else { panic!("not hits") };
    hits.iter().map(|hit| hit.kind).collect()
}

fn all<T: Automation>(library: &Library<MemoryStore>) -> Vec<T> {
    block_on(library.automations()).unwrap()
}

#[test]
fn they_are_listed_by_name_found_and_deleted() {
    let library = stocked();
    assert_eq!(found(&library), [HitKind::Script, HitKind::Workflow, HitKind::Routine]);
    assert_eq!(
        block_on(library.store().get(&["r"])).unwrap().remove(0).unwrap().sources,
        Sources::of("https://zoo.test")
    );
    block_on(library.save_automation(&workflow("x", "Digest", "digest"), true, NOW + 3)).unwrap();
    assert_eq!(all::<Workflow>(&library), [workflow("w", "census", "count"), workflow("x", "Digest", "digest")]);
    assert_eq!(block_on(library.automation::<Routine>("w")), Ok(None));
    assert_eq!(block_on(library.delete_automation::<Routine>("w")), Err(Error::from(ErrorCode::NotFound)));
    block_on(library.delete_automation::<Routine>("r")).unwrap();
    assert_eq!(found(&library), [HitKind::Workflow, HitKind::Script, HitKind::Workflow]);
}

#[test]
fn a_save_needs_a_name_a_free_command_and_a_live_record() {
    let library = stocked();
    let save = |workflow: Workflow, is_new: bool| match block_on(library.save_automation(&workflow, is_new, NOW)) {
        Err(Error::Refused(kind, _)) => Some(kind),
        other => other.map(|()| None).unwrap(),
    };
    for command in ["feed", "count", "summarize", "ask"] {
        assert_eq!(save(workflow("x", "Other", command), true), Some(ErrorCode::NameTaken), "{command}");
    }
    assert_eq!(save(workflow("x", " ", "x"), true), Some(ErrorCode::BadText));
    assert_eq!(save(workflow("x", "Other", "x"), false), Some(ErrorCode::NotFound));
    assert_eq!(save(workflow("w", "Renamed", "count"), false), None);
    block_on(library.delete_automation::<Workflow>("w")).unwrap();
    assert_eq!(save(workflow("w", "Back", "count"), true), Some(ErrorCode::NotFound));
}

#[test]
fn they_are_imported_switched_off() {
    let (home, abroad) = (stocked(), empty());
    let file = export(&home);
    crate::importing::import(&abroad, file.as_bytes(), usize::MAX, NOW).unwrap();
    assert_eq!(all::<Workflow>(&abroad), [Workflow { enabled: false, ..workflow("w", "census", "count") }]);
    assert!(!all::<Routine>(&abroad)[0].enabled && !all::<PageScript>(&abroad)[0].enabled);
    assert_eq!(found(&abroad).len(), 3);

    // What the file does not change stays on.
    crate::importing::import(&home, file.as_bytes(), usize::MAX, NOW).unwrap();
    assert!(all::<Workflow>(&home)[0].enabled);

    let damaged = file.replace(r#""name":"census""#, r#""name":7"#);
    let outcome = crate::importing::import(&empty(), damaged.as_bytes(), usize::MAX, NOW);
    assert!(
        matches!(outcome, Err(Error::Refused(ErrorCode::BadImport, cause)) if cause.contains("workflow is damaged"))
    );
}
