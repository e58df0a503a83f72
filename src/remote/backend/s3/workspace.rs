//! One workspace's objects and items: the state, its digest, its locks and its journal.

use std::sync::Arc;
use std::time::Duration;

use md5::{Digest, Md5};
use planwalk_lang::diag::Diagnostic;
use url::Url;

use super::S3;
use crate::backend::{JournalStore, LockError, LockInfo, LockState, LockStatus, Result, Store};
use crate::http;

const INFO: &str = "Info";
const DIGEST: &str = "Digest";

pub(super) struct Workspace {
    s3: Arc<S3>,
    key: String,
    is_digest_removed: bool,
}

impl Workspace {
    pub(super) fn new(s3: Arc<S3>, key: String) -> Self {
        Workspace {
            s3,
            key,
            is_digest_removed: false,
        }
    }

    fn journal_key(&self, name: &str) -> String {
        format!("{}.planwalk.{name}", self.key)
    }

    fn lock_id(&self) -> String {
        format!("{}/{}", self.s3.bucket.name, self.key)
    }

    fn digest_id(&self) -> String {
        self.lock_id() + "-md5"
    }

    fn lock_file(&self) -> Option<String> {
        if !self.s3.uses_lock_file {
            return None;
        }
        Some(format!("{}.tflock", self.key))
    }

    fn file_holder(&self) -> Result<Option<LockInfo>> {
        let Some(key) = self.lock_file() else {
            return Ok(None);
        };
        Ok(self
            .s3
            .bucket
            .get(&key)?
            .and_then(|bytes| LockInfo::parse(&bytes)))
    }

    fn table_holder(&self) -> Result<Option<LockInfo>> {
        let Some(table) = &self.s3.table else {
            return Ok(None);
        };
        Ok(table
            .get(&self.lock_id(), INFO)?
            .and_then(|text| LockInfo::parse(text.as_bytes())))
    }

    fn lock_table(&self, info: &LockInfo, record: &str) -> Result<(), LockError> {
        match &self.s3.table {
            Some(table) if !table.create(&self.lock_id(), INFO, record)? => {
                info.check_is_holder(self.table_holder()?)
            }
            _ => Ok(()),
        }
    }
}

impl Store for Workspace {
    fn location(&self) -> String {
        let endpoint = self.s3.bucket.custom_endpoint.as_deref();
        let service = endpoint.map(|text| match Url::parse(text) {
            Ok(url) if text.contains(['@', '?']) => format!(" at {}", http::shown(&url)),
            // Saved plans and journals know the place by this very text.
            _ => format!(" at {text}"),
        });
        self.s3.bucket.url(&self.key) + &service.unwrap_or_default()
    }

    fn read(&self) -> Result<Option<Vec<u8>>> {
        let Some(table) = &self.s3.table else {
            return self.s3.bucket.get(&self.key);
        };
        let mut attempts = 0;
        loop {
            let bytes = self.s3.bucket.get(&self.key)?;
            let actual = bytes.as_ref().map(|bytes| hex::encode(Md5::digest(bytes)));
            let expected = match table.get(&self.digest_id(), DIGEST) {
                Ok(digest) => digest.filter(|digest| !digest.is_empty()),
                // Readers often copy the writer's settings, and have rights on the bucket alone.
                Err(error) => {
                    tracing::warn!("the state's digest is not checked: {error}");
                    None
                }
            };
            if expected.is_none() || expected == actual {
                return Ok(bytes);
            }
            // Another run may be between writing the one and the other.
            attempts += 1;
            if attempts == 4 {
                return Err(Diagnostic::error("The state does not match its digest")
                    .detail(format!(
                        "DynamoDB expects {} to have the MD5 digest {}, but it {}.",
                        self.location(),
                        expected.unwrap_or_default(),
                        actual.map_or("does not exist".to_owned(), |digest| format!(
                            "has {digest}"
                        )),
                    ))
                    .help(format!(
                        "If S3 holds the right state, delete the item {:?} from the table {}.",
                        self.digest_id(),
                        table.name
                    )));
            }
            std::thread::sleep(Duration::from_secs(1));
        }
    }

