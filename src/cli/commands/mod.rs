//! One file for each command, with its arguments and a function that reads from top to bottom.
//! No command uses another: what they have in common is in `flags` and `shared`.

mod apply;
mod compare;
mod completions;
mod console;
mod destroy;
mod fix;
mod fmt;
mod force_unlock;
mod get;
mod graph;
mod history;
mod import;
mod init;
mod manual;
mod metadata;
mod modules;
mod output;
mod plan;
mod providers;
mod refresh;
mod review;
mod show;
mod state;
mod taint;
mod test;
mod validate;
mod version;
mod watch;
mod why;
mod workspace;

use super::project::Project;
use super::syntax::go_flags::CommandLine;
use super::term::{CommandResult, Terminal};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Prepare the directory: set up the backend, and install modules and providers
    Init(init::Arguments),
    /// Check the configuration, without state, credentials or variable values
    Validate(validate::Arguments),
    /// Show what would change, and why
    Plan(plan::Arguments),
    /// Plan, review, approve and make the changes
    Apply(apply::Arguments),
    /// Plan, review, approve and destroy everything
    Destroy(destroy::Arguments),
    /// Check that planwalk plans what Terraform or OpenTofu planned, without changing anything
    Compare(compare::Arguments),
    /// Print a completion script for a shell
    Completions(completions::Arguments),
    /// Try expressions against the configuration and the state
    Console(console::Arguments),
    /// Mend a plan: write its moves, keep its drift, or adopt what exists
    #[command(subcommand)]
    Fix(fix::Command),
    /// Rewrite configuration files in the canonical layout
    Fmt(fmt::Arguments),
    /// Release a state lock that a dead run left behind
    ForceUnlock(force_unlock::Arguments),
    /// Install the modules that the configuration calls
    Get(get::Arguments),
    /// Draw what depends on what, for Graphviz or Mermaid
    Graph(graph::Arguments),
    /// List past applies, and reopen the review and result of those made here
    History(history::Arguments),
    /// Bring one existing object into the state
    Import(import::Arguments),
    /// Print the man page, as roff
    Manual,
    /// Describe the language, for editors and other tools
    #[command(subcommand)]
    Metadata(metadata::Command),
    /// List the modules that the configuration calls
    Modules(modules::Arguments),
    /// Print the root module's outputs from the state
    Output(output::Arguments),
    /// Show which modules need which providers, and work with their packages
    Providers(providers::Arguments),
    /// Record in the state what has changed outside, without asking
    Refresh(refresh::Arguments),
    /// Review a saved plan, or the plan JSON of Terraform or OpenTofu, without applying it
    Review(review::Arguments),
    /// Print a saved plan, or the state
    Show(show::Arguments),
    /// Browse, list or edit the state
    State(state::Arguments),
    /// Mark an object to be replaced by the next apply
    Taint(taint::Arguments),
    /// Run the .tftest.hcl files, which create real objects unless they mock them
    Test(test::Arguments),
    /// Take the tainted mark off an object
    Untaint(taint::Arguments),
    /// Print the versions of planwalk and of the selected providers
    Version(version::Arguments),
    /// Show a run's JSON log, live or saved, on the full screen
    Watch(watch::Arguments),
    /// Explain one change of a plan, back to its cause
    Why(why::Arguments),
    /// Keep several states for one configuration
    Workspace(workspace::Arguments),
}

/// The commands that only tell of their work. What any other prints may be read as data.
const TELL_OF_THEIR_WORK: [&str; 21] = [
    "apply",
    "destroy",
    "force-unlock",
    "get",
    "import",
    "init",
    "plan",
    "providers lock",
    "providers mirror",
    "refresh",
    "state mv",
    "state push",
    "state replace-provider",
    "state rm",
    "taint",
    "test",
    "untaint",
    "validate",
    "workspace delete",
    "workspace new",
    "workspace select",
];

/// Whether standard output must hold nothing but the command's result.
pub(crate) fn prints_data(line: &CommandLine) -> bool {
    line.wants_json() || !TELL_OF_THEIR_WORK.contains(&line.command.join(" ").as_str())
}

/// `definition` gives the whole command line as clap sees it.
pub(crate) fn run(
    command: Command,
    terminal: &Terminal,
    project: &Project,
    definition: fn() -> clap::Command,
) -> CommandResult {
    match command {
        Command::Init(arguments) => init::run(arguments, terminal, project),
        Command::Validate(arguments) => validate::run(arguments, terminal, project),
        Command::Plan(arguments) => plan::run(arguments, terminal, project),
        Command::Apply(arguments) => apply::run(arguments, terminal, project),
        Command::Destroy(arguments) => destroy::run(arguments, terminal, project),
        Command::Compare(arguments) => compare::run(arguments, terminal, project),
        Command::Completions(arguments) => completions::run(arguments, definition()),
        Command::Console(arguments) => console::run(arguments, terminal, project),
        Command::Fix(command) => fix::run(command, terminal, project),
        Command::Fmt(arguments) => fmt::run(arguments, terminal, project),
        Command::ForceUnlock(arguments) => force_unlock::run(arguments, terminal, project),
        Command::Get(arguments) => get::run(arguments, terminal, project),
        Command::Graph(arguments) => graph::run(arguments, terminal, project),
        Command::History(arguments) => history::run(arguments, terminal, project),
        Command::Import(arguments) => import::run(arguments, terminal, project),
        Command::Manual => manual::run(definition()),
        Command::Metadata(arguments) => metadata::run(arguments),
        Command::Modules(arguments) => modules::run(arguments, terminal, project),
        Command::Output(arguments) => output::run(arguments, terminal, project),
        Command::Providers(arguments) => providers::run(arguments, terminal, project),
        Command::Refresh(arguments) => refresh::run(arguments, terminal, project),
        Command::Review(arguments) => review::run(arguments, terminal, project),
        Command::Show(arguments) => show::run(arguments, terminal, project),
        Command::State(arguments) => state::run(arguments, terminal, project),
        Command::Taint(arguments) => taint::taint(arguments, terminal, project),
        Command::Test(arguments) => test::run(arguments, terminal, project),
        Command::Untaint(arguments) => taint::untaint(arguments, terminal, project),
        Command::Version(arguments) => version::run(arguments, project),
        Command::Watch(arguments) => watch::run(arguments, terminal, project),
        Command::Why(arguments) => why::run(arguments, terminal, project),
        Command::Workspace(arguments) => workspace::run(arguments, terminal, project),
    }
}
