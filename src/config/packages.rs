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

/// Where a library with this content lies.
pub fn library(cache: &Path, name: &str, hash: &str) -> PathBuf {
    cache.join(LIBRARIES).join(format!("{name}@{}", &hash[..hash.len().min(24)]))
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

/// A digest of the names and bytes of all files below a folder. It is stored in `libraries.lock`, and must never change.
pub fn content_hash(disk: &dyn Files, top: &Path) -> io::Result<String> {
    let (mut lines, mut pending) = (Vec::new(), vec![top.to_path_buf()]);
    while let Some(folder) = pending.pop() {
        for entry in disk.list(&folder)? {
            let path = folder.join(&entry.name);
            match entry.kind {
                FileKind::Folder if !entry.is_link => pending.push(path),
                FileKind::File if !entry.is_link => {
                    lines.push(format!("{}\0{}\n", files::relative(&path, top), digest(&disk.read(&path, u64::MAX)?)));
                }
                _ => return Err(io::Error::other("a library in the cache holds only files and folders")),
            }
        }
    }
    lines.sort();
    Ok(digest(lines.concat().as_bytes()))
}
