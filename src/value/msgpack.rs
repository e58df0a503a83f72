//! The plugin protocol's encoding of values.
use super::{Type, Value, ValueError};

/// Encodes a value that conforms to `ty`. Unknowns are kept and marks are ignored.
pub fn encode(_value: &Value, _ty: &Type) -> Result<Vec<u8>, ValueError> {
    todo!()
}

pub fn decode(_bytes: &[u8], _ty: &Type) -> Result<Value, ValueError> {
    todo!()
}
