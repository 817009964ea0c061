//! The exit gate: what it lets through, and what it writes down.

use futures::executor::block_on;
use protocol::bridge::{Payload, Turn};
use protocol::{
    Image, Labelled, LedgerEntry, ModelError, ModelErrorKind, Purpose, Rule, RunId, Settings, SiteRule, Sources, Usage,
};
use shannon_privacy::{Calls, Departure, Gate, Ledger, origin_of};
use std::cell::RefCell;

#[derive(Default)]
struct Book {
    entries: RefCell<Vec<LedgerEntry>>,
    earlier: Calls,
    is_full: bool,
}

impl Ledger for Book {
    type Receipt = ();

    async fn write(&self, entry: LedgerEntry) -> Result<(), String> {
        if self.is_full {
            return Err("storage is full".to_owned());
        }
        self.entries.borrow_mut().push(entry);
        Ok(())
    }

    async fn complete(&self, _: (), _: Usage) {
        unreachable!("only the sender learns the token count");
    }

    async fn calls(&self, _: Option<&RunId>) -> Calls {
        self.earlier
    }
}

/// What the gate let through, and what it wrote.
fn pass(book: Book, settings: &Settings, parcel: Labelled<Payload>) -> (Result<Payload, ModelError>, Vec<LedgerEntry>) {
    let (gate, run) = (Gate(book), RunId("run".to_owned()));
    let departure = Departure {
        run: Some(&run),
        at: 7,
        recipient: "cloud.example",
        purpose: Purpose::Plan,
        reason: Some(ModelErrorKind::TooLarge),
    };
    let result = block_on(gate.pass(settings, departure, parcel)).map(|(cleared, _)| cleared.into_inner());
    (result, gate.0.entries.take())
}

/// Sends text read at `addresses`. It must be entered in the ledger exactly when it is let through.
#[track_caller]
fn check(book: Book, settings: &Settings, addresses: &[&str], refusal: Option<ModelErrorKind>) {
    let mut sources = Sources::default();
    for address in addresses {
        sources.add(origin_of(address).expect("a web address has an origin"));
    }
    let (result, entries) = pass(book, settings, Labelled::new(Payload::default(), sources));
    assert_eq!(result.err().map(|failure| failure.kind), refusal, "{addresses:?}");
    assert_eq!(entries.len(), usize::from(refusal.is_none()), "{addresses:?}");
}

fn with_rules(rules: &[(&str, Rule)]) -> Settings {
    let site_rules = rules.iter().map(|&(site, rule)| SiteRule { site: site.to_owned(), rule }).collect();
    Settings { site_rules, ..Settings::default() }
}

#[test]
fn the_entry_holds_every_text_and_image_of_the_parcel() {
    let image = |data: &str| Image { mime_type: "image/png".to_owned(), data: data.to_owned() };
    let payload = Payload {
        prompt: "Now".to_owned(),
        system: Some("Rules".to_owned()),
        schema: Some(serde_json::json!({"enum": ["Order 1042"]})),
        images: vec![image("BBBB")],
        history: vec![Turn { images: vec![image("AAAA")], ..Turn::user("Before") }],
        ..Payload::default()
    };
    let sources = Sources::of("https://shop.example");
    let (result, entries) =
        pass(Book::default(), &Settings::default(), Labelled::new(payload.clone(), sources.clone()));
    assert_eq!(result, Ok(payload));
    let entry = LedgerEntry {
        extent: None,
        run: Some(RunId("run".to_owned())),
        at: 7,
        recipient: "cloud.example".to_owned(),
        purpose: Purpose::Plan,
        reason: Some(ModelErrorKind::TooLarge),
        sources,
        text: "Rules\n\nBefore\n\nNow\n\n{\"enum\":[\"Order 1042\"]}".to_owned(),
        images: vec!["data:image/png;base64,AAAA".to_owned(), "data:image/png;base64,BBBB".to_owned()],
        usage: None,
    };
    assert_eq!(entries, [entry]);
}

#[test]
fn one_on_device_source_keeps_the_whole_parcel() {
    let settings = with_rules(&[
        (" HTTPS://WWW.Bank.example/login ", Rule::OnDeviceOnly),
        ("*.bücher.example", Rule::OnDeviceOnly),
    ]);
    for address in [
        "https://bank.example/",
        "http://my.bank.example:8080/a?b",
        "blob:https://bank.example/1234",
        "https://BÜCHER.example/",
    ] {
        check(Book::default(), &settings, &["https://a.example/", address], Some(ModelErrorKind::KeptOnDevice));
    }
    check(Book::default(), &settings, &["https://notbank.example/", "https://bank.example.test/"], None);
    check(Book::default(), &settings, &[], None);
}

#[test]
fn a_block_keeps_text_too_and_rules_about_approval_do_not() {
    for (rule, refusal) in [(Rule::Block, Some(ModelErrorKind::KeptOnDevice)), (Rule::Ask, None), (Rule::Allow, None)] {
        check(Book::default(), &with_rules(&[("a.example", rule)]), &["https://a.example/"], refusal);
    }
}

#[test]
fn allowing_a_subdomain_does_not_send_it_to_the_cloud() {
    let settings = with_rules(&[("bank.example", Rule::OnDeviceOnly), ("help.bank.example", Rule::Allow)]);
    check(Book::default(), &settings, &["https://help.bank.example/"], Some(ModelErrorKind::KeptOnDevice));
}

#[test]
fn a_cap_allows_exactly_that_many_calls() {
    let after = |in_run: u32, today: u32| Book { earlier: Calls { in_run, today }, ..Book::default() };
    let settings = Settings { max_cloud_calls_per_run: 3, max_cloud_calls_per_day: 10, ..Settings::default() };
    check(after(2, 9), &settings, &[], None);
    check(after(3, 9), &settings, &[], Some(ModelErrorKind::RunCap));
    check(after(2, 10), &settings, &[], Some(ModelErrorKind::DailyCap));
    check(after(0, 0), &Settings { max_cloud_calls_per_day: 0, ..settings }, &[], Some(ModelErrorKind::DailyCap));
}

#[test]
fn nothing_is_cleared_unrecorded() {
    check(Book { is_full: true, ..Book::default() }, &Settings::default(), &[], Some(ModelErrorKind::LedgerFull));
}
