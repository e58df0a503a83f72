//! The provider step of `init`.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::{fs, thread};

use planwalk_engine::provider::RunningProviders;
use planwalk_lang::addr::Provider;
use planwalk_lang::diag::{Diagnostic, Diagnostics, Reported};
use planwalk_lang::system::files::{self, FileKind};
use planwalk_remote::install::providers::{self, Installer, Requirements, VersionChoice};
use planwalk_remote::install::{LockFile, Locked};

use super::registry_terms;
use super::steps::Init;
use crate::cli::project::providers::override_warning;
use crate::cli::project::{Needs, Project};

impl Init<'_> {
    pub(super) fn install_providers(
        &self,
        mut required: Requirements,
        diagnostics: &mut Diagnostics,
    ) -> Result<(), Reported> {
        let running = RunningProviders::from_environment(&self.project.environment);
        let running = diagnostics.record(running)?;
        diagnostics.extend(override_warning(&self.settings, required.keys()));
        // A provider that is overridden or running is not installed, and its lock entry stays as it is.
        let is_elsewhere = |provider: &Provider| {
            self.settings.dev_override(provider).is_some() || running.contains(provider)
        };
        let mut entries = self.lock.providers.clone();
        entries.retain(|provider, _| {
            if required.contains_key(provider) {
                is_elsewhere(provider)
            } else {
                self.options.keeps_unused_providers
            }
        });
        required.retain(|provider, _| !is_elsewhere(provider));
        if self.options.read_only_lock_file {
            diagnostics.record(self.check_same_providers(&required, &entries))?;
        }
        if !required.is_empty() {
            self.observer.stage(
                "initializing_provider_plugin_message",
                "Initializing provider plugins...",
            );
        }
        let choice = if self.options.upgrade {
            VersionChoice::Newest
        } else {
            VersionChoice::Locked
        };
        for (provider, constraints) in &required {
            let is_locked = !self.options.upgrade && self.lock.providers.contains_key(provider);
            self.observer
                .choosing(provider, &constraints.to_string(), is_locked);
        }
        let installer = Installer::new(self.sources(), self.observer)
            .sharing(self.options.downloads.as_deref());
        let selections = installer.install(
            &required,
            &self.lock,
            &self.project.data_dir,
            choice,
            diagnostics,
        )?;
        self.observer.providers(&selections);
        if installer.has_downloaded_from(Provider::TERRAFORM_HOST) {
            registry_terms::mention(self.project, self.observer);
        }
        entries.extend(
            selections
                .into_iter()
                .map(|(provider, selection)| (provider, selection.locked)),
        );

        let mut lock = self.lock.clone();
        lock.providers = entries;
        if lock.providers != self.lock.providers {
            self.save_lock_file(&lock, diagnostics)?;
        }
        self.warm_schemas(&required, &lock);
        Ok(())
    }

    fn check_same_providers(
        &self,
        required: &Requirements,
        kept: &BTreeMap<Provider, Locked>,
    ) -> Result<(), Diagnostic> {
        let locked = &self.lock.providers;
        let added = required
            .keys()
            .filter(|provider| !locked.contains_key(provider));
        let dropped = locked
            .keys()
            .filter(|provider| !required.contains_key(provider) && !kept.contains_key(provider));
        let added = added.map(|provider| format!("{provider} is needed, and not in it."));
        let changes: Vec<_> = added
            .chain(dropped.map(|provider| format!("{provider} is in it, and no longer needed.")))
            .collect();
        if changes.is_empty() {
            return Ok(());
        }
        Err(Diagnostic::error("Provider dependency changes detected")
            .detail(format!(
                "The lock file is out of date:\n{}",
                changes.join("\n")
            ))
            .help("Run `planwalk init` without -lockfile=readonly, and commit the result."))
    }

    fn save_lock_file(
        &self,
        lock: &LockFile,
        diagnostics: &mut Diagnostics,
    ) -> Result<(), Reported> {
        if self.options.read_only_lock_file {
            let warning = Diagnostic::warning("The lock file was not updated")
                .detail("It lacks checksums or constraints that this run would have recorded.")
                .help("Run `planwalk init` without -lockfile=readonly, and commit the result.");
            diagnostics.push(warning);
            return Ok(());
        }
        diagnostics.record(lock.write(&self.project.environment))?;
        self.observer.stage(
            "lock_info",
            "Recorded these choices in .terraform.lock.hcl. Commit that file.",
        );
        let one_platform = |(provider, locked): &(&Provider, &Locked)| {
            locked.hashes.len() == 1 && self.lock.providers.get(provider) != Some(locked)
        };
        let names: Vec<_> = lock
            .providers
            .iter()
            .filter(one_platform)
            .map(|(provider, _)| provider.short())
            .collect();
        if !names.is_empty() {
            let warning = Diagnostic::warning(format!("The lock file covers only {}", providers::host_platform()))
                .detail(format!("No signed list of checksums came with {}.", names.join(", ")))
                .help("To use this directory on other kinds of machine, run `planwalk providers lock -platform=OS_ARCH`.");
            diagnostics.push(warning);
        }
        Ok(())
    }

    /// Caches the schemas, so that the first plan need not wait for them.
    /// A provider that cannot start is reported when it is needed.
    fn warm_schemas(&self, required: &Requirements, lock: &LockFile) {
        if self.settings.cache_dir.is_none() || required.is_empty() {
            return;
        }
        let installed = providers::find(required, lock, &self.project.data_dir, &self.settings);
        let providers = &self
            .project
            .providers_of(&self.settings, installed.packages);
        thread::scope(|scope| {
            for provider in required.keys() {
                let fetch = move || {
                    if let Err(error) = providers.schema(provider) {
                        tracing::warn!("the schema of {provider} is not cached: {error}");
                    }
                };
                if thread::Builder::new().spawn_scoped(scope, fetch).is_err() {
                    fetch();
                }
            }
        });
    }
}

