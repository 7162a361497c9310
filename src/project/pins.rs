//! `libraries.lock`: the commit and the content that each library's `ref` stands for.
//!
//! Each library has a block of its own, so branches that move or add versions of different libraries merge.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::Path;
use std::sync::Arc;

use crate::base::conflict;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::files::FileKind;
use crate::base::source::{Place, Source};
use crate::config::Loader;
use crate::syntax::{self, Block, Dialect, quote};

pub const LOCK: &str = "libraries.lock";

/// One version of a library, as manifests name it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Pin {
    pub name: String,
    pub reference: String,
    /// With no credentials.
    pub git: String,
    pub path: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Locked {
    pub commit: String,
    pub sha256: String,
}

#[derive(Clone, Default, PartialEq, Eq)]
pub struct Lock {
    pub entries: BTreeMap<Pin, Locked>,
    /// The two sides of a merge conflict have these at different commits. They are not among the entries.
    pub disputed: BTreeSet<Pin>,
    pub has_conflict: bool,
}

impl fmt::Display for Pin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` at `{}`", self.name, self.reference)
    }
}

impl Locked {
    pub fn short(&self) -> &str {
        &self.commit[..12]
    }
}

fn entry(library: &Block, version: &Block) -> Option<(Pin, Locked)> {
    let text = |key| version.body.value(key)?.as_str().map(str::to_owned);
    let digest = |key, lengths: &[usize]| {
        text(key).filter(|it| lengths.contains(&it.len()) && it.bytes().all(|byte| byte.is_ascii_hexdigit()))
    };
    let (name, reference) = (library.label(0).to_owned(), version.label(0).to_owned());
    Some((
        Pin { name, reference, git: text("git")?, path: text("path")? },
        Locked { commit: digest("commit", &[40, 64])?, sha256: digest("sha256", &[64])? },
    ))
}

impl Lock {
    /// An empty one when there is no file.
    pub fn read(loader: &Loader, project: &Path) -> Result<Self, Diagnostic> {
        let path = project.join(LOCK);
        if loader.files().kind(&path) == FileKind::Missing {
            Ok(Self::default())
        } else {
            Self::parse(loader.text(&path)?)
        }
    }

    pub fn parse(source: Source) -> Result<Self, Diagnostic> {
        let Some(sides) = conflict::sides(&source.text) else { return Self::of_one_side(source) };
        let [ours, theirs] = sides.map(|text| Self::of_one_side(Source::new(LOCK, text)));
        let (mut lock, theirs) = (Self { has_conflict: true, ..ours? }, theirs?);
        for (pin, locked) in theirs.entries {
            if *lock.entries.entry(pin.clone()).or_insert(locked.clone()) != locked {
                lock.entries.remove(&pin);
                lock.disputed.insert(pin);
            }
        }
        Ok(lock)
    }

    fn of_one_side(source: Source) -> Result<Self, Diagnostic> {
        let source = Arc::new(source);
        let parsed = syntax::parse(&source, Dialect::Current);
        let damaged = |place| {
            Diagnostic::error(Code::NotFetched, place, format!("`{LOCK}` is damaged"))
                .help("restore it with git, or pin every library anew with `assemble fetch --update`")
        };
        if let Some(fault) = parsed.diagnostics.iter().find(|it| it.is_error()) {
            return Err(damaged(fault.place.clone()));
        }
        let versions = parsed
            .body
            .blocks_of("library")
            .flat_map(|library| library.body.blocks.iter().map(move |it| (library, it)));
        let entries =
            versions.map(|(library, it)| entry(library, it).ok_or_else(|| damaged(Place::new(&source, it.header))));
        Ok(Self { entries: entries.collect::<Result<_, _>>()?, ..Self::default() })
    }
}

impl fmt::Display for Lock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "# Written by `assemble fetch`, which also mends it after a merge conflict. Commit it.")?;
        for versions in Vec::from_iter(&self.entries).chunk_by(|a, b| a.0.name == b.0.name) {
            writeln!(f, "\nlibrary {} {{", quote(&versions[0].0.name))?;
            for (Pin { reference, git, path, .. }, Locked { commit, sha256 }) in versions {
                writeln!(
                    f,
                    "  ref {} {{\n    git    = {}\n    path   = {}",
                    quote(reference),
                    quote(git),
                    quote(path)
                )?;
                writeln!(f, "    commit = \"{commit}\"\n    sha256 = \"{sha256}\"\n  }}")?;
            }
            writeln!(f, "}}")?;
        }
        Ok(())
    }
}
