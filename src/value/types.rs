//! The types of values, as cty has them.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use smol_str::SmolStr;

#[derive(Clone, Debug, Eq)]
pub enum Type {
    /// `any` in a constraint; in a value, a type that is not yet known.
    Dynamic,
    String,
    Number,
    Bool,
    List(Arc<Type>),
    Set(Arc<Type>),
    Map(Arc<Type>),
    Tuple(Arc<[Type]>),
    Object(Arc<ObjectType>),
}

#[derive(Debug, PartialEq, Eq)]
pub struct ObjectType {
    outline: Outline,
    pub attributes: BTreeMap<SmolStr, Type>,
    /// Only a constraint has these, never the type of a value.
    pub optional: BTreeSet<SmolStr>,
}

/// What a walk over a whole type finds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Outline {
    pub nodes: usize,
    pub depth: usize,
    pub has_dynamic: bool,
    has_optional: bool,
}

impl Outline {
    fn around<'a>(parts: impl IntoIterator<Item = &'a Type>) -> Self {
        parts.into_iter().map(Type::outline).fold(Self { nodes: 1, ..Self::default() }, |whole, part| Self {
            nodes: whole.nodes.saturating_add(part.nodes),
            depth: whole.depth.max(part.depth + 1),
            has_dynamic: whole.has_dynamic || part.has_dynamic,
            has_optional: whole.has_optional || part.has_optional,
        })
    }
}

impl Type {
    pub fn list(element: Self) -> Self {
        Self::List(Arc::new(element))
    }

    pub fn set(element: Self) -> Self {
        Self::Set(Arc::new(element))
    }

    pub fn map(element: Self) -> Self {
        Self::Map(Arc::new(element))
    }

    pub fn tuple(elements: impl IntoIterator<Item = Self>) -> Self {
        Self::Tuple(elements.into_iter().collect())
    }

    pub fn object(attributes: impl IntoIterator<Item = (SmolStr, Self)>) -> Self {
        Self::object_with_optional(attributes, BTreeSet::new())
    }

    pub fn object_with_optional(
        attributes: impl IntoIterator<Item = (SmolStr, Self)>,
        optional: BTreeSet<SmolStr>,
    ) -> Self {
        Self::from_attributes(attributes.into_iter().collect(), optional)
    }

    /// Not generic, since each kind of iterator that is collected into a map compiles a sort of its own.
    fn from_attributes(attributes: Vec<(SmolStr, Self)>, optional: BTreeSet<SmolStr>) -> Self {
        let attributes = BTreeMap::from_iter(attributes);
        let mut outline = Outline::around(attributes.values());
        outline.has_optional |= !optional.is_empty();
        Self::Object(Arc::new(ObjectType { outline, attributes, optional }))
    }

    pub(super) fn outline(&self) -> Outline {
        match self {
            Self::List(element) | Self::Set(element) | Self::Map(element) => Outline::around([&**element]),
            Self::Tuple(elements) => Outline::around(elements.iter()),
            Self::Object(object) => object.outline,
            _ => Outline { nodes: 1, has_dynamic: self.is_dynamic(), ..Outline::default() },
        }
    }

    pub fn is_dynamic(&self) -> bool {
        matches!(self, Self::Dynamic)
    }

    pub fn has_dynamic(&self) -> bool {
        self.outline().has_dynamic
    }

    pub fn is_primitive(&self) -> bool {
        matches!(self, Self::String | Self::Number | Self::Bool)
    }

    /// A list, a set or a tuple.
    pub fn is_sequence(&self) -> bool {
        matches!(self, Self::List(_) | Self::Set(_) | Self::Tuple(_))
    }

    /// A map or an object.
    pub fn is_mapping(&self) -> bool {
        matches!(self, Self::Map(_) | Self::Object(_))
    }

    /// The type of the elements of a list, a set or a map.
    pub fn element(&self) -> Option<&Self> {
        match self {
            Self::List(element) | Self::Set(element) | Self::Map(element) => Some(element),
            _ => None,
        }
    }

    /// The types directly inside this one.
    pub fn parts(&self) -> Vec<Self> {
        match self {
            Self::Tuple(elements) => elements.to_vec(),
            Self::Object(object) => object.attributes.values().cloned().collect(),
            _ => self.element().into_iter().cloned().collect(),
        }
    }

