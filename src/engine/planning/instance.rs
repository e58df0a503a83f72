//! Planning one configured instance of a resource or data source.

use std::sync::Arc;

use super::leftover::{check_prevent_destroy, merged};
use super::readings::{About, Question};
use super::refresh::Refreshed;
use super::resource::Configured;
use super::walk::{Planned, Planning};
use crate::data_source::DataRead;
use crate::evaluation::{BoundProvider, CheckSubject, ExpressionScope};
use crate::objects::{self, ObjectMeta};
use crate::plan::{Action, Change, Mode, Reason};
use crate::proposal::{Proposal, Proposer, Replace, Verdict};
use crate::provider::Object;
use planwalk_lang::addr;
use planwalk_lang::diag::Diagnostics;
use planwalk_lang::state::{self, Status};
use planwalk_lang::value::Value;

/// One instance, ready to be planned.
struct Job<'a> {
    planning: &'a Planning<'a>,
    configured: &'a Configured<'a>,
    binding: &'a BoundProvider,
    address: addr::Object,
    scope: ExpressionScope<'a>,
    subject: CheckSubject<'a>,
}

impl Planning<'_> {
    pub fn plan_instance(
        &self,
        configured: &Configured<'_>,
        diagnostics: &mut Diagnostics,
    ) -> Option<Planned> {
        let Configured {
            node,
            frame,
            instances,
            position,
            ..
        } = *configured;
        let address = configured.address();
        let own = self.run.rebind(&configured.binding, &address.instance);
        let job = Job {
            planning: self,
            configured,
            binding: own.as_ref().unwrap_or(&configured.binding),
            scope: self
                .run
                .evaluation
                .scope(frame)
                .repeated(instances.expansion.repeat(position)),
            subject: CheckSubject::instance(node, frame, address.instance.key.clone()),
            address,
        };
        let (planned, value) = match job.address.instance.mode() {
            addr::Mode::Managed => job.managed(diagnostics)?,
            _ => job.data(diagnostics)?,
        };
        let value =
            value.unwrap_or_else(|| Value::unknown(job.binding.block().implied_type().clone()));
        let postconditions = &configured.resource.config.lifecycle.postconditions;
        if self.options.mode != Mode::Destroy && !postconditions.is_empty() {
            self.run.check(
                &job.subject,
                postconditions,
                &job.scope.with_self(value.clone()),
                diagnostics,
            );
        }
        instances.set(position, value);
        planned
    }
}

/// What the state is to hold, unless that stays as it is, and what dependents see, if anything.
type Result = Option<(Option<Planned>, Option<Value>)>;

