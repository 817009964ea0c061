//! The address of the user's own server, as people type it.

use protocol::ServerError;
use url::Url;

/// The only hosts that plain HTTP may go to. The manifest's `connect-src` names them too, and cannot name `[::1]`.
const LOOPBACK: [&str; 2] = ["localhost", "127.0.0.1"];

/// The origin of `typed`, which may have capitals and a path, and may lack its scheme.
pub fn server_origin(typed: &str) -> Result<String, ServerError> {
    let typed = typed.trim();
    let is_loopback = |url: &Url| url.host_str().is_some_and(|host| LOOPBACK.contains(&host));
    let has_scheme = typed.split_once("://").is_some_and(|(scheme, _)| !scheme.contains(['/', '?']));
    let url = match Url::parse(&format!("http://{typed}")) {
        _ if has_scheme => Url::parse(typed),
        Ok(url) if is_loopback(&url) => Ok(url),
        _ => Url::parse(&format!("https://{typed}")),
    };
    // An address with a user's name in it is most likely an email address in the wrong field.
    let url = url.ok().filter(|url| url.username().is_empty() && url.password().is_none());
    let url = url.ok_or(ServerError::BadAddress)?;
    match url.scheme() {
        "http" if !is_loopback(&url) => Err(ServerError::Unencrypted),
        "http" | "https" => Ok(url.origin().ascii_serialization()),
        _ => Err(ServerError::BadAddress),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_servers_address_is_read_as_people_type_it_and_is_plain_http_only_on_loopback() {
        for (typed, origin) in [
            (" Shannon.Example.COM ", "https://shannon.example.com"),
            ("HTTPS://example.com:443/login?next=http://a", "https://example.com"),
            ("example.com:8443/?next=http://a", "https://example.com:8443"),
            ("localhost:5000", "http://localhost:5000"),
            ("http://127.0.0.1:5000/", "http://127.0.0.1:5000"),
            ("https://localhost", "https://localhost"),
        ] {
            assert_eq!(server_origin(typed).as_deref(), Ok(origin), "{typed}");
        }
        for typed in ["http://example.com", "http://nas.local:5000", "http://localhost.example.com"] {
            assert_eq!(server_origin(typed), Err(ServerError::Unencrypted), "{typed}");
        }
        for typed in ["", "two words", "ada@example.com", "http://localhost@example.com", "ftp://example.com"] {
            assert_eq!(server_origin(typed), Err(ServerError::BadAddress), "{typed}");
        }
    }
}
