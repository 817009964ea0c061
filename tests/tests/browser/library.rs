//! The library screen and the bar over a conversation, used by keyboard and mouse.

use crate::support::*;
use serde_json::{Value, json};
use shannon_tests::{Harness, Reply, Request, eventually};
use std::fs;
use std::path::Path;
use std::sync::Arc;

const MARKUP: &str = "<img src=x onerror=alert(1)>";

/// Each row of the tree, after a dash for each level below the first.
const TREE: &str = "[...document.querySelectorAll('[role=treeitem]')]
    .map(row => '-'.repeat(row.ariaLevel - 1) + row.querySelector('.name').textContent)";
const FOCUSED: &str = "(focused => focused !== document.body && focused.textContent)(document.activeElement)";
const ROW: &str = ".library li .title";
const BRANCH: &str = "[role=treeitem] .name";
const MENU_ITEM: &str = ".library [role=menuitem]";

/// A browser on an article, whose model answers any question and names a chat after its subject.
fn start() -> Harness {
    let model = Arc::new(|request: &Request| {
        let text = match (request.system.starts_with("Write a title"), request.prompt.contains("ferry")) {
            (true, true) => "Ferry times",
            (true, false) => "Lunch ideas",
            (false, true) => "It leaves from the quayside at nine.",
            (false, false) => "Try the sardines at the café.",
        };
        Reply::Text(text.into())
    });
    let harness = Harness::builder().nano(model).start();
    let text = "<p>The old town climbs from the river in steps, and its streets are narrow, steep and paved.</p>";
    let page = format!("<title>The old town</title><article>{}</article>", text.repeat(10));
    show(&harness, "http://blog.test/page.html", &page);
    harness
}

/// Asks the first question of a conversation, and waits for its answer and its title.
#[track_caller]
fn chat(harness: &Harness, question: &str, title: &str) {
    expect(harness, &texts("article.message"), json!([]));
    harness.panel.draft(&format!("/ask {question}")).unwrap();
    harness.panel.press_enter().unwrap();
    harness.panel.wait_for_text("article.message[data-role=assistant][data-run-state=done]", "").unwrap();
    harness.panel.wait_for_text(".conversation-bar .title", title).unwrap();
}

#[track_caller]
fn open_library(harness: &Harness) {
    // A headless browser gives the panel no focus of its own, and then fires no focus events.
    harness.panel.session.call("Emulation.setFocusEmulationEnabled", json!({"enabled": true})).unwrap();
    tap(harness, &["history"]);
    expect(harness, FOCUSED, json!("Library"));
}

#[track_caller]
fn tap(harness: &Harness, actions: &[&str]) {
    for action in actions {
        harness.panel.press(action).unwrap();
    }
}

/// Waits until an expression has a value.
#[track_caller]
fn expect(harness: &Harness, expression: &str, wanted: Value) {
    let has_it = format!("JSON.stringify({expression}) === JSON.stringify({wanted})");
    if harness.panel.session.wait_for(&has_it).is_err() {
        assert_eq!(harness.panel.session.eval(expression).unwrap(), wanted, "{expression}");
    }
}

fn texts(selector: &str) -> String {
    format!("[...document.querySelectorAll({})].map(element => element.textContent)", json!(selector))
}

/// An expression for the first element that matches and has exactly this text.
fn named(selector: &str, text: &str) -> String {
    format!("[...document.querySelectorAll({})].find(one => one.textContent === {})", json!(selector), json!(text))
}

/// Presses a button of the row with this title.
#[track_caller]
fn in_row(harness: &Harness, title: &str, action: &str) {
    let button = format!("{}.closest('li').querySelector('[data-do={action}]')", named(ROW, title));
    harness.panel.session.wait_for(&format!("(button => (button.focus(), button.click(), true))({button})")).unwrap();
}

#[track_caller]
fn pick(harness: &Harness, name: &str, value: &str) {
    let input = format!("document.querySelector('.library [name={name}][value={value}]')");
    harness.panel.session.wait_for(&format!("({input}.click(), true)")).unwrap();
}

#[track_caller]
fn fill(harness: &Harness, name: &str, text: &str) {
    harness.panel.fill(&format!(".library [name={name}]"), text).unwrap();
}

/// Waits for the form, which takes the focus when it opens, and fills its fields.
#[track_caller]
fn fill_form(harness: &Harness, fields: &[(&str, &str)]) {
    harness.panel.session.wait_for("!!document.activeElement.closest('.editor')").unwrap();
    for (name, text) in fields {
        fill(harness, name, text);
    }
}

