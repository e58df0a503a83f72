//! What providers answered, kept so that a later plan of the same state need not ask again.

use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use crate::plan::Import;
use crate::provider;
use planwalk_lang::addr;
use planwalk_lang::diag::Reported;
use planwalk_lang::state;
use planwalk_lang::value::Value;

/// A read is reused only for the same request, sent to a provider that is configured the same way.
#[derive(Default)]
pub struct RefreshCache {
    entries: Mutex<FxHashMap<addr::Object, Entry>>,
}

#[derive(Clone)]
struct Entry {
    key: Key,
    object: provider::Object,
}

#[derive(Clone, PartialEq)]
pub(super) struct Key {
    pub provider_config: Option<Value>,
    pub request: Request,
}

#[derive(Clone)]
pub(super) enum Request {
    /// The refresh of this stored object.
    Refresh(Arc<state::Object>),
    /// The read of a data source with these arguments.
    DataSource(Value),
    /// The import of the object with this id or identity.
    Import(Import),
}

impl PartialEq for Request {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            // A move rewrites stored dependencies, which no provider sees.
            (Self::Refresh(a), Self::Refresh(b)) if a.dependencies != b.dependencies => {
                let mut a = state::Object::clone(a);
                a.dependencies = b.dependencies.clone();
                a == **b
            }
            (Self::Refresh(a), Self::Refresh(b)) => a == b,
            (Self::DataSource(a), Self::DataSource(b)) => a == b,
            (Self::Import(a), Self::Import(b)) => a == b,
            _ => false,
        }
    }
}

impl RefreshCache {
    /// The cache for a plan that follows an edit. A data source may read a file that was edited
    /// too, so only the refreshes of managed objects are kept.
    pub fn without_data_sources(&self) -> Self {
        let mut entries = self.entries.lock().clone();
        entries.retain(|_, entry| matches!(entry.key.request, Request::Refresh(_)));
        Self {
            entries: Mutex::new(entries),
        }
    }

    /// The object that `earlier` has for `key`, or else the result of `read`. Either is kept here.
    pub(super) fn get_or_read(
        &self,
        earlier: Option<&Self>,
        address: &addr::Object,
        key: Key,
        read: impl FnOnce() -> Result<provider::Object, Reported>,
    ) -> Result<provider::Object, Reported> {
        let object = match earlier.and_then(|earlier| earlier.get(address, &key)) {
            Some(object) => object,
            None => read()?,
        };
        let entry = Entry {
            key,
            object: object.clone(),
        };
        self.entries.lock().insert(address.clone(), entry);
        Ok(object)
    }

    pub(super) fn forget(&self, address: &addr::Object) {
        self.entries.lock().remove(address);
    }

    fn get(&self, address: &addr::Object, key: &Key) -> Option<provider::Object> {
        match self.entries.lock().get(address) {
            Some(entry) if entry.key == *key => Some(entry.object.clone()),
            _ => None,
        }
    }

    /// Adds what `earlier` knows of objects that this plan left out.
    pub(super) fn inherit(&mut self, earlier: &Self) {
        for (address, entry) in earlier.entries.lock().iter() {
            self.entries
                .get_mut()
                .entry(address.clone())
                .or_insert_with(|| entry.clone());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use planwalk_lang::addr::ResourceInstance;

    /// Asks `cache` for an object, from a provider that would answer with `real`.
    fn read(
        cache: &RefreshCache,
        earlier: Option<&RefreshCache>,
        address: &str,
        real: &str,
    ) -> Value {
        let instance: ResourceInstance = address.parse().unwrap();
        let request = match instance.mode() {
            addr::Mode::Data => Request::DataSource(Value::string("path")),
            _ => Request::Refresh(Arc::new(state::Object::new(state::Json::new("{}")))),
        };
        let key = Key {
            provider_config: None,
            request,
        };
        let answer = || Ok(provider::Object::plain(Value::string(real)));
        cache
            .get_or_read(earlier, &instance.current(), key, answer)
            .unwrap()
            .value
    }

    #[test]
    fn a_plan_after_an_edit_reads_data_sources_again_and_reuses_refreshes() {
        let first = RefreshCache::default();
        read(&first, None, "data.local_file.a", "old");
        read(&first, None, "local_file.b", "old");

        let next = RefreshCache::default();
        assert_eq!(
            read(&next, Some(&first), "data.local_file.a", "new"),
            Value::string("old")
        );
        let edited = first.without_data_sources();
        assert_eq!(
            read(&next, Some(&edited), "data.local_file.a", "new"),
            Value::string("new")
        );
        assert_eq!(
            read(&next, Some(&edited), "local_file.b", "new"),
            Value::string("old")
        );
    }
}
