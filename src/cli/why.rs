use std::process::ExitCode;

use anyhow::Result;
use clap::Args;

use super::{Global, output};
use crate::author::why;
use crate::report::advice;

#[derive(Args)]
#[command(after_help = "Examples:
  assemble why azure/singlemongolbed cloudinit/mongo
  assemble why azure/singlemongolbed var.join_token")]
pub struct Why {
    /// A recipe or variant
    name: String,
    /// A module, or an address such as `var.size`, `output.url` or `aws_vpc.main`
    #[arg(value_name = "MODULE-OR-ADDRESS")]
    subject: String,
}

impl Why {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let project = global.project()?;
        let workspace = project.workspace();
        output::describe(&workspace, &self.name, &global.options(), |checked| {
            Ok(advice::account(&why(
                checked,
                workspace.catalog.library_of(checked.recipe),
                &global.options().supplied,
                &self.subject,
            )?))
        })
    }
}