#[track_caller]
fn save(harness: &Harness, fields: &[(&str, &str)]) {
    fill_form(harness, fields);
    tap(harness, &["save-form"]);
    expect(harness, &texts(".editor"), json!([]));
}

#[track_caller]
fn add_workspace(harness: &Harness, action: &str, name: &str) {
    tap(harness, &[action]);
    save(harness, &[("name", name)]);
    expect(harness, FOCUSED, json!(name));
}

/// Presses a key, and waits until what has the focus reads `focused`.
#[track_caller]
fn key(harness: &Harness, key: &str, focused: &str) {
    send_key(harness, key);
    expect(harness, FOCUSED, json!(focused));
}

fn send_key(harness: &Harness, key: &str) {
    let (modifiers, key) = key.strip_prefix("Shift+").map_or((0, key), |key| (8, key));
    for kind in ["rawKeyDown", "keyUp"] {
        let event = json!({"type": kind, "key": key, "modifiers": modifiers});
        harness.panel.session.call("Input.dispatchKeyEvent", event).unwrap();
    }
}

#[track_caller]
fn middle(harness: &Harness, element: &str) -> [f64; 2] {
    let script = format!(
        "(element => {{
            element.scrollIntoView({{block: 'nearest'}});
            const box = element.getBoundingClientRect();
            return [box.x + box.width / 2, box.y + box.height / 2];
        }})({element})"
    );
    serde_json::from_value(harness.panel.session.wait_for(&script).unwrap()).unwrap()
}

fn mouse(harness: &Harness, kind: &str, [x, y]: [f64; 2]) {
    let buttons = u8::from(kind != "mouseReleased");
    let event = json!({"type": kind, "x": x, "y": y, "button": "left", "buttons": buttons, "clickCount": 1});
    harness.panel.session.call("Input.dispatchMouseEvent", event).unwrap();
}

#[track_caller]
fn click_on(harness: &Harness, element: &str) {
    let point = middle(harness, element);
    mouse(harness, "mousePressed", point);
    mouse(harness, "mouseReleased", point);
}

#[track_caller]
fn workspace_menu(harness: &Harness, name: &str) {
    click_on(harness, &format!("{}.nextElementSibling", named(BRANCH, name)));
    expect(harness, FOCUSED, json!("New workspace inside"));
}

/// Drags with the mouse, and tells whether the target offered to take the drop.
#[track_caller]
fn drag(harness: &Harness, element: &str, target: &str) -> bool {
    let session = &harness.panel.session;
    let (from, to, events) = (middle(harness, element), middle(harness, target), session.events());
    // A real drag would be the operating system's, which no test can steer.
    session.call("Input.setInterceptDrags", json!({"enabled": true})).unwrap();
    mouse(harness, "mousePressed", from);
    mouse(harness, "mouseMoved", [from[0] + 20.0, from[1]]);
    mouse(harness, "mouseMoved", to);
    let mut started = None;
    eventually("the drag to start", || {
        started = events.try_iter().find(|event| event.method == "Input.dragIntercepted");
        started.is_some()
    });
    let data = started.unwrap().params["data"].take();
    let send = |kind: &str| {
        session.call("Input.dispatchDragEvent", json!({"type": kind, "x": to[0], "y": to[1], "data": data})).unwrap();
    };
    send("dragEnter");
    send("dragOver");
    let is_offered = harness.panel.has("[data-over]").unwrap();
    send("drop");
    mouse(harness, "mouseReleased", to);
    is_offered
}

/// The text of the finished download with this extension.
#[track_caller]
fn downloaded(harness: &Harness, extension: &str) -> String {
    let mut text = String::new();
    eventually("the download", || {
        let mut files = fs::read_dir(harness.downloads()).unwrap().map(|file| file.unwrap().path());
        let file = files.find(|path| path.extension().is_some_and(|found| found == extension));
        text = file.and_then(|file| fs::read_to_string(file).ok()).unwrap_or_default();
        !text.is_empty()
    });
    text
}

/// Chooses a file on a newly opened screen, so that any outcome shown is this file's.
#[track_caller]
pub fn import(harness: &Harness, file: &Path) {
    open_library(harness);
    pick(harness, "section", "transfer");
    let (session, input) = (&harness.panel.session, "document.querySelector('.library input[type=file]')");
    session.wait_for(&format!("!!{input}")).unwrap();
    let input = session.call("Runtime.evaluate", json!({"expression": input})).unwrap();
    session.call("DOM.setFileInputFiles", json!({"objectId": input["result"]["objectId"], "files": [file]})).unwrap();
}

