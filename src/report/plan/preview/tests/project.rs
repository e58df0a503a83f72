//! The engine in process, with only its built-in provider.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use planwalk_ui::document::Action;
use planwalk_ui::review::{Choice, Preview, Review};
use tempfile::TempDir;

use crate::report;
use planwalk_engine::choice;
use planwalk_engine::plan::Plan;
use planwalk_engine::provider::{Options, Providers};
use planwalk_engine::{
    self as engine, ApplyOptions, Context, PlanOptions, ProvisionerCall, ProvisionerHost,
};
use planwalk_lang::addr::{Provider, Target};
use planwalk_lang::config::{self, Config, Installed, LoadOptions, RawInputs};
use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_lang::schema::Block;
use planwalk_lang::state::{Discard, State};
use planwalk_lang::syntax::address::parse_target;
use planwalk_lang::system::Environment;

pub(crate) struct Project {
    _dir: TempDir,
    pub context: Context,
    pub state: State,
}

/// A plan under review.
#[derive(Clone)]
pub(crate) struct Reviewed {
    pub options: PlanOptions,
    pub plan: Plan,
}

/// By address and deposed key, the action and the JSON of each change, outputs included.
pub(crate) type Changes = BTreeMap<(String, Option<String>), (Action, String)>;

impl Project {
    pub(crate) fn new(files: &[(impl AsRef<str>, impl AsRef<str>)]) -> Self {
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

    pub(crate) fn edit(&mut self, files: &[(impl AsRef<str>, impl AsRef<str>)]) {
        self.context.config = write_and_load(&self.context.environment, files);
    }

    pub(crate) fn plan(&self, options: PlanOptions) -> Result<Reviewed, Diagnostics> {
        let outcome = engine::plan(&self.context, &self.state, &options);
        let plan = outcome.diagnostics.into_result(outcome.plan)?.unwrap();
        Ok(Reviewed { options, plan })
    }

    /// The state after a plan. The project's own stays as it is.
    pub(crate) fn state_after(&self, plan: &Plan) -> Result<State, Diagnostics> {
        let outcome = engine::apply(&self.context, plan, &Discard, &ApplyOptions::default());
        outcome.diagnostics.into_result(outcome.state)
    }

    pub(crate) fn apply(&mut self) {
        let reviewed = self.plan(PlanOptions::default()).unwrap();
        self.state = self.state_after(&reviewed.plan).unwrap();
    }

    pub(crate) fn review(&self, plan: &Plan) -> Review {
        report::plan::review_for_screen(plan, &self.context.config)
    }

    /// What the dialog shows, and what confirming it makes the current plan.
    pub(crate) fn choose(&self, current: &Reviewed, choice: Choice) -> (Preview, Option<Reviewed>) {
        let choice = report::plan::engine_choice(choice, &current.options.choices);
        let (context, state) = (&self.context, &self.state);
        let result = choice::preview(context, state, &current.options, &current.plan, &choice);
        let shown = report::plan::preview(&result);
        let next = result.ok().map(|preview| Reviewed {
            options: preview.options,
            plan: preview.plan,
        });
        (shown, next)
    }

    /// The options that the printed command stands for, if there is one.
    pub(crate) fn command(&self, current: &Reviewed) -> Option<PlanOptions> {
        let (context, state) = (&self.context, &self.state);
        let flags = choice::equivalent_flags(context, state, &current.options, &current.plan)?;
        let retyped = |list: &[Target]| list.iter().map(|it| target(&it.to_string())).collect();
        Some(PlanOptions {
            mode: current.options.mode,
            targets: retyped(&flags.targets),
            excludes: retyped(&flags.excludes),
            ..PlanOptions::default()
        })
    }
}

pub(crate) fn target(text: &str) -> Target {
    parse_target(text).unwrap()
}

/// Read from the public document, so that it shares nothing with the engine's own comparison.
pub(crate) fn changes(plan: &Plan) -> Changes {
    let document = super::super::super::outline(plan, |_| true);
    let mut changes = Changes::new();
    for it in &document.resource_changes {
        let action = it.change.action;
        if action != Action::NoOp || it.previous_address.is_some() || it.change.importing.is_some()
        {
            let json = serde_json::to_string(it).unwrap();
            changes.insert((it.address.clone(), it.deposed.clone()), (action, json));
        }
    }
    for (name, change) in &document.output_changes {
        if change.action != Action::NoOp {
            let json = serde_json::to_string(change).unwrap();
            changes.insert((format!("output.{name}"), None), (change.action, json));
        }
    }
    changes
}

fn write_and_load(
    environment: &Environment,
    files: &[(impl AsRef<str>, impl AsRef<str>)],
) -> Arc<Config> {
    for (name, text) in files {
        let path = environment.path(name.as_ref());
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text.as_ref()).unwrap();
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
