//! The terminal, shared by runs that go on at once. Each run has a thread, whose lines start with its recipe's name.

use std::cell::RefCell;
use std::io::{self, IsTerminal, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};
use std::time::Duration;

use crate::sys::process::Stream;
use crate::sys::signals;

struct Screen {
    /// The last line of a terminal, which is drawn again after all other output.
    progress: String,
    /// The run that is showing a plan and asking about it. The output of the others waits meanwhile.
    speaker: Option<ThreadId>,
    held: Vec<(Stream, String)>,
}

static SCREEN: Mutex<Screen> = Mutex::new(Screen { progress: String::new(), speaker: None, held: Vec::new() });

thread_local! {
    static LABEL: RefCell<String> = const { RefCell::new(String::new()) };
}

fn screen() -> MutexGuard<'static, Screen> {
    SCREEN.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Screen {
    /// Not through `anstream`, which takes out cursor movements along with colours.
    fn draw(&self, is_shown: bool) {
        if !self.progress.is_empty() && self.speaker.is_none() {
            // The line is cut at the edge rather than wrapped, so that it can be cleared again.
            _ = write!(io::stderr(), "\r\x1b[2K\x1b[?7l{}\x1b[?7h", if is_shown { &self.progress } else { "" });
        }
    }

    fn put(&self, stream: Stream, text: &str) -> io::Result<()> {
        self.draw(false);
        let written = match stream {
            Stream::Out => anstream::stdout().write_all(text.as_bytes()).and_then(|()| io::stdout().flush()),
            Stream::Err => anstream::stderr().write_all(text.as_bytes()),
        };
        self.draw(true);
        written
    }
}

/// From now on, this thread's lines start with this text.
pub fn label(text: String) {
    LABEL.set(text);
}

/// Under a label, only a question may leave its line open.
pub fn write(stream: Stream, text: &str, is_question: bool) -> io::Result<()> {
    let mut text = LABEL.with_borrow(|label| match label.is_empty() {
        true => text.to_owned(),
        false => {
            text.lines().map(|line| format!("{label}{}{line}\n", if line.is_empty() { "" } else { " " })).collect()
        }
    });
    if is_question && text.ends_with('\n') {
        text.pop();
    }
    let mut screen = screen();
    match screen.speaker {
        _ if text.is_empty() => Ok(()),
        Some(speaker) if speaker != thread::current().id() => {
            screen.held.push((stream, text));
            Ok(())
        }
        _ => screen.put(stream, &text),
    }
}

pub fn show_progress(line: String) {
    if io::stderr().is_terminal() && std::env::var_os("TERM").is_none_or(|term| term != "dumb") {
        let mut screen = screen();
        screen.draw(false);
        screen.progress = line;
        screen.draw(true);
    }
}

/// Waits until no other run is asking, or for a request to stop.
pub fn take_turn() {
    let own = Some(thread::current().id());
    while !signals::is_interrupted() {
        let mut screen = screen();
        if screen.speaker.is_none() || screen.speaker == own {
            screen.draw(false);
            screen.speaker = own;
            return;
        }
        drop(screen);
        thread::sleep(Duration::from_millis(20));
    }
}

pub fn end_turn() {
    let mut screen = screen();
    if screen.speaker.take_if(|speaker| *speaker == thread::current().id()).is_some() {
        for (stream, text) in std::mem::take(&mut screen.held) {
            _ = screen.put(stream, &text);
        }
    }
}
