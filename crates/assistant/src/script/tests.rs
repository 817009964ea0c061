//! Patterns, files, registrations and the writing of a script.

use super::*;
use crate::Models;
use hybrid_client::{Answer, Call, InvokeError, Progress, Route};
use protocol::{Labelled, Provider, Rule, RunAt, ScriptType, SiteRule, Sources, SyntaxError, Usage};
use serde_json::json;
use std::cell::{Cell, RefCell};
use text::tokens;

fn on(pattern: &str) -> PageScript {
    let (name, code) = ("Test".to_owned(), "go();".to_owned());
    PageScript { name, code, enabled: true, matches: vec![pattern.to_owned()], ..PageScript::default() }
}

#[test]
fn patterns_are_read_as_people_type_them() {
    for (typed, full, inside, outside) in [
        (" Example.COM ", "*://*.example.com/*", "http://example.com.:81/", "https://notexample.com/"),
        ("bücher.de/ü*", "*://*.xn--bcher-kva.de/%C3%BC*", "https://a.bücher.de/über", "https://bücher.de/u"),
        ("127.0.0.1:3000", "*://127.0.0.1:3000/*", "http://127.0.0.1:3000/a", "http://127.0.0.1/a"),
        ("https://a.com", "https://a.com/*", "https://a.com/?b", "https://www.a.com/"),
        ("https://a.com/docs/*", "https://a.com/docs/*", "https://a.com/docs#top", "https://a.com/docsy"),
        ("*://a.com/*?q=*1", "*://a.com/*?q=*1", "https://a.com/s?q=21", "https://a.com/s?q=12"),
        ("<all_urls>", "*://*/*", "https://a.com/", "file:///a"),
        ("http*://*.shop.*/#/cart", "http*://*.shop.*/#/cart", "https://a.shop.de/#/cart", "https://a.shop.de/"),
        ("*", "*", "https://a.com/", "chrome://settings/"),
    ] {
        let script = tidy(on(typed)).unwrap();
        assert_eq!(script.matches, [full]);
        assert_eq!(tidy(script.clone()).as_ref(), Ok(&script));
        assert!(applies(&script, inside) && !applies(&script, outside), "{typed}");
    }
    for typed in ["two words", "/^https?:.*/", "ftp://a.com/", "a.com:port", "https://"] {
        assert!(tidy(on(typed)).unwrap_err().contains(typed), "{typed}");
    }
    assert!(tidy(on(" ")).unwrap_err().contains("at least one address"));
}

#[test]
fn only_an_agreed_script_is_registered_and_never_for_a_blocked_site() {
    let rules = [("bank.com", Rule::Block), ("localhost:81", Rule::Block), ("wiki.bank.com", Rule::Allow)];
    let barred = BlockedSites::new(&rules.map(|(site, rule)| SiteRule { site: site.into(), rule }));
    assert!(barred.covers("https://wiki.bank.com/") && !barred.covers("http://localhost/"));
    let script = on("*?a=*");
    let registered = registration(&script, &barred).unwrap();
    assert_eq!(registered["includeGlobs"], json!(["*\\?a=*"]));
    let excluded = json!(["*://*.bank.com/*", "http://*.localhost:81/*", "https://*.localhost:81/*"]);
    assert_eq!(registered["excludeMatches"], excluded);
    assert_ne!(registered["id"], registration(&script, &BlockedSites::default()).unwrap()["id"]);
    for held_back in [
        PageScript { enabled: false, ..script.clone() },
        PageScript { needs_review: true, ..script.clone() },
        PageScript { script_type: ScriptType::OnDemand, ..script.clone() },
        PageScript { excludes: vec!["not a pattern".into()], ..script },
    ] {
        assert_eq!(registration(&held_back, &barred), None);
    }
}

#[test]
fn a_file_comes_in_switched_off_with_its_unmet_wishes_named_and_goes_out_whole() {
    let text = "/* A\n   licence */\n// ==UserScript==\n//@name\tWide   pages\n// @name:fr Large\n// @version 2\n\
        // @match https://a.com/*\n// @include *wiki*\n// @include /^b/\n// @exclude https://a.com/pay*\n\
        // @run-at document-start\n// @grant none\n// @grant GM_setValue\n// @require https://a.com/lib.js\n\
        // @sandbox raw\n// ==/UserScript==\n\ngo();\n";
    let script = import("x.user.js", text).unwrap();
    assert_eq!((script.name.as_str(), script.enabled, script.run_at), ("Wide pages", false, RunAt::Start));
    let unmet = ["@include /^b/", "@grant GM_setValue", "@require https://a.com/lib.js", "@sandbox raw"];
    assert_eq!(script.unsupported, unmet);
    assert!(applies(&script, "https://b.org/wiki") && !applies(&script, "https://a.com/pay?wiki"));
    assert_eq!(file_name(&script), "wide-pages.user.js");
    assert_eq!(import("", &export(&script)), Ok(script));

    let quoted = "show(`\n// ==UserScript==\n`);";
    let bare = import("notes.user.js", quoted).unwrap();
    assert_eq!((bare.name.as_str(), bare.code.as_str()), ("notes", quoted));
    assert!(import("a.js", "// ==UserScript==\ngo();").unwrap_err().contains("no closing line"));
    assert!(import("a.js", &"a;".repeat(MAX_SCRIPT_CHARS)).unwrap_err().contains("more than"));
}

