//! Lets the recipes of one command share their providers, so that each is downloaded once.

use std::collections::BTreeMap;
use std::fs::{self};
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result};

use super::Deployment;
use super::folder::{self, PROVIDER_LOCK};
use crate::addr::Kind;
use crate::base::source::Source;
use crate::syntax::{self, Dialect};
use crate::sys::process::{self, Captured, Child};

/// The entry that an `init` of this command has written into a lock file, for each provider.
static CHOSEN: Mutex<BTreeMap<String, String>> = Mutex::new(BTreeMap::new());

/// The folder in which the user has the engine keep providers, if the environment names it.
fn users_cache() -> Option<PathBuf> {
    std::env::var_os("TF_PLUGIN_CACHE_DIR").filter(|path| !path.is_empty()).map(PathBuf::from)
}

impl Deployment<'_, '_> {
    fn own_cache(&self) -> PathBuf {
        self.root.join(folder::FOLDER).join(".plugins")
    }

    pub(super) fn with_plugin_cache(&self, mut command: Command) -> Command {
        if self.request.is_one_of_many && users_cache().is_none() && fs::create_dir_all(self.own_cache()).is_ok() {
            command.env("TF_PLUGIN_CACHE_DIR", self.own_cache());
        }
        command
    }

    /// Runs `init`. The engines do not guard a cache, so one that may install a provider has it to itself.
    pub(super) fn installing(&self, init: &mut Command) -> Result<Captured> {
        let module = &self.checked.module;
        let is_provided = |object: &crate::config::Object| {
            matches!(object.address.kind, Kind::Module | Kind::Provider)
                || object.provider().is_some_and(|it| it.type_name != "terraform")
        };
        if !self.request.is_one_of_many
            || (module.settings.providers.is_empty() && !module.objects.iter().any(is_provided))
        {
            return process::capture(init, Child::Engine);
        }
        let mut chosen = CHOSEN.lock().unwrap_or_else(PoisonError::into_inner);
        // Against other commands. Some network disks cannot lock.
        let _cache = crate::sys::disk::lock(&users_cache().unwrap_or_else(|| self.own_cache()));
        // An engine trusts its cache only for what a lock file lists. It drops the entries that it does not need.
        let lock = self.folder.path.join(PROVIDER_LOCK);
        let is_seeded = !lock.exists() && !chosen.is_empty();
        if is_seeded {
            folder::write_atomically(&lock, chosen.values().cloned().collect::<String>().as_bytes(), 0o666)?;
        }
        let mut output = process::capture(init, Child::Engine)?;
        if is_seeded && !output.status.success() {
            fs::remove_file(&lock).with_context(|| format!("cannot remove `{}`", lock.display()))?;
            output = process::capture(init, Child::Engine)?;
        }
        let source = Source::new(PROVIDER_LOCK, fs::read_to_string(&lock).unwrap_or_default()).into();
        for block in syntax::parse(&source, Dialect::Current).body.blocks.iter().filter(|_| output.status.success()) {
            chosen.insert(block.label(0).to_owned(), format!("{}\n", source.slice(block.span())));
        }
        Ok(output)
    }
}
