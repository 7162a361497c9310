//! Sees to it that git ignores no file that the import writes, and that it ignores `vars/`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::plan::{Edit, Plan};
use crate::base::files::{self, Files};
use crate::config::generated;
use crate::import::origin::{Origin, file_name};
use crate::project::committed;
use crate::sys::gitignore::literal;

const NAME: &str = ".gitignore";

pub fn add_exceptions(origin: &Origin, plan: &mut Plan) {
    let (disk, top) = (origin.disk(), &origin.root);
    // A later rule wins, so each has its depth to be sorted by.
    let mut rules: BTreeMap<PathBuf, BTreeSet<(usize, String)>> = BTreeMap::new();
    // The deepest file of rules has the last word.
    let home = |path: &Path| {
        let mut folders = path.ancestors().skip(1).take_while(|folder| folder != top);
        folders
            .find(|folder| origin.exists(&folder.join(NAME)) && !disk.is_ignored(folder))
            .unwrap_or(top)
            .to_path_buf()
    };
    for (path, _) in
        plan.edits.iter().filter(|(path, edit)| matches!(edit, Edit::Write { .. }) && disk.is_ignored(path))
    {
        let (folder, name) = (home(path), file_name(path));
        let exact = |path: &Path| format!("!/{}", literal(&files::relative(path, &folder)));
        let own = rules.entry(folder.clone()).or_default();
        let above = path.ancestors().skip(1).take_while(|it| *it != folder);
        for hidden in above.filter(|it| disk.is_ignored(&it.join("a"))) {
            let (depth, rule) = (hidden.iter().count(), exact(hidden));
            // Git looks for no exception inside an ignored folder. All else in it must stay ignored.
            own.extend(
                (origin.exists(hidden) && disk.is_ignored(hidden)).then(|| (depth, format!("{}/*", &rule[1..]))),
            );
            own.insert((depth, rule + "/"));
        }
        let rule = match () {
            () if name == generated::LOCK => format!("!{name}"),
            () if committed::is_generated(&name) => format!("!*.{}*", committed::GENERATED),
            () => exact(path),
        };
        own.insert((usize::MAX, rule));
    }
    if !plan.sites.is_empty() && !origin.exists(&top.join("vars")) && !disk.is_ignored(&top.join("vars/a")) {
        rules.entry(top.clone()).or_default().insert((0, "/vars/".to_owned()));
    }
    for (folder, lines) in rules {
        let mut bytes = origin.read(&folder.join(NAME), u64::MAX).unwrap_or_default();
        let gap = match bytes.last() {
            None => "",
            Some(b'\n') => "\n",
            Some(_) => "\n\n",
        };
        let text = lines.into_iter().fold(format!("{gap}# For assemble\n"), |text, (_, line)| text + &line + "\n");
        bytes.extend(if bytes.ends_with(b"\r\n") { text.replace('\n', "\r\n") } else { text }.bytes());
        plan.edits.insert(folder.join(NAME), Edit::Write { bytes, executable: false });
    }
}
