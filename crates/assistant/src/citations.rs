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

/// Numbers an answer's sources from 1, in place of their passages' numbers. A mark that cites nothing is left as it
/// is, and no source takes its number.
pub fn renumber(answer: &mut protocol::AssistantMessage) {
    let cited: Vec<_> = answer.citations.iter().map(|citation| citation.number).collect();
    let strays: Vec<_> = numbers(&answer.text).into_iter().filter(|number| !cited.contains(number)).collect();
    let free = (1..).filter(|number| !strays.contains(number));
    answer.citations.iter_mut().zip(free).for_each(|(citation, number)| citation.number = number);
    let renumbered = |old: &u32| cited.iter().position(|it| it == old).map_or(*old, |at| answer.citations[at].number);
    let mark = |_: &str, old: &[u32]| {
        let new: Vec<_> = old.iter().map(|old| renumbered(old).to_string()).collect();
        old.iter().any(|old| renumbered(old) != *old).then(|| format!("[{}]", new.join(", ")))
    };
    let outside = |text: &str, fence: &str, change: &dyn Fn(&str) -> String| {
        let parts =
            text.split(fence).enumerate().map(|(at, part)| if at % 2 == 0 { change(part) } else { part.to_owned() });
        parts.collect::<Vec<_>>().join(fence)
    };
    answer.text = outside(&answer.text, "```", &|stretch| outside(stretch, "`", &|prose| replace(prose, mark)));
}

/// An answer without its marks, whose numbers mean nothing in another prompt.
pub fn stripped(answer: &protocol::AssistantMessage) -> String {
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
