//! The outside world: the disk and git.

pub mod cache;
pub mod clone;
pub mod commit;
pub mod disk;
pub mod git;
pub mod gitignore;

pub use disk::Disk;
