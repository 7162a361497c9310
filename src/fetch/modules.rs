//! Has the engine download each remote child module, so that its registries, credentials and mirrors apply.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail};
use serde_json::json;

use super::Request;
use crate::base::Engine;
use crate::base::files;
use crate::base::url::without_credentials;
use crate::checkout::Project;
use crate::config::remote::{self, ENTRY, Entry, INSTALLED};
use crate::config::versions::Version;
use crate::engine::Binary;
use crate::sys::cache::Cache;
use crate::sys::process::{self, Child};

/// The name of the one call in the root that the engine is given.
const CALL: &str = "fetched";

/// `open` gives the project as it is at that moment. With `anew`, what the cache holds is downloaded again.
pub fn fetch(
    open: &dyn Fn() -> Result<Project>,
    cache: &Cache,
    request: &Request,
    anew: bool,
    report: &mut dyn FnMut(String),
) -> Result<()> {
    let (mut tried, mut failures) = (BTreeSet::new(), Vec::new());
    // A module that has just come may call others.
    loop {
        let project = open()?;
        let workspace = project.workspace();
        let mut wanted: BTreeMap<remote::Request, Engine> = BTreeMap::new();
        for recipe in workspace.roster() {
            let calls = workspace.remote_calls(recipe, request.options).into_iter();
            let lacking = calls.filter(|(call, is_here)| (anew || !is_here) && tried.insert(call.home(&cache.path)));
            wanted.extend(lacking.map(|(call, _)| (call, request.options.engine.unwrap_or(recipe.engine))));
        }
        if wanted.is_empty() {
            break;
        }
        for (call, engine) in wanted {
            let binary =
                Binary::find(engine, request.engine_path).context("remote modules are fetched by the engine")?;
            (request.say)(&format!("Fetching module {}.", call.shown()));
            match download(&binary, cache, &call) {
                Ok(version) if version.is_empty() => report(format!("Fetched module {}.", call.shown())),
                Ok(version) => {
                    report(format!("Fetched module {}, at version {version}.", without_credentials(&call.source)))
                }
                Err(error) => failures.push(format!("cannot fetch module {}: {error:#}", call.shown())),
            }
            crate::sys::signals::check()?;
        }
    }
    if failures.is_empty() { Ok(()) } else { bail!(failures.join("\n\n")) }
}

/// Gives the version that the engine chose.
fn download(binary: &Binary, cache: &Cache, call: &remote::Request) -> Result<String> {
    let root = cache.scratch()?;
    let mut block = json!({ "source": call.source });
    if let Some(version) = &call.version {
        block["version"] = json!(version);
    }
    let literal = json!({ "module": { CALL: block } }).to_string().replace("${", "$${").replace("%{", "%%{");
    fs::write(root.path().join("main.tf.json"), literal).context("cannot write in the cache")?;
    let mut command = binary.command(root.path());
    command
        .args(["get", "-no-color"])
        .env("CHECKPOINT_DISABLE", "1")
        .env_remove("TF_DATA_DIR")
        .env_remove("TF_WORKSPACE");
    let output = process::capture(&mut command, Child::Query)?;
    // A call with no inputs may be refused once its code is there, and then Terraform writes no `modules.json`.
    let said =
        |start: &str, end: &str| output.stdout.lines().find_map(|line| line.strip_prefix(start)?.strip_suffix(end));
    let Some(folder) = said(&format!("- {CALL} in "), "").map(|folder| root.path().join(folder)) else {
        bail!("the engine says:\n{}", masked(output.stderr.trim(), &call.source));
    };
    let version = said("Downloading ", &format!(" for {CALL}...")).and_then(|words| words.rsplit_once(' '));
    let version = version
        .map(|(_, last)| last)
        .filter(|last| Version::parse(last.split(['-', '+']).next().unwrap_or(last)).is_some());
    let top = root.path().join(INSTALLED).join(CALL);
    let depth = Path::new(call.parts().1).iter().count();
    let entry = Entry {
        version: version.unwrap_or_default().to_owned(),
        folder: files::relative(folder.ancestors().nth(depth).unwrap_or(&top), &top),
    };
    if top.is_symlink() {
        bail!("it is a folder on this machine; call it by a relative path");
    }
    // That holds the URL, credentials and all.
    _ = fs::remove_dir_all(top.join(".git"));
    _ = fs::remove_file(top.join(ENTRY));
    fs::write(top.join(ENTRY), serde_json::to_vec(&entry)?).context("cannot write in the cache")?;
    cache.install(&top, &call.home(&cache.path)).map(|()| entry.version)
}

/// An engine quotes the call, and may break a URL across lines.
fn masked(text: &str, source: &str) -> String {
    let shown = without_credentials(source);
    let secrets = source.split([':', '/', '@', '?', '&', '=']).filter(|word| !word.is_empty() && !shown.contains(word));
    without_credentials(&secrets.fold(text.to_owned(), |text, secret| text.replace(secret, "…")))
}
