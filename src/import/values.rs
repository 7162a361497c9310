//! Carries a root's values over: the committed ones as `var_files`, and the rest as one private file. No value is shown.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, anyhow};

use super::draft::{Content, Draft};
use super::layout::{Old, Root};
use super::notes::{Notes, Topic};
use super::origin::{Origin, is_values};
use crate::analysis::{Analyzer, Location};
use crate::base::Engine;
use crate::base::files::{self, FileKind, Files};
use crate::base::source::Span;
use crate::config::{Argument, File, Module, Unit};
use crate::eval::root::Defaults;
use crate::eval::root::Inputs;
use crate::project::values::{in_files, read};
use crate::syntax::{self, Dialect, Edits, Expr, ExprKind, quote};
use crate::value::Value;

/// Holds the values and backend settings that were committed.
const COMMITTED: &str = "values";

/// The files of values that an engine loads from the folder in which it runs, weakest first.
pub fn loaded_unasked(origin: &Origin, folder: &Path) -> Vec<PathBuf> {
    let names = origin.entries(folder).into_iter().map(|entry| entry.name);
    let (mut first, mut rest): (Vec<String>, Vec<String>) =
        names.partition(|name| name.starts_with("terraform.tfvars"));
    first.retain(|name| name.strip_suffix(".json").unwrap_or(name) == "terraform.tfvars");
    rest.retain(|name| name.strip_suffix(".json").unwrap_or(name).ends_with(".auto.tfvars"));
    first.iter().chain(&rest).map(|name| folder.join(name)).collect()
}

/// A root's files as one module, with the values that it was given.
pub struct Loaded<'a> {
    pub module: Module<'a>,
    inputs: Inputs,
    working: PathBuf,
}

impl<'a> Loaded<'a> {
    pub fn of(old: Old<'a>, root: &Root<'a>) -> Self {
        let given = in_files(root.values.iter().map(|path| read(old.loader, path)), old.engine);
        Self {
            module: old.module(&root.loaded),
            inputs: Inputs { given, ..Inputs::default() },
            working: root.working.clone(),
        }
    }

    pub fn evaluate(&self, old: Old<'a>, file: &'a File, expr: &'a Expr) -> Value {
        let argument = Argument { unit: Unit { file, stage: 0 }, expr };
        Analyzer::new(old.loader).evaluate_early(
            &self.module,
            Some(&self.inputs),
            Location::of_folder(&self.working),
            argument,
            Defaults::Trusted,
        )
    }
}

/// The files of values in the tree that an engine uses only when it is told to.
pub fn given_by_name<'a>(old: Old<'a>) -> Vec<(PathBuf, &'a File)> {
    let mut found = Vec::new();
    for (folder, entries) in files::folders(old.origin, &old.origin.root, &|_| false) {
        let names = entries.iter().flatten().filter(|it| it.kind == FileKind::File && is_values(&it.name));
        let unasked =
            if old.origin.holds_terraform(&folder) { loaded_unasked(old.origin, &folder) } else { Vec::new() };
        let paths = names.map(|entry| folder.join(&entry.name)).filter(|path| !unasked.contains(path));
        found.extend(
            paths
                .filter(|path| old.origin.why_private(path).is_none())
                .map(|path| (path.clone(), read(old.loader, &path))),
        );
    }
    found
}

/// Copies a committed file of settings to the one place that it has in the project, and gives that.
pub fn commit(old: Old, path: &Path, draft: &mut Draft) -> Result<String> {
    let real = old.origin.real(path);
    let name = old.origin.name(&real);
    let home = format!(
        "{COMMITTED}/{}",
        name.strip_prefix("values/").filter(|it| !old.origin.exists(&old.origin.root.join(it))).unwrap_or(&name)
    );
    draft.add(&home, Content::Copy(real)).map(|()| home)
}

