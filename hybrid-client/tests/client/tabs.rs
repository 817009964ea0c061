//! A chat site is asked only by name, only through the exit gate, and once for each errand.

use crate::fakes::Act::Fail;
use crate::fakes::World;
use crate::scene::{Scene, ask, ask_about_image, ask_for_number, fail, settings};
use futures::FutureExt;
use futures::future::LocalBoxFuture;
use privacy::Cleared;
use protocol::bridge::{Payload, Role, Turn};
use protocol::{Labelled, ModelError, ModelErrorKind, Provider, RunId, Sources};
use serde_json::{Value, json};
use shannon_hybrid_client::engines::{ChatTabs, TabEngine};
use shannon_hybrid_client::{Call, Route};
use std::cell::RefCell;
use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

const BANK: &str = "https://bank.example";

/// What a site shows of its answer, in stages with a `|` between them. The last is the whole.
type Reply = Result<&'static str, ModelErrorKind>;

/// Claude and Grok are turned on.
struct Tabs {
    world: Rc<World>,
    script: RefCell<VecDeque<Reply>>,
    site_requests: RefCell<BTreeMap<String, Reply>>,
}

impl ChatTabs for Tabs {
    fn host(&self, site: &str) -> Result<String, ModelError> {
        ["claude", "grok"].contains(&site).then(|| format!("{site}.example")).ok_or(ModelErrorKind::SiteOff.into())
    }

    fn knows<'a>(&'a self, site_request: &'a str) -> LocalBoxFuture<'a, bool> {
        std::future::ready(self.site_requests.borrow().contains_key(site_request)).boxed_local()
    }

    fn ask<'a>(
        &'a self,
        site: &'a str,
        site_request: &'a str,
        prompt: Option<Cleared<Payload>>,
        progress: &'a dyn Fn(&str),
    ) -> LocalBoxFuture<'a, Result<String, ModelError>> {
        self.world.log(format!("{site} {}", if prompt.is_some() { "asked" } else { "followed" }));
        if let Some(prompt) = prompt {
            self.world.payloads.borrow_mut().push(prompt.into_inner());
            let reply = self.script.borrow_mut().pop_front().expect("a site was asked once too often");
            assert_eq!(
                self.site_requests.borrow_mut().insert(site_request.to_owned(), reply),
                None,
                "{site_request} was sent twice"
            );
        }
        let reply = self.site_requests.borrow()[site_request];
        let whole = reply.map(|stages| {
            stages.split('|').for_each(progress);
            stages.rsplit('|').next().unwrap_or_default().to_owned()
        });
        std::future::ready(whole.map_err(ModelError::from)).boxed_local()
    }
}

fn with_tabs(fields: Value, script: &[Reply]) -> Scene {
    let script = RefCell::new(script.iter().copied().collect());
    Scene::with_engine(fields, |world| {
        Some(Box::new(TabEngine(Rc::new(Tabs { world: Rc::clone(world), script, site_requests: RefCell::default() }))))
    })
}

fn on(site: &str, step: &str, call: Call) -> Call {
    Call { route: Route::Tab(site.to_owned()), run: Some(RunId("run".to_owned())), step: step.to_owned(), ..call }
}

fn prompts(scene: &Scene) -> Vec<String> {
    scene.world.payloads.borrow().iter().map(|payload| payload.prompt.clone()).collect()
}

#[test]
fn a_tab_is_never_a_fallback_and_has_none() {
    let scene = with_tabs(json!({}), &[Err(ModelErrorKind::SiteLimit)]);
    let scene = scene.nano([Fail("QuotaExceededError")]).cloud([fail(ModelErrorKind::BadKey)]);
    scene.check(
        &ask("Hi"),
        &["create en", "nano <- Hi", "ledger TooLarge", "cloud <- Hi", "failed: Nano TooLarge, Cloud BadKey"],
    );
    scene.check(&on("claude", "a", ask("Hi")), &["ledger", "claude asked", "failed: Tab SiteLimit"]);
}

#[test]
fn a_site_that_is_off_and_a_picture_are_refused_before_the_gate() {
    Scene::usual().check(&on("claude", "a", ask("Hi")), &["failed: Tab SiteOff"]);
    let scene = with_tabs(json!({}), &[]);
    scene.check(&on("gemini", "a", ask("Hi")), &["failed: Tab SiteOff"]);
    scene.check(&on("claude", "a", ask_about_image()), &["failed: Tab SiteTakesNoImages"]);
}

