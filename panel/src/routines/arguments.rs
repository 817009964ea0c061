//! The values that follow a `/command`: `a=1 b="two words"`, or the whole line for an only parameter.

use protocol::{Parameter, Values};

#[derive(Debug, PartialEq)]
pub enum ArgumentError {
    /// This word names no parameter.
    Unknown(String),
    /// This parameter's value has no closing quotation mark.
    OpenQuote(String),
    Twice(String),
}

/// A name may be typed in any case. Between quotation marks, `\"` is a quotation mark.
pub fn arguments(line: &str, parameters: &[Parameter]) -> Result<Values, ArgumentError> {
    let mut values = Values::new();
    let mut rest = line.trim();
    if let [only] = parameters
        && !rest.is_empty()
        && named(rest, parameters).is_none()
    {
        let whole = rest.strip_prefix('"').and_then(quoted).filter(|(_, after)| after.is_empty());
        values.insert(only.name.clone(), whole.map_or_else(|| rest.to_owned(), |(value, _)| value));
        return Ok(values);
    }
    while !rest.is_empty() {
        let (name, text) = named(rest, parameters).ok_or_else(|| ArgumentError::Unknown(word(rest).0))?;
        let (value, after) = match text.strip_prefix('"') {
            Some(text) => quoted(text).ok_or_else(|| ArgumentError::OpenQuote(name.to_owned()))?,
            None => word(text),
        };
        if values.insert(name.to_owned(), value).is_some() {
            return Err(ArgumentError::Twice(name.to_owned()));
        }
        rest = after.trim_start();
    }
    Ok(values)
}

/// The parameter that the text begins with, and what follows its `=`.
fn named<'a>(text: &'a str, parameters: &'a [Parameter]) -> Option<(&'a str, &'a str)> {
    let (typed, rest) = text.split_once('=')?;
    let typed = typed.trim_end().to_lowercase();
    let parameter = parameters.iter().find(|parameter| parameter.name.to_lowercase() == typed)?;
    Some((parameter.name.as_str(), rest))
}

fn word(text: &str) -> (String, &str) {
    let (word, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    (word.to_owned(), rest)
}

/// The text up to the closing quotation mark, and what follows that.
fn quoted(text: &str) -> Option<(String, &str)> {
    let (end, _) = text.match_indices('"').find(|(at, _)| !text[..*at].ends_with('\\'))?;
    Some((text[..end].replace("\\\"", "\""), &text[end + 1..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(names: &[&str], line: &str, wanted: Result<&[(&str, &str)], ArgumentError>) {
        let parameter = |name: &&str| Parameter { name: name.to_string(), default: "unused".into() };
        let parameters: Vec<Parameter> = names.iter().map(parameter).collect();
        let owned = |(name, value): &(&str, &str)| (name.to_string(), value.to_string());
        let wanted = wanted.map(|pairs| pairs.iter().map(owned).collect::<Values>());
        assert_eq!(arguments(line, &parameters), wanted);
    }

    #[test]
    fn values_are_named_in_any_order_and_case() {
        check(&["a", "b"], r#"a=1 b="two words""#, Ok(&[("a", "1"), ("b", "two words")]));
        check(&["a", "größe"], " GRÖßE=x=y\n a=\"say \\\"é\\\"\" ", Ok(&[("a", "say \"é\""), ("größe", "x=y")]));
        check(&["a", "b"], r#"a= b="""#, Ok(&[("a", ""), ("b", "")]));
    }

    #[test]
    fn a_value_that_is_not_given_stays_missing() {
        check(&["a", "b"], "b=2", Ok(&[("b", "2")]));
        check(&["a"], " ", Ok(&[]));
        check(&[], "", Ok(&[]));
    }

    #[test]
    fn an_only_parameter_takes_the_whole_line() {
        check(&["title"], "Buy 2 x=y", Ok(&[("title", "Buy 2 x=y")]));
        check(&["title"], r#""Buy milk""#, Ok(&[("title", "Buy milk")]));
        check(&["title"], r#""Dune" and "Emma""#, Ok(&[("title", r#""Dune" and "Emma""#)]));
        check(&["title"], r#"title="Buy milk""#, Ok(&[("title", "Buy milk")]));
    }

    #[test]
    fn nothing_typed_is_dropped_in_silence() {
        check(&["a", "b"], "a=1 c=2", Err(ArgumentError::Unknown("c=2".into())));
        check(&["a", "b"], "a=two words b=1", Err(ArgumentError::Unknown("words".into())));
        check(&[], "now", Err(ArgumentError::Unknown("now".into())));
        check(&["a", "b"], r#"a=1 b="two"#, Err(ArgumentError::OpenQuote("b".into())));
        check(&["a", "b"], "a=1 A=2", Err(ArgumentError::Twice("a".into())));
    }
}
