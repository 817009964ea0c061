//! Scripts and workflows, whose columns are known only by their likely names. Both arrive switched off.
//!
//! One that breaks today's rules is kept as it is, for the user to fix: it is checked again before it can run.

use super::file::Row;
use super::report::Outcome;
use super::{Import, Owner, SCRIPTS, WORKFLOWS, id_for};
use crate::state::now;
use anyhow::Result;
use assistant::script::tidy;
use assistant::workflow::checked;
use library::{Automation, Body, Error};
use protocol::{ErrorCode, MAX_NAME_CHARS, PageScript, ScriptType, Workflow, WorkflowStep, clip};
use serde_json::Value;

pub const SCRIPT_ID: &[&str] = &["script_id", "id", "name"];
pub const WORKFLOW_ID: &[&str] = &["workflow_id", "id", "name"];
const NAME: &[&str] = &["name", "title", "script_name", "workflow_name"];
const CODE: &[&str] = &["code", "script_code", "script", "source", "content"];
const MATCHES: &[&str] =
    &["match_patterns", "match_patterns_json", "matches", "url_patterns", "patterns", "url_pattern"];
const EXCLUDES: &[&str] = &["exclude_patterns", "exclude_matches", "excludes"];
const STEPS: &[&str] = &["steps_json", "steps", "definition", "workflow_json"];

impl Import<'_> {
    pub(super) async fn script(&self, row: &Row) -> Result<Outcome> {
        let owner = match self.owner(row) {
            Ok(owner) => owner,
            Err(reason) => return Ok(Outcome::Skipped(reason)),
        };
        let Some(code) = row.text(CODE) else { return Ok(Outcome::Skipped("it has no code".to_owned())) };
        let raw = PageScript {
            id: id_of(SCRIPTS, row, SCRIPT_ID),
            name: name_of(row, "Imported script"),
            description: row.text(&["description"]).unwrap_or_default().to_owned(),
            script_type: match row.text(&["script_type", "type"]) {
                Some("on_demand") => ScriptType::OnDemand,
                _ => ScriptType::OnLoad,
            },
            matches: patterns(row.text(MATCHES)),
            excludes: patterns(row.text(EXCLUDES)),
            code: code.to_owned(),
            ..PageScript::default()
        };
        if let Some(outcome) = owner.earlier(&raw.id, PageScript::KIND).await? {
            return Ok(outcome);
        }
        match tidy(raw.clone()) {
            Ok(script) => keep(owner, &PageScript { enabled: false, ..script }, None).await,
            Err(fault) => keep(owner, &raw, Some(fault)).await,
        }
    }

    pub(super) async fn workflow(&self, row: &Row) -> Result<Outcome> {
        let owner = match self.owner(row) {
            Ok(owner) => owner,
            Err(reason) => return Ok(Outcome::Skipped(reason)),
        };
        let Some(steps) = row.text(STEPS).and_then(steps) else {
            return Ok(Outcome::Skipped("its steps are missing, or do not read".to_owned()));
        };
        let (id, name) = (id_of(WORKFLOWS, row, WORKFLOW_ID), name_of(row, "Imported workflow"));
        if let Some(outcome) = owner.earlier(&id, Workflow::KIND).await? {
            return Ok(outcome);
        }
        let raw = Workflow { id, name, steps, ..Workflow::default() };
        let (workflow, fault) = match checked(raw.clone(), &[]) {
            Ok(workflow) => (workflow, None),
            Err(fault) => (raw, Some(fault)),
        };
        match owner.library.save_automation(&workflow, true, now()).await {
            Err(Error::Refused(ErrorCode::NameTaken, command)) => {
                let fault = format!("The command {command} is in use. Give it another.");
                keep(owner, &Workflow { command: String::new(), ..workflow }, Some(fault)).await
            }
            saved => outcome_of(saved, fault),
        }
    }
}

async fn keep(owner: &Owner, automation: &impl Automation, fault: Option<String>) -> Result<Outcome> {
    outcome_of(owner.library.save_automation(automation, true, now()).await, fault)
}

fn outcome_of(saved: Result<(), Error>, fault: Option<String>) -> Result<Outcome> {
    match saved {
        Ok(()) => Ok(Outcome::Added(fault.map(|fault| format!("it needs mending. {fault}")))),
        Err(Error::Store(error)) => Err(error.into()),
        Err(refusal) => Ok(Outcome::Skipped(refusal.to_string())),
    }
}

fn id_of(table: &str, row: &Row, columns: &[&str]) -> String {
    id_for(table, &row.text(columns).map_or_else(|| format!("row {}", row.number), str::to_owned))
}

fn name_of(row: &Row, fallback: &str) -> String {
    clip(row.text(NAME).unwrap_or(fallback).trim(), MAX_NAME_CHARS)
}

/// A JSON list, or patterns with commas or blanks between them.
fn patterns(text: Option<&str>) -> Vec<String> {
    let text = text.unwrap_or_default();
    serde_json::from_str(text)
        .unwrap_or_else(|_| text.replace(',', " ").split_whitespace().map(str::to_owned).collect())
}

/// A JSON list, perhaps under `steps`, of prompts or of objects that have one.
fn steps(text: &str) -> Option<Vec<WorkflowStep>> {
    let json: Value = serde_json::from_str(text).ok()?;
    let list = json.as_array().or(json["steps"].as_array()).filter(|list| !list.is_empty())?;
    list.iter().map(step).collect()
}

fn step(json: &Value) -> Option<WorkflowStep> {
    let field = |names: &[&str]| names.iter().find_map(|name| json[*name].as_str()).map(str::to_owned);
    Some(WorkflowStep {
        name: field(&["name", "title"]).unwrap_or_default(),
        text: json.as_str().map(str::to_owned).or_else(|| field(&["prompt", "text", "content", "message"]))?,
        model: field(&["model"]).unwrap_or_default().into(),
        ..WorkflowStep::default()
    })
}
