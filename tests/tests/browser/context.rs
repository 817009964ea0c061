//! Context for a question: pages, selections, screenshots, files and canvas apps, and showing a cited passage.

use crate::support::*;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};
use shannon_tests::{Harness, Model, Reply, Request, count_tokens, data_dir, paths};
use std::collections::HashMap;
use std::fs;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Barrier};

const DONE: &str = "document.querySelectorAll('article.message[data-role=assistant][data-run-state=done]')";
const ATTACHED: &str = "document.querySelectorAll('.composer [data-pill=capture] [data-do=open-pill]')";
const CHAT: &str = "You are Shannon";
const NOTES: &str = "Take notes";
const TRANSCRIBE: &str = "Transcribe";
const LONG_PAGE: &str = "http://blog.test/saved/wikipedia-2.html";

fn noting() -> Model {
    Arc::new(|_: &Request| Reply::Text("Noted.".into()))
}

/// A model that cites the first passage with `wanted` in it.
fn citing(wanted: &'static str) -> Model {
    Arc::new(move |request: &Request| {
        let before = request.prompt.split_once(wanted).map_or("", |(before, _)| before);
        let number =
            before.lines().rev().find_map(|line| line.strip_prefix('[')?.split_once("] ")?.0.parse::<u32>().ok());
        Reply::Text(number.map_or_else(|| "Noted.".to_owned(), |number| format!("It says so [{number}].")))
    })
}

fn calls(harness: &Harness, system: &str) -> Vec<Request> {
    let all = [harness.nano.requests(), harness.gemini.requests()].concat();
    all.into_iter().filter(|request| request.system.starts_with(system)).collect()
}

/// Sends `text`, waits for the answer, and gives the request that it came from.
fn ask(harness: &Harness, text: &str) -> Request {
    let before = harness.panel.session.eval(&format!("{DONE}.length")).unwrap();
    harness.panel.draft(text).unwrap();
    harness.panel.press_enter().unwrap();
    harness.panel.session.wait_for(&format!("{DONE}.length > {before}")).unwrap();
    calls(harness, CHAT).pop().unwrap()
}

fn add(harness: &Harness, item: &str) {
    // The menu stays open after a tab is picked, since several may be.
    if !harness.panel.has("[data-do=add-context][aria-expanded=true]").unwrap() {
        harness.panel.press("add-context").unwrap();
        // It takes the focus in the next frame, which must not fall in the middle of typing a question.
        harness.panel.session.wait_for("!!document.activeElement.closest('.adding .popup')").unwrap();
    }
    harness.panel.press(item).unwrap();
}

fn wait_for_attached(harness: &Harness, count: usize) {
    harness.panel.session.wait_for(&format!("{ATTACHED}.length === {count}")).unwrap();
}

/// `content` is an expression for a part of a `File`.
fn choose_file(harness: &Harness, name: &str, content: &str) {
    let script = format!(
        "(async () => {{ const files = new DataTransfer(), input = document.querySelector('.composer input[type=file]');
            files.items.add(new File([{content}], {}));
            input.files = files.files;
            input.dispatchEvent(new Event('change', {{bubbles: true}})); }})()",
        json!(name)
    );
    harness.panel.session.eval(&script).unwrap();
}

fn bytes(bytes: &[u8]) -> String {
    format!("Uint8Array.fromBase64('{}')", BASE64_STANDARD.encode(bytes))
}

fn fixture(name: &str) -> String {
    bytes(&fs::read(paths::root().join("tests/pages/reading").join(name)).unwrap())
}

/// Opens the last pill in the viewer, reads every page, and closes it again.
fn viewed_text(harness: &Harness) -> String {
    let (panel, mut text) = (&harness.panel, String::new());
    panel.press("open-pill").unwrap();
    loop {
        let page = panel.session.wait_for("document.querySelector('dialog.viewer .captured')?.textContent").unwrap();
        text += page.as_str().unwrap();
        if !panel.has("[data-do=next-page][aria-disabled=false]").unwrap() {
            break;
        }
        panel.press("next-page").unwrap();
        panel.session.wait_for(&format!("document.querySelector('.viewer .captured').textContent !== {page}")).unwrap();
    }
    panel.press("close-viewer").unwrap();
    panel.session.wait_for("!document.querySelector('dialog.viewer')").unwrap();
    text
}

