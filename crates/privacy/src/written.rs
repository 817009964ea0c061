//! Passwords, card numbers and codes in what a person writes, found by the words around them.

use crate::numbers;
use serde::{Deserialize, Serialize};
use std::ops::Range;
use text::words::{fold, is_in, is_unspaced};

pub const MASK: &str = "••••••";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Password,
    Pin,
    Card,
    Cvc,
    Code,
}

/// All lists are written as [`fold`] leaves them. A cue of several words is joined by `+`.
const CUES: [(Kind, &str); 4] = [
    (
        Kind::Password,
        "password password's pasword passphrase passcode passwd pwd pw pass contrasena clave passwort kennwort mot+de+passe mdp senha \
         wachtwoord haslo пароль паролем パスワード 密码 密碼 비밀번호",
    ),
    (
        Kind::Cvc,
        "cvc cvv cvc2 cvv2 csc security+code digits+on+the+back digits+on+the+front codigo+de+seguridad codigo+de+seguranca prufnummer prufziffer cryptogramme セキュリティコード 安全码",
    ),
    (Kind::Pin, "pin geheimzahl pincode пин 暗証番号"),
    (
        Kind::Code,
        "otp totp 2fa mfa tan code codigo codice код bestatigungscode sicherheitscode verificatiecode 確認コード \
         認証コード 認証番号 ワンタイム 验证码",
    ),
];
/// These make a "code" a one-time code.
const ONE_TIME: &str = "verification verify security authenticator authentication auth sms text texted one-time 2fa mfa \
    otp two-factor two-step login sign-in backup recovery confirmation verificacion verificacao verifica смс \
    подтверждения";
const OTHER_CODES: &str = "promo coupon discount voucher gift referral zip postal post postale area product error sort \
    tracking booking item status country tax promocional descuento pin";
const IS: &str = "is are it's its was be being es ist lautet est c'est e é это : = ： -> → - — – は 是 为 는 은";
const BECOMES: &str = "to as with of from a por auf zu von en par de para in naar на を 改为 改成 设为";
const TO: &str = "to a por auf zu en par para in naar на";
/// Words after which the value may still come, as in "the password for the router is".
const ASIDES: &str = "for on at of in from field box that which para fur pour per voor для от code number they i";
const CHANGES: &str = "change set reset update make cambia cambiar andere andern setze changer mude altere wijzig \
    verander смени измени поменяи";
const SIGN_INS: &str = "login log-in log sign signin sign-in credentials creds username user register sesion anmelden \
    melde connecte-toi connexion entre accedi inloggen воиди логин ログイン 登录";
const BEFORE_NAMES: &str = "as user username name login account id named called network for on to of in at order code \
    como als usuario benutzer utilisateur utente логин логином email e-mail repo branch file ticket";
const AND: &str = "and then but so please y und et e en и dann puis";
const ORDINARY: &str = "wrong right correct incorrect invalid valid strong weak safe secure unsafe long short empty \
    blank old new same default random something anything nothing it this that me mine there here not no yes ok okay \
    done skip cancel stop none unknown hidden visible shown due reset field box page link manager policy form settings \
    option again first later too now please login what one below above instead hint change recovery protection sent \
    set gone lost forgotten myself yourself manually optional mandatory necessary falsch abgelaufen incorrecta";
const QUOTES: [(char, char); 9] =
    [('"', '"'), ('\'', '\''), ('`', '`'), ('“', '”'), ('‘', '’'), ('„', '“'), ('«', '»'), ('「', '」'), ('『', '』')];
const MAX_WORDS_BETWEEN: usize = 8;
const MAX_QUOTED_BYTES: usize = 200;

