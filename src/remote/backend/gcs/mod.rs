//! The `gcs` backend: an object for each workspace, locked by a second object.
//!
//! It speaks the JSON API, which is the one that `storage_custom_endpoint` names.

mod credentials;
mod endpoint;
mod token_sources;

use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use reqwest::{Method, StatusCode};
use serde::Deserialize;
use sha2::{Digest, Sha256};
use url::Url;

use super::arguments::Arguments;
use super::rest::CheckedResponse;
use super::settings::Kind;
use super::settings::Shape::{Text, TextList};
use super::{Backend, JournalStore, LockError, LockInfo, LockState, LockStatus, Result, Store};
use crate::http::{self, Client, ClientSettings, Request, Response};
use credentials::Credentials;

pub(crate) static KIND: Kind = Kind {
    name: "gcs",
    arguments: &[
        ("access_token", Text),
        ("bucket", Text),
        ("credentials", Text),
        ("encryption_key", Text),
        ("impersonate_service_account", Text),
        ("impersonate_service_account_delegates", TextList),
        ("kms_encryption_key", Text),
        ("prefix", Text),
        ("storage_custom_endpoint", Text),
    ],
    opentofu_arguments: &[],
    refused: &[],
    place: |arguments, workspace| {
        let bucket = arguments.required("bucket", &[])?;
        Ok(format!(
            "gs://{bucket}/{}{workspace}.tfstate",
            prefix(arguments)
        ))
    },
    placed_by: &["bucket", "prefix"],
    open: |arguments| Ok(Box::new(Arc::new(Bucket::open(arguments)?))),
};

struct Bucket {
    client: Client,
    credentials: Credentials,
    endpoint: Url,
    name: String,
    /// Empty, or ending in a slash.
    prefix: String,
    customer_key: Option<Vec<u8>>,
    kms_key: Option<String>,
}

struct Workspace {
    bucket: Arc<Bucket>,
    state: String,
    lock: String,
    /// What the names of the journal's parts start with.
    journal: String,
}

#[derive(Deserialize)]
struct Metadata {
    name: String,
    generation: String,
}

fn prefix(arguments: &Arguments<'_>) -> String {
    let parts = arguments.text("prefix", &[]).unwrap_or_default().split('/');
    let named = parts.filter(|part| !matches!(*part, "" | "."));
    named.map(|part| format!("{part}/")).collect()
}

impl Bucket {
    fn open(arguments: &Arguments<'_>) -> Result<Self> {
        let credentials = Credentials::new(arguments)?;
        let customer_key = arguments
            .text("encryption_key", &["GOOGLE_ENCRYPTION_KEY"])
            .map(|key| {
                let bytes = BASE64_STANDARD
                    .decode(arguments.file_or_text(key).trim())
                    .ok()
                    .filter(|bytes| bytes.len() == 32);
                bytes.ok_or_else(|| {
                    arguments.invalid("encryption_key", "it must be 32 bytes in base64")
                })
            });
        let kms_key = arguments.text("kms_encryption_key", &["GOOGLE_KMS_ENCRYPTION_KEY"]);
        if customer_key.is_some() && kms_key.is_some() {
            return Err(arguments.invalid("encryption_key", "it excludes kms_encryption_key"));
        }
        Ok(Bucket {
            name: arguments.required("bucket", &[])?.to_owned(),
            client: Client::new(arguments.environment, ClientSettings::default()),
            endpoint: endpoint::endpoint(arguments, &credentials)?,
            prefix: prefix(arguments),
            customer_key: customer_key.transpose()?,
            kms_key: kms_key.map(str::to_owned),
            credentials,
        })
    }

    fn send(&self, request: Request) -> Result<Response> {
        let request = self.credentials.authorize(&self.client, request)?;
        Ok(self.client.send(request)?)
    }

    fn objects(&self) -> Url {
        http::below(&self.endpoint, ["b", &self.name, "o"])
    }

