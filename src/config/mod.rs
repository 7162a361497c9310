//! Terraform configuration: its files, each block decoded once, and the tree of modules. It evaluates nothing.

mod declaration;
mod decode;
mod file;
pub mod generated;
mod item;
mod loader;
mod module;
mod object;
pub mod packages;
pub mod remote;
pub mod settings;
mod tree;
mod type_constraint;
mod uses;
pub mod versions;

pub use declaration::*;
pub use decode::meta;
pub use file::{File, Role, top_level_labels};
pub use item::{Dynamic, Form, Item};
pub use loader::{Extent, Folder, Loader};
pub use module::Module;
pub use object::{Declared, Definition, Layers, Object, Unit};
pub use tree::{Base, Callee, Claims, MAX_DEPTH, ModuleTree, Modules, Node, NodeId, Reach, Source, Usage};
pub use type_constraint::{InvalidType, TypeConstraint, WORDS as TYPE_WORDS};
pub use uses::{CALLER, Guard, Site, Use, Uses, What};