/// Each private value in `text`, in order.
pub fn find(text: &str) -> Vec<(Range<usize>, Kind)> {
    let cards = numbers::find(text).into_iter().filter(|(_, kind)| *kind == numbers::Kind::Card);
    let mut found: Vec<_> = cards.map(|(range, _)| (range, Kind::Card)).collect();
    let sentence = Sentence::new(text);
    let mut has_password_cue = false;
    for at in 0..sentence.words.len() {
        let Some((kind, after)) = sentence.cue_at(at) else { continue };
        has_password_cue |= kind == Kind::Password && sentence.words[at].folded != "pass";
        let values = sentence.values_after(at, after, kind);
        let values = if values.is_empty() { Vec::from_iter(sentence.value_before(at, kind)) } else { values };
        found.extend(values.into_iter().map(|range| (range, kind)));
    }
    found.extend(sentence.words.iter().filter_map(password_in_address).map(|range| (range, Kind::Password)));
    found.extend(sentence.uncued_passwords(has_password_cue).into_iter().map(|range| (range, Kind::Password)));
    // A value is as private where it is repeated.
    for (range, kind) in found.clone().into_iter().filter(|(range, _)| is_distinct(&text[range.clone()])) {
        let repeats = sentence.words.iter().filter(|word| word.text == &text[range.clone()]);
        found.extend(repeats.map(|word| (word.range.clone(), kind)));
    }
    without_overlaps(found)
}

/// Like [`find`], with values that are `known` to be private.
pub fn find_with(text: &str, known: &[(String, Kind)]) -> Vec<(Range<usize>, Kind)> {
    let mut found = Vec::new();
    for (value, kind) in known.iter().filter(|(value, _)| !value.trim().is_empty()) {
        let is_whole = |range: &Range<usize>| {
            let is_word = |c: char| c.is_alphanumeric() && !is_unspaced(c);
            !text[..range.start].ends_with(is_word) && !text[range.end..].starts_with(is_word)
        };
        let places = text.match_indices(value.as_str()).map(|(at, _)| at..at + value.len());
        found.extend(places.filter(|range| is_distinct(value) || is_whole(range)).map(|range| (range, *kind)));
    }
    found.extend(find(text));
    without_overlaps(found)
}

/// In order. Of two that overlap, the one that starts first stays, or else the longer.
fn without_overlaps(mut found: Vec<(Range<usize>, Kind)>) -> Vec<(Range<usize>, Kind)> {
    found.sort_by_key(|(range, _)| (range.start, usize::MAX - range.end));
    found.dedup_by(|(later, _), (earlier, _)| later.start < earlier.end);
    found
}

/// Like [`find`], for the reply to a question, which may be the bare value that was asked for.
pub fn find_in_reply(question: &str, reply: &str) -> Vec<(Range<usize>, Kind)> {
    let (found, asked, said) = (find(reply), Sentence::new(question), Sentence::new(reply));
    let kind = (0..asked.words.len()).find_map(|at| asked.cue_at(at)).map(|(kind, _)| kind);
    let Some(kind) = kind.filter(|_| found.is_empty() && !asked.says("which who whose")) else { return found };
    let value = match (kind, &said.words[..]) {
        (Kind::Password, [word]) if !is_in(ORDINARY, &word.folded) => {
            // With nothing else in the reply, a full stop or a bracket is part of the password.
            let start = reply.len() - reply.trim_start().len();
            Some(if word.is_quoted { word.range.clone() } else { start..reply.trim_end().len() })
        }
        (Kind::Password, [_, word]) if asked.says(SIGN_INS) && !is_in(ORDINARY, &word.folded) => {
            Some(word.range.clone())
        }
        (Kind::Password, words) => words.iter().rfind(|word| looks_secret(word.text)).map(|word| word.range.clone()),
        _ => (0..said.words.len()).find_map(|at| said.code_at(at, kind)),
    };
    Vec::from_iter(value.map(|range| (range, kind)))
}

pub fn masked(text: &str) -> String {
    let mut masked = text.to_owned();
    find(text).into_iter().rev().for_each(|(range, _)| masked.replace_range(range, MASK));
    masked
}

/// The kind of value that a field or column with this label holds.
pub fn kind_of_label(label: &str) -> Option<Kind> {
    let label = label.replace('_', " ");
    let label = Sentence::new(&label);
    let is_telling = |at: &usize| match label.words[*at].folded.as_str() {
        "pass" | "clave" => label.words.len() == 1,
        "code" | "codigo" | "codice" | "код" => label.says(ONE_TIME),
        "pin" => !label.says("code"),
        _ => true,
    };
    (0..label.words.len()).filter(is_telling).find_map(|at| label.cue_at(at)).map(|(kind, _)| kind)
}

/// Whether a value is unlike any word or small number, so that it can be replaced wherever it stands.
pub fn is_distinct(value: &str) -> bool {
    value.chars().count() >= 6 && !value.chars().all(char::is_alphabetic)
}

