//! [`Files`] on the real disk.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fs::{self, File, FileType};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::gitignore::Ignores;
use super::{git, os};
use crate::base::files::{self, Entry, FileKind, Files};
use crate::base::unicode::composed;
use crate::config::packages;

#[derive(Default)]
pub struct Disk {
    /// The first whose folder holds a path decides whether git ignores it.
    ignores: Vec<Ignores>,
    is_project: bool,
    cache: OnceLock<Option<PathBuf>>,
    tracked: OnceLock<BTreeSet<PathBuf>>,
}

impl Disk {
    pub fn in_project(root: &Path) -> Self {
        Self { ignores: vec![Ignores::new(root)], is_project: true, ..Self::default() }
    }

    /// For plain folders, whose code may reach anywhere in their repositories.
    pub fn around(folders: &[PathBuf]) -> Self {
        let roots = folders.iter().map(PathBuf::as_path).chain(folders.iter().map(|folder| git::top(folder)));
        Self { ignores: roots.map(Ignores::new).collect(), ..Self::default() }
    }

    /// A path as the disk spells its accents. A blueprint's copies have composed names, so in a project code finds a
    /// file by either spelling. Plain folders have no copies, and there the disk alone decides.
    fn spelled<'p>(&self, path: &'p Path) -> Cow<'p, Path> {
        if !self.is_project || path.as_os_str().is_ascii() || path.symlink_metadata().is_ok() {
            return path.into();
        }
        let mut spelled = PathBuf::new();
        for part in path {
            let is_absent = !part.is_ascii() && spelled.join(part).symlink_metadata().is_err();
            let entries = is_absent.then(|| fs::read_dir(&spelled).ok()).flatten().into_iter().flatten().flatten();
            let names = entries.map(|entry| entry.file_name());
            let alike = names.filter(|name| name.to_str().map(composed) == part.to_str().map(composed)).min();
            spelled.push(alike.as_deref().unwrap_or(part));
        }
        spelled.into()
    }
}

fn kind_of(kind: FileType) -> FileKind {
    match (kind.is_file(), kind.is_dir()) {
        (true, _) => FileKind::File,
        (_, true) => FileKind::Folder,
        _ => FileKind::Special,
    }
}

/// Makes a symbolic link whose text is the way from its own folder to `target`.
pub fn link(target: &Path, link: &Path) -> io::Result<()> {
    os::symlink(&files::relative(target, link.parent().unwrap_or(link)), link)
}

/// Waits until no other process holds this folder. The lock ends with the file, or with the process however that ends.
/// Some network disks cannot lock a folder; there the work goes ahead unguarded.
pub fn lock(folder: &Path) -> Option<File> {
    os::open_to_lock(folder).ok().filter(|file| file.lock().is_ok())
}

impl Files for Disk {
    fn kind(&self, path: &Path) -> FileKind {
        fs::metadata(self.spelled(path)).map_or(FileKind::Missing, |metadata| kind_of(metadata.file_type()))
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<Entry>> {
        let mut entries = Vec::new();
        for entry in fs::read_dir(self.spelled(folder))? {
            let entry = entry?;
            let own_kind = entry.file_type()?;
            let is_link = own_kind.is_symlink();
            let kind = if is_link { self.kind(&entry.path()) } else { kind_of(own_kind) };
            entries.push(match entry.file_name().into_string() {
                Ok(name) => Entry { name, kind, is_link },
                // No manifest can spell such a name, and no path made from this one would open it.
                Err(name) => Entry { name: name.to_string_lossy().into_owned(), kind: FileKind::Missing, is_link },
            });
        }
        entries.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        Ok(entries)
    }

    fn read(&self, path: &Path, limit: u64) -> io::Result<Vec<u8>> {
        let path = &*self.spelled(path);
        // Opening a pipe would block.
        let metadata = fs::metadata(path)?;
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        if metadata.len() > limit {
            return Err(io::Error::new(
                io::ErrorKind::FileTooLarge,
                format!("this file is larger than the limit of {} MiB", limit >> 20),
            ));
        }
        let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
        File::open(path)?.take(limit).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    fn resolve(&self, path: &Path) -> io::Result<PathBuf> {
        dunce::canonicalize(self.spelled(path))
    }

    fn link_target(&self, path: &Path) -> Option<PathBuf> {
        fs::read_link(self.spelled(path)).ok()
    }

    fn is_executable(&self, path: &Path) -> bool {
        fs::metadata(self.spelled(path)).is_ok_and(|metadata| os::is_executable(&metadata))
    }

    fn is_tracked(&self, path: &Path) -> bool {
        let list = || self.ignores.first().and_then(|ignores| git::tracked(&ignores.root).ok()).unwrap_or_default();
        self.tracked.get_or_init(list).contains(path)
    }

    fn is_filtered(&self, path: &Path) -> bool {
        super::gitignore::is_filtered(&self.spelled(path))
    }

    fn is_ignored(&self, path: &Path) -> bool {
        // A pipeline may keep the cache inside the checkout.
        let is_fetched = self
            .cache
            .get_or_init(super::cache::folder)
            .as_ref()
            .is_some_and(|cache| packages::holder(cache, path).is_some());
        !is_fetched
            && self
                .ignores
                .iter()
                .find(|ignores| path.starts_with(&ignores.root))
                .is_some_and(|ignores| ignores.cover(&self.spelled(path)))
    }
}
