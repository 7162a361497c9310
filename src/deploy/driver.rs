//! The real [`Engine`]: OpenTofu's or Terraform's commands, in the work folder.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::Deserialize;

use super::folder::{PLAN, Site};
use super::relay::Translator;
use super::{Deployment, console, rescue};
use crate::addr::{Address, Kind};
use crate::base::files;
use crate::blueprint::steps::{self, PROBE};
use crate::blueprint::{Blueprint, Generated};
use crate::config::Use;
use crate::engine::edit::Edit;
use crate::engine::plan::{self, Plan};
use crate::engine::state::State;
use crate::engine::values::{self, PRIVATE};
use crate::engine::{Arguments, Engine, Failure, Refresh, Request, Standing, flags};
use crate::sys::process::{self, Captured, Child};
use crate::sys::signals;

/// Paths and texts of files that serve one plan.
type Extra = Vec<(String, String)>;

pub(super) fn probe_file(step: &str) -> String {
    format!("zz-step-{step}-arguments.tf")
}

/// A local state, read with no engine. `None` for a file that is encrypted, cut short or unreadable.
pub(super) fn stored(path: &std::path::Path) -> Option<State> {
    match fs::read_to_string(path) {
        Ok(text) => State::parse(&text).ok().flatten(),
        Err(error) => (error.kind() == std::io::ErrorKind::NotFound && !path.is_symlink()).then(State::default),
    }
}

impl Engine for Deployment<'_, '_> {
    fn pull(&self) -> Result<State> {
        let state = self
            .local_file_in_use()
            .and_then(|path| stored(&path))
            .map_or_else(|| self.state_of(&|| self.engine()), Ok)?;
        self.secrets.borrow_mut().add_state(&state);
        Ok(state)
    }

    fn push(&self, base: &State, edit: &Edit) -> Result<()> {
        self.restorable.take();
        // It does not wait for the lock. The holder may be emptying the state, and an empty one accepts any push.
        let mut command = self.engine();
        command
            .args(["state", "push", "-no-color"])
            .args(self.flags.plan.iter().filter(|it| flags::name(it) == "lock"));
        command.arg("-").stdin(process::input(&edit.applied_to(base)?).context("cannot hand a state to the engine")?);
        let output = process::capture(&mut command, Child::Engine)?;
        ensure!(
            output.status.success(),
            "the engine's `state push` failed\n{}",
            self.translated(&output.stderr).trim()
        );
        Ok(())
    }

    fn plan(&self, request: &Request) -> Result<Result<Plan, Failure>> {
        if let Some((_, plan)) = self.last_plan.borrow().as_ref().filter(|(own, _)| own == request) {
            return Ok(Ok(plan.clone()));
        }
        if let Some(saved) = self.restorable.borrow().as_ref().filter(|saved| saved.request == *request) {
            self.restore(saved)?;
            return Ok(Ok(Plan { text: saved.text.clone(), is_saved: true, ..self.read_plan()? }));
        }
        let made = self.make_plan(request, Extra::new(), &self.plan_options(request))?;
        self.last_plan
            .replace(made.as_ref().ok().filter(|_| self.reuses_plans.get()).map(|it| (request.clone(), it.clone())));
        Ok(made)
    }

    fn faults(&self, request: &Request, standing: &Standing) -> Result<Option<Failure>> {
        // Behind a producer with work, anything that is read from outside may change.
        let is_behind = self.foreseen.borrow().is_some() || !self.empty_sources().is_empty();
        self.lasting_errors(request, &Standing { steady: if is_behind { 0 } else { standing.steady }, ..*standing })
    }

    fn apply(&self, begun: &mut Vec<String>) -> Result<()> {
        self.restorable.take();
        let mut command = self.for_user("apply");
        command.args(["-input=false", "-compact-warnings"]).args(&self.flags.apply).arg(self.folder.argument(PLAN));
        let mut shown = self.shown(&mut command)?;
        begun.append(&mut shown.begun);
        if let Some(state) = &shown.unsaved_state {
            bail!(rescue::keep(&self.folder.private, &self.recipe.name, state));
        }
        if let Some(path) = [&self.folder.path, &self.folder.private].into_iter().find_map(|it| rescue::find(it)) {
            bail!(rescue::Unsaved::at(&path, &self.recipe.name));
        }
        if shown.status.success() && !shown.has_errors {
            return Ok(());
        }
        signals::check()?;
        bail!("the engine's `apply` failed")
    }

