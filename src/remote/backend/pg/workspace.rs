//! One workspace's row, its lock, and its journal's rows.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use planwalk_lang::diag::Diagnostic;
use planwalk_lang::state::{self, State};

use super::Table;
use super::session::Session;
use crate::backend::{JournalStore, LockError, LockInfo, LockState, LockStatus, Result, Store};

/// Terraform holds this advisory lock while it works on a workspace that has no row yet.
const CREATION_LOCK: i64 = -1;

/// How long a server may take to come back, or to notice that our old connection has gone.
const RELOCK_TIMEOUT: Duration = Duration::from_secs(8);

pub(super) struct Workspace {
    table: Arc<Table>,
    name: String,
    lock: Mutex<Option<RowLock>>,
    has_journal_table: AtomicBool,
}

#[derive(Clone)]
struct RowLock {
    id: i64,
    session: Arc<Session>,
}

impl Workspace {
    pub(super) fn new(table: Arc<Table>, name: &str) -> Self {
        Workspace {
            table,
            name: name.to_owned(),
            lock: Mutex::new(None),
            has_journal_table: AtomicBool::new(false),
        }
    }

    /// Under a lock this is the lock's own connection, so no write can outlive the lock.
    fn session(&self) -> Result<Arc<Session>> {
        let lock = self.lock.lock().clone();
        match lock {
            Some(lock) => Ok(lock.session),
            None => self.table.session(),
        }
    }

    /// Makes the row if need be, so that a first apply does not hold up every other workspace.
    fn lock_row(&self, session: &Session) -> Result<Option<i64>> {
        let table = &self.table.name;
        let find = || {
            let sql = format!("SELECT id::bigint FROM {table} WHERE name = $1");
            session.value::<i64>(&sql, &[&self.name])
        };
        if find()?.is_none() {
            let empty = state::encode(&State {
                lineage: uuid::Uuid::new_v4().to_string(),
                ..State::default()
            });
            let insert = format!(
                "INSERT INTO {table} (name, data) VALUES ($1, $2) ON CONFLICT (name) DO NOTHING"
            );
            session.query(&insert, &[&self.name, &String::from_utf8_lossy(&empty)])?;
        }
        match find()? {
            Some(id) if session.try_lock(id)? => Ok(Some(id)),
            _ => Ok(None),
        }
    }

    /// Takes the lock on a new connection. It is false if another session has it.
    fn lock_again(&self, id: i64) -> Result<bool> {
        let session = self.table.session()?;
        if !session.try_lock(id)? {
            return Ok(false);
        }
        *self.lock.lock() = Some(RowLock { id, session });
        Ok(true)
    }

    /// Asking first keeps errors out of the server's log.
    fn has_journal_table(&self) -> Result<bool> {
        if !self.has_journal_table.load(Ordering::Relaxed) {
            let sql = "SELECT to_regclass($1) IS NOT NULL";
            let exists = self.session()?.value(sql, &[&self.table.journal_name])?;
            self.has_journal_table
                .store(exists == Some(true), Ordering::Relaxed);
        }
        Ok(self.has_journal_table.load(Ordering::Relaxed))
    }

    /// Several tables of states may share a schema, and so a table of journals.
    fn journal_key(&self) -> String {
        format!("{}/{}", self.table.name, self.name)
    }
}

impl Store for Workspace {
    fn location(&self) -> String {
        format!(
            "{}/{}/{}",
            self.table.database.name,
            self.table.name.replace('"', ""),
            self.name
        )
    }

