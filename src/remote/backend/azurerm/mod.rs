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
use super::{Backend, DEFAULT_WORKSPACE, LockError, LockInfo, Result, Store};
use crate::http::{self, Request, Response};
use account::Account;

pub(crate) static KIND: Kind = Kind {
    name: "azurerm",
    arguments: arguments::ALL,
    opentofu_arguments: &[],
    refused: arguments::REFUSED,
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

    fn workspace_prefix(&self) -> String {
        format!("{}env:", self.key)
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
        let prefix = self.workspace_prefix();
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
        let name = match workspace {
            DEFAULT_WORKSPACE => self.key.clone(),
            _ => self.workspace_prefix() + workspace,
        };
        Ok(Box::new(Blob {
            container: self.clone(),
            name,
            lease: None,
        }))
    }
}

impl Blob {
    fn request(&self, method: Method) -> Request {
        let segments = [&*self.container.name]
            .into_iter()
            .chain(self.name.split('/'));
        Request::new(
            method,
            http::below(&self.container.account.endpoint, segments),
        )
    }

    fn send(&self, request: Request) -> Result<Response> {
        self.container.account.send(match &self.lease {
            Some(id) => request.header(LEASE_ID, id)?,
            None => request,
        })
    }

    fn upload(&self, bytes: &[u8]) -> Result<Request> {
        Ok(self
            .request(Method::PUT)
            .json(bytes)
            .header("x-ms-blob-type", "BlockBlob")?
            .header("content-md5", &BASE64_STANDARD.encode(Md5::digest(bytes)))?)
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

    fn set_lock_record(&self, record: Option<&str>) -> Result<()> {
        let mut request = self.request(Method::PUT).query("comp", "metadata");
        request.headers = self.metadata()?.unwrap_or_default();
        request.headers.remove(LOCK_RECORD);
        if let Some(record) = record {
            request = request.header(LOCK_RECORD, &BASE64_STANDARD.encode(record))?;
        }
        self.send(request)?
            .accepted("Cannot write the lock record")
            .map(drop)
    }

    fn release(&mut self) -> Result<()> {
        let response = self.send(self.lease_request("release")?);
        self.lease = None;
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

    fn read(&mut self) -> Result<Option<Vec<u8>>> {
        let response = self.send(self.request(Method::GET))?;
        if is_absent(&response) {
            return Ok(None);
        }
        Ok(Some(response.accepted("Cannot read the state")?.body))
    }

    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        let metadata = self.metadata()?;
        if self.container.takes_snapshots && metadata.is_some() {
            self.send(self.request(Method::PUT).query("comp", "snapshot"))?
                .accepted("Cannot take a snapshot of the state")?;
        }
        let mut request = self.upload(bytes)?;
        request.headers.extend(metadata.unwrap_or_default());
        self.send(request)?
            .accepted("Cannot write the state")
            .map(drop)
    }

    fn delete(&mut self) -> Result<()> {
        self.send(
            self.request(Method::DELETE)
                .header("x-ms-delete-snapshots", "include")?,
        )?
        .accepted("Cannot delete the state")?;
        self.lease = None;
        Ok(())
    }

    fn lock(&mut self, info: &LockInfo) -> Result<(), LockError> {
        const SUMMARY: &str = "Error acquiring the state lock";
        // Acquiring again with the same ID succeeds, so a retry is safe.
        let acquire = self
            .lease_request("acquire")?
            .header("x-ms-lease-duration", "-1")?
            .header("x-ms-proposed-lease-id", &info.id)?;
        let mut response = self.send(acquire.clone())?;
        if is_absent(&response) {
            // Only a blob that exists can be leased; every tool reads an empty one as no state.
            let created = self.send(self.upload(b"")?.header("if-none-match", "*")?)?;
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
