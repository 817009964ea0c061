//! The trees of workspaces, and their trash.

use crate::disk::Disk;
use crate::support::*;
use futures::executor::block_on;
use protocol::{Color, Domain, ErrorCode, LibraryEvent, UNDO_MS, Workspace, WorkspaceId};
use serde_json::{Value, json};
use shannon_library::{Error, Record};
use std::collections::BTreeMap;

fn save(workspace: Workspace) -> Value {
    json!({"op": "save_workspace", "workspace": workspace})
}

fn under(parent: &str) -> Option<WorkspaceId> {
    Some(WorkspaceId(parent.to_owned()))
}

/// Each shown workspace's parent.
fn parents(user: &User<'_>) -> BTreeMap<String, Option<String>> {
    user.overview().workspaces.into_iter().map(|each| (each.id.0, each.parent.map(|parent| parent.0))).collect()
}

#[test]
fn each_domain_has_a_general_that_is_not_stored_and_cannot_leave() {
    let disk = Disk::empty();
    let user = User::of(&disk);
    let general = user.workspace("general-search");
    assert!(disk.everything().is_empty());
    user.add_workspace("b", None);
    user.add_workspace("C", None);
    let ids: Vec<_> = user.overview().workspaces.into_iter().map(|workspace| workspace.id.0).collect();
    assert_eq!(ids, ["general-assistant", "general-search", "general-finchat", "b", "C"]);

    assert_eq!(user.refusal(json!({"op": "delete_workspace", "id": general.id})), ErrorCode::BuiltIn);
    assert_eq!(user.refusal(save(Workspace { parent: under("b"), ..general.clone() })), ErrorCode::BuiltIn);
    assert_eq!(user.refusal(save(Workspace { domain: Domain::Finchat, ..general.clone() })), ErrorCode::BuiltIn);
    let changed = Workspace { color: Color::Teal, expanded: false, ..general };
    let events = user.handle_command(save(changed.clone()));
    assert_eq!(
        events,
        [LibraryEvent::Overview(user.overview()), LibraryEvent::Saved { id: "general-search".into(), added: false }]
    );
    assert_eq!(User::of(&disk).workspace("general-search"), changed);
}

#[test]
fn a_bad_name_or_place_is_refused() {
    let disk = Disk::empty();
    let user = User::of(&disk);
    user.add_workspace("w", None);
    let good = user.workspace("w");
    for (workspace, why) in [
        (Workspace { name: " \n".into(), ..good.clone() }, ErrorCode::BadText),
        (Workspace { name: "語".repeat(101), ..good.clone() }, ErrorCode::BadText),
        (Workspace { id: WorkspaceId("never".into()), ..good.clone() }, ErrorCode::NotFound),
        (Workspace { parent: under("never"), ..good.clone() }, ErrorCode::NotFound),
        (Workspace { parent: under("w"), ..good.clone() }, ErrorCode::Cycle),
    ] {
        assert_eq!(user.refusal(save(workspace)), why);
    }
}

#[test]
fn a_move_to_another_domain_takes_the_subtree_along() {
    let disk = Disk::empty();
    let user = User::of(&disk);
    for (id, parent) in [("a", None), ("b", Some("a")), ("c", Some("b"))] {
        user.add_workspace(id, parent);
    }
    let domains = || ["a", "b", "c"].map(|id| user.workspace(id).domain);
    user.handle_command(save(Workspace { domain: Domain::Finchat, ..user.workspace("b") }));
    assert_eq!(domains(), [Domain::Assistant, Domain::Finchat, Domain::Finchat]);
    user.handle_command(save(Workspace { parent: under("general-search"), ..user.workspace("b") }));
    assert_eq!(domains(), [Domain::Assistant, Domain::Search, Domain::Search]);
}

#[test]
fn a_move_is_refused_exactly_when_it_would_make_a_cycle() {
    for seed in 0..10 {
        let (disk, mut random) = (Disk::empty(), fastrand::Rng::with_seed(seed));
        let user = User::of(&disk);
        let ids: Vec<String> = (0..12).map(|number| format!("w{number}")).collect();
        for id in &ids {
            user.add_workspace(id, None);
        }
        let (mut expected, mut cycles) = (parents(&user), 0);
        for _ in 0..150 {
            let (id, parent) = (&ids[random.usize(..ids.len())], ids.get(random.usize(..=ids.len())));
            let is_cycle = std::iter::successors(parent.cloned(), |at| expected[at].clone()).any(|at| at == *id);
            let moved = Workspace { parent: parent.cloned().map(WorkspaceId), ..user.workspace(id) };
            let refusal = user.try_to("new", save(moved)).err();
            assert_eq!(refusal, is_cycle.then(|| Error::from(ErrorCode::Cycle)), "seed {seed}");
            if is_cycle {
                cycles += 1;
            } else {
                expected.insert(id.clone(), parent.cloned());
            }
            assert_eq!(parents(&user), expected, "seed {seed}");
        }
        assert!(cycles > 0, "seed {seed}");
    }
}

