//! Type constraints, as a variable's `type` and `convert()` take them.

use std::collections::{BTreeMap, BTreeSet};

use smol_str::SmolStr;

use crate::base::source::Span;
use crate::base::{Engine, spelling};
use crate::syntax::{Expr, ExprKind};
use crate::value::Type;

pub const WORDS: [&str; 9] = ["any", "bool", "list", "map", "number", "object", "set", "string", "tuple"];

#[derive(Debug)]
pub struct TypeConstraint<'a> {
    pub ty: Type,
    /// In the order of [`Type::parts`].
    pub parts: Vec<Self>,
    /// That of an optional attribute, not yet evaluated.
    pub default: Option<&'a Expr>,
}

/// A type constraint that the engines refuse.
#[derive(Clone, Debug)]
pub struct InvalidType {
    pub span: Span,
    pub message: String,
    pub help: Option<String>,
}

impl InvalidType {
    pub fn new(expr: &Expr, message: impl Into<String>) -> Self {
        Self { span: expr.span, message: message.into(), help: None }
    }

    fn help(self, help: impl Into<Option<String>>) -> Self {
        Self { help: help.into(), ..self }
    }
}

impl<'a> TypeConstraint<'a> {
    pub fn any() -> Self {
        Self::of(Type::Dynamic, Vec::new())
    }

    fn of(ty: Type, parts: Vec<Self>) -> Self {
        Self { ty, parts, default: None }
    }

    fn collection(kind: fn(Type) -> Type, element: Self) -> Self {
        Self::of(kind(element.ty.clone()), vec![element])
    }

    /// The `type` of a variable, which may also be a bare `list` or `map`.
    pub fn parse(expr: &'a Expr, engine: Engine) -> Result<Self, InvalidType> {
        match (expr.as_keyword(), expr.as_str(), engine) {
            (Some("string"), _, Engine::Legacy) => Ok(Self::of(Type::String, Vec::new())),
            (_, Some(quoted), Engine::Either | Engine::OpenTofu | Engine::Terraform) => {
                let help = format!("write `{quoted}`; only Terraform 0.11 quotes types");
                Err(InvalidType::new(expr, "a type takes no quotes").help(help))
            }
            (Some("list"), ..) => Ok(Self::collection(Type::list, Self::any())),
            (Some("map"), ..) => Ok(Self::collection(Type::map, Self::any())),
            (.., Engine::Legacy) => {
                Err(InvalidType::new(expr, "Terraform 0.11 has only the types \"string\", \"list\" and \"map\""))
            }
            _ => Self::parse_strictly(expr),
        }
    }

    /// A type anywhere else.
    pub fn parse_strictly(expr: &'a Expr) -> Result<Self, InvalidType> {
        let invalid = |message: &str| InvalidType::new(expr, message);
        let (word, arguments) = match &expr.kind {
            ExprKind::Path(word, steps) if steps.is_empty() => (word.as_str(), None),
            ExprKind::Call(call) => (&*call.name, Some(&call.arguments[..])),
            ExprKind::Parentheses(inner) => return Self::parse_strictly(inner),
            _ => return Err(invalid("expected a type, such as `string` or `list(number)`")),
        };
        let plain = |ty| Ok(Self::of(ty, Vec::new()));
        match (word, arguments) {
            ("any", None) => plain(Type::Dynamic),
            ("string", None) => plain(Type::String),
            ("number", None) => plain(Type::Number),
            ("bool", None) => plain(Type::Bool),
            ("list", Some([element])) => Ok(Self::collection(Type::list, Self::parse_strictly(element)?)),
            ("set", Some([element])) => Ok(Self::collection(Type::set, Self::parse_strictly(element)?)),
            ("map", Some([element])) => Ok(Self::collection(Type::map, Self::parse_strictly(element)?)),
            ("tuple", Some([Expr { kind: ExprKind::Tuple(items), .. }])) => {
                let parts: Vec<Self> = items.iter().map(Self::parse_strictly).collect::<Result<_, _>>()?;
                Ok(Self::of(Type::tuple(parts.iter().map(|part| part.ty.clone())), parts))
            }
            ("object", Some([Expr { kind: ExprKind::Object(items), .. }])) => Self::object(items),
            ("optional", _) => Err(invalid("`optional` is only for the attributes of an object type")),
            ("any" | "string" | "number" | "bool", _) => Err(invalid(&format!("`{word}` takes no argument"))),
            ("list" | "set" | "map", _) => Err(invalid(&format!("`{word}` takes one type, as in `{word}(string)`"))),
            ("tuple", _) => Err(invalid("`tuple` takes a list of types")),
            ("object", _) => Err(invalid("`object` takes attributes and their types, in braces")),
            ("int" | "integer" | "float", _) => {
                Err(invalid(&format!("`{word}` is not a type")).help("write `number`".to_owned()))
            }
            _ => Err(invalid(&format!("`{word}` is not a type")).help(spelling::hint(word, WORDS))),
        }
    }

    fn object(items: &'a [(Expr, Expr)]) -> Result<Self, InvalidType> {
        let (mut attributes, mut optional) = (BTreeMap::new(), BTreeSet::new());
        for (key, value) in items {
            // A quoted name is longer in the text than it is.
            let Some(name) = key.as_str().filter(|name| name.len() >= key.span.range().len()).map(SmolStr::new) else {
                return Err(InvalidType::new(key, "an attribute's name must be a bare word"));
            };
            let attribute = match &value.kind {
                ExprKind::Call(call) if call.name.text == "optional" => {
                    let ([ty] | [ty, _]) = &call.arguments[..] else {
                        return Err(InvalidType::new(value, "`optional` takes a type and perhaps a default"));
                    };
                    optional.insert(name.clone());
                    Self { default: call.arguments.get(1), ..Self::parse_strictly(ty)? }
                }
                _ => Self::parse_strictly(value)?,
            };
            attributes.insert(name, attribute);
        }
        let types = attributes.iter().map(|(name, attribute)| (name.clone(), attribute.ty.clone()));
        Ok(Self::of(Type::object_with_optional(types, optional), attributes.into_values().collect()))
    }
}
