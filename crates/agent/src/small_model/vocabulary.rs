//! The English words by which tasks and controls say what they do. Each list is in folded words.

use text::words;
pub use text::words::is_in;

/// Words that open a request without being part of it.
pub const POLITE: &str = "please pls kindly hey hi hello ok okay now also just then and next first finally so can \
    could would will you i d ll we want wanna need like to let s lets go ahead help me us";
pub const ASKING: &str = "what whats which who whos whose whom when where why how summarize summarise explain describe \
    compare count list";
/// These open a question only with a question mark.
pub const AUXILIARY: &str = "is are was were does do did has have am any";
/// Verbs that lead somewhere and change nothing.
pub const REACHING: &str = "open go visit navigate show view find look locate browse see expand sort \
    display read scroll";
pub const PRESSING: &str = "click press tap hit push focus";
pub const CREATING: &str = "add create make new write put record log register book file post start append insert note \
    jot schedule reserve invite remind arrange";
pub const EDITING: &str = "search filter set change update edit rename enter type fill choose select pick check uncheck tick untick \
    turn switch enable disable mark complete move tag label comment replace rewrite correct fix raise lower activate deactivate increase decrease use copy paste \
    sign login tell leave keep stop clear assign solve drag upload attach";
/// Verbs that only ever change a checkbox or a switch.
pub const TOGGLING: &str = "mark tick untick check uncheck enable disable turn complete";
pub const STEPPING: &str = "increase decrease increment decrement plus minus";
pub const SENDING: &str = "submit save send apply confirm ok okay done continue go search login update create add \
    post publish book register subscribe finish signin yes";
pub const ASSENTING: &str = "yes sure confirm ok okay proceed";
pub const PAGING: &str = "next previous prev more older newer";
/// Without one of these, a task with no known verb does not ask to remove anything.
pub const REMOVAL_HINTS: &str =
    "no not don t never stop off go gone out left done finished enough longer lose through over";
/// A row's control with one of these shows more, and changes nothing yet.
pub const OPENING: &str = "more options menu actions edit view open details manage settings preferences change update \
    modify rename move redirect reschedule assign transfer adjust";
/// A button with one of these leads to a form's next step, and submits nothing final.
pub const CONTINUING: &str = "continue next review proceed";
pub const EVERY: &str = "all every each everything both";
pub const NEGATING: &str = "off uncheck untick disable deselect unselect no not don stop without never unmark";
/// Nouns that stand for any item, so they neither name one nor rule one out.
pub const GENERIC: &str = "item items thing things one ones entry entries row rows record task todo line page button \
    link field box textbox input list called named titled labeled labelled about there their his her its our \
    them some any up out into so we us no not don t s do does has have had was were been just now again thanks thank \
    when done";
/// Each group names one effect on an item. The first few cannot be undone.
const EFFECTS: [&str; 19] = [
    "delete remove trash erase destroy discard bin rid drop scrap wipe purge clear unenrol unenroll unwatch unfollow unsave ditch",
    "cancel withdraw calloff",
    "refund",
    "archive",
    "close dismiss resolve",
    "reject decline deny",
    "logout signout",
    "reopen",
    "approve accept",
    "star favourite favorite favourites favorites fave faves important flag bookmark",
    "reply respond answer",
    "forward",
    "pin",
    "unsubscribe",
    "block",
    "fork",
    "pause suspend onhold",
    "resume unpause",
    "renew extend",
];
/// Each group has words that mean the same in a setting's label.
const EQUIVALENTS: [&str; 9] = [
    "sms text texts",
    "daily day",
    "yearly annual annually year",
    "once oneoff onetime",
    "60 hour",
    "dark night",
    "hide hidden",
    "mute silent silence",
    "marketing promo promos promotional promotions",
];
/// Words of which one rules out the others, so that an option with another of them is never what was meant.
pub const ALTERNATIVES: [&str; 5] = [
    "hourly daily weekly fortnightly monthly quarterly yearly",
    "monday tuesday wednesday thursday friday saturday sunday",
    "morning afternoon evening",
    "small medium large",
    "red orange yellow green blue purple pink brown black white grey",
];
const FINAL_EFFECTS: usize = 7;

pub fn says(text: &str, list: &str) -> bool {
    words::of(text).iter().any(|word| is_in(list, word))
}

/// The same word, or an inflection of it.
pub fn is_same(a: &str, b: &str) -> bool {
    let (short, long) = if a.len() <= b.len() { (a, b) } else { (b, a) };
    let is_inflected = |stem: &str| long.strip_prefix(stem).is_some_and(|end| is_in("s es d ed ing ies ied", end));
    a == b || (short.len() >= 3 && (is_inflected(short) || short.strip_suffix(['e', 'y']).is_some_and(is_inflected)))
}

pub fn are_equivalent(a: &str, b: &str) -> bool {
    let is_one_number = words::number(a).is_some() && words::number(a) == words::number(b) && a.len().max(b.len()) > 2;
    is_same(a, b) || is_one_number || EQUIVALENTS.iter().any(|group| is_in(group, a) && is_in(group, b))
}

pub fn is_verb(word: &str) -> bool {
    [REACHING, PRESSING, CREATING, EDITING, "submit save send get take"].iter().any(|list| is_in(list, word))
        || Effect::of_word(word).is_some()
}

/// The significant words of `text`: those that could tell one thing from another.
pub fn telling(text: &str) -> Vec<String> {
    let mut words = words::of(text);
    words.retain(|word| !words::is_filler(word) && !is_in(GENERIC, word));
    words
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Effect(usize);

impl Effect {
    pub fn of_word(word: &str) -> Option<Self> {
        EFFECTS.iter().position(|group| is_in(group, word)).map(Self)
    }

    pub fn all_in(text: &str) -> Vec<Self> {
        let words = words::of(text);
        let joined = words.windows(2).map(|pair| pair.concat());
        words.iter().cloned().chain(joined).filter_map(|word| Self::of_word(&word)).collect()
    }

    /// The effect that a control's label names. A long label is a title, and a verb in it is not a command.
    pub fn of_label(label: &str) -> Option<Self> {
        Self::all_in(label).first().copied().filter(|_| label.split_whitespace().count() <= 4)
    }

    /// Whether it opens something to write in.
    pub fn takes_text(self) -> bool {
        ["reply", "forward"].iter().any(|word| is_in(EFFECTS[self.0], word))
    }

    /// Whether a control with this effect can stand in for one with `other`, as Cancel does for Remove.
    pub fn is_like(self, other: Self) -> bool {
        self.0.max(other.0) < 2
    }

    pub fn is_final(self) -> bool {
        self.0 < FINAL_EFFECTS
    }
}
