//! OpenTofu or Terraform as a child process: finding it, running it safely, and reading what it prints.

mod binary;
pub mod process;
pub mod signals;

pub use binary::Binary;
