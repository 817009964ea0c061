//! Checks a page script's syntax. A script runs as the body of an async function, so it may `return` and `await`.

use oxc_allocator::Allocator;
use oxc_parser::{ParseOptions, Parser, ParserReturn};
use oxc_span::SourceType;
use wasm_bindgen::prelude::*;

const OPENING: &str = "async function script() {\n";

#[wasm_bindgen(getter_with_clone)]
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ParseError {
    pub message: String,
    /// Both count from 1.
    pub line: u32,
    pub column: u32,
}

#[wasm_bindgen]
pub fn syntax_error(code: &str) -> Option<ParseError> {
    let (message, offset) = find(code)?;
    let before = &code[..code.floor_char_boundary(offset)];
    let column = before.chars().rev().take_while(|c| *c != '\n').count() + 1;
    Some(ParseError { message, line: before.matches('\n').count() as u32 + 1, column: column as u32 })
}

/// A message and its byte offset.
fn find(code: &str) -> Option<(String, usize)> {
    let function = format!("{OPENING}{code}\n}}");
    let allocator = Allocator::default();
    let wrapped = parse(&allocator, &function, SourceType::script());
    let bare = parse(&allocator, code, SourceType::mjs());
    match first_error(&wrapped).map(|(message, offset)| (message, offset.saturating_sub(OPENING.len()))) {
        Some(error) if error.1 < code.len() => Some(error),
        None if wrapped.program.body.len() == 1 => {
            let import = bare.module_record.import_entries.first()?;
            Some(("A page script cannot import a module".to_owned(), import.statement_span.start as usize))
        }
        // A brace too many or too few pairs up with the function's own, so only the bare code shows where it is.
        error => first_error(&bare).or(error),
    }
}

fn parse<'a>(allocator: &'a Allocator, text: &'a str, kind: SourceType) -> ParserReturn<'a> {
    let options =
        ParseOptions { parse_regular_expression: true, allow_return_outside_function: true, ..ParseOptions::default() };
    Parser::new(allocator, text, kind).with_options(options).parse()
}

fn first_error(parsed: &ParserReturn<'_>) -> Option<(String, usize)> {
    let error = parsed.diagnostics.errors().next()?;
    Some((error.message.to_string(), error.labels.first().map_or(0, |label| label.offset() as usize)))
}
