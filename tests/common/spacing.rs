//! Disturbs the spacing of Terraform files, so that a formatter has work to do.

use fastrand::Rng;

/// Widens and drops spaces, and adds some at the ends of lines. It knows no syntax, so strings get their share.
fn disturbed(text: &str, rng: &mut Rng) -> String {
    let mut out = String::new();
    for line in text.split_inclusive('\n') {
        let content = line.trim_end_matches(['\r', '\n']);
        // A heredoc's first and last lines take no space after them.
        if content.contains("<<") || content.trim().chars().all(|c| c.is_alphanumeric() || c == '_') {
            out += line;
            continue;
        }
        out += ["", " ", "\t", "     "][rng.usize(..4)];
        let words: Vec<&str> = content.split(' ').filter(|word| !word.is_empty()).collect();
        for (index, word) in words.iter().enumerate() {
            let next = words.get(index + 1).copied().unwrap_or_default();
            let may_touch = word.ends_with([',', '(', '[']) || *word == "=" || next == "=" || next.is_empty();
            out += word;
            out += ["", " ", "   ", "\t"][rng.usize(usize::from(!may_touch)..4)];
        }
        out += &line[content.len()..];
    }
    out
}

impl super::Sandbox {
    /// Writes each Terraform file below `source`, disturbed, into both `ours/` and `theirs/`. Gives their number.
    pub fn add_disturbed(&self, source: &std::path::Path, seed: u64) -> usize {
        let (rng, name) = (&mut Rng::with_seed(seed), source.file_name().unwrap().display());
        let is_code = |file: &str| [".tf", ".tofu", ".tfvars", ".tftest.hcl"].iter().any(|end| file.ends_with(end));
        let files =
            super::tree(source).into_iter().filter(|(file, _)| is_code(file) && !format!("/{file}").contains("/."));
        let write = |(file, text): (String, String)| {
            let text = if rng.u8(..5) == 0 { text.replace("\r\n", "\n").replace('\n', "\r\n") } else { text };
            let text = disturbed(&text, rng);
            ["ours", "theirs"].iter().for_each(|side| self.write(&format!("{side}/{seed}/{name}/{file}"), &text));
        };
        files.map(write).count()
    }

    /// The files that differ between `ours/` and `theirs/`.
    pub fn disagreements(&self) -> Vec<String> {
        let theirs = self.tree("theirs");
        let differences = self.tree("ours").into_iter().filter_map(|(file, text)| {
            let lines = text.split_inclusive('\n').chain([""]).zip(theirs[&file].split_inclusive('\n').chain([""]));
            lines.into_iter().find(|(ours, theirs)| ours != theirs).map(|pair| format!("{file}: {pair:?}"))
        });
        differences.collect()
    }
}
