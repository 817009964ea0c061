//! Finds `[1]` and `[1, 2]` in text.

use super::{Kind, Node, push_text};

/// Adds `text` to `nodes`, with a citation for each bracketed number that is in `cited`.
pub fn push(nodes: &mut Vec<Node>, text: &str, cited: &[u32]) {
    let mut stretches = text.split('[');
    push_text(nodes, stretches.next().unwrap_or(""));
    for stretch in stretches {
        let Some((numbers, after)) = list(stretch, cited) else {
            push_text(nodes, "[");
            push_text(nodes, stretch);
            continue;
        };
        for number in numbers {
            if cited.contains(&number) {
                nodes.push(Node::Element(Kind::Citation(number), Vec::new()));
            } else {
                push_text(nodes, &format!("[{number}]"));
            }
        }
        push_text(nodes, after);
    }
}

/// The numbers before the closing bracket and the text after it, if any of them is cited.
fn list<'a>(stretch: &'a str, cited: &[u32]) -> Option<(Vec<u32>, &'a str)> {
    let (inside, after) = stretch.split_once(']')?;
    let mut numbers: Vec<u32> = Vec::new();
    for digits in inside.split(',').map(str::trim) {
        // Neither `[+1]` nor the end of `[1,001]` is a citation.
        if digits.starts_with(['+', '0']) {
            return None;
        }
        numbers.push(digits.parse().ok()?);
    }
    numbers.iter().any(|number| cited.contains(number)).then_some((numbers, after))
}
