//! Findings, in one model for every report format.

mod code;
mod manual;

pub use code::Code;

use crate::base::source::Place;
use crate::base::url;

/// Recipes that share a fault each have their own advice; this much of it is kept.
const MAX_HELP: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    /// An engine would reject it, or it breaks one of our own rules.
    Error,
    /// Likely wrong, but accepted.
    Warning,
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
        }
    }
}

/// The first stage of a recipe that a fault would stop.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct StageName {
    pub recipe: String,
    pub stage: String,
}

/// A fact that explains a finding.
#[derive(Clone, Debug)]
pub struct Note {
    pub text: String,
    /// The place that the text names. Its own text is not shown, since it may be a secret.
    pub place: Option<Place>,
}

impl Note {
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), place: None }
    }

    /// `text`, followed by the file and the line.
    pub fn at(text: &str, place: Place) -> Self {
        Self { text: format!("{text} at {}:{}", place.source.name, place.start().line), place: Some(place) }
    }
}

#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub code: Code,
    pub severity: Severity,
    pub message: String,
    pub place: Place,
    /// Other places that take part, each with a few words on how.
    pub related: Vec<(Place, String)>,
    pub notes: Vec<Note>,
    pub help: Vec<String>,
    pub stages: Vec<StageName>,
}

impl Diagnostic {
    pub fn new(severity: Severity, code: Code, place: Place, message: impl Into<String>) -> Self {
        Self {
            code,
            severity,
            message: message.into(),
            place,
            related: Vec::new(),
            notes: Vec::new(),
            help: Vec::new(),
            stages: Vec::new(),
        }
    }

    pub fn error(code: Code, place: Place, message: impl Into<String>) -> Self {
        Self::new(Severity::Error, code, place, message)
    }

    pub fn warning(code: Code, place: Place, message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, code, place, message)
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        self.help_if(Some(help))
    }

    pub fn help_if(mut self, help: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.help.extend(help.into_iter().map(Into::into));
        self
    }

    pub fn also(mut self, place: Place, label: impl Into<String>) -> Self {
        self.related.push((place, label.into()));
        self
    }

    /// The related places and those of the notes, each with its words.
    pub fn places(&self) -> impl Iterator<Item = (&Place, &str)> {
        let noted = self.notes.iter().filter_map(|note| Some((note.place.as_ref()?, note.text.as_str())));
        self.related.iter().map(|(place, label)| (place, label.as_str())).chain(noted)
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// Whether a comment directly above, or a run of them, says `assemble:ignore` and this code.
    pub fn is_ignored(&self) -> bool {
        let source = &self.place.source;
        let above =
            (1..source.line_of(self.place.span.start())).rev().map(|line| source.slice(source.line(line)).trim());
        self.code.can_be_ignored()
            && above
                .map_while(|line| {
                    line.strip_prefix('#').or(line.strip_prefix("//"))?.trim_start().strip_prefix("assemble:ignore")
                })
                .any(|codes| codes.split([' ', '\t', ',']).any(|code| code == self.code.name()))
    }

    /// A report quotes whole lines, and a source's URL on one may hold a token.
    fn hide_logins(&mut self) {
        for place in std::iter::once(&mut self.place).chain(self.related.iter_mut().map(|(place, _)| place)) {
            let (source, span) = (&place.source, place.span);
            let mut lines = source.line_of(span.start())..=source.line_of(span.end());
            if !source.private
                && !source.text.is_empty()
                && lines.any(|line| url::has_login(source.slice(source.line(line))))
            {
                *place = place.clone().without_text();
            }
        }
    }

    /// This finding of a remote module, at the call that leads there.
    pub fn at_call(mut self, call: Place, module: &str) -> Self {
        // The help is for whoever can edit that code.
        self.help.clear();
        self.message = format!("in {module}, {}", self.message);
        self.related.insert(0, (std::mem::replace(&mut self.place, call), "it fails here".to_owned()));
        self
    }

    fn identity(&self) -> impl Ord + '_ {
        (&self.place.source.name, self.place.span, self.code, &self.message)
    }
}

/// The findings of one run: sorted by place, each fault once.
#[derive(Debug, Default)]
pub struct Report {
    diagnostics: Vec<Diagnostic>,
}

impl Report {
    pub fn new(mut diagnostics: Vec<Diagnostic>) -> Self {
        diagnostics.retain(|diagnostic| !diagnostic.is_ignored());
        diagnostics.iter_mut().for_each(Diagnostic::hide_logins);
        diagnostics.sort_by(|a, b| a.identity().cmp(&b.identity()).then(a.severity.cmp(&b.severity)));
        diagnostics.dedup_by(|again, first| {
            if again.identity().cmp(&first.identity()).is_ne() {
                return false;
            }
            for stage in again.stages.drain(..) {
                if !first.stages.iter().any(|known| known.recipe == stage.recipe) {
                    first.stages.push(stage);
                }
            }
            // A warning's notes say why it is no error.
            for note in again.notes.drain(..).filter(|_| again.severity == first.severity) {
                if first.notes.len() < MAX_HELP && first.notes.iter().all(|known| known.text != note.text) {
                    first.notes.push(note);
                }
            }
            for help in again.help.drain(..) {
                if first.help.len() < MAX_HELP && !first.help.contains(&help) {
                    first.help.push(help);
                }
            }
            true
        });
        Self { diagnostics }
    }

    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    pub fn count(&self, severity: Severity) -> usize {
        self.diagnostics.iter().filter(|diagnostic| diagnostic.severity == severity).count()
    }

    /// With `strict`, a warning fails the run too.
    pub fn passes(&self, strict: bool) -> bool {
        self.diagnostics.iter().all(|diagnostic| !strict && !diagnostic.is_error())
    }
}

/// Whether any of these is an error that no comment silences.
pub fn has_errors<'a>(diagnostics: impl IntoIterator<Item = &'a Diagnostic>) -> bool {
    diagnostics.into_iter().any(|diagnostic| diagnostic.is_error() && !diagnostic.is_ignored())
}

/// `count` and a noun, in the plural when it needs to be.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Names in backticks, as a sentence lists them. A long list is cut short.
pub fn listed(names: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    const SHOWN: usize = 8;
    let mut names: Vec<String> = names.into_iter().map(|name| format!("`{name}`")).collect();
    if names.len() > SHOWN {
        let rest = names.len() - (SHOWN - 1);
        names.truncate(SHOWN - 1);
        names.push(format!("{rest} more"));
    }
    match names.pop() {
        Some(last) if !names.is_empty() => format!("{} and {last}", names.join(", ")),
        last => last.unwrap_or_default(),
    }
}
