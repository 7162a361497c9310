//! Tests with the real engines and providers: `cargo test --test engine`.
//!
//! What they need is installed on first use, and they fail when it cannot be. None reaches a cloud.

#[path = "../common/mod.rs"]
mod common;

mod agreement;
mod ci;
mod editors;
mod emulator;
mod formatting;
mod import;
mod install;
mod library;
mod lints;
mod mocks;
#[allow(dead_code)]
mod moto;
mod portability;
mod preview;
mod provider;
mod running;
mod schemas;
mod tools;
mod tutorial;
mod verdicts;
