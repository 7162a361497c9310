//! Files as they would be after some have been moved.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::files::{Entry, FileKind, Files};

pub struct Moved {
    pub below: Arc<dyn Files>,
    /// Files and folders, from and to. None lies inside another.
    pub moves: Vec<(PathBuf, PathBuf)>,
}

impl Moved {
    /// Where it is now. `None` for what would be gone.
    fn source(&self, path: &Path) -> Option<PathBuf> {
        let back =
            self.moves.iter().find_map(|(from, to)| Some(from.iter().chain(path.strip_prefix(to).ok()?).collect()));
        back.or_else(|| self.moves.iter().all(|(from, _)| !path.starts_with(from)).then(|| path.to_path_buf()))
    }

    fn found(&self, path: &Path) -> io::Result<PathBuf> {
        self.source(path).ok_or_else(|| io::ErrorKind::NotFound.into())
    }

    /// The names in a folder that lead to something moved.
    fn arrivals<'m>(&'m self, folder: &'m Path) -> impl Iterator<Item = &'m str> {
        self.moves.iter().filter_map(move |(_, to)| to.strip_prefix(folder).ok()?.iter().next()?.to_str())
    }
}

impl Files for Moved {
    fn kind(&self, path: &Path) -> FileKind {
        match self.arrivals(path).next() {
            Some(_) => FileKind::Folder,
            None => self.source(path).map_or(FileKind::Missing, |path| self.below.kind(&path)),
        }
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<Entry>> {
        let entry = |name: &str| Entry { name: name.to_owned(), kind: self.kind(&folder.join(name)), is_link: false };
        let mut entries: Vec<Entry> = self.arrivals(folder).map(entry).collect();
        match self.found(folder).and_then(|source| self.below.list(&source)) {
            Ok(own) => entries.extend(own.into_iter().filter(|it| self.source(&folder.join(&it.name)).is_some())),
            Err(error) if entries.is_empty() => return Err(error),
            Err(_) => {}
        }
        entries.sort_by(|a, b| a.name.cmp(&b.name));
        entries.dedup_by(|second, first| second.name == first.name);
        Ok(entries)
    }

    fn read(&self, path: &Path, limit: u64) -> io::Result<Vec<u8>> {
        self.below.read(&self.found(path)?, limit)
    }

    fn resolve(&self, path: &Path) -> io::Result<PathBuf> {
        let is_new = self.found(path)? != path || self.arrivals(path).next().is_some();
        self.below.resolve(path).or_else(|error| if is_new { Ok(path.to_path_buf()) } else { Err(error) })
    }

    fn link_target(&self, path: &Path) -> Option<PathBuf> {
        self.below.link_target(&self.source(path)?)
    }

    fn is_executable(&self, path: &Path) -> bool {
        self.source(path).is_some_and(|path| self.below.is_executable(&path))
    }

    fn is_ignored(&self, path: &Path) -> bool {
        self.below.is_ignored(path)
    }

    fn is_tracked(&self, path: &Path) -> bool {
        self.below.is_tracked(path)
    }

    fn is_filtered(&self, path: &Path) -> bool {
        self.below.is_filtered(path)
    }
}
