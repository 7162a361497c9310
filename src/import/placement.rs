//! Decides which module each Terraform file goes into, and where all else lies in the new project.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::backend;
use super::layout::{Layout, Link, Old, unique};
use super::origin::{file_name, is_terraform};
use crate::base::files;
use crate::config::Role;
use crate::project::library;

/// Where child modules go when they cannot be folders of the library.
const CHILDREN: &str = "children";

/// A file in its new module.
pub struct Placed<'a> {
    pub link: Link<'a>,
    pub module: String,
    pub name: String,
    /// The roots that load it, by index.
    pub users: Vec<usize>,
    /// It is in the module of its one root's own files.
    pub is_own: bool,
}

pub struct Placement<'a> {
    pub files: Vec<Placed<'a>>,
    /// For each root, the name of the module of its own files.
    pub own: Vec<String>,
    /// The real folder of each local child module, and the roots that reach it.
    pub children: BTreeMap<PathBuf, Vec<usize>>,
    top: PathBuf,
    has_library: bool,
    /// The folder that stands for the top of the old tree, and the one that does for child modules.
    mirror: PathBuf,
    child_mirror: PathBuf,
    /// Every module's name, in lower case.
    taken: BTreeSet<String>,
}

/// Each root that loads a file, and the stage at which it first does.
type Users = BTreeMap<usize, usize>;

impl<'a> Placement<'a> {
    pub fn new(old: Old<'a>, layout: &Layout<'a>) -> Self {
        let top = old.origin.root.clone();
        let mut children: BTreeMap<PathBuf, Vec<usize>> = BTreeMap::new();
        let mut shared: BTreeMap<(&Path, &str, bool), (&Link, Users)> = BTreeMap::new();
        let key = |link: &'_ Link<'a>| (link.file.role.extension(), link.file.role.overrides);
        for (index, root) in layout.roots.iter().enumerate() {
            old.children(root).into_iter().for_each(|child| children.entry(child).or_default().push(index));
            for (stage, link) in root.links().filter(|(_, link)| !backend::is_all_of(link.file)) {
                let (extension, overrides) = key(link);
                let (_, users) = shared.entry((&link.real, extension, overrides)).or_insert((link, Users::new()));
                users.entry(index).or_insert(stage);
            }
        }
        // A child is a whole folder, so it cannot also be a fragment, or hold a second copy of one.
        let is_entangled = children.keys().any(|child| {
            old.origin.entries(child).iter().any(|entry| entry.is_link && is_terraform(entry))
                || shared.keys().any(|(real, ..)| real.parent() == Some(child))
        });
        for link in &layout.spare {
            let (extension, overrides) = key(link);
            if !link.real.parent().is_some_and(|folder| children.contains_key(folder)) {
                shared.entry((&link.real, extension, overrides)).or_insert((link, Users::new()));
            }
        }
        let mirror = match layout.roots.iter().find(|root| root.folder == top) {
            _ if layout.has_library => PathBuf::new(),
            Some(root) => Path::new(library::FOLDER).join(&root.name),
            None => PathBuf::from(library::FOLDER),
        };
        let child_mirror = if is_entangled || children.contains_key(&top) { CHILDREN.into() } else { mirror.clone() };
        let (has_library, taken) = (layout.has_library, BTreeSet::new());
        let mut placement =
            Self { files: Vec::new(), own: Vec::new(), children, top, has_library, mirror, child_mirror, taken };
        for root in &layout.roots {
            let name = placement.module_name(&root.folder);
            placement.own.push(unique(&name, |name| placement.taken.insert(name.to_lowercase())));
        }
        if placement.child_mirror == placement.mirror {
            let names: Vec<String> =
                placement.children.keys().map(|child| placement.module_name(child).to_lowercase()).collect();
            placement.taken.extend(names);
        }
        placement.group(old, layout, shared.into_values());
        placement
    }

