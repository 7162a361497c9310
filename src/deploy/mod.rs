//! Runs one recipe for real: the work folder, the engine's commands, the steps' programs and the terminal.
//!
//! What to do next is decided in [`crate::run`], for which a [`Deployment`] is both the engine and the host.

mod account;
mod backend;
mod commands;
mod console;
pub mod doctor;
mod driver;
pub mod fleet;
mod flux;
mod folder;
mod host;
mod http;
mod init;
mod inspect;
mod narrator;
mod outline;
mod passthrough;
mod planning;
mod plugins;
mod producers;
pub mod providers;
mod proxy;
mod relay;
mod rescue;
pub mod saved;
mod screen;
mod script;
mod secrets;
mod stranded;
mod verdict;
mod wait;

use std::cell::{Cell, RefCell};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};

pub use commands::Apply;
pub use console::reserve_output;
pub use passthrough::generates_config;
pub use planning::Steering;

use crate::addr::Kind;
use crate::base::Engine;
use crate::base::diagnostic::{Code, Diagnostic, Report, has_errors};
use crate::blueprint::{self, Blueprint};
use crate::check::{Checked, Options, Workspace};
use crate::checkout::{Assembly, Destination, Mode, Order, Project};
use crate::engine::Binary;
use crate::engine::flags::Flags;
use crate::engine::values::{self, Values};
use crate::eval::root::Defaults;
use crate::project::recipe::backend::Backend;
use crate::project::recipe::{Recipe, Step};
use crate::project::values::Supplied;
use crate::report::human;
use crate::report::run::RecipeReport;
use crate::run::consent::Consent;
use crate::run::outline::Outline;
use crate::sys::signals;
use folder::{Site, WorkFolder};
use narrator::Narrator;
use secrets::Secrets;

/// What a command line says about the recipe to run.
#[derive(Clone, Default)]
pub struct Request {
    pub name: String,
    pub options: Options,
    pub engine_path: Option<PathBuf>,
    /// `--backend-config`: each a `key=value` or a file.
    pub backend_config: Vec<String>,
    pub consent: Consent,
    /// Other recipes run beside it. All have been checked and built together.
    pub is_one_of_many: bool,
    pub lock_timeout: Option<Duration>,
    /// The plan to apply.
    pub saved: Option<Arc<saved::SavedPlan>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// Needs no values, and may share the work folder with a run.
    Read,
    /// Needs the work folder to itself, but leaves the need for values to the engine.
    PassThrough,
    /// The same, for an engine command that writes the resources which `import` blocks name.
    GenerateConfig,
    /// Needs every value, as do those that follow.
    Plan,
    Destroy,
    /// Writes the blueprint first.
    Apply,
}

/// A recipe that has passed its checks, with an engine and a folder to run it in.
pub struct Deployment<'r, 'a> {
    project: &'a Project,
    root: &'a Path,
    /// What a producer or a dependent is opened with.
    request: Request,
    workspace: &'r Workspace<'a>,
    recipe: &'r Recipe<'a>,
    checked: Checked<'r, 'a>,
    blueprint: Blueprint,
    backend: Backend,
    outline: Outline,
    binary: Binary,
    flags: Flags,
    folder: WorkFolder,
    values: Values,
    backend_config: Vec<String>,
    consent: Consent,
    secrets: RefCell<Secrets>,
    narrator: Narrator,
    /// `init` was left out, since nothing that it reads has changed.
    is_init_skipped: Cell<bool>,
    report: RefCell<RecipeReport>,
    /// Behind producers with work: overrides that give what they will, each with the first stage that reads it.
    foreseen: RefCell<Option<Vec<(usize, String)>>>,
    /// Nothing changes the state in this command, so one request need not be planned twice in a row.
    reuses_plans: Cell<bool>,
    last_plan: RefCell<Option<(crate::engine::Request, crate::engine::plan::Plan)>>,
    /// The saved plan of the first work, until the state changes.
    restorable: RefCell<Option<saved::EnginePlan>>,
}

impl<'r, 'a> Deployment<'r, 'a> {
    /// Checks a recipe, and hands it to `act` ready to run.
    pub fn with<T>(
        project: &Project,
        request: Request,
        purpose: Purpose,
        act: impl FnOnce(&Deployment) -> Result<T>,
    ) -> Result<T> {
        let workspace = project.workspace();
        let recipe = workspace.catalog.find(&request.name).map_err(|unknown| refusal(&Report::new(vec![unknown])))?;
        act(&Deployment::open(project, &workspace, &recipe, request, purpose)?)
    }

