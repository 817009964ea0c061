//! Which part of the panel waits for the reply to which command.

use protocol::{Command, CommandId, RoutineCommand, ScriptCommand, SiteCommand, UserReply, WorkflowCommand};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Waiter {
    /// The composer, or the form of a routine's values. It keeps what it sent, to put it back after a refusal.
    Composer,
    RoutineEditor,
    SitePicker,
}

/// Each part waits only for the last command that it sent.
#[derive(Default)]
pub struct Replies {
    last_id: CommandId,
    awaited: Vec<(CommandId, Waiter)>,
}

impl Replies {
    /// Gives the id to send with the command, if its reply is waited for.
    pub fn expect(&mut self, command: &Command) -> Option<CommandId> {
        let waiter = match command {
            Command::Start(_)
            | Command::Ask(_)
            | Command::Look { .. }
            | Command::Reply { reply: UserReply::Text(_), .. }
            | Command::Scripts(ScriptCommand::Generate { .. })
            | Command::Routines(RoutineCommand::Run { .. })
            | Command::Workflows(WorkflowCommand::Run { .. }) => Waiter::Composer,
            Command::Routines(RoutineCommand::Save { .. }) => Waiter::RoutineEditor,
            Command::Sites(SiteCommand::Point { .. }) => Waiter::SitePicker,
            _ => return None,
        };
        self.last_id += 1;
        self.awaited.retain(|(_, other)| *other != waiter);
        self.awaited.push((self.last_id, waiter));
        Some(self.last_id)
    }

    pub fn take(&mut self, id: CommandId) -> Option<Waiter> {
        self.awaited.extract_if(.., |(awaited, _)| *awaited == id).next().map(|(_, waiter)| waiter)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_reply_to_a_parts_last_command_is_its_own() {
        let (mut replies, ask) = (Replies::default(), Command::Ask(Default::default()));
        let save = Command::Routines(RoutineCommand::Save { routine: Default::default() });
        let ids = [&ask, &save, &ask].map(|command| replies.expect(command).unwrap());
        assert_eq!(replies.expect(&Command::RefreshStatus), None);
        assert_eq!(ids.map(|id| replies.take(id)), [None, Some(Waiter::RoutineEditor), Some(Waiter::Composer)]);
        assert_eq!(replies.take(ids[2]), None);
    }
}
