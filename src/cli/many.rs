//! The options of the commands that run several recipes.

use std::num::NonZeroUsize;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};

use super::choice::Choice;
use super::running::Settings;
use super::{Global, output};
use crate::base::diagnostic::listed;
use crate::deploy::fleet::{self, Fleet, Row};
use crate::deploy::saved::SavedPlan;
use crate::deploy::{self, Purpose, Request};
use crate::project::recipe::{Recipe, duration};
use crate::report;
use crate::run::consent::Consent;

#[derive(Args)]
pub struct Many {
    /// The recipes; `*` matches anything, as in '*@prod'
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    #[command(flatten)]
    choice: Choice,
    /// Also the recipes that these depend on
    #[arg(long)]
    with_dependencies: bool,
    /// Also the recipes that depend on these
    #[arg(long)]
    with_dependents: bool,
    /// How many recipes may run at once
    #[arg(long, value_name = "N", default_value = "4")]
    jobs: NonZeroUsize,
    /// How to report; with `json` and `markdown`, all else goes to standard error
    #[arg(long, value_enum, default_value_t = Format::Human)]
    format: Format,
    /// Wait this long for a lock on the state, as in 90s or 5m
    #[arg(long, value_name = "TIME", value_parser = lock_timeout)]
    lock_timeout: Option<Duration>,
    #[command(flatten)]
    settings: Settings,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    Human,
    Json,
    Markdown,
}

/// How a command's recipes are run.
pub struct Command {
    /// The heading of its report.
    pub title: &'static str,
    pub purpose: Purpose,
    pub consent: Consent,
    /// The plan to apply, which then says what the recipes are.
    pub saved: Option<Arc<SavedPlan>>,
}

impl Command {
    pub fn new(title: &'static str, purpose: Purpose) -> Self {
        Self { title, purpose, consent: Consent::default(), saved: None }
    }
}

fn lock_timeout(text: &str) -> Result<Duration, &'static str> {
    duration(text).filter(|_| !text.is_empty()).ok_or("write a number with a unit, as in 90s or 5m")
}

impl Many {
    /// Hands the chosen recipes to `act`, reports its rows, and gives them.
    pub fn run(
        &self,
        global: &Global,
        command: Command,
        act: impl FnOnce(&Fleet) -> Result<Vec<Row>>,
    ) -> Result<Vec<Row>> {
        let Command { title, purpose, consent, saved } = command;
        ensure!(
            !self.names.is_empty() || self.choice.has_reference() || saved.is_some(),
            "name a recipe, or give `--changed REF`; `'*'` stands for all"
        );
        if self.format != Format::Human {
            deploy::reserve_output();
        }
        if purpose == Purpose::Destroy {
            ensure!(
                !self.with_dependencies,
                "`destroy` takes no `--with-dependencies`, as others may need them; name each recipe"
            );
            ensure!(!self.names.is_empty(), "`destroy` needs names; `'*'` stands for all");
        }
        let project = global.project()?;
        let (workspace, request) = (project.workspace(), self.settings.request(global, purpose, consent)?);
        let widen = |recipes: &mut Vec<_>| {
            recipes.retain(|recipe: &Recipe| !recipe.is_child_module() || self.names.contains(&recipe.name));
            if self.with_dependencies || self.with_dependents {
                let estate = workspace.estate(&request.options);
                let own: Vec<usize> = recipes.iter().filter_map(|it: &Recipe| workspace.position(&it.name)).collect();
                let mut more = estate.downstream(own.iter().copied().filter(|_| self.with_dependents));
                more.extend(
                    estate.upstream(own.iter().chain(&more).copied().filter(|_| self.with_dependencies), |_| true),
                );
                recipes
                    .extend(more.into_iter().filter(|at| !own.contains(at)).map(|at| workspace.roster()[at].clone()));
            }
        };
        let in_plan = Vec::from_iter(saved.iter().flat_map(|saved| saved.recipes.keys().cloned()));
        let lacking = listed(in_plan.iter().filter(|name| workspace.position(name).is_none()));
        ensure!(lacking.is_empty(), "the saved plan is for {lacking}, which this project lacks; nothing was run");
        let names = if self.names.is_empty() && !self.choice.has_reference() { &in_plan } else { &self.names };
        if matches!(purpose, Purpose::Apply | Purpose::Destroy) {
            self.choice.ensure_exclusions_match(&workspace)?;
        }
        let recipes = match names.is_empty() && !self.choice.has_reference() {
            true => Vec::new(),
            false => {
                self.choice.widened(&project, &workspace, names, &request.options, widen)?.context("nothing was run")?
            }
        };
        let is_as_saved = recipes.len() == in_plan.len() && recipes.iter().all(|it| in_plan.contains(&it.name));
        ensure!(
            saved.is_none() || is_as_saved,
            "the saved plan is for {}, and is applied whole; name those recipes, or none",
            listed(&in_plan)
        );
        let is_one_of_many = recipes.len() != 1 || names.len() != 1 || names[0].contains('*');
        let request = Request { is_one_of_many, lock_timeout: self.lock_timeout, saved, ..request };
        let fleet =
            Fleet { project: &project, workspace: &workspace, recipes, request, purpose, jobs: self.jobs.get() };
        let rows = act(&fleet);
        let failed = |error| fleet.recipes.iter().map(|recipe| Row::failed(&recipe.name, error).report()).collect();
        let reports = || rows.as_ref().map_or_else(failed, |rows| rows.iter().map(Row::report).collect::<Vec<_>>());
        output::print(&match (self.format, &rows) {
            (Format::Json, _) => report::run::json(&reports()),
            (Format::Markdown, _) => report::run::markdown(title, &reports()),
            (Format::Human, Ok(rows)) => conclusion(&fleet, rows),
            (Format::Human, Err(_)) => String::new(),
        })?;
        rows
    }
}

/// What ends a run for people: the table, if there were several recipes.
fn conclusion(fleet: &Fleet, rows: &[Row]) -> String {
    let texts = rows.iter().map(|row| &*row.outcome.text).filter(|text| !text.is_empty());
    match rows {
        _ if fleet.purpose == Purpose::Read => texts.collect::<Vec<_>>().join("\n"),
        _ if !fleet.request.is_one_of_many => String::new(),
        [] => "No recipe is chosen, so nothing was run.\n".to_owned(),
        rows => format!("\n{}", fleet::table(rows, fleet.purpose)),
    }
}

/// 1 after any failure, and otherwise 2 if some recipe has what counts as work left.
pub fn status(rows: &[Row], has_work: impl Fn(&Row) -> bool) -> ExitCode {
    match rows.iter().any(|row| row.outcome.status.is_failure()) {
        true => ExitCode::FAILURE,
        false if rows.iter().any(has_work) => ExitCode::from(2),
        false => ExitCode::SUCCESS,
    }
}
