//! What the providers of several roots have in common.

use std::ffi::OsString;
use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::Options;
use super::plugin::{Host, Source};
use super::pool::{Pool, SharedSchema};
use planwalk_lang::addr;
use planwalk_lang::config::ProviderPackage;

/// These have nothing to configure and open no file, so one process gives every root the answers
/// that its own would. Any other provider may resolve a path against its working directory.
const SELF_CONTAINED: [&str; 4] = ["cloudinit", "null", "random", "time"];

/// The same package with the same variables.
#[derive(PartialEq, Eq, Hash)]
struct Key {
    address: addr::Provider,
    hash: String,
    variables: Vec<(OsString, OsString)>,
}

#[derive(Default)]
pub struct SharedProviders {
    pools: Mutex<FxHashMap<Key, Arc<Pool>>>,
    schemas: Mutex<FxHashMap<Key, Arc<SharedSchema>>>,
}

impl SharedProviders {
    /// The pool for one root's package, whose own processes are started by `host`.
    pub(super) fn pool(
        &self,
        address: &addr::Provider,
        package: &ProviderPackage,
        host: &Arc<Host>,
    ) -> Arc<Pool> {
        let new_pool = |host: &Arc<Host>| {
            let source = Source::Package(package.clone());
            Pool::new(address.clone(), source, host.clone())
        };
        // A development override has no hash, and so is not known to be the same program.
        let Some(hash) = package.hash.clone() else {
            return Arc::new(new_pool(host));
        };
        let variables = host.environment().variables_os();
        let key = Key {
            address: address.clone(),
            hash,
            variables: (variables.filter(|(name, _)| *name != "PWD"))
                .map(|(name, value)| (name.clone(), value.clone()))
                .collect(),
        };
        if &*address.namespace != "hashicorp" || !SELF_CONTAINED.contains(&&*address.type_name) {
            let schema = self.schemas.lock().entry(key).or_default().clone();
            return Arc::new(new_pool(host).with_shared_schema(schema));
        }
        let mut pools = self.pools.lock();
        let pool = pools.entry(key).or_insert_with(|| {
            let host = Arc::new(Host::new(Options::clone(host.options())));
            Arc::new(new_pool(&host).with_one_process())
        });
        pool.clone()
    }

    /// Ends the shared processes, and waits until they are gone.
    pub fn shut_down(&self) {
        let pools = std::mem::take(&mut *self.pools.lock());
        for pool in pools.values() {
            // They keep nothing, so there is no orderly exit to wait for.
            pool.host().kill_all();
        }
        for pool in pools.values() {
            pool.host().shut_down();
        }
    }
}

impl Drop for SharedProviders {
    fn drop(&mut self) {
        self.shut_down();
    }
}
