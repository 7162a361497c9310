//! That a rename changes no object, and leaves no recipe without its state.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use crate::addr::{Kind, Subject};
use crate::base::diagnostic::{Report, listed};
use crate::check::{Options, Workspace};
use crate::config::Use;
use crate::eval::root::Defaults;
use crate::eval::root::sketch::Sketch;
use crate::preview::{Comparison, Preview, differences};
use crate::project::recipe::Recipe;
use crate::project::recipe::backend::Backend;
use crate::report::human;

/// Gives the recipes that the rename reaches, by their new names.
pub fn same_objects(
    before: &Workspace,
    after: &Workspace,
    names: &[(String, String)],
    options: &Options,
) -> Result<Vec<String>> {
    let (estate, roster) = (before.estate(options), before.roster());
    let own: Vec<usize> = names.iter().filter_map(|(old, _)| before.position(old)).collect();
    let mut reached = estate.downstream(own.iter().copied());
    reached.extend(own);
    let (mut comparisons, mut stale) = (Vec::new(), Vec::new());
    for (at, old) in reached.into_iter().map(|at| (at, &roster[at])) {
        let name = names.iter().find(|(own, _)| *own == old.name).map_or(&old.name, |(_, new)| new);
        let Some((position, new)) = after.position(name).map(|at| (at, &after.roster()[at])) else {
            bail!("`{name}` would not be a recipe, so nothing was moved");
        };
        ensure!(
            !old.is_placed() || old.folder() == new.folder(),
            "the folder `{}` is named after the recipe, and does not move with it, so nothing was moved\n\
             Write that path as its `blueprint`, and then rename it.",
            old.folder()
        );
        let (was, checked) = (before.check(old, options), after.check(new, options));
        for (found, when) in
            [(&was.diagnostics, "has errors"), (&checked.diagnostics, "would have errors after the rename")]
        {
            let errors = Report::new(found.iter().filter(|it| it.is_error()).cloned().collect());
            ensure!(
                errors.passes(false),
                "`{}` {when}, so nothing was moved\n\n{}",
                old.name,
                human::render(&errors).trim_end()
            );
        }
        ensure!(
            after.estate(options).0[position].links.len() == estate.0[at].links.len(),
            "a `terraform_remote_state` in `{}` would no longer lead to the state that it reads, so nothing was moved\n\
             Make it a `dependency` first.",
            old.name
        );
        let is_by_name = |found: &Use| {
            let subject = found.reference().map(|it| it.subject);
            found.argument == "triggers" && matches!(subject, Some(Subject::Builtin("recipe", "name" | "base")))
        };
        if let Some(step) = was.module.all(Kind::Step).find(|it| *name != old.name && it.uses.iter().any(is_by_name)) {
            bail!(
                "step `{}` has the recipe's name in its `triggers` and would run again, so nothing was moved",
                step.address.name
            );
        }
        let sketch = before.traced_sketch(old, options);
        if !old.is_placed() && name.matches('/').count() != old.name.matches('/').count() {
            ensure_no_way_out(&sketch, old, before.backend(old, options, Defaults::Trusted))?;
        }
        let sides = [Preview::of_recipe(old, sketch), Preview::of_recipe(new, after.traced_sketch(new, options))];
        comparisons.push(Comparison::of(&old.name, Some(&sides[0]), Some(&sides[1])));
        stale.push(name.clone());
    }
    let changes = differences(&comparisons);
    ensure!(
        changes.is_empty(),
        "the rename would change these, so nothing was moved\n{changes}\n\
         Write the old name in place of `recipe.name` or `recipe.base` where they come from, and then rename it."
    );
    Ok(stale)
}

/// From a blueprint at another depth, a path that starts with `../` would lead elsewhere.
fn ensure_no_way_out(sketch: &Sketch, recipe: &Recipe, backend: Backend) -> Result<()> {
    let leads_out = |text: Option<&str>| text.is_some_and(|text| text.trim_start_matches("./").starts_with("../"));
    let arguments = sketch.instances.iter().flat_map(|it| it.arguments.iter().map(move |argument| (it, argument)));
    let arguments = arguments.filter(|(_, (_, datum))| datum.has(&|part| leads_out(part.text())));
    let mut places: Vec<String> = arguments.map(|(it, (name, _))| format!("{}.{name}", it.address())).collect();
    let is_own = recipe.placement.backend.is_some() && backend.kind == "local";
    places.extend(
        (is_own && leads_out(backend.setting("path").and_then(|it| it.as_str()))).then(|| "backend.path".to_owned()),
    );
    ensure!(
        places.is_empty(),
        "from a blueprint at another depth, the relative path in {} would lead elsewhere, so nothing was moved\n\
         Choose a name with as many slashes as `{}`.",
        listed(places),
        recipe.base()
    );
    Ok(())
}

/// The files of a local state that must follow. Fails when a remote one would be left behind.
pub fn state_moves(
    root: &Path,
    (old, new): (&str, &str),
    [before, after]: &[Backend; 2],
) -> Result<Vec<(PathBuf, PathBuf)>> {
    let Some(([(_, state), (_, workspaces)], [(_, new_state), (_, new_workspaces)])) =
        before.local_paths().zip(after.local_paths())
    else {
        ensure!(
            before.is_same_as(after),
            "the `{}` backend of `{old}` is named after the recipe, so `{new}` would have an empty state; nothing was moved\n\
             1. In the backend's settings, write the present name in place of `recipe.name` or `recipe.base`.\n\
             2. Run this command again, and then `assemble status {new}`, so that this checkout knows the state.\n\
             3. To move the state too, change the settings back and run `assemble apply {new} --migrate-state`.",
            before.kind
        );
        return Ok(Vec::new());
    };
    let backups = (state.with_added_extension("backup"), new_state.with_added_extension("backup"));
    let pairs = [(state, new_state), backups, (workspaces, new_workspaces)].into_iter().filter(|(from, to)| from != to);
    Ok(pairs.map(|(from, to)| (root.join(from), root.join(to))).collect())
}
