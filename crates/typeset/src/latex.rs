//! LaTeX as models write it, converted to MathML Core.
//!
//! The converter has no `\def` or `\newcommand`, so a formula cannot define a macro that expands without end.

use math_core::{LatexToMathML, MathCoreConfig, MathDisplay};

const MAX_BYTES: usize = 4_000;
/// The converter recurses into groups, `\left` and environments.
const MAX_NESTING: usize = 16;

/// The converter has no `\boxed`, so a box passes through it as this colour.
pub const BOX_COLOUR: &str = "#008080";

/// Commands that the converter lacks, each with what stands for its opening and for its closing brace.
const STAND_INS: &[(&str, &str, &str)] = &[
    (r"\boxed{", r"{\color{teal}", "}"),
    (r"\substack{", r"{\begin{subarray}{c}", r"\end{subarray}}"),
    (r"\mbox{", r"\text{", "}"),
    (r"\hbox{", r"\text{", "}"),
];

/// Environments that the converter lacks, or in which it would number every formula from 1.
const ENVIRONMENTS: &[(&str, &str)] = &[
    ("{split}", "{aligned}"),
    ("{smallmatrix}", "{matrix}"),
    ("{align}", "{align*}"),
    ("{equation}", "{equation*}"),
    ("{gather}", "{gather*}"),
];

/// `None` for a formula that is malformed, unsupported or beyond the limits.
pub fn to_mathml(source: &str, is_display: bool) -> Option<String> {
    if source.len() > MAX_BYTES {
        return None;
    }
    let display = if is_display { MathDisplay::Block } else { MathDisplay::Inline };
    // A `\widetilde` that does not stretch is better than no formula.
    let config = MathCoreConfig { allow_unreliable_rendering: true, ..MathCoreConfig::default() };
    let converter = LatexToMathML::new(config).ok()?;
    Some(converter.convert_with_local_state(&prepare(source)?, display).ok()?.mathml)
}

/// Puts the stand-ins in, and refuses deep nesting.
fn prepare(source: &str) -> Option<String> {
    let mut source = source.to_owned();
    for (name, stand_in) in ENVIRONMENTS {
        for command in [r"\begin", r"\end"] {
            source = source.replace(&format!("{command}{name}"), &format!("{command}{stand_in}"));
        }
    }
    let mut prepared = String::new();
    let (mut closers, mut fences) = (Vec::new(), 0_usize);
    let mut rest = source.as_str();
    while !rest.is_empty() {
        if let Some((command, opener, closer)) = STAND_INS.iter().find(|(command, ..)| rest.starts_with(*command)) {
            prepared.push_str(opener);
            closers.push(*closer);
            rest = &rest[command.len()..];
        } else {
            let (token, after) = rest.split_at(token_len(rest));
            rest = after;
            match token {
                "{" => closers.push("}"),
                r"\left" | r"\begin" => fences += 1,
                r"\right" | r"\end" => fences = fences.saturating_sub(1),
                // Colours are not shown, since they would suit only one theme.
                r"\color" | r"\textcolor" => {
                    rest = rest.split_once('}')?.1;
                    continue;
                }
                _ => {}
            }
            prepared.push_str(if token == "}" { closers.pop()? } else { token });
        }
        if closers.len() + fences > MAX_NESTING {
            return None;
        }
    }
    Some(prepared)
}

/// The length of the command or character that `text` begins with.
fn token_len(text: &str) -> usize {
    let first_len = |text: &str| text.chars().next().map_or(0, char::len_utf8);
    match text.strip_prefix('\\') {
        Some(name) => 1 + name.bytes().take_while(u8::is_ascii_alphabetic).count().max(first_len(name)),
        None => first_len(text),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formula;

    #[track_caller]
    fn check(source: &str, step: &str) {
        let steps = formula(source, true);
        assert!(steps.iter().any(|drawn| drawn == step), "{source}: {steps:?}");
    }

    #[test]
    fn what_models_write_is_drawn() {
        check(r"x = \frac{-b \pm \sqrt{b^2 - 4ac}}{2a}", "<msqrt");
        check(r"\sum_{i=1}^n i \le \int_0^\infty e^{-t}\,dt", "<munderover");
        check(r"\begin{pmatrix} a & b \\ c & d \end{pmatrix}", "<mtd");
        check(r"\begin{align} a &= b \\ &= c \end{align}", "<mtable");
        check(r"\begin{split} a &= b \\ &= c \end{split}", "<mtable");
        check(r"\sum_{\substack{i < n \\ j > 0}} 1", "<mtable");
        check(r"\boxed{x = 4}", "@class=boxed");
        check(r"\cancel{x}", "@class=struck");
        check(r"\textcolor{white}{y}", "'y");
        check(r"\textbf{yes}", ":font-weight=bold");
        check(r"a < b \& c", "'<");
    }

    #[test]
    fn markup_in_a_formula_is_text() {
        check(r"\text{<script>}", "'<script>");
    }

    #[test]
    fn malformed_and_hostile_formulas_are_not_drawn() {
        let deep = format!("{}x{}", "{".repeat(MAX_NESTING + 1), "}".repeat(MAX_NESTING + 1));
        let fenced = format!("{}x{}", r"\left(".repeat(MAX_NESTING + 1), r"\right)".repeat(MAX_NESTING + 1));
        let long = "x".repeat(MAX_BYTES + 1);
        let written = [r"\frac{1", "x}", r"\nosuch", r"\def\a{\a\a}\a", r"\newcommand{\a}{\a}\a", r"\href{a.html}{x}"];
        for source in written.into_iter().chain([deep.as_str(), fenced.as_str(), long.as_str()]) {
            assert_eq!(formula(source, false), Vec::<String>::new(), "{source}");
        }
    }
}
