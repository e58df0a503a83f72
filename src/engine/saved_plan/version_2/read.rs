//! From the layout of version 2 to a plan.

use std::sync::Arc;

use serde::Deserialize;

use super::format;
use crate::plan::{
    Change, DeclarationAddress, DeclarationInstance, DeclarationName, Deferred, Import, LeftOut,
    LeftOutReason, LeftOutSubject, Origin, OutputChange, Plan, StateMove, Step, StepGraph,
};
use crate::saved_plan::errors::{damaged, unreadable};
use crate::saved_plan::values::{Types, all, unpack};
use planwalk_lang::config::{Snapshot, SnapshotModule};
use planwalk_lang::diag::Diagnostic;
use planwalk_lang::value::{self, Path, Type, Value};
use planwalk_lang::{addr, state};

/// The features that a plan may require of this reader.
const KNOWN_FEATURES: &[&str] = &[format::SENSITIVE_IMPORTS, format::DEFERRED_CHANGES];

/// The layout nests about ten deep. Skipping an unknown field recurses, so its depth needs a limit.
const MAX_DEPTH: usize = 64;

pub(crate) fn read(mut contents: &[u8]) -> Result<Plan, Diagnostic> {
    let mut decoder = rmp_serde::Deserializer::new(&mut contents);
    decoder.set_max_depth(MAX_DEPTH);
    let mut unknown = format::Header::deserialize(&mut decoder)
        .map_err(damaged)?
        .requires;
    unknown.retain(|feature| !KNOWN_FEATURES.contains(&feature.as_str()));
    if !unknown.is_empty() {
        let names: Vec<_> = unknown.iter().map(|name| format!("{name:?}")).collect();
        return Err(unreadable(format!(
            "It needs a feature that this planwalk lacks: {}.",
            names.join(", ")
        ))
        .help("Use the version of planwalk that saved it, or make a new plan."));
    }

    let mut decoder = rmp_serde::Deserializer::from_read_ref(contents);
    decoder.set_max_depth(MAX_DEPTH);
    let body = format::Body::deserialize(&mut decoder).map_err(damaged)?;
    let plan = plan(body).map_err(damaged)?;
    plan.check_steps().map_err(damaged)?;
    Ok(plan)
}

fn plan(body: format::Body) -> Result<Plan, String> {
    let reader = Reader::new(body.tables)?;
    let mut prior_state = state::decode(&body.prior_state).map_err(|error| error.to_string())?;
    prior_state.lineage = body.lineage;
    prior_state.serial = body.serial;
    let mut left_out: Vec<_> = all(body.left_out, |stored| reader.left_out(stored))?;
    left_out.sort_by(|a, b| a.what.cmp(&b.what));
    Ok(Plan {
        id: body.id,
        timestamp: body.timestamp,
        mode: body.mode.into(),
        targets: all(body.targets, |stored| reader.target(stored))?,
        excludes: all(body.excludes, |stored| reader.target(stored))?,
        skipped: all(body.skipped, |stored| reader.target(stored))?,
        keeps_only: body.keeps_only,
        replace: all(body.replace, |stored| reader.instance(stored))?,
        errored: body.errored,
        changes: all(body.changes, |stored| reader.change(stored))?,
        drift: all(body.drift, |stored| reader.change(stored))?,
        outputs: all(body.outputs, |(name, stored)| {
            Ok((name, reader.output(stored)?))
        })?,
        module_outputs: all(body.module_outputs, |stored| {
            let values = all(stored.values, |(name, value)| {
                Ok((name, reader.value(value)?))
            })?;
            Ok((reader.module(stored.module)?, values))
        })?,
        checks: serde_json::from_str(&body.checks).map_err(|error| error.to_string())?,
        left_out,
        deferred: all(body.deferred, |stored| reader.deferred(stored))?,
        deferred_outputs: body.deferred_outputs,
        replace_later: all(body.replace_later, |stored| reader.instance(stored))?,
        awaited_providers: (body.awaited_providers.into_iter())
            .map(|index| entry(&reader.providers, index, "provider"))
            .collect::<Result<_, _>>()?,
        half_configured_providers: Default::default(),
        repeats: 0,
        found_moves: Default::default(),
        index_shift_moves: (body.index_shift_moves)
            .map(|moves| all(moves, |stored| reader.state_move(stored)))
            .transpose()?,
        steps: reader.order(body.order)?,
        prior_state: Arc::new(prior_state),
        modules: all(body.modules, |id| reader.module(id))?,
        variables: all(body.variables, |(name, stored)| {
            Ok((name, reader.value(stored)?))
        })?,
        ephemeral_variables: body.ephemeral_variables,
        function_results: body.function_results,
        sources: Arc::new(reader.sources(body.sources)?),
        origin: origin(body.origin),
        causes: body.causes.read()?,
        record: (body
            .record
            .as_deref()
            .and_then(state::ApplyRecord::from_json))
        .map(Arc::new),
        commit: body.commit,
        shapes: body.shapes.read(),
        notes: body.notes.read(),
    })
}

