//! The `azurerm` backend: a blob for each workspace, locked by a lease.

mod account;
mod arguments;
mod identity;

use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use md5::{Digest, Md5};
use planwalk_lang::diag::Diagnostic;
use reqwest::header::HeaderMap;
use reqwest::{Method, StatusCode};
use serde::Deserialize;

use super::arguments::Arguments;
use super::rest::CheckedResponse;
use super::settings::Kind;
use super::{
    Backend, DEFAULT_WORKSPACE, JournalStore, LockError, LockInfo, LockState, LockStatus, Result,
    Store,
};
use crate::http::{self, Request, Response};
use account::Account;

pub(crate) static KIND: Kind = Kind {
    name: "azurerm",
    arguments: arguments::ALL,
    opentofu_arguments: &[],
    refused: arguments::REFUSED,
    place: |arguments, workspace| {
        let account = arguments.required("storage_account_name", &[])?;
        let container = arguments.required("container_name", &[])?;
        let blob = blob_name(arguments.required("key", &[])?, workspace);
        Ok(format!("azurerm://{account}/{container}/{blob}"))
    },
    placed_by: &["container_name", "key", "storage_account_name"],
    open: |arguments| Ok(Box::new(Arc::new(Container::open(arguments)?))),
};

/// The blob's metadata entry that holds the lock record, in base64.
const LOCK_RECORD: &str = "x-ms-meta-terraformlockid";
const LEASE_ID: &str = "x-ms-lease-id";

struct Container {
    account: Account,
    name: String,
    key: String,
    takes_snapshots: bool,
}

struct Blob {
    container: Arc<Container>,
    name: String,
    /// Our lease, whose ID is the lock's.
    lease: Option<String>,
    /// The blob's metadata as we set it, which nobody else can change during our lease.
    leased_metadata: Option<HeaderMap>,
    /// Whether the blob holds a snapshot from the middle of our apply, which is not worth keeping.
    holds_progress: bool,
    /// What the names of the journal's parts start with.
    journal: String,
}

fn workspace_prefix(key: &str) -> String {
    format!("{key}env:")
}

fn blob_name(key: &str, workspace: &str) -> String {
    match workspace {
        DEFAULT_WORKSPACE => key.to_owned(),
        _ => workspace_prefix(key) + workspace,
    }
}

impl Container {
    fn open(arguments: &Arguments<'_>) -> Result<Self> {
        Ok(Container {
            name: arguments.required("container_name", &[])?.to_owned(),
            key: arguments.required("key", &[])?.to_owned(),
            takes_snapshots: arguments.enabled("snapshot", &["ARM_SNAPSHOT"]),
            account: Account::new(arguments)?,
        })
    }

    fn request(&self, method: Method, blob: &str) -> Request {
        let segments = [&*self.name].into_iter().chain(blob.split('/'));
        Request::new(method, http::below(&self.account.endpoint, segments))
    }

    fn get(&self, blob: &str, summary: &str) -> Result<Option<Vec<u8>>> {
        let response = self.account.send(self.request(Method::GET, blob))?;
        if is_absent(&response) {
            return Ok(None);
        }
        Ok(Some(response.accepted(summary)?.body))
    }

