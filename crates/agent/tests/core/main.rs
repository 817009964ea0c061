//! The agent through its public API, against a simulated browser and a scripted model. No address here is ever opened.

mod model;
mod pages;
mod scenario;
mod world;
mod writes;

mod approvals;
mod driven;
mod private_values;
mod prompts;
mod replays;
mod routines;
mod secrets;
mod sites;
mod small_model;
mod small_model_grounding;
mod survival;
mod tasks;
mod tools;
mod values;
mod view;
