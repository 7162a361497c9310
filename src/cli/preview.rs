use std::collections::BTreeSet;
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use clap::{Args, ValueEnum};
use rayon::prelude::*;

use super::choice::Choice;
use super::values::Values;
use super::{Global, output};
use crate::base::diagnostic::{Code, Diagnostic, Report, has_errors};
use crate::base::files::FileKind;
use crate::check::{self, Checker, Options, Workspace};
use crate::checkout::{Inspection, at_commit};
use crate::config::{Extent, Loader};
use crate::eval::root::Defaults;
use crate::eval::root::sketch::Sketch;
use crate::preview::{self, Comparison};
use crate::project::recipe::Recipe;
use crate::report::human;
use crate::sys::{Disk, cache};

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    Human,
    Markdown,
    PlanJson,
}

#[derive(Args)]
#[command(after_help = "Examples:
  assemble preview db@prod
  assemble preview --against origin/main --format markdown
  assemble preview --dir infra/prod --format plan-json > plan.json")]
pub struct Preview {
    /// The recipes; with none, all of them
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Preview a plain Terraform folder instead
    #[arg(long, value_name = "PATH", conflicts_with_all = ["names", "changed", "exclude"])]
    dir: Option<PathBuf>,
    /// With --dir, take types and secrets from this output of `providers schema -json`
    #[arg(long, value_name = "FILE", requires = "dir")]
    schema: Option<PathBuf>,
    /// Show only what differs from this branch, tag or commit
    #[arg(long, value_name = "REF")]
    against: Option<String>,
    /// How to print it; `plan-json` is the engines' plan format, for one root
    #[arg(long, value_enum, default_value_t = Format::Human)]
    format: Format,
    /// Show private values too, though never sensitive ones
    #[arg(long)]
    show_values: bool,
    #[command(flatten)]
    values: Values,
    #[command(flatten)]
    choice: Choice,
}

/// The roots as they are now, as they were, and the warnings that a reviewer should see.
type Sides = (Vec<preview::Preview>, Vec<preview::Preview>, String);

/// Findings go to stderr, and errors end the command. Gives the warnings about objects, a line each.
fn admit(checker: &Checker, options: &Options, diagnostics: Vec<Diagnostic>) -> Result<String> {
    let about_objects =
        diagnostics.iter().filter(|it| matches!(it.code, Code::SharedName | Code::SubnetRange) && !it.is_ignored());
    let line = |it: &Diagnostic| {
        human::printable(&format!("! {}:{}: {}", it.place.source.name, it.place.start().line, it.message)) + "\n"
    };
    let warnings: BTreeSet<String> = about_objects.map(line).collect();
    let report = Report::new(diagnostics);
    output::remark(&human::render(&report));
    output::note(checker.analyzer.limit_note());
    output::note(checker.analyzer.remote_note());
    ensure!(report.passes(false), "{}; nothing was previewed", human::tally(&report).unwrap_or_default());
    check::ensure_all_are_taken(checker, options).map(|()| warnings.into_iter().collect())
}