    fn read(&self) -> Result<Option<Vec<u8>>> {
        let sql = format!("SELECT data FROM {} WHERE name = $1", self.table.name);
        let text = self.session()?.value(&sql, &[&self.name])?;
        Ok(text.map(String::into_bytes))
    }

    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        let sql = format!(
            "INSERT INTO {} (name, data) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET data = $2",
            self.table.name
        );
        self.session()?
            .query(&sql, &[&self.name, &String::from_utf8_lossy(bytes)])
            .map(drop)
    }

    fn delete(&mut self) -> Result<()> {
        let sql = format!("DELETE FROM {} WHERE name = $1", self.table.name);
        self.session()?.query(&sql, &[&self.name]).map(drop)
    }

    fn lock(&mut self, _: &LockInfo) -> Result<(), LockError> {
        let session = self.table.session()?;
        // Others mostly hold the creation lock for an instant, on the way to some other workspace.
        let mut attempts = 0;
        while !session.try_lock(CREATION_LOCK)? {
            attempts += 1;
            if attempts == 10 {
                return Err(LockError::Held(None));
            }
            std::thread::sleep(Duration::from_millis(50));
        }
        let locked = self.lock_row(&session);
        session.unlock(CREATION_LOCK)?;
        let id = locked?.ok_or(LockError::Held(None))?;
        *self.lock.lock() = Some(RowLock { id, session });
        Ok(())
    }

    fn check_lock(&self, _: &LockInfo) -> Result<LockStatus> {
        let Some(lock) = self.lock.lock().clone() else {
            return Ok(LockStatus::Lost);
        };
        if lock.session.query("SELECT 1", &[]).is_ok() {
            return Ok(LockStatus::Held);
        }
        let started = Instant::now();
        while started.elapsed() < RELOCK_TIMEOUT {
            match self.lock_again(lock.id) {
                Ok(true) => return Ok(LockStatus::Regained),
                Ok(false) => {}
                Err(error) => tracing::warn!("the state lock is not yet regained: {error}"),
            }
            std::thread::sleep(Duration::from_millis(250));
        }
        // The lock ended with the connection, so even an outage means that others can take it.
        *self.lock.lock() = None;
        Ok(LockStatus::Lost)
    }

    fn lock_state(&self) -> Result<LockState> {
        // The server lists the two halves of an advisory lock's key apart.
        let sql = format!(
            "SELECT EXISTS (SELECT 1 FROM pg_locks WHERE locktype = 'advisory' AND granted AND objsubid = 1 \
  AND database = (SELECT oid FROM pg_database WHERE datname = current_database()) \
  AND ((classid::bigint << 32) | objid::bigint) = COALESCE((SELECT id::bigint FROM {} WHERE name = $1), {CREATION_LOCK}))",
            self.table.name
        );
        Ok(match self.session()?.value(&sql, &[&self.name])? {
            Some(true) => LockState::Held(None),
            _ => LockState::Free,
        })
    }

    fn unlock(&mut self, _: &LockInfo) -> Result<()> {
        let Some(RowLock { id, session }) = self.lock.get_mut().take() else {
            return Ok(());
        };
        match session.unlock(id) {
            Err(_) if session.is_closed() => Ok(()),
            result => result,
        }
    }

    fn force_unlock(&mut self, _: &str) -> Result<()> {
        Err(Diagnostic::error("A pg state cannot be unlocked by force")
            .detail("Its lock belongs to a database session, and ends when that session does.")
            .help("`SELECT pid FROM pg_locks WHERE locktype = 'advisory'` finds the session."))
    }

    fn journal(&self) -> Option<&dyn JournalStore> {
        Some(self)
    }
}

impl JournalStore for Workspace {
    fn get(&self, name: &str) -> Result<Option<Vec<u8>>> {
        if !self.has_journal_table()? {
            return Ok(None);
        }
        let table = &self.table.journal_name;
        let sql = format!("SELECT data FROM {table} WHERE state = $1 AND part = $2");
        let text = self.session()?.value(&sql, &[&self.journal_key(), name])?;
        Ok(text.map(String::into_bytes))
    }

    fn put(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let table = &self.table.journal_name;
        let session = self.session()?;
        if !self.has_journal_table()? && self.table.may_create_tables {
            let columns = "state text, part text, data text, PRIMARY KEY (state, part)";
            session.query(
                &format!("CREATE TABLE IF NOT EXISTS {table} ({columns})"),
                &[],
            )?;
        }
        let sql = format!(
            "INSERT INTO {table} (state, part, data) VALUES ($1, $2, $3) \
             ON CONFLICT (state, part) DO UPDATE SET data = $3"
        );
        let text = String::from_utf8_lossy(bytes);
        session
            .query(&sql, &[&self.journal_key(), name, &text])
            .map(drop)
    }

    fn remove(&self, name: &str) -> Result<()> {
        if !self.has_journal_table()? {
            return Ok(());
        }
        let table = &self.table.journal_name;
        let sql = format!("DELETE FROM {table} WHERE state = $1 AND part = $2");
        self.session()?
            .query(&sql, &[&self.journal_key(), name])
            .map(drop)
    }
}
