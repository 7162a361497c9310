//! Checks plain Terraform folders.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::{Checker, Options};
use crate::addr::Kind;
use crate::analysis::Location;
use crate::analysis::providers::{Basis, Needs};
use crate::base::diagnostic::{Code, Diagnostic, has_errors};
use crate::base::source::Place;
use crate::base::{Engine, files};
use crate::config::{Loader, ModuleTree, NodeId, Role, Source};
use crate::eval::root::{Inputs, Root};
use crate::lint::{self, Context, Findings, Part};
use crate::project::values::ValueFiles;

/// Checks `tops`, which must be real paths, and with `recursive` every folder below them.
/// Gives the findings, and how many folders were checked.
pub fn folders(checker: &Checker, tops: &[PathBuf], recursive: bool, options: &Options) -> (Vec<Diagnostic>, usize) {
    let loader = checker.analyzer.loader;
    let mut diagnostics = Vec::new();
    let mut paths = BTreeSet::new();
    for top in tops {
        let found = if recursive {
            below(loader, top)
        } else {
            Vec::from_iter(holds_code(loader.list(top)).then(|| top.clone()))
        };
        if found.is_empty() {
            let message = if recursive {
                "there is no Terraform file in or below this folder"
            } else {
                "there is no Terraform file in this folder"
            };
            let help = (!recursive).then_some("`--recursive` checks the folders below it");
            diagnostics
                .push(Diagnostic::error(Code::MissingFile, Place::path(loader.name(top)), message).help_if(help));
        }
        paths.extend(found);
    }
    let shown: Vec<String> = tops.iter().map(|top| loader.name(top)).collect();
    paths.retain(|path| !options.exclude.covers_folder(&loader.name(path), &shown));
    let paths: Vec<&Path> = paths.iter().map(PathBuf::as_path).collect();
    let engine = options.engine.unwrap_or_default();
    loader.preload(&paths, engine.dialect());
    let (mut found, has_tofu_files) = check(checker, &paths, tops, engine, options);
    if engine == Engine::Either && has_tofu_files && has_errors(&found) {
        let (for_terraform, _) = check(checker, &paths, tops, Engine::Terraform, options);
        if !has_errors(&for_terraform) {
            found = for_terraform;
        }
    }
    diagnostics
        .extend(found.into_iter().filter(|found| !options.exclude.covers_file(&found.place.source.name, &shown)));
    (diagnostics, paths.len())
}

fn holds_code(entries: &std::io::Result<Vec<files::Entry>>) -> bool {
    entries.as_ref().map_or(true, |entries| entries.iter().any(|entry| Role::of(&entry.name).is_some()))
}

fn below(loader: &Loader, top: &Path) -> Vec<PathBuf> {
    let folders =
        files::folders(&**loader.files(), top, &|_| true).into_iter().filter(|(_, entries)| holds_code(entries));
    folders.map(|(path, _)| loader.files().resolve(&path).unwrap_or(path)).collect()
}

/// Also tells whether any folder has files that only OpenTofu loads.
fn check(
    checker: &Checker,
    paths: &[&Path],
    tops: &[PathBuf],
    engine: Engine,
    options: &Options,
) -> (Vec<Diagnostic>, bool) {
    let modules = &checker.analyzer.modules;
    let callees = |path: &&Path| {
        let sources = modules.get(path, engine).module.all(Kind::Module).filter_map(|call| call.call()?.source);
        sources.filter_map(|written| match modules.source(&written.unit.file.folder, written.expr.as_str()?)? {
            Source::Folder(child) => Some(child.as_path()),
            _ => None,
        })
    };
    // A folder that another one calls is no root: its bare paths start at the caller's folder, which also gives it its values.
    let called: BTreeSet<&Path> = paths.par_iter().flat_map_iter(callees).collect();
    let is_root = |path: &&&Path| !called.contains(*path) || tops.iter().any(|top| top == *path);
    let (mut found, reached): (Vec<_>, Vec<_>) =
        paths.par_iter().filter(is_root).map(|path| root(checker, path, tops, engine, options)).unzip();
    let mut reached: BTreeSet<PathBuf> = reached.into_iter().flatten().collect();
    // Only modules that call each other in a loop are left.
    for path in paths.iter().filter(|path| !is_root(path)) {
        if !reached.contains(*path) {
            let (findings, below) = child(checker, path, engine, options);
            found.push(findings);
            reached.extend(below);
        }
    }
    let mut all = paths.iter().copied().chain(reached.iter().map(PathBuf::as_path));
    (found.into_iter().flatten().collect(), all.any(|path| modules.get(path, engine).folder.has_tofu_files()))
}

