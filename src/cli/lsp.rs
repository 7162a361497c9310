use std::process::ExitCode;

use anyhow::Result;
use clap::Args;

use super::Global;

#[derive(Args)]
#[command(after_help = "An editor starts this command, and speaks the Language Server Protocol to it.

Examples:
  assemble lsp
  assemble lsp --engine terraform")]
pub struct Lsp {
    /// Changes nothing; some editors pass it
    #[arg(long)]
    stdio: bool,
}

impl Lsp {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let was_shut_down = crate::lsp::serve(global.options())?;
        Ok(if was_shut_down { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}
