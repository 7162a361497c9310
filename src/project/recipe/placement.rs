//! What a recipe, a variant and an environment may each say of where and with which values it runs.

use super::Mention;
use super::fields::Fields;
use super::libraries::Declared;
use crate::base::source::Place;
use crate::config::File;
use crate::syntax::{Block, Body, Expr};

pub const KEYS: [&str; 5] = ["var_files", "backend_files", "workspace", "protect", "blueprint"];

#[derive(Clone, Debug, Default)]
pub struct Placement<'a> {
    /// Paths from the project's root. A later file wins.
    pub var_files: Vec<Mention>,
    pub backend_files: Vec<Mention>,
    pub workspace: Option<Mention>,
    pub protect: Option<bool>,
    /// A `backend` or `cloud` block, and the file that holds it.
    pub backend: Option<(&'a File, &'a Block)>,
    /// That block stands in a Terraform file, and not in a manifest.
    pub is_backend_in_code: bool,
    /// `blueprint`, as it is written.
    pub blueprint: Option<(&'a File, &'a Expr)>,
    pub libraries: Vec<Declared>,
    /// `child_module`, where it is true.
    pub child_module: Option<Place>,
}

impl<'a> Placement<'a> {
    pub(super) fn read(fields: &mut Fields<'a>, body: &'a Body, owner: &str) -> Self {
        let mut placement = Self {
            var_files: paths(fields, body, "var_files"),
            backend_files: paths(fields, body, "backend_files"),
            libraries: Declared::read_all(fields, body),
            blueprint: body.value("blueprint").map(|written| (fields.file, written)),
            ..Self::default()
        };
        if let Some(written) = body.value("workspace") {
            let name = fields.text(written, "`workspace`");
            let is_plain = |name: &String| {
                !matches!(&**name, "" | "." | "..")
                    && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
            };
            if name.as_ref().is_some_and(|name| !is_plain(name)) {
                let help = "use letters, digits, `-`, `_` and `.`".to_owned();
                fields.fail(written.span, "this cannot be the name of a workspace", Some(help));
            }
            placement.workspace =
                name.filter(is_plain).map(|name| Mention { name, place: fields.file.place(written.span) });
        }
        placement.protect = body.value("protect").and_then(|written| fields.flag(written, "`protect`"));
        let child_module = body.value("child_module").filter(|it| fields.flag(it, "`child_module`") == Some(true));
        placement.child_module = child_module.map(|written| fields.file.place(written.span));
        for block in body.blocks.iter().filter(|block| matches!(&*block.kind, "backend" | "cloud")) {
            if block.kind.text == "backend" {
                fields.label(block);
            } else if !block.labels.is_empty() {
                fields.fail(block.header, "`cloud` takes no name", None);
            }
            if placement.backend.is_some() {
                fields.fail(block.header, format!("{owner} has one `backend` or `cloud` block at most"), None);
            }
            placement.backend.get_or_insert((fields.file, block));
        }
        placement
    }

    /// Lists append, and otherwise `later` wins.
    pub(super) fn merge(&mut self, later: Self) {
        self.var_files.extend(later.var_files);
        self.backend_files.extend(later.backend_files);
        self.workspace = later.workspace.or(self.workspace.take());
        self.protect = later.protect.or(self.protect);
        self.backend = later.backend.or(self.backend);
        Declared::merge(&mut self.libraries, later.libraries);
        self.blueprint = later.blueprint.or(self.blueprint);
        self.child_module = later.child_module.or(self.child_module.take());
    }
}

fn paths(fields: &mut Fields, body: &Body, key: &str) -> Vec<Mention> {
    let Some(list) = body.value(key) else { return Vec::new() };
    let Some(items) = list.as_tuple() else {
        fields.fail(list.span, format!("`{key}` must be a list of paths: `[\"values/prod.tfvars\"]`"), None);
        return Vec::new();
    };
    let path = |item| Some(Mention { name: fields.text(item, "a path")?, place: fields.file.place(item.span) });
    items.iter().filter_map(path).collect()
}