pub(super) fn check_built_in(needs: &Needs) -> Result<(), Diagnostic> {
    let only = Provider::builtin();
    match needs
        .keys()
        .find(|provider| provider.is_builtin() && **provider != only)
    {
        Some(unknown) => Err(Diagnostic::error(format!("There is no provider {unknown}"))
            .detail(format!("The only built-in provider is {only}."))),
        None => Ok(()),
    }
}

/// The `-plugin-dir` directories, which are remembered in the data directory as Terraform does.
pub(super) fn plugin_directories(
    project: &Project,
    given: &[String],
) -> Result<Vec<PathBuf>, Diagnostic> {
    let record = project.data_dir.join("plugin_path");
    let file = project.path(&record);
    let failure = |error: std::io::Error| {
        Diagnostic::error("Cannot remember -plugin-dir")
            .detail(format!("{}: {error}.", record.display()))
    };
    let directories: Vec<PathBuf> = match given {
        [] if !file.exists() => return Ok(Vec::new()),
        [] => fs::read(&file)
            .and_then(|bytes| Ok(serde_json::from_slice(&bytes)?))
            .map_err(failure)?,
        _ => given
            .iter()
            .filter(|path| !path.is_empty())
            .map(PathBuf::from)
            .collect(),
    };
    if let Some(absent) = directories
        .iter()
        .find(|directory| !project.path(directory).is_dir())
    {
        let error = Diagnostic::error("The -plugin-dir directory does not exist")
            .detail(format!("There is no directory {}.", absent.display()));
        if given.is_empty() {
            return Err(error.help("An earlier init named it. Forget it with -plugin-dir=\"\"."));
        }
        return Err(error);
    }
    if !given.is_empty() {
        let save = || {
            let text = serde_json::to_vec_pretty(&directories)?;
            files::write_atomically(&file, &text, FileKind::Source)
        };
        save().map_err(failure)?;
    }
    Ok(directories)
}
