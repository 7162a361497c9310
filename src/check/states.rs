//! Finds where each recipe keeps its state, so that no two share one.

use rustc_hash::FxHashMap;

use super::{Options, Workspace};
use crate::addr::{Address, Kind};
use crate::analysis::Location;
use crate::base::diagnostic::Diagnostic;
use crate::config::{Argument, Module, Use};
use crate::eval::root::{Defaults, Inputs};
use crate::project::recipe::Recipe;
use crate::project::recipe::backend::{Backend, StateUser};
use crate::project::values::{self, ValueFiles};
use crate::project::{committed, recipe::backend};

impl<'a> Workspace<'a> {
    /// A recipe's backend, evaluated with the values that a command with these options has.
    pub fn backend(&self, recipe: &Recipe<'a>, options: &Options, defaults: Defaults) -> Backend {
        self.backend_with(recipe, options, defaults, true)
    }

    /// Without `has_private`, only what is committed counts.
    pub(super) fn backend_with(
        &self,
        recipe: &Recipe<'a>,
        options: &Options,
        defaults: Defaults,
        has_private: bool,
    ) -> Backend {
        let (analyzer, project) = (&self.checker.analyzer, self.library().project());
        let engine = options.engine.unwrap_or(recipe.engine);
        let (completions, _) = committed::read(self.loader, project, &recipe.placement.backend_files);
        if recipe.placement.backend.is_none() {
            return Backend::of(recipe, &[], &|argument| values::literal(argument.expr, engine));
        }
        let mut module = super::recipe::module(recipe, &[], engine);
        let mut inputs = Inputs::default();
        // Most backends name nothing of the library, which then need not be read.
        if names_values(&module) || recipe.placement.is_backend_in_code {
            module = super::recipe::whole_module(&self.checker, self.catalog.library_of(recipe), recipe, engine);
            let files = ValueFiles::of_recipe(self.loader, project, recipe, &options.supplied);
            inputs = values::committed(recipe, &files, engine);
            if has_private {
                inputs = files.add_to(inputs, &module, &options.supplied);
            }
        }
        let working = recipe.folder_in(project);
        let location = Location::of_recipe(&working, project, recipe);
        let evaluate =
            |argument: Argument<'a>| analyzer.evaluate_early(&module, Some(&inputs), location, argument, defaults);
        Backend::of(recipe, &completions, &evaluate)
    }

    /// The recipes that keep their state there. Each counts with its own files of values, but not with those of this command.
    pub(super) fn users_of(&self, location: &backend::Location) -> &[StateUser] {
        let all = self.state_users.get_or_init(|| {
            let mut all: FxHashMap<_, Vec<_>> = FxHashMap::default();
            for user in self.roster().iter().filter_map(|other| self.state_user(other, &Options::default())) {
                all.entry(user.location.clone()).or_default().push(user);
            }
            all
        });
        all.get(location).map_or(&[], Vec::as_slice)
    }

    fn state_user(&self, recipe: &Recipe<'a>, options: &Options) -> Option<StateUser> {
        if recipe.is_child_module() {
            return None;
        }
        let location = |defaults| self.backend(recipe, options, defaults).location(self.library().project());
        let certain = location(if options.demand_values { Defaults::Trusted } else { Defaults::Unknown });
        Some(StateUser {
            name: recipe.name.clone(),
            is_certain: certain.is_some(),
            location: certain.or_else(|| location(Defaults::Trusted))?,
            is_adopted: recipe.placement.is_backend_in_code,
            place: (recipe.placement.backend.map(|(file, block)| file.place(block.header)))
                .or_else(|| Some(recipe.own_folder.as_ref()?.place.clone())),
        })
    }

    pub(super) fn shared_state(&self, recipe: &Recipe<'a>, options: &Options) -> Option<Diagnostic> {
        // Only a `local` backend can name the state of a recipe that has none.
        if recipe.placement.backend.is_none() && !recipe.is_placed() && !self.catalog.may_have_local_backend() {
            return None;
        }
        let own = self.state_user(recipe, options)?;
        own.conflict(self.users_of(&own.location))
    }
}

fn names_values(module: &Module) -> bool {
    let is_value = |address: Address| matches!(address.kind, Kind::Variable | Kind::Local);
    module.all(Kind::Settings).flat_map(|backend| backend.uses.iter()).filter_map(Use::address).any(is_value)
}
