//! The one part that downloads code: libraries with git, and remote child modules with the engine.

mod libraries;
mod modules;

use std::path::Path;

use anyhow::Result;

use crate::check::Options;
use crate::checkout::Project;
use crate::sys::cache::Cache;

pub struct Request<'r> {
    pub update: Update<'r>,
    /// A commit whose libraries and modules are wanted too.
    pub against: Option<&'r str>,
    pub options: &'r Options,
    pub engine_path: Option<&'r Path>,
    /// Is told what is about to be downloaded.
    pub say: &'r dyn Fn(&str),
    /// Is told how far a download is.
    pub progress: Option<&'r dyn Fn(&str)>,
}

/// What may move to a newer commit or version.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Update<'r> {
    Nothing,
    All,
    Libraries(&'r [String]),
}

/// Calls `report` with a line for each thing that has changed.
pub fn run(root: &Path, request: &Request, report: &mut dyn FnMut(String)) -> Result<()> {
    let cache = Cache::open(|| (request.say)("Waiting for another fetch to end."))?;
    let now = || Project::find(root);
    libraries::fetch_and_lock(&now()?, &cache, request, report)?;
    modules::fetch(&now, &cache, request, request.update == Update::All, report)?;
    if let Some(reference) = request.against {
        let then = || now()?.at(reference, &[]);
        libraries::fetch_as_locked(&then()?, &cache, request, report)?;
        modules::fetch(&then, &cache, request, false, report)?;
    }
    Ok(())
}
