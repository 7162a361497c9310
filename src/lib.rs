//! The `assemble` command-line tool. Its contract is the command line; the only Rust API is [`run`].

mod addr;
mod analysis;
mod author;
mod base;
mod blueprint;
mod check;
mod checkout;
mod cli;
mod config;
mod deploy;
mod engine;
mod eval;
mod fetch;
#[cfg(fuzzing)]
pub mod fuzz;
#[cfg(all(test, not(fuzzing)))]
mod fuzz;
mod import;
#[cfg(all(test, feature = "engine-tests"))]
#[path = "../tests/engine/install.rs"]
mod install;
mod lint;
mod lsp;
mod preview;
mod project;
mod report;
mod run;
mod schema;
mod skeleton;
mod syntax;
mod sys;
mod value;

use std::ffi::OsString;
use std::process::ExitCode;

/// Room for the deepest nesting that the limits allow, in an unoptimised build too.
const STACK_SIZE: usize = 64 * 1024 * 1024;

/// Runs `assemble` with these arguments, the first being the program's name.
///
/// It is meant to be all that a process does: it may change the current folder, and does not free what it has read.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    let arguments: Vec<OsString> = arguments.into_iter().collect();
    match rayon::ThreadPoolBuilder::new().stack_size(STACK_SIZE).build() {
        Ok(pool) => pool.install(|| cli::run(arguments)),
        Err(error) => {
            eprintln!("error: cannot start threads: {error}");
            ExitCode::FAILURE
        }
    }
}
