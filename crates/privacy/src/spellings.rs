//! Finds a known value in text, in the encodings that pages and addresses use.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use text::words::is_unspaced;

/// A shorter value would match ordinary text all over a page, and so give itself away.
const MIN_CHARS: usize = 3;
/// A shorter piece of base64 or hexadecimal turns up by chance.
const MIN_ENCODED_BYTES: usize = 7;
/// A start of the value that ends in "…" counts from this length.
const MIN_CUT_CHARS: usize = 4;
/// The longest spelling of a character: four bytes, each escaped twice.
const MAX_CHAR_BYTES: usize = 20;

/// One value, ready to be looked for.
#[derive(Clone)]
pub struct Spellings {
    value: String,
    is_number: bool,
    /// It could be part of another word, so it counts only where it stands alone.
    is_word: bool,
    /// The value in base64 at each alignment, and in hexadecimal.
    encoded: Vec<String>,
}

impl Spellings {
    pub fn of(value: &str) -> Option<Self> {
        let is_number = value.bytes().all(|byte| b"0123456789 -".contains(&byte));
        let tidied = match is_number {
            true => value.replace([' ', '-'], ""),
            false => value.split_whitespace().collect::<Vec<_>>().join(" "),
        };
        let is_word = is_number || !crate::written::is_distinct(&tidied);
        let is_long_enough = tidied.chars().count() >= MIN_CHARS;
        is_long_enough.then(|| Self { value: tidied, is_number, is_word, encoded: encoded(value.as_bytes()) })
    }

    /// The forms that a page may show as they are.
    pub fn literal(&self) -> Vec<String> {
        let escaped: String = url::form_urlencoded::byte_serialize(self.value.as_bytes()).collect();
        [self.value.clone(), escaped.replace('+', "%20"), escaped].into_iter().chain(self.encoded.clone()).collect()
    }

    /// No spelling without extra white space is longer.
    pub fn max_bytes(&self) -> usize {
        self.value.chars().map(|c| if c.is_ascii_alphanumeric() { 3 } else { MAX_CHAR_BYTES }).sum()
    }

    pub fn replace(&self, text: &mut String, replacement: &str) {
        let first = self.value.chars().next().unwrap_or_default();
        let mut at = 0;
        while let Some(skipped) = text[at..].find([first, '%', '&', '\\']) {
            at += skipped;
            match self.length_at(text, at) {
                Some(length) => {
                    text.replace_range(at..at + length, replacement);
                    at += replacement.len();
                }
                None => at = text.ceil_char_boundary(at + 1),
            }
        }
        for form in self.encoded.iter().filter(|form| text.contains(*form)).collect::<Vec<_>>() {
            *text = text.replace(form, replacement);
        }
    }

    fn length_at(&self, text: &str, start: usize) -> Option<usize> {
        let (before, mut rest) = text.split_at(start);
        for (matched, c) in self.value.chars().enumerate() {
            if matched >= MIN_CUT_CHARS && rest == "…" {
                rest = "";
                break;
            }
            if self.is_number && matched > 0 && self.value.len() >= 6 {
                rest = after(' ', rest).or_else(|| rest.strip_prefix('-')).unwrap_or(rest);
            }
            rest = after(c, rest)?;
        }
        let is_in_word = |c: char| c.is_alphanumeric() && !is_unspaced(c);
        let follows_escape = matches!(before.as_bytes(), [.., b'%', _, _] | [.., b'\\', _]);
        let is_inside = (before.ends_with(is_in_word) && !follows_escape) || rest.starts_with(is_in_word);
        let is_placeholder = before.ends_with("{{") && rest.starts_with("}}");
        (!(is_placeholder || (self.is_word && is_inside))).then_some(text.len() - start - rest.len())
    }
}

/// What follows `c`, if `text` starts with it in any spelling. Escapes go first, as `&amp;` starts with `&`.
fn after(c: char, text: &str) -> Option<&str> {
    if text.starts_with(['%', '&', '\\']) {
        let bytes = |prefix: &str| c.to_string().bytes().map(|byte| format!("{prefix}{byte:02x}")).collect::<String>();
        let units = c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect::<String>();
        let code = u32::from(c);
        let named = [('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&quot;"), ('\'', "&apos;"), (' ', "&nbsp;")];
        let named = named.iter().filter(|(own, _)| *own == c).map(|(_, name)| (*name).to_owned());
        let entities = [format!("&#{code};"), format!("&#{code:03};"), format!("&#x{code:x};")];
        let escapes = [bytes("%25"), bytes("%"), bytes("\\x"), units].into_iter().chain(entities).chain(named);
        let mut escapes = escapes.chain(c.is_ascii_punctuation().then(|| format!("\\{c}")));
        let starts = |escape: &String| text.get(..escape.len()).is_some_and(|start| start.eq_ignore_ascii_case(escape));
        if let Some(escape) = escapes.find(starts) {
            return Some(&text[escape.len()..]);
        }
    }
    match c {
        ' ' if text.starts_with(char::is_whitespace) => Some(text.trim_start()),
        ' ' => text.strip_prefix('+'),
        _ => text.strip_prefix(c),
    }
}

/// The longest first.
fn encoded(bytes: &[u8]) -> Vec<String> {
    let hex: String = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
    let mut forms = vec![hex.to_uppercase(), hex];
    for engine in [STANDARD_NO_PAD, URL_SAFE_NO_PAD] {
        forms.push(engine.encode(bytes));
        // Within a longer text, the characters at either end also depend on the neighbours.
        for shift in 0..3 {
            let shifted = engine.encode([&[0; 2][..shift], bytes].concat());
            forms.extend(shifted.get((shift * 8).div_ceil(6)..(shift + bytes.len()) * 8 / 6).map(str::to_owned));
        }
    }
    forms.retain(|form| form.len() >= MIN_ENCODED_BYTES);
    forms.sort_by(|a, b| b.len().cmp(&a.len()).then(a.cmp(b)));
    forms.dedup();
    forms
}
