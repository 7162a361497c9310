//! What this machine remembers of a state. Losing it loses nothing: a run then only asks for more.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::folder::{WorkFolder, write_atomically};

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Journal {
    /// The state as last seen, to know it again behind a changed backend.
    pub lineage: String,
    pub serial: u64,
    /// Tainted objects whose creation was seen to fail here.
    pub unfinished: BTreeSet<String>,
    /// The results of `run` steps that succeeded, until the state has them.
    pub results: BTreeMap<String, String>,
}

impl WorkFolder {
    fn journal_path(&self) -> PathBuf {
        self.path.join(format!(".assemble.{}.json", self.workspace().replace('/', "-")))
    }

    pub fn journal(&self) -> Journal {
        std::fs::read(self.journal_path())
            .ok()
            .and_then(|bytes| serde_json::from_slice(&bytes).ok())
            .unwrap_or_default()
    }

    pub fn note(&self, change: impl FnOnce(&mut Journal)) -> Result<()> {
        let old = self.journal();
        let mut new = old.clone();
        change(&mut new);
        if new == old || !self.is_held() {
            return Ok(());
        }
        write_atomically(&self.journal_path(), &serde_json::to_vec(&new)?, 0o600)
    }
}
