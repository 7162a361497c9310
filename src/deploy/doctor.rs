//! `doctor`: whether this machine and project are ready to run, without touching any backend.

use std::path::Path;

use super::stranded::{self, Ownerless};
use super::{folder, outline};
use crate::base::Engine;
use crate::base::diagnostic::{Report, Severity, counted};
use crate::check::{Checked, Options, Workspace};
use crate::checkout::Project;
use crate::config::versions::{Constraint, Version};
use crate::engine::{self, Binary, values};
use crate::eval::root::Defaults;
use crate::project::recipe::Recipe;
use crate::project::recipe::backend::STATE_FOLDER;
use crate::sys::os;

/// One thing that was looked at. It is in order when it has no severity.
pub struct Finding {
    pub severity: Option<Severity>,
    pub text: String,
}

impl Finding {
    pub fn of(result: anyhow::Result<String>) -> Self {
        match result {
            Ok(text) => Self { severity: None, text },
            Err(error) => Self { severity: Some(Severity::Error), text: format!("{error:#}") },
        }
    }

    fn new(severity: Severity, text: String) -> Self {
        Self { severity: Some(severity), text }
    }
}

/// An engine's program, and how it introduces itself.
fn identify(wanted: Engine, path: Option<&Path>) -> anyhow::Result<(Binary, String)> {
    let binary = Binary::find(wanted, path)?;
    binary.version().map(|version| (binary, version))
}

pub fn engine(wanted: Engine, path: Option<&Path>) -> Finding {
    describe(wanted, &identify(wanted, path))
}

fn describe(wanted: Engine, found: &anyhow::Result<(Binary, String)>) -> Finding {
    let (binary, version) = match found {
        Ok(found) => found,
        Err(error) => return Finding::new(Severity::Error, format!("{error:#}")),
    };
    let text = format!("{version} at {}", binary.path.display());
    match wanted == Engine::Either || (wanted == Engine::OpenTofu) == version.starts_with("OpenTofu") {
        true => Finding::of(Ok(text)),
        false => Finding::new(
            Severity::Error,
            format!("{text} is not {wanted}, which was asked for\nCheck `--engine-path`."),
        ),
    }
}

/// The `required_version` constraints that this engine does not meet.
fn unmet(checked: &Checked, engine: &str) -> Vec<Finding> {
    let number = engine.split_once(" v").and_then(|(_, number)| Version::parse(number.split('-').next()?.trim()));
    let loaded = if engine.starts_with("OpenTofu") { Engine::OpenTofu } else { Engine::Terraform };
    let module = checked.module_for(loaded);
    let unmet = module.settings.required_version.iter().filter(|written| {
        Constraint::of_engine(&written.text).zip(number).is_some_and(|(constraint, number)| !constraint.allows(number))
    });
    let report = |written: &crate::config::settings::Version| {
        let (name, place) = (&checked.recipe.name, written.place());
        let at = format!("{}:{}", place.source.name, place.start().line);
        Finding::new(
            Severity::Error,
            format!("{name} requires version `{}` ({at}), which {engine} does not meet", written.text),
        )
    };
    unmet.map(report).collect()
}

/// With no names every recipe is looked at, but not its values: few users run them all.
pub fn project(project: &Project, names: &[String], options: &Options, engine_path: Option<&Path>) -> Vec<Finding> {
    let workspace = project.workspace();
    let selection = workspace.select(names);
    let mut engines: Vec<Engine> = Vec::new();
    for wanted in selection.recipes.iter().map(|recipe| options.engine.unwrap_or(recipe.engine)) {
        engines.extend((wanted != Engine::Legacy && !engines.contains(&wanted)).then_some(wanted));
    }
    engines.extend(selection.recipes.is_empty().then(|| options.engine.unwrap_or_default()));
    let engines: Vec<_> = engines.into_iter().map(|wanted| (wanted, identify(wanted, engine_path))).collect();
    let mut findings: Vec<Finding> = engines.iter().map(|(wanted, found)| describe(*wanted, found)).collect();
    findings.push(Finding::of(Ok(format!("project at {}", project.root().display()))));
    findings.extend(private_folders(project.root(), &workspace));
    findings.extend(selection.diagnostics.into_iter().map(|found| Finding::new(Severity::Error, found.message)));
    let ownerless = stranded::ownerless(project.root(), &workspace);
    for Ownerless { name, path, .. } in &ownerless {
        let text = format!("the state of `{name}` holds objects (see `{path}`), but there is no such recipe any more");
        findings.push(Finding::new(Severity::Warning, text));
    }
    for recipe in &selection.recipes {
        let demand_values = !names.is_empty() && !values::may_come_from_elsewhere(recipe);
        let found = engines.iter().find(|(wanted, _)| *wanted == options.engine.unwrap_or(recipe.engine));
        let version = found.and_then(|(_, found)| Some(&*found.as_ref().ok()?.1));
        findings.extend(readiness(
            &workspace,
            recipe,
            &Options { demand_values, ..options.clone() },
            version,
            &ownerless,
        ));
    }
    findings
}

