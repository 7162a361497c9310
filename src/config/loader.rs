//! One revision of the files: each is read and parsed once, for all threads.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::file::Contents;
use super::generated::{self, Generated};
use super::{File, Role, packages};
use crate::base::Engine;
use crate::base::cache::Cache;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::files::{self, Entry, FileKind, Files};
use crate::base::source::{MAX_FILE_SIZE, Place, Source};
use crate::syntax::Dialect;

/// Where files may come from, and what reports call them.
#[derive(Clone)]
pub enum Extent {
    /// Nothing outside this folder is read, and names are relative to it.
    Project(PathBuf),
    /// Links lead anywhere. Each real folder comes with its path as the user typed it.
    Folders(Vec<(PathBuf, String)>),
}

/// The configuration files directly in one folder, in name order.
#[derive(Debug)]
pub struct Folder {
    pub path: PathBuf,
    pub files: Vec<File>,
}

impl Folder {
    /// The files that `engine` loads. [`Engine::Either`] sees what OpenTofu does.
    pub fn loaded_by(&self, engine: Engine) -> impl Iterator<Item = &File> {
        let reads_tofu = engine.allows(Engine::OpenTofu) && self.has_tofu_files();
        self.files.iter().filter(move |file| match (reads_tofu, file.role.tofu) {
            (true, false) => {
                let twin = Role { tofu: true, ..file.role };
                !self.files.iter().any(|other| other.role == twin && other.stem() == file.stem())
            }
            (reads_tofu, is_tofu) => reads_tofu == is_tofu,
        })
    }

    pub fn has_tofu_files(&self) -> bool {
        self.files.iter().any(|file| file.role.tofu)
    }
}

/// A file, and how it is parsed.
type Reading = (PathBuf, Role, Dialect);

pub struct Loader {
    files: Arc<dyn Files>,
    extent: Extent,
    /// Where `assemble fetch` puts what it downloads.
    cache: Option<PathBuf>,
    escaping: Cache<std::ffi::OsString, bool>,
    hashes: Cache<PathBuf, Option<String>>,
    /// The latest tree of each file in any revision that is still kept.
    parsed: Arc<Mutex<FxHashMap<Reading, Weak<Contents>>>>,
    contents: Cache<Reading, Arc<Contents>>,
    listings: Cache<PathBuf, io::Result<Vec<Entry>>>,
    folders: Cache<(PathBuf, Dialect), Folder>,
    own_files: Cache<(PathBuf, Dialect), Folder>,
    singles: Cache<(PathBuf, Role), File>,
}

impl Loader {
    pub fn new(files: Arc<dyn Files>, extent: Extent) -> Self {
        Self {
            files,
            extent,
            cache: None,
            escaping: Cache::default(),
            hashes: Cache::default(),
            parsed: Arc::default(),
            contents: Cache::default(),
            listings: Cache::default(),
            folders: Cache::default(),
            own_files: Cache::default(),
            singles: Cache::default(),
        }
    }

    /// The next revision. It reads every file again, and parses those that have changed.
    pub fn revised(&self, files: Arc<dyn Files>) -> Self {
        Self { parsed: Arc::clone(&self.parsed), cache: self.cache.clone(), ..Self::new(files, self.extent.clone()) }
    }

    pub fn with_cache(self, cache: Option<PathBuf>) -> Self {
        Self { cache, ..self }
    }

    pub fn cache(&self) -> Option<&Path> {
        self.cache.as_deref()
    }

