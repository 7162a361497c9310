//! The engine's own `validate` on each stage of a recipe, with what it says placed in the library.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use tempfile::TempDir;

use super::Binary;
use super::complaint::{Complaint, Position, Range, Verdict};
use super::scratch::{self, Scratch};
use crate::base::Engine;
use crate::base::diagnostic::{Code, Diagnostic, Severity};
use crate::base::source::{Place, Span};
use crate::blueprint::{Blueprint, State};
use crate::check::Checked;
use crate::config::Loader;
use crate::sys::process::Captured;

/// Works in folders of its own with no backend, so it never sees a state. They go when it does.
pub struct Validator<'a> {
    loader: &'a Loader,
    root: &'a Path,
    engine_path: Option<&'a Path>,
    /// Spares each recipe a download of its providers.
    plugins: TempDir,
}

impl<'a> Validator<'a> {
    pub fn new(loader: &'a Loader, root: &'a Path, engine_path: Option<&'a Path>) -> Result<Self> {
        Ok(Self { loader, root, engine_path, plugins: scratch::temporary(root)? })
    }

    /// The recipe must have passed its check.
    pub fn validate(&self, checked: &Checked) -> Result<Vec<Diagnostic>> {
        let (recipe, binary) = (checked.recipe, Binary::find(checked.engine, self.engine_path)?);
        let blueprint = match Blueprint::generate(checked, self.loader, State::Detached)
            .and_then(|it| it.with_own_files(checked, self.loader))
        {
            Ok(blueprint) => blueprint,
            Err(diagnostic) => return Ok(vec![diagnostic]),
        };
        let copy = Scratch::of(self.root, checked, &blueprint)?;
        let run =
            |arguments: &[&str]| copy.run(&binary, self.plugins.path(), true, &[arguments, &["-no-color"]].concat());
        let report = |complaint: Complaint, stage: Option<usize>| {
            let stage = stage.or_else(|| blueprint.files.get(&complaint.range.as_ref()?.filename)?.stage);
            let place = complaint.range.as_ref().and_then(|range| self.place(&blueprint, range));
            let severity = if complaint.severity == "warning" { Severity::Warning } else { Severity::Error };
            let place = place.unwrap_or_else(|| recipe.file.place(Span::default()));
            let detail = complaint.detail.split_whitespace().collect::<Vec<_>>().join(" ");
            let mut found = Diagnostic::new(severity, Code::EngineValidate, place, complaint.summary)
                .help_if(Some(detail).filter(|detail| !detail.is_empty()));
            found.stages.extend(stage.and_then(|stage| recipe.stage_name(stage)));
            found
        };
        let init = run(&["init", "-backend=false", "-input=false"])?;
        if !init.status.success() {
            return Ok(from_text(&init, "init").into_iter().map(|complaint| report(complaint, None)).collect());
        }
        let form = if checked.engine == Engine::Legacy { "-check-variables=false" } else { "-json" };
        let mut found = Vec::new();
        // One `init` serves all stages, which are taken away from the last.
        for stage in (0..recipe.stages.len()).rev() {
            let output = run(&["validate", form])?;
            let complaints = match serde_json::from_str(&output.stdout) {
                Ok(Verdict { diagnostics }) if output.status.success() || !diagnostics.is_empty() => diagnostics,
                _ if output.status.success() => Vec::new(),
                _ => from_text(&output, "validate"),
            };
            found.splice(..0, complaints.into_iter().map(|complaint| report(complaint, Some(stage))));
            for (path, _) in blueprint.files.iter().filter(|(_, file)| file.stage == Some(stage)) {
                fs::remove_file(copy.folder.join(path))
                    .with_context(|| format!("cannot remove `{path}` from a work folder"))?;
            }
        }
        Ok(found)
    }

    fn place(&self, blueprint: &Blueprint, range: &Range) -> Option<Place> {
        let (name, line) = blueprint.origin(range.filename.trim_start_matches("./"), range.start.line)?;
        let source = Arc::new(self.loader.text(&self.root.join(name)).ok()?);
        let (span, text) = (source.line(line), source.slice(source.line(line)));
        Some(Place::new(&source, Span::new(span.end() - text.trim_start().len(), span.end())))
    }
}

/// The errors in what a failed command printed for people. There is at least one.
fn from_text(output: &Captured, command: &str) -> Vec<Complaint> {
    let errors = format!("\n{}", output.stderr);
    let complaint = |text: &str| {
        let (summary, rest) = text.split_once('\n').unwrap_or((text, ""));
        let range = rest.lines().find_map(|line| {
            let (filename, after) = line.strip_prefix("  on ")?.rsplit_once(" line ")?;
            let line = after.split([',', ':']).next()?.parse().ok()?;
            Some(Range { filename: filename.to_owned(), start: Position { line }, end: Position { line } })
        });
        // What is indented under a place is generated text.
        let detail =
            rest.lines().filter(|line| range.is_none() || !line.starts_with(' ')).collect::<Vec<_>>().join(" ");
        Complaint { summary: format!("`{command}` failed: {summary}"), detail, range, ..Complaint::default() }
    };
    let mut complaints: Vec<Complaint> = errors.split("\nError: ").skip(1).map(complaint).collect();
    if complaints.is_empty() {
        complaints.push(complaint(&format!("{}{errors}", output.status)));
    }
    complaints
}
