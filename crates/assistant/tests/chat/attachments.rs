//! An attachment goes along for as long as its pill shows, or the answer says that it did not.

use crate::scene::{Scene, assert_has, log, page};
use crate::script::say;
use protocol::{Capture, CaptureId, CaptureSummary, Image, Method, Omission};

fn file(id: &str, text: &str) -> Capture {
    let summary = CaptureSummary {
        id: CaptureId(id.into()),
        title: "notes.txt".into(),
        method: Method::TextFile,
        ..Default::default()
    };
    Capture { summary, text: text.into(), ..Capture::default() }
}

fn picture(id: &str) -> Capture {
    let Capture { summary, .. } = file(id, "");
    let image = Some(Image { mime_type: "image/png".into(), data: id.into() });
    Capture { summary: CaptureSummary { method: Method::Image, ..summary }, image, ..Capture::default() }
}

#[test]
fn files_of_one_name_and_a_picture_last_through_follow_ups() {
    let scene = Scene::new(|_| say("Yes."));
    scene.ask("Look", &[file("a", "The otter is Pip."), picture("p")]);
    scene.ask("And this", &[file("b", "The heron is Lou.")]);
    let outcome = (0..8).map(|_| scene.ask("Go on", &[])).last().unwrap();
    let call = outcome.of(protocol::Purpose::Chat)[0];
    ["Pip", "Lou"].iter().for_each(|name| assert_has(&call.prompt, name));
    assert_eq!((call.images, &outcome.answer.omissions), (1, &Vec::new()));
}

#[test]
fn what_is_cut_unread_or_left_behind_is_named_however_old() {
    let scene = Scene::new(|_| say("Yes."));
    let mut long = file("a", "Page one.");
    (long.summary.cut, long.summary.chars, long.summary.unread_pages) = (true, 9, vec![2]);
    let title = || "notes.txt".to_owned();
    let gaps = [Omission::Rest { title: title(), chars: 9 }, Omission::Pages { title: title(), pages: vec![2] }];
    assert_eq!(scene.ask("Read", &[long]).answer.omissions, gaps);
    let outcome = (0..40).map(|_| scene.ask("Go on", &[])).last().unwrap();
    assert_eq!(outcome.answer.omissions, [Omission::Whole { title: title(), capture: CaptureId("a".into()) }]);
}

#[test]
fn sources_are_numbered_from_one() {
    let scene = Scene::new(|_| say("So [3], `a[3]` and [2, 3]."));
    let answer = scene.ask("Which day?", &[page("a.test", log(3))]).answer;
    assert_eq!(answer.text, "So [1], `a[3]` and [2, 1].");
    assert!(answer.citations[0].number == 1 && answer.citations[0].text.starts_with("Day 3."));
}
