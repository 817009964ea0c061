//! Finds how much of a text that is still arriving can no longer change.

use super::{events, parse};
use pulldown_cmark::Event;

/// The length of the finished blocks at the start of `text`. Whatever is added, they and the rest parse apart as they
/// would together, unless one defines a reference link that the other uses.
pub fn finished_len(text: &str) -> usize {
    // A line in progress may yet join the block before it, as `2` does when it becomes `2. Stir`.
    let lines = &text[..text.rfind('\n').map_or(0, |at| at + 1)];
    let (mut depth, mut cut) = (0_usize, 0);
    for (event, range) in events(lines) {
        match event {
            Event::Start(_) => {
                if depth == 0 {
                    cut = line_after_blank(lines, range.start).unwrap_or(cut);
                }
                depth += 1;
            }
            Event::End(_) => depth -= 1,
            _ => {}
        }
    }
    if cut == 0 {
        return 0;
    }
    // The search above saw no formulas, and a line of one can look like the start of a block.
    let mut apart = parse(&lines[..cut], &[]);
    apart.append(&mut parse(&lines[cut..], &[]));
    if apart == parse(lines, &[]) { cut } else { 0 }
}

/// The start of the line that holds `at`, if the line before it is blank.
fn line_after_blank(text: &str, at: usize) -> Option<usize> {
    let end = text.get(..at)?.rfind('\n')?;
    text[..end].rsplit('\n').next()?.trim_ascii().is_empty().then_some(end + 1)
}
