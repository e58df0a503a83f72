//! Loading a project for a person, who can be offered `init` and asked for variables.
//!
//! All of this may print or ask, so it comes before the full screen opens.

use std::path::Path;
use std::sync::Arc;

use planwalk_engine::provider::Providers;
use planwalk_engine::testing::Suite;
use planwalk_lang::config::{self, Config, InputOrigin, Module, RawInputs, Variable};
use planwalk_lang::diag::{Code, Diagnostic, Diagnostics, Reported};
use planwalk_lang::state::State;
use planwalk_ui::render::Layout;
use planwalk_ui::render::terraform::prompts;

use super::install_output::InstallOutput;
use super::last_files::LastFiles;
use crate::cli::flags::{EngineFlags, VariableFlags};
use crate::cli::project::init::InitOptions;
use crate::cli::project::{
    ConfigAndInputs, LoadedProject, Needs, Project, ProviderProcesses, check_root,
};
use crate::cli::term::{Terminal, agree, ask, ask_secret};

/// What to do about a required variable that has no value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum MissingVariables {
    Refuse,
    /// Leave it out of the inputs.
    Allow,
}

/// The configuration and its inputs, with providers that are already starting. `flags` gains the
/// variables files of the last apply, if values are missing and a person asks for them.
pub(crate) fn for_walk(
    terminal: &Terminal,
    project: &Project,
    flags: &mut EngineFlags,
    diagnostics: &mut Diagnostics,
) -> Result<LoadedProject, Reported> {
    let running = ProviderProcesses::start_early(project);
    let mut found = Diagnostics::new();
    let mut read = read_root(terminal, project, &flags.variables, &mut found);
    if let Ok((config, raw_inputs)) = &read
        && may_offer(terminal)
        && !found.has_errors()
        && let Some(last) = LastFiles::find(project, flags, config.root(), raw_inputs)
        && project
            .workspace()
            .is_ok_and(|name| last.is_accepted(&name))
    {
        flags.variables = last.flags;
        found = Diagnostics::new();
        read = read_root(terminal, project, &flags.variables, &mut found);
    }
    diagnostics.extend(found);
    let (config, mut raw_inputs) = read?;
    let mut found = Diagnostics::new();
    if terminal.may_ask() && !diagnostics.has_errors() {
        ask_for_missing(&mut raw_inputs, config.root());
    }
    let inputs = raw_inputs.declared_values(config.root(), diagnostics);
    config::report_missing(&inputs, config.root(), &mut found);
    if let Some(last) = LastFiles::find(project, flags, config.root(), &raw_inputs) {
        found = last.advise(config.root(), found);
    }
    diagnostics.extend(found);
    diagnostics.check()?;
    let providers =
        diagnostics.record(providers(terminal, project, &config.requirements(), None))?;
    let loaded = ConfigAndInputs { config, inputs };
    Ok(LoadedProject::new(loaded, providers, running))
}

/// The same for a command that asks for nothing, and needs no providers yet.
pub(crate) fn config_and_inputs(
    terminal: &Terminal,
    project: &Project,
    flags: &VariableFlags,
    missing: MissingVariables,
    diagnostics: &mut Diagnostics,
) -> Result<ConfigAndInputs, Reported> {
    let (config, raw_inputs) = read_root(terminal, project, flags, diagnostics)?;
    let inputs = raw_inputs.declared_values(config.root(), diagnostics);
    if missing == MissingVariables::Refuse {
        config::report_missing(&inputs, config.root(), diagnostics);
    }
    diagnostics.check()?;
    Ok(ConfigAndInputs { config, inputs })
}

fn read_root(
    terminal: &Terminal,
    project: &Project,
    flags: &VariableFlags,
    diagnostics: &mut Diagnostics,
) -> Result<(Arc<Config>, RawInputs), Reported> {
    let raw_inputs = project.collect_inputs(flags, diagnostics);
    let config = config(terminal, project, &raw_inputs, diagnostics)?;
    check_root(&config, &raw_inputs, diagnostics);
    Ok((config, raw_inputs))
}