    /// The arguments are those of a resource in a plan that is never applied.
    fn evaluate(&self, step: &str, request: &Request, pinned: Option<&State>) -> Result<Option<Arguments>> {
        self.last_plan.take();
        let probe = steps::probe(&self.checked, self.workspace.loader, self.step_named(step)?);
        let mut extra = vec![(probe_file(step), probe.map_err(|diagnostic| anyhow!(diagnostic.message))?)];
        if let Some(state) = pinned {
            let own = self.checked.module.get(Address::new(Kind::Step, step));
            let read: Vec<Address> = own.into_iter().flat_map(|own| own.uses.iter()).filter_map(Use::address).collect();
            let outputs = state.outputs.iter().filter(|(name, _)| read.contains(&Address::new(Kind::Output, name)));
            let text = outputs.map(|(name, output)| steps::pinned(name, &output.value.pretty(), output.sensitive));
            extra.push((format!("{PRIVATE}_override.tf"), text.collect()));
        }
        let request = Request { targets: vec![PROBE.to_owned()], ..request.clone() };
        let options = ["-refresh=false", "-lock=false"].map(str::to_owned);
        let mut made = self.make_plan(&request, extra.clone(), &options)?;
        if let Some((request, extra)) = self.without_later_stages(step, &request, extra).filter(|_| made.is_err()) {
            made = self.make_plan(&request, extra, &options)?.or(made);
        }
        let plan = match made {
            Ok(plan) => plan,
            Err(failure) => {
                console::write_err(&failure.text);
                bail!("the plan failed");
            }
        };
        let probe =
            &plan.changes().find(|change| change.address == PROBE).context("the engine gave no arguments")?.change;
        let [value, unknown] = [&probe.after, &probe.after_unknown].map(|all| &all["triggers_replace"]);
        let read = || Arguments::deserialize(value).map_err(|_| anyhow!("its arguments must be strings"));
        (!plan::is_marked(unknown)).then(read).transpose()
    }
}

impl Deployment<'_, '_> {
    /// An engine prints nothing for a state that was never written, but also when its output is lost.
    pub(super) fn state_of(&self, engine: &dyn Fn() -> Command) -> Result<State> {
        let ask = |arguments: [&str; 3]| {
            let output = self.with_init(|| process::capture(engine().args(arguments), Child::Query))?;
            self.outcome(output, "cannot read the state")
        };
        if let Some(state) = State::parse(&ask(["state", "pull", "-no-color"])?)? {
            return Ok(state);
        }
        if State::is_shown_absent(&ask(["show", "-json", "-no-color"])?)? {
            return Ok(State::default());
        }
        // Another run may have written the first state between the two questions.
        State::parse(&ask(["state", "pull", "-no-color"])?)?
            .context("there is a state, but `state pull` printed nothing")
    }

    /// Makes the work folder hold these stages and their values.
    pub(super) fn configure(&self, loaded: usize, extra: Extra) -> Result<()> {
        let is_in_place = self.folder.site == Site::InPlace;
        ensure!(!is_in_place || extra.is_empty(), "a run does not change the code in `{}`", self.recipe.folder());
        let mut module = self.resting_files().through(loaded);
        // A remote run is sent the whole folder, and would keep private files with the code.
        let own = || fs::read_to_string(self.folder.blueprint.join(".terraformignore")).unwrap_or_default();
        let withheld = (self.is_remote() && !is_in_place).then(|| format!("{}\n.assemble*\n{PRIVATE}-*\n", own()));
        let withheld = withheld.map(|text| (".terraformignore".to_owned(), text));
        for (path, text) in self.values.files(loaded).chain(extra).chain(withheld) {
            module.files.insert(path, Generated { bytes: text.into_bytes(), executable: false, stage: None });
        }
        self.folder.fill(module, !self.is_remote())
    }

    /// What a run leaves in the folder that it fills.
    pub(super) fn resting_files(&self) -> Blueprint {
        let mut module = if self.folder.site == Site::InPlace { Blueprint::default() } else { self.blueprint.clone() };
        if self.folder.site == Site::StandIn && self.recipe.placement.backend.is_none() {
            // `init` points it at the state in the real folder.
            let bytes = b"terraform {\n  backend \"local\" {}\n}\n".to_vec();
            module.files.insert("zz-backend.tf".to_owned(), Generated { bytes, executable: false, stage: None });
        }
        module
    }

    fn is_remote(&self) -> bool {
        values::may_come_from_elsewhere(self.recipe)
    }

    /// Only the values that are named on the command line reach a remote run, and beat its workspace's own.
    pub(super) fn value_arguments(&self, loaded: usize) -> impl Iterator<Item = String> {
        let files = self.values.files(loaded).filter(|_| self.is_remote());
        files.map(|(name, _)| {
            format!("-var-file={}", files::relative(&self.folder.filled().join(name), &self.folder.path))
        })
    }

    /// An engine command whose output is for the user.
    pub(super) fn for_user(&self, subcommand: &str) -> Command {
        let mut command = self.engine();
        command.arg(subcommand).args((!console::has_colour()).then_some("-no-color"));
        command
    }

