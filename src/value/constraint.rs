//! Fitting a value to a type constraint: the defaults of optional attributes, then conversion.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use smol_str::SmolStr;

use super::{Mismatch, Type, Value, convert, unify};

#[derive(Debug)]
pub struct Constraint {
    ty: Type,
    /// In the order of [`Type::parts`]. Empty if there is no default anywhere inside.
    parts: Vec<Self>,
    /// That of an optional attribute, with the defaults inside it filled in.
    default: Option<Value>,
    plain: OnceLock<Type>,
}

impl Constraint {
    pub fn new(ty: Type, mut parts: Vec<Self>) -> Self {
        if parts.iter().all(|part| part.default.is_none() && part.parts.is_empty()) {
            parts.clear();
        }
        Self { ty, parts, default: None, plain: OnceLock::new() }
    }

    /// For an optional attribute.
    pub fn with_default(self, value: &Value) -> Result<Self, Mismatch> {
        Ok(Self { default: Some(self.with_defaults(&self.convert(value)?)), ..self })
    }

    /// The type of what fits it.
    pub fn ty(&self) -> Type {
        self.plain.get_or_init(|| self.ty.without_optional()).clone()
    }

    pub fn apply(&self, value: &Value) -> Result<Value, Mismatch> {
        self.convert(&self.with_defaults(value))
    }

    pub fn convert(&self, value: &Value) -> Result<Value, Mismatch> {
        convert(value, &self.ty)
    }

    /// What does not have the shape of the type is left for conversion to refuse.
    pub fn with_defaults(&self, value: &Value) -> Value {
        if self.parts.is_empty() || (value.known_length() == Some(0) && !matches!(self.ty, Type::Object(_))) {
            return value.clone();
        }
        let filled = match (value.as_sequence(), value.as_mapping()) {
            (Some(items), _) if self.ty.is_sequence() => self.sequence(&value.ty(), items),
            (_, Some(items)) if self.ty.is_mapping() => self.mapping(&value.ty(), items),
            _ => return value.clone(),
        };
        filled.marked(value.marks())
    }

    fn sequence(&self, from: &Type, items: &[Value]) -> Value {
        let part = |index: usize| self.parts.get(if self.ty.element().is_some() { 0 } else { index });
        let filled = |(index, item): (usize, &Value)| part(index).map_or(item.clone(), |part| part.with_defaults(item));
        let items: Vec<Value> = items.iter().enumerate().map(filled).collect();
        match (from, from.element().and_then(|_| unified(&items))) {
            (Type::Set(_), Some((element, items))) => Value::set(element, items),
            (_, Some((element, items))) => Value::list(element, items),
            (_, None) => Value::tuple(items),
        }
    }

    fn mapping(&self, from: &Type, items: &BTreeMap<SmolStr, Value>) -> Value {
        let mut items = items.clone();
        match &self.ty {
            Type::Object(object) => {
                for (name, part) in object.attributes.keys().zip(&self.parts) {
                    let attribute = part.attribute(items.get(name));
                    items.extend(attribute.map(|attribute| (name.clone(), attribute)));
                }
            }
            _ => items.values_mut().for_each(|item| *item = self.parts[0].with_defaults(item)),
        }
        match from.element().and_then(|_| unified(&items.values().cloned().collect::<Vec<_>>())) {
            Some((element, values)) => Value::map(element, items.into_keys().zip(values).collect()),
            None => Value::object(items),
        }
    }

    fn attribute(&self, given: Option<&Value>) -> Option<Value> {
        let (Some(given), Some(default)) = (given, &self.default) else {
            return given.map(|given| self.with_defaults(given)).or_else(|| self.default.clone());
        };
        if given.is_null() {
            return Some(default.clone().marked(given.marks().control()));
        }
        let value = match given.cause().filter(|cause| cause.is_known_to_engine() && !given.is_never_null()) {
            // If it turns out null, the default takes its place, whatever else we know of it.
            Some(cause) if given.ty() == default.ty() => given.replaced_by_unknown(given.ty(), cause),
            Some(cause) => given.replaced_by_unknown(Type::Dynamic, cause),
            None => self.with_defaults(given),
        };
        Some(if default.is_null() { value } else { value.not_null() })
    }
}

/// The items in one type, if they have one.
fn unified(items: &[Value]) -> Option<(Type, Vec<Value>)> {
    let types: Vec<Type> = items.iter().map(Value::ty).collect();
    if items.iter().any(Value::has_open_type) && types.windows(2).any(|pair| pair[0] != pair[1]) {
        return None;
    }
    let ty = unify(&types)?;
    let items: Vec<Value> = items.iter().map(|item| convert(item, &ty).ok()).collect::<Option<_>>()?;
    Some((Value::common_type(&items)?, items))
}
