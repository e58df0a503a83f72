//! The providers available to one command.

use std::collections::BTreeMap;

use std::sync::Arc;

use super::builtin::{self, Builtin};
use super::plugin::{Host, RunningProviders, Source};
use super::pool::Pool;
use super::{LogSink, Options, Provider, SharedProviders};
use planwalk_lang::addr;
use planwalk_lang::config::ProviderPackage;
use planwalk_lang::diag::{Code, Diagnostic, did_you_mean};
use planwalk_lang::eval::ProviderFunction;
use planwalk_lang::eval::functions::{CallError, Parameter};
use planwalk_lang::schema::{FunctionParameter, ProviderSchema};
use planwalk_lang::system::Environment;
use planwalk_lang::value::Value;

/// Starts providers and knows their schemas. Dropping it ends every process that it started.
pub struct Providers {
    packages: BTreeMap<addr::Provider, ProviderPackage>,
    pools: BTreeMap<addr::Provider, Arc<Pool>>,
    builtin: Arc<Builtin>,
    host: Arc<Host>,
}

impl Providers {
    /// No process starts until one is needed.
    pub fn new(packages: BTreeMap<addr::Provider, ProviderPackage>, options: Options) -> Self {
        Self::sharing(packages, options, None)
    }

    /// For one of several roots, which use the processes and schemas of `shared` where they can.
    pub fn sharing(
        packages: BTreeMap<addr::Provider, ProviderPackage>,
        options: Options,
        shared: Option<&SharedProviders>,
    ) -> Self {
        let builtin = Arc::new(Builtin::new(options.remote_states.clone()));
        let host = Arc::new(Host::new(options));
        let mut pools = BTreeMap::new();
        for (address, package) in &packages {
            let pool = match shared {
                Some(shared) => shared.pool(address, package, &host),
                None => {
                    let source = Source::Package(package.clone());
                    Arc::new(Pool::new(address.clone(), source, host.clone()))
                }
            };
            pools.insert(address.clone(), pool);
        }
        Self {
            pools,
            packages,
            builtin,
            host,
        }
    }

    /// Uses these providers in place of any packages of theirs.
    pub fn attached_to(mut self, running: RunningProviders) -> Self {
        for (address, source) in running.into_sources() {
            self.packages.remove(&address);
            let pool = Pool::new(address.clone(), source, self.host.clone());
            self.pools.insert(address, Arc::new(pool));
        }
        self
    }

    pub(crate) fn environment(&self) -> &Environment {
        self.host.environment()
    }

    /// Whether somebody else runs this provider, so that it has no package.
    pub fn is_attached(&self, address: &addr::Provider) -> bool {
        self.pools.contains_key(address) && !self.packages.contains_key(address)
    }

    /// The package of every provider that is neither built in nor attached.
    pub fn packages(&self) -> &BTreeMap<addr::Provider, ProviderPackage> {
        &self.packages
    }

    /// The schema comes from the cache, or else from a process that is then kept for later use.
    pub fn schema(&self, address: &addr::Provider) -> Result<Arc<ProviderSchema>, Diagnostic> {
        if is_builtin(address) {
            Ok(builtin::schema())
        } else {
            self.pool(address)?.schema()
        }
    }

    /// Asks for each schema that so far came from the cache, and says whether there was one.
    pub(crate) fn replace_cached_schemas(&self) -> bool {
        let mut replaced = false;
        for pool in self.pools.values() {
            replaced |= pool.replace_cached_schema();
        }
        replaced
    }

    /// An instance for the caller alone to configure. Its process ends when it is dropped.
    pub(crate) fn start(&self, address: &addr::Provider) -> Result<Arc<dyn Provider>, Diagnostic> {
        if is_builtin(address) {
            Ok(self.builtin.clone())
        } else {
            Ok(self.pool(address)?.take()?)
        }
    }

    /// A shared instance for validation, which the caller must not configure. It costs no process
    /// of its own: it is the one that `start` gives next, or one that is already in use.
    pub fn unconfigured(&self, address: &addr::Provider) -> Result<Arc<dyn Provider>, Diagnostic> {
        if is_builtin(address) {
            Ok(self.builtin.clone())
        } else {
            Ok(self.pool(address)?.borrow()?)
        }
    }

    /// Has at least `count` processes starting in the background for later calls of `start`.
    /// Returns at once. A failure is reported to whoever comes to use the process.
    pub fn prestart(&self, address: &addr::Provider, count: usize) {
        if let Some(pool) = self.pools.get(address) {
            pool.prestart(count);
        }
    }

    /// The function that `provider::LOCAL::name` calls. No process starts until it is called.
    pub(crate) fn function(
        &self,
        address: &addr::Provider,
        name: &str,
    ) -> Result<ProviderFunction, Diagnostic> {
        let schema = self.schema(address)?;
        let signature = schema.functions.get(name).ok_or_else(|| {
            Diagnostic::error("Unknown provider function")
                .detail(format!(
                    "Provider {} has no function named {name:?}.",
                    address.short()
                ))
                .maybe_help(did_you_mean(
                    name,
                    schema.functions.keys().map(String::as_str),
                ))
        })?;
        let pool = self.pools.get(address).cloned();
        let builtin = self.builtin.clone();
        let name = name.to_owned();
        let call = move |arguments: &[Value]| {
            let result = match &pool {
                Some(pool) => pool.call_function(&name, arguments),
                None => builtin.call_function(&name, arguments),
            };
            result.map_err(|error| CallError {
                argument: error.argument,
                message: error.message,
            })
        };
        Ok(ProviderFunction {
            parameters: signature.parameters.iter().map(parameter).collect(),
            variadic: signature.variadic.as_ref().map(parameter),
            return_type: signature.return_type.clone(),
            call: Arc::new(call),
        })
    }

    /// Kills every process, so that the calls in flight fail with their provider's last output.
    pub fn kill_all(&self) {
        self.host.kill_all();
    }

    /// Ends every process and waits until they are gone, as dropping does. None can start
    /// afterwards.
    pub fn shut_down(&self) {
        self.host.shut_down();
    }

    /// Where provider output goes from now on, besides `tracing`.
    pub fn set_log_sink(&self, sink: LogSink) {
        self.host.set_log_sink(sink);
    }

    fn pool(&self, address: &addr::Provider) -> Result<&Arc<Pool>, Diagnostic> {
        self.pools.get(address).ok_or_else(|| {
            if address.is_builtin() {
                Diagnostic::error("Provider not available").detail(format!(
                    "There is no built-in provider named {:?}.",
                    address.type_name
                ))
            } else {
                Diagnostic::error("Missing required provider")
                    .code(Code::ProviderNotLocked)
                    .detail(format!("Provider {address} is not installed here."))
                    .help("Run `planwalk init`.")
            }
        })
    }
}

impl Drop for Providers {
    fn drop(&mut self) {
        self.shut_down();
    }
}

fn is_builtin(address: &addr::Provider) -> bool {
    address.is_builtin() && &*address.type_name == "terraform"
}

fn parameter(parameter: &FunctionParameter) -> Parameter {
    Parameter {
        name: parameter.name.clone().into(),
        ty: parameter.ty.clone(),
        allow_null: parameter.allow_null,
        allow_unknown: parameter.allow_unknown,
        allow_marked: false,
    }
}
