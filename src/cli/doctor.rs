use std::process::ExitCode;

use anyhow::Result;
use clap::Args;

use super::{Global, output};
use crate::base::diagnostic::Severity;
use crate::deploy::doctor::{self, Finding};

#[derive(Args)]
pub struct Doctor {
    /// Recipes to check, including required variables; by default, check all recipes but not their variables
    #[arg(value_name = "NAME")]
    names: Vec<String>,
}

impl Doctor {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let path = global.engine_path.as_deref();
        let findings = match global.project() {
            Ok(project) => doctor::project(&project, &self.names, &global.options(), path),
            Err(error) => vec![doctor::engine(global.engine.unwrap_or_default(), path), Finding::of(Err(error))],
        };
        let line = |finding: &Finding| {
            format!(
                "{:8} {}\n",
                finding.severity.map_or("ok", Severity::name),
                finding.text.trim_end().replace('\n', "\n         ")
            )
        };
        output::print(&findings.iter().map(line).collect::<String>())?;
        let fails = findings.iter().any(|finding| finding.severity == Some(Severity::Error));
        Ok(if fails { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }
}
