//! What every layer needs: files, places in them, and diagnostics. It knows no HCL.

pub mod cache;
pub mod conflict;
pub mod diagnostic;
mod engine;
pub mod exclusions;
pub mod files;
pub mod moved;
pub mod overlay;
pub mod source;
pub mod spelling;
pub mod unicode;
pub mod url;

pub use engine::Engine;
pub use exclusions::Exclusions;