    fn object(&self, method: Method, name: &str) -> Request {
        Request::new(method, http::below(&self.objects(), [name]))
    }

    fn upload(&self, name: &str, bytes: &[u8]) -> Request {
        let mut url = self.endpoint.clone();
        url.set_path("/upload/storage/v1");
        Request::new(Method::POST, http::below(&url, ["b", &self.name, "o"]))
            .query("uploadType", "media")
            .query("name", name)
            .json(bytes)
    }

    fn with_customer_key(&self, request: Request) -> Result<Request> {
        let Some(key) = &self.customer_key else {
            return Ok(request);
        };
        Ok(request
            .header("x-goog-encryption-algorithm", "AES256")?
            .header("x-goog-encryption-key", &BASE64_STANDARD.encode(key))?
            .header(
                "x-goog-encryption-key-sha256",
                &BASE64_STANDARD.encode(Sha256::digest(key)),
            )?)
    }

    /// Reads an object that is encrypted as states are.
    fn get(&self, name: &str, summary: &str) -> Result<Option<Vec<u8>>> {
        let request = self.object(Method::GET, name).query("alt", "media");
        let response = self.send(self.with_customer_key(request)?)?;
        if response.status == StatusCode::NOT_FOUND {
            return Ok(None);
        }
        Ok(Some(response.accepted(summary)?.body))
    }

    fn put(&self, name: &str, bytes: &[u8], summary: &str) -> Result<()> {
        let checksum = BASE64_STANDARD.encode(crc32c::crc32c(bytes).to_be_bytes());
        let mut request = self
            .upload(name, bytes)
            .header("x-goog-hash", &format!("crc32c={checksum}"))?;
        if let Some(key) = &self.kms_key {
            request = request.query("kmsKeyName", key);
        }
        self.send(self.with_customer_key(request)?)?
            .accepted(summary)
            .map(drop)
    }

