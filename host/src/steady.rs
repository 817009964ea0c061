//! Turns a reply that may be redrawn into a stream that only grows.

use protocol::host::Progress;

#[derive(Default)]
pub struct SteadyText {
    latest: String,
    sent: String,
}

impl SteadyText {
    /// What can be passed on now, which is often nothing.
    pub fn advance(&mut self, progress: Progress) -> String {
        let end = match progress {
            Progress::Text { text } => {
                self.latest.push_str(&text);
                self.latest.len()
            }
            // The paragraph that a site is still writing changes as its Markdown closes.
            Progress::Draft { text } => {
                self.latest = text;
                self.latest.rfind("\n\n").unwrap_or(0)
            }
            Progress::Step { .. } | Progress::Waiting { .. } => 0,
        };
        // Space at the end waits for more text, since the final reply may be trimmed.
        let new = self.latest[..end].trim_end().strip_prefix(self.sent.as_str()).unwrap_or_default();
        self.sent.push_str(new);
        new.to_owned()
    }

    /// The rest of the final reply, or `None` if it does not begin with what was passed on.
    pub fn rest<'a>(&self, reply: &'a str) -> Option<&'a str> {
        reply.strip_prefix(self.sent.as_str()).or_else(|| reply.strip_prefix(self.sent.trim_start()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(progress: &[Progress], reply: &str, pieces: &[&str], rest: Option<&str>) {
        let mut steady = SteadyText::default();
        let sent: Vec<String> = progress.iter().map(|progress| steady.advance(progress.clone())).collect();
        assert_eq!(sent, pieces);
        assert_eq!(steady.rest(reply), rest);
    }

    fn text(text: &str) -> Progress {
        Progress::Text { text: text.into() }
    }

    fn draft(text: &str) -> Progress {
        Progress::Draft { text: text.into() }
    }

    #[test]
    fn tokens_go_out_at_once_and_a_trimmed_reply_still_fits() {
        check(&[text("\nOne "), text("two\n")], "One two", &["\nOne", " two"], Some(""));
    }

    #[test]
    fn a_redrawn_paragraph_is_held_until_the_next_begins() {
        let drafts = [draft("\\*\\*On"), draft("**One**\n\nT"), draft(""), draft("**One**\n\nTwo\n\nTh")];
        check(&drafts, "**One**\n\nTwo\n\nThree", &["", "**One**", "", "\n\nTwo"], Some("\n\nThree"));
    }

    #[test]
    fn text_that_was_taken_back_is_never_continued() {
        check(&[text("Yes"), draft(""), text("No, it is not")], "No, it is not", &["Yes", "", ""], None);
    }
}
