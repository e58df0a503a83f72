//! Keeps the open ephemeral resources of a walk alive, and closes them when the walk is over.

use std::sync::OnceLock;
use std::time::{Duration, SystemTime};

use parking_lot::{Condvar, Mutex, MutexGuard};

use super::{BoundProvider, WalkContext, panic_error};
use crate::Operation;
use crate::graph::{WalkResult, catch_panic};
use crate::provider::{Lease, Subject};
use planwalk_lang::addr::{self, Mode};
use planwalk_lang::diag::{Diagnostic, Diagnostics, Reported, Span};

/// Keeps a provider that always asks for renewal "now" from being called in a tight loop.
const SHORTEST_RENEWAL: Duration = Duration::from_millis(100);

#[derive(Default)]
pub(super) struct Leases {
    list: Mutex<LeaseList>,
    changed: Condvar,
    /// Why the thread that renews leases could not start.
    no_renewer: OnceLock<std::io::Error>,
}

#[derive(Default)]
struct LeaseList {
    /// In the order of opening.
    open: Vec<OpenResource>,
    is_walk_over: bool,
    /// Present once a renewal has failed.
    failure: Option<Reported>,
}

#[derive(Clone)]
pub(super) struct OpenResource {
    pub address: addr::Object,
    pub bound_provider: BoundProvider,
    pub span: Span,
    pub lease: Lease,
}

impl Leases {
    /// Fails if the lease needs renewal and cannot have it. The resource is closed either way.
    pub(crate) fn add(&self, resource: OpenResource) -> Result<(), Diagnostic> {
        let mut result = Ok(());
        if let Some(error) = self.no_renewer.get()
            && resource.lease.renew_at.is_some()
        {
            result = Err(Diagnostic::error("Ephemeral resource cannot be kept open")
                .detail(format!("The thread that renews it did not start: {error}."))
                .at(resource.span)
                .about(&resource.address));
        }
        self.list.lock().open.push(resource);
        self.changed.notify_one();
        result
    }
}

impl WalkContext<'_> {
    pub(super) fn with_leases(&self, walk: impl FnOnce() -> WalkResult) -> WalkResult {
        let is_ephemeral = |node| {
            self.graph
                .resource(node)
                .is_some_and(|resource| resource.address.local.mode == Mode::Ephemeral)
        };
        if !self.graph.dag.ids().any(is_ephemeral) {
            return walk();
        }
        let mut walked = std::thread::scope(|scope| {
            let renewer = std::thread::Builder::new().name("renewer".into());
            if let Err(error) = renewer.spawn_scoped(scope, || self.renew_until_walk_is_over()) {
                self.leases.no_renewer.get_or_init(|| error);
            }
            let walked = walk();
            self.leases.list.lock().is_walk_over = true;
            self.leases.changed.notify_one();
            walked
        });
        let list = std::mem::take(&mut *self.leases.list.lock());
        if let Some(failure) = list.failure {
            walked.result = Err(failure);
        }
        // The last closes first, because it may have been opened with the help of an earlier one.
        for resource in list.open.iter().rev() {
            let closed = self.call_lease(resource, Operation::Close, |subject, diagnostics| {
                let provider = &resource.bound_provider.provider;
                provider.close_ephemeral(subject, &resource.lease.private, diagnostics)
            });
            walked.result = walked.result.and(closed);
        }
        walked
    }

    fn renew_until_walk_is_over(&self) {
        let mut list = self.leases.list.lock();
        while !list.is_walk_over {
            let next = list
                .open
                .iter()
                .enumerate()
                .filter_map(|(index, resource)| Some((resource.lease.renew_at?, index)))
                .min();
            let Some((due, index)) = next else {
                self.leases.changed.wait(&mut list);
                continue;
            };
            if let Ok(remaining) = due.duration_since(SystemTime::now()) {
                self.leases.changed.wait_for(&mut list, remaining);
                continue;
            }
            let resource = list.open[index].clone();
            match MutexGuard::unlocked(&mut list, || self.renew(&resource)) {
                Ok(lease) => list.open[index].lease = lease,
                Err(failure) => {
                    list.open[index].lease.renew_at = None;
                    list.failure = Some(failure);
                }
            }
        }
    }

    fn renew(&self, resource: &OpenResource) -> Result<Lease, Reported> {
        let mut lease = self.call_lease(resource, Operation::Renew, |subject, diagnostics| {
            let provider = &resource.bound_provider.provider;
            provider.renew_ephemeral(subject, &resource.lease.private, diagnostics)
        })?;
        let earliest = SystemTime::now() + SHORTEST_RENEWAL;
        lease.renew_at = lease.renew_at.map(|due| due.max(earliest));
        Ok(lease)
    }

    /// These calls are made outside the walker, so they catch their own panics.
    fn call_lease<T>(
        &self,
        resource: &OpenResource,
        operation: Operation,
        call: impl FnOnce(Subject<'_>, &mut Diagnostics) -> Result<T, Reported>,
    ) -> Result<T, Reported> {
        let instance = &resource.address.instance;
        let subject = Subject::new(instance.type_name(), instance);
        let started = self.begin(None, &resource.address, operation, None);
        let mut diagnostics = Diagnostics::new();
        let result = catch_panic(|| call(subject, &mut diagnostics))
            .unwrap_or_else(|message| Err(diagnostics.report(panic_error(instance, &message))));
        started.end(result.as_ref().map(|_| None));
        for diagnostic in diagnostics {
            self.report(diagnostic.or_at(resource.span).about(instance));
        }
        result
    }
}
