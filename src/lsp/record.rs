//! The check of one root: what it found, and what it read.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::base::diagnostic::Diagnostic;
use crate::check::{self, Engines, Options, Workspace};
use crate::config::{File, Folder, Loader, Module};
use crate::eval::functions;
use crate::eval::root::{Defaults, Root};
use crate::lint::names::Claim;
use crate::project::recipe::{Recipe, backend};
use crate::syntax::{Dialect, Expr, ExprKind, Part};

/// What is checked as one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Unit {
    Recipe(String),
    /// One that no recipe uses.
    Module(String),
    /// Plain Terraform.
    Folder(PathBuf),
}

impl Unit {
    pub fn with_root<'a, T>(
        &self,
        workspace: &Workspace<'a>,
        options: &Options,
        act: impl FnOnce(Root, Option<&Recipe<'a>>) -> T,
    ) -> Option<T> {
        Some(match self {
            Self::Recipe(name) => {
                let recipe = recipe_named(workspace, name)?;
                workspace.with_recipe(&recipe, options, |root| act(root, Some(&recipe)))
            }
            Self::Module(name) => workspace.with_fragment(name, options, |root| act(root, None)),
            Self::Folder(path) => check::sketch_of_folder(&workspace.checker, path, options, |root| act(root, None)),
        })
    }
}

/// This reads one manifest and its includes, and the others only for a name that no user could type.
pub fn recipe_named<'a>(workspace: &Workspace<'a>, name: &str) -> Option<Recipe<'a>> {
    let found = workspace.catalog.find(name).ok().filter(|recipe| recipe.name == name);
    found.or_else(|| Some(workspace.roster()[workspace.position(name)?].clone()))
}

/// How a recipe stands to the others. When this changes, their findings may too.
#[derive(Default, PartialEq)]
pub struct Standing {
    states: Vec<Option<backend::Location>>,
    workspace: Option<String>,
    /// The folder that it names for its blueprint, and whether others may call that.
    pub folder: Option<(PathBuf, bool)>,
    /// Each producer, with the name of the `dependency` and whether that is in a loop.
    pub links: Vec<(String, Option<String>, bool)>,
}

#[derive(Default)]
pub struct Record {
    pub diagnostics: Vec<Diagnostic>,
    pub claims: Vec<Claim>,
    pub standing: Standing,
    /// Its modules and their children, by the names that lead to them.
    pub folders: Vec<PathBuf>,
    /// The real paths of those folders and of all the files that it is known to read.
    pub reads: FxHashSet<PathBuf>,
    /// The folder of each fetched package, by what stands before the colon in the names of its files.
    pub packages: FxHashMap<String, PathBuf>,
    /// It may read files that `reads` does not list.
    pub reads_more: bool,
    /// It has a backend or a folder of its own, reads another state, or calls another blueprint.
    pub is_linked: bool,
    /// Its findings may rest on what other recipes make of the files that they share with it.
    pub shares: bool,
    /// What an unused module needs some other module to declare: the addresses, and their last words.
    pub wants: BTreeSet<String>,
    /// The bytes of its code, as a measure of how long its check takes.
    pub weight: usize,
}

impl Record {
    pub fn of(unit: &Unit, workspace: &Workspace, engines: Engines, options: &Options) -> Self {
        let mut record = Self::default();
        match unit {
            Unit::Recipe(name) => {
                recipe_named(workspace, name).iter().for_each(|it| record.recipe(it, workspace, options))
            }
            Unit::Module(name) => {
                record.diagnostics = workspace.check_unused(name, engines, options);
                record.folder(workspace.loader, workspace.library().load(name, Dialect::Current));
            }
            Unit::Folder(path) => {
                record.diagnostics = check::folders(&workspace.checker, std::slice::from_ref(path), false, options).0;
                // A file of values alone, or one not yet saved, makes no root.
                record.diagnostics.retain(|found| found.place.source.name != workspace.loader.name(path));
                record.folder(workspace.loader, workspace.loader.folder(path, Dialect::Current));
            }
        }
        if !matches!(unit, Unit::Recipe(_)) {
            unit.with_root(workspace, options, |root, _| {
                root.tree.folders().for_each(|(folder, _)| record.folder(workspace.loader, folder));
                record.reads_more = root.tree.nodes().iter().any(|node| paths(node.module).next().is_some());
                let module = root.tree.root().module;
                let named = module.uses().filter_map(|(_, found)| found.address());
                record.wants = named
                    .filter(|it| module.get(*it).is_none())
                    .flat_map(|it| [it.to_string(), it.name.to_owned()])
                    .collect();
            });
        }
        record
    }

