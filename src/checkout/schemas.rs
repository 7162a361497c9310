//! Which schemas a project needs, and bringing `library/_schemas/` up to date.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use walkdir::WalkDir;

use super::write::replace;
use super::{Change, Project};
use crate::addr::Kind;
use crate::base::diagnostic::{Code, Diagnostic, listed};
use crate::base::{Engine, files};
use crate::check::{Need, Needs, Options, Workspace};
use crate::config::versions::Constraint;
use crate::config::{Module, Unit};
use crate::engine::schemas::{Installed, Wanted};
use crate::schema::{self, BUILT_IN, text};
use crate::syntax::Dialect;

/// What the whole project asks of providers.
pub struct Demand {
    /// By plain source, one entry for each version that the engine may have to choose.
    versions: BTreeMap<String, Vec<(Constraint, Need)>>,
    /// The types that any module uses.
    types: BTreeSet<(Kind, String)>,
    /// The engine that all recipes allow, where they agree on one.
    pub engine: Engine,
}

impl Demand {
    pub fn of(workspace: &Workspace, options: &Options) -> Result<Self> {
        let recipes = workspace.select(&[]).recipes;
        let checked = workspace.check_each(&recipes, options, |checked| {
            (
                checked.folders(),
                checked.engine,
                checked.needs,
                checked.diagnostics.iter().find(|found| hides_needs(found)).cloned(),
            )
        });
        let mut demand = Self { versions: BTreeMap::new(), types: BTreeSet::new(), engine: Engine::Either };
        let (mut used, mut engines) = (BTreeSet::<PathBuf>::new(), Vec::new());
        for (recipe, (folders, engine, needs, fault)) in recipes.iter().zip(checked) {
            used.extend(folders);
            if engine == Engine::Legacy {
                continue;
            }
            if let Some(Diagnostic { place, message, .. }) = fault {
                bail!(
                    "cannot tell which providers `{}` needs: {}:{}: {message}\nMend that first; `assemble check` shows it in full.",
                    recipe.name,
                    place.source.name,
                    place.start().line
                );
            }
            engines.extend((engine != Engine::Either).then_some(engine));
            for (source, need) in needs.0 {
                demand
                    .add(source, need)
                    .with_context(|| format!("cannot choose the providers of `{}`", recipe.name))?;
            }
        }
        if let Some(&first) = engines.first().filter(|first| engines.iter().all(|other| other == *first)) {
            demand.engine = first;
        }

        let library = workspace.library();
        let in_recipes: BTreeSet<String> = demand.versions.keys().cloned().collect();
        let folders: BTreeSet<PathBuf> =
            library.names().iter().map(|name| library.folder(name)).chain(used.clone()).collect();
        for path in &folders {
            let units =
                workspace.loader.folder(path, Dialect::Current).files.iter().map(|file| Unit { file, stage: 0 });
            let module = Module::new(units.collect(), Vec::new(), Engine::Either);
            demand
                .types
                .extend(module.objects.iter().map(|object| (object.address.kind, object.address.type_name.to_owned())));
            // Alone, a fragment tells which provider it means only by naming the source.
            for (source, need) in Needs::of([&module]).0.into_iter().filter(|_| !used.contains(path)) {
                if need.written.is_some() && !in_recipes.contains(&source) {
                    let name = library.name_of(path);
                    demand
                        .add(source, need)
                        .with_context(|| format!("cannot choose the providers of module `{name}`"))?;
                }
            }
        }
        Ok(demand)
    }

    fn add(&mut self, source: String, need: Need) -> Result<()> {
        if source == BUILT_IN {
            return Ok(());
        }
        let Some(constraint) = need.constraint().filter(Constraint::is_satisfiable) else {
            let lock = need
                .locked
                .map(|version| {
                    format!(" and is {version}, as the blueprint's lock file says; `assemble exec NAME -- init -upgrade` renews it")
                })
                .unwrap_or_default();
            bail!("no version of `{source}` meets {}{lock}", listed(&need.constraints));
        };
        let versions = self.versions.entry(source).or_default();
        match versions.iter_mut().find(|(other, known)| other.picks_as(&constraint) && known.locked == need.locked) {
            Some((other, known)) => {
                *other = other.and(&constraint);
                known.constraints.extend(need.constraints);
            }
            None => versions.push((constraint, need)),
        }
        Ok(())
    }

