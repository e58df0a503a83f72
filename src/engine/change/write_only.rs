//! Write-only attributes go to the provider in the configuration, and are null everywhere else.

use planwalk_lang::schema::Block;
use planwalk_lang::value::{Value, ValueError};

/// The object with every write-only attribute null and unmarked. Other marks are kept.
pub(crate) fn null_write_only(schema: &Block, object: &Value) -> Value {
    if !schema.has_write_only() {
        return object.clone();
    }
    let Some(entries) = object.entries() else {
        return object.clone();
    };
    let mut entries = entries.clone();
    for (name, value) in &mut entries {
        if let Some(attribute) = schema
            .attributes
            .get(name)
            .filter(|attribute| attribute.write_only)
        {
            *value = Value::null(attribute.ty.clone());
        } else if let Some((nesting, child)) = schema
            .child(name)
            .filter(|(_, child)| child.has_write_only())
        {
            *value = nesting.map_objects(value, |element| null_write_only(child, element));
        }
    }
    object.with_entries(entries)
}

/// Checks an answer of any provider, legacy or not. Empty if all is well.
pub(crate) fn assert_write_only_null(schema: &Block, object: &Value) -> Vec<ValueError> {
    let problem = |path| ValueError {
        path,
        message: "is write-only, but was returned with a value".into(),
    };
    schema
        .write_only_paths(object)
        .into_iter()
        .map(problem)
        .collect()
}
