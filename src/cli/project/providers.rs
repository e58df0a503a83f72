//! The installed providers, and the host that they are under.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use planwalk_engine::provider::{self, Providers, RunningProviders};
use planwalk_lang::addr::Provider;
use planwalk_lang::config::{Constraint, ProviderPackage};
use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_lang::state::State;
use planwalk_remote::install::providers::{self, Requirements, Sources};
use planwalk_remote::install::settings::Location;
use planwalk_remote::install::{HostRule, LockFile, Settings};

use super::Project;
use super::adapters::{RemoteStates, start_tls};
use crate::cli::term::terminal_lender;

/// Providers with the constraints on each, as `Config::requirements` gives them.
pub(crate) type Needs = BTreeMap<Provider, Vec<Constraint>>;

pub(crate) struct InstalledProviders {
    pub providers: Providers,
    /// About the CLI configuration and its development overrides.
    pub warnings: Diagnostics,
}

impl Project {
    /// The CLI configuration.
    pub(crate) fn install_settings(&self, diagnostics: &mut Diagnostics) -> Arc<Settings> {
        let mut settings = Settings::load(&self.environment, &self.original_dir, diagnostics);
        settings.alias_registry = self.alias_registry;
        settings.is_cache_read_only = self.is_cache_read_only;
        Arc::new(settings)
    }

    pub(crate) fn lock_file(&self) -> Result<LockFile, Diagnostics> {
        LockFile::read(&self.environment)
    }

    /// Chooses hosts by the lock file and local mirrors. Errors in either are left for
    /// [`Project::providers`] to report.
    pub(crate) fn host_rule(&self) -> HostRule {
        let settings = self.install_settings(&mut Diagnostics::new());
        let mut local = settings.methods.clone();
        local.retain(|method| matches!(method.location, Location::Directory(_)));
        let locked = self.lock_file().unwrap_or_default().providers;
        HostRule::new(
            vec![locked.into_keys().collect()],
            Sources::new(settings, local),
        )
    }

    /// The installed providers, each checked against the lock file. Those that are needed, also by
    /// the state if it is given, must be there. The lock file's others are included if they are.
    pub(crate) fn providers(
        &self,
        needs: &Needs,
        state: Option<&State>,
    ) -> Result<InstalledProviders, Diagnostics> {
        let running = RunningProviders::from_environment(&self.environment)?;
        let mut diagnostics = Diagnostics::new();
        let settings = self.install_settings(&mut diagnostics);
        if diagnostics.has_errors() {
            return Err(diagnostics);
        }
        if let Some(state) = state {
            check_no_legacy_provider(needs, state)?;
        }
        let mut required = requirements(needs, state);
        required.retain(|provider, _| !running.contains(provider));
        let mut installed =
            providers::find(&required, &self.lock_file()?, &self.data_dir, &settings);
        if installed.diagnostics.has_errors() {
            return Err(installed.diagnostics);
        }
        installed
            .packages
            .retain(|provider, _| !running.contains(provider));
        // The CLI configuration's warnings concern only a run that uses plugins.
        let mut warnings = Diagnostics::new();
        if !installed.packages.is_empty() {
            warnings.extend(diagnostics);
            warnings.extend(override_warning(&settings, installed.packages.keys()));
        }
        installed.add_registry_aliases();
        Ok(InstalledProviders {
            providers: self
                .providers_of(&settings, installed.packages)
                .attached_to(running),
            warnings,
        })
    }

    /// Starts the providers that the lock file names, so that they are ready by the time that the
    /// configuration has loaded. Errors are left for [`Project::providers`] to report.
    pub(super) fn start_locked_providers(&self) -> Option<Providers> {
        let running = RunningProviders::from_environment(&self.environment).ok()?;
        let lock = self.lock_file().ok()?;
        if lock.providers.is_empty() {
            return None;
        }
        let mut diagnostics = Diagnostics::new();
        let settings = self.install_settings(&mut diagnostics);
        // Without a cache to fill, the later call would hash every package again.
        if diagnostics.has_errors() || settings.cache_dir.is_none() || self.is_cache_read_only {
            return None;
        }
        let mut installed = providers::find(&Requirements::new(), &lock, &self.data_dir, &settings);
        // An alias under the other default host is the same package, and is seldom used.
        let locked: Vec<_> = installed.packages.keys().cloned().collect();
        installed.add_registry_aliases();
        let providers = self
            .providers_of(&settings, installed.packages)
            .attached_to(running);
        for provider in &locked {
            providers.prestart(provider, 1);
        }
        Some(providers)
    }

    pub(super) fn providers_of(
        &self,
        settings: &Settings,
        packages: BTreeMap<Provider, ProviderPackage>,
    ) -> Providers {
        let from_backends = || Arc::new(RemoteStates(self.environment.clone())) as _;
        let options = provider::Options {
            cache_dir: settings.cache_dir.clone(),
            is_cache_read_only: settings.is_cache_read_only,
            environment: self.environment.clone(),
            remote_states: Some(self.remote_states.clone().unwrap_or_else(from_backends)),
            tls: Some(start_tls),
            terminal: terminal_lender(),
        };
        Providers::sharing(packages, options, self.shared_providers.as_deref())
    }
}

/// The providers of a state's resources.
pub(crate) fn stored_providers(state: &State) -> BTreeSet<&Provider> {
    state
        .resources
        .values()
        .map(|resource| &resource.provider.provider)
        .collect()
}

/// Refuses the providers that a state names without a namespace, which no source can supply.
pub(super) fn check_no_legacy_provider(needs: &Needs, state: &State) -> Result<(), Diagnostics> {
    let mut diagnostics = Diagnostics::new();
    for stored in stored_providers(state) {
        if &*stored.namespace != Provider::LEGACY_NAMESPACE {
            continue;
        }
        let name = &stored.type_name;
        let configured = needs.keys().find(|needed| needed.type_name == *name);
        let source = configured.map_or_else(|| format!("NAMESPACE/{name}"), Provider::short);
        diagnostics.push(
            Diagnostic::error("Legacy provider address in the state")
                .detail(format!(
                    "The state names the provider {name:?} without a namespace, as Terraform did \
                     before 0.13."
                ))
                .help(format!(
                    "Run `planwalk state replace-provider {stored} {source}`, and then `planwalk init`."
                )),
        );
    }
    diagnostics.into_result(())
}

/// The packages that a configuration and a state need.
pub(crate) fn requirements(needs: &Needs, state: Option<&State>) -> Requirements {
    let mut all = Requirements::new();
    for (provider, constraints) in needs {
        all.entry(provider.clone())
            .or_default()
            .0
            .extend_from_slice(constraints);
    }
    for provider in state.map(stored_providers).unwrap_or_default() {
        if !providers::registry_alias(provider).is_some_and(|alias| all.contains_key(&alias)) {
            all.entry(provider.clone()).or_default();
        }
    }
    all.retain(|provider, _| !provider.is_builtin());
    all
}

pub(super) fn override_warning<'a>(
    settings: &Settings,
    providers: impl Iterator<Item = &'a Provider>,
) -> Option<Diagnostic> {
    let line = |provider: &Provider| {
        Some(format!(
            "{} comes from {}.",
            provider.short(),
            settings.dev_override(provider)?.display()
        ))
    };
    let lines: Vec<String> = providers.filter_map(line).collect();
    if lines.is_empty() {
        return None;
    }
    let warning = Diagnostic::warning("Development overrides are in effect")
        .detail(lines.join("\n"))
        .help("Their versions and checksums are not checked, and a released version may not read the state that they write.");
    Some(warning)
}
