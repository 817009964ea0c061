//! Holding a page's writes in the real browser, and the cards that ask about them.

use crate::support::*;
use serde_json::{Value, json};
use shannon_tests::models::Follower;
use shannon_tests::{Harness, RunState, eventually};

const POST: &str = "fetch('/effect', {method: 'POST', body: 'id=7'})";

fn button(script: &str) -> String {
    format!("<h1>Issue 12: Login fails</h1><button onclick=\"{script}\">Tamam</button>")
}

fn effects(harness: &Harness) -> usize {
    harness.server.hits("/effect").len()
}

fn followed(html: &str, steps: Value) -> (Harness, Follower) {
    let follower = Follower::default();
    let harness = Harness::builder().cloud(follower.model()).start();
    show(&harness, "http://blog.test/page.html", html);
    follower.give(steps);
    (harness, follower)
}

#[test]
fn a_write_is_held_however_it_is_sent() {
    let (harness, follower) = followed("", json!([]));
    serve(&harness, "/frame.html", &button(POST));
    let worker = format!(
        "<script>const worker = new Worker(URL.createObjectURL(new Blob([`onmessage = () => {}`])))</script>",
        POST.replace("'/effect'", "location.origin + '/effect'")
    );
    let socket = "<script>const socket = new WebSocket(`ws://${location.host}/live`)</script>";
    let pages = [
        button(POST),
        button("navigator.sendBeacon('/effect')"),
        button("const x = new XMLHttpRequest; x.open('POST', '/effect', false); x.send()"),
        button(&format!("setTimeout(() => {POST}, 1200)")),
        button("f.submit()") + "<form id=f method=post action=/effect></form>",
        button("worker.postMessage(1)") + &worker,
        "<iframe src=http://bank.test/frame.html></iframe>".to_owned(),
        button("socket.send('effect')") + socket,
    ];
    let sent = || effects(&harness) + harness.server.requests().iter().filter(|hit| hit.body == "effect").count();
    for (before, page) in pages.iter().enumerate() {
        show(&harness, "http://blog.test/page.html", page);
        follower.give(json!([click("Tamam")]));
        assert_eq!((harness.run("Press it"), sent()), (RunState::Waiting, before), "{page}");
        assert_eq!(press(&harness, "allow-once"), RunState::Done, "{page}");
        eventually(page, || sent() == before + 1);
        harness.new_conversation();
    }
}

#[test]
fn a_silent_socket_that_opened_while_the_worker_slept_is_known() {
    let (harness, _) = followed(&button("socket.send('effect')"), json!([click("Tamam")]));
    harness.kill_worker();
    harness.in_page("void (window.socket = new WebSocket(`ws://${location.host}/live`))");
    eventually("its note", || harness.in_extension("chrome.storage.session.get()").to_string().contains("socket:"));
    assert_eq!(harness.run("Press it"), RunState::Waiting);
    assert_has(&harness.panel.request().unwrap(), "can’t hold back");
}

#[test]
fn a_write_that_a_service_worker_passes_on_is_held() {
    let harness = Harness::builder().cloud(shannon_tests::models::follow(json!([click("Tamam")]))).start();
    show(
        &harness,
        "/page.html",
        &format!("{}<script>navigator.serviceWorker.register('/relay-worker.js')</script>", button(POST)),
    );
    harness.wait_in_page("navigator.serviceWorker.controller !== null");
    assert_eq!((harness.run("Press it"), effects(&harness)), (RunState::Waiting, 0));
    assert_eq!((press(&harness, "allow-once"), effects(&harness)), (RunState::Done, 1));
}

#[test]
fn a_held_write_outlives_the_worker_and_neither_deny_nor_stop_sends_it() {
    let (harness, follower) = followed("", json!([]));
    let hold = || {
        show(
            &harness,
            "http://blog.test/page.html",
            &button(&format!("{POST}.catch(() => document.title = 'refused')")),
        );
        follower.give(json!([click("Tamam")]));
        assert_eq!(harness.run("Press it"), RunState::Waiting);
    };
    let end = || {
        harness.wait_in_page("document.title === 'refused'");
        harness.new_conversation();
    };
    hold();
    ["Issue 12: Login fails", "Nothing has been sent yet"]
        .iter()
        .for_each(|part| assert_has(&harness.panel.request().unwrap(), part));
    review(&harness, "held-write");
    assert_eq!(press(&harness, "deny"), RunState::Cancelled);
    assert_has(&harness.panel.text("article.run").unwrap(), "The page may still show the change");
    assert!(!harness.panel.has("[data-plan=done]").unwrap());
    review(&harness, "denied-write");
    end();

    hold();
    assert_eq!(press(&harness, "stop"), RunState::Cancelled);
    end();

    assert_eq!(effects(&harness), 0);

    hold();
    harness.kill_worker();
    assert_eq!((press(&harness, "allow-once"), effects(&harness)), (RunState::Done, 1));
}

