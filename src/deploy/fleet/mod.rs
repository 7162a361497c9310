//! One command on many recipes: what is proven before any runs, and what came of each.

mod order;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow, bail, ensure};
use rustc_hash::FxHashMap;

use super::saved::SavedRecipe;
use super::{Deployment, Purpose, Request, console, ensure_may_run, producers, refusal, stranded, take_values};
use crate::addr::{Address, Kind};
use crate::base::diagnostic::{Report, listed};
use crate::check::{Checked, Options, Workspace};
use crate::checkout::{Assembly, Destination, Mode, Order, Project};
use crate::engine::flags::Flags;
use crate::engine::values::may_come_from_elsewhere;
use crate::eval::root::Defaults;
use crate::project::recipe::Recipe;
use crate::project::values;
use crate::report::run::RecipeReport;
use crate::value::Value;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Status {
    NoChanges,
    Changes,
    Applied,
    Waiting,
    Skipped,
    Failed,
}

#[derive(Clone)]
pub struct Outcome {
    pub status: Status,
    pub detail: String,
    /// Every stage is applied, as its readers need.
    pub is_whole: bool,
    /// What is printed of it once all have ended.
    pub text: String,
    /// The outputs that its plan changes, each as HCL.
    pub(super) foreseen: BTreeMap<String, String>,
    pub saved: Option<Arc<SavedRecipe>>,
    pub(super) report: RecipeReport,
}

/// A recipe's outcome, and how long it ran.
#[derive(Clone)]
pub struct Row {
    pub name: String,
    pub outcome: Outcome,
    pub time: Option<Duration>,
}

/// What is done to each recipe. It is given the rows of those that had to come first.
pub type Act<'f> = &'f (dyn Fn(&Deployment, &[Row]) -> Result<Outcome> + Sync);

#[derive(Clone)]
pub struct Fleet<'f, 'a> {
    pub project: &'a Project,
    pub workspace: &'f Workspace<'a>,
    pub recipes: Vec<Recipe<'a>>,
    pub request: Request,
    pub purpose: Purpose,
    pub jobs: usize,
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Self::NoChanges => "no-changes",
            Self::Changes => "changes",
            Self::Applied => "applied",
            Self::Waiting => "waiting",
            Self::Skipped => "skipped",
            Self::Failed => "failed",
        }
    }

    pub fn is_failure(self) -> bool {
        matches!(self, Self::Failed | Self::Skipped)
    }
}

impl Outcome {
    pub fn new(status: Status, detail: String) -> Self {
        let (text, foreseen, report) = Default::default();
        Self { status, detail, is_whole: false, text, foreseen, saved: None, report }
    }
}

impl Row {
    pub fn failed(name: &str, error: &anyhow::Error) -> Self {
        Self { name: name.to_owned(), outcome: Outcome::new(Status::Failed, format!("{error:#}")), time: None }
    }

    pub fn report(&self) -> RecipeReport {
        let Outcome { status, detail, report, .. } = self.outcome.clone();
        RecipeReport { name: self.name.clone(), status: status.name(), detail, ..report }
    }
}

/// The table that ends a run.
pub fn table(rows: &[Row], purpose: Purpose) -> String {
    crate::report::table(rows.iter().map(|Row { name, outcome, time }| {
        let time = time.map(super::console::duration).unwrap_or_default();
        [
            name.clone(),
            match (outcome.status, purpose) {
                (Status::Applied, Purpose::Destroy) => "destroyed".to_owned(),
                (status, _) => status.name().replace('-', " "),
            },
            time,
            outcome.detail.lines().next().unwrap_or_default().to_owned(),
        ]
    }))
}

