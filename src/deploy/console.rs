//! Talking to the user. Nothing here fails or panics when the terminal or a pipe has gone.

use std::io::{self, IsTerminal};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};

use super::screen;
use crate::sys::process::Stream;
use crate::sys::{os, signals};

static OUTPUT_IS_RESERVED: AtomicBool = AtomicBool::new(false);
static OUTPUT_IS_LOST: AtomicBool = AtomicBool::new(false);

/// From now on standard output is kept for a report, and all else goes to standard error.
pub fn reserve_output() {
    OUTPUT_IS_RESERVED.store(true, Ordering::Relaxed);
}

pub fn write_out(text: &str) {
    let stream = if OUTPUT_IS_RESERVED.load(Ordering::Relaxed) { Stream::Err } else { Stream::Out };
    if screen::write(stream, text, false).is_err() {
        OUTPUT_IS_LOST.store(true, Ordering::Relaxed);
    }
}

pub fn write_err(text: &str) {
    _ = screen::write(Stream::Err, text, false);
}

pub fn say(line: &str) {
    write_err(&format!("{line}\n"));
}

pub fn heading(line: &str) {
    say(&format!("\n\x1b[1m==> {line}\x1b[0m"));
}

pub fn warn(text: &str) {
    say(&format!("\x1b[1;33mwarning\x1b[0m: {text}"));
}

pub fn has_colour() -> bool {
    anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never
}

/// One indented line for each item.
pub fn items(lines: impl IntoIterator<Item = String>) -> String {
    lines.into_iter().map(|line| format!("\n  {line}")).collect()
}

pub fn duration(time: Duration) -> String {
    match time.as_secs() {
        0..60 => format!("{:.1}s", time.as_secs_f64()),
        seconds @ 60..3600 => format!("{}m{:02}s", seconds / 60, seconds % 60),
        seconds => format!("{}h{:02}m", seconds / 3600, seconds % 3600 / 60),
    }
}

/// Does work that may block, giving up on it at a signal or, with `None`, when the time is over.
pub fn interruptible<T: Send + 'static>(
    limit: Option<Duration>,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<Option<T>> {
    let (sender, receiver) = mpsc::channel();
    let started = Instant::now();
    std::thread::spawn(move || sender.send(work()));
    loop {
        let received = receiver.recv_timeout(Duration::from_millis(20));
        signals::check()?;
        match received {
            Ok(result) => return Ok(Some(result)),
            Err(RecvTimeoutError::Timeout) if limit.is_none_or(|limit| started.elapsed() < limit) => {}
            Err(_) => return Ok(None),
        }
    }
}

/// Fails when there is nobody to approve `what`.
pub fn ensure_attended(what: &str) -> Result<()> {
    ensure!(
        io::stdin().is_terminal(),
        "{what} needs approval, and there is no terminal to ask on\n\
         Run this in a terminal, or approve beforehand with `--auto-approve`."
    );
    Ok(())
}

/// Fails unless the user answers `yes`.
pub fn ask(what: &str, question: &str, limit: Option<Duration>) -> Result<()> {
    ensure_attended(what)?;
    ensure!(!OUTPUT_IS_LOST.load(Ordering::Relaxed), "{what} needs approval, but standard output is closed");
    screen::take_turn();
    signals::check()?;
    // What was typed before the question is no answer to it.
    os::discard_input();
    _ = screen::write(Stream::Err, &format!("\n\x1b[1m{question}\x1b[0m Only `yes` goes on: "), true);
    let answer = interruptible(limit, || io::stdin().lines().next());
    screen::end_turn();
    match answer? {
        Some(Some(Ok(answer))) if answer.trim() == "yes" => Ok(()),
        Some(_) => bail!("{what} was not approved"),
        None => bail!("{what} timed out with no answer"),
    }
}