const XHR: &str = "const x = new XMLHttpRequest; x.onabort = x.onerror = x.onload = () => document.title += x.status; \
    x.open('POST', '/effect'); x.setRequestHeader('content-type', 'application/x-www-form-urlencoded'); x.send('id=7')";
const FORM: &str = "<form id=f method=post action=/effect><input type=hidden name=id value=7></form>";

#[test]
fn cancel_on_the_debugging_bar_sends_no_held_write() {
    let (harness, follower) = followed("", json!([]));
    let request = "fetch(new Request('/effect', {method: 'POST', body: 'id=7'}))";
    for script in [POST, request, XHR, "f.submit()"] {
        show(&harness, "http://blog.test/page.html", &(button(script) + FORM));
        follower.give(json!([click("Tamam")]));
        assert_eq!(harness.run("Press it"), RunState::Waiting, "{script}");
        await_parking(&harness);
        cancel_debugging_bar(&harness);
        harness.panel.session.wait_for("document.body.innerText.includes('You cancelled')").unwrap();
        // Requests reach the server in their order, so one that had been let go would be there by now.
        harness.in_page("fetch('/later').then(() => {})");
        assert_eq!(effects(&harness), 0, "{script}");
        assert_eq!(press(&harness, "stop"), RunState::Cancelled);
        harness.new_conversation();
    }
}

#[test]
fn a_page_sees_only_the_outcome_of_a_held_write() {
    let (harness, follower) = followed("", json!([]));
    // The page changes what it passed, and has a global of its own where the browser had one.
    let fetch = "const [url, body] = [new window.URL('/effect', location), new URLSearchParams('id=7')]; window.URL = 0; \
        fetch(url, {method: 'POST', body}).then(reply => document.title += reply.status, () => document.title += 0); \
        url.pathname = '/other'; body.set('id', 8)";
    serve(&harness, "/effect", "Saved");
    for script in [fetch, XHR] {
        for (answer, seen) in [("deny", "0"), ("allow-once", "200")] {
            show(&harness, "http://blog.test/page.html", &button(script));
            follower.give(json!([click("Tamam")]));
            assert_eq!((harness.run("Press it"), harness.in_page("document.title")), (RunState::Waiting, json!("")));
            press(&harness, answer);
            harness.wait_in_page(&format!("document.title === '{seen}'"));
            harness.new_conversation();
        }
    }
    show(&harness, "http://blog.test/page.html", &(button("f.submit(); f.elements.id.value = 8") + FORM));
    follower.give(json!([click("Tamam")]));
    assert_eq!((harness.run("Press it"), press(&harness, "allow-once")), (RunState::Waiting, RunState::Done));
    assert_eq!(harness.server.hits("/effect").iter().map(|hit| &*hit.body).collect::<Vec<_>>(), ["id=7"; 3]);
}

#[test]
fn a_run_says_so_when_chrome_sends_a_held_write() {
    let kept = format!("<script>const kept = fetch.bind(window)</script>{}", button(&POST.replace("fetch", "kept")));
    let (harness, _) = followed(&kept, json!([click("Tamam")]));
    assert_eq!(harness.run("Press it"), RunState::Waiting);
    cancel_debugging_bar(&harness);
    harness.panel.session.wait_for("document.body.innerText.includes('Chrome sent the request')").unwrap();
    eventually("the request", || effects(&harness) == 1);
    assert_eq!((press(&harness, "resume"), effects(&harness)), (RunState::Done, 1));
}

#[test]
fn without_the_debugger_an_unknown_control_asks_first() {
    let (harness, _) = followed(
        &format!("<a href=#top>Top</a><button>Search</button>{}", button(POST)),
        json!([click("Search"), click("Tamam")]),
    );
    harness.change_settings(json!({"trustedInput": false}));
    assert_eq!((harness.run("Press both"), effects(&harness)), (RunState::Waiting, 0));
    ["Tamam", "can’t hold back"].iter().for_each(|part| assert_has(&harness.panel.request().unwrap(), part));
}

#[test]
fn a_forms_cancel_and_a_poll_raise_no_card() {
    let form = "<form method=post><textarea aria-label=Text>x</textarea><button name=do value=save>Save</button><button name=do value=cancel>Cancel</button></form>";
    let poll = "<script>setInterval(() => fetch('/x/u', {method: 'POST', body: 'n=' + Date.now()}), 150)</script>";
    let (harness, _) =
        followed(&format!("{COUNTER}{form}{poll}"), json!([click("Count"), {"do": "wait"}, click("Cancel")]));
    eventually("the page to poll", || harness.server.hits("/x/u").len() >= 10);
    finish(&harness, "Count and cancel");
    assert!(harness.server.hits("/page.html").iter().any(|hit| hit.form("do").as_deref() == Some("cancel")));
}

