//! `get` and `modules`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::json;

use super::directory::Needs;
use super::output::Output;
use super::{directory, tree};
use crate::cli::{self, Exit, Invocation, Outcome, VariableFlags};
use planwalk_engine::testing::Suite;
use planwalk_lang::config::module_source::ModuleSource;
use planwalk_lang::config::{self, Config, LoadOptions, Locator, ModuleNode, RawInputs};
use planwalk_lang::diag::Diagnostics;
use planwalk_remote::install::modules::{Installer, Options, redact};
use planwalk_remote::install::{HostRule, Settings};

/// The flags of a command that loads the configuration together with the modules of its tests.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct LoadFlags {
    /// Where the test files are
    #[arg(long, value_name = "DIR", default_value = Suite::DEFAULT_DIRECTORY)]
    test_directory: PathBuf,
    #[command(flatten)]
    variables: VariableFlags,
}

#[derive(clap::Args)]
pub struct GetArguments {
    /// Fetch modules again, at the newest versions that fit
    #[arg(long)]
    update: bool,
    #[command(flatten)]
    load: LoadFlags,
}

#[derive(clap::Args)]
pub struct ListArguments {
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    variables: VariableFlags,
}

impl LoadFlags {
    /// The configuration, and the providers that it and its tests need.
    pub(super) fn load(
        &self,
        invocation: &Invocation,
        rule: &HostRule,
        locator: &mut dyn Locator,
        diagnostics: &mut Diagnostics,
    ) -> Option<(Config, Needs)> {
        let inputs: RawInputs = self.variables.collect(invocation, diagnostics);
        let options = LoadOptions {
            environment: &invocation.environment(),
            dir: Path::new("."),
            host: &|namespace, type_name| rule.host(namespace, type_name),
            inputs: &inputs,
        };
        let config = config::load(&options, locator, diagnostics).ok()?;
        let suite = Suite::load(&options, &self.test_directory, locator, diagnostics);
        let needs = suite.requirements(&config);
        (!diagnostics.has_errors()).then_some((config, needs))
    }
}

/// Gives `work` a module installer that reports to `output`.
pub(super) fn with_installer<T>(
    invocation: &Invocation,
    settings: &Arc<Settings>,
    rule: &HostRule,
    output: &Output<'_>,
    upgrade: bool,
    work: impl FnOnce(&mut Installer<'_>) -> T,
) -> T {
    work(&mut Installer::new(Options {
        settings: settings.clone(),
        data_dir: &invocation.data_dir,
        default_host: rule.module_host(),
        upgrade,
        transfers: output,
        report: &|record, fetched| output.module(record, fetched),
    }))
}

pub(super) fn get(arguments: &GetArguments, invocation: &Invocation) -> Outcome {
    let output = Output::text(invocation);
    let mut diagnostics = Diagnostics::new();
    let settings = directory::settings(invocation, &mut diagnostics);
    if !diagnostics.has_errors() {
        let rule = directory::host_rule(invocation);
        with_installer(
            invocation,
            &settings,
            &rule,
            &output,
            arguments.update,
            |installer| {
                arguments
                    .load
                    .load(invocation, &rule, installer, &mut diagnostics)
            },
        );
    }
    Ok(output.finish(&diagnostics))
}

pub(super) fn list(arguments: &ListArguments, invocation: &Invocation) -> Outcome {
    let mut diagnostics = Diagnostics::new();
    let inputs = arguments.variables.collect(invocation, &mut diagnostics);
    let config = cli::load_config(invocation, &inputs, &mut diagnostics);
    let Some(config) = config.filter(|_| !diagnostics.has_errors()) else {
        return Err(diagnostics);
    };
    invocation.report(&diagnostics);

    let host = directory::host_rule(invocation).module_host();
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
        cli::println(json!({"format_version": "1.0", "modules": modules}));
    } else if config.modules.len() == 1 {
        cli::println("The configuration calls no modules.");
    } else {
        let label = |node: &ModuleNode| {
            let mut label = format!("\"{}\"[{}]", name(node), source(node).unwrap_or_default());
            label.extend(node.version.iter().map(|version| format!(" {version}")));
            let wanted = node.origin.iter().flat_map(|origin| &origin.version);
            label.extend(wanted.map(|wanted| format!(" ({})", wanted.versions)));
            label
        };
        cli::println("Modules that the configuration calls:");
        cli::print(tree::draw(&tree::of_modules(&config, label, |_| {
            Vec::new()
        })));
    }
    Ok(Exit::SUCCESS)
}
