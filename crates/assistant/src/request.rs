//! What a question asks for, once its `/` command is expanded.

use protocol::{Reading, SavedPrompt};
use text::words;

/// The starts of words and phrases that ask about a text as a whole, in Nano's five languages.
const WHOLE: &[&str] = &[
    "summar",
    "sum up",
    "tl dr",
    "tldr",
    "overview",
    "gist",
    "key point",
    "main point",
    "takeaway",
    "outline",
    "resum",
    "zusammenfass",
    "zusammen",
    "uberblick",
    "要約",
    "まとめ",
];
const EACH_PART: &[&str] = &["translate", "traduce", "traduis", "traduire", "ubersetz", "翻訳"];
/// A longer question that has one of those words is more likely about some detail.
const MAX_WHOLE_TEXT_QUESTION_WORDS: usize = 16;

pub struct Request {
    pub text: String,
    pub reading: Reading,
    /// Whether a saved prompt was named. It then takes the default one's place.
    pub is_command: bool,
}

impl Request {
    pub fn new(typed: &str, prompts: &[SavedPrompt]) -> Self {
        let (first, rest) = typed.split_once(char::is_whitespace).unwrap_or((typed, ""));
        let name = first.strip_prefix('/').map(str::to_lowercase);
        match prompts.iter().find(|prompt| Some(&prompt.name) == name.as_ref()) {
            Some(prompt) => Self {
                text: format!("{}\n{}", prompt.text, rest.trim()).trim_end().to_owned(),
                reading: prompt.reading,
                is_command: true,
            },
            None => Self { text: typed.to_owned(), reading: reading_of(typed), is_command: false },
        }
    }
}

fn reading_of(question: &str) -> Reading {
    let words = words::of(question);
    let line = format!(" {} ", words.join(" "));
    let has = |starts: &[&str]| starts.iter().any(|start| line.contains(&format!(" {start}")));
    let names_the_text =
        || has(&["this ", "page ", "pagina ", "seite ", "artic", "artikel", "file ", "document", "text"]);
    let is_brief = question.split_whitespace().count() <= MAX_WHOLE_TEXT_QUESTION_WORDS;
    if is_brief && (has(WHOLE) || question.contains("まとめ") || (line.ends_with(" about ") && names_the_text())) {
        Reading::Whole
    } else if is_brief && has(EACH_PART) && !question.contains(['"', '“', ':']) && names_the_text() {
        Reading::EachPart
    } else {
        Reading::Passages
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_question_about_the_whole_is_told_from_one_about_a_detail() {
        let whole = ["Summarise this", "TL;DR?", "What is this page about?", "Résume la page", "このページを要約して"];
        assert_eq!(whole.map(reading_of), [Reading::Whole; 5]);
        assert_eq!(reading_of("Translate this page into French"), Reading::EachPart);
        let details = ["When is the summer fair?", "Translate \"otter\" in this text", "What is the treaty about?"];
        assert_eq!(details.map(reading_of), [Reading::Passages; 3]);
    }
}
