//! Who chooses a run's actions.

use super::driven::Driven;
use super::replay::Replaying;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(from = "Stored", into = "Stored")]
pub(super) enum Controller {
    /// The planner and the navigator.
    Model,
    /// A routine's steps. A model only repairs one that no longer fits the page.
    Replay(Replaying),
    /// An outside program, one request at a time.
    Program(Driven),
}

impl Controller {
    pub fn is_model(&self) -> bool {
        matches!(self, Self::Model)
    }

    pub fn is_replay(&self) -> bool {
        matches!(self, Self::Replay(_))
    }

    pub fn replay(&self) -> Option<&Replaying> {
        if let Self::Replay(replay) = self { Some(replay) } else { None }
    }

    pub fn replay_mut(&mut self) -> Option<&mut Replaying> {
        if let Self::Replay(replay) = self { Some(replay) } else { None }
    }

    pub fn program(&self) -> Option<&Driven> {
        if let Self::Program(driven) = self { Some(driven) } else { None }
    }

    pub fn program_mut(&mut self) -> Option<&mut Driven> {
        if let Self::Program(driven) = self { Some(driven) } else { None }
    }
}

/// The two fields of a saved run that name its controller.
#[derive(Serialize, Deserialize)]
struct Stored {
    replay: Option<Replaying>,
    #[serde(skip_serializing_if = "Option::is_none")]
    driven: Option<Driven>,
}

impl From<Stored> for Controller {
    fn from(Stored { replay, driven }: Stored) -> Self {
        replay.map(Self::Replay).or(driven.map(Self::Program)).unwrap_or(Self::Model)
    }
}

impl From<Controller> for Stored {
    fn from(controller: Controller) -> Self {
        match controller {
            Controller::Model => Self { replay: None, driven: None },
            Controller::Replay(replay) => Self { replay: Some(replay), driven: None },
            Controller::Program(driven) => Self { replay: None, driven: Some(driven) },
        }
    }
}