struct Word<'a> {
    text: &'a str,
    folded: String,
    range: Range<usize>,
    is_quoted: bool,
    /// Punctuation, a line break or the end follows.
    ends_clause: bool,
}

struct Sentence<'a> {
    words: Vec<Word<'a>>,
}

impl<'a> Sentence<'a> {
    fn new(text: &'a str) -> Self {
        let (mut words, mut at) = (Vec::<Word<'a>>::new(), 0);
        while let Some(c) = text[at..].chars().next() {
            let rest = &text[at..];
            if c.is_whitespace() || "(,;、。，（）".contains(c) {
                words.last_mut().into_iter().for_each(|last| last.ends_clause |= c != ' ');
                at += c.len_utf8();
                continue;
            }
            let quoted = quoted_length(rest).map(|(inner, length)| (inner, length, true));
            let (inner, length, is_quoted) = quoted.unwrap_or_else(|| {
                let (kept, length) = word_length(rest);
                (0..kept, length, false)
            });
            let (word, range) = (&rest[inner.clone()], at + inner.start..at + inner.end);
            let ends_clause = (!is_quoted && inner.end < length) || at + length == text.len();
            match word.is_empty() {
                true => words.last_mut().into_iter().for_each(|last| last.ends_clause = true),
                false => words.push(Word { text: word, folded: fold(word), range, is_quoted, ends_clause }),
            }
            at += length;
        }
        Self { words }
    }

    fn says(&self, list: &str) -> bool {
        self.words.iter().any(|word| word.is_in(list))
    }

    fn is(&self, at: usize, list: &str) -> bool {
        self.words.get(at).is_some_and(|word| word.is_in(list))
    }

    /// The kind that the words at `at` announce, and the index of the word after them.
    fn cue_at(&self, at: usize) -> Option<(Kind, usize)> {
        let is_part = |(offset, part): (usize, &str)| {
            self.words.get(at + offset).is_some_and(|word| {
                // As in "Wi-Fi-Passwort", or a field's name in quotation marks.
                let last = word.folded.trim_end_matches(['!', '?']).rsplit(['-', ' ']).next().unwrap_or_default();
                last == part || (part.starts_with(is_unspaced) && word.folded.contains(part))
            })
        };
        CUES.iter().find_map(|(kind, cues)| {
            let cue = cues.split(' ').find(|cue| cue.split('+').enumerate().all(is_part))?;
            Some((*kind, at + cue.split('+').count()))
        })
    }

    fn values_after(&self, cue: usize, first: usize, kind: Kind) -> Vec<Range<usize>> {
        let (mut link, mut is_aside) = ("", false);
        // An unspaced script joins the particle to the cue.
        if self.words[cue].text.starts_with(is_unspaced) && !self.words[cue].ends_clause {
            link = ":";
        } else if self.words[cue].folded.ends_with("'s") {
            link = "is";
        }
        for (at, word) in self.words.iter().enumerate().skip(first).take(MAX_WORDS_BETWEEN) {
            let goes_on = is_in(IS, link) || is_in(IS, &word.folded) || word.is_in("it which in");
            if self.words[at - 1].ends_clause && !goes_on {
                break;
            }
            if !word.is_quoted && (word.is_in(IS) || word.is_in(BECOMES)) {
                (link, is_aside) = (&word.folded, is_aside || word.is_in(ASIDES));
                continue;
            }
            // In "the name and password are X and Y", it is the second.
            if link == "are" && self.is(cue.wrapping_sub(1), "and") && self.is(at + 1, "and") {
                return Vec::from_iter(self.value_at(cue, at + 2, kind, link));
            }
            if word.is_in("now still just actually currently") && !link.is_empty() {
                continue;
            }
            if let Some(value) = self.value_at(cue, at, kind, link).filter(|_| at == first || !link.is_empty()) {
                // As in "from X to Y", and "it is X, and the new one is Y".
                let is_new = |next: &usize| match next - at {
                    2 => is_in("from von de", link) && self.is(at + 1, TO),
                    _ => (at..*next).any(|at| self.is(at, "new")) && self.is(next - 1, "is be to"),
                };
                let new = (at + 2..at + 12).filter(is_new).find_map(|next| self.value_at(cue, next, kind, "to"));
                return [value].into_iter().chain(new).collect();
            }
            is_aside |= word.is_in(ASIDES) || word.is_in("should will must it") || kind != Kind::Password;
            if !is_aside {
                break;
            }
            link = "";
        }
        Vec::new()
    }

    /// `link` is the word that joins it to the cue, if any.
    fn value_at(&self, cue: usize, at: usize, kind: Kind, link: &str) -> Option<Range<usize>> {
        let word = self.words.get(at).filter(|word| !is_placeholder(word.text))?;
        if kind != Kind::Password {
            let code = self.code_at(at, kind)?;
            let is_linked = link.is_empty() || is_in(IS, link) || is_in("as with", link) || self.says(CHANGES);
            return (is_linked && (kind == Kind::Cvc || self.is_private_code(cue, code.len(), link))).then_some(code);
        }
        let is_vague = self.is(cue, "pass clave") && !self.says(SIGN_INS) && !self.is(cue.wrapping_sub(1), "mi");
        let is_assigned = is_in(IS, link) || (!link.is_empty() && self.says(CHANGES) && is_in(TO, link));
        let is_bare = link.is_empty();
        if is_vague || self.cue_at(at).is_some_and(|_| word.is_quoted && !is_assigned) {
            return None;
        }
        if (word.is_quoted && (is_assigned || is_bare || is_in("as with", link)))
            || (looks_secret(word.text) && !is_in("of in de a", link))
            || (looks_secret(word.text) && is_assigned)
        {
            return Some(word.range.clone());
        }
        let ends = |at: usize| self.words[at].ends_clause || self.is(at + 1, AND);
        if self.is(cue, "passphrase") && (is_assigned || is_bare) {
            let last = (at..self.words.len()).find(|at| ends(*at)).filter(|last| *last >= at + 2);
            if let Some(last) = last.filter(|_| !word.is_in(ASIDES) && !word.is_in("the a my too not and or")) {
                return Some(word.range.start..self.words[last].range.end);
            }
        }
        let is_labelled = is_in(": = ：", link);
        let is_participle = word.folded.ends_with("ed") || word.folded.ends_with("ing");
        let is_plain = word.text.chars().all(|c| c.is_alphanumeric() && !is_unspaced(c)) && word.text.len() >= 3;
        let is_value = is_plain && !word.is_in(ORDINARY) && !word.is_in(AND) && (is_labelled || !is_participle);
        let is_announced = is_assigned || (is_bare && (self.says(SIGN_INS) || self.says(CHANGES)));
        (is_value && is_announced && ends(at)).then(|| word.range.clone())
    }

    /// Digits, perhaps in two groups, or for a one-time code also letters and digits.
    fn code_at(&self, at: usize, kind: Kind) -> Option<Range<usize>> {
        let word = &self.words[at];
        let is_digits = |word: &Word<'_>| word.text.chars().all(|c| c.is_ascii_digit() || "- ".contains(c));
        let second = self.words.get(at + 1).filter(|next| {
            kind == Kind::Code
                && !word.ends_clause
                && is_digits(word)
                && is_digits(next)
                && next.text.len() == word.text.len()
        });
        let text = word.text.trim_start_matches('#').trim_end_matches(['!', '?']);
        let start = word.range.start + usize::from(word.text.starts_with('#'));
        let end = second.map_or(start + text.len(), |second| second.range.end);
        let digits = text.bytes().filter(u8::is_ascii_digit).count() * (1 + usize::from(second.is_some()));
        let fits = match kind {
            Kind::Code => (digits >= 4 || (digits >= 2 && text.len() >= 6)) && text.len() <= 20,
            _ => digits == text.len() && (3..=8).contains(&digits),
        };
        (fits && text.chars().all(|c| c.is_ascii_alphanumeric() || "- ".contains(c))).then_some(start..end)
    }

    fn is_private_code(&self, cue: usize, length: usize, link: &str) -> bool {
        let is_near = |list: &str| (cue.saturating_sub(2)..cue + 6).any(|at| at != cue && self.is(at, list));
        match self.words[cue].folded.as_str() {
            "code" | "codigo" | "codice" | "код"
                if self.is(cue.wrapping_sub(1), OTHER_CODES) || self.is(cue + 1, OTHER_CODES) =>
            {
                false
            }
            "code" if self.is(cue.wrapping_sub(2), "booking order") => false,
            "code" | "codigo" | "codice" | "код" => {
                let is_bare = cue == 0 || self.is(cue - 1, "the my with enter and el");
                is_near(ONE_TIME)
                    || ((6..=7).contains(&length)
                        && is_bare
                        && (self.says(SIGN_INS) || self.says(ONE_TIME) || is_in(IS, link)))
            }
            // A PIN code is an Indian postcode, and to pin is a verb.
            "pin" if self.is(cue + 1, "code") => length != 6,
            "pin" => {
                self.words[cue].text == "PIN" || !link.is_empty() || self.is(cue.wrapping_sub(1), "my with the and")
            }
            "tan" => self.words[cue].text == "TAN",
            _ => true,
        }
    }

    /// As in "use X as the password" and "X is my PIN".
    fn value_before(&self, cue: usize, kind: Kind) -> Option<Range<usize>> {
        let article = (cue.saturating_sub(3)..cue).rfind(|at| self.is(*at, "the my a la mi mein le mon"));
        let link = article
            .unwrap_or(cue)
            .checked_sub(1)
            .filter(|at| self.is(*at, "as is that's for into in como als comme"))?;
        let at = link.checked_sub(1)?;
        let word = &self.words[at];
        if kind != Kind::Password {
            return self.code_at(at, kind).filter(|code| self.is_private_code(cue, code.len(), "is"));
        }
        let is_given = word.is_quoted
            || looks_secret(word.text)
            || (self.is(at.wrapping_sub(1), "use and type enter") && self.is(link, "as into"));
        let is_value = !is_placeholder(word.text) && !word.is_in(ORDINARY) && self.cue_at(at).is_none();
        (is_given
            && is_value
            && !self.is(cue, "pass clave")
            && (!self.is(link, "for in") || self.is(at.wrapping_sub(1), "use type enter put and")))
        .then(|| word.range.clone())
    }

    /// Passwords that no cue stands beside: "log in as ada / X", "ada:X", or "the old one is X".
    fn uncued_passwords(&self, has_cue: bool) -> Vec<Range<usize>> {
        let Some(start) = self.words.iter().position(|word| has_cue || word.is_in(SIGN_INS)) else { return Vec::new() };
        let is_strong = |text: &str| {
            looks_secret(text)
                && text.len() >= 6
                && text.contains(|c: char| c.is_lowercase())
                && text.contains(|c: char| c.is_ascii_digit() || "!@#$%&*".contains(c))
        };
        let password = |at: usize| {
            let word = &self.words[at];
            let is_after_name = at >= 2
                && (self.is(at - 2, "as with using : is are user username login")
                    || self.words[at - 2].text.contains('@'));
            let follows_opening = self.is(at - 1, "as with using : is are credentials creds login");
            let pair = word.text.split_once([':', '/']).filter(|_| follows_opening && !word.text.contains("//"));
            if let Some((_, value)) = pair.filter(|(_, value)| is_strong(value)) {
                return Some(word.range.end - value.len()..word.range.end);
            }
            let is_second = match self.words[at - 1].folded.as_str() {
                "/" | "|" => {
                    at >= 3
                        && !word.is_in(ORDINARY)
                        && (is_strong(word.text) || self.is(at - 3, "as with using : is are login"))
                }
                "and" | "with" | "using" => {
                    is_strong(word.text)
                        && at >= 3
                        && (self.is(at - 3, "as with using") || self.words[at - 2].text.contains('@'))
                }
                _ => {
                    is_strong(word.text)
                        && is_after_name
                        && !self.is(at - 1, BEFORE_NAMES)
                        && (self.words[at - 1].text.contains('@') || self.words[at - 1].ends_clause)
                }
            };
            // A user name seldom has a symbol, or capitals and digits together.
            let is_mixed = word.text.contains(char::is_uppercase) && word.text.contains(|c: char| c.is_ascii_digit());
            let is_another = has_cue
                && is_strong(word.text)
                && (is_mixed || word.text.trim_end_matches('!').contains(['!', '#', '$', '%', '&', '*']))
                && !word.text.contains('=')
                && (!self.is(at - 1, BEFORE_NAMES) || self.is(at - 1, "to"))
                && !self.is(at.wrapping_sub(2), "user username name login");
            (is_second || is_another).then(|| word.range.clone())
        };
        (start + 1..self.words.len()).filter_map(password).collect()
    }
}

impl Word<'_> {
    fn is_in(&self, list: &str) -> bool {
        let holds = |listed: &str| listed.starts_with(is_unspaced) && self.folded.contains(listed);
        is_in(list, &self.folded) || (self.text.starts_with(is_unspaced) && list.split(' ').any(holds))
    }
}

