//! A recipe made ready for the evaluator, with no rule applied.

use super::dependencies::Links;
use super::{Options, Workspace};
use crate::analysis::Location;
use crate::analysis::providers::{Basis, Needs};
use crate::config::remote::Request;
use crate::eval::root::sketch::Sketch;
use crate::eval::root::{Inputs, Producers, Root};
use crate::project::recipe::Recipe;
use crate::project::values::{self, ValueFiles};
use crate::value::Marks;

/// Lets a preview show a user's own values. What a variable declares sensitive stays hidden.
pub(super) fn reveal(inputs: &mut Inputs) {
    inputs.given.values_mut().for_each(|given| given.value = given.value.deeply_unmarked(Marks::PRIVATE));
}

impl<'a> Workspace<'a> {
    pub fn sketch(&self, recipe: &Recipe<'a>, options: &Options) -> Sketch {
        let links = Links { workspace: self, reader: recipe, options };
        self.with_root(recipe, options, Some(&links), |_| {}, Sketch::of)
    }

    pub fn traced_sketch(&self, recipe: &Recipe<'a>, options: &Options) -> Sketch {
        let links = Links { workspace: self, reader: recipe, options };
        self.with_root(recipe, options, Some(&links), |_| {}, Sketch::traced)
    }

    /// The remote modules that a recipe calls, each with whether its code is here.
    pub fn remote_calls(&self, recipe: &Recipe<'a>, options: &Options) -> Vec<(Request, bool)> {
        self.with_root(recipe, options, None, |_| {}, |root| root.tree.requests.clone())
    }

    /// `adjust` may change the values first. Nothing here starts parallel work.
    pub(super) fn with_root<T>(
        &self,
        recipe: &Recipe<'a>,
        options: &Options,
        producers: Option<&dyn Producers>,
        adjust: impl FnOnce(&mut Inputs),
        act: impl FnOnce(Root) -> T,
    ) -> T {
        let (analyzer, project) = (&self.checker.analyzer, self.library().project());
        let engine = options.engine.unwrap_or(recipe.engine);
        let module = super::recipe::whole_module(&self.checker, self.catalog.library_of(recipe), recipe, engine);
        let files = ValueFiles::of_recipe(self.loader, project, recipe, &options.supplied);
        let committed = values::committed(recipe, &files, engine);
        let working = recipe.folder_in(project);
        let location = Location::of_recipe(&working, project, recipe);
        let tree = analyzer.tree(&module, Some(&committed), location);
        let needs = Needs::of(tree.nodes().iter().map(|node| node.module)).locked_in(self.loader, &working);
        let environment = analyzer.environment(&tree, Location { producers, ..location }, Basis::Recipe(&needs));
        let mut inputs = files.add_to(committed, &module, &options.supplied);
        adjust(&mut inputs);
        if options.reveals_values {
            reveal(&mut inputs);
        }
        act(Root { tree: &tree, inputs: Some(&inputs), surroundings: &environment })
    }
}
