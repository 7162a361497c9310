//! `--color`, which wins over `NO_COLOR` and the test for a terminal.

use std::ffi::OsString;

use clap::{ColorChoice, ValueEnum};

pub fn set(choice: ColorChoice) {
    let choice = match choice {
        ColorChoice::Auto => anstream::ColorChoice::Auto,
        ColorChoice::Always => anstream::ColorChoice::Always,
        ColorChoice::Never => anstream::ColorChoice::Never,
    };
    choice.write_global();
}

/// The choice in arguments that did not parse, for the help or the usage error that they get.
pub fn guess(arguments: &[OsString]) -> ColorChoice {
    let words: Vec<&str> =
        arguments.iter().filter_map(|word| word.to_str()).flat_map(|word| word.splitn(2, '=')).collect();
    let chosen = words.windows(2).rfind(|pair| pair[0] == "--color");
    chosen.and_then(|pair| ColorChoice::from_str(pair[1], false).ok()).unwrap_or_default()
}
