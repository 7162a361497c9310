//! Recipes: the manifests under `recipes/`, with includes and variants resolved.

pub mod backend;
mod catalog;
mod fields;
mod folder;
mod includes;
pub mod libraries;
mod manifest;
mod placement;
mod resolve;
mod step;
mod variant;
mod vocabulary;

pub use catalog::Catalog;
pub use folder::claims;
pub use placement::Placement;
pub use step::{Action, Step, duration};
pub use vocabulary::Vocabulary;

use std::path::{Path, PathBuf};

use crate::base::diagnostic::{Diagnostic, StageName, listed};
use crate::base::source::{Place, Span};
use crate::base::{Engine, files, spelling};
use crate::config::File;
use crate::syntax::{Block, Expr};

pub const FOLDER: &str = "recipes";
/// Starts every name that compiling a recipe adds to a blueprint.
pub const RESERVED_PREFIX: &str = "assemble_";

/// What one blueprint is made from: a manifest, or one variant of it.
#[derive(Clone, Debug)]
pub struct Recipe<'a> {
    /// `azure/singlemongolbed`, or `azure/singlemongolbed@mongo7` for a variant.
    pub name: String,
    pub file: &'a File,
    /// The paths of the manifests that it includes at any depth, or would if they were there.
    pub includes: Vec<PathBuf>,
    pub description: Option<String>,
    pub engine: Engine,
    pub defaults: Vec<Setting<'a>>,
    pub placement: Placement<'a>,
    /// The folder that it names for its blueprint, from the project's root. That root itself is `.`.
    pub own_folder: Option<Mention>,
    pub libraries: Vec<libraries::Pinned>,
    /// It takes a module from a library that cannot be had, so nothing else can be said of its code.
    pub lacks_library: bool,
    pub dependencies: Vec<Dependency<'a>>,
    pub stages: Vec<Stage<'a>>,
    pub diagnostics: Vec<Diagnostic>,
    /// The entries of `add` and `replace` that found their stage or module here.
    pub met: Vec<Place>,
    /// For each inherited one that did not: the error, unless another recipe meets it.
    pub unmet: Vec<Diagnostic>,
    /// A part could not be read, so stages or modules may be missing.
    pub incomplete: bool,
}

/// Another recipe, whose outputs this one reads or whose state must come first.
#[derive(Clone, Debug)]
pub struct Dependency<'a> {
    pub name: &'a str,
    /// As it is written, perhaps with no environment. `None` when that is at fault.
    pub producer: Option<Mention>,
    pub file: &'a File,
    pub block: &'a Block,
}

/// `recipe.name`, `recipe.base` or `recipe.environment`. The last is empty when the name has no `@`.
pub fn name_part<'n>(name: &'n str, part: &str) -> Option<&'n str> {
    let (base, environment) = name.split_once('@').unwrap_or((name, ""));
    [("name", name), ("base", base), ("environment", environment)]
        .into_iter()
        .find(|(own, _)| *own == part)
        .map(|it| it.1)
}

impl Recipe<'_> {
    /// Its manifest's name.
    pub fn base(&self) -> &str {
        self.name.split('@').next().unwrap_or_default()
    }

    /// Its blueprint's folder, from the project's root.
    pub fn folder(&self) -> String {
        let usual = || format!("{}/{}", super::layout::BLUEPRINTS, self.name);
        self.own_folder.as_ref().map_or_else(usual, |folder| folder.name.clone())
    }

    /// The same, below `project`.
    pub fn folder_in(&self, project: &Path) -> PathBuf {
        files::join(project, self.folder())
    }

    /// Whether its blueprint lies in a folder that it shares with the user.
    pub fn is_placed(&self) -> bool {
        self.own_folder.is_some()
    }

    pub fn is_child_module(&self) -> bool {
        self.placement.child_module.is_some()
    }

    pub fn workspace(&self) -> Option<&str> {
        self.placement.workspace.as_ref().map(|workspace| &*workspace.name)
    }

    pub fn is_protected(&self) -> bool {
        self.placement.protect == Some(true)
    }

    /// The index of the stage that a user names, or a message that says why there is none.
    pub fn stage_index(&self, name: &str) -> Result<usize, String> {
        let names = || self.stages.iter().map(|stage| stage.name);
        names().position(|own| own == name).ok_or_else(|| {
            let hint = spelling::hint(name, names()).unwrap_or_else(|| format!("its stages are {}", listed(names())));
            format!("`{}` has no stage `{name}`; {hint}", self.name)
        })
    }

    pub fn stage_name(&self, stage: usize) -> Option<StageName> {
        self.stages.get(stage).map(|stage| StageName { recipe: self.name.clone(), stage: stage.name.to_owned() })
    }
}

#[derive(Clone, Debug)]
pub struct Stage<'a> {
    pub name: &'a str,
    pub place: Place,
    pub modules: Vec<Mention>,
    pub inputs: Vec<Setting<'a>>,
    pub steps: Vec<Step<'a>>,
}

/// A name or a path in a manifest.
#[derive(Clone, Debug)]
pub struct Mention {
    pub name: String,
    pub place: Place,
}

/// One `name = value` of `defaults`, `inputs` or `replace`.
#[derive(Clone, Copy, Debug)]
pub struct Setting<'a> {
    pub name: &'a str,
    pub name_span: Span,
    pub value: &'a Expr,
    pub file: &'a File,
    /// It was written for other recipes too, so this one need not have a use for it.
    pub inherited: bool,
}

impl Setting<'_> {
    pub fn place(&self) -> Place {
        self.file.place(self.name_span)
    }
}

/// Whether a stage, step or variant may have this name, which becomes part of a file's name or of an address.
pub fn is_plain_name(name: &str) -> bool {
    crate::syntax::is_identifier(&format!("_{name}")) && !name.starts_with('-') && (1..=100).contains(&name.len())
}
