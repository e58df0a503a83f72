//! YAML, read and written as Terraform does.

mod decode;
mod encode;
mod scalar;

use super::function::{Arguments, CallResult, Function, any, string};
use crate::value::{Type, Value};

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::new("yamldecode", [string("src")], Type::Dynamic, |args| {
            decode::decode(args.text(0))
                .map_err(|cause| args.invalid(0, "it is not valid YAML", cause))
        })
        .maybe_null()
        .about("The value that one YAML document holds."),
        Function::new(
            "yamlencode",
            [any("value").nullable().unknown()],
            Type::String,
            encode,
        )
        .maybe_null()
        .about("A value as block-style YAML."),
    ]
}

fn encode(args: &Arguments) -> CallResult {
    if !args[0].is_wholly_known() {
        return Ok(Value::unknown(Type::String));
    }
    Ok(encode::encode(&args[0])?.into())
}
