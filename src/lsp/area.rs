//! A project, or a plain folder, with its analysis as the editor's text has it.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use rayon::prelude::*;

use super::document::Document;
use super::ledger::Ledger;
use super::record::{self, Record};
use super::session::Documents;
use super::snapshot::{Changes, HIDDEN, Snapshot};
use crate::addr::Kind;
use crate::author::formatting::{is_manifest, is_off_limits};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::files::{self, Files};
use crate::base::overlay::Overlay;
use crate::base::source::{MAX_FILE_SIZE, Place};
use crate::check::{Options, Revision};
use crate::config::{self, Extent, Loader, Module, Role, top_level_labels};
use crate::project::library;
use crate::syntax::{Block, Dialect};
use crate::sys::cache;

/// When more files than this change on disk, all is read anew.
const MAX_SINGLE_CHANGES: usize = 16;

pub struct Area {
    pub root: PathBuf,
    pub is_project: bool,
    pub ledger: Ledger,
    disk: Arc<Snapshot>,
    revision: Rc<Revision>,
    /// The same with half-typed blocks read as far as they can be. It is made when a request needs it.
    draft: OnceCell<Rc<Revision>>,
    /// It holds the tree of every file, so that later revisions parse only what has changed.
    _first: Rc<Revision>,
    /// The last one in which anything was checked. It lends its trees to this one, and is freed when that is done.
    retired: Option<Rc<Revision>>,
    is_checked: bool,
}

fn overlay<'d>(below: Arc<dyn Files>, documents: impl Iterator<Item = &'d Document>) -> Overlay {
    Overlay::new(below).with(documents.map(|document| (document.path.clone(), document.text().into())))
}

impl Area {
    pub fn new(root: &Path, is_project: bool, documents: &Documents) -> Self {
        let extent = match is_project {
            true => Extent::Project(root.to_path_buf()),
            false => Extent::Folders(vec![(root.to_path_buf(), ".".to_owned())]),
        };
        Self::with(root, is_project, documents, |files| Loader::new(files, extent).with_cache(cache::folder()))
    }

    fn with(root: &Path, is_project: bool, documents: &Documents, load: impl FnOnce(Arc<dyn Files>) -> Loader) -> Self {
        let disk = Arc::new(Snapshot::new(root, is_project));
        let revision = Rc::new(Revision::new(load(Arc::new(overlay(disk.clone(), documents.values())))));
        let ledger = revision.with(|workspace| {
            if !is_project {
                return Ledger::of_folder(root);
            }
            let library = workspace.all_libraries();
            let folders: Vec<PathBuf> = library.names().iter().map(|name| library.folder(name)).collect();
            workspace.loader.preload(&folders.iter().map(PathBuf::as_path).collect::<Vec<_>>(), Dialect::Current);
            workspace.roster();
            Ledger::of_project(workspace)
        });
        let (root, first) = (root.to_path_buf(), Rc::clone(&revision));
        Self {
            root,
            is_project,
            ledger,
            disk,
            revision,
            draft: OnceCell::new(),
            _first: first,
            retired: None,
            is_checked: false,
        }
    }

    fn restart(&mut self, documents: &Documents) {
        *self = Self::with(&self.root, self.is_project, documents, |files| self.loader().revised(files));
    }

    fn revise(&mut self, documents: &Documents) -> Rc<Revision> {
        let next = Rc::new(self.revision.revised(Arc::new(overlay(self.disk.clone(), documents.values()))));
        let old = std::mem::replace(&mut self.revision, next);
        self.draft.take();
        if std::mem::take(&mut self.is_checked) {
            self.retired = Some(Rc::clone(&old));
        }
        old
    }

    pub fn loader(&self) -> &Loader {
        self.revision.loader()
    }

    pub fn revision(&self) -> &Revision {
        &self.revision
    }

    pub fn draft(&self, documents: &Documents) -> &Revision {
        self.draft.get_or_init(|| {
            let mut damaged = documents.values().filter(|it| !it.parsed().damaged.is_empty()).peekable();
            match damaged.peek() {
                None => Rc::clone(&self.revision),
                Some(_) => {
                    let drafts = overlay(Arc::clone(self.loader().files()), damaged).of_drafts();
                    Rc::new(self.revision.revised(Arc::new(drafts)))
                }
            }
        })
    }

    /// The editor has opened, changed or closed a file. `documents` has it as it is now.
    pub fn edited(&mut self, path: &Path, real: &Path, documents: &Documents) {
        let is_near = [path, real].iter().any(|it| it.starts_with(&self.root))
            || self.ledger.records.values().any(|record| record.is_around(real));
        let old = self.revise(documents);
        let [before, after] = [&old, &self.revision].map(|it| it.loader().files().read(path, MAX_FILE_SIZE).ok());
        match (&before, &after) {
            _ if before == after || (self.is_project && !is_near) => {}
            (Some(_), Some(_)) => self.changed(real, Some(&old)),
            _ => self.restart(documents),
        }
    }

