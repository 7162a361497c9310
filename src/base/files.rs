//! The only way in which the checker and the generator see a disk.

use std::io;
use std::path::{Component, Path, PathBuf};

/// What a path leads to, after following links.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    File,
    Folder,
    /// A pipe, socket or device, which is never opened.
    Special,
    /// Nothing, a dangling link or a link loop.
    Missing,
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub name: String,
    pub kind: FileKind,
    pub is_link: bool,
}

/// Read access to files. All paths are absolute.
pub trait Files: Send + Sync {
    fn kind(&self, path: &Path) -> FileKind;
    /// The entries of a folder, sorted by name.
    fn list(&self, folder: &Path) -> io::Result<Vec<Entry>>;
    /// Reads a regular file. One larger than `limit` fails with [`io::ErrorKind::FileTooLarge`].
    fn read(&self, path: &Path, limit: u64) -> io::Result<Vec<u8>>;
    /// The path with every link resolved.
    fn resolve(&self, path: &Path) -> io::Result<PathBuf>;
    /// What a link says, even one that leads nowhere.
    fn link_target(&self, _path: &Path) -> Option<PathBuf> {
        None
    }
    fn is_executable(&self, path: &Path) -> bool;
    /// Whether git's ignore rules cover the path.
    fn is_ignored(&self, path: &Path) -> bool;
    /// Whether git tracks the file, as it may one that its ignore rules cover. This may have to run git.
    fn is_tracked(&self, _path: &Path) -> bool {
        false
    }
    /// Whether git passes the file through a filter, as git-crypt has it do.
    fn is_filtered(&self, _path: &Path) -> bool {
        false
    }
    /// See [`Source::is_draft`](super::source::Source::is_draft).
    fn is_draft(&self, _path: &Path) -> bool {
        false
    }
}

impl dyn Files + '_ {
    /// Whether a file stays out of every commit.
    pub fn is_left_out(&self, path: &Path) -> bool {
        self.is_ignored(path) && !self.is_tracked(path)
    }
}

/// Joins two paths and folds `.` and `..` by name alone, as the engines do.
pub fn join(base: &Path, path: impl AsRef<Path>) -> PathBuf {
    let mut joined = base.to_path_buf();
    for component in path.as_ref().components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if joined.file_name().is_some() || joined.has_root() => {
                joined.pop();
            }
            other => joined.push(other),
        }
    }
    joined
}

/// `path` as seen from `base`, with forward slashes; `.` when they are the same.
pub fn relative(path: &Path, base: &Path) -> String {
    let path = pathdiff::diff_paths(path, base).unwrap_or_else(|| path.to_path_buf());
    if path.as_os_str().is_empty() { ".".to_owned() } else { slashed(&path) }
}

/// A path with forward slashes, as HCL and git spell it on every system.
pub fn slashed(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// Names that the engines pass over: dot files and what editors leave behind.
pub fn is_hidden(name: &str) -> bool {
    name.starts_with('.') || name.ends_with('~') || (name.starts_with('#') && name.ends_with('#'))
}

/// Every visible folder at or below `top`, with its entries, in name order.
///
/// A link to a folder is followed only when `follow` accepts where it leads,
/// and then once, so that no loop or alias lists a folder twice.
pub fn folders(
    files: &dyn Files,
    top: &Path,
    follow: &dyn Fn(&Path) -> bool,
) -> Vec<(PathBuf, io::Result<Vec<Entry>>)> {
    let real_top = files.resolve(top).unwrap_or_else(|_| top.to_path_buf());
    let mut seen = std::collections::BTreeSet::new();
    let mut found = Vec::new();
    // Links wait until the real folders are done, so that a folder keeps its own name.
    let mut links = std::collections::VecDeque::new();
    let mut pending = vec![(top.to_path_buf(), real_top.clone())];
    while let Some((folder, real)) = pending.pop().or_else(|| links.pop_front()) {
        if !seen.insert(real.clone()) {
            continue;
        }
        let entries = files.list(&folder);
        for entry in entries.iter().flatten() {
            if entry.kind != FileKind::Folder || is_hidden(&entry.name) {
                continue;
            }
            let path = folder.join(&entry.name);
            if !entry.is_link {
                pending.push((path, real.join(&entry.name)));
            } else if let Ok(target) = files.resolve(&path)
                && !real_top.starts_with(&target)
                && !real.starts_with(&target)
                && follow(&target)
            {
                links.push_back((path, target));
            }
        }
        found.push((folder, entries));
    }
    found.sort_by(|a, b| a.0.cmp(&b.0));
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn join_folds_dots_by_name() {
        assert_eq!(join(Path::new("/a/b"), "./../c/"), Path::new("/a/c"));
        assert_eq!(join(Path::new("/a"), "../../../c"), Path::new("/c"));
        assert_eq!(join(Path::new("a"), "../../c"), Path::new("../c"));
        assert_eq!(join(Path::new("/a"), "/etc/x"), Path::new("/etc/x"));
    }
}
