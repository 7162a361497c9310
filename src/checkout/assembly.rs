//! A whole build: check every recipe, generate, look at every destination, and only then write.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::{Changes, Project, Survey, stale};
use crate::base::diagnostic::{Code, Diagnostic, Report, Severity, has_errors};
use crate::base::files;
use crate::base::source::Place;
use crate::blueprint::{self, Blueprint, State};
use crate::check::{Checked, Options, Selection, Workspace};
use crate::project::library;
use crate::project::recipe::Recipe;

#[derive(Clone, Copy)]
pub enum Destination<'a> {
    /// Each recipe's own folder.
    Project,
    /// A folder of the user's choice, with no backend and perhaps not all stages.
    Elsewhere { folder: &'a Path, through: Option<&'a str> },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// With `force`, files that were edited by hand may go.
    Write { force: bool },
    /// Whatever a build would change is an error.
    Compare,
}

/// What to build, and how.
#[derive(Clone, Copy)]
pub struct Order<'a> {
    /// With none, every recipe and variant.
    pub names: &'a [String],
    /// Leaves out the recipes that these do not reach.
    pub changes: Option<&'a Changes>,
    pub destination: Destination<'a>,
    pub mode: Mode,
}

pub struct Assembly {
    pub report: Report,
    /// One for each recipe that passed its check.
    pub surveys: Vec<Survey>,
    /// The recipes in which nothing was found.
    pub passed: Vec<String>,
    /// The recipes that have an error.
    failed: Vec<String>,
    /// The recipe of each survey.
    surveyed: Vec<String>,
    /// Keeps other builds out from the survey to the last write.
    _lock: Option<File>,
}

impl Assembly {
    pub fn of(project: &Project, workspace: &Workspace, options: &Options, order: Order) -> Result<Self> {
        let Order { names, changes, destination, mode } = order;
        let Selection { mut recipes, mut diagnostics } = workspace.select(names);
        recipes.retain(|recipe| !options.exclude.covers(&recipe.name));
        let state = if matches!(destination, Destination::Project) { State::OfRecipe } else { State::Detached };
        let generate = |mut checked: Checked| {
            if changes.is_some_and(|changes| !changes.reach(&checked)) {
                return (Vec::new(), None, Vec::new());
            }
            checked.diagnostics.extend(rests_on_its_folder(&checked).filter(|_| state == State::Detached));
            let blueprint =
                (!has_errors(&checked.diagnostics)).then(|| Blueprint::generate(&checked, workspace.loader, state));
            let blueprint =
                blueprint.and_then(|result| result.map_err(|diagnostic| checked.diagnostics.push(diagnostic)).ok());
            let called = workspace.called_by(&checked).filter(|_| state == State::OfRecipe);
            let called = called.map(|child| child.name.clone()).collect();
            (checked.diagnostics, blueprint, called)
        };
        let mut generated = workspace.check_each(&recipes, options, generate);
        // An engine reads the blueprints that these call from their folders, so they are built along.
        let mut called: BTreeSet<String> = generated.iter().flat_map(|(.., called)| called).cloned().collect();
        called.retain(|name| recipes.iter().all(|recipe| recipe.name != *name) && !options.exclude.covers(name));
        let children: Vec<Recipe> = called.iter().filter_map(|name| workspace.catalog.find(name).ok()).collect();
        let without_values = Options { engine: options.engine, ..Options::default() };
        generated.extend(workspace.check_each(&children, &without_values, generate));
        recipes.extend(children);
        let force = mode == Mode::Write { force: true };
        let lock = project.lock();
        let (mut surveys, mut surveyed, mut passed, mut failed) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for (recipe, (found, blueprint, _)) in recipes.iter().zip(generated) {
            let before = diagnostics.len();
            diagnostics.extend(found);
            let Some(blueprint) = blueprint else {
                failed.extend(has_errors(&diagnostics[before..]).then(|| recipe.name.clone()));
                continue;
            };
            let survey = match destination {
                Destination::Project => {
                    let name = recipe.folder();
                    match Survey::of(project.root(), recipe.folder_in(project.root()), name.clone(), blueprint, force) {
                        Ok(survey) => survey,
                        Err(error) => {
                            diagnostics.push(Diagnostic::error(
                                Code::UnreadableFile,
                                Place::path(name),
                                format!("{error:#}"),
                            ));
                            failed.push(recipe.name.clone());
                            continue;
                        }
                    }
                }
                Destination::Elsewhere { folder, through } => {
                    let last =
                        through.map_or(Ok(usize::MAX), |name| recipe.stage_index(name).map_err(anyhow::Error::msg))?;
                    let real = outside_folder(project, folder)?;
                    Survey::of(&real.clone(), real, folder.display().to_string(), blueprint.through(last), force)?
                }
            };
            diagnostics.extend(survey.diagnostics.iter().cloned());
            if mode == Mode::Compare {
                diagnostics.extend(survey.staleness(&recipe.name));
            }
            passed.extend(diagnostics[before..].iter().all(Diagnostic::is_ignored).then(|| recipe.name.clone()));
            failed.extend(has_errors(&diagnostics[before..]).then(|| recipe.name.clone()));
            surveyed.push(recipe.name.clone());
            surveys.push(survey);
        }
        if names.is_empty() {
            let severity = if mode == Mode::Compare { Severity::Error } else { Severity::Warning };
            diagnostics.extend(stale::orphans(project.root(), &workspace.catalog, changes, &options.exclude, severity));
        }
        Ok(Self { report: Report::new(diagnostics), surveys, passed, failed, surveyed, _lock: lock })
    }

