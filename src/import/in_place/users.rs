//! What uses the source's files other than a link or a local call inside it: the rest of its repository, tests, and
//! calls by a git address.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::tree::way_from;
use crate::base::files;
use crate::config::Role;
use crate::config::remote::Request;
use crate::import::layout::{Old, local_path};
use crate::import::origin::file_name;
use crate::project::values::read;
use crate::sys::git;

#[derive(Default)]
pub struct Users {
    /// The entries that links outside the source lead to, or through.
    pub linked: BTreeSet<PathBuf>,
    /// The folders that are called as modules.
    pub called: BTreeSet<PathBuf>,
    /// The folders that a test runs.
    pub tested: BTreeSet<PathBuf>,
}

impl Users {
    /// `with_code` and `own_files` are those of the source.
    pub fn find(old: Old, with_code: &[PathBuf], own_files: &[PathBuf]) -> Self {
        let (origin, top, mut users) = (old.origin, git::top(&old.origin.root), Self::default());
        let outside: Vec<PathBuf> =
            git::tracked(top).unwrap_or_default().into_iter().filter(|path| !origin.holds(path)).collect();
        users.linked.extend(outside.iter().flat_map(|path| way_from(origin, path)));
        let code = outside.iter().filter(|path| Role::of(&file_name(path)).is_some());
        let folders: BTreeSet<&Path> = code.filter_map(|path| path.parent()).collect();
        for folder in &folders {
            users.called.extend(old.files(folder).iter().flat_map(|file| old.callees(file, folder)));
        }
        for file in folders.into_iter().chain(with_code.iter().map(PathBuf::as_path)).flat_map(|it| old.files(it)) {
            let sources = file.body().blocks_of("module").filter_map(|call| call.body.value("source")?.as_str());
            let requests = sources.filter(|it| it.contains("git")).filter_map(|it| Request::new(it.to_owned(), None));
            users
                .called
                .extend(requests.filter(|it| !it.parts().1.is_empty()).map(|it| files::join(top, it.parts().1)));
        }
        let is_test = |path: &&PathBuf| [".tftest.hcl", ".tofutest.hcl"].iter().any(|it| file_name(path).ends_with(it));
        for path in own_files.iter().chain(&outside).filter(is_test) {
            let modules = read(old.loader, path).body().blocks_of("run").flat_map(|run| run.body.blocks_of("module"));
            for source in modules.filter_map(|module| local_path(module.body.value("source")?)) {
                // The source starts at the root, and a test lies there or in a folder of it.
                let roots = path.ancestors().skip(1).take(2);
                users.tested.extend(roots.map(|root| origin.real(&files::join(root, source))));
            }
        }
        users
    }
}
