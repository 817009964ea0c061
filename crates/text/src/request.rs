//! What kind of thing the user has typed: a task, a question about the page, a watch or a schedule.
//!
//! Whatever is not plainly one of the last three is a task, since the agent can answer questions too.

use crate::words::{self, fold, is_in};
use protocol::Schedule;

const POLITE: &str =
    "please pls hey hi ok okay now just can could would will you i d like want need to por favor bitte";
/// Verbs that only a browser's user can carry out.
const ACTING: &str = "add apply approve archive assign attach book buy cancel change check choose clear click close collect \
    create delete disable download drag edit email enable enter fill filter follow forward go invite log login mark move \
    navigate open order pay post press publish put register reload remove rename renew reply reserve save schedule scroll \
    merge restart run search select send set share sign sort star start submit subscribe switch tick turn type unsubscribe untick update upload \
    visit vote abre anade borra busca compra elimina envia pulsa reserva rellena bestelle buche fuge klicke losche melde \
    offne schicke sende suche achete ajoute cherche clique envoie ouvre remplis supprime";
const DIGESTING: &str = "summarize summarise summary tldr tl eli5 gist explain translate proofread paraphrase resume \
    resumen explica traduce fasse zusammenfassung erklare erklar ubersetze explique traduis";
const ASKING: &str = "what whats which who why how when where is are does do did can should any describe tell give list que cual \
    quien como cuando was worum wer warum wie welche wann quoi quel quelle quels pourquoi comment de";
const POINTING: &str = "this these esta este dieser diesem dieses diesen diese cette cet ce";
const TEXTS: &str = "page article post text document doc pdf paper story thread essay report contract policy recipe \
    author writer piece review paragraph guide notice ad pagina articulo texto seite artikel texte auteur autor";
/// What is wanted of a whole text, wherever in a sentence it stands.
const DIGESTS: &str = "gist rundown takeaways tldr summary";
/// Verbs whose subject is a text.
const STATING: &str = "say says mention mentions mean about described explained wrote written published steht dit dice";
/// Code works these out over a whole list, which only a task does.
const FIGURES: &str = "total sum average many count cheapest highest lowest largest top table csv";

const ALERTS: &[&str] = &[
    "tell me",
    "notify me",
    "alert me",
    "ping me",
    "warn me",
    "let me know",
    "message me",
    "give me a shout",
    "give me a heads up",
    "lmk",
    "avisame",
    "dime",
    "sag mir bescheid",
    "sag bescheid",
    "gib mir bescheid",
    "benachrichtige mich",
    "previens moi",
    "dis moi",
    "avertis moi",
];
const MESSAGING: &str = "say saying says write reply message email text comment post tell ask";
/// What these set going outlasts the task.
const STARTING: &str = "start restart run rerun launch trigger kick deploy";
const WHEN: &str =
    "when once if whenever as soon the moment second cuando en cuanto si wenn sobald falls quand des lorsque";
const WATCHING: &[&str] =
    &["watch this", "watch the page", "watch for", "keep an eye", "keep checking", "keep watching", "monitor"];
/// After "tell me when", these ask for a time that the page states.
const TIMETABLE: &str = "was were did will opens closes starts begins leaves arrives departs expires due founded born";

const EVERY: &str = "every each cada todos todas jeden jede jedes alle chaque tous toutes";
const WEEKDAYS: [&str; 7] = [
    "sunday domingo sonntag dimanche",
    "monday lunes montag lundi",
    "tuesday martes dienstag mardi",
    "wednesday miercoles mittwoch mercredi",
    "thursday jueves donnerstag jeudi",
    "friday viernes freitag vendredi",
    "saturday sabado samstag samedi",
];
const DEFAULT_MINUTE: u32 = 9 * 60;
/// With a schedule at its end, any other task may be meant to enter that schedule on the page.
const REPORTING: &str =
    "check tell summarize summarise give show look read see get what whats how list let remind find";

#[derive(Debug, Clone, PartialEq)]
pub enum Request {
    Task,
    PageQuestion,
    /// `first` is a task to do before the watch begins.
    Watch {
        condition: String,
        first: Option<String>,
    },
    Schedule {
        task: String,
        schedule: Schedule,
    },
}

