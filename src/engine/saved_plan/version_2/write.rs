//! From a plan to the layout of version 2.

use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::format;
use super::notes::Notes;
use super::shapes::Shapes;
use crate::plan::{
    Change, DeclarationAddress, DeclarationInstance, DeclarationName, Deferred, Import, LeftOut,
    LeftOutReason, LeftOutSubject, Origin, OutputChange, Plan, StateMove, Step, StepGraph,
};
use crate::saved_plan::causes::Causes;
use crate::saved_plan::values::{all, pack};
use planwalk_lang::config::{Snapshot, SnapshotModule};
use planwalk_lang::value::{self, Marks, Path, Type, Value, json};
use planwalk_lang::{addr, state};

pub(crate) fn write(plan: &Plan) -> Result<Vec<u8>, String> {
    let mut requires = Vec::new();
    if plan.changes.iter().any(|change| change.import_is_sensitive) {
        requires.push(format::SENSITIVE_IMPORTS.to_owned());
    }
    if plan.has_deferred() || !plan.steps.deferred.is_empty() {
        requires.push(format::DEFERRED_CHANGES.to_owned());
    }
    let header = format::Header { requires };
    let body = Writer::default().body(plan)?;
    let mut bytes = Vec::new();
    rmp_serde::encode::write_named(&mut bytes, &header)
        .and_then(|()| rmp_serde::encode::write_named(&mut bytes, &body))
        .map_err(|error| error.to_string())?;
    Ok(bytes)
}

type Table<T> = IndexSet<T, FxBuildHasher>;

#[derive(Default)]
struct Writer {
    types: Table<Type>,
    modules: Table<addr::ModuleInstance>,
    resources: Table<addr::Resource>,
    providers: Table<addr::ProviderConfig>,
    dependency_lists: Table<Arc<[addr::ConfigResource]>>,
}

fn index_in<T: Clone + Eq + std::hash::Hash>(table: &mut Table<T>, entry: &T) -> usize {
    table
        .get_index_of(entry)
        .unwrap_or_else(|| table.insert_full(entry.clone()).0)
}

impl Writer {
    fn body(mut self, plan: &Plan) -> Result<format::Body, String> {
        // Every field is named, so that a new one cannot be forgotten here.
        let Plan {
            id,
            timestamp,
            mode,
            targets,
            excludes,
            skipped,
            keeps_only,
            replace,
            errored,
            changes,
            drift,
            outputs,
            module_outputs,
            checks,
            left_out,
            deferred,
            deferred_outputs,
            replace_later,
            awaited_providers,
            // Neither a trial nor a round follows a saved plan in the same run.
            half_configured_providers: _,
            repeats: _,
            index_shift_moves,
            // They hold only for the files as they were.
            found_moves: _,
            steps,
            prior_state,
            modules,
            variables,
            ephemeral_variables,
            function_results,
            sources,
            origin,
            causes,
            record,
            commit,
            shapes,
            notes,
        } = plan;
        Ok(format::Body {
            id: id.clone(),
            timestamp: timestamp.clone(),
            mode: (*mode).into(),
            targets: targets.iter().map(|it| self.target(it)).collect(),
            excludes: excludes.iter().map(|it| self.target(it)).collect(),
            skipped: skipped.iter().map(|it| self.target(it)).collect(),
            keeps_only: *keeps_only,
            replace: replace.iter().map(|it| self.instance(it)).collect(),
            errored: *errored,
            changes: all(changes, |change| self.change(change))?,
            drift: all(drift, |change| self.change(change))?,
            outputs: all(outputs, |(name, output)| {
                Ok((name.clone(), self.output(output)?))
            })?,
            module_outputs: all(module_outputs, |(module, values)| {
                Ok(format::ModuleOutputs {
                    module: self.module(module),
                    values: all(values, |(name, value)| {
                        Ok((name.clone(), self.value(value)?))
                    })?,
                })
            })?,
            checks: serde_json::to_string(checks).map_err(|error| error.to_string())?,
            left_out: left_out.iter().map(|it| self.left_out(it)).collect(),
            deferred: all(deferred, |it| self.deferred(it))?,
            deferred_outputs: deferred_outputs.clone(),
            replace_later: replace_later.iter().map(|it| self.instance(it)).collect(),
            awaited_providers: (awaited_providers.iter())
                .map(|it| index_in(&mut self.providers, it))
                .collect(),
            index_shift_moves: index_shift_moves.as_ref().map(|moves| {
                let ends = |it: &StateMove| (self.instance(&it.from), self.instance(&it.to));
                moves.iter().map(ends).collect()
            }),
            prior_state: state::encode_compact(prior_state).into(),
            lineage: prior_state.lineage.clone(),
            serial: prior_state.serial,
            modules: modules.iter().map(|it| self.module(it)).collect(),
            variables: all(variables, |(name, value)| {
                Ok((name.clone(), self.value(value)?))
            })?,
            ephemeral_variables: ephemeral_variables.clone(),
            function_results: function_results.clone(),
            sources: self.sources(sources),
            origin: stored_origin(origin),
            causes: Causes::new(causes.clone()),
            record: record.as_ref().map(|record| record.to_json()),
            commit: commit.clone(),
            shapes: Shapes::new(shapes.clone()),
            notes: Notes::new(notes.clone()),
            order: self.order(steps),
            tables: self.into_tables(),
        })
    }

