//! Which program is the engine.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};

use super::flags;
use crate::base::Engine;
use crate::sys::os;
use crate::sys::process::{self, Child};

/// Settings that name a file or folder. The engine runs elsewhere, so a relative one must be made absolute.
const PATH_SETTINGS: [&str; 4] = ["TF_CLI_CONFIG_FILE", "TF_LOG_PATH", "TF_PLUGIN_CACHE_DIR", "TERRAFORM_CONFIG"];

#[derive(Clone, Debug)]
pub struct Binary {
    /// Absolute, with links left alone: version managers go by the name that they are called under.
    pub path: PathBuf,
}

/// A program as a shell would find it from `base`: by its path if it has a slash, or else on `PATH`.
pub fn locate(program: &Path, base: &Path) -> Option<PathBuf> {
    let folders = match program.components().count() {
        1 => std::env::split_paths(&std::env::var_os("PATH")?).collect(),
        _ => vec![PathBuf::new()],
    };
    folders.iter().filter_map(|folder| std::path::absolute(base.join(folder).join(program)).ok()).find_map(os::program)
}

impl Binary {
    /// `named` is the value of `--engine-path`, which wins over the search on `PATH`.
    pub fn find(engine: Engine, named: Option<&Path>) -> Result<Self> {
        os::ensure_engines_run()?;
        let here = Path::new(".");
        if let Some(named) = named {
            let path = locate(named, here).or_else(|| locate(&here.join(named), here)).with_context(|| {
                format!("`{}` is not a program; check `--engine-path` and `ASSEMBLE_ENGINE_PATH`", named.display())
            })?;
            return Ok(Self::at(path));
        }
        let names: &[&str] = match engine {
            Engine::Either => &["tofu", "terraform"],
            Engine::OpenTofu => &["tofu"],
            Engine::Terraform | Engine::Legacy => &["terraform"],
        };
        match names.iter().find_map(|name| locate(Path::new(name), here)) {
            Some(path) => Ok(Self::at(path)),
            None => bail!(
                "there is no `{}` on PATH\nInstall {engine}, or name its program with `--engine-path`.",
                names.join("` or `")
            ),
        }
    }

    /// The wrappers of `setup-terraform` and `setup-opentofu` change exit statuses, die of an interrupt and
    /// copy what they see, the state included, into the job's outputs. The program behind them is used instead.
    fn at(path: PathBuf) -> Self {
        let real = |(setting, name): (&str, &str)| {
            let real = Path::new(&std::env::var_os(setting)?).join(format!("{name}-bin"));
            let is_script = std::fs::File::open(&path).is_ok_and(|mut file| {
                let mut start = [0; 2];
                file.read_exact(&mut start).is_ok() && start == *b"#!"
            });
            let is_beside = dunce::canonicalize(path.parent()?).ok()? == dunce::canonicalize(real.parent()?).ok()?;
            locate(&real, Path::new(".")).filter(|_| path.ends_with(name) && is_script && is_beside)
        };
        let wrappers = [("TERRAFORM_CLI_PATH", "terraform"), ("TOFU_CLI_PATH", "tofu")];
        Self { path: wrappers.into_iter().find_map(real).unwrap_or(path) }
    }

    /// The engine, set to run in `folder` with no input and no flag from the environment. Run it through [`process`].
    pub fn command(&self, folder: &Path) -> Command {
        let mut command = self.as_the_user_would(folder);
        flags::withhold(&mut command);
        command
    }

    /// The same, with `TF_CLI_ARGS` in force.
    pub fn as_the_user_would(&self, folder: &Path) -> Command {
        let mut command = Command::new(&self.path);
        command.current_dir(folder).env("PWD", folder).env("TF_IN_AUTOMATION", "1").stdin(Stdio::null());
        for name in PATH_SETTINGS {
            command.envs(std::env::var_os(name).and_then(|path| Some((name, std::path::absolute(path).ok()?))));
        }
        command
    }

    /// How it introduces itself, as in `OpenTofu v1.11.5`.
    pub fn version(&self) -> Result<String> {
        let output = process::capture(
            self.command(&std::env::temp_dir()).arg("version").env("CHECKPOINT_DISABLE", "1"),
            Child::Query,
        )?;
        let line = output.stdout.lines().find(|line| line.starts_with("OpenTofu v") || line.starts_with("Terraform v"));
        line.map(str::to_owned).with_context(|| {
            format!("`{} version` names neither OpenTofu nor Terraform\n{}", self.path.display(), output.stderr.trim())
        })
    }
}
