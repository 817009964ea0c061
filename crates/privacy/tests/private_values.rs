//! Recognizing private values. `written_values.json` is model-written, with each value between ⟦ and ⟧.

use shannon_privacy::numbers::Placeholders;
use shannon_privacy::{Spellings, written};
use std::ops::Range;

fn marked(text: &str, found: Vec<(Range<usize>, written::Kind)>) -> String {
    let mut marked = text.to_owned();
    for (range, _) in found.into_iter().rev() {
        marked.insert(range.end, '⟧');
        marked.insert(range.start, '⟦');
    }
    marked
}

#[test]
fn values_are_found_as_people_write_them_and_nothing_else_is() {
    let cases: Vec<String> = serde_json::from_str(include_str!("written_values.json")).unwrap();
    let wrong = |case: &String| {
        let task = case.replace(['⟦', '⟧'], "");
        Some(marked(&task, written::find(&task))).filter(|got| got != case).map(|got| format!("{case}\n{got}\n"))
    };
    assert_eq!(cases.iter().filter_map(wrong).collect::<Vec<_>>().join("\n"), "");
}

#[test]
fn a_bare_reply_is_the_value_that_was_asked_for() {
    let table = [
        ("What is the password?", "⟦sunshine⟧"),
        ("What is the password?", "⟦(a.b).⟧"),
        ("What are your username and password?", "ada ⟦sunshine⟧"),
        ("What goes into “Verification code”?", "it is ⟦731 905⟧"),
        ("What is the password?", "skip"),
        ("Whose password should I reset?", "ada"),
        ("How many seats?", "1200"),
    ];
    for (question, wanted) in table {
        let reply = wanted.replace(['⟦', '⟧'], "");
        assert_eq!(marked(&reply, written::find_in_reply(question, &reply)), wanted);
    }
}

#[test]
fn any_text_can_be_searched_and_masked_text_holds_no_further_value() {
    let pieces: Vec<_> =
        "password|PIN|code|is|to|as|log in|/|:|=|\"|'|「|」|は|パスワード|é|Zx9!qa|731|4111| | | |\n|.|(|…|%4|«|»"
            .split('|')
            .collect();
    let (mut random, spellings) = (fastrand::Rng::with_seed(14), Spellings::of("Zx9!qa é").unwrap());
    for _ in 0..5_000 {
        let mut text: String = (0..random.usize(..14)).map(|_| pieces[random.usize(..pieces.len())]).collect();
        let found = written::find(&text);
        assert!(found.windows(2).all(|pair| pair[0].0.end <= pair[1].0.start), "{text}");
        assert_eq!(written::masked(&text).matches(written::MASK).count(), found.len(), "{text}");
        written::find_in_reply("The password?", &text);
        spellings.replace(&mut text, "#");
    }
}

#[test]
fn cards_and_ibans_become_placeholders_and_come_back_however_the_reply_is_split() {
    let page = "Visa 4111 1111 1111 1111 12/29, again 4111111111111111; Amex 3782-822463-10005. \
                IBAN DE89 3704 0044 0532 0130 00 BIC X, GB82WEST12345698765432.";
    let others = "Order 4111111111111112, id 1234567812345670, 41 11 11 11 11 11 11 11, DE89 3704 0044 0532 0130 01";
    let (mut placeholders, mut text) = (Placeholders::default(), format!("{page} {others}"));
    placeholders.conceal(&mut text);
    let concealed = "Visa {{card1}} 12/29, again {{card1}}; Amex {{card2}}. IBAN {{iban1}} BIC X, {{iban2}}.";
    assert_eq!(text, format!("{concealed} {others}"));

    let reply = "{ {{card2}} and {{iban2}}.";
    for split in 0..reply.len() {
        let mut pending = reply[..split].to_owned();
        let start = placeholders.drain(&mut pending);
        pending += &reply[split..];
        assert_eq!(start + &placeholders.drain(&mut pending), "{ 3782-822463-10005 and GB82WEST12345698765432.");
    }
}

#[test]
fn a_secret_is_found_in_every_common_encoding_and_other_words_are_left_alone() {
    let table = [
        ("P@ssw0rd!", "?p=P%40ssw0rd!&q=P%40ssw0rd%21&r=P%2540ssw0rd%2521", "?p=#&q=#&r=#"),
        ("P@ssw0rd!", "P&#64;ssw0rd&#x21; P\\u0040ssw0rd! UEBzc3cwcmQh 504073737730726421", "# # # #"),
        ("P@ssw0rd!", "Basic YWRhOlBAc3N3MHJkIQ==", "Basic YWRhOl#Q=="),
        ("a&b \"é/1", "a&amp;b &quot;é/1 a%26b+%22%c3%a9%2F1 a&b\n \\\"\\u00e9\\/1", "# # #"),
        ("ada", "Canada, adapt, ada@example.com, ?u%3Dada, {{ada}}", "Canada, adapt, #@example.com, ?u%3D#, {{ada}}"),
        ("4111111111111111", "4111 1111-1111 1111, 94111111111111111", "#, 94111111111111111"),
        ("zebra99", "It is zebra…", "It is #"),
    ];
    for (secret, text, wanted) in table {
        let mut text = text.to_owned();
        Spellings::of(secret).unwrap().replace(&mut text, "#");
        assert_eq!(text, wanted);
    }
}
