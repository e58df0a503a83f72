//! `metadata functions`

use planwalk_lang::eval::functions::{self, Function, Parameter};
use planwalk_lang::value::json::type_to_json;
use serde_json::{Map, Value as Json, json};

use crate::cli::term::{CommandResult, Exit, println};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Print the signature of every built-in function
    Functions {
        /// Print JSON, which is the only format
        #[arg(long, required = true)]
        json: bool,
    },
}

pub(crate) fn run(Command::Functions { .. }: Command) -> CommandResult {
    let names = |function: &'static Function| {
        [function.name.to_owned(), format!("core::{}", function.name)]
            .map(|name| (name, signature(function)))
    };
    let signatures: Map<_, _> = functions::all().flat_map(names).collect();
    println(json!({"format_version": "1.0", "function_signatures": signatures}));
    Ok(Exit::Success)
}

fn signature(function: &Function) -> Json {
    let mut signature = json!({"description": function.description, "return_type": type_to_json(&function.return_type)});
    if !function.parameters.is_empty() {
        signature["parameters"] = function.parameters.iter().map(parameter).collect();
    }
    if let Some(variadic) = &function.variadic {
        signature["variadic_parameter"] = parameter(variadic);
    }
    signature
}

fn parameter(parameter: &Parameter) -> Json {
    let mut entry = json!({"name": parameter.name, "type": type_to_json(&parameter.ty)});
    if parameter.allow_null {
        entry["is_nullable"] = true.into();
    }
    entry
}