    fn open(
        project: &'a Project,
        workspace: &'r Workspace<'a>,
        recipe: &'r Recipe<'a>,
        request: Request,
        purpose: Purpose,
    ) -> Result<Self> {
        let Request { mut options, engine_path, backend_config, consent, .. } = request.clone();
        let consent = Consent { is_protected: recipe.is_protected(), ..consent };
        ensure_may_run(recipe, purpose)?;
        let engine = options.engine.unwrap_or(recipe.engine);
        ensure!(
            engine != Engine::Legacy,
            "`{0}` is for Terraform 0.11, which assemble checks and builds but cannot run\n\
             Write each stage with `assemble build {0} --through STAGE --out DIR` and run 0.11 there, or upgrade the recipe.",
            recipe.name
        );
        let is_planning = matches!(purpose, Purpose::Plan | Purpose::Destroy | Purpose::Apply);
        let mut flags = Flags::from_environment(match purpose {
            Purpose::Apply => "apply",
            Purpose::Destroy => "destroy",
            _ => "plan",
        })?;
        for list in [&mut flags.plan, &mut flags.apply] {
            list.extend(request.lock_timeout.map(|time| format!("-lock-timeout={}ms", time.as_millis())));
        }
        if is_planning {
            flags.ensure_can_be_heeded()?;
            take_values(&flags, &recipe.folder_in(project.root()), &mut options.supplied)?;
            request.carry_values(workspace, recipe, &mut options.supplied);
        }
        options.demand_values = is_planning;
        options.supplied.are_partial = values::may_come_from_elsewhere(recipe);
        options.machine = std::env::home_dir().filter(|_| is_planning);
        options.workspace = is_planning.then(|| folder::coming_workspace(project.root(), recipe));
        let checked = workspace.check(recipe, &options);
        // A misspelled `--var` explains a missing value, and so comes first.
        let saved = request.saved_for(recipe).map(|saved| saved.values.clone()).unwrap_or_default();
        let values = Values::gather_like(&checked, &options.supplied, &saved);
        let mut diagnostics: Vec<Diagnostic> = checked.diagnostics.clone();
        diagnostics.retain(|found| purpose != Purpose::GenerateConfig || !is_about_import_target(&checked, found));
        if has_errors(&diagnostics) {
            let refusal = refusal(&Report::new(diagnostics));
            return Err(values.err().filter(|_| !recipe.incomplete).unwrap_or(refusal));
        }
        let (mut values, site) = (values?, Site::of(recipe));
        if site == Site::InPlace {
            values.leave_to_folder();
        }
        let mut secrets = Secrets::default();
        values.secrets.iter().for_each(|secret| secrets.add(secret));
        let blueprint = Blueprint::generate(&checked, workspace.loader, blueprint::State::OfRecipe)
            .and_then(|blueprint| blueprint.with_own_files(&checked, workspace.loader))
            .map_err(|diagnostic| refusal(&Report::new(vec![diagnostic])))?;
        let binary = Binary::find(engine, engine_path.as_deref())?;
        // From here on a signal must let the work folder be tidied.
        signals::check()?;
        let patience = request.lock_timeout.unwrap_or_default();
        let folder = WorkFolder::open(project.root(), recipe, purpose == Purpose::Read, patience)?;
        // The engine reads some blueprints where they lie, so any run builds those. A reader takes them as they are.
        let mut names: Vec<String> = workspace.called_by(&checked).map(|child| child.name.clone()).collect();
        names.extend((purpose == Purpose::Apply || site == Site::InPlace).then(|| recipe.name.clone()));
        let is_built = match purpose {
            Purpose::Apply => request.is_one_of_many,
            Purpose::Read => folder.blueprint.join(blueprint::lock::NAME).exists(),
            _ => false,
        };
        if !names.is_empty() && !is_built {
            let names = &names;
            let order =
                Order { names, changes: None, destination: Destination::Project, mode: Mode::Write { force: false } };
            let assembly = Assembly::of(project, workspace, &options, order)?;
            if !assembly.report.passes(false) {
                return Err(refusal(&assembly.report));
            }
            for survey in assembly.surveys.iter().filter(|it| purpose != Purpose::Apply && !it.changes.is_empty()) {
                console::say(&format!("Building {}, which the engine reads in place.", survey.name));
            }
            assembly.write()?;
        }
        // A saved plan is first only verified, and its warnings come with the apply.
        diagnostics.retain(|_| is_planning && (request.saved.is_none() || purpose == Purpose::Apply));
        console::write_err(&human::render(&Report::new(diagnostics)));
        Ok(Self {
            project,
            root: project.root(),
            request,
            workspace,
            recipe,
            backend: workspace.backend(recipe, &options, Defaults::Trusted),
            outline: outline::of(&checked),
            checked,
            blueprint,
            binary,
            flags,
            folder,
            values,
            backend_config,
            consent,
            secrets: RefCell::new(secrets),
            narrator: Narrator::default(),
            is_init_skipped: Cell::new(false),
            report: RefCell::default(),
            foreseen: RefCell::default(),
            reuses_plans: Cell::new(false),
            last_plan: RefCell::default(),
            restorable: RefCell::default(),
        })
    }