impl Job<'_> {
    fn planned(&self, object: Option<Arc<state::Object>>, change: Option<Change>) -> Planned {
        Planned {
            address: self.address.clone(),
            provider: self.binding.address.clone(),
            object,
            change: change.map(Arc::new),
            drift: None,
        }
    }

    fn preconditions(&self, diagnostics: &mut Diagnostics) -> Option<()> {
        if self.planning.options.mode != Mode::Destroy {
            self.planning.run.check(
                &self.subject,
                &self.configured.resource.config.lifecycle.preconditions,
                &self.scope,
                diagnostics,
            );
        }
        (!diagnostics.has_errors()).then_some(())
    }

    fn arguments(&self, diagnostics: &mut Diagnostics) -> Option<Value> {
        self.preconditions(diagnostics)?;
        self.planning
            .run
            .arguments(
                &self.configured.resource.config,
                &self.address.instance,
                self.binding,
                &self.scope,
                diagnostics,
            )
            .ok()
    }

    fn managed(&self, diagnostics: &mut Diagnostics) -> Result {
        let Self {
            planning,
            binding,
            address,
            ..
        } = self;
        let (resource, mode) = (self.configured.resource, planning.options.mode);
        let stored = planning.state.current(&address.instance);
        let request = planning
            .import_request(&address.instance)
            .filter(|_| stored.is_none() && mode == Mode::Normal);
        let Refreshed { current, drift } = match (stored, &request) {
            (Some(stored), _) => planning.refresh(
                binding,
                address,
                stored,
                Some(resource.config.span),
                diagnostics,
            )?,
            (None, Some(request)) => Refreshed {
                current: planning.import_object(binding, address, request, diagnostics)?,
                drift: None,
            },
            (None, None) => Refreshed {
                current: Object::plain(binding.block().null_value()),
                drift: None,
            },
        };
        let exists = !current.value.is_null();
        let status = stored
            .filter(|_| exists)
            .map_or(Status::Ready, |stored| stored.status);
        let change = match mode {
            Mode::Normal => Some(Change {
                import: request.map(|request| request.by),
                ..self.change(&current, status, diagnostics)?
            }),
            Mode::Destroy
                if exists
                    && planning
                        .selection
                        .admits(self.configured.node, &address.instance) =>
            {
                Some(planning.plan_removal(
                    binding,
                    Some(resource),
                    address,
                    current.clone(),
                    diagnostics,
                )?)
            }
            _ => self.preconditions(diagnostics).map(|()| None)?,
        };
        let value = match &change {
            Some(change) if mode == Mode::Normal => Some(change.after.clone()),
            _ => exists.then(|| current.value.clone()),
        };
        let mut object = None;
        if exists {
            // Until it is changed, the object may still stand on what it no longer refers to.
            let settled = change
                .as_ref()
                .is_some_and(|change| change.action == Action::NoOp);
            let dependencies = stored.filter(|_| !settled).map_or_else(
                || resource.dependencies.clone(),
                |stored| merged(&stored.dependencies, &resource.dependencies),
            );
            let kept = ObjectMeta {
                status,
                earlier: stored.map(Arc::as_ref),
                ..ObjectMeta::new(&dependencies, resource.create_before_destroy)
            };
            object = Some(diagnostics.ok(objects::encode(
                &address.instance,
                &current,
                &binding.schema,
                kept,
            ))?);
        }
        Some((
            Some(Planned {
                drift,
                ..self.planned(object, change)
            }),
            value,
        ))
    }

    fn change(
        &self,
        current: &Object,
        status: Status,
        diagnostics: &mut Diagnostics,
    ) -> Option<Change> {
        let Self {
            planning,
            binding,
            address,
            ..
        } = self;
        let resource = self.configured.resource;
        let config = self.arguments(diagnostics)?;
        let trigger = planning.trigger(self.configured, &self.scope, diagnostics)?;
        let requested = planning.replace.contains(&address.instance);
        let proposer = Proposer {
            binding,
            resource: &resource.config,
            address: &address.instance,
            config: &config,
        };
        let Proposal {
            verdict,
            object,
            replace_paths,
        } = match status {
            Status::Tainted => proposer
                .propose(
                    &Object::plain(binding.block().null_value()),
                    Replace::IfRequired,
                    diagnostics,
                )
                .ok()?,
            Status::Ready => {
                let replace = if requested || trigger.is_some() {
                    Replace::Always
                } else {
                    Replace::IfRequired
                };
                proposer.propose(current, replace, diagnostics).ok()?
            }
        };
        let replace = if resource.create_before_destroy {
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
        let change = Change {
            previous_address: planning.previous_address(address),
            reason,
            before_identity: current.identity.clone(),
            after_identity: object.identity,
            replace_paths,
            trigger: trigger.filter(|_| action.is_replace()),
            private: object.private,
            dependencies: resource.dependencies.clone(),
            create_before_destroy: resource.create_before_destroy,
            ..Change::new(
                address.clone(),
                binding.address.clone(),
                action,
                current.value.clone(),
                after,
            )
        };
        diagnostics.extend(check_prevent_destroy(resource, &change));
        Some(change)
    }

    fn data(&self, diagnostics: &mut Diagnostics) -> Result {
        let Self {
            planning,
            binding,
            address,
            ..
        } = self;
        let resource = self.configured.resource;
        let config = self.arguments(diagnostics)?;
        let read = DataRead {
            binding,
            resource,
            address,
            config: &config,
        };
        let changes_are_planned = planning.options.mode == Mode::Normal;
        let last_read = || {
            planning
                .state
                .current(&address.instance)
                .and_then(|object| objects::decode(&address.instance, object, &binding.schema).ok())
        };
        let deferred = |reason, after| Change {
            reason: Some(reason),
            last_read: last_read(),
            dependencies: resource.dependencies.clone(),
            ..Change::new(
                address.clone(),
                binding.address.clone(),
                Action::Read,
                binding.block().null_value(),
                after,
            )
        };
        let waits = match config.is_wholly_known() {
            false => Some(Reason::ConfigUnknown),
            true => {
                (changes_are_planned && self.awaits_changes()).then_some(Reason::DependencyPending)
            }
        };
        match waits {
            Some(reason) if changes_are_planned => {
                return Some((
                    Some(self.planned(None, Some(deferred(reason, read.placeholder())))),
                    Some(read.placeholder()),
                ));
            }
            Some(_) => return Some((None, last_read())),
            None => {}
        }
        let mut ask = || {
            read.read(&planning.run, None, self.configured.frame, diagnostics)
                .ok()
                .map(Object::plain)
        };
        let result = if resource.config.check.is_some() {
            ask()?
        } else {
            let question = Question {
                provider_config: planning.run.pool.configuration(&binding.address),
                about: About::Arguments(config.clone()),
            };
            planning.readings.recall_or(
                planning.options.reuse.as_deref(),
                address,
                question,
                ask,
            )?
        };
        let change = resource
            .config
            .check
            .as_ref()
            .filter(|_| changes_are_planned)
            .map(|_| deferred(Reason::CheckNested, result.value.clone()));
        let mut object = None;
        if result.value.is_wholly_known() {
            object = Some(diagnostics.ok(objects::encode(
                &address.instance,
                &result,
                &binding.schema,
                ObjectMeta::default(),
            ))?);
        }
        Some((Some(self.planned(object, change)), Some(result.value)))
    }

    fn awaits_changes(&self) -> bool {
        let (planning, frame) = (self.planning, self.configured.frame);
        self.configured.resource.awaited.iter().any(|&node| {
            let Some(changing) = planning.results[node].get().map(|result| result.changing())
            else {
                return false;
            };
            if planning.run.graph.dag[node].module == frame.module {
                changing.contains_key(&frame.address)
            } else {
                !changing.is_empty()
            }
        })
    }
}
