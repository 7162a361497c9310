//! Passes on what the engine prints, with secrets masked and generated files named by their source.

use std::process::{Command, ExitStatus};

use anyhow::{Result, bail};

use super::driver::probe_file;
use super::{Deployment, console, rescue};
use crate::engine::values;
use crate::sys::process::{self, Captured, Child, Stream};
use crate::sys::signals;

/// Gathers a stream's bytes into whole lines.
#[derive(Default)]
pub struct Lines(Vec<u8>);

impl Lines {
    pub fn push(&mut self, bytes: &[u8]) -> String {
        let Some(end) = bytes.iter().rposition(|byte| *byte == b'\n') else {
            self.0.extend(bytes);
            return String::new();
        };
        self.0.extend(&bytes[..=end]);
        String::from_utf8_lossy(&std::mem::replace(&mut self.0, bytes[end + 1..].to_vec())).into_owned()
    }

    /// The start of a line, if that is an engine's question.
    pub fn prompt(&mut self) -> String {
        let text = String::from_utf8_lossy(&self.0).into_owned();
        let is_prompt = anstream::adapter::strip_str(&text).to_string().ends_with("Enter a value: ");
        self.0.retain(|_| !is_prompt);
        if is_prompt { text } else { String::new() }
    }

    /// The last line, if it had no end.
    pub fn finish(&mut self) -> String {
        if self.0.is_empty() { String::new() } else { self.push(b"\n") }
    }
}

/// Rewrites one stream of the engine's output.
pub struct Translator<'d, 'r, 'a> {
    deployment: &'d Deployment<'r, 'a>,
    /// The file whose code an error is about to quote.
    quoted: Option<String>,
    /// The first stage whose code has been quoted.
    pub first_stage: Option<usize>,
}

/// How an engine command that the user watched has ended.
pub struct Shown {
    pub status: ExitStatus,
    /// It printed an error, whatever its status says.
    pub has_errors: bool,
    /// The objects that it began to create.
    pub begun: Vec<String>,
    /// The state that it printed because it could save it nowhere.
    pub unsaved_state: Option<String>,
}

/// The number at the start of a text, and the rest.
fn number(text: &str) -> Option<(usize, &str)> {
    let (digits, rest) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    Some((digits.parse().ok()?, rest))
}

impl<'d, 'r, 'a> Translator<'d, 'r, 'a> {
    pub fn new(deployment: &'d Deployment<'r, 'a>) -> Self {
        Self { deployment, quoted: None, first_stage: None }
    }

    pub fn text(&mut self, text: &str) -> String {
        let masked = self.deployment.secrets.borrow().mask(text);
        masked.split_inclusive('\n').filter_map(|line| self.line(line)).collect()
    }

    fn line(&mut self, line: &str) -> Option<String> {
        let plain = anstream::adapter::strip_str(line).to_string();
        let plain = plain.trim_start_matches(['│', ' ']);
        if let Some(file) = &self.quoted
            && let Some((at, _)) = number(plain).filter(|(_, rest)| rest.starts_with(':'))
        {
            if values::is_private(file) {
                return None;
            }
            let origin = self.deployment.origin(file, at).map_or(at, |(_, line)| line);
            return Some(line.replacen(&format!("{at:>4}:"), &format!("{origin:>4}:"), 1));
        }
        self.quoted = plain.strip_prefix("on ").and_then(|rest| Some(rest.split_once(" line ")?.0.to_owned()));
        let stage = self.quoted.as_ref().and_then(|path| self.deployment.blueprint.files.get(path)?.stage);
        self.first_stage = self.first_stage.into_iter().chain(stage).min();
        Some(self.places(line))
    }

