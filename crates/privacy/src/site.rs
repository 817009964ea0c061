//! Sites as people type them, and what can be told from an address alone.

use protocol::Sources;
use std::fmt;
use url::{Host, Url};

/// A host with its subdomains, on one port if the user gave one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Site {
    host: String,
    port: Option<u16>,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("\"{0}\" is not a site such as example.com")]
pub struct BadSite(String);

impl Site {
    /// Accepts a scheme, capitals, `www.`, `*.`, a path, a port and an international name.
    pub fn parse(typed: &str) -> Result<Self, BadSite> {
        let bad = || BadSite(protocol::clip(typed, 80));
        let text = typed.trim();
        let text = match text.split_once("://") {
            Some((scheme, rest)) if !scheme.contains(['/', '?']) => rest,
            _ => text,
        };
        let text = text.trim_start_matches(['*', '.', '/']);
        let site = Url::parse(&format!("http://{text}")).ok().as_ref().and_then(Self::of).ok_or_else(bad)?;
        let is_host = site.host.chars().all(|c| c.is_ascii_alphanumeric() || "-._:[]".contains(c));
        if is_host { Ok(site) } else { Err(bad()) }
    }

    /// The site of a web address. Other kinds of address have none.
    pub fn of(url: &Url) -> Option<Self> {
        if url.scheme() == "blob" {
            return Self::of_address(url.path());
        }
        if !matches!(url.scheme(), "http" | "https") {
            return None;
        }
        let host = url.host_str()?.trim_end_matches('.');
        let host = host.strip_prefix("www.").filter(|rest| rest.contains('.')).unwrap_or(host);
        let port = url.port().filter(|port| ![80, 443].contains(port));
        (!host.is_empty()).then(|| Self { host: host.to_owned(), port })
    }

    pub fn of_address(address: &str) -> Option<Self> {
        Self::of(&Url::parse(address).ok()?)
    }

    /// Whether `other` is this site or lies under it.
    pub fn covers(&self, other: &Site) -> bool {
        let under = other.host.strip_suffix(&self.host).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'));
        under && self.port.is_none_or(|port| other.port == Some(port))
    }

    /// Of two sites that cover an address, the higher is the closer fit.
    pub(crate) fn precision(&self) -> (usize, bool) {
        (self.host.len(), self.port.is_some())
    }
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.port {
            Some(port) => write!(f, "{}:{port}", self.host),
            None => f.write_str(&self.host),
        }
    }
}

/// The label of a local file's page, which stays on the device.
pub const LOCAL_FILE: &str = "file://";
/// Its label once the user has attached it, or agreed that it may leave.
pub(crate) const SHARED_FILE: &str = "file://shared";

pub fn with_files_shared(sources: &Sources) -> Sources {
    let mut shared = Sources::default();
    sources.iter().for_each(|origin| shared.add(if origin == LOCAL_FILE { SHARED_FILE } else { origin }));
    shared
}

/// The source label for what is read at `address`. A blank page has none.
pub fn origin_of(address: &str) -> Option<String> {
    let url = Url::parse(address).ok()?;
    let origin = url.origin();
    match url.scheme() {
        "file" => Some(LOCAL_FILE.to_owned()),
        _ => origin.is_tuple().then(|| origin.ascii_serialization()),
    }
}

/// Whether the address is on this machine or a private network, as far as its spelling shows.
pub fn is_private(url: &Url) -> bool {
    let private_v4 = |ip: std::net::Ipv4Addr| {
        let [a, b, ..] = ip.octets();
        let carrier_grade = a == 100 && (64..128).contains(&b);
        ip.is_loopback() || ip.is_private() || ip.is_link_local() || a == 0 || carrier_grade
    };
    match url.host() {
        Some(Host::Ipv4(ip)) => private_v4(ip),
        Some(Host::Ipv6(ip)) => {
            ip.is_unique_local() || ip.is_unicast_link_local() || ip.to_ipv4().is_some_and(private_v4)
        }
        Some(Host::Domain(name)) => match name.trim_end_matches('.').rsplit_once('.') {
            Some((_, top)) => {
                ["localhost", "local", "internal", "lan", "home", "corp", "intranet", "arpa"].contains(&top)
            }
            None => true,
        },
        None => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sites_are_read_as_people_type_them() {
        for typed in [
            "example.com",
            " HTTPS://WWW.Example.COM/a?b=http://c ",
            "*.example.com",
            "*://*.example.com/*",
            "example.com.",
            "example.com:443",
        ] {
            assert_eq!(Site::parse(typed).unwrap().to_string(), "example.com", "{typed}");
        }
        assert_eq!(Site::parse("Bücher.de").unwrap().to_string(), "xn--bcher-kva.de");
        assert_eq!(Site::parse("localhost:3000/app").unwrap().to_string(), "localhost:3000");
        for typed in ["", "*", "two words", "a.com,b.com", "ex*mple.com", "https://"] {
            assert!(Site::parse(typed).is_err(), "{typed}");
        }
    }

    #[test]
    fn a_site_covers_its_subdomains_and_no_look_alike() {
        let covers = |site, address| Site::parse(site).unwrap().covers(&Site::of_address(address).unwrap());
        assert!(covers("bank.com", "https://login.bank.com.:8443/x"));
        assert!(covers("bank.com", "blob:https://bank.com/1234"));
        assert!(!covers("bank.com", "https://notbank.com"));
        assert!(!covers("bank.com", "https://bank.com.evil.net"));
        assert!(!covers("bank.com", "https://bank.com@evil.net"));
        assert!(!covers("localhost:3000", "http://localhost:4000"));
    }

    #[test]
    fn private_addresses_are_known_in_any_spelling() {
        let private = |host| is_private(&Url::parse(&format!("http://{host}/")).unwrap());
        for host in [
            "localhost",
            "a.localhost.",
            "127.1",
            "0x7f000001",
            "2130706433",
            "10.0.0.1",
            "172.16.0.1",
            "192.168.1.1",
            "169.254.0.1",
            "0.0.0.0",
            "[::1]",
            "[::ffff:10.0.0.1]",
            "[fd00::1]",
            "router",
            "nas.local",
        ] {
            assert!(private(host), "{host}");
        }
        for host in ["example.com", "172.32.0.1", "[2001:db8::1]", "localhost.example.com"] {
            assert!(!private(host), "{host}");
        }
    }
}
