//! The links of a source, and the folders that an import may adopt.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::users::Users;
use crate::base::Engine;
use crate::base::files::{self, FileKind};
use crate::config::{File, Role, generated};
use crate::import::layout::Old;
use crate::import::origin::{Origin, file_name, is_terraform};
use crate::import::{backend, signs, values};
use crate::project::layout::RESERVED_FOLDERS;
use crate::project::library;
use crate::syntax::Block;
use crate::sys::git;

/// As many links as Linux follows on the way to one file.
const MAX_HOPS: usize = 40;

/// Words in the names of folders. They decide only where nothing else tells whether others link into a root.
const SHARED_FOLDERS: [&str; 9] =
    ["shared", "common", "global", "config", "lib", "fragments", "include", "includes", "templates"];
const ENVIRONMENTS: [&str; 10] =
    ["dev", "development", "test", "qa", "uat", "stage", "staging", "prd", "prod", "production"];

fn is_named(folder: &Path, words: &[&str]) -> bool {
    file_name(folder).to_lowercase().split(|c: char| !c.is_alphabetic()).any(|word| words.contains(&word))
}

/// A folder that an engine loads, as a root or as a child, and that has links or is linked into.
#[derive(Clone)]
pub struct Site {
    pub path: PathBuf,
    /// From the source's top.
    pub name: String,
    pub engine: Engine,
    pub is_child: bool,
    /// It has a backend, values or a state.
    pub is_surely_root: bool,
}

#[derive(Default)]
pub struct Tree {
    pub sites: Vec<Site>,
    /// For each link to a file, the entries that it leads through, and last the file.
    pub links: BTreeMap<PathBuf, Vec<PathBuf>>,
    /// Every regular file outside hidden folders.
    pub files: Vec<PathBuf>,
    /// The entries that links outside the source lead to, or through. They must stay.
    pub linked_from_outside: BTreeSet<PathBuf>,
}

pub fn way_from(origin: &Origin, link: &Path) -> Vec<PathBuf> {
    let next = |entry: &PathBuf| {
        let target = entry.parent()?.join(origin.target(entry)?);
        Some(origin.real(target.parent()?).join(target.file_name()?))
    };
    std::iter::successors(next(&link.to_path_buf()), next).take(MAX_HOPS).collect()
}

