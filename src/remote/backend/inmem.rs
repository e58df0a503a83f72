//! The `inmem` backend, for testing programs that drive planwalk. Its states and locks last only as
//! long as the command.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;

use super::arguments::Arguments;
use super::settings::{Kind, Shape};
use super::{Backend, DEFAULT_WORKSPACE, LockError, LockInfo, Result, Store};

pub(crate) static KIND: Kind = Kind {
    name: "inmem",
    arguments: &[("lock_id", Shape::Text)],
    opentofu_arguments: &[],
    refused: &[],
    place: |arguments, workspace| {
        // No other directory can reach it.
        Ok(format!(
            "inmem://{workspace} of {}",
            arguments.environment.dir().display()
        ))
    },
    placed_by: &[],
    open: |arguments| Ok(Box::new(InMemory::new(arguments))),
};

#[derive(Default)]
struct Contents {
    states: BTreeMap<String, Vec<u8>>,
    locks: BTreeMap<String, LockInfo>,
}

struct InMemory(Arc<Mutex<Contents>>);

struct Workspace {
    contents: Arc<Mutex<Contents>>,
    name: String,
}

impl InMemory {
    /// With `lock_id`, the default workspace starts out locked by somebody else.
    fn new(arguments: &Arguments<'_>) -> Self {
        let mut contents = Contents::default();
        if let Some(id) = arguments.text("lock_id", &[]) {
            let holder = LockInfo {
                id: id.to_owned(),
                info: "test config".to_owned(),
                ..LockInfo::new("test")
            };
            contents.locks.insert(DEFAULT_WORKSPACE.to_owned(), holder);
        }
        Self(Arc::new(Mutex::new(contents)))
    }
}

impl Backend for InMemory {
    fn named_workspaces(&self) -> Result<Vec<String>> {
        Ok(self.0.lock().states.keys().cloned().collect())
    }

    fn store(&self, workspace: &str) -> Result<Box<dyn Store>> {
        Ok(Box::new(Workspace {
            contents: self.0.clone(),
            name: workspace.to_owned(),
        }))
    }
}

impl Store for Workspace {
    fn location(&self) -> String {
        format!("inmem://{}", self.name)
    }

    fn read(&self) -> Result<Option<Vec<u8>>> {
        Ok(self.contents.lock().states.get(&self.name).cloned())
    }

    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        let mut contents = self.contents.lock();
        contents.states.insert(self.name.clone(), bytes.to_vec());
        Ok(())
    }

    fn delete(&mut self) -> Result<()> {
        self.contents.lock().states.remove(&self.name);
        Ok(())
    }

    fn lock(&mut self, info: &LockInfo) -> Result<(), LockError> {
        let mut contents = self.contents.lock();
        if let Some(holder) = contents.locks.get(&self.name) {
            return Err(LockError::Held(Some(holder.clone())));
        }
        contents.locks.insert(self.name.clone(), info.clone());
        Ok(())
    }

    fn unlock(&mut self, info: &LockInfo) -> Result<()> {
        self.force_unlock(&info.id)
    }

    fn force_unlock(&mut self, id: &str) -> Result<()> {
        let mut contents = self.contents.lock();
        LockInfo::expect_id(contents.locks.get(&self.name), id)?;
        contents.locks.remove(&self.name);
        Ok(())
    }

    fn is_lasting(&self) -> bool {
        false
    }
}
