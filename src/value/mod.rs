//! Values and their types, as the engines have them. It knows no syntax.

mod constraint;
mod convert;
mod display;
mod equality;
mod marks;
mod mismatch;
mod number;
mod search;
mod set;
mod types;
mod unify;
mod unknown;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock};

use smol_str::SmolStr;
use unicode_normalization::UnicodeNormalization;

pub use constraint::Constraint;
pub use convert::{blurred, convert};
pub use display::go_quoted;
pub use marks::Marks;
pub use mismatch::{Mismatch, can_convert};
pub use number::{Decimal, Number};
pub use search::Search;
pub use types::{ObjectType, Type};
pub use unify::unify;
pub use unknown::Cause;
use unknown::Unknown;

/// What one value weighs beside its text: about the bytes that it takes.
pub const NODE_WEIGHT: usize = 32;

/// Work on a value that is heavier than this is worth remembering.
pub const HEAVY: usize = 32 * NODE_WEIGHT;

/// Cheap to clone. What is asked of a whole value is worked out once, when it is built.
#[derive(Clone)]
pub struct Value {
    data: Data,
    marks: Marks,
}

#[derive(Clone)]
enum Data {
    Null(Type),
    Unknown(Arc<Unknown>),
    Bool(bool),
    Number(Number),
    String(SmolStr),
    Sequence(Arc<Container<Vec<Value>>>),
    Mapping(Arc<Container<BTreeMap<SmolStr, Value>>>),
}

struct Container<T> {
    items: T,
    /// That of a tuple or an object is worked out when it is first wanted.
    ty: OnceLock<Type>,
    summary: Summary,
    derived: OnceLock<Box<Derived>>,
}

/// What is kept of the work done on a large value, so that doing it again for each of its elements is not quadratic.
#[derive(Default)]
struct Derived {
    positions: OnceLock<search::Positions>,
    /// The latest: to which type, under which marks, and the result.
    conversions: Mutex<Vec<(Type, Marks, Value)>>,
}

#[derive(Clone, Copy, Default)]
struct Summary {
    /// Those of all the parts, but not the value's own.
    marks: Marks,
    cause: Option<Cause>,
    /// It holds an unknown with `any` in its type.
    is_untyped: bool,
    weight: usize,
    depth: usize,
}

impl Summary {
    fn of_leaf(bytes: usize) -> Self {
        Self { weight: NODE_WEIGHT + bytes, ..Self::default() }
    }

    fn of_type(ty: &Type) -> Self {
        let outline = ty.outline();
        Self { weight: outline.nodes.saturating_mul(NODE_WEIGHT), depth: outline.depth, ..Self::default() }
    }

    fn of_parts<'a>(parts: impl IntoIterator<Item = &'a Value>) -> Self {
        parts.into_iter().fold(Self::of_leaf(0), |whole, value| {
            let part = value.summary();
            Self {
                marks: whole.marks | value.marks | part.marks,
                cause: whole.cause.into_iter().chain(part.cause).reduce(Cause::merge),
                is_untyped: whole.is_untyped || part.is_untyped,
                weight: whole.weight.saturating_add(part.weight),
                depth: whole.depth.max(part.depth + 1),
            }
        })
    }

    fn of_mapping(items: &BTreeMap<SmolStr, Value>) -> Self {
        let summary = Self::of_parts(items.values());
        Self { weight: summary.weight.saturating_add(items.keys().map(SmolStr::len).sum()), ..summary }
    }
}

impl<T> Container<T> {
    fn new(items: T, ty: Option<Type>, mut summary: Summary) -> Arc<Self> {
        if let Some(ty) = ty.as_ref().filter(|_| summary.depth == 0) {
            summary = Summary::of_type(ty);
        }
        Arc::new(Self { items, ty: ty.map_or_else(OnceLock::new, OnceLock::from), summary, derived: OnceLock::new() })
    }
}

impl From<Data> for Value {
    fn from(data: Data) -> Self {
        Self { data, marks: Marks::NONE }
    }
}

/// In normal form C, as every string and key is.
pub fn normalized(text: SmolStr) -> SmolStr {
    if text.is_ascii() || unicode_normalization::is_nfc(&text) { text } else { text.nfc().collect() }
}

impl Value {
    pub fn string(text: impl Into<SmolStr>) -> Self {
        Data::String(normalized(text.into())).into()
    }

    pub fn bool(value: bool) -> Self {
        Data::Bool(value).into()
    }

    /// A number that would take many thousand digits to write is past the limits, and so unknown.
    pub fn number(number: impl Into<Number>) -> Self {
        let number = number.into();
        if number.is_extreme() { Self::unknown(Type::Number, Cause::LIMIT) } else { Data::Number(number).into() }
    }

    pub fn null(ty: Type) -> Self {
        Data::Null(ty).into()
    }

