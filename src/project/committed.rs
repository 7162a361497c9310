//! The files that `var_files` and `backend_files` name. What they hold is written into blueprints.

use std::path::Path;

use super::layout::PRIVATE_FOLDERS;
use super::recipe::Mention;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::files::{self, FileKind};
use crate::base::spelling;
use crate::config::{File, Loader, Role};

/// Ends the name of a blueprint's file of committed values, which starts with a stage's number.
pub const GENERATED: &str = "values.auto.tfvars";

pub fn is_generated(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_digit()) && name.trim_end_matches(".json").ends_with(&format!(".{GENERATED}"))
}

/// The files that may be read, in order, and an error for each of the others.
pub fn read<'a>(loader: &'a Loader, project: &Path, mentions: &[Mention]) -> (Vec<&'a File>, Vec<Diagnostic>) {
    let (mut found, mut faults) = (Vec::new(), Vec::new());
    for mention in mentions {
        let path = files::join(project, &mention.name);
        let json = path.extension().is_some_and(|extension| extension == "json");
        match fault(loader, project, mention, &path) {
            None => found.push(loader.file(&path, Role { values: true, committed: true, json, ..Role::default() })),
            Some(fault) => faults.push(fault),
        }
    }
    (found, faults)
}

fn fault(loader: &Loader, project: &Path, mention: &Mention, path: &Path) -> Option<Diagnostic> {
    let (name, disk) = (mention.name.escape_debug(), loader.files());
    let error = |code, message: String| Diagnostic::error(code, mention.place.clone(), message);
    if Path::new(&mention.name).has_root() || !path.starts_with(project) || loader.escapes(path) {
        let help = "paths start at the project's root; for a file of your own, use `--var-file` or `--backend-config`";
        return Some(error(Code::OutsideProject, format!("`{name}` lies outside the project")).help(help));
    }
    let real = disk.resolve(path).unwrap_or_else(|_| path.to_path_buf());
    let is_so = |test: &dyn Fn(&Path) -> bool| test(path) || test(&real);
    let why = if is_so(&|path| PRIVATE_FOLDERS.iter().any(|folder| path.starts_with(project.join(folder)))) {
        "lies in a folder of private or generated files"
    } else if disk.kind(path) == FileKind::Missing {
        let (folder, own) = (path.parent()?, path.file_name()?.to_string_lossy());
        let hint = spelling::hint(&own, loader.list(folder).iter().flatten().map(|entry| entry.name.as_str()));
        let help = hint.unwrap_or_else(|| "paths start at the project's root".to_owned());
        return Some(error(Code::UnreadableFile, format!("there is no file `{name}`")).help(help));
    } else if is_so(&|path| disk.is_left_out(path)) {
        "is ignored by git"
    } else if is_so(&|path| disk.is_filtered(path)) {
        "goes through a git filter, such as git-crypt"
    } else {
        return None;
    };
    let message = format!("`{name}` {why}, and what it holds would be committed with the blueprint");
    Some(
        error(Code::InvalidManifest, message)
            .help("private values belong in `vars/` or `--var-file`; shared ones in a file that git keeps as it is"),
    )
}
