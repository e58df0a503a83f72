//! The built-in provisioners: `local-exec`, and `remote-exec` and `file` over SSH.

mod arguments;
mod file;
mod local_exec;
mod remote_exec;
mod schemas;
mod ssh;
mod transcript;

use std::sync::atomic::AtomicBool;

pub use schemas::{connection_schema, schema};

use self::arguments::Arguments;
use self::transcript::Transcript;
use planwalk_lang::diag::Diagnostic;
use planwalk_lang::system::Environment;
use planwalk_lang::value::Value;

const KINDS: [&str; 3] = ["file", "local-exec", "remote-exec"];

/// The checks that a schema cannot express. Unknown values pass.
pub fn validate(kind: &str, config: &Value, connection: &Value) -> Result<(), Diagnostic> {
    let config = Arguments(config);
    let checked = match kind {
        "local-exec" => return Ok(()),
        "remote-exec" => config.exactly_one(&["inline", "script", "scripts"]),
        "file" => config.exactly_one(&["source", "content"]),
        _ => Err(format!("The provisioners are {}.", KINDS.join(", "))),
    };
    checked
        .and_then(|()| ssh::check_type(Arguments(connection)))
        .map_err(|detail| Diagnostic::error(format!("Invalid {kind} provisioner")).detail(detail))
}

/// Runs a provisioner to its end, or until `cancelled` is set.
///
/// `config` and `connection` (null if there is none) keep their marks: if anything in `config` is
/// sensitive or ephemeral, neither `output` nor the error shows the command or what it prints.
pub fn run(
    kind: &str,
    config: &Value,
    connection: &Value,
    environment: &Environment,
    output: &(dyn Fn(&str) + Sync),
    cancelled: &AtomicBool,
) -> Result<(), Diagnostic> {
    validate(kind, config, connection)?;
    let mut transcript = Transcript::new(output, config);
    let config = Arguments(config);
    let connection = Arguments(connection);
    let result = match kind {
        "local-exec" => local_exec::run(config, environment, &mut transcript, cancelled),
        "remote-exec" => {
            remote_exec::run(config, connection, environment, &mut transcript, cancelled)
        }
        _ => file::run(config, connection, environment, &mut transcript, cancelled),
    };
    transcript.flush();
    result.map_err(|cause| {
        Diagnostic::error(format!("{kind} provisioner error")).detail(transcript.explain(&cause))
    })
}