    /// Files that are always linked together make one module. An old library's folders stay apart.
    fn group<'l>(&mut self, old: Old<'a>, layout: &Layout<'a>, files: impl Iterator<Item = (&'l Link<'a>, Users)>)
    where
        'a: 'l,
    {
        let mut groups: BTreeMap<(Option<&Path>, Users), Vec<&Link>> = BTreeMap::new();
        for (link, users) in files {
            let folders = || users.keys().map(|&user| layout.roots[user].folder.as_path());
            // A module's `source` is a constant, so a file that calls another child for each root cannot be shared.
            let calls: BTreeSet<_> = folders().map(|folder| old.callees(link.file, folder)).collect();
            if calls.len() > 1 || (users.len() == 1 && folders().next() == link.real.parent()) {
                users.keys().for_each(|&user| self.place(link, self.own[user].clone(), vec![user], true));
            } else {
                groups.entry((link.real.parent().filter(|_| self.has_library), users)).or_default().push(link);
            }
        }
        let mut groups: Vec<_> = groups.into_iter().collect();
        groups.sort_by_key(|((_, users), links)| Reverse((users.len(), links.len())));
        for ((_, users), links) in groups {
            let module = self.group_name(old, &links);
            links.iter().for_each(|link| self.place(link, module.clone(), users.keys().copied().collect(), false));
        }
    }

    /// The folder that the files lie in, or when that name is taken, the first file's name below it.
    fn group_name(&mut self, old: Old, links: &[&Link]) -> String {
        let first = &links[0].real;
        let holds_all = |folder: &&Path| links.iter().all(|link| link.real.starts_with(folder));
        let common = first.ancestors().skip(1).find(holds_all).filter(|folder| *folder != self.top);
        let folder = common.or(first.parent()).unwrap_or(first);
        let name = self.module_name(folder);
        if self.taken.insert(name.to_lowercase()) {
            return name;
        }
        let stem = file_name(first).trim_start_matches('.').split('.').next().unwrap_or_default().to_owned();
        let is_free = |stem: &str| {
            !old.origin.exists(&folder.join(stem)) && self.taken.insert(format!("{name}/{stem}").to_lowercase())
        };
        format!("{name}/{}", unique(&visible(&stem), is_free))
    }

    fn place(&mut self, link: &Link<'a>, module: String, users: Vec<usize>, is_own: bool) {
        // The link's name decided how, and for an override when, the engine read the file.
        let (role, real_name) = (link.file.role, file_name(&link.real));
        let neighbours: Vec<&str> =
            self.files.iter().filter(|other| other.module == module).map(|other| &*other.name).collect();
        let keeps_name =
            Role::of(&real_name) == Some(role) && !role.overrides && !is_own && !neighbours.contains(&&*real_name);
        let mut name = if keeps_name { real_name } else { link.file.name.clone() };
        while neighbours.contains(&&*name) {
            name.insert(0, '_');
        }
        self.files.push(Placed { link: link.clone(), module, name, users, is_own });
    }

    /// Where a file or folder of the old tree goes in the project.
    pub fn home(&self, path: &Path) -> PathBuf {
        let inside = path.strip_prefix(&self.top).unwrap_or(path);
        let is_generated = self.has_library && inside.starts_with(crate::blueprint::FOLDER);
        files::join(if is_generated { Path::new(library::FOLDER) } else { &self.mirror }, inside)
    }

    /// The same for a child module and the files that it names.
    pub fn child_home(&self, path: &Path) -> PathBuf {
        files::join(&self.child_mirror, path.strip_prefix(&self.top).unwrap_or(path))
    }

    fn module_name(&self, folder: &Path) -> String {
        let home = if folder.starts_with(&self.top) { self.home(folder) } else { file_name(folder).into() };
        let inside = home.strip_prefix(library::FOLDER).unwrap_or(&home);
        visible(&inside.iter().map(|word| visible(&word.to_string_lossy())).collect::<Vec<_>>().join("/"))
    }

    /// A name for something missing, which no module has.
    pub fn missing_name(&self, path: &Path) -> String {
        unique(&self.module_name(path), |name| !self.taken.contains(&name.to_lowercase()))
    }

    /// The module that holds one of a root's files, unless nothing is left of the file.
    pub fn module_of(&self, root: usize, link: &Link) -> Option<&str> {
        let is_it = |placed: &&Placed| {
            placed.users.contains(&root) && placed.link.real == link.real && placed.link.file.role == link.file.role
        };
        self.files.iter().find(is_it).map(|placed| placed.module.as_str())
    }
}

pub fn module_folder(module: &str) -> PathBuf {
    Path::new(library::FOLDER).join(module)
}

/// The library passes over hidden folders, and its top is no module.
pub fn visible(name: &str) -> String {
    match name.trim_start_matches(['.', '#', ' ']).trim_end_matches(['~', ' ']) {
        "" => "shared".to_owned(),
        name => name.replace(|c: char| c.is_control() || matches!(c, '\\' | ':'), "-"),
    }
}
