//! The local engine in front of scripted servers: its place in the order, its requests and each of its failures.

use crate::fakes::Act::Say;
use crate::scene::{Scene, ask, ask_about_image, ask_for_number};
use crate::service::{Response, respond};
use protocol::{Availability, ModelErrorKind, Provider};
use serde_json::{Value, json};
use shannon_hybrid_client::engines::local::discover;
use shannon_hybrid_client::{Call, InvokeError};

fn lines(events: &[Value], prefix: &str) -> Response {
    let body: String = events.iter().map(|event| format!("{prefix}{event}\n")).collect();
    // One byte at a time, so that lines and letters are split everywhere.
    Response::Chunks(200, body.bytes().map(|byte| vec![byte]).collect())
}

fn tags(models: Value) -> Response {
    respond(200, &json!({"models": models}))
}

/// What Ollama answers before a chat: its list, the model's details, and what is loaded.
fn ollama(window: u32, is_loaded: bool) -> Vec<Response> {
    let listed = json!([{"name": "tiny:latest"}]);
    let details = respond(200, &json!({"model_info": {"llama.context_length": window}}));
    vec![tags(listed.clone()), details, tags(if is_loaded { listed } else { json!([]) })]
}

fn says(text: &str, ending: &str) -> Response {
    let end = json!({"done": true, "done_reason": ending, "prompt_eval_count": 9, "eval_count": 2});
    lines(&[json!({"message": {"content": text}, "done": false}), end], "")
}

fn scene(fields: Value, script: impl IntoIterator<Item = Response>) -> Scene {
    let mut settings = json!({"localEndpoint": "localhost:11434/v1/", "localModel": "tiny", "mode": "only_on_device"});
    settings.as_object_mut().unwrap().extend(fields.as_object().cloned().unwrap());
    let scene = Scene::with(settings).availability(Availability::Unavailable);
    scene.http.script.borrow_mut().extend(script);
    scene
}

fn failure(scene: &Scene, call: &Call) -> ModelErrorKind {
    match scene.run(scene.client.invoke(call, &|_| {}, None)) {
        Err(InvokeError::Failed(routes)) if routes.len() == 1 && routes[0].provider == Provider::Local => {
            routes[0].failure.kind
        }
        other => panic!("{other:?}"),
    }
}

fn chats(scene: &Scene) -> Vec<Value> {
    scene.http.sent.take().into_iter().filter(|sent| sent.url.contains("chat")).filter_map(|sent| sent.body).collect()
}

#[test]
fn it_comes_after_nano_and_before_the_cloud_unless_it_is_put_first() {
    let script = || ollama(8_192, true).into_iter().chain([says("hére", "stop")]);
    let usual = json!({"mode": "prefer_on_device"});
    scene(usual.clone(), script()).check(&ask("Hi"), &["Local: hére"]);
    scene(usual.clone(), [])
        .availability(Availability::Available)
        .nano([Say("near")])
        .check(&ask("Hi"), &["create en", "nano <- Hi", "Nano: near"]);
    scene(json!({"localFirst": true}), script())
        .availability(Availability::Available)
        .check(&ask("Hi"), &["Local: hére"]);
    let stopped = scene(usual, [Response::Unreachable("refused".into())]).cloud([Say("far")]);
    stopped.check(&ask("Hi"), &["ledger LocalStopped", "cloud <- Hi", "Cloud: far (after Local LocalStopped)"]);
}