struct Reader {
    types: Types,
    modules: Vec<addr::ModuleInstance>,
    resources: Vec<addr::Resource>,
    providers: Vec<addr::ProviderConfig>,
    dependency_lists: Vec<Arc<[addr::ConfigResource]>>,
}

fn entry<T: Clone>(table: &[T], index: usize, what: &str) -> Result<T, String> {
    table
        .get(index)
        .cloned()
        .ok_or_else(|| format!("it refers to a {what} that it lacks"))
}

impl Reader {
    fn new(tables: format::Tables) -> Result<Self, String> {
        let step = |step: format::ModuleStep| addr::ModuleStep {
            name: step.name,
            key: key(step.key),
        };
        let modules = tables.modules.into_iter();
        let mut reader = Self {
            types: Types::read(&tables.types)?,
            modules: modules
                .map(|steps| steps.into_iter().map(step).collect())
                .collect(),
            resources: Vec::new(),
            providers: Vec::new(),
            dependency_lists: Vec::new(),
        };
        reader.resources = all(tables.resources, |stored| {
            Ok(addr::Resource {
                module: reader.module(stored.module)?,
                local: local_resource(stored.local),
            })
        })?;
        reader.providers = all(tables.providers, |stored| {
            Ok(addr::ProviderConfig {
                module: reader.module(stored.module)?.path(),
                provider: provider(stored.provider),
                alias: stored.alias,
            })
        })?;
        reader.dependency_lists = all(tables.dependency_lists, |list| {
            all(list, |id| Ok(reader.resource(id)?.config()))
        })?;
        Ok(reader)
    }

    fn change(&self, stored: format::Change) -> Result<Arc<Change>, String> {
        let optional = |value: Option<_>| value.map(|value| self.value(value)).transpose();
        let before = self.value(stored.before)?;
        let after = optional(stored.after)?.unwrap_or_else(|| before.clone());
        Ok(Arc::new(Change {
            address: self.object(stored.address)?,
            previous_address: stored
                .previous_address
                .map(|it| self.instance(it))
                .transpose()?,
            provider: entry(&self.providers, stored.provider, "provider")?,
            action: stored.action.into(),
            reason: stored.reason.map(Into::into),
            before,
            after,
            before_identity: optional(stored.before_identity)?,
            after_identity: optional(stored.after_identity)?,
            replace_paths: all(stored.replace_paths, path)?,
            public_keys: all(stored.public_keys, path)?,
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
            import_is_sensitive: stored.import_is_sensitive,
            generated_config: stored.generated_config,
            dependencies: entry(
                &self.dependency_lists,
                stored.dependencies,
                "dependency list",
            )?,
            create_before_destroy: stored.create_before_destroy,
            stays_deposed: stored.stays_deposed,
        }))
    }

    fn deferred(&self, stored: format::Deferred) -> Result<Deferred, String> {
        Ok(Deferred {
            address: stored.address,
            module: stored.module,
            reason: stored.reason.into(),
            waits_for: stored.waits_for,
            change: stored.change.map(|it| self.change(it)).transpose()?,
            stored_instances: stored.stored_instances,
        })
    }

    fn state_move(
        &self,
        (from, to): (format::Instance, format::Instance),
    ) -> Result<StateMove, String> {
        Ok(StateMove {
            from: self.instance(from)?,
            to: self.instance(to)?,
        })
    }

    fn output(&self, stored: format::Output) -> Result<OutputChange, String> {
        Ok(OutputChange {
            action: stored.action.into(),
            before: self.value(stored.before)?,
            after: self.value(stored.after)?,
            before_sensitive: stored.before_sensitive,
            after_sensitive: stored.after_sensitive,
        })
    }

    fn value(&self, stored: format::Value) -> Result<Value, String> {
        let sensitive: Vec<_> = all(stored.sensitive, path)?;
        self.types.value(stored.ty, &stored.msgpack, &sensitive)
    }

    fn left_out(&self, stored: format::LeftOut) -> Result<LeftOut, String> {
        use format::{LeftOutReason as Reason, LeftOutSubject as Subject};
        Ok(LeftOut {
            what: match stored.what {
                Subject::Object(object) => LeftOutSubject::Object(self.object(object)?),
                Subject::Resource(id) => LeftOutSubject::Resource(self.resource(id)?),
                Subject::ModuleCall(id) => LeftOutSubject::ModuleCall(self.module(id)?),
                Subject::Block(id) => LeftOutSubject::Block(self.resource(id)?.config()),
            },
            reason: match stored.reason {
                Reason::NotTargeted => LeftOutReason::NotTargeted,
                Reason::Excluded => LeftOutReason::Excluded,
                Reason::DependsOnExcluded(instance) => {
                    LeftOutReason::DependsOnExcluded(self.instance(instance)?)
                }
                Reason::NeededBy(object) => LeftOutReason::NeededBy(self.object(object)?),
                Reason::Deferred => LeftOutReason::Deferred,
                Reason::Overridden => LeftOutReason::Overridden,
                Reason::Failed => LeftOutReason::Failed,
                Reason::DependencyFailed => LeftOutReason::DependencyFailed,
                Reason::Interrupted => LeftOutReason::Interrupted,
            },
        })
    }

