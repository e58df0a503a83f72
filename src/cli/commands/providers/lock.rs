//! `providers lock`

use std::path::PathBuf;

use planwalk_lang::addr::Provider;
use planwalk_lang::diag::Diagnostic;
use planwalk_remote::install::HostRule;
use planwalk_remote::install::providers::{Installer, Requirements, Sources};
use planwalk_remote::install::settings::Location;

use super::platforms::PlatformFlags;
use crate::cli::flags::LoadFlags;
use crate::cli::project::init::InitObserver;
use crate::cli::project::{Project, requirements};
use crate::cli::shared::install_output::InstallOutput;
use crate::cli::term::{CommandResult, Exit, Terminal, println};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    platforms: PlatformFlags,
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

pub(crate) fn run(arguments: Arguments, terminal: &Terminal, project: &Project) -> CommandResult {
    let location = match (&arguments.fs_mirror, &arguments.net_mirror) {
        (Some(directory), _) => Location::Directory(directory.clone()),
        (_, Some(url)) => Location::network_mirror(url)
            .map_err(|error| error.diagnostic("Invalid -net-mirror"))?,
        _ => Location::Registry,
    };
    let platforms = arguments.platforms.or_this_machine();
    let mut lock = project.lock_file()?;
    terminal.reporting(|diagnostics| {
        let settings = project.install_settings(diagnostics);
        // The mirror that was named helps to decide what a source without a host means.
        let sources = || Sources::new(settings.clone(), vec![location.clone().into()]);
        let rule = HostRule::new(vec![lock.providers.keys().cloned().collect()], sources());
        let loaded = project.load_needs(
            &arguments.load,
            &rule,
            &mut project.installed_modules(),
            diagnostics,
        )?;
        let required = diagnostics.record(select(
            requirements(&loaded.needs, None),
            &arguments.providers,
        ))?;

        let output = InstallOutput::text(terminal);
        let cache = if arguments.enable_plugin_cache {
            settings.plugin_cache.as_deref()
        } else {
            None
        };
        let selections = Installer::new(sources(), &output).lock(
            &required,
            &lock,
            &platforms,
            cache,
            diagnostics,
        )?;
        output.providers(&selections);
        let before = lock.providers.clone();
        for (provider, selection) in selections {
            lock.providers.insert(provider, selection.locked);
        }
        let platforms = platforms.join(", ");
        if lock.providers == before {
            println(format_args!("The lock file already covers {platforms}."));
        } else {
            diagnostics.record(lock.write(&project.environment))?;
            println(format_args!(
                "The lock file now covers {platforms}. Commit it."
            ));
        }
        Ok(Exit::Success)
    })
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
