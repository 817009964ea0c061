//! Argon2id hashes of passwords.

use crate::{Error, Result};
use argon2::Argon2;
use argon2::password_hash::phc::PasswordHash;
use argon2::password_hash::{PasswordHasher, PasswordVerifier};
use std::sync::Arc;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// Each hash takes 19 MB and a core.
const AT_ONCE: usize = 2;

pub struct Hasher(Arc<Semaphore>);

pub(super) struct Turn {
    _permit: OwnedSemaphorePermit,
}

impl Default for Hasher {
    fn default() -> Self {
        Self(Arc::new(Semaphore::new(AT_ONCE)))
    }
}

impl Hasher {
    pub(super) async fn turn(&self) -> Turn {
        Turn { _permit: Arc::clone(&self.0).acquire_owned().await.expect("the semaphore is never closed") }
    }
}

impl Turn {
    /// Takes as long with no hash, so that the time does not reveal accounts. The permit is held until the work is
    /// done, even if the caller has left.
    pub async fn verify(self, password: String, hash: Option<String>) -> Result<(bool, Self)> {
        let work = move || {
            let is_right = match hash.and_then(|hash| PasswordHash::new(&hash).ok()) {
                Some(hash) => Argon2::default().verify_password(password.as_bytes(), &hash).is_ok(),
                None => {
                    std::hint::black_box(hash_password(&password));
                    false
                }
            };
            (is_right, self)
        };
        tokio::task::spawn_blocking(work).await.map_err(Error::internal)
    }
}

pub fn hash_password(password: &str) -> String {
    let hash: PasswordHash = Argon2::default().hash_password(password.as_bytes()).expect("the defaults are valid");
    hash.to_string()
}