#[track_caller]
fn setting(harness: &Harness, name: &str, wanted: &str) {
    let stored = format!("chrome.storage.local.get('settings').then(stored => stored.settings?.{name})");
    eventually("the setting", || harness.in_extension(&stored) == wanted);
}

#[test]
fn the_tree_works_by_keyboard_and_remembers_what_is_expanded() {
    let mut harness = Harness::builder().start();
    open_library(&harness);
    expect(&harness, TREE, json!(["General"]));
    add_workspace(&harness, "add-workspace", "Work");
    add_workspace(&harness, "add-workspace", "Trips");
    key(&harness, "Shift+F10", "New workspace inside");
    key(&harness, "ArrowUp", "Delete");
    review(&harness, "library-menu");
    key(&harness, "Escape", "Trips");
    key(&harness, "ContextMenu", "New workspace inside");
    harness.panel.press_enter().unwrap();
    fill_form(&harness, &[("name", MARKUP)]);
    harness.panel.press_enter().unwrap();
    expect(&harness, FOCUSED, json!(MARKUP));
    expect(&harness, TREE, json!(["General", "Trips", format!("-{MARKUP}"), "Work"]));
    assert!(!harness.panel.has(".library img").unwrap());

    send_key(&harness, "F2");
    fill_form(&harness, &[("name", "Lisbon")]);
    pick(&harness, "color", "teal");
    review(&harness, "library-workspace-form");
    save(&harness, &[]);
    expect(&harness, FOCUSED, json!("Lisbon"));
    expect(&harness, &texts("[role=treeitem] [data-color=teal]"), json!(["Lisbon"]));
    for (pressed, focused) in [("End", "Work"), ("Home", "General"), ("l", "Lisbon"), ("ArrowLeft", "Trips")] {
        key(&harness, pressed, focused);
    }
    key(&harness, "ArrowLeft", "Trips");
    expect(&harness, TREE, json!(["General", "Trips", "Work"]));
    key(&harness, "ArrowRight", "Trips");
    key(&harness, "Enter", "Trips");
    expect(&harness, &texts("[role=treeitem][aria-selected=true][tabindex='0']"), json!(["Trips"]));

    key(&harness, "Delete", "Undo");
    expect(&harness, TREE, json!(["General", "Work"]));
    review(&harness, "library-undo");
    harness.panel.press_enter().unwrap();
    expect(&harness, FOCUSED, json!("Trips"));
    expect(&harness, TREE, json!(["General", "Trips", "-Lisbon", "Work"]));

    key(&harness, "End", "Work");
    key(&harness, "Shift+F10", "New workspace inside");
    add_workspace(&harness, "add-inside", "Tax");
    key(&harness, "ArrowLeft", "Work");
    key(&harness, "ArrowLeft", "Work");
    // Commands are carried out in order, so this refusal also shows that the collapse is saved.
    key(&harness, "Home", "General");
    key(&harness, "Delete", "General");
    harness.panel.wait_for_text(".notice", "").unwrap();
    assert!(!harness.panel.has("[data-do=undo]").unwrap());
    harness.panel.close().unwrap();
    harness.reopen_panel();
    open_library(&harness);
    expect(&harness, TREE, json!(["General", "Trips", "-Lisbon", "Work"]));
    click_on(&harness, &format!("{}.previousElementSibling", named(BRANCH, "Work")));
    expect(&harness, TREE, json!(["General", "Trips", "-Lisbon", "Work", "-Tax"]));
}

