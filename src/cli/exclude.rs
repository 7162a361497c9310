//! `--exclude`, which several commands take.

use clap::Args;

use super::output;
use crate::base::Exclusions;
use crate::project::recipe::Catalog;

#[derive(Args)]
pub struct Exclude {
    /// Leave out the recipes that match, or the folders under `check --dir`; `*` matches anything, slashes too
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
}

impl Exclude {
    /// A pattern may be spelled as a recipe's name may: by its file or its blueprint's folder.
    pub fn recipes(&self, catalog: &Catalog) -> Exclusions {
        Exclusions::new(self.exclude.iter().map(|pattern| catalog.plain_name(pattern)))
    }

    pub fn folders(&self) -> Exclusions {
        Exclusions::new(self.exclude.iter().cloned())
    }
}

/// Says which patterns left nothing out. It is no finding, and fails nothing.
pub fn note(exclusions: &Exclusions) {
    output::note(exclusions.unmatched().map(|pattern| format!("`--exclude {pattern}` matches nothing")));
}
