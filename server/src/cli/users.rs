//! `user`: the accounts. A running server honours each change from its next request on.

use crate::auth::hash_password;
use crate::database::{Account, Database};
use anyhow::{Context, Result, ensure};
use protocol::MAX_NAME_CHARS;
use std::io::{BufRead, IsTerminal, Read};

const MAX_EMAIL_BYTES: usize = 254;
const MAX_PASSWORD_BYTES: usize = 1_024;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Add an account. The password is read from the terminal or from standard input
    Add {
        email: String,
        /// The name to show [default: what stands before the @]
        #[arg(long)]
        name: Option<String>,
    },
    /// Change the password, which signs the user out everywhere. With --name, change only the name
    Change {
        email: String,
        /// The name to show
        #[arg(long)]
        name: Option<String>,
    },
    /// List the accounts
    List,
    /// Remove an account with all that it holds on the server
    Remove { email: String },
}

impl Command {
    pub async fn run(self, database: &Database) -> Result<()> {
        match self {
            Self::Add { email, name } => {
                let own_name = protocol::clip(email_local_part(&email)?, MAX_NAME_CHARS);
                let name = checked_name(name.as_deref().unwrap_or(&own_name))?;
                let taken = format!("{email} has an account already. Use `user change` for a new password");
                ensure!(database.account(&email).await?.is_none(), "{taken}");
                let hash = hash_password(&read_password()?);
                ensure!(database.add_account(&email, name, &hash).await?, "{taken}");
                println!("Added {email}.");
            }
            Self::Change { email, name: Some(name) } => {
                database.change_name(account(database, &email).await?.id, checked_name(&name)?).await?;
                println!("Changed the name of {email}.");
            }
            Self::Change { email, name: None } => {
                let user = account(database, &email).await?.id;
                database.change_password(user, &hash_password(&read_password()?)).await?;
                println!("Changed the password of {email}, who is now signed out everywhere.");
            }
            Self::List => {
                for Account { email, name, .. } in database.accounts().await? {
                    println!("{email}\t{name}");
                }
            }
            Self::Remove { email } => {
                database.remove_account(account(database, &email).await?.id).await?;
                println!("Removed {email}.");
            }
        }
        Ok(())
    }
}

async fn account(database: &Database, email: &str) -> Result<Account> {
    database.account(email).await?.with_context(|| format!("{email} has no account. `user list` shows who has"))
}

/// What stands before the `@`.
fn email_local_part(email: &str) -> Result<&str> {
    let is_plain = email.len() <= MAX_EMAIL_BYTES && !email.contains(|c: char| c.is_whitespace() || c.is_control());
    let parts = email.rsplit_once('@').filter(|(mailbox, host)| is_plain && !mailbox.is_empty() && !host.is_empty());
    parts.map(|(mailbox, _)| mailbox).context("that is not an email address. Give one such as ada@example.com")
}

fn checked_name(name: &str) -> Result<&str> {
    let name = name.trim();
    let fits = (1..=MAX_NAME_CHARS).contains(&name.chars().count()) && !name.contains(char::is_control);
    ensure!(fits, "give a name of 1 to {MAX_NAME_CHARS} characters on one line");
    Ok(name)
}

fn read_password() -> Result<String> {
    let too_long = format!("the password is too long. Use {MAX_PASSWORD_BYTES} bytes at most");
    let password = if std::io::stdin().is_terminal() {
        let password = rpassword::prompt_password("Password: ")?;
        ensure!(password == rpassword::prompt_password("Once more: ")?, "the two passwords differ. Try again");
        password
    } else {
        let (mut line, most) = (Vec::new(), 2 * MAX_PASSWORD_BYTES);
        let mut input = std::io::stdin().lock().take(most as u64);
        input.read_until(b'\n', &mut line).context("cannot read standard input. Pipe the password to it")?;
        ensure!(line.len() < most, "{too_long}");
        // UTF-16 with no mark passes for UTF-8 with NULs, and would set a password that nobody can type.
        let line = String::from_utf8(line).ok().filter(|line| !line.contains('\0'));
        let line = line.context("the password is not UTF-8 text. Save it as UTF-8, or type it in a terminal")?;
        line.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']).to_owned()
    };
    ensure!(!password.trim().is_empty(), "the password is empty. Type one, or pipe one to standard input");
    ensure!(password.len() <= MAX_PASSWORD_BYTES, "{too_long}");
    Ok(password)
}