    fn read_back(&self) -> Result<Option<Vec<u8>>> {
        self.s3.bucket.get(&self.key)
    }

    /// As in Terraform, a state is stored even if its digest cannot be.
    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.write_progress(bytes)?;
        self.is_digest_removed = false;
        if let Some(table) = &self.s3.table
            && let Err(error) =
                table.put(&self.digest_id(), DIGEST, &hex::encode(Md5::digest(bytes)))
        {
            tracing::warn!("the state's digest is not stored: {error}");
        }
        Ok(())
    }

    /// Every tool accepts a missing digest and refuses a stale one, so a crash must leave none.
    fn write_progress(&mut self, bytes: &[u8]) -> Result<()> {
        if let Some(table) = &self.s3.table
            && !self.is_digest_removed
        {
            match table.delete(&self.digest_id()) {
                Ok(()) => self.is_digest_removed = true,
                Err(error) => tracing::warn!("the state's old digest is not removed: {error}"),
            }
        }
        self.s3.bucket.put(&self.key, bytes)
    }

    fn delete(&mut self) -> Result<()> {
        if let Some(table) = &self.s3.table {
            table.delete(&self.digest_id())?;
        }
        self.s3.bucket.delete(&self.key)
    }

    fn lock(&mut self, info: &LockInfo) -> Result<(), LockError> {
        let record = info.to_json(&self.lock_id());
        let Some(key) = self.lock_file() else {
            return self.lock_table(info, &record);
        };
        if !self.s3.bucket.create(&key, record.as_bytes())? {
            info.check_is_holder(self.file_holder()?)?;
        }
        self.lock_table(info, &record).or_else(|refusal| {
            self.s3.bucket.delete(&key)?;
            Err(refusal)
        })
    }

    fn has_lock(&self) -> bool {
        self.s3.uses_lock_file || self.s3.table.is_some()
    }

    /// Every tool's `force-unlock` removes both locks, so one tells enough.
    fn check_lock(&self, info: &LockInfo) -> Result<LockStatus> {
        let holder = if self.s3.uses_lock_file {
            self.file_holder()?
        } else {
            self.table_holder()?
        };
        Ok(info.status_under(holder))
    }

    fn journal(&self) -> Option<&dyn JournalStore> {
        Some(self)
    }

    fn lock_state(&self) -> Result<LockState> {
        if !self.has_lock() {
            return Ok(LockState::Absent);
        }
        let mut record = None;
        if let Some(key) = self.lock_file() {
            record = self.s3.bucket.get(&key)?;
        }
        if let (None, Some(table)) = (&record, &self.s3.table) {
            record = table.get(&self.lock_id(), INFO)?.map(String::into_bytes);
        }
        Ok(LockState::of_record(record))
    }

    fn unlock(&mut self, info: &LockInfo) -> Result<()> {
        if !self.has_lock() {
            return Ok(());
        }
        self.force_unlock(&info.id)
    }

    /// A dead run may have held only one of the two locks.
    fn force_unlock(&mut self, id: &str) -> Result<()> {
        let in_file = self.file_holder()?;
        let in_table = self.table_holder()?;
        let has_id =
            |holder: &Option<LockInfo>| holder.as_ref().is_some_and(|holder| holder.id == id);
        if !has_id(&in_file) && !has_id(&in_table) {
            return LockInfo::expect_id(in_file.or(in_table).as_ref(), id);
        }
        if let Some(table) = &self.s3.table
            && has_id(&in_table)
        {
            table.delete(&self.lock_id())?;
        }
        if let Some(key) = self.lock_file()
            && has_id(&in_file)
        {
            self.s3.bucket.delete(&key)?;
        }
        Ok(())
    }
}

impl JournalStore for Workspace {
    fn get(&self, name: &str) -> Result<Option<Vec<u8>>> {
        self.s3.bucket.get(&self.journal_key(name))
    }

    fn put(&self, name: &str, bytes: &[u8]) -> Result<()> {
        self.s3.bucket.put(&self.journal_key(name), bytes)
    }

    fn remove(&self, name: &str) -> Result<()> {
        self.s3.bucket.delete(&self.journal_key(name))
    }
}