impl Request {
    pub fn of(text: &str) -> Self {
        schedule(text).or_else(|| watch(text)).unwrap_or(if is_about_page(text) {
            Self::PageQuestion
        } else {
            Self::Task
        })
    }
}

/// Whether it asks for something that a chat cannot do.
pub fn is_order(text: &str) -> bool {
    let said = words::of(text);
    let starts_with_verb = said.iter().find(|word| !is_in(POLITE, word)).is_some_and(|verb| is_in(ACTING, verb));
    starts_with_verb || matches!(Request::of(text), Request::Watch { .. } | Request::Schedule { .. })
}

fn is_about_page(text: &str) -> bool {
    let said = words::of(text);
    let says = |list| said.iter().any(|word| is_in(list, word));
    let follows = |first, second| said.windows(2).any(|pair| is_in(first, &pair[0]) && is_in(second, &pair[1]));
    let Some(opening) = said.iter().find(|word| !is_in(POLITE, word)) else { return false };
    let is_pointed = follows(POINTING, TEXTS)
        || follows("the", "article author writer text essay guide")
        || follows("it this they hier", STATING)
        || follows(STATING, "this here hier ici aqui")
        || follows("according", "to") && says(POINTING)
        || follows("mention", "of")
        || says("paragraph");
    let asks_elsewhere = text
        .split_whitespace()
        .collect::<Vec<_>>()
        .windows(3)
        .any(|near| near[0] == "does" && near[1].starts_with(char::is_uppercase) && near[2] == "say");
    let names_place = text
        .split_whitespace()
        .collect::<Vec<_>>()
        .windows(2)
        .any(|pair| is_in("on at", pair[0]) && pair[1].contains(char::is_uppercase));
    let acts = asks_elsewhere
        || names_place
        || says("other else elsewhere")
        || is_in(ACTING, opening)
        || follows("and then y und et", ACTING)
        || text.contains("://");
    let digests = is_in(DIGESTING, opening) && (is_pointed || said.len() <= 3 || says(POINTING) || says("it"));
    let digests = digests || (says(DIGESTS) && (is_pointed || says(POINTING)) && !says("email send save post"));
    !acts && !says(FIGURES) && (digests || (is_pointed && (is_in(ASKING, opening) || text.trim_end().ends_with('?'))))
}

/// The text's words as they are spaced, each with its folded form.
fn tokens(text: &str) -> Vec<(&str, String)> {
    let bare = |word: &str| fold(word.trim_matches(|c: char| !c.is_alphanumeric())).replace('-', " ");
    text.split_whitespace().map(|word| (word, bare(word))).collect()
}

fn joined(tokens: &[(&str, String)]) -> String {
    let text = tokens.iter().map(|(word, _)| *word).collect::<Vec<_>>().join(" ");
    text.trim_matches([',', ':', ';', ' ', '.']).to_owned()
}

