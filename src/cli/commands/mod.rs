//! Commands that only read: `validate`, `output`, `graph`, `version` and `metadata`.

#[path = "graph/drawing.rs"]
mod drawing;
#[path = "graph/mod.rs"]
mod graph;
#[path = "metadata.rs"]
mod metadata;
#[path = "output.rs"]
mod output;
#[path = "validate.rs"]
mod validate;
#[path = "version.rs"]
mod version;

use super::{Invocation, Outcome};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Check the configuration, without state, credentials or variable values
    Validate(validate::Arguments),
    /// Print the root module's outputs from the state
    Output(output::Arguments),
    /// Draw what depends on what, for Graphviz or Mermaid
    Graph(graph::Arguments),
    /// Print the versions of planwalk and of the selected providers
    Version(version::Arguments),
    /// Describe the language, for editors and other tools
    #[command(subcommand)]
    Metadata(metadata::Command),
}

pub fn run(command: Command, invocation: &Invocation) -> Outcome {
    match command {
        Command::Validate(arguments) => validate::run(&arguments, invocation),
        Command::Output(arguments) => output::run(arguments, invocation),
        Command::Graph(arguments) => graph::run(&arguments, invocation),
        Command::Version(arguments) => version::run(&arguments, invocation),
        Command::Metadata(command) => metadata::run(command),
    }
}
