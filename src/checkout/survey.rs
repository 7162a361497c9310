//! Compares a blueprint with its folder, before anything is written.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use walkdir::WalkDir;

use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::source::Place;
use crate::blueprint::lock::{self, Lock};
use crate::blueprint::{Blueprint, Generated};
use crate::config::Role;
use crate::sys::os::is_executable;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    Create,
    Update,
    Remove,
}

/// What it takes to make a folder hold a blueprint.
pub struct Survey {
    pub folder: PathBuf,
    /// The folder as reports call it.
    pub name: String,
    pub blueprint: Blueprint,
    /// By path within the folder. The lock file is not among them.
    pub changes: Vec<(String, Change)>,
    /// Why it must not be written.
    pub diagnostics: Vec<Diagnostic>,
    pub(super) old_lock: Lock,
    pub(super) new_lock: Lock,
    pub lock: LockState,
    /// The lock has CRLF line ends, as in a checkout that converts all text.
    pub(super) is_converted: bool,
}

/// How the lock file in the folder compares with the one that a build writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LockState {
    Current,
    /// It says the same, in an earlier format.
    OtherForm,
    /// Missing, out of date or damaged.
    Stale,
}

/// What lies at a path, with no link followed.
enum Found {
    Nothing,
    File {
        bytes: Vec<u8>,
        executable: bool,
    },
    Folder,
    /// A link, a pipe or the like.
    Other,
}

fn look(path: &Path) -> Result<Found> {
    let read = || -> io::Result<Found> {
        let metadata = fs::symlink_metadata(path)?;
        Ok(match (metadata.is_file(), metadata.is_dir()) {
            (true, _) => Found::File { bytes: fs::read(path)?, executable: is_executable(&metadata) },
            (_, true) => Found::Folder,
            _ => Found::Other,
        })
    };
    match read() {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(Found::Nothing),
        found => found.with_context(|| format!("cannot read `{}`", path.display())),
    }
}

impl Survey {
    /// No link may lie between `base` and anything in `folder`. With `force`, files that were edited by hand may go.
    pub fn of(base: &Path, folder: PathBuf, name: String, blueprint: Blueprint, force: bool) -> Result<Self> {
        let new_lock = Lock::of(&blueprint);
        let mut survey = Self {
            folder,
            name,
            blueprint,
            changes: Vec::new(),
            diagnostics: Vec::new(),
            old_lock: Lock::default(),
            new_lock,
            lock: LockState::Stale,
            is_converted: false,
        };
        if survey.folder.ancestors().take_while(|folder| *folder != base).any(Path::is_symlink) {
            let diagnostic = Diagnostic::error(
                Code::OutsideProject,
                Place::path(&survey.name),
                "the way to this folder goes through a link, so nothing is written there",
            );
            survey.diagnostics.push(
                diagnostic.help(
                    "a blueprint names its state by a relative path, and must lie in real folders of the project",
                ),
            );
            return Ok(survey);
        }
        if let Found::File { bytes, .. } = look(&survey.folder.join(lock::NAME))? {
            survey.old_lock = Lock::parse(&String::from_utf8_lossy(&bytes));
            survey.is_converted = bytes.ends_with(b"\r\n");
            if lock::with_lf(&bytes) == survey.new_lock.to_string().as_bytes() {
                survey.lock = LockState::Current;
            } else if survey.old_lock.describes(&survey.blueprint) {
                survey.lock = LockState::OtherForm;
            }
        }
        let paths: BTreeSet<String> =
            survey.old_lock.paths().chain(survey.new_lock.paths()).map(str::to_owned).collect();
        let folders: BTreeSet<&str> =
            paths.iter().flat_map(|path| path.match_indices('/').map(|(end, _)| &path[..end])).collect();
        for folder in folders {
            let is_blocked = fs::symlink_metadata(survey.folder.join(folder)).is_ok_and(|found| !found.is_dir());
            if is_blocked && !survey.is_ours_to_remove(folder) && !survey.blueprint.files.contains_key(folder)
                || survey.folder.join(folder).is_symlink()
            {
                survey.refuse(Code::ForeignFile, folder, "this stands where a generated folder goes", "move it away");
            }
        }
        if survey.diagnostics.is_empty() {
            for path in &paths {
                survey.compare(path, force)?;
            }
            survey.find_strays(&paths);
        }
        Ok(survey)
    }

