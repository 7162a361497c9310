//! An old tree in the terms that both kinds share: root modules, and the files that were linked into them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::equality::Side;
use super::notes::{Notes, Topic};
use super::origin::Origin;
use crate::analysis::{Analyzer, Location};
use crate::base::Engine;
use crate::base::files::{self, FileKind, Files};
use crate::config::{File, Loader, Module, Unit};
use crate::project::values;
use crate::syntax::{Block, Expr};

/// The old tree, and the parser's view of it.
#[derive(Clone, Copy)]
pub struct Old<'a> {
    pub origin: &'a Origin,
    pub loader: &'a Loader,
    pub engine: Engine,
}

pub struct Layout<'a> {
    pub roots: Vec<Root<'a>>,
    /// Files of an old library, which come along whether or not a root uses them.
    pub spare: Vec<Link<'a>>,
    /// The tree has a `library/` of its own, whose folders and paths are kept.
    pub has_library: bool,
}

/// One old root module, which becomes one recipe.
pub struct Root<'a> {
    pub name: String,
    /// The folder or script that it is made from.
    pub made_from: PathBuf,
    /// What `path.module` meant.
    pub folder: PathBuf,
    /// Where the engine ran.
    pub working: PathBuf,
    /// What the engine loaded.
    pub loaded: Vec<&'a File>,
    pub stages: Vec<Stage<'a>>,
    /// Comment lines after the last stage.
    pub closing: Vec<String>,
    /// The recipe that this one is another name for.
    pub includes: Option<String>,
    /// The files of values that the engine was given, weakest first.
    pub values: Vec<PathBuf>,
    /// Where the state is, unless a backend says otherwise.
    pub state: PathBuf,
    /// Why the new recipe may lack something that the old root had.
    pub doubts: Vec<String>,
}

#[derive(Default)]
pub struct Stage<'a> {
    pub name: String,
    /// Comment lines above it.
    pub comments: Vec<String>,
    pub items: Vec<Item<'a>>,
    /// Each variable, and the expression that it is bound to.
    pub inputs: BTreeMap<String, String>,
}

pub enum Item<'a> {
    File(Link<'a>),
    /// Something that the root needed and the tree lacks. The recipe names it, so the fault is not lost.
    Missing {
        path: PathBuf,
        why: String,
    },
    Remark(String),
}

/// A Terraform file under the name by which the engine saw it.
#[derive(Clone)]
pub struct Link<'a> {
    pub file: &'a File,
    pub real: PathBuf,
}

impl<'a> Root<'a> {
    /// As it was run. `module` is made of what it loaded.
    pub fn side<'s>(&'s self, old: Old<'a>, analyzer: &'s Analyzer<'a>, module: &'s Module<'a>) -> Side<'s, 'a> {
        let values = self.values.iter().map(|path| values::read(old.loader, path)).collect();
        Side { analyzer, module, folder: &self.folder, location: Location::of_folder(&self.working), values }
    }

    /// Each file with the index of a stage that names it.
    pub fn links(&self) -> impl Iterator<Item = (usize, &Link<'a>)> {
        self.stages.iter().enumerate().flat_map(|(index, stage)| {
            stage
                .items
                .iter()
                .filter_map(move |item| if let Item::File(link) = item { Some((index, link)) } else { None })
        })
    }
}

impl<'a> Old<'a> {
    pub fn files(self, folder: &Path) -> &'a [File] {
        &self.loader.folder(folder, self.engine.dialect()).files
    }

    pub fn module(self, files: &[&'a File]) -> Module<'a> {
        module(files.iter().copied(), self.engine)
    }

    /// Follows a file's link, and reports one that leads nowhere or out of the tree.
    pub fn item(self, file: &'a File, notes: &mut Notes) -> Item<'a> {
        let path = file.folder.join(&file.name);
        let real = self.origin.real(&path);
        let target = self.origin.target(&path).unwrap_or_else(|| real.clone());
        let (fault, path_in_tree) = match self.origin.kind(&path) {
            FileKind::File if self.origin.holds(&real) => return Item::File(Link { file, real }),
            FileKind::File => ("lies outside the imported tree; import a folder that holds both", &path),
            FileKind::Missing if self.origin.holds(&real) => ("does not exist: the link is dangling", &real),
            FileKind::Missing => ("does not exist: the link is dangling", &path),
            FileKind::Folder | FileKind::Special => ("is not a regular file", &path),
        };
        let (name, target) = (self.origin.name(&path), target.display());
        notes.add(Topic::BrokenLink, &name, format!("`{target}` {fault}"));
        Item::Missing { path: path_in_tree.with_extension(""), why: format!("{name}: `{target}` {fault}") }
    }

    /// The real folders of the local child modules that a file calls, when it is loaded in `folder`.
    pub fn callees(self, file: &File, folder: &Path) -> Vec<PathBuf> {
        let sources = file.body().blocks.iter().filter_map(local_source);
        sources.map(|(_, path)| self.origin.real(&files::join(folder, path))).collect()
    }

    /// The local child modules of a root, at any depth.
    pub fn children(self, root: &Root) -> BTreeSet<PathBuf> {
        let mut pending: Vec<PathBuf> =
            root.links().flat_map(|(_, link)| self.callees(link.file, &root.folder)).collect();
        let mut found = BTreeSet::new();
        while let Some(folder) = pending.pop() {
            if self.origin.holds(&folder)
                && self.origin.kind(&folder) == FileKind::Folder
                && found.insert(folder.clone())
            {
                pending.extend(self.files(&folder).iter().flat_map(|file| self.callees(file, &folder)));
            }
        }
        found
    }
}

pub fn module<'a>(files: impl Iterator<Item = &'a File>, engine: Engine) -> Module<'a> {
    Module::new(files.map(|file| Unit { file, stage: 0 }).collect(), Vec::new(), engine)
}

/// The `source` of a module call, when it is a path.
pub fn local_source(block: &Block) -> Option<(&Expr, &str)> {
    let source = block.body.value("source").filter(|_| block.kind.text == "module")?;
    Some((source, local_path(source)?))
}

pub fn local_path(source: &Expr) -> Option<&str> {
    source.as_str().filter(|path| matches!(path.split('/').next(), Some("." | "..")))
}

/// `wanted`, or that with a number behind it, whichever `is_free` first accepts.
pub fn unique(wanted: &str, mut is_free: impl FnMut(&str) -> bool) -> String {
    let mut name = wanted.to_owned();
    let mut number = 1;
    while !is_free(&name) {
        number += 1;
        name = format!("{wanted}-{number}");
    }
    name
}

/// The nearest name to a path that a recipe may have, and that no other has yet.
pub fn recipe_name(path: &str, taken: &mut BTreeSet<String>) -> String {
    let path = path.replace(|c: char| c.is_control() || matches!(c, '@' | '\\'), "-");
    let path = path.split('/').map(str::trim).collect::<Vec<_>>().join("/").replace(['*', ':'], "-");
    let (folder, last) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
    let last = Some(last.trim_start_matches(['_', '.'])).filter(|last| !last.is_empty()).unwrap_or("root");
    unique(&format!("{folder}{last}"), |name| taken.insert(name.to_lowercase()))
}
