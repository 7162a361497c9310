//! A project's recipes and library, ready to be checked and assembled.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Estate;
use super::dependencies::Links;
use super::placement::Shared;
use crate::base::diagnostic::Code;
use crate::base::exclusions;
use crate::base::source::Place;
use crate::project::recipe::{FOLDER, backend::Location};

use crate::base::diagnostic::Diagnostic;
use crate::check::{self, Checked, Checker, Options};
use crate::config::Loader;
use crate::project::library::Library;
use crate::project::recipe::backend::StateUser;
use crate::project::recipe::{Catalog, Recipe};

pub struct Workspace<'a> {
    pub loader: &'a Loader,
    pub catalog: Catalog<'a>,
    pub checker: Checker<'a>,
    /// Every recipe, in name order.
    roster: OnceLock<Vec<Recipe<'a>>>,
    pub(super) state_users: OnceLock<FxHashMap<Location, Vec<StateUser>>>,
    pub(super) estate: OnceLock<Estate>,
    pub(super) shared: OnceLock<Shared>,
}

/// The recipes that a command is about.
pub struct Selection<'a> {
    pub recipes: Vec<Recipe<'a>>,
    /// For each name that is no recipe.
    pub diagnostics: Vec<Diagnostic>,
}

impl<'a> Workspace<'a> {
    pub fn new(loader: &'a Loader, root: &Path) -> Self {
        Self {
            loader,
            catalog: Catalog::new(loader, root),
            checker: Checker::new(loader),
            roster: OnceLock::new(),
            state_users: OnceLock::new(),
            estate: OnceLock::new(),
            shared: OnceLock::new(),
        }
    }

    pub fn library(&self) -> &Library<'a> {
        &self.catalog.library
    }

    /// Made on this thread alone, since the threads of the pool may all be waiting for it.
    pub fn roster(&self) -> &[Recipe<'a>] {
        self.roster.get_or_init(|| {
            let mut all: Vec<Recipe> = self.catalog.each().collect();
            all.sort_by(|a, b| a.name.cmp(&b.name));
            all
        })
    }

    /// A recipe's place in the roster.
    pub fn position(&self, name: &str) -> Option<usize> {
        self.roster().binary_search_by(|recipe| recipe.name.as_str().cmp(name)).ok()
    }

    fn named(&self, typed: &str) -> Result<Vec<Recipe<'a>>, Diagnostic> {
        if !typed.contains('*') {
            return self.catalog.find(typed).map(|recipe| vec![recipe]);
        }
        let pattern = self.catalog.plain_name(typed);
        let found: Vec<Recipe> =
            self.roster().iter().filter(|it| exclusions::matches(&pattern, &it.name)).cloned().collect();
        if found.is_empty() {
            let error =
                Diagnostic::error(Code::UnknownRecipe, Place::path(FOLDER), format!("no recipe matches `{pattern}`"));
            return Err(error.help("`assemble list` shows the recipes"));
        }
        Ok(found)
    }

    /// With no names, every recipe and variant. In a name, `*` matches anything.
    pub fn select(&self, names: &[String]) -> Selection<'a> {
        let mut selection = Selection {
            recipes: if names.is_empty() { self.catalog.all() } else { Vec::new() },
            diagnostics: Vec::new(),
        };
        let mut seen = BTreeSet::new();
        for name in names {
            match self.named(name) {
                Ok(found) => selection.recipes.extend(found.into_iter().filter(|it| seen.insert(it.name.clone()))),
                Err(diagnostic) => selection.diagnostics.push(diagnostic),
            }
        }
        selection
    }

    pub fn check<'r>(&self, recipe: &'r Recipe<'a>, options: &Options) -> Checked<'r, 'a> {
        let links = Links { workspace: self, reader: recipe, options };
        let mut checked =
            super::recipe::recipe(&self.checker, self.catalog.library_of(recipe), recipe, options, &links);
        links.complete(&mut checked);
        self.check_placement(&mut checked);
        checked.diagnostics.extend(self.catalog.collision(recipe));
        checked.diagnostics.extend(self.shared_folder(recipe).or_else(|| self.shared_state(recipe, options)));
        super::secret_lines::hide(&mut checked);
        checked
    }

    /// The recipes whose blueprints a recipe calls as child modules, at any depth.
    pub fn called_by<'s>(&'s self, checked: &'s Checked) -> impl Iterator<Item = &'s Recipe<'a>> {
        let (children, project) = (&checked.in_place.children, self.library().project());
        let all = if children.is_empty() { &[] } else { self.roster() };
        all.iter().filter(move |recipe| recipe.is_placed() && children.contains(&recipe.folder_in(project)))
    }

    /// Checks recipes on all cores. `keep` takes what is wanted of each, in the recipes' order.
    pub fn check_each<'r, T: Send>(
        &self,
        recipes: &'r [Recipe<'a>],
        options: &Options,
        keep: impl Fn(Checked<'r, 'a>) -> T + Sync,
    ) -> Vec<T> {
        recipes.par_iter().map(|recipe| keep(self.check(recipe, options))).collect()
    }

    /// The faults of what no recipe reaches. `used` has the folders that the recipes do reach.
    pub fn check_leftovers(&self, recipes: &[Recipe], used: &BTreeSet<PathBuf>, options: &Options) -> Vec<Diagnostic> {
        let library = self.library();
        let unused = library.names().par_iter().filter(|name| !used.contains(&library.root().join(name)));
        let engines = check::Engines::of(recipes);
        let in_modules = unused.flat_map_iter(|name| self.check_unused(name, engines, options));
        in_modules.chain(self.catalog.fragment_faults()).collect()
    }
}
