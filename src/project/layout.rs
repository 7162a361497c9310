//! Where things lie in a project, and where their copies lie in a blueprint.

use super::library;
use crate::base::unicode::composed;

pub const BLUEPRINTS: &str = "blueprints";
/// Holds a folder for each recipe, in which its engine runs.
pub const WORK: &str = ".assemble";
/// In such a folder, the file that a run locks.
pub const BUSY: &str = ".assemble.busy";
/// Stands in for `library` in a blueprint, so that a relative path from a module still leads to the same thing.
const COPIES: &str = "files";
/// Folders that hold secrets, state or generated files. Nothing is copied out of them.
pub const PRIVATE_FOLDERS: [&str; 5] = ["vars", "state", BLUEPRINTS, ".assemble", ".git"];

/// Folders at the top that have a meaning of their own, and so hold no blueprint.
pub const RESERVED_FOLDERS: [&str; 6] = [library::FOLDER, super::recipe::FOLDER, "vars", "state", WORK, ".git"];
/// Starts the name of each file that hands a user's value to the engine.
pub const PRIVATE_VALUES: &str = "zz-private";

fn with_top(path: &str, old: &str, new: &str) -> String {
    match path.strip_prefix(old) {
        Some(rest) if rest.is_empty() || rest.starts_with('/') => format!("{new}{rest}"),
        _ => path.to_owned(),
    }
}

/// At the top of a repository while an import in place is under way.
pub const IMPORT_JOURNAL: &str = "assemble-import.json";

/// Where the copy of a project's file or folder goes. Accents are composed, as in every path that an engine computes.
///
/// That of `platform:net/vpc` is `files/@platform/net/vpc` in every version, so that an upgrade changes no path.
pub fn copy(name: &str) -> String {
    let name = composed(name);
    match library::split(&name) {
        Some((library, inside)) => format!("{COPIES}/@{library}/{inside}").trim_end_matches('/').to_owned(),
        None => with_top(&name, library::FOLDER, COPIES),
    }
}

/// The reverse of [`copy`].
pub fn original(path_in_blueprint: &str) -> String {
    match path_in_blueprint.strip_prefix(COPIES).and_then(|rest| rest.strip_prefix("/@")) {
        Some(rest) if rest.contains('/') => rest.replacen('/', ":", 1),
        Some(library) => format!("{library}:"),
        None => with_top(path_in_blueprint, COPIES, library::FOLDER),
    }
}
