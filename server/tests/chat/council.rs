//! A council whose members are the server's Gemini models.

use crate::gemini::Call;
use crate::rig::Rig;
use serde_json::json;

#[test]
fn a_council_answers_reviews_and_concludes_without_the_member_that_failed() {
    let rig = Rig::start();
    let ada = rig.user("ada");
    let id = ada.conversation();
    let members = ["gemini-a", "gemini-b", "gemini-c"];
    ada.put("/ext/settings", &json!({"council_members": members, "council_chair": "gemini-b"}));
    let page = json!({"url": "https://zoo.test/", "title": "Zoo", "content": "The gate opens at nine."});
    let body = json!({"message": "When?", "page_context": page, "model": "council", "stream": true});
    let mut events = ada.post(&format!("/ext/chat/{id}"), &body);

    let answers: [Call; 3] = rig.gemini.calls();
    assert_eq!(answers.each_ref().map(Call::model), members);
    assert!(answers.iter().all(|call| call.prompt().contains("[1] The gate opens at nine.")));
    let [a, b, c] = answers;
    a.finish("Nine [1].");
    b.finish("Ten.");
    c.fail(404, "No such model");

    let [a, b] = rig.gemini.calls::<2>();
    assert!(a.prompt().contains("Answer A:\nTen.") && !a.prompt().contains("Nine") && !a.prompt().contains("gemini"));
    assert!(b.prompt().contains("Answer A:\nNine [1].") && !b.prompt().contains("Ten"));
    a.finish("Wrong.\nRANKING: A");
    b.finish("Right.\nRANKING: A");

    let mut chair = rig.gemini.call();
    assert_eq!(chair.model(), "gemini-b");
    assert!(["Nine [1].", "Ten.", "Wrong.", "Right."].iter().all(|paper| chair.prompt().contains(paper)));
    chair.say("At nine");
    assert_eq!(events.frame(), json!({"chunk": "At nine"}));
    chair.finish(" [1].");
    let (text, last) = events.rest("chunk");
    assert_eq!((text.as_str(), &last["done"]), (" [1].", &json!(true)));

    let (mut app, shown) = ada.open(&id);
    let answer = &shown[1];
    assert_eq!((&answer["text"], &answer["citations"][0]["title"]), (&json!("At nine [1]."), &json!("Zoo")));
    assert_eq!(answer["council"]["members"][2]["answer"]["failures"][0]["kind"], "unknown_model");

    // Once an answer is pasted in its place, only its own review and the verdict are due.
    let seat = json!({"stage": "answer", "member": 2});
    app.send(json!({"type": "seat", "answer": answer["id"], "seat": seat, "order": {"paste": "Eleven."}}));
    let review = rig.gemini.call();
    assert_eq!(review.model(), "gemini-c");
    review.finish("RANKING: A, B");
    let chair = rig.gemini.call();
    assert!(chair.prompt().contains("Answer by gemini-c:\nEleven."));
    chair.finish("Still nine.");
    app.until(|event| event["state"] == "done" && event["text"] == "Still nine.");
    assert!(rig.gemini.is_uncalled());

    app.send(json!({"type": "edit", "question": answer["question"], "text": "When does it shut?"}));
    assert_eq!(rig.gemini.calls::<3>().each_ref().map(Call::model), members);
}

#[test]
fn a_council_that_cannot_sit_or_gets_no_answer_says_why() {
    let rig = Rig::start();
    let ada = rig.user("ada");
    let id = ada.conversation();
    let ask = || ada.post(&format!("/ext/chat/{id}"), &json!({"message": "When?", "model": "council"}));

    ada.put("/ext/settings", &json!({"council_members": ["gemini-a"]}));
    let (status, body) = ask().json();
    assert!(status == 409 && body["error"].as_str().unwrap().contains("council_members"), "{status} {body}");
    assert!(ada.messages(&id).is_empty());

    ada.put("/ext/settings", &json!({"council_members": ["gemini-a", "gemini-b"]}));
    let reply = ask();
    for call in rig.gemini.calls::<2>() {
        call.fail(404, "No such model");
    }
    let (status, body) = reply.json();
    assert!(status == 422 && body["error"].as_str().unwrap().contains("No such model"), "{status} {body}");
    assert_eq!(ada.messages(&id)[1]["state"], "failed");
}
