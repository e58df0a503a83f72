//! The built-in provider's functions. Their arguments are unmarked.

use crate::eval;
use crate::syntax::{self, write};
use crate::value::{Type, Value};

/// A value as an expression.
pub fn encode_expr(value: &Value) -> Result<Value, String> {
    if !value.is_wholly_known() {
        return Ok(Value::unknown_not_null(Type::String));
    }
    Ok(write::expression(value).into())
}

/// An object as the text of a `.tfvars` file.
pub fn encode_tfvars(value: &Value) -> Result<Value, String> {
    if !value.is_wholly_known() {
        return Ok(Value::unknown_not_null(Type::String));
    }
    let entries = value
        .entries()
        .ok_or("it must be a map or an object, and not null")?;
    if !entries.keys().all(|name| syntax::is_identifier(name)) {
        return Err("each key must be a valid variable name".into());
    }
    Ok(write::attributes(entries).into())
}

/// The text of a `.tfvars` file as an object. An error does not quote the text, which may be secret.
pub fn decode_tfvars(text: &Value) -> Result<Value, String> {
    if text.is_unknown() {
        return Ok(Value::dynamic());
    }
    let text = text.as_str().ok_or("it must be a string, and not null")?;
    let explain = |errors: crate::diag::Diagnostics| {
        let places = errors.iter().map(|error| {
            let line = error.span.map_or(1, |span| span.start_position().line);
            format!("line {line}: {}", error.summary)
        });
        places.collect::<Vec<_>>().join("; ")
    };
    let body = syntax::parse_file("<tfvars>", text.as_bytes()).map_err(explain)?;
    if let Some(block) = body.blocks.first() {
        return Err(format!(
            "line {}: blocks are not allowed",
            block.span.start_position().line
        ));
    }
    let entries = body.attributes.iter().map(|attribute| {
        Ok((
            attribute.name.clone(),
            eval::constant(&attribute.value).map_err(explain)?,
        ))
    });
    entries.collect::<Result<Vec<_>, _>>().map(Value::object)
}