    /// A table's entries can add to other tables, so those that are referred to come last.
    fn into_tables(mut self) -> format::Tables {
        let mut dependency_lists = Vec::new();
        for list in std::mem::take(&mut self.dependency_lists) {
            dependency_lists.push(list.iter().map(|block| self.block(block)).collect());
        }
        let mut providers = Vec::new();
        for address in std::mem::take(&mut self.providers) {
            providers.push(format::ProviderConfig {
                module: self.module(&address.module.unkeyed()),
                provider: provider(&address.provider),
                alias: address.alias,
            });
        }
        let mut resources = Vec::new();
        for address in std::mem::take(&mut self.resources) {
            resources.push(format::Resource {
                module: self.module(&address.module),
                local: local_resource(&address.local),
            });
        }
        let step = |step: &addr::ModuleStep| format::ModuleStep {
            name: step.name.clone(),
            key: key(&step.key),
        };
        let modules = self.modules.iter();
        format::Tables {
            types: self.types.iter().map(json::encode_type).collect(),
            modules: modules
                .map(|module| module.steps().iter().map(step).collect())
                .collect(),
            resources,
            providers,
            dependency_lists,
        }
    }

    fn change(&mut self, change: &Change) -> Result<format::Change, String> {
        let mut after = None;
        if change.after != change.before {
            after = Some(self.value(&change.after)?);
        }
        Ok(format::Change {
            address: self.object(&change.address),
            previous_address: change.previous_address.as_ref().map(|it| self.instance(it)),
            provider: index_in(&mut self.providers, &change.provider),
            action: change.action.into(),
            reason: change.reason.map(Into::into),
            before: self.value(&change.before)?,
            after,
            before_identity: self.optional_value(change.before_identity.as_ref())?,
            after_identity: self.optional_value(change.after_identity.as_ref())?,
            replace_paths: all(&change.replace_paths, path)?,
            public_keys: all(&change.public_keys, path)?,
            trigger: change.trigger.clone(),
            last_read: self.optional_value(change.last_read.as_ref())?,
            private: change.private.clone(),
            import: match &change.import {
                None => None,
                Some(Import::Id(id)) => Some(format::Import::Id(id.clone())),
                Some(Import::Identity(identity)) => {
                    Some(format::Import::Identity(self.value(identity)?))
                }
            },
            import_is_sensitive: change.import_is_sensitive,
            generated_config: change.generated_config.clone(),
            dependencies: index_in(&mut self.dependency_lists, &change.dependencies),
            create_before_destroy: change.create_before_destroy,
            stays_deposed: change.stays_deposed,
        })
    }

    fn deferred(&mut self, deferred: &Deferred) -> Result<format::Deferred, String> {
        let change = deferred.change.as_ref().map(|it| self.change(it));
        Ok(format::Deferred {
            address: deferred.address.clone(),
            module: deferred.module.clone(),
            reason: deferred.reason.into(),
            waits_for: deferred.waits_for.clone(),
            change: change.transpose()?,
            stored_instances: deferred.stored_instances,
        })
    }

    fn output(&mut self, output: &OutputChange) -> Result<format::Output, String> {
        Ok(format::Output {
            action: output.action.into(),
            before: self.value(&output.before)?,
            after: self.value(&output.after)?,
            before_sensitive: output.before_sensitive,
            after_sensitive: output.after_sensitive,
        })
    }

    fn value(&mut self, value: &Value) -> Result<format::Value, String> {
        if value.marks_deep().is_ephemeral() {
            return Err("it holds an ephemeral value".to_owned());
        }
        Ok(format::Value {
            ty: index_in(&mut self.types, value.ty()),
            msgpack: pack(value, value.ty())?,
            sensitive: all(&value.paths_with(Marks::SENSITIVE), path)?,
        })
    }

    fn optional_value(&mut self, value: Option<&Value>) -> Result<Option<format::Value>, String> {
        value.map(|value| self.value(value)).transpose()
    }

    fn left_out(&mut self, entry: &LeftOut) -> format::LeftOut {
        use format::{LeftOutReason as Reason, LeftOutSubject as Subject};
        format::LeftOut {
            what: match &entry.what {
                LeftOutSubject::Object(object) => Subject::Object(self.object(object)),
                LeftOutSubject::Resource(resource) => Subject::Resource(self.resource(resource)),
                LeftOutSubject::ModuleCall(call) => Subject::ModuleCall(self.module(call)),
                LeftOutSubject::Block(block) => Subject::Block(self.block(block)),
            },
            reason: match &entry.reason {
                LeftOutReason::NotTargeted => Reason::NotTargeted,
                LeftOutReason::Excluded => Reason::Excluded,
                LeftOutReason::DependsOnExcluded(instance) => {
                    Reason::DependsOnExcluded(self.instance(instance))
                }
                LeftOutReason::NeededBy(object) => Reason::NeededBy(self.object(object)),
                LeftOutReason::Deferred => Reason::Deferred,
                LeftOutReason::Overridden => Reason::Overridden,
                LeftOutReason::Failed => Reason::Failed,
                LeftOutReason::DependencyFailed => Reason::DependencyFailed,
                LeftOutReason::Interrupted => Reason::Interrupted,
            },
        }
    }