/// The harmonic mean of precision and recall, over bags of words.
fn f1(found: &str, expected: &str) -> f64 {
    let (found, expected) = (text::words::of(found), text::words::of(expected));
    let mut counts: HashMap<&String, (u32, u32)> = HashMap::new();
    found.iter().for_each(|word| counts.entry(word).or_default().0 += 1);
    expected.iter().for_each(|word| counts.entry(word).or_default().1 += 1);
    let shared: u32 = counts.into_values().map(|(found, expected)| found.min(expected)).sum();
    2.0 * f64::from(shared) / (found.len() + expected.len()) as f64
}

#[test]
fn the_saved_pages_are_captured_as_their_articles() {
    let Some(folder) = data_dir().map(|data| data.join("pages")) else { return };
    let harness = Harness::builder().nano(noting()).saved(&folder).start();
    harness.panel.press("mode-ask").unwrap();
    let mut scores = Vec::new();
    for entry in fs::read_dir(&folder).unwrap() {
        let file = entry.unwrap().file_name().into_string().unwrap();
        let Some(name) = file.strip_suffix(".html") else { continue };
        harness.visit(&format!("http://blog.test/saved/{file}"));
        let expected = fs::read_to_string(folder.join(format!("{name}.article.txt"))).unwrap();
        scores.push((f1(&viewed_text(&harness), &expected), name.to_owned()));
        harness.panel.press("remove-capture").unwrap();
        wait_for_attached(&harness, 0);
    }
    let mean = scores.iter().map(|(score, _)| score).sum::<f64>() / scores.len() as f64;
    println!("mean F1 {mean:.3}");
    assert!(mean >= 0.95, "{mean}: {scores:#?}");
}

#[test]
fn a_long_page_stays_on_the_device_and_is_cut_for_the_cloud() {
    let Some(data) = data_dir() else { return };
    let harness = Harness::builder().nano(noting()).cloud(noting()).saved(data.join("pages")).start();
    harness.visit(LONG_PAGE);
    let facts = [
        ("What is the lighthouse keeper called?", "The lighthouse keeper is called Ottoline Brask."),
        ("How heavy was the prize pumpkin?", "The prize pumpkin weighed 412 kilograms."),
        ("Where is the zeppelin moored?", "The zeppelin is moored behind the observatory."),
    ];
    // Every paragraph gets a mark too, by which to tell that a summary read it.
    let paragraphs = harness.in_page(&format!(
        "{{ const all = [...document.querySelectorAll('.mw-parser-output > p')].filter(p => p.innerText.length > 200);
            all.forEach((p, index) => p.append(` Mark${{index}}x.`));
            {}.forEach((fact, third) => all[Math.floor((all.length - 1) * third / 2)].append(' ' + fact));
            all.length }}",
        json!(facts.map(|(_, fact)| fact))
    ));
    for (question, fact) in facts {
        let request = ask(&harness, &format!("/ask {question}"));
        assert_has(&request.prompt, fact);
        assert!(count_tokens(&request.system) + count_tokens(&request.prompt) <= 9_216);
    }

    harness.panel.press("mode-ask").unwrap();
    ask(&harness, "/summarize");
    let parts: String = calls(&harness, NOTES).into_iter().map(|request| request.prompt).collect();
    assert!(paragraphs.as_u64().unwrap() > 50);
    (0..paragraphs.as_u64().unwrap()).for_each(|index| assert_has(&parts, &format!("Mark{index}x")));
    assert!(harness.gemini.requests().is_empty());

    harness.change_settings(json!({"mode": "only_in_cloud"}));
    let request = ask(&harness, "/ask Tell me of its history");
    let page =
        &request.prompt[request.prompt.find("wikipedia-2.html").unwrap()..request.prompt.rfind("left out").unwrap()];
    let chars = page.chars().count();
    // The passages' numbers are counted in the limit, and the two lines around them are not.
    assert!((50_000..=64_100).contains(&chars), "{chars}");
}

