//! The processes of one provider: those waiting to be used, and those in use.

use std::collections::VecDeque;
use std::sync::{Arc, Weak};

use parking_lot::{Mutex, RwLock};

use super::plugin::{Host, Plugin, Process, Source};
use super::{FunctionError, Provider};
use planwalk_lang::addr;
use planwalk_lang::diag::Diagnostic;
use planwalk_lang::schema::ProviderSchema;
use planwalk_lang::value::Value;

pub(super) struct Pool {
    address: addr::Provider,
    source: Source,
    host: Arc<Host>,
    schema: RwLock<Option<KnownSchema>>,
    /// The processes that have been launched and not yet taken to be configured.
    waiting: Mutex<VecDeque<Arc<Process>>>,
    taken: Mutex<Vec<Weak<Process>>>,
}

enum KnownSchema {
    Cached(Arc<ProviderSchema>),
    Fetched(Arc<ProviderSchema>),
    Failed(Box<Diagnostic>),
}

impl KnownSchema {
    fn get(&self) -> Result<Arc<ProviderSchema>, Diagnostic> {
        match self {
            Self::Cached(schema) | Self::Fetched(schema) => Ok(schema.clone()),
            Self::Failed(error) => Err(Diagnostic::clone(error)),
        }
    }
}

impl Pool {
    pub(crate) fn new(address: addr::Provider, source: Source, host: Arc<Host>) -> Self {
        Self {
            address,
            source,
            host,
            schema: RwLock::default(),
            waiting: Mutex::default(),
            taken: Mutex::default(),
        }
    }

    pub(crate) fn schema(&self) -> Result<Arc<ProviderSchema>, Diagnostic> {
        if let Some(known) = &*self.schema.read() {
            return known.get();
        }
        let load = || match self.host.cached_schema(&self.source) {
            Some(schema) => KnownSchema::Cached(Arc::new(schema)),
            None => self.fetch_schema(),
        };
        self.schema.write().get_or_insert_with(load).get()
    }

    /// Replaces a schema that came from the cache with the provider's own, and says whether it did.
    pub(crate) fn replace_cached_schema(&self) -> bool {
        let mut known = self.schema.write();
        if !matches!(*known, Some(KnownSchema::Cached(_))) {
            return false;
        }
        // A provider that fails now says nothing against its cached schema.
        let fetched @ KnownSchema::Fetched(_) = self.fetch_schema() else {
            return false;
        };
        *known = Some(fetched);
        true
    }

    fn fetch_schema(&self) -> KnownSchema {
        let schema = self.host.fetch_schema(&self.source, &self.shared_process());
        match schema {
            Ok(schema) => KnownSchema::Fetched(Arc::new(schema)),
            Err(error) => KnownSchema::Failed(Box::new(error)),
        }
    }

    pub(crate) fn prestart(&self, count: usize) {
        let mut waiting = self.waiting.lock();
        while waiting.len() < count {
            waiting.push_back(self.launch());
        }
    }

    /// A process for the caller alone.
    pub(crate) fn take(&self) -> Result<Arc<Plugin>, Diagnostic> {
        self.prestart(1);
        let schema = self.schema()?;
        let mut waiting = self.waiting.lock();
        // A process can die while a person reviews the plan.
        waiting.retain(|process| !process.has_failed_since_start());
        let process = waiting.pop_front().unwrap_or_else(|| self.launch());
        let mut taken = self.taken.lock();
        taken.retain(|process| process.strong_count() > 0);
        taken.push(Arc::downgrade(&process));
        drop((waiting, taken));
        Plugin::new(process, schema).map(Arc::new)
    }

    /// A process that others may use too, and that the caller must not configure.
    pub(crate) fn borrow(&self) -> Result<Arc<Plugin>, Diagnostic> {
        Plugin::new(self.shared_process(), self.schema()?).map(Arc::new)
    }

    pub(crate) fn call_function(
        &self,
        name: &str,
        arguments: &[Value],
    ) -> Result<Value, FunctionError> {
        self.borrow()?.call_function(name, arguments)
    }

    /// Any working process, since schema, validation and function calls need no configuration.
    fn shared_process(&self) -> Arc<Process> {
        let mut waiting = self.waiting.lock();
        waiting.retain(|process| !process.has_failed_since_start());
        let in_use = || {
            self.taken
                .lock()
                .iter()
                .filter_map(Weak::upgrade)
                .find(|process| process.is_usable())
        };
        waiting.front().cloned().or_else(in_use).unwrap_or_else(|| {
            let process = self.launch();
            waiting.push_back(process.clone());
            process
        })
    }

    fn launch(&self) -> Arc<Process> {
        self.host.launch(&self.address, &self.source)
    }
}
