//! Code that was downloaded into the cache: libraries, and the packages of remote child modules.
//!
//! Each lies in a folder `NAME@DIGEST`, and reports call a file of it `NAME:path`.

use std::io;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::base::files::{self, FileKind, Files};

pub const LIBRARIES: &str = "libraries";
pub const MODULES: &str = "modules";

pub fn digest(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Where a library lies. Only a download pairs a commit with a hash, so a lock that pairs them wrongly finds nothing.
pub fn library(cache: &Path, name: &str, commit: &str, hash: &str) -> PathBuf {
    cache.join(LIBRARIES).join(format!("{name}@{}", &digest(format!("{commit} {hash}").as_bytes())[..24]))
}

/// The file beside a library's folder that lists its executable files, as [`Content`] does.
pub fn executables_note(folder: &Path) -> PathBuf {
    folder.with_added_extension("executables")
}

/// The hash of a library in the cache, unless a file of it has lost or gained its executable bit.
pub fn cached_hash(disk: &dyn Files, folder: &Path) -> Option<String> {
    let (found, noted) = (content(disk, folder).ok()?, disk.read(&executables_note(folder), u64::MAX).ok()?);
    (noted == found.executables.as_bytes()).then_some(found.hash)
}

pub struct Content {
    /// A digest of the names and bytes of all files. It is stored in `libraries.lock`, and must never change.
    pub hash: String,
    /// Their names, a line each. They are no part of the hash, since Windows has none.
    pub executables: String,
}

/// The folder of the package that holds a path.
pub fn holder<'p>(cache: &Path, path: &'p Path) -> Option<&'p Path> {
    let depth = path.strip_prefix(cache).ok()?.iter().count().checked_sub(2)?;
    path.ancestors().nth(depth).filter(|it| [LIBRARIES, MODULES].iter().any(|kind| it.starts_with(cache.join(kind))))
}

/// What reports call a path in a package. Two versions of a library are never in one root, but those of a module may be.
pub fn name(package: &Path, path: &Path) -> String {
    let folder = package.file_name().unwrap_or_default().to_string_lossy();
    let is_library = package.parent().is_some_and(|kind| kind.ends_with(LIBRARIES));
    let label = folder.rsplit_once('@').filter(|_| is_library).map_or(&*folder, |(name, _)| name);
    format!("{label}:{}", Some(files::relative(path, package)).filter(|it| it != ".").unwrap_or_default())
}

pub fn content(disk: &dyn Files, top: &Path) -> io::Result<Content> {
    let (mut lines, mut executables, mut pending) = (Vec::new(), String::new(), vec![top.to_path_buf()]);
    while let Some(folder) = pending.pop() {
        for entry in disk.list(&folder)? {
            let path = folder.join(&entry.name);
            match entry.kind {
                FileKind::Folder if !entry.is_link => pending.push(path),
                FileKind::File if !entry.is_link => {
                    lines.push(format!("{}\0{}\n", files::relative(&path, top), digest(&disk.read(&path, u64::MAX)?)));
                    executables.extend(disk.is_executable(&path).then(|| files::relative(&path, top) + "\n"));
                }
                _ => return Err(io::Error::other("a library in the cache holds only files and folders")),
            }
        }
    }
    lines.sort();
    Ok(Content { hash: digest(lines.concat().as_bytes()), executables })
}
