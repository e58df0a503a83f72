//! `validate`

use std::path::PathBuf;
use std::sync::Arc;

use planwalk_ui::document;
use serde::Serialize;

use crate::cli::{
    Exit, Invocation, Outcome, VariableFlags, load_config, load_tests, print_json, println, setup,
};
use crate::report;
use planwalk_engine::testing::Suite;
use planwalk_engine::{self as engine, Context};
use planwalk_lang::diag::Diagnostics;
use planwalk_remote::backend;

#[derive(clap::Args)]
pub struct Arguments {
    /// Print the verdict and the diagnostics as JSON
    #[arg(long)]
    json: bool,
    /// Leave the test files unchecked
    #[arg(long)]
    no_tests: bool,
    /// Where the test files are
    #[arg(long, value_name = "DIR", default_value = Suite::DEFAULT_DIRECTORY)]
    test_directory: PathBuf,
    #[command(flatten)]
    variables: VariableFlags,
}

#[derive(Serialize)]
struct Verdict {
    format_version: &'static str,
    valid: bool,
    error_count: usize,
    warning_count: usize,
    diagnostics: Vec<document::Diagnostic>,
}

pub fn run(arguments: &Arguments, invocation: &Invocation) -> Outcome {
    let mut diagnostics = Diagnostics::new();
    check(arguments, invocation, &mut diagnostics);
    let diagnostics = diagnostics.sorted();
    let valid = !diagnostics.has_errors();
    if arguments.json {
        print_json(&Verdict {
            format_version: "1.0",
            valid,
            error_count: diagnostics.error_count(),
            warning_count: diagnostics.len() - diagnostics.error_count(),
            diagnostics: report::diagnostic::documents(&diagnostics),
        });
    } else {
        invocation.report(&diagnostics);
        if valid {
            let caveat = if diagnostics.is_empty() {
                ""
            } else {
                ", with the warnings above"
            };
            println(format_args!("Success! The configuration is valid{caveat}."));
        }
    }
    Ok(Exit::success_if(valid))
}

fn check(
    arguments: &Arguments,
    invocation: &Invocation,
    diagnostics: &mut Diagnostics,
) -> Option<()> {
    let inputs = arguments.variables.collect(invocation, diagnostics);
    let config = load_config(invocation, &inputs, diagnostics)?;
    config.check_as_root(diagnostics);
    let can_walk = !diagnostics.has_errors();
    if let Some(block) = &config.root().backend {
        diagnostics.ok(backend::kind(&block.kind).map_err(|error| error.at(block.kind_span)));
    }
    if !arguments.no_tests {
        load_tests(invocation, &inputs, &arguments.test_directory, diagnostics);
    }
    if can_walk {
        let providers = diagnostics.ok(setup::providers(invocation, &config, None))?;
        diagnostics.extend(engine::validate(&Context {
            original_dir: invocation.original_dir.clone(),
            ..Context::new(
                config,
                Arc::new(providers),
                Arc::new(crate::cli::adapters::Provisioners(invocation.environment())),
            )
        }));
    }
    Some(())
}
