//! The files that a root module's functions read.
//!
//! A recipe is evaluated before its blueprint exists, so a path into the blueprint's copies leads to the originals.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::assets::is_litter;
use crate::base::cache::Cache;
use crate::base::diagnostic::Code;
use crate::base::files::{self, FileKind};
use crate::base::source::{MAX_FILE_SIZE, Source};
use crate::base::spelling;
use crate::config::{File, Loader, Node, remote};
use crate::eval::fault::Maker;
use crate::eval::root::{Producers, Spot};
use crate::eval::{Fault, Host, Lookup, Template};
use crate::project::recipe::libraries::Pinned;
use crate::project::recipe::{Action, Recipe};
use crate::project::{layout, library};
use crate::syntax::Dialect;
use crate::value::{Marks, Value};

/// The most entries that are listed for one `fileset`.
const MAX_LISTED: usize = 100_000;

/// Where a root module runs.
#[derive(Clone, Copy)]
pub struct Location<'p> {
    /// The folder in which the engine runs.
    pub working: &'p Path,
    /// `working` is made up: this is a fragment, or a child with no root. Only its own files can be found.
    pub is_detached: bool,
    /// Set when the code is copied from this project into a blueprint at `working`.
    pub project: Option<&'p Path>,
    /// The recipe names `working`, so the files around that folder are the user's code too.
    pub is_placed: bool,
    pub libraries: &'p [Pinned],
    pub recipe: Option<&'p str>,
    /// The engine's workspace, when the recipe names it or a run has chosen it.
    pub workspace: Option<&'p str>,
    /// The stage and the name of the recipe's first `run` step.
    pub first_run_step: Option<(usize, &'p str)>,
    pub producers: Option<&'p dyn Producers>,
    /// The user's home, when the files of this machine count too.
    pub home: Option<&'p Path>,
    /// Set when `working` was merely found below this folder, and may be a module for a root further up.
    pub found_below: Option<&'p Path>,
}

impl<'p> Location<'p> {
    pub fn of_folder(working: &'p Path) -> Self {
        Self {
            working,
            is_detached: false,
            project: None,
            is_placed: false,
            libraries: &[],
            recipe: None,
            workspace: None,
            first_run_step: None,
            producers: None,
            home: None,
            found_below: None,
        }
    }

    /// `working` is the folder of its blueprint.
    pub fn of_recipe(working: &'p Path, project: &'p Path, recipe: &'p Recipe) -> Self {
        let first_run_step = recipe.stages.iter().enumerate().find_map(|(index, stage)| {
            Some((index, stage.steps.iter().find(|step| matches!(step.action, Action::Run { .. }))?.name))
        });
        Self {
            first_run_step,
            project: Some(project),
            is_placed: recipe.is_placed(),
            libraries: &recipe.libraries,
            is_detached: recipe.is_child_module(),
            recipe: Some(&recipe.name),
            workspace: recipe.workspace(),
            ..Self::of_folder(working)
        }
    }

    /// The file of the project that a path from `path.module` leads to a copy of.
    pub fn original(&self, written: &str) -> PathBuf {
        let path = files::join(self.working, written);
        let Some(project) = self.project else { return path };
        // A path that starts in a library and climbs out of it must not come to a file of the project.
        let start = |library: &Pinned| layout::copy(&format!("{}:", library.pin.name)) + "/";
        let from_library = self.libraries.iter().find_map(|library| {
            Some(files::join(
                library.folder.as_ref()?,
                written.trim_start_matches("./").strip_prefix(&start(library))?.trim_start_matches('/'),
            ))
        });
        if let Some(path) = from_library {
            return path;
        }
        let copy = files::relative(&path, self.working);
        let name = layout::original(&copy);
        let in_other = library::split(&name).and_then(|(own, inside)| {
            Some(self.libraries.iter().find(|it| it.pin.name == own)?.folder.as_ref()?.join(inside))
        });
        // A folder of the project's own library may start with `@` too.
        let own = || {
            if name == copy || !name.contains(':') { name.clone() } else { copy.replacen("files", library::FOLDER, 1) }
        };
        in_other.unwrap_or_else(|| files::join(project, own()))
    }
}

