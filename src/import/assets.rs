//! The templates, scripts and other files that come along with the code.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::draft::{Content, Draft};
use super::layout::Layout;
use super::notes::{Notes, Topic};
use super::origin::{Origin, file_name, is_private, is_terraform};
use super::placement::Placement;
use crate::base::diagnostic::listed;
use crate::base::files::{self, FileKind, Files};
use crate::config::Role;

pub struct Assets<'a> {
    origin: &'a Origin,
    /// The files that resources create. They may hold secrets, and are no input.
    pub written: BTreeSet<PathBuf>,
    /// The real file for each path in the project.
    copies: BTreeMap<PathBuf, PathBuf>,
    walked: BTreeSet<PathBuf>,
}

impl<'a> Assets<'a> {
    pub fn new(origin: &'a Origin) -> Self {
        Self { origin, written: BTreeSet::new(), copies: BTreeMap::new(), walked: BTreeSet::new() }
    }

    /// Copies what code names, if it is there, or says why it must not be.
    pub fn named(&mut self, from: &Path, to: &Path, notes: &mut Notes) -> Result<(), String> {
        let (real, kind) = (self.origin.real(from), self.origin.kind(from));
        if kind == FileKind::Missing || self.written.contains(&real) {
            return Ok(());
        }
        let name = self.origin.name(&real);
        if name.ends_with(".tfstate") {
            return Err(format!(
                "this reads the state `{name}`; give it the absolute path of that state in the new project"
            ));
        }
        if let Some(why) = self.refusal(&real) {
            return Err(format!("`{name}` {why}, so it was not copied; take its path or content from a variable"));
        }
        match kind {
            FileKind::Folder => self.folder(from, to, notes),
            _ => self.file(real, to),
        }
        Ok(())
    }

    fn refusal(&self, real: &Path) -> Option<&'static str> {
        match self.origin.kind(real) {
            FileKind::Missing => Some("is a dangling link"),
            FileKind::Special => Some("is not a regular file"),
            _ if !self.origin.holds(real) => Some("lies outside the imported tree"),
            _ if is_private(&file_name(real)) => Some("may hold secrets"),
            _ if self.origin.disk().is_filtered(real) => Some("goes through a git filter"),
            _ => self.origin.is_ignored(real).then_some("is ignored by git"),
        }
    }

    fn file(&mut self, real: PathBuf, to: &Path) {
        if Role::of(&file_name(to)).is_none() && !to.starts_with("..") {
            self.copies.insert(to.to_path_buf(), real);
        }
    }

    /// Copies what a folder holds besides Terraform, with the subfolders that are not modules.
    pub fn folder(&mut self, from: &Path, to: &Path, notes: &mut Notes) {
        self.walk(from, to, false, &mut Vec::new(), notes);
    }

    /// The same, with the subfolders that are modules too.
    pub fn library(&mut self, from: &Path, to: &Path, notes: &mut Notes) {
        self.walked.clear();
        self.walk(from, to, true, &mut Vec::new(), notes);
    }

    fn walk(&mut self, from: &Path, to: &Path, enters_modules: bool, open: &mut Vec<PathBuf>, notes: &mut Notes) {
        let from = self.origin.real(from);
        if open.iter().any(|outer| outer.starts_with(&from)) || !self.walked.insert(to.to_path_buf()) {
            return;
        }
        let entries = self.origin.list(&from).unwrap_or_else(|error| {
            notes.add(
                Topic::Attention,
                self.origin.name(&from),
                format!("cannot be listed, so it was not copied: {error}"),
            );
            Vec::new()
        });
        open.push(from.clone());
        for entry in
            entries.iter().filter(|entry| !is_terraform(entry) && !is_litter(&entry.name) && !is_private(&entry.name))
        {
            let (path, to) = (from.join(&entry.name), to.join(&entry.name));
            let real = self.origin.real(&path);
            let is_environment = matches!(&*entry.name, ".env" | ".envrc");
            match (self.refusal(&real).or(is_environment.then_some("may hold secrets")), entry.kind) {
                _ if self.written.contains(&real) => {}
                (Some(why), _) => {
                    let text = format!("it {why}, so it was not copied with its folder, which code may read");
                    notes.add(Topic::Attention, self.origin.name(&path), text);
                }
                (None, FileKind::Folder) if !enters_modules && self.origin.holds_terraform(&real) => {}
                (None, FileKind::Folder) => self.walk(&real, &to, enters_modules, open, notes),
                (None, _) => self.file(real, &to),
            }
        }
        open.pop();
    }

    /// Adds the copies to the draft, and says what stays behind in the roots.
    pub fn finish(self, layout: &Layout, placement: &Placement, draft: &mut Draft, notes: &mut Notes) -> Result<()> {
        let copied: BTreeSet<&Path> =
            self.copies.values().chain(placement.children.keys()).flat_map(|real| real.ancestors()).collect();
        for root in &layout.roots {
            let mut left = self.origin.entries(&root.folder);
            left.retain(|entry| {
                let real = self.origin.real(&root.folder.join(&entry.name));
                let is_elsewhere = is_terraform(entry)
                    || is_private(&entry.name)
                    || self.origin.holds_terraform(&real)
                    || draft.is_made_of(&real)
                    || self.origin.entries(&real).iter().any(|inner| draft.is_made_of(&real.join(&inner.name)))
                    || layout.roots.iter().any(|other| other.folder.starts_with(&real));
                !is_elsewhere && !files::is_hidden(&entry.name) && !copied.contains(&*real)
            });
            if !left.is_empty() {
                let text = format!("no code was seen to read {}", listed(left.iter().map(|entry| &entry.name)));
                notes.add(Topic::LeftBehind, self.origin.name(&root.folder), text);
            }
        }
        self.copies.iter().try_for_each(|(to, real)| draft.add(to, Content::Copy(real.clone())))
    }
}

fn is_litter(name: &str) -> bool {
    name.starts_with(".terraform") || matches!(name, ".git" | ".gitignore" | ".DS_Store")
}
