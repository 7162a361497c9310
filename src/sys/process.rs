//! The engine and steps' programs as child processes.

use std::io::{self, Seek, Write};
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;

use anyhow::Result;

pub use super::os::supervise;
use super::os::unnamed_file;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stream {
    Out,
    Err,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Child {
    /// Gets one interrupt at most, and all the time that it needs. It outlives this process, to save its state.
    Engine,
    /// The same, but it only answers a question, and the answer must come whole.
    Query,
    /// Is ended together with what it started.
    Script { timeout: Option<Duration> },
}

pub struct Captured {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

/// Runs the engine and keeps what it prints.
pub fn capture(command: &mut Command, kind: Child) -> Result<Captured> {
    let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
    let status = supervise(command, kind, &mut |stream, bytes| {
        if stream == Stream::Out { &mut stdout } else { &mut stderr }.extend_from_slice(bytes);
    })?;
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Ok(Captured { status, stdout: text(&stdout), stderr: text(&stderr) })
}

/// Text for a child to read.
pub fn input(text: &str) -> io::Result<Stdio> {
    let mut file = unnamed_file()?;
    file.write_all(text.as_bytes())?;
    file.rewind()?;
    Ok(file.into())
}
