//! Values, as far as they can be known without running anything.

use std::collections::BTreeMap;
use std::sync::Arc;

use smol_str::SmolStr;

/// What went into a value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Marks {
    /// `path.module`.
    pub module_path: bool,
    /// A variable, which `validate` does not look at.
    pub variable: bool,
    /// A user's values or a sensitive variable, which no report may show.
    pub private: bool,
}

impl Marks {
    pub const NONE: Self = Self { module_path: false, variable: false, private: false };
    pub const MODULE_PATH: Self = Self { module_path: true, ..Self::NONE };
    pub const VARIABLE: Self = Self { variable: true, ..Self::NONE };
    pub const PRIVATE: Self = Self { private: true, ..Self::NONE };
}

impl std::ops::BitOr for Marks {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self {
            module_path: self.module_path || other.module_path,
            variable: self.variable || other.variable,
            private: self.private || other.private,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub enum Data {
    #[default]
    Unknown,
    Null,
    Bool(bool),
    Number(f64),
    String(SmolStr),
    List(Arc<[Value]>),
    Map(Arc<BTreeMap<SmolStr, Value>>),
}

#[derive(Clone, Debug, Default)]
pub struct Value {
    pub data: Data,
    pub marks: Marks,
}

impl From<Data> for Value {
    fn from(data: Data) -> Self {
        Self { data, marks: Marks::NONE }
    }
}

impl Value {
    pub const UNKNOWN: Self = Self { data: Data::Unknown, marks: Marks::NONE };

    pub fn string(text: impl Into<SmolStr>) -> Self {
        Data::String(text.into()).into()
    }

    pub fn marked(self, marks: Marks) -> Self {
        Self { marks: self.marks | marks, ..self }
    }

    /// The value converted to a string, as a template would.
    pub fn text(&self) -> Option<SmolStr> {
        match &self.data {
            Data::String(text) => Some(text.clone()),
            Data::Number(number) => Some(number.to_string().into()),
            Data::Bool(value) => Some(value.to_string().into()),
            _ => None,
        }
    }

    pub fn boolean(&self) -> Option<bool> {
        match &self.data {
            Data::Bool(value) => Some(*value),
            Data::String(text) if text == "1" || text == "0" => Some(text == "1"),
            Data::String(text) => text.parse().ok(),
            _ => None,
        }
    }

    pub fn number(&self) -> Option<f64> {
        match &self.data {
            Data::Number(number) => Some(*number),
            Data::String(text) => text.parse().ok(),
            _ => None,
        }
    }

    pub fn map(&self) -> Option<&BTreeMap<SmolStr, Value>> {
        match &self.data {
            Data::Map(map) => Some(map),
            _ => None,
        }
    }

    pub fn list(&self) -> Option<&[Value]> {
        match &self.data {
            Data::List(items) => Some(items),
            _ => None,
        }
    }

    /// Whether a collection has elements.
    pub fn has_elements(&self) -> Option<bool> {
        self.list().map(|items| !items.is_empty()).or_else(|| self.map().map(|map| !map.is_empty()))
    }

    /// What sort of value this is, in words that give nothing of it away.
    pub fn sort(&self) -> &'static str {
        match self.data {
            Data::Unknown => "an unknown value",
            Data::Null => "null",
            Data::Bool(_) => "a bool",
            Data::Number(_) => "a number",
            Data::String(_) => "a string",
            Data::List(_) => "a list",
            Data::Map(_) => "an object",
        }
    }
}
