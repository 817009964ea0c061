//! The pipeline through its public interface, from a saved question to a saved answer.

mod attachments;
mod conversation;
mod council;
mod flow;
mod long_text;
mod passages;
mod scene;
mod script;
