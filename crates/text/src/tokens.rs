//! A quick estimate of how many tokens a text takes. It errs a little high; Nano's own count is authoritative.

pub fn estimate(text: &str) -> usize {
    let mut tenths = 0;
    let mut previous = Class::Space;
    let mut run = 0;
    for c in text.chars() {
        let class = Class::of(c);
        // A word in running text has one capital at most. More of them means an acronym or a random string.
        let continues = class == previous || (previous, class) == (Class::Upper, Class::Lower);
        let in_word = |class| matches!(class, Class::Lower | Class::Upper | Class::Accented);
        run = if continues || (in_word(class) && in_word(previous)) { run + 1 } else { 0 };
        tenths += match class {
            Class::Space => 10 * usize::from(c == '\n' && previous != Class::Mark),
            Class::Digit if run % 3 == 0 => 10 + 10 * usize::from(previous == Class::Space),
            Class::Digit => 0,
            Class::Lower | Class::Upper | Class::Accented | Class::Mark if run == 0 => 10,
            Class::Lower if run > 12 => 5,
            Class::Lower if run > 3 => 1 + usize::from(run > 6),
            Class::Lower => 0,
            Class::Upper if previous == Class::Lower => 12,
            Class::Upper | Class::Accented => 4,
            Class::Mark => 5 * usize::from(run > 1),
            Class::Wide => 10,
            Class::Rare => 25,
        };
        previous = class;
    }
    tenths.div_ceil(10)
}

/// The longest start of `text` that is estimated to fit `budget`.
pub fn clip(text: &str, budget: usize) -> String {
    let mut chars = text.chars().count().min(budget * 8);
    loop {
        let clipped = protocol::clip(text, chars);
        if chars == 0 || estimate(&clipped) <= budget {
            return clipped;
        }
        chars = chars * 7 / 8;
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Space,
    Lower,
    Upper,
    Digit,
    Mark,
    /// A letter of a common alphabet, outside ASCII.
    Accented,
    Wide,
    Rare,
}

impl Class {
    #[inline(always)]
    fn of(c: char) -> Self {
        match c {
            ' ' | '\n' | '\t' => Self::Space,
            'a'..='z' => Self::Lower,
            'A'..='Z' => Self::Upper,
            '0'..='9' => Self::Digit,
            '\0'..='\x7f' => Self::Mark,
            '\u{c0}'..='\u{e7f}' => Self::Accented,
            '\u{80}'..='\u{bf}' | '\u{2000}'..='\u{21ff}' | '\u{3000}'..='\u{30ff}' | '\u{4e00}'..='\u{9fff}' => {
                Self::Wide
            }
            '\u{ac00}'..='\u{d7af}' | '\u{ff00}'..='\u{ffef}' => Self::Wide,
            _ => Self::Rare,
        }
    }
}
