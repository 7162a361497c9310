//! What a project holds: its library, its recipes and a user's values.

pub mod committed;
pub mod layout;
pub mod library;
pub mod pins;
pub mod recipe;
pub mod values;
