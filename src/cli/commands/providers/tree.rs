//! `providers` with no subcommand.

use planwalk_lang::config::ModuleNode;
use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_remote::install::VersionConstraints;

use crate::cli::flags::LoadFlags;
use crate::cli::project::{ConfigAndNeeds, Project, stored_providers};
use crate::cli::shared::module_tree::{self, Branch};
use crate::cli::term::{CommandResult, Exit, print, println};

pub(crate) fn run(flags: &LoadFlags, project: &Project) -> CommandResult {
    let mut diagnostics = Diagnostics::new();
    let loaded = project.load_needs(
        flags,
        &project.host_rule(),
        &mut project.installed_modules(),
        &mut diagnostics,
    );
    let ConfigAndNeeds { config, needs } = loaded.map_err(|_| diagnostics)?;
    if config.root().file_count == 0 {
        return Err(Diagnostic::error("No configuration files")
            .detail("This directory holds no .tf files.")
            .into());
    }
    let state = project.read_state(None)?.state();
    let name = |node: &ModuleNode| {
        format!(
            "module.{}",
            node.path.names().last().map_or("", |name| name)
        )
    };
    let leaves = |node: &ModuleNode| {
        let line = |(provider, constraints)| {
            format!("provider[{provider}] {}", VersionConstraints(constraints))
                .trim_end()
                .to_owned()
        };
        node.requirements().into_iter().map(line).collect()
    };
    let mut branches = module_tree::of_modules(&config, name, leaves);
    let own = config.requirements();
    let for_tests = needs.keys().filter(|provider| !own.contains_key(provider));
    branches.extend(for_tests.map(|provider| Branch {
        label: format!("provider[{provider}] (for tests)"),
        children: Vec::new(),
    }));
    println("Providers that the configuration needs:");
    print(module_tree::draw(&branches));
    let stored = stored_providers(&state);
    if !stored.is_empty() {
        println("\nProviders that the state needs:");
        for provider in stored {
            println(format_args!("    provider[{provider}]"));
        }
    }
    Ok(Exit::Success)
}
