//! A body reads the same however its bytes are split.

use crate::service::{Response, Service, candidate, error, payload};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use protocol::bridge::Completion;
use protocol::{ModelError, ModelErrorKind, Usage};
use serde_json::{Value, json};

/// Reads the body whole, and checks that reading it byte by byte or cut at seeded places gives the same.
pub fn read_in_any_split(name: &str, status: u16, stream: bool, body: &[u8]) -> Result<Completion, ModelError> {
    let read = |chunks: Vec<Vec<u8>>| Service::answering([Response::Chunks(status, chunks)]).generate(&payload(stream));
    let whole = read(vec![body.to_vec()]);
    assert_eq!(read(body.chunks(1).map(<[u8]>::to_vec).collect()), whole, "{name}, byte by byte");

    let mut runner = runner();
    let outcome = runner.run(&vec(0..=body.len(), 1..12), |cuts: Vec<usize>| {
        let split = read(cut(body, cuts));
        prop_assert_eq!(&split, &whole);
        Ok(())
    });
    if let Err(error) = outcome {
        panic!("{name}: {error}");
    }

    let (result, chunks) = whole;
    if let Ok(completion) = &result {
        assert_eq!(chunks.concat(), if stream { completion.text.as_str() } else { "" }, "{name}, streamed text");
    }
    result
}

fn runner() -> TestRunner {
    let config = Config { cases: 32, failure_persistence: None, ..Config::default() };
    TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha))
}

fn cut(body: &[u8], mut places: Vec<usize>) -> Vec<Vec<u8>> {
    places.extend([0, body.len()]);
    places.sort_unstable();
    places.windows(2).map(|pair| body[pair[0]..pair[1]].to_vec()).collect()
}

fn events(responses: &[Value], line_end: &str) -> String {
    responses.iter().map(|response| format!("data: {response}{line_end}{line_end}")).collect::<Vec<_>>().concat()
}

#[track_caller]
fn check(stream: bool, body: &str, expected: Result<&str, ModelErrorKind>) {
    let result = read_in_any_split(body, 200, stream, body.as_bytes());
    let result = result.as_ref().map(|completion| completion.text.as_str()).map_err(|failure| failure.kind);
    assert_eq!(result, expected, "{body}");
}

#[test]
fn every_framing_of_a_stream_gives_its_text() {
    let responses = [candidate("Grüße,\n\ndata: ", None), candidate("世界 🦀", Some("STOP"))];
    let text = Ok("Grüße,\n\ndata: 世界 🦀");
    check(true, &events(&responses, "\n"), text);
    check(true, &events(&responses, "\r\n"), text);
    check(true, events(&responses, "\r\n").trim_end(), text);
    check(true, &format!(": keep alive\n\nevent: message\nid: 1\n{}", events(&responses, "\n")), text);
}

#[test]
fn an_unstreamed_body_may_span_lines() {
    check(false, &format!("{:#}\n", candidate(" Two\n lines, 世界 ", Some("STOP"))), Ok(" Two\n lines, 世界 "));
    check(false, "<html>Sign in to this network</html>", Err(ModelErrorKind::InvalidReply));
    check(false, "", Err(ModelErrorKind::InvalidReply));
}

#[test]
fn a_stream_that_goes_wrong_is_an_error_despite_its_good_start() {
    let start = events(&[candidate("Good so far", None)], "\r\n");
    check(true, &start, Err(ModelErrorKind::CutOff));
    check(true, &format!("{start}data: {{\"candidates\": [{{\"con"), Err(ModelErrorKind::CutOff));
    check(true, &format!("{start}data: not JSON\r\n\r\n"), Err(ModelErrorKind::InvalidReply));
    check(true, &format!("{start}{:#}\n", error(503, "UNAVAILABLE", "Overloaded")), Err(ModelErrorKind::Server));
    check(true, &format!("{start}{}", events(&[candidate("", Some("SAFETY"))], "\r\n")), Err(ModelErrorKind::Blocked));
}

#[test]
fn thoughts_are_counted_but_not_shown_and_the_last_count_holds() {
    let mut thought = candidate("Let me think", None);
    thought["candidates"][0]["content"]["parts"][0]["thought"] = json!(true);
    thought["usageMetadata"] = json!({"promptTokenCount": 5, "thoughtsTokenCount": 3});
    let mut answer = candidate("Yes", Some("STOP"));
    answer["usageMetadata"] = json!({"promptTokenCount": 5, "thoughtsTokenCount": 3, "candidatesTokenCount": 1});
    let completion = read_in_any_split("thoughts", 200, true, events(&[thought, answer], "\n").as_bytes()).unwrap();
    assert_eq!((completion.text.as_str(), completion.usage), ("Yes", Usage { input_tokens: 5, output_tokens: 4 }));
}

#[test]
fn any_text_in_any_split_streams_as_it_was_sent() {
    let inputs = (vec("[a-z \n\r\":{}é世🦀]{1,12}", 1..6), vec(0..10_000_usize, 0..12));
    let mut runner = runner();
    let outcome = runner.run(&inputs, |(pieces, cuts): (Vec<String>, Vec<usize>)| {
        let mut responses: Vec<Value> = pieces.iter().map(|piece| candidate(piece, None)).collect();
        responses.push(candidate("", Some("STOP")));
        let body = events(&responses, "\r\n");
        let chunks = cut(body.as_bytes(), cuts.iter().map(|place| place % body.len()).collect());
        let (result, streamed) = Service::answering([Response::Chunks(200, chunks)]).generate(&payload(true));
        let text = result.ok().map(|completion| completion.text);
        prop_assert_eq!(text, Some(pieces.concat()));
        prop_assert_eq!(streamed, pieces);
        Ok(())
    });
    outcome.unwrap();
}