fn private_folders(root: &Path, workspace: &Workspace) -> Vec<Finding> {
    let mut findings = Vec::new();
    for name in ["vars", STATE_FOLDER, folder::FOLDER] {
        let Ok(metadata) = root.join(name).metadata() else { continue };
        let sample = root.join(name).join(if name == "vars" { "any.tfvars" } else { "any.tfstate" });
        if !workspace.loader.files().is_ignored(&sample) {
            let text =
                format!("git does not ignore `{name}/`, which may hold secrets\nAdd `/{name}/` to `.gitignore`.");
            findings.push(Finding::new(Severity::Warning, text));
        }
        if name != "vars" && os::is_open_to_others(&metadata) {
            findings.push(Finding::new(
                Severity::Warning,
                format!("other users can open `{name}/`\nRun `chmod 700 {name}`."),
            ));
        }
    }
    findings
}

fn readiness<'a>(
    workspace: &Workspace<'a>,
    recipe: &Recipe<'a>,
    options: &Options,
    engine: Option<&str>,
    ownerless: &[Ownerless],
) -> Vec<Finding> {
    let (name, root) = (&recipe.name, workspace.library().project());
    if options.engine.unwrap_or(recipe.engine) == Engine::Legacy && !recipe.is_child_module() {
        return vec![Finding::new(
            Severity::Warning,
            format!("{name} is for Terraform 0.11, which assemble cannot run"),
        )];
    }
    let checked = workspace.check(recipe, options);
    let mut findings = engine.map_or(Vec::new(), |engine| unmet(&checked, engine));
    let errors = Report::new(checked.diagnostics.clone()).count(Severity::Error);
    if errors > 0 {
        let flag = if options.demand_values { " --vars" } else { "" };
        let text = format!("{name} has {}\nSee `assemble check {name}{flag}`.", counted(errors, "error"));
        findings.push(Finding::new(Severity::Error, text));
    }
    let backend = workspace.backend(recipe, options, Defaults::Trusted);
    let reachable = stranded::ensure_none(root, recipe, &backend).and_then(|()| {
        let Some([(_, state), _]) = backend.local_paths() else { return Ok(()) };
        stranded::ensure_not_truncated(root, &root.join(&state))?;
        let is_empty = !stranded::may_hold_anything(&root.join(state)) && errors == 0;
        if is_empty { stranded::ensure_not_renamed(ownerless, &outline::of(&checked)) } else { Ok(()) }
    });
    findings.extend(reachable.err().map(|error| Finding::of(Err(error))));
    for step in recipe.stages.iter().flat_map(|stage| &stage.steps) {
        let program = step.block.body.value("command").and_then(|command| command.as_tuple()?.first()?.as_str());
        // Only a warning: an earlier stage may write it.
        if let Some(program) = program.filter(|program| engine::locate(Path::new(program), root).is_none()) {
            let text = format!("{name}: step `{}` runs `{program}`, which is missing or not executable", step.name);
            findings.push(Finding::new(Severity::Warning, text));
        }
    }
    if findings.is_empty() {
        let text = if options.demand_values { "passes its checks and has its values" } else { "passes its checks" };
        findings.push(Finding::of(Ok(format!("{name} {text}"))));
    }
    findings
}
