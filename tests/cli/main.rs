//! Tests of the binary that need nothing but Rust.

#[path = "../common/mod.rs"]
mod common;

mod conformance;
