//! `assemble NAME…` as a short form of `assemble build NAME…`.

use std::ffi::OsString;
use std::path::Path;

use clap::{Command, Parser};

use crate::base::spelling;
use crate::checkout::Project;

/// Inserts `build` when the first word that is no option, or option's value, names no command, and gives that word.
pub fn expand(cli: &Command, arguments: &mut Vec<OsString>) -> Option<String> {
    let options =
        || cli.get_arguments().chain(cli.find_subcommand("build").into_iter().flat_map(Command::get_arguments));
    let takes_value = |word: &str| {
        let is_spelled = |long: Option<&str>, short: Option<char>| {
            long.is_some_and(|long| word == format!("--{long}"))
                || short.is_some_and(|short| word == format!("-{short}"))
        };
        options().any(|option| option.get_action().takes_values() && is_spelled(option.get_long(), option.get_short()))
    };
    let mut words = arguments.iter().skip(1).map(|word| word.to_string_lossy());
    while let Some(word) = words.next() {
        if takes_value(&word) {
            words.next();
        } else if !word.starts_with('-') {
            let is_name =
                |word: &String| !commands(cli).any(|command| command == word) || is_older_recipe(word, arguments);
            let name = Some(word.into_owned()).filter(is_name)?;
            arguments.insert(1, "build".into());
            return Some(name);
        }
    }
    None
}

/// Commands that came after projects could have a recipe of the same name.
const NEWER_COMMANDS: [&str; 7] = ["drift", "fetch", "fmt", "lsp", "mv", "preview", "providers"];

/// Whether a line that starts with a newer command's name is also a sound `build` of recipes, which it then stays.
fn is_older_recipe(word: &str, arguments: &[OsString]) -> bool {
    let line = arguments.iter().take(1).cloned().chain(["build".into()]).chain(arguments.iter().skip(1).cloned());
    let is_forced = arguments.last().is_some_and(|last| last == "--");
    let parsed =
        (NEWER_COMMANDS.contains(&word) && !is_forced).then(|| super::Cli::try_parse_from(line).ok()).flatten();
    let Some(super::Cli { global, command: Some(super::Command::Build(build)) }) = parsed else { return false };
    let Ok(project) = Project::find(global.directory.as_deref().unwrap_or(Path::new("."))) else { return false };
    let workspace = project.workspace();
    let is_recipe = build.names.iter().all(|name| workspace.catalog.find(name).is_ok());
    let way = if matches!(word, "fetch" | "fmt" | "lsp") {
        format!("add `--`: `assemble {word} --`")
    } else {
        format!("put a `*` into a name, as in `assemble {word} '*'`")
    };
    let note = format!("`{word}` is a recipe here, so this builds it; for the command, {way}");
    super::output::note(is_recipe.then_some(note));
    is_recipe
}

fn commands(cli: &Command) -> impl Iterator<Item = &str> {
    cli.get_subcommands().flat_map(|command| command.get_all_aliases().chain([command.get_name()])).chain(["help"])
}

/// The command that a word was likely meant to be, if it is no recipe.
pub fn meant_command<'c>(cli: &'c Command, word: &str) -> Option<&'c str> {
    let is_recipe =
        || Project::find(Path::new(".")).is_ok_and(|project| project.workspace().catalog.find(word).is_ok());
    let known_elsewhere = match word {
        "validate" => Some("check"),
        "version" => Some("--version"),
        _ => None,
    };
    known_elsewhere.or_else(|| spelling::nearest(word, commands(cli))).filter(|_| !is_recipe())
}
