//! The last check of each root, and which of them an edit has made stale.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::record::{Record, Unit};
use crate::base::diagnostic::{Diagnostic, Report};
use crate::check::{self, Engines, Workspace};
use crate::lint::names;

/// The bytes of code that are checked before an edit's first findings are shown, and then between two messages.
const FIRST_BATCH: usize = 48 * 1024;
const LATER_BATCH: usize = 128 * 1024;
/// The weight of a root that has not been checked yet.
const GUESS: usize = 16 * 1024;

#[derive(Default)]
pub struct Ledger {
    pub records: BTreeMap<Unit, Record>,
    stale: BTreeSet<Unit>,
    /// Those that were checked since the last edit.
    fresh: FxHashSet<Unit>,
    pub engines: Engines,
    /// The folders of the libraries that recipes pin.
    libraries: Vec<Option<PathBuf>>,
    /// The names of the project's own modules.
    modules: Vec<String>,
    /// The faults of the manifests that are only there to be included.
    fragment_faults: Vec<Diagnostic>,
    must_list_recipes: bool,
    must_list_unused: bool,
}

impl Ledger {
    pub fn of_project(workspace: &Workspace) -> Self {
        Self { modules: workspace.library().names().to_vec(), must_list_recipes: true, ..Self::default() }
    }

    pub fn of_folder(path: &Path) -> Self {
        let mut ledger = Self::default();
        ledger.add(Unit::Folder(path.to_path_buf()));
        ledger
    }

    pub fn is_settled(&self) -> bool {
        self.stale.is_empty() && !self.must_list_recipes && !self.must_list_unused
    }

    fn add(&mut self, unit: Unit) {
        if !self.records.contains_key(&unit) {
            self.records.insert(unit.clone(), Record { weight: GUESS, ..Record::default() });
            self.stale.insert(unit);
        }
    }

    fn retain(&mut self, keep: impl Fn(&Unit) -> bool) {
        self.records.retain(|unit, _| keep(unit));
        self.stale.retain(keep);
    }

    /// Marks what `is_stale` picks, unless it is fresh. Tells whether it picked any.
    fn mark(&mut self, is_stale: impl Fn(&Unit, &Record) -> bool) -> bool {
        let picked: Vec<&Unit> =
            self.records.iter().filter(|(unit, it)| is_stale(unit, it)).map(|(unit, _)| unit).collect();
        self.stale.extend(picked.iter().copied().filter(|unit| !self.fresh.contains(unit)).cloned());
        !picked.is_empty()
    }

    /// The same for an edit, which also reaches whatever reads the outputs of those.
    fn mark_with_readers(&mut self, is_stale: impl Fn(&Record) -> bool) -> bool {
        self.fresh.clear();
        let has_any = self.mark(|_, record| is_stale(record));
        loop {
            let stale = self.stale.clone();
            self.mark(|_, it| it.standing.links.iter().any(|(name, ..)| stale.contains(&Unit::Recipe(name.clone()))));
            if self.stale.len() == stale.len() {
                return has_any;
            }
        }
    }

    /// `declared` has the addresses and doubtful words that came or went, or is `None` when that is not known. Hints, and the
    /// findings of unused modules and shared values, rest on what the whole library declares.
    pub fn code_changed(&mut self, real: &Path, declared: Option<&BTreeSet<String>>) {
        self.mark_with_readers(|record| record.reads.contains(real) || (record.reads_more && record.is_around(real)));
        if declared.is_none_or(|declared| !declared.is_empty()) {
            let has_variable = declared.is_none_or(|all| all.iter().any(|address| address.starts_with("var.")));
            let is_wanted = |it: &Record| declared.map_or(!it.wants.is_empty(), |all| !all.is_disjoint(&it.wants));
            self.mark(|_, it| !it.diagnostics.is_empty() || (it.shares && has_variable) || is_wanted(it));
        }
    }

    pub fn manifest_changed(&mut self, real: &Path) {
        self.must_list_recipes = true;
        self.mark_with_readers(|it| it.reads.contains(real) || it.shares || !it.diagnostics.is_empty());
    }

    /// A file that may have been read, and that no root owns up to, may have been read by any of them.
    pub fn file_changed(&mut self, real: &Path, may_be_read: bool) {
        // A blueprint's folder may be the project's, and so lie around the schemas and the locks.
        let owns = |it: &Record| it.reads.contains(real) || (it.standing.folder.is_none() && it.is_around(real));
        let is_owned = self.records.values().any(owns);
        self.mark_with_readers(|it| it.is_around(real) || (may_be_read && (it.reads_more || !is_owned)));
    }