    /// What to install in each run of the engine, which holds only one version of a provider at a time.
    pub fn rounds(&self) -> Vec<Vec<Wanted>> {
        let wanted = |source: &String, need: &Need| {
            let clauses: Vec<&str> = need
                .constraints
                .iter()
                .chain(&need.locked)
                .map(|text| text.trim())
                .filter(|text| !text.is_empty())
                .collect();
            Wanted { source: need.written.clone().unwrap_or_else(|| source.clone()), constraint: clauses.join(", ") }
        };
        let round = |index: usize| {
            self.versions
                .iter()
                .filter_map(|(source, versions)| Some(wanted(source, &versions.get(index)?.1)))
                .collect()
        };
        (0..self.versions.values().map(Vec::len).max().unwrap_or(0)).map(round).collect()
    }

    /// The path and text of the file for a provider. The built-in one needs none while this release knows all of it.
    pub fn file(&self, Installed { source, version, schema }: &Installed) -> Result<Option<(String, String)>> {
        let is_used = |kind, name: &str| source == BUILT_IN || self.types.contains(&(kind, name.to_owned()));
        let text = text::write(schema, is_used).map_err(|cause| anyhow!("cannot record `{source}`: {cause}"))?;
        if source == BUILT_IN && schema::built_in().covers(schema) {
            return Ok(None);
        }
        let path = schema::file_of(source, version).with_context(|| {
            format!("the engine reports {version:?} of {source:?}, which is no version of a provider")
        })?;
        Ok(Some((path, text)))
    }
}

/// Whether a fault leaves it open which modules, and so which providers, a recipe has.
fn hides_needs(found: &Diagnostic) -> bool {
    use Code::*;
    let is_in_schema = found.place.source.name.starts_with(schema::FOLDER);
    matches!(found.code, IncludeCycle | InvalidManifest | ProviderConflict | Syntax | UnknownModule | UnreadableFile)
        && found.is_error()
        && !is_in_schema
        && !found.place.source.private
}

impl Project {
    /// Makes these the project's schemas. Of the other files there, only schemas of a known format are removed.
    pub fn write_schemas(&self, wanted: &BTreeMap<String, String>) -> Result<Vec<(String, Change)>> {
        let _lock = self.lock();
        let folder = self.root.join(schema::FOLDER);
        for path in wanted.keys().map(|path| self.root.join(path)).chain([folder.clone()]) {
            let link = path.ancestors().take_while(|above| above.starts_with(&folder)).find(|above| above.is_symlink());
            ensure!(
                link.is_none(),
                "`{}` is a link, so no schema is written through it",
                self.name(link.unwrap_or(&path))
            );
        }
        let mut changes = Vec::new();
        let scratch = folder.join(".assemble.tmp");
        for (name, text) in wanted {
            let path = self.root.join(name);
            let old = self.loader.text(&path).ok();
            if old.as_ref().is_none_or(|old| old.text != *text) {
                _ = fs::remove_file(&scratch);
                replace(&scratch, &path, text.as_bytes(), false).with_context(|| format!("cannot write `{name}`"))?;
                changes.push((name.clone(), if old.is_some() { Change::Update } else { Change::Create }));
            }
        }
        let present: Vec<_> = WalkDir::new(&folder).sort_by_file_name().into_iter().flatten().collect();
        for entry in present.iter().filter(|entry| entry.file_type().is_file()) {
            let (path, name) = (entry.path(), self.name(entry.path()));
            let is_own = || self.loader.text(path).is_ok_and(|source| text::is_own(&source.text));
            if name.ends_with(schema::EXTENSION) && !wanted.contains_key(&name) && is_own() {
                fs::remove_file(path).with_context(|| format!("cannot remove `{name}`"))?;
                // This stops at the first folder that still holds something.
                _ = path
                    .ancestors()
                    .skip(1)
                    .take_while(|above| above.starts_with(&folder))
                    .try_for_each(fs::remove_dir);
                changes.push((name, Change::Remove));
            }
        }
        Ok(changes)
    }

    fn name(&self, path: &Path) -> String {
        files::relative(path, &self.root)
    }
}