    /// The same kind of type around other parts. No attribute of the result is optional.
    pub fn map_parts(&self, mut change: impl FnMut(&Self) -> Self) -> Self {
        match self {
            Self::List(element) => Self::list(change(element)),
            Self::Set(element) => Self::set(change(element)),
            Self::Map(element) => Self::map(change(element)),
            Self::Tuple(elements) => Self::tuple(elements.iter().map(change)),
            Self::Object(object) => Self::object(object.attributes.iter().map(|(name, ty)| (name.clone(), change(ty)))),
            _ => self.clone(),
        }
    }

    pub fn without_optional(&self) -> Self {
        if self.outline().has_optional { self.map_parts(Self::without_optional) } else { self.clone() }
    }

    /// Whether this is `pattern` with some type in the place of each `any`.
    pub fn conforms_to(&self, pattern: &Self) -> bool {
        pattern.is_dynamic() || self.pairs_with(pattern, Self::conforms_to)
    }

    /// Whether the two could be one type, once each `any` in either is settled.
    pub fn may_equal(&self, other: &Self) -> bool {
        self.is_dynamic() || other.is_dynamic() || self.pairs_with(other, Self::may_equal)
    }

    /// Whether the two are equal but for which attributes are optional.
    pub(super) fn has_shape_of(&self, other: &Self) -> bool {
        self.pairs_with(other, Self::has_shape_of)
    }

    /// Whether the two are of one kind, with parts that are pairwise `related`. Every type is related to itself.
    fn pairs_with(&self, other: &Self, related: fn(&Self, &Self) -> bool) -> bool {
        match (self, other) {
            (Self::List(a), Self::List(b)) | (Self::Set(a), Self::Set(b)) | (Self::Map(a), Self::Map(b)) => {
                Arc::ptr_eq(a, b) || related(a, b)
            }
            (Self::Tuple(a), Self::Tuple(b)) => {
                Arc::ptr_eq(a, b) || (a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| related(a, b)))
            }
            (Self::Object(a), Self::Object(b)) => {
                let mut pairs = a.attributes.iter().zip(&b.attributes);
                Arc::ptr_eq(a, b)
                    || (a.attributes.len() == b.attributes.len() && pairs.all(|(a, b)| a.0 == b.0 && related(a.1, b.1)))
            }
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }

    /// The kind of type, with its article.
    pub fn noun(&self) -> &'static str {
        match self {
            Self::Dynamic => "a value of any type",
            Self::String => "a string",
            Self::Number => "a number",
            Self::Bool => "a bool",
            Self::List(_) => "a list",
            Self::Set(_) => "a set",
            Self::Map(_) => "a map",
            Self::Tuple(_) => "a tuple",
            Self::Object(_) => "an object",
        }
    }
}

impl PartialEq for Type {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Object(a), Self::Object(b)) => Arc::ptr_eq(a, b) || a == b,
            _ => self.pairs_with(other, Self::eq),
        }
    }
}

impl Hash for Type {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::mem::discriminant(self).hash(state);
        match self {
            Self::Tuple(elements) => elements.hash(state),
            Self::Object(object) => object.attributes.hash(state),
            _ => self.element().hash(state),
        }
    }
}

/// As a type constraint is written.
impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let comma = |index| if index == 0 { "" } else { ", " };
        match self {
            Self::Dynamic => f.write_str("any"),
            Self::String => f.write_str("string"),
            Self::Number => f.write_str("number"),
            Self::Bool => f.write_str("bool"),
            Self::List(element) => write!(f, "list({element})"),
            Self::Set(element) => write!(f, "set({element})"),
            Self::Map(element) => write!(f, "map({element})"),
            Self::Tuple(elements) => {
                f.write_str("tuple([")?;
                elements.iter().enumerate().try_for_each(|(index, ty)| write!(f, "{}{ty}", comma(index)))?;
                f.write_str("])")
            }
            Self::Object(object) if object.attributes.is_empty() => f.write_str("object({})"),
            Self::Object(object) => {
                f.write_str("object({ ")?;
                for (index, (name, ty)) in object.attributes.iter().enumerate() {
                    match object.optional.contains(name) {
                        true => write!(f, "{}{name} = optional({ty})", comma(index))?,
                        false => write!(f, "{}{name} = {ty}", comma(index))?,
                    }
                }
                f.write_str(" })")
            }
        }
    }
}
