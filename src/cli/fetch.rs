use std::io::IsTerminal;
use std::process::ExitCode;

use anyhow::Result;
use clap::Args;

use super::{Global, output};
use crate::fetch::{self, Request, Update};
use crate::report::human::printable;

#[derive(Args)]
#[command(after_help = "Examples:
  assemble fetch
  assemble fetch --update platform
  assemble fetch --against origin/main")]
pub struct Fetch {
    /// Move these libraries to what their refs are now; with no name, all of them and the remote modules too
    #[arg(long, value_name = "NAME", num_args = 0..)]
    update: Option<Vec<String>>,
    /// Also fetch what this branch, tag or commit needs, for `preview --against`
    #[arg(long, value_name = "REF")]
    against: Option<String>,
}

impl Fetch {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let is_watched = std::io::stderr().is_terminal();
        // On a terminal, each line takes the place of the last line of progress.
        let clear = if is_watched { "\r\x1b[K" } else { "" };
        let progress = |line: &str| output::remark(&format!("{clear}  {}", printable(line)));
        let request = Request {
            update: match self.update.as_deref() {
                None => Update::Nothing,
                Some([]) => Update::All,
                Some(names) => Update::Libraries(names),
            },
            against: self.against.as_deref(),
            options: &global.options(),
            engine_path: global.engine_path.as_deref(),
            say: &|line| output::remark(&format!("{clear}{}\n", printable(line))),
            progress: is_watched.then_some(&progress),
        };
        let mut lines = Vec::new();
        let result = fetch::run(global.project()?.root(), &request, &mut |line| lines.push(printable(&line) + "\n"));
        output::remark(clear);
        lines.extend(
            (lines.is_empty() && result.is_ok()).then(|| "All libraries and remote modules are fetched.\n".to_owned()),
        );
        output::print(&lines.concat()).and(result).map(|()| ExitCode::SUCCESS)
    }
}
