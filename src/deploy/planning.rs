//! `plan` and `drift`: what would be done, in words and in the report. Neither changes anything.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Error, Result};
use serde_json::Value;

use super::fleet::{Outcome, Row, Status};
use super::saved::SavedRecipe;
use super::{Deployment, console};
use crate::base::diagnostic::{counted, listed};
use crate::blueprint::placement;
use crate::engine::plan::ResourceChange;
use crate::engine::state::State;
use crate::preview::{self, Preview};
use crate::report::run::ChangeReport;
use crate::run::Run;
use crate::run::drift::drifted;
use crate::run::outlook::{Incurable, Outlook, StageWork};
use crate::run::progress::Progress;
use crate::run::review::Review;
use crate::syntax::quote;
use crate::sys::signals;

/// An expression of any type that no plan knows.
const UNKNOWN: &str = "jsondecode(timestamp())";

/// What `plan` and `apply` can be asked beyond the code.
#[derive(Default)]
pub struct Steering {
    pub replace: Vec<String>,
    pub refresh_only: bool,
}

/// A planned value as HCL.
fn expression(value: &Value, unknown: &Value) -> String {
    let joined = |parts: Vec<String>| parts.join(", ");
    match value {
        _ if *unknown == true => UNKNOWN.to_owned(),
        Value::String(text) => quote(text),
        Value::Array(items) => {
            format!("[{}]", joined(items.iter().enumerate().map(|(at, it)| expression(it, &unknown[at])).collect()))
        }
        Value::Object(fields) => {
            let names = fields.keys().chain(unknown.as_object().into_iter().flat_map(|marks| marks.keys()));
            let field = |name: &String| format!("{} = {}", quote(name), expression(&value[name], &unknown[name]));
            format!("{{ {} }}", joined(std::collections::BTreeSet::from_iter(names).into_iter().map(field).collect()))
        }
        plain => plain.to_string(),
    }
}

impl Deployment<'_, '_> {
    /// With `saves`, the outcome has what `plan --out` needs.
    pub fn plan(&self, steering: &Steering, saves: bool, earlier: &[Row]) -> Result<Outcome> {
        let (run, (state, progress)) = self.connect(false)?;
        self.ensure_not_renamed(&state)?;
        let mut saved = saves.then(|| self.grounds(&state, steering));
        self.reuses_plans.set(saves);
        let outcome = match steering.refresh_only {
            true => self.plan_refresh(&run, &progress, saved.as_mut())?,
            false => {
                run.replace(&steering.replace, &state)?;
                self.plan_stages(&run, (state, progress), earlier, saved.as_mut())?
            }
        };
        Ok(Outcome { saved: saved.map(Arc::new), ..outcome })
    }

    fn plan_refresh(&self, run: &Run, progress: &Progress, saved: Option<&mut SavedRecipe>) -> Result<Outcome> {
        let planned = progress.held.map(|_| run.refreshed(progress)).transpose()?.filter(|it| it.plan.refreshes());
        if let Some(saved) = saved {
            (saved.review, saved.first) = (Some(Review::default()), self.engine_plan()?);
        }
        let Some(planned) = planned else { return Ok(self.nothing_to_refresh()) };
        console::write_out(&planned.plan.text);
        self.report_drift(drifted(&planned.plan, |_, _| true));
        Ok(Outcome::new(Status::Changes, "the state would be refreshed".to_owned()))
    }

    pub(super) fn nothing_to_refresh(&self) -> Outcome {
        console::write_out(&format!("No changes: the state of {} needs no refresh.\n", self.subject()));
        Outcome { is_whole: true, ..Outcome::new(Status::NoChanges, String::new()) }
    }

