//! Files held in memory, laid over others.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::files::{Entry, FileKind, Files};

#[derive(Clone)]
pub struct Overlay {
    below: Arc<dyn Files>,
    /// By [`Self::identity`].
    contents: BTreeMap<PathBuf, Arc<[u8]>>,
    are_drafts: bool,
}

impl Overlay {
    pub fn new(below: Arc<dyn Files>) -> Self {
        Self { below, contents: BTreeMap::new(), are_drafts: false }
    }

    /// The files that it holds are parsed as half-typed text.
    pub fn of_drafts(self) -> Self {
        Self { are_drafts: true, ..self }
    }

    /// With new content for some files, which need not exist below.
    pub fn with(mut self, contents: impl IntoIterator<Item = (PathBuf, Vec<u8>)>) -> Self {
        for (path, bytes) in contents {
            self.contents.insert(self.identity(&path), bytes.into());
        }
        self
    }

    pub fn below(&self) -> &dyn Files {
        &*self.below
    }

    /// The files that it holds, each with its content.
    pub fn contents(&self) -> impl Iterator<Item = (&Path, &[u8])> {
        self.contents.iter().map(|(path, bytes)| (path.as_path(), &**bytes))
    }

    /// The same path for every name that leads to one file.
    pub fn identity(&self, path: &Path) -> PathBuf {
        self.below.resolve(path).unwrap_or_else(|_| path.to_path_buf())
    }

    /// The files that it holds at or below a path.
    fn inside<'o>(&'o self, path: &'o Path) -> impl Iterator<Item = &'o Path> {
        self.contents
            .range(path.to_path_buf()..)
            .map(|(file, _)| file.as_path())
            .take_while(move |file| file.starts_with(path))
    }
}

impl Files for Overlay {
    fn kind(&self, path: &Path) -> FileKind {
        match self.inside(path).next() {
            Some(file) if file == path => FileKind::File,
            Some(_) => FileKind::Folder,
            None => self.below.kind(path),
        }
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<Entry>> {
        let own = self.inside(folder).filter_map(|file| file.strip_prefix(folder).ok()?.iter().next()?.to_str());
        let own: Vec<Entry> = own
            .map(|name| Entry { name: name.to_owned(), kind: self.kind(&folder.join(name)), is_link: false })
            .collect();
        let mut entries =
            self.below.list(folder).or_else(|error| if own.is_empty() { Err(error) } else { Ok(Vec::new()) })?;
        entries.extend(own);
        entries.sort_by(|a, b| a.name.cmp(&b.name));
        entries.dedup_by(|second, first| second.name == first.name);
        Ok(entries)
    }

    fn read(&self, path: &Path, limit: u64) -> io::Result<Vec<u8>> {
        self.contents.get(&self.identity(path)).map_or_else(|| self.below.read(path, limit), |bytes| Ok(bytes.to_vec()))
    }

    fn resolve(&self, path: &Path) -> io::Result<PathBuf> {
        self.below.resolve(path).or_else(|error| self.inside(path).next().map(|_| path.to_path_buf()).ok_or(error))
    }

    fn link_target(&self, path: &Path) -> Option<PathBuf> {
        self.below.link_target(path)
    }

    fn is_executable(&self, path: &Path) -> bool {
        self.below.is_executable(path)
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

    fn is_draft(&self, path: &Path) -> bool {
        self.are_drafts && self.contents.contains_key(&self.identity(path))
    }
}

/// An empty disk, below an overlay that is to be all there is.
pub struct NoFiles;

impl Files for NoFiles {
    fn kind(&self, _: &Path) -> FileKind {
        FileKind::Missing
    }

    fn list(&self, _: &Path) -> io::Result<Vec<Entry>> {
        Err(io::ErrorKind::NotFound.into())
    }

    fn read(&self, _: &Path, _: u64) -> io::Result<Vec<u8>> {
        Err(io::ErrorKind::NotFound.into())
    }

    fn resolve(&self, _: &Path) -> io::Result<PathBuf> {
        Err(io::ErrorKind::NotFound.into())
    }

    fn is_executable(&self, _: &Path) -> bool {
        false
    }

    fn is_ignored(&self, _: &Path) -> bool {
        false
    }
}
