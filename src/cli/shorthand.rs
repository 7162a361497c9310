//! `assemble NAME…` as a short form of `assemble build NAME…`.

use std::ffi::OsString;

use clap::Command;

/// Inserts `build` when the first word that is no option, or option's value, names no command.
pub fn expand(cli: &Command, mut arguments: Vec<OsString>) -> Vec<OsString> {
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
            if word != "help" && cli.find_subcommand(&*word).is_none() {
                arguments.insert(1, "build".into());
            }
            break;
        }
    }
    arguments
}