fn watch(text: &str) -> Option<Request> {
    let all = tokens(text);
    let phrase_at = |phrases: &[&str], at: usize| {
        (at + 1..=all.len().min(at + 5)).find(|end| {
            phrases
                .contains(&all[at..*end].iter().map(|(_, bare)| bare.as_str()).collect::<Vec<_>>().join(" ").as_str())
        })
    };
    let start = all.iter().position(|(_, bare)| !is_in(POLITE, bare))?;
    let is_watching =
        phrase_at(WATCHING, start).is_some() || phrase_at(&["wait until", "wait till", "wait for"], start).is_some();
    let is_unquoted =
        |at: &usize| all[..*at].iter().all(|(word, _)| !word.contains(['"', '“']) || word.ends_with(['"', '”']));
    let Some((at, end)) = (start..all.len()).filter(is_unquoted).find_map(|at| Some((at, phrase_at(ALERTS, at)?)))
    else {
        let says = |list: &str| all.iter().any(|(_, bare)| is_in(list, bare));
        let is_viewing = says("and then video clip talk film movie episode") && !says("for until when if changes");
        let watch = Request::Watch { condition: text.trim().to_owned(), first: None };
        return phrase_at(WATCHING, start).filter(|_| !is_viewing).map(|_| watch);
    };
    let marks = all[end..].iter().take_while(|(_, bare)| is_in(WHEN, bare)).count();
    let mark = all[end..end + marks].iter().map(|(_, bare)| bare.as_str()).find(|mark| !is_in("the as en", mark));
    let Some(mark) = mark else {
        let is_led = is_watching || (at > start && is_in("when once as", &all[start].1));
        return is_led.then(|| Request::Watch { condition: joined(&all[start..at]), first: None });
    };
    let is_plain = is_in("tell dime dis", all[at].1.split(' ').next().unwrap_or_default());
    let asks_now = match mark {
        "if" | "si" => {
            (is_plain || all[at].1 == "let")
                && !all[end..].iter().any(|(_, it)| is_in("changes drops goes becomes ever falls", it))
        }
        "when" => is_plain && all[end..].iter().any(|(_, bare)| is_in(TIMETABLE, bare)),
        _ => false,
    };
    let has_link = at > start && (is_in("and then", &all[at - 1].1) || all[at - 1].0.ends_with([',', '.']));
    if (asks_now && !is_watching) || (at > start && !has_link) {
        return None;
    }
    let before = all[..at].iter().rposition(|(_, bare)| !is_in("and then please", bare)).map_or(0, |last| last + 1);
    let is_remark = is_in("i i'm im i'll we we're it it's this the my", &all[start].1) || all[0].1.starts_with("i'");
    let first = (at > start && !is_watching && !is_remark).then(|| joined(&all[..before]));
    // The words may be a message's own, or be about the task itself.
    let is_message = all[..at].iter().any(|(word, bare)| word.ends_with(':') || is_in(MESSAGING, bare));
    let goes_on = all[..at].iter().any(|(_, bare)| is_in(STARTING, bare));
    let is_own = |(_, bare): &(&str, String)| is_in("you you're youre", bare) || (bare == "done" && !goes_on);
    if first.is_some() && (is_message || all[end..].iter().any(is_own)) {
        return None;
    }
    let condition = if at == start { joined(&all[end..]) } else { text.trim().to_owned() };
    Some(Request::Watch { condition, first })
}

fn schedule(text: &str) -> Option<Request> {
    let all = tokens(text);
    let start = all.iter().position(|(_, bare)| !is_in("please on", bare))?;
    if let Some((schedule, length)) = schedule_at(&all[start..]).filter(|(_, length)| start + length < all.len()) {
        // "Every Monday meeting is to be moved" is about meetings.
        let (last, next) = (all[start + length - 1].0, &all[start + length].1);
        let goes_on = length > 2
            || last.ends_with([',', ':'])
            || is_in(REPORTING, next)
            || is_in(ACTING, next)
            || next == "please";
        return goes_on.then(|| Request::Schedule { task: joined(&all[start + length..]), schedule });
    }
    let opening = all.iter().find(|(_, bare)| !is_in(POLITE, bare)).filter(|(_, bare)| is_in(REPORTING, bare))?;
    (1..all.len()).filter(|_| !text.trim_end().ends_with('?') || !is_in(ASKING, &opening.1)).find_map(|at| {
        let (schedule, length) = schedule_at(&all[at..])?;
        let is_last = at + length == all.len() || all[at + length].1 == "and";
        let has_time = all[at..at + length].iter().any(|(_, bare)| bare.starts_with(|c: char| c.is_ascii_digit()));
        let is_described = all[..at].iter().any(|(_, bare)| is_in("that which runs run open box", bare))
            || is_in("for of per on", &all[at - 1].1)
            || (!has_time
                && (all[at].1 == "each" || all[..at].iter().any(|(_, bare)| is_in("much many average", bare))));
        let task = format!("{} {}", joined(&all[..at]), joined(&all[at + length..])).trim().to_owned();
        (is_last && !is_described).then_some(Request::Schedule { task, schedule })
    })
}

