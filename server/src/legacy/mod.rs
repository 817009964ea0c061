//! `import`: brings in an `extension.db` of the older format.
//!
//! A record's id follows from its row, and an id that the library has ever held is left alone. So a second run adds
//! only what is missing, undoes no later edit or deletion, and finishes a run that was cut off.

mod automations;
mod conversations;
mod file;
mod report;

use crate::database::{Database, UserId};
use crate::extract::decode;
use crate::preferences::Preferences;
use crate::state::UserLibrary;
use anyhow::{Context, Result, ensure};
use file::{OldFile, Row};
use library::{Kind, Library, Store};
use protocol::Choice;
use report::{Outcome, Report};
use ring::digest::{SHA256, digest};
use serde_json::{Map, Value, json};
use std::collections::HashMap;
use std::path::Path;

/// Not the server's, whose clock may be running at the same time.
const DEVICE: &str = "import";
const CONVERSATIONS: &str = "ExtensionConversations";
const MESSAGES: &str = "ExtensionMessages";
const SETTINGS: &str = "ExtensionSettings";
const SCRIPTS: &str = "CustomScripts";
const WORKFLOWS: &str = "ExtensionWorkflows";
const TABLES: [&str; 5] = [CONVERSATIONS, MESSAGES, SETTINGS, SCRIPTS, WORKFLOWS];
const GEMINI_FAMILIES: [&str; 2] = ["gemini", "gemma"];
/// A shorter id may well be a row number, which another table has too.
const RANDOM_ID_LENGTH: std::ops::RangeInclusive<usize> = 16..=64;

struct Import<'a> {
    database: &'a Database,
    file: &'a OldFile,
    /// By address in lower case.
    owners: HashMap<String, Owner>,
}

struct Owner {
    id: UserId,
    library: UserLibrary,
}

pub async fn import(database: &Database, path: &Path) -> Result<Report> {
    let advice = || format!("cannot read {}. Name a whole extension.db, which is an SQLite file", path.display());
    let file = OldFile::open(path).with_context(advice)?;
    let is_known = |table: &str| TABLES.iter().any(|known| known.eq_ignore_ascii_case(table));
    ensure!(
        file.tables.iter().any(|table| is_known(table.as_str())),
        "{} has none of the older format's tables, such as {CONVERSATIONS}. Name an extension.db",
        path.display()
    );
    let mut owners = HashMap::new();
    for account in database.accounts().await? {
        let library = Library::open(database.store(account.id), DEVICE.to_owned()).await?;
        owners.insert(account.email, Owner { id: account.id, library });
    }

    let (import, mut report) = (Import { database, file: &file, owners }, Report::default());
    let all = async {
        import.conversations(&mut report).await?;
        for row in file.rows(SETTINGS)? {
            report.note(SETTINGS, &row, &["user_email"], import.settings(&row).await?);
        }
        for row in file.rows(SCRIPTS)? {
            report.note(SCRIPTS, &row, automations::SCRIPT_ID, import.script(&row).await?);
        }
        for row in file.rows(WORKFLOWS)? {
            report.note(WORKFLOWS, &row, automations::WORKFLOW_ID, import.workflow(&row).await?);
        }
        anyhow::Ok(())
    };
    all.await.context("the import stopped part-way. What it brought in is kept, and it can be run again")?;
    for table in &file.tables {
        if !is_known(table.as_str()) {
            report.skip_table(table, file.count(table));
        }
    }
    Ok(report)
}

impl Import<'_> {
    /// The user of a row, or why it is skipped.
    fn owner(&self, row: &Row) -> Result<&Owner, String> {
        let email = row.text(&["user_email", "email", "user", "owner"]).ok_or("it names no user")?.trim();
        let missing = || format!("{email} has no account. Add it with `user add`, then import again");
        self.owners.get(&email.to_lowercase()).ok_or_else(missing)
    }

    async fn settings(&self, row: &Row) -> Result<Outcome> {
        let owner = match self.owner(row) {
            Ok(owner) => owner,
            Err(reason) => return Ok(Outcome::Skipped(reason)),
        };
        if self.database.saved_preferences(owner.id).await?.is_some() {
            return Ok(Outcome::Skipped("the account has settings already, and keeps them".to_owned()));
        }
        let further =
            row.text(&["settings_json"]).map(|json| decode::<Map<String, Value>>(json.as_bytes())).transpose();
        let mut remarks = Vec::new();
        if further.is_err() {
            remarks.push("its settings_json does not read, and was left out".to_owned());
        }
        let mut changes = further.ok().flatten().unwrap_or_default();
        let length = row.text(&["history_length"]).map(|text| text.parse::<u32>().map_or(json!(text), Value::from));
        let columns = [
            ("default_model", row.text(&["default_model"]).map(Value::from)),
            ("default_prompt", row.text(&["default_prompt"]).map(Value::from)),
            ("history_length", length),
            ("auto_save", row.flag("auto_save").map(Value::from)),
        ];
        changes.extend(columns.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))));
        // One at a time, so that a bad value costs no other.
        let mut preferences = Preferences::default();
        for (key, value) in changes {
            match preferences.changed(Map::from_iter([(key.clone(), value)])) {
                Ok(changed) => preferences = changed,
                Err(_) => remarks.push(format!("its {key} is not a valid setting, and was left out")),
            }
        }
        if let Choice::Cloud(Some(model)) = Choice::parse(&preferences.default_model)
            && !GEMINI_FAMILIES.iter().any(|family| model.contains(*family))
        {
            remarks.push(format!(
                "its default_model “{model}” is not one of Gemini's, so the user must choose another before they chat"
            ));
        }
        self.database.save_preferences(owner.id, &preferences).await?;
        Ok(Outcome::added(&remarks))
    }
}

impl Owner {
    /// What becomes of a row whose id the library has held, or `None` if it is new.
    async fn earlier(&self, id: &str, kind: Kind) -> Result<Option<Outcome>> {
        Ok(self.library.store().get(&[id]).await?.pop().flatten().map(|held| match held.is_live() {
            _ if held.kind != kind => Outcome::Skipped(format!("its id is that of a {}", held.kind)),
            true => Outcome::Present,
            false => Outcome::Skipped("it was deleted after an earlier import".to_owned()),
        }))
    }
}

/// The old id if it is a random one, so that programs which hold it go on working. Otherwise a hash of it.
fn id_for(table: &str, old: &str) -> String {
    if RANDOM_ID_LENGTH.contains(&old.len()) && old.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-') {
        return old.to_owned();
    }
    let hash = digest(&SHA256, format!("{table} {old}").as_bytes());
    let start: [u8; 16] = *hash.as_ref().first_chunk().expect("a hash has 32 bytes");
    format!("{:032x}", u128::from_be_bytes(start))
}
