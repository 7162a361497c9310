//! Turns Ctrl-C, SIGTERM and a hang-up into a request to stop, which each wait looks at.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use anyhow::{Result, ensure};

thread_local! {
    static SHIELDS: Cell<usize> = const { Cell::new(0) };
}

/// The handlers are installed on first use. Until then a signal ends the process as usual.
static REQUESTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| {
    let flag = Arc::default();
    for signal in super::os::stop_signals() {
        // Only signals that cannot be caught are refused.
        _ = signal_hook::flag::register(signal, Arc::clone(&flag));
    }
    flag
});

pub fn is_interrupted() -> bool {
    REQUESTED.load(Ordering::SeqCst) && SHIELDS.get() == 0
}

/// Fails once a stop has been asked for.
pub fn check() -> Result<()> {
    ensure!(!is_interrupted(), "interrupted");
    Ok(())
}

/// Does a short piece of work that saves something, holding back any request to stop until it is done.
pub fn shielded<T>(work: impl FnOnce() -> T) -> T {
    SHIELDS.set(SHIELDS.get() + 1);
    let result = work();
    SHIELDS.set(SHIELDS.get() - 1);
    result
}
