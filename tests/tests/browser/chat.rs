//! Chat through the real panel: the composer, the messages and what can be done with them.

use crate::support::*;
use serde_json::{Value, json};
use shannon_tests::models::answering;
use shannon_tests::{Harness, Model, Provider, Reply, Request, eventually};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

const ANSWER: &str = "article.message[data-role=assistant]";
const QUESTION: &str = "article.message[data-role=user]";
const COMPOSER: &str = "document.querySelector('textarea[aria-label=Task]')";
const CHAT: &str = "You are Shannon";
const TITLE: &str = "Tides at Brest";
const TLDR: &str = "The moon does it.";
const SUMMARY: &str = "The user counted from one.";
const HOSTILE: &str = "<img src=x onerror=\"document.title='owned'\"><script>document.title='owned'</script>";

/// A model whose chat answers are `answer` of the question, and which does every chore and finishes every task.
fn chatting(answer: impl Fn(&str) -> String + Send + Sync + 'static) -> Model {
    let agent = answering("Booked.");
    Arc::new(move |request: &Request| {
        if request.schema.is_some() {
            return agent(request);
        }
        let chores = [("Write a title", TITLE), ("Write a TL;DR", TLDR), ("Update the summary", SUMMARY)];
        let chore = chores.into_iter().find(|(start, _)| request.system.starts_with(start));
        let question = request.prompt.rsplit("Question: ").next().unwrap_or_default();
        Reply::Text(chore.map_or_else(|| answer(question), |(_, reply)| reply.to_owned()))
    })
}

fn echo() -> Model {
    chatting(|question| format!("You said {question}"))
}

/// The last call that `provider` got for an answer.
fn last_chat(harness: &Harness, provider: Provider) -> Request {
    let requests = if provider == Provider::Nano { harness.nano.requests() } else { harness.gemini.requests() };
    requests.into_iter().rfind(|request| request.system.starts_with(CHAT)).expect("no answer was asked for")
}

fn eval(harness: &Harness, script: &str) -> Value {
    harness.panel.session.eval(script).unwrap()
}

#[track_caller]
fn wait(harness: &Harness, expression: &str) {
    harness.panel.session.wait_for(expression).unwrap();
}

fn count(selector: &str) -> String {
    format!("document.querySelectorAll({}).length", json!(selector))
}

fn last(selector: &str) -> String {
    format!("[...document.querySelectorAll({})].at(-1)", json!(selector))
}

#[track_caller]
fn tap(harness: &Harness, selector: &str) {
    wait(harness, &format!("!!{}", last(selector)));
    eval(harness, &format!("{}.click()", last(selector)));
}

fn key(harness: &Harness, name: &str, code: u32) {
    for kind in ["rawKeyDown", "keyUp"] {
        let event = json!({"type": kind, "key": name, "code": name, "windowsVirtualKeyCode": code});
        harness.panel.session.call("Input.dispatchKeyEvent", event).unwrap();
    }
}

fn type_on(harness: &Harness, text: &str) {
    harness.panel.session.call("Input.insertText", json!({"text": text})).unwrap();
}

/// Does `act`, and waits for a further answer to appear.
#[track_caller]
fn asking(harness: &Harness, act: impl FnOnce()) {
    let before = eval(harness, &format!("{}?.id", last(ANSWER)));
    act();
    wait(harness, &format!("({}?.id ?? null) !== {before}", last(ANSWER)));
}

#[track_caller]
fn send(harness: &Harness, text: &str) {
    harness.panel.draft(text).unwrap();
    asking(harness, || harness.panel.press_enter().unwrap());
}

/// Waits until the last answer is in `state` and its text has `wanted`.
#[track_caller]
fn answered(harness: &Harness, state: &str, wanted: &str) {
    let holds = format!("answer.dataset.runState === '{state}' && answer.textContent.includes({})", json!(wanted));
    wait(harness, &format!("(answer => {holds})({})", last(ANSWER)));
}

#[track_caller]
fn ask(harness: &Harness, text: &str) {
    send(harness, text);
    answered(harness, "done", "");
}

