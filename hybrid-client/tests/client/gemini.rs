//! What goes to Gemini's REST API, and what is made of its answers.

use crate::scene::{KEY, image, settings};
use crate::service::{Response, Service, candidate, error, failure_of, payload, reply, respond};
use protocol::bridge::{Payload, Role, Turn};
use protocol::{Credential, ModelErrorKind, Usage};
use serde_json::{Value, json};
use shannon_hybrid_client::Clock;
use std::collections::BTreeMap;

const MODELS: &str = "https://generativelanguage.googleapis.com/v1beta/models";

#[test]
fn a_request_has_the_documented_shape_and_the_key_only_in_its_header() {
    let service = Service::answering([reply("Yo")]);
    let request = Payload {
        system: Some("Be brief".to_owned()),
        schema: Some(json!({"$schema": "x", "type": "array", "maxItems": 3, "items": {"const": "a"}})),
        images: vec![image()],
        history: vec![Turn::user("One"), Turn { role: Role::Assistant, ..Turn::user("Two") }],
        ..payload(false)
    };
    let (result, chunks) = service.generate(&request);
    assert_eq!((result.unwrap().text.as_str(), chunks.len()), ("Yo", 0));

    let sent = service.sent().remove(0);
    assert_eq!(sent.url, format!("{MODELS}/gemini-3.5-flash-lite:generateContent"));
    assert_eq!(sent.headers, BTreeMap::from([("x-goog-api-key", KEY.to_owned())]));
    let body = json!({
        "contents": [
            {"role": "user", "parts": [{"text": "One"}]},
            {"role": "model", "parts": [{"text": "Two"}]},
            {"role": "user", "parts": [{"text": "Hi"}, {"inlineData": {"mimeType": "image/png", "data": "AAAA"}}]},
        ],
        "systemInstruction": {"parts": [{"text": "Be brief"}]},
        "generationConfig": {
            "responseMimeType": "application/json",
            "responseJsonSchema": {"type": "array", "items": {"enum": ["a"]}},
        },
    });
    assert_eq!(sent.body, Some(body));
}

#[test]
fn the_model_of_a_call_stays_in_its_path_segment() {
    for (model, segment) in [(" models/gemini-helium ", "gemini-helium"), ("a/b?c#d", "a%2Fb%3Fc%23d")] {
        let service = Service::answering([reply("Yo")]);
        service.generate(&Payload { model: Some(model.to_owned()), ..payload(true) }).0.unwrap();
        assert_eq!(service.sent()[0].url, format!("{MODELS}/{segment}:streamGenerateContent?alt=sse"));
    }
}

#[test]
fn a_call_that_cannot_succeed_is_not_sent() {
    for (key, kind) in
        [("", ModelErrorKind::NoKey), (" \"\" ", ModelErrorKind::NoKey), ("two words", ModelErrorKind::BadKey)]
    {
        let mut service = Service::answering([reply("Yo")]);
        service.settings = settings(json!({"geminiApiKey": key}));
        assert_eq!((service.ask().unwrap_err().kind, service.sent().len()), (kind, 0), "{key:?}");
    }
    let service = Service::answering([reply("Yo")]);
    let (result, _) = service.generate(&Payload { prompt: "x".repeat(20_000_000), ..payload(false) });
    assert_eq!((result.unwrap_err().kind, service.sent().len()), (ModelErrorKind::TooLarge, 0));
}

#[test]
fn each_error_of_the_service_has_its_own_kind() {
    let with_reason = |code: u16, status: &str, reason: &str| {
        let mut body = error(code, status, "No.");
        body["error"]["details"] = json!([{"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": reason}]);
        body
    };
    for (status, body, kind) in [
        (400, with_reason(400, "INVALID_ARGUMENT", "API_KEY_INVALID"), ModelErrorKind::BadKey),
        (400, error(400, "INVALID_ARGUMENT", "Unknown name"), ModelErrorKind::BadRequest),
        (400, error(400, "FAILED_PRECONDITION", "Not in this country"), ModelErrorKind::Region),
        (401, with_reason(401, "UNAUTHENTICATED", "ACCESS_TOKEN_TYPE_UNSUPPORTED"), ModelErrorKind::BadKey),
        (402, error(402, "", "Pay"), ModelErrorKind::Billing),
        (403, with_reason(403, "PERMISSION_DENIED", "SERVICE_DISABLED"), ModelErrorKind::ApiDisabled),
        (404, error(404, "NOT_FOUND", "The model is retired"), ModelErrorKind::UnknownModel),
        (429, error(429, "RESOURCE_EXHAUSTED", "Your prepayment credits are depleted"), ModelErrorKind::Billing),
        (429, with_reason(429, "RESOURCE_EXHAUSTED", "RATE_LIMIT_EXCEEDED"), ModelErrorKind::MinuteQuota),
        (503, json!([error(503, "UNAVAILABLE", "Overloaded")]), ModelErrorKind::Server),
        (200, json!({"promptFeedback": {"blockReason": "BLOCKLIST"}}), ModelErrorKind::Blocked),
        (200, candidate("Some", Some("PUP_LIMITED_DISABLED")), ModelErrorKind::Blocked),
        (200, candidate("Some", Some("MAX_TOKENS")), ModelErrorKind::CutOff),
        (200, candidate("Some", Some("CONTINUATION")), ModelErrorKind::CutOff),
        (200, candidate("", Some("STOP")), ModelErrorKind::InvalidReply),
    ] {
        assert_eq!(failure_of(status, &body).kind, kind, "{body}");
    }
}

