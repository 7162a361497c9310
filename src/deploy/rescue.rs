//! A state that the engine could save nowhere, as on a full disk.
//!
//! The engine then prints it. Masked it would be useless, and unmasked it would put secrets into a log,
//! so it is taken out of the output and kept in the first place that has room.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;
use serde_json::value::RawValue;

use super::folder::{short_hash, write_atomically};
use super::stranded::shell_word;
use crate::sys::os;

/// Where an engine leaves a state that the backend would not take.
pub const ERRORED: &str = "errored.tfstate";

/// The error of a run whose state was not saved. It may hold that state, and so must not be masked.
#[derive(Debug)]
pub struct Unsaved(String);

impl Unsaved {
    pub fn at(path: &Path, recipe: &str) -> Self {
        Self(format!("the engine could not save its state, which is now in {}", advice(path, recipe)))
    }
}

impl std::fmt::Display for Unsaved {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&self.0)
    }
}

/// Holds back the engine's errors from the first line that may start a state.
#[derive(Default)]
pub struct Dump(String);

impl Dump {
    /// The lines that can be shown now.
    pub fn filter(&mut self, text: &str) -> String {
        let mut shown = String::new();
        for line in text.split_inclusive('\n') {
            let starts = line.trim_end() == "{" || (line.starts_with('{') && line.contains("\"lineage\""));
            if starts || !self.0.is_empty() { &mut self.0 } else { &mut shown }.push_str(line);
        }
        shown
    }

    /// The state, if there was one, and the rest of what was held back.
    pub fn finish(self) -> (Option<String>, String) {
        let state_at = |start: usize| {
            let found: &RawValue = serde_json::Deserializer::from_str(&self.0[start..]).into_iter().next()?.ok()?;
            is_whole(found.get().as_bytes()).then(|| found.get().to_owned())
        };
        match std::iter::once(0).chain(self.0.match_indices("\n{").map(|(at, _)| at)).find_map(state_at) {
            Some(state) => (Some(state.clone()), self.0.replacen(&state, "", 1)),
            None => (None, self.0),
        }
    }
}

pub fn is_whole(bytes: &[u8]) -> bool {
    serde_json::from_slice::<Value>(bytes).is_ok_and(|state| state["lineage"].is_string())
}

/// They follow from the work folder alone, since a full disk takes no note of which was used.
fn places(folder: &Path) -> Vec<PathBuf> {
    let name = format!("assemble-unsaved-{}.tfstate", short_hash(folder));
    let homes = [std::env::home_dir().map(|home| home.join(".local/state")), Some(std::env::temp_dir())];
    std::iter::once(folder.join(ERRORED)).chain(homes.into_iter().flatten().map(|home| home.join(&name))).collect()
}

/// Keeps the state, and says how to go on.
pub fn keep(folder: &Path, recipe: &str, state: &str) -> Unsaved {
    let write = |path: &PathBuf| {
        _ = path.parent().map(|home| os::create_folders(home, 0o700));
        write_atomically(path, state.as_bytes(), 0o600).is_ok()
    };
    match places(folder).into_iter().find(write) {
        Some(path) => Unsaved::at(&path, recipe),
        None => Unsaved(format!(
            "the engine could not save its state, and no disk has room for it, so it follows here, secrets included\n\
             {state}\n\
             Put it into a file, and save it with `assemble exec {recipe} -- state push FILE`."
        )),
    }
}

/// A state that an earlier run could not save.
pub fn find(folder: &Path) -> Option<PathBuf> {
    let is_own = |path: &PathBuf| {
        let is_mine = || path.metadata().is_ok_and(|found| os::is_own(&found));
        (path.starts_with(folder) || is_mine()) && fs::read(path).is_ok_and(|bytes| is_whole(&bytes))
    };
    places(folder).into_iter().find(is_own)
}

/// The path, and how to get the state from there into the backend.
pub fn advice(path: &Path, recipe: &str) -> String {
    // The engine runs in the work folder, where it wrote its own file.
    let word = shell_word(&if path.ends_with(ERRORED) { ERRORED.into() } else { path.to_string_lossy() });
    if fs::read(path).is_ok_and(|bytes| super::stranded::is_encrypted(&bytes)) {
        return format!(
            "`{}`\nIt is encrypted, and `state push` takes no such file. Copy it over the state in the backend, \
             with the backend's own tools, and then move it away.",
            path.display()
        );
    }
    format!(
        "`{}`\nOnce the backend can take it, save it with `assemble exec {recipe} -- state push {word}`, and then move that file away.\n\
         If the write has cut a local state file short, move that away first, since the engine cannot push over it.",
        path.display()
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_printed_state_is_taken_out_of_the_errors_and_other_text_is_not() {
        for state in ["{\"version\":4,\"lineage\":\"l\"}", "{\n  \"version\": 4,\n  \"lineage\": \"l\"\n}"] {
            let mut dump = Dump::default();
            assert_eq!(dump.filter(&format!("before\n{state}\nafter\n")), "before\n");
            assert_eq!(dump.finish(), (Some(state.to_owned()), "\nafter\n".to_owned()));
        }
        let mut dump = Dump::default();
        assert_eq!(dump.filter("{\n\"message\": 1}\n"), "");
        assert_eq!(dump.finish(), (None, "{\n\"message\": 1}\n".to_owned()));
    }
}
