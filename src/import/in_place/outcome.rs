//! What an import in place did or would do, for people.

use crate::base::diagnostic::counted;
use crate::import::notes::{Notes, Topic};
use crate::import::proof::Proof;
use crate::import::summary::{self, PROVEN, section};

pub enum Outcome {
    /// An interrupted one was completed.
    Resumed,
    /// Earlier ones have adopted all that was asked for.
    NothingLeft,
    Planned(Planned),
}

pub struct Planned {
    pub notes: Notes,
    pub proofs: Vec<Proof>,
    /// Those of the folders that keep their links because they would not be the same.
    pub unproven: Vec<Proof>,
    /// A line for each file.
    pub edits: Vec<String>,
    pub is_dry_run: bool,
}

impl Outcome {
    /// A folder's own faults keep it on its links, and fail the command only if none is left.
    pub fn is_success(&self) -> bool {
        match self {
            Self::Resumed | Self::NothingLeft => true,
            Self::Planned(planned) => !planned.proofs.is_empty() && planned.unproven.is_empty(),
        }
    }

    pub fn render(&self) -> String {
        let Planned { notes, proofs, unproven, edits, is_dry_run } = match self {
            Self::Resumed => {
                return "Completed the import that was interrupted. Review it with `git status`, and commit it.\n"
                    .to_owned();
            }
            Self::NothingLeft => return "No folder is left to adopt.\n".to_owned(),
            Self::Planned(planned) => planned,
        };
        let mut text = String::new();
        if *is_dry_run && !edits.is_empty() {
            text += &section("What would be added, modified and deleted", edits.iter().cloned());
        }
        text += &notes.render();
        for (heading, proofs) in
            [("Each folder before and after, compared", proofs), ("Not the same, and so not adopted", unproven)]
        {
            text.extend((!proofs.is_empty()).then(|| section(heading, proofs.iter().flat_map(summary::proof))));
        }
        let left = match notes.0.iter().filter(|note| note.topic == Topic::NotAdopted).count() {
            0 => String::new(),
            count => format!(
                ", and leave{} {count} on {} links",
                if *is_dry_run { "" } else { "s" },
                if count == 1 { "its" } else { "their" }
            ),
        };
        let (folders, files) = (counted(proofs.len(), "folder"), counted(edits.len(), "file"));
        text + &match (proofs.is_empty(), is_dry_run) {
            (true, _) => "No folder can be adopted, so nothing was changed.\n".to_owned(),
            (false, true) => format!("The import would adopt {folders}{left}. Nothing was changed.\n{PROVEN}\n"),
            (false, false) => format!(
                "The import adopts {folders}{left}.\n{PROVEN}\nIt changed {files}. Review them, and commit them together.\n"
            ),
        }
    }
}
