//! Finds the places where a Terraform file names another file by a relative path.

use crate::base::source::Span;
use crate::config::File;
use crate::eval::functions;
use crate::syntax::{Block, Expr, ExprKind, Part};

/// Where a path starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Base {
    Module,
    Root,
    Cwd,
    /// No more than the path is written, so it starts where the engine runs.
    Bare,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Usage {
    /// A function reads it.
    Read,
    /// It stands where a path often does. Without a base, it is taken for one only if the file is there.
    Argument,
    /// A command runs it, and it may need its neighbours.
    Command,
    /// A resource creates it.
    Written,
    /// A `terraform_remote_state` reads it.
    State,
    /// Only its name is wanted.
    Name,
    Other,
}

#[derive(Clone, Copy, Debug)]
pub enum Form<'a> {
    /// Part of a string: the base and the whole path.
    Whole,
    /// Part of a string: the base and a folder with its slash. The rest is computed.
    Start,
    /// An expression that is the base alone.
    Expression,
    /// A function's argument, of which nothing is literal at the start.
    Computed(&'a Expr),
    /// `each.key` or `each.value` of a `fileset` of the folder in which the engine runs.
    Element(&'a str),
}

#[derive(Clone, Copy, Debug)]
pub struct Mention<'a> {
    pub base: Base,
    pub path: &'a str,
    pub span: Span,
    pub form: Form<'a>,
    pub usage: Usage,
}

/// Whether a path leads to something.
type Exists<'f> = &'f dyn Fn(Base, &str) -> bool;
/// Whether the module that a block calls reads the file that this variable names.
type IsRead<'f> = &'f dyn Fn(&Block, &str) -> bool;

pub fn find<'a>(file: &'a File, exists: Exists, is_read: IsRead) -> Vec<Mention<'a>> {
    let mut finder = Finder { text: &file.source().text, exists, is_read, lists_files: false, found: Vec::new() };
    let holds_expressions = |block: &&Block| !matches!(&*block.kind, "variable" | "terraform");
    file.body().blocks.iter().filter(holds_expressions).for_each(|block| finder.block(block, block));
    finder.found
}

/// Whether a file takes the value of a variable for a path to read.
pub fn reads(file: &File, variable: &str) -> bool {
    let is_it = |mention: &Mention| {
        mention.usage == Usage::Read
            && matches!(mention.form, Form::Computed(expr) if matches!(expr.as_path(), Some(("var", [name])) if name.attribute() == Some(variable)))
    };
    file.source().text.contains(variable) && find(file, &|_, _| false, &|_, _| false).iter().any(is_it)
}

/// Whether a block is repeated for the files in its root's folder, whose names are then relative paths.
fn lists_files(block: &Block) -> bool {
    let is_top = |folder: &Expr| base_of(folder.unwrapped()).is_some() || folder.as_str() == Some(".");
    matches!(block.body.value("for_each").map(|set| &set.unwrapped().kind),
Some(ExprKind::Call(call)) if call.name.text == "fileset" && call.arguments.first().is_some_and(is_top))
}

pub fn base_of(expr: &Expr) -> Option<Base> {
    let ("path", [step]) = expr.as_path()? else { return None };
    match step.attribute()? {
        "module" => Some(Base::Module),
        "root" => Some(Base::Root),
        "cwd" => Some(Base::Cwd),
        _ => None,
    }
}

pub fn is_relative(path: &str) -> bool {
    !path.is_empty() && !path.starts_with(['/', '~']) && !path.contains([':', '\\', '\n'])
}

fn usage(top: &Block, block: &Block, argument: &str) -> Usage {
    let is_local_file = top.kind.text == "resource" && matches!(top.label(0), "local_file" | "local_sensitive_file");
    let runs_here = block.label(0) == "local-exec" || (top.kind.text == "data" && top.label(0) == "external");
    match argument {
        _ if matches!(&*top.kind, "locals" | "output") => Usage::Other,
        "source" if top.kind.text == "module" => Usage::Other,
        "filename" if is_local_file => Usage::Written,
        "output_path" => Usage::Written,
        // In a nested block it is the name of an archive's entry or of a document's part.
        "filename" if !std::ptr::eq(top, block) => Usage::Other,
        "command" | "program" if runs_here && block.body.value("working_dir").is_none() => Usage::Command,
        "source" | "script" | "scripts" | "filename" | "chart" | "context" | "config_path" => Usage::Argument,
        "working_dir" if runs_here => Usage::Argument,
        "source_dir" | "source_file" | "source_path" | "zip_deploy_file" => Usage::Argument,
        _ => Usage::Other,
    }
}