    fn recipe<'a>(&mut self, recipe: &Recipe<'a>, workspace: &Workspace<'a>, options: &Options) {
        let (loader, checked) = (workspace.loader, workspace.check(recipe, options));
        self.folders = checked.folders();
        workspace.code_of(&checked).into_iter().for_each(|folder| self.folder(loader, folder));
        checked.value_files.iter().chain(&checked.backend_files).for_each(|file| self.file(loader, file));
        for own in workspace.called_by(&checked).chain([recipe]) {
            self.file(loader, own.file);
            self.reads.extend(own.includes.iter().map(|path| real(loader, path)));
        }
        self.standing.folder =
            recipe.is_placed().then(|| (recipe.folder_in(workspace.library().project()), recipe.is_child_module()));
        let others =
            checked.copies.keys().chain(&checked.in_place.files).chain(self.standing.folder.iter().map(|it| &it.0));
        self.reads.extend(others.map(|path| real(loader, path)));
        let children =
            checked.children.iter().map(|it| &workspace.checker.analyzer.modules.get(it, checked.engine).module);
        self.reads_more = children.chain([&checked.module]).flat_map(paths).any(|path| !is_own(path));

        let has_backend = recipe.placement.backend.is_some();
        let location = |defaults| workspace.backend(recipe, options, defaults).location(workspace.library().project());
        let kinds = [Defaults::Trusted, Defaults::Unknown].into_iter().filter(|_| has_backend);
        self.standing.states = kinds.map(location).collect();
        self.standing.workspace = recipe.workspace().map(str::to_owned);
        let is_reader = checked.reads_a_state || !recipe.dependencies.is_empty();
        if let Some(position) = is_reader.then(|| workspace.position(&recipe.name)).flatten() {
            let links = workspace.estate(options).0[position].links.iter();
            self.standing.links = links
                .map(|it| (workspace.roster()[it.producer].name.clone(), it.name.clone(), it.is_in_loop))
                .collect();
        }
        self.is_linked = has_backend || is_reader || recipe.is_placed() || !checked.in_place.children.is_empty();
        self.shares = !recipe.placement.var_files.is_empty() || !recipe.unmet.is_empty();
        (self.diagnostics, self.claims) = (checked.diagnostics, checked.claims);
    }

    fn folder(&mut self, loader: &Loader, folder: &Folder) {
        self.reads.insert(real(loader, &folder.path));
        for file in &folder.files {
            self.weight += file.source().text.len();
            self.file(loader, file);
        }
    }

    fn file(&mut self, loader: &Loader, file: &File) {
        let path = file.folder.join(&file.name);
        self.reads.insert(real(loader, &path));
        if let Some((top, (label, _))) = loader.package_of(&path).zip(file.source().name.split_once(':')) {
            self.packages.insert(label.to_owned(), top.to_path_buf());
        }
    }

    /// Whether the file is one that it reads, or lies at any depth in one of its folders.
    pub fn is_around(&self, real: &Path) -> bool {
        real.ancestors().any(|path| self.reads.contains(path))
    }
}

pub fn real(loader: &Loader, path: &Path) -> PathBuf {
    loader.files().resolve(path).unwrap_or_else(|_| path.to_path_buf())
}

/// The arguments of the functions that read a file or a folder.
fn paths<'a>(module: &Module<'a>) -> impl Iterator<Item = &'a Expr> {
    let calls = module.uses().filter_map(|(_, found)| found.call());
    calls
        .filter(|call| functions::takes_path(functions::plain_name(&call.name)))
        .filter_map(|call| call.arguments.first())
}

/// Whether it is `"${path.module}/…"` with plain text that does not lead out of that folder.
fn is_own(path: &Expr) -> bool {
    let ExprKind::Template(parts) = &path.kind else { return false };
    let [Part::Interpolation(start, _), Part::Text(rest)] = &parts[..] else { return false };
    matches!(start.as_path(), Some(("path", [step])) if step.attribute() == Some("module")) && !rest.contains("..")
}
