//! From the layout of version 1 to a plan.

use std::sync::Arc;

use super::format;
use crate::declarations::Declarations;
use crate::ordering;
use crate::plan::{
    Action, Change, Import, LeftOut, LeftOutReason, LeftOutSubject, Mode, Origin, OutputChange,
    Plan, Reason, StepGraph,
};
use crate::saved_plan::causes::Causes;
use crate::saved_plan::errors::{damaged, unreadable};
use crate::saved_plan::values::{Types, all, unpack};
use planwalk_lang::config::{self, Snapshot, SnapshotModule};
use planwalk_lang::diag::{Diagnostic, Diagnostics, Reported};
use planwalk_lang::value::{self, Path, Type, Value};
use planwalk_lang::{addr, state};

pub(crate) fn read(contents: &[u8]) -> Result<Plan, Diagnostic> {
    let body = postcard::from_bytes(contents).map_err(damaged)?;
    let mut plan = plan(body).map_err(damaged)?;
    if !plan.errored {
        let mut diagnostics = Diagnostics::new();
        plan.steps = derive_steps(&plan, &mut diagnostics).map_err(|_| {
            unreadable(format!(
                "The order of its changes cannot be worked out.\n{diagnostics}"
            ))
        })?;
    }
    plan.check_steps().map_err(damaged)?;
    Ok(plan)
}

fn derive_steps(plan: &Plan, diagnostics: &mut Diagnostics) -> Result<StepGraph, Reported> {
    let config = Arc::new(diagnostics.record(config::load_snapshot(&plan.sources))?);
    let graph = diagnostics.record(Declarations::build(&config, &plan.prior_state))?;
    let module_instances = diagnostics.record(ordering::module_instances_of(&graph, plan, None))?;
    ordering::derive_steps(&graph, &module_instances, plan, diagnostics)
}

/// What changes refer to by index.
struct Tables {
    types: Types,
    providers: Vec<addr::ProviderConfig>,
    dependency_lists: Vec<Arc<[addr::ConfigResource]>>,
}

fn plan(body: format::Body) -> Result<Plan, String> {
    let dependency_list = |list: Vec<_>| list.into_iter().map(config_resource).collect();
    let tables = Tables {
        types: Types::read(&body.types)?,
        providers: body.providers.into_iter().map(provider_config).collect(),
        dependency_lists: body
            .dependency_lists
            .into_iter()
            .map(dependency_list)
            .collect(),
    };
    let mut prior_state = state::decode(&body.prior_state).map_err(|error| error.to_string())?;
    prior_state.lineage = body.lineage;
    prior_state.serial = body.serial;
    let causes: Causes = match &body.causes {
        Some(json) => serde_json::from_str(json).map_err(|error| format!("its causes: {error}"))?,
        None => Causes::default(),
    };
    let mut left_out: Vec<_> = body.held_back.into_iter().map(held_back).collect();
    left_out.sort_by(|a, b| a.what.cmp(&b.what));
    Ok(Plan {
        id: body.id,
        timestamp: body.timestamp,
        mode: mode(body.mode),
        targets: body.targets.into_iter().map(target).collect(),
        excludes: body.excludes.into_iter().map(target).collect(),
        replace: body.replace.into_iter().map(instance).collect(),
        errored: body.errored,
        changes: all(body.changes, |stored| tables.change(stored))?,
        drift: all(body.drift, |stored| tables.change(stored))?,
        outputs: all(body.outputs, |stored| tables.output(stored))?,
        checks: serde_json::from_str(&body.checks).map_err(|error| error.to_string())?,
        left_out,
        prior_state: Arc::new(prior_state),
        modules: body.modules.into_iter().map(module_instance).collect(),
        variables: all(body.variables, |(name, value)| {
            Ok((name, tables.value(value)?))
        })?,
        ephemeral_variables: body.ephemeral_variables,
        function_results: body.function_results,
        sources: Arc::new(sources(body.sources)),
        origin: origin(body.origin),
        causes: causes.read()?,
        ..Plan::default()
    })
}

impl Tables {
    fn change(&self, stored: format::Change) -> Result<Arc<Change>, String> {
        let optional = |value: Option<_>| value.map(|value| self.value(value)).transpose();
        let before = self.value(stored.before)?;
        let after = optional(stored.after)?.unwrap_or_else(|| before.clone());
        let provider = self
            .providers
            .get(stored.provider)
            .ok_or("a change has no provider")?;
        let dependencies = self
            .dependency_lists
            .get(stored.dependencies)
            .ok_or("a change has no dependency list")?;
        Ok(Arc::new(Change {
            address: object(stored.address),
            previous_address: stored.previous_address.map(instance),
            provider: provider.clone(),
            action: action(stored.action),
            reason: stored.reason.map(reason),
            before,
            after,
            before_identity: optional(stored.before_identity)?,
            after_identity: optional(stored.after_identity)?,
            replace_paths: all(stored.replace_paths, path)?,
            public_keys: Vec::new(),
            trigger: stored.trigger,
            last_read: optional(stored.last_read)?,
            private: stored.private,
            import: match stored.import {
                None => None,
                Some(format::Import::Id(id)) => Some(Import::Id(id)),
                Some(format::Import::Identity(identity)) => {
                    Some(Import::Identity(self.value(identity)?))
                }
            },
            import_is_sensitive: false,
            generated_config: stored.generated_config,
            dependencies: dependencies.clone(),
            create_before_destroy: stored.create_before_destroy,
            stays_deposed: false,
        }))
    }