/// A model with these replies, and a parser that objects to `oops`.
struct FakeModel {
    replies: &'static [&'static str],
    calls: RefCell<Vec<Call>>,
    repairs: Cell<usize>,
}

impl Models for FakeModel {
    async fn invoke(&self, call: &Call, _: &dyn Fn(Progress<'_>)) -> Result<Answer, InvokeError> {
        let reply = self.replies.get(self.calls.borrow().len()).ok_or(InvokeError::Failed(Vec::new()))?;
        self.calls.borrow_mut().push(call.clone());
        Ok(Answer {
            content: Labelled::own((*reply).to_owned()),
            provider: Provider::Nano,
            usage: Usage::default(),
            ms: 0,
            model_version: None,
            draft: Some(0),
            moved: None,
        })
    }

    async fn providers(&self, _: &Route, _: &Sources) -> Vec<Provider> {
        vec![Provider::Nano]
    }
}

impl Writer for FakeModel {
    fn nonce(&self) -> String {
        "N".to_owned()
    }

    async fn syntax_error(&self, code: &str) -> Option<SyntaxError> {
        code.contains("oops").then(|| SyntaxError { message: "Unexpected token".into(), line: 1, column: 2 })
    }

    fn repairing(&self) {
        self.repairs.set(self.repairs.get() + 1);
    }
}

fn write(replies: &'static [&'static str]) -> (PageScript, Option<SyntaxError>, FakeModel) {
    let selector = |selector: String| Selector { selector, count: 1, text: "Some words".into() };
    let selectors = (0..2_000).map(|at| format!("div.box{at}")).chain(["aside.newsletter".to_owned()]);
    let script_request = ScriptRequest {
        request: "hide the newsletter".into(),
        origin: "https://a.com".into(),
        views: VIEW_TOKENS.map(|budget| "word ".repeat(budget)),
        selectors: selectors.map(selector).collect(),
        sources: Sources::of("https://a.com"),
        language: None,
    };
    let desk = FakeModel { replies, calls: RefCell::default(), repairs: Cell::new(0) };
    let written = futures::FutureExt::now_or_never(script_request.write(&desk, &desk));
    let (script, fault) = written.unwrap().unwrap();
    (script, fault, desk)
}

#[test]
fn a_model_names_and_writes_a_script_but_cannot_switch_it_on_or_widen_it() {
    let (script, fault, desk) = write(&["Here:\n```js\n// ==UserScript==\n// @name Quiet\n// @match *://*/*\n\
        // @run-at context-menu\n// ==/UserScript==\ngo(); // \u{2028}hidden()\n```\nEnjoy."]);
    let expected = PageScript {
        name: "Quiet".into(),
        script_type: ScriptType::OnDemand,
        matches: vec!["https://a.com/*".into()],
        code: "go(); // hidden()".into(),
        needs_review: true,
        sources: Sources::of("https://a.com"),
        ..PageScript::default()
    };
    assert_eq!((script, fault, desk.repairs.get()), (expected, None, 0));
    let call = &desk.calls.borrow()[0];
    for draft in &call.drafts {
        let Labelled { value: turn, sources } = &draft.messages[0];
        assert!(turn.text.ends_with("aside.newsletter (1) Some words\nN>>>\nRequest: hide the newsletter"));
        assert!(tokens::estimate(&turn.text) < 3_500 && *sources == Sources::of("https://a.com"));
    }
}

#[test]
fn a_syntax_error_gets_one_second_try() {
    let (script, fault, desk) = write(&["oops(", "go();"]);
    assert_eq!((script.name.as_str(), script.code.as_str(), fault), ("hide the newsletter", "go();", None));
    let prompt = desk.calls.borrow()[1].drafts[0].messages[0].value.text.clone();
    assert!(prompt.contains("<<<N\noops(\n\nLine 1, column 2: Unexpected token\nN>>>"));

    let (script, fault, desk) = write(&["", "oops again", "go();"]);
    assert_eq!((script.code.as_str(), fault.is_some(), desk.repairs.get()), ("oops again", true, 1));
    assert_eq!(write(&["oops("]).0.code, "oops(");
}
