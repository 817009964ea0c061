//! Bundles a content script's ES modules, since Chrome injects only classic scripts.
//!
//! The modules are joined in the order in which they would be evaluated, without their `import` and `export`. That
//! means the same only if no name stands for two things, so anything else is refused.

use crate::paths;
use anyhow::{Context, Result, bail, ensure};
use oxc_allocator::Allocator;
use oxc_ast::ast::{ImportDeclarationSpecifier, Statement};
use oxc_parser::Parser;
use oxc_semantic::SemanticBuilder;
use oxc_span::{GetSpan, SourceType};
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

/// `flag` is the global by which the script knows that the worker has injected it into this document before.
pub fn content_script(folder: &str, flag: &str) -> Result<Vec<u8>> {
    let code = bundle(&paths::root().join("content-scripts").join(folder).join("src/main.js"))?;
    let guard = format!("if (globalThis.{flag} === true) return;\nglobalThis.{flag} = true;");
    Ok(format!("(() => {{\n'use strict';\n{guard}\n{code}\n}})();\n").into_bytes())
}

fn bundle(entry: &Path) -> Result<String> {
    let mut bundle = Bundle::default();
    bundle.add(entry)?;
    for (name, user) in &bundle.globals {
        if let Some(owner) = bundle.declared.get(name) {
            bail!("{} uses `{name}` without importing it from {}", user.display(), owner.display());
        }
    }
    Ok(bundle.code)
}

#[derive(Default)]
struct Bundle {
    code: String,
    modules: BTreeSet<PathBuf>,
    /// Each top-level name, with its module.
    declared: BTreeMap<String, PathBuf>,
    /// Each global, with a module that uses it.
    globals: BTreeMap<String, PathBuf>,
}

impl Bundle {
    fn add(&mut self, path: &Path) -> Result<()> {
        let path = path.canonicalize().with_context(|| format!("cannot find {}", path.display()))?;
        if !self.modules.insert(path.clone()) {
            return Ok(());
        }
        let (source, allocator, name) = (fs::read_to_string(&path)?, Allocator::default(), path.display());
        let parsed = Parser::new(&allocator, &source, SourceType::mjs()).parse();
        if let Some(error) = parsed.diagnostics.first() {
            bail!("{name}: {error}");
        }
        let (mut code, mut from, mut imported) = (String::new(), 0, Vec::new());
        for statement in &parsed.program.body {
            let dropped_until = match statement {
                Statement::ImportDeclaration(import) => {
                    for specifier in import.specifiers.iter().flatten() {
                        let is_plain = matches!(specifier, ImportDeclarationSpecifier::ImportSpecifier(named) if named.imported.span() == named.local.span);
                        ensure!(is_plain, "{name}: import `{}` by its own name, in braces", specifier.name());
                        imported.push(specifier.name().to_string());
                    }
                    self.add(&path.with_file_name(import.source.value.as_str()))?;
                    import.span.end
                }
                Statement::ExportDeclaration(export) => export.declaration.span().start,
                other if other.is_module_declaration() => bail!("{name}: put `export` before a declaration"),
                _ => continue,
            };
            code += &source[from..statement.span().start as usize];
            from = dropped_until as usize;
        }
        self.code += &format!("\n{code}{}", &source[from..]);

        let scoping = SemanticBuilder::new().build(&parsed.program).semantic.into_scoping();
        self.globals
            .extend(scoping.root_unresolved_references().keys().map(|global| (global.to_string(), path.clone())));
        let declared = scoping.get_bindings(scoping.root_scope_id()).keys().map(ToString::to_string);
        for own in declared.filter(|own| !imported.contains(own)) {
            if let Some(other) = self.declared.insert(own.clone(), path.clone()) {
                bail!("{name} and {} both declare `{own}`. Rename one", other.display());
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    fn check(main: &str, other: &str) -> Result<String, String> {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("main.js"), main).unwrap();
        std::fs::write(folder.path().join("other.js"), other).unwrap();
        let code = super::bundle(&folder.path().join("main.js")).map_err(|error| error.to_string())?;
        Ok(code.split_whitespace().collect::<Vec<_>>().join(" "))
    }

    #[test]
    fn a_module_follows_what_it_imports_and_comes_once_in_a_cycle() {
        let main = "import { a } from './other.js'; export function b() { return a; }";
        let other = "import { b } from './main.js'; export const a = 'export ' + b.name;";
        assert_eq!(check(main, other).unwrap(), "const a = 'export ' + b.name; function b() { return a; }");
    }

    #[test]
    fn what_would_change_its_meaning_in_one_scope_is_refused() {
        let cases = [
            ("import './other.js'; function f() {}", "function f() {}", "both declare `f`"),
            ("import './other.js'; focus();", "function focus() {}", "uses `focus` without importing it"),
            ("import { a as b } from './other.js';", "export const a = 1;", "by its own name"),
            ("import './other.js';", "export default 1;", "before a declaration"),
        ];
        for (main, other, cause) in cases {
            assert!(check(main, other).unwrap_err().contains(cause), "{cause}");
        }
    }
}