impl<'a> Fleet<'_, 'a> {
    pub fn run(&self, act: Act) -> Result<Vec<Row>> {
        self.recipes.iter().try_for_each(|recipe| ensure_may_run(recipe, self.purpose))?;
        if self.purpose == Purpose::Apply {
            self.warn_of_others();
        }
        if let ([only], false) = (&self.recipes[..], self.request.is_one_of_many) {
            let outcome = self.run_one(0, self.request_for(only, None), &[], act);
            return Ok(vec![Row { name: only.name.clone(), outcome, time: None }]);
        }
        let requests = self.prove()?;
        Ok(self.run_in_order(&requests, act))
    }

    /// Of readers that this apply would break, and of states that no recipe looks after any more.
    fn warn_of_others(&self) {
        let (workspace, own) = (self.workspace, self.positions());
        // The command's values are not meant for other recipes.
        let options = Options { engine: self.request.options.engine, ..Options::default() };
        let estate = workspace.estate(&self.request.options);
        let readers = BTreeSet::from_iter(own.iter().flat_map(|at| &estate.0[*at].dependents));
        for reader in readers.into_iter().filter(|at| !own.contains(at)).map(|at| &workspace.roster()[*at]) {
            if let Some(fault) = workspace.check(reader, &options).diagnostics.iter().find(|it| it.is_error()) {
                let (name, message) = (&reader.name, &fault.message);
                console::warn(&format!("`{name}` reads what this applies, and fails its check: {message}"));
            }
        }
        for lost in stranded::ownerless(self.project.root(), workspace).iter().filter(|_| self.request.is_one_of_many) {
            console::warn(&format!("`{}` is no recipe any more, but its state still holds objects", lost.name));
        }
    }

    /// `taken` has the variables that the recipe may be given, when a `--var` may be meant for another.
    fn request_for(&self, recipe: &Recipe, taken: Option<&[String]>) -> Request {
        let mut request = self.request.clone();
        request.options.supplied.variables.retain(|(name, _)| taken.is_none_or(|taken| taken.contains(name)));
        let own = |address: &String| match address.strip_prefix(&recipe.name).and_then(|rest| rest.strip_prefix(':')) {
            Some(rest) => Some(rest.to_owned()),
            None => (self.recipes.len() == 1).then(|| address.clone()),
        };
        request.consent.allowed = request.consent.allowed.iter().filter_map(own).collect();
        request
    }

    /// Checks all recipes with their values, and builds them for an apply. Gives the request for each.
    fn prove(&self) -> Result<Vec<Request>> {
        let is_planning = self.purpose != Purpose::Read;
        for address in self.request.consent.allowed.iter().filter(|_| self.recipes.len() > 1) {
            let is_named = self.recipes.iter().any(|recipe| address.starts_with(&format!("{}:", recipe.name)));
            ensure!(
                is_named,
                "with several recipes, `--allow-destroy={address}` must start with one of them, as in `RECIPE:ADDRESS`"
            );
        }
        let flags = Flags::from_environment("plan")?;
        let (mut faults, mut requests) = (Vec::new(), Vec::new());
        for recipe in &self.recipes {
            let mut options = Options { demand_values: is_planning, ..self.request.options.clone() };
            options.supplied.are_partial = may_come_from_elsewhere(recipe);
            options.machine = std::env::home_dir().filter(|_| is_planning);
            options.workspace = is_planning.then(|| super::folder::coming_workspace(self.project.root(), recipe));
            if is_planning {
                take_values(&flags, &recipe.folder_in(self.project.root()), &mut options.supplied)?;
                self.request.carry_values(self.workspace, recipe, &mut options.supplied);
            }
            let Checked { module, diagnostics, .. } = self.workspace.check(recipe, &options);
            let free = module
                .names(Kind::Variable)
                .filter(|name| module.binding(Address::new(Kind::Variable, name)).is_none());
            requests.push(self.request_for(recipe, Some(&free.map(str::to_owned).collect::<Vec<_>>())));
            faults.extend(diagnostics.into_iter().filter(|found| found.is_error()));
        }
        let report = Report::new(faults);
        if !report.passes(false) {
            return Err(refusal(&report));
        }
        crate::check::ensure_all_are_taken(&self.workspace.checker, &self.request.options)?;
        self.ensure_states_differ()?;
        if self.purpose == Purpose::Apply && !self.recipes.is_empty() {
            let names: Vec<String> = self.recipes.iter().map(|recipe| recipe.name.clone()).collect();
            let order = Order {
                names: &names,
                changes: None,
                destination: Destination::Project,
                mode: Mode::Write { force: false },
            };
            let assembly = Assembly::of(self.project, self.workspace, &self.request.options, order)?;
            if !assembly.report.passes(false) {
                return Err(refusal(&assembly.report));
            }
            assembly.write()?;
        }
        Ok(requests)
    }

    /// With the settings that only this command has.
    fn ensure_states_differ(&self) -> Result<()> {
        let mut seen = FxHashMap::default();
        for recipe in &self.recipes {
            let mut backend = self.workspace.backend(recipe, &self.request.options, Defaults::Trusted);
            let flags = Flags::from_environment("plan")?.init;
            let passed = flags.iter().filter_map(|flag| Some(flag.split_once("backend-config=")?.1));
            for given in passed.chain(self.request.backend_config.iter().map(String::as_str)) {
                match given.split_once('=') {
                    Some((key, value)) => backend.set(key, Value::string(value)),
                    None => backend.complete_from(values::read(self.workspace.loader, &std::path::absolute(given)?)),
                }
            }
            if let Some(other) = seen.insert(backend.identity(self.project.root()), &recipe.name) {
                bail!(
                    "`{other}` and `{}` would share one state, as far as their backends' settings tell; nothing was run\n\
                     Put `${{recipe.name}}` into the setting that names the state, and leave that out of `--backend-config`.",
                    recipe.name
                );
            }
        }
        Ok(())
    }

    /// Fails while a dependent that is not destroyed with them holds objects, or cannot be read.
    pub fn ensure_unneeded(&self) -> Result<()> {
        self.recipes.iter().try_for_each(|recipe| ensure_may_run(recipe, self.purpose))?;
        let (workspace, own) = (self.workspace, self.positions());
        let mut live = Vec::new();
        for at in
            workspace.estate(&self.request.options).downstream(own.clone()).into_iter().filter(|at| !own.contains(at))
        {
            let (recipe, way_out) = (&workspace.roster()[at], "To destroy regardless, add `--ignore-dependents`.");
            let holds = producers::holds_objects(self.project, workspace, recipe, &self.request).map_err(|error| {
                anyhow!(
                    "cannot read the state of the dependent `{}`, so nothing was destroyed: {error:#}\n{way_out}",
                    recipe.name
                )
            })?;
            live.extend(holds.then_some(&recipe.name));
        }
        ensure!(
            live.is_empty(),
            "nothing was destroyed, since dependents still have objects: {}\n\
             Destroy them first, as `--with-dependents` does unless they are excluded, or add `--ignore-dependents` to leave them without what they read.",
            listed(live)
        );
        Ok(())
    }

    /// In the roster.
    fn positions(&self) -> Vec<usize> {
        self.recipes.iter().filter_map(|recipe| self.workspace.position(&recipe.name)).collect()
    }
}
