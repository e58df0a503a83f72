//! `modules`

use std::sync::Arc;

use planwalk_lang::config::ModuleNode;
use planwalk_lang::config::module_source::ModuleSource;
use planwalk_remote::install::modules::redact;
use serde_json::json;

use crate::cli::flags::VariableFlags;
use crate::cli::project::Project;
use crate::cli::shared::{loading, module_tree};
use crate::cli::term::{CommandResult, Exit, Terminal, print, println};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    variables: VariableFlags,
}

pub(crate) fn run(arguments: Arguments, terminal: &Terminal, project: &Project) -> CommandResult {
    let config = terminal.reporting(|diagnostics| {
        loading::config_only(terminal, project, &arguments.variables, diagnostics)
    })?;
    let host = project.host_rule().module_host();
    let name = |node: &ModuleNode| {
        node.path
            .names()
            .last()
            .map(ToString::to_string)
            .unwrap_or_default()
    };
    let source = |node: &ModuleNode| {
        let mut source = node.origin.as_ref()?.source.clone();
        if let ModuleSource::Registry(module) = &mut source {
            module.host.get_or_insert_with(|| host.to_owned());
        }
        Some(redact(&source.to_string()))
    };
    if arguments.json {
        let entry = |node: &Arc<ModuleNode>| {
            Some(
                json!({"key": name(node), "source": source(node)?, "version": node.version.as_deref().unwrap_or("")}),
            )
        };
        let modules: Vec<_> = config.modules.values().filter_map(entry).collect();
        println(json!({"format_version": "1.0", "modules": modules}));
    } else if config.modules.len() == 1 {
        println("The configuration calls no modules.");
    } else {
        let label = |node: &ModuleNode| {
            let mut label = format!("\"{}\"[{}]", name(node), source(node).unwrap_or_default());
            label.extend(node.version.iter().map(|version| format!(" {version}")));
            let wanted = node.origin.iter().flat_map(|origin| &origin.version);
            label.extend(wanted.map(|wanted| format!(" ({})", wanted.versions)));
            label
        };
        println("Modules that the configuration calls:");
        print(module_tree::draw(&module_tree::of_modules(
            &config,
            label,
            |_| Vec::new(),
        )));
    }
    Ok(Exit::Success)
}
