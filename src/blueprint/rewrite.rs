//! The edits that keep library and recipe text meaning the same once it stands in a blueprint.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::names;
use crate::addr::{Address, Kind, Subject};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::files;
use crate::base::source::Span;
use crate::check::Checked;
use crate::config::{File, Loader, Module, Object, Unit, Use};
use crate::project::recipe::{Setting, name_part};
use crate::project::values;
use crate::syntax::{self, Block, Dialect, Edits, Expr, ExprKind, Part};
use crate::value::Value;

pub struct Rewriter<'r, 'a> {
    module: &'r Module<'a>,
    loader: &'r Loader,
    recipe: &'r str,
    edits: FxHashMap<*const File, Edits>,
    /// The copies that `path.module` now leads to, each with its stage.
    module_folders: BTreeMap<String, usize>,
}

impl<'r, 'a> Rewriter<'r, 'a> {
    pub fn new(checked: &'r Checked<'_, 'a>, loader: &'r Loader) -> Result<Self, Diagnostic> {
        let module = &checked.module;
        let mut rewriter = Self {
            module,
            loader,
            recipe: &checked.recipe.name,
            edits: FxHashMap::default(),
            module_folders: BTreeMap::new(),
        };
        let defaults: FxHashMap<&str, &Setting> =
            checked.recipe.defaults.iter().map(|default| (default.name, default)).collect();
        for member in checked.modules() {
            // Each file is walked for itself: what one engine passes over, the other may load.
            for file in &member.folder.files {
                let mut objects = Vec::new();
                Module::declarations(Unit { file, stage: member.stage }, &mut |declared| {
                    objects.push(declared.decode(module.engine))
                });
                for object in &objects {
                    rewriter.references(object);
                    if let (Kind::Variable, Some(default), Some(block)) =
                        (object.address.kind, defaults.get(object.address.name), object.base.block)
                    {
                        rewriter.default(file, block, default)?;
                    }
                }
            }
        }
        for object in module.objects.iter().filter(|object| object.is_from_recipe()) {
            rewriter.references(object);
        }
        for (file, source, child) in checked.local_sources.iter().filter(|(file, ..)| !file.is_in_place) {
            let working = loader.root().map(|project| checked.recipe.folder_in(project)).unwrap_or_default();
            let [folder, child] = [&file.folder, child].map(|path| match checked.in_place.children.contains(child) {
                true => files::relative(path, &working),
                false => names::copy(&loader.name(path)),
            });
            rewriter.local_source(file, source, &folder, &child);
        }
        Ok(rewriter)
    }

    pub fn module_folders(&self) -> &BTreeMap<String, usize> {
        &self.module_folders
    }

    pub fn edits(&self, file: &File) -> Edits {
        self.edits.get(&std::ptr::from_ref(file)).cloned().unwrap_or_default()
    }

    /// A part of a file, rewritten.
    pub fn text(&self, file: &File, span: Span) -> String {
        let source = file.source();
        self.edits
            .get(&std::ptr::from_ref(file))
            .map_or_else(|| source.slice(span).to_owned(), |edits| edits.apply(&source.text, span))
    }

    /// An expression in native syntax, rewritten and fit to stand anywhere.
    pub fn operand(&self, file: &File, expr: &Expr) -> String {
        if self.is_legacy() {
            let text = self.text(file, expr.span);
            let is_literal = matches!(expr.kind, ExprKind::Template(_) | ExprKind::Tuple(_) | ExprKind::Object(_))
                || expr.first_non_constant().is_none();
            return if is_literal { text } else { format!("\"${{{text}}}\"") };
        }
        // A builtin inside `"${…}"` is rewritten together with the text around it.
        let inner = Some(expr.unwrapped())
            .filter(|inner| !matches!(inner.as_path(), Some(("path" | "recipe", _))))
            .unwrap_or(expr);
        let text = self.text(file, inner.span);
        let is_enclosed =
            matches!(inner.kind, ExprKind::Tuple(_) | ExprKind::Object(_) | ExprKind::For(_) | ExprKind::Call(_));
        if text.contains('\n') && !is_enclosed { format!("(\n{text}\n)") } else { text }
    }

    /// Lays out text that was generated or changed. Terraform 0.11 has rules of its own, so there it is left alone.
    pub fn tidy(&self, text: &str) -> String {
        if self.is_legacy() { text.to_owned() } else { syntax::format(text) }
    }

    pub fn is_legacy(&self) -> bool {
        self.module.engine.dialect() == Dialect::Legacy
    }

    pub fn is_bound(&self, address: Address) -> bool {
        self.module.binding(address).is_some()
    }

    /// How the blueprint refers to something.
    pub fn spelling(&self, address: Address) -> String {
        match address.kind {
            Kind::Variable if self.is_bound(address) => format!("local.{}", names::input(address.name)),
            Kind::Output => format!("local.{}", names::output(address.name)),
            Kind::Step => format!("local.{}", names::step(address.name)),
            Kind::Dependency => format!("local.{}", names::dependency(address.name)),
            _ => address.to_string(),
        }
    }

    /// The folder that stands for `path.module` in a file of the library.
    pub fn own_folder(&self, file: &File) -> String {
        names::copy(&self.loader.name(&file.folder))
    }

    fn edit(&mut self, file: &File) -> &mut Edits {
        self.edits.entry(file).or_default()
    }

