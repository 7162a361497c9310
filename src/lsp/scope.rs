//! Where the cursor is in one root: its module, its stage and its object, and the names that are bound around it.

use super::document::Language;
use super::view::View;
use crate::addr::Kind;
use crate::base::files;
use crate::config::{Definition, Node, Object};
use crate::eval::functions;
use crate::eval::root::Root;
use crate::eval::root::probe::{Binding, Question, Sample, probe};
use crate::project::recipe::Recipe;
use crate::schema::Members;
use crate::syntax::cursor::Cursor;
use crate::syntax::{Block, Expr, ExprKind, Part, parse_expression};

pub struct Scope<'e> {
    pub root: Root<'e>,
    pub node: &'e Node<'e, 'e>,
    /// The last stage whose names it sees. A step of the first stage sees none.
    pub stage: Option<usize>,
    /// What holds the cursor, or renders the template.
    pub holder: Option<&'e Object<'e>>,
    pub bindings: Vec<Binding>,
    /// The object that a `templatefile` call gives the template, and the file of that call.
    pub passed: Option<crate::config::Argument<'e>>,
}

pub fn expression(code: &str) -> Option<Expr> {
    parse_expression(code, &|at| at).ok()
}

impl<'e> Scope<'e> {
    pub fn of(view: &View, root: Root<'e>, recipe: Option<&Recipe>) -> Option<Self> {
        let Cursor { blocks, loops, .. } = view.cursor()?;
        let mut scope = match view.document.language() {
            Language::Template => Self::of_template(view, root)?,
            _ => Self::of_code(view, root, recipe, &blocks)?,
        };
        for pair in blocks.windows(2).filter(|pair| pair[0].kind.text == "dynamic") {
            let name = pair[0].body.value("iterator").and_then(Expr::as_keyword).unwrap_or(pair[0].label(0));
            let collection = pair[0].body.value("for_each").and_then(|it| expression(view.slice(it.span)));
            scope.bindings.push(Binding::Iterator(name.to_owned(), collection.or_else(|| expression("null"))?));
        }
        let owned = |symbols: Vec<&str>| symbols.into_iter().map(str::to_owned).collect();
        scope.bindings.extend(loops.into_iter().map(|(symbols, collection)| Binding::Loop(owned(symbols), collection)));
        Some(scope)
    }

    fn of_code(view: &View, root: Root<'e>, recipe: Option<&Recipe>, blocks: &[&Block]) -> Option<Self> {
        let (node, stage) = if view.document.language() == Language::Terraform {
            let unit_of = |node: &'e Node<'e, 'e>| node.module.units.iter().find(|unit| view.is_document(unit.file));
            root.tree.nodes().iter().find_map(|node| Some((node, Some(unit_of(node)?.stage))))?
        } else {
            let stage = blocks
                .first()
                .filter(|block| block.kind.text == "stage")
                .and_then(|it| recipe?.stage_index(it.label(0)).ok());
            (root.tree.root(), stage.map_or(Some(usize::MAX), |stage| stage.checked_sub(usize::from(blocks.len() > 1))))
        };
        let holds = |layer: &Definition| {
            let is_around = match (layer.block, layer.value) {
                (Some(block), _) => (block.header.start()..=block.inner.end()).contains(&view.offset),
                (_, value) => value.is_some_and(|value| {
                    let after = view.text().get(value.span.end()..view.offset);
                    layer.header.start() <= view.offset && after.is_none_or(|after| !after.contains('\n'))
                }),
            };
            is_around && view.is_document(layer.unit.file)
        };
        let holder = node.module.objects.iter().rfind(|object| object.layers().iter().any(holds));
        Some(Self { root, node, stage, holder, bindings: Vec::new(), passed: None })
    }

    /// At the first call that names the template by a path that ends in plain text.
    fn of_template(view: &View, root: Root<'e>) -> Option<Self> {
        let uses =
            root.tree.nodes().iter().flat_map(|node| node.module.uses().map(move |(holder, it)| (node, holder, it)));
        uses.into_iter().find_map(|(node, holder, found)| {
            let call = found.call().filter(|call| functions::plain_name(&call.name) == "templatefile")?;
            let [path, variables] = &call.arguments[..] else { return None };
            let written = match &path.kind {
                ExprKind::Template(parts) if let [_, Part::Text(rest)] = &parts[..] => rest.trim_start_matches('/'),
                _ => path.as_str()?,
            };
            let starts = [Some(found.unit.file.folder.as_path()), root.surroundings.host().working_folder()];
            starts.into_iter().flatten().find(|start| view.is_at(&files::join(start, written)))?;
            let passed = crate::config::Argument { unit: found.unit, expr: variables };
            let bindings = expression(passed.text()).map(Binding::Variables).into_iter().collect();
            Some(Self { root, node, stage: None, holder: Some(holder), bindings, passed: Some(passed) })
        })
    }

    pub fn sees(&self, object: &Object) -> bool {
        Some(object.stage()) <= self.stage
    }

    /// The names that loops and `dynamic` blocks bind.
    pub fn symbols(&self) -> impl Iterator<Item = &str> {
        self.bindings
            .iter()
            .flat_map(|binding| match binding {
                Binding::Loop(names, _) => &names[..],
                Binding::Iterator(name, _) => std::slice::from_ref(name),
                Binding::Variables(_) => &[],
            })
            .map(String::as_str)
    }

    /// Whether a path starts with a name of the module, and not with one that is bound here.
    pub fn is_reference(&self, path: &Expr) -> bool {
        self.passed.is_none() && path.as_path().is_some_and(|(root, _)| self.symbols().all(|symbol| symbol != root))
    }

    pub fn values(&self, expr: &Expr) -> Vec<Sample> {
        let Some(holder) = self.holder else { return Vec::new() };
        probe(self.root, |object| is_same(object, holder), &Question::Expression(&self.bindings, expr))
    }

    /// What the provider's schema says may stand in the innermost of `blocks`, which start with the holder's own.
    pub fn members_in(&self, blocks: &[&Block]) -> Option<&'e Members> {
        let holder = self.holder?;
        let own = usize::from(holder.check.is_some() && holder.address.kind == Kind::Data);
        members_in(self.root.surroundings.schema(self.node.id, holder)?.1.members(), blocks.get(own..)?)
    }
}

/// `members` are those of the first of `blocks`.
pub fn members_in<'m>(members: &'m Members, blocks: &[&Block]) -> Option<&'m Members> {
    let mut nested = blocks.windows(2).filter(|pair| pair[0].kind.text != "dynamic");
    nested.try_fold(members, |members, pair| Some(members.get(pair[1].effective_kind())?.shape.members()))
}

pub fn is_same(one: &Object, other: &Object) -> bool {
    std::ptr::addr_eq(one, other)
}