#[test]
fn an_errand_passes_the_gate_once_and_the_ledger_holds_its_very_words() {
    let scene = with_tabs(json!({}), &[Ok("One"), Ok("Two")]);
    let mut call = Call { system: Some("Be brief.".to_owned()), ..on("claude", "a", ask("And now?")) };
    let earlier = [Turn::user("Balance?"), Turn { role: Role::Assistant, ..Turn::user("12") }];
    call.drafts[0].messages.splice(..0, earlier.map(|turn| Labelled::new(turn, Sources::of(BANK))));
    let answer = scene.check(&call, &["ledger", "claude asked", "Tab: One"]).unwrap();
    scene.check(&call, &["claude followed", "Tab: One"]);

    let words = "Be brief.\n\nEarlier, User: Balance?\n\nEarlier, You: 12\n\nAnd now?";
    assert_eq!(prompts(&scene), [words]);
    let entry = scene.world.ledger.borrow()[0].clone();
    assert_eq!((entry.recipient.as_str(), entry.text.as_str()), ("claude.example", words));
    assert_eq!([entry.sources, answer.content.sources], [Sources::of(BANK), Sources::of(BANK)]);
    let status = scene.client.status();
    assert_eq!((status.provider, status.site.as_deref()), (Some(Provider::Tab), Some("claude")));

    scene.check(&on("claude", "b", ask("Hi")), &["ledger", "claude asked", "Tab: Two"]);
}

#[test]
fn a_step_that_moves_to_another_site_passes_the_gate_again() {
    let scene = with_tabs(json!({}), &[Err(ModelErrorKind::SiteLimit), Ok("Here")]);
    scene.check(&on("claude", "a", ask("Hi")), &["ledger", "claude asked", "failed: Tab SiteLimit"]);
    scene.check(&on("grok", "a", ask("Hi")), &["ledger", "grok asked", "Tab: Here"]);
}

#[test]
fn what_must_stay_on_the_device_reaches_no_tab_even_on_a_known_errand() {
    let mut call = on("claude", "a", ask("Hi"));
    call.drafts[0].messages[0].sources = Sources::of(BANK);
    let rule = json!({"siteRules": [{"site": "bank.example", "rule": "on_device_only"}]});
    for strict in [json!({"mode": "only_on_device"}), rule] {
        with_tabs(strict.clone(), &[]).check(&call, &["failed: Tab KeptOnDevice"]);

        let scene = with_tabs(json!({}), &[Err(ModelErrorKind::SiteSignedOut)]);
        scene.check(&call, &["ledger", "claude asked", "failed: Tab SiteSignedOut"]);
        scene.client.configure(Rc::new(settings(strict)));
        scene.check(&call, &["failed: Tab KeptOnDevice"]);
    }
}

#[test]
fn nothing_is_sent_when_the_ledger_cannot_be_written() {
    let scene = with_tabs(json!({}), &[]);
    scene.world.ledger_is_full.set(true);
    scene.check(&on("claude", "a", ask("Hi")), &["failed: Tab LedgerFull"]);
}

#[test]
fn an_answer_that_is_drawn_anew_replaces_what_was_streamed() {
    let call = Call { stream: true, ..on("claude", "a", ask("Hi")) };
    let again = "start over on Tab";
    with_tabs(json!({}), &[Ok("|*a|*a b|_a b_")])
        .check(&call, &["ledger", again, "claude asked", "chunk *a", "chunk  b", again, "chunk _a b_", "Tab: _a b_"]);
}

#[test]
fn a_structured_reply_is_asked_for_in_words_and_found_in_its_code_block() {
    let scene = with_tabs(json!({}), &[Ok("Here you are:\n\n```json\n{\"n\": 3}\n```\n\nAnything else?")]);
    scene.check(&on("claude", "a", ask_for_number()), &["ledger", "claude asked", r#"Tab: {"n":3}"#]);
    let schema = ask_for_number().drafts[0].schema.clone().unwrap();
    assert!(prompts(&scene)[0].ends_with(&format!("JSON Schema:\n{schema}")));
}

#[test]
fn an_invalid_reply_is_corrected_once_and_neither_prompt_is_sent_again() {
    let (call, asked) = (on("claude", "a", ask_for_number()), "claude asked");
    let scene = with_tabs(json!({}), &[Ok(r#"{"n": "three"}"#), Ok(r#"{"n": 3}"#)]);
    scene.check(&call, &["ledger", asked, "ledger", asked, r#"Tab: {"n":3}"#]);
    scene.check(&call, &["claude followed", "claude followed", r#"Tab: {"n":3}"#]);
    let sent = prompts(&scene);
    assert!(sent[1].strip_prefix(&sent[0]).is_some_and(|added| added.contains("not valid")), "{sent:?}");

    with_tabs(json!({}), &[Ok("Three."), Ok("```\n[3]\n```")])
        .check(&call, &["ledger", asked, "ledger", asked, "failed: Tab InvalidReply"]);
}