impl Preview {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let is_json = self.format == Format::PlanJson;
        ensure!(
            !is_json || self.against.is_none(),
            "`plan-json` is a plan from an empty state, and takes no `--against`"
        );
        let options =
            self.values.add_to(Options { reveals_values: self.show_values || is_json, ..global.options() })?;
        let sides =
            self.dir.as_ref().map_or_else(|| self.recipes(global, &options), |typed| self.folder(typed, &options))?;
        // The process is about to end, and freeing what it has made would take a good part of its time.
        let (new, old, warnings) = &*ManuallyDrop::new(sides);
        output::print(&match (&self.against, self.format, &new[..]) {
            (Some(reference), format, _) => {
                let names: BTreeSet<&str> = new.iter().chain(old).map(|it| &*it.name).collect();
                let compare = |name: &&str| {
                    Comparison::of(name, old.iter().find(|it| it.name == *name), new.iter().find(|it| it.name == *name))
                };
                let comparisons: Vec<_> = names.par_iter().map(compare).collect();
                match format {
                    Format::Human => preview::changes_for_people(&comparisons, reference),
                    _ => preview::changes_in_markdown(&comparisons, reference, warnings.clone()),
                }
            }
            (None, Format::Human, _) => preview::for_people(new),
            (None, Format::Markdown, _) => preview::in_markdown(new, warnings.clone()),
            (None, Format::PlanJson, [only]) => preview::plan_json(only),
            (None, Format::PlanJson, all) => {
                bail!("`plan-json` is for one root, and {} are chosen; name one", all.len())
            }
        })?;
        Ok(ExitCode::SUCCESS)
    }

    fn previews<'a>(
        &self,
        workspace: &Workspace<'a>,
        recipes: &[Recipe<'a>],
        options: &Options,
    ) -> Vec<preview::Preview> {
        let one = |recipe| {
            if self.against.is_none() {
                return preview::Preview::of_recipe(recipe, workspace.sketch(recipe, options));
            }
            let mut preview = preview::Preview::of_recipe(recipe, workspace.traced_sketch(recipe, options));
            preview.state =
                Some(workspace.backend(recipe, options, Defaults::Trusted).identity(workspace.library().project()));
            preview
        };
        recipes.par_iter().map(one).collect()
    }

    /// A user's own values are the same on both sides.
    fn earlier(&self, loader: &Loader, folder: &Path, options: &Options) -> Result<Option<Loader>> {
        let at = |reference: &String| at_commit(loader, folder, reference, &options.supplied.files);
        self.against.as_ref().map(at).transpose()
    }

    fn recipes(&self, global: &Global, options: &Options) -> Result<Sides> {
        let project = global.project()?;
        let workspace = project.workspace();
        let mut recipes =
            self.choice.recipes(&project, &workspace, &self.names, options)?.context("nothing was previewed")?;
        if let Some(child) = recipes.iter().find(|it| it.is_child_module() && self.names.contains(&it.name)) {
            bail!("`{}` is a child module, and has instances only in its callers; name one of those", child.name);
        }
        recipes.retain(|recipe| !recipe.is_child_module());
        recipes.sort_by(|a, b| a.name.cmp(&b.name));
        let found = Inspection::of_recipes(&workspace, &recipes, options, self.choice.has_reference());
        let warnings = admit(&workspace.checker, options, found)?;
        let new = self.previews(&workspace, &recipes, options);
        let Some(loader) = self.earlier(workspace.loader, project.root(), options)? else {
            return Ok((new, Vec::new(), warnings));
        };
        let earlier = Workspace::new(&loader, project.root());
        let mut old = earlier.select(&self.names).recipes;
        old.retain(|recipe| !recipe.is_child_module());
        let exclusions = self.choice.exclusions(&workspace);
        old.retain(|it| {
            new.iter().any(|new| new.name == it.name)
                || (workspace.position(&it.name).is_none() && !exclusions.covers(&it.name))
        });
        if let Some((recipe, reference)) = old.iter().find(|it| it.lacks_library).zip(self.against.as_ref()) {
            let name = &recipe.name;
            bail!(
                "the libraries that `{name}` has in `{reference}` are not fetched; run `assemble fetch --against {reference}`"
            );
        }
        let faulty =
            earlier.check_each(&old, options, |it| has_errors(&it.diagnostics).then(|| it.recipe.name.clone()));
        output::note(
            faulty
                .into_iter()
                .flatten()
                .map(|name| format!("`{name}` has errors in that commit, so less is known of it there")),
        );
        let unseen =
            earlier.checker.analyzer.remote_note().filter(|_| workspace.checker.analyzer.remote_note().is_none());
        if let Some(reference) = unseen.and(self.against.as_ref()) {
            let text = format!(
                "some remote modules of that commit are not fetched; run `assemble fetch --against {reference}`"
            );
            // Their instances would show as new, and those that go would not show.
            if recipes.iter().any(|recipe| !workspace.remote_calls(recipe, options).is_empty()) {
                bail!(text);
            }
            output::note(Some(text));
        }
        Ok((new, self.previews(&earlier, &old, options), warnings))
    }

    fn checker<'a>(&self, loader: &'a Loader) -> Result<Checker<'a>> {
        let mut checker = Checker::new(loader);
        checker.analyzer.schemas.given = self.schema.as_deref().map(super::schema::given).transpose()?;
        Ok(checker)
    }

    fn folder(&self, typed: &Path, options: &Options) -> Result<Sides> {
        let real = dunce::canonicalize(typed).with_context(|| format!("cannot open `{}`", typed.display()))?;
        ensure!(real.is_dir(), "`{}` is not a folder", typed.display());
        let (name, tops) = (typed.to_string_lossy().into_owned(), [real.clone()]);
        let loader = ManuallyDrop::new(
            Loader::new(Arc::new(Disk::around(&tops)), Extent::Folders(vec![(real.clone(), name.clone())]))
                .with_cache(cache::folder()),
        );
        let checker = ManuallyDrop::new(self.checker(&loader)?);
        let draw = if self.against.is_some() { Sketch::traced } else { Sketch::of };
        let preview = |checker: &Checker| {
            preview::Preview::of_folder(name.clone(), check::sketch_of_folder(checker, &real, options, draw))
        };
        let warnings = admit(&checker, options, check::folders(&checker, &tops, false, options).0)?;
        let earlier = self.earlier(&loader, &real, options)?.filter(|it| it.files().kind(&real) == FileKind::Folder);
        let old = earlier.as_ref().map(|loader| self.checker(loader).map(|checker| preview(&checker))).transpose()?;
        Ok((vec![preview(&checker)], Vec::from_iter(old), warnings))
    }
}