    fn order(&mut self, graph: &StepGraph) -> format::Order {
        let pair = |at: DeclarationInstance| (at.declaration, at.module_instance);
        let step = |step: &Step<_>| match *step {
            Step::Gate => format::Step::Gate,
            Step::Evaluate(at) => format::Step::Evaluate(pair(at)),
            Step::Publish(at) => format::Step::Publish(pair(at)),
            Step::Apply {
                at,
                change,
                create_before_destroy,
            } => format::Step::Apply {
                at: pair(at),
                change,
                create_before_destroy,
            },
            Step::Destroy { change } => format::Step::Destroy { change },
        };
        format::Order {
            declarations: graph
                .declarations
                .iter()
                .map(|it| self.declaration(it))
                .collect(),
            steps: graph.steps.iter().map(step).collect(),
            edges: graph.edges.clone(),
            deferred: graph.deferred.clone(),
        }
    }

    fn declaration(&mut self, address: &DeclarationAddress) -> format::Declaration {
        use format::DeclarationName as Stored;
        format::Declaration {
            module: self.module(&address.module.unkeyed()),
            name: match address.name.clone() {
                DeclarationName::Variable(name) => Stored::Variable(name),
                DeclarationName::Local(name) => Stored::Local(name),
                DeclarationName::Output(name) => Stored::Output(name),
                DeclarationName::Check(name) => Stored::Check(name),
                DeclarationName::Resource(local) => Stored::Resource(local_resource(&local)),
                DeclarationName::ModuleCall(name) => Stored::ModuleCall(name),
                DeclarationName::Provider {
                    provider: address,
                    alias,
                } => Stored::Provider {
                    provider: provider(&address),
                    alias,
                },
            },
        }
    }

    fn sources(&mut self, sources: &Snapshot) -> format::Sources {
        let module = |module: &SnapshotModule| format::SourceModule {
            module: self.module(&module.path.unkeyed()),
            dir: module.dir.clone(),
            source: module.source.clone(),
            constraint: module.constraint.clone(),
            version: module.version.clone(),
        };
        format::Sources {
            dirs: sources.dirs.clone(),
            modules: sources.modules.iter().map(module).collect(),
            hosts: sources.hosts.clone(),
        }
    }

    fn module(&mut self, address: &addr::ModuleInstance) -> format::ModuleId {
        index_in(&mut self.modules, address)
    }

    fn resource(&mut self, address: &addr::Resource) -> format::ResourceId {
        index_in(&mut self.resources, address)
    }

    fn block(&mut self, address: &addr::ConfigResource) -> format::ResourceId {
        self.resource(&address.local.in_instance(&address.module.unkeyed()))
    }

    fn instance(&mut self, address: &addr::ResourceInstance) -> format::Instance {
        format::Instance {
            resource: self.resource(&address.resource),
            key: key(&address.key),
        }
    }

    fn object(&mut self, address: &addr::Object) -> format::Object {
        let format::Instance { resource, key } = self.instance(&address.instance);
        format::Object {
            resource,
            key,
            deposed: address.deposed.as_ref().map(|deposed| deposed.0.clone()),
        }
    }

    fn target(&mut self, target: &addr::Target) -> format::Target {
        match target {
            addr::Target::Module(address) => format::Target::Module(self.module(address)),
            addr::Target::Resource(address) => format::Target::Resource(self.resource(address)),
            addr::Target::Instance(address) => format::Target::Instance(self.instance(address)),
        }
    }
}

fn path(path: &Path) -> Result<format::Path, String> {
    all(path.steps(), |step| match step {
        value::Step::Attr(name) => Ok(format::PathStep::Attribute(name.clone())),
        value::Step::Index(key) => pack(key, &Type::Dynamic).map(format::PathStep::Index),
    })
}

fn stored_origin(origin: &Origin) -> format::Origin {
    let package = |(address, hash): (_, &String)| format::Package {
        provider: provider(address),
        hash: hash.clone(),
    };
    format::Origin {
        workspace: origin.workspace.clone(),
        location: origin.location.clone(),
        packages: origin.providers.iter().map(package).collect(),
    }
}

fn key(key: &addr::InstanceKey) -> Option<format::Key> {
    match key {
        addr::InstanceKey::None => None,
        addr::InstanceKey::Int(index) => Some(format::Key::Int(*index)),
        addr::InstanceKey::Str(name) => Some(format::Key::String(name.clone())),
    }
}

fn local_resource(local: &addr::LocalResource) -> format::LocalResource {
    format::LocalResource {
        mode: local.mode.into(),
        type_name: local.type_name.clone(),
        name: local.name.clone(),
    }
}

fn provider(provider: &addr::Provider) -> format::Provider {
    format::Provider {
        host: provider.host.clone(),
        namespace: provider.namespace.clone(),
        type_name: provider.type_name.clone(),
    }
}
