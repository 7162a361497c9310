//! `exec` and `taint`: the engine's own commands, on the right stages and state.

use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};
use std::process::{Command, ExitStatus, Stdio};

use anyhow::{Context, Result, ensure};

use super::relay::{Lines, Translator};
use super::{Deployment, console};
use crate::engine::flags;
use crate::sys::process::{self, Child, Stream};

/// Commands that are about the whole configuration, or that mend a state which may not be readable.
const ON_ALL_STAGES: [&str; 8] = ["init", "get", "providers", "validate", "test", "state", "force-unlock", "workspace"];

/// Whether the engine is asked to write the resources that `import` blocks name, in any stage.
pub fn generates_config(arguments: &[OsString]) -> bool {
    arguments.iter().any(|word| flags::name(&word.to_string_lossy()) == "generate-config-out")
}

impl Deployment<'_, '_> {
    /// `through` asks for more stages than the state holds.
    pub fn exec(&self, arguments: &[OsString], through: Option<&str>) -> Result<ExitStatus> {
        let at_least = match through {
            None if !generates_config(arguments) => 0,
            name => self.stage_named(name)?,
        };
        let words = || arguments.iter().map(|word| word.to_string_lossy());
        let position = words().position(|word| !word.starts_with('-')).unwrap_or(0);
        let subcommand = words().nth(position).unwrap_or_default();
        let mut command = self.folder.point_here(self.binary.as_the_user_would(&self.folder.path));
        let (start, rest) = arguments.split_at((position + 1).min(arguments.len()));
        command.args(start);
        if subcommand == "init" {
            self.lay_out()?;
            self.forget_init();
            command.args(self.backend_arguments()?);
        } else if ON_ALL_STAGES.contains(&&*subcommand) {
            self.initialise(false)?;
        } else {
            let (_, (_, progress)) = self.connect(false)?;
            let loaded = progress.reach(&self.outline).max(progress.floor(&self.outline).unwrap_or(0)).max(at_least);
            self.configure(loaded, Vec::new())?;
            let takes_values = ["plan", "destroy", "refresh", "import", "console"].contains(&&*subcommand)
                || (subcommand == "apply" && words().skip(position + 1).all(|word| word.starts_with('-')));
            command.args(self.value_arguments(loaded).filter(|_| takes_values));
        }
        command.args(rest);
        // The console needs the terminal itself, and has no state to save.
        let status = if subcommand == "console" {
            command.stdin(Stdio::inherit()).status().context("cannot run the engine")?
        } else {
            self.relayed(&mut command, ["plan", "apply", "destroy", "refresh"].contains(&&*subcommand))?
        };
        self.folder.return_provider_lock()?;
        Ok(status)
    }

    /// Unless it is a report of changes, standard output may be a state or a secret that was asked for, and passes unchanged.
    fn relayed(&self, command: &mut Command, is_report: bool) -> Result<ExitStatus> {
        if io::stdin().is_terminal() {
            // The engine is in the background, where it may not read the terminal.
            let (reader, mut writer) = io::pipe().context("cannot make a pipe")?;
            std::thread::spawn(move || {
                io::stdin().lines().map_while(Result::ok).try_for_each(|line| writeln!(writer, "{line}"))
            });
            command.stdin(reader);
        } else {
            command.stdin(Stdio::inherit());
        }
        let (mut lines, mut translator) = (Lines::default(), Translator::new(self));
        let (mut stdout, mut report) = (anstream::stdout(), Lines::default());
        let show = |text: String| console::write_out(&self.secrets.borrow().mask(&text));
        let status = process::supervise(command, Child::Engine, &mut |stream, bytes| match stream {
            Stream::Out if is_report => show(report.push(bytes) + &report.prompt()),
            Stream::Out => _ = stdout.write_all(bytes).and_then(|()| stdout.flush()),
            Stream::Err => console::write_err(&translator.text(&lines.push(bytes))),
        });
        show(report.finish());
        console::write_err(&translator.text(&lines.finish()));
        status
    }

    pub fn taint(&self, addresses: &[String]) -> Result<()> {
        self.connect(false)?;
        for address in addresses {
            let shown = self.shown(self.for_user("taint").arg("--").arg(address))?;
            ensure!(
                shown.status.success(),
                "cannot taint `{address}`; `assemble exec {} -- state list` shows what there is",
                self.recipe.name
            );
        }
        let flag = if self.recipe.is_protected() { "--allow-destroy=ADDRESS" } else { "--allow-destroy" };
        console::say(&format!("The next apply replaces what is tainted; with `--auto-approve` that takes `{flag}`."));
        Ok(())
    }
}
