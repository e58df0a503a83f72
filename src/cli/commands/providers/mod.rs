//! `providers`, and its subcommands `schema`, `lock` and `mirror`.

use std::path::PathBuf;

use clap::ArgAction;

use super::directory::{self, Needs};
use super::modules::LoadFlags;
use super::output::Output;
use super::tree::{self, Branch};
use crate::cli::state::{self, Access, StateArgs};
use crate::cli::{self, Exit, Invocation, Outcome, VariableFlags};
use crate::report;
use planwalk_lang::addr::Provider;
use planwalk_lang::config::{Config, Installed, ModuleNode};
use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_remote::install::providers::{Installer, Requirements, Sources, host_platform};
use planwalk_remote::install::settings::Location;
use planwalk_remote::install::{LockFile, Wanted};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    load: LoadFlags,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Print the schemas of the providers in use
    Schema(SchemaArguments),
    /// Record providers' checksums for other platforms in the lock file
    Lock(LockArguments),
    /// Download providers into a directory that can serve as a mirror
    Mirror(MirrorArguments),
}

#[derive(clap::Args)]
struct SchemaArguments {
    /// Print JSON, which is the only form
    #[arg(long, required = true)]
    json: bool,
    #[command(flatten)]
    variables: VariableFlags,
}

#[derive(clap::Args)]
struct LockArguments {
    /// A platform such as darwin_arm64; may be repeated, and is this machine's by default
    #[arg(long, value_name = "OS_ARCH", value_parser = platform)]
    platform: Vec<String>,
    /// Read packages from this filesystem mirror instead of each provider's registry
    #[arg(long, value_name = "DIR", conflicts_with = "net_mirror")]
    fs_mirror: Option<PathBuf>,
    /// Read packages from this network mirror instead of each provider's registry
    #[arg(long, value_name = "URL")]
    net_mirror: Option<String>,
    /// Trust the packages in the plugin cache
    #[arg(long)]
    enable_plugin_cache: bool,
    /// Only these providers, such as hashicorp/aws
    #[arg(value_name = "PROVIDER")]
    providers: Vec<String>,
    #[command(flatten)]
    load: LoadFlags,
}

#[derive(clap::Args)]
struct MirrorArguments {
    /// A platform such as darwin_arm64; may be repeated, and is this machine's by default
    #[arg(long, value_name = "OS_ARCH", value_parser = platform)]
    platform: Vec<String>,
    /// With -lock-file=false, take the newest versions that fit
    #[arg(long, default_value_t = true, action = ArgAction::Set)]
    lock_file: bool,
    /// Where to put the packages
    #[arg(value_name = "DIR")]
    directory: PathBuf,
    #[command(flatten)]
    load: LoadFlags,
}

fn platform(text: &str) -> Result<String, &'static str> {
    let is_word = |word: &str| !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric());
    match text.split_once('_') {
        Some((os, architecture)) if is_word(os) && is_word(architecture) => Ok(text.to_owned()),
        _ => Err("expected OS_ARCH, such as linux_amd64"),
    }
}

fn or_this_machine(platforms: &[String]) -> Vec<String> {
    if platforms.is_empty() {
        vec![host_platform()]
    } else {
        platforms.to_vec()
    }
}

pub(super) fn run(arguments: &Arguments, invocation: &Invocation) -> Outcome {
    match &arguments.command {
        None => show(&arguments.load, invocation),
        Some(Command::Schema(arguments)) => schema(arguments, invocation),
        Some(Command::Lock(arguments)) => lock(arguments, invocation),
        Some(Command::Mirror(arguments)) => mirror(arguments, invocation),
    }
}

fn load(flags: &LoadFlags, invocation: &Invocation) -> Result<(Config, Needs), Diagnostics> {
    let mut diagnostics = Diagnostics::new();
    let mut installed = Installed::new(&invocation.environment(), &invocation.data_dir);
    flags
        .load(
            invocation,
            &directory::host_rule(invocation),
            &mut installed,
            &mut diagnostics,
        )
        .ok_or(diagnostics)
}

fn show(flags: &LoadFlags, invocation: &Invocation) -> Outcome {
    let (config, needed) = load(flags, invocation)?;
    if config.root().file_count == 0 {
        return Err(Diagnostic::error("No configuration files")
            .detail("This directory holds no .tf files.")
            .into());
    }
    let state = state::open(invocation, &StateArgs::default(), Access::Read)?.state();
    let name = |node: &ModuleNode| {
        format!(
            "module.{}",
            node.path.names().last().map_or("", |name| name)
        )
    };
    let needs = |node: &ModuleNode| {
        let line = |(provider, constraints)| {
            format!("provider[{provider}] {}", Wanted(constraints))
                .trim_end()
                .to_owned()
        };
        node.requirements().into_iter().map(line).collect()
    };
    let mut branches = tree::of_modules(&config, name, needs);
    let own = config.requirements();
    let for_tests = needed.keys().filter(|provider| !own.contains_key(provider));
    branches.extend(for_tests.map(|provider| Branch {
        label: format!("provider[{provider}] (for tests)"),
        children: Vec::new(),
    }));
    cli::println("Providers that the configuration needs:");
    cli::print(tree::draw(&branches));
    let stored = directory::stored_providers(&state);
    if !stored.is_empty() {
        cli::println("\nProviders that the state needs:");
        stored
            .iter()
            .for_each(|provider| cli::println(format_args!("    provider[{provider}]")));
    }
    Ok(Exit::SUCCESS)
}