fn pick_model(harness: &Harness, label: &str) {
    let pick = format!(
        "(picker => {{
            picker.value = [...picker.options].find(option => option.text === {}).value;
            return picker.dispatchEvent(new Event('change', {{bubbles: true}}));
        }})(document.querySelector('select[name=chatModel]'))",
        json!(label)
    );
    wait(harness, &pick);
}

/// Drops files on the panel. `files` is an expression for a list of them.
fn drop_files(harness: &Harness, files: &str) {
    let script = format!(
        "(async () => {{
            const dataTransfer = new DataTransfer();
            for (const file of await {files}) dataTransfer.items.add(file);
            document.body.dispatchEvent(new DragEvent('drop', {{dataTransfer, bubbles: true, cancelable: true}}));
        }})()"
    );
    eval(harness, &script);
}

/// Presses a Copy button and checks what the panel hands to the clipboard, which a test's window cannot read back.
#[track_caller]
fn assert_copies(harness: &Harness, button: &str, wanted: &str) {
    eval(harness, "void (navigator.clipboard.writeText = async text => { globalThis.copied = text; })");
    harness.panel.press(button).unwrap();
    wait(harness, &format!("globalThis.copied === {}", json!(wanted)));
}

#[test]
fn an_answer_streams_and_is_stopped_retried_copied_edited_and_deleted() {
    let calls = AtomicUsize::new(0);
    let model = chatting(move |question| {
        let take = calls.fetch_add(1, Ordering::SeqCst) + 1;
        format!("**Take {take}** on “{question}”: the sea rises twice a day, and then it ebbs")
    });
    let harness = Harness::builder().cloud(model).start();
    assert!(harness.panel.has("[data-do=mode-do][aria-pressed=true]").unwrap());
    harness.panel.press("mode-ask").unwrap();
    harness.panel.wait_for_text(".quick-suggestions", "Key points").unwrap();
    review(&harness, "chat-empty");

    let held = harness.gemini.hold_last_chunk();
    send(&harness, "Why tides?");
    answered(&harness, "running", "Take 1 on “Why tides?”");
    assert_lacks(&harness.panel.text(ANSWER).unwrap(), "ebbs");
    review(&harness, "chat-streaming");
    harness.panel.draft("Too early").unwrap();
    harness.panel.press_enter().unwrap();
    harness.panel.wait_for_text(".notice", "still under way").unwrap();
    assert_eq!(eval(&harness, &format!("{COMPOSER}.value")), "Too early");
    tap(&harness, ".composer [data-do=stop]");
    answered(&harness, "cancelled", "Stopped");
    drop(held);

    harness.panel.press("retry").unwrap();
    answered(&harness, "done", "ebbs");
    assert_eq!(eval(&harness, &count("article.message")), 2);
    assert_has(&harness.panel.text("p.unseen[aria-live]").unwrap(), "The answer is ready.");
    assert_copies(&harness, "copy-message", "**Take 2** on “Why tides?”: the sea rises twice a day, and then it ebbs");
    harness.panel.wait_for_text(".above", TITLE).unwrap();
    harness.panel.press("ledger").unwrap();
    harness.panel.wait_for_text(".message .ledger", "googleapis").unwrap();
    harness.panel.press("ledger").unwrap();

    ask(&harness, "And in lakes?");
    assert_has(&last_chat(&harness, Provider::Cloud).prompt, "Take 2");
    eval(&harness, "document.querySelector('[data-do=edit-question]').click()");
    harness.panel.wait_for_text(".rewording", "Everything after this question").unwrap();
    review(&harness, "chat-editing");
    harness.panel.fill(".rewording textarea", "Why waves?").unwrap();
    harness.panel.press_enter().unwrap();
    answered(&harness, "done", "Why waves?");
    assert_eq!(eval(&harness, &format!("[{}, {}]", count("article.message"), count(".rewording"))), json!([2, 0]));
    assert_lacks(&last_chat(&harness, Provider::Cloud).prompt, "lakes");

    harness.panel.press("delete-message").unwrap();
    harness.panel.press("confirm-delete-message").unwrap();
    wait(&harness, &format!("{} === 0", count(ANSWER)));
    harness.panel.wait_for_text(QUESTION, "Why waves?").unwrap();
}

