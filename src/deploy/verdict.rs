//! Tells a fault of a later stage from a stage that only waits for earlier ones. In doubt, it waits.
//!
//! An error is a fault when it is of a kind that rests on values alone, and none of those values can change
//! by what comes first.

use std::collections::BTreeSet;

use anyhow::Result;

use super::Deployment;
use super::flux::Flux;
use crate::analysis::Location;
use crate::engine::complaint::{self, Complaint, Verdict};
use crate::engine::{Failure, Request, Standing};
use crate::sys::process::{self, Child};
use crate::sys::signals;

/// The engines' errors about values that they know. Those about unknown values are not among them.
const ABOUT_KNOWN_VALUES: [&str; 13] = [
    "Resource precondition failed",
    "Module output value precondition failed",
    "Invalid value for variable",
    "Invalid value for input variable",
    "Invalid index",
    "Invalid operand",
    "Invalid function argument",
    "Error in function call",
    "Incorrect attribute value type",
    "Inconsistent conditional result types",
    "Invalid template interpolation value",
    "Unsupported attribute",
    "Output refers to sensitive values",
];

/// A provider that says one of these has looked beyond the value, at something that may yet be made.
const SIGNS_OF_ABSENCE: [&str; 8] =
    ["no such", "not found", "not exist", "could not", "unable to", "failed to", "connect", "denied"];

impl Deployment<'_, '_> {
    /// The errors of a plan that failed which would still be there after the work that comes first.
    pub(super) fn lasting_errors(&self, request: &Request, standing: &Standing) -> Result<Option<Failure>> {
        self.configure(request.loaded, self.overrides(request))?;
        let validated = process::capture(self.engine().args(["validate", "-json"]), Child::Query)?;
        let mut complaints = serde_json::from_str(&validated.stdout).map_or(Vec::new(), |it: Verdict| it.diagnostics);
        complaints.retain(|it| it.severity == "error");
        // `validate` asks no cloud, so whatever it says is about the code.
        let is_invalid = !complaints.is_empty();
        if !is_invalid {
            let mut command = self.plan_command(request, &request.targets, &self.plan_options(request));
            complaints = complaint::in_log(&process::capture(command.arg("-json"), Child::Engine)?.stdout);
        }
        signals::check()?;
        let location = Location::of_recipe(&self.folder.blueprint, self.root, self.recipe);
        let flux = Flux { tree: self.workspace.checker.analyzer.tree(&self.checked.module, None, location), standing };
        let lasting = |complaint: &Complaint| {
            let range = complaint.range.as_ref().filter(|_| complaint.severity == "error")?;
            let origin = |line| self.blueprint.origin(range.filename.trim_start_matches("./"), line);
            let ((file, first), (_, last)) = (origin(range.start.line)?, origin(range.end.line)?);
            let words = format!("{} {}", complaint.summary, complaint.detail).to_lowercase();
            let may_look_further = crate::engine::address::is_data(&complaint.address)
                || complaint.summary.contains("postcondition")
                || (flux.is_header(&file, first) && complaint.may_be_of_whole_block())
                || SIGNS_OF_ABSENCE.iter().any(|sign| words.contains(sign));
            let is_of_argument = !complaint.address.is_empty() && !may_look_further;
            let is_of_values = is_invalid || is_of_argument || ABOUT_KNOWN_VALUES.contains(&&*complaint.summary);
            let stage = flux.steady_stage(&file, &(first..=last)).filter(|_| is_of_values)?;
            let with = (!complaint.address.is_empty()).then(|| format!("  with {},\n", complaint.address));
            let (summary, with, detail) = (&complaint.summary, with.unwrap_or_default(), &complaint.detail);
            Some((stage, format!("\nError: {summary}\n\n{with}  on {file} line {first}\n\n{detail}\n")))
        };
        let found: BTreeSet<(usize, String)> = complaints.iter().filter_map(lasting).collect();
        let text: String = found.iter().map(|(_, text)| &**text).collect();
        Ok(found.first().map(|(stage, _)| Failure { text: self.secrets.borrow().mask(&text), stage: Some(*stage) }))
    }
}