    fn plan_stages(
        &self,
        run: &Run,
        (state, progress): (State, Progress),
        earlier: &[Row],
        saved: Option<&mut SavedRecipe>,
    ) -> Result<Outcome> {
        let awaited = self.awaited(earlier);
        if !awaited.is_empty() {
            return Ok(self.waiting(&awaited));
        }
        let pending: Vec<&Row> = earlier.iter().filter(|row| !row.outcome.is_whole).collect();
        let behind: Vec<String> = pending.iter().map(|row| row.name.clone()).collect();
        self.foreseen.replace((!pending.is_empty()).then(|| self.foreseen_readings(&pending)));
        let outlook = match run.look((state.clone(), progress.clone())) {
            Ok(outlook) => outlook,
            Err(error) => return self.waiting_or(error, behind),
        };
        self.report_outlook(&outlook, !behind.is_empty());
        console::write_out(&outlook.plan.text);
        console::write_out(&self.secrets.borrow().mask(&self.summary(&outlook, &behind)));
        if let Some(saved) = saved {
            let review = run.review(&progress, &outlook)?;
            if behind.is_empty() && outlook.next().is_some() && run.plan_first_work(progress, &review)? {
                saved.first = self.engine_plan()?;
            }
            saved.review = Some(review);
        }
        let has_work = outlook.next().is_some();
        let note = (!behind.is_empty()).then(|| format!("provisional, behind {}", listed(&behind)));
        let detail = self.work(&outlook).into_iter().chain(note).collect::<Vec<_>>().join("; ");
        self.report.borrow_mut().waits_for = behind;
        Ok(Outcome {
            is_whole: !has_work && pending.is_empty(),
            foreseen: self.foreseen_outputs(&outlook, &state),
            ..Outcome::new(if has_work { Status::Changes } else { Status::NoChanges }, detail)
        })
    }

    /// A plan may have failed only for want of a producer's work.
    fn waiting_or(&self, error: Error, behind: Vec<String>) -> Result<Outcome> {
        signals::check()?;
        let sources = Some(self.empty_sources()).filter(|sources| !sources.is_empty()).unwrap_or(behind);
        if sources.is_empty() || error.is::<Incurable>() { Err(error) } else { Ok(self.waiting(&sources)) }
    }

    /// The outputs that would change, each as HCL.
    fn foreseen_outputs(&self, outlook: &Outlook, state: &State) -> BTreeMap<String, String> {
        let planned = outlook.plan.changed_outputs().map(|(name, change)| {
            let value = expression(&change.after, &change.after_unknown);
            // JSON does not tell a set from a list.
            let is_set = change.after.is_array() && state.outputs.get(name).is_some_and(|it| it.kind[0] == "set");
            (name.clone(), if is_set { format!("toset({value})") } else { value })
        });
        let unplanned = outlook.unplanned(&self.outline);
        let later = self.outline.outputs.iter().filter(|(_, stage)| unplanned.contains(stage));
        planned.chain(later.map(|(name, _)| (name.clone(), UNKNOWN.to_owned()))).collect()
    }

    /// Overrides that give each `dependency` what its producer's plan has, with the stage that first reads it.
    fn foreseen_readings(&self, pending: &[&Row]) -> Vec<(usize, String)> {
        let readings = self.checked.readings.iter().filter_map(|reading| {
            let producer = pending.iter().find(|row| row.name == reading.producer)?;
            Some((reading.source.as_ref()?.0, placement::outputs_read(reading, &producer.outcome.foreseen)))
        });
        readings.collect()
    }

    pub fn drift(&self, earlier: &[Row]) -> Result<Outcome> {
        let awaited = self.awaited(earlier);
        if !awaited.is_empty() {
            return Ok(self.waiting(&awaited));
        }
        let (run, read) = self.connect(false)?;
        self.ensure_not_renamed(&read.0)?;
        let (drift, outlook) = match run.drift(read) {
            Ok(found) => found,
            Err(error) => return self.waiting_or(error, Vec::new()),
        };
        self.report_drift(drift);
        self.report_outlook(&outlook, false);
        let (report, subject) = (self.report.borrow(), self.subject());
        let outside = report.drift.iter().map(ChangeReport::drift_line).collect();
        let part = |title: &str, lines: String| {
            let body = console::items(lines.lines().map(str::to_owned));
            (!lines.is_empty()).then(|| format!("\n{title}, in {subject}:{body}\n"))
        };
        let text: String =
            part("Changed outside", outside).into_iter().chain(part("Not yet applied", report.rest())).collect();
        if text.is_empty() {
            console::write_out(&format!("\nNo drift: {subject} is as its code says.\n"));
            return Ok(Outcome { is_whole: true, ..Outcome::new(Status::NoChanges, String::new()) });
        }
        console::write_out(&text);
        let count =
            (!report.drift.is_empty()).then(|| format!("{} changed outside", counted(report.drift.len(), "object")));
        Ok(Outcome::new(Status::Changes, count.into_iter().chain(self.work(&outlook)).collect::<Vec<_>>().join("; ")))
    }

