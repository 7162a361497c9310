//! The generator: a checked recipe in, a sorted tree of files in memory out.

mod bindings;
mod fragments;
mod layout;
pub mod lock;
mod moves;
mod names;
mod origins;
mod parts;
pub mod placement;
mod rewrite;
mod settings;
pub mod steps;

use std::collections::{BTreeMap, BTreeSet};

pub use layout::comment;

use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::source::Place;
use crate::base::unicode::composed;
use crate::check::Checked;
use crate::config::{Loader, Role};
use crate::project::library;
use layout::{Layout, Slot};
pub use names::copy as copy_name;
use rewrite::Rewriter;

pub const FOLDER: &str = crate::project::layout::BLUEPRINTS;

/// The largest file that is copied. Git hosts refuse larger ones.
const MAX_COPY_SIZE: u64 = 100 * 1024 * 1024;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Generated {
    pub bytes: Vec<u8>,
    pub executable: bool,
    /// The index of the first stage that needs it; `None` for the settings, which all need.
    pub stage: Option<usize>,
}

/// A root module, by paths with forward slashes.
#[derive(Clone, Debug, Default)]
pub struct Blueprint {
    pub files: BTreeMap<String, Generated>,
    /// The names of the Terraform files that the user keeps beside these.
    pub own_files: BTreeSet<String>,
    /// For each file that is not a plain copy.
    origins: BTreeMap<String, Vec<origins::Paragraph>>,
}

/// Where a generated root module keeps its state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    /// In the recipe's backend, or else under the project's `state/`.
    OfRecipe,
    /// Nowhere in particular: there is no backend, so it cannot touch the recipe's state.
    Detached,
}

impl Blueprint {
    /// The recipe must have passed its check.
    pub fn generate(checked: &Checked, loader: &Loader, state: State) -> Result<Self, Diagnostic> {
        ensure_none_is_ignored(checked, loader)?;
        let rewriter = Rewriter::new(checked, loader)?;
        let mut layout = Layout::new(checked);
        steps::records(checked, &rewriter, &mut layout);
        fragments::place(checked, &rewriter, &mut layout)?;
        placement::compile(checked, &mut layout)?;
        bindings::compile(checked, &rewriter, &mut layout)?;
        settings::overrides(checked, &rewriter, state, &mut layout)?;
        let mut blueprint = layout.finish(settings::files(checked, &rewriter, state))?;
        blueprint.own_files.extend(checked.own_files().iter().map(|file| file.name.clone()));
        for (path, stage) in &checked.copies {
            let bytes = loader.files().read(path, MAX_COPY_SIZE).map_err(|error| loader.failure(path, &error))?;
            let executable = loader.files().is_executable(path);
            let name = names::copy(&loader.name(path));
            match blueprint.files.get_mut(&name) {
                // Code and disk may spell the accents of one file's name in two ways.
                Some(same) if !name.is_ascii() && same.bytes == bytes => same.stage = same.stage.min(Some(*stage)),
                _ => blueprint.add(name, Generated { bytes, executable, stage: Some(*stage) })?,
            }
        }
        // `files` stands in for `library` only on paths that stay inside it. One that comes in by name needs that name.
        let way_in = format!("../{}/", library::FOLDER);
        let has_way_in = |(path, file): (&String, &Generated)| {
            let mut code = str::from_utf8(&file.bytes)
                .unwrap_or_default()
                .lines()
                .filter(|line| !line.trim_start().starts_with('#'));
            path.rsplit('/').next().and_then(Role::of).is_some() && code.any(|line| line.contains(&way_in))
        };
        if !checked.copies.is_empty() && blueprint.files.iter().any(has_way_in) {
            let copied: BTreeSet<_> =
                checked.copies.keys().map(|path| composed(&loader.name(path)).into_owned()).collect();
            for name in copied.into_iter().filter(|name| names::copy(name) != *name && library::split(name).is_none()) {
                let copy = blueprint.files[&names::copy(&name)].clone();
                blueprint.add(name, copy)?;
            }
        }
        // `path.module` must lead to a folder, and git keeps no empty one.
        for (folder, stage) in rewriter.module_folders() {
            let inside = format!("{folder}/");
            if !blueprint.files.range(inside.clone()..).next().is_some_and(|(path, _)| path.starts_with(&inside)) {
                blueprint.add(format!("{inside}.gitkeep"), Generated::text(String::new(), Slot::Stage(*stage)))?;
            }
        }
        Ok(blueprint)
    }

    /// With copies of the user's own Terraform files, for an engine that runs in another folder.
    pub fn with_own_files(mut self, checked: &Checked, loader: &Loader) -> Result<Self, Diagnostic> {
        for file in checked.own_files() {
            let path = file.folder.join(&file.name);
            let bytes = loader.files().read(&path, MAX_COPY_SIZE).map_err(|error| loader.failure(&path, &error))?;
            let lines = 0..file.source().text.lines().count();
            self.origins.insert(file.name.clone(), vec![(lines, origins::Origin::file(file))]);
            self.add(file.name.clone(), Generated { bytes, executable: false, stage: Some(0) })?;
        }
        self.own_files.clear();
        Ok(self)
    }

    /// The root module that is applied at a stage: the settings, and the stages up to that one.
    pub fn through(mut self, stage: usize) -> Self {
        self.files.retain(|_, file| file.stage <= Some(stage));
        self
    }

    fn add(&mut self, path: String, file: Generated) -> Result<(), Diagnostic> {
        match self.files.insert(path.clone(), file) {
            None => Ok(()),
            Some(_) => Err(Diagnostic::error(
                Code::NameCollision,
                Place::path(path),
                "two files would be generated under this one name",
            )
            .help("rename one of the modules or files that it is named after")),
        }
    }
}

/// A Terraform file that git ignores, as it often does `override.tf`, may hold a secret, and its text would be committed.
/// Leaving it out would change what the module means. A module that is ignored as a whole is someone else's code.
fn ensure_none_is_ignored(checked: &Checked, loader: &Loader) -> Result<(), Diagnostic> {
    let mut files = checked.modules().flat_map(|member| &member.folder.files);
    match files.find(|file| {
        loader.files().is_left_out(&file.folder.join(&file.name)) && !loader.files().is_ignored(&file.folder)
    }) {
        None => Ok(()),
        Some(file) => {
            let message = "git ignores this file, so its text is not copied into the blueprint";
            let help = "move it out of the module, or commit it and let a `!` rule in `.gitignore` say so";
            Err(Diagnostic::error(Code::IgnoredFile, Place::path(&file.source().name), message).help(help))
        }
    }
}

impl Generated {
    fn text(text: String, slot: Slot) -> Self {
        let stage = match slot {
            Slot::Settings => None,
            Slot::Stage(stage) => Some(stage),
        };
        Self { bytes: text.into_bytes(), executable: false, stage }
    }
}