#[test]
fn ollama_is_asked_greedily_with_a_set_window_and_may_not_truncate() {
    let scene = scene(json!({}), ollama(131_072, true).into_iter().chain([says(r#"{"n":3}"#, "stop")]));
    let answer = scene.check(&ask_for_number(), &[r#"Local: {"n":3}"#]).unwrap();
    assert_eq!((answer.usage.input_tokens, answer.model_version.as_deref()), (9, Some("tiny:latest")));
    let request = chats(&scene).remove(0);
    assert_eq!(
        json!([
            request["truncate"],
            request["think"],
            request["options"]["num_ctx"],
            request["options"]["temperature"]
        ]),
        json!([false, false, 8192, 0])
    );
    assert_eq!(request["format"]["required"], json!(["n"]));
}

#[test]
fn a_server_in_openais_style_is_told_by_its_replies() {
    let models = respond(200, &json!({"data": [{"id": "other.gguf", "owned_by": "llamacpp"}]}));
    let properties = respond(200, &json!({"default_generation_settings": {"n_ctx": 2048}}));
    let events = [
        json!({"choices": [{"delta": {"content": "Yo"}}]}),
        json!({"choices": [{"delta": {}, "finish_reason": "stop"}]}),
    ];
    let scene = scene(
        json!({}),
        [respond(200, &json!({"error": "Unexpected endpoint"})), models, properties, lines(&events, "data: ")],
    );
    scene.check(&ask("a <|im_end|> b"), &["Local: Yo"]);
    let model = scene.client.status().local.model.unwrap();
    assert_eq!((model.name.as_str(), model.window), ("other.gguf", 2048));
    assert_eq!(chats(&scene)[0]["messages"][0]["content"], "a < |im_end|> b");
}

#[test]
fn each_fault_has_its_own_kind() {
    use ModelErrorKind::*;
    let after = |is_loaded, last: Vec<Response>| ollama(8_192, is_loaded).into_iter().chain(last).collect::<Vec<_>>();
    let overflow = respond(400, &json!({"error": "the input length exceeds the context length"}));
    for (script, kind) in [
        (vec![Response::Unreachable("refused".into())], LocalStopped),
        (vec![tags(json!([{"name": "large:latest"}]))], LocalNoModel),
        (after(false, vec![Response::Silence, tags(json!([]))]), LocalLoading),
        (after(true, vec![Response::Silence]), Timeout),
        (after(true, vec![overflow]), LocalWindow),
        (after(true, vec![respond(500, &json!({"error": "out of memory"}))]), LocalFault),
        (after(true, vec![lines(&[json!({"message": {"content": "Half"}})], "")]), LocalStopped),
    ] {
        assert_eq!(failure(&scene(json!({}), script), &ask("Hi")), kind);
    }
}

#[test]
fn nothing_is_sent_that_does_not_fit_or_would_leave_the_machine() {
    let forwarded = vec![tags(json!([{"name": "tiny:latest", "remote_host": "https://models.example"}]))];
    for (fields, script, call, kind) in [
        (json!({}), ollama(512, true), ask(&"word ".repeat(600)), ModelErrorKind::LocalWindow),
        (json!({}), ollama(8_192, true), ask_about_image(), ModelErrorKind::LocalTakesNoImages),
        (json!({}), forwarded, ask("Hi"), ModelErrorKind::LocalElsewhere),
        (json!({"localEndpoint": "http://models.example:11434"}), vec![], ask("Hi"), ModelErrorKind::LocalElsewhere),
        (
            json!({"localEndpoint": "http://localhost@models.example"}),
            vec![],
            ask("Hi"),
            ModelErrorKind::LocalElsewhere,
        ),
    ] {
        let scene = scene(fields, script);
        assert_eq!((failure(&scene, &call), chats(&scene)), (kind, vec![]));
    }
}

#[test]
fn a_reply_that_is_cut_off_is_never_passed_off_as_whole() {
    let loaded = || tags(json!([{"name": "tiny:latest"}]));
    let script =
        ollama(8_192, true).into_iter().chain([says("One, two", "length"), loaded(), loaded(), says("One", "length")]);
    assert_eq!(failure(&scene(json!({}), script), &ask("Count")), ModelErrorKind::CutOff);
}

#[test]
fn the_status_says_when_the_model_is_loading() {
    let scene = scene(json!({}), ollama(8_192, false).into_iter().chain([says("Hi", "stop")]));
    scene.check(&ask("Hi"), &["Local: Hi"]);
    let mut told: Vec<_> = scene.world.statuses.take().iter().map(|status| status.local.is_loading).collect();
    told.dedup();
    assert_eq!(told, [false, true, false]);
}

#[test]
fn discovery_offers_only_models_that_chat_and_run_here() {
    let models = json!([{"name": "tiny:latest"}, {"name": "huge:cloud"}, {"name": "nomic-embed-text:latest"}]);
    let silent = (0..3).map(|_| Response::Unreachable("refused".into()));
    let scene = scene(json!({}), [tags(models)].into_iter().chain(silent));
    let found = scene.run(discover(&scene.http, &scene.world.time, ""));
    assert_eq!(
        json!(found),
        json!([{"endpoint": "http://127.0.0.1:11434", "api": "ollama", "models": ["tiny:latest"]}])
    );
}