    /// Rewrites each `FILE line 3`, `FILE:3,5-9` and copied file's path.
    fn places(&self, line: &str) -> String {
        let is_boundary = |c: char| c.is_whitespace() || c.is_control() || "\"'`(),:".contains(c);
        let (mut out, mut rest) = (String::new(), line);
        while !rest.is_empty() {
            let length = rest.find(is_boundary).unwrap_or(rest.len()).max(rest.ceil_char_boundary(1));
            let (word, after) = rest.split_at(length);
            let path = word.trim_start_matches("./");
            let path = path.rsplit(['/', '~']).next().filter(|name| name.starts_with(values::PRIVATE)).unwrap_or(path);
            let place = [" line ", ":"].into_iter().find_map(|joint| {
                let (at, after) = number(after.strip_prefix(joint)?)?;
                let (file, at) = self.deployment.origin(path, at)?;
                // The columns are those of the generated line.
                let columns = after.strip_prefix(',').filter(|text| joint == ":" && number(text).is_some());
                let skip = |text: &str| {
                    let span = &text[..text.find(|c| !matches!(c, '0'..='9' | '-' | ',')).unwrap_or(text.len())];
                    span.trim_end_matches(',').len() + 1
                };
                Some((format!("{file}{joint}{at}"), &after[columns.map_or(0, skip)..]))
            });
            // Elsewhere, as in a plan, a path is a value and must be shown as it is.
            let copy = || Some((self.deployment.blueprint.original(path).filter(|_| after.starts_with(':'))?, after));
            let (text, after) = place.or_else(copy).unwrap_or((word.to_owned(), after));
            out += &text;
            rest = after;
        }
        out
    }
}

impl Deployment<'_, '_> {
    fn origin(&self, path: &str, line: usize) -> Option<(String, usize)> {
        let of_step = || {
            let step = self.steps().find(|step| probe_file(step.name) == path)?;
            Some((step.file.source().name.clone(), step.file.place(step.block.header).start().line))
        };
        self.values.origin(path).or_else(of_step).or_else(|| self.blueprint.origin(path, line))
    }

    pub(super) fn translated(&self, text: &str) -> String {
        Translator::new(self).text(text)
    }

    /// Runs the engine with its output shown.
    pub(super) fn shown(&self, command: &mut Command) -> Result<Shown> {
        let (mut out, mut err) = (Lines::default(), Lines::default());
        let (mut of_out, mut of_err) = (Translator::new(self), Translator::new(self));
        let (mut dump, mut has_errors) = (rescue::Dump::default(), false);
        let mut complain = |text: String| {
            let is_error = |line: &str| line.trim_start_matches(['│', ' ']).starts_with("Error: ");
            has_errors |= anstream::adapter::strip_str(&text).to_string().lines().any(is_error);
            console::write_err(&of_err.text(&text));
        };
        let mut begun = Vec::new();
        let mut report = |text: String| {
            let plain = anstream::adapter::strip_str(&text).to_string();
            begun.extend(plain.lines().filter_map(|line| line.strip_suffix(": Creating...")).map(str::to_owned));
            console::write_out(&of_out.text(&text));
        };
        let status = process::supervise(command, Child::Engine, &mut |stream, bytes| match stream {
            Stream::Out => report(out.push(bytes)),
            Stream::Err => complain(dump.filter(&err.push(bytes))),
        });
        report(out.finish());
        complain(dump.filter(&err.finish()));
        let (unsaved_state, rest) = dump.finish();
        complain(rest);
        Ok(Shown { status: status?, has_errors, begun, unsaved_state })
    }

    /// Runs the engine for what it prints. Its errors are shown, and `failure` says what came of them.
    pub(super) fn ask(&self, command: &mut Command, failure: &str) -> Result<String> {
        self.outcome(process::capture(command, Child::Query)?, failure)
    }

    /// The same for a command that may write a state.
    pub(super) fn quietly(&self, command: &mut Command, failure: &str) -> Result<()> {
        self.outcome(process::capture(command, Child::Engine)?, failure).map(drop)
    }

    pub(super) fn outcome(&self, output: Captured, failure: &str) -> Result<String> {
        if output.status.success() {
            return Ok(output.stdout);
        }
        signals::check()?;
        // Standard output may be part of a state.
        console::write_err(&self.translated(&output.stderr));
        bail!("{failure}")
    }
}
