//! The outside world: the disk, git, child processes and the operating system.

pub mod cache;
pub mod clone;
pub mod commit;
pub mod disk;
pub mod git;
pub mod gitignore;
pub mod os;
pub mod process;
pub mod signals;

pub use disk::Disk;