    fn list(&self, page: Option<&str>) -> Result<Listing> {
        let mut request = Request::new(Method::GET, self.objects())
            .query("prefix", &self.prefix)
            .query("delimiter", "/");
        if let Some(page) = page {
            request = request.query("pageToken", page);
        }
        self.send(request)?.json("Cannot list the bucket")
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listing {
    #[serde(default)]
    items: Vec<Metadata>,
    next_page_token: Option<String>,
}

impl Backend for Arc<Bucket> {
    fn named_workspaces(&self) -> Result<Vec<String>> {
        let mut names = Vec::new();
        let mut page = None;
        loop {
            let listing = self.list(page.as_deref())?;
            let name_of = |object: &Metadata| {
                Some(
                    object
                        .name
                        .strip_prefix(&self.prefix)?
                        .strip_suffix(".tfstate")?
                        .to_owned(),
                )
            };
            names.extend(listing.items.iter().filter_map(name_of));
            page = listing.next_page_token.filter(|token| !token.is_empty());
            if page.is_none() {
                return Ok(names);
            }
        }
    }

    fn store(&self, workspace: &str) -> Result<Box<dyn Store>> {
        let name = |extension| format!("{}{workspace}.{extension}", self.prefix);
        Ok(Box::new(Workspace {
            bucket: self.clone(),
            state: name("tfstate"),
            lock: name("tflock"),
            journal: name("planwalk."),
        }))
    }
}

impl Workspace {
    /// The lock object's generation, which Terraform shows as the lock's ID, and its record.
    fn holder(&self) -> Result<Option<(String, LockInfo)>> {
        let response = self
            .bucket
            .send(self.bucket.object(Method::GET, &self.lock))?;
        if response.status == StatusCode::NOT_FOUND {
            return Ok(None);
        }
        let Metadata { generation, .. } = response.json("Cannot read the state lock")?;
        let request = self
            .bucket
            .object(Method::GET, &self.lock)
            .query("alt", "media")
            .query("generation", &generation);
        Ok(Some((
            generation,
            LockInfo::parse(&self.bucket.send(request)?.body).unwrap_or_default(),
        )))
    }
}

impl Store for Workspace {
    fn location(&self) -> String {
        format!("gs://{}/{}", self.bucket.name, self.state)
    }

    fn read(&self) -> Result<Option<Vec<u8>>> {
        let bytes = self.read_back()?;
        if bytes.is_none() {
            // A misspelt bucket gives the same answer, and must not pass for an empty state.
            self.bucket.list(None)?;
        }
        Ok(bytes)
    }

    fn read_back(&self) -> Result<Option<Vec<u8>>> {
        self.bucket.get(&self.state, "Cannot read the state")
    }

    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.bucket
            .put(&self.state, bytes, "Cannot write the state")
    }

    fn delete(&mut self) -> Result<()> {
        self.bucket
            .send(self.bucket.object(Method::DELETE, &self.state))?
            .accepted("Cannot delete the state")
            .map(drop)
    }

    fn lock(&mut self, info: &LockInfo) -> Result<(), LockError> {
        let record = info.to_json(&format!("gs://{}/{}", self.bucket.name, self.lock));
        let response = self.bucket.send(
            self.bucket
                .upload(&self.lock, record.as_bytes())
                .query("ifGenerationMatch", "0"),
        )?;
        if response.status != StatusCode::PRECONDITION_FAILED {
            return Ok(response
                .accepted("Error acquiring the state lock")
                .map(drop)?);
        }
        match self.holder()? {
            Some((_, holder)) if holder.id == info.id => Ok(()),
            holder => Err(LockError::Held(
                holder.map(|(id, holder)| LockInfo { id, ..holder }),
            )),
        }
    }

    fn check_lock(&self, info: &LockInfo) -> Result<LockStatus> {
        let request = self.bucket.object(Method::GET, &self.lock);
        let response = self.bucket.send(request.query("alt", "media"))?;
        if response.status == StatusCode::NOT_FOUND {
            return Ok(LockStatus::Lost);
        }
        let record = response.accepted("Cannot read the state lock")?.body;
        Ok(info.status_under(LockInfo::parse(&record)))
    }

    fn journal(&self) -> Option<&dyn JournalStore> {
        Some(self)
    }

    fn lock_state(&self) -> Result<LockState> {
        Ok(match self.holder()? {
            Some((_, record)) => LockState::Held(Some(record).filter(|it| !it.id.is_empty())),
            None => LockState::Free,
        })
    }

    fn unlock(&mut self, info: &LockInfo) -> Result<()> {
        self.force_unlock(&info.id)
    }

    /// Takes the generation, or the ID in the record.
    fn force_unlock(&mut self, id: &str) -> Result<()> {
        match self.holder()? {
            Some((generation, holder)) if id == generation || id == holder.id => {
                let request = self
                    .bucket
                    .object(Method::DELETE, &self.lock)
                    .query("ifGenerationMatch", &generation);
                self.bucket
                    .send(request)?
                    .accepted("Cannot unlock the state")
                    .map(drop)
            }
            other => LockInfo::expect_id(
                other.map(|(id, holder)| LockInfo { id, ..holder }).as_ref(),
                id,
            ),
        }
    }
}

impl JournalStore for Workspace {
    fn get(&self, name: &str) -> Result<Option<Vec<u8>>> {
        let name = format!("{}{name}", self.journal);
        self.bucket.get(&name, "Cannot read the journal")
    }

    fn put(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let name = format!("{}{name}", self.journal);
        self.bucket.put(&name, bytes, "Cannot write the journal")
    }

    fn remove(&self, name: &str) -> Result<()> {
        let name = format!("{}{name}", self.journal);
        let response = self
            .bucket
            .send(self.bucket.object(Method::DELETE, &name))?;
        if response.status == StatusCode::NOT_FOUND {
            return Ok(());
        }
        response.accepted("Cannot delete the journal").map(drop)
    }
}
