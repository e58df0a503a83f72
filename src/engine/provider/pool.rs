//! The processes of one provider: those waiting to be used, and those in use.

use std::collections::VecDeque;
use std::sync::{Arc, OnceLock, Weak};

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
    /// Every configuration is given the same process.
    has_one_process: bool,
    shared_schema: Option<Arc<SharedSchema>>,
}

/// A package's cached schema, for the pools of several roots. It is set once one of them has tried
/// to fill the cache, and to `None` if the schema is not of those that are cached.
pub(super) type SharedSchema = OnceLock<Option<Arc<ProviderSchema>>>;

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
            has_one_process: false,
            shared_schema: None,
        }
    }

    pub(crate) fn host(&self) -> &Host {
        &self.host
    }

    pub(crate) fn with_one_process(mut self) -> Self {
        self.has_one_process = true;
        self
    }

    pub(crate) fn with_shared_schema(mut self, schema: Arc<SharedSchema>) -> Self {
        self.shared_schema = Some(schema);
        self
    }

    pub(crate) fn schema(&self) -> Result<Arc<ProviderSchema>, Diagnostic> {
        if let Some(known) = &*self.schema.read() {
            return known.get();
        }
        let mut known = self.schema.write();
        known.get_or_insert_with(|| self.load_schema()).get()
    }

    fn load_schema(&self) -> KnownSchema {
        let from_cache = || self.host.cached_schema(&self.source).map(Arc::new);
        let mut fetched = None;
        let cached = match &self.shared_schema {
            // The other roots wait for the first, so that a large schema is asked for only once.
            Some(shared) => {
                let fill_cache = || {
                    fetched = Some(self.fetch_schema());
                    from_cache()
                };
                (shared.get_or_init(|| from_cache().or_else(fill_cache))).clone()
            }
            None => from_cache(),
        };
        (fetched.or(cached.map(KnownSchema::Cached))).unwrap_or_else(|| self.fetch_schema())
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
        let count = if self.has_one_process { 1 } else { count };
        let mut waiting = self.waiting.lock();
        while waiting.len() < count {
            waiting.push_back(self.launch());
        }
    }

    /// A process that the caller may configure.
    pub(crate) fn take(&self) -> Result<Arc<Plugin>, Diagnostic> {
        if self.has_one_process {
            return self.borrow();
        }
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
        if self.has_one_process {
            // It outlives the walk that asked it to stop.
            waiting.retain(|process| process.is_usable());
        }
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
