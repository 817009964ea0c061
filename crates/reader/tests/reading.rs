//! Articles, read natively.

use shannon_reader::article_text;
use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

fn in_repository(path: impl AsRef<Path>) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

/// The harmonic mean of precision and recall, over bags of words.
fn f1(found: &str, expected: &str) -> f64 {
    let (found, expected) = (text::words::of(found), text::words::of(expected));
    let mut counts: HashMap<&String, (u32, u32)> = HashMap::new();
    found.iter().for_each(|word| counts.entry(word).or_default().0 += 1);
    expected.iter().for_each(|word| counts.entry(word).or_default().1 += 1);
    let shared: u32 = counts.into_values().map(|(found, expected)| found.min(expected)).sum();
    2.0 * f64::from(shared) / (found.len() + expected.len()) as f64
}

#[test]
fn the_saved_pages_give_their_articles() {
    let Some(data) = std::env::var_os("SHANNON_DATA").filter(|folder| !folder.is_empty()) else {
        return eprintln!("SHANNON_DATA is not set, so a check that needs it is skipped.");
    };
    let mut scores = Vec::new();
    for entry in fs::read_dir(in_repository(data).join("pages")).unwrap() {
        let page = entry.unwrap().path();
        if page.extension().is_some_and(|extension| extension == "html") {
            let expected = fs::read_to_string(page.with_extension("article.txt")).unwrap();
            scores.push((f1(&article_text(&fs::read_to_string(&page).unwrap()), &expected), page));
        }
    }
    let mean = scores.iter().map(|(score, _)| score).sum::<f64>() / scores.len() as f64;
    println!("mean F1 {mean:.3}");
    assert!(mean >= 0.95, "{mean}: {scores:#?}");
}

#[test]
fn an_article_keeps_its_shape_and_loses_its_surroundings() {
    let prose = "The tide, which the moon pulls along, rises twice a day and falls as often. ".repeat(8);
    let html = format!(
        "<title>Sea</title><nav class=menu><a href=/>Home</a></nav><article><p>{prose}</p><h2>What to <i>bring</i></h2>
        <ol start=3><li><p>Boots</p><li>A net</ol><ul><li>Tea &amp; cake</ul><p>First line<br>second   line</p>
        <table><thead><tr><th>Day<th>Wind<th>Height</thead><tr><td>Monday<td><td>4 m</table>
        <pre>if high {{\n    wait();\n}}\n</pre><p>{prose}</p></article>"
    );
    let middle = "## What to bring\n\n3. Boots\n\n4. A net\n\n- Tea & cake\n\nFirst line\nsecond line\n\n\
        Day | Wind | Height\n\nMonday |  | 4 m\n\nif high {\n    wait();\n}";
    assert_eq!(article_text(&html), [prose.trim(), middle, prose.trim()].join("\n\n"));
    assert_eq!(article_text(""), "");
}
