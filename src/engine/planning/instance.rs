//! Planning one configured instance of a resource or data source.

use std::sync::Arc;

use super::orphan::merge_dependencies;
use super::public_keys;
use super::refresh::Refreshed;
use super::refresh_cache::{Key, Request};
use super::resource::Configured;
use super::walk::{ObjectResult, Planning};
use crate::data_source::DataRead;
use crate::evaluation::{BoundProvider, CheckSubject, ExpressionScope};
use crate::objects::{self, ObjectMeta};
use crate::plan::{Action, Change, Mode, Reason};
use crate::proposal::{Proposal, Proposer, Replace, Verdict};
use crate::provider::Object;
use planwalk_lang::addr;
use planwalk_lang::diag::{Code, Diagnostics, Reported};
use planwalk_lang::state::{self, Status};
use planwalk_lang::value::Value;

/// One instance, ready to be planned.
#[derive(Clone)]
pub(super) struct InstanceJob<'a> {
    pub planning: &'a Planning<'a>,
    pub configured: &'a Configured<'a>,
    pub bound_provider: &'a BoundProvider,
    pub address: addr::Object,
    pub scope: ExpressionScope<'a>,
    pub subject: CheckSubject<'a>,
}

impl Planning<'_> {
    /// `None` if the instance is deferred.
    pub(crate) fn plan_instance(
        &self,
        configured: &Configured<'_>,
        diagnostics: &mut Diagnostics,
    ) -> Result<Option<ObjectResult>, Reported> {
        let Configured {
            node,
            module_instance,
            instances,
            position,
            ..
        } = *configured;
        let address = configured.address();
        let own = self
            .walk
            .rebind(&configured.bound_provider, &address.instance);
        let job = InstanceJob {
            planning: self,
            configured,
            bound_provider: own.as_ref().unwrap_or(&configured.bound_provider),
            scope: self
                .walk
                .evaluation
                .scope(module_instance)
                .repeated(instances.expansion.repeat(position)),
            subject: CheckSubject::instance(node, module_instance, address.instance.key.clone()),
            address,
        };
        let result = if self.deferrals.is_allowed {
            job.plan_or_defer(diagnostics)?
        } else {
            Some(job.plan(diagnostics)?)
        };
        let Some(InstanceResult { planned, value }) = result else {
            return Ok(None);
        };
        if value.is_none() && self.refers_to_stored_objects {
            instances.set_absent(position);
        }
        let value = value
            .unwrap_or_else(|| Value::unknown(job.bound_provider.block().implied_type().clone()));
        let postconditions = &configured.resource.config.lifecycle.postconditions;
        if self.options.mode != Mode::Destroy && !postconditions.is_empty() {
            self.walk.check(
                &job.subject,
                postconditions,
                &job.scope.with_self(value.clone()),
                diagnostics,
            );
        }
        if !value.is_wholly_known() {
            self.deferrals.note_unknown(node);
        }
        instances.set(position, value);
        Ok(Some(planned))
    }
}

pub(super) struct InstanceResult {
    pub planned: ObjectResult,
    /// What references to the instance see. Absent if there is no object to refer to.
    pub value: Option<Value>,
}

