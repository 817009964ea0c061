//! Has a model write a script for a page. The model chooses the code and the name, and never where it runs.

use super::{one_line, user_js};
use crate::Models;
use crate::prompt::fenced;
use hybrid_client::{Call, Draft, InvokeError};
use protocol::bridge::Turn;
use protocol::{Labelled, MAX_NAME_CHARS, PageScript, Purpose, Sources, SyntaxError, clip};
use serde::Deserialize;
use text::{Query, tokens};

const SYSTEM: &str = include_str!("../instructions/script.txt");
/// The sizes of [`ScriptRequest::views`]: for the cloud, for Nano, and for a Nano with a small window. The selectors get
/// twice as much.
pub const VIEW_TOKENS: [usize; 3] = [3_000, 900, 300];
/// This leaves a script about half of Nano's window.
const NANO_BUDGET: u32 = 4_800;
const SELECTOR_CHARS: usize = 400;

/// `content-scripts/page/types.d.ts` describes the fields, as `SelectorSample`.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Selector {
    pub selector: String,
    pub count: u32,
    pub text: String,
}

/// The request and the page, both free of secrets.
#[derive(Debug, Clone, Default)]
pub struct ScriptRequest {
    pub request: String,
    pub language: Option<String>,
    /// The page's origin, on all of which the script will run.
    pub origin: String,
    pub views: [String; 3],
    pub selectors: Vec<Selector>,
    pub sources: Sources,
}

/// What script generation needs besides a model.
pub trait Writer {
    fn nonce(&self) -> String;
    async fn syntax_error(&self, code: &str) -> Option<SyntaxError>;
    /// The second try begins.
    fn repairing(&self);
}

impl ScriptRequest {
    /// A script with no id that awaits review, and the syntax error that it still has after a second try.
    pub async fn write(
        &self,
        models: &impl Models,
        writer: &impl Writer,
    ) -> Result<(PageScript, Option<SyntaxError>), InvokeError> {
        let attempt = async |earlier: Option<(&str, &SyntaxError)>| {
            let answer = models.invoke(&self.call(&writer.nonce(), earlier), &|_| {}).await?;
            let script = self.script_in(&answer.content.value);
            let fault = match script.code.is_empty() {
                true => Some(SyntaxError { message: "The reply has no code".to_owned(), ..SyntaxError::default() }),
                false => writer.syntax_error(&script.code).await,
            };
            Ok::<_, InvokeError>((script, fault))
        };
        let (script, fault) = attempt(None).await?;
        let Some(fault) = fault else { return Ok((script, None)) };
        writer.repairing();
        let second = attempt(Some((script.code.as_str(), &fault))).await;
        // If no model answers now, the first try is still worth fixing by hand.
        Ok(second.unwrap_or((script, Some(fault))))
    }

    fn call(&self, nonce: &str, earlier: Option<(&str, &SyntaxError)>) -> Call {
        let ranked = self.ranked();
        let [cloud, usual, small] = [0, 1, 2].map(|size| {
            let budget = VIEW_TOKENS[size];
            let selectors = self.selector_lines(&ranked, 2 * budget);
            let page = format!("{}\n\nSelectors, each with its count and text:\n{selectors}", self.views[size]);
            let mut text = fenced(nonce, &page);
            if let Some((code, SyntaxError { message, line, column })) = earlier {
                let error = format!("Line {line}, column {column}: {}", clip(message, 200));
                text += "Your last script had a syntax error. Write all of it again, without the error.\n";
                text += &fenced(nonce, &format!("{}\n\n{error}", tokens::clip(code, budget)));
            }
            text += &format!("Request: {}", self.request);
            Draft { messages: vec![Labelled::new(Turn::user(text), self.sources.clone())], schema: None }
        });
        let mut call = Call::new(Purpose::Script, usual);
        call.drafts.push(small);
        Call {
            system: Some(SYSTEM.trim_end().to_owned()),
            cloud_draft: Some(cloud),
            budget: Some(NANO_BUDGET),
            language: self.language.clone(),
            ..call
        }
    }

    /// The selectors' indices, the best first.
    fn ranked(&self) -> Vec<usize> {
        let mut query = Query::default();
        query.add(&self.request, 1.0);
        let scores =
            query.scores(self.selectors.iter().map(|one| [(one.selector.as_str(), 1.0), (one.text.as_str(), 1.0)]));
        // Where the request's words do not decide, an id or a repeated element says more of the page's structure.
        let merit = |at: usize| {
            let one = &self.selectors[at];
            scores[at] + if one.count > 1 || one.selector.contains('#') { 0.05 } else { 0.0 }
        };
        let mut ranked: Vec<usize> = (0..self.selectors.len()).collect();
        ranked.sort_by(|a, b| merit(*b).total_cmp(&merit(*a)));
        ranked
    }

    /// The best that fit, in document order.
    fn selector_lines(&self, ranked: &[usize], mut budget: usize) -> String {
        let mut lines = vec![String::new(); self.selectors.len()];
        for &at in ranked {
            let Selector { selector, count, text } = &self.selectors[at];
            let line = clip(&one_line(&format!("{selector} ({count}) {text}")), SELECTOR_CHARS) + "\n";
            let Some(left) = budget.checked_sub(tokens::estimate(&line) + 1) else { break };
            (lines[at], budget) = (line, left);
        }
        lines.concat().trim_end().to_owned()
    }

    fn script_in(&self, reply: &str) -> PageScript {
        let mut read = PageScript { code: code_in(reply).to_owned(), ..PageScript::default() };
        if user_js::take_header(&mut read).is_err() {
            // An unclosed header is only comments.
            read.code = code_in(reply).to_owned();
        }
        PageScript {
            name: if read.name.is_empty() { clip(&one_line(&self.request), MAX_NAME_CHARS) } else { read.name },
            script_type: read.script_type,
            matches: vec![format!("{}/*", self.origin)],
            code: read.code.chars().filter(|c| !is_deceptive(*c)).collect(),
            needs_review: true,
            sources: self.sources.clone(),
            ..PageScript::default()
        }
    }
}

/// The first code block, which may have been cut off, or else the whole reply.
fn code_in(reply: &str) -> &str {
    let reply = reply.trim();
    let block = reply.strip_prefix("```").or_else(|| reply.split_once("\n```").map(|(_, block)| block));
    let Some(block) = block else { return reply };
    let code = block.split_once('\n').map_or("", |(_, code)| code);
    code.split_once("\n```").map_or(code.trim_end_matches("```"), |(code, _)| code).trim()
}

/// These reorder or end a line unseen, so that the code would not be what the user reads.
fn is_deceptive(c: char) -> bool {
    matches!(c, '\r' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}
