//! A whole check of a project's recipes.

use std::collections::BTreeSet;

use anyhow::Result;

use super::{Changes, Project};
use crate::base::diagnostic::{Diagnostic, has_errors};
use crate::check::{Options, Selection, Workspace};
use crate::engine::validate::Validator;
use crate::lint::names;
use crate::project::recipe::Recipe;

#[derive(Default)]
pub struct Inspection {
    pub diagnostics: Vec<Diagnostic>,
    /// The recipes that were checked, each with its number of stages.
    pub recipes: Vec<(String, usize)>,
    /// Those in which nothing was found.
    pub passed: Vec<String>,
}

impl Inspection {
    /// With no names: every recipe, and the rest of the library too. With `changes`, only what they reach.
    pub fn of(
        project: &Project,
        workspace: &Workspace,
        names: &[String],
        changes: Option<&Changes>,
        options: &Options,
    ) -> Self {
        let Selection { recipes, diagnostics } = workspace.select(names);
        // An excluded recipe is read all the same, or what only it uses would be checked as unused.
        let mut results = workspace.check_each(&recipes, options, |checked| {
            let is_reached =
                !options.exclude.covers(&checked.recipe.name) && changes.is_none_or(|changes| changes.reach(&checked));
            (checked.folders(), checked.claims, is_reached.then_some(checked.diagnostics))
        });
        let claims: Vec<_> = results.iter_mut().map(|(_, claims, _)| std::mem::take(claims)).collect();
        let roots = recipes.iter().zip(&claims).map(|(recipe, claims)| (&*recipe.name, &claims[..]));
        for (names, warning) in names::across(roots.filter(|(name, _)| !options.exclude.covers(name))) {
            let concerned = results.iter_mut().zip(&recipes).filter(|(_, recipe)| names.contains(&&*recipe.name));
            concerned.filter_map(|((.., found), _)| found.as_mut()).for_each(|found| found.push(warning.clone()));
        }
        let mut inspection = Self { diagnostics, ..Self::default() };
        let mut used = BTreeSet::new();
        for (recipe, (folders, _, found)) in recipes.iter().zip(results) {
            used.extend(folders);
            let Some(found) = found else { continue };
            inspection.recipes.push((recipe.name.clone(), recipe.stages.len()));
            inspection.passed.extend(found.iter().all(Diagnostic::is_ignored).then(|| recipe.name.clone()));
            inspection.diagnostics.extend(found);
        }
        if names.is_empty() {
            let excluded = recipes.iter().filter(|recipe| options.exclude.covers(&recipe.name));
            let excluded: BTreeSet<_> = excluded.flat_map(|recipe| &recipe.includes).collect();
            let is_reached = |found: &Diagnostic| {
                let file = project.root().join(&found.place.source.name);
                !excluded.contains(&file)
                    && changes.is_none_or(|changes| {
                        changes.touch(&file) || changes.touch_below(file.parent().unwrap_or(&file))
                    })
            };
            inspection
                .diagnostics
                .extend(workspace.check_leftovers(&recipes, &used, options).into_iter().filter(is_reached));
            crate::check::drop_echoes(&mut inspection.diagnostics);
        }
        inspection
    }

    /// The findings in these recipes and between them. With `among_all`, between them and the project's others too.
    pub fn of_recipes<'a>(
        workspace: &Workspace<'a>,
        recipes: &[Recipe<'a>],
        options: &Options,
        among_all: bool,
    ) -> Vec<Diagnostic> {
        let check = |recipes| workspace.check_each(recipes, options, |checked| (checked.diagnostics, checked.claims));
        let (results, is_own) = (check(recipes), |name: &str| recipes.iter().any(|recipe| recipe.name == name));
        let is_wanted = among_all && results.iter().any(|(_, claims)| !claims.is_empty());
        let others = is_wanted.then(|| workspace.roster().iter().filter(|it| !is_own(&it.name)).cloned());
        let others: Vec<Recipe> = others.into_iter().flatten().collect();
        let theirs = check(&others);
        let all = recipes.iter().zip(&results).chain(others.iter().zip(&theirs));
        let across = names::across(all.map(|(recipe, (_, claims))| (&*recipe.name, &claims[..]))).into_iter();
        let across = across.filter(|(names, _)| names.iter().any(|name| is_own(name))).map(|(_, warning)| warning);
        results.iter().flat_map(|(found, _)| found.clone()).chain(across).collect()
    }

    /// Adds what the engine says of each recipe that has no errors. `progress` is told each name first.
    pub fn validate(
        &mut self,
        validator: &Validator,
        workspace: &Workspace,
        options: &Options,
        progress: impl Fn(&str),
    ) -> Result<()> {
        for recipe in self.recipes.iter().filter_map(|(name, _)| workspace.catalog.find(name).ok()) {
            let checked = workspace.check(&recipe, options);
            if !has_errors(&checked.diagnostics) {
                progress(&recipe.name);
                let found = validator.validate(&checked)?;
                self.passed.retain(|name| *name != recipe.name || found.iter().all(Diagnostic::is_ignored));
                self.diagnostics.extend(found);
            }
        }
        Ok(())
    }
}
