//! The web app, served by the real `shannon-server`.

use crate::support::*;
use serde_json::{Value, json};
use shannon_tests::shannon_server::PASSWORD;
use shannon_tests::{Harness, Reply, Request, ShannonServer, WebApp, eventually, paths};
use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

const ADA: &str = "ada@example.com";
const BOB: &str = "bob@example.com";
const MARKUP: &str = "<img src=x onerror=\"document.title='ran'\"><script>document.title='ran'</script>";
const FERRY: &str = "It leaves from the **quayside** at nine, stops twice on the way, and lands before noon";
const ANSWER: &str = "article.message[data-role=assistant]";
const DRAFT: &str = "document.querySelector('.composer textarea').value";
const WATCH_FOR_ERRORS: &str = "globalThis.errors = [];
    console.error = (...parts) => errors.push(parts.join(' '));
    onerror = message => errors.push(message);
    onunhandledrejection = event => errors.push(String(event.reason));
    addEventListener('securitypolicyviolation', event => errors.push(event.blockedURI));";

#[test]
fn a_user_signs_in_chats_files_and_finds_it_and_outlasts_a_restart_of_the_server() {
    let harness = on_page(COUNTER, json!([click("Count")]));
    let exported = export_a_run(&harness);
    harness.gemini.set_model(Arc::new(|request: &Request| {
        Reply::Text(match (request.system.starts_with("Write a title"), request.prompt.contains("onerror")) {
            (true, _) => "Ferry times".to_owned(),
            (false, true) => format!("You wrote {MARKUP}"),
            (false, false) => FERRY.to_owned(),
        })
    }));
    let mut server = ShannonServer::start(&harness.server);
    server.add_user(ADA);
    server.add_user(BOB);
    let app = WebApp::open(&harness.browser, &server.url("/"));
    eval(&app, &format!("{WATCH_FOR_ERRORS} true"));

    app.try_to_sign_in(ADA, "not-her-password");
    app.page.wait_for_text(".sign-in [role=alert]", "password is wrong").unwrap();
    look(&app, "sign-in");
    app.sign_in(ADA, PASSWORD);
    app.page.wait_for_text(".welcome", "What would you like to know?").unwrap();
    assert!(!app.page.has(".switch, .quick-suggestions, .example, [data-do=automations]").unwrap());

    chat_in_a_new_workspace(&harness, &app);
    look(&app, "chat");
    browse_on_a_phone(&app);
    keep_and_carry_records(&harness, &app, exported);
    outlast_a_restart(&mut server, &app);
    assert_eq!(eval(&app, "errors"), json!([]));

    app.page.draft("Half a thought").unwrap();
    app.page.session.call("Page.reload", json!({})).unwrap();
    app.page.session.wait_for(&format!("!globalThis.errors && {DRAFT} === 'Half a thought'")).unwrap();
    app.page.wait_for_text(".conversation-bar .title", "Ferry times").unwrap();

    app.sign_out();
    assert_eq!(eval(&app, "fetch('/ext/conversations').then(reply => reply.status)"), 401);
    app.sign_in(BOB, PASSWORD);
    app.wait_for(".welcome");
    assert_lacks(&app.page.text("body").unwrap(), "Travel");
    assert_eq!(eval(&app, DRAFT), "");
}

/// Has the extension carry out a task, and gives the file that it exports.
fn export_a_run(harness: &Harness) -> PathBuf {
    finish(harness, "Count once");
    harness.panel.press("history").unwrap();
    harness.panel.session.wait_for(&section("transfer")).unwrap();
    harness.panel.press("export-all").unwrap();
    downloaded(harness, "Count once")
}

fn chat_in_a_new_workspace(harness: &Harness, app: &WebApp) {
    save(app, "add-workspace", "name", "Travel");
    app.page.wait_for_text(".chosen .name", "Travel").unwrap();
    // Its row takes the focus in the next frame, which must not fall in the middle of typing a question.
    app.page.session.wait_for("document.activeElement.matches('[role=treeitem][aria-selected=true]')").unwrap();
    app.page.press("new-here").unwrap();
    app.page.wait_for_text(".conversation-bar .name", "Travel").unwrap();

    let held = harness.gemini.hold_last_chunk();
    app.send("When does the ferry leave?");
    assert_lacks(&app.page.wait_for_text(&format!("{ANSWER}[data-run-state=running]"), "quayside").unwrap(), "noon");
    drop(held);
    assert_has(&app.answer(), "lands before noon");
    app.page.wait_for_text(".library li[aria-current] .title", "Ferry times").unwrap();

    assert_has(&app.ask(MARKUP), "<img src=x onerror=");
    assert_eq!(app.page.text(".bubble").unwrap(), MARKUP);
    assert!(!app.page.has(".entries :is(img, script)").unwrap());
    assert_eq!(eval(app, "document.title"), "Shannon");

    app.page.draft("/do buy a ticket").unwrap();
    app.page.press_enter().unwrap();
    app.page.wait_for_text(".notice", "only in the Shannon extension").unwrap();
    assert_eq!(eval(app, DRAFT), "/do buy a ticket");
    app.page.press("dismiss").unwrap();
    app.page.draft("And on Sundays?").unwrap();
}

