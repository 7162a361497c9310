//! Writes the text of a recipe.

use super::layout::{Item, Old, Root, Stage};
use super::placement::Placement;
use super::state::Outcome;
use crate::base::Engine;
use crate::report::human::printable;
use crate::syntax::{self, quote};

pub struct Manifest<'r, 'a> {
    pub old: Old<'a>,
    pub placement: &'r Placement<'a>,
    pub root: &'r Root<'a>,
    /// The root's place in the layout.
    pub index: usize,
    pub outcome: &'r Outcome,
    /// Shared files need the module of the root's own files from the first stage on.
    pub is_anchored: bool,
}

impl Manifest<'_, '_> {
    pub fn text(&self) -> String {
        let root = self.root;
        let mut head = format!("description = {}\n", quote(&format!("Imported from {}", self.made_from())));
        let engine = if self.old.engine == Engine::Either { self.outcome.engine } else { self.old.engine };
        head.extend(engine_line(engine).filter(|_| root.includes.is_none()));
        head += &(list("var_files", &self.outcome.var_files) + &list("backend_files", &self.outcome.backend_files));
        let mut parts = vec![head];
        parts.extend(self.outcome.backend.iter().map(|block| format!("{block}\n")));
        if let Some(other) = &root.includes {
            parts.push(format!("include {} {{}}\n", quote(other)));
        } else {
            parts.extend(root.stages.iter().enumerate().map(|(index, stage)| self.stage(stage, index == 0)));
            parts.extend(Some(comments(&root.closing)).filter(|text| !text.is_empty()));
        }
        syntax::format(&parts.join("\n"))
    }

    fn made_from(&self) -> String {
        Some(self.old.origin.name(&self.root.made_from))
            .filter(|path| path != ".")
            .unwrap_or_else(|| self.root.name.clone())
    }

    fn stage(&self, stage: &Stage, is_first: bool) -> String {
        let entry = |module: &str| format!("{},\n", quote(module));
        let mut lines: Vec<String> = Vec::new();
        let own = (is_first && self.is_anchored).then(|| entry(&self.placement.own[self.index]));
        let items = stage.items.iter().filter_map(|item| match item {
            Item::File(link) => self.placement.module_of(self.index, link).map(entry),
            Item::Missing { path, why } => Some(comments([why]) + &entry(&self.placement.missing_name(path))),
            Item::Remark(text) => Some(comments([text])),
        });
        for line in items.chain(own) {
            if !lines.contains(&line) {
                lines.push(line);
            }
        }
        let modules = match &lines[..] {
            [] => String::new(),
            [only] if !only.starts_with('#') => only.trim_end_matches([',', '\n']).to_owned(),
            _ => format!("\n{}", lines.concat()),
        };
        let inputs: String = stage.inputs.iter().map(|(variable, value)| format!("{variable} = {value}\n")).collect();
        let inputs = if inputs.is_empty() { inputs } else { format!("\ninputs = {{\n{inputs}}}\n") };
        format!("{}stage {} {{\nmodules = [{modules}]\n{inputs}}}\n", comments(&stage.comments), quote(&stage.name))
    }
}

pub fn engine_line(engine: Engine) -> Option<String> {
    Engine::NAMED.iter().find(|(_, own)| *own == engine).map(|(name, _)| format!("engine = {}\n", quote(name)))
}

/// A key with a list of strings; nothing for an empty one.
pub fn list(key: &str, items: &[String]) -> String {
    match items {
        [] => String::new(),
        [only] => format!("{key} = [{}]\n", quote(only)),
        _ => format!("{key} = [\n{}]\n", items.iter().map(|item| quote(item) + ",\n").collect::<String>()),
    }
}

fn comments<'t>(lines: impl IntoIterator<Item = &'t String>) -> String {
    let comment = |line: &String| format!("# {}", printable(&line.replace('\t', "  "))).trim_end().to_owned() + "\n";
    lines.into_iter().map(comment).collect()
}
