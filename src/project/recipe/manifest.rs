//! Reads one manifest file, leaving its includes unresolved.

use super::Dependency;
use super::fields::Fields;
use super::placement::{self, Placement};
use super::variant::Variant;
use super::{Mention, Setting, Stage, Step, step};
use crate::base::diagnostic::{Diagnostic, listed};
use crate::base::{Engine, spelling};
use crate::config::{File, Role};
use crate::project::library::Library;
use crate::syntax::is_identifier;
use crate::syntax::{Block, Expr, Name};

pub enum Entry<'a> {
    Stage(Stage<'a>),
    Include(&'a Name),
}

#[derive(Default)]
pub struct Manifest<'a> {
    pub description: Option<String>,
    pub engine: Option<Engine>,
    pub defaults: Vec<Setting<'a>>,
    pub placement: Placement<'a>,
    pub dependencies: Vec<Dependency<'a>>,
    pub entries: Vec<Entry<'a>>,
    pub variants: Vec<Variant<'a>>,
    pub diagnostics: Vec<Diagnostic>,
    pub vocabulary: super::Vocabulary,
    /// Something that might have named modules could not be read.
    pub incomplete: bool,
}

impl<'a> Manifest<'a> {
    pub fn read(file: &'a File, library: &Library) -> Self {
        const BLOCKS: [&str; 8] =
            ["stage", "include", "variant", "environment", "dependency", "library", "backend", "cloud"];
        let body = file.body();
        let mut fields = Fields { file, diagnostics: file.diagnostics().to_vec(), vocabulary: Default::default() };
        fields.allow(
            body,
            "a recipe",
            &[&["description", "engine", "defaults", "child_module"][..], &placement::KEYS].concat(),
            &BLOCKS,
        );
        let mut manifest = Self {
            description: body.value("description").and_then(|text| fields.text(text, "`description`")),
            engine: body.value("engine").and_then(|name| engine(&mut fields, name)),
            defaults: fields.defaults(body),
            placement: Placement::read(&mut fields, body, "a recipe"),
            incomplete: file.is_incomplete(),
            ..Self::default()
        };
        for block in &body.blocks {
            match &*block.kind {
                "stage" | "include" => manifest.entry(&mut fields, block, library),
                "variant" | "environment" => manifest.variant(&mut fields, block, library),
                "dependency" => manifest.dependency(&mut fields, block),
                "library" | "backend" | "cloud" => {}
                _ => {
                    manifest.incomplete |= block.body.attribute("modules").is_some()
                        || spelling::nearest(&block.kind, ["include"]).is_some()
                }
            }
        }
        (manifest.diagnostics, manifest.vocabulary) = (fields.diagnostics, fields.vocabulary);
        manifest
    }

    fn entry(&mut self, fields: &mut Fields<'a>, block: &'a Block, library: &Library) {
        let entry = if block.kind.text == "include" {
            fields.allow(&block.body, "an `include`", &[], &[]);
            fields.label(block).map(Entry::Include)
        } else {
            self.stage(fields, block, library).map(Entry::Stage)
        };
        self.incomplete |= entry.is_none();
        self.entries.extend(entry);
    }

    fn stage(&mut self, fields: &mut Fields<'a>, block: &'a Block, library: &Library) -> Option<Stage<'a>> {
        let body = &block.body;
        let before = fields.diagnostics.len();
        fields.allow(body, "a stage", &["modules", "inputs"], &step::KEYWORDS);
        let has_strays = fields.diagnostics.len() > before;
        let steps: Vec<Step> = body.blocks.iter().filter_map(|inner| Step::read(fields, inner)).collect();
        let inputs = fields.settings(body, "inputs");
        let mut modules = Vec::new();
        match body.value("modules").map(|list| (list.as_tuple(), list.span)) {
            Some((Some(items), _)) => {
                modules.extend(items.iter().filter_map(|item| mention(fields, item, library)));
                self.incomplete |= modules.len() < items.len();
            }
            Some((None, span)) => {
                fields.fail(span, "`modules` must be a list of names: `[\"azure/network\"]`", None);
                self.incomplete = true;
            }
            None => self.incomplete |= has_strays,
        }
        let name = fields.name(block)?;
        if Role::of(&format!("01-{name}.tf")).is_some_and(|role| role.overrides) {
            let help = "a name that ends in `_override` has that meaning to the engines; choose another".to_owned();
            fields.fail(name.span, format!("the file of stage `{name}` would be an override file"), Some(help));
        }
        Some(Stage { name, place: fields.file.place(name.span), modules, inputs, steps })
    }

    fn variant(&mut self, fields: &mut Fields<'a>, block: &'a Block, library: &Library) {
        let Some(variant) = Variant::read(fields, block, library) else { return };
        match self.variants.iter().find(|other| other.name.name.eq_ignore_ascii_case(&variant.name.name)) {
            Some(first) => {
                let message = format!("there is already {} `{}`", first.noun(), first.name.name);
                fields.fail(variant.name.place.span, message, None);
            }
            None => self.variants.push(variant),
        }
    }

    fn dependency(&mut self, fields: &mut Fields<'a>, block: &'a Block) {
        fields.allow(&block.body, "a dependency", &["recipe"], &[]);
        let Some(name) = fields.label(block) else { return };
        let written = block.body.value("recipe");
        let producer = written
            .and_then(|it| Some(Mention { name: fields.text(it, "`recipe`")?, place: fields.file.place(it.span) }));
        if !is_identifier(name) {
            let help = "start with a letter, and use letters, digits, `_` and `-`".to_owned();
            fields.fail(name.span, format!("`{}` cannot be the name of a dependency", name.escape_debug()), Some(help));
        } else if self.dependencies.iter().any(|other| other.name == &**name) {
            fields.fail(name.span, format!("there is already a dependency `{name}`"), None);
        } else {
            if written.is_none() {
                fields.fail(block.header, "a dependency needs `recipe`", Some("write `recipe = \"net\"`".to_owned()));
            }
            self.dependencies.push(Dependency { name, producer, file: fields.file, block });
        }
    }
}

pub(super) fn mention(fields: &mut Fields, expr: &Expr, library: &Library) -> Option<Mention> {
    let typed = fields.text(expr, "a module's name")?;
    if typed.contains(char::is_control) {
        let help = "a backslash starts an escape; separate folders with `/`".to_owned();
        fields.fail(expr.span, "this module's name holds a control character", Some(help));
        return None;
    }
    Some(Mention { name: library.plain_name(&typed), place: fields.file.place(expr.span) })
}

fn engine(fields: &mut Fields, expr: &Expr) -> Option<Engine> {
    let name = fields.text(expr, "`engine`")?;
    let engine = Engine::from_name(&name);
    if engine.is_none() {
        let names = Engine::NAMED.map(|(name, _)| name);
        let help = spelling::hint(&name, names).unwrap_or_else(|| format!("the engines are {}", listed(names)));
        fields.fail(expr.span, format!("`{name}` is not an engine"), Some(help));
    }
    engine
}
