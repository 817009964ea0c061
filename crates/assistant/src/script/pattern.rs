//! Where a script applies. Chrome does the matching on load, so this reads a pattern as Chrome will.

use privacy::Site;
use protocol::{PageScript, Rule, SiteRule};
use std::fmt;
use url::{Host, Url};

const MAX_PATTERN_BYTES: usize = 1_000;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Pattern {
    /// One of Chrome's match patterns. `host` may be `*` or begin with `*.`, and no `port` means any.
    Match { scheme: String, host: String, port: Option<u16>, path: String },
    /// A whole address in which `*` stands for any text, as in `@include`.
    Glob(String),
}

impl Pattern {
    /// Also takes a bare site, and an address with no path.
    pub fn parse(typed: &str) -> Option<Self> {
        let text = typed.trim();
        let text = if text == "<all_urls>" { "*://*/*" } else { text };
        // A slash in front marks a regular expression.
        if text.len() > MAX_PATTERN_BYTES || text.starts_with('/') || text.contains(char::is_whitespace) {
            return None;
        }
        let is_glob = text.is_ascii() && (text.contains('*') || (text.contains('#') && text.contains("://")));
        Self::parse_match(text).or_else(|| is_glob.then(|| Self::Glob(text.to_owned())))
    }

    fn parse_match(text: &str) -> Option<Self> {
        let (scheme, rest) = text.split_once("://").unwrap_or(("", text));
        let scheme = scheme.to_ascii_lowercase();
        let (authority, path) = rest.find('/').map_or((rest, "/*"), |slash| rest.split_at(slash));
        let (host, port) = match authority.rsplit_once(':').filter(|_| !authority.ends_with(']')) {
            Some((host, "*")) => (host, None),
            Some((host, port)) => (host, Some(port.parse().ok()?)),
            None => (authority, None),
        };
        let host = match (scheme.as_str(), host) {
            ("file", "") => String::new(),
            ("*" | "http" | "https", "*") => host.to_owned(),
            ("" | "*" | "http" | "https", _) => {
                let name = host.strip_prefix("*.").unwrap_or(host);
                let parsed = Host::parse(name.trim_end_matches('.')).ok().filter(|_| !name.contains('*'))?;
                // A bare site has its subdomains with it, as in a site rule.
                let is_wide = (name != host || scheme.is_empty()) && matches!(parsed, Host::Domain(_));
                format!("{}{parsed}", if is_wide { "*." } else { "" })
            }
            _ => return None,
        };
        let url = Url::parse(&format!("http://host{path}")).ok().filter(|url| url.fragment().is_none())?;
        let scheme = if scheme.is_empty() { "*".to_owned() } else { scheme };
        Some(Self::Match { scheme, host, port, path: path_of(&url).to_owned() })
    }

    fn fits(&self, url: &Url) -> bool {
        match self {
            Self::Glob(glob) => fits_glob(glob, url.as_str()),
            Self::Match { scheme, host, port, path } => {
                let name = url.host_str().unwrap_or_default().trim_end_matches('.');
                (scheme == url.scheme() || (scheme == "*" && url.scheme() != "file"))
                    && (fits_glob(host, name) || host.strip_prefix("*.") == Some(name))
                    && port.is_none_or(|port| url.port_or_known_default() == Some(port))
                    && (fits_glob(path, path_of(url)) || path.strip_suffix("/*") == Some(path_of(url)))
            }
        }
    }

    /// The same in the forms that Chrome takes.
    pub fn for_chrome(&self) -> Vec<String> {
        match self {
            // Chrome's `?` is a wildcard, and Greasemonkey's is not.
            Self::Glob(glob) => vec![glob.replace('\\', "\\\\").replace('?', "\\?")],
            // Chrome takes a port only after a named scheme.
            Self::Match { scheme, port: Some(_), .. } if scheme == "*" => {
                ["http", "https"].map(|scheme| self.to_string().replacen('*', scheme, 1)).into()
            }
            Self::Match { .. } => vec![self.to_string()],
        }
    }

    pub fn is_glob(&self) -> bool {
        matches!(self, Self::Glob(_))
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Glob(glob) => f.write_str(glob),
            Self::Match { scheme, host, port: Some(port), path } => write!(f, "{scheme}://{host}:{port}{path}"),
            Self::Match { scheme, host, port: None, path } => write!(f, "{scheme}://{host}{path}"),
        }
    }
}

/// Whether the script's own patterns fit the address, be it on or off.
pub fn applies(script: &PageScript, address: &str) -> bool {
    let Some(url) = Url::parse(address).ok().filter(|url| matches!(url.scheme(), "http" | "https" | "file")) else {
        return false;
    };
    let any_fits = |texts: &[String]| texts.iter().filter_map(|text| Pattern::parse(text)).any(|one| one.fits(&url));
    any_fits(&script.matches) && !any_fits(&script.excludes)
}

/// The sites where no script runs. A closer rule does not lift a block here, since Chrome's exclusions can have no
/// exceptions.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct BlockedSites(Vec<Site>);

impl BlockedSites {
    pub fn new(rules: &[SiteRule]) -> Self {
        let blocks = rules.iter().filter(|rule| rule.rule == Rule::Block);
        Self(blocks.filter_map(|rule| Site::parse(&rule.site).ok()).collect())
    }

    pub fn covers(&self, address: &str) -> bool {
        Site::of_address(address).is_some_and(|site| self.0.iter().any(|barred| barred.covers(&site)))
    }

    pub(super) fn patterns(&self) -> Vec<String> {
        self.0.iter().map(Site::to_string).collect()
    }
}

fn path_of(url: &Url) -> &str {
    &url[url::Position::BeforePath..url::Position::AfterQuery]
}

fn fits_glob(glob: &str, text: &str) -> bool {
    let mut pieces = glob.split('*');
    let Some(rest) = pieces.next().and_then(|first| text.strip_prefix(first)) else { return false };
    let Some(last) = pieces.next_back() else { return rest.is_empty() };
    let rest = pieces.try_fold(rest, |rest, piece| rest.split_once(piece).map(|(_, after)| after));
    rest.is_some_and(|rest| rest.ends_with(last))
}
