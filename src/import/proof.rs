//! Checks and builds the new project, and holds each recipe against the root that it was made from.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;

use super::equality::{self, Case, Findings, Side};
use super::layout::{self, Item, Old, Root};
use super::state::Outcome;
use super::{addresses, line_ends, values};
use crate::analysis::{Analyzer, Location};
use crate::base::diagnostic::{Report, has_errors};
use crate::blueprint;
use crate::check::Options;
use crate::checkout::{Assembly, Destination, Mode, Order, Project};
use crate::config::{Extent, Loader, ModuleTree, NodeId};
use crate::sys::Disk;
use std::sync::Arc;

#[derive(Default)]
pub struct Proof {
    pub recipe: String,
    pub includes: Option<String>,
    /// The recipe has faults and so no blueprint, and its modules were compared.
    pub is_unbuilt: bool,
    /// How many addresses the old root had.
    pub addresses: usize,
    pub findings: Findings,
    /// The arguments that change with their heredocs' line ends, each with where it is set.
    pub line_ends: BTreeMap<String, String>,
    /// Resources in the local state that neither the old root nor the new one declares.
    pub orphans: Vec<String>,
    /// How many files or folders the old root named in vain.
    pub missing: usize,
    pub doubts: Vec<String>,
}

impl Proof {
    /// Compares the addresses in two module trees, and then what each side evaluates to.
    pub fn of(recipe: &str, trees: [&ModuleTree; 2], old: &Side, new: &Side, cases: &[Case]) -> Self {
        let ([before, after], mut findings) = (trees.map(addresses::all), equality::compare(old, new, cases));
        findings.lost.extend(before.difference(&after).cloned());
        findings.gained.extend(after.difference(&before).cloned());
        Self { recipe: recipe.to_owned(), addresses: before.len(), findings, ..Self::default() }
    }

    pub fn has_same_addresses(&self) -> bool {
        self.findings.lost.is_empty() && self.findings.gained.is_empty()
    }

    /// Whether the recipe has the objects and the state of its old root, if perhaps with other arguments.
    pub fn holds(&self) -> bool {
        self.has_same_addresses() && self.doubts.is_empty()
    }

    /// How many values differ, or may.
    pub fn changes(&self) -> usize {
        BTreeSet::from_iter(self.findings.changed.keys().chain(&self.findings.blind).chain(self.line_ends.keys())).len()
    }
}

/// Gives a proof for each root, and the report that `check` would.
pub fn run<'a>(
    old: Old<'a>,
    roots: Vec<(&Root<'a>, Outcome)>,
    out: &Path,
    options: &Options,
) -> Result<(Vec<Proof>, Report)> {
    let project = Project::find(out)?;
    let workspace = project.workspace();
    let order =
        Order { names: &[], changes: None, destination: Destination::Project, mode: Mode::Write { force: false } };
    let assembly = Assembly::of(&project, &workspace, options, order)?;
    let mut built = BTreeSet::new();
    for survey in assembly.surveys.iter().filter(|survey| !has_errors(&survey.diagnostics)) {
        survey.write()?;
        built.insert(survey.name.as_str());
    }
    let blueprints = Loader::new(Arc::new(Disk::default()), Extent::Project(out.to_path_buf()));
    let (of_old, of_library, of_blueprints) =
        (Analyzer::new(old.loader), &workspace.checker.analyzer, Analyzer::new(&blueprints));
    let recipes = workspace.select(&[]).recipes;
    let checked = workspace.check_each(&recipes, options, |checked| checked);
    let (mut proofs, var_files) = (Vec::new(), values::given_by_name(old));
    for (root, outcome) in roots {
        let own = checked.iter().find(|checked| checked.recipe.name == root.name);
        let files = own.iter().flat_map(|checked| checked.module.units.iter().map(|unit| unit.file));
        let folder = format!("{}/{}", blueprint::FOLDER, root.name);
        let (is_built, working) = (built.contains(&*folder), project.root().join(&folder));
        // The variables that the recipe binds are left free, as they were.
        let (new_module, old_module) = (layout::module(files, old.engine), old.module(&root.loaded));
        let here = Location { project: Some(project.root()), ..Location::of_folder(&working) };
        let values = own.map(|checked| checked.value_files.clone()).unwrap_or_default();
        let new = Side { analyzer: of_library, module: &new_module, folder: &working, location: here, values };
        let was = root.side(old, &of_old, &old_module);
        let before = of_old.tree(&old_module, None, Location::of_folder(&root.folder));
        let (written, modules);
        let after: &ModuleTree = if is_built {
            let module = &of_blueprints.modules.get(&working, old.engine).module;
            written = of_blueprints.tree(module, None, Location::of_folder(&working));
            &written
        } else {
            modules = of_library.tree(&new_module, None, here);
            &modules
        };
        let cases = was.cases(equality::var_files_for(&old_module, &root.folder, &var_files), outcome.workspaces);
        let items = root.stages.iter().flat_map(|stage| &stage.items);
        proofs.push(Proof {
            includes: root.includes.clone(),
            is_unbuilt: !is_built,
            line_ends: line_ends::changed_arguments(&new_module, &new.values),
            orphans: outcome
                .resources
                .into_iter()
                .filter(|address| !addresses::accounts_for(&before, NodeId::ROOT, address))
                .collect(),
            missing: items.filter(|item| matches!(item, Item::Missing { .. })).count(),
            doubts: root.doubts.iter().cloned().chain(outcome.doubts).collect(),
            ..Proof::of(&root.name, [&before, after], &was, &new, &cases)
        });
    }
    let used = checked.iter().flat_map(|checked| checked.folders()).collect();
    let mut diagnostics = workspace.check_leftovers(&recipes, &used, options);
    diagnostics.extend_from_slice(assembly.report.diagnostics());
    Ok((proofs, Report::new(diagnostics)))
}
