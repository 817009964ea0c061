//! What the composer's text means. Only what the user typed is ever read this way.

use crate::routines::Section;
use protocol::SavedPrompt;

const SCRIPT_REQUEST: &str = "write me a script";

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
    /// `/routines`, `/workflows` or `/scripts`, with the text to leave in the composer.
    Automations(Section, String),
    /// A routine's or a workflow's command, and the values after it.
    Start(String, String),
    /// What a new page script is to do.
    Script(String),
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
    /// `is_awaited` tells whether a run is waiting for a reply. `commands` are those of routines and workflows.
    pub fn of(text: &str, asking: bool, is_awaited: bool, prompts: &[SavedPrompt], commands: &[String]) -> Self {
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
            Some("routines") => Self::Automations(Section::Routines, rest),
            Some("workflows") => Self::Automations(Section::Workflows, rest),
            Some("script") if !rest.is_empty() => Self::Script(rest),
            Some("scripts" | "script") => Self::Automations(Section::Scripts, rest),
            Some(name) if prompts.iter().any(|prompt| prompt.name == name) => Self::Question(text.to_owned()),
            Some(name) if !name.is_empty() && commands.iter().any(|command| command == name) => {
                Self::Start(name.to_owned(), rest)
            }
            _ if is_awaited => Self::Reply(text.to_owned()),
            _ if asks_for_script(text) => Self::Script(text.to_owned()),
            _ if asking => Self::Question(text.to_owned()),
            _ => Self::Task(text.to_owned()),
        }
    }

    pub fn is_question(&self) -> bool {
        matches!(self, Self::Question(_) | Self::PageQuestion(_) | Self::CouncilQuestion(_))
    }

    /// Whether it can be carried out where there is only a chat.
    pub fn is_chat(&self) -> bool {
        self.is_question() || matches!(self, Self::New(_) | Self::Switch { asking: true })
    }
}

fn asks_for_script(text: &str) -> bool {
    text.split_at_checked(SCRIPT_REQUEST.len()).is_some_and(|(start, rest)| {
        // A script "for a video" or "about bees" is one to be spoken.
        let next = rest.split_whitespace().next().filter(|_| rest.starts_with(' ')).unwrap_or_default();
        start.eq_ignore_ascii_case(SCRIPT_REQUEST) && ["that", "which", "to"].contains(&next.to_lowercase().as_str())
    })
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
        let prompts = [SavedPrompt { name: "explain".into(), ..SavedPrompt::default() }];
        Intent::of(text, asking, is_awaited, &prompts, &["add-todo", "view", "explain", ""].map(String::from))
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
    fn automations_are_reached_by_their_commands() {
        let texts = ["/add-todo  a=1 b", "/routines", "/workflows", "/script", "/script hide ads", "/add", "/ x"];
        let wanted = [
            Start("add-todo".into(), "a=1 b".into()),
            Automations(Section::Routines, String::new()),
            Automations(Section::Workflows, String::new()),
            Automations(Section::Scripts, String::new()),
            Script("hide ads".into()),
            Task("/add".into()),
            Task("/ x".into()),
        ];
        assert_eq!(texts.map(|text| read(text, false, false)), wanted);
    }

    #[test]
    fn a_script_is_asked_for_only_in_so_many_words() {
        let text = "Write me a script that hides ads";
        let intents = [read(text, false, false), read(text, true, false), read(text, true, true)];
        assert_eq!(intents, [Script(text.into()), Script(text.into()), Reply(text.into())]);
        for text in [
            "write me a scripture",
            "do not write me a script",
            "write me a scripé",
            "Write me a script for a 2 minute video",
        ] {
            assert_eq!(read(text, false, false), Task(text.into()));
        }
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