/// What has been read, for all roots.
#[derive(Default)]
pub struct FileCache {
    kinds: Cache<PathBuf, FileKind>,
    bytes: Cache<PathBuf, Option<Arc<[u8]>>>,
    templates: Cache<(PathBuf, Dialect), Option<Arc<Template>>>,
}

pub struct RootFiles<'r> {
    loader: &'r Loader,
    cache: &'r FileCache,
    pub location: Location<'r>,
    dialect: Dialect,
    /// For each remote package, the folder in which an engine would have it, and the one in which it is here.
    pub packages: Vec<(PathBuf, PathBuf)>,
    /// The project's files that were asked for through `path.module`, while someone listens.
    pub asked: RefCell<Option<Vec<PathBuf>>>,
    /// The files and folders that a recipe has asked for where they lie, and of which its blueprint holds no copy.
    pub read_in_place: RefCell<BTreeSet<PathBuf>>,
}

/// Whether a project's file holds secrets, state or generated text, and so is never copied or shown.
pub fn is_private(loader: &Loader, path: &Path) -> bool {
    let inside = loader.root().and_then(|project| path.strip_prefix(project).ok());
    let is_in_private_folder =
        inside.is_some_and(|it| layout::PRIVATE_FOLDERS.iter().any(|folder| it.starts_with(folder)));
    loader.package_of(path).is_none() && (is_in_private_folder || loader.files().is_ignored(path))
}

impl<'r> RootFiles<'r> {
    pub fn new(loader: &'r Loader, cache: &'r FileCache, location: Location<'r>, dialect: Dialect) -> Self {
        Self {
            loader,
            cache,
            location,
            dialect,
            packages: Vec::new(),
            asked: RefCell::new(None),
            read_in_place: RefCell::default(),
        }
    }

    /// It is marked unless a recipe reads what lies there in place.
    pub fn module_path(&self, node: &Node, file: &File) -> Value {
        let (Location { project, working, .. }, is_root) = (self.location, node.folder.is_none());
        let home = node.folder.map_or(working, |folder| &folder.path);
        let folder = if file.is_in_place { home } else { &file.folder };
        if let Some(remote) = &node.remote {
            let path = files::join(&Path::new(remote::INSTALLED).join(&remote.key), files::relative(home, &remote.top));
            return Value::string(files::relative(&path, Path::new("")));
        }
        let marked = match project {
            None if is_root => ".".to_owned(),
            None => files::relative(folder, working),
            Some(_) if node.is_in_place || (is_root && file.is_in_place) => {
                return Value::string(files::relative(folder, working));
            }
            Some(_) => {
                format!("{}{}", if is_root { "./" } else { "" }, layout::copy(&self.loader.name(folder)))
            }
        };
        Value::string(marked).marked(Marks::MODULE_PATH)
    }

    fn kind(&self, path: &Path) -> FileKind {
        *self.cache.kinds.get(path.to_path_buf(), || self.loader.files().kind(path))
    }

    fn is_copied(&self, marks: Marks) -> bool {
        self.location.project.is_some() && marks.contains(Marks::MODULE_PATH)
    }

    /// The file of a remote package that a path leads to.
    fn in_package(&self, written: &str) -> Option<PathBuf> {
        let path = (!self.packages.is_empty()).then(|| files::join(self.location.working, written))?;
        self.packages.iter().find_map(|(there, here)| Some(here.join(path.strip_prefix(there).ok()?)))
    }