    fn order(&self, stored: format::Order) -> Result<StepGraph, String> {
        let named = |(declaration, module_instance)| DeclarationInstance {
            declaration,
            module_instance,
        };
        let step = |step| match step {
            format::Step::Gate => Step::Gate,
            format::Step::Evaluate(at) => Step::Evaluate(named(at)),
            format::Step::Publish(at) => Step::Publish(named(at)),
            format::Step::Apply {
                at,
                change,
                create_before_destroy,
            } => Step::Apply {
                at: named(at),
                change,
                create_before_destroy,
            },
            format::Step::Destroy { change } => Step::Destroy { change },
        };
        Ok(StepGraph {
            declarations: all(stored.declarations, |stored| self.declaration(stored))?,
            steps: stored.steps.into_iter().map(step).collect(),
            edges: stored.edges,
            deferred: stored.deferred,
        })
    }

    fn declaration(&self, stored: format::Declaration) -> Result<DeclarationAddress, String> {
        use format::DeclarationName as Stored;
        Ok(DeclarationAddress {
            module: self.module(stored.module)?.path(),
            name: match stored.name {
                Stored::Variable(name) => DeclarationName::Variable(name),
                Stored::Local(name) => DeclarationName::Local(name),
                Stored::Output(name) => DeclarationName::Output(name),
                Stored::Check(name) => DeclarationName::Check(name),
                Stored::Resource(local) => DeclarationName::Resource(local_resource(local)),
                Stored::ModuleCall(name) => DeclarationName::ModuleCall(name),
                Stored::Provider {
                    provider: address,
                    alias,
                } => DeclarationName::Provider {
                    provider: provider(address),
                    alias,
                },
            },
        })
    }

    fn sources(&self, stored: format::Sources) -> Result<Snapshot, String> {
        let modules = all(stored.modules, |module| {
            Ok(SnapshotModule {
                path: self.module(module.module)?.path(),
                dir: module.dir,
                source: module.source,
                constraint: module.constraint,
                version: module.version,
            })
        })?;
        Ok(Snapshot {
            dirs: stored.dirs,
            modules,
            hosts: stored.hosts,
        })
    }

    fn module(&self, id: format::ModuleId) -> Result<addr::ModuleInstance, String> {
        entry(&self.modules, id, "module")
    }

    fn resource(&self, id: format::ResourceId) -> Result<addr::Resource, String> {
        entry(&self.resources, id, "resource")
    }

    fn instance(&self, stored: format::Instance) -> Result<addr::ResourceInstance, String> {
        Ok(addr::ResourceInstance {
            resource: self.resource(stored.resource)?,
            key: key(stored.key),
        })
    }

    fn object(&self, stored: format::Object) -> Result<addr::Object, String> {
        let format::Object {
            resource,
            key,
            deposed,
        } = stored;
        Ok(addr::Object {
            instance: self.instance(format::Instance { resource, key })?,
            deposed: deposed.map(addr::DeposedKey),
        })
    }

    fn target(&self, stored: format::Target) -> Result<addr::Target, String> {
        Ok(match stored {
            format::Target::Module(id) => addr::Target::Module(self.module(id)?),
            format::Target::Resource(id) => addr::Target::Resource(self.resource(id)?),
            format::Target::Instance(stored) => addr::Target::Instance(self.instance(stored)?),
        })
    }
}

fn path(stored: format::Path) -> Result<Path, String> {
    all(stored, |step| match step {
        format::PathStep::Attribute(name) => Ok(value::Step::Attr(name)),
        format::PathStep::Index(key) => unpack(&key, &Type::Dynamic).map(value::Step::Index),
    })
}

fn origin(stored: format::Origin) -> Origin {
    let packages = stored.packages.into_iter();
    Origin {
        workspace: stored.workspace,
        location: stored.location,
        providers: packages
            .map(|package| (provider(package.provider), package.hash))
            .collect(),
    }
}

fn key(stored: Option<format::Key>) -> addr::InstanceKey {
    match stored {
        None => addr::InstanceKey::None,
        Some(format::Key::Int(index)) => addr::InstanceKey::Int(index),
        Some(format::Key::String(name)) => addr::InstanceKey::Str(name),
    }
}

fn local_resource(stored: format::LocalResource) -> addr::LocalResource {
    addr::LocalResource::new(stored.mode.into(), stored.type_name, stored.name)
}

fn provider(stored: format::Provider) -> addr::Provider {
    addr::Provider {
        host: stored.host,
        namespace: stored.namespace,
        type_name: stored.type_name,
    }
}
