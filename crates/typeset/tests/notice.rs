//! `public/NOTICE.txt` is a copy of the grammars' licences, kept in the repository so that `xtask` need not compile
//! the highlighter.

use std::path::Path;

const HEADING: &str = "\
Shannon highlights code with grammars that the bat project collects and the two-face crate bundles.
These are the licences of those that ask for a notice.
";

#[test]
fn the_notice_has_the_licence_of_every_bundled_grammar() {
    let mut wanted = HEADING.to_owned();
    for licence in two_face::acknowledgement::listing().for_syntaxes() {
        wanted += &format!("\n==== {}\n\n", licence.rel_path.display());
        wanted.extend(licence.text.trim().lines().flat_map(|line| [line.trim_end(), "\n"]));
    }
    if !include_str!("../../../public/NOTICE.txt").lines().eq(wanted.lines()) {
        let fresh = Path::new(env!("CARGO_TARGET_TMPDIR")).join("NOTICE.txt");
        std::fs::write(&fresh, wanted).unwrap();
        panic!("The grammars have changed. Copy {} to public/.", fresh.display());
    }
}