/// The schedule that these words begin with, and how many of them it takes.
fn schedule_at(words: &[(&str, String)]) -> Option<(Schedule, usize)> {
    let word = |at: usize| words.get(at).map_or("", |(_, bare)| bare.as_str());
    let mut at = if (word(0), word(1)) == ("once", "a") { 2 } else { usize::from(is_in(EVERY, word(0))) };
    let weekday_of =
        |word: &str| WEEKDAYS.iter().position(|names| is_in(names, word) || is_in(names, word.trim_end_matches('s')));
    let is_plural_day = word(0).ends_with("days") && weekday_of(word(0)).is_some();
    let is_span =
        |at: usize| weekday_of(word(at)).zip(weekday_of(word(at + 2))).filter(|_| is_in("to through", word(at + 1)));
    let has_time = is_span(0).is_some() && word(3) == "at";
    if at == 0
        && !is_in("daily nightly hourly weekly weekdays taglich stundlich", word(0))
        && !is_plural_day
        && !has_time
    {
        return None;
    }
    at += usize::from(is_in("los las les", word(at)));
    let count = words::number(word(at)).or_else(|| word(at).parse().ok()).filter(|count| *count > 0);
    at += usize::from(count.is_some());
    let unit = [
        ("minute minutes min minutos minuten", 1),
        ("hour hours hourly hora horas stunde stunden stundlich heure heures", 60),
    ];
    let long = [("days dias tage jours", 24 * 60), ("weeks", 7 * 24 * 60)].into_iter().filter(|_| count.is_some());
    if let Some((_, minutes)) = unit.into_iter().chain(long).find(|(names, _)| is_in(names, word(at))) {
        return Some((Schedule::Minutes { minutes: count.unwrap_or(1).checked_mul(minutes)? }, at + 1));
    }
    let (first, mut days, mut minute, mut is_late) = (at, 0_u8, None, false);
    let mut end = at;
    while at < words.len() {
        match word(at) {
            _ if let Some((from, to)) = is_span(at) => {
                (from..=to + if to < from { 7 } else { 0 }).for_each(|day| days |= 1 << (day % 7));
                at += 2;
            }
            _ if let Some(day) = weekday_of(word(at)) => days |= 1 << day,
            "weekday" | "weekdays" | "workday" | "werktag" => days |= 0b011_1110,
            "day" | "daily" | "dia" | "dias" | "tag" | "taglich" | "jour" | "jours" if at == first => days = 0x7f,
            "week" | "weekly" | "semana" | "woche" | "semaine" if at == first => {}
            "morning" | "manana" | "mananas" | "morgen" | "matin" | "matins" => {}
            "afternoon" => (minute, is_late) = (minute.or(Some(15 * 60)), true),
            "evening" | "night" | "nightly" | "noche" | "abend" | "soir" => {
                (minute, is_late) = (minute.or(Some(19 * 60)), true)
            }
            "noon" => minute = Some(12 * 60),
            "am" | "uhr" | "o'clock" if at > first => {}
            "pm" if at > first => minute = minute.map(|minute| minute % (12 * 60) + 12 * 60),
            clock
                if at > first
                    && let Some(time) = time_of_day(clock) =>
            {
                minute = Some(if is_late && time < 12 * 60 { time + 12 * 60 } else { time })
            }
            "at" | "on" | "and" | "in" | "the" | "a" | "las" | "um" if at > first => {
                at += 1;
                continue;
            }
            _ => break,
        }
        at += 1;
        end = at;
        if words[at - 1].0.ends_with(':') {
            break;
        }
    }
    let is_weekly = is_in("week weekly semana woche semaine", word(first));
    let days = if days != 0 {
        days
    } else if is_weekly {
        0b10
    } else {
        0x7f
    };
    (end > first && count.is_none()).then_some((Schedule::Day { minute: minute.unwrap_or(DEFAULT_MINUTE), days }, end))
}

/// The minutes since midnight of `8`, `8:30`, `8h30` or `8:30pm`.
fn time_of_day(word: &str) -> Option<u32> {
    let half = [("am", 0), ("pm", 12)].into_iter().find_map(|(mark, hours)| Some((word.strip_suffix(mark)?, hours)));
    let clock = half.map_or(word, |(clock, _)| clock);
    let (hours, minutes) = clock.split_once([':', 'h', '.']).unwrap_or((clock, ""));
    let (Ok(hours @ 0..24), Ok(minutes @ 0..60)) = (hours.parse::<u32>(), format!("0{minutes}").parse::<u32>()) else {
        return None;
    };
    Some(half.map_or(hours, |(_, offset)| hours % 12 + offset) * 60 + minutes)
}