    fn waiting(&self, producers: &[String]) -> Outcome {
        let detail = format!("for {}", listed(producers));
        let preview = Preview::of_recipe(self.recipe, self.workspace.sketch(self.recipe, &self.request.options));
        console::write_out(&format!(
            "{}\n{} waits {detail}, and cannot be planned until that is applied. The preview above is from the code alone.\n",
            preview::for_people(&[preview]),
            self.subject()
        ));
        self.report.borrow_mut().waits_for = producers.to_vec();
        let foreseen = self.outline.outputs.keys().map(|name| (name.clone(), UNKNOWN.to_owned())).collect();
        Outcome { foreseen, ..Outcome::new(Status::Waiting, detail) }
    }

    fn work(&self, outlook: &Outlook) -> Vec<String> {
        let work = outlook.stages.iter().zip(&self.outline.stages).filter(|(work, _)| work.has_work);
        work.map(|(work, name)| format!("{name}: {}", self.tally(work))).collect()
    }

    fn summary(&self, outlook: &Outlook, behind: &[String]) -> String {
        let caveat =
            (!behind.is_empty()).then(|| format!("This is provisional until {} is applied.\n", listed(behind)));
        let (outline, report, caveat) = (&self.outline, self.report.borrow(), caveat.unwrap_or_default());
        let Some(next) = outlook.next() else {
            return format!("\nNo changes: every stage of {} is applied.\n{caveat}", self.subject());
        };
        let losses = report.changes().filter(|it| it.is_loss()).map(|it| it.line().trim_end().to_owned());
        let losses = Some(console::items(losses)).filter(|lines| !lines.is_empty());
        let mut text = losses.map(|lines| format!("\nDeletions and replacements:{lines}\n")).unwrap_or_default();
        text += &format!("\nThe next work is in {}.\n", outline.title(next));
        for (stage, work) in outlook.stages.iter().enumerate().filter(|(_, work)| work.has_work) {
            let is_provisional = report.stages.iter().any(|it| it.name == outline.stages[stage] && it.provisional);
            let note = if is_provisional { " (provisional)" } else { "" };
            text += &format!("  {}{note}: {}\n", outline.title(stage), self.tally(work));
        }
        if let Some(obstacle) = &outlook.obstacle {
            let stages = outlook.unplanned(outline);
            let (what, names) = (self.obstacle(outlook, stages.start), outline.stages[stages].join(", "));
            text += &format!("Stages that wait for {what}, and cannot be planned yet: {names}. The engine says:\n");
            text += &obstacle.text;
        }
        text + &caveat
    }

    fn tally(&self, work: &StageWork) -> String {
        let count = |test: &dyn Fn(&ResourceChange) -> bool| work.changes.iter().filter(|it| test(it)).count();
        let counts = [
            (count(&|it| it.creates() && !it.deletes()), "to add"),
            (count(&|it| it.change.does("update")), "to change"),
            (count(&|it| it.replaces()), "to replace"),
            (count(&|it| it.deletes() && !it.creates()), "to destroy"),
            (count(&|it| it.change.does("forget") && !it.creates()), "to forget"),
            (count(&|it| !it.change.importing.is_null()), "to import"),
            (count(&|it| it.previous_address.is_some()), "to move"),
        ];
        let steps = listed(work.steps.iter().map(|index| &self.outline.steps[*index].name));
        let mut parts = Vec::from_iter((!work.steps.is_empty()).then(|| format!("first {steps}")));
        parts.extend(counts.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!("{count} {what}")));
        parts.extend((!work.outputs.is_empty()).then(|| counted(work.outputs.len(), "output")));
        if parts.is_empty() { "the records of steps".to_owned() } else { parts.join(", ") }
    }
}
