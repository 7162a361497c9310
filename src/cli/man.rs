use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{fs, io};

use anyhow::{Context, Result};
use clap::{Args, Command, CommandFactory};

use super::{Cli, output};

#[derive(Args)]
#[command(after_help = "Examples:
  assemble man build | man -l -
  assemble man --out ~/.local/share/man/man1")]
pub struct Man {
    /// The command whose page to print; with none, the main page
    command: Vec<String>,
    /// Write every page to this folder
    #[arg(long, value_name = "DIR", conflicts_with = "command")]
    out: Option<PathBuf>,
}

impl Man {
    pub fn run(self) -> Result<ExitCode> {
        let mut cli = Cli::command().disable_help_subcommand(true);
        cli.build();
        if let Some(folder) = &self.out {
            fs::create_dir_all(folder)
                .and_then(|()| write_pages(&cli, folder))
                .with_context(|| format!("cannot write the pages to `{}`", folder.display()))?;
            return Ok(ExitCode::SUCCESS);
        }
        let command = self.command.iter().try_fold(&cli, |outer, name| {
            outer.find_subcommand(name).with_context(|| format!("there is no command `{}`", name.escape_debug()))
        })?;
        let mut page = Vec::new();
        page_of(command).render(&mut page)?;
        output::print(&String::from_utf8_lossy(&page))?;
        Ok(ExitCode::SUCCESS)
    }
}

fn page_of(command: &Command) -> clap_mangen::Man {
    clap_mangen::Man::new(command.clone()).source(concat!("assemble ", env!("CARGO_PKG_VERSION")))
}

fn write_pages(command: &Command, folder: &Path) -> io::Result<()> {
    page_of(command).generate_to(folder)?;
    command.get_subcommands().try_for_each(|inner| write_pages(inner, folder))
}