fn schema(arguments: &SchemaArguments, invocation: &Invocation) -> Outcome {
    let mut diagnostics = Diagnostics::new();
    let inputs = arguments.variables.collect(invocation, &mut diagnostics);
    let config = cli::load_config(invocation, &inputs, &mut diagnostics);
    let Some(config) = config.filter(|_| !diagnostics.has_errors()) else {
        return Err(diagnostics);
    };
    let state = state::open(invocation, &StateArgs::default(), Access::Read)?.state();
    let providers = directory::providers(invocation, &config, Some(&state))?;
    let mut wanted: std::collections::BTreeSet<_> = config.requirements().into_keys().collect();
    wanted.extend(directory::stored_providers(&state));
    cli::println(report::schema::document(&providers, &wanted)?);
    Ok(Exit::SUCCESS)
}

fn lock(arguments: &LockArguments, invocation: &Invocation) -> Outcome {
    let location = match (&arguments.fs_mirror, &arguments.net_mirror) {
        (Some(directory), _) => Location::Directory(directory.clone()),
        (_, Some(url)) => Location::network_mirror(url)
            .map_err(|error| error.diagnostic("Invalid -net-mirror"))?,
        _ => Location::Registry,
    };
    let mut diagnostics = Diagnostics::new();
    let settings = directory::settings(invocation, &mut diagnostics);
    let mut lock = directory::lock_file(invocation)?;
    // The mirror that was named has its say in what a source without a host means.
    let sources = || Sources::new(settings.clone(), vec![location.clone().into()]);
    let rule = planwalk_remote::install::HostRule::new(
        vec![lock.providers.keys().cloned().collect()],
        sources(),
    );
    let mut installed = Installed::new(&invocation.environment(), &invocation.data_dir);
    let Some((_, needs)) = arguments
        .load
        .load(invocation, &rule, &mut installed, &mut diagnostics)
    else {
        return Err(diagnostics);
    };
    let required = select(directory::requirements(needs, None), &arguments.providers)?;

    let output = Output::text(invocation);
    let cache = settings
        .plugin_cache
        .as_deref()
        .filter(|_| arguments.enable_plugin_cache);
    let platforms = or_this_machine(&arguments.platform);
    if let Ok(selections) = Installer::new(sources(), &output).lock(
        &required,
        &lock,
        &platforms,
        cache,
        &mut diagnostics,
    ) {
        output.selections(&selections);
        let before = lock.providers.clone();
        lock.providers.extend(
            selections
                .into_iter()
                .map(|(provider, selection)| (provider, selection.locked)),
        );
        if lock.providers == before {
            cli::println(format_args!(
                "The lock file already covers {}.",
                platforms.join(", ")
            ));
        } else {
            lock.write(&invocation.environment())?;
            cli::println(format_args!(
                "The lock file now covers {}. Commit it.",
                platforms.join(", ")
            ));
        }
    }
    Ok(output.finish(&diagnostics))
}

/// The requirements that `names` pick out; all of them if there are no names.
fn select(mut required: Requirements, names: &[String]) -> Result<Requirements, Diagnostic> {
    let is_called = |provider: &Provider, name: &String| {
        let name = name.to_lowercase();
        let short = provider.short();
        provider.to_string() == name || short == name || short == format!("hashicorp/{name}")
    };
    if let Some(name) = names
        .iter()
        .find(|name| !required.keys().any(|provider| is_called(provider, name)))
    {
        return Err(Diagnostic::error(format!(
            "The configuration does not need the provider {name}"
        ))
        .help("`planwalk providers` lists those that it needs."));
    }
    required.retain(|provider, _| {
        names.is_empty() || names.iter().any(|name| is_called(provider, name))
    });
    Ok(required)
}

fn mirror(arguments: &MirrorArguments, invocation: &Invocation) -> Outcome {
    let mut diagnostics = Diagnostics::new();
    let settings = directory::settings(invocation, &mut diagnostics);
    if diagnostics.has_errors() {
        return Err(diagnostics);
    }
    let required = directory::requirements(load(&arguments.load, invocation)?.1, None);
    let lock = if arguments.lock_file {
        directory::lock_file(invocation)?
    } else {
        LockFile::default()
    };
    let output = Output::text(invocation);
    let installer = Installer::new(
        Sources::new(settings, vec![Location::Registry.into()]),
        &output,
    );
    let (platforms, root) = (or_this_machine(&arguments.platform), &arguments.directory);
    if let Ok(selections) = installer.mirror(&required, &lock, &platforms, root, &mut diagnostics) {
        output.selections(&selections);
        cli::println(format_args!(
            "{} now holds their packages for {}.",
            root.display(),
            platforms.join(", ")
        ));
    }
    Ok(output.finish(&diagnostics))
}