    fn output(&self, stored: format::Output) -> Result<(addr::Name, OutputChange), String> {
        let output = OutputChange {
            action: action(stored.action),
            before: self.value(stored.before)?,
            after: self.value(stored.after)?,
            before_sensitive: stored.before_sensitive,
            after_sensitive: stored.after_sensitive,
        };
        Ok((stored.name, output))
    }

    fn value(&self, stored: format::Value) -> Result<Value, String> {
        let sensitive: Vec<_> = all(stored.sensitive, path)?;
        self.types.value(stored.ty, &stored.msgpack, &sensitive)
    }
}

fn path(stored: format::Path) -> Result<Path, String> {
    all(stored, |step| match step {
        format::PathStep::Attribute(name) => Ok(value::Step::attr(name.as_str())),
        format::PathStep::Index(key) => unpack(&key, &Type::Dynamic).map(value::Step::Index),
    })
}

fn held_back(stored: format::HeldBack) -> LeftOut {
    LeftOut {
        what: LeftOutSubject::Object(object(stored.object)),
        reason: LeftOutReason::NeededBy(object(stored.needed_by)),
    }
}

fn sources(stored: format::Sources) -> Snapshot {
    let module = |module: format::SourceModule| SnapshotModule {
        path: module.path.into_iter().collect(),
        dir: module.dir,
        source: module.source,
        constraint: module.constraint,
        version: module.version,
    };
    Snapshot {
        dirs: stored.dirs,
        modules: stored.modules.into_iter().map(module).collect(),
        hosts: stored.hosts,
    }
}

fn origin(stored: format::Origin) -> Origin {
    let providers = stored.providers.into_iter();
    Origin {
        workspace: stored.workspace,
        location: stored.location,
        providers: providers
            .map(|(address, hash)| (provider(address), hash))
            .collect(),
    }
}

fn mode(stored: format::Mode) -> Mode {
    match stored {
        format::Mode::Normal => Mode::Normal,
        format::Mode::Destroy => Mode::Destroy,
        format::Mode::RefreshOnly => Mode::RefreshOnly,
    }
}

fn action(stored: format::Action) -> Action {
    match stored {
        format::Action::NoOp => Action::NoOp,
        format::Action::Create => Action::Create,
        format::Action::Read => Action::Read,
        format::Action::Update => Action::Update,
        format::Action::DeleteThenCreate => Action::DeleteThenCreate,
        format::Action::CreateThenDelete => Action::CreateThenDelete,
        format::Action::Delete => Action::Delete,
        format::Action::Forget => Action::Forget,
    }
}

fn reason(stored: format::Reason) -> Reason {
    match stored {
        format::Reason::Tainted => Reason::Tainted,
        format::Reason::CannotUpdate => Reason::CannotUpdate,
        format::Reason::Requested => Reason::Requested,
        format::Reason::Triggered => Reason::Triggered,
        format::Reason::NoResourceConfig => Reason::NoResourceConfig,
        format::Reason::NoModule => Reason::NoModule,
        format::Reason::WrongRepetition => Reason::WrongRepetition,
        format::Reason::CountIndex => Reason::CountIndex,
        format::Reason::EachKey => Reason::EachKey,
        format::Reason::NoMoveTarget => Reason::NoMoveTarget,
        format::Reason::ConfigUnknown => Reason::ConfigUnknown,
        format::Reason::DependencyPending => Reason::DependencyPending,
        format::Reason::CheckNested => Reason::CheckNested,
    }
}

fn key(stored: format::InstanceKey) -> addr::InstanceKey {
    match stored {
        format::InstanceKey::None => addr::InstanceKey::None,
        format::InstanceKey::Int(index) => addr::InstanceKey::Int(index),
        format::InstanceKey::Str(name) => addr::InstanceKey::Str(name),
    }
}

fn module_instance(stored: format::ModuleInstance) -> addr::ModuleInstance {
    let step = |step: format::ModuleStep| addr::ModuleStep {
        name: step.name,
        key: key(step.key),
    };
    stored.into_iter().map(step).collect()
}

fn local_resource(stored: format::LocalResource) -> addr::LocalResource {
    let mode = match stored.mode {
        format::ResourceMode::Data => addr::Mode::Data,
        format::ResourceMode::Ephemeral => addr::Mode::Ephemeral,
        format::ResourceMode::Managed => addr::Mode::Managed,
    };
    addr::LocalResource::new(mode, stored.type_name, stored.name)
}

fn config_resource(stored: format::ConfigResource) -> addr::ConfigResource {
    local_resource(stored.local).in_module(&stored.module.into_iter().collect())
}

fn resource(stored: format::Resource) -> addr::Resource {
    local_resource(stored.local).in_instance(&module_instance(stored.module))
}

fn instance(stored: format::ResourceInstance) -> addr::ResourceInstance {
    resource(stored.resource).instance(key(stored.key))
}

fn object(stored: format::Object) -> addr::Object {
    addr::Object {
        instance: instance(stored.instance),
        deposed: stored.deposed.map(addr::DeposedKey),
    }
}

fn target(stored: format::Target) -> addr::Target {
    match stored {
        format::Target::Module(stored) => addr::Target::Module(module_instance(stored)),
        format::Target::Resource(stored) => addr::Target::Resource(resource(stored)),
        format::Target::Instance(stored) => addr::Target::Instance(instance(stored)),
    }
}

fn provider(stored: format::Provider) -> addr::Provider {
    addr::Provider {
        host: stored.host,
        namespace: stored.namespace,
        type_name: stored.type_name,
    }
}

fn provider_config(stored: format::ProviderConfig) -> addr::ProviderConfig {
    addr::ProviderConfig {
        module: stored.module.into_iter().collect(),
        provider: provider(stored.provider),
        alias: stored.alias,
    }
}