#[test]
fn only_what_is_visible_is_read_and_a_citation_shows_its_passage() {
    const URL: &str = "http://blog.test/reading/guarded.html";
    const HIGHLIGHTED: &str = "[...CSS.highlights.get('shannon-passage') ?? []].join('')";
    let harness = Harness::builder().nano(citing("Skerry Island")).start();
    let secret = json!({"type": "add_secret", "name": "locker", "site": "http://blog.test", "value": "tide-4471-gate"});
    harness.command(secret, None);
    harness.visit(URL);
    // This ends a passage, so that the one about the ferry starts far down the page.
    harness.in_page("document.querySelector('table').after('The gulls cry all day. '.repeat(9))");
    let prompt = ask(&harness, "/ask When is the last ferry?").prompt;
    for seen in ["locker code is {{locker}}", "<script>alert(1)</script>", "Petrel |  | 12", "leaves at nine from"] {
        assert_has(&prompt, seen);
    }
    assert_lacks(&prompts(&harness), "UNSEEN");
    assert_lacks(&prompts(&harness), "tide-4471");

    let text = harness.in_page("document.body.textContent");
    harness.panel.session.eval("document.querySelector('button.cite').click()").unwrap();
    harness.wait_in_page(&format!("{HIGHLIGHTED}.includes('Skerry Island')"));
    let state = "(details => [details.open, details.getBoundingClientRect().top < innerHeight, document.body.textContent])(document.querySelector('details'))";
    assert_eq!(harness.in_page(state), json!([true, true, text]));

    // With no tab at the address any more, it is opened again.
    harness.visit("http://blog.test/reading/notice.html");
    harness.panel.session.eval("document.querySelector('button.cite').click()").unwrap();
    let opened = format!("chrome.tabs.query({{active: true, url: '{URL}'}}).then(tabs => tabs.length)");
    harness.panel.session.wait_for(&opened).unwrap();
    let page = harness.browser.active_tab(harness.panel.window).unwrap();
    harness.browser.with_target(&page, |page| page.wait_for(&format!("{HIGHLIGHTED}.includes('Skerry')"))).unwrap();
}

#[test]
fn several_tabs_a_selection_and_a_screenshot_go_along_but_no_blocked_frame() {
    let harness = Harness::builder().cloud(noting()).start();
    let rows: String = (0..400).map(|row| format!("<tr><td><a href=/{row}>Kettle {row}</a><td>{row}.50")).collect();
    show(&harness, "http://blog.test/shop.html", &format!("<title>Shop</title><table>{rows}</table>"));
    harness.in_extension(&format!("chrome.tabs.create({{windowId: {}}})", harness.panel.window));
    let long: String = (0..400).map(|hour| format!("Wind at hour {hour}. ")).collect();
    let frame = "<iframe src=http://bank.test/reading/notice.html></iframe>";
    show(&harness, "http://blog.test/log.html", &format!("<title>Log</title>{frame}<p id=log>{long}Then calm."));
    harness.in_page("getSelection().selectAllChildren(log)");

    harness.panel.press("mode-ask").unwrap();
    add(&harness, "add-selection");
    wait_for_attached(&harness, 1);
    assert_eq!(viewed_text(&harness), format!("{long}Then calm."));
    add(&harness, "add-screenshot");
    wait_for_attached(&harness, 2);
    add(&harness, "add-other-tab");
    wait_for_attached(&harness, 3);
    let request = ask(&harness, "What do these have in common?");
    assert_eq!(request.images, 1);
    for seen in ["Kettle 0 | 0.50", "Kettle 399 | 399.50", "Then calm.", "Mooring fees"] {
        assert_has(&request.prompt, seen);
    }

    harness.change_settings(json!({"siteRules": [{"site": "bank.test", "rule": "block"}]}));
    harness.panel.press("new").unwrap();
    harness.panel.session.wait_for(&format!("{DONE}.length === 0")).unwrap();
    let prompt = ask(&harness, "/ask What is due?").prompt;
    assert_has(&prompt, "Then calm.");
    assert_lacks(&prompt, "Mooring");
    harness.panel.press("mode-ask").unwrap();
    add(&harness, "add-screenshot");
    harness.panel.wait_for_text(".notice", "bank.test").unwrap();
}

