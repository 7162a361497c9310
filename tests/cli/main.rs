//! Tests of the binary that need nothing but Rust.

#[path = "../common/mod.rs"]
mod common;

mod accents;
mod authoring;
mod changed;
mod conformance;
mod dependencies;
mod disk;
mod docs;
mod environments;
mod evaluation;
mod excluding;
mod fix;
mod formatting;
mod generate;
mod import_carrying;
mod import_in_place;
mod import_links;
mod import_stages;
mod includes;
mod installed_modules;
mod language;
mod libraries;
mod limits;
mod lock;
mod lsp;
mod made_files;
mod manifest;
mod placed;
mod plan_faults;
mod preview;
mod properties;
mod provider_lock;
mod references;
mod renaming;
mod reports;
mod running;
mod schema_update;
mod schemas;
mod values;
mod writing;
