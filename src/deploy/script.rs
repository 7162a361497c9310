//! Runs the command of a `run` step.

use std::process::{Command, Stdio};

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::relay::Lines;
use super::{Deployment, console};
use crate::blueprint::steps::DONE;
use crate::engine::Arguments;
use crate::project::recipe::{Action, Step};
use crate::report::human::printable;
use crate::sys::process::{self, Child, Stream};
use crate::sys::signals;

impl Deployment<'_, '_> {
    pub(super) fn masked(&self, text: &str) -> String {
        self.secrets.borrow().mask_widely(text)
    }

    /// Gives the value for the step's record.
    pub(super) fn run_script(&self, step: &Step, arguments: Arguments) -> Result<String> {
        let words: Vec<String> =
            arguments.command.into_iter().collect::<Option<_>>().context("`command` holds a null")?;
        let (program, rest) = words.split_first().context("`command` is empty")?;
        let mut command = Command::new(if program.contains('/') { self.root.join(program) } else { program.into() });
        command.args(rest).current_dir(self.root).env("PWD", self.root).stdin(Stdio::null());
        for (name, value) in arguments.env {
            ensure!(!name.is_empty() && !name.contains('='), "`{name}` cannot be the name of an environment variable");
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        let captures = step.action == Action::Run { capture: true };
        let (mut held, mut lines) = ([Vec::new(), Vec::new()], [Lines::default(), Lines::default()]);
        let status =
            process::supervise(&mut command, Child::Script { timeout: step.timeout() }, &mut |stream, bytes| {
                let index = usize::from(stream == Stream::Err);
                // What a capturing step says on stderr may hold its secret, which cannot be masked until it is known.
                if captures {
                    held[index].extend(bytes)
                } else {
                    console::write_err(&self.masked(&lines[index].push(bytes)))
                }
            });
        let [stdout, stderr] = held;
        self.secrets.borrow_mut().add(&String::from_utf8_lossy(&stdout));
        let said = lines[1].push(&stderr) + &lines[1].finish() + &lines[0].finish();
        console::write_err(&self.masked(&said));
        let status = status.map_err(|error| anyhow!(self.masked(&format!("{error:#}"))))?;
        if !status.success() {
            signals::check()?;
            bail!("`{}` failed ({status})", printable(&self.masked(program)));
        }
        if !captures {
            return Ok(DONE.to_owned());
        }
        let text =
            String::from_utf8(stdout).ok().context("what it printed is not UTF-8; encode it, with `base64` say")?;
        Ok(text.strip_suffix('\n').map_or(&*text, |line| line.strip_suffix('\r').unwrap_or(line)).to_owned())
    }
}