#[test]
fn files_are_read_by_their_content_or_refused_with_the_cause() {
    let harness = Harness::builder().cloud(noting()).start();
    harness.panel.press("mode-ask").unwrap();
    let refused = [
        ("locked.pdf", fixture("locked.pdf"), "needs a password"),
        ("scan.pdf", fixture("drawing.pdf"), "only pictures"),
        ("torn.pdf", bytes(b"%PDF-1.7\n1 0 obj"), "damaged"),
        ("torn.png", bytes(b"\x89PNG\r\n\x1a\n"), "damaged"),
        ("archive.txt", bytes(b"PK\x03\x04\x14\x00\x06\x00\x08\x08\x08\xffabcdefghijklmnop"), "isn’t text"),
        ("blank.md", bytes(b""), "empty"),
    ];
    for (name, content, cause) in refused {
        choose_file(&harness, name, &content);
        assert_has(&harness.panel.wait_for_text(".notice", name).unwrap(), cause);
    }

    let utf16: Vec<u8> = "\u{feff}city;fare\r\nŁódź;12\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    choose_file(&harness, "wide.csv", &bytes(&utf16));
    choose_file(&harness, "old.csv", &bytes(b"item,price\r\nCr\xe8me,5 \x80\r\n"));
    choose_file(&harness, "tides.bin", &fixture("tides.pdf"));
    let wide = "await new OffscreenCanvas(4096, 1024).getContext('2d').canvas.convertToBlob()";
    choose_file(&harness, "wide.png", wide);
    wait_for_attached(&harness, 4);
    harness.panel.press("open-pill").unwrap();
    let size = "(image => image?.naturalWidth && [image.naturalWidth, image.naturalHeight])(document.querySelector('.viewer img'))";
    assert_eq!(harness.panel.session.wait_for(size).unwrap(), json!([2048, 512]));
    harness.panel.press("close-viewer").unwrap();
    let request = ask(&harness, "What is in these?");
    assert_eq!(request.images, 1);
    for seen in ["city;fare\nŁódź;12", "item,price\nCrème,5 €", "The café closes at six."] {
        assert_has(&request.prompt, seen);
    }

    harness.panel.press("new").unwrap();
    harness.panel.session.wait_for(&format!("{DONE}.length === 0")).unwrap();
    harness.visit("http://blog.test/reading/tides.pdf");
    assert_has(&ask(&harness, "/ask When is high tide?").prompt, "High tide is at noon.");
}

fn entries(lines: std::ops::Range<usize>) -> String {
    lines.map(|line| format!("Entry {line} of the log")).collect::<Vec<_>>().join("\n")
}

/// Stands in for a model that sees: its `n`th reading is the canvas app's `n`th screen. It ends the first only once
/// the second has come.
fn transcriber() -> Model {
    let (readings, pair) = (AtomicUsize::new(0), Barrier::new(2));
    Arc::new(move |request: &Request| {
        if !request.system.starts_with(TRANSCRIBE) {
            return Reply::Text("Noted.".into());
        }
        let screen = readings.fetch_add(1, Ordering::SeqCst);
        if screen < 2 {
            pair.wait();
        }
        Reply::Text(format!("File Edit View Insert\n{}", entries(screen * 15..screen * 15 + 20)))
    })
}

#[test]
fn a_canvas_app_is_read_from_screenshots_and_left_as_it_was() {
    let harness = Harness::builder().cloud(transcriber()).start();
    harness.visit("http://blog.test/reading/canvas-app.html");
    // The app scrolls itself as it loads, and hears of that in the next frame.
    harness.in_page("new Promise(resolve => requestAnimationFrame(resolve)).then(() => drawn.length = 0)");
    assert_has(&ask(&harness, "/ask What is logged?").prompt, "Entry 79 of the log");
    assert_eq!(viewed_text(&harness), format!("File Edit View Insert\n{}", entries(0..80)));
    assert_eq!(calls(&harness, TRANSCRIBE).iter().map(|request| request.images).collect::<Vec<_>>(), [1; 5]);
    harness.wait_in_page("position === 700");
    assert_eq!(harness.in_page("drawn.map(step => step.top)"), json!([0, 450, 900, 1350, 1800, 700]));
    // Chrome allows two screenshots a second, and there are three between steps that are three apart.
    let gaps = harness.in_page("drawn.slice(3).map((step, index) => step.at - drawn[index].at)");
    assert!(gaps.as_array().unwrap().iter().filter_map(Value::as_f64).all(|ms| ms >= 1_000.0), "{gaps}");

    assert_has(&ask(&harness, "/ask And which entry is last?").prompt, "Entry 79 of the log");
    assert_eq!(calls(&harness, TRANSCRIBE).len(), 5);

    // A refresh that no model can serve leaves the reading as it is.
    harness.change_settings(json!({"mode": "only_on_device"}));
    harness.panel.press("open-pill").unwrap();
    harness.panel.press("refresh-capture").unwrap();
    harness.panel.wait_for_text(".viewer .notice", "").unwrap();
    assert_has(&harness.panel.text(".viewer .captured").unwrap(), "Entry 79");
    harness.panel.press("close-viewer").unwrap();

    // This app tells no position, so the reading ends when the picture stays the same.
    harness.change_settings(json!({"mode": "prefer_on_device"}));
    harness.visit("http://blog.test/reading/canvas-app.html?wheel");
    ask(&harness, "/ask And here?");
    assert_eq!(calls(&harness, TRANSCRIBE).len(), 5 + 6);
    harness.wait_in_page(
        "position === 700 && drawn.some(step => step.top === 0) && drawn.some(step => step.top === 1800)",
    );
}
