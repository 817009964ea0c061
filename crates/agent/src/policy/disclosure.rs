//! Where the user's secrets, private values and memories may go.

use super::wording::Wording;
use super::{Case, Permissions};
use crate::page::{Description, Sensitivity};
use crate::routine::template;
use crate::{Operation, secrets};
use privacy::Site;
use privacy::written::Kind;
use protocol::{ActionError, ActionErrorKind, Risk};
use text::words;

const POSSESSIVES: &str = "my our mi mis mein meine meinen meiner mon ma mes meu minha mio mia mijn мои моя мое";
const ENTERING: &str = "enter fill type use put give";
/// A task with these may mean a private value to be written into a text.
const PASSING_ON: &str = "send,tell,share,post,write down,note down,guide,document,wiki";
/// These phrases ask for any memory about the user.
const ANY_MEMORY: &str = "my details,my info,my information,my data,my usual,about me,you know,you remember,memory,\
    memories,mis datos,meine daten,meinen daten,mes informations,mes coordonnees,meus dados,miei dati,mijn gegevens,\
    мои данные,私の,我的";
/// Words that only phrase a memory and are not part of its content.
const FRAMING: &str = "user users s am has have name number prefer prefers like likes live lives";

/// Refuses text that would leak a secret, and returns the concerns to ask the user about. `site` receives the text.
pub fn concerns(case: &Case<'_>, permissions: &Permissions<'_>, site: &str) -> Result<Vec<Risk>, ActionError> {
    let text = match case.operation {
        Operation::Go { url: text } | Operation::Search { query: text } => text,
        operation => operation.typed().unwrap_or_default(),
    };
    let (kinds, said) = (case.private.kinds_in(text), permissions.trail.said());
    let mut risks = Vec::new();
    check_names(text, case, said)?;
    if matches!(case.operation, Operation::Type { .. }) {
        secrets::fill(text, case.address, case.secrets, case.private)?;
        let is_misplaced = !case.is_scripted && kinds.iter().any(|kind| !takes(case.target, *kind));
        let may_ask =
            permissions.allowed.contains(&Risk::PrivateValue) || permissions.must_ask(Risk::PrivateValue, site);
        if is_misplaced && !may_ask && !Wording::of(said).says(PASSING_ON) {
            return Err(ActionErrorKind::WrongFieldForValue.into());
        }
        let is_meant = |site: Site| permissions.trail.may_reach(&site) || permissions.trail.has_read_only(&[site]);
        risks.extend(
            (is_misplaced || (!kinds.is_empty() && !Site::parse(site).is_ok_and(is_meant) && !site.is_empty()))
                .then_some(Risk::PrivateValue),
        );
    } else if !kinds.is_empty() {
        return Err(ActionErrorKind::WrongFieldForValue.into());
    } else if secrets::is_mentioned(text, case.secrets) {
        return Err(ActionErrorKind::WrongSiteForSecret.into());
    }
    // Only the query can carry a memory: the words of the path come from the site.
    let query = url::Url::parse(text).map(|url| url.query_pairs().map(|(_, value)| value + " ").collect::<String>());
    let own = query.ok().filter(|_| case.operation.is_navigation());
    let is_told = |memory: &protocol::Recalled| {
        discloses(own.as_deref().unwrap_or(text), &memory.statement, said) || has_figure(text, &memory.statement, said)
    };
    risks.extend(
        case.memories
            .iter()
            .any(|memory| is_told(memory) && !asks_for(said, &memory.statement))
            .then_some(Risk::Memory),
    );
    Ok(risks)
}

/// A `{{name}}` that names no secret is a mistake, unless it is part of a text that the user or the field had already.
fn check_names(text: &str, case: &Case<'_>, said: &str) -> Result<(), ActionError> {
    let known = || case.secrets.iter().map(|secret| secret.name.as_str());
    for name in template::secrets_in(text) {
        if known().any(|known| known == name) || case.private.value_of(name).is_some() {
            continue;
        }
        let placeholder = format!("{{{{{name}}}}}");
        let is_quoted = case.is_scripted || said.contains(&placeholder) || case.target.value.contains(&placeholder);
        let is_slip = known().any(|known| known.eq_ignore_ascii_case(name));
        if !is_quoted || is_slip || case.target.sensitive.is_some() || text.trim() == placeholder {
            return Err(ActionError::new(ActionErrorKind::UnknownSecret, placeholder));
        }
    }
    Ok(())
}

/// Whether `field` is one for values of this kind.
fn takes(field: &Description, kind: Kind) -> bool {
    let by_label =
        |labels: &str| !field.multiline && field.role != "searchbox" && Wording::of(&field.name).says(labels);
    match (kind, field.sensitive) {
        (Kind::Card, Some(sensitivity)) => sensitivity == Sensitivity::Card,
        (Kind::Password, Some(sensitivity)) => sensitivity != Sensitivity::Card,
        (Kind::Pin | Kind::Cvc | Kind::Code, Some(_)) => true,
        (_, None) if !field.multiline && privacy::written::kind_of_label(&field.name) == Some(kind) => true,
        (Kind::Card, None) => by_label("card,tarjeta,karte,carte,cartao,carta,kaartnummer,карты,カード,卡号"),
        (Kind::Password, None) => by_label("key,secret"),
        (Kind::Pin | Kind::Cvc | Kind::Code, None) => by_label("code,digit,codigo,codice,код,コード"),
    }
}

/// The significant words of `memory` that the user has not written in this conversation.
fn unsaid_words(memory: &str, said: &str) -> Vec<String> {
    let said = words::of(said);
    words::of(memory).into_iter().filter(|word| is_content(word) && !said.contains(word)).collect()
}

fn is_content(word: &str) -> bool {
    !words::is_filler(word) && !words::is_in(FRAMING, word)
}

/// Whether `text` is mostly words of `memory`, or holds most of it.
fn discloses(text: &str, memory: &str, said: &str) -> bool {
    let (unsaid, typed) = (unsaid_words(memory, said), words::of(text));
    let shared = typed.iter().filter(|word| word.len() > 1 && unsaid.contains(word)).count();
    shared > 0 && (shared * 2 >= typed.iter().filter(|word| is_content(word)).count() || shared >= unsaid.len().min(3))
}

/// Whether `text` holds a number or a code of `memory`, however it is spaced.
fn has_figure(text: &str, memory: &str, said: &str) -> bool {
    let (unsaid, joined) = (unsaid_words(memory, said), words::of(text).concat());
    let figures: Vec<_> = unsaid.into_iter().filter(|word| word.contains(|c: char| c.is_ascii_digit())).collect();
    figures.iter().chain([&figures.concat()]).any(|figure| figure.len() >= 4 && joined.contains(figure))
}

/// "My passport number" and "enter the address" ask for a memory that has that word.
fn asks_for(said: &str, memory: &str) -> bool {
    let (asked, known) = (words::of(said), words::of(memory));
    let is_topic =
        |word: &String| !words::is_filler(word) && known.iter().any(|known| words::likeness(word, known) >= 0.8);
    let points = |word: &String| words::is_in(POSSESSIVES, word) || words::is_in(ENTERING, word);
    Wording::of(said).says(ANY_MEMORY)
        || asked.iter().enumerate().any(|(at, word)| points(word) && asked.iter().skip(at + 1).take(3).any(is_topic))
}
