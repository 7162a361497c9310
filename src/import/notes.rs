//! What an import has to tell about the old tree.

use std::collections::BTreeSet;

use super::summary::section;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Topic {
    Moved,
    Committed,
    Carried,
    TextLink,
    Forked,
    Child,
    KeptLink,
    NotAdopted,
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
            Self::Moved => "Shared files, now in the library",
            Self::Committed => "Values and backend settings, which stay committed",
            Self::Forked => "What had one source, and is now copied",
            Self::Child => "Taken for child modules, which are never run",
            Self::KeptLink => "Links that stay, and work as before",
            Self::NotAdopted => "Folders that keep their links, and work as before",
            Self::TextLink => "Text files that were read as the links they stand for",
            Self::LeftBehind => "Not imported",
            Self::Shell => "Shell with no translation, kept as comments in the recipes",
            Self::Skipped => "Files that the old linker skipped because their name was taken",
            Self::BrokenLink => "Links that could not be followed",
            Self::Attention => "To check before the first apply",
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
    pub fn render(&self) -> String {
        let notes: Vec<&Note> = self.0.iter().collect();
        let line = |note: &&Note| {
            let line = note.line.map(|line| format!(":{line}")).unwrap_or_default();
            let leads = matches!(note.topic, Topic::Moved | Topic::Committed | Topic::Carried | Topic::TextLink);
            format!("{}{line}{} {}", note.path, if leads { " ->" } else { ":" }, note.text)
        };
        let topics = notes.chunk_by(|a, b| a.topic == b.topic);
        topics.map(|notes| section(notes[0].topic.heading(), notes.iter().map(line))).collect()
    }

    pub fn add(&mut self, topic: Topic, path: impl Into<String>, text: impl Into<String>) {
        self.0.insert(Note { topic, path: path.into(), line: None, text: text.into() });
    }

    pub fn add_at(&mut self, topic: Topic, path: impl Into<String>, line: usize, text: impl Into<String>) {
        self.0.insert(Note { topic, path: path.into(), line: Some(line), text: text.into() });
    }
}
