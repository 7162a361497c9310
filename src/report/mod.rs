//! One renderer a format. None quotes a line of a user's values.

pub mod human;
pub mod json;