    fn standing_changed(&mut self, workspace: &Workspace) {
        let is_open_to_all =
            workspace.catalog.may_have_local_backend() || self.records.values().any(|it| it.standing.folder.is_some());
        self.mark(|unit, it| {
            matches!(unit, Unit::Recipe(_)) && (is_open_to_all || it.is_linked || !it.diagnostics.is_empty())
        });
    }

    fn list_recipes(&mut self, workspace: &Workspace) {
        let count = self.records.len();
        self.retain(|unit| !matches!(unit, Unit::Recipe(name) if workspace.position(name).is_none()));
        let kept = self.records.len();
        workspace.roster().iter().for_each(|recipe| self.add(Unit::Recipe(recipe.name.clone())));
        if kept != count || kept != self.records.len() {
            self.standing_changed(workspace);
        }
        let engines = Engines::of(workspace.roster());
        let libraries: Vec<_> = workspace.catalog.pinned().iter().map(|pinned| pinned.folder.clone()).collect();
        if (self.engines, &self.libraries) != (engines, &libraries) {
            (self.engines, self.libraries) = (engines, libraries);
            self.mark(|unit, _| matches!(unit, Unit::Module(_)));
        }
        self.fragment_faults = workspace.catalog.fragment_faults();
        self.must_list_unused = true;
    }

    fn list_unused(&mut self, workspace: &Workspace) {
        let used: FxHashSet<&Path> = self.records.values().flat_map(|it| &it.folders).map(|it| it.as_path()).collect();
        let is_unused = |name: &&String| !used.contains(workspace.library().root().join(name).as_path());
        let unused: BTreeSet<Unit> = self.modules.iter().filter(is_unused).cloned().map(Unit::Module).collect();
        self.retain(|unit| !matches!(unit, Unit::Module(_)) || unused.contains(unit));
        unused.into_iter().for_each(|unit| self.add(unit));
    }

    /// Takes the roots to check next off the list. `focus` is the file that was just edited, and its name in reports.
    pub fn next_batch(&mut self, workspace: &Workspace, focus: Option<(&Path, &str)>) -> Vec<Unit> {
        if std::mem::take(&mut self.must_list_recipes) {
            self.list_recipes(workspace);
        }
        if !matches!(self.stale.first(), Some(Unit::Recipe(_))) && std::mem::take(&mut self.must_list_unused) {
            self.list_unused(workspace);
        }
        let (mut batch, mut room) = (Vec::new(), if focus.is_some() { FIRST_BATCH } else { LATER_BATCH });
        let mut waiting: Vec<(&Unit, &Record)> = self.stale.iter().map(|unit| (unit, &self.records[unit])).collect();
        if let Some((real, name)) = focus {
            waiting.sort_by_cached_key(|(_, it)| (!it.is_around(real), it.weight));
            // One root for each finding that the file shows now, so that none flickers.
            let mut shown = BTreeSet::new();
            for (unit, record) in &waiting {
                let own = record
                    .diagnostics
                    .iter()
                    .filter(|it| it.places().map(|it| it.0).chain([&it.place]).any(|it| it.source.name == name));
                if own.filter(|it| shown.insert((it.code, it.place.span))).count() > 0 {
                    batch.push((*unit).clone());
                    room = room.saturating_sub(record.weight);
                }
            }
        }
        let least = if focus.is_some() { 1 } else { rayon::current_num_threads() };
        for (unit, record) in waiting {
            if record.weight > room && batch.len() >= least {
                break;
            }
            if !batch.contains(unit) {
                batch.push(unit.clone());
                room = room.saturating_sub(record.weight.max(1024));
            }
        }
        batch.iter().for_each(|unit| _ = self.stale.remove(unit));
        batch
    }

    pub fn enter(&mut self, workspace: &Workspace, results: Vec<(Unit, Record)>) {
        let mut has_other_standing = false;
        for (unit, record) in results {
            let old = self.records.get(&unit);
            has_other_standing |= old.is_some_and(|old| old.standing != record.standing);
            self.must_list_unused |= old.is_some_and(|old| old.folders != record.folders);
            self.fresh.insert(unit.clone());
            self.records.insert(unit, record);
        }
        if has_other_standing {
            self.standing_changed(workspace);
        }
    }

    /// What `check` would report, less the findings of the roots that are stale.
    pub fn report(&self) -> Report {
        let current = self.records.iter().filter(|(unit, _)| !self.stale.contains(unit));
        let claims = current.clone().filter_map(|(unit, record)| match unit {
            Unit::Recipe(name) => Some((name.as_str(), &record.claims[..])),
            _ => None,
        });
        let mut all: Vec<_> =
            current.flat_map(|(_, it)| &it.diagnostics).chain(&self.fragment_faults).cloned().collect();
        all.extend(names::across(claims).into_iter().map(|(_, warning)| warning));
        check::drop_echoes(&mut all);
        Report::new(all)
    }
}
