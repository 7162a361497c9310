//! What an import has to tell about the old tree.

use std::collections::BTreeSet;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Topic {
    Carried,
    TextLink,
    LeftBehind,
    Shell,
    Skipped,
    BrokenLink,
    Attention,
}

impl Topic {
    pub fn heading(self) -> &'static str {
        match self {
            Self::Carried => "Values and state, copied to folders that are private and git-ignored",
            Self::TextLink => "Text files that were read as the links they stand for",
            Self::LeftBehind => "Not imported",
            Self::Shell => "Shell with no translation, kept as comments in the recipes",
            Self::Skipped => "Files that the old linker skipped because their name was taken",
            Self::BrokenLink => "Links that could not be followed",
            Self::Attention => "To see to before the first apply",
        }
    }
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Note {
    pub topic: Topic,
    /// A path in the old tree.
    pub path: String,
    pub line: Option<usize>,
    pub text: String,
}

/// Sorted, and each said once however many recipes meet it.
#[derive(Debug, Default)]
pub struct Notes(pub BTreeSet<Note>);

impl Notes {
    pub fn add(&mut self, topic: Topic, path: impl Into<String>, text: impl Into<String>) {
        self.0.insert(Note { topic, path: path.into(), line: None, text: text.into() });
    }

    pub fn add_at(&mut self, topic: Topic, path: impl Into<String>, line: usize, text: impl Into<String>) {
        self.0.insert(Note { topic, path: path.into(), line: Some(line), text: text.into() });
    }
}
