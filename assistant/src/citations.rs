//! Marks such as `[1]` and `[2, 3]` in a text.

/// The longest list that is still a citation, in bytes.
const MAX_MARK: usize = 60;

/// `text` with each mark replaced by what `change` gives for it. `change` also sees the result so far.
pub fn replace(text: &str, mut change: impl FnMut(&str, &[u32]) -> Option<String>) -> String {
    let mut result = String::with_capacity(text.len());
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('[') {
        result += before;
        let end = after.bytes().take(MAX_MARK).position(|byte| byte == b']');
        // A chat site cites the web as `[1](https://…)`, which is a link and names no passage.
        let end = end.filter(|end| !after[end + 1..].starts_with("(http"));
        let numbers = |end: usize| after[..end].split(',').map(|number| number.trim().parse().ok()).collect();
        let changed = end.and_then(|end| {
            let numbers: Option<Vec<u32>> = numbers(end);
            Some((change(&result, &numbers?)?, end))
        });
        let (replacement, skipped) = changed.map_or(("[".to_owned(), 0), |(text, end)| (text, end + 1));
        result += &replacement;
        rest = &after[skipped..];
    }
    result + rest
}

/// The numbers that a Markdown text cites outside its code, each once, in the order they first appear.
pub fn numbers(markdown: &str) -> Vec<u32> {
    let mut found = Vec::new();
    for prose in markdown.split("```").step_by(2).flat_map(|stretch| stretch.split('`').step_by(2)) {
        replace(prose, |_, numbers| {
            for number in numbers {
                if !found.contains(number) {
                    found.push(*number);
                }
            }
            None
        });
    }
    found
}

/// An answer without its marks, whose numbers mean nothing in another prompt.
pub fn stripped(answer: &protocol::Message) -> String {
    let is_cited = |number: &u32| answer.citations.iter().any(|citation| citation.number == *number);
    replace(&answer.text, |before, numbers| {
        let is_index = before.ends_with(|c: char| c.is_alphanumeric() || c == '_');
        (!is_index && numbers.iter().all(is_cited)).then(String::new)
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn marks_are_found_outside_code() {
        let text = "a [3] b [1, 3][12] [x] [] [[4] `c[7]`\n```\nd[8]\n```\n[9";
        assert_eq!(super::numbers(text), [3, 1, 12, 4]);
    }
}
