//! `.assemble.lock`: which files of a blueprint's folder are ours, and what we wrote into them.
//!
//! It is laid out for git to merge. A file that is made of several modules has a hash for each part, and every hash
//! stands between two lines that do not change with it. While a build is under way a file is listed twice, as it
//! was and as it will be, so that an interrupted build leaves nothing that looks edited by hand.
//!
//! Format 1 has a line for each file: its hash, two spaces and its path. Every later release must still read it.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use sha2::{Digest, Sha256};

use super::Blueprint;
use super::names;
use super::parts::{self, Part};
use crate::base::conflict::sides;

pub const NAME: &str = crate::config::generated::LOCK;
const HEADER: &str = "assemble-lock 2";
const NOTICE: &str = "# Written by `assemble build`, which also mends it after a merge conflict.";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Lock {
    /// By path, each content that counts as generated.
    files: BTreeMap<String, BTreeSet<Content>>,
    /// It had conflict markers, or other lines that no build writes.
    pub is_damaged: bool,
}

/// The label and the hash of each part of a file. The first has no label.
type Content = Vec<(String, String)>;

pub fn hash(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Text with LF line ends. As for git, what holds a zero byte is no text.
pub fn with_lf(bytes: &[u8]) -> Cow<'_, [u8]> {
    if !bytes.contains(&b'\r') || bytes.contains(&0) {
        return bytes.into();
    }
    let is_kept = |at: &usize| !bytes[*at..].starts_with(b"\r\n");
    (0..bytes.len()).filter(is_kept).map(|at| bytes[at]).collect()
}

fn with_crlf(bytes: &[u8]) -> Vec<u8> {
    with_lf(bytes).split(|byte| *byte == b'\n').collect::<Vec<_>>().join(&b"\r\n"[..])
}

fn content(path: &str, bytes: &[u8]) -> Content {
    parts::of(path, &with_lf(bytes)).into_iter().map(|Part { label, bytes }| (label, hash(bytes))).collect()
}

/// Whether a lock may claim this path: nothing outside the folder, and nothing of the engine's.
fn can_be_ours(path: &str) -> bool {
    let is_engines = |name: &str| name.starts_with(".terraform") || name.contains(".tfstate");
    let first = path.split('/').next().unwrap_or_default();
    path.split('/').all(|name| !matches!(name, "" | "." | "..")) && !is_engines(first) && path != NAME
}

impl Lock {
    pub fn of(blueprint: &Blueprint) -> Self {
        let files = blueprint.files.iter().map(|(path, file)| (path.clone(), [content(path, &file.bytes)].into()));
        Self { files: files.collect(), is_damaged: false }
    }

    /// Reads either format. After a merge conflict, the files of both sides are known.
    pub fn parse(text: &str) -> Self {
        let text = text.trim_start_matches('\u{feff}');
        match sides(text) {
            Some([ours, theirs]) => Self { is_damaged: true, ..Self::read(&ours).merged(&Self::read(&theirs)) },
            None => Self::read(text),
        }
    }

    fn read(text: &str) -> Self {
        let is_hash = |word: &str| word.len() == 64 && word.bytes().all(|byte| byte.is_ascii_hexdigit());
        let (mut lock, mut label) = (Self::default(), "");
        let mut entries: Vec<(&str, Content)> = Vec::new();
        for line in text.lines().filter(|line| !line.is_empty() && !line.starts_with('#') && *line != HEADER) {
            match (line.split_once(' ').unwrap_or_default(), entries.last_mut()) {
                (("file", path), _) => {
                    label = "";
                    entries.push((path, Vec::new()));
                }
                (("part", name), _) => label = name,
                (("sha256", hash), Some((_, content))) if is_hash(hash) => content.push((label.into(), hash.into())),
                ((hash, rest), _) if is_hash(hash) && rest.starts_with(' ') => {
                    entries.push((&rest[1..], vec![(String::new(), hash.to_owned())]));
                }
                _ => lock.is_damaged = true,
            }
        }
        for (path, content) in entries {
            if can_be_ours(path) {
                lock.files.entry(path.to_owned()).or_default().insert(content);
            } else {
                lock.is_damaged = true;
            }
        }
        lock
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.files.keys().map(String::as_str)
    }

    pub fn lists(&self, path: &str) -> bool {
        self.files.contains_key(path)
    }

    /// Whether these are bytes that we wrote, whatever line ends a checkout has given them, or a merge conflict
    /// between two such.
    pub fn vouches_for(&self, path: &str, bytes: &[u8]) -> bool {
        let is_recorded = |bytes: &[u8]| {
            let Some(known) = self.files.get(path) else { return false };
            // Format 1 hashed the whole file, with the line ends that it had in the checkout of the build.
            let has_whole = |bytes: &[u8]| known.contains(&vec![(String::new(), hash(bytes))]);
            known.contains(&content(path, bytes))
                || has_whole(bytes)
                || has_whole(&with_lf(bytes))
                || has_whole(&with_crlf(bytes))
        };
        let sides = || sides(str::from_utf8(bytes).ok()?);
        is_recorded(bytes) || sides().is_some_and(|sides| sides.iter().all(|side| is_recorded(side.as_bytes())))
    }

    /// Whether this lock, in whichever format, lists the blueprint's files as they are and nothing else.
    pub fn describes(&self, blueprint: &Blueprint) -> bool {
        !self.is_damaged
            && self.files.len() == blueprint.files.len()
            && self.files.values().all(|contents| contents.len() == 1)
            && blueprint.files.iter().all(|(path, file)| self.vouches_for(path, &file.bytes))
    }

    pub fn merged(&self, other: &Self) -> Self {
        let mut merged = self.clone();
        for (path, contents) in &other.files {
            merged.files.entry(path.clone()).or_default().extend(contents.iter().cloned());
        }
        merged
    }

    /// Where each module's copies go, whether or not it has any.
    fn module_folders(&self) -> BTreeSet<String> {
        let labels = self.files.values().flatten().flatten().map(|(label, _)| label);
        let folders = labels.filter_map(|label| Some(parts::library_file(label)?.rsplit_once('/')?.0));
        folders.map(|folder| format!("{}/", names::copy(folder))).collect()
    }
}

impl fmt::Display for Lock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{HEADER}\n{NOTICE}\n")?;
        // A heading for each module keeps apart the files that two branches add to two modules.
        let mut folders = self.module_folders().into_iter().peekable();
        for (path, contents) in &self.files {
            while let Some(folder) = folders.next_if(|folder| folder <= path) {
                writeln!(f, "# {folder}\n")?;
            }
            for content in contents {
                writeln!(f, "file {path}")?;
                for (label, hash) in content {
                    if !label.is_empty() {
                        writeln!(f, "part {label}")?;
                    }
                    writeln!(f, "sha256 {hash}\n")?;
                }
            }
        }
        folders.try_for_each(|folder| writeln!(f, "# {folder}\n"))?;
        writeln!(f, "# end")
    }
}
