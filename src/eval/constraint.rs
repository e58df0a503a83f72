use crate::diag::Diagnostics;
use crate::syntax::Expr;
use crate::value::{Type, Value, ValueError};

/// A type constraint with the defaults of its `optional()` attributes.
#[derive(Clone, Debug)]
pub struct TypeConstraint {
    /// May hold optional attributes: use `ty.without_optional()` as the type of a value.
    pub ty: Type,
}

impl TypeConstraint {
    pub fn parse(_expr: &Expr) -> Result<TypeConstraint, Diagnostics> {
        todo!()
    }

    /// Fills in the defaults, then converts.
    pub fn convert(&self, _value: &Value) -> Result<Value, ValueError> {
        todo!()
    }
}