    fn upload(&self, blob: &str, bytes: &[u8]) -> Result<Request> {
        Ok(self
            .request(Method::PUT, blob)
            .json(bytes)
            .header("x-ms-blob-type", "BlockBlob")?
            .header("content-md5", &BASE64_STANDARD.encode(Md5::digest(bytes)))?)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Listing {
    blobs: Blobs,
    #[serde(default)]
    next_marker: String,
}

#[derive(Deserialize)]
struct Blobs {
    #[serde(rename = "Blob", default)]
    all: Vec<Listed>,
}

#[derive(Deserialize)]
struct Listed {
    #[serde(rename = "Name")]
    name: String,
}

impl Backend for Arc<Container> {
    fn named_workspaces(&self) -> Result<Vec<String>> {
        const SUMMARY: &str = "Cannot list the workspaces";
        let prefix = workspace_prefix(&self.key);
        let first = Request::new(
            Method::GET,
            http::below(&self.account.endpoint, [&*self.name]),
        )
        .query("restype", "container")
        .query("comp", "list")
        .query("prefix", &prefix);
        let mut names = Vec::new();
        let mut request = first.clone();
        loop {
            let response = self.account.send(request)?.accepted(SUMMARY)?;
            let listing: Listing = quick_xml::de::from_reader(&response.body[..])
                .map_err(|error| Diagnostic::error(SUMMARY).detail(error.to_string()))?;
            names.extend(
                listing
                    .blobs
                    .all
                    .iter()
                    .filter_map(|blob| blob.name.strip_prefix(&prefix))
                    .map(str::to_owned),
            );
            if listing.next_marker.is_empty() {
                return Ok(names);
            }
            request = first.clone().query("marker", &listing.next_marker);
        }
    }

    fn store(&self, workspace: &str) -> Result<Box<dyn Store>> {
        let name = blob_name(&self.key, workspace);
        Ok(Box::new(Blob {
            container: self.clone(),
            name,
            lease: None,
            leased_metadata: None,
            holds_progress: false,
            journal: format!("{}.planwalk.{workspace}.", self.key),
        }))
    }
}

impl Blob {
    fn request(&self, method: Method) -> Request {
        self.container.request(method, &self.name)
    }

    fn send(&self, request: Request) -> Result<Response> {
        self.container.account.send(match &self.lease {
            Some(id) => request.header(LEASE_ID, id)?,
            None => request,
        })
    }

    fn lease_request(&self, action: &str) -> Result<Request> {
        Ok(self
            .request(Method::PUT)
            .query("comp", "lease")
            .header("x-ms-lease-action", action)?)
    }

    /// `None` if there is no blob. Every write replaces all metadata, so each must send it back.
    fn metadata(&self) -> Result<Option<HeaderMap>> {
        let response = self.container.account.send(self.request(Method::HEAD))?;
        if is_absent(&response) {
            return Ok(None);
        }
        let headers = response
            .accepted("Cannot read the state's properties")?
            .headers;
        let entries = headers
            .iter()
            .filter(|(name, _)| name.as_str().starts_with("x-ms-meta-"));
        Ok(Some(
            entries
                .map(|(name, value)| (name.clone(), value.clone()))
                .collect(),
        ))
    }

    fn holder(&self) -> Result<Option<LockInfo>> {
        let record = self
            .metadata()?
            .and_then(|metadata| BASE64_STANDARD.decode(metadata.get(LOCK_RECORD)?).ok());
        Ok(record.and_then(|bytes| LockInfo::parse(&bytes)))
    }

    fn set_lock_record(&mut self, record: Option<&str>) -> Result<()> {
        let mut request = self.request(Method::PUT).query("comp", "metadata");
        request.headers = self.metadata()?.unwrap_or_default();
        request.headers.remove(LOCK_RECORD);
        if let Some(record) = record {
            request = request.header(LOCK_RECORD, &BASE64_STANDARD.encode(record))?;
        }
        let metadata = request.headers.clone();
        self.send(request)?
            .accepted("Cannot write the lock record")?;
        self.leased_metadata = record.map(|_| metadata);
        Ok(())
    }

    fn forget_lease(&mut self) {
        self.lease = None;
        self.leased_metadata = None;
    }

    fn release(&mut self) -> Result<()> {
        let response = self.send(self.lease_request("release")?);
        self.forget_lease();
        response?.accepted("Cannot unlock the state").map(drop)
    }
}

/// A missing container is an error, and must not pass for an empty state.
fn is_absent(response: &Response) -> bool {
    response.status == StatusCode::NOT_FOUND
        && response.header("x-ms-error-code") != Some("ContainerNotFound")
}

impl Store for Blob {
    fn location(&self) -> String {
        http::shown(&self.request(Method::GET).url)
    }

    fn read(&self) -> Result<Option<Vec<u8>>> {
        self.container.get(&self.name, "Cannot read the state")
    }

    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        let metadata = match &self.leased_metadata {
            Some(metadata) => Some(metadata.clone()),
            None => self.metadata()?,
        };
        if self.container.takes_snapshots && metadata.is_some() && !self.holds_progress {
            self.send(self.request(Method::PUT).query("comp", "snapshot"))?
                .accepted("Cannot take a snapshot of the state")?;
        }
        let mut request = self.container.upload(&self.name, bytes)?;
        request.headers.extend(metadata.unwrap_or_default());
        self.send(request)?.accepted("Cannot write the state")?;
        self.holds_progress = false;
        Ok(())
    }

    fn write_progress(&mut self, bytes: &[u8]) -> Result<()> {
        self.write(bytes)?;
        self.holds_progress = true;
        Ok(())
    }

    fn delete(&mut self) -> Result<()> {
        self.send(
            self.request(Method::DELETE)
                .header("x-ms-delete-snapshots", "include")?,
        )?
        .accepted("Cannot delete the state")?;
        self.forget_lease();
        Ok(())
    }

    fn lock(&mut self, info: &LockInfo) -> Result<(), LockError> {
        const SUMMARY: &str = "Error acquiring the state lock";
        self.forget_lease();
        // Acquiring again with the same ID succeeds, so a retry is safe.
        let acquire = self
            .lease_request("acquire")?
            .header("x-ms-lease-duration", "-1")?
            .header("x-ms-proposed-lease-id", &info.id)?;
        let mut response = self.send(acquire.clone())?;
        if is_absent(&response) {
            // Only a blob that exists can be leased; every tool reads an empty one as no state.
            let empty = self.container.upload(&self.name, b"")?;
            let created = self.send(empty.header("if-none-match", "*")?)?;
            if !matches!(
                created.status,
                StatusCode::CONFLICT | StatusCode::PRECONDITION_FAILED
            ) {
                created.accepted(SUMMARY)?;
            }
            response = self.send(acquire)?;
        }
        if response.status == StatusCode::CONFLICT {
            return Err(LockError::Held(self.holder()?));
        }
        response.accepted(SUMMARY)?;
        self.lease = Some(info.id.clone());
        let record = info.to_json(&format!("{}/{}", self.container.name, self.name));
        self.set_lock_record(Some(&record)).or_else(|error| {
            self.release()?;
            Err(error.into())
        })
    }

    fn check_lock(&self, _: &LockInfo) -> Result<LockStatus> {
        if self.lease.is_none() {
            return Ok(LockStatus::Lost);
        }
        let response = self.send(self.request(Method::HEAD))?;
        let is_refused = matches!(
            response.status,
            StatusCode::CONFLICT | StatusCode::PRECONDITION_FAILED
        );
        if is_refused || is_absent(&response) {
            return Ok(LockStatus::Lost);
        }
        response.accepted("Cannot read the state lock")?;
        Ok(LockStatus::Held)
    }

    fn journal(&self) -> Option<&dyn JournalStore> {
        Some(self)
    }

    fn lock_state(&self) -> Result<LockState> {
        let response = self.container.account.send(self.request(Method::HEAD))?;
        if is_absent(&response) {
            return Ok(LockState::Free);
        }
        let headers = response.accepted("Cannot read the state lock")?.headers;
        Ok(match headers.get("x-ms-lease-status") {
            Some(status) if status == "locked" => LockState::Held(self.holder()?),
            Some(_) => LockState::Free,
            None => LockState::Unknown,
        })
    }

    fn unlock(&mut self, _: &LockInfo) -> Result<()> {
        if self.lease.is_none() {
            return Ok(());
        }
        let cleared = self.set_lock_record(None);
        self.release().and(cleared)
    }

    fn force_unlock(&mut self, id: &str) -> Result<()> {
        let holder = self.holder()?;
        LockInfo::expect_id(holder.as_ref(), id)?;
        self.lease = Some(id.to_owned());
        self.unlock(&holder.unwrap_or_default())
    }
}

impl JournalStore for Blob {
    fn get(&self, name: &str) -> Result<Option<Vec<u8>>> {
        let name = format!("{}{name}", self.journal);
        self.container.get(&name, "Cannot read the journal")
    }

    fn put(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let name = format!("{}{name}", self.journal);
        let request = self.container.upload(&name, bytes)?;
        let response = self.container.account.send(request)?;
        response.accepted("Cannot write the journal").map(drop)
    }

    fn remove(&self, name: &str) -> Result<()> {
        let name = format!("{}{name}", self.journal);
        let request = self.container.request(Method::DELETE, &name);
        let response = self.container.account.send(request)?;
        if is_absent(&response) {
            return Ok(());
        }
        response.accepted("Cannot delete the journal").map(drop)
    }
}
