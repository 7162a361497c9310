//! The modules under `library/` and in other libraries: finding one by name, and finding which declare what.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use crate::addr::Address;
use crate::base::files::{self, FileKind};
use crate::base::unicode::composed;
use crate::config::{Folder, Loader, Module, Role, Unit};
use crate::syntax::Dialect;

pub const FOLDER: &str = "library";

/// The two sides of a name such as `platform:net/vpc`.
pub fn split(name: &str) -> Option<(&str, &str)> {
    name.split_once(':').filter(|(library, _)| super::recipe::is_plain_name(library))
}

/// Why a name gives no module.
#[derive(Debug, PartialEq, Eq)]
pub enum NoModule {
    Absent,
    /// The folder is there, but holds no Terraform file.
    Empty,
    /// The name, or a link on its way, leads out of the library's project.
    Outside,
}

pub struct Library<'a> {
    loader: &'a Loader,
    root: PathBuf,
    /// The libraries of other repositories, each with its folder in the cache.
    others: Vec<(String, PathBuf)>,
    names: OnceLock<Vec<String>>,
    /// For each dialect, the modules that declare each address, as indexes of `names`.
    suppliers: [OnceLock<FxHashMap<Address<'a>, Vec<usize>>>; 2],
}

impl<'a> Library<'a> {
    pub fn new(loader: &'a Loader, project: &Path) -> Self {
        Self {
            loader,
            root: project.join(FOLDER),
            others: Vec::new(),
            names: OnceLock::new(),
            suppliers: Default::default(),
        }
    }

    pub fn with_others(&self, others: Vec<(String, PathBuf)>) -> Self {
        Self { others, ..Self::new(self.loader, self.project()) }
    }

    /// The top of the library that a name belongs to, and the rest of the name.
    fn top_of<'n>(&self, name: &'n str) -> (&Path, &'n str) {
        let other = split(name).and_then(|(own, rest)| Some((&*self.others.iter().find(|(it, _)| it == own)?.1, rest)));
        other.unwrap_or((&self.root, name))
    }

    /// Where the module of that name is, or would be.
    pub fn folder(&self, name: &str) -> PathBuf {
        let (top, rest) = self.top_of(name);
        top.join(rest)
    }

    pub fn has_other(&self, library: &str) -> bool {
        self.others.iter().any(|(name, _)| name == library)
    }

    /// The folder that holds the library.
    pub fn project(&self) -> &Path {
        self.root().parent().unwrap_or(Path::new("/"))
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// A module's name as the library spells it, from one typed with
    /// backslashes, a trailing slash, `./` or `library/` in front, or accents that are encoded otherwise.
    pub fn plain_name(&self, typed: &str) -> String {
        let words: Vec<&str> = typed.trim().split(['/', '\\']).filter(|word| !matches!(*word, "" | ".")).collect();
        let name = match &words[..] {
            _ if typed.starts_with('/') => typed.to_owned(),
            [FOLDER, rest @ ..] if self.find(&words.join("/")).is_err() => rest.join("/"),
            _ => words.join("/"),
        };
        if name.is_ascii() || self.find(&name).is_ok() {
            return name;
        }
        self.names().iter().find(|own| composed(own) == composed(&name)).cloned().unwrap_or(name)
    }

    /// A module's folder. The name must match in letter case, whatever the disk allows.
    pub fn find(&self, name: &str) -> Result<PathBuf, NoModule> {
        let (top, name) = self.top_of(name);
        if name.starts_with('/') || name.split('/').any(|word| word == "..") {
            return Err(NoModule::Outside);
        }
        let mut path = top.to_path_buf();
        for word in name.split('/') {
            let entries = self.loader.list(&path).as_deref().map_err(|_| NoModule::Absent)?;
            let entry = &entries
                [entries.binary_search_by(|entry| entry.name.as_str().cmp(word)).map_err(|_| NoModule::Absent)?];
            if entry.kind != FileKind::Folder || files::is_hidden(word) {
                return Err(NoModule::Absent);
            }
            path.push(word);
            if entry.is_link && self.loader.escapes(&path) {
                return Err(NoModule::Outside);
            }
        }
        match self.loader.list(&path) {
            Ok(entries) if !entries.iter().any(|entry| Role::of(&entry.name).is_some()) => Err(NoModule::Empty),
            _ => Ok(path),
        }
    }

    /// The same path for every name that leads to one folder.
    pub fn identity(&self, folder: &Path) -> PathBuf {
        let has_links = |folder: &Path| self.loader.list(folder).iter().flatten().any(|entry| entry.is_link);
        let mut above = folder.ancestors().skip(1).take_while(|above| above.starts_with(&self.root));
        let resolved = above.any(has_links).then(|| self.loader.files().resolve(folder).ok());
        resolved.flatten().unwrap_or_else(|| folder.to_path_buf())
    }

    pub fn load(&self, name: &str, dialect: Dialect) -> &'a Folder {
        self.loader.folder(&self.folder(name), dialect)
    }

    /// The name of the module whose folder this is.
    pub fn name_of(&self, folder: &Path) -> String {
        if self.loader.package_of(folder).is_some() {
            self.loader.name(folder)
        } else {
            files::relative(folder, &self.root)
        }
    }

    /// The names of all modules, sorted. This walks the whole library.
    pub fn names(&self) -> &[String] {
        self.names.get_or_init(|| {
            // Of two versions of one library, the first counts.
            let others = || self.others.iter().filter(|(name, top)| self.top_of(&format!("{name}:")).0 == top);
            let tops = || others().map(|(_, top)| top).chain([&self.root]);
            let folders =
                tops().flat_map(|top| files::folders(&**self.loader.files(), top, &|it| !self.loader.escapes(it)));
            let holds_code = |entries: &[files::Entry]| entries.iter().any(|entry| Role::of(&entry.name).is_some());
            let modules = folders
                .filter(|(path, entries)| tops().all(|top| top != path) && entries.as_deref().map_or(true, holds_code));
            let mut names: Vec<String> = modules.map(|(path, _)| self.name_of(&path)).collect();
            names.sort();
            names
        })
    }

    /// The modules that declare an address. This parses the whole library, so it is for failures only.
    pub fn suppliers(&self, address: Address, dialect: Dialect) -> Vec<&str> {
        let names = self.names();
        let index: &FxHashMap<Address, Vec<usize>> = self.suppliers[dialect as usize].get_or_init(|| {
            let mut index: FxHashMap<Address, Vec<usize>> = FxHashMap::default();
            for (position, name) in names.iter().enumerate() {
                for file in self.load(name, dialect).files.iter().filter(|file| !file.role.overrides) {
                    Module::declarations(Unit { file, stage: 0 }, &mut |object| {
                        let modules = index.entry(object.address).or_default();
                        if modules.last() != Some(&position) {
                            modules.push(position);
                        }
                    });
                }
            }
            index
        });
        index.get(&address).into_iter().flatten().map(|&position| names[position].as_str()).collect()
    }
}