#[test]
fn a_card_shows_the_amount_and_asks_again_when_it_changes() {
    let page = format!(
        "<h1>Laptop</h1><p id=total>Total: $1,299, charged to Visa ending 4242</p><button onclick=\"{POST}\">Confirm</button>"
    );
    let (harness, _) = followed(&page, json!([click("Confirm")]));
    assert_eq!(harness.run("Order it"), RunState::Waiting);
    assert_has(&harness.panel.request().unwrap(), "$1,299");
    assert!(!harness.panel.has("[data-do=allow-task]").unwrap());
    harness.in_page("total.textContent = 'Total: $2,599'");
    assert_eq!((press(&harness, "allow-once"), effects(&harness)), (RunState::Waiting, 0));
    ["$2,599", "changed while"].iter().for_each(|part| assert_has(&harness.panel.request().unwrap(), part));
    review(&harness, "payment-changed");
    assert_eq!((press(&harness, "allow-once"), effects(&harness)), (RunState::Done, 1));
}

#[test]
fn a_card_shows_replaced_text_before_and_after_and_every_field_and_takes_no_words() {
    let old = "The boiler is serviced each spring. ".repeat(60) + "The end.";
    let fields: String = (1..=14).map(|at| format!("<input aria-label='Field {at}' value=v{at} size=3>")).collect();
    let page = format!(
        "<h1>Boiler</h1><form method=post action=/effect><textarea aria-label=Text>{old}</textarea>{fields}<button>Save</button></form>"
    );
    let (harness, _) = followed(&page, json!([write("Text", "It is new."), click("Save")]));
    assert_eq!(harness.run("Rewrite it"), RunState::Waiting);
    let card = harness.panel.request().unwrap();
    ["Before · 2168 characters", "It is new.", "v14"].iter().for_each(|part| assert_has(&card, part));
    assert_lacks(&card, "The end.");
    review(&harness, "replaced-text");
    harness.panel.session.eval("document.querySelector('.request details').open = true").unwrap();
    assert_has(&harness.panel.request().unwrap(), "The end.");

    harness.panel.session.eval("document.querySelector('textarea').focus()").unwrap();
    harness.panel.session.call("Input.insertText", json!({"text": "yes"})).unwrap();
    harness.press_shortcut("run-agent");
    harness
        .panel
        .session
        .wait_for("document.querySelector('.notice')?.innerText.includes('A card is waiting')")
        .unwrap();
    let runs = harness.panel.session.eval("document.querySelectorAll('article.run').length").unwrap();
    assert_eq!((harness.panel.state().unwrap(), runs, effects(&harness)), (RunState::Waiting, json!(1), 0));
}

#[test]
fn always_covers_one_kind_on_that_site_and_says_so() {
    let page = format!("{}<button onclick=\"{POST}\">Pay now</button>", button(POST));
    let (harness, follower) = followed(&page, json!([click("Tamam")]));
    assert_eq!(harness.run("Press it"), RunState::Waiting);
    assert_has(&harness.panel.request().unwrap(), "Always allow saving on blog.test");
    assert_eq!(press(&harness, "allow-always"), RunState::Done);
    follower.give(json!([click("Tamam"), click("Pay now")]));
    assert_eq!((harness.run("Press both"), effects(&harness)), (RunState::Waiting, 2));
    assert_has(&harness.panel.request().unwrap(), "spend money");
}

#[test]
fn a_routine_asks_once_and_again_only_when_its_steps_come_from_elsewhere() {
    let (harness, _) = followed(&button(POST), json!([]));
    let step = json!({"verb": "click", "target": {"role": "button", "name": "Tamam"}});
    let routine = json!({"name": "Press", "command": "press", "enabled": true, "start": "http://blog.test/page.html", "steps": [step]});
    harness.save_routine(&serde_json::from_value(routine).unwrap());
    assert_eq!(harness.run("/press"), RunState::Waiting);
    assert_has(&harness.panel.request().unwrap(), "Allow saving whenever this routine runs");
    assert_eq!(press(&harness, "allow-task"), RunState::Done);
    assert_eq!((harness.run("/press"), effects(&harness)), (RunState::Done, 2));
    assert_lacks(&json!(harness.stored("records")).to_string(), "approved");

    harness.in_extension(
        "new Promise(done => indexedDB.open('shannon').onsuccess = ({target: {result: db}}) => {
            const store = db.transaction('records', 'readwrite').objectStore('records');
            store.getAll().onsuccess = ({target: {result}}) => {
                const {body} = result.find(record => record.kind === 'routine');
                body.steps.push(body.steps[0]);
                body.approved = ['save'];
                store.put(result.find(record => record.kind === 'routine')).onsuccess = () => done();
            };
        })",
    );
    assert_eq!((harness.run("/press"), effects(&harness)), (RunState::Waiting, 2));
}

#[test]
fn a_long_timer_that_a_brief_one_sets_is_waited_for() {
    let late = "setTimeout(() => fetch('/effect', {method: 'POST'}), 1200)";
    let page = format!("<button onclick=\"setTimeout(() => {late})\">Zap</button>");
    let harness = on_page("", json!([go("http://blog.test/late.html"), click("Zap")]));
    serve(&harness, "/late.html", &page);
    assert_eq!(harness.run("Zap it"), RunState::Waiting);
    assert!(harness.server.hits("/effect").is_empty());
}
