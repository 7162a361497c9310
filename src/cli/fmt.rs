use std::collections::BTreeSet;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use clap::Args;
use rayon::prelude::*;

use super::{Global, output};
use crate::author::Rewrite;
use crate::author::formatting::{self, Styles};
use crate::base::diagnostic::{Code, Diagnostic, Report, counted};
use crate::base::files::{self, Files};
use crate::base::source::{MAX_FILE_SIZE, Place};
use crate::check::Options;
use crate::checkout::{Project, save_formatted};
use crate::config::{Extent, Loader};
use crate::report::{diff, human};
use crate::syntax::{Style, canonical};
use crate::sys::{Disk, cache};

#[derive(Args)]
#[command(
    after_help = "It prints the name of each file that changes. Generated and fetched files, and any with a syntax error, are left as they are.

Examples:
  assemble fmt
  assemble fmt --check --diff
  assemble fmt infra/ main.tf"
)]
pub struct Fmt {
    /// Files, or folders with all below them, or `-` for standard input; with none, the project
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Write nothing, and fail if a file would change
    #[arg(long)]
    check: bool,
    /// Show the changes to Terraform files; recipes and values may hold secrets, and are only named
    #[arg(long)]
    diff: bool,
}

impl Fmt {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let options = global.options();
        if self.paths == [Path::new("-")] {
            return self.filter(&options);
        }
        let mut files = BTreeSet::new();
        if self.paths.is_empty() {
            let project = global.project().context("`fmt` needs a project, or a path as in `assemble fmt .`")?;
            let (workspace, root) = (project.workspace(), project.root());
            let styles = Styles::of(&workspace, &options);
            let all = formatting::of_project(&workspace, &options).into_iter();
            files.extend(all.map(|path| (files::relative(&path, root), styles.of_file(&path), path)));
        }
        for typed in &self.paths {
            files.extend(named(typed, &options)?);
        }
        let (mut seen, loader) = (
            BTreeSet::new(),
            Loader::new(Arc::new(Disk::default()), Extent::Project("/".into())).with_cache(cache::folder()),
        );
        files.retain(|(.., path)| !formatting::is_off_limits(&loader, path));
        let files: Vec<_> = files.into_iter().filter(|(.., path)| seen.insert(path.clone())).collect();
        let results: Vec<_> = files.par_iter().map(|(name, style, path)| rewrite(name, path, *style)).collect();
        let (mut faults, mut changed) = (Vec::new(), 0);
        for result in results {
            match result.and_then(|file| self.save(file)) {
                Ok(Some(file)) => {
                    changed += 1;
                    output::print(&self.describe(&file))?;
                }
                Ok(None) => {}
                Err(found) => faults.extend(found),
            }
        }
        let has_faults = !faults.is_empty();
        output::remark(&human::render(&Report::new(faults)));
        let verb = if self.check { "would change" } else { "changed" };
        output::remark(&format!("{changed} of {} {verb}.\n", counted(files.len(), "file")));
        Ok(if has_faults || (self.check && changed > 0) { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }

    /// Gives the file back if it differs.
    fn save(&self, file: Rewrite) -> Result<Option<Rewrite>, Vec<Diagnostic>> {
        if file.old != file.new && !self.check {
            save_formatted(&file).map_err(|error| failure(&file.name, format!("{error:#}")))?;
        }
        Ok(Some(file).filter(|file| file.old != file.new))
    }

    fn describe(&self, file: &Rewrite) -> String {
        match self.diff && is_terraform(&file.path) {
            true => diff::render(&file.name, Some(&file.old), Some(&file.new)),
            false => human::printable(&file.name) + "\n",
        }
    }

    fn filter(&self, options: &Options) -> Result<ExitCode> {
        let mut old = Vec::new();
        std::io::stdin().read_to_end(&mut old).context("cannot read standard input")?;
        match canonical("<stdin>", &old, Styles::outside_a_project(options).of_file(Path::new("main.tf"))) {
            Ok(new) if self.check => {
                return Ok(if new.as_bytes() == old { ExitCode::SUCCESS } else { ExitCode::FAILURE });
            }
            Ok(new) => std::io::Write::write_all(&mut std::io::stdout(), new.as_bytes())
                .context("cannot write to standard output")?,
            Err(faults) => {
                output::remark(&human::render(&Report::new(without_text(faults))));
                return Ok(ExitCode::FAILURE);
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// The files that a path on the command line stands for: each one's name, style and real path.
fn named(typed: &Path, options: &Options) -> Result<Vec<(String, Style, PathBuf)>> {
    let real = dunce::canonicalize(typed).with_context(|| format!("cannot open `{}`", typed.display()))?;
    let style_of = |path: &Path, known: &mut Vec<(PathBuf, Styles)>| {
        let Ok(project) = Project::find(path) else { return Styles::outside_a_project(options).of_file(path) };
        let at = known.iter().position(|(root, _)| root == project.root()).unwrap_or_else(|| {
            known.push((project.root().to_path_buf(), Styles::of(&project.workspace(), options)));
            known.len() - 1
        });
        known[at].1.of_file(path)
    };
    let is_wanted = |path: &Path, name: &str| {
        formatting::is_terraform(name)
            || (name.ends_with(".hcl") && Project::find(path).is_ok_and(|it| formatting::is_manifest(it.root(), path)))
    };
    let found = if real.is_dir() {
        formatting::below(&Disk::default(), &real, is_wanted)
    } else {
        let name = typed.file_name().unwrap_or_default().to_string_lossy();
        ensure!(
            formatting::is_terraform(&name) || name.ends_with(".hcl") || name.ends_with(".tfbackend"),
            "`{}` is not in HCL's native syntax, going by its name",
            typed.display()
        );
        vec![real.clone()]
    };
    let mut known = Vec::new();
    let describe = |path: PathBuf| {
        let name = files::join(Path::new(""), typed.join(files::relative(&path, &real))).display().to_string();
        let path = dunce::canonicalize(&path).unwrap_or(path);
        (name, style_of(&path, &mut known), path)
    };
    Ok(found.into_iter().map(describe).collect())
}

fn rewrite(name: &str, path: &Path, style: Style) -> Result<Rewrite, Vec<Diagnostic>> {
    let old = Disk::default()
        .read(path, MAX_FILE_SIZE)
        .map_err(|error| failure(name, format!("cannot read this: {error}")))?;
    match canonical(name, &old, style) {
        Ok(new) => Ok(Rewrite { path: path.to_path_buf(), name: name.to_owned(), old, new: new.into_bytes() }),
        Err(faults) => Err(if is_code(path) { faults } else { without_text(faults) }),
    }
}

/// Any other file may hold secrets.
fn is_code(path: &Path) -> bool {
    let is_manifest = || Project::find(path).is_ok_and(|project| formatting::is_manifest(project.root(), path));
    is_terraform(path) || is_manifest()
}

fn is_terraform(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "tf" || extension == "tofu")
}

fn without_text(faults: Vec<Diagnostic>) -> Vec<Diagnostic> {
    faults.into_iter().map(|it| Diagnostic { place: it.place.without_text(), related: Vec::new(), ..it }).collect()
}

fn failure(name: &str, message: String) -> Vec<Diagnostic> {
    vec![Diagnostic::error(Code::UnreadableFile, Place::path(name), message)]
}
