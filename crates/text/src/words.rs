//! Splitting text into comparable words, in any script, and judging how alike two words are.

use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

/// Lower case, without accents or wide forms.
pub fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let is_accent = |c: &char| ('\u{300}'..='\u{36f}').contains(c);
    text.nfkd().filter(|c| !is_accent(c)).flat_map(char::to_lowercase).nfc().collect()
}

/// Text with each accent joined to its letter. macOS and some exports keep them apart.
pub fn composed(text: &str) -> String {
    unicode_normalization::UnicodeNormalization::nfc(text.chars()).collect()
}

/// Whether the character's script is written without spaces, or joins particles to its words.
pub fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' | '\u{3040}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}')
}

/// Visits the words of folded text. An unspaced script gives each character and each pair instead.
pub fn each<'a>(folded: &'a str, mut visit: impl FnMut(&'a str)) {
    let mut word_start = None;
    let mut unspaced_before = None;
    for (at, c) in folded.char_indices().chain([(folded.len(), ' ')]) {
        let unspaced = is_unspaced(c);
        if !unspaced && (c.is_alphanumeric() || is_combining_mark(c)) {
            word_start.get_or_insert(at);
        } else if let Some(start) = word_start.take() {
            visit(&folded[start..at]);
        }
        if unspaced {
            let end = at + c.len_utf8();
            visit(&folded[at..end]);
            if let Some(start) = unspaced_before {
                visit(&folded[start..end]);
            }
        }
        unspaced_before = unspaced.then_some(at);
    }
}

pub fn of(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    each(&fold(text), |word| words.push(word.to_owned()));
    words
}

/// Whether `word` is one of `list`, whose words are separated by single spaces.
pub fn is_in(list: &str, word: &str) -> bool {
    list.contains(word) && list.split(' ').any(|member| member == word)
}

/// Words too common in a request to say what it is about.
pub fn is_filler(word: &str) -> bool {
    const FILLERS: &str = "a an and are as at be by can click do for from how i in is it me my of on or please that the \
        then this to what with you your de del el en la las los que un una y das den der die ein eine und zu du et le \
        les une";
    FILLERS.contains(word) && FILLERS.split(' ').any(|filler| filler == word)
}

/// A whole number in digits, or a small one in English words.
pub fn number(word: &str) -> Option<u32> {
    const NAMES: &str = "zero one two three four five six seven eight nine ten eleven twelve";
    let word = if matches!(word, "a" | "an") { "one" } else { word };
    word.parse().ok().or_else(|| NAMES.split(' ').position(|name| name == word).map(|number| number as u32))
}

/// Whether `text` is English beyond doubt: in ASCII letters, with words that only English sentences are full of.
pub fn is_english(text: &str) -> bool {
    const COMMON: &str = "the and with from this that these my your our to of for it as at is are what which how who \
        when please open log sign click find add download delete change show go new page up out then";
    let words = of(text);
    let common = words.iter().filter(|word| COMMON.split(' ').any(|common| common == *word)).count();
    let foreign = text.chars().filter(|c| c.is_alphabetic() && !c.is_ascii()).count();
    foreign * 10 < text.len() && common >= 2 && common * 7 >= words.len()
}

/// From 0 to 1: the same word, an inflection, a start of it, or a part of a compound.
pub fn likeness(a: &str, b: &str) -> f32 {
    if a == b {
        return 1.0;
    }
    let (short, long) = if a.len() <= b.len() { (a, b) } else { (b, a) };
    if short.len() < 3 || short.starts_with(|c: char| c.is_ascii_digit() || is_unspaced(c)) {
        return 0.0;
    }
    let shared = short.bytes().zip(long.bytes()).take_while(|(a, b)| a == b).count();
    match short.len() - shared {
        0 if long.len() - shared <= 3 => 0.8,
        0 if shared >= 4 => 0.6,
        0 => 0.3,
        1 if shared >= 3 && long.len() - shared <= 4 => 0.3 + 0.1 * shared.min(7) as f32 - 0.25,
        2 | 3 if shared >= 5 => 0.55,
        _ if short.len() >= 4 && long.contains(short) => 0.45,
        _ => 0.0,
    }
}

pub fn are_synonyms(a: &str, b: &str) -> bool {
    crate::synonyms::of(a).any(|synonym| synonym == b || Some(synonym) == b.strip_suffix('s'))
}

/// How many of the significant words of `a` are in `b`.
pub fn overlap(a: &str, b: &str) -> usize {
    let others = of(b);
    of(a).iter().filter(|word| !is_filler(word) && others.iter().any(|other| likeness(word, other) >= 0.6)).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn english_that_is_full_of_names_is_known_for_english() {
        assert!(is_english("log in as admin@example.com, open Settings > Billing, download PDF"));
        assert!(is_english("Add Søren Kierkegaard and Zoë Müller to the list"));
        let others = ["Melde dich an und lade die Rechnung herunter", "Otwórz to i pobierz fakturę", "Открой the page"];
        assert_eq!(others.map(is_english), [false; 3]);
    }

    #[test]
    fn words_are_found_in_any_script_and_form() {
        assert_eq!(of("Größe, CAFÉ ＡＢ１"), ["große", "cafe", "ab1"]);
        assert_eq!(of("iPhone購入する"), ["iphone", "購", "入", "購入", "す", "入す", "る", "する"]);
        for (a, b) in
            [("subscribe", "subscription"), ("cities", "city"), ("newsl", "newsletter"), ("korb", "warenkorb")]
        {
            assert!(likeness(a, b) > 0.3, "{a} {b}");
        }
        assert_eq!((likeness("100", "1000"), likeness("cart", "shirt")), (0.0, 0.0));
    }
}