    /// `None` when what lies there on the day of the run cannot be known.
    fn locate(&self, written: &str, marks: Marks) -> Option<PathBuf> {
        let Location { working, is_detached, home, .. } = self.location;
        let is_elsewhere = Path::new(written).is_absolute() && !Path::new(written).starts_with(working);
        if let Some(path) = self.in_package(written) {
            // Such a module's scripts may write into its own folder.
            return (self.kind(&path) != FileKind::Missing).then_some(path);
        }
        match written.strip_prefix("~/") {
            Some(inside) => Some(home?.join(inside)),
            None if written.is_empty() || written.starts_with('~') || written.contains('\\') => None,
            None if self.is_copied(marks) && !is_elsewhere => {
                let path = self.location.original(written);
                self.asked.borrow_mut().iter_mut().for_each(|asked| asked.push(path.clone()));
                // That it cannot be copied is reported with the files to copy.
                let is_withheld = self.kind(&path) != FileKind::Missing && is_private(self.loader, &path);
                (!is_withheld && !self.loader.escapes(&path)).then_some(path)
            }
            None if marks.contains(Marks::MODULE_PATH) && self.location.project.is_none() => {
                Some(files::join(working, written))
            }
            None if is_elsewhere => home.map(|_| PathBuf::from(written)),
            None if is_detached => None,
            None => {
                let path = files::join(working, written);
                self.read_in_place.borrow_mut().extend(self.location.project.map(|_| path.clone()));
                Some(path)
            }
        }
    }

    pub fn spot(&self, written: &str, marks: Marks) -> Spot {
        let Some((project, path)) = self.location.project.zip(self.locate(written, marks)) else {
            return Spot::default();
        };
        Spot {
            is_open: self.loader.package_of(&path).is_none()
                && (!path.starts_with(project.join(library::FOLDER)) || self.loader.files().is_ignored(&path)),
            is_copied: self.is_copied(marks),
            is_folder: self.kind(&path) == FileKind::Folder,
        }
    }

    fn file<T>(&self, written: &str, marks: Marks, load: impl FnOnce(PathBuf) -> Option<T>) -> Lookup<T> {
        let Some(path) = self.locate(written, marks) else { return Lookup::NotKnownHere };
        match self.kind(&path) {
            FileKind::File => load(path).map_or(Lookup::NotKnownHere, Lookup::Found),
            FileKind::Special => Lookup::NotKnownHere,
            _ if self.suits_another_root(written, marks) => Lookup::NotKnownHere,
            kind => Lookup::Failed(Box::new(self.missing(written, &path, marks, kind))),
        }
    }

    /// Whether a bare path would name a file, or lead out of sight, if the engine ran further up.
    fn suits_another_root(&self, written: &str, marks: Marks) -> bool {
        let Location { working, found_below: Some(top), .. } = self.location else { return false };
        let written = files::relative(&files::join(working, written), working);
        let mut paths =
            working.ancestors().take_while(|root| root.starts_with(top)).map(|root| files::join(root, &written));
        !marks.contains(Marks::MODULE_PATH)
            && paths.any(|path| !path.starts_with(top) || self.kind(&path) == FileKind::File)
    }

    fn missing(&self, written: &str, path: &Path, marks: Marks, kind: FileKind) -> Fault {
        let loader = self.loader;
        let shown = match loader.root() {
            Some(root) if !path.starts_with(root) && loader.package_of(path).is_none() => path.display().to_string(),
            _ => loader.name(path),
        };
        let (message, help) = if marks.intersects(Marks::PRIVATE | Marks::SENSITIVE | Marks::EPHEMERAL) {
            ("the file that this names, by way of a value that is not shown, does not exist".to_owned(), None)
        } else if kind == FileKind::Folder {
            (format!("`{shown}` is a folder, not a file"), None)
        } else {
            let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
            let beside = path.parent().into_iter().flat_map(|folder| loader.list(folder).iter().flatten());
            let is_bare =
                !marks.contains(Marks::MODULE_PATH) && !written.starts_with(['/', '~']) && !self.location.is_placed;
            let bare = is_bare.then(|| {
                "a bare path starts where the engine runs; start a module's own with `${path.module}/`".to_owned()
            });
            (
                format!("there is no file `{shown}`"),
                spelling::hint(name, beside.map(|entry| entry.name.as_str())).or(bare),
            )
        };
        let mut fault = Fault::new(Code::MissingFile, message);
        fault.help.extend(help);
        fault.maker = loader.files().is_ignored(path).then_some(Maker::Build);
        fault
    }

