//! Follows docs/tutorial.md as a reader would: saves its files, makes its edits and runs its commands.

use std::fs;
use std::path::Path;

use crate::common::{ASSEMBLE, Run, Sandbox, repository};
use crate::tools::ENGINES;

/// The first `count` pieces of code that follow the last `words` in a text.
fn code_after<'t>(text: &'t str, words: &str, count: usize) -> Option<Vec<&'t str>> {
    Some(text[text.rfind(words)?..].split('`').skip(1).step_by(2).take(count).collect())
}

/// A line of `…` stands for any lines.
fn assert_prints(run: &Run, shown: &str) {
    let mut rest = run.stdout.as_str();
    if !shown.contains('…') {
        assert_eq!(rest.trim(), shown.trim(), "{run}");
    }
    for piece in shown.split('…').map(str::trim) {
        rest = &rest[rest.find(piece).unwrap_or_else(|| panic!("no `{piece}` in {run}")) + piece.len()..];
    }
}

#[test]
fn the_tutorial_works_as_written() {
    let page = fs::read_to_string(repository().join("docs/tutorial.md")).unwrap();
    let path = format!("{}:{}", Path::new(ASSEMBLE).parent().unwrap().display(), std::env::var("PATH").unwrap());
    for engine in ENGINES {
        let home = Sandbox::new("//- gitconfig\n[user]\nname = test\nemail = test@example.invalid");
        let reader = Sandbox::new("").env("PATH", &path).env("GIT_CONFIG_GLOBAL", home.path("gitconfig"));
        let reader = reader.env("ASSEMBLE_ENGINE_PATH", crate::install::engine(engine));
        let mut commands = 0;
        for [prose, block] in page.split("```").collect::<Vec<_>>().as_chunks::<2>().0 {
            if let Some(edit) = code_after(prose, "In `", 3) {
                reader.edit(edit[0], edit[1], edit[2]);
            }
            let (language, text) = block.split_once('\n').unwrap();
            if language != "console" {
                reader.write(code_after(prose, " as `", 1).unwrap()[0], text);
                continue;
            }
            for entry in text[2..].split("\n$ ") {
                let (command, shown) = entry.split_once('\n').unwrap_or((entry, ""));
                let run = Run::of(reader.program("sh").args(["-c", command]));
                assert_eq!(run.code, i32::from(shown.starts_with("error")), "{command}: {run}");
                assert_prints(&run, shown);
                commands += 1;
            }
        }
        assert!(commands > 15 && reader.git("status --short").stdout.is_empty());
    }
}
