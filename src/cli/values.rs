//! `--var` and `--var-file`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;

use crate::check::Options;
use crate::sys::os;

#[derive(Args)]
pub struct Values {
    /// Set a variable; this wins over every file
    #[arg(long, value_name = "NAME=VALUE")]
    var: Vec<String>,
    /// Load variable values from this file, after the files that are loaded automatically
    #[arg(long, value_name = "FILE")]
    var_file: Vec<PathBuf>,
}

impl Values {
    pub fn add_to(&self, mut options: Options) -> Result<Options> {
        for text in &self.var {
            // Not left to clap, whose message would show the value.
            let (name, value) = text.split_once('=').context("`--var` takes NAME=VALUE")?;
            options.supplied.variables.push((name.to_owned(), value.to_owned()));
        }
        for typed in &self.var_file {
            let path = std::path::absolute(typed)?;
            if typed.metadata().is_ok_and(|found| os::is_pipe(&found)) {
                let bytes =
                    std::fs::read(typed).with_context(|| format!("cannot read `--var-file {}`", typed.display()))?;
                options.supplied.piped.push((path.clone(), bytes));
            } else {
                ensure!(typed.is_file(), "`--var-file {}` is neither a regular file nor a pipe", typed.display());
            }
            options.supplied.files.push(path);
        }
        Ok(options)
    }
}