    fn references(&mut self, object: &Object<'a>) {
        for found in object.uses.iter() {
            let Some(reference) = found.reference() else { continue };
            let file = found.unit.file;
            match reference.subject {
                Subject::Declared(address)
                    if self.is_bound(address)
                        || matches!(address.kind, Kind::Output | Kind::Step | Kind::Dependency) =>
                {
                    let spelling = self.spelling(address);
                    self.edit(file).replace(reference.span, spelling);
                }
                Subject::Builtin("path", "module") if !file.is_in_place => {
                    let folder = self.own_folder(file);
                    self.substitute(object, found, "${path.module}/", &folder);
                    self.module_folders.entry(folder).or_insert(found.unit.stage);
                }
                Subject::Builtin("recipe", part) => {
                    self.substitute(object, found, "", name_part(self.recipe, part).unwrap_or_default())
                }
                _ => {}
            }
        }
    }

    /// Replaces a reference with a string: `template`, followed by `text` as plain text.
    fn substitute(&mut self, object: &Object, found: &Use, template: &str, text: &str) {
        let file = found.unit.file;
        let is_plain = text.chars().all(|c| c.is_alphanumeric() || " /@._-".contains(c));
        match sequence_around(object, found.expr).filter(|span| is_plain && !file.source().slice(*span).contains('~')) {
            Some(sequence) => self.edit(file).replace(sequence, format!("{template}{text}")),
            None => {
                let string = format!("\"{template}{}\"", syntax::escape(text));
                self.edit(file)
                    .replace(found.expr.span, if file.role.json { inside_json_string(&string) } else { string });
            }
        }
    }

    /// `folder` stands for the file's own, and both start at the blueprint's.
    fn local_source(&mut self, file: &File, source: &Expr, folder: &str, child: &str) {
        let path = if child.starts_with("../") { child.to_owned() } else { format!("./{child}") };
        let text = match source.as_str() {
            _ if file.role.json => serde_json::Value::from(path).to_string(),
            Some(_) => syntax::quote(&path),
            None => format!("\"./{}/${{{}}}\"", syntax::escape(folder), self.text(file, source.span)),
        };
        self.edit(file).replace(source.span, text);
    }

    fn default(&mut self, file: &File, variable: &Block, default: &Setting) -> Result<(), Diagnostic> {
        let value = if file.role.json {
            let refusal = || {
                Diagnostic::error(
                    Code::InvalidInput,
                    default.place(),
                    "a default for a variable in a JSON file must be a plain literal",
                )
            };
            json(&values::literal(default.value, self.module.engine)).ok_or_else(refusal)?
        } else {
            default.file.source().slice(default.value.span).to_owned()
        };
        let inner = file.source().slice(variable.inner);
        let (span, text) = match (variable.body.value("default"), variable.body.blocks_of("default").next()) {
            (Some(_), _) if !file.role.json && !inner.contains('\n') => {
                (variable.inner, format!("\n  default = {value}\n"))
            }
            // A heredoc's closing marker must end its line, where a comment might follow.
            (Some(old), _) if value.starts_with("<<") => (old.span, format!("({value}\n)")),
            (Some(old), _) => (old.span, value),
            (_, Some(block)) => (block.span(), format!("default = {value}")),
            // An override without a default leaves the one that its base is given.
            _ if file.role.overrides => return Ok(()),
            _ if file.role.json => {
                let start = variable.inner.start();
                (
                    Span::new(start, start),
                    format!("\"default\": {value}{}", if inner.trim().is_empty() { "" } else { ", " }),
                )
            }
            _ if !inner.contains('\n') => {
                let lines = [inner.trim(), &format!("default = {value}")]
                    .into_iter()
                    .filter(|line| !line.is_empty())
                    .map(|line| format!("  {line}\n"))
                    .collect::<String>();
                (variable.inner, format!("\n{lines}"))
            }
            _ => {
                let gap = if variable.body.blocks.is_empty() { "" } else { "\n" };
                (
                    Span::new(variable.inner.start() + inner.trim_end().len(), variable.inner.end()),
                    format!("\n{gap}  default = {value}\n"),
                )
            }
        };
        self.edit(file).replace(span, text);
        Ok(())
    }
}

/// The `${…}` of which an expression is the whole content.
fn sequence_around(object: &Object, wanted: &Expr) -> Option<Span> {
    fn search(expr: &Expr, wanted: &Expr, found: &mut Option<Span>) {
        if !expr.span.contains(wanted.span) {
            return;
        }
        if let ExprKind::Template(parts) = &expr.kind {
            *found = parts.iter().find_map(|part| match part {
                Part::Interpolation(inner, span) if std::ptr::eq(inner, wanted) => Some(*span),
                _ => None,
            });
        }
        expr.each_child(&mut |child| search(child, wanted, found));
    }
    let mut found = None;
    object.base.value.into_iter().for_each(|value| search(value, wanted, &mut found));
    object
        .base
        .block
        .into_iter()
        .for_each(|block| block.body.each_value(&mut |value| search(value, wanted, &mut found)));
    found
}

/// Native syntax as it must be written inside a JSON string.
fn inside_json_string(text: &str) -> String {
    let quoted = serde_json::Value::from(text).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}

/// `None` for what JSON cannot hold. Numbers keep all their digits.
fn json(value: &Value) -> Option<String> {
    let string = |text: &str| serde_json::Value::from(text).to_string();
    if let Some(items) = value.as_sequence() {
        return Some(format!("[{}]", items.iter().map(json).collect::<Option<Vec<_>>>()?.join(",")));
    }
    if let Some(items) = value.as_mapping() {
        let members = items.iter().map(|(key, item)| Some(format!("{}:{}", string(key), json(item)?)));
        return Some(format!("{{{}}}", members.collect::<Option<Vec<_>>>()?.join(",")));
    }
    let plain = || value.as_number().map(ToString::to_string).or(value.as_bool().map(|flag| flag.to_string()));
    value.as_str().map(string).or_else(plain).or(value.is_null().then(|| "null".to_owned()))
}
