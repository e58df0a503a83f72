//! Which public registry a source without a host means.

use std::collections::BTreeMap;

use parking_lot::Mutex;
use planwalk_lang::addr::Provider;

use super::providers::Sources;

const HOSTS: [&str; 2] = [Provider::TERRAFORM_HOST, Provider::OPENTOFU_HOST];

/// Unless the user has chosen one, follows what the directory already uses, so that its state and
/// lock file stay usable by the tool that wrote them.
pub struct HostRule {
    /// The providers that the directory names, in groups of falling authority.
    in_use: Vec<Vec<Provider>>,
    mirrors: Sources,
    hosts: Mutex<BTreeMap<(String, String), &'static str>>,
}

impl HostRule {
    pub fn new(in_use: Vec<Vec<Provider>>, mirrors: Sources) -> HostRule {
        HostRule {
            in_use,
            mirrors,
            hosts: Mutex::default(),
        }
    }

    pub fn host(&self, namespace: &str, type_name: &str) -> &'static str {
        if let Some(chosen) = self.mirrors.default_registry() {
            return chosen;
        }
        let key = (namespace.to_owned(), type_name.to_owned());
        self.hosts.lock().entry(key).or_insert_with(|| {
            let under = |host: &str| Provider::new(host, namespace, type_name);
            self.host_in_use(|provider| {
                &*provider.namespace == namespace && &*provider.type_name == type_name
            })
            .or_else(|| {
                HOSTS
                    .into_iter()
                    .find(|host| self.mirrors.is_overridden(&under(host)))
            })
            .or_else(|| {
                // Keep to the directory's host, unless only the other one is mirrored.
                let usual = self.usual_host();
                let mut candidates = usual.into_iter().chain(HOSTS);
                candidates
                    .find(|host| self.mirrors.is_mirrored(&under(host)))
                    .or(usual)
            })
            .unwrap_or(Provider::OPENTOFU_HOST)
        })
    }

    /// The host for registry modules.
    pub fn module_host(&self) -> &'static str {
        self.mirrors
            .default_registry()
            .or(self.usual_host())
            .unwrap_or(Provider::OPENTOFU_HOST)
    }

    fn usual_host(&self) -> Option<&'static str> {
        self.host_in_use(|_| true).or(self.mirrors.alias_registry())
    }

    fn host_in_use(&self, counts: impl Fn(&Provider) -> bool) -> Option<&'static str> {
        self.in_use.iter().find_map(|group| {
            let used = |host: &&str| {
                group
                    .iter()
                    .any(|provider| &*provider.host == *host && counts(provider))
            };
            HOSTS.into_iter().find(used)
        })
    }
}