impl Tree {
    pub fn read(old: Old) -> Result<Self> {
        let origin = old.origin;
        let (mut tree, mut with_code) = (Self::default(), Vec::new());
        for (folder, entries) in files::folders(origin, &origin.root, &|_| false) {
            let entries = entries.with_context(|| format!("cannot list `{}`", folder.display()))?;
            for entry in entries.iter().filter(|entry| entry.kind != FileKind::Folder) {
                let path = folder.join(&entry.name);
                if entry.is_link {
                    _ = tree.links.insert(path.clone(), way_from(origin, &path))
                } else {
                    tree.files.push(path)
                }
            }
            with_code.extend(entries.iter().any(is_terraform).then_some(folder));
        }
        let hidden = git::tracked(&origin.root).unwrap_or_default().into_iter().filter(|path| path.is_symlink());
        tree.links.extend(hidden.map(|path| (path.clone(), way_from(origin, &path))));

        let users = Users::find(old, &with_code, &tree.files);
        tree.linked_from_outside = users.linked;
        let reached: BTreeSet<&Path> = tree.links.values().flatten().map(PathBuf::as_path).collect();
        let calls =
            |folder: &PathBuf| Vec::from_iter(old.files(folder).iter().flat_map(|file| old.callees(file, folder)));
        let called: BTreeSet<PathBuf> = with_code.iter().flat_map(calls).chain(users.called).collect();
        let library = origin.root.join(library::FOLDER);
        for folder in with_code {
            let code: Vec<PathBuf> = old.files(&folder).iter().map(|file| folder.join(&file.name)).collect();
            let given = values::loaded_unasked(origin, &folder);
            let is_own = |path: &PathBuf| !reached.contains(&**path);
            let takes_part =
                code.iter().chain(&given).any(|path| tree.links.contains_key(path)) || !code.iter().all(is_own);
            let lock = Some(folder.join(signs::PROVIDER_LOCK)).filter(|path| origin.exists(path));
            // An earlier import leaves links to the library where the shared files were.
            let is_link = |path: &PathBuf| {
                tree.links.get(path).is_some_and(|way| !way.first().is_some_and(|it| it.starts_with(&library)))
            };
            let is_unused_fragment = |file: &File| {
                let is_of_module = |block: &Block| matches!(&*block.kind, "output" | "provider" | "terraform");
                is_named(&folder, &SHARED_FOLDERS) && !file.body().blocks.iter().any(is_of_module)
            };
            let has_own_code = old.files(&folder).iter().zip(&code).any(|(file, path)| {
                is_link(path) || (is_own(path) && (tree.links.contains_key(path) || !is_unused_fragment(file)))
            });
            // A folder whose files are only there to be linked is no module itself.
            let is_loaded = called.contains(&folder)
                || users.tested.contains(&folder)
                || signs::has_been_run(origin, &folder)
                || (has_own_code && given.iter().any(is_own))
                || (!folder.starts_with(&library)
                    && (has_own_code
                        || given.iter().chain(&lock).any(is_own)
                        || (is_named(&folder, &ENVIRONMENTS) && !is_named(&folder, &SHARED_FOLDERS))));
            if takes_part && is_loaded {
                let has_backend = old.files(&folder).iter().any(|file| backend::blocks(file).next().is_some());
                let is_surely_root = has_backend || !given.is_empty() || signs::has_been_run(origin, &folder);
                let name = origin.name(&folder);
                let lies_among_modules = name.split('/').rev().skip(1).any(|word| word.ends_with("modules"));
                let engine = match old.engine {
                    Engine::Either => signs::engine(origin, &folder, &folder.join("terraform.tfstate")),
                    chosen => chosen,
                };
                let is_child = !is_surely_root
                    && (called.contains(&folder)
                        || lies_among_modules
                        || (users.tested.contains(&folder) && !code.iter().any(is_link)));
                tree.sites.push(Site { path: folder, name, engine, is_child, is_surely_root });
            }
        }
        Ok(tree)
    }
}

/// Whether a path belongs to another repository inside the source, such as a submodule.
pub fn is_foreign(origin: &Origin, path: &Path) -> bool {
    path.ancestors().take_while(|folder| *folder != origin.root).any(|folder| folder.join(".git").exists())
}

impl Site {
    pub fn is_adopted(&self, old: Old) -> bool {
        old.origin.exists(&self.path.join(generated::LOCK))
    }

    /// Why it cannot hold a blueprint.
    pub fn obstacle(&self, old: Old) -> Option<String> {
        let (origin, top) = (old.origin, self.name.split('/').next().unwrap_or_default());
        let is_left_out = |file: &File| origin.disk().is_left_out(&self.path.join(&file.name));
        Some(if RESERVED_FOLDERS.contains(&&*top.to_lowercase()) {
            format!("`{top}/` has a meaning of its own in a project; move the folder, and import again")
        } else if is_foreign(origin, &self.path) {
            "it belongs to another git repository".to_owned()
        } else if old.files(&self.path).iter().all(is_left_out) {
            "git ignores all its code".to_owned()
        } else {
            return None;
        })
    }

    /// Its entries that an engine loads as code.
    pub fn code<'t>(&self, old: Old<'t>) -> impl Iterator<Item = &'t File> + use<'t> {
        old.loader.folder(&self.path, self.engine.dialect()).files.iter().filter(|file| Role::of(&file.name).is_some())
    }

    /// Its name, which for the top is the source's own.
    pub fn label(&self) -> String {
        if self.name == "." { file_name(&self.path) } else { self.name.clone() }
    }
}
