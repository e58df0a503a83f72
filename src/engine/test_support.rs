//! Validates, plans and applies a configuration in process, for unit tests. Only the built-in
//! provider is available, so configurations use `terraform_data`.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use tempfile::TempDir;

use crate::plan::{Action, Plan};
use crate::provider::{Options, Providers};
use crate::{
    ApplyOptions, ApplyOutcome, Context, PlanOptions, PlanOutcome, ProvisionerCall, ProvisionerHost,
};
use planwalk_lang::addr::Provider;
use planwalk_lang::config::{self, Config, Installed, LoadOptions, RawInputs};
use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_lang::schema::Block;
use planwalk_lang::state::{Discard, State};
use planwalk_lang::system::Environment;

/// A configuration in a temporary directory, and a state in memory.
pub(crate) struct TestProject {
    /// The directory is deleted when this is dropped.
    _dir: TempDir,
    /// A test may change its hooks, control or parallelism.
    pub context: Context,
    pub state: State,
}

impl TestProject {
    /// A project with one file, `main.tf`.
    #[track_caller]
    pub(crate) fn new(main: &str) -> Self {
        Self::with_files(&[("main.tf", main)])
    }

    /// `files` holds paths and their texts. A path such as `child/main.tf` makes a local module.
    #[track_caller]
    pub(crate) fn with_files(files: &[(&str, &str)]) -> Self {
        let dir = tempfile::tempdir().unwrap();
        let environment = Environment::empty(dir.path());
        let config = write_and_load(&environment, files);
        let providers = Providers::new(Default::default(), Options::new(environment));
        Self {
            _dir: dir,
            context: Context::new(
                config,
                Arc::new(providers),
                Arc::new(NoProvisioners::default()),
            ),
            state: State::default(),
        }
    }

    /// Replaces `main.tf`, and keeps the state.
    #[track_caller]
    pub(crate) fn edit(&mut self, main: &str) {
        self.edit_files(&[("main.tf", main)]);
    }

    #[track_caller]
    pub(crate) fn edit_files(&mut self, files: &[(&str, &str)]) {
        self.context.config = write_and_load(&self.context.environment, files);
    }

    pub(crate) fn validate(&self) -> Diagnostics {
        crate::validate(&self.context)
    }

    pub(crate) fn try_plan(&self, options: &PlanOptions) -> PlanOutcome {
        crate::plan(&self.context, &self.state, options)
    }

    /// A plan that must succeed.
    #[track_caller]
    pub(crate) fn plan_with(&self, options: &PlanOptions) -> Plan {
        let outcome = self.try_plan(options);
        assert!(!outcome.diagnostics.has_errors(), "{}", outcome.diagnostics);
        outcome.plan.unwrap()
    }

    #[track_caller]
    pub(crate) fn plan(&self) -> Plan {
        self.plan_with(&PlanOptions::default())
    }

    /// Applies `plan`, and keeps the resulting state even if the apply fails.
    pub(crate) fn try_apply(&mut self, plan: &Plan) -> ApplyOutcome {
        let outcome = crate::apply(&self.context, plan, &Discard, &ApplyOptions::default());
        self.state = outcome.state.clone();
        outcome
    }

    /// An apply that must succeed.
    #[track_caller]
    pub(crate) fn apply_plan(&mut self, plan: &Plan) {
        let outcome = self.try_apply(plan);
        assert!(!outcome.diagnostics.has_errors(), "{}", outcome.diagnostics);
    }

    /// Plans and applies, both of which must succeed.
    #[track_caller]
    pub(crate) fn apply(&mut self) {
        let plan = self.plan();
        self.apply_plan(&plan);
    }
}

/// The address and action of each change that does something, in address order.
pub(crate) fn actions(plan: &Plan) -> Vec<(String, Action)> {
    plan.changes
        .iter()
        .filter(|change| change.action != Action::NoOp)
        .map(|change| (change.address.to_string(), change.action))
        .collect()
}

#[track_caller]
pub(crate) fn destroy_count(plan: &Plan) -> usize {
    let changes = plan.changes.iter();
    changes.filter(|change| change.action.destroys()).count()
}

fn write_and_load(environment: &Environment, files: &[(&str, &str)]) -> Arc<Config> {
    for (name, text) in files {
        let path = environment.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    let options = LoadOptions {
        environment,
        dir: std::path::Path::new("."),
        host: &|_, _| Provider::TERRAFORM_HOST,
        inputs: &RawInputs::default(),
        ignored_file: None,
        shared: None,
    };
    let mut installed = Installed::new(environment, ".terraform".as_ref());
    let mut diagnostics = Diagnostics::new();
    let config = config::load(&options, &mut installed, &mut diagnostics);
    assert!(!diagnostics.has_errors(), "{diagnostics}");
    Arc::new(config.unwrap())
}

#[derive(Default)]
struct NoProvisioners {
    connection: Block,
}

impl ProvisionerHost for NoProvisioners {
    fn schema(&self, _: &str) -> Option<&Block> {
        None
    }

    fn connection_schema(&self) -> &Block {
        &self.connection
    }

    fn validate(&self, _: ProvisionerCall<'_>) -> Result<(), Diagnostic> {
        Ok(())
    }

    fn run(
        &self,
        _: ProvisionerCall<'_>,
        _: &(dyn Fn(&str) + Sync),
        _: &AtomicBool,
    ) -> Result<(), Diagnostic> {
        Ok(())
    }
}
