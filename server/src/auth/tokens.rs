//! JSON Web Tokens, signed with HMAC-SHA-256. A token names a session, which must also still be in the database.

use jsonwebtoken::{Algorithm, DecodingKey, EncodingKey, Header, Validation, crypto};
use protocol::Millis;
use serde::{Deserialize, Serialize};

const HOUR: Millis = 60 * 60 * 1000;
const ALGORITHM: Algorithm = Algorithm::HS256;

pub struct SigningKey(EncodingKey, DecodingKey);

/// Where a token counts. One kind cannot stand in for another.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Carrier {
    Bearer,
    Session,
    Remember,
}

#[derive(Serialize, Deserialize)]
struct Claims {
    sub: String,
    sid: String,
    carrier: Carrier,
    /// Both in seconds.
    iat: u64,
    exp: u64,
}

impl Carrier {
    pub fn life(self) -> Millis {
        match self {
            Self::Bearer => 7 * 24 * HOUR,
            Self::Session => 24 * HOUR,
            Self::Remember => 30 * 24 * HOUR,
        }
    }
}

impl SigningKey {
    pub fn new(secret: &[u8]) -> Self {
        Self(EncodingKey::from_secret(secret), DecodingKey::from_secret(secret))
    }

    pub(super) fn issue(&self, email: &str, session: &str, carrier: Carrier, now: Millis) -> String {
        let (iat, exp) = (now / 1000, (now + carrier.life()) / 1000);
        let claims = Claims { sub: email.to_owned(), sid: session.to_owned(), carrier, iat, exp };
        jsonwebtoken::encode(&Header::new(ALGORITHM), &claims, &self.0).expect("HMAC takes any key")
    }

    /// The session of a token that is ours, of this kind, and in date.
    pub(super) fn session_of(&self, token: &str, carrier: Carrier, now: Millis) -> Option<String> {
        let mut validation = Validation::new(ALGORITHM);
        // It would go by the system's clock, with a minute of leeway.
        validation.validate_exp = false;
        let claims = jsonwebtoken::decode::<Claims>(token, &self.1, &validation).ok()?.claims;
        (claims.carrier == carrier && now / 1000 < claims.exp).then_some(claims.sid)
    }

    /// A session's id has no dot, so this is never a token's signature.
    pub(super) fn csrf_token(&self, session: &str) -> String {
        crypto::sign(session.as_bytes(), &self.0, ALGORITHM).expect("HMAC takes any key")
    }

    pub(super) fn is_csrf_token(&self, session: &str, token: &str) -> bool {
        crypto::verify(token, session.as_bytes(), &self.1, ALGORITHM).unwrap_or(false)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_counts_for_its_key_its_carrier_and_seven_days() {
        let key = SigningKey::new(b"one");
        let token = key.issue("ada@example.com", "s", Carrier::Bearer, 0);
        let week = 7 * 24 * HOUR;
        assert_eq!(key.session_of(&token, Carrier::Bearer, week - 1).as_deref(), Some("s"));
        assert_eq!(key.session_of(&token, Carrier::Bearer, week), None);
        assert_eq!(key.session_of(&token, Carrier::Remember, 0), None);
        assert_eq!(SigningKey::new(b"two").session_of(&token, Carrier::Bearer, 0), None);
    }
}