#[test]
fn a_page_is_viewed_and_cited_a_long_answer_gets_a_tldr_and_a_task_follows() {
    let answer = format!("High water is at **06:12** [1].\n\n{}", "The moon pulls at the sea. ".repeat(60));
    let harness = Harness::builder().nano(chatting(move |_| answer.clone())).start();
    let paragraphs: String = (1..=60)
        .map(|day| {
            format!("<p>On day {day} the harbour master of Brest wrote down the height of the sea, as always.</p>")
        })
        .collect();
    show(&harness, "http://blog.test/page.html", &format!("<title>Tide table</title><article>{paragraphs}</article>"));
    harness.panel.wait_for_text("[data-pill=tab]", "Tide table").unwrap();
    ask(&harness, "/ask When is high water?");
    let prompt = last_chat(&harness, Provider::Nano).prompt;
    assert!(prompt.contains("\n[1] ") && prompt.ends_with("Question: When is high water?"), "{prompt}");
    harness.panel.wait_for_text("details.tldr[open]", TLDR).unwrap();
    harness.panel.wait_for_text("[data-do=source]", "Tide table").unwrap();
    assert!(harness.panel.has(".byline [data-by=nano]").unwrap());
    review(&harness, "chat-answer");

    tap(&harness, &format!("{QUESTION} [data-do=open-pill]"));
    assert_lacks(&harness.panel.wait_for_text("dialog.viewer[open]", "Page 1 of 2").unwrap(), "day 60 ");
    review(&harness, "chat-viewer");
    harness.panel.press("next-page").unwrap();
    assert_has(&harness.panel.wait_for_text("dialog.viewer", "Page 2 of 2").unwrap(), "day 60 ");
    key(&harness, "Escape", 27);
    wait(&harness, "!document.querySelector('dialog.viewer')");

    harness.nano.set_model(shannon_tests::models::small(json!([[{"answer": "It is at 06:12."}]])));
    finish(&harness, "What time was that?");
    let task = harness.nano.requests().into_iter().find(|request| request.schema.is_some()).unwrap();
    assert_has(&task.prompt, "06:12");
    let rows = "[...document.querySelectorAll('.entries > article')].map(row => row.dataset.role ?? 'run')";
    assert_eq!(eval(&harness, rows), json!(["user", "assistant", "run"]));
    review(&harness, "chat-then-task");
}

#[test]
fn old_messages_become_a_summary_and_load_again_on_scrolling_up() {
    let mut harness = Harness::builder().nano(echo()).settings(json!({"historyLength": 2})).start();
    harness.panel.press("mode-ask").unwrap();
    for number in 1..=22 {
        ask(&harness, &format!("number {number}."));
    }
    let prompt = last_chat(&harness, Provider::Nano).prompt;
    [SUMMARY, "number 21."].iter().for_each(|part| assert_has(&prompt, part));
    assert_lacks(&prompt, "number 1.");

    harness.panel.close().unwrap();
    harness.reopen_panel();
    answered(&harness, "done", "number 22.");
    let scroller = "document.querySelector('.conversation')";
    wait(
        &harness,
        &format!("(box => box.scrollTop > 0 && box.scrollHeight - box.clientHeight - box.scrollTop < 2)({scroller})"),
    );
    assert_eq!(eval(&harness, &count("article.message")), 40);
    let first = eval(&harness, "document.querySelector('article.message').id");
    // A scroll is reported in the next frame, and the panel must have heard of its own before this one.
    eval(&harness, "new Promise(resolve => requestAnimationFrame(() => requestAnimationFrame(resolve)))");
    eval(&harness, &format!("{scroller}.scrollTop = 0"));
    wait(&harness, &format!("{} === 44 && {} === 0", count("article.message"), count("[data-do=earlier]")));
    let offset = format!(
        "document.getElementById({first}).getBoundingClientRect().top - {scroller}.getBoundingClientRect().top"
    );
    wait(&harness, &format!("Math.abs({offset}) < 80"));
}

