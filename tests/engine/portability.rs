//! The code for macOS and Windows is type-checked and linted here. It is never run.

use std::process::Command;

use crate::common::{Run, repository};
use crate::tools::conda;

const TARGETS: [&str; 2] = ["aarch64-apple-darwin", "x86_64-pc-windows-msvc"];
/// The oldest that this project supports and that conda-forge has for both targets.
const RUST: &str = "1.96.0";

#[test]
fn the_source_passes_clippy_for_macos_and_windows() {
    let packages = [format!("rust={RUST}")].into_iter().chain(TARGETS.map(|it| format!("rust-std-{it}={RUST}")));
    let packages: Vec<String> = packages.collect();
    let prefix = conda("cross", &Vec::from_iter(packages.iter().map(String::as_str)));
    let mut cargo = Command::new(prefix.join("bin/cargo"));
    cargo.env("PATH", format!("{}:{}", prefix.join("bin").display(), std::env::var("PATH").unwrap()));
    cargo.env("CARGO_TARGET_DIR", prefix.with_file_name("cross-target")).env_remove("RUSTC").env_remove("CARGO");
    cargo.args(["clippy", "--locked"]).args(TARGETS.map(|it| format!("--target={it}"))).args(["--", "-D", "warnings"]);
    Run::of(cargo.current_dir(repository())).succeeds();
}

#[test]
fn only_sys_knows_the_operating_system() {
    let sources = crate::common::tree(&repository().join("src"));
    let marks = ["os::unix", "os::windows", "rustix", "cfg(unix", "cfg(windows", "cfg(not(unix", "target_os"];
    let knowing = sources.iter().filter(|(_, text)| marks.iter().any(|mark| text.contains(mark))).map(|(path, _)| path);
    // The allocator is the binary's choice, not the library's.
    assert_eq!(Vec::from_iter(knowing.filter(|path| !path.starts_with("sys/os/"))), ["main.rs"]);
}
