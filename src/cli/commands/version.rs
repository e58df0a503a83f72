//! `version`

use std::collections::BTreeMap;

use planwalk_lang::config::LANGUAGE_VERSION;
use planwalk_remote::install::providers::host_platform;
use serde_json::json;

use crate::cli::project::Project;
use crate::cli::term::{CommandResult, Exit, print_json, println};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Print JSON, in which terraform_version is that of the language
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(arguments: Arguments, project: &Project) -> CommandResult {
    // Scripts ask for the version first of all, so a damaged lock file is left for other commands to report.
    let locked = project.lock_file().unwrap_or_default().providers;
    let selections: BTreeMap<_, _> = locked
        .iter()
        .map(|(provider, entry)| (provider.to_string(), entry.version.to_string()))
        .collect();
    let version = env!("CARGO_PKG_VERSION");
    let platform = host_platform();
    if arguments.json {
        print_json(&json!({
            "planwalk_version": version,
            "terraform_version": LANGUAGE_VERSION.to_string(),
            "platform": platform,
            "provider_selections": selections,
            "terraform_outdated": false,
        }));
    } else {
        // Wrappers and version managers read the first line, so our own version comes last.
        println(format_args!("Terraform v{LANGUAGE_VERSION}\non {platform}"));
        for (provider, version) in selections {
            println(format_args!("+ provider {provider} v{version}"));
        }
        println(format_args!("implemented by planwalk v{version}"));
    }
    Ok(Exit::Success)
}
