//! JSON Web Tokens, signed with HMAC-SHA-256. A token names a session, which must also still be in the database.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use protocol::Millis;
use ring::hmac;
use serde::{Deserialize, Serialize};
use serde_json::json;

const HOUR: Millis = 60 * 60 * 1000;
/// It is never read back, so a token cannot choose its algorithm.
const HEADER: &str = r#"{"alg":"HS256","typ":"JWT"}"#;

pub struct SigningKey(hmac::Key);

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
        Self(hmac::Key::new(hmac::HMAC_SHA256, secret))
    }

    pub(super) fn issue(&self, email: &str, session: &str, carrier: Carrier, now: Millis) -> String {
        let (iat, exp) = (now / 1000, (now + carrier.life()) / 1000);
        let claims = json!(Claims { sub: email.to_owned(), sid: session.to_owned(), carrier, iat, exp });
        let signed = format!("{}.{}", URL_SAFE_NO_PAD.encode(HEADER), URL_SAFE_NO_PAD.encode(claims.to_string()));
        format!("{signed}.{}", self.sign(&signed))
    }

    /// The session of a token that is ours, of this kind, and in date.
    pub(super) fn session_of(&self, token: &str, carrier: Carrier, now: Millis) -> Option<String> {
        let (signed, _) = token.rsplit_once('.').filter(|(signed, signature)| self.has_signed(signed, signature))?;
        let claims: Claims = serde_json::from_slice(&URL_SAFE_NO_PAD.decode(signed.split_once('.')?.1).ok()?).ok()?;
        (claims.carrier == carrier && now / 1000 < claims.exp).then_some(claims.sid)
    }

    /// A session's id has no dot, so this is never a token's signature.
    pub(super) fn csrf_token(&self, session: &str) -> String {
        self.sign(session)
    }

    pub(super) fn is_csrf_token(&self, session: &str, token: &str) -> bool {
        self.has_signed(session, token)
    }

    fn sign(&self, text: &str) -> String {
        URL_SAFE_NO_PAD.encode(hmac::sign(&self.0, text.as_bytes()))
    }

    fn has_signed(&self, text: &str, signature: &str) -> bool {
        URL_SAFE_NO_PAD.decode(signature).is_ok_and(|tag| hmac::verify(&self.0, text.as_bytes(), &tag).is_ok())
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
