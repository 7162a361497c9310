//! Functions of files and paths. They reach the outside world only through the host.

mod glob;
mod path;

use std::path::Path;
use std::sync::Arc;

use super::declaration::Body;
use super::encodings::to_base64;
use super::{Arguments, Failure, Function, Outcome, losing_marks, string};
use crate::base::Engine;
use crate::eval::Lookup;
use crate::value::{Type, Value};
use glob::{Glob, Refusal};

pub fn declare() -> Vec<Function> {
    let marked = |name| string(name).marked().unknown();
    let of_file = |name, returns, body: Body| Function::new(name, [marked("path")], returns, body);
    let of_path = |name, body: Body| Function::new(name, [string("path")], Type::String, body);
    vec![
        of_file("file", Type::String, |arguments| on_disk(arguments, read_text)).reads_file(),
        of_file("filebase64", Type::String, |arguments| on_disk(arguments, read_base64)).reads_file(),
        of_file("fileexists", Type::Bool, |arguments| on_disk(arguments, exists)),
        Function::new("fileset", [marked("path"), marked("pattern")], Type::set(Type::String), |arguments| {
            on_disk(arguments, file_set)
        })
        .varies_by_engine(),
        of_path("abspath", absolute),
        of_path("basename", |arguments| Ok(Value::string(path::base(arguments.string(0)?)))),
        of_path("dirname", |arguments| Ok(Value::string(path::folder(arguments.string(0)?)))),
        of_path("pathexpand", expand_home),
    ]
}

fn on_disk(arguments: &Arguments, body: Body) -> Outcome {
    losing_marks::run(arguments, Some(Engine::Terraform), body)
}

/// The file that the first argument names.
pub fn read(arguments: &Arguments) -> Result<Arc<[u8]>, Failure> {
    let bytes = arguments.host.read(arguments.string(0)?, arguments.marks(0)).found()?;
    if arguments.budget.spend(bytes.len()) { Ok(bytes) } else { Err(Failure::Limit) }
}

fn read_text(arguments: &Arguments) -> Outcome {
    let bytes = read(arguments)?;
    Failure::unless_within_limit(bytes.len())?;
    str::from_utf8(&bytes).map(Value::string).map_err(|_| {
        Failure::argument(0, "the file is not UTF-8 text")
            .help("read it with `filebase64()`, or hash it with `filesha256()`")
    })
}

fn read_base64(arguments: &Arguments) -> Outcome {
    let bytes = read(arguments)?;
    Failure::unless_within_limit(bytes.len()).map(|()| to_base64(&bytes))
}

fn exists(arguments: &Arguments) -> Outcome {
    arguments.host.exists(arguments.string(0)?, arguments.marks(0)).found().map(Value::bool)
}

fn file_set(arguments: &Arguments) -> Outcome {
    let (root, pattern) = (arguments.string(0)?, arguments.string(1)?);
    // The engines join the two before they match, so the folder is a pattern too. They expand no `~` in it.
    if !glob::is_literal(root) || root.starts_with('~') {
        return Err(Failure::NotKnownHere);
    }
    let (root, pattern) = (if root.is_empty() { "." } else { root }, path::join(".", pattern));
    let marks = arguments.marks(0) | arguments.marks(1);
    if pattern == "." {
        let is_file = matches!(arguments.host.exists(root, marks), Lookup::Found(true));
        return Ok(Value::set(Type::String, Vec::from_iter(is_file.then(|| Value::string(".")))));
    }
    let fixed = pattern.split_inclusive('/').take_while(|part| part.ends_with('/') && glob::is_literal(part));
    let (fixed, varying) = pattern.split_at(fixed.map(str::len).sum());
    let folder = if fixed.is_empty() { root.to_owned() } else { format!("{root}/{fixed}") };
    let files = |depth| arguments.host.files_below(&folder, marks, depth).found();
    let malformed = || Failure::argument(1, "its brackets or braces do not pair up, or a `\\` escapes nothing");
    let glob = match Glob::parse(varying, arguments.engine) {
        Ok(glob) => glob,
        Err(Refusal::Malformed) => return Err(malformed()),
        Err(Refusal::MalformedAtStart) if !files(None)?.is_empty() => {
            return Err(malformed().help("in Terraform, a pair cannot hold a `/`"));
        }
        Err(_) if !varying.contains("..") && files(None)?.is_empty() => {
            return Ok(Value::set(Type::String, Vec::new()));
        }
        Err(_) => return Err(Failure::NotKnownHere),
    };
    let files = files(glob.depth())?;
    if !arguments.budget.spend(files.iter().map(String::len).sum::<usize>().saturating_mul(glob.size())) {
        return Err(Failure::Limit);
    }
    let named = |file: &String| Value::string(path::relative(&path::clean(root), &path::join(&folder, file)));
    Ok(Value::set(Type::String, files.iter().filter(|file| glob.matches(file)).map(named).collect()))
}

fn below(folder: Option<&Path>, rest: &str) -> Outcome {
    Ok(Value::string(path::join(&crate::base::files::slashed(folder.ok_or(Failure::NotKnownHere)?), rest)))
}

fn absolute(arguments: &Arguments) -> Outcome {
    let text = arguments.string(0)?;
    if Path::new(text).has_root() {
        return Ok(Value::string(path::clean(&crate::base::files::slashed(Path::new(text)))));
    }
    below(arguments.host.working_folder(), text)
}

fn expand_home(arguments: &Arguments) -> Outcome {
    let text = arguments.string(0)?;
    match text.strip_prefix('~') {
        None => Ok(Value::string(text)),
        Some(rest) if rest.is_empty() || rest.starts_with(['/', '\\']) => below(arguments.host.home(), rest),
        Some(_) => Err(Failure::argument(0, "only `~` alone is expanded, not `~name`")),
    }
}
