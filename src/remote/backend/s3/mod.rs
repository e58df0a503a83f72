//! The `s3` backend: an object for each workspace, locked by a second object, by DynamoDB, or both.

mod account;
mod arguments;
mod bucket;
mod roles;
mod table;
mod workspace;

use std::sync::Arc;

use aws_sdk_s3::config::http::HttpResponse;
use aws_sdk_s3::error::{ProvideErrorMetadata, SdkError};
use planwalk_lang::diag::{Code, Diagnostic};
use url::Url;

use super::arguments::Arguments;
use super::settings::Kind;
use super::{Backend, DEFAULT_WORKSPACE, Result, Store};
use crate::{aws, http};
use bucket::Bucket;
use table::Table;
use workspace::Workspace;

pub(crate) static KIND: Kind = Kind {
    name: "s3",
    arguments: arguments::ALL,
    opentofu_arguments: &[],
    refused: arguments::REFUSED,
    place,
    placed_by: &[
        "bucket",
        "endpoint",
        "endpoints",
        "key",
        "workspace_key_prefix",
    ],
    open: |arguments| Ok(Box::new(Arc::new(S3::open(arguments)?))),
};

const DEFAULT_PREFIX: &str = "env:";

struct S3 {
    bucket: Bucket,
    table: Option<Table>,
    uses_lock_file: bool,
    key: String,
    /// Empty, or ending in a slash.
    workspace_prefix: String,
}

fn failed<E: ProvideErrorMetadata + std::error::Error + 'static>(
    summary: &str,
    what: &str,
    error: &SdkError<E, HttpResponse>,
) -> Diagnostic {
    let failure = Diagnostic::error(summary).detail(format!("{what}: {}", aws::reason(error)));
    let Some(response) = error.raw_response() else {
        return failure;
    };
    let is_wrong_region = response.status().as_u16() == 301
        || matches!(
            error.code(),
            Some("AuthorizationHeaderMalformed" | "IllegalLocationConstraintException")
        );
    if is_wrong_region && let Some(region) = response.headers().get("x-amz-bucket-region") {
        return failure.help(format!(
            "The bucket is in the region {region:?}. Set the backend's region to that."
        ));
    }
    if error.code() == Some("AccessDenied")
        || (error.code().is_none() && response.status().as_u16() == 403)
    {
        return failure.code(Code::AccessDenied);
    }
    failure
}

fn workspace_prefix<'a>(arguments: &Arguments<'a>) -> &'a str {
    arguments
        .text_or_empty("workspace_key_prefix")
        .unwrap_or(DEFAULT_PREFIX)
}

fn with_slash(prefix: &str) -> String {
    if prefix.is_empty() {
        String::new()
    } else {
        format!("{prefix}/")
    }
}

fn object_key(workspace_prefix: &str, workspace: &str, key: &str) -> String {
    match workspace {
        DEFAULT_WORKSPACE => key.to_owned(),
        _ => format!("{workspace_prefix}{workspace}/{key}"),
    }
}

fn place(arguments: &Arguments<'_>, workspace: &str) -> Result<String> {
    let bucket = arguments.required("bucket", &[])?;
    let prefix = with_slash(workspace_prefix(arguments));
    let key = object_key(&prefix, workspace, arguments.required("key", &[])?);
    let in_block = account::endpoint(arguments, "s3", "endpoint", "AWS_S3_ENDPOINT");
    let in_variable = arguments.variable(&["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"]);
    let endpoint = in_block
        .as_deref()
        .or(in_variable)
        .and_then(|text| Url::parse(text).ok());
    // A bucket of Amazon's is the same through each of its endpoints.
    let is_amazon = |url: &Url| {
        url.host_str()
            .is_some_and(|host| host.ends_with(".amazonaws.com"))
    };
    Ok(match endpoint {
        Some(url) if !is_amazon(&url) => {
            format!("s3://{bucket}/{key} at {}", http::authority(&url))
        }
        _ => format!("s3://{bucket}/{key}"),
    })
}

impl S3 {
    fn open(arguments: &Arguments<'_>) -> Result<Self> {
        arguments.required("bucket", &[])?;
        let key = arguments.required("key", &[])?;
        let prefix = workspace_prefix(arguments);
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
            workspace_prefix: with_slash(prefix),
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
        match self.bucket.list(&self.workspace_prefix) {
            Ok(keys) => Ok(keys.iter().filter_map(name_in).collect()),
            // As in Terraform, those who use no workspaces need no right to list them.
            Err(error)
                if error.code == Code::AccessDenied
                    && self.workspace_prefix == format!("{DEFAULT_PREFIX}/") =>
            {
                tracing::warn!("only the default workspace is known: {error}");
                Ok(Vec::new())
            }
            Err(error) => Err(error),
        }
    }

    fn store(&self, workspace: &str) -> Result<Box<dyn Store>> {
        let key = object_key(&self.workspace_prefix, workspace, &self.key);
        Ok(Box::new(Workspace::new(self.clone(), key)))
    }
}
