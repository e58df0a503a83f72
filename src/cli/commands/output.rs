//! `output`

use std::collections::BTreeMap;
use std::path::PathBuf;

use planwalk_lang::diag::{Diagnostic, did_you_mean};
use planwalk_lang::state::Output;
use planwalk_lang::value::{self, Type, Value, json};
use serde_json::json;

use crate::cli::flags::VariableFlags;
use crate::cli::project::Project;
use crate::cli::shared::state_access;
use crate::cli::term::{CommandResult, Exit, Terminal, print, print_json, println};
use crate::report::{self, value_text};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Print this output alone, even if it is sensitive
    name: Option<String>,
    /// Print JSON, sensitive values included
    #[arg(long)]
    json: bool,
    /// Print one string, number or bool exactly as it is, with no line break added
    #[arg(long, conflicts_with = "json", requires = "name")]
    raw: bool,
    /// Print sensitive values in clear
    #[arg(long)]
    show_sensitive: bool,
    /// Read this state file in place of the backend's
    #[arg(long, value_name = "PATH")]
    state: Option<PathBuf>,
    // No module is loaded here, but pipelines give the same -var flags to every command.
    #[command(flatten)]
    _variables: VariableFlags,
}

pub(crate) fn run(arguments: Arguments, terminal: &Terminal, project: &Project) -> CommandResult {
    let session = state_access::read(terminal, project, arguments.state)?;
    let outputs = &session.state().outputs;
    if outputs.is_empty() && !arguments.json {
        let warning = Diagnostic::warning("No outputs found")
            .detail(format!("{} holds no outputs.", session.location()));
        terminal.report(&[warning.help("An `output` block gets its value at the next apply.")]);
        return Ok(Exit::Success);
    }
    match &arguments.name {
        None if arguments.json => print_json(&document(outputs)),
        None => print(listing(outputs, arguments.show_sensitive)),
        Some(name) => {
            let value = &outputs
                .get(name)
                .ok_or_else(|| not_found(name, outputs))?
                .value
                .unmark_deep()
                .0;
            if arguments.raw {
                print(raw_text(name, value)?);
            } else if arguments.json {
                println(json::to_json(value));
            } else {
                println(value_text::render(value));
            }
        }
    }
    Ok(Exit::Success)
}

fn not_found(name: &str, outputs: &BTreeMap<String, Output>) -> Diagnostic {
    Diagnostic::error(format!("Output {name:?} not found"))
        .detail("The state holds no output of that name. A null output is not stored.")
        .help("A new `output` block gets its value at the next apply.")
        .maybe_help(did_you_mean(name, outputs.keys()))
}

fn document(outputs: &BTreeMap<String, Output>) -> BTreeMap<&String, serde_json::Value> {
    let entry = |output: &Output| {
        let value = output.value.unmark_deep().0;
        json!({"sensitive": output.sensitive, "type": json::type_to_json(value.ty()), "value": json::to_json(&value)})
    };
    outputs
        .iter()
        .map(|(name, output)| (name, entry(output)))
        .collect()
}

fn listing(outputs: &BTreeMap<String, Output>, show_sensitive: bool) -> String {
    let mut text = String::new();
    for (name, output) in outputs {
        text += &if show_sensitive {
            report::outputs::line(name, &output.value.unmark_deep().0, false)
        } else {
            report::outputs::line(name, &output.value, output.sensitive)
        };
    }
    text
}

fn raw_text(name: &str, value: &Value) -> Result<String, Diagnostic> {
    let text = value::convert(value, &Type::String).ok();
    text.as_ref()
        .and_then(Value::as_str)
        .map(str::to_owned)
        .ok_or_else(|| {
            let actual = if value.is_null() {
                "null".to_owned()
            } else {
                value.ty().with_article()
            };
            Diagnostic::error("Unsupported value for raw output")
                .detail(format!(
                    "-raw prints strings, numbers and bools, and {name:?} is {actual}."
                ))
                .help("Use -json.")
        })
}
