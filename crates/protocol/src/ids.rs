//! Identifiers, typed so that one kind cannot stand in for another.

use serde::{Deserialize, Serialize};
use std::fmt;

macro_rules! id {
    ($(#[$doc:meta])* $name:ident($inner:ty) $(, $derive:ident)*) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize $(, $derive)*)]
        #[serde(transparent)]
        pub struct $name(pub $inner);

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    };
}

id!(
    /// A run's random id. It is also the id of the run's record.
    RunId(String)
);
id!(
    /// A conversation's random id.
    ConversationId(String)
);
id!(
    /// A workspace's random id.
    WorkspaceId(String)
);
id!(
    /// The random id of a [`Capture`](crate::Capture).
    CaptureId(String)
);
id!(
    /// Chrome's id of a tab. It means nothing after a browser restart.
    TabId(i32), Copy
);
id!(
    /// Chrome's id of a window.
    WindowId(i32), Copy
);

/// Milliseconds since the Unix epoch.
pub type Millis = u64;