#[test]
fn workspaces_and_chats_move_by_menu_and_by_drag_and_never_in_a_cycle() {
    let harness = start();
    chat(&harness, "When is the ferry?", "Ferry times");
    open_library(&harness);
    for name in ["Lisbon", "Trips", "Work"] {
        add_workspace(&harness, "add-workspace", name);
    }
    let branch = |name: &str| named(BRANCH, name);
    assert!(drag(&harness, &branch("Lisbon"), &branch("Trips")));
    expect(&harness, TREE, json!(["General", "Trips", "-Lisbon", "Work"]));
    assert!(!drag(&harness, &branch("Trips"), &branch("Lisbon")));
    workspace_menu(&harness, "Trips");
    tap(&harness, &["move"]);
    expect(&harness, &texts(MENU_ITEM), json!(["General", "Work"]));

    // Another window puts Work into Lisbon while the menu still offers it.
    let id = |name: &str| harness.panel.session.eval(&format!("{}.parentElement.dataset.id", branch(name))).unwrap();
    let workspace = json!({"id": id("Work"), "name": "Work", "parent": id("Lisbon")});
    harness.command(json!({"type": "library", "op": "save_workspace", "workspace": workspace}), None);
    expect(&harness, TREE, json!(["General", "Trips", "-Lisbon"]));
    click_on(&harness, &named(MENU_ITEM, "Work"));
    harness.panel.wait_for_text(".notice", "itself").unwrap();
    expect(&harness, TREE, json!(["General", "Trips", "-Lisbon"]));
    tap(&harness, &["dismiss"]);
    assert!(drag(&harness, &branch("Lisbon"), &named(".library h3", "Workspaces")));
    expect(&harness, TREE, json!(["General", "Lisbon", "Trips"]));
    workspace_menu(&harness, "Lisbon");
    tap(&harness, &["move"]);
    click_on(&harness, &named(MENU_ITEM, "Trips"));
    expect(&harness, TREE, json!(["General", "Trips", "-Lisbon"]));

    click_on(&harness, &branch("General"));
    assert!(drag(&harness, &named(ROW, "Ferry times"), &branch("Lisbon")));
    expect(&harness, &texts(ROW), json!([]));
    click_on(&harness, &branch("Lisbon"));
    in_row(&harness, "Ferry times", "row-menu");
    tap(&harness, &["edit-item"]);
    save(&harness, &[("name", MARKUP)]);
    expect(&harness, &texts(ROW), json!([MARKUP]));
    review(&harness, "library-chats");
    in_row(&harness, MARKUP, "row-menu");
    tap(&harness, &["move"]);
    click_on(&harness, &named(MENU_ITEM, "Finance / General"));
    expect(&harness, &texts(ROW), json!([]));
    pick(&harness, "domain", "finchat");
    in_row(&harness, MARKUP, "open");
    expect(&harness, &texts(".conversation-bar :is(.name, .title)"), json!(["Finance / General", MARKUP]));
    assert!(!harness.panel.has("main img[src=x]").unwrap());

    open_library(&harness);
    in_row(&harness, MARKUP, "delete");
    tap(&harness, &["keep"]);
    expect(&harness, &texts("[data-do=keep]"), json!([]));
    in_row(&harness, MARKUP, "delete");
    tap(&harness, &["confirm-delete"]);
    harness.panel.wait_for_text(".library", "No chats here yet").unwrap();
}

#[test]
fn a_new_chat_is_kept_a_quick_one_only_once_saved_and_search_finds_what_is_kept() {
    let harness = start();
    assert!(!harness.panel.has(".conversation-bar").unwrap());
    open_library(&harness);
    add_workspace(&harness, "add-workspace", "Trips");
    tap(&harness, &["new-here"]);
    expect(&harness, &texts(".conversation-bar :is(.name, .badge)"), json!(["Trips"]));
    chat(&harness, "When is the ferry?", "Ferry times");
    tap(&harness, &["export-markdown"]);
    let markdown = downloaded(&harness, "md");
    ["Ferry times", "When is the ferry?", "quayside at nine"].iter().for_each(|part| assert_has(&markdown, part));

    open_library(&harness);
    expect(&harness, &texts(ROW), json!(["Ferry times"]));
    tap(&harness, &["quick-chat"]);
    expect(&harness, &texts(".conversation-bar :is(.name, .badge)"), json!(["Trips", "Temporary"]));
    chat(&harness, "What is for lunch?", "");
    review(&harness, "library-temporary");
    open_library(&harness);
    expect(&harness, &texts(ROW), json!(["Ferry times"]));
    fill(&harness, "query", "sardines");
    harness.panel.wait_for_text(".hits", "Nothing matches").unwrap();
    send_key(&harness, "Escape");
    pick(&harness, "domain", "search");
    harness.panel.wait_for_text(".library", "temporary until you save").unwrap();
    tap(&harness, &["new-here"]);
    expect(&harness, &texts(".conversation-bar :is(.name, .badge)"), json!(["Search / General", "Temporary"]));
    chat(&harness, "Where shall we eat?", "");
    tap(&harness, &["save-chat"]);
    expect(&harness, &texts(".conversation-bar .badge"), json!([]));

    open_library(&harness);
    expect(&harness, &format!("{}.length", texts(ROW)), json!(1));
    fill(&harness, "query", "sardines");
    expect(&harness, &texts(".hits mark"), json!(["sardines"]));
    fill(&harness, "query", "quayside");
    expect(&harness, &texts(".hits :is(.title, mark)"), json!(["Ferry times", "quayside"]));
    review(&harness, "library-search");
    send_key(&harness, "ArrowDown");
    harness.panel.session.wait_for("document.activeElement.matches('.hits .entry')").unwrap();
    harness.panel.press_enter().unwrap();
    harness.panel.wait_for_text("article.message[data-role=assistant]", "quayside").unwrap();
}

