//! The disk as it was last seen. Each answer is kept, so an edit reads no file, and a look tells what has changed.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, SystemTime};

use rustc_hash::FxHashMap;

use crate::base::files::{self, Entry, FileKind, Files};
use crate::base::source::MAX_FILE_SIZE;
use crate::sys::{Disk, os};

/// A file that is younger than this may change again and keep its time, as clocks on disks are coarse.
const CLOCK_STEP: Duration = Duration::from_secs(2);

/// Stands for the hidden files that came or went in a folder.
pub const HIDDEN: &str = ".*";

type Answer<T> = OnceLock<Result<T, (io::ErrorKind, String)>>;

/// What was asked about one path.
#[derive(Default)]
struct Known {
    /// `None` when it cannot vouch for the answers.
    stamp: Mutex<Option<Stamp>>,
    kind: OnceLock<FileKind>,
    entries: Answer<Vec<Entry>>,
    bytes: Answer<Vec<u8>>,
    real: Answer<PathBuf>,
    is_ignored: OnceLock<bool>,
    is_filtered: OnceLock<bool>,
    is_tracked: OnceLock<bool>,
}

/// The size, the time and the other marks of what is at a path, if anything is.
type Stamp = Option<(u64, SystemTime, [i64; 3])>;

fn stamp(path: &Path) -> Option<Stamp> {
    let Ok(metadata) = path.metadata() else { return Some(None) };
    let time = metadata.modified().ok().filter(|time| time.elapsed().is_ok_and(|age| age > CLOCK_STEP))?;
    Some(Some((metadata.len(), time, os::change_marks(&metadata))))
}

pub enum Changes {
    /// Only the contents of these files differ, or hidden files came or went.
    Contents(Vec<PathBuf>),
    /// Anything may differ.
    Layout,
}

pub struct Snapshot {
    root: PathBuf,
    is_project: bool,
    disk: Disk,
    known: Mutex<FxHashMap<std::ffi::OsString, Arc<Known>>>,
}

fn disk(root: &Path, is_project: bool) -> Disk {
    if is_project { Disk::in_project(root) } else { Disk::around(&[root.to_path_buf()]) }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn ask<T: Clone>(answer: &Answer<T>, disk: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    let answer = answer.get_or_init(|| disk().map_err(|error| (error.kind(), error.to_string())));
    answer.clone().map_err(|(kind, message)| io::Error::new(kind, message))
}

impl Snapshot {
    pub fn new(root: &Path, is_project: bool) -> Self {
        Self { root: root.to_path_buf(), is_project, disk: disk(root, is_project), known: Mutex::default() }
    }

    fn known(&self, path: &Path) -> Arc<Known> {
        let found = lock(&self.known).get(path.as_os_str()).cloned();
        found.unwrap_or_else(|| {
            let new = Arc::new(Known { stamp: Mutex::new(stamp(path)), ..Known::default() });
            Arc::clone(lock(&self.known).entry(path.into()).or_insert(new))
        })
    }

    /// Holds every answer against the disk. After [`Changes::Layout`] this snapshot is of no further use.
    pub fn refresh(&self) -> Changes {
        let all: Vec<_> = lock(&self.known).iter().map(|(path, it)| (PathBuf::from(path), Arc::clone(it))).collect();
        // A new disk reads git's rules anew.
        let (disk, mut changed) = (disk(&self.root, self.is_project), Vec::new());
        for (path, known) in all {
            if known.is_ignored.get().is_some_and(|was| *was != disk.is_ignored(&path))
                || known.is_filtered.get().is_some_and(|was| *was != disk.is_filtered(&path))
                || known.is_tracked.get().is_some_and(|was| *was != disk.is_tracked(&path))
            {
                return Changes::Layout;
            }
            let now = stamp(&path);
            if std::mem::replace(&mut *lock(&known.stamp), now) == now && now.is_some() {
                continue;
            }
            // Editors and tools keep making hidden files, which only `fileset` sees.
            let names = |entries: &[Entry], is_hidden: bool| -> Vec<(String, FileKind, bool)> {
                let entries = entries.iter().filter(|entry| files::is_hidden(&entry.name) == is_hidden);
                entries.map(|entry| (entry.name.clone(), entry.kind, entry.is_link)).collect()
            };
            let lists = known.entries.get().map(|was| [was.clone().ok(), disk.list(&path).ok()]);
            let differs = |is_hidden| {
                let named = |list: &Option<Vec<Entry>>| list.as_deref().map(|list| names(list, is_hidden));
                lists.as_ref().is_some_and(|[was, is]| named(was) != named(is))
            };
            let bytes = known.bytes.get().map(|was| (was.as_ref().ok(), disk.read(&path, MAX_FILE_SIZE).ok()));
            if differs(false)
                || known.kind.get().is_some_and(|was| *was != disk.kind(&path))
                || known.real.get().is_some_and(|was| was.as_ref().ok() != disk.resolve(&path).ok().as_ref())
                || bytes.as_ref().is_some_and(|(was, is)| was.is_some() != is.is_some())
            {
                return Changes::Layout;
            }
            let has_other_bytes = bytes.as_ref().is_some_and(|(was, is)| *was != is.as_ref());
            if has_other_bytes || differs(true) {
                let [_, entries] = lists.unwrap_or_default();
                let renewed = Known {
                    stamp: Mutex::new(now),
                    kind: known.kind.clone(),
                    entries: entries.map(|it| Ok(it).into()).unwrap_or_default(),
                    bytes: bytes.and_then(|(_, is)| is).map(|it| Ok(it).into()).unwrap_or_default(),
                    real: known.real.clone(),
                    is_ignored: known.is_ignored.clone(),
                    is_filtered: known.is_filtered.clone(),
                    is_tracked: known.is_tracked.clone(),
                };
                lock(&self.known).insert(path.clone().into(), Arc::new(renewed));
                changed.push(if has_other_bytes { path } else { path.join(HIDDEN) });
            }
        }
        Changes::Contents(changed)
    }
}

impl Files for Snapshot {
    fn kind(&self, path: &Path) -> FileKind {
        *self.known(path).kind.get_or_init(|| self.disk.kind(path))
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<Entry>> {
        ask(&self.known(folder).entries, || self.disk.list(folder))
    }

    fn read(&self, path: &Path, limit: u64) -> io::Result<Vec<u8>> {
        let kept = ask(&self.known(path).bytes, || self.disk.read(path, MAX_FILE_SIZE))?;
        if kept.len() as u64 > limit { self.disk.read(path, limit) } else { Ok(kept) }
    }

    fn resolve(&self, path: &Path) -> io::Result<PathBuf> {
        ask(&self.known(path).real, || self.disk.resolve(path))
    }

    fn link_target(&self, path: &Path) -> Option<PathBuf> {
        self.disk.link_target(path)
    }

    fn is_executable(&self, path: &Path) -> bool {
        self.disk.is_executable(path)
    }

    fn is_ignored(&self, path: &Path) -> bool {
        *self.known(path).is_ignored.get_or_init(|| self.disk.is_ignored(path))
    }

    fn is_tracked(&self, path: &Path) -> bool {
        *self.known(path).is_tracked.get_or_init(|| self.disk.is_tracked(path))
    }

    fn is_filtered(&self, path: &Path) -> bool {
        *self.known(path).is_filtered.get_or_init(|| self.disk.is_filtered(path))
    }
}