#[test]
fn a_saved_prompt_is_picked_from_the_menu_and_an_agent_from_the_picker() {
    let harness = Harness::builder().nano(echo()).cloud(echo()).start();
    let prompt = json!({"name": "haiku", "text": "Reply in three short lines."});
    harness.command(json!({"type": "library", "op": "save_prompt", "prompt": prompt}), None);
    let agent = json!({"name": "Pirate", "prompt": "Talk like a pirate.", "model": "cloud"});
    harness.command(json!({"type": "library", "op": "save_agent", "agent": agent}), None);

    harness.panel.draft("/").unwrap();
    harness.panel.wait_for_text("[role=listbox]", "/haiku").unwrap();
    key(&harness, "ArrowDown", 40);
    harness.panel.wait_for_text("[role=option][aria-selected=true]", "/do").unwrap();
    review(&harness, "chat-commands");
    key(&harness, "Escape", 27);
    wait(&harness, &format!("{} === 0", count("[role=listbox]")));
    type_on(&harness, "hai");
    harness.panel.wait_for_text("[role=option][aria-selected=true]", "/haiku").unwrap();
    harness.panel.press_enter().unwrap();
    type_on(&harness, "the sea");
    asking(&harness, || harness.panel.press_enter().unwrap());
    answered(&harness, "done", "the sea");
    assert_eq!(harness.panel.text(".bubble").unwrap(), "/haiku the sea");
    assert_has(&last_chat(&harness, Provider::Nano).prompt, "Reply in three short lines.");

    harness.panel.press("mode-ask").unwrap();
    pick_model(&harness, "Pirate");
    ask(&harness, "Where is the gold?");
    assert_has(&last_chat(&harness, Provider::Cloud).system, "Talk like a pirate.");
    harness.panel.wait_for_text(".byline", "Pirate").unwrap();
    review(&harness, "chat-agent");
    pick_model(&harness, "Gemini Nano");
    harness.panel.press("retry").unwrap();
    harness.panel.wait_for_text(".byline", "Nano").unwrap();
    answered(&harness, "done", "Where is the gold?");
    assert_lacks(&last_chat(&harness, Provider::Nano).system, "pirate");
    wait(&harness, "chrome.storage.local.get('settings').then(({settings}) => settings.chatModel === 'nano')");
}

#[test]
fn a_suggested_memory_is_recalled_in_another_chat_and_can_be_mentioned() {
    let harness = Harness::builder().nano(chatting(|_| "Noted.".to_owned())).start();
    let new_chat = || {
        harness.panel.draft("/new").unwrap();
        harness.panel.press_enter().unwrap();
        wait(&harness, &format!("{} === 0", count("article.message")));
    };
    harness.panel.press("mode-ask").unwrap();
    ask(&harness, "Remember that I am vegetarian");
    harness.panel.wait_for_text(".suggestion", "I am vegetarian").unwrap();
    review(&harness, "chat-suggestion");
    harness.panel.press("remember").unwrap();
    wait(&harness, &format!("{} === 0", count(".suggestion")));
    ask(&harness, "Remember that I dislike vegetarian sausages");
    harness.panel.press("decline-memory").unwrap();
    wait(&harness, &format!("{} === 0", count(".suggestion")));

    new_chat();
    ask(&harness, "Suggest a vegetarian dinner");
    let prompt = last_chat(&harness, Provider::Nano).prompt;
    assert_has(&prompt, "I am vegetarian");
    assert_lacks(&prompt, "sausages");
    tap(&harness, ".recalled summary");
    assert_has(&harness.panel.wait_for_text(".recalled", "I am vegetarian").unwrap(), "Used 1 memory");
    review(&harness, "chat-recalled");

    new_chat();
    harness.panel.draft("What follows from @vegetarian").unwrap();
    harness.panel.wait_for_text("[role=option][aria-selected=true]", "@I am vegetarian").unwrap();
    key(&harness, "Tab", 9);
    harness.panel.wait_for_text(".composer [data-pill=mention]", "I am vegetarian").unwrap();
    asking(&harness, || harness.panel.press_enter().unwrap());
    answered(&harness, "done", "Used 1 memory");
    assert_eq!(harness.panel.text(".bubble").unwrap(), "What follows from @I am vegetarian");
    assert!(harness.panel.has(&format!("{QUESTION} [data-pill=mention]")).unwrap());
}

