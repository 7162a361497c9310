//! The manifests of a project, by name.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::libraries::Pinned;
use super::resolve::resolve;
use super::{FOLDER, Recipe};
use crate::base::cache::Cache;
use crate::base::diagnostic::{Code, Diagnostic, listed};
use crate::base::files::{self, FileKind};
use crate::base::source::Place;
use crate::base::spelling;
use crate::base::unicode::composed;
use crate::config::{File, Loader, Role};
use crate::project::library::Library;
use crate::project::pins::Lock;

const EXTENSION: &str = ".hcl";

pub struct Catalog<'a> {
    pub(super) loader: &'a Loader,
    pub library: Library<'a>,
    /// The same with the libraries of other repositories, for each choice of their versions.
    views: Cache<Vec<(String, PathBuf)>, Library<'a>>,
    pinned: OnceLock<Vec<Pinned>>,
    lock: OnceLock<Result<Lock, Diagnostic>>,
    root: PathBuf,
    manifests: OnceLock<Vec<String>>,
    has_local_backend: OnceLock<bool>,
    /// The manifests that might collide with each other.
    alike: OnceLock<FxHashMap<String, Vec<String>>>,
}

fn is_only_included(name: &str) -> bool {
    name.rsplit('/').next().is_some_and(|last| last.starts_with('_'))
}

impl<'a> Catalog<'a> {
    pub fn new(loader: &'a Loader, project: &Path) -> Self {
        Self {
            loader,
            library: Library::new(loader, project),
            views: Cache::default(),
            pinned: OnceLock::new(),
            lock: OnceLock::new(),
            root: project.join(FOLDER),
            manifests: OnceLock::new(),
            has_local_backend: OnceLock::new(),
            alike: OnceLock::new(),
        }
    }

    /// `libraries.lock`.
    pub fn lock(&self) -> Result<&Lock, &Diagnostic> {
        self.lock.get_or_init(|| Lock::read(self.loader, self.library.project())).as_ref()
    }