    /// The folder of the library or remote package in the cache that holds a path.
    pub fn package_of<'p>(&self, path: &'p Path) -> Option<&'p Path> {
        packages::holder(self.cache()?, path)
    }

    /// Whether a path that code in `folder` names leads out of the project, or out of that code's own package.
    pub fn leaves(&self, folder: &Path, path: &Path) -> bool {
        self.package_of(folder) != self.package_of(path) || self.escapes(path)
    }

    /// That of a library in the cache. `None` when it is not there, or cannot be read.
    pub fn content_hash(&self, folder: &Path) -> Option<&str> {
        self.hashes.get(folder.to_path_buf(), || packages::cached_hash(&*self.files, folder)).as_deref()
    }

    pub fn files(&self) -> &Arc<dyn Files> {
        &self.files
    }

    /// The project's root, when there is a project.
    pub fn root(&self) -> Option<&Path> {
        match &self.extent {
            Extent::Project(root) => Some(root),
            Extent::Folders(_) => None,
        }
    }

    /// What reports call a path.
    pub fn name(&self, path: &Path) -> String {
        if let Some(package) = self.package_of(path) {
            return packages::name(package, path);
        }
        match &self.extent {
            Extent::Project(root) => files::relative(path, root),
            Extent::Folders(folders) => {
                let (real, typed) = folders.iter().find(|(real, _)| path.starts_with(real)).unwrap_or(&folders[0]);
                match files::relative(path, real).as_str() {
                    "." => typed.clone(),
                    rest => format!("{}/{rest}", typed.trim_end_matches('/')),
                }
            }
        }
    }

    /// Whether a path lies in the project, or in one of the folders that were named.
    pub fn holds(&self, path: &Path) -> bool {
        match &self.extent {
            Extent::Project(root) => path.starts_with(root),
            Extent::Folders(folders) => folders.iter().any(|(real, _)| path.starts_with(real)),
        }
    }

    /// Whether a path, by its name or through a link, leaves the project or the package that it seems to be in.
    pub fn escapes(&self, path: &Path) -> bool {
        self.root().is_some_and(|root| {
            *self.escaping.get(path.as_os_str().to_owned(), || {
                let root = self.package_of(path).unwrap_or(root);
                !path.starts_with(root) || self.files.resolve(path).is_ok_and(|real| !real.starts_with(root))
            })
        })
    }

    pub fn list(&self, folder: &Path) -> &io::Result<Vec<Entry>> {
        self.listings.get(folder.to_path_buf(), || self.files.list(folder))
    }

    /// Parses the files of these folders on all cores, for [`Self::folder`] to find ready.
    pub fn preload(&self, folders: &[&Path], dialect: Dialect) {
        folders.par_iter().for_each(|folder| {
            let entries: Vec<_> = self.configuration(folder).collect();
            entries.par_iter().for_each(|(entry, role)| _ = self.contents(folder, entry, *role, dialect));
        });
    }

    pub fn folder(&self, path: &Path, dialect: Dialect) -> &Folder {
        self.folders
            .get((path.to_path_buf(), dialect), || self.read_folder(path, dialect, self.is_in_place(path), |_| true))
    }

    /// Whether a folder of a project is marked as an in-place module.
    pub fn is_in_place(&self, folder: &Path) -> bool {
        self.root().is_some() && self.list(folder).iter().flatten().any(|entry| entry.name == generated::IN_PLACE)
    }

    /// The files that the user keeps in a blueprint's folder, which need not exist yet.
    pub fn own_files(&self, path: &Path, dialect: Dialect) -> &Folder {
        self.own_files.get((path.to_path_buf(), dialect), || {
            if self.files.kind(path) != FileKind::Folder {
                return Folder { path: path.to_path_buf(), files: Vec::new() };
            }
            let generated = Generated::in_folder(self, path);
            self.read_folder(path, dialect, true, |entry| entry.kind != FileKind::Folder && !generated.has(&entry.name))
        })
    }

    fn read_folder(&self, path: &Path, dialect: Dialect, is_in_place: bool, keeps: impl Fn(&Entry) -> bool) -> Folder {
        let file = |name: &str, role: Role, contents| File {
            folder: path.to_path_buf(),
            name: name.to_owned(),
            role,
            is_in_place,
            contents,
        };
        let files = match self.list(path) {
            Ok(_) => {
                let entries = self.configuration(path).filter(|(entry, _)| keeps(entry));
                entries
                    .map(|(entry, role)| file(&entry.name, role, self.contents(path, entry, role, dialect)))
                    .collect()
            }
            Err(error) => vec![file("", Role::default(), Arc::new(Contents::unreadable(self.failure(path, error))))],
        };
        Folder { path: path.to_path_buf(), files }
    }

    fn configuration(&self, folder: &Path) -> impl Iterator<Item = (&Entry, Role)> {
        // The engines pass over a folder called `main.tf`. In a library it is a mount gone wrong.
        let keeps_folders = self.root().is_some();
        let entries = self.list(folder).iter().flatten();
        entries
            .filter(move |entry| entry.kind != FileKind::Folder || entry.is_link || keeps_folders)
            .filter_map(|entry| Some((entry, Role::of(&entry.name)?)))
    }

    /// A recipe or a file of values.
    pub fn file(&self, path: &Path, role: Role) -> &File {
        self.singles.get((path.to_path_buf(), role), || {
            let folder = path.parent().unwrap_or(path);
            let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
            // Values are the user's own and are never copied, so they may be kept anywhere.
            let entry = Entry { name, kind: self.files.kind(path), is_link: !role.values };
            let contents = self.contents(folder, &entry, role, Dialect::Current);
            File { folder: folder.to_path_buf(), name: entry.name, role, is_in_place: false, contents }
        })
    }

    /// The same for one that the caller has read.
    pub fn given(&self, path: &Path, role: Role, bytes: &[u8]) -> &File {
        self.singles.get((path.to_path_buf(), role), || File {
            folder: path.parent().unwrap_or(path).to_path_buf(),
            name: path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            role,
            is_in_place: false,
            contents: Arc::new(Contents::parse(
                Source::decode(self.name(path), bytes.to_vec()),
                role,
                Dialect::Current,
            )),
        })
    }

    fn contents(&self, folder: &Path, entry: &Entry, role: Role, dialect: Dialect) -> Arc<Contents> {
        let mut path = folder.join(&entry.name);
        if entry.is_link && self.root().is_none() {
            path = self.files.resolve(&path).unwrap_or(path);
        }
        let syntax = Role { tofu: false, overrides: false, ..role };
        Arc::clone(self.contents.get((path.clone(), syntax, dialect), || {
            let refuse =
                |code: Code, message: &str| Err(Diagnostic::error(code, Place::path(self.name(&path)), message));
            let source = match entry.kind {
                FileKind::File if entry.is_link && self.escapes(&path) => {
                    refuse(Code::OutsideProject, "this link leads out of the project, so it is not followed")
                }
                FileKind::File => self.text(&path),
                FileKind::Folder => refuse(Code::UnreadableFile, "this is a folder, not a file"),
                FileKind::Special => {
                    refuse(Code::UnreadableFile, "this is a pipe, socket or device, not a regular file")
                }
                FileKind::Missing if entry.is_link => refuse(Code::UnreadableFile, "this link leads nowhere"),
                FileKind::Missing => refuse(Code::UnreadableFile, "there is no such file"),
            };
            match source {
                Ok(source) => self.parse(source, (path, syntax, dialect)),
                Err(fault) => Arc::new(Contents::unreadable(fault)),
            }
        }))
    }

    fn parse(&self, source: Source, reading: Reading) -> Arc<Contents> {
        let parsed = || self.parsed.lock().unwrap_or_else(PoisonError::into_inner);
        let earlier = parsed().get(&reading).and_then(Weak::upgrade);
        earlier.filter(|it| it.source.reads_as(&source)).unwrap_or_else(|| {
            let contents = Arc::new(Contents::parse(source, reading.1, reading.2));
            parsed().insert(reading, Arc::downgrade(&contents));
            contents
        })
    }

    pub fn text(&self, path: &Path) -> Result<Source, Diagnostic> {
        let bytes = self.files.read(path, MAX_FILE_SIZE).map_err(|error| self.failure(path, &error))?;
        Ok(Source::decode(self.name(path), bytes).drafted(self.files.is_draft(path)))
    }

    pub fn failure(&self, path: &Path, error: &io::Error) -> Diagnostic {
        let place = Place::path(self.name(path));
        if error.kind() == io::ErrorKind::FileTooLarge {
            Diagnostic::error(Code::LimitExceeded, place, error.to_string())
        } else {
            Diagnostic::error(Code::UnreadableFile, place, format!("cannot read this: {error}"))
        }
    }
}
