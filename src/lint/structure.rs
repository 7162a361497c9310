//! The blocks of the language itself have the labels, arguments and nested blocks that they take.

use super::context::{Context, Findings};
use crate::addr::Kind;
use crate::base::diagnostic::{Code, Diagnostic, Severity, counted, listed};
use crate::base::source::Span;
use crate::base::{Engine, spelling};
use crate::config::{Unit, top_level_labels};
use crate::syntax::{Block, Body, Name, is_identifier};

pub const TOP_LEVEL: [&str; 15] = [
    "action",
    "check",
    "data",
    "ephemeral",
    "import",
    "language",
    "locals",
    "module",
    "moved",
    "output",
    "provider",
    "removed",
    "resource",
    "terraform",
    "variable",
];

/// What a block of the language takes.
pub struct Layout {
    pub required: &'static [&'static str],
    pub optional: &'static [&'static str],
    pub blocks: &'static [&'static str],
}

pub fn layout(kind: &str) -> Option<Layout> {
    let layout = |required, optional, blocks| Some(Layout { required, optional, blocks });
    match kind {
        "variable" => layout(
            &[],
            &["type", "default", "description", "sensitive", "nullable", "ephemeral", "deprecated", "const"],
            &["validation"],
        ),
        "output" => layout(
            &["value"],
            &["description", "sensitive", "ephemeral", "depends_on", "deprecated", "type"],
            &["precondition"],
        ),
        "validation" | "precondition" | "postcondition" | "assert" => layout(&["condition", "error_message"], &[], &[]),
        "lifecycle" => layout(
            &[],
            &[
                "create_before_destroy",
                "prevent_destroy",
                "ignore_changes",
                "replace_triggered_by",
                "enabled",
                "destroy",
            ],
            &["precondition", "postcondition", "action_trigger"],
        ),
        "dynamic" => layout(&["for_each"], &["iterator", "labels"], &["content"]),
        "check" => layout(&[], &[], &["assert", "data"]),
        "moved" => layout(&["from", "to"], &[], &[]),
        "import" => layout(&["to"], &["id", "identity", "provider", "for_each"], &[]),
        "removed" => layout(&["from"], &[], &["lifecycle", "provisioner", "connection"]),
        "terraform" => layout(
            &[],
            &["required_version", "experiments", "language"],
            &["required_providers", "backend", "cloud", "provider_meta", "encryption", "state_store"],
        ),
        "language" => layout(&[], &["edition", "experiments"], &["compatible_with"]),
        _ => None,
    }
}

/// The engine that alone has this argument or block inside a block of that type.
pub fn only_in(outer: &str, name: &str) -> Option<Engine> {
    match (outer, name) {
        ("", "action") | ("output", "type") | ("lifecycle", "action_trigger") => Some(Engine::Terraform),
        ("", "language") | ("provider", "for_each") | ("lifecycle", "enabled") | ("terraform", "encryption") => {
            Some(Engine::OpenTofu)
        }
        _ => None,
    }
}

pub fn check(context: &Context, findings: &mut Findings) {
    for &unit in &context.module.units {
        let mut rule = Rule { engine: context.engine(), unit, findings };
        let body = unit.file.body();
        for stray in body.attributes.iter().filter(|_| !unit.file.is_incomplete()) {
            let help = spelling::hint(&stray.name, TOP_LEVEL)
                .unwrap_or_else(|| "an argument stands inside a block, such as `locals`".to_owned());
            rule.fail(
                Code::UnknownArgument,
                stray.name.span,
                format!("`{}` is not expected at the top of a file", stray.name),
                Some(help),
            );
        }
        body.blocks.iter().for_each(|block| rule.top_level(block));
    }
}

struct Rule<'r, 'a> {
    engine: Engine,
    unit: Unit<'a>,
    findings: &'r mut Findings,
}

impl Rule<'_, '_> {
    fn fail(&mut self, code: Code, span: Span, message: String, help: Option<String>) {
        self.findings.push(self.unit.stage, Diagnostic::error(code, self.unit.place(span), message).help_if(help));
    }

    /// A fault that a newer engine may not see as one.
    fn unrecognised(&mut self, code: Code, span: Span, message: String, help: Option<String>) {
        self.findings
            .push_unrecognised(self.unit.stage, Diagnostic::error(code, self.unit.place(span), message).help_if(help));
    }

    /// A block has at most one of `count`, `for_each` and `enabled`.
    fn repetition(&mut self, block: &Block) {
        let enabled = block.body.blocks_of("lifecycle").filter_map(|lifecycle| lifecycle.body.attribute("enabled"));
        let mut written =
            ["count", "for_each"].into_iter().filter_map(|name| block.body.attribute(name)).chain(enabled);
        if let (Some(first), Some(second)) = (written.next(), written.next()) {
            let message = format!("this block has both `{}` and `{}`", first.name, second.name);
            self.fail(Code::InvalidBlock, second.value.span, message, Some("keep one of them".to_owned()));
        }
    }

