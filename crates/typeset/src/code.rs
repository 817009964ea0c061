//! Code as runs of a few classes of token, which `prose.css` colours for both themes.

use crate::drawing::Drawing;
use std::sync::LazyLock;
use syntect::parsing::{ParseState, Scope, ScopeStack, SyntaxReference, SyntaxSet};

const MAX_BYTES: usize = 40_000;
/// A grammar's patterns backtrack within a line, so a long line costs far more than its share.
const MAX_LINE_BYTES: usize = 1_000;

static GRAMMARS: LazyLock<SyntaxSet> = LazyLock::new(two_face::syntax::extra_newlines);

/// The class of each family of scopes. The first that fits counts, and an empty class leaves the text plain.
static CLASSES: LazyLock<Vec<(Scope, &'static str)>> = LazyLock::new(|| {
    let classes = [
        ("comment", "comment"),
        ("string.unquoted", ""),
        ("string", "string"),
        ("constant", "constant"),
        ("keyword.operator.word", "keyword"),
        ("keyword.operator", ""),
        ("keyword", "keyword"),
        ("storage", "keyword"),
        ("variable.language", "keyword"),
        ("entity.name.function", "function"),
        ("support.function", "function"),
        ("support.macro", "function"),
        ("variable.function", "function"),
        ("entity", "type"),
        ("support", "type"),
        ("markup.heading", "keyword"),
        ("markup.inserted", "added"),
        ("markup.deleted", "removed"),
    ];
    classes.into_iter().map(|(scope, class)| (Scope::new(scope).expect("the scope is well formed"), class)).collect()
});

/// `None` for an unknown language, and for code beyond the limits.
pub fn highlight(source: &str, language: &str) -> Option<Drawing> {
    if source.len() > MAX_BYTES || source.lines().any(|line| line.len() > MAX_LINE_BYTES) {
        return None;
    }
    let mut drawing = Drawing::default();
    for (class, text) in runs(source, grammar(language, source)?)? {
        if class.is_empty() {
            drawing.text(&text);
        } else {
            drawing.open("span");
            drawing.attribute("data-token", class);
            drawing.text(&text);
            drawing.close();
        }
    }
    Some(drawing)
}

fn grammar(language: &str, source: &str) -> Option<&'static SyntaxReference> {
    let language = language.to_ascii_lowercase();
    let token = match language.as_str() {
        "shell" | "console" | "terminal" | "shell-session" | "shellscript" => "sh",
        "mjs" | "cjs" | "node" => "js",
        "jsx" => "tsx",
        "jsonc" | "json5" | "jsonl" => "json",
        "python3" => "py",
        "csharp" => "cs",
        "golang" => "go",
        "objc" => "objective-c",
        "docker" => "dockerfile",
        "postgres" | "postgresql" | "mysql" | "sqlite" | "plsql" | "tsql" => "sql",
        // The usual grammar takes everything before `<?php` for HTML.
        "php" if !source.contains("<?") => "php source",
        other => other,
    };
    GRAMMARS.find_syntax_by_token(token)
}

/// The whole source, cut wherever the class changes.
fn runs(source: &str, grammar: &SyntaxReference) -> Option<Vec<(&'static str, String)>> {
    let (mut parser, mut scopes) = (ParseState::new(grammar), ScopeStack::new());
    let mut runs: Vec<(&'static str, String)> = Vec::new();
    let mut add = |scopes: &ScopeStack, text: &str| {
        let class = class(scopes);
        match runs.last_mut() {
            _ if text.is_empty() => {}
            Some((last, run)) if *last == class => run.push_str(text),
            _ => runs.push((class, text.to_owned())),
        }
    };
    for line in source.split_inclusive('\n') {
        let mut done = 0;
        for (at, change) in parser.parse_line(line, &GRAMMARS).ok()? {
            if at > done {
                add(&scopes, line.get(done..at)?);
                done = at;
            }
            scopes.apply(&change).ok()?;
        }
        add(&scopes, line.get(done..)?);
    }
    Some(runs)
}

/// The class of the innermost scope that has one.
fn class(scopes: &ScopeStack) -> &'static str {
    let class_of = |scope: &Scope| CLASSES.iter().find(|(family, _)| family.is_prefix_of(*scope));
    scopes.as_slice().iter().rev().find_map(class_of).map_or("", |(_, class)| *class)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Also checks that no text is lost.
    #[track_caller]
    fn check(language: &str, source: &str, class: &str, token: &str) {
        let runs = runs(source, grammar(language, source).expect(language)).expect(language);
        assert_eq!(runs.iter().map(|(_, text)| text.as_str()).collect::<String>(), source);
        assert!(runs.iter().any(|run| run.0 == class && run.1.contains(token)), "{language}: {runs:?}");
    }

    #[test]
    fn common_languages_are_highlighted() {
        check("rust", "fn main() {} // né\n", "comment", "// né");
        check("Python", "def twice(n):\r\n    return 2 * n", "function", "twice");
        check("typescript", "interface Cat { name: string }", "keyword", "interface");
        check("javascript", "const tag = '<img src=x>';", "string", "<img src=x>");
        check("toml", "[package]\nname = \"cat\"", "string", "cat");
        check("shell", "echo \"hello\" # greets\n", "comment", "greets");
        check("json", "{\"age\": 12}", "constant", "12");
        check("diff", "-old\n+new\n", "added", "new");
    }

    #[test]
    fn the_names_that_models_use_have_a_grammar() {
        for language in "bash zsh console jsx ts yml c++ cpp csharp golang objc docker mysql php html kotlin".split(' ')
        {
            assert!(grammar(language, "").is_some(), "{language}");
        }
    }

    #[test]
    fn unknown_languages_and_oversized_code_stay_plain() {
        assert!(highlight("let a = 1;", "rust").is_some());
        assert!(highlight("let a = 1;", "no-such-language").is_none());
        assert!(highlight(&"a".repeat(MAX_LINE_BYTES + 1), "rust").is_none());
        assert!(highlight(&"a\n".repeat(MAX_BYTES), "rust").is_none());
    }
}
