//! The files of a git commit, at the paths that they have in the working tree.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Component, Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result};

use super::git;
use crate::base::files::{Entry, FileKind, Files};
use crate::base::overlay::NoFiles;

const MAX_LINKS: usize = 40;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    File,
    Program,
    Link,
    Folder,
    Submodule,
}

/// What git does not keep is taken from the disk: ignored files, submodules, and all outside the repository.
pub struct Commit {
    top: PathBuf,
    entries: BTreeMap<PathBuf, (Mode, String)>,
    reader: Mutex<(Child, BufReader<ChildStdout>)>,
    disk: Arc<dyn Files>,
    /// These count as ignored too.
    private: Vec<PathBuf>,
}

impl Commit {
    pub fn open(folder: &Path, reference: &str, disk: Arc<dyn Files>, private: Vec<PathBuf>) -> Result<Self> {
        let id = git::commit(folder, reference, "--against")?;
        Self::of(git::top(folder), &id, &|arguments| git::command(folder, arguments), disk, private)
    }

    /// A commit that was fetched into a repository of its own, where the disk has nothing to add.
    pub fn fetched(repository: &Path, id: &str) -> Result<Self> {
        Self::of(repository, id, &|arguments| git::apart(repository, arguments), Arc::new(NoFiles), Vec::new())
    }

    fn of(
        top: &Path,
        id: &str,
        git: &dyn Fn(&[&str]) -> Command,
        disk: Arc<dyn Files>,
        private: Vec<PathBuf>,
    ) -> Result<Self> {
        let (top, listing) = (top.to_path_buf(), ["ls-tree", "-r", "-t", "-z", "--full-tree", id]);
        let mut entries = BTreeMap::from([(top.clone(), (Mode::Folder, String::new()))]);
        for line in git::finish(git(&listing), &listing)?.split(|byte| *byte == 0) {
            let line = String::from_utf8_lossy(line);
            let Some((about, name)) = line.split_once('\t') else { continue };
            let mode = match about.split(' ').next() {
                Some("040000") => Mode::Folder,
                Some("100755") => Mode::Program,
                Some("120000") => Mode::Link,
                Some("160000") => Mode::Submodule,
                _ => Mode::File,
            };
            entries.insert(top.join(name), (mode, about.rsplit(' ').next().unwrap_or_default().to_owned()));
        }
        let mut command = git(&["cat-file", "--batch"]);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().context("cannot run `git`")?;
        let output = BufReader::new(child.stdout.take().context("cannot read from `git`")?);
        Ok(Self { top, entries, reader: Mutex::new((child, output)), disk, private })
    }

    fn blob(&self, id: &str) -> io::Result<Vec<u8>> {
        let (child, output) = &mut *self.reader.lock().unwrap_or_else(PoisonError::into_inner);
        child.stdin.as_ref().ok_or(io::ErrorKind::BrokenPipe)?.write_all(format!("{id}\n").as_bytes())?;
        let mut head = String::new();
        output.read_line(&mut head)?;
        let size = head.split_whitespace().nth(2).and_then(|size| size.parse::<usize>().ok());
        let mut bytes = vec![0; size.ok_or_else(|| io::Error::other("git lacks this file's content"))? + 1];
        output.read_exact(&mut bytes)?;
        bytes.pop();
        Ok(bytes)
    }

    /// The path with the commit's links followed.
    fn real(&self, path: &Path) -> io::Result<PathBuf> {
        let mut path = path.to_path_buf();
        'again: for _ in 0..MAX_LINKS {
            let (mut done, mut rest) = (PathBuf::new(), path.components());
            while let Some(part) = rest.next() {
                if part == Component::ParentDir {
                    _ = done.pop()
                } else {
                    done.push(part)
                }
                if let Some((Mode::Link, id)) = self.entries.get(&done) {
                    done.pop();
                    path = done.join(&*String::from_utf8_lossy(&self.blob(id)?)).join(rest.as_path());
                    continue 'again;
                }
            }
            return Ok(done);
        }
        Err(io::Error::other("too many links"))
    }

    fn is_on_disk(&self, real: &Path) -> bool {
        let nearest = real.ancestors().find_map(|part| Some((part, self.entries.get(part)?.0)));
        match nearest {
            _ if !real.starts_with(&self.top) => true,
            Some((_, Mode::Submodule)) => true,
            Some((part, _)) if part == real => false,
            _ => self.private.iter().any(|own| real.starts_with(own)) || self.disk.is_ignored(real),
        }
    }
}

impl Files for Commit {
    fn kind(&self, path: &Path) -> FileKind {
        match self.real(path).as_ref().map(|real| (real, self.entries.get(real))) {
            Ok((real, _)) if self.is_on_disk(real) => self.disk.kind(real),
            Ok((_, Some((Mode::Folder, _)))) => FileKind::Folder,
            Ok((_, Some(_))) => FileKind::File,
            _ => FileKind::Missing,
        }
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<Entry>> {
        let real = self.real(folder)?;
        if self.is_on_disk(&real) {
            return self.disk.list(&real);
        }
        self.entries.get(&real).filter(|(mode, _)| *mode == Mode::Folder).ok_or(io::ErrorKind::NotFound)?;
        let below = self.entries.range(real.clone()..).take_while(|(path, _)| path.starts_with(&real));
        let own = below.filter(|(path, _)| path.parent() == Some(&real)).map(|(path, (mode, _))| Entry {
            name: path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            kind: self.kind(path),
            is_link: *mode == Mode::Link,
        });
        let is_extra = |entry: &Entry| {
            !self.entries.contains_key(&real.join(&entry.name)) && self.is_on_disk(&real.join(&entry.name))
        };
        let mut all: Vec<Entry> =
            own.chain(self.disk.list(&real).unwrap_or_default().into_iter().filter(is_extra)).collect();
        all.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(all)
    }

    fn read(&self, path: &Path, limit: u64) -> io::Result<Vec<u8>> {
        let real = self.real(path)?;
        match self.entries.get(&real) {
            // A filter stores something other than the file, such as its cipher text.
            _ if self.is_on_disk(&real) || self.disk.is_filtered(&real) => self.disk.read(&real, limit),
            Some((Mode::Folder, _)) => Err(io::ErrorKind::IsADirectory.into()),
            Some((_, id)) => {
                Some(self.blob(id)?).filter(|it| it.len() as u64 <= limit).ok_or(io::ErrorKind::FileTooLarge.into())
            }
            None => Err(io::ErrorKind::NotFound.into()),
        }
    }

    fn resolve(&self, path: &Path) -> io::Result<PathBuf> {
        match self.real(path)? {
            real if self.is_on_disk(&real) => self.disk.resolve(&real),
            real => self.entries.contains_key(&real).then_some(real).ok_or(io::ErrorKind::NotFound.into()),
        }
    }

    fn is_executable(&self, path: &Path) -> bool {
        self.real(path).is_ok_and(|real| self.entries.get(&real).is_some_and(|(mode, _)| *mode == Mode::Program))
    }

    fn is_ignored(&self, path: &Path) -> bool {
        !self.entries.contains_key(path) && self.disk.is_ignored(path)
    }
}

impl Drop for Commit {
    fn drop(&mut self) {
        _ = self.reader.get_mut().unwrap_or_else(PoisonError::into_inner).0.wait();
    }
}
