//! The answer in a planner's reply that is still being written.

/// The text of `answer` so far, once the reply has said that the task is done.
pub fn partial_answer(json: &str) -> Option<String> {
    // Inside a string these quotation marks would be escaped, so only real keys are found.
    let value_of =
        |key: &str| json.match_indices(key).find_map(|(at, _)| json[at + key.len()..].trim_start().strip_prefix(':'));
    value_of("\"done\"")?.trim_start().strip_prefix("true")?;
    let literal = value_of("\"answer\"")?.trim_start();
    if let Some(Ok(whole)) = serde_json::Deserializer::from_str(literal).into_iter::<String>().next() {
        return Some(whole);
    }
    // The text may stop in the middle of an escape, of which a surrogate pair is the longest.
    let ends = literal.char_indices().map(|(at, c)| at + c.len_utf8()).rev().take(12);
    ends.into_iter().find_map(|end| serde_json::from_str(&format!("{}\"", &literal[..end])).ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_start_of_a_reply_gives_a_start_of_its_answer() {
        let reply =
            r#"{"plan": ["say \"answer\": \"no\""], "done": true, "answer": "Caf\u00e9 \"42\"\n\ud83d\ude00 é"}"#;
        let answers: Vec<_> = reply.char_indices().filter_map(|(end, _)| partial_answer(&reply[..end])).collect();
        assert!(answers.len() > 20 && answers.windows(2).all(|pair| pair[1].starts_with(&pair[0])));
        assert_eq!(answers.last().unwrap(), "Café \"42\"\n😀 é");
        assert_eq!(partial_answer(r#"{"plan": [], "done": false, "answer": "Soon"#), None);
    }
}
