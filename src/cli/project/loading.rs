//! Loading the configuration, and the values of its variables.

use std::cell::LazyCell;
use std::path::Path;
use std::sync::Arc;

use planwalk_engine::testing::Suite;
use planwalk_lang::config::{
    self, Config, InputArgument, InputValues, Installed, LoadOptions, Locator, Module, RawInputs,
};
use planwalk_lang::diag::{Diagnostics, Reported};
use planwalk_lang::syntax::ParseCache;
use planwalk_remote::install::HostRule;

use super::{Needs, Project};
use crate::cli::flags::{LoadFlags, VariableFlags};

#[derive(Clone)]
pub(crate) struct ConfigAndInputs {
    pub config: Arc<Config>,
    pub inputs: InputValues,
}

pub(crate) struct ConfigAndNeeds {
    pub config: Config,
    /// The providers that the configuration and its tests need.
    pub needs: Needs,
}

type HostOf<'a> = &'a dyn Fn(&str, &str) -> &'static str;

impl Project {
    /// Reads `TF_VAR_` variables, the automatic files and the flags.
    pub(crate) fn collect_inputs(
        &self,
        flags: &VariableFlags,
        diagnostics: &mut Diagnostics,
    ) -> RawInputs {
        RawInputs::collect(&self.environment, &flags.arguments, diagnostics)
    }

    /// The `-var-file`s, in order, in words that are the same in every checkout.
    pub(crate) fn variable_files(&self, flags: &VariableFlags) -> Vec<String> {
        let mut files = Vec::new();
        for argument in &flags.arguments {
            if let InputArgument::File(path) = argument {
                files.push(self.environment.relative(path));
            }
        }
        files
    }

    /// Refuses flags that cannot be read, for a command that needs no value from them. Terraform's
    /// does, because it loads the modules where ours finds the state through the root alone.
    pub(crate) fn check_variable_flags(&self, flags: &VariableFlags) -> Result<(), Diagnostics> {
        let mut diagnostics = Diagnostics::new();
        RawInputs::default().add_arguments(&self.environment, &flags.arguments, &mut diagnostics);
        diagnostics.into_result(())
    }

    /// The module tree. `inputs` serve the constant variables that module sources use. A directory
    /// without configuration files loads as an empty root, whose `file_count` is zero.
    pub(crate) fn load_config(
        &self,
        inputs: &RawInputs,
        diagnostics: &mut Diagnostics,
    ) -> Result<Arc<Config>, Reported> {
        let host = self.lazy_host_rule();
        let mut own = Diagnostics::new();
        let config = config::load(
            &self.load_options(&host, inputs),
            &mut self.installed_modules(),
            &mut own,
        );
        diagnostics.extend(own.sorted());
        config.map(Arc::new)
    }

    /// Like [`Project::load_config`], but parses only the blocks that `cache` does not hold.
    pub(super) fn reload_config(
        &self,
        inputs: &RawInputs,
        cache: &mut ParseCache,
        diagnostics: &mut Diagnostics,
    ) -> Result<Arc<Config>, Reported> {
        let host = self.lazy_host_rule();
        let mut own = Diagnostics::new();
        let config = config::load_cached(
            &self.load_options(&host, inputs),
            &mut self.installed_modules(),
            cache,
            &mut own,
        );
        diagnostics.extend(own.sorted());
        config.map(Arc::new)
    }

    /// The test files, and the modules that they run.
    pub(crate) fn load_tests(
        &self,
        inputs: &RawInputs,
        test_dir: &Path,
        diagnostics: &mut Diagnostics,
    ) -> Suite {
        let host = self.lazy_host_rule();
        let mut own = Diagnostics::new();
        let suite = Suite::load(
            &self.load_options(&host, inputs),
            test_dir,
            &mut self.installed_modules(),
            &mut own,
        );
        diagnostics.extend(own.sorted());
        suite
    }

    /// Loads the configuration and its tests with the modules that `locator` finds or installs.
    pub(crate) fn load_needs(
        &self,
        flags: &LoadFlags,
        rule: &HostRule,
        locator: &mut dyn Locator,
        diagnostics: &mut Diagnostics,
    ) -> Result<ConfigAndNeeds, Reported> {
        let inputs = self.collect_inputs(&flags.variables, diagnostics);
        let host = |namespace: &str, type_name: &str| rule.host(namespace, type_name);
        let options = self.load_options(&host, &inputs);
        let config = config::load(&options, locator, diagnostics)?;
        let suite = Suite::load(&options, &flags.test_directory, locator, diagnostics);
        diagnostics.check()?;
        let needs = suite.requirements(&config);
        Ok(ConfigAndNeeds { config, needs })
    }

    /// The root module as far as it can be read, without its calls: enough to find the backend.
    pub(crate) fn load_root_module(&self, host: HostOf, diagnostics: &mut Diagnostics) -> Module {
        config::load_module(&self.environment, &self.root_dir, host, diagnostics)
    }

    pub(crate) fn installed_modules(&self) -> Installed {
        Installed::new(&self.environment, &self.data_dir)
    }

    /// Reads the lock file and the CLI configuration only if some provider needs a host.
    pub(crate) fn lazy_host_rule(&self) -> impl Fn(&str, &str) -> &'static str {
        let rule = LazyCell::new(|| self.host_rule());
        move |namespace, type_name| rule.host(namespace, type_name)
    }

    fn load_options<'a>(&'a self, host: HostOf<'a>, inputs: &'a RawInputs) -> LoadOptions<'a> {
        LoadOptions {
            environment: &self.environment,
            dir: &self.root_dir,
            host,
            inputs,
            ignored_file: self.ignored_file.as_deref(),
            shared: self.shared_modules.as_deref(),
        }
    }
}

/// Checks what is asked only of a root module, and that it declares every input that was given.
pub(crate) fn check_root(config: &Config, inputs: &RawInputs, diagnostics: &mut Diagnostics) {
    config.check_as_root(diagnostics);
    inputs.report_undeclared(config.root(), diagnostics);
}
