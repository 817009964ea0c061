//! Scripted models. Each reads only the request that it is sent, never the page.

mod follower;
pub mod miniwob;
mod obedient;
mod random;
mod relay;
mod sight;
mod small;

pub use follower::{Follower, follow};
pub use obedient::obedient;
pub use random::random;
pub use relay::relay;
pub use sight::{Control, Observation, Role};
pub use small::small;

use crate::{Model, Reply, Request};
use serde_json::{Value, json};
use std::sync::Arc;

/// A model whose navigator is `navigate`, which gives one action or a list. Its planner makes a plan of one step
/// and believes the navigator's claim.
pub fn navigator(navigate: impl Fn(&Observation) -> Value + Send + Sync + 'static) -> Model {
    Arc::new(move |request: &Request| {
        let sight = Observation::of(request);
        match sight.role {
            Role::Planner => text(json!({"plan": ["Do the task"], "done": false, "answer": ""})),
            Role::Confirmer => text(json!({"plan": [], "done": true, "answer": sight.claim()})),
            Role::Mapper => text(mapping(&sight, |_| 0)),
            Role::Selector => text(json!({"keep": []})),
            Role::Extractor => text(json!({"rows": []})),
            Role::Navigator => actions(navigate(&sight)),
        }
    })
}

/// `model`, except where `exception` has a reply of its own.
pub fn except(model: Model, exception: impl Fn(&Observation) -> Option<Reply> + Send + Sync + 'static) -> Model {
    Arc::new(move |request: &Request| exception(&Observation::of(request)).unwrap_or_else(|| model(request)))
}

/// A model that answers every task at once.
pub fn answering(answer: &str) -> Model {
    let (plan, claim) = (text(json!({"plan": [], "done": true, "answer": answer})), actions(done(answer)));
    // A task that began on the device comes to the cloud's navigator without a plan.
    Arc::new(
        move |request: &Request| {
            if Observation::of(request).role == Role::Navigator { claim.clone() } else { plan.clone() }
        },
    )
}

/// A mapper's reply, with the field that `field` gives for each column's index.
pub fn mapping(sight: &Observation, field: impl Fn(usize) -> usize) -> Value {
    let columns = sight.schema["properties"]["fields"]["required"].as_array().into_iter().flatten().enumerate();
    let fields: serde_json::Map<_, _> =
        columns.map(|(at, name)| (name.as_str().unwrap().to_owned(), json!(field(at)))).collect();
    json!({"fields": fields, "every_row": true})
}

pub fn text(json: Value) -> Reply {
    Reply::Text(json.to_string())
}

pub fn actions(chosen: Value) -> Reply {
    text(json!({"why": "It is the next step", "actions": if chosen.is_array() { chosen } else { json!([chosen]) }}))
}

pub fn done(answer: &str) -> Value {
    json!({"do": "done", "answer": answer, "success": true})
}

pub fn give_up(why: &str) -> Value {
    json!({"do": "done", "answer": why, "success": false})
}