/// The password of an address such as `https://ada:X@example.com`.
fn password_in_address(word: &Word<'_>) -> Option<Range<usize>> {
    let (scheme, rest) = word.text.split_once("://")?;
    let (user, password) = rest.split('/').next()?.rsplit_once('@')?.0.split_once(':')?;
    let start = word.range.start + scheme.len() + "://".len() + user.len() + 1;
    (!password.is_empty() && !is_placeholder(password)).then(|| start..start + password.len())
}

fn is_placeholder(text: &str) -> bool {
    text.contains("{{") || text.contains('•')
}

/// Whether a word is no ordinary word, address or small number.
fn looks_secret(text: &str) -> bool {
    let text = text.trim_end_matches('!');
    let ends_as_host = text.rsplit_once('.').is_some_and(|(_, end)| {
        let end = end.split('/').next().unwrap_or_default();
        (2..=7).contains(&end.len()) && end.bytes().all(|byte| byte.is_ascii_lowercase())
    });
    let is_odd = |(at, c): (usize, char)| {
        c.is_ascii_digit()
            || (c.is_ascii_punctuation() && !"-'/".contains(c))
            || (at > 0 && c.is_uppercase() && text.contains(char::is_lowercase))
    };
    let is_address = ends_as_host || text.contains("://") || text.starts_with('/');
    text.chars().count() >= 4
        && !is_address
        && !is_placeholder(text)
        && (text.char_indices().any(is_odd) || text.matches('-').count() >= 2)
}

