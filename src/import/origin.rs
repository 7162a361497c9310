//! The tree that is imported, read as if the links that a Windows checkout turned into text were links still.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use crate::base::files::{self, Entry, FileKind, Files};
use crate::config::Role;
use crate::sys::Disk;

/// As many links as Linux follows on the way to one file.
const MAX_HOPS: usize = 40;
const MAX_TARGET: u64 = 1024;

#[derive(Clone)]
pub struct Origin {
    pub root: PathBuf,
    disk: Arc<Disk>,
    text_links: Arc<Mutex<BTreeSet<PathBuf>>>,
    reads: Arc<Mutex<BTreeSet<PathBuf>>>,
}

impl Origin {
    /// `root` must be a real path.
    pub fn new(root: PathBuf) -> Self {
        Self { disk: Arc::new(Disk::in_project(&root)), root, text_links: Arc::default(), reads: Arc::default() }
    }

    /// A path as the summary shows it.
    pub fn name(&self, path: &Path) -> String {
        files::relative(path, &self.root)
    }

    pub fn holds(&self, real: &Path) -> bool {
        real.starts_with(&self.root)
    }

    pub fn exists(&self, path: &Path) -> bool {
        self.kind(path) != FileKind::Missing
    }

    /// The same tree, with git's rules as any other command heeds them.
    pub fn disk(&self) -> &dyn Files {
        &*self.disk
    }

    /// Why the content of a file must not be copied into one that is committed.
    pub fn why_private(&self, path: &Path) -> Option<&'static str> {
        let ways = [path.to_path_buf(), self.real(path)];
        if ways.iter().any(|path| self.disk().is_left_out(path)) {
            return Some("git ignores it");
        }
        ways.iter().any(|path| self.disk.is_filtered(path)).then_some("it goes through a git filter, such as git-crypt")
    }

    /// Whether every clone has this file, as plain text.
    pub fn is_committed(&self, path: &Path) -> bool {
        self.disk.is_tracked(path) && self.disk.is_tracked(&self.real(path)) && self.why_private(path).is_none()
    }

    /// The real paths of the files that are read during some work.
    pub fn read_during(&self, work: impl FnOnce()) -> BTreeSet<PathBuf> {
        let take = || std::mem::take(&mut *self.reads.lock().unwrap_or_else(PoisonError::into_inner));
        take();
        work();
        take()
    }

    /// A folder's entries; none when it cannot be listed.
    pub fn entries(&self, folder: &Path) -> Vec<Entry> {
        self.list(folder).unwrap_or_default()
    }

    pub fn holds_terraform(&self, folder: &Path) -> bool {
        self.entries(folder).iter().any(is_terraform)
    }

    /// The text files that have been taken for links so far.
    pub fn text_links(&self) -> BTreeSet<PathBuf> {
        self.text_links.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// What a link says, if this is one.
    pub fn target(&self, path: &Path) -> Option<PathBuf> {
        let metadata = fs::symlink_metadata(path).ok()?;
        if metadata.is_symlink() {
            return fs::read_link(path).ok();
        }
        if !metadata.is_file() || metadata.len() > MAX_TARGET || !self.holds(path) {
            return None;
        }
        let target = self.target_in_text(path, &fs::read_to_string(path).ok()?)?;
        self.text_links.lock().unwrap_or_else(PoisonError::into_inner).insert(path.to_path_buf());
        Some(target)
    }

    fn target_in_text(&self, path: &Path, text: &str) -> Option<PathBuf> {
        let line = text.trim_end_matches(['\r', '\n']).replace('\\', "/");
        if line.is_empty() || line.starts_with("//") || line.contains(|c: char| c.is_control() || "{}=\"#*".contains(c))
        {
            return None;
        }
        let (target, name) = (PathBuf::from(&line), path.file_name()?.to_str()?);
        let is_alike = target.extension() == path.extension();
        let is_link = if Role::of(name).is_some() || is_values(name) {
            // No valid file of these kinds is a lone path, so it is a link even when it leads nowhere.
            is_alike || line.starts_with("../")
        } else {
            // Any other file may hold a path on purpose. Git writes a link with no line end.
            let whole = files::join(path.parent()?, &target);
            let fits = match self.disk.kind(&whole) {
                FileKind::File => is_alike && (line.contains('/') || path.extension().is_some()),
                FileKind::Folder => path.extension().is_none() && !path.starts_with(&whole),
                _ => false,
            };
            fits && line.len() == text.len() && target.is_relative() && whole != path
        };
        is_link.then_some(target)
    }

    /// The path with every link followed. For a dangling link, that is where its file would be.
    pub fn real(&self, path: &Path) -> PathBuf {
        let words = |path: &Path| path.iter().rev().map(OsString::from).collect::<Vec<_>>();
        let (mut real, mut pending) = match path.strip_prefix(&self.root) {
            Ok(inside) => (self.root.clone(), words(inside)),
            Err(_) => (PathBuf::new(), words(path)),
        };
        let mut hops = 0;
        while let Some(word) = pending.pop() {
            real = files::join(&real, word);
            if let Some(target) = self.target(&real).filter(|_| hops < MAX_HOPS) {
                hops += 1;
                real.pop();
                pending.extend(words(&target));
            }
        }
        real
    }
}

pub fn is_terraform(entry: &Entry) -> bool {
    entry.kind != FileKind::Folder && Role::of(&entry.name).is_some()
}

pub fn is_values(name: &str) -> bool {
    name.strip_suffix(".json").unwrap_or(name).ends_with(".tfvars")
}

/// Whether a file of this name holds values, state or a plan, and so must stay out of the library.
pub fn is_private(name: &str) -> bool {
    let is_template = [".tpl", ".tftpl", ".tmpl"].iter().any(|ending| name.ends_with(ending));
    (!is_template && [".tfvars", ".tfstate", "tfplan", ".tfbackend"].iter().any(|part| name.contains(part)))
        || name.ends_with(".plan")
        || matches!(name, "plan.out" | "crash.log")
}

pub fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

impl Files for Origin {
    fn kind(&self, path: &Path) -> FileKind {
        let real = self.real(path);
        if self.target(&real).is_some() { FileKind::Missing } else { self.disk.kind(&real) }
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<Entry>> {
        let folder = self.real(folder);
        let mut entries = self.disk.list(&folder)?;
        for entry in entries.iter_mut().filter(|entry| entry.is_link || entry.kind == FileKind::File) {
            let path = folder.join(&entry.name);
            if self.target(&path).is_some() {
                (entry.is_link, entry.kind) = (true, self.kind(&path));
            }
        }
        Ok(entries)
    }

    fn read(&self, path: &Path, limit: u64) -> io::Result<Vec<u8>> {
        let real = self.real(path);
        self.reads.lock().unwrap_or_else(PoisonError::into_inner).insert(real.clone());
        self.disk.read(&real, limit)
    }

    fn resolve(&self, path: &Path) -> io::Result<PathBuf> {
        if self.exists(path) { Ok(self.real(path)) } else { Err(io::ErrorKind::NotFound.into()) }
    }

    fn is_executable(&self, path: &Path) -> bool {
        self.disk.is_executable(&self.real(path))
    }

    fn is_ignored(&self, path: &Path) -> bool {
        self.disk().is_left_out(&self.real(path))
    }

    fn link_target(&self, path: &Path) -> Option<PathBuf> {
        self.target(path)
    }
}
