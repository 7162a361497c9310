//! What generated expressions can reach: the named inputs, and a few files.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use crate::base::diagnostic::Code;
use crate::base::source::Source;
use crate::eval::{Fault, Host, Lookup, Scope, Template};
use crate::syntax::{self, Dialect, Expr};
use crate::value::{Marks, Value};

/// The body of a `locals` block.
pub const LOCALS: &str = include_str!("inputs.hcl");

/// The value of `var.ephemeral`.
pub const EPHEMERAL: &str = "token";

pub const FILES: [(&str, &[u8]); 8] = [
    ("files/.hidden", b""),
    ("files/a.txt", b"hello\n"),
    ("files/b.json", b"{\"a\": [1, true]}"),
    ("files/binary.bin", b"\xff\x00\xfe"),
    ("files/deep/c.txt", b"cafe\xcc\x81\r\n"),
    ("files/deep/deeper/d.txt", b"${name}"),
    ("files/greeting.tftpl", b"Hello, ${name}!\n%{ for item in items ~}\n- ${upper(item)}\n%{ endfor ~}\n"),
    ("files/other/e.txt", b"e"),
];

#[derive(Clone)]
pub struct World {
    /// By their whole names, such as `local.list`. A test may put others in their place.
    pub inputs: BTreeMap<String, Value>,
    /// Where [`FILES`] are taken to be. It is the home folder too. Nothing is read from it.
    pub folder: PathBuf,
    pub is_validating: bool,
}

impl World {
    /// `evaluate` gives the inputs their values.
    pub fn new(evaluate: impl Fn(&Expr, &Self) -> Value) -> Self {
        let ephemeral = ("var.ephemeral".to_owned(), Value::string(EPHEMERAL).marked(Marks::EPHEMERAL));
        let mut world = Self { inputs: [ephemeral].into(), folder: "/project/root".into(), is_validating: false };
        for local in syntax::parse(&Arc::new(Source::new("inputs.hcl", LOCALS)), Dialect::Current).body.attributes {
            let value = evaluate(&local.value, &world);
            world.inputs.insert(format!("local.{}", local.name), value);
        }
        world
    }

    /// Each file at or below a path, with the rest of its own path.
    fn below(&self, path: &str) -> impl Iterator<Item = (PathBuf, &'static [u8])> {
        let mut absolute = self.folder.clone();
        for component in Path::new(path).components() {
            match component {
                Component::ParentDir => _ = absolute.pop(),
                _ => absolute.push(component),
            }
        }
        let inside =
            move |(name, bytes)| Some((self.folder.join(name).strip_prefix(&absolute).ok()?.to_owned(), bytes));
        FILES.into_iter().filter_map(inside)
    }
}

fn failed<T>(message: &str) -> Lookup<T> {
    Lookup::Failed(Box::new(Fault::new(Code::MissingFile, message)))
}

impl Scope for World {
    fn reference(&self, path: &Expr) -> Option<(Value, usize)> {
        let (root, steps) = path.as_path()?;
        Some((self.inputs.get(&format!("{root}.{}", steps.first()?.attribute()?))?.clone(), 1))
    }

    fn host(&self) -> Option<&dyn Host> {
        Some(self)
    }
}

impl Host for World {
    fn read(&self, path: &str, _: Marks) -> Lookup<Arc<[u8]>> {
        let file = self.below(path).find(|(rest, _)| rest.as_os_str().is_empty());
        file.map_or_else(|| failed("there is no such file"), |(_, bytes)| Lookup::Found(bytes.into()))
    }

    fn template(&self, path: &str, marks: Marks) -> Lookup<Arc<Template>> {
        match self.read(path, marks).found().ok().and_then(|bytes| String::from_utf8(bytes.to_vec()).ok()) {
            Some(text) => {
                Lookup::Found(Arc::new(Template::parse(Source::new(path, text), crate::syntax::Dialect::Current)))
            }
            None => failed("there is no such file of text"),
        }
    }

    fn exists(&self, path: &str, _: Marks) -> Lookup<bool> {
        match self.below(path).next() {
            Some((rest, _)) if !rest.as_os_str().is_empty() => failed("it is a folder"),
            file => Lookup::Found(file.is_some()),
        }
    }

    fn files_below(&self, folder: &str, _: Marks, depth: Option<usize>) -> Lookup<Vec<String>> {
        let levels = 1..=depth.unwrap_or(usize::MAX);
        let names = self.below(folder).map(|(rest, _)| rest).filter(|rest| levels.contains(&rest.iter().count()));
        Lookup::Found(names.map(|name| name.display().to_string()).collect())
    }

    fn is_private(&self, _: &str, _: Marks) -> bool {
        false
    }

    fn working_folder(&self) -> Option<&Path> {
        Some(&self.folder)
    }

    fn home(&self) -> Option<&Path> {
        Some(&self.folder)
    }

    fn is_validating(&self) -> bool {
        self.is_validating
    }
}