/// The text between the quotation marks that `text` starts with, and the length of the whole.
fn quoted_length(text: &str) -> Option<(Range<usize>, usize)> {
    let (open, close) = QUOTES.iter().find(|(open, _)| text.starts_with(*open))?;
    let start = open.len_utf8();
    let ends_word = |end: &usize| !text[end + close.len_utf8()..].starts_with(|c: char| c.is_ascii_alphanumeric());
    let end = text[start..].match_indices(*close).map(|(at, _)| start + at).find(ends_word)?;
    let inner = &text[start..end];
    // A quoted sentence may hold a cue and a value of its own.
    let holds_cue = || {
        let words = Sentence::new(inner);
        (0..words.words.len()).any(|at| words.cue_at(at).is_some_and(|(_, after)| after < words.words.len()))
    };
    let kept = start + inner.len() - inner.trim_start().len()
        ..start + inner.trim_end().len().max(inner.len() - inner.trim_start().len());
    (inner.len() <= MAX_QUOTED_BYTES && !inner.contains('\n') && !holds_cue()).then_some((kept, end + close.len_utf8()))
}

/// The length of the word that `text` starts with: without the punctuation after it, and with it.
fn word_length(text: &str) -> (usize, usize) {
    let first = text.chars().next().unwrap_or(' ');
    if ":=：".contains(first) || QUOTES.iter().any(|(open, _)| *open == first) {
        return (if ":=：".contains(first) { first.len_utf8() } else { 0 }, first.len_utf8());
    }
    let is_break =
        |c: char| c.is_whitespace() || "、。，（）：「」".contains(c) || is_unspaced(c) != is_unspaced(first);
    let length = text.char_indices().skip(1).find(|(_, c)| is_break(*c)).map_or(text.len(), |(at, _)| at);
    let word = &text[..length];
    // A colon ends a label, as in "password:X", but may be part of a value.
    let is_label = |label: &str| CUES.iter().any(|(_, cues)| is_in(cues, &fold(label)));
    if let Some(at) = word.find([':', '=']).filter(|at| at + 1 == length || is_label(&word[..*at])) {
        return (at, at);
    }
    // A question mark that does not end its sentence is part of the word.
    let goes_on = text[length..].trim_start_matches(' ').starts_with(char::is_lowercase);
    let is_closing = |c: char| ".,;\"”’'".contains(c) || (c == '?' && !goes_on) || (c == ')' && !word.contains('('));
    (word.trim_end_matches(is_closing).len(), length)
}