impl InstanceJob<'_> {
    pub(super) fn plan(&self, diagnostics: &mut Diagnostics) -> Result<InstanceResult, Reported> {
        match self.address.instance.mode() {
            addr::Mode::Managed => self.managed(diagnostics),
            _ => self.data(diagnostics),
        }
    }

    fn planned(&self, object: Option<Arc<state::Object>>, change: Option<Change>) -> ObjectResult {
        ObjectResult {
            address: self.address.clone(),
            provider: self.bound_provider.address.clone(),
            object,
            change: change.map(Arc::new),
            drift: None,
        }
    }

    fn creates_before_destroy(&self) -> bool {
        self.planning.selection.creates_before_destroy[self.configured.node]
    }

    fn preconditions(&self, diagnostics: &mut Diagnostics) -> Result<(), Reported> {
        if self.planning.options.mode != Mode::Destroy {
            self.planning.walk.check(
                &self.subject,
                &self.configured.resource.config.lifecycle.preconditions,
                &self.scope,
                diagnostics,
            );
        }
        diagnostics.check()
    }

    fn arguments(&self, diagnostics: &mut Diagnostics) -> Result<Value, Reported> {
        self.preconditions(diagnostics)?;
        self.planning.walk.arguments(
            &self.configured.resource.config,
            &self.address.instance,
            self.bound_provider,
            &self.scope,
            diagnostics,
        )
    }

    fn managed(&self, diagnostics: &mut Diagnostics) -> Result<InstanceResult, Reported> {
        let Self {
            planning,
            bound_provider,
            address,
            ..
        } = self;
        let resource = self.configured.resource;
        let mode = planning.options.mode;
        let stored = planning.state.current(&address.instance);
        let request = match (stored, mode) {
            (None, Mode::Normal) => planning.import_request(&address.instance),
            _ => None,
        };
        let Refreshed { current, drift } = match (stored, &request) {
            (Some(stored), _) => planning.refresh(
                bound_provider,
                address,
                stored,
                Some(resource.config.span),
                diagnostics,
            )?,
            (None, Some(request)) => Refreshed {
                current: planning.import_object(bound_provider, address, request, diagnostics)?,
                drift: None,
            },
            (None, None) => Refreshed {
                current: Object::plain(bound_provider.block().null_value()),
                drift: None,
            },
        };
        let exists = !current.value.is_null();
        let status = match stored {
            Some(stored) if exists => stored.status,
            _ => Status::Ready,
        };
        let change = match mode {
            Mode::Normal => Some(Change {
                import_is_sensitive: request.as_ref().is_some_and(|it| it.is_sensitive),
                import: request.map(|request| request.by),
                ..self.change(&current, status, diagnostics)?
            }),
            Mode::Destroy
                if exists
                    && planning
                        .selection
                        .admits_object(self.configured.node, address) =>
            {
                Some(planning.plan_removal(
                    bound_provider,
                    Some(resource),
                    address,
                    current.clone(),
                    diagnostics,
                )?)
            }
            _ => {
                self.preconditions(diagnostics)?;
                None
            }
        };
        let value = match &change {
            Some(change) if mode == Mode::Normal => Some(change.after.clone()),
            _ if exists => Some(current.value.clone()),
            _ => None,
        };
        let mut object = None;
        if exists {
            // Until it is changed, the object may still depend on what it no longer refers to.
            let is_unchanged = change
                .as_ref()
                .is_some_and(|change| change.action == Action::NoOp);
            let dependencies = match stored {
                Some(stored) if !is_unchanged => {
                    merge_dependencies(&stored.dependencies, &resource.dependencies)
                }
                _ => resource.dependencies.clone(),
            };
            let meta = ObjectMeta {
                status,
                earlier: stored.map(Arc::as_ref),
                ..ObjectMeta::new(&dependencies, self.creates_before_destroy())
            };
            object = Some(diagnostics.record(objects::encode(
                &address.instance,
                &current,
                &bound_provider.schema,
                meta,
            ))?);
        }
        Ok(InstanceResult {
            planned: ObjectResult {
                drift,
                ..self.planned(object, change)
            },
            value,
        })
    }

    fn change(
        &self,
        current: &Object,
        status: Status,
        diagnostics: &mut Diagnostics,
    ) -> Result<Change, Reported> {
        let Self {
            planning,
            bound_provider,
            address,
            ..
        } = self;
        let resource = self.configured.resource;
        let config = self.arguments(diagnostics)?;
        let trigger = planning.trigger(
            resource,
            self.configured.module_instance,
            &self.scope,
            diagnostics,
        )?;
        let requested = planning.replace.contains(&address.instance);
        let proposer = Proposer {
            bound_provider,
            resource: &resource.config,
            address: &address.instance,
            config: &config,
        };
        let Proposal {
            verdict,
            object,
            replace_paths,
        } = match status {
            Status::Tainted => proposer.propose(
                &Object::plain(bound_provider.block().null_value()),
                Replace::IfRequired,
                diagnostics,
            )?,
            Status::Ready => {
                let replace = if requested || trigger.is_some() {
                    Replace::Always
                } else {
                    Replace::IfRequired
                };
                proposer.propose(current, replace, diagnostics)?
            }
        };
        let replace = if self.creates_before_destroy() {
            Action::CreateThenDelete
        } else {
            Action::DeleteThenCreate
        };
        let (action, reason) = match verdict {
            Verdict::Create if status == Status::Tainted => (replace, Some(Reason::Tainted)),
            Verdict::Create => (Action::Create, None),
            Verdict::Keep => (Action::NoOp, None),
            Verdict::SensitivityOnly | Verdict::Update => (Action::Update, None),

            Verdict::Replace if requested => (replace, Some(Reason::Requested)),
            Verdict::Replace => (replace, Some(Reason::CannotUpdate)),
        };
        let reason = if trigger.is_some() {
            Some(Reason::Triggered)
        } else {
            reason
        };
        let after = if action == Action::NoOp {
            current.value.clone()
        } else {
            object.value
        };
        let mut public_keys = Vec::new();
        if action != Action::NoOp {
            public_keys = public_keys::find(bound_provider.block(), &config);
        }
        let change = Change {
            public_keys,
            previous_address: planning.previous_address(address),
            reason,
            before_identity: current.identity.clone(),
            after_identity: object.identity,
            replace_paths,
            trigger: if action.is_replace() { trigger } else { None },
            private: object.private,
            dependencies: resource.dependencies.clone(),
            create_before_destroy: self.creates_before_destroy(),
            ..Change::new(
                address.clone(),
                bound_provider.address.clone(),
                action,
                current.value.clone(),
                after,
            )
        };
        planning.note_if_settling(self.configured.node, &change, &config);
        diagnostics.extend(planning.check_prevent_destroy(resource, &change));
        Ok(change)
    }

    fn data(&self, diagnostics: &mut Diagnostics) -> Result<InstanceResult, Reported> {
        let Self {
            planning,
            bound_provider,
            address,
            ..
        } = self;
        let resource = self.configured.resource;
        let config = self.arguments(diagnostics)?;
        let read = DataRead {
            bound_provider,
            resource,
            address,
            config: &config,
        };
        let changes_are_planned = planning.options.mode == Mode::Normal;
        let last_read = || {
            planning
                .state
                .current(&address.instance)
                .and_then(|object| {
                    objects::decode(&address.instance, object, &bound_provider.schema).ok()
                })
        };
        let deferred = |reason, after| Change {
            reason: Some(reason),
            last_read: last_read(),
            dependencies: resource.dependencies.clone(),
            ..Change::new(
                address.clone(),
                bound_provider.address.clone(),
                Action::Read,
                bound_provider.block().null_value(),
                after,
            )
        };
        let deferral = if !config.is_wholly_known() {
            Some(Reason::ConfigUnknown)
        } else if changes_are_planned && self.awaits_changes() {
            Some(Reason::DependencyPending)
        } else if changes_are_planned && self.awaits_other_roots(&config, last_read) {
            planning.deferrals.settling.note(self.configured.node);
            Some(Reason::DependencyPending)
        } else {
            None
        };
        match deferral {
            Some(reason) if changes_are_planned => {
                return Ok(InstanceResult {
                    planned: self.planned(None, Some(deferred(reason, read.placeholder()))),
                    value: Some(read.placeholder()),
                });
            }
            // No apply will read it, so the state keeps the last read.
            Some(_) => {
                let mut planned =
                    self.planned(planning.state.current(&address.instance).cloned(), None);
                if let Some(stored) = planning.state.resources.get(&address.instance.resource) {
                    planned.provider = stored.provider.clone();
                }
                return Ok(InstanceResult {
                    planned,
                    value: last_read(),
                });
            }
            None => {}
        }
        let mut read_now = || {
            if planning.options.defer_new_reads {
                return Ok(Object::plain(read.placeholder()));
            }
            read.read(
                &planning.walk,
                None,
                self.configured.module_instance,
                diagnostics,
            )
            .map(|value| Object::plain(value.unwrap_or_else(|| read.placeholder())))
        };
        let mut result = if resource.config.check.is_some() {
            read_now()?
        } else {
            let key = Key {
                provider_config: planning.walk.pool.configuration(&bound_provider.address),
                request: Request::DataSource(config.clone()),
            };
            planning.refresh_cache.get_or_read(
                planning.options.reuse.as_deref(),
                address,
                key,
                read_now,
            )?
        };
        // An answer from the cache would come without the word that it is not final.
        if diagnostics.has_code(Code::DeferredForOtherRoot) {
            planning.refresh_cache.forget(address);
        }
        let (answers, schema) = (&planning.options.answers, bound_provider.block());
        if let Some(given) = answers.data_source(address, schema, &config, &result.value) {
            result.value = given;
        }
        let mut change = None;
        if changes_are_planned && resource.config.check.is_some() {
            change = Some(deferred(Reason::CheckNested, result.value.clone()));
        } else if changes_are_planned
            && bound_provider.address.provider.is_builtin()
            && !planning.options.defer_new_reads
            && !result.value.is_wholly_known()
        {
            // These are another root's planned outputs, and its apply will complete them.
            planning.deferrals.settling.note(self.configured.node);
            change = Some(deferred(Reason::DependencyPending, result.value.clone()));
        }
        let mut object = None;
        if result.value.is_wholly_known() {
            object = Some(diagnostics.record(objects::encode(
                &address.instance,
                &result,
                &bound_provider.schema,
                ObjectMeta::default(),
            ))?);
        }
        Ok(InstanceResult {
            planned: self.planned(object, change),
            value: Some(result.value),
        })
    }

    /// Whether a managed resource that this data source waits for has a pending change.
    fn awaits_changes(&self) -> bool {
        let planning = self.planning;
        let module_instance = self.configured.module_instance;
        self.configured.resource.awaited.iter().any(|&node| {
            let Some(changing) = planning.results[node].get().map(|result| result.changing())
            else {
                return false;
            };
            let graph = planning.walk.graph;
            if graph.resource(node).is_some() && graph.dag[node].module == module_instance.module {
                changing.by_any_action.contains(&module_instance.address)
            } else {
                !changing.by_any_action.is_empty()
            }
        })
    }
}
