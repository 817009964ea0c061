//! Rate limits: requests a minute for each group of routes, and a growing wait after wrong passwords.

use crate::{Error, Result, UserId};
use protocol::{MAX_NAME_CHARS, Millis};
use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::{Mutex, MutexGuard, PoisonError};

const MINUTE: Millis = 60_000;
const FREE_GUESSES: u32 = 5;
const FIRST_WAIT: Millis = 15_000;
const LONGEST_WAIT: Millis = 15 * MINUTE;
const GUESSES_REMEMBERED: Millis = 60 * MINUTE;

/// Each with its requests a minute, and the starts of its routes.
const GROUPS: [(&str, u32, &[&str]); 13] = [
    ("auth", 100, &["/ext/auth/", "/login", "/logout", "/session"]),
    ("conversations", 500, &["/ext/conversations", "/ext/search"]),
    ("chat", 50, &["/ext/chat/", "/send_message/"]),
    ("workspaces", 500, &["/ext/workspace", "/ext/move_conversation_to_workspace/"]),
    ("memories", 100, &["/ext/memories"]),
    ("prompts", 100, &["/ext/prompts"]),
    ("workflows", 100, &["/ext/workflows"]),
    ("scripts", 100, &["/ext/scripts"]),
    ("settings", 100, &["/ext/settings"]),
    ("ocr", 30, &["/ext/ocr"]),
    ("model calls", 300, &["/ext/invoke"]),
    ("sync", 500, &["/ext/sync/"]),
    ("health", 1_000, &["/ext/health", "/openapi.json"]),
];
const OTHER: Group = Group { name: "other", per_minute: 100 };

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Group {
    pub name: &'static str,
    pub per_minute: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Caller {
    User(UserId),
    Address(IpAddr),
}

pub struct Limits {
    scale: u32,
    /// A minute begins with its first request.
    requests: Mutex<HashMap<(Caller, Group), Tally>>,
    /// By address too, so that a stranger cannot lock a user out. The time is that of the last wrong password.
    guesses: Mutex<HashMap<(IpAddr, String), Tally>>,
}

#[derive(Default)]
struct Tally {
    count: u32,
    at: Millis,
}

impl Group {
    pub fn of(route: &str) -> Self {
        let found = GROUPS.iter().find(|(_, _, starts)| starts.iter().any(|start| route.starts_with(*start)));
        found.map_or(OTHER, |&(name, per_minute, _)| Self { name, per_minute })
    }
}

impl Limits {
    pub fn new(scale: u32) -> Self {
        Self { scale, requests: Mutex::default(), guesses: Mutex::default() }
    }

    /// Counts a request, unless it is one too many.
    pub fn count(&self, caller: Caller, group: Group, now: Millis) -> Result<()> {
        let mut requests = lock(&self.requests);
        let tally = requests.entry((caller, group)).or_default();
        if tally.count == 0 || !(tally.at..tally.at + MINUTE).contains(&now) {
            *tally = Tally { count: 0, at: now };
        }
        if tally.count >= group.per_minute.saturating_mul(self.scale) {
            return Err(Error::too_many("requests", (tally.at + MINUTE - now).div_ceil(1000)));
        }
        tally.count += 1;
        Ok(())
    }

    /// Refuses even the right password while the wait lasts, or guessing could go on.
    pub fn may_guess(&self, address: IpAddr, email: &str, now: Millis) -> Result<()> {
        let guesses = lock(&self.guesses);
        let Some(tally) = guesses.get(&login_attempt_key(address, email)) else { return Ok(()) };
        let Some(excess) = tally.count.checked_sub(FREE_GUESSES.saturating_mul(self.scale)) else { return Ok(()) };
        let wait = FIRST_WAIT.saturating_mul(2_u64.saturating_pow(excess)).min(LONGEST_WAIT);
        match (tally.at + wait).saturating_sub(now) {
            0 => Ok(()),
            left => Err(Error::too_many("wrong passwords", left.div_ceil(1000))),
        }
    }

    pub fn note_guess(&self, address: IpAddr, email: &str, is_right: bool, now: Millis) {
        let mut guesses = lock(&self.guesses);
        if is_right {
            guesses.remove(&login_attempt_key(address, email));
        } else {
            let tally = guesses.entry(login_attempt_key(address, email)).or_default();
            *tally = Tally { count: tally.count.saturating_add(1), at: now };
        }
    }

    pub fn forget_idle(&self, now: Millis) {
        lock(&self.requests).retain(|_, tally| now < tally.at + MINUTE);
        lock(&self.guesses).retain(|_, tally| now < tally.at + GUESSES_REMEMBERED);
    }
}

fn login_attempt_key(address: IpAddr, email: &str) -> (IpAddr, String) {
    (address, protocol::clip(&email.trim().to_lowercase(), MAX_NAME_CHARS))
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::net::Ipv4Addr;

    const HERE: IpAddr = IpAddr::V4(Ipv4Addr::LOCALHOST);

    #[test]
    fn a_limit_lifts_when_its_minute_is_over() {
        let (limits, ocr) = (Limits::new(1), Group::of("/ext/ocr"));
        let wait = |now| limits.count(Caller::Address(HERE), ocr, now).err().and_then(|error| error.retry_after);
        assert!((0..30).all(|_| wait(1_000).is_none()));
        assert_eq!([wait(1_000), wait(60_999), wait(61_000)], [Some(60), Some(1), None]);
    }

    #[test]
    fn each_route_has_the_limit_of_its_group() {
        let limits = [
            (30, "/ext/ocr"),
            (50, "/ext/chat/{id} /ext/chat/{id}/message /send_message/{id}"),
            (100, "/ext/auth/login /login /ext/memories /ext/prompts /ext/workflows /ext/scripts /ext/settings"),
            (300, "/ext/invoke"),
            (500, "/ext/conversations /ext/workspaces/{domain} /ext/workspace_path/{workspace_id} /ext/sync/pull"),
            (500, "/ext/move_conversation_to_workspace/{conversation_id}"),
            (1_000, "/ext/health"),
        ];
        for (limit, routes) in limits {
            for route in routes.split(' ') {
                assert_eq!(Group::of(route).per_minute, limit, "{route}");
            }
        }
    }

    #[test]
    fn the_wait_doubles_with_each_wrong_password_until_one_is_right() {
        let limits = Limits::new(1);
        let guess = |is_right| {
            limits.note_guess(HERE, " Ada@example.com", is_right, 0);
            limits.may_guess(HERE, "ada@example.com", 0).err().and_then(|error| error.retry_after).unwrap_or(0)
        };
        assert_eq!([false; 12].map(guess), [0, 0, 0, 0, 15, 30, 60, 120, 240, 480, 900, 900]);
        assert_eq!(limits.may_guess(HERE, "ada@example.com", LONGEST_WAIT), Ok(()));
        assert_eq!(guess(true), 0);
    }
}
