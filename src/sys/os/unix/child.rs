//! Runs a child in a process group of its own, so that the only signals it gets are those passed on here.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::FileExt;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};

use super::interrupt::Interrupter;
use crate::sys::process::{Child, Stream};
use crate::sys::signals;

/// How often a child is looked at.
const TICK: Duration = Duration::from_millis(5);
/// How long a script has between SIGTERM and SIGKILL.
const GRACE: Duration = Duration::from_secs(10);
/// The most that is read from a running child at one look, so that a flood cannot hold up a timeout.
const BATCH: u64 = 1 << 20;

/// A private file with no name, which on Linux needs no room on any disk.
pub fn unnamed_file() -> io::Result<File> {
    #[cfg(target_os = "linux")]
    return Ok(rustix::fs::memfd_create("assemble", rustix::fs::MemfdFlags::CLOEXEC)?.into());
    #[cfg(not(target_os = "linux"))]
    tempfile::tempfile()
}

/// Reads a file that a child is writing, without moving the child's place in it.
struct Tail(File, u64);

impl Read for Tail {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read_at(buffer, self.1).inspect(|count| self.1 += *count as u64)
    }
}

/// The end for the child to write to, and one to read from that never blocks.
fn channel(child: Child) -> io::Result<(Stdio, Box<dyn Read>)> {
    if child == Child::Engine {
        // Unlike a pipe it cannot break, even if this process is killed.
        let file = unnamed_file()?;
        return Ok((file.try_clone()?.into(), Box::new(Tail(file, 0))));
    }
    // An engine does not notice when a file is full, and a script's `>/dev/stdout` would truncate one.
    let (reader, writer) = io::pipe()?;
    rustix::io::ioctl_fionbio(&reader, true)?;
    Ok((writer.into(), Box::new(reader)))
}

/// Runs a child to its end, handing `sink` its output as it comes. Nothing starts after a request to stop.
/// A script that was told to stop has failed, whatever its exit status.
pub fn supervise(command: &mut Command, kind: Child, sink: &mut dyn FnMut(Stream, &[u8])) -> Result<ExitStatus> {
    signals::check()?;
    let program = command.get_program().to_string_lossy().into_owned();
    let open = || channel(kind).with_context(|| format!("cannot make a channel for the output of `{program}`"));
    let ((out, from_out), (err, from_err)) = (open()?, open()?);
    let mut readers = [(Stream::Out, from_out), (Stream::Err, from_err)];
    let mut child =
        command.process_group(0).stdout(out).stderr(err).spawn().with_context(|| format!("cannot run `{program}`"))?;
    let (pid, started, is_script) = (Pid::from_child(&child), Instant::now(), matches!(kind, Child::Script { .. }));
    let mut interrupter = Interrupter::new(pid, command.get_args().map(|word| word.to_string_lossy().into()).collect());
    let mut stopping: Option<Instant> = None;
    let (mut is_late, mut wants_terminal) = (false, false);
    let status = loop {
        let status = child.try_wait().with_context(|| format!("cannot wait for `{program}`"))?;
        let limit = if status.is_some() && !is_script { u64::MAX } else { BATCH };
        let mut is_idle = true;
        for (stream, reader) in &mut readers {
            let mut bytes = Vec::new();
            // An empty pipe is an error, which comes after all that there was to read.
            _ = reader.take(limit).read_to_end(&mut bytes);
            if !bytes.is_empty() {
                is_idle = false;
                sink(*stream, &bytes);
            }
        }
        if let Some(status) = status {
            break status;
        }
        wants_terminal |= is_waiting_for_terminal(pid);
        is_late |= matches!(kind, Child::Script { timeout: Some(limit) } if started.elapsed() > limit);
        match stopping {
            _ if !(is_late || wants_terminal || signals::is_interrupted()) => {}
            _ if !is_script => interrupter.advance(),
            None => {
                stopping = Some(Instant::now());
                _ = kill_process_group(pid, Signal::TERM);
                _ = kill_process_group(pid, Signal::CONT);
            }
            Some(since) if since.elapsed() > GRACE => _ = kill_process_group(pid, Signal::KILL),
            Some(_) => {}
        }
        if is_idle {
            std::thread::sleep(TICK);
        }
    };
    if stopping.is_some() {
        _ = kill_process_group(pid, Signal::KILL);
    }
    ensure!(!wants_terminal, "`{program}` wanted an answer from the terminal; give it its credentials beforehand");
    ensure!(!is_late, "`{program}` timed out");
    ensure!(stopping.is_none(), "interrupted");
    Ok(status)
}

/// A background process group that reads the terminal is suspended, and would stay so for ever.
fn is_waiting_for_terminal(pid: Pid) -> bool {
    let stopped = waitid(WaitId::Pid(pid), WaitIdOptions::STOPPED | WaitIdOptions::NOHANG).ok().flatten();
    stopped
        .and_then(|status| status.stopping_signal())
        .is_some_and(|signal| [Signal::TTIN.as_raw(), Signal::TTOU.as_raw()].contains(&signal))
}