    /// The surveys of the recipes that have no error, or with `strict` no finding; and the names of the others.
    pub fn sorted(&self, strict: bool) -> (Vec<&Survey>, Vec<&String>) {
        let is_sound = |name: &String| if strict { self.passed.contains(name) } else { !self.failed.contains(name) };
        let sound = self.surveys.iter().zip(&self.surveyed).filter(|(_, name)| is_sound(name));
        let others: BTreeSet<&String> =
            self.surveyed.iter().chain(&self.failed).filter(|name| !is_sound(name)).collect();
        (sound.map(|(survey, _)| survey).collect(), others.into_iter().collect())
    }

    /// The report must have no errors.
    pub fn write(&self) -> Result<()> {
        self.surveys.iter().try_for_each(Survey::write)
    }
}

/// The error for a blueprint that would not be whole in any other folder.
fn rests_on_its_folder(checked: &Checked) -> Option<Diagnostic> {
    let mut files = checked.members.iter().flat_map(|member| &member.folder.files);
    (files.any(|file| file.is_in_place) || !checked.in_place.children.is_empty()).then(|| {
        let (recipe, place) = (checked.recipe, checked.recipe.file.place(Default::default()));
        let message = format!(
            "`{}` uses files in and around `{}`, so `--out` cannot write it elsewhere",
            recipe.name,
            recipe.folder()
        );
        Diagnostic::error(Code::OutsideProject, place, message)
    })
}

/// The real path of a folder that may not exist yet, and that must not be one in which it would do harm.
fn outside_folder(project: &Project, typed: &Path) -> Result<PathBuf> {
    let absolute =
        std::path::absolute(typed).with_context(|| format!("cannot use `{}` as a folder", typed.display()))?;
    let resolve =
        |known: &Path| Some(files::join(&dunce::canonicalize(known).ok()?, absolute.strip_prefix(known).ok()?));
    let real = absolute.ancestors().find_map(resolve).unwrap_or(absolute.clone());
    for name in [blueprint::FOLDER, library::FOLDER, ".assemble"] {
        if real.starts_with(project.root().join(name)) {
            bail!(
                "`--out` cannot be inside `{name}/`: a root module with no backend, or only some stages, must not be taken for the real one"
            );
        }
    }
    Ok(real)
}
