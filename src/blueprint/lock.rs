//! `.assemble.lock`: which files of a blueprint's folder are ours, and what we wrote into them.
//!
//! Each line is a SHA-256 hash, two spaces and a path, as `sha256sum` prints them.
//! While a build is under way a path has two lines, the old hash and the new,
//! so that an interrupted build leaves nothing that looks edited by hand.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use sha2::{Digest, Sha256};

use super::Blueprint;

pub const NAME: &str = ".assemble.lock";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Lock(BTreeMap<String, BTreeSet<String>>);

fn hash(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Whether a lock may claim this path: nothing outside the folder, and nothing of the engine's.
fn can_be_ours(path: &str) -> bool {
    let is_engines = |name: &str| name.starts_with(".terraform") || name.contains(".tfstate");
    let first = path.split('/').next().unwrap_or_default();
    path.split('/').all(|name| !matches!(name, "" | "." | "..")) && !is_engines(first) && path != NAME
}

impl Lock {
    pub fn of(blueprint: &Blueprint) -> Self {
        Self(blueprint.files.iter().map(|(path, file)| (path.clone(), BTreeSet::from([hash(&file.bytes)]))).collect())
    }

    /// Passes over any other line, so that a merge conflict leaves both sides' files known.
    pub fn parse(text: &str) -> Self {
        let mut lock = Self::default();
        for (hash, path) in text.trim_start_matches('\u{feff}').lines().filter_map(|line| line.split_once("  ")) {
            if hash.len() == 64 && can_be_ours(path) {
                lock.0.entry(path.to_owned()).or_default().insert(hash.to_owned());
            }
        }
        lock
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub fn lists(&self, path: &str) -> bool {
        self.0.contains_key(path)
    }

    /// Whether these are bytes that we wrote, perhaps since checked out with CRLF line ends.
    pub fn vouches_for(&self, path: &str, bytes: &[u8]) -> bool {
        self.0.get(path).is_some_and(|hashes| {
            hashes.contains(&hash(bytes))
                || str::from_utf8(bytes).is_ok_and(|text| hashes.contains(&hash(text.replace("\r\n", "\n").as_bytes())))
        })
    }

    pub fn merged(&self, other: &Self) -> Self {
        let mut merged = self.clone();
        for (path, hashes) in &other.0 {
            merged.0.entry(path.clone()).or_default().extend(hashes.iter().cloned());
        }
        merged
    }
}

impl fmt::Display for Lock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|(path, hashes)| hashes.iter().try_for_each(|hash| writeln!(f, "{hash}  {path}")))
    }
}
