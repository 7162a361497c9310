//! Linux and macOS.

mod child;
mod interrupt;

use std::ffi::c_int;
use std::fs::{self, DirBuilder, File, Metadata, OpenOptions, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, FileTypeExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::Result;
pub use child::{supervise, unnamed_file};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use tempfile::NamedTempFile;
use ureq::tls::{RootCerts, TlsConfig};

/// Fails where [`supervise`] would.
pub fn ensure_engines_run() -> Result<()> {
    Ok(())
}

/// For a process that stays. Huge pages speed up a short one, but the kernel keeps making more of them around the few
/// bytes that are still in use.
pub fn keep_memory_small() {
    #[cfg(target_os = "linux")]
    let _ = rustix::thread::disable_transparent_huge_pages(true);
}

/// Makes a folder and those above it. The umask applies to `mode`, here and below.
pub fn create_folders(path: &Path, mode: u32) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(mode).create(path)
}

/// Opens a file that must not exist yet.
pub fn create_file(path: &Path, mode: u32) -> io::Result<File> {
    OpenOptions::new().write(true).create_new(true).mode(mode).open(path)
}

pub fn temporary_file(folder: &Path, mode: u32) -> io::Result<NamedTempFile> {
    tempfile::Builder::new().permissions(Permissions::from_mode(mode)).tempfile_in(folder)
}

pub fn symlink(target: &str, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}

pub fn is_open_to_others(metadata: &Metadata) -> bool {
    metadata.mode() & 0o077 != 0
}

pub fn close_to_others(folder: &Path) -> io::Result<()> {
    fs::set_permissions(folder, Permissions::from_mode(0o700))
}

/// Whether the user who runs this owns the file.
pub fn is_own(metadata: &Metadata) -> bool {
    metadata.uid() == rustix::process::geteuid().as_raw()
}

/// The bit that git keeps.
pub fn is_executable(metadata: &Metadata) -> bool {
    metadata.mode() & 0o100 != 0
}

/// What changes with a file even when its size and its time are put back.
pub fn change_marks(metadata: &Metadata) -> [i64; 3] {
    [metadata.ino() as i64, metadata.ctime(), metadata.ctime_nsec()]
}

/// The path that the decoded path of a `file:` URI names.
pub fn path_from_uri(path: &str) -> PathBuf {
    path.into()
}

/// The reverse of [`path_from_uri`].
pub fn path_in_uri(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

pub fn is_pipe(metadata: &Metadata) -> bool {
    metadata.file_type().is_fifo()
}

/// The program that a shell would run for this path.
pub fn program(path: PathBuf) -> Option<PathBuf> {
    path.metadata().is_ok_and(|found| found.is_file() && found.mode() & 0o111 != 0).then_some(path)
}

/// The file to lock in order to hold a folder. Here it is the folder itself, which leaves nothing behind.
pub fn open_to_lock(folder: &Path) -> io::Result<File> {
    File::open(folder)
}

/// Drops what was typed on the terminal and has not been read.
pub fn discard_input() {
    _ = rustix::termios::tcflush(io::stdin(), rustix::termios::QueueSelector::IFlush);
}

/// The signals that ask a run to stop.
pub fn stop_signals() -> Vec<c_int> {
    [SIGINT, SIGTERM, SIGQUIT].into_iter().chain((!is_under_nohup()).then_some(SIGHUP)).collect()
}

/// Whether hang-ups were ignored from the start. Only Linux tells.
fn is_under_nohup() -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored = status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    ignored.is_some_and(|mask| mask & (1 << (SIGHUP - 1)) != 0)
}

/// TLS that trusts what the system trusts.
pub fn tls() -> TlsConfig {
    let settings = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier);
    #[cfg(not(target_os = "macos"))]
    #[expect(deprecated, reason = "ring has no post-quantum key exchange, but aws-lc adds 87 s to a build")]
    let settings = settings.unversioned_rustls_crypto_provider(rustls::crypto::ring::default_provider().into());
    #[cfg(target_os = "macos")]
    let settings = settings.provider(ureq::tls::TlsProvider::NativeTls);
    settings.build()
}