    pub(super) fn plan_options(&self, request: &Request) -> Vec<String> {
        let mut options = self.flags.plan.clone();
        if request.destroys {
            options.retain(|flag| flags::name(flag) != "replace");
            options.push("-destroy".to_owned());
        }
        options.extend(request.replace.iter().map(|address| format!("-replace={address}")));
        if request.refresh != Refresh::AsSet {
            options.retain(|flag| !["refresh", "replace"].contains(&flags::name(flag)));
        }
        match request.refresh {
            Refresh::Never => options.push("-refresh=false".to_owned()),
            Refresh::Only => options.push("-refresh-only".to_owned()),
            Refresh::AsSet | Refresh::Always => {}
        }
        options
    }

    /// The files that make the loaded stages what the request asks for.
    pub(super) fn overrides(&self, request: &Request) -> Extra {
        let assumed = request.assumed.iter().map(|step| steps::assumed(step));
        let text: String = assumed.chain(request.unsettled.iter().map(|step| steps::unsettled(step))).collect();
        let records = (!text.is_empty()).then(|| ("zz-records_override.tf".to_owned(), text));
        let foreseen = self.foreseen.borrow();
        let readings = foreseen.iter().flatten().filter(|(stage, _)| *stage <= request.loaded);
        let readings = readings
            .enumerate()
            .map(|(at, (_, text))| (format!("{PRIVATE}-dependency-{at}_override.tf"), text.clone()));
        records
            .into_iter()
            .chain(readings)
            .chain(self.blueprint.without_moves(request.loaded, &request.postponed))
            .collect()
    }

    pub(super) fn plan_command(&self, request: &Request, targets: &[String], options: &[String]) -> Command {
        let mut command = self.for_user("plan");
        command.arg("-input=false").args(options).args(self.value_arguments(request.loaded));
        command.args(targets.iter().map(|target| format!("-target={target}")));
        command.args((!targets.is_empty()).then_some("-compact-warnings"));
        command
    }

    fn make_plan(&self, request: &Request, mut extra: Extra, options: &[String]) -> Result<Result<Plan, Failure>> {
        extra.extend(self.overrides(request));
        let mut targets = request.targets.clone();
        let output = loop {
            let output = self.with_init(|| {
                self.configure(request.loaded, extra.clone())?;
                // No earlier plan may pass for this one.
                _ = fs::remove_file(self.folder.private.join(PLAN));
                let mut command = self.plan_command(request, &targets, options);
                process::capture(command.arg(format!("-out={}", self.folder.argument(PLAN))), Child::Engine)
            })?;
            signals::check()?;
            let mut demanded =
                plan::demanded_targets(&anstream::adapter::strip_str(&output.stderr).to_string().replace('│', ""));
            demanded.retain(|target| !targets.is_empty() && !targets.contains(target));
            if demanded.is_empty() {
                break output;
            }
            targets.extend(demanded);
        };
        if !output.status.success() || !self.folder.private.join(PLAN).exists() {
            return Ok(Err(self.failure(&output)));
        }
        let mut plan = self.read_plan()?;
        if plan.errored {
            return Ok(Err(self.failure(&output)));
        }
        // What it says there when it succeeds is the log that `TF_LOG` asks for.
        console::write_err(&self.translated(&output.stderr));
        plan.text = self.translated(&output.stdout);
        Ok(Ok(plan))
    }

    fn read_plan(&self) -> Result<Plan> {
        let plan =
            Plan::parse(&self.ask(
                self.engine().args(["show", "-json", &self.folder.argument(PLAN)]),
                "cannot read the saved plan",
            )?)?;
        self.secrets.borrow_mut().add_plan(&plan);
        Ok(plan)
    }

    /// The same plan without a step's own stage and later ones, whose code may need what the step is to make.
    fn without_later_stages(&self, step: &str, request: &Request, mut extra: Extra) -> Option<(Request, Extra)> {
        let stage_of = |name: &str| self.outline.steps.iter().find(|own| own.name == name).map(|own| own.stage);
        let stage = stage_of(step)?;
        let mut request = Request { loaded: stage.saturating_sub(1), ..request.clone() };
        for steps in [&mut request.assumed, &mut request.unsettled] {
            steps.retain(|name| stage_of(name) < Some(stage));
        }
        let own = self.blueprint.files.iter().filter(|(path, file)| file.stage == Some(stage) && !path.contains('/'));
        let empty = |path: &String| if path.ends_with(".json") { "{}" } else { "" }.to_owned();
        extra.extend(own.filter(|_| stage == 0).map(|(path, _)| (path.clone(), empty(path))));
        Some((request, extra))
    }

    fn failure(&self, output: &Captured) -> Failure {
        let mut translator = Translator::new(self);
        let mut text = translator.text(&output.stderr);
        if self.backend.kind == "remote" {
            text += "A run applies only saved plans, and `backend \"remote\"` cannot save one that it makes remotely.\n\
                     Use a `cloud` block, or set the workspace's execution mode to local.\n";
        }
        Failure { text, stage: translator.first_stage }
    }
}