/// Gives the recipe's `var_files`.
pub fn carry(old: Old, root: &Root, draft: &mut Draft, notes: &mut Notes) -> Result<Vec<String>> {
    let origin = old.origin;
    let (paths, broken): (Vec<&PathBuf>, Vec<&PathBuf>) =
        root.values.iter().partition(|path| origin.kind(path) == FileKind::File);
    for path in broken {
        notes.add(Topic::BrokenLink, origin.name(path), "it leads to no file, so its values are missing");
    }
    let all: Vec<(&PathBuf, &File)> = paths.into_iter().map(|path| (path, read(old.loader, path))).collect();
    let (shared, private): (Vec<_>, Vec<_>) = all.iter().copied().partition(|(path, file)| {
        origin.is_committed(path)
            && file.diagnostics().is_empty()
            && origin.real(path).extension().is_some_and(|it| it == "json") == file.role.json
    });
    let mut var_files = Vec::new();
    for (path, _) in &shared {
        var_files.push(commit(old, path, draft)?);
        notes.add(Topic::Committed, origin.name(&origin.real(path)), &var_files[var_files.len() - 1]);
    }
    let mut home = format!("vars/{}.tfvars", root.name);
    let content = match private[..] {
        [] => return Ok(var_files),
        [(path, only)] if shared.is_empty() => {
            home += if only.role.json { ".json" } else { "" };
            without_repeats(only, old.engine).map_or_else(|| Content::Copy(origin.real(path)), Content::Text)
        }
        _ => Content::Text(merged(
            &Vec::from_iter(all.iter().map(|it| it.1)),
            &Vec::from_iter(private.iter().map(|it| it.1)),
        )?),
    };
    for (path, _) in private {
        notes.add(Topic::Carried, origin.name(path), &home);
        draft.note_source(&origin.real(path), Path::new(&home));
    }
    draft.add(home, content).map(|()| var_files)
}

/// The old scripts appended a line on every run, and Terraform 0.11 took the last. The others become comments.
fn without_repeats(file: &File, engine: Engine) -> Option<String> {
    let source = file.source();
    let body = (engine == Engine::Legacy && !file.role.json)
        .then(|| syntax::parse(&Arc::clone(source), Dialect::Legacy).body)?;
    let mut edits = Edits::default();
    for (index, value) in body.attributes.iter().enumerate() {
        if body.attributes[index + 1..].iter().any(|later| later.name.text == value.name.text) {
            edits.replace(value.span(), format!("# {}", source.slice(value.span()).replace('\n', "\n# ")));
        }
    }
    let whole = Span::new(0, source.text.len());
    edits.touch(whole).then(|| edits.apply(&source.text, whole))
}

/// The files one after another, less each value that a later one of `all` replaces.
fn merged(all: &[&File], files: &[&File]) -> Result<String> {
    let mut last = BTreeMap::new();
    for file in all {
        if let Some(fault) = file.diagnostics().first().filter(|_| file.is_incomplete()) {
            let (name, line) = (&file.source().name, fault.place.start().line);
            return Err(anyhow!(
                "cannot merge the values in `{name}`: line {line} does not parse; mend it and import again"
            ));
        }
        last.extend(file.body().attributes.iter().map(|value| (&*value.name, value)));
    }
    let mut parts = Vec::new();
    for file in files {
        let counts = |value: &&syntax::Attribute| std::ptr::eq(last[&*value.name], *value);
        let (source, values) = (file.source(), file.body().attributes.iter());
        let text: String = if file.role.json {
            let named = values.filter(counts).filter(|value| syntax::is_identifier(&value.name));
            named.map(|value| format!("{} = {}\n", value.name, native(file, &value.value))).collect()
        } else {
            let mut edits = Edits::default();
            for value in values.filter(|value| !counts(value)) {
                edits.replace(value.span(), format!("# `{}` is set by a later file.", value.name));
            }
            edits.apply(&source.text, Span::new(0, source.text.len()))
        };
        let text =
            if source.saved.crlf { text.trim_end().replace('\n', "\r\n") + "\r" } else { text.trim_end().to_owned() };
        parts.push(format!("# From {}\n{text}\n", file.name.escape_debug()));
    }
    Ok(parts.join("\n"))
}

/// A JSON literal in native syntax. Numbers keep their digits, and text stays text.
pub fn native(file: &File, expr: &Expr) -> String {
    let joined = |items: Vec<String>| items.join(", ");
    match &expr.kind {
        ExprKind::String(text) => quote(text),
        ExprKind::Tuple(items) => format!("[{}]", joined(items.iter().map(|item| native(file, item)).collect())),
        ExprKind::Object(items) => {
            let pairs = items.iter().map(|(key, value)| format!("{} = {}", native(file, key), native(file, value)));
            format!("{{ {} }}", joined(pairs.collect()))
        }
        _ => file.source().slice(expr.span).to_owned(),
    }
}