    pub fn tuple(items: Vec<Self>) -> Self {
        Self::sequence(None, items)
    }

    pub fn object(items: BTreeMap<SmolStr, Self>) -> Self {
        Self::mapping(None, items)
    }

    /// Each item is of type `element`, or is a null or an unknown of dynamic type.
    pub fn list(element: Type, mut items: Vec<Self>) -> Self {
        items.iter_mut().for_each(|item| item.adopt(&element));
        Self::sequence(Some(Type::list(element)), items)
    }

    /// Each item is of type `element`, or is a null or an unknown of dynamic type.
    pub fn map(element: Type, mut items: BTreeMap<SmolStr, Self>) -> Self {
        items.values_mut().for_each(|item| item.adopt(&element));
        Self::mapping(Some(Type::map(element)), items)
    }

    fn sequence(ty: Option<Type>, items: Vec<Self>) -> Self {
        let summary = Summary::of_parts(&items);
        Data::Sequence(Container::new(items, ty, summary)).into()
    }

    fn mapping(ty: Option<Type>, mut items: BTreeMap<SmolStr, Self>) -> Self {
        if !items.keys().all(|key| key.is_ascii()) {
            items = items.into_iter().map(|(key, value)| (normalized(key), value)).collect();
        }
        let summary = Summary::of_mapping(&items);
        Data::Mapping(Container::new(items, ty, summary)).into()
    }

    /// Gives a null or an unknown of dynamic type the type of the collection that it joins.
    fn adopt(&mut self, ty: &Type) {
        match &self.data {
            Data::Null(Type::Dynamic) => self.data = Data::Null(ty.clone()),
            Data::Unknown(unknown) if unknown.ty.is_dynamic() && !ty.is_dynamic() => {
                *self = self.replaced_by_unknown(ty.clone(), unknown.cause);
            }
            _ => {}
        }
    }

