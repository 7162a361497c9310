//! Help with writing recipes: what needs what, and the manifests that follow from that. Nothing here writes a file.

mod completion;
mod draft;
mod fix;
pub mod formatting;
mod graph;
pub mod insertion;
mod inventory;
mod needs;
mod scaffold;
mod staging;
mod why;

pub use completion::{Answer, Choice};
pub use draft::Rewrite;
pub use fix::{Obstacle, Repair};
pub use graph::{Arrow, Graph};
pub use inventory::{Stock, inventory};
pub use scaffold::{Scaffold, free_name, scaffold};
pub use why::{Account, why};