#[test]
fn memories_prompts_and_agents_are_edited_and_a_refusal_loses_no_text() {
    let harness = start();
    chat(&harness, "When is the ferry?", "Ferry times");
    open_library(&harness);
    pick(&harness, "section", "memories");
    let long = "Window seats. ".repeat(40);
    tap(&harness, &["add-memory"]);
    fill_form(&harness, &[("text", &long)]);
    tap(&harness, &["save-form"]);
    harness.panel.wait_for_text(".notice", "500").unwrap();
    expect(&harness, "document.querySelector('.editor textarea').value", json!(long));
    review(&harness, "library-refused");
    pick(&harness, "kind", "preference");
    save(&harness, &[("text", "I prefer window seats")]);
    tap(&harness, &["add-memory"]);
    save(&harness, &[("text", MARKUP)]);
    in_row(&harness, MARKUP, "row-menu");
    tap(&harness, &["archive"]);
    harness.panel.wait_for_text(".memories", "Fact · Archived").unwrap();
    in_row(&harness, "I prefer window seats", "row-menu");
    tap(&harness, &["pin"]);
    harness.panel.wait_for_text(".memories", "Preference · Pinned").unwrap();
    review(&harness, "library-memories");
    in_row(&harness, MARKUP, "delete");
    tap(&harness, &["confirm-delete"]);
    expect(&harness, &texts(ROW), json!(["I prefer window seats"]));
    fill(&harness, "memoryQuery", "aisle");
    harness.panel.wait_for_text(".memories", "Nothing matches").unwrap();
    fill(&harness, "query", "seats");
    harness.panel.wait_for_text(".hits", "Memory").unwrap();
    tap(&harness, &["open"]);
    expect(&harness, "document.querySelector('.editor :checked')?.value", json!("preference"));
    save(&harness, &[("text", "I prefer aisle seats on the window side")]);
    expect(&harness, &texts(ROW), json!(["I prefer aisle seats on the window side"]));

    pick(&harness, "section", "prompts");
    in_row(&harness, "/default", "open");
    expect(&harness, "document.querySelector('.editor input')?.value", json!("default"));
    fill_form(&harness, &[("name", "ask"), ("text", "Answer in one line.")]);
    tap(&harness, &["save-form"]);
    harness.panel.wait_for_text(".notice", "").unwrap();
    pick(&harness, "reading", "whole");
    review(&harness, "library-prompt-form");
    save(&harness, &[("name", "/Terse")]);
    in_row(&harness, "/terse", "row-menu");
    tap(&harness, &["make-default"]);
    harness.panel.wait_for_text(".prompts", "Answer in one line.\nDefault").unwrap();
    in_row(&harness, "/terse", "open");
    expect(&harness, "document.querySelector('.editor :checked')?.value", json!("whole"));
    save(&harness, &[("name", "curt")]);
    setting(&harness, "defaultPrompt", "curt");

    tap(&harness, &["add-agent"]);
    save(&harness, &[("name", "Critic"), ("text", "Find the flaw."), ("model", "gemini-3.5-pro")]);
    expect(&harness, &texts(".agents li .hint"), json!(["gemini-3.5-pro"]));
    in_row(&harness, "Critic", "open");
    pick(&harness, "route", "nano");
    save(&harness, &[]);
    expect(&harness, &texts(".agents li .hint"), json!(["Nano"]));
    review(&harness, "library-prompts");
    for title in ["Critic", "/curt"] {
        in_row(&harness, title, "delete");
        tap(&harness, &["confirm-delete"]);
        expect(&harness, &format!("!!{}", named(ROW, title)), json!(false));
    }
    setting(&harness, "defaultPrompt", "default");

    tap(&harness, &["back"]);
    harness.panel.wait_for_text(".conversation-bar .pill", "seats").unwrap();
    review(&harness, "library-pinned");
    tap(&harness, &["unpin"]);
    expect(&harness, &texts(".conversation-bar .pill"), json!([]));
}

