//! Tests of the binary that need nothing but Rust.

#[path = "../common/mod.rs"]
mod common;

mod conformance;
mod disk;
mod generate;
mod language;
mod limits;
mod manifest;
mod properties;
mod references;
mod schema_update;
mod schemas;
mod values;
mod writing;