    /// Whether what is absent now will be absent when the engine looks.
    fn stays_absent(&self, path: &Path, marks: Marks) -> bool {
        let Location { project, found_below, is_placed, .. } = self.location;
        let is_anchored =
            marks.contains(Marks::MODULE_PATH) || is_placed || (project.is_none() && found_below.is_none());
        self.packages.iter().any(|(_, top)| path.starts_with(top))
            || (is_anchored && !self.loader.files().is_ignored(path))
    }
}

impl Host for RootFiles<'_> {
    fn read(&self, path: &str, marks: Marks) -> Lookup<Arc<[u8]>> {
        self.file(path, marks, |path| {
            self.cache
                .bytes
                .get(path.clone(), || self.loader.files().read(&path, MAX_FILE_SIZE).ok().map(Arc::from))
                .clone()
        })
    }

    fn template(&self, path: &str, marks: Marks) -> Lookup<Arc<Template>> {
        self.file(path, marks, |path| {
            let parse = |source: Source| Arc::new(Template::parse(source, self.dialect));
            self.cache.templates.get((path.clone(), self.dialect), || self.loader.text(&path).ok().map(parse)).clone()
        })
    }

    fn exists(&self, path: &str, marks: Marks) -> Lookup<bool> {
        match self.locate(path, marks).map(|path| (self.kind(&path), path)) {
            Some((FileKind::File, _)) => Lookup::Found(true),
            Some((FileKind::Missing, path)) if self.stays_absent(&path, marks) => Lookup::Found(false),
            _ => Lookup::NotKnownHere,
        }
    }

    fn files_below(&self, folder: &str, marks: Marks, depth: Option<usize>) -> Lookup<Vec<String>> {
        let Some(top) = self.locate(folder, marks).filter(|top| self.stays_absent(top, marks)) else {
            return Lookup::NotKnownHere;
        };
        let (mut found, mut pending, mut listed) = (Vec::new(), vec![(top.clone(), 1)], 0);
        while let Some((folder, level)) = pending.pop() {
            for entry in self.loader.list(&folder).iter().flatten() {
                let path = folder.join(&entry.name);
                listed += 1;
                match entry.kind {
                    _ if listed > MAX_LISTED => return Lookup::NotKnownHere,
                    _ if self.is_copied(marks) && (is_litter(&entry.name) || is_private(self.loader, &path)) => {}
                    FileKind::File => found.push(files::relative(&path, &top)),
                    FileKind::Folder if depth.is_some_and(|depth| level >= depth) => {}
                    FileKind::Folder if entry.is_link => return Lookup::NotKnownHere,
                    FileKind::Folder => pending.push((path, level + 1)),
                    FileKind::Special | FileKind::Missing => {}
                }
            }
        }
        Lookup::Found(found)
    }

    fn is_private(&self, path: &str, marks: Marks) -> bool {
        self.locate(path, marks).filter(|_| self.in_package(path).is_none()).is_some_and(|path| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let is_among_code = self.location.project.is_none() || self.location.is_placed;
            let is_code = self.is_copied(marks) || (is_among_code && self.loader.holds(&path));
            !is_code || is_private(self.loader, &path) || name.contains(".tfvars") || name.contains(".tfstate")
        })
    }

    fn working_folder(&self) -> Option<&Path> {
        (!self.location.is_detached).then_some(self.location.working)
    }

    fn home(&self) -> Option<&Path> {
        self.location.home
    }
}