#[test]
fn an_export_imports_into_another_browser_once_and_a_bad_file_changes_nothing() {
    let harness = start();
    open_library(&harness);
    add_workspace(&harness, "add-workspace", "Cafés ☕");
    tap(&harness, &["new-here"]);
    harness.panel.wait_for_text(".conversation-bar", "Cafés").unwrap();
    chat(&harness, "What is for lunch?", "Lunch ideas");
    open_library(&harness);
    pick(&harness, "section", "memories");
    tap(&harness, &["add-memory"]);
    save(&harness, &[("text", "I eat no meat")]);
    pick(&harness, "section", "transfer");
    tap(&harness, &["export-all"]);
    let export = downloaded(&harness, "json");
    // Only two browsers may run at once, and another test may hold the second.
    drop(harness);

    let harness = Harness::builder().start();
    let file = |name: &str, bytes: &[u8]| {
        let path = harness.downloads().join(name);
        fs::write(&path, bytes).unwrap();
        path
    };
    let huge = file("huge.json", b"");
    fs::File::options().write(true).open(&huge).unwrap().set_len(1 << 30).unwrap();
    let damaged = file("damaged.json", &export.as_bytes()[..export.len() * 3 / 4]);
    let foreign = file("foreign.json", br#"{"bookmarks": []}"#);
    open_library(&harness);
    expect(&harness, TREE, json!(["General"]));
    tap(&harness, &["back"]);
    let (before, mut causes) = (harness.stored("records"), Vec::new());
    for bad in [huge, damaged, foreign] {
        import(&harness, &bad);
        causes.push(harness.panel.wait_for_text(".notice", "").unwrap());
        expect(&harness, &texts(".transfer .outcome"), json!(["", ""]));
        tap(&harness, &["dismiss", "back"]);
    }
    assert_has(&causes[0], "not text");
    assert_ne!(causes[1], causes[2], "each refusal names its own cause");
    assert_eq!(harness.stored("records"), before);

    let counts = |file: &Path| -> Vec<u32> {
        import(&harness, file);
        let outcome = harness.panel.wait_for_text(".transfer .outcome", "Imported").unwrap();
        tap(&harness, &["back"]);
        outcome.split(|c: char| !c.is_ascii_digit()).filter_map(|number| number.parse().ok()).collect()
    };
    let plain = file("library.json", export.as_bytes());
    let first = counts(&plain);
    assert!(first[0] >= 5, "a workspace, a chat, two messages and a memory are added: {first:?}");
    // The padding in front makes a file of several parts, with the records in the last.
    let long = file("long.json", (" ".repeat(17_000_000) + &export).as_bytes());
    let wide = format!("\u{feff}{}{}", " ".repeat(2_200_000), export.replace('\n', "\r\n"));
    let wide = file("wide.json", &wide.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    for again in [plain, long, wide] {
        assert_eq!(counts(&again), [0, 0, first.iter().sum::<u32>()]);
    }
    open_library(&harness);
    expect(&harness, TREE, json!(["General", "Cafés ☕"]));
    click_on(&harness, &named(BRANCH, "Cafés ☕"));
    expect(&harness, &texts(ROW), json!(["Lunch ideas"]));
    pick(&harness, "section", "memories");
    expect(&harness, &texts(ROW), json!(["I eat no meat"]));
    pick(&harness, "section", "transfer");
    review(&harness, "library-backup");
    fill(&harness, "query", "sardines");
    in_row(&harness, "Lunch ideas", "open");
    harness.panel.wait_for_text("article.message[data-role=assistant]", "sardines at the café").unwrap();
}

#[test]
fn a_deleted_workspaces_chat_closes_and_undo_outlives_the_panel() {
    let mut harness = start();
    open_library(&harness);
    add_workspace(&harness, "add-workspace", "Trips");
    tap(&harness, &["new-here"]);
    chat(&harness, "When is the ferry?", "Ferry times");
    open_library(&harness);
    harness
        .panel
        .session
        .wait_for(&format!("({}.closest('[role=treeitem]').focus(), true)", named(BRANCH, "Trips")))
        .unwrap();
    key(&harness, "Delete", "Undo");
    tap(&harness, &["back"]);
    expect(&harness, &texts("article.message"), json!([]));

    harness.panel.close().unwrap();
    harness.reopen_panel();
    open_library(&harness);
    tap(&harness, &["undo"]);
    expect(&harness, TREE, json!(["General", "Trips"]));
}