fn ends_word(character: char) -> bool {
    character.is_whitespace() || "\"';|&()<>,\\".contains(character)
}

/// Up to and including the last slash.
fn folder_part(path: &str) -> &str {
    &path[..path.rfind('/').map_or(0, |slash| slash + 1)]
}

struct Finder<'f, 'a> {
    text: &'a str,
    exists: Exists<'f>,
    is_read: IsRead<'f>,
    lists_files: bool,
    found: Vec<Mention<'a>>,
}

impl<'a> Finder<'_, 'a> {
    fn block(&mut self, top: &'a Block, block: &'a Block) {
        self.lists_files = lists_files(top);
        for attribute in &block.body.attributes {
            let is_local = block.body.value("backend").and_then(Expr::as_str) == Some("local");
            let is_state = is_local && top.label(0) == "terraform_remote_state" && attribute.name.text == "config";
            match attribute.value.field("path").filter(|_| is_state) {
                Some(path) => self.expression(path, Usage::State),
                None if (self.is_read)(top, &attribute.name) => self.expression(&attribute.value, Usage::Argument),
                None => self.expression(&attribute.value, usage(top, block, &attribute.name)),
            }
        }
        block.body.blocks.iter().for_each(|inner| self.block(top, inner));
    }

    fn expression(&mut self, expr: &'a Expr, usage: Usage) {
        if let Some(base) = base_of(expr) {
            return self.found.push(Mention { base, path: "", span: expr.span, form: Form::Expression, usage });
        }
        match &expr.kind {
            ExprKind::String(text) => self.bare(expr, text, Form::Whole, usage),
            ExprKind::Template(parts) => self.template(expr, parts, usage),
            ExprKind::Parentheses(inner) => self.expression(inner, usage),
            ExprKind::Tuple(items) => items.iter().for_each(|item| self.expression(item, usage)),
            ExprKind::Conditional(parts) => {
                self.expression(&parts[0], Usage::Other);
                parts[1..].iter().for_each(|branch| self.expression(branch, usage));
            }
            ExprKind::Call(call) => {
                let Some((first, rest)) = call.arguments.split_first() else { return };
                match (functions::plain_name(&call.name), first.as_str()) {
                    (name, _) if functions::takes_path(name) => self.expression(first, Usage::Read),
                    ("basename", _) => self.expression(first, Usage::Name),
                    ("abspath" | "pathexpand", _) => self.expression(first, usage),
                    ("format", Some(pattern)) if !pattern.starts_with('%') => {
                        self.bare(first, pattern.split('%').next().unwrap_or_default(), Form::Start, usage);
                    }
                    _ => {
                        self.computed(expr, usage);
                        self.expression(first, Usage::Other);
                    }
                }
                rest.iter().for_each(|argument| self.expression(argument, Usage::Other));
            }
            _ => {
                self.computed(expr, usage);
                expr.each_child(&mut |child| self.expression(child, Usage::Other));
            }
        }
    }

    fn computed(&mut self, expr: &'a Expr, usage: Usage) {
        if matches!(usage, Usage::Read | Usage::Argument | Usage::State) {
            let is_element = self.lists_files && matches!(expr.as_path(), Some(("each", [_])));
            let form = if is_element { Form::Element(&self.text[expr.span.range()]) } else { Form::Computed(expr) };
            self.found.push(Mention { base: Base::Bare, path: "", span: expr.span, form, usage });
        }
    }

    fn template(&mut self, expr: &'a Expr, parts: &'a [Part], usage: Usage) {
        match parts {
            [Part::Interpolation(only, _)] => return self.expression(only, usage),
            [Part::Text(text), ..] => self.bare(expr, text, Form::Start, usage),
            _ if usage == Usage::Command => self.command(expr),
            [Part::Interpolation(first, _), ..] if base_of(first).is_none() => self.computed(expr, usage),
            _ => {}
        }
        for (index, part) in parts.iter().enumerate() {
            match part {
                Part::Interpolation(inner, sequence) => {
                    match self.anchored(inner, *sequence, &parts[index + 1..], usage) {
                        Some(mention) => self.found.push(mention),
                        None => self.expression(inner, Usage::Other),
                    }
                }
                Part::Directive(inner) => self.expression(inner, Usage::Other),
                Part::Text(_) => {}
            }
        }
    }

    /// Reads `${path.module}/…`.
    fn anchored(&self, inner: &Expr, sequence: Span, after: &'a [Part], usage: Usage) -> Option<Mention<'a>> {
        let (base, [Part::Text(text), rest @ ..]) = (base_of(inner)?, after) else { return None };
        let text = text.strip_prefix('/')?;
        let goes_on = !rest.is_empty();
        let is_all_path = matches!(usage, Usage::Read | Usage::State) || (!goes_on && (self.exists)(base, text));
        let word = if is_all_path { text } else { text.split(ends_word).next()? };
        let (path, form) = match word.split_once(['*', '?']) {
            Some((before, _)) => (folder_part(before), Form::Start),
            None if word.ends_with('/') || (goes_on && word == text) => (folder_part(word), Form::Start),
            None => (word, Form::Whole),
        };
        let is_as_written = self.text.get(sequence.end()..)?.strip_prefix('/')?.starts_with(path);
        let span = Span::new(sequence.start(), sequence.end() + 1 + path.len());
        is_as_written.then_some(Mention { base, path, span, form, usage })
    }

    /// Reads the text that a string starts with.
    fn bare(&mut self, expr: &'a Expr, text: &'a str, form: Form<'a>, usage: Usage) {
        let (path, form) = match form {
            Form::Whole if !text.ends_with('/') => (text, form),
            _ => (folder_part(text), Form::Start),
        };
        let is_path = match usage {
            Usage::Command => return self.command(expr),
            Usage::Read | Usage::Written | Usage::State => true,
            Usage::Argument => !path.is_empty() && (self.exists)(Base::Bare, path),
            Usage::Name | Usage::Other => false,
        };
        let written = &self.text[expr.span.range()];
        // Inside a JSON string, a quote has a backslash before it.
        let inside = written.strip_prefix('\\').unwrap_or(written).strip_prefix('"');
        if let Some(inside) = inside.filter(|inside| is_path && is_relative(text) && inside.starts_with(path)) {
            let start = expr.span.end() - inside.len();
            self.found.push(Mention {
                base: Base::Bare,
                path,
                span: Span::new(start, start + path.len()),
                form,
                usage,
            });
        }
    }

    /// The words of a command that name something that is there, and that it does not redirect into.
    fn command(&mut self, expr: &'a Expr) {
        let mut computed = Vec::new();
        expr.each_child(&mut |child| computed.push(child.span));
        let mut start = expr.span.start();
        for piece in self.text[expr.span.range()].split_inclusive(ends_word) {
            let path = piece.trim_end_matches(ends_word);
            let span = Span::new(start, start + path.len());
            let before = &self.text[expr.span.start()..start];
            // After a `cd`, a path no longer starts where the engine runs.
            if path == "cd" && !(self.exists)(Base::Bare, path) {
                computed.push(Span::new(start + piece.len() + 1, expr.span.end()));
            }
            if path.trim_matches('.').contains(['/', '.'])
                && is_relative(path)
                && !path.ends_with('/')
                && !before.trim_end().ends_with('>')
                && !computed.iter().any(|inner| inner.contains(span))
                && (self.exists)(Base::Bare, path)
            {
                self.found.push(Mention { base: Base::Bare, path, span, form: Form::Whole, usage: Usage::Command });
            }
            start += piece.len();
        }
    }
}
