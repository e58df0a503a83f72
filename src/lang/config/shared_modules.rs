//! Modules that are parsed once for all the roots that load them.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::loader::{Files, decode_dir, read_dir};
use super::{HostRule, Module};
use crate::diag::Diagnostics;
use crate::system::Environment;

/// Each root still reads the files, so an edit is never missed. The key has the directory as it is
/// shown, because spans and `path.module` hold that.
#[derive(Default)]
pub struct SharedModules(Mutex<FxHashMap<(PathBuf, Files), Variants>>);

/// Roots may differ in the registry that a provider without a host is from.
type Variants = Arc<Mutex<Vec<Decoded>>>;

struct Decoded {
    /// By namespace and type.
    hosts: BTreeMap<(String, String), &'static str>,
    module: Arc<Module>,
    diagnostics: Diagnostics,
}

impl SharedModules {
    /// Like [`load_module`](super::load_module).
    pub fn load_module(
        &self,
        environment: &Environment,
        dir: &Path,
        host: HostRule<'_>,
        diagnostics: &mut Diagnostics,
    ) -> Arc<Module> {
        let read = read_dir(environment, dir, diagnostics);
        let contents = diagnostics.record(read).unwrap_or_default();
        self.decode(dir, &contents, host, diagnostics)
    }

    pub(super) fn decode(
        &self,
        dir: &Path,
        contents: &Files,
        host: HostRule<'_>,
        diagnostics: &mut Diagnostics,
    ) -> Arc<Module> {
        let key = (dir.to_owned(), contents.clone());
        let variants = self.0.lock().entry(key).or_default().clone();
        // A root that wants what another is parsing waits here for it.
        let mut variants = variants.lock();
        let fits = |decoded: &Decoded| {
            let mut hosts = decoded.hosts.iter();
            hosts.all(|((namespace, name), chosen)| host(namespace, name) == *chosen)
        };
        let index = variants.iter().position(fits).unwrap_or(variants.len());
        if index == variants.len() {
            variants.push(Decoded::new(dir, contents, host));
        }
        diagnostics.extend(variants[index].diagnostics.clone());
        variants[index].module.clone()
    }
}

impl Decoded {
    fn new(dir: &Path, contents: &Files, host: HostRule<'_>) -> Self {
        let hosts = RefCell::new(BTreeMap::new());
        let noting = |namespace: &str, name: &str| {
            let chosen = host(namespace, name);
            let key = (namespace.to_owned(), name.to_owned());
            hosts.borrow_mut().insert(key, chosen);
            chosen
        };
        let mut diagnostics = Diagnostics::new();
        let module = Arc::new(decode_dir(dir, contents, &noting, None, &mut diagnostics));
        Self {
            hosts: hosts.into_inner(),
            module,
            diagnostics,
        }
    }
}
