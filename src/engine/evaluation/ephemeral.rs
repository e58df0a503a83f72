//! Ephemeral resources: opened in each phase, renewed on time, and closed when the walk is over.

use std::time::{Duration, SystemTime};

use parking_lot::{Condvar, Mutex, MutexGuard};

use super::{
    BoundProvider, Expansion, FrameScope, ModuleInstanceScope, Subject, WalkContext, place,
};
use crate::Operation;
use crate::change;
use crate::declarations::ResourceNode;
use crate::graph::NodeId;
use crate::provider::{self, Lease};
use planwalk_lang::addr::{self, Mode};
use planwalk_lang::diag::{Diagnostics, Span};
use planwalk_lang::value::{Marks, Value};

/// Keeps a provider that always asks for renewal "now" from being called in a tight loop.
const SHORTEST_RENEWAL: Duration = Duration::from_millis(100);

#[derive(Default)]
pub(super) struct Leases {
    ledger: Mutex<Ledger>,
    changed: Condvar,
}

#[derive(Default)]
struct Ledger {
    open: Vec<Open>,
    closing: bool,
}

#[derive(Clone)]
struct Open {
    address: addr::Object,
    binding: BoundProvider,
    span: Span,
    lease: Lease,
}

impl WalkContext<'_> {
    /// Opens all the instances of an ephemeral resource in one frame. True if that succeeded.
    pub fn open_ephemeral(&self, node: NodeId, frame: &ModuleInstanceScope) -> bool {
        let Some(resource) = self
            .graph
            .resource(node)
            .filter(|_| frame.overridden.is_none())
        else {
            return true;
        };
        let opened = self.attempt(|diagnostics| {
            let binding = self.bind(
                &resource.provider,
                &resource.address.local,
                Some(frame.module),
                diagnostics,
            )?;
            let scope = self.evaluation.scope(frame);
            let expansion = Expansion::evaluate(&resource.config.repetition, &scope, diagnostics)?;
            let instances = frame.expand(node, expansion, binding.block().implied_type())?;
            for position in 0..instances.expansion.len() {
                let subject = Subject::instance(node, frame, instances.expansion.key(position));
                let scope = scope.clone().repeated(instances.expansion.repeat(position));
                instances.set(
                    position,
                    self.open(resource, &subject, &binding, &scope, diagnostics)?,
                );
            }
            Some(())
        });
        opened.is_some()
    }

    fn open(
        &self,
        resource: &ResourceNode,
        subject: &Subject<'_>,
        binding: &BoundProvider,
        scope: &FrameScope<'_>,
        diagnostics: &mut Diagnostics,
    ) -> Option<Value> {
        let block = &resource.config;
        let address = block
            .addr
            .in_instance(&subject.frame.address)
            .instance(subject.key.clone())
            .current();
        let binding = self
            .rebind(binding, &address.instance)
            .unwrap_or_else(|| binding.clone());
        self.check(subject, &block.lifecycle.preconditions, scope, diagnostics);
        if diagnostics.has_errors() {
            return None;
        }
        let config = self.arguments(block, &address.instance, &binding, scope, diagnostics)?;
        let (plain, marks) = config.unmark_deep_with_paths();
        let value = if plain.is_wholly_known() {
            let call = self.begin(None, &address, Operation::Open, None);
            let mut answers = Diagnostics::new();
            let opened = binding.provider.open_ephemeral(
                provider::Subject::new(&block.addr.type_name, &address.instance),
                &plain,
                &mut answers,
            );
            call.end(None, opened.is_some());
            diagnostics.extend(place(
                answers,
                Some((&block.body, block.span)),
                &config,
                &address,
            ));
            let opened = opened?;
            self.leases.ledger.lock().open.push(Open {
                address,
                binding: binding.clone(),
                span: block.span,
                lease: opened.lease,
            });
            self.leases.changed.notify_one();
            opened.value
        } else {
            change::proposed_data(binding.block(), &plain)
        };
        let value = binding
            .block()
            .mark_sensitive(&value.mark_paths(&marks))
            .with_marks(Marks::EPHEMERAL);
        self.check(
            subject,
            &block.lifecycle.postconditions,
            &scope.with_self(value.clone()),
            diagnostics,
        );
        Some(value)
    }

    pub(super) fn with_leases<T>(&self, walk: impl FnOnce() -> T) -> T {
        let is_ephemeral = |node| {
            self.graph
                .resource(node)
                .is_some_and(|resource| resource.address.local.mode == Mode::Ephemeral)
        };
        if !self.graph.dag.ids().any(is_ephemeral) {
            return walk();
        }
        let result = std::thread::scope(|scope| {
            scope.spawn(|| self.renew_until_closing());
            let result = walk();
            self.leases.ledger.lock().closing = true;
            self.leases.changed.notify_one();
            result
        });
        // One may have been opened with the help of an earlier one.
        for open in std::mem::take(&mut *self.leases.ledger.lock())
            .open
            .iter()
            .rev()
        {
            self.tend(open, Operation::Close, |subject, answers| {
                open.binding
                    .provider
                    .close_ephemeral(subject, &open.lease.private, answers)
            });
        }
        result
    }

    fn renew_until_closing(&self) {
        let mut ledger = self.leases.ledger.lock();
        while !ledger.closing {
            let due = ledger
                .open
                .iter()
                .enumerate()
                .filter_map(|(index, open)| Some((open.lease.renew_at?, index)))
                .min();
            let Some((at, index)) = due else {
                self.leases.changed.wait(&mut ledger);
                continue;
            };
            if let Ok(remaining) = at.duration_since(SystemTime::now()) {
                self.leases.changed.wait_for(&mut ledger, remaining);
                continue;
            }
            let open = ledger.open[index].clone();
            let renewed = MutexGuard::unlocked(&mut ledger, || {
                self.tend(&open, Operation::Renew, |subject, answers| {
                    open.binding
                        .provider
                        .renew_ephemeral(subject, &open.lease.private, answers)
                })
            });
            let mut lease = renewed.unwrap_or(Lease {
                renew_at: None,
                ..open.lease
            });
            lease.renew_at = lease
                .renew_at
                .map(|at| at.max(SystemTime::now() + SHORTEST_RENEWAL));
            ledger.open[index].lease = lease;
        }
    }

    fn tend<T>(
        &self,
        open: &Open,
        operation: Operation,
        ask: impl FnOnce(provider::Subject<'_>, &mut Diagnostics) -> T,
    ) -> T {
        let (call, instance) = (
            self.begin(None, &open.address, operation, None),
            &open.address.instance,
        );
        let mut answers = Diagnostics::new();
        let result = ask(
            provider::Subject::new(instance.type_name(), instance),
            &mut answers,
        );
        call.end(None, !answers.has_errors());
        self.report(
            answers
                .into_iter()
                .map(|answer| answer.or_at(open.span).about(instance))
                .collect::<Diagnostics>(),
        );
        result
    }
}
