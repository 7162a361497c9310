//! Windows, where no engine is run. A new file takes its access from its folder, so modes mean nothing.

use std::ffi::c_int;
use std::fs::{self, File, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use anyhow::{Error, Result, anyhow};
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;
pub use tempfile::tempfile as unnamed_file;
use ureq::tls::{RootCerts, TlsConfig, TlsProvider};

use crate::sys::process::{Child, Stream};

/// A state is safe only if the engine gets exactly one interrupt and outlives this process, which takes Unix's signals.
fn unsupported() -> Error {
    anyhow!(
        "this command runs OpenTofu or Terraform, which `assemble` cannot do on Windows\n\
         Run it in WSL, or run the engine yourself in the blueprint's folder."
    )
}

pub fn ensure_engines_run() -> Result<()> {
    Err(unsupported())
}

pub fn supervise(_: &mut Command, _: Child, _: &mut dyn FnMut(Stream, &[u8])) -> Result<ExitStatus> {
    Err(unsupported())
}

pub fn keep_memory_small() {}

pub fn create_folders(path: &Path, _: u32) -> io::Result<()> {
    fs::create_dir_all(path)
}

pub fn create_file(path: &Path, _: u32) -> io::Result<File> {
    File::create_new(path)
}

pub fn temporary_file(folder: &Path, _: u32) -> io::Result<NamedTempFile> {
    NamedTempFile::new_in(folder)
}

pub fn symlink(target: &str, link: &Path) -> io::Result<()> {
    let target = target.replace('/', "\\");
    if link.with_file_name(&target).is_dir() {
        std::os::windows::fs::symlink_dir(target, link)
    } else {
        std::os::windows::fs::symlink_file(target, link)
    }
}

pub fn is_open_to_others(_: &Metadata) -> bool {
    false
}

pub fn close_to_others(_: &Path) -> io::Result<()> {
    Ok(())
}

/// Each user has a temporary folder of their own.
pub fn is_own(_: &Metadata) -> bool {
    true
}

pub fn is_executable(_: &Metadata) -> bool {
    false
}

pub fn change_marks(_: &Metadata) -> [i64; 3] {
    [0; 3]
}

pub fn path_from_uri(path: &str) -> PathBuf {
    path.trim_start_matches('/').replace('/', "\\").into()
}

pub fn path_in_uri(path: &Path) -> String {
    format!("/{}", path.to_string_lossy().trim_start_matches(r"\\?\").replace('\\', "/"))
}

pub fn is_pipe(_: &Metadata) -> bool {
    false
}

pub fn program(path: PathBuf) -> Option<PathBuf> {
    [path.with_added_extension("exe"), path].into_iter().find(|path| path.is_file())
}

/// A folder cannot be locked, so a file that is named after it stands in.
pub fn open_to_lock(folder: &Path) -> io::Result<File> {
    let digest = Sha256::digest(folder.as_os_str().as_encoded_bytes());
    let name: String = digest[..16].iter().map(|byte| format!("{byte:02x}")).collect();
    let path = std::env::temp_dir().join(format!("assemble-{name}.lock"));
    File::options().create(true).truncate(false).write(true).open(path)
}

pub fn discard_input() {}

pub fn stop_signals() -> Vec<c_int> {
    vec![signal_hook::consts::SIGINT]
}

pub fn tls() -> TlsConfig {
    TlsConfig::builder().provider(TlsProvider::NativeTls).root_certs(RootCerts::PlatformVerifier).build()
}