#[test]
fn five_images_go_along_and_a_sixth_is_refused() {
    let harness = Harness::builder().cloud(echo()).start();
    let images = "Promise.all([1, 2, 3, 4, 5, 6].map(async number => {
        const canvas = new OffscreenCanvas(40 * number, 40);
        canvas.getContext('2d').fillRect(0, 0, 20 * number, 20);
        return new File([await canvas.convertToBlob()], `shot-${number}.png`, {type: 'image/png'});
    }))";
    harness.panel.press("mode-ask").unwrap();
    drop_files(&harness, images);
    harness.panel.wait_for_text(".notice", "five images").unwrap();
    wait(&harness, &format!("{} === 5", count(".composer [data-pill=capture] [data-do=open-pill]")));
    assert_lacks(&harness.panel.text(".composer .pills").unwrap(), "shot-6");
    harness.panel.press("add-context").unwrap();
    harness.panel.wait_for_text(".adding .popup", "Screenshot").unwrap();
    review(&harness, "chat-images");

    harness.panel.press("open-pill").unwrap();
    wait(&harness, "document.querySelector('dialog.viewer img')?.naturalWidth === 200");
    harness.panel.press("close-viewer").unwrap();
    ask(&harness, "What differs?");
    assert_eq!(last_chat(&harness, Provider::Cloud).images, 5);
    let pills = [QUESTION, ".composer"].map(|place| count(&format!("{place} [data-pill=capture]")));
    wait(&harness, &format!("{} === 5 && {} === 0", pills[0], pills[1]));
}

#[test]
fn markup_in_a_page_a_file_a_question_a_title_and_an_answer_stays_text() {
    let model: Model = Arc::new(|_: &Request| Reply::Text(format!("Look {HOSTILE} [1]")));
    let harness = Harness::builder().nano(model).start();
    let escaped = HOSTILE.replace('<', "&lt;");
    let text = format!("<p>The page says {escaped} and goes on about the tides of Brest.</p>").repeat(8);
    show(&harness, "http://blog.test/page.html", &format!("<title>{escaped}</title><article>{text}</article>"));
    let assert_inert = || {
        let made = "[document.title, document.querySelectorAll('body :is(script, [onerror], img[src=x])').length]";
        assert_eq!(eval(&harness, made), json!(["Shannon", 0]));
    };
    harness.panel.press("mode-ask").unwrap();
    harness.panel.wait_for_text("[data-pill=tab]", "<img src=x").unwrap();
    tap(&harness, "[data-pill=tab] [data-do=open-pill]");
    harness.panel.wait_for_text(".viewer .captured", HOSTILE).unwrap();
    assert_inert();
    harness.panel.press("close-viewer").unwrap();
    wait(&harness, "!document.querySelector('dialog.viewer')");

    drop_files(&harness, &format!("[new File([{}], '<img src=x>.md')]", json!(HOSTILE)));
    tap(&harness, "[data-pill=capture][title$='.md'] [data-do=open-pill]");
    assert_eq!(harness.panel.wait_for_text(".viewer .captured", "<img").unwrap(), HOSTILE);
    assert_copies(&harness, "copy-capture", HOSTILE);
    assert_inert();
    harness.panel.press("close-viewer").unwrap();

    ask(&harness, HOSTILE);
    answered(&harness, "done", HOSTILE);
    assert_eq!(harness.panel.text(".bubble").unwrap(), HOSTILE);
    harness.panel.wait_for_text(".above", "Look <img src=x").unwrap();
    assert_inert();
    review(&harness, "chat-hostile");
}

#[test]
fn an_answer_outlives_its_worker_and_a_failure_says_what_to_do() {
    let model = chatting(|_| "The sea rises twice a day, and then it ebbs".to_owned());
    let harness = Harness::builder().cloud(model).start();
    harness.panel.press("mode-ask").unwrap();
    let held = harness.gemini.hold_last_chunk();
    send(&harness, "Why tides?");
    answered(&harness, "running", "The sea rises");
    harness.kill_worker();
    eventually("the call to be made again", || harness.gemini.requests().len() == 2);
    drop(held);
    answered(&harness, "done", "ebbs");
    assert_eq!(eval(&harness, &count("article.message")), 2);
    assert_eq!(harness.panel.text(".message .prose").unwrap(), "The sea rises twice a day, and then it ebbs");

    harness.change_settings(json!({"geminiApiKey": "AQ.wrong"}));
    send(&harness, "And waves?");
    answered(&harness, "failed", "Copy the key again");
    review(&harness, "chat-failed");
    harness.change_settings(json!({"geminiApiKey": shannon_tests::gemini::KEY}));
    harness.panel.press("try-again").unwrap();
    answered(&harness, "done", "ebbs");
}