    /// Any other name may be that of a plugin.
    fn provisioner_type(&mut self, name: &Name) {
        const BUILT_IN: [&str; 3] = ["file", "local-exec", "remote-exec"];
        let is_retired = matches!(&**name, "chef" | "habitat" | "puppet" | "salt-masterless");
        if !BUILT_IN.contains(&&**name) {
            let hint = spelling::hint(name, BUILT_IN);
            let severity = if is_retired || hint.is_some() { Severity::Error } else { Severity::Warning };
            let message = format!("the engines have no provisioner `{name}`");
            let help = hint.unwrap_or_else(|| format!("they have {}", listed(BUILT_IN)));
            self.findings.push(
                self.unit.stage,
                Diagnostic::new(severity, Code::InvalidBlock, self.unit.place(name.span), message).help(help),
            );
        }
    }

    fn available(&mut self, outer: &str, name: &Name) {
        if let Some(owner) = only_in(outer, name).filter(|&owner| !self.engine.allows(owner)) {
            self.fail(
                Code::EngineMismatch,
                name.span,
                format!("only {owner} has `{name}` here, and this is checked for {}", self.engine),
                None,
            );
        }
    }

    fn has_labels(&mut self, block: &Block, wanted: usize) -> bool {
        if block.labels.len() != wanted {
            let message =
                format!("a `{}` block takes {}, not {}", block.kind, counted(wanted, "label"), block.labels.len());
            self.fail(Code::InvalidBlock, block.header, message, None);
        }
        block.labels.len() == wanted
    }

    fn top_level(&mut self, block: &Block) {
        let Some(kind) = Kind::of_block(&block.kind) else {
            let message = format!("`{}` is not a type of block", block.kind);
            return self.unrecognised(
                Code::InvalidBlock,
                block.kind.span,
                message,
                spelling::hint(&block.kind, TOP_LEVEL),
            );
        };
        if !self.has_labels(block, top_level_labels(kind)) {
            return;
        }
        if self.engine == Engine::Legacy {
            // Its parser blurs blocks and arguments, so only the top level is held against it.
            if matches!(kind, Kind::Action | Kind::Check | Kind::Ephemeral | Kind::Import | Kind::Moved | Kind::Removed)
            {
                self.fail(
                    Code::EngineMismatch,
                    block.kind.span,
                    format!("Terraform 0.11 has no `{}` block", block.kind),
                    None,
                );
            }
            return;
        }
        self.available("", &block.kind);
        for label in block.labels.iter().filter(|label| !is_identifier(label)) {
            let help = "a name starts with a letter or `_`, and holds only letters, digits, `_` and `-`".to_owned();
            self.fail(
                Code::InvalidBlock,
                label.span,
                format!("`{}` is not a valid name", label.escape_debug()),
                Some(help),
            );
        }
        match kind {
            Kind::Local | Kind::Module => {
                for inner in block
                    .body
                    .blocks
                    .iter()
                    .filter(|inner| kind == Kind::Local || !matches!(&*inner.kind, "lifecycle" | "_"))
                {
                    let help = format!("for an object, write `{} = {{`", inner.kind);
                    self.fail(
                        Code::InvalidBlock,
                        inner.kind.span,
                        format!("a `{}` block holds no blocks", block.kind),
                        Some(help),
                    );
                }
                block.body.blocks_of("lifecycle").for_each(|inner| self.fixed(inner));
                if kind == Kind::Module {
                    self.repetition(block);
                }
            }
            Kind::Provider => {
                block.body.attributes.iter().for_each(|attribute| self.available("provider", &attribute.name));
                for name in ["count", "depends_on", "source"]
                    .into_iter()
                    .filter_map(|name| Some(&block.body.attribute(name)?.name))
                {
                    self.unrecognised(
                        Code::UnknownArgument,
                        name.span,
                        format!("a `provider` block cannot have `{name}`"),
                        None,
                    );
                }
                self.open(&block.body, false);
            }
            _ if kind.has_type() => self.resource(block),
            _ => self.fixed(block),
        }
    }

    fn resource(&mut self, block: &Block) {
        self.repetition(block);
        for (index, inner) in block.body.blocks_of("lifecycle").enumerate() {
            if index > 0 {
                self.fail(
                    Code::DuplicateDeclaration,
                    inner.header,
                    "there is already a `lifecycle` block here".to_owned(),
                    None,
                );
            }
            self.fixed(inner);
        }
        for provisioner in block.body.blocks_of("provisioner") {
            if self.has_labels(provisioner, 1) {
                self.provisioner_type(&provisioner.labels[0]);
            }
            for (name, words) in [("when", ["create", "destroy"]), ("on_failure", ["continue", "fail"])] {
                if let Some(value) = provisioner
                    .body
                    .value(name)
                    .filter(|value| !value.as_keyword().is_some_and(|word| words.contains(&word)))
                {
                    self.fail(
                        Code::InvalidValue,
                        value.span,
                        format!("`{name}` must be `{}` or `{}`", words[0], words[1]),
                        None,
                    );
                }
            }
        }
        self.open(&block.body, false);
    }

