//! Three devices and a server make random changes and sync at random moments. Each seed is one history.

use crate::replica::{BANK, GENERAL, NOW, Replica, conversation, message, settle};
use fastrand::Rng;
use futures::executor::block_on;
use protocol::{RunId, Sources, SyncProgress, UserMessage};
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};

const SEEDS: u64 = 60;
const MOVES: usize = 150;

struct World {
    random: Rng,
    /// The server first.
    replicas: [Replica; 4],
    /// The messages that may travel, and that no replica has deleted while it had them.
    owed: BTreeSet<String>,
    /// The messages and conversations that have had a tombstone anywhere.
    deleted: BTreeSet<String>,
    choices: Choices,
    /// The workspaces that have been in the trash anywhere.
    trashed: BTreeSet<String>,
    /// The conversations whose title may have to stay on a device.
    private: BTreeSet<String>,
}

/// For each record and field that a user has set, the values that it may end with.
#[derive(Default)]
struct Choices(BTreeMap<(String, &'static str), Vec<Value>>);

impl Choices {
    /// Makes a change. A name is never chosen twice, so the one that it replaces must not come back.
    fn watch(&mut self, here: &Replica, id: &str, field: &'static str, change: impl FnOnce()) {
        let before = stored(here, id, field);
        change();
        if let Some(after) = stored(here, id, field).filter(|after| Some(after) != before.as_ref()) {
            let values = self.0.entry((id.to_owned(), field)).or_default();
            values.retain(|value| !matches!(field, "title" | "name") || Some(value) != before.as_ref());
            values.push(after);
        }
    }
}

#[test]
fn three_devices_and_a_server_converge_and_lose_nothing() {
    for seed in 0..SEEDS {
        let replicas = ["server", "a", "b", "c"].map(Replica::new);
        let (owed, deleted, choices, trashed, private) = Default::default();
        let mut world = World { random: Rng::with_seed(seed), replicas, owed, deleted, choices, trashed, private };
        for number in 0..MOVES {
            world.make_a_move(&format!("n{number}"));
        }
        let [server, a, b, c] = &world.replicas;
        settle(server, &[a, b, c]);
        world.check(seed);
        world.replicas.iter().for_each(Replica::sweep);
        settle(server, &[a, b, c]);
        world.check(seed);
        assert!(!json!(*server.received.borrow()).to_string().contains("secret"), "seed {seed}");

        // Once the site rule is lifted, every title is the same everywhere.
        world.private.clear();
        for device in [a, b, c] {
            device.keeps_bank.set(false);
            device.progress.borrow_mut().pushed = 0;
        }
        settle(server, &[a, b, c]);
        world.check(seed);
    }
}

impl World {
    fn make_a_move(&mut self, new: &str) {
        let Self { random, replicas, owed, deleted, choices, trashed, private } = self;
        let at = random.usize(..replicas.len());
        let (server, here, is_device) = (&replicas[0], &replicas[at], at > 0);
        let mut workspaces = block_on(here.library.overview()).unwrap().workspaces;
        workspaces.retain(|it| it.id.0 == GENERAL || it.id.0.starts_with('n'));
        let mut any_workspace = || workspaces[random.usize(..workspaces.len())].id.0.clone();
        let (workspace, other) = (any_workspace(), any_workspace());

        // The library refuses some of these, such as a move into itself.
        let mut edit_workspace = |field: &'static str, value: Value| {
            choices.watch(here, &workspace, field, || drop(here.edit_workspace(&workspace, field, value)));
        };
        let mut is_deletion = false;
        match (random.u8(..28), random.choice(here.conversations())) {
            (0..=4, _) if is_device => here.sync(server),
            // The reply is lost.
            (5, _) if is_device => {
                let before: SyncProgress = here.progress.borrow().clone();
                here.step(server);
                here.progress.replace(before);
            }
            (6 | 7, _) => drop(here.put_workspace(new, random.bool().then_some(workspace.as_str())).unwrap()),
            (8 | 9, _) => edit_workspace("parent", json!(other)),
            (18, _) => edit_workspace("name", json!(new)),
            (19, _) => edit_workspace("color", json!(random.choice(["teal", "red", "gray"]))),
            (20, _) => edit_workspace("expanded", json!(random.bool())),
            (10, _) => {
                is_deletion = here.try_to(new, json!({"op": "delete_workspace", "id": workspace})).is_ok();
                trashed.extend(is_deletion.then(|| workspace.clone()));
                if is_deletion && random.u8(..4) == 0 {
                    here.handle_command(json!({"op": "restore_workspace", "id": workspace}));
                }
            }
            (11, _) => here.sweep(),
            (12, _) | (_, None) => here.begin(new, &workspace, false),
            (13, Some(id)) => {
                here.delete(&id);
                is_deletion = true;
            }
            (14, Some(id)) => {
                let deleted = Vec::from_iter(random.choice(here.messages(&id)).map(RunId));
                block_on(here.library.delete_entries(&conversation(&id), &deleted, NOW)).unwrap();
                is_deletion = true;
            }
            (15 | 21, Some(id)) => choices.watch(here, &id, "title", || {
                here.handle_command(json!({"op": "rename_conversation", "conversation": id, "title": new}));
            }),
            (16 | 22, Some(id)) => choices.watch(here, &id, "parent", || {
                here.handle_command(json!({"op": "move_conversation", "conversation": id, "workspace": workspace}));
            }),
            (17, Some(id)) if is_device => {
                here.save(&UserMessage { text: "secret".into(), sources: Sources::of(BANK), ..message(&id, new) });
                here.name_from_bank(&id, "secret");
                private.insert(id);
            }
            (_, Some(id)) => {
                here.say(&id, new);
                owed.insert(new.to_owned());
            }
        }
        if is_deletion {
            let left = visible_messages(here);
            owed.retain(|id| here.record(id).is_none() || left.contains(id));
        }
        let (records, shown) = (here.records(), block_on(here.library.overview()).unwrap().workspaces);
        let hidden =
            records.iter().filter(|it| it.kind == "workspace" && shown.iter().all(|other| other.id.0 != it.id));
        trashed.extend(hidden.map(|record| record.id.clone()));
        let tombstones = records.into_iter().filter(|record| !record.is_live() && record.kind != "workspace");
        deleted.extend(tombstones.map(|record| record.id));
    }

    fn check(&self, seed: u64) {
        let server = &self.replicas[0];
        let workspaces = |replica: &Replica| block_on(replica.library.overview()).unwrap().workspaces;
        for replica in &self.replicas {
            assert_eq!(self.public(replica), self.public(server), "seed {seed}");
            assert_eq!(workspaces(replica), workspaces(server), "seed {seed}");
            let live = replica.records().into_iter().filter(|record| record.is_live());
            let live: BTreeSet<String> = live.map(|record| record.id).collect();
            assert_eq!(self.deleted.intersection(&live).next(), None, "seed {seed}: it came back");
            assert_eq!(self.owed.difference(&visible_messages(replica)).next(), None, "seed {seed}: it was lost");
        }
        for ((id, field), values) in &self.choices.0 {
            let Some(value) = stored(server, id, field) else { continue };
            let is_trashed = |id: &Value| id.as_str().is_some_and(|id| self.trashed.contains(id));
            let is_excused = match *field {
                // An undone deletion restores a workspace as that device had it.
                _ if self.trashed.contains(id) => true,
                "title" => self.private.contains(id),
                // A deletion or a cycle has left it without its place.
                "parent" => value == "" || (value == GENERAL && values.iter().any(is_trashed)),
                _ => false,
            };
            assert!(is_excused || values.contains(&value), "seed {seed}: {id} has the {field} {value}, not {values:?}");
        }
    }

    /// What would leave a replica, without the titles that only some have.
    fn public(&self, replica: &Replica) -> Vec<Value> {
        let mut records = replica.shared();
        for record in &mut records {
            if self.private.contains(record["id"].as_str().unwrap()) && record["body"].is_object() {
                record["older"] = Value::Null;
                for field in ["title", "isNamed", "renames"] {
                    record["body"][field] = Value::Null;
                }
            }
        }
        records
    }
}

/// A field of a live record. A General that has yet to be stored has its defaults.
fn stored(replica: &Replica, id: &str, field: &str) -> Option<Value> {
    let Some(record) = replica.record(id) else { return Some(json!(replica.workspace(id)?)[field].clone()) };
    let body = record.body?;
    Some(if field == "parent" { json!(record.parent) } else { body[field].clone() })
}

fn visible_messages(replica: &Replica) -> BTreeSet<String> {
    replica.conversations().iter().flat_map(|id| replica.messages(id)).collect()
}
