//! What other commands ask of the working directory: its providers, and the host that they are under.

use std::collections::BTreeMap;

use std::sync::Arc;

use super::init;
use crate::cli::{Exit, Invocation, ask};
use planwalk_engine::provider::{self, Providers};
use planwalk_lang::addr::Provider;
use planwalk_lang::config::ProviderPackage;
use planwalk_lang::config::{Config, Constraint};
use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_lang::state::State;
use planwalk_remote::install::providers::{self, Requirements, Sources};
use planwalk_remote::install::settings::Location;
use planwalk_remote::install::{HostRule, LockFile, Settings};

pub(super) fn settings(invocation: &Invocation, diagnostics: &mut Diagnostics) -> Arc<Settings> {
    Arc::new(Settings::load(
        &invocation.environment(),
        &invocation.original_dir,
        diagnostics,
    ))
}

pub fn lock_file(invocation: &Invocation) -> Result<LockFile, Diagnostics> {
    LockFile::read(&invocation.environment())
}

/// Goes by the lock file and local mirrors. A fault in either is reported by whoever needs a provider.
pub fn host_rule(invocation: &Invocation) -> HostRule {
    let settings = settings(invocation, &mut Diagnostics::new());
    let mut local = settings.methods.clone();
    local.retain(|method| matches!(method.location, Location::Directory(_)));
    let locked = lock_file(invocation)
        .unwrap_or_default()
        .providers
        .into_keys()
        .collect();
    HostRule::new(vec![locked], Sources::new(settings, local))
}

/// The providers of a state's resources, in order and without repeats.
pub(super) fn stored_providers(state: &State) -> Vec<Provider> {
    let all = state
        .resources
        .values()
        .map(|resource| &resource.provider.provider);
    std::collections::BTreeSet::from_iter(all)
        .into_iter()
        .cloned()
        .collect()
}

/// Providers with the constraints on each, as [`Config::requirements`] gives them.
pub type Needs = BTreeMap<Provider, Vec<Constraint>>;

/// The packages that a configuration and a state need.
pub(super) fn requirements(needs: Needs, state: Option<&State>) -> Requirements {
    let mut all = Requirements::new();
    for (provider, constraints) in needs {
        all.entry(provider).or_default().0.extend(constraints);
    }
    for provider in state.map(stored_providers).unwrap_or_default() {
        if !providers::twin(&provider).is_some_and(|twin| all.contains_key(&twin)) {
            all.entry(provider).or_default();
        }
    }
    all.retain(|provider, _| !provider.is_builtin());
    all
}

/// The installed providers, each checked against the lock file. Those that the configuration needs,
/// and the state if it is given, must be there; the lock file's others are included if they are.
///
/// This may print warnings and offer `init`, so call it before opening the full screen.
pub fn providers(
    invocation: &Invocation,
    config: &Config,
    state: Option<&State>,
) -> Result<Providers, Diagnostics> {
    providers_for(invocation, config.requirements(), state)
}

/// [`providers`] for more than one configuration needs, as with tests.
pub fn providers_for(
    invocation: &Invocation,
    needs: Needs,
    state: Option<&State>,
) -> Result<Providers, Diagnostics> {
    if invocation.env.get("TF_REATTACH_PROVIDERS").is_some() {
        let refusal = Diagnostic::error("planwalk does not support TF_REATTACH_PROVIDERS");
        return Err(refusal
            .help("Unset it, and use dev_overrides to try a provider of your own.")
            .into());
    }
    let required = requirements(needs, state);
    let mut diagnostics = Diagnostics::new();
    let settings = settings(invocation, &mut diagnostics);
    if diagnostics.has_errors() {
        return Err(diagnostics);
    }
    let find = || {
        lock_file(invocation)
            .map(|lock| providers::find(&required, &lock, &invocation.data_dir, &settings))
    };
    let mut found = find()?;
    if found
        .diagnostics
        .has_code(planwalk_lang::diag::Code::NeedsInit)
        && offer_init(invocation)
    {
        found = find()?;
        if found
            .diagnostics
            .has_code(planwalk_lang::diag::Code::NeedsInit)
        {
            let again =
                Diagnostic::error("init chose providers from another registry than expected");
            return Err(again
                .help("The directory is ready now: run the command again.")
                .into());
        }
    }
    if found.diagnostics.has_errors() {
        return Err(found.diagnostics);
    }
    diagnostics.extend(override_warning(&settings, found.packages.keys()));
    // The CLI configuration's warnings concern only a run that uses plugins.
    if !found.packages.is_empty() && !in_full_screen() {
        invocation.report(&diagnostics);
    }
    found.serve_twins();
    Ok(registry(invocation, &settings, found.packages))
}

/// Starts what [`providers`] will most likely give, known from the lock file alone, to be ready
/// once the configuration has loaded. It is silent: faults are for the later call to report.
pub fn providers_early(invocation: &Invocation) -> Option<Providers> {
    let lock = lock_file(invocation)
        .ok()
        .filter(|lock| !lock.providers.is_empty())?;
    let mut diagnostics = Diagnostics::new();
    let settings = settings(invocation, &mut diagnostics);
    // Without a cache, the later call would hash every package again.
    if diagnostics.has_errors() || settings.cache_dir.is_none() {
        return None;
    }
    let mut found = providers::find(&Requirements::new(), &lock, &invocation.data_dir, &settings);
    // A twin under the other default host is the same package, and is seldom used.
    let locked: Vec<_> = found.packages.keys().cloned().collect();
    found.serve_twins();
    let providers = registry(invocation, &settings, found.packages);
    locked
        .iter()
        .for_each(|provider| providers.prestart(provider, 1));
    Some(providers)
}

pub(super) fn registry(
    invocation: &Invocation,
    settings: &Settings,
    packages: BTreeMap<Provider, ProviderPackage>,
) -> Providers {
    let options = provider::Options {
        cache_dir: settings.cache_dir.clone(),
        environment: invocation.environment(),
        remote_states: Some(std::sync::Arc::new(crate::cli::adapters::RemoteStates(
            invocation.environment(),
        ))),
    };
    Providers::new(packages, options)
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
    (!lines.is_empty()).then(|| {
        Diagnostic::warning("Development overrides are in effect")
            .detail(lines.join("\n"))
            .help("Their versions and checksums are not checked, and a released version may not read the state that they write.")
    })
}

/// Asks a person at a terminal whether to run `init` now. True if it ran and succeeded.
pub fn offer_init(invocation: &Invocation) -> bool {
    if !invocation.is_interactive() || !invocation.may_ask(true) || in_full_screen() {
        return false;
    }
    let answer = ask(
        "This directory needs modules or providers that are not installed. Run `planwalk init` now? [Y/n] ",
    );
    if !answer
        .is_some_and(|answer| matches!(answer.trim().to_lowercase().as_str(), "" | "y" | "yes"))
    {
        return false;
    }
    init::run_plainly(invocation).map_err(|diagnostics| invocation.report(&diagnostics))
        == Ok(Exit::SUCCESS)
}

/// The full screen takes the terminal out of line mode.
fn in_full_screen() -> bool {
    // SAFETY: termios is plain data, and tcgetattr only fills it in.
    unsafe {
        let mut terminal: libc::termios = std::mem::zeroed();
        libc::tcgetattr(libc::STDIN_FILENO, &mut terminal) == 0
            && terminal.c_lflag & libc::ICANON == 0
    }
}
