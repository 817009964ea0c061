//! Three devices and a server make random changes and sync at random moments. Each seed is one history.

use crate::replica::{BANK, GENERAL, NOW, Replica, conversation, message, settle};
use fastrand::Rng;
use futures::executor::block_on;
use protocol::{Message, RunId, Sources, SyncProgress};
use serde_json::json;
use std::collections::BTreeSet;

const SEEDS: u64 = 60;
const MOVES: usize = 120;

struct World {
    random: Rng,
    /// The server first.
    replicas: [Replica; 4],
    /// The messages that may travel, and that no replica has deleted while it had them.
    owed: BTreeSet<String>,
    /// The messages and conversations that have had a tombstone anywhere.
    deleted: BTreeSet<String>,
}

#[test]
fn three_devices_and_a_server_converge_and_lose_nothing() {
    for seed in 0..SEEDS {
        let replicas = ["server", "a", "b", "c"].map(Replica::new);
        let mut world =
            World { random: Rng::with_seed(seed), replicas, owed: BTreeSet::new(), deleted: BTreeSet::new() };
        for number in 0..MOVES {
            world.make_a_move(&format!("n{number}"));
        }
        let [server, a, b, c] = &world.replicas;
        settle(server, &[a, b, c]);
        world.check(seed);
        world.replicas.iter().for_each(Replica::sweep);
        settle(server, &[a, b, c]);
        world.check(seed);
    }
}

impl World {
    fn make_a_move(&mut self, new: &str) {
        let Self { random, replicas, owed, deleted } = self;
        let at = random.usize(..replicas.len());
        let (server, here, is_device) = (&replicas[0], &replicas[at], at > 0);
        let mut workspaces = block_on(here.library.shelves()).unwrap().workspaces;
        workspaces.retain(|it| it.id.0 == GENERAL || it.id.0.starts_with('n'));
        let mut any_workspace = || workspaces[random.usize(..workspaces.len())].id.0.clone();
        let (workspace, other) = (any_workspace(), any_workspace());

        let mut is_deletion = false;
        match (random.u8(..22), random.choice(here.conversations())) {
            (0..=4, _) if is_device => here.sync(server),
            // The reply is lost.
            (5, _) if is_device => {
                let before: SyncProgress = here.progress.borrow().clone();
                here.step(server);
                here.progress.replace(before);
            }
            (6 | 7, _) => drop(here.put_workspace(new, random.bool().then_some(workspace.as_str())).unwrap()),
            // The library refuses some of these, such as a move into itself.
            (8 | 9, _) => drop(here.put_workspace(&workspace, Some(other.as_str()))),
            (10, _) => {
                is_deletion = here.try_to(new, json!({"op": "delete_workspace", "id": workspace})).is_ok();
                if is_deletion && random.u8(..4) == 0 {
                    here.obey(json!({"op": "restore_workspace", "id": workspace}));
                }
            }
            (11, _) => here.sweep(),
            (12, _) | (_, None) => here.begin(new, &workspace, false),
            (13, Some(id)) => {
                here.delete(&id);
                is_deletion = true;
            }
            (14, Some(id)) => {
                let doomed = Vec::from_iter(random.choice(here.messages(&id)).map(RunId));
                block_on(here.library.delete_entries(&conversation(&id), &doomed, NOW)).unwrap();
                is_deletion = true;
            }
            (15, Some(id)) => drop(here.obey(json!({"op": "rename_conversation", "conversation": id, "title": new}))),
            (16, Some(id)) => {
                here.obey(json!({"op": "move_conversation", "conversation": id, "workspace": workspace}));
            }
            (17, Some(id)) if is_device => {
                here.save(&Message { text: "secret".into(), sources: Sources::of(BANK), ..message(&id, new) });
                here.name_from_bank(&id, "secret");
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
        let tombstones = here.records().into_iter().filter(|record| !record.is_live() && record.kind != "workspace");
        deleted.extend(tombstones.map(|record| record.id));
    }

    fn check(&self, seed: u64) {
        let server = &self.replicas[0];
        assert!(!json!(*server.received.borrow()).to_string().contains("secret"), "seed {seed}");
        let workspaces = |replica: &Replica| block_on(replica.library.shelves()).unwrap().workspaces;
        for replica in &self.replicas {
            assert_eq!(replica.shared(), server.shared(), "seed {seed}");
            assert_eq!(workspaces(replica), workspaces(server), "seed {seed}");
            let live = replica.records().into_iter().filter(|record| record.is_live());
            let live: BTreeSet<String> = live.map(|record| record.id).collect();
            assert_eq!(self.deleted.intersection(&live).next(), None, "seed {seed}: it came back");
            assert_eq!(self.owed.difference(&visible_messages(replica)).next(), None, "seed {seed}: it was lost");
        }
    }
}

fn visible_messages(replica: &Replica) -> BTreeSet<String> {
    replica.conversations().iter().flat_map(|id| replica.messages(id)).collect()
}
