//! Runs a child in a process group of its own, so that the only signals it gets are those passed on here.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process, kill_process_group, waitid};

use super::signals;

/// How often a child is looked at.
const TICK: Duration = Duration::from_millis(5);
/// How long a script has between SIGTERM and SIGKILL.
const GRACE: Duration = Duration::from_secs(10);
/// The most that is read from a running child at one look, so that a flood cannot hold up a timeout.
const BATCH: u64 = 1 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stream {
    Out,
    Err,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Child {
    /// Gets one interrupt at most, and all the time that it needs.
    Engine,
    /// Is ended together with what it started.
    Script { timeout: Option<Duration> },
}

pub struct Captured {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

/// Runs the engine and keeps what it prints.
pub fn capture(command: &mut Command) -> Result<Captured> {
    let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
    let status = supervise(command, Child::Engine, &mut |stream, bytes| {
        if stream == Stream::Out { &mut stdout } else { &mut stderr }.extend_from_slice(bytes);
    })?;
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Ok(Captured { status, stdout: text(&stdout), stderr: text(&stderr) })
}

/// The end for the child to write to, and one to read from that never blocks.
fn channel(child: Child) -> io::Result<(Stdio, File)> {
    if child == Child::Engine {
        // A private file with no name. Unlike a pipe it cannot break or fill up, even if this process is killed.
        let file = tempfile::NamedTempFile::new()?;
        let reader = file.reopen()?;
        return Ok((file.into_file().into(), reader));
    }
    // Scripts write to `/dev/stdout`, which would truncate a file.
    let (reader, writer) = io::pipe()?;
    rustix::io::ioctl_fionbio(&reader, true)?;
    Ok((writer.into(), std::os::fd::OwnedFd::from(reader).into()))
}

/// Runs a child to its end, handing `sink` its output as it comes. Nothing starts after a request to stop.
pub fn supervise(command: &mut Command, kind: Child, sink: &mut dyn FnMut(Stream, &[u8])) -> Result<ExitStatus> {
    signals::check()?;
    let program = command.get_program().to_string_lossy().into_owned();
    let open = || channel(kind).with_context(|| format!("cannot make a temporary file for the output of `{program}`"));
    let ((out, from_out), (err, from_err)) = (open()?, open()?);
    let mut child =
        command.process_group(0).stdout(out).stderr(err).spawn().with_context(|| format!("cannot run `{program}`"))?;
    let (pid, started) = (Pid::from_child(&child), Instant::now());
    let mut stopping: Option<Instant> = None;
    let (mut is_late, mut wants_terminal) = (false, false);
    let status = loop {
        let status = child.try_wait().with_context(|| format!("cannot wait for `{program}`"))?;
        let limit = if status.is_some() && kind == Child::Engine { u64::MAX } else { BATCH };
        let mut is_idle = true;
        for (stream, reader) in [(Stream::Out, &from_out), (Stream::Err, &from_err)] {
            let mut bytes = Vec::new();
            // An empty pipe is an error, which comes after all that there was to read.
            _ = reader.take(limit).read_to_end(&mut bytes);
            if !bytes.is_empty() {
                is_idle = false;
                sink(stream, &bytes);
            }
        }
        if let Some(status) = status {
            break status;
        }
        wants_terminal |= is_waiting_for_terminal(pid);
        is_late |= matches!(kind, Child::Script { timeout: Some(limit) } if started.elapsed() > limit);
        match stopping {
            None if is_late || wants_terminal || signals::is_interrupted() => {
                stopping = Some(Instant::now());
                ask_to_stop(pid, kind);
            }
            Some(since) if kind != Child::Engine && since.elapsed() > GRACE => {
                _ = kill_process_group(pid, Signal::KILL)
            }
            _ => {}
        }
        if is_idle {
            std::thread::sleep(TICK);
        }
    };
    if stopping.is_some() && kind != Child::Engine {
        _ = kill_process_group(pid, Signal::KILL);
    }
    ensure!(!wants_terminal, "`{program}` wanted an answer from the terminal; give it its credentials beforehand");
    ensure!(!is_late, "`{program}` timed out");
    Ok(status)
}

/// A background process group that reads the terminal is suspended, and would stay so for ever.
fn is_waiting_for_terminal(pid: Pid) -> bool {
    let stopped = waitid(WaitId::Pid(pid), WaitIdOptions::STOPPED | WaitIdOptions::NOHANG).ok().flatten();
    stopped
        .and_then(|status| status.stopping_signal())
        .is_some_and(|signal| [Signal::TTIN.as_raw(), Signal::TTOU.as_raw()].contains(&signal))
}

fn ask_to_stop(pid: Pid, kind: Child) {
    if kind == Child::Engine {
        // Not to the group: a wrapper that passes it on would make it two, and at two the engine quits unsaved.
        _ = kill_process(pid, Signal::INT);
        _ = writeln!(io::stderr(), "\nStopping: the engine (process {}) is saving its state.", pid.as_raw_nonzero());
    } else {
        _ = kill_process_group(pid, Signal::TERM);
    }
    _ = kill_process_group(pid, Signal::CONT);
}
