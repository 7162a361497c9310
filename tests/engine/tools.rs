//! Installs the programs that the suite needs, each once, under `target/tools` or `ASSEMBLE_TEST_TOOLS`.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use walkdir::WalkDir;

use crate::common::{Run, Sandbox, repository};

pub const ENGINES: [&str; 2] = ["tofu", "terraform"];

const PACKAGES: [&str; 10] = [
    "opentofu=1.11",
    "terraform=1.15",
    "terraform-provider-aws=6",
    "terraform-provider-azurerm=4",
    "terraform-provider-cloudinit",
    "terraform-provider-google=7",
    "terraform-provider-local",
    "terraform-provider-null",
    "terraform-provider-random",
    "terraform-provider-tls",
];

/// A folder that `install` has filled. `version` is anything that changes when its content must.
pub fn installed(name: &str, version: &str, install: impl FnOnce(&Path)) -> PathBuf {
    let home = std::env::var_os("ASSEMBLE_TEST_TOOLS").map_or_else(|| repository().join("target/tools"), PathBuf::from);
    fs::create_dir_all(&home).unwrap();
    let lock = File::create(home.join(format!("{name}.lock"))).unwrap();
    lock.lock().unwrap();
    let (folder, stamp) = (home.join(name), home.join(format!("{name}.installed")));
    if fs::read_to_string(&stamp).ok().as_deref() != Some(version) {
        _ = fs::remove_dir_all(&folder);
        install(&folder);
        fs::write(stamp, version).unwrap();
    }
    folder
}

/// The prefix of an environment with these packages from conda-forge.
pub fn conda(name: &str, packages: &[&str]) -> PathBuf {
    installed(name, &packages.join(" "), |prefix| {
        let mut command = Command::new("micromamba");
        command
            .args(["create", "--yes", "--quiet", "--override-channels", "--channel", "conda-forge", "--prefix"])
            .arg(prefix)
            .args(packages);
        let output =
            command.output().expect("the engine suite installs its tools with `micromamba`, which must be on PATH");
        Run::from(output).succeeds();
    })
}

/// A Python environment with moto, which stands in for AWS on loopback.
pub fn moto() -> PathBuf {
    const MOTO: &str = "moto[server]==5.2.7";
    installed("moto", MOTO, |folder| {
        let python = conda("moto-python", &["python=3.12"]).join("bin/python");
        Run::of(Command::new(python).args(["-m", "venv"]).arg(folder)).succeeds();
        Run::of(Command::new(folder.join("bin/pip")).args(["install", "--quiet", "--no-compile", MOTO])).succeeds();
    })
}

/// `tofu` or `terraform`.
pub fn engine(name: &str) -> PathBuf {
    conda("engines", &PACKAGES).join("bin").join(name)
}

/// A CLI configuration under which both engines find the providers on disk and never ask a registry.
fn offline_configuration() -> PathBuf {
    let plugins = conda("engines", &PACKAGES).join("plugins/registry.terraform.io");
    let folder = installed("mirror", &format!("{} {}", plugins.display(), PACKAGES.join(" ")), |mirror| {
        // A linked platform folder works; a linked parent does not.
        for platform in WalkDir::new(&plugins).min_depth(4).max_depth(4).into_iter().map(Result::unwrap) {
            for host in ["registry.terraform.io", "registry.opentofu.org"] {
                let link = mirror.join(host).join(platform.path().strip_prefix(&plugins).unwrap());
                fs::create_dir_all(link.parent().unwrap()).unwrap();
                std::os::unix::fs::symlink(platform.path(), link).unwrap();
            }
        }
        let configuration =
            format!("provider_installation {{\n  filesystem_mirror {{\n    path = {mirror:?}\n  }}\n}}\n");
        fs::write(mirror.join("cli.tfrc"), configuration).unwrap();
    });
    folder.join("cli.tfrc")
}

impl Sandbox {
    /// Puts both engines on `PATH`, with their providers offline.
    pub fn with_engines(self) -> Self {
        let inherited = std::env::var_os("PATH").unwrap_or_default();
        let folders =
            engine("tofu").parent().map(Path::to_path_buf).into_iter().chain(std::env::split_paths(&inherited));
        self.env("PATH", std::env::join_paths(folders).unwrap()).env("TF_CLI_CONFIG_FILE", offline_configuration())
    }

    /// Runs an engine in a folder of a sandbox [`with_engines`](Self::with_engines).
    pub fn engine(&self, name: &str, folder: &str, arguments: &str) -> Run {
        let mut command = self.program(engine(name));
        Run::of(
            command
                .current_dir(self.path(folder))
                .args(arguments.split_whitespace())
                .env("TF_CLI_ARGS", "-no-color")
                .env("TF_INPUT", "0"),
        )
    }
}
