//! Cursors, and records that are odd or hostile.

use crate::replica::{GENERAL, NOW, Replica, settle, three};
use futures::executor::block_on;
use protocol::MAX_SYNC_RECORD_BYTES;
use serde_json::{Value, json};

fn memory(id: &str, changes: Value) -> Value {
    let mut record = json!({
        "id": id, "kind": "memory", "version": 1, "clock": 1, "device": "d", "parent": "", "at": NOW, "sources": [],
        "body": {"statement": "I keep otters"},
    });
    record.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    record
}

#[test]
fn an_imported_record_travels_however_old_its_clock_is_and_is_not_sent_back() {
    let [server, laptop, desktop] = three();
    laptop.begin("c", GENERAL, false);
    laptop.say("c", "m");
    settle(&server, &[&laptop, &desktop]);
    laptop
        .import(&json!({"format": "shannon-library", "version": 1, "records": [memory("old", json!({}))]}).to_string());
    laptop.sync(&server);
    server.received.take();
    settle(&server, &[&desktop, &laptop]);
    assert!(desktop.record("old").is_some() && server.received.borrow().is_empty());
}

#[test]
fn a_server_with_another_history_is_sent_everything() {
    let [server, laptop, _] = three();
    laptop.begin("c", GENERAL, false);
    laptop.say("c", "m");
    laptop.sync(&server);
    let restored = Replica::new("restored");
    restored.begin("d", GENERAL, false);
    laptop.sync(&restored);
    assert_eq!(restored.shown(), ["general-assistant/c: m", "general-assistant/d: "]);
    assert_eq!(laptop.shown(), restored.shown());
}

#[test]
fn what_a_later_release_wrote_is_carried_along_unread() {
    let [server, laptop, _] = three();
    let records = vec![memory("a", json!({"version": 2, "body": [1]})), memory("b", json!({"kind": "sticker"}))];
    assert_eq!(block_on(server.library.merge(records.clone(), NOW)).unwrap().refused, []);
    laptop.sync(&server);
    assert_eq!(laptop.shared(), records);
    assert_eq!(block_on(laptop.library.memories()).unwrap(), []);
}

#[test]
fn a_hostile_record_is_refused_and_spoils_no_other() {
    let server = Replica::new("server");
    server.begin("c", GENERAL, false);
    let deep = (0..60).fold(json!(1), |inner, _| json!([inner]));
    let without = |field: &str| {
        let mut record = memory("a", json!({}));
        record.as_object_mut().unwrap().remove(field);
        record
    };
    let cases = [
        (without("body"), "no `body`"),
        (without("sources"), "missing field `sources`"),
        (memory("a", json!({"clock": u64::MAX})), "clock"),
        (memory("a", json!({"clock": NOW * 1_000 + 1, "body": null})), "clock"),
        (memory("a", json!({"clock": -1})), "not a record"),
        (memory("a", json!({"at": u64::MAX})), "time"),
        (memory(&"a".repeat(129), json!({})), "too long"),
        (memory("temporary", json!({})), "reserved"),
        (memory("c", json!({"body": null})), "another kind"),
        (memory(GENERAL, json!({"kind": "workspace", "body": null})), "General"),
        (memory("a", json!({"kind": "ledger"})), "stays on its device"),
        (memory("a", json!({"kind": "conversation", "parent": "temporary"})), "stays on its device"),
        (memory("a", json!({"body": {"statement": "x".repeat(501)}})), "too long"),
        (memory("a", json!({"kind": "blob", "body": "x".repeat(MAX_SYNC_RECORD_BYTES)})), "larger"),
        (memory("a", json!({"kind": "blob", "body": deep})), "nested"),
        (json!("text"), "not a record"),
    ];
    let (mut records, causes): (Vec<Value>, Vec<&str>) = cases.into_iter().unzip();
    records.push(memory("good", json!({})));
    let refused = block_on(server.library.merge(records, NOW)).unwrap().refused;
    assert_eq!(refused.len(), causes.len());
    for (refusal, cause) in refused.iter().zip(causes) {
        assert!(refusal.reason.contains(cause), "{refusal:?} lacks {cause}");
    }
    server.say("c", "m");
    assert_eq!(server.records().iter().map(|record| record.id.as_str()).collect::<Vec<_>>(), ["c", "good", "m"]);
    assert!(server.record("m").unwrap().clock < 10);
}

#[test]
fn any_order_and_any_repeating_of_revisions_give_the_same_record() {
    let mut random = fastrand::Rng::with_seed(9);
    for _ in 0..300 {
        let mut revision = || {
            let body = match random.u8(..6) {
                0 => Value::Null,
                number => json!({"statement": format!("Take {}", number % 2)}),
            };
            let (clock, device) = (random.u8(1..3), if random.bool() { "a" } else { "b" });
            let (revivals, version) = (random.u8(..2), random.u8(1..3));
            memory(
                "m",
                json!({"clock": clock, "device": device, "revivals": revivals, "version": version, "body": body}),
            )
        };
        let mut revisions = vec![revision(), revision(), revision(), revision()];
        let (whole, piecemeal) = (Replica::new("whole"), Replica::new("piecemeal"));
        block_on(whole.library.merge(revisions.clone(), NOW)).unwrap();
        random.shuffle(&mut revisions);
        for revision in &revisions {
            block_on(piecemeal.library.merge(vec![revision.clone()], NOW)).unwrap();
        }
        assert!(block_on(whole.library.merge(revisions, NOW)).unwrap().kinds.is_empty());
        assert_eq!(whole.records(), piecemeal.records());
    }
}
