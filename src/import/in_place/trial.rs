//! Tries a plan in memory: checks and builds its recipes, and compares each folder with what it was.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::ignores;
use super::plan::{Edit, Plan};
use super::tree::{Site, Tree};
use crate::analysis::{Analyzer, Location};
use crate::base::Engine;
use crate::base::diagnostic::{Code, Diagnostic, counted};
use crate::base::files::{Entry, FileKind, Files};
use crate::base::overlay::Overlay;
use crate::blueprint::lock::{self, Lock};
use crate::blueprint::{Blueprint, State};
use crate::check::{Options, Workspace};
use crate::config::{Extent, Loader};
use crate::import::equality::{self, Side};
use crate::import::layout::Old;
use crate::import::notes::{Notes, Topic};
use crate::import::origin::Origin;
use crate::import::proof::Proof;
use crate::import::{signs, values};
use crate::project::values::{Supplied, ValueFiles};

/// The source as a plan would leave it. A link that stays is read as it is now, since it keeps its content.
struct After {
    origin: Origin,
    written: Overlay,
    new: BTreeSet<PathBuf>,
    removed: BTreeSet<PathBuf>,
}

impl After {
    fn of(origin: &Origin, plan: &Plan) -> Arc<Self> {
        let contents: Vec<_> = plan
            .edits
            .iter()
            .filter_map(|(path, edit)| match edit {
                Edit::Write { bytes, .. } => Some((path.clone(), bytes.clone())),
                _ => None,
            })
            .collect();
        let removed =
            plan.edits.iter().filter(|(_, edit)| matches!(edit, Edit::Remove)).map(|(path, _)| path.clone()).collect();
        let new = contents.iter().map(|(path, _)| path.clone()).collect();
        Arc::new(Self {
            origin: origin.clone(),
            written: Overlay::new(Arc::new(origin.clone())).with(contents),
            new,
            removed,
        })
    }

    fn present<'p>(&self, path: &'p Path) -> io::Result<&'p Path> {
        if self.removed.contains(path) { Err(io::ErrorKind::NotFound.into()) } else { Ok(path) }
    }
}