#[test]
fn a_lost_network_is_offline_and_silence_is_a_timeout() {
    let service = Service::answering([
        Response::Unreachable("Failed to fetch".to_owned()),
        Response::Broken("{".to_owned()),
        Response::Silence,
    ]);
    let kinds: Vec<_> = (0..3).map(|_| service.ask().unwrap_err().kind).collect();
    assert_eq!(kinds, [ModelErrorKind::Offline, ModelErrorKind::Offline, ModelErrorKind::Timeout]);
    assert_eq!(service.time.now(), 180_000);
}

#[test]
fn no_error_repeats_a_key() {
    let key = "plain-shaped-credential";
    let message = format!("Refused key={key}, like AIzaOld and AQ.New before it");
    let mut service = Service::answering([
        respond(400, &error(400, "INVALID_ARGUMENT", &message)),
        respond(200, &error(500, "INTERNAL", &message)),
        Response::Unreachable(message.clone()),
        respond(400, &error(400, "INVALID_ARGUMENT", &format!("{}{key}", "x".repeat(390)))),
        respond(400, &error(400, "INVALID_ARGUMENT", &message)),
    ]);
    service.settings = settings(json!({"geminiApiKey": key}));
    let redacted = "Refused key=[key], like [key] and [key] before it";
    for _ in 0..3 {
        assert_eq!(service.ask().unwrap_err().detail, redacted);
    }
    assert!(service.ask().unwrap_err().detail.ends_with("x[key]"), "a key at the cut is removed whole");
    let listed = service.time.run(service.gemini.list_models(&service.settings.gemini_api_key));
    assert_eq!(listed.unwrap_err().detail, redacted);
    assert!(service.sent().iter().all(|sent| !sent.url.contains(key)));
}

#[test]
fn the_model_list_follows_its_pages_and_keeps_what_generates_text() {
    let first = json!({"nextPageToken": "a+b=", "models": [
        {"name": "models/flash", "displayName": "Flash", "supportedGenerationMethods": ["generateContent"]},
        {"name": "models/embedder", "supportedGenerationMethods": ["embedContent"]},
    ]});
    let second = json!({"nextPageToken": "", "models": [
        {"name": "models/nameless", "supportedGenerationMethods": ["countTokens", "generateContent"]},
    ]});
    let service = Service::answering([respond(200, &first), respond(200, &second)]);
    let key = Credential(format!(" {KEY}\n"));
    let models = service.time.run(service.gemini.list_models(&key)).unwrap();
    let models: Vec<_> = models.iter().map(|model| (model.id.as_str(), model.name.as_str())).collect();
    assert_eq!(models, [("flash", "Flash"), ("nameless", "nameless")]);

    let sent = service.sent();
    let urls: Vec<String> = sent.iter().map(|sent| sent.url.clone()).collect();
    assert_eq!(urls, [format!("{MODELS}?pageSize=1000"), format!("{MODELS}?pageSize=1000&pageToken=a%2Bb%3D")]);
    assert!(sent.iter().all(|sent| sent.body.is_none() && sent.headers["x-goog-api-key"] == KEY));
}

fn unfinished(text: &str) -> Value {
    let mut response = candidate(text, Some("CONTINUATION"));
    response["candidates"][0]["continuationToken"] = json!("more");
    response["usageMetadata"] = json!({"promptTokenCount": 5, "candidatesTokenCount": 2, "thoughtsTokenCount": 10});
    response
}

#[test]
fn an_unfinished_reply_is_continued_and_joined() {
    let mut last = candidate("two", Some("STOP"));
    last["usageMetadata"] = json!({"promptTokenCount": 7, "candidatesTokenCount": 1});
    last["modelVersion"] = json!("flash-001");
    let service = Service::answering([respond(200, &unfinished("One, ")), respond(200, &last)]);
    let completion = service.generate(&payload(false)).0.unwrap();
    assert_eq!((completion.text.as_str(), completion.model_version.as_deref()), ("One, two", Some("flash-001")));
    assert_eq!(completion.usage, Usage { input_tokens: 12, output_tokens: 13 });

    let contents = json!([{"role": "user", "parts": [{"text": "Hi"}]}]);
    let bodies: Vec<Value> = service.sent().into_iter().filter_map(|sent| sent.body).collect();
    assert_eq!(bodies, [json!({"contents": contents}), json!({"contents": contents, "continuationToken": "more"})]);
}

#[test]
fn a_reply_that_never_ends_is_cut_off() {
    let service = Service::answering((0..50).map(|_| respond(200, &unfinished("and "))));
    assert_eq!((service.ask().unwrap_err().kind, service.sent().len()), (ModelErrorKind::CutOff, 5));
}
