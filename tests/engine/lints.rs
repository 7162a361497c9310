//! The linters of the library's other languages, and a security scan of the blueprints.

use std::path::PathBuf;
use std::process::Command;

use walkdir::WalkDir;

use crate::common::{Run, Sandbox, repository};
use crate::tools::{conda, pip};

fn linter(name: &str) -> Command {
    let packages = ["python=3.12", "ruff", "mypy", "shellcheck", "pymongo", "types-pyyaml", "types-jsonschema"];
    let mut command = Command::new(conda("linters", &packages).join("bin").join(name));
    command.current_dir(repository());
    command
}

fn sources(extension: &str) -> Vec<PathBuf> {
    let entries = ["library", "tests/boot", "tests/engine"].map(|folder| WalkDir::new(repository().join(folder)));
    let paths = entries.into_iter().flatten().map(|entry| entry.unwrap().into_path());
    let found: Vec<_> = paths.filter(|path| path.extension().is_some_and(|found| found == extension)).collect();
    assert!(!found.is_empty());
    found
}

#[test]
fn python_passes_ruff_and_mypy() {
    let options = ["--isolated", "--no-cache", "--line-length=120", "--target-version=py312"];
    Run::of(
        linter("ruff")
            .args(["check", "--select=E,F,W,I,B,UP,SIM", "--config=src=['library/cloudinit/shared']"])
            .args(options)
            .args(sources("py")),
    )
    .succeeds();
    Run::of(linter("ruff").args(["format", "--diff"]).args(options).args(sources("py"))).succeeds();
    let mut mypy = linter("mypy");
    mypy.args(["--strict", "--explicit-package-bases", "--cache-dir=/dev/null"]);
    // What pytest runs imports packages of another environment.
    mypy.args(sources("py").iter().filter(|path| !path.ends_with("test_vscode.py")));
    Run::of(mypy.env("MYPYPATH", "library/cloudinit/shared")).succeeds();
}

#[test]
fn shell_passes_shellcheck() {
    Run::of(linter("shellcheck").args(sources("sh")).args([".ci/run", ".ci/package", ".ci/install"])).succeeds();
}

#[test]
fn checkov_finds_nothing_that_the_blueprints_do_not_explain() {
    let project = Sandbox::shipped();
    project.run("build").succeeds();
    let mut checkov = project.program(pip("checkov", "checkov==3.3.30").join("bin/checkov"));
    // With `--skip-download` it asks no server for anything.
    checkov.args(["--directory=blueprints", "--framework=terraform", "--skip-download", "--quiet", "--compact"]);
    let run = Run::of(checkov.env("CKV_SKIP_PACKAGE_UPDATE_CHECK", "true")).succeeds();
    run.says("Failed checks: 0").never_says("Passed checks: 0").never_says("Parsing errors");
}