/// The module tree alone, for a command that evaluates nothing.
pub(crate) fn config_only(
    terminal: &Terminal,
    project: &Project,
    flags: &VariableFlags,
    diagnostics: &mut Diagnostics,
) -> Result<Arc<Config>, Reported> {
    let inputs = project.collect_inputs(flags, diagnostics);
    let config = config(terminal, project, &inputs, diagnostics)?;
    diagnostics.check()?;
    Ok(config)
}

pub(crate) fn config(
    terminal: &Terminal,
    project: &Project,
    inputs: &RawInputs,
    diagnostics: &mut Diagnostics,
) -> Result<Arc<Config>, Reported> {
    offering_init(terminal, project, diagnostics, |diagnostics| {
        project.load_config(inputs, diagnostics)
    })
}

pub(crate) fn tests(
    terminal: &Terminal,
    project: &Project,
    inputs: &RawInputs,
    test_dir: &Path,
    diagnostics: &mut Diagnostics,
) -> Suite {
    offering_init(terminal, project, diagnostics, |diagnostics| {
        project.load_tests(inputs, test_dir, diagnostics)
    })
}

/// [`Project::providers`], with its warnings printed.
pub(crate) fn providers(
    terminal: &Terminal,
    project: &Project,
    needs: &Needs,
    state: Option<&State>,
) -> Result<Providers, Diagnostics> {
    let installed = match project.providers(needs, state) {
        Err(errors) if needs_init(&errors) && offer_init(terminal, project) => {
            project.providers(needs, state).map_err(|errors| {
                if !needs_init(&errors) {
                    return errors;
                }
                Diagnostic::error("init chose providers from another registry than expected")
                    .help("The directory is ready now: run the command again.")
                    .into()
            })?
        }
        other => other?,
    };
    terminal.report(&installed.warnings);
    Ok(installed.providers)
}

/// Whether a plain `init` would install a provider that is missing.
fn needs_init(errors: &Diagnostics) -> bool {
    errors.has_code(Code::ProviderNotLocked) || errors.has_code(Code::ProviderNotInstalled)
}

/// Runs `load`, and runs it again if it needed `init` and the offer of that was taken.
fn offering_init<T>(
    terminal: &Terminal,
    project: &Project,
    diagnostics: &mut Diagnostics,
    load: impl Fn(&mut Diagnostics) -> T,
) -> T {
    let mut first_attempt = Diagnostics::new();
    let loaded = load(&mut first_attempt);
    if first_attempt.has_code(Code::NeedsInit) && offer_init(terminal, project) {
        return load(diagnostics);
    }
    diagnostics.extend(first_attempt);
    loaded
}

/// A program that drives a terminal expects none but Terraform's questions.
fn may_offer(terminal: &Terminal) -> bool {
    terminal.has_person_to_ask() && terminal.layout() == Layout::Review
}

/// Asks a person at a terminal whether to run `init` now. True if it ran and succeeded.
fn offer_init(terminal: &Terminal, project: &Project) -> bool {
    may_offer(terminal)
        && agree(
            "This directory needs modules or providers that are not installed. Run `planwalk init` now?",
        )
        && InstallOutput::text(terminal)
            .init(project, &InitOptions::default())
            .is_ok()
}

/// Asks for each required variable that has no value, until the input ends.
fn ask_for_missing(inputs: &mut RawInputs, module: &Module) {
    for variable in module.variables.values() {
        if variable.default.is_some() || inputs.contains(&variable.name) {
            continue;
        }
        let Some(text) = ask_for(variable) else {
            return;
        };
        inputs.set_text(variable.name.clone(), text, InputOrigin::Prompt);
    }
}

fn ask_for(variable: &Variable) -> Option<String> {
    let name = format!("var.{}", variable.name);
    let description = variable.description.as_deref().unwrap_or_default();
    if variable.sensitive || variable.ephemeral {
        let explanation = format!("{}\nWhat you type is not shown.", description.trim_end());
        ask_secret(&prompts::question(&name, explanation.trim_start()))
    } else {
        ask(&prompts::question(&name, description))
    }
}
