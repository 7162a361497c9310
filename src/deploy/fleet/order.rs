//! Runs recipes side by side, each as soon as those before it are done.

use std::sync::mpsc;
use std::time::{Duration, Instant};

use super::{Act, Fleet, Outcome, Row, Status};
use crate::base::diagnostic::listed;
use crate::deploy::{Deployment, Purpose, Request, console, screen};
use crate::sys::signals;

impl Fleet<'_, '_> {
    /// For each recipe, those that must be done first. Recipes that are not in this run still pass the order on.
    fn predecessors(&self) -> Vec<Vec<usize>> {
        let (estate, positions) = (self.workspace.estate(&self.request.options), self.positions());
        let mut before = vec![Vec::new(); self.recipes.len()];
        for (reader, at) in positions.iter().enumerate().filter(|_| self.purpose != Purpose::Read) {
            let upstream = estate.upstream([*at], |other| !positions.contains(&other));
            for producer in upstream.iter().filter_map(|other| positions.iter().position(|own| own == other)) {
                match self.purpose {
                    Purpose::Destroy => before[producer].push(reader),
                    _ => before[reader].push(producer),
                }
            }
        }
        before
    }

    pub(super) fn run_one(&self, index: usize, request: Request, earlier: &[Row], act: Act) -> Outcome {
        let recipe = &self.recipes[index];
        if self.request.is_one_of_many {
            let width = self.recipes.iter().map(|recipe| recipe.name.chars().count()).max().unwrap_or(0);
            screen::label(format!("\x1b[{}m{:width$} |\x1b[0m", [36, 35, 34, 33, 32][index % 5], recipe.name));
        }
        let mut report = Default::default();
        let outcome = Deployment::open(self.project, self.workspace, recipe, request, self.purpose)
            .and_then(|deployment| {
                let outcome = act(&deployment, earlier);
                report = deployment.report.take();
                outcome
            })
            .inspect_err(|error| console::say(&format!("\x1b[1;91merror\x1b[0m: {error:#}")));
        screen::end_turn();
        Outcome { report, ..outcome.unwrap_or_else(|error| Row::failed(&recipe.name, &error).outcome) }
    }

    pub(super) fn run_in_order(&self, requests: &[Request], act: Act) -> Vec<Row> {
        let (before, count) = (self.predecessors(), self.recipes.len());
        let name = |index: usize| &self.recipes[index].name;
        let mut started: Vec<Option<Instant>> = vec![None; count];
        let mut rows: Vec<Option<Row>> = (0..count).map(|_| None).collect();
        let (sender, receiver) = mpsc::channel();
        std::thread::scope(|scope| {
            let mut running = Vec::new();
            while rows.iter().any(Option::is_none) {
                let is_due = |at: &usize| {
                    started[*at].is_none() && rows[*at].is_none() && before[*at].iter().all(|it| rows[*it].is_some())
                };
                if let Some(index) = (0..count).find(is_due).filter(|_| running.len() < self.jobs) {
                    let earlier = || before[index].iter().filter_map(|at| rows[*at].as_ref());
                    let failed = listed(earlier().filter(|row| row.outcome.status.is_failure()).map(|row| &row.name));
                    let waiting =
                        listed(earlier().filter(|row| row.outcome.status == Status::Waiting).map(|row| &row.name));
                    let passed = match () {
                        () if signals::is_interrupted() => Some((Status::Skipped, "interrupted".to_owned())),
                        () if !failed.is_empty() => Some((Status::Skipped, format!("because of {failed}"))),
                        () if waiting.is_empty() || self.purpose != Purpose::Apply => None,
                        () => Some((Status::Waiting, format!("for {waiting}"))),
                    };
                    if let Some((status, reason)) = passed {
                        rows[index] =
                            Some(Row { name: name(index).clone(), outcome: Outcome::new(status, reason), time: None });
                        continue;
                    }
                    let earlier: Vec<Row> = earlier().cloned().collect();
                    let sender = sender.clone();
                    let work =
                        move || _ = sender.send((index, self.run_one(index, requests[index].clone(), &earlier, act)));
                    started[index] = Some(Instant::now());
                    running.push((
                        index,
                        std::thread::Builder::new().stack_size(crate::STACK_SIZE).spawn_scoped(scope, work),
                    ));
                    continue;
                }
                let time = |at: usize| started[at].map(|since| since.elapsed());
                let each =
                    running.iter().map(|(at, _)| format!("{} {}s", name(*at), time(*at).unwrap_or_default().as_secs()));
                screen::show_progress(format!(
                    "{} of {count} done; running {}",
                    rows.iter().flatten().count(),
                    each.collect::<Vec<_>>().join(", ")
                ));
                // A thread that has ended with nothing to say could not start, or has panicked.
                let silent = running.iter().find(|(_, thread)| thread.as_ref().map_or(true, |it| it.is_finished()));
                let lost =
                    silent.map(|(at, _)| (*at, Outcome::new(Status::Failed, "its thread ended early".to_owned())));
                if let Some((index, outcome)) = receiver.recv_timeout(Duration::from_millis(200)).ok().or(lost) {
                    running.retain(|(at, _)| *at != index);
                    rows[index] = Some(Row { name: name(index).clone(), outcome, time: time(index) });
                }
            }
        });
        screen::show_progress(String::new());
        let mut rows: Vec<_> = started.into_iter().zip(rows.into_iter().flatten()).collect();
        let wave = |row: &Row| {
            self.workspace.position(&row.name).map(|at| self.workspace.estate(&self.request.options).0[at].wave)
        };
        rows.sort_by_key(|(_, row)| {
            wave(row).map(|wave| if self.purpose == Purpose::Destroy { usize::MAX - wave } else { wave })
        });
        rows.into_iter().map(|(_, row)| row).collect()
    }
}
