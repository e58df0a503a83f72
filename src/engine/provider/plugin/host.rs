//! What all the plugin processes of one command share.

use std::sync::Arc;

use parking_lot::{Mutex, RwLock};

use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::endpoint::Endpoint;
use super::launch::Launch;
use super::output::Output;
use super::process::{Process, Signals};
use super::{cache, schemas};
use crate::provider::{LogSink, Options};
use planwalk_lang::addr;
use planwalk_lang::config::ProviderPackage;
use planwalk_lang::diag::Diagnostic;
use planwalk_lang::schema::ProviderSchema;
use planwalk_lang::system::{Environment, runtime};

/// Where a provider's processes come from.
pub(in crate::provider) enum Source {
    Package(ProviderPackage),
    /// One process serves all configurations. Its code may differ from run to run, so its schema
    /// is never cached.
    Running(Endpoint),
}

pub(in crate::provider) struct Host {
    options: Options,
    sink: Arc<RwLock<Option<LogSink>>>,
    /// Cancelled to end every process.
    ending: CancellationToken,
    /// Cancelled to kill the processes so far, and then replaced.
    killing: Mutex<CancellationToken>,
    supervisors: TaskTracker,
}

impl Host {
    pub(crate) fn new(options: Options) -> Self {
        Self {
            options,
            sink: Arc::default(),
            ending: CancellationToken::new(),
            killing: Mutex::default(),
            supervisors: TaskTracker::new(),
        }
    }

    pub(crate) fn options(&self) -> &Options {
        &self.options
    }

    pub(crate) fn environment(&self) -> &Environment {
        &self.options.environment
    }

    /// Returns at once, while the process starts or the connection is made.
    pub(crate) fn launch(&self, address: &addr::Provider, source: &Source) -> Arc<Process> {
        let output = Output::new(address.clone(), self.sink.clone());
        let signals = Signals {
            end: self.ending.child_token(),
            kill: self.killing.lock().clone(),
        };
        match source {
            Source::Package(package) => {
                let launch = Launch::new(address, &package.executable, &self.options);
                let (process, supervisor) = Process::new(launch, output, signals);
                self.supervisors.spawn_on(supervisor, runtime().handle());
                process
            }
            Source::Running(endpoint) => {
                let (process, supervisor) = Process::attach(endpoint.clone(), output, signals);
                self.supervisors.spawn_on(supervisor, runtime().handle());
                process
            }
        }
    }

    /// What the package last answered in this environment, if that is cached.
    pub(crate) fn cached_schema(&self, source: &Source) -> Option<ProviderSchema> {
        schemas::decode(self.cache_entry(source)?.read()?).ok()
    }

    /// Asks `process` for its schema, and brings the cache up to date.
    pub(crate) fn fetch_schema(
        &self,
        source: &Source,
        process: &Process,
    ) -> Result<ProviderSchema, Diagnostic> {
        let raw = schemas::fetch(process)?;
        let _ = process.schema_requested.set(Ok(()));
        if !self.options.is_cache_read_only
            && let Some(entry) = self.cache_entry(source)
            && let Err(error) = entry.write(&raw)
        {
            tracing::warn!("cannot cache a schema as {}: {error}", entry.file.display());
        }
        schemas::decode(raw).map_err(|problem| {
            Diagnostic::error("Invalid provider schema")
                .detail(format!(
                    "The schema of provider {} cannot be used: {problem}.",
                    process.address().short()
                ))
                .help("This is a fault in the provider. Try another version of it.")
        })
    }

    fn cache_entry(&self, source: &Source) -> Option<cache::Entry> {
        let Source::Package(package) = source else {
            return None;
        };
        Some(cache::Entry::new(
            self.options.cache_dir.as_ref()?,
            package.hash.as_ref()?,
            self.environment(),
        ))
    }

    pub(crate) fn set_log_sink(&self, sink: LogSink) {
        *self.sink.write() = Some(sink);
    }

    pub(crate) fn kill_all(&self) {
        std::mem::take(&mut *self.killing.lock()).cancel();
    }

    /// Ends every process, and waits until they are gone.
    pub(crate) fn shut_down(&self) {
        self.ending.cancel();
        self.supervisors.close();
        futures::executor::block_on(self.supervisors.wait());
    }
}