impl Files for After {
    fn kind(&self, path: &Path) -> FileKind {
        self.present(path).map_or(FileKind::Missing, |path| self.written.kind(path))
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<Entry>> {
        let mut entries = self.written.list(folder)?;
        entries.retain(|entry| !self.removed.contains(&folder.join(&entry.name)));
        Ok(entries)
    }

    fn read(&self, path: &Path, limit: u64) -> io::Result<Vec<u8>> {
        self.written.read(self.present(path)?, limit)
    }

    fn resolve(&self, path: &Path) -> io::Result<PathBuf> {
        self.written.resolve(self.present(path)?)
    }

    fn link_target(&self, path: &Path) -> Option<PathBuf> {
        self.origin.target(self.present(path).ok()?)
    }

    fn is_executable(&self, path: &Path) -> bool {
        self.origin.is_executable(path)
    }

    fn is_ignored(&self, path: &Path) -> bool {
        !self.new.contains(path) && self.origin.disk().is_ignored(path)
    }

    fn is_tracked(&self, path: &Path) -> bool {
        self.origin.disk().is_tracked(path)
    }

    fn is_filtered(&self, path: &Path) -> bool {
        self.origin.disk().is_filtered(path)
    }
}

/// The plan for as many of these folders as pass, their proofs, and the proofs that failed.
pub fn settle(old: Old, tree: &Tree, mut sites: Vec<Site>, notes: &mut Notes) -> (Plan, Vec<Proof>, Vec<Proof>) {
    let project = Loader::new(Arc::new(old.origin.clone()), Extent::Project(old.origin.root.clone()));
    let (mut unproven, mut fewest) = (Vec::new(), BTreeMap::new());
    // Leaving one folder out changes the plan for the others.
    loop {
        let mut plan = Plan::of(old, tree, &sites);
        let faults = build(old, &project, &mut plan);
        for (failed, errors) in &faults {
            // The reading with the fewest errors is most likely the one that was meant.
            let now = (errors.len(), describe(old, &plan, errors));
            let (_, why) = fewest
                .entry(failed.path.clone())
                .and_modify(|it: &mut (usize, String)| *it = now.clone().min(it.clone()))
                .or_insert(now);
            let Some(at) = sites.iter().position(|site| site.path == failed.path) else { continue };
            match another_reading(old, failed, errors) {
                Some(site) => sites[at] = site,
                None => notes.add(Topic::NotAdopted, sites.remove(at).name, why.clone()),
            }
        }
        if !faults.is_empty() {
            continue;
        }
        let proofs = prove(old, &plan);
        let (proofs, failed): (Vec<_>, Vec<_>) =
            proofs.into_iter().zip(&plan.sites).partition(|(it, _)| it.holds() && it.changes() == 0);
        if failed.is_empty() {
            let proofs = proofs.into_iter().map(|(proof, _)| proof).collect();
            ignores::add_exceptions(old.origin, &mut plan);
            return (plan, proofs, unproven);
        }
        for (proof, site) in failed {
            sites.retain(|other| other.path != site.path);
            notes.add(Topic::NotAdopted, &site.name, "it would not be the same, as is shown below");
            unproven.push(Proof { recipe: site.name.clone(), ..proof });
        }
    }
}

/// Nothing marks a folder as code for Terraform 0.11, or as a child module that only other repositories call.
fn another_reading(old: Old, site: &Site, errors: &[Diagnostic]) -> Option<Site> {
    let may_be_legacy = site.engine == Engine::Either
        && old.engine == Engine::Either
        && !old.origin.exists(&site.path.join(signs::PROVIDER_LOCK))
        && errors.iter().any(|error| matches!(error.code, Code::Syntax | Code::InvalidType | Code::UnknownFunction));
    let only_for_roots = |error: &Diagnostic| matches!(error.code, Code::EphemeralValue);
    let may_be_child = !site.is_child && !site.is_surely_root && errors.iter().all(only_for_roots);
    let engine = if may_be_legacy { Engine::Legacy } else { site.engine };
    (may_be_legacy || may_be_child).then(|| Site { engine, is_child: site.is_child || may_be_child, ..site.clone() })
}

fn describe(old: Old, plan: &Plan, errors: &[Diagnostic]) -> String {
    let Some(first) = errors.first() else { return String::new() };
    let (place, origin) = (&first.place, old.origin);
    let file =
        plan.former(&origin.root.join(&place.source.name)).map_or(place.source.name.clone(), |it| origin.name(it));
    let (count, line) = (counted(errors.len(), "error"), place.start().line);
    format!("it has {count} to mend first, such as {file}:{line}: {}", first.message)
}

/// Adds the blueprints to the plan, and gives the folders that can have none.
fn build(old: Old, project: &Loader, plan: &mut Plan) -> Vec<(Site, Vec<Diagnostic>)> {
    let loader = project.revised(After::of(old.origin, plan));
    let workspace = Workspace::new(&loader, &old.origin.root);
    let generate = |name: &str| {
        let recipe = workspace.catalog.find(name).map_err(|error| vec![error])?;
        let mut checked = workspace.check(&recipe, &Options::default());
        checked.diagnostics.retain(Diagnostic::is_error);
        match checked.diagnostics.is_empty() {
            true => Blueprint::generate(&checked, &loader, State::OfRecipe).map_err(|error| vec![error]),
            false => Err(checked.diagnostics),
        }
    };
    let results: Vec<_> = plan.adoptions.par_iter().map(|adoption| generate(&adoption.recipe)).collect();
    let mut faults = Vec::new();
    for (site, result) in plan.sites.iter().zip(results) {
        let blueprint = match result {
            Ok(blueprint) => blueprint,
            Err(errors) => {
                faults.push((site.clone(), errors));
                continue;
            }
        };
        plan.edits.insert(site.path.join(lock::NAME), Edit::text(Lock::of(&blueprint).to_string()));
        for (name, file) in blueprint.files {
            let path = site.path.join(name);
            if old.origin.exists(&path) || old.origin.target(&path).is_some() {
                let place = crate::base::source::Place::path(old.origin.name(&path));
                faults.push((
                    site.clone(),
                    vec![Diagnostic::error(Code::ForeignFile, place, "a generated file needs this name")],
                ));
            }
            plan.edits.insert(path, Edit::Write { bytes: file.bytes, executable: file.executable });
        }
    }
    faults
}

/// Both sides are read as an engine reads them: as plain folders, at one path.
fn prove(old: Old, plan: &Plan) -> Vec<Proof> {
    let after = old.loader.revised(After::of(old.origin, plan));
    let (analyzers, var_files) = ([old.loader, &after].map(Analyzer::new), values::given_by_name(old));
    let prove = |(site, recipe): (&Site, &str)| {
        let (folder, location) = (&*site.path, Location::of_folder(&site.path));
        let [was, now] = analyzers.each_ref().map(|analyzer| {
            let values = ValueFiles::of_folder(analyzer.loader, folder, &Supplied::default()).files;
            Side { analyzer, module: &analyzer.modules.get(folder, site.engine).module, folder, location, values }
        });
        let workspaces =
            old.origin.entries(&folder.join("terraform.tfstate.d")).into_iter().map(|it| it.name).collect();
        let cases = was.cases(equality::var_files_for(was.module, folder, &var_files), workspaces);
        let [before, after] = [&was, &now].map(|side| side.analyzer.tree(side.module, None, location));
        let mut proof = Proof::of(recipe, [&before, &after], &was, &now, &cases);
        // Whatever file it is, it has not moved.
        proof.findings.blind.clear();
        proof
    };
    plan.sites.par_iter().zip(plan.adoptions.par_iter().map(|it| &*it.recipe)).map(prove).collect()
}
