//! The syntax check of page scripts.

use shannon_reader::syntax_error;

fn place(code: &str) -> Option<(u32, u32)> {
    syntax_error(code).map(|error| (error.line, error.column))
}

#[test]
fn whatever_an_async_function_may_hold_is_accepted() {
    for code in ["if (!a) return;\nawait b?.(`${c}`);", "with (document) title = 010; // no line end", "class A { #b }"]
    {
        assert_eq!(syntax_error(code), None, "{code}");
    }
}

#[test]
fn an_error_is_placed_by_line_and_character() {
    assert_eq!(place("a();\nf('é€', = 1);"), Some((2, 9)));
    assert_eq!(place("a();\nimport b from 'b';"), Some((2, 1)));
    assert_eq!(place("a();\n/(/.test(b);").map(|(line, _)| line), Some(2));
}

#[test]
fn no_brace_pairs_up_with_the_wrapper() {
    assert_eq!(place("await a();\n}\nb();"), Some((2, 1)));
    assert_eq!(place("a();\n}\n{ b();"), Some((2, 1)));
    assert_eq!(place("if (a) {\n  b();").map(|(line, _)| line), Some(2));
}
