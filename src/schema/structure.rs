//! What one type of a provider takes and gives.

use smol_str::SmolStr;

/// A resource type, a data source, an ephemeral type, or the provider's own configuration.
#[derive(Debug, PartialEq, Eq)]
pub struct Structure {
    /// Always a [`Shape::Object`].
    pub shape: Shape,
    pub deprecated: bool,
}

impl Structure {
    pub fn members(&self) -> &Members {
        self.shape.members()
    }
}

/// The type of a value.
#[derive(Debug, PartialEq, Eq)]
pub enum Shape {
    /// Only the value itself can tell.
    Any,
    String,
    Number,
    Bool,
    List(Box<Shape>),
    Set(Box<Shape>),
    Map(Box<Shape>),
    /// The body of a block, or a plain object type.
    Object(Members),
    /// An object whose attributes each have a role. It is never written as a block.
    Nested(Members),
}

impl Shape {
    /// The members of the object inside all collections; none if there is no object.
    pub fn members(&self) -> &Members {
        static NONE: Members = Members(Vec::new());
        match self {
            Self::List(element) | Self::Set(element) | Self::Map(element) => element.members(),
            Self::Object(members) | Self::Nested(members) => members,
            Self::Any | Self::String | Self::Number | Self::Bool => &NONE,
        }
    }

    /// Whether the engines let an argument of this type be written as blocks.
    pub fn may_be_blocks(&self) -> bool {
        matches!(self, Self::List(element) | Self::Set(element) if matches!(**element, Self::Object(_)))
    }

    pub fn noun(&self) -> &'static str {
        match self {
            Self::Any => "a value",
            Self::String => "a string",
            Self::Number => "a number",
            Self::Bool => "a bool",
            Self::List(_) => "a list",
            Self::Set(_) => "a set",
            Self::Map(_) => "a map",
            Self::Object(_) | Self::Nested(_) => "an object",
        }
    }
}

/// Who gives a member its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Required,
    Optional,
    /// The provider chooses a value when the code does not.
    OptionalComputed,
    /// Only the provider.
    Computed,
    /// Part of a plain object type: a value must have it, but a block that stands for the value need not.
    Field,
    Block {
        min: usize,
        max: Option<usize>,
    },
}

#[derive(Debug, PartialEq, Eq)]
pub struct Member {
    pub name: SmolStr,
    pub role: Role,
    pub shape: Shape,
    pub deprecated: bool,
}

impl Member {
    pub fn is_block(&self) -> bool {
        matches!(self.role, Role::Block { .. })
    }
}

/// Attributes and nested blocks, in name order.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Members(Vec<Member>);

impl Members {
    pub fn new(mut members: Vec<Member>) -> Self {
        members.sort_by(|a, b| a.name.cmp(&b.name));
        Self(members)
    }

    pub fn get(&self, name: &str) -> Option<&Member> {
        self.0.binary_search_by(|member| member.name.as_str().cmp(name)).ok().map(|index| &self.0[index])
    }

    pub fn iter(&self) -> std::slice::Iter<'_, Member> {
        self.0.iter()
    }

    pub fn names(&self) -> impl Iterator<Item = &str> + Clone {
        self.iter().map(|member| member.name.as_str())
    }
}
