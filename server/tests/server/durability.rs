//! Kills, stops and backups in the middle of writes.

use crate::support::{ADA, Client, Data, NO_LIMITS};
use crate::sync::Device;
use serde_json::json;
use std::collections::BTreeSet;
use std::sync::mpsc::{self, Receiver};
use std::thread;

const WRITERS: usize = 6;

/// Adds messages until the server is gone or nobody listens. Gives the text of each that was acknowledged.
fn keep_writing(client: &Client, conversation: &str, name: &str) -> Receiver<String> {
    let (sender, acknowledged) = mpsc::channel();
    for writer in 0..WRITERS {
        let (client, sender, name) = (client.clone(), sender.clone(), format!("{name} {writer}"));
        let path = format!("/ext/chat/{conversation}/message");
        thread::spawn(move || {
            for number in 0..usize::MAX {
                let content = format!("{name} {number}");
                let reply = client.send("POST", &path, &json!({"role": "user", "content": content}).to_string());
                if !reply.is_ok_and(|reply| reply.status == 200) || sender.send(content).is_err() {
                    return;
                }
            }
        });
    }
    acknowledged
}

#[track_caller]
fn take(acknowledged: &Receiver<String>, count: usize) -> BTreeSet<String> {
    (0..count).map(|_| acknowledged.recv().expect("the writes are acknowledged")).collect()
}

#[test]
fn a_kill_during_writes_loses_nothing_that_was_acknowledged() {
    let data = Data::with(&[ADA]);
    let mut server = data.serve(NO_LIMITS);
    let token = server.token(ADA);
    let conversation = server.bearer(&token).begin("Busy");
    let mut owed = BTreeSet::new();
    for round in 1..=3 {
        let acknowledged = keep_writing(&server.bearer(&token), &conversation, &format!("round {round}"));
        owed.extend(take(&acknowledged, 17 * round));
        server.child.kill().unwrap();
        owed.extend(acknowledged);
        server = data.serve(NO_LIMITS);
        let kept = BTreeSet::from_iter(server.bearer(&token).contents(&conversation));
        assert_eq!(owed.difference(&kept).next(), None);
    }
}

#[cfg(unix)]
#[test]
fn a_signal_stops_the_server_gracefully() {
    let data = Data::with(&[ADA]);
    let mut server = data.serve(NO_LIMITS);
    let ada = server.user(ADA);
    let conversation = ada.begin("Busy");
    let acknowledged = keep_writing(&ada, &conversation, "message");
    let mut owed = take(&acknowledged, 10);
    let signal = format!("kill -TERM {}", server.child.id());
    assert!(std::process::Command::new("sh").args(["-c", &signal]).status().unwrap().success());
    assert!(server.child.wait().unwrap().success());
    owed.extend(acknowledged);
    assert!(owed.is_subset(&BTreeSet::from_iter(data.serve(&[]).user(ADA).contents(&conversation))));
}

#[test]
fn a_backup_while_serving_restores_and_devices_fill_in_the_rest() {
    let (data, restored) = (Data::with(&[ADA]), Data::with(&[]));
    let server = data.serve(NO_LIMITS);
    let ada = server.user(ADA);
    let conversation = ada.begin("Busy");
    let acknowledged = keep_writing(&ada, &conversation, "message");
    let owed = take(&acknowledged, 30);
    let file = restored.path().join("shannon.db");
    let file = file.to_str().unwrap();
    data.succeed(&["backup", file], "");
    assert!(data.fail(&["backup", file], "").contains("exists already"));
    drop(acknowledged);
    let mut laptop = Device::new("laptop");
    laptop.say("later", "after-the-backup");
    laptop.sync(&ada);
    drop(server);

    let server = restored.serve(NO_LIMITS);
    let ada = server.user(ADA);
    assert!(owed.is_subset(&BTreeSet::from_iter(ada.contents(&conversation))));
    let new = ada.say(&conversation, "after the restore");
    laptop.sync(&ada);
    assert!(ada.contents("later") == ["after-the-backup"] && laptop.has(&new));
}

#[test]
fn a_plain_copy_that_is_put_back_twice_leaves_both_sides_whole() {
    let (data, copy) = (Data::with(&[ADA]), Data::with(&[]));
    let copy_all = |from: &Data, to: &Data| {
        std::fs::read_dir(to.path()).unwrap().for_each(|file| std::fs::remove_file(file.unwrap().path()).unwrap());
        for file in std::fs::read_dir(from.path()).unwrap().map(Result::unwrap) {
            std::fs::copy(file.path(), to.path().join(file.file_name())).unwrap();
        }
    };
    let mut laptop = Device::new("laptop");
    let server = data.serve(NO_LIMITS);
    let conversation = server.user(ADA).begin("Kept");
    laptop.sync(&server.user(ADA));
    drop(server);
    copy_all(&data, &copy);
    let mut said = BTreeSet::new();
    for round in 0..3 {
        let server = data.serve(NO_LIMITS);
        let ada = server.user(ADA);
        // More than was lost, so that the server's numbers pass the device's cursor.
        let new: Vec<_> = (0..4 * round).map(|number| format!("server-{round}-{number}")).collect();
        let ids: Vec<_> = new.iter().map(|text| ada.say(&conversation, text)).collect();
        laptop.say(&conversation, &format!("laptop-{round}"));
        said.extend(new.into_iter().chain([format!("laptop-{round}")]));
        laptop.sync(&ada);
        assert_eq!(BTreeSet::from_iter(ada.contents(&conversation)), said);
        assert!(ids.iter().all(|id| laptop.has(id)));
        drop(server);
        copy_all(&copy, &data);
    }
}
