//! What the composer's text means. Only what the user typed is ever read this way.

use protocol::SavedPrompt;

#[derive(Debug, PartialEq)]
pub enum Intent {
    Task(String),
    Question(String),
    /// `/ask`, which takes the current page along whatever its pill says.
    PageQuestion(String),
    /// `/council`, which does so too.
    CouncilQuestion(String),
    /// `/models`, with the text to leave in the composer. `/council` by itself leads there too, to its members.
    Models(String),
    /// The answer to what a run has asked.
    Reply(String),
    /// `/view`, with its goal.
    View(String),
    /// `/new`, with the text to leave in the composer.
    New(String),
    /// `/ask` or `/do` by itself, which sets the switch.
    Switch {
        asking: bool,
    },
}

impl Intent {
    /// `is_awaited` tells whether a run is waiting for a reply.
    pub fn of(text: &str, asking: bool, is_awaited: bool, prompts: &[SavedPrompt]) -> Self {
        let text = text.trim();
        let (first, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
        let rest = rest.trim_start().to_owned();
        match first.strip_prefix('/') {
            Some(name @ ("ask" | "do")) if rest.is_empty() => Self::Switch { asking: name == "ask" },
            Some("ask") => Self::PageQuestion(rest),
            Some("council") if !rest.is_empty() => Self::CouncilQuestion(rest),
            Some("models" | "council") => Self::Models(rest),
            Some("do") => Self::Task(rest),
            Some("view") => Self::View(rest),
            Some("new") => Self::New(rest),
            Some(name) if prompts.iter().any(|prompt| prompt.name == name) => Self::Question(text.to_owned()),
            _ if is_awaited => Self::Reply(text.to_owned()),
            _ if asking => Self::Question(text.to_owned()),
            _ => Self::Task(text.to_owned()),
        }
    }

    pub fn is_question(&self) -> bool {
        matches!(self, Self::Question(_) | Self::PageQuestion(_) | Self::CouncilQuestion(_))
    }
}

/// The `/command` or `@mention` that is being typed, given the text before the caret.
pub fn open_word(before_caret: &str) -> Option<&str> {
    let word = before_caret.rsplit(char::is_whitespace).next()?;
    let is_first = word.len() == before_caret.trim_start().len();
    (word.starts_with('@') || (is_first && word.starts_with('/'))).then_some(word)
}

#[cfg(test)]
mod tests {
    use super::Intent::*;
    use super::*;

    fn read(text: &str, asking: bool, is_awaited: bool) -> Intent {
        Intent::of(text, asking, is_awaited, &[SavedPrompt { name: "explain".into(), ..SavedPrompt::default() }])
    }

    #[test]
    fn a_command_means_the_same_in_every_mode() {
        for (asking, is_awaited) in [(false, false), (true, false), (false, true)] {
            let texts = ["/ask why?\nReally", "/do  buy", " /view", "/view  sign in", "/new", "/explain this", "/ask"];
            let wanted = [
                PageQuestion("why?\nReally".into()),
                Task("buy".into()),
                View(String::new()),
                View("sign in".into()),
                New(String::new()),
                Question("/explain this".into()),
                Switch { asking: true },
            ];
            assert_eq!(texts.map(|text| read(text, asking, is_awaited)), wanted);
        }
    }

    #[test]
    fn the_council_is_asked_only_when_there_is_a_question() {
        let intents = ["/council why?", "/council", "/models"].map(|text| read(text, false, false));
        assert_eq!(intents, [CouncilQuestion("why?".into()), Models(String::new()), Models(String::new())]);
    }

    #[test]
    fn anything_else_goes_by_the_switch_unless_a_run_has_asked() {
        for text in ["/viewer", "open /view", "/usr/bin is what?"] {
            let intents = [read(text, false, false), read(text, true, false), read(text, true, true)];
            assert_eq!(intents, [Task(text.into()), Question(text.into()), Reply(text.into())]);
        }
    }

    #[test]
    fn a_menu_opens_for_a_first_slash_and_for_an_at_that_starts_a_word() {
        let words = ["/", " /su", "/ask ", "a /b", "née @Zoë", "@", "ada@example.com", ""].map(open_word);
        assert_eq!(words, [Some("/"), Some("/su"), None, None, Some("@Zoë"), Some("@"), None, None]);
    }
}
