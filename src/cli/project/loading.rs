//! Loading the working directory's configuration and the values of its variables.

use std::cell::LazyCell;
use std::path::Path;
use std::sync::Arc;

use super::{Invocation, VariableFlags, setup, variables};
use planwalk_engine::testing::Suite;
use planwalk_lang::config::{self, Config, InputValues, Installed, LoadOptions, Module, RawInputs};
use planwalk_lang::diag::Diagnostics;

pub struct Loaded {
    pub config: Arc<Config>,
    pub inputs: InputValues,
}

/// What to do about a required variable that has no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Missing {
    /// Ask on standard input, and refuse if there is no answer.
    Ask,
    Refuse,
    /// Leave it out of the inputs.
    Allow,
}

/// The module tree and its inputs; `None` if there is any error. A directory without
/// configuration files loads as an empty root, whose `file_count` is zero.
pub fn load(
    invocation: &Invocation,
    flags: &VariableFlags,
    missing: Missing,
    diagnostics: &mut Diagnostics,
) -> Option<Loaded> {
    let errors_before = diagnostics.error_count();
    let mut raw = flags.collect(invocation, diagnostics);
    let config = load_config(invocation, &raw, diagnostics)?;
    config.check_as_root(diagnostics);
    let root = config.root();
    raw.report_undeclared(root, diagnostics);
    if missing == Missing::Ask && diagnostics.error_count() == errors_before {
        variables::ask_for_missing(&mut raw, root);
    }
    let inputs = raw.declared_values(root, diagnostics);
    if missing != Missing::Allow {
        config::report_missing(&inputs, root, diagnostics);
    }
    (diagnostics.error_count() == errors_before).then_some(Loaded { config, inputs })
}

/// The module tree alone; `inputs` serve the constant variables that module sources use. Where
/// modules are not installed, a person at a terminal is offered `init`.
pub fn load_config(
    invocation: &Invocation,
    inputs: &RawInputs,
    diagnostics: &mut Diagnostics,
) -> Option<Arc<Config>> {
    with_installed_modules(
        invocation,
        inputs,
        diagnostics,
        |options, installed, found| config::load(options, installed, found).ok(),
    )
    .map(Arc::new)
}

/// The test files, and the modules that they run.
pub fn load_tests(
    invocation: &Invocation,
    inputs: &RawInputs,
    test_dir: &Path,
    diagnostics: &mut Diagnostics,
) -> Suite {
    with_installed_modules(
        invocation,
        inputs,
        diagnostics,
        |options, installed, found| Suite::load(options, test_dir, installed, found),
    )
}

fn with_installed_modules<T>(
    invocation: &Invocation,
    inputs: &RawInputs,
    diagnostics: &mut Diagnostics,
    load: impl Fn(&LoadOptions<'_>, &mut Installed, &mut Diagnostics) -> T,
) -> T {
    let attempt = || {
        let mut found = Diagnostics::new();
        let options = LoadOptions {
            environment: &invocation.environment(),
            dir: Path::new("."),
            host: &lazy_host_rule(invocation),
            inputs,
        };
        let mut installed = Installed::new(&invocation.environment(), &invocation.data_dir);
        let loaded = load(&options, &mut installed, &mut found);
        let needs_init = found.has_code(planwalk_lang::diag::Code::NeedsInit);
        (loaded, found, needs_init)
    };
    let (mut loaded, mut found, needs_init) = attempt();
    if needs_init && setup::offer_init(invocation) {
        (loaded, found, _) = attempt();
    }
    diagnostics.extend(found.sorted());
    loaded
}

/// Reads the lock file and the CLI configuration only if some provider needs a host.
fn lazy_host_rule(invocation: &Invocation) -> impl Fn(&str, &str) -> &'static str {
    let rule = LazyCell::new(|| setup::host_rule(invocation));
    move |namespace, type_name| rule.host(namespace, type_name)
}

/// The root module as far as it can be read, without its calls: enough to find the backend.
pub fn load_root_module(invocation: &Invocation, diagnostics: &mut Diagnostics) -> Module {
    config::load_module(
        &invocation.environment(),
        Path::new("."),
        &lazy_host_rule(invocation),
        diagnostics,
    )
}
