//! The real [`Gemini`] client in front of scripted HTTP.

use crate::scene::settings;
use crate::time::Time;
use protocol::bridge::{Completion, Payload};
use protocol::{ModelError, Settings};
use serde_json::{Value, json};
use shannon_hybrid_client::gemini::{Body, Gemini, Http, HttpRequest};
use std::cell::RefCell;
use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

pub enum Response {
    /// A status and the chunks of the body.
    Chunks(u16, Vec<Vec<u8>>),
    /// A 200 whose connection is lost after this text.
    Broken(String),
    Unreachable(String),
    Silence,
}

#[derive(Debug)]
pub struct Sent {
    pub url: String,
    pub headers: BTreeMap<&'static str, String>,
    pub body: Option<Value>,
}

pub struct Service {
    pub time: Time,
    pub settings: Settings,
    pub gemini: Gemini<FakeHttp, Time>,
    http: FakeHttp,
}

impl Service {
    pub fn answering(script: impl IntoIterator<Item = Response>) -> Self {
        let (time, http) = (Time::default(), FakeHttp::default());
        http.script.borrow_mut().extend(script);
        let gemini = Gemini::new(http.clone(), time.clone());
        Self { time, settings: settings(json!({})), gemini, http }
    }

    /// The result, and the text that was streamed on the way.
    pub fn generate(&self, payload: &Payload) -> (Result<Completion, ModelError>, Vec<String>) {
        let mut chunks = Vec::new();
        let result =
            self.time.run(self.gemini.generate(&self.settings, payload, |text: &str| chunks.push(text.to_owned())));
        (result, chunks)
    }

    pub fn ask(&self) -> Result<String, ModelError> {
        self.generate(&payload(false)).0.map(|completion| completion.text)
    }

    /// The requests since this was last asked.
    pub fn sent(&self) -> Vec<Sent> {
        self.http.sent.take()
    }
}

pub fn payload(stream: bool) -> Payload {
    Payload { prompt: "Hi".to_owned(), stream, ..Payload::default() }
}

pub fn respond(status: u16, body: &Value) -> Response {
    Response::Chunks(status, vec![body.to_string().into_bytes()])
}

pub fn reply(text: &str) -> Response {
    respond(200, &candidate(text, Some("STOP")))
}

pub fn candidate(text: &str, finish_reason: Option<&str>) -> Value {
    let mut response = json!({"candidates": [{"content": {"role": "model", "parts": [{"text": text}]}}]});
    if let Some(reason) = finish_reason {
        response["candidates"][0]["finishReason"] = json!(reason);
    }
    response
}

pub fn error(code: u16, status: &str, message: &str) -> Value {
    json!({"error": {"code": code, "status": status, "message": message}})
}

pub fn quota_error(quota_ids: &[&str], retry_delay: &str) -> Value {
    let violations: Vec<Value> = quota_ids.iter().map(|id| json!({"quotaId": id})).collect();
    let mut body = error(429, "RESOURCE_EXHAUSTED", "You exceeded your current quota.");
    body["error"]["details"] = json!([
        {"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": violations},
        {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": retry_delay},
    ]);
    body
}

/// What the client makes of this response.
pub fn failure_of(status: u16, body: &Value) -> ModelError {
    Service::answering([respond(status, body)]).ask().expect_err("the response is a failure")
}

#[derive(Clone, Default)]
pub struct FakeHttp {
    pub script: Rc<RefCell<VecDeque<Response>>>,
    pub sent: Rc<RefCell<Vec<Sent>>>,
}

impl Http for FakeHttp {
    type Body = FakeBody;

    async fn send(&self, request: HttpRequest) -> Result<(u16, FakeBody), String> {
        let headers = request.headers.into_iter().map(|(name, value)| (name, value.0)).collect();
        let body = request.body.map(|body| serde_json::from_str::<Value>(&body).expect("a request body is JSON"));
        self.sent.borrow_mut().push(Sent { url: request.url, headers, body });
        let response = self.script.borrow_mut().pop_front();
        match response {
            Some(Response::Chunks(status, chunks)) => Ok((status, FakeBody(chunks.into_iter().map(Ok).collect()))),
            Some(Response::Broken(text)) => {
                Ok((200, FakeBody(VecDeque::from([Ok(text.into_bytes()), Err("connection reset".to_owned())]))))
            }
            Some(Response::Unreachable(cause)) => Err(cause),
            Some(Response::Silence) => std::future::pending().await,
            None => panic!("one request too many: {:#?}", self.sent.borrow()),
        }
    }
}

pub struct FakeBody(VecDeque<Result<Vec<u8>, String>>);

impl Body for FakeBody {
    async fn chunk(&mut self) -> Result<Option<Vec<u8>>, String> {
        self.0.pop_front().transpose()
    }
}
