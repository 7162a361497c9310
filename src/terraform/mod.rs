//! The Terraform language: its files, what they declare, what they refer to, and what can be known of their values.

mod address;
mod engine;
pub mod eval;
mod file;
pub mod functions;
mod loader;
mod module;
mod reference;
pub mod settings;
pub mod types;
mod uses;
pub mod value;
pub mod versions;

pub use address::{Address, Kind};
pub use engine::Engine;
pub use file::{File, Role, top_level_labels};
pub use loader::{Extent, Folder, Loader};
pub use module::{Layer, Module, Object, Unit};
pub use reference::{Reference, Subject, Target};
pub use uses::{Guard, Site, Use, Uses, What};