    /// The one type that these have, those of dynamic type aside. `None` if they cannot share a collection.
    pub fn common_type<'a>(items: impl IntoIterator<Item = &'a Self>) -> Option<Type> {
        let mut types = items.into_iter().map(Self::ty).filter(|ty| !ty.is_dynamic());
        let first = types.next().unwrap_or(Type::Dynamic);
        types.all(|ty| ty == first).then_some(first)
    }

    pub fn ty(&self) -> Type {
        match &self.data {
            Data::Null(ty) => ty.clone(),
            Data::Unknown(unknown) => unknown.ty.clone(),
            Data::Bool(_) => Type::Bool,
            Data::Number(_) => Type::Number,
            Data::String(_) => Type::String,
            Data::Sequence(tuple) => tuple.ty.get_or_init(|| Type::tuple(tuple.items.iter().map(Self::ty))).clone(),
            Data::Mapping(object) => {
                let attributes = object.items.iter().map(|(name, value)| (name.clone(), value.ty()));
                object.ty.get_or_init(|| Type::object(attributes)).clone()
            }
        }
    }

    /// The kind of value, with its article.
    pub fn noun(&self) -> &'static str {
        match self.as_partial() {
            _ if self.is_null() => "null",
            Some(_) => Type::object([]).noun(),
            None => self.ty().noun(),
        }
    }

    fn summary(&self) -> Summary {
        match &self.data {
            Data::Null(ty) => Summary::of_type(ty),
            Data::Unknown(unknown) => unknown.summary,
            Data::Bool(_) => Summary::of_leaf(0),
            Data::Number(number) => Summary::of_leaf(number.weight()),
            Data::String(text) => Summary::of_leaf(text.len()),
            Data::Sequence(sequence) => sequence.summary,
            Data::Mapping(mapping) => mapping.summary,
        }
    }

    fn derived(&self) -> Option<&Derived> {
        let derived = match &self.data {
            _ if self.weight() <= HEAVY => return None,
            Data::Sequence(sequence) => &sequence.derived,
            Data::Mapping(mapping) => &mapping.derived,
            _ => return None,
        };
        Some(derived.get_or_init(Box::default))
    }

    pub fn is_null(&self) -> bool {
        matches!(self.data, Data::Null(_))
    }

    /// It may still hold unknowns.
    pub fn is_known(&self) -> bool {
        !matches!(self.data, Data::Unknown(_))
    }

    pub fn is_wholly_known(&self) -> bool {
        self.cause().is_none()
    }

    /// Merged over all the unknowns inside.
    pub fn cause(&self) -> Option<Cause> {
        self.summary().cause
    }

    /// Whether the engine knows some part of it that we do not.
    pub fn is_known_better_by_engine(&self) -> bool {
        self.cause().is_some_and(Cause::is_known_to_engine) || self.has_open_type()
    }

    /// Whether an `any` in its type may stand for a type that the engine knows. Nothing that depends on that type,
    /// such as unifying it with another, can then be worked out.
    pub fn has_open_type(&self) -> bool {
        let summary = self.summary();
        summary.is_untyped
            && (summary.cause.is_some_and(Cause::is_known_to_engine) || self.deep_marks().contains(Marks::NO_SCHEMA))
    }

    /// The cause for a result that only this value's open type keeps us from knowing.
    pub fn open_cause(&self) -> Cause {
        self.cause().map_or(Cause::NOT_KNOWN, |cause| cause.merge(Cause::NOT_KNOWN))
    }

    /// Its text, and [`NODE_WEIGHT`] for each part, however much of it is shared.
    pub fn weight(&self) -> usize {
        self.summary().weight
    }

    pub fn depth(&self) -> usize {
        self.summary().depth
    }

    pub fn as_str(&self) -> Option<&str> {
        self.as_text().map(SmolStr::as_str)
    }

    /// The string in a form that is cheap to clone.
    pub fn as_text(&self) -> Option<&SmolStr> {
        match &self.data {
            Data::String(text) => Some(text),
            _ => None,
        }
    }

    pub fn as_bool(&self) -> Option<bool> {
        match self.data {
            Data::Bool(value) => Some(value),
            _ => None,
        }
    }

    pub fn as_number(&self) -> Option<&Number> {
        match &self.data {
            Data::Number(number) => Some(number),
            _ => None,
        }
    }

    /// The elements of a list, a tuple or a set. They do not carry the marks of the whole.
    pub fn as_sequence(&self) -> Option<&[Self]> {
        match &self.data {
            Data::Sequence(sequence) => Some(&sequence.items),
            _ => None,
        }
    }

    /// The elements of a map or an object. They do not carry the marks of the whole.
    pub fn as_mapping(&self) -> Option<&BTreeMap<SmolStr, Self>> {
        match &self.data {
            Data::Mapping(mapping) => Some(&mapping.items),
            _ => None,
        }
    }

    pub fn is_set(&self) -> bool {
        match &self.data {
            Data::Sequence(sequence) => matches!(sequence.ty.get(), Some(Type::Set(_))),
            Data::Mapping(_) => false,
            _ => matches!(self.ty(), Type::Set(_)),
        }
    }

    /// How many elements a known value has. The unknowns in a set may turn out equal, so its length is not known.
    pub fn known_length(&self) -> Option<usize> {
        let Some(items) = self.as_sequence() else { return self.as_mapping().map(BTreeMap::len) };
        (items.len() == 1 || self.is_wholly_known() || !self.is_set()).then_some(items.len())
    }

    /// Those on the value as a whole.
    pub fn marks(&self) -> Marks {
        self.marks
    }

    pub fn deep_marks(&self) -> Marks {
        self.marks | self.summary().marks
    }

    /// Its own marks and the provenance of its parts: what most operations pass on.
    pub fn outer_marks(&self) -> Marks {
        self.marks | self.deep_marks().provenance()
    }

    pub fn marked(self, marks: Marks) -> Self {
        Self { marks: self.marks | marks, ..self }
    }

    /// With these in place of its own marks.
    pub fn with_marks(self, marks: Marks) -> Self {
        Self { marks, ..self }
    }

    /// Without these flags on the value as a whole.
    pub fn unmarked(self, marks: Marks) -> Self {
        Self { marks: self.marks.without(marks), ..self }
    }

    /// Without these flags at any depth. Parts that lack them are shared.
    pub fn deeply_unmarked(&self, marks: Marks) -> Self {
        match self.summary().marks.intersects(marks) {
            true => self.map_parts(|part| part.deeply_unmarked(marks)).unmarked(marks),
            false => self.clone().unmarked(marks),
        }
    }

    /// With each direct part changed into another of the same type.
    pub fn map_parts(&self, mut change: impl FnMut(&Self) -> Self) -> Self {
        self.with_changed_parts(&mut change)
    }

    /// Not generic, so that it is compiled once.
    fn with_changed_parts(&self, change: &mut dyn FnMut(&Self) -> Self) -> Self {
        let mut changed = |items: &BTreeMap<SmolStr, Self>| -> BTreeMap<SmolStr, Self> {
            items.iter().map(|(key, item)| (key.clone(), change(item))).collect()
        };
        let result = match (&self.data, self.as_partial()) {
            (_, Some((attributes, cause))) => Self::partial(changed(attributes), cause),
            (Data::Mapping(mapping), _) => Self::mapping(mapping.ty.get().cloned(), changed(&mapping.items)),
            (Data::Sequence(sequence), _) => {
                let items = sequence.items.iter().map(change).collect();
                match sequence.ty.get() {
                    Some(Type::Set(element)) => Self::set(Type::clone(element), items),
                    ty => Self::sequence(ty.cloned(), items),
                }
            }
            _ => return self.clone(),
        };
        Self { marks: self.marks | result.marks, ..result }
    }
}
