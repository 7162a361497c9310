//! Roots made ready for an editor's questions, with no rule applied.

use super::dependencies::Links;
use super::{Checked, Options, Workspace};
use crate::analysis::Location;
use crate::analysis::providers::{Basis, Needs};
use crate::config::Folder;
use crate::eval::root::{Inputs, Root};
use crate::project::layout;
use crate::project::library::Library;
use crate::project::recipe::Recipe;

impl<'a> Workspace<'a> {
    /// The project's own library, with all that any recipe pins.
    pub fn all_libraries(&self) -> &Library<'a> {
        self.catalog.library_with(self.catalog.pinned())
    }

    pub fn with_recipe<T>(&self, recipe: &Recipe<'a>, options: &Options, act: impl FnOnce(Root) -> T) -> T {
        let links = Links { workspace: self, reader: recipe, options };
        self.with_root(recipe, options, Some(&links), |_| {}, act)
    }

    /// The code that a recipe is made of and calls. Of a blueprint's folder, that is what the user keeps there.
    pub fn code_of(&self, checked: &Checked<'_, 'a>) -> Vec<&'a Folder> {
        let dialect = checked.engine.dialect();
        let children = checked.children.iter().map(|path| match checked.in_place.children.contains(path) {
            true if self.checker.analyzer.modules.claim(path).is_some() => self.loader.own_files(path, dialect),
            _ => self.loader.folder(path, dialect),
        });
        checked.members.iter().map(|member| member.folder).chain(children).collect()
    }

    /// A module that no recipe uses, with its variables at their defaults.
    pub fn with_fragment<T>(&self, name: &str, options: &Options, act: impl FnOnce(Root) -> T) -> T {
        let (analyzer, library) = (&self.checker.analyzer, self.all_libraries());
        let module = &analyzer.modules.get(&library.folder(name), options.engine.unwrap_or_default()).module;
        let working = library.project().join(layout::BLUEPRINTS).join(name);
        let location =
            Location { is_detached: true, project: Some(library.project()), ..Location::of_folder(&working) };
        let tree = analyzer.tree(module, None, location);
        let environment = analyzer.environment(&tree, location, Basis::Recipe(&Needs::of([module])));
        act(Root { tree: &tree, inputs: Some(&Inputs::default()), surroundings: &environment })
    }
}
