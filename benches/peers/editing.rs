//! The language server: the time from an edit to its findings, its memory, and typing every shipped file.

use std::time::Instant;

use fastrand::Rng;

use crate::common::Sandbox;
use crate::common::editor::Editor;
use crate::growth::synthetic;

/// Typed at the end of a file, and then deleted. On its way it has syntax errors, a name that is not declared, and
/// new declarations.
const TYPED: &str = "locals { typed = upper(var.absent) }\n";
/// A manifest takes no `locals`.
const TYPED_IN_MANIFEST: &str = "stage \"typed\" { modules = [\"absent\"] }\n";

/// For each edit, the milliseconds until the first findings of its version, and until all roots are checked.
fn edits(editor: &mut Editor, files: &[String], rng: &mut Rng, count: usize) -> [Vec<f64>; 2] {
    let mut times = [Vec::new(), Vec::new()];
    while times[0].len() < count {
        let file = rng.choice(files).expect("there are files");
        let typed = if file.ends_with(".hcl") { TYPED_IN_MANIFEST } else { TYPED };
        let (end, mut length) = (editor.text(file).len(), 0);
        editor.open(file);
        editor.settle();
        for next in (1..=8).map(|step| typed.len() * step / 8).chain([typed.len() - 1, 0]) {
            let start = Instant::now();
            let version = editor.splice(file, end + length.min(next)..end + length, &typed[length.min(next)..next]);
            while editor.receive()["params"]["version"] != version {}
            times[0].push(start.elapsed().as_secs_f64() * 1000.0);
            editor.settle();
            times[1].push(start.elapsed().as_secs_f64() * 1000.0);
            length = next;
        }
        editor.close(file);
    }
    times
}

fn resident_mib(editor: &mut Editor) -> f64 {
    editor.settle();
    let status = std::fs::read_to_string(format!("/proc/{}/status", editor.server.id())).expect("Linux has this file");
    let kib =
        status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.trim().strip_suffix(" kB")?.parse::<f64>().ok());
    kib.expect("the status has the resident size") / 1024.0
}

fn code_of(project: &Sandbox) -> Vec<String> {
    project.sources().into_iter().filter(|file| file.ends_with(".tf") || file.ends_with(".hcl")).collect()
}

fn row(name: &str, [first, all]: [Vec<f64>; 2]) {
    let count = first.len();
    let [first, all] = [first, all].map(|mut times| {
        times.sort_by(f64::total_cmp);
        format!("{:.1} ms | {:.1} ms", times[times.len() / 2], times[times.len() * 95 / 100])
    });
    println!("| {name} | {count} | {first} | {all} |");
}

pub fn measure() {
    println!("| Project | Edits | First findings, median | 95th percentile | All findings, median | 95th percentile |");
    println!("|---|---|---|---|---|---|");
    let (large, rng) = (synthetic(150, 20), &mut Rng::with_seed(1));
    row("3,000 modules", edits(&mut Editor::new(&large), &code_of(&large), rng, 500));
    let shipped = Sandbox::shipped();
    let (editor, files) = (&mut Editor::new(&shipped), code_of(&shipped));
    let mut times = edits(editor, &files, rng, 100);
    let early = resident_mib(editor);
    times.iter_mut().zip(edits(editor, &files, rng, 9_900)).for_each(|(all, more)| all.extend(more));
    row("The shipped one", times);
    println!("\nThe server took {early:.1} MiB after 100 edits, and {:.1} MiB after 10000.", resident_mib(editor));
}

/// It fails on any error reply or internal error.
pub fn type_everything() {
    let project = Sandbox::shipped();
    let (mut editor, files, start) = (Editor::new(&project), project.sources(), Instant::now());
    let characters: usize = files.iter().map(|file| editor.retype(file, 1)).sum();
    assert!(editor.findings().is_empty());
    let each = start.elapsed().as_secs_f64() * 1000.0 / characters as f64;
    println!(
        "Typed {characters} characters of {} files, with completion and hover in {each:.1} ms for each.",
        files.len()
    );
}
