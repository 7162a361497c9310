//! Readies the work folder, and runs the engine's `init` when something that it reads has changed.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};

use super::Deployment;
use super::folder::{self, BACKEND_SETTINGS, PROVIDER_LOCK, Site};
use crate::base::files;
use crate::check::Options;
use crate::config::remote;
use crate::engine::stand_in::StandIn;
use crate::engine::{flags, values};
use crate::project::recipe::backend::{self, is_credential};
use crate::syntax;
use crate::sys::process::Captured;

/// The settings of all backends that are lists, maps or objects. The rest take a value as plain text.
const COLLECTIONS: [&str; 13] = [
    "allowed_account_ids",
    "assume_role",
    "assume_role_with_web_identity",
    "config_paths",
    "endpoints",
    "forbidden_account_ids",
    "headers",
    "impersonate_service_account_delegates",
    "labels",
    "lock_tags",
    "shared_config_files",
    "shared_credentials_files",
    "state_tags",
];

impl Deployment<'_, '_> {
    /// Puts every stage into the work folder, so that one `init` installs all modules and providers.
    pub(super) fn lay_out(&self) -> Result<()> {
        let state_folder = self.root.join(backend::STATE_FOLDER);
        let local = self.backend.local_file().map(|path| self.root.join(path));
        if local.as_ref().is_some_and(|path| !self.recipe.is_placed() || path.starts_with(&state_folder))
            || (state_folder.exists() && !self.recipe.is_placed())
        {
            folder::make_private(&state_folder)?;
        }
        let configure = || self.configure(self.outline.last(), Vec::new());
        match self.folder.site {
            Site::Work => configure().and_then(|()| self.folder.link_users_files())?,
            Site::InPlace => configure()?,
            Site::StandIn => {
                let top = self.folder.stand_in_top();
                let stand_in = StandIn::new(self.root, &top, &self.checked, &self.blueprint);
                stand_in.clear().and_then(|()| configure()).and_then(|()| stand_in.link())?;
            }
        }
        self.folder.fetch_provider_lock()
    }

    /// With `migrate`, the state follows a changed backend.
    pub(crate) fn initialise(&self, migrate: bool) -> Result<()> {
        self.lay_out()?;
        self.follow_fetched_modules()?;
        let mut init = self.init()?;
        let is_wanted = self.flags.init.iter().any(|flag| flags::name(flag) == "upgrade");
        let is_ready = !is_wanted && fs::read(self.stamp()).is_ok_and(|stamp| stamp == self.fingerprint(&init));
        self.is_init_skipped.set(is_ready);
        if is_ready {
            return Ok(());
        }
        self.forget_init();
        let output = self.installing(&mut init)?;
        if output.status.success() || !self.follow_backend(migrate)? {
            self.outcome(output, "the engine's `init` failed")?;
        }
        if let Some(name) = self.recipe.workspace().filter(|name| *name != "default" && self.backend.kind != "cloud") {
            let mut select = self.engine();
            select.env_remove("TF_WORKSPACE").args(["workspace", "select", "-or-create", name]);
            self.quietly(&mut select, &format!("cannot select the workspace `{name}`"))?;
        }
        self.folder.return_provider_lock()?;
        // Without the stamp the next command is only slower.
        _ = folder::write_atomically(&self.stamp(), &self.fingerprint(&init), 0o600);
        Ok(())
    }

    /// `init` keeps the remote modules that it has. After a later `fetch`, those may not be the ones that were checked.
    fn follow_fetched_modules(&self) -> Result<()> {
        let modified = |path: PathBuf| fs::metadata(path).and_then(|found| found.modified()).ok();
        let installed = modified(self.folder.data().join("modules/modules.json"));
        let Some((installed, cache)) = installed.zip(self.workspace.loader.cache()) else { return Ok(()) };
        let calls = self.workspace.remote_calls(self.recipe, &Options::default());
        if self.folder.is_held()
            && calls.iter().any(|(call, _)| modified(call.home(cache).join(remote::ENTRY)) > Some(installed))
        {
            self.forget_init();
            self.quietly(self.engine().args(["get", "-update", "-no-color"]), "cannot update the remote modules")?;
        }
        Ok(())
    }

    /// Runs a command, and if it fails where `init` was left out, once more after that: a plugin may have been deleted.
    pub(super) fn with_init(&self, run: impl Fn() -> Result<Captured>) -> Result<Captured> {
        let output = run()?;
        if output.status.success() || !self.is_init_skipped.get() {
            return Ok(output);
        }
        self.forget_init();
        self.initialise(false)?;
        run()
    }

    pub(super) fn forget_init(&self) {
        _ = fs::remove_file(self.stamp());
    }