    pub fn is_current(&self) -> bool {
        self.changes.is_empty() && self.lock == LockState::Current
    }

    pub fn has_damaged_lock(&self) -> bool {
        self.old_lock.is_damaged
    }

    pub fn count(&self, change: Change) -> usize {
        self.changes.iter().filter(|(_, own)| *own == change).count()
    }

    fn refuse(&mut self, code: Code, path: &str, message: &str, help: &str) {
        self.diagnostics
            .push(Diagnostic::error(code, Place::path(format!("{}/{path}", self.name)), message).help(help));
    }

    fn is_ours_to_remove(&self, path: &str) -> bool {
        self.old_lock.lists(path) && !self.new_lock.lists(path)
    }

    /// Whether a folder holds nothing but generated files that are about to go.
    fn will_be_empty(&self, path: &str) -> bool {
        WalkDir::new(self.folder.join(path)).into_iter().all(|entry| {
            entry.is_ok_and(|entry| {
                entry.file_type().is_dir()
                    || self.is_ours_to_remove(&crate::base::files::relative(entry.path(), &self.folder))
            })
        })
    }

    fn compare(&mut self, path: &str, force: bool) -> Result<()> {
        let wanted: Option<&Generated> = self.blueprint.files.get(path);
        let change = if wanted.is_some() { Change::Update } else { Change::Remove };
        let change = match (look(&self.folder.join(path))?, wanted) {
            (Found::Nothing | Found::Folder, None) => return Ok(()),
            (Found::Nothing, Some(_)) => Change::Create,
            (Found::Folder, Some(_)) if self.will_be_empty(path) => Change::Create,
            (Found::File { bytes, executable }, Some(wanted)) if bytes == wanted.bytes => {
                if executable == wanted.executable {
                    return Ok(());
                }
                change
            }
            (Found::File { bytes, .. }, _) if self.old_lock.vouches_for(path, &bytes) => change,
            (Found::File { .. } | Found::Other, _) if self.old_lock.lists(path) => {
                if !force {
                    let help =
                        "make the change in the library or the recipe, then build with `--force` to discard it here";
                    self.refuse(Code::EditedFile, path, "this generated file has been edited by hand", help);
                }
                change
            }
            _ if self.blueprint.own_files.contains(path) => {
                let message = "this file of your own has the name of a generated one";
                self.refuse(Code::ForeignFile, path, message, "rename it, or the stage that it is named like");
                return Ok(());
            }
            _ => {
                let message = format!("this stands where a generated file goes, and `{}` does not list it", lock::NAME);
                self.refuse(
                    Code::ForeignFile,
                    path,
                    &message,
                    "move it away; not even `--force` replaces what was not generated",
                );
                return Ok(());
            }
        };
        self.changes.push((path.to_owned(), change));
        Ok(())
    }

    /// Terraform files that are not ours, in the folders from which an engine loads ours.
    fn find_strays(&mut self, known: &BTreeSet<String>) {
        let split = |path: &str| path.rfind('/').map_or(0, |slash| slash + 1);
        let loaded: BTreeSet<String> = self
            .new_lock
            .paths()
            .filter(|path| Role::of(&path[split(path)..]).is_some())
            .map(|path| path[..split(path)].to_owned())
            .collect();
        for prefix in loaded {
            for entry in fs::read_dir(self.folder.join(&prefix)).into_iter().flatten().flatten() {
                let name = entry.file_name().to_string_lossy().into_owned();
                let path = format!("{prefix}{name}");
                if Role::of(&name).is_some()
                    && !known.contains(&path)
                    && !self.blueprint.own_files.contains(&path)
                    && !entry.file_type().is_ok_and(|kind| kind.is_dir())
                {
                    let message = "this Terraform file was not generated, and the engine would load it unchecked";
                    self.refuse(
                        Code::ForeignFile,
                        &path,
                        message,
                        "move it into a library module, and name that module in the recipe",
                    );
                }
            }
        }
    }
}
