//! Type constraints, such as `list(object({ port = optional(number, 80) }))`.

use std::collections::{BTreeMap, BTreeSet};

use super::defaults::Defaults;
use crate::diag::{Diagnostic, Diagnostics, did_you_mean};
use crate::syntax::{Call, Expr};
use crate::system::with_stack;
use crate::value::{Name, Type, Value, ValueError, convert};

const KEYWORDS: [&str; 4] = ["string", "number", "bool", "any"];
const CONSTRUCTORS: [&str; 5] = ["list", "set", "map", "object", "tuple"];

/// A type constraint with the defaults of its `optional()` attributes.
#[derive(Clone, Debug)]
pub struct TypeConstraint {
    /// May hold optional attributes: use `ty.without_optional()` as the type of a value.
    pub ty: Type,
    defaults: Defaults,
}

impl From<Type> for TypeConstraint {
    fn from(ty: Type) -> Self {
        TypeConstraint {
            ty,
            defaults: Defaults::None,
        }
    }
}

impl TypeConstraint {
    /// Reads the `type` of a variable or output, where a bare `list` or `map` has elements of any type.
    pub fn parse(expr: &Expr) -> Result<TypeConstraint, Diagnostics> {
        match expr.as_keyword().as_deref() {
            Some("list") => Ok(Type::list(Type::Dynamic).into()),
            Some("map") => Ok(Type::map(Type::Dynamic).into()),
            _ => Reader::run(expr),
        }
    }

    /// Reads the type that `convert` is given.
    pub(super) fn parse_strictly(expr: &Expr) -> Result<TypeConstraint, Diagnostics> {
        Reader::run(expr)
    }

    /// Fills in the defaults, then converts.
    pub fn convert(&self, value: &Value) -> Result<Value, ValueError> {
        convert(&self.with_defaults(value), &self.ty)
    }

    /// Whether some attribute is optional, so that the type itself can add to a value.
    pub fn has_optional(&self) -> bool {
        self.ty.without_optional() != self.ty
    }

    pub(super) fn with_defaults(&self, value: &Value) -> Value {
        self.defaults.apply(value)
    }
}

struct Reader {
    diagnostics: Diagnostics,
}

impl Reader {
    fn run(expr: &Expr) -> Result<TypeConstraint, Diagnostics> {
        let mut reader = Reader {
            diagnostics: Diagnostics::new(),
        };
        let constraint = reader.constraint(expr);
        reader.diagnostics.into_result(constraint)
    }

    fn refuse(
        &mut self,
        expr: &Expr,
        detail: impl Into<String>,
        help: Option<String>,
    ) -> TypeConstraint {
        self.diagnostics.push(
            Diagnostic::error("Invalid type")
                .detail(detail)
                .maybe_help(help)
                .at(expr.span),
        );
        Type::Dynamic.into()
    }

    fn constraint(&mut self, expr: &Expr) -> TypeConstraint {
        match (expr.as_keyword().as_deref(), expr.as_call()) {
            (Some("string"), _) => Type::String.into(),
            (Some("number"), _) => Type::Number.into(),
            (Some("bool"), _) => Type::Bool.into(),
            (Some("any"), _) => Type::Dynamic.into(),
            (Some(name), _) if CONSTRUCTORS.contains(&name) => {
                self.refuse(expr, needs_argument(name), None)
            }
            (Some(name), _) => self.refuse(
                expr,
                format!("{name:?} is not a type."),
                did_you_mean(name, KEYWORDS),
            ),
            (None, Some(call)) => with_stack(|| self.constructor(expr, &call)),
            (None, None) => {
                let help = expr
                    .as_literal_string()
                    .map(|_| "Write the type without quotes.".into());
                self.refuse(
                    expr,
                    "A type is a keyword such as string, or a constructor such as list(string).",
                    help,
                )
            }
        }
    }