#[test]
fn an_answer_stays_until_a_new_one_exists_and_can_be_paged_back_to() {
    let harness = Harness::builder().cloud(chatting(|_| "First take.".into())).start();
    ask(&harness, "/ask Why tides?");
    harness.gemini.set_model(Arc::new(|_| Reply::Hang));
    harness.panel.press("retry").unwrap();
    answered(&harness, "running", "First take.");
    tap(&harness, ".composer [data-do=stop]");
    answered(&harness, "cancelled", "First take.");

    harness.gemini.set_model(chatting(|_| " \n".into()));
    harness.panel.press("retry").unwrap();
    answered(&harness, "failed", "First take.");
    review(&harness, "chat-failed-again");

    harness.gemini.set_model(chatting(|_| "Second take.".into()));
    harness.panel.press("retry").unwrap();
    answered(&harness, "done", "Second take.");
    harness.panel.wait_for_text(".versions", "2/2").unwrap();
    harness.panel.press("earlier-answer").unwrap();
    answered(&harness, "done", "First take.");
    review(&harness, "chat-versions");
}

#[test]
fn a_question_that_is_stopped_before_its_page_is_read_keeps_the_page() {
    let harness = Harness::builder().cloud(echo()).start();
    // The page takes no message while it is busy, so it is still unread at Stop.
    let text = "<p>The harbour master of Brest wrote down the height of the sea, as always.</p>".repeat(12);
    show(&harness, "http://blog.test/page.html", &format!("<title>Tide table</title><article>{text}</article>"));
    harness.panel.wait_for_text("[data-pill=tab]", "Tide table").unwrap();
    for again in ["retry", "edit-question"] {
        harness.gemini.set_model(Arc::new(|_| Reply::Hang));
        harness.in_page("void setTimeout(() => { for (const end = Date.now() + 1500; Date.now() < end; ); })");
        send(&harness, "/ask Who wrote?");
        tap(&harness, ".composer [data-do=stop]");
        answered(&harness, "cancelled", "Stopped");
        harness.gemini.set_model(echo());
        harness.panel.press(again).unwrap();
        if again == "edit-question" {
            harness.panel.fill(".rewording textarea", "Who noted it?").unwrap();
            harness.panel.press_enter().unwrap();
        }
        answered(&harness, "done", "You said Who");
        assert_has(&last_chat(&harness, Provider::Cloud).prompt, "harbour master");
        harness.new_conversation();
    }
}

#[test]
fn each_unreadable_file_is_named_and_an_answer_names_what_was_not_read() {
    let harness = Harness::builder().cloud(echo()).start();
    harness.panel.press("mode-ask").unwrap();
    drop_files(&harness, "['one', 'two'].map(name => new File(['%PDF-1.4 and no more'], `${name}.pdf`))");
    ["one.pdf", "two.pdf"].iter().for_each(|name| drop(harness.panel.wait_for_text(".notice", name).unwrap()));
    assert_has(&harness.panel.text(".notice").unwrap(), "one.pdf");

    let mixed = json!(std::fs::read(shannon_tests::paths::root().join("tests/files/mixed.pdf")).unwrap());
    let long = "new File(['The sea rises and ebbs.\\n'.repeat(90000)], 'long.txt')";
    drop_files(&harness, &format!("[new File([new Uint8Array({mixed})], 'mixed.pdf'), {long}]"));
    wait(&harness, &format!("{} === 2", count(".composer [data-pill=capture] [data-do=open-pill]")));
    ask(&harness, "/summarize");
    let note = harness.panel.text(".coverage").unwrap();
    ["mixed.pdf", "pictures", "2,000,000"].iter().for_each(|part| assert_has(&note, part));
    assert_lacks(&note, "in full");
    review(&harness, "chat-omissions");
}