fn browse_on_a_phone(app: &WebApp) {
    let shown = "['aside', 'main'].filter(part => document.querySelector(part).checkVisibility()).join()";
    let wait_until_shown = |parts: &str| app.page.session.wait_for(&format!("{shown} === '{parts}'")).unwrap();
    wait_until_shown("aside,main");
    app.resize(375, 740);
    wait_until_shown("main");
    app.page.press("new").unwrap();
    app.wait_for(".welcome");
    app.page.press("history").unwrap();
    wait_until_shown("aside");
    shoot(app, "library-narrow");

    app.page.fill(".library [name=query]", "quayside").unwrap();
    app.page.wait_for_text(".hits mark", "quayside").unwrap();
    app.open_conversation("Ferry times");
    wait_until_shown("main");
    app.resize(1280, 800);
}

fn keep_and_carry_records(harness: &Harness, app: &WebApp, exported: PathBuf) {
    let session = &app.page.session;
    session.wait_for(&section("memories")).unwrap();
    save(app, "add-memory", "text", "Ada gets seasick");
    app.page.wait_for_text(".memories li", "Ada gets seasick").unwrap();
    session.wait_for(&section("prompts")).unwrap();
    app.page.wait_for_text(".prompts", "/summarize").unwrap();

    session.wait_for(&section("transfer")).unwrap();
    app.page.press("export-all").unwrap();
    assert_has(&fs::read_to_string(downloaded(harness, "seasick")).unwrap(), "quayside");
    let input = session.call("Runtime.evaluate", json!({"expression": "document.querySelector('.transfer input')"}));
    let files = json!({"objectId": input.unwrap()["result"]["objectId"], "files": [exported]});
    session.call("DOM.setFileInputFiles", files).unwrap();
    app.page.wait_for_text(".transfer", "Imported.").unwrap();

    session.wait_for(&section("chats")).unwrap();
    app.choose_workspace("General");
    app.open_conversation("Count once");
    app.page.wait_for_text("article.run[data-run-state=done]", "Count once").unwrap();
    assert!(harness.panel.has("article.run .run-foot button").unwrap());
    assert!(!app.page.has("article.run .run-foot button").unwrap());
    shoot(app, "run-wide");
}

fn outlast_a_restart(server: &mut ShannonServer, app: &WebApp) {
    app.choose_workspace("Travel");
    app.open_conversation("Ferry times");
    server.stop();
    app.page.wait_for_text("header [role=status]", "Reconnecting").unwrap();
    app.page.draft("Is there a later one?").unwrap();
    app.page.press_enter().unwrap();
    app.page.wait_for_text(".notice", "can’t be reached").unwrap();
    assert_eq!(eval(app, DRAFT), "Is there a later one?");

    server.restart();
    app.wait_until_connected();
    app.ask("Is there a later one?");
    assert_eq!(app.texts(".bubble"), ["When does the ferry leave?", MARKUP, "Is there a later one?"]);
    assert!(app.page.has(&format!("{ANSWER}[data-run-state=done]:last-of-type")).unwrap());
    assert!(!app.page.has(".notice").unwrap());
}

#[track_caller]
fn eval(app: &WebApp, script: &str) -> Value {
    app.page.session.eval(script).unwrap()
}

/// An expression that shows a section of the library.
fn section(name: &str) -> String {
    format!("(document.querySelector('.library [name=section][value={name}]').click(), true)")
}

/// Opens a form, fills one field and saves it.
#[track_caller]
fn save(app: &WebApp, action: &str, field: &str, text: &str) {
    app.page.press(action).unwrap();
    app.page.session.wait_for("!!document.activeElement.closest('.editor')").unwrap();
    app.page.fill(&format!(".editor [name={field}]"), text).unwrap();
    app.page.press("save-form").unwrap();
}

/// The finished export that has `text` in it.
#[track_caller]
fn downloaded(harness: &Harness, text: &str) -> PathBuf {
    let is_wanted = |file: &PathBuf| {
        file.extension().is_some_and(|extension| extension == "json")
            && fs::read_to_string(file).is_ok_and(|content| content.contains(text))
    };
    let mut found = None;
    eventually("the download", || {
        found = fs::read_dir(harness.downloads()).unwrap().map(|file| file.unwrap().path()).find(is_wanted);
        found.is_some()
    });
    found.unwrap()
}

/// Shoots what is shown on a phone's screen, then on a wide one.
#[track_caller]
fn look(app: &WebApp, name: &str) {
    for (shape, width, height) in [("narrow", 375, 740), ("wide", 1280, 800)] {
        app.resize(width, height);
        shoot(app, &format!("{name}-{shape}"));
    }
}

/// Saves the page in both themes, and checks that nothing sticks out sideways.
#[track_caller]
fn shoot(app: &WebApp, name: &str) {
    let is_still = "document.getAnimations().every(animation => animation.effect.getTiming().iterations === Infinity)";
    for (theme, is_dark) in [("dark", true), ("light", false)] {
        app.page.set_dark(is_dark).unwrap();
        app.page.session.wait_for(is_still).unwrap();
        app.page.session.screenshot(&paths::screenshots().join(format!("web-{name}-{theme}.png"))).unwrap();
    }
    let too_wide = "[...document.querySelectorAll('html, header, .screen, .conversation')]
        .filter(box => box.scrollWidth > box.clientWidth + 1).map(box => box.className || box.tagName)";
    assert_eq!(eval(app, too_wide), json!([]), "{name}");
}