    /// The name and content of each file of the project that the blueprint uses where it lies. What git ignores is made
    /// by a build or a step.
    pub(super) fn code_in_place(&self) -> impl Iterator<Item = (String, Vec<u8>)> {
        let disk = self.workspace.loader.files();
        let paths =
            self.checked.in_place.files.iter().filter(|path| path.starts_with(self.root) && !disk.is_ignored(path));
        let is_code = |path: &&PathBuf| {
            self.recipe.is_placed() || self.checked.in_place.children.iter().any(|it| path.starts_with(it))
        };
        paths
            .filter(is_code)
            .filter_map(|path| Some((files::relative(path, self.root), disk.read(path, u64::MAX).ok()?)))
    }

    fn stamp(&self) -> PathBuf {
        self.folder.data().join("assemble-init")
    }

    /// A digest of all that bears on what this `init` would do.
    fn fingerprint(&self, init: &Command) -> Vec<u8> {
        let mut digest = Sha256::new();
        let mut add = |bytes: &[u8]| digest.update([&bytes.len().to_le_bytes(), bytes].concat());
        let program = fs::metadata(&self.binary.path).ok().map(|found| (found.len(), found.modified().ok()));
        add(format!("{:?} {program:?} {}", self.binary.path, self.folder.workspace()).as_bytes());
        for (path, file) in &self.blueprint.files {
            add(path.as_bytes());
            add(&file.bytes);
        }
        self.code_in_place().for_each(|(_, bytes)| add(&bytes));
        self.values.files(self.outline.last()).for_each(|(_, text)| add(text.as_bytes()));
        let mut settings: Vec<_> =
            std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"TF_")).collect();
        settings.sort();
        add(format!("{settings:?}").as_bytes());
        let arguments: Vec<_> = init.get_args().map(|word| word.to_string_lossy()).collect();
        add(arguments.join("\0").as_bytes());
        let named = arguments.iter().filter_map(|word| Some(word.split_once("backend-config=")?.1));
        for path in named.chain([PROVIDER_LOCK]).map(|path| self.folder.path.join(path)) {
            add(&path.is_file().then(|| fs::read(path).ok()).flatten().unwrap_or_default());
        }
        add(&fs::read(self.folder.data().join("terraform.tfstate")).unwrap_or_default());
        digest.finalize().to_vec()
    }

    pub(super) fn init(&self) -> Result<Command> {
        let mut command = self.engine();
        // The recipe's workspace may not exist yet, which `init` would refuse.
        if self.recipe.workspace().is_some() && self.backend.kind != "cloud" {
            command.env_remove("TF_WORKSPACE");
        }
        command.args(["init", "-input=false", "-no-color"]).args(&self.flags.init).args(self.backend_arguments()?);
        Ok(command)
    }

    /// `--backend-config` for the engine. Settings may be credentials, and so go through a file.
    pub(super) fn backend_arguments(&self) -> Result<Vec<String>> {
        let mut settings: Vec<(String, String)> = Vec::new();
        // A local path must not come to mean one inside `.assemble/`.
        for (key, path) in self.backend.local_paths().into_iter().flatten() {
            let path = self.root.join(path);
            let would_move = match self.folder.site {
                Site::Work => path.starts_with(self.root.join(crate::blueprint::FOLDER)),
                Site::InPlace => false,
                Site::StandIn => true,
            };
            if would_move {
                settings.push((key.to_owned(), syntax::quote(&files::relative(&path, &self.folder.path))));
            }
        }
        let mut arguments = Vec::new();
        for given in &self.backend_config {
            let Some((key, value)) = given.split_once('=') else {
                let path =
                    dunce::canonicalize(given).with_context(|| format!("cannot open `--backend-config {given}`"))?;
                let text = fs::read_to_string(&path).unwrap_or_default();
                settings
                    .retain(|(key, _)| !text.lines().any(|line| line.split('=').next().map(str::trim) == Some(key)));
                arguments.push(format!("-backend-config={}", path.display()));
                continue;
            };
            ensure!(syntax::is_identifier(key), "`--backend-config` takes a file or `key=value`");
            if is_credential(key) {
                self.secrets.borrow_mut().add(value);
            }
            let is_collection = COLLECTIONS.contains(&key);
            settings.retain(|(known, _)| known != key);
            settings.push((key.to_owned(), if is_collection { value.to_owned() } else { syntax::quote(value) }));
        }
        if !settings.is_empty() {
            let text: String = settings.iter().map(|(key, value)| values::assignment(key, value)).collect();
            folder::write_atomically(&self.folder.private.join(BACKEND_SETTINGS), text.as_bytes(), 0o600)?;
            arguments.push(format!("-backend-config={}", self.folder.argument(BACKEND_SETTINGS)));
        }
        Ok(arguments)
    }
}