#[test]
fn a_cycle_from_two_devices_and_an_orphan_read_as_roots() {
    let (here, there) = (Disk::empty(), Disk::empty());
    let (user, other) = (User::of(&here), User::of(&there));
    for (id, parent) in [("a", None), ("b", None), ("below", Some("b")), ("orphan", None)] {
        user.add_workspace(id, parent);
    }
    let before = parents(&user);
    other.import(user.export());
    user.handle_command(save(Workspace { parent: under("b"), ..user.workspace("a") }));
    other.handle_command(save(Workspace { parent: under("a"), ..other.workspace("b") }));
    user.import(other.export());
    here.edit("orphan", |record| record.parent = "never".to_owned());
    assert_eq!([here.record("a").parent, here.record("b").parent], ["b", "a"]);
    assert_eq!(parents(&user), before);

    user.handle_command(save(Workspace { parent: under("below"), ..user.workspace("a") }));
    assert_eq!([user.workspace("a").parent, user.workspace("b").parent], [under("below"), None]);
}

#[test]
fn depth_has_no_limit() {
    const DEPTH: usize = 20_000;
    let disk = Disk::empty();
    let mut user = User::of(&disk);
    user.add_workspace("w0", None);
    let root = disk.record("w0");
    let below = |level: usize| Record { id: format!("w{level}"), parent: format!("w{}", level - 1), ..root.clone() };
    disk.plant((1..=DEPTH).map(below).collect());
    let into_deepest = Workspace { parent: under(&format!("w{DEPTH}")), ..user.workspace("w0") };
    assert_eq!(user.refusal(save(into_deepest)), ErrorCode::Cycle);
    user.handle_command(json!({"op": "delete_workspace", "id": "w0"}));
    assert_eq!(user.overview().workspaces.len(), 3);
    user.now += UNDO_MS - 1;
    user.handle_command(json!({"op": "restore_workspace", "id": "w0"}));
    assert_eq!(user.overview().workspaces.len(), DEPTH + 4);
}

#[test]
fn deleting_hides_at_once_can_be_undone_and_is_final_at_a_later_sweep() {
    let disk = Disk::empty();
    let mut user = User::of(&disk);
    user.add_workspace("secret-a", None);
    user.add_workspace("secret-b", Some("secret-a"));
    user.chat("c", &kept_in("secret-b"), "A secret");
    user.keep("c", &capture("page", "Another secret"));
    block_on(user.library.save_ledger_entry("l", &sent("c?", NOW))).unwrap();
    user.chat("kept", &kept_in("general-assistant"), "Hello");
    let seen = |user: &User<'_>| {
        let has_info = block_on(user.library.info(&conversation("c"))).unwrap().is_some();
        let counts = [user.overview().workspaces.len(), user.browse(None).len(), user.search("secret").len()];
        (counts, has_info, user.export().contains("secret"), user.export().contains("private"))
    };
    let (delete, restore) =
        (json!({"op": "delete_workspace", "id": "secret-a"}), json!({"op": "restore_workspace", "id": "secret-a"}));

    assert_eq!(user.handle_command(delete.clone()), [LibraryEvent::Overview(user.overview()), LibraryEvent::Changed]);
    assert_eq!(seen(&user), ([3, 1, 0], false, false, false));
    user.now += UNDO_MS - 1;
    assert!(user.sweep(&[]).is_empty());
    user.handle_command(restore.clone());
    assert_eq!(seen(&user), ([5, 2, 5], true, true, true));

    user.handle_command(delete);
    user.now += UNDO_MS;
    assert_eq!(user.refusal(restore), ErrorCode::NotFound);
    assert_eq!(user.sweep(&[conversation("c")]), ["c"]);
    assert_eq!(disk.live_ids(), ["kept", "kept?"]);
    assert_eq!(disk.indexed_words(), ["#hello", "hello"]);
}
