use super::{Type, Value, ValueError};

/// Converts a value to a type constraint by the language's rules, keeping its marks.
pub fn convert(_value: &Value, _target: &Type) -> Result<Value, ValueError> {
    todo!()
}

/// Whether some value of type `from` converts to `to`.
pub fn can_convert(_from: &Type, _to: &Type) -> bool {
    todo!()
}
