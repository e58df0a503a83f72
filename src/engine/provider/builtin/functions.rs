//! The `provider::terraform::` functions.

use std::collections::BTreeMap;

use crate::provider::FunctionError;
use planwalk_lang::eval::tfvars;
use planwalk_lang::schema::{FunctionParameter, FunctionSignature};
use planwalk_lang::value::{Type, Value};

pub(super) fn signatures() -> BTreeMap<String, FunctionSignature> {
    let function = |name: &str, parameter: &str, ty, return_type, summary: &str| {
        let parameter = FunctionParameter {
            name: parameter.into(),
            ty,
            allow_null: false,
            allow_unknown: false,
            description: String::new(),
        };
        let signature = FunctionSignature {
            parameters: vec![parameter],
            variadic: None,
            return_type,
            summary: summary.into(),
            description: String::new(),
            deprecation_message: String::new(),
        };
        (name.to_owned(), signature)
    };
    BTreeMap::from([
        function(
            "decode_tfvars",
            "src",
            Type::String,
            Type::Dynamic,
            "Reads the text of a variables file as an object",
        ),
        function(
            "encode_expr",
            "value",
            Type::Dynamic,
            Type::String,
            "Writes a value as an expression",
        ),
        function(
            "encode_tfvars",
            "value",
            Type::Dynamic,
            Type::String,
            "Writes an object as the text of a variables file",
        ),
    ])
}

pub(super) fn call(name: &str, arguments: &[Value]) -> Result<Value, FunctionError> {
    let result = match (name, arguments) {
        ("decode_tfvars", [text]) => tfvars::decode_tfvars(text),
        ("encode_expr", [value]) => tfvars::encode_expr(value),
        ("encode_tfvars", [value]) => tfvars::encode_tfvars(value),
        _ => {
            return Err(FunctionError {
                message: "the provider has no such function".into(),
                argument: None,
            });
        }
    };
    result.map_err(|message| FunctionError {
        message,
        argument: Some(0),
    })
}
