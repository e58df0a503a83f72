//! Values and types as JSON. Marks are ignored, and an unknown is an error.
use super::{Type, Value, ValueError};

/// Compact JSON as a state stores it: where `ty` says `Dynamic`, `{"value": .., "type": ..}`.
pub fn encode(_value: &Value, _ty: &Type) -> Result<String, ValueError> {
    todo!()
}
/// Compact JSON with no type wrappers, byte for byte what `jsonencode` gives.
pub fn encode_plain(_value: &Value) -> Result<String, ValueError> {
    todo!()
}
/// The inverse of [`encode`]. Absent attributes are null, and unexpected ones are an error.
pub fn decode(_text: &str, _ty: &Type) -> Result<Value, ValueError> {
    todo!()
}
/// Reads any JSON as objects, tuples and primitives, as `jsondecode` does.
pub fn decode_implied(_text: &str) -> Result<Value, ValueError> {
    todo!()
}
/// A type as compact JSON, such as `["list","string"]`.
pub fn encode_type(_ty: &Type) -> String {
    todo!()
}
pub fn decode_type(_text: &str) -> Result<Type, ValueError> {
    todo!()
}
/// A type as a JSON tree.
pub fn type_to_json(_ty: &Type) -> serde_json::Value {
    todo!()
}
pub fn type_from_json(_json: &serde_json::Value) -> Result<Type, ValueError> {
    todo!()
}
/// A value as a JSON tree with no type wrappers. Unknowns and infinities become null.
pub fn to_json(_value: &Value) -> serde_json::Value {
    todo!()
}