    fn engine(&self) -> Command {
        self.with_plugin_cache(self.folder.point_here(self.binary.command(&self.folder.path)))
    }

    /// The stage that `--through` names, or else the last.
    fn stage_named(&self, name: Option<&str>) -> Result<usize> {
        name.map_or(Ok(self.outline.last()), |name| self.recipe.stage_index(name).or_else(|message| bail!(message)))
    }

    /// As the recipe has them, in the order of the outline.
    fn steps(&self) -> impl Iterator<Item = &'r Step<'a>> + use<'r, 'a> {
        self.recipe.stages.iter().flat_map(|stage| &stage.steps)
    }

    fn step_named(&self, name: &str) -> Result<&'r Step<'a>> {
        self.steps().find(|step| step.name == name).with_context(|| format!("there is no step `{name}`"))
    }

    /// The recipe's name, and the engine's workspace unless that is the default one.
    fn subject(&self) -> String {
        match self.folder.workspace() {
            workspace if workspace == "default" => self.recipe.name.clone(),
            workspace => format!("{} in workspace `{workspace}`", self.recipe.name),
        }
    }
}

fn ensure_may_run(recipe: &Recipe, purpose: Purpose) -> Result<()> {
    let name = &recipe.name;
    ensure!(!recipe.is_child_module(), "`{name}` is a child module, and has no state; name a recipe that calls it");
    ensure!(
        purpose != Purpose::Destroy || !recipe.is_protected(),
        "`{name}` is protected, and so cannot be destroyed; nothing was run\nIf that is meant, first take `protect` off it."
    );
    let chosen = std::env::var("TF_WORKSPACE").ok().filter(|chosen| !chosen.is_empty());
    match recipe.workspace().zip(chosen).filter(|(own, chosen)| own != chosen) {
        Some((own, chosen)) => bail!(
            "`{name}` belongs in the workspace `{own}`, but `TF_WORKSPACE` is `{chosen}`; nothing was run\nUnset it."
        ),
        None => Ok(()),
    }
}

/// Makes `-var` and `-var-file` of `TF_CLI_ARGS` values of the run, each weaker than the flag of the same name.
fn take_values(flags: &Flags, blueprint: &Path, supplied: &mut Supplied) -> Result<()> {
    let variable = |text: &String| text.split_once('=').map(|(name, value)| (name.to_owned(), value.to_owned()));
    let variables: Option<Vec<_>> = flags.variables.iter().map(variable).collect();
    supplied.variables.splice(..0, variables.context("`-var` in `TF_CLI_ARGS` takes NAME=VALUE")?);
    let file = |typed: &String| {
        let places = [crate::base::files::join(blueprint, typed), std::path::absolute(typed)?];
        let found = places.into_iter().find(|path| path.is_file());
        found.with_context(|| {
            format!("`-var-file={typed}` in `TF_CLI_ARGS` leads to no file, from the blueprint or from here")
        })
    };
    supplied.files.splice(..0, flags.files.iter().map(file).collect::<Result<Vec<_>>>()?);
    Ok(())
}

/// Whether a finding says that an `import` block's resource is not written yet.
fn is_about_import_target(checked: &Checked, found: &Diagnostic) -> bool {
    let is_there = |place: crate::base::source::Place| {
        place.source.name == found.place.source.name && place.start() == found.place.start()
    };
    found.code == Code::UndeclaredReference && checked.module.all(Kind::Import).any(|block| is_there(block.place()))
}

impl Drop for Deployment<'_, '_> {
    /// Leaves no values or plan behind, and every stage in place: with fewer, an engine started there would destroy the rest.
    fn drop(&mut self) {
        _ = self.folder.fill(self.resting_files(), false);
        self.folder.remove_scratch_files();
    }
}

/// Prints a report that has errors.
fn refusal(report: &Report) -> anyhow::Error {
    console::write_err(&human::render(report));
    anyhow!("{}; nothing was run", human::tally(report).unwrap_or_default())
}
