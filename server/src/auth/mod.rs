//! Who is asking. [`guard`] decides it for every route, and a handler takes the outcome as a [`User`].

mod cookies;
mod guard;
mod passwords;
mod sign_in;
mod tokens;

pub use guard::{authorization, guard, is_public};
pub use passwords::{Hasher, hash_password};
pub use sign_in::routes;
pub use tokens::SigningKey;

use crate::Error;
use crate::database::UserId;
use crate::state::UserLibrary;
use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use std::sync::Arc;

/// The signed-in user. Their library is the only one that a handler can reach, so another user's id finds nothing.
#[derive(Clone)]
pub struct User {
    pub id: UserId,
    pub email: String,
    pub name: String,
    /// The id of the sign-in that the token or cookie belongs to.
    pub session: String,
    pub library: Arc<UserLibrary>,
}

impl<S: Send + Sync> FromRequestParts<S> for User {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Error> {
        parts.extensions.get::<Self>().cloned().ok_or_else(Error::signed_out)
    }
}
