//! What the targets under `.fuzz/` do with their input. Each panics when a promise is broken.

mod editing;
mod evaluator;
mod saved_plan;
mod text;

use std::path::Path;
use std::sync::{Arc, LazyLock};

use crate::base::Engine;
use crate::base::diagnostic::{Diagnostic, Report, has_errors};
use crate::base::files::Files;
use crate::base::overlay::{NoFiles, Overlay};
use crate::blueprint::{Blueprint, State};
use crate::check::{self, Checker, Options, Workspace};
use crate::config::{Extent, Loader};
use crate::report::{human, json};
pub use editing::editing;
pub use evaluator::evaluator;
pub use saved_plan::saved_plan;
pub use text::{formatter, parser};

const ROOT: &str = "/project";
/// Splits one input into several files.
const SEPARATOR: u8 = 0x1c;

static POOL: LazyLock<rayon::ThreadPool> = LazyLock::new(|| {
    rayon::ThreadPoolBuilder::new().num_threads(1).stack_size(crate::STACK_SIZE).build().expect("one thread")
});

fn in_memory<'a>(files: impl IntoIterator<Item = (&'a str, &'a [u8])>) -> Arc<dyn Files> {
    let files = files.into_iter().map(|(path, bytes)| (Path::new(ROOT).join(path), bytes.to_vec()));
    Arc::new(Overlay::new(Arc::new(NoFiles)).with(files))
}

fn render(diagnostics: Vec<Diagnostic>) -> Report {
    let report = Report::new(diagnostics);
    human::render(&report);
    json::render(&report, false);
    report
}

fn check_folder(files: Arc<dyn Files>, engine: Option<Engine>) -> Report {
    let loader = Loader::new(files, Extent::Folders(vec![(ROOT.into(), ".".to_owned())]));
    render(check::folders(&Checker::new(&loader), &[ROOT.into()], false, &Options { engine, ..Options::default() }).0)
}

/// A recipe that passes its check gives a blueprint that passes as a plain folder.
fn build(files: Arc<dyn Files>) {
    let loader = Loader::new(files, Extent::Project(ROOT.into()));
    let workspace = Workspace::new(&loader, Path::new(ROOT));
    for recipe in &workspace.select(&[]).recipes {
        let checked = workspace.check(recipe, &Options::default());
        render(checked.diagnostics.clone());
        // A silenced error is still one in the blueprint.
        if checked.diagnostics.iter().any(Diagnostic::is_error) {
            continue;
        }
        let Ok(blueprint) = Blueprint::generate(&checked, &loader, State::OfRecipe) else { continue };
        let report = check_folder(
            in_memory(blueprint.files.iter().map(|(path, file)| (path.as_str(), &file.bytes[..]))),
            Some(checked.engine),
        );
        assert!(!has_errors(report.diagnostics()), "{}", human::render(&report));
    }
}

pub fn checker(data: &[u8]) {
    let names =
        ["main.tf", "part/main.tf", "override.tf", "more.tf.json", "note.tftpl", "terraform.tfvars", "main.tofu"];
    let engine = [None, None, Some(Engine::Terraform), Some(Engine::Legacy)][data.len() % 4];
    POOL.install(|| check_folder(in_memory(names.into_iter().zip(data.split(|&byte| byte == SEPARATOR))), engine));
}

pub fn manifest(data: &[u8]) {
    let library: [(&str, &[u8]); 2] = [
        ("library/a/main.tf", b"variable \"size\" {\n  type = number\n}\noutput \"id\" { value = var.size }\n"),
        (
            "library/b/main.tf",
            b"variable \"token\" {}\nvariable \"tags\" { type = map(string) }\nlocals { b = [var.token, var.tags] }\n",
        ),
    ];
    let recipes = ["recipes/app.hcl", "recipes/_base.hcl"].into_iter().zip(data.split(|&byte| byte == SEPARATOR));
    POOL.install(|| build(in_memory(recipes.chain(library))));
}

pub fn rewriter(data: &[u8]) {
    let has = |word: &str| data.windows(word.len()).any(|window| window == word.as_bytes());
    let defaults = if has("\"size\"") { "defaults = { size = 2 }" } else { "" };
    let inputs = if has("\"name\"") { "inputs = { name = output.given }" } else { "" };
    let recipe = format!(
        "{defaults}\nstage \"one\" {{ modules = [\"base\"] }}\nstage \"two\" {{\nmodules = [\"a\"]\n{inputs}\n}}\n"
    );
    let fixed: [(&str, &[u8]); 2] =
        [("recipes/app.hcl", recipe.as_bytes()), ("library/base/main.tf", b"output \"given\" { value = \"a\" }\n")];
    let names = [
        "library/a/main.tf",
        "library/a/part/main.tf",
        "library/a/override.tf",
        "library/a/more.tf.json",
        "library/a/note.tftpl",
    ];
    POOL.install(|| build(in_memory(names.into_iter().zip(data.split(|&byte| byte == SEPARATOR)).chain(fixed))));
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `.fuzz/seeds/TARGET/` has the inputs that fuzzing starts from, and those that once broke the target.
    #[test]
    fn every_target_survives_its_seeds() {
        let seeds = Path::new(env!("CARGO_MANIFEST_DIR")).join(".fuzz/seeds");
        for (name, target) in [
            ("checker", checker as fn(&[u8])),
            ("editing", editing),
            ("evaluator", evaluator),
            ("formatter", formatter),
            ("manifest", manifest),
            ("parser", parser),
            ("rewriter", rewriter),
            ("saved_plan", saved_plan),
        ] {
            for entry in std::fs::read_dir(seeds.join(name)).unwrap() {
                let path = entry.unwrap().path();
                println!("{}", path.display());
                target(&std::fs::read(path).unwrap());
            }
        }
    }
}