    /// The modules that a recipe may name: the project's own, and those of the libraries that it has.
    pub fn library_of(&self, recipe: &Recipe) -> &Library<'a> {
        self.library_with(&recipe.libraries)
    }

    pub fn library_with(&self, pinned: &[Pinned]) -> &Library<'a> {
        let others: Vec<_> = pinned.iter().filter_map(|it| Some((it.pin.name.clone(), it.folder.clone()?))).collect();
        if others.is_empty() {
            return &self.library;
        }
        self.views.get(others.clone(), || self.library.with_others(others))
    }

    /// Each version of a library that a manifest names, even one that no recipe includes yet.
    pub fn pinned(&self) -> &[Pinned] {
        self.pinned.get_or_init(|| self.find_pinned())
    }

    fn find_pinned(&self) -> Vec<Pinned> {
        if !self.mentions(&["library", "git"]) {
            return Vec::new();
        }
        let families = self.manifests().iter().filter_map(|name| Some(resolve(self, name, self.file(name)?)));
        let mut all: Vec<Pinned> = families.flatten().flat_map(|recipe| recipe.libraries).collect();
        all.sort_by(|a, b| a.pin.cmp(&b.pin));
        all.dedup_by(|a, b| a.pin == b.pin);
        all
    }

    /// The names of all manifest files, sorted, with those that are only there to be included.
    pub fn manifests(&self) -> &[String] {
        self.manifests.get_or_init(|| {
            let mut names = Vec::new();
            for (folder, entries) in
                files::folders(&**self.loader.files(), &self.root, &|target| !self.loader.escapes(target))
            {
                let visible = entries
                    .iter()
                    .flatten()
                    .filter(|entry| entry.kind != FileKind::Folder && !files::is_hidden(&entry.name));
                let stems = visible.filter_map(|entry| entry.name.strip_suffix(EXTENSION));
                names.extend(stems.map(|stem| files::relative(&folder.join(stem), &self.root)));
            }
            names.sort();
            names
        })
    }

    /// A recipe's name from what a shell completes: its file, its blueprint's folder, or either with a slash behind.
    pub fn plain_name(&self, typed: &str) -> String {
        let words: Vec<&str> = typed.split(['/', '\\']).filter(|word| !matches!(*word, "" | ".")).collect();
        let name_of = |words: &[&str]| {
            let name = words.join("/");
            name.strip_suffix(EXTENSION).map(str::to_owned).unwrap_or(name)
        };
        let whole = name_of(&words);
        match words.iter().position(|word| matches!(*word, FOLDER | "blueprints")) {
            Some(index) if self.file(whole.split('@').next().unwrap_or_default()).is_none() => {
                name_of(&words[index + 1..])
            }
            _ => whole,
        }
    }

    /// The manifest of that name, which must match in letter case whatever the disk allows.
    pub(super) fn file(&self, name: &str) -> Option<&'a File> {
        let mut path = self.root.clone();
        for word in format!("{name}{EXTENSION}").split('/') {
            let entries = self.loader.list(&path).as_ref().ok().filter(|_| !files::is_hidden(word))?;
            entries.binary_search_by(|entry| entry.name.as_str().cmp(word)).ok()?;
            path.push(word);
        }
        Some(self.loader.file(&path, Role::default()))
    }

    /// Where the manifest of that name is, or would be.
    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(format!("{name}{EXTENSION}"))
    }

    /// The recipe of that name and its variants, from a manifest that no folder need list yet.
    pub fn family(&self, name: &str) -> Vec<Recipe<'a>> {
        resolve(self, name, self.loader.file(&self.path(name), Role::default()))
    }

    pub(super) fn place_of_include(&self, manifest: &str, included: &str) -> Option<Place> {
        let file = self.file(manifest)?;
        let mut labels = file.body().blocks_of("include").filter_map(|block| block.labels.first());
        labels.find(|label| self.plain_name(label) == included).map(|label| file.place(label.span))
    }

    /// Every recipe and variant, in name order.
    pub fn all(&self) -> Vec<Recipe<'a>> {
        let names = self.manifests().par_iter().filter(|name| !is_only_included(name));
        let mut recipes: Vec<Recipe> = names
            .flat_map_iter(|name| self.file(name).map(|file| resolve(self, name, file)).unwrap_or_default())
            .collect();
        recipes.sort_by(|a, b| a.name.cmp(&b.name));
        recipes
    }

    /// One recipe or variant, by the name that a user typed.
    pub fn find(&self, typed: &str) -> Result<Recipe<'a>, Diagnostic> {
        let name = self.plain_name(typed);
        let base = name.split('@').next().unwrap_or_default();
        let unknown = |message: String| {
            Diagnostic::error(Code::UnknownRecipe, Place::path(format!("{FOLDER}/{base}{EXTENSION}")), message)
        };
        let Some(file) = self.file(base).filter(|_| !is_only_included(base)) else {
            // A shell completes the folder that a recipe names, too.
            if let Some(recipe) = self.each().find(|recipe| recipe.is_placed() && recipe.folder() == name) {
                return Ok(recipe);
            }
            let recipes: Vec<String> =
                self.manifests().iter().filter(|name| !is_only_included(name)).cloned().collect();
            let hint = match self.file(base) {
                Some(_) => Some("a file whose name starts with `_` is only there to be included".to_owned()),
                None => self.hint(base, &recipes),
            };
            let help = hint.unwrap_or_else(|| "`assemble list` shows the recipes".to_owned());
            return Err(unknown(format!("there is no recipe `{name}`")).help(help));
        };
        let mut family = resolve(self, base, file);
        match family.iter().position(|recipe| recipe.name == name) {
            Some(index) => Ok(family.swap_remove(index)),
            // The variant may be in the part that did not parse.
            None if file.is_incomplete() => Ok(family.swap_remove(0)),
            None if name == base => {
                let help =
                    format!("name one of {}, or all with `'{base}@*'`", listed(family.iter().map(|it| &it.name)));
                Err(unknown(format!("`{base}` has environments, and so no blueprint of its own")).help(help))
            }
            None => {
                let noun = if family.iter().any(|recipe| recipe.name == base) { "variant" } else { "environment" };
                let help = format!("that file gives {}", listed(family.iter().map(|recipe| &recipe.name)));
                Err(unknown(format!("there is no {noun} `{name}`")).help(help))
            }
        }
    }

    pub(super) fn hint(&self, name: &str, candidates: &[String]) -> Option<String> {
        let partial = |candidate: &&String| {
            candidate.starts_with(&format!("{name}/")) || candidate.ends_with(&format!("/{name}"))
        };
        let matches: Vec<&String> = candidates.iter().filter(partial).collect();
        match matches[..] {
            [] => spelling::hint(name, candidates.iter().map(String::as_str)),
            [only] => Some(format!("did you mean `{only}`?")),
            _ => Some(format!("did you mean one of {}?", listed(matches))),
        }
    }

    /// The faults of the files that are only there to be included, whether or not a recipe includes them.
    pub fn fragment_faults(&self) -> Vec<Diagnostic> {
        let fragments =
            self.manifests().iter().filter(|name| is_only_included(name)).filter_map(|name| self.file(name));
        fragments.flat_map(|file| super::manifest::Manifest::read(file, &self.library).diagnostics).collect()
    }

    /// Whether some manifest holds all these words. Looking for them needs no parsing.
    pub fn mentions(&self, words: &[&str]) -> bool {
        let texts = self.manifests().iter().filter_map(|name| self.loader.text(&self.path(name)).ok());
        texts.into_iter().any(|source| words.iter().all(|word| source.text.contains(word)))
    }

    /// Whether some recipe may keep a local state anywhere but in its own file under `state/`.
    pub fn may_have_local_backend(&self) -> bool {
        *self.has_local_backend.get_or_init(|| self.mentions(&["backend", "local"]) || self.mentions(&["blueprint"]))
    }

    /// The folders of a recipe's modules, each once.
    pub fn folders_of(&self, recipe: &Recipe) -> Vec<PathBuf> {
        let (mentions, mut seen) = (recipe.stages.iter().flat_map(|stage| &stage.modules), FxHashSet::default());
        let folders = mentions.filter_map(|mention| self.library_of(recipe).find(&mention.name).ok());
        folders.filter(|folder| seen.insert(self.library.identity(folder))).collect()
    }

    /// Every recipe and variant, made on this thread alone.
    pub fn each(&self) -> impl Iterator<Item = Recipe<'a>> {
        let names = self.manifests().iter().filter(|name| !is_only_included(name));
        names.filter_map(|name| Some(resolve(self, name, self.file(name)?))).flatten()
    }

    fn alike(&self, name: &str) -> &[String] {
        let key = |name: &str| {
            composed(&format!("{name}/"))
                .to_lowercase()
                .split("/files/")
                .next()
                .unwrap_or_default()
                .trim_end_matches('/')
                .to_owned()
        };
        let groups = self.alike.get_or_init(|| {
            let mut groups: FxHashMap<String, Vec<String>> = FxHashMap::default();
            for name in self.manifests().iter().filter(|name| !is_only_included(name)) {
                groups.entry(key(name)).or_default().push(name.clone());
            }
            groups
        });
        groups.get(&key(name)).map_or(&[], Vec::as_slice)
    }

    /// Another manifest whose blueprint or state would take the same place as this recipe's.
    pub fn collision(&self, recipe: &Recipe) -> Option<Diagnostic> {
        let name = recipe.name.split('@').next().filter(|_| !recipe.file.name.contains('@'));
        let Some(name) = name else {
            let message = "`@` sets a variant apart, so it cannot be in a manifest's name";
            return Some(Diagnostic::error(Code::NameCollision, recipe.file.place(Default::default()), message));
        };
        let lower = name.to_lowercase();
        let (other, why) = self.alike(name).iter().filter(|other| *other != name).find_map(|other| {
            let is_below = |inner: &str, outer: &str| {
                inner.strip_prefix(outer).is_some_and(|rest| rest == "/files" || rest.starts_with("/files/"))
            };
            if composed(other) == composed(name) {
                Some((other, "differ only in how an accent is encoded, which the engines ignore"))
            } else if other.len() == name.len() && other.to_lowercase() == lower {
                Some((other, "differ only in letter case, which some disks ignore"))
            } else {
                (is_below(other, name) || is_below(name, other))
                    .then_some((other, "would both write into one `files` folder"))
            }
        })?;
        let (first, second) = (name.min(other), name.max(other));
        let place = Place::path(format!("{FOLDER}/{second}{EXTENSION}"));
        Some(
            Diagnostic::error(Code::NameCollision, place, format!("recipes `{first}` and `{second}` {why}"))
                .help("rename one of them"),
        )
    }
}
