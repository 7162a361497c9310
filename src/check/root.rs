//! Checks one root module and its children, whatever it is made from.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use super::Options;
use crate::addr::{Address, Kind};
use crate::analysis::{Analyzer, RootAnalysis};
use crate::base::Engine;
use crate::base::cache::Cache;
use crate::config::{Loader, Module, NodeId};
use crate::eval::root::Inputs;
use crate::lint::{self, Context, Finding, Findings, Part};
use crate::project::values::ValueFiles;

/// What all the checks of one revision share.
pub struct Checker<'a> {
    pub analyzer: Analyzer<'a>,
    /// The findings in each child module that do not depend on its root.
    children: Cache<(PathBuf, bool, Engine), Findings>,
    /// The names after `--var` that some root takes.
    taken: Mutex<BTreeSet<String>>,
}

impl<'a> Checker<'a> {
    pub fn new(loader: &'a Loader) -> Self {
        Self { analyzer: Analyzer::new(loader), children: Cache::default(), taken: Mutex::default() }
    }

    /// Whether a root that was checked has a variable that this `--var` sets.
    pub fn has_taken(&self, variable: &str) -> bool {
        self.taken.lock().unwrap_or_else(PoisonError::into_inner).contains(variable)
    }

    /// What is committed, with a user's values over it.
    pub(super) fn inputs(&self, committed: Inputs, values: &ValueFiles, module: &Module, options: &Options) -> Inputs {
        let is_free = |address| module.get(address).is_some() && module.binding(address).is_none();
        let names = options.supplied.variables.iter().map(|(name, _)| name);
        let taken = names.filter(|name| is_free(Address::new(Kind::Variable, name))).cloned();
        self.taken.lock().unwrap_or_else(PoisonError::into_inner).extend(taken);
        values.add_to(Inputs { are_final: options.demand_values, ..committed }, module, &options.supplied)
    }

    /// Adds to the findings of the rules that only the caller could run.
    pub(super) fn lint<'c>(&self, analysis: &RootAnalysis<'c, 'a>, part: Part<'c, 'a>, findings: &mut Findings) {
        let root = Context::new(analysis.tree, NodeId::ROOT, part);
        lint::on_text(&root, findings);
        lint::on_analysis(&root, &root, analysis, findings);
        for node in analysis.tree.nodes() {
            let Some(folder) = node.folder else { continue };
            let child = Context::new(analysis.tree, node.id, Part::Child);
            let shared = self.children.get((folder.path.clone(), node.is_in_place, root.engine()), || {
                let mut findings = Findings::default();
                lint::on_text(&child, &mut findings);
                findings
            });
            let mut found = shared.clone();
            lint::on_analysis(&root, &child, analysis, &mut found);
            found.0.into_iter().for_each(|finding| findings.add(Finding { stage: node.stage, ..finding }));
        }
        lint::on_root(&root, analysis, findings);
        lint::fetched::relocate(analysis.tree, self.analyzer.loader, findings);
    }
}

/// With several roots a `--var` need suit only one, but one that suits none is a slip.
pub fn ensure_all_are_taken(checker: &Checker, options: &Options) -> anyhow::Result<()> {
    for (name, _) in &options.supplied.variables {
        anyhow::ensure!(
            checker.has_taken(name),
            "`--var {}`: nothing that was checked takes such a variable",
            name.escape_debug()
        );
    }
    Ok(())
}
