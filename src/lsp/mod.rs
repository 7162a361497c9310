//! The language server: a front on the same analysis as `check`.
//!
//! One thread answers messages in order. Between them it checks again what the last edits may have changed, a few
//! roots at a time, so that typing never waits for a large project.

mod actions;
mod area;
mod capabilities;
mod completion;
mod definition;
mod diagnostics;
mod document;
mod formatting;
mod functions;
mod hover;
mod ledger;
mod notation;
mod occurrences;
mod position;
mod record;
mod rename;
mod scope;
mod server;
mod session;
mod snapshot;
mod symbols;
mod transport;
mod uri;
mod view;

use std::mem::ManuallyDrop;
use std::sync::mpsc;

use anyhow::{Context, Result};

use crate::check::Options;
pub(crate) use server::Server;

/// Serves standard input until it ends or the client says `exit`. Tells whether the client shut the server down first.
pub fn serve(options: Options) -> Result<bool> {
    crate::sys::os::keep_memory_small();
    let (sender, messages) = mpsc::channel();
    std::thread::Builder::new()
        .spawn(move || {
            let mut input = std::io::stdin().lock();
            std::iter::from_fn(|| transport::read(&mut input)).try_for_each(|message| sender.send(message))
        })
        .context("cannot start a thread")?;
    // A panic's own message may quote the text of a file, which may hold secrets.
    std::panic::set_hook(Box::new(|panic| {
        let place = panic.location().map_or_else(String::new, |place| format!(" at {place}"));
        _ = std::io::Write::write_all(&mut std::io::stderr(), format!("assemble: internal error{place}\n").as_bytes());
    }));
    let mut output = std::io::stdout();
    // The process is about to end, and freeing a large project would hold the editor up.
    ManuallyDrop::new(Server::new(options, &mut output)).run(&messages).context("cannot write to the editor")
}