    fn constructor(&mut self, expr: &Expr, call: &Call) -> TypeConstraint {
        let collection = match (&*call.name, &call.arguments[..]) {
            ("list", [_]) => Type::list,
            ("set", [_]) => Type::set,
            ("map", [_]) => Type::map,
            ("tuple", [elements]) => return self.tuple(elements),
            ("object", [attributes]) => return self.object(attributes),
            ("optional", _) => {
                return self.refuse(
                    expr,
                    "Only an attribute of an object type can be optional.",
                    None,
                );
            }
            (name, _) if CONSTRUCTORS.contains(&name) => {
                return self.refuse(expr, needs_argument(name), None);
            }
            (name, _) if KEYWORDS.contains(&name) => {
                return self.refuse(expr, format!("The type {name} takes no argument."), None);
            }
            (name, _) => {
                return self.refuse(
                    expr,
                    format!("{name:?} is not a type constructor."),
                    did_you_mean(name, CONSTRUCTORS),
                );
            }
        };
        let element = self.constraint(&call.arguments[0]);
        TypeConstraint {
            ty: collection(element.ty),
            defaults: Defaults::of_elements(element.defaults),
        }
    }

    fn tuple(&mut self, elements: &Expr) -> TypeConstraint {
        let Some(elements) = elements.as_list() else {
            return self.refuse(elements, needs_argument("tuple"), None);
        };
        let elements = elements.iter().map(|element| self.constraint(element));
        let (types, defaults): (Vec<_>, Vec<_>) = elements
            .map(|element| (element.ty, element.defaults))
            .unzip();
        TypeConstraint {
            ty: Type::tuple(types),
            defaults: Defaults::of_positions(defaults),
        }
    }

    fn object(&mut self, attributes: &Expr) -> TypeConstraint {
        let Some(items) = attributes.as_object() else {
            return self.refuse(attributes, needs_argument("object"), None);
        };
        let mut types = BTreeMap::<Name, Type>::new();
        let mut optional = BTreeSet::new();
        let mut values = BTreeMap::new();
        let mut inner = BTreeMap::new();
        for item in items {
            let (Some(name), true) = (item.key.as_literal_string().map(Name::from), item.bare_key)
            else {
                self.refuse(
                    &item.key,
                    "An attribute of an object type needs a plain name, without quotes.",
                    None,
                );
                continue;
            };
            let attribute = match item
                .value
                .as_call()
                .filter(|call| &*call.name == "optional")
            {
                Some(call) => {
                    let (attribute, default) = self.optional(&item.value, &call);
                    optional.insert(name.clone());
                    values.extend(default.map(|default| (name.clone(), default)));
                    attribute
                }
                None => self.constraint(&item.value),
            };
            if types.insert(name.clone(), attribute.ty).is_some() {
                self.refuse(
                    &item.key,
                    format!("The attribute {name:?} is declared twice."),
                    None,
                );
            }
            inner.insert(name, attribute.defaults);
        }
        TypeConstraint {
            ty: Type::object_with_optional(types, optional),
            defaults: Defaults::of_attributes(values, inner),
        }
    }

    fn optional(&mut self, expr: &Expr, call: &Call) -> (TypeConstraint, Option<Value>) {
        match &call.arguments[..] {
            [ty] => (self.constraint(ty), None),
            [ty, default] => {
                let attribute = self.constraint(ty);
                let converted =
                    self.diagnostics
                        .record(super::constant(default))
                        .and_then(|value| {
                            self.diagnostics
                                .record(convert(&value, &attribute.ty).map_err(|error| {
                                    Diagnostic::error("Invalid default")
                                    .detail(format!(
                                        "The default does not fit the attribute's type: {error}."
                                    ))
                                    .at(default.span)
                                }))
                        });
                (attribute, converted.ok())
            }
            _ => (
                self.refuse(
                    expr,
                    "optional takes a type and, if wanted, a default.",
                    None,
                ),
                None,
            ),
        }
    }
}

fn needs_argument(constructor: &str) -> String {
    let example = match constructor {
        "object" => "{ name = string }",
        "tuple" => "[string, number]",
        _ => "string",
    };
    format!("The type {constructor} takes one argument, as in {constructor}({example}).")
}