/// What is reported of a tree, and the folders of its children.
fn conclude(
    tree: &ModuleTree,
    loader: &Loader,
    options: &Options,
    mut findings: Findings,
) -> (Vec<Diagnostic>, Vec<PathBuf>) {
    if !options.demand_values {
        lint::leniency::not_yet_made(tree, loader, &mut findings);
    }
    (findings.into_diagnostics(), tree.folders().map(|(folder, _)| folder.path.clone()).collect())
}

/// Checks one root module, and gives the folders of its children too.
fn root(
    checker: &Checker,
    path: &Path,
    tops: &[PathBuf],
    engine: Engine,
    options: &Options,
) -> (Vec<Diagnostic>, Vec<PathBuf>) {
    let (analyzer, loader) = (&checker.analyzer, checker.analyzer.loader);
    let module = &analyzer.modules.get(path, engine).module;
    // A backend shows that a folder is a root, as does the user's naming it.
    let is_root = !module.settings.backends.is_empty() || tops.iter().any(|top| top == path);
    let found_below = tops.iter().map(PathBuf::as_path).find(|top| !is_root && path.starts_with(top));
    let location = Location { home: options.machine.as_deref(), found_below, ..Location::of_folder(path) };
    let values = ValueFiles::of_folder(loader, path, &options.supplied);
    let inputs = checker.inputs(Inputs::default(), &values, module, options);
    let tree = analyzer.tree(module, Some(&inputs), location);
    let environment = analyzer.environment(&tree, location, Basis::Folder);

    let mut findings = Findings::default();
    let needs = Needs::of(tree.nodes().iter().map(|node| node.module));
    findings.extend(0, lint::provider_lock::check(&needs, loader, path, engine, None));
    lint::values::check(&Context::new(&tree, NodeId::ROOT, Part::Root), &values, &inputs, &mut findings);
    checker.lint(&analyzer.analyse(&tree, &environment, Some(&inputs)), Part::Root, &mut findings);
    conclude(&tree, analyzer.loader, options, findings)
}

/// The same for a child module that no root reaches.
fn child(checker: &Checker, path: &Path, engine: Engine, options: &Options) -> (Vec<Diagnostic>, Vec<PathBuf>) {
    let (analyzer, location) = (&checker.analyzer, Location { is_detached: true, ..Location::of_folder(path) });
    let tree = analyzer.tree(&analyzer.modules.get(path, engine).module, None, location);
    let environment = analyzer.environment(&tree, location, Basis::Folder);
    let mut findings = Findings::default();
    checker.lint(&analyzer.analyse(&tree, &environment, None), Part::Child, &mut findings);
    conclude(&tree, analyzer.loader, options, findings)
}

pub fn sketch_of_folder<T>(checker: &Checker, path: &Path, options: &Options, draw: impl FnOnce(Root) -> T) -> T {
    let (analyzer, location) = (&checker.analyzer, Location::of_folder(path));
    let module = &analyzer.modules.get(path, options.engine.unwrap_or_default()).module;
    let values = ValueFiles::of_folder(analyzer.loader, path, &options.supplied);
    let mut inputs = checker.inputs(Inputs::default(), &values, module, options);
    if options.reveals_values {
        super::evaluated::reveal(&mut inputs);
    }
    let tree = analyzer.tree(module, Some(&inputs), location);
    let environment = analyzer.environment(&tree, location, Basis::Folder);
    draw(Root { tree: &tree, inputs: Some(&inputs), surroundings: &environment })
}