    /// Tells whether anything has changed.
    pub fn look_at_disk(&mut self, documents: &Documents) -> bool {
        match self.disk.refresh() {
            Changes::Contents(paths) if paths.is_empty() => return false,
            Changes::Contents(paths) if paths.len() <= MAX_SINGLE_CHANGES => {
                self.revise(documents);
                for path in paths {
                    let real = super::uri::real(&path);
                    if !documents.values().any(|document| document.real == real) {
                        self.changed(&real, None);
                    }
                }
            }
            _ => self.restart(documents),
        }
        true
    }

    fn changed(&mut self, real: &Path, old: Option<&Revision>) {
        match real.file_name().and_then(|name| Role::of(name.to_str()?)) {
            Some(role) => {
                let different = |old: &Revision| {
                    &declared(old.loader(), real, role) ^ &declared(self.revision.loader(), real, role)
                };
                self.ledger.code_changed(real, old.map(different).as_ref());
            }
            None if self.is_project && self.is_manifest(real) => self.ledger.manifest_changed(real),
            None => self.ledger.file_changed(real, !real.ends_with(HIDDEN)),
        }
    }

    /// A manifest may be a link to a file elsewhere.
    fn is_manifest(&self, real: &Path) -> bool {
        is_manifest(&self.root, real)
            || (real.extension().is_some_and(|extension| extension == "hcl")
                && self.revision.with(|it| {
                    it.catalog.manifests().iter().any(|name| record::real(it.loader, &it.catalog.path(name)) == real)
                }))
    }

    /// Checks a few stale roots. With `focus`, those that tell most about that file.
    pub fn step(&mut self, focus: Option<&Document>, options: &Options) {
        self.is_checked = true;
        let name = focus.map(|document| self.loader().name(&document.path)).unwrap_or_default();
        self.revision.with(|workspace| {
            let batch = self.ledger.next_batch(workspace, focus.map(|document| (&*document.real, &*name)));
            let engines = self.ledger.engines;
            let check = |unit| {
                let record = catch_unwind(AssertUnwindSafe(|| Record::of(&unit, workspace, engines, options)));
                let record = record.unwrap_or_else(|_| unchecked(&unit));
                (unit, record)
            };
            let results = batch.into_par_iter().map(check).collect();
            self.ledger.enter(workspace, results);
        });
    }

    pub fn free_retired(&mut self) {
        self.retired.take_if(|_| self.is_checked);
    }

    /// The path behind a name in a report.
    pub fn path_of(&self, name: &str) -> PathBuf {
        // Of two versions of a library, it is the one with findings that is meant.
        let fetched = name.split_once(':').and_then(|(label, rest)| {
            let tops = self
                .ledger
                .records
                .values()
                .filter_map(|it| Some((it.diagnostics.is_empty(), it.packages.get(label)?)));
            Some(tops.min()?.1.join(rest))
        });
        fetched.unwrap_or_else(|| files::join(&self.root, name))
    }

    /// Whether this project speaks for a file. Any other Terraform in its folder is plain Terraform.
    pub fn owns(&self, document: &Document) -> bool {
        let is_in = |folder: &str| document.path.starts_with(self.root.join(folder));
        let reads = |record: &Record| record.reads.contains(&document.real) || record.reads.contains(document.folder());
        let is_fetched = |record: &Record| record.packages.values().any(|top| document.path.starts_with(top));
        let is_read = || self.ledger.records.values().any(|record| reads(record) || is_fetched(record));
        self.is_project
            && ([library::FOLDER, crate::project::recipe::FOLDER, "vars"].into_iter().any(is_in) || is_read())
    }

    pub fn may_edit(&self, path: &Path) -> bool {
        let real = super::uri::real(path);
        let is_read_only = real.metadata().is_ok_and(|metadata| metadata.permissions().readonly());
        !is_read_only && !is_off_limits(self.loader(), &real)
    }
}

/// The addresses that a file declares, and the words of its broken blocks, which it might.
fn declared(loader: &Loader, path: &Path, role: Role) -> BTreeSet<String> {
    let file = loader.file(path, role);
    let is_outside = |c: char| !c.is_alphanumeric() && !"_-".contains(c);
    let unread = file
        .body()
        .blocks
        .iter()
        .filter(|block| Kind::of_block(&block.kind).map(top_level_labels) != Some(block.labels.len()));
    let spans = unread.map(Block::span).chain(file.damaged().iter().copied());
    let mut all: BTreeSet<String> =
        spans.flat_map(|span| file.source().slice(span).split(is_outside)).map(str::to_owned).collect();
    Module::declarations(config::Unit { file, stage: 0 }, &mut |declared| _ = all.insert(declared.address.to_string()));
    all
}

/// Stands in for a check that panicked. Any later edit tries it again.
fn unchecked(unit: &record::Unit) -> Record {
    let name = match unit {
        record::Unit::Recipe(name) => {
            format!("{}/{}.hcl", crate::project::recipe::FOLDER, name.split('@').next().unwrap_or_default())
        }
        record::Unit::Module(name) => format!("{}/{name}", library::FOLDER),
        record::Unit::Folder(_) => ".".to_owned(),
    };
    let message = "an internal error stopped the check of this; `assemble check` may tell more";
    let diagnostics = vec![Diagnostic::warning(Code::LimitExceeded, Place::path(name), message)];
    Record { diagnostics, reads: [PathBuf::from("/")].into_iter().collect(), reads_more: true, ..Record::default() }
}
