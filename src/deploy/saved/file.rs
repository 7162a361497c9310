//! The file of `plan --out`: a line with the format and a checksum, and then JSON.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::digest;
use crate::deploy::folder::write_atomically;
use crate::engine::Request;
use crate::engine::values::Setting;
use crate::run::review::Review;

const FORMAT: &str = "assemble-plan";
const VERSION: &str = "1";

#[derive(Default, Serialize, Deserialize)]
pub struct SavedPlan {
    pub recipes: BTreeMap<String, SavedRecipe>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct SavedRecipe {
    /// `None` for a recipe that could not be planned yet.
    pub(in crate::deploy) review: Option<Review>,
    /// The plan of the first work, unless that is provisional.
    pub(in crate::deploy) first: Option<EnginePlan>,
    pub(in crate::deploy) replace: Vec<String>,
    pub(in crate::deploy) is_refresh_only: bool,
    /// A digest of each file and step.
    pub(super) code: BTreeMap<String, String>,
    pub(in crate::deploy) values: BTreeMap<String, Setting>,
    pub(super) providers: Option<String>,
    pub(super) backend: String,
    pub(super) state: String,
    /// A digest of each producer's state, where that could be read.
    pub(super) producers: BTreeMap<String, Option<String>>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct EnginePlan {
    pub request: Request,
    /// The engine's own file, in base64.
    pub bytes: String,
    pub text: String,
}

impl SavedPlan {
    pub fn read(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        Self::decode(&name, &fs::read(path).with_context(|| format!("cannot read `{name}`"))?)
    }

    pub fn decode(name: &str, bytes: &[u8]) -> Result<Self> {
        let text = String::from_utf8_lossy(bytes);
        let (head, body) = text.split_once('\n').unwrap_or((&text, ""));
        let mut words = head.split_whitespace();
        ensure!(words.next() == Some(FORMAT), "`{name}` is not a plan that `assemble plan --out` saved");
        match (words.next(), words.next()) {
            (Some(VERSION), Some(sum)) if sum == digest(body.trim_end().as_bytes()) => {}
            (Some(version), Some(_)) if version != VERSION => {
                bail!("`{name}` has another format than {VERSION}; apply it with the version of assemble that saved it")
            }
            _ => bail!("`{name}` is cut short or altered, so nothing was run\nSave the plan again."),
        }
        // The parser's own message may quote a value.
        serde_json::from_str(body).ok().with_context(|| format!("`{name}` is damaged, so nothing was run"))
    }

    /// Fails when saving there would lose a file.
    pub fn ensure_may_write(path: &Path) -> Result<()> {
        let (name, folder) = (path.display(), path.parent().filter(|it| !it.as_os_str().is_empty()));
        ensure!(folder.is_none_or(Path::is_dir), "the folder of `--out {name}` does not exist");
        let is_plan = || fs::read(path).is_ok_and(|bytes| bytes.is_empty() || bytes.starts_with(FORMAT.as_bytes()));
        ensure!(
            path.symlink_metadata().is_err() || (path.is_file() && is_plan()),
            "`{name}` is there already and is no saved plan, so it is not replaced"
        );
        Ok(())
    }

    pub fn encode(&self) -> Result<String> {
        let body = serde_json::to_string(self)?;
        Ok(format!("{FORMAT} {VERSION} {}\n{body}\n", digest(body.as_bytes())))
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        write_atomically(&std::path::absolute(path)?, self.encode()?.as_bytes(), 0o600)
    }
}