    /// A body that a provider defines, in which only `dynamic` blocks are the language's.
    fn open(&mut self, body: &Body, in_dynamic: bool) {
        for block in body.blocks.iter().filter(|block| block.kind.text != "lifecycle") {
            if block.kind.text != "dynamic" {
                self.open(&block.body, in_dynamic);
            } else if self.has_labels(block, 1) {
                self.dynamic(block, in_dynamic);
            }
        }
    }

    fn dynamic(&mut self, block: &Block, in_dynamic: bool) {
        self.fixed(block);
        if block.body.blocks_of("content").count() != 1 {
            self.fail(
                Code::InvalidBlock,
                block.header,
                "a `dynamic` block needs exactly one `content` block".to_owned(),
                None,
            );
        }
        if let Some(iterator) = block.body.value("iterator").filter(|name| !matches!(name.as_path(), Some((_, [])))) {
            self.fail(
                Code::InvalidValue,
                iterator.span,
                "`iterator` must be a bare name, with no quotes".to_owned(),
                None,
            );
        }
        // An outer block may be empty, and then no engine looks at this one.
        if let Some(labels) = block.body.attribute("labels").filter(|_| !in_dynamic) {
            self.fail(
                Code::UnknownArgument,
                labels.name.span,
                format!("a `{}` block takes no labels", block.label(0)),
                None,
            );
        }
        block.body.blocks.iter().for_each(|content| self.open(&content.body, true));
    }

    /// A block whose whole layout the language defines.
    fn fixed(&mut self, block: &Block) {
        let Some(layout) = layout(&block.kind) else { return };
        let (kind, body) = (&block.kind, &block.body);
        let arguments = || layout.required.iter().chain(layout.optional).copied();
        let mut meant = Vec::new();
        for name in body.attributes.iter().map(|attribute| &attribute.name) {
            self.available(kind, name);
            if !arguments().any(|known| name.text == known) {
                let nearest = spelling::nearest(name, arguments());
                meant.extend(nearest);
                let as_block =
                    layout.blocks.contains(&&**name).then(|| format!("`{name}` is a block: leave out the `=`"));
                let help = as_block.or(nearest.map(|nearest| format!("did you mean `{nearest}`?")));
                self.unrecognised(
                    Code::UnknownArgument,
                    name.span,
                    format!("a `{kind}` block has no argument `{name}`"),
                    help,
                );
            }
        }
        for inner in &body.blocks {
            let name = &inner.kind;
            self.available(kind, name);
            match &**name {
                _ if !layout.blocks.contains(&&**name) => {
                    let as_argument = arguments().find(|known| name.text == *known);
                    meant.extend(as_argument);
                    let help = as_argument.map(|_| format!("`{name}` is an argument: write `{name} = …`"));
                    let help = help.or_else(|| spelling::hint(name, layout.blocks.iter().copied()));
                    self.unrecognised(
                        Code::UnknownArgument,
                        name.span,
                        format!("a `{kind}` block has no block `{name}`"),
                        help,
                    );
                }
                "data" if self.has_labels(inner, 2) => self.resource(inner),
                _ => self.fixed(inner),
            }
        }
        let is_partial = self.unit.file.role.overrides && kind.text == "output";
        for name in
            layout.required.iter().filter(|name| !is_partial && body.attribute(name).is_none() && !meant.contains(name))
        {
            self.fail(Code::MissingArgument, block.header, format!("this `{kind}` block needs `{name}`"), None);
        }
        if kind.text == "check" && body.blocks.iter().all(|inner| inner.kind.text == "data") {
            self.fail(
                Code::MissingArgument,
                block.header,
                "this `check` block needs an `assert` block".to_owned(),
                None,
            );
        }
        self.constants(block);
    }

    fn constants(&mut self, block: &Block) {
        for attribute in &block.body.attributes {
            let is_constant = match (&*block.kind, &*attribute.name) {
                ("variable", name) => {
                    matches!(name, "default" | "description" | "sensitive" | "nullable" | "ephemeral")
                }
                ("output", name) => matches!(name, "description" | "sensitive" | "ephemeral"),
                ("lifecycle", name) => {
                    name == "create_before_destroy"
                        || (name == "prevent_destroy" && !self.engine.allows(Engine::OpenTofu))
                }
                ("terraform", name) => name == "required_version",
                _ => false,
            };
            if let Some(found) = is_constant.then(|| attribute.value.first_non_constant()).flatten() {
                let message = format!("`{}` must be a constant, with no reference or function", attribute.name);
                let help = (attribute.name.text == "default")
                    .then(|| "default to `null`, and compute the value in a local".to_owned());
                self.fail(Code::InvalidValue, found.span, message, help);
            }
        }
        if let Some(condition) = block.body.value("condition") {
            let mut refers = false;
            condition.each_node(&mut |node| refers |= node.as_path().is_some());
            if !refers {
                self.fail(
                    Code::InvalidValue,
                    condition.span,
                    "a condition must refer to something, or it checks nothing".to_owned(),
                    None,
                );
            }
        }
    }
}
