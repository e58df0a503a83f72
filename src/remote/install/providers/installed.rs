//! Finds the providers of an initialised directory, and checks them against the lock file.

use std::collections::BTreeMap;
use std::path::Path;

use planwalk_lang::addr::Provider;
use planwalk_lang::config::ProviderPackage;
use planwalk_lang::diag::{Code, Diagnostic, Diagnostics};

use super::installer::locked_version_mismatch;
use super::{PackageId, Requirements, directory, host_platform, package, registry_alias};
use crate::install::hash::Hasher;
use crate::install::{LockFile, Locked, Settings};
use crate::project_path::ProjectPath;
use planwalk_lang::system::parallel;

const RUN_INIT: &str = "Run `planwalk init`.";
// Wrappers run `init` and try again when they see one of these two summaries.
const NOT_LOCKED: &str = "Inconsistent dependency lock file";
const NOT_INSTALLED: &str = "Required plugins are not installed";

#[derive(Default)]
pub struct InstalledProviders {
    pub packages: BTreeMap<Provider, ProviderPackage>,
    pub diagnostics: Diagnostics,
}

/// Every required provider must be usable. Others in the lock file are included where they are.
pub fn find(
    requirements: &Requirements,
    lock: &LockFile,
    data_dir: &Path,
    settings: &Settings,
) -> InstalledProviders {
    let mut hasher = Hasher::new(settings.cache_dir.as_deref());
    hasher.is_read_only = settings.is_cache_read_only;
    let root = settings.project_path(data_dir.join("providers"));
    let optional = lock
        .providers
        .keys()
        .filter(|provider| !requirements.contains_key(provider));
    let providers: Vec<&Provider> = requirements.keys().chain(optional).collect();
    let results = parallel::map(&providers, |provider| {
        if let Some(directory) = settings.dev_override(provider) {
            return overridden(provider, &settings.project_path(directory), &hasher);
        }
        let Some(locked) = lock.providers.get(provider) else {
            return Err(Diagnostic::error(NOT_LOCKED)
                .code(Code::ProviderNotLocked)
                .detail(format!("{} has no entry for {provider}.", LockFile::NAME))
                .help(RUN_INIT));
        };
        match requirements.get(provider) {
            Some(constraints) if !constraints.allows(&locked.version) => Err(
                locked_version_mismatch(NOT_LOCKED, provider, constraints, locked),
            ),
            _ => verified(provider, locked, &root, &hasher),
        }
    });
    let mut installed = InstalledProviders::default();
    for (provider, result) in providers.into_iter().zip(results) {
        match result {
            Ok(plugin) => drop(installed.packages.insert(provider.clone(), plugin)),
            Err(_) if !requirements.contains_key(provider) => {}
            Err(diagnostic) => installed.diagnostics.push(diagnostic),
        }
    }
    installed
}

impl InstalledProviders {
    /// Lets a provider also answer to its name on the other public registry, which a state written
    /// by the other tool may use.
    pub fn add_registry_aliases(&mut self) {
        for (provider, plugin) in self.packages.clone() {
            if let Some(registry_alias) = registry_alias(&provider) {
                self.packages.entry(registry_alias).or_insert(plugin);
            }
        }
    }
}

fn verified(
    provider: &Provider,
    locked: &Locked,
    root: &ProjectPath,
    hasher: &Hasher,
) -> Result<ProviderPackage, Diagnostic> {
    let id = PackageId {
        provider,
        version: &locked.version,
        platform: &host_platform(),
    };
    let directory = directory::unpacked(root, id);
    let Ok(executable) = package::executable(&directory, provider) else {
        let detail = format!(
            "The provider {} is not installed: version {} should be in {}.",
            provider.short(),
            locked.version,
            directory.display()
        );
        return Err(Diagnostic::error(NOT_INSTALLED)
            .code(Code::ProviderNotInstalled)
            .detail(detail)
            .help(RUN_INIT));
    };
    let hash = hasher
        .package(&directory)
        .map_err(|error| error.diagnostic(NOT_INSTALLED).code(Code::ProviderAltered))?;
    if !locked.accepts([&hash].into_iter()) {
        let detail = format!(
            "The installed provider {} cannot be trusted: the package in {} has the checksum {hash}, which {} does not list.",
            provider.short(),
            directory.display(),
            LockFile::NAME
        );
        let help = "Run `planwalk init` to install it afresh.";
        return Err(Diagnostic::error(NOT_INSTALLED)
            .code(Code::ProviderAltered)
            .detail(detail)
            .help(help));
    }
    Ok(ProviderPackage {
        executable: executable.to_path_buf(),
        version: Some(locked.version.to_string()),
        hash: Some(hash),
    })
}

/// The directory is somebody's build output, so only the program is hashed.
fn overridden(
    provider: &Provider,
    directory: &ProjectPath,
    hasher: &Hasher,
) -> Result<ProviderPackage, Diagnostic> {
    let plugin = package::executable(directory, provider).and_then(|executable| {
        Ok(ProviderPackage {
            hash: Some(format!("dev:{}", hasher.file(&executable)?)),
            executable: executable.to_path_buf(),
            version: None,
        })
    });
    plugin.map_err(|error| {
        error.diagnostic(format!(
            "Cannot use the development override for {}",
            provider.short()
        ))
    })
}
