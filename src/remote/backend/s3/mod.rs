//! The `s3` backend: an object for each workspace, locked by a second object, by DynamoDB, or both.

mod account;
mod arguments;
mod bucket;
mod roles;
mod table;

use std::sync::Arc;
use std::time::Duration;

use aws_sdk_s3::error::ProvideErrorMetadata;
use md5::{Digest, Md5};
use planwalk_lang::diag::Diagnostic;

use super::arguments::Arguments;
use super::settings::Kind;
use super::{Backend, DEFAULT_WORKSPACE, LockError, LockInfo, Result, Store};
use crate::aws;
use bucket::Bucket;
use table::Table;

pub(crate) static KIND: Kind = Kind {
    name: "s3",
    arguments: arguments::ALL,
    opentofu_arguments: &[],
    refused: arguments::REFUSED,
    open: |arguments| Ok(Box::new(Arc::new(S3::open(arguments)?))),
};

const INFO: &str = "Info";
const DIGEST: &str = "Digest";

struct S3 {
    bucket: Bucket,
    table: Option<Table>,
    uses_lock_file: bool,
    key: String,
    /// Empty, or ending in a slash.
    workspace_prefix: String,
}

struct Workspace {
    s3: Arc<S3>,
    key: String,
}

fn failed<E: ProvideErrorMetadata + std::error::Error>(
    summary: &str,
    what: &str,
    error: &E,
) -> Diagnostic {
    Diagnostic::error(summary).detail(format!("{what}: {}", aws::reason(error)))
}

impl S3 {
    fn open(arguments: &Arguments<'_>) -> Result<Self> {
        arguments.required("bucket", &[])?;
        let key = arguments.required("key", &[])?;
        let prefix = arguments
            .text_or_empty("workspace_key_prefix")
            .unwrap_or("env:");
        for (name, text) in [("key", key), ("workspace_key_prefix", prefix)] {
            if !text.is_empty() && text.split('/').any(str::is_empty) {
                return Err(arguments.invalid(
                    name,
                    "it must not start or end with a slash, nor have two in a row",
                ));
            }
        }
        let aws = account::configure(arguments)?;
        Ok(S3 {
            bucket: Bucket::new(arguments, &aws)?,
            table: Table::new(arguments, &aws),
            uses_lock_file: arguments.enabled("use_lockfile", &[]),
            key: key.to_owned(),
            workspace_prefix: if prefix.is_empty() {
                String::new()
            } else {
                format!("{prefix}/")
            },
        })
    }
}

impl Backend for Arc<S3> {
    fn named_workspaces(&self) -> Result<Vec<String>> {
        let name_in = |key: &String| {
            let (name, key) = key.strip_prefix(&self.workspace_prefix)?.split_once('/')?;
            if key == self.key {
                Some(name.to_owned())
            } else {
                None
            }
        };
        Ok(self
            .bucket
            .list(&self.workspace_prefix)?
            .iter()
            .filter_map(name_in)
            .collect())
    }

    fn store(&self, workspace: &str) -> Result<Box<dyn Store>> {
        let key = match workspace {
            DEFAULT_WORKSPACE => self.key.clone(),
            _ => format!("{}{workspace}/{}", self.workspace_prefix, self.key),
        };
        Ok(Box::new(Workspace {
            s3: self.clone(),
            key,
        }))
    }
}

impl Workspace {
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
        let service = self
            .s3
            .bucket
            .custom_endpoint
            .as_ref()
            .map(|url| format!(" at {url}"));
        self.s3.bucket.url(&self.key) + &service.unwrap_or_default()
    }

    fn read(&mut self) -> Result<Option<Vec<u8>>> {
        let Some(table) = &self.s3.table else {
            return self.s3.bucket.get(&self.key);
        };
        let mut attempts = 0;
        loop {
            let bytes = self.s3.bucket.get(&self.key)?;
            let actual = bytes.as_ref().map(|bytes| hex::encode(Md5::digest(bytes)));
            let expected = table
                .get(&self.digest_id(), DIGEST)?
                .filter(|digest| !digest.is_empty());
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

    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        let Some(table) = &self.s3.table else {
            return self.s3.bucket.put(&self.key, bytes);
        };
        // Every tool accepts a missing digest and refuses a stale one, so a crash must leave none.
        table.delete(&self.digest_id())?;
        self.s3.bucket.put(&self.key, bytes)?;
        table.put(&self.digest_id(), DIGEST, &hex::encode(Md5::digest(bytes)))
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

    fn unlock(&mut self, info: &LockInfo) -> Result<()> {
        if !self.s3.uses_lock_file && self.s3.table.is_none() {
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
