//! Assembles `dist/`, the unpacked extension. Files that have not changed are left alone.

use crate::paths;
use crate::tools::{self, Tree, WASM_TARGET};
use anyhow::Result;
use std::fs;
use std::path::Path;
use wasm_bindgen_cli_support::Bindgen;

const PROFILE: &str = "extension";
const MODULES: [&str; 2] = ["panel", "background"];

pub fn dist() -> Result<()> {
    tools::add_wasm_target()?;
    tools::succeed(tools::cargo().arg("build").args(wasm_packages()).args(["--profile", PROFILE]))?;

    let root = paths::root();
    let mut files = tools::read_tree(&root.join("public"))?;
    files.retain(|path, _| !path.to_string_lossy().ends_with(".d.ts"));
    files.insert("manifest.json".into(), tools::read(&root.join("manifest/manifest.json"))?);
    files.insert("page.js".into(), page_script()?);
    for module in MODULES {
        files.extend(bindings(module)?.into_iter().map(|(path, content)| (Path::new("wasm").join(path), content)));
    }
    mirror(&files, &paths::dist())
}

/// Cargo's arguments for the crates that run in the browser.
pub fn wasm_packages() -> [&'static str; 6] {
    ["-p", "shannon-panel", "-p", "shannon-background", "--target", WASM_TARGET]
}

/// A module's wasm and the JavaScript that loads it.
fn bindings(module: &str) -> Result<Tree> {
    let built = paths::target().join(WASM_TARGET).join(PROFILE);
    let input = built.join(format!("shannon_{module}.wasm"));
    let output = built.join("bindings").join(module);
    // This file is part of the key, because it holds the generator's options.
    let key = (tools::read(&input)?, include_str!("build.rs"));
    tools::once(&output.with_extension("stamp"), &key, || {
        tools::clear(&output)?;
        Bindgen::new()
            .input_path(&input)
            .out_name(module)
            .web(true)?
            .typescript(false)
            .omit_default_module_path(false)
            .remove_name_section(true)
            .remove_producers_section(true)
            .generate(&output)
    })?;
    tools::read_tree(&output)
}

/// The page script's files in one function, where they share their top-level names.
fn page_script() -> Result<Vec<u8>> {
    // The worker may inject it into a document that has it already.
    let mut script =
        b"(() => {\n'use strict';\nif (globalThis.shannonPage === true) return;\nglobalThis.shannonPage = true;\n"
            .to_vec();
    for (path, source) in tools::read_tree(&paths::root().join("page/src"))? {
        if path.extension().is_some_and(|extension| extension == "js") {
            script.extend(format!("\n// {}\n", path.display()).into_bytes());
            script.extend(source);
        }
    }
    script.extend_from_slice(b"\n})();\n");
    Ok(script)
}

/// Makes `folder` hold exactly `files`.
fn mirror(files: &Tree, folder: &Path) -> Result<()> {
    fs::create_dir_all(folder)?;
    let present = tools::read_tree(folder)?;
    for stale in present.keys().filter(|path| !files.contains_key(*path)) {
        fs::remove_file(folder.join(stale))?;
        // Chrome refuses a locale's folder without its messages. Removing one that still has files fails, as it should.
        for parent in stale.ancestors().skip(1).filter(|parent| !parent.as_os_str().is_empty()) {
            let _ = fs::remove_dir(folder.join(parent));
        }
    }
    for (path, content) in files {
        if present.get(path) != Some(content) {
            tools::write(&folder.join(path), content)?;
        }
    }
    Ok(())
}
