//! A signal while answers stream and both sockets are open.

use crate::rig::Rig;
use crate::web_app::answer_in;
use serde_json::json;
use std::time::{Duration, Instant};

/// The grace period in which answers may end.
const GRACE: Duration = Duration::from_secs(5);
const GOING_AWAY: u16 = 1001;

#[test]
fn sigint_closes_the_sockets_and_lets_an_answer_end() {
    let mut rig = Rig::start();
    let ada = rig.user("ada");
    let id = ada.conversation();
    let (app, extension) = (ada.web_app(), ada.extension(json!([])));
    let mut events = ada.post(&format!("/ext/chat/{id}"), &json!({"message": "Go on", "stream": true}));
    let mut call = rig.gemini.call();
    call.say("Half");
    events.frame();

    let signalled = Instant::now();
    rig.signal("INT");
    assert_eq!((app.close_code(), extension.close_code()), (GOING_AWAY, GOING_AWAY));
    call.finish(" and the rest");
    let (text, last) = events.rest("chunk");
    let has_stalled = signalled.elapsed() >= GRACE;
    rig.await_exit_and_restart();

    let saved = rig.sign_in("ada").messages(&id);
    assert_eq!(saved[0]["content"], "Go on");
    if last["done"] == true {
        assert_eq!(text, " and the rest");
        assert_eq!((&saved[1]["content"], &saved[1]["state"]), (&json!("Half and the rest"), &json!("done")));
    } else {
        // Only a machine that has slept through the grace period gets here.
        assert!(has_stalled && saved[1]["state"] == "paused", "{last}");
    }
}

#[test]
fn sigterm_pauses_what_does_not_end_and_a_council_goes_on_from_there() {
    let mut rig = Rig::start();
    let ada = rig.user("ada");
    let (plain, council) = (ada.conversation(), ada.conversation());
    ada.put("/ext/settings", &json!({"council_members": ["gemini-a", "gemini-b"]}));
    let mut lines = ada.post(&format!("/send_message/{plain}"), &json!({"messageText": "Go on"}));
    let mut call = rig.gemini.call();
    call.say("Half");
    lines.frame();

    let body = json!({"message": "When?", "model": "council", "stream": true});
    let mut events = ada.post(&format!("/ext/chat/{council}"), &body);
    for text in ["Nine.", "RANKING: A"] {
        rig.gemini.calls::<2>().into_iter().for_each(|call| call.finish(text));
    }
    let mut chair = rig.gemini.call();
    chair.say("At");
    events.frame();
    // Neither socket is read, so neither answers the close.
    let _sockets = (ada.open(&plain), ada.extension(json!([])));

    rig.signal("TERM");
    for last in [lines.rest("text").1, events.rest("chunk").1] {
        assert!(last["error"].as_str().unwrap().starts_with("The server is stopping"), "{last}");
    }
    rig.await_exit_and_restart();

    let ada = rig.sign_in("ada");
    let saved = ada.messages(&plain);
    assert_eq!(saved[0]["content"], "Go on");
    assert_eq!((&saved[1]["content"], &saved[1]["state"]), (&json!("Half"), &json!("paused")));

    let (mut app, shown) = ada.open(&council);
    app.send(json!({"type": "retry", "answer": shown[1]["id"]}));
    let chair = rig.gemini.call();
    assert!(chair.system().starts_with("Chair a council") && chair.prompt().contains("Nine."));
    chair.finish("At nine.");
    assert_eq!(answer_in(&mut app, "done")["text"], "At nine.");
}
