//! What an import did, for people.

use super::notes::Notes;
use super::proof::Proof;
use crate::base::diagnostic::{Report, counted};
use crate::report::human::{self, printable};

pub const PROVEN: &str = "The addresses are the same: no state has to move.";

pub struct Summary {
    pub notes: Notes,
    pub proofs: Vec<Proof>,
    /// What `check` says of the new project.
    pub report: Report,
}

impl Summary {
    /// Whether each recipe is known to have the addresses and the state of its old root.
    pub fn is_proven(&self) -> bool {
        self.proofs.iter().all(Proof::holds)
    }

    /// `out` is the new project's folder as the user typed it.
    pub fn render(&self, out: &str) -> String {
        let mut text = human::render(&self.report);
        text += &self.notes.render();
        text += &section("The old roots and the new recipes, compared", self.proofs.iter().flat_map(proof));
        text + &self.verdict(out).iter().map(|line| printable(line) + "\n").collect::<String>()
    }

    fn verdict(&self, out: &str) -> Vec<String> {
        let count = |wanted: fn(&Proof) -> bool| self.proofs.iter().filter(|proof| wanted(proof)).count();
        let includes = match count(|proof| proof.includes.is_some()) {
            0 => String::new(),
            links => format!(", and {links} more by `include`,"),
        };
        let recipes = counted(count(|proof| proof.includes.is_none()), "recipe");
        let mut lines = vec![format!(
            "Imported {recipes}{includes} into {out}, and wrote {}.",
            counted(count(|proof| !proof.is_unbuilt), "blueprint")
        )];
        let (failed, changes) = (count(|proof| !proof.holds()), self.proofs.iter().map(Proof::changes).sum());
        if failed > 0 {
            let recipes = counted(failed, "recipe");
            lines.push(format!("The proof failed for {recipes}: settle what is listed above before any apply."));
        }
        if changes > 0 {
            let values = counted(changes, "value");
            lines.push(format!(
                "{values} may change, which can force a replacement: mend those listed, or read the first plan."
            ));
        }
        lines.extend((failed + changes == 0).then(|| PROVEN.to_owned()));
        lines.extend(
            human::tally(&self.report).map(|tally| format!("{tally}, shown above and by `assemble -C {out} check`.")),
        );
        lines
    }
}

pub fn section(heading: &str, lines: impl Iterator<Item = String>) -> String {
    lines.fold(format!("\x1b[1m{heading}:\x1b[0m\n"), |text, line| text + "  " + &printable(&line) + "\n") + "\n"
}

pub fn proof(proof: &Proof) -> Vec<String> {
    let same = format!("the same {} address{}", proof.addresses, if proof.addresses == 1 { "" } else { "es" });
    let verdict = match (proof.has_same_addresses(), proof.holds(), proof.changes()) {
        (false, ..) => "the addresses differ".to_owned(),
        (true, false, _) => format!("{same}, but not proven"),
        (true, true, 0) => format!("{same}; no state has to move"),
        (true, true, _) => format!("{same}, but perhaps not the same arguments"),
    };
    let (mut details, findings) = (proof.doubts.clone(), &proof.findings);
    details.extend(findings.lost.iter().map(|address| format!("only in the old root: {address}")));
    details.extend(findings.gained.iter().map(|address| format!("only in the new recipe: {address}")));
    let orphan = |address| format!("in the state but in no file, old or new, so a plan would delete it: {address}");
    details.extend(proof.orphans.iter().map(orphan));
    let changed = findings.changed.iter().filter(|(address, _)| !findings.blind.contains(*address));
    details.extend(changed.map(|(address, place)| match place.is_empty() {
        true => format!("{address} changes, or may"),
        false => format!("{address} changes, or may ({place})"),
    }));
    details.extend(findings.blind.iter().map(|address| {
        format!("{address} reads a file whose path is not known; if that is relative, start it at `path.module` and bring the file along")
    }));
    let line_ends = proof.line_ends.iter();
    details.extend(
        line_ends
            .map(|(address, place)| format!("{address} changes, as its heredoc's CRLF line ends become LF ({place})")),
    );
    details.extend(findings.not_evaluated());
    if proof.is_unbuilt {
        let missing = if proof.missing > 0 { ", less what is missing from the source" } else { "" };
        details.push(format!("it has errors and so no blueprint; its modules were compared{missing}"));
    }
    std::iter::once(format!("{}: {verdict}", proof.recipe))
        .chain(details.iter().map(|line| format!("  {line}")))
        .collect()
}
