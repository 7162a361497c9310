//! What the names in an expression stand for. A name that is not declared, or not in scope, is unknown: rules report it.

use super::expansion::Key;
use super::site::Site;
use super::walk::not_known;
use crate::addr::{Address, Kind, Reference, Subject};
use crate::config::Unit;
use crate::eval::{Host, Scope};
use crate::syntax::{Expr, Step};
use crate::value::{Cause, Marks, Type, Value};

pub struct References<'s, 'w, 'e> {
    pub site: &'s Site<'w, 'e>,
    pub unit: Unit<'e>,
}

fn some_string() -> Value {
    Value::unknown(Type::String, Cause::NOT_KNOWN).not_null()
}

impl Scope for References<'_, '_, '_> {
    fn reference(&self, path: &Expr) -> Option<(Value, usize)> {
        let steps = path.as_path()?.1.len();
        let Some(reference) = Reference::parse(path, self.site.engine(), self.site.object.is_from_recipe()) else {
            return Some((not_known(), steps));
        };
        let (value, taken) = match reference.subject {
            Subject::Own => (self.site.own.clone().unwrap_or_else(not_known), 0),
            Subject::Builtin(root, name) => (self.builtin(root, name), 0),
            Subject::Declared(address) => self.declared(address, reference.rest),
        };
        Some((value, steps - reference.rest.len() + taken))
    }

    fn host(&self) -> Option<&dyn Host> {
        Some(self)
    }
}

impl References<'_, '_, '_> {
    fn builtin(&self, root: &str, name: &str) -> Value {
        let surroundings = self.site.walk.root.surroundings;
        let working = || surroundings.host().working_folder();
        match (root, name, &self.site.key) {
            ("count", "index", Key::Index(index)) => index.clone(),
            ("each", "key", Key::Each(key, _)) => key.clone(),
            ("each", "value", Key::Each(_, value)) => value.clone(),
            ("path", "module", _) if !self.site.object.is_from_recipe() => {
                surroundings.module_path(self.site.instance.node, self.unit.file)
            }
            ("path", "root", _) => working().map_or_else(some_string, |_| Value::string(".")),
            ("path", "cwd", _) => working().map(crate::base::files::slashed).map_or_else(some_string, Value::string),
            ("recipe", ..) => surroundings.recipe(name).map_or_else(some_string, Value::string),
            ("terraform" | "tofu", "workspace", _) if !self.site.is_validating() => {
                let cause = || {
                    self.site
                        .walk
                        .because(|| "it rests on the workspace, which `workspace` in a recipe would name".to_owned())
                };
                surroundings
                    .recipe("workspace")
                    .map_or_else(|| Value::unknown(Type::String, cause()).not_null(), Value::string)
            }
            ("terraform" | "tofu", "workspace" | "env", _) => some_string(),
            ("terraform" | "tofu", "applying", _) => {
                Value::unknown(Type::Bool, Cause::NOT_KNOWN).marked(Marks::EPHEMERAL)
            }
            _ => not_known(),
        }
    }

    /// Also tells how many of `rest` it took.
    fn declared(&self, address: Address, rest: &[Step]) -> (Value, usize) {
        let Site { walk, instance, object, .. } = self.site;
        let Some(position) = instance.node.module.position(address) else { return (not_known(), 0) };
        match (address.kind, &self.site.own) {
            (Kind::Variable, Some(own)) if address == object.address => (own.clone(), 0),
            (Kind::Dependency, _) => (self.site.dependency(address.name), 0),
            (Kind::Step, _) => {
                let cause = walk.because(|| format!("`{address}` must run first"));
                (Value::unknown(Type::String, cause).not_null().marked(walk.site(instance, position).secret(None)), 0)
            }
            (Kind::Module, _) if !self.site.is_validating() && instance.slot(position).value.get().is_none() => {
                walk.site(instance, position).one_output(rest).unwrap_or_else(|| (walk.value(instance, position), 0))
            }
            _ => (walk.value(instance, position), 0),
        }
    }
}
