//! Holds the "Never knows" column of `docs/architecture.md`, and keeps the worker's features out of import circles.

use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const BROWSER: &str = "chrome js-sys web-sys wasm-bindgen gloo-net";
const SERVER: &str = "axum hyper reqwest rusqlite";
const IO: &str = "std::fs TcpStream ToSocketAddrs std::process thread::spawn thread::sleep";
const CLOCK_AND_CHANCE: &str = "SystemTime Instant::now Timestamp::now Zoned::now RandomState";

/// A folder, the crates that it must not reach through the workspace, and the words that its source must not have.
const RULES: &[(&str, &[&str], &[&str])] = &[
    ("crates/protocol/", &[BROWSER, SERVER, "tokio futures"], &[IO, "async"]),
    ("crates/text/", &[BROWSER, SERVER, "agent hybrid-client"], &[IO]),
    ("crates/privacy/", &[BROWSER, SERVER, "agent hybrid-client library"], &[IO]),
    ("hybrid-client/", &[BROWSER, SERVER, "agent"], &[IO, CLOCK_AND_CHANCE]),
    ("crates/agent/", &[BROWSER, SERVER, "library tokio futures getrandom rand fastrand"], &[IO, CLOCK_AND_CHANCE]),
    ("crates/assistant/", &[BROWSER, SERVER], &[IO]),
    ("crates/library/", &[BROWSER, SERVER], &[IO]),
    ("crates/app/", &[BROWSER, SERVER], &[IO, CLOCK_AND_CHANCE]),
    ("crates/chrome/", &["agent app"], &["RunView Risk"]),
    ("background/", &["leptos panel typeset"], &["inner_html"]),
    ("panel/", &["agent app assistant"], &["inner_html"]),
    ("crates/reader/", &["chrome hybrid-client agent"], &["TabId"]),
    ("crates/typeset/", &["leptos web-sys"], &["inner_html"]),
    ("content-scripts/page/", &[], &["LanguageModel chrome.storage ../chat-site"]),
    ("content-scripts/chat-site/", &[], &["LanguageModel chrome.storage ../page"]),
    ("host/", &["agent app privacy library"], &[]),
    ("server/", &["chrome"], &["Turn::new( Flow::new( Assistant{library"]),
    ("crates/devtools/", &["tests"], &[]),
];

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

fn files(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| files(&entry.unwrap().path())).collect(),
        Err(_) => vec![path.to_owned()],
    }
}

/// The source under `path`, without its comments, unit tests and spaces.
fn code(path: &Path) -> String {
    let is_source = |file: &PathBuf| {
        file.extension().is_some_and(|extension| extension == "rs" || extension == "js") && !file.ends_with("tests.rs")
    };
    let mut code = String::new();
    for file in files(path).into_iter().filter(is_source) {
        let text = fs::read_to_string(file).unwrap();
        let lines = text.split("#[cfg(test)]\nmod tests {").next().unwrap().lines().map(str::trim);
        code.extend(lines.filter(|line| !line.starts_with(['/', '*'])).flat_map(str::split_whitespace));
    }
    code
}

/// All that `from` leads to, and itself only if it is in a circle.
fn reached(graph: &BTreeMap<String, BTreeSet<String>>, from: &str) -> BTreeSet<String> {
    let (mut found, mut next) = (BTreeSet::new(), vec![from]);
    while let Some(name) = next.pop() {
        next.extend(graph.get(name).into_iter().flatten().filter(|to| found.insert((*to).clone())).map(String::as_str));
    }
    found
}

#[test]
fn no_folder_knows_what_the_map_says_that_it_never_knows() {
    let page = fs::read_to_string(root().join("docs/architecture.md")).unwrap();
    let map = page.split("## The map").nth(1).unwrap().split("\n## ").next().unwrap();
    let folders: Vec<_> = map.lines().filter_map(|line| line.strip_prefix("| `")?.split('`').next()).collect();
    assert_eq!(folders, RULES.iter().map(|rule| rule.0).collect::<Vec<_>>());

    let mut cargo = Command::new(env!("CARGO"));
    let output = cargo.args(["metadata", "--no-deps", "--format-version=1"]).current_dir(root()).output().unwrap();
    let metadata: Value = serde_json::from_slice(&output.stdout).unwrap();
    let name = |package: &Value| package["name"].as_str().unwrap().trim_start_matches("shannon-").to_owned();
    let uses = |package: &Value| {
        let all = package["dependencies"].as_array().unwrap().iter();
        (name(package), all.filter(|used| used["kind"].is_null()).map(name).collect())
    };
    let graph: BTreeMap<_, _> = metadata["packages"].as_array().unwrap().iter().map(uses).collect();

    let mut faults = Vec::new();
    for (folder, crates, words) in RULES {
        let known = reached(&graph, folder.trim_start_matches("crates/").trim_end_matches('/'));
        let code = code(&root().join(folder).join("src"));
        assert!(!code.is_empty() && (crates.is_empty() || !known.is_empty()), "nothing was read of {folder}");
        let crates = crates.iter().flat_map(|list| list.split(' ')).filter(|name| known.contains(*name));
        let words = words.iter().flat_map(|list| list.split(' ')).filter(|word| code.contains(word));
        faults.extend(crates.chain(words).map(|what| format!("{folder} knows {what}")));
    }
    assert_eq!(faults, [""; 0]);
}

#[test]
fn no_circle_of_imports_joins_two_features_of_the_worker() {
    let mut graph = BTreeMap::new();
    for path in fs::read_dir(root().join("background/src")).unwrap().map(|entry| entry.unwrap().path()) {
        let (feature, code) = (path.file_stem().unwrap().to_str().unwrap().to_owned(), code(&path));
        let is_name = |c: char| c.is_alphanumeric() || c == '_';
        let mut imports = BTreeSet::new();
        // A module that is a single file reaches the others by `super` too.
        let code = if path.is_dir() { code } else { code.replace("super::", "crate::") };
        for rest in code.split("crate::").skip(1) {
            let paths = rest
                .strip_prefix('{')
                .map_or(vec![rest], |group| group.split(';').next().unwrap().split(',').collect());
            imports.extend(paths.iter().map(|path| path.chars().take_while(|c| is_name(*c)).collect::<String>()));
        }
        imports.remove(&feature);
        graph.insert(feature, imports);
    }
    assert!(reached(&graph, "worker").contains("store"), "no imports were found");
    let circled: Vec<_> = graph.keys().filter(|feature| reached(&graph, feature).contains(*feature)).collect();
    assert_eq!(circled, [""; 0]);
}

#[test]
fn only_the_layouts_see_the_whole_panel() {
    let views = root().join("panel/src/views");
    let mut seeing: Vec<_> = files(&views).into_iter().filter(|file| code(file).contains("panel::Panel")).collect();
    seeing.sort();
    assert_eq!(seeing, ["mod.rs", "screens.rs", "web/mod.rs"].map(|layout| views.join(layout)));
}
