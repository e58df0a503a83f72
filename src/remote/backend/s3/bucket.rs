//! Objects in the bucket, under the configured encryption.

use aws_sdk_s3::Client;
use aws_sdk_s3::error::ProvideErrorMetadata;
use aws_sdk_s3::operation::put_object::builders::PutObjectFluentBuilder;
use aws_sdk_s3::types::{ObjectCannedAcl, ServerSideEncryption};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use md5::Md5;
use planwalk_lang::diag::Diagnostic;
use planwalk_lang::system::runtime;
use sha2::{Digest, Sha256};

use super::{account, failed};
use crate::aws::{Addressing, Aws};
use crate::backend::Result;
use crate::backend::arguments::Arguments;
use crate::causes::causes;

pub(crate) struct Bucket {
    pub name: String,
    /// Tells apart buckets of one name on different services.
    pub custom_endpoint: Option<String>,
    client: Client,
    acl: Option<ObjectCannedAcl>,
    encryption: Encryption,
    sends_checksum: bool,
}

enum Encryption {
    BucketDefault,
    S3Key,
    Kms(String),
    /// Both in base64.
    CustomerKey {
        key: String,
        md5: String,
    },
}

impl Encryption {
    fn new(arguments: &Arguments<'_>) -> Result<Self> {
        let customer_key = arguments.text("sse_customer_key", &["AWS_SSE_CUSTOMER_KEY"]);
        let chosen = match (arguments.text("kms_key_id", &[]), customer_key) {
            (Some(_), Some(_)) => {
                return Err(arguments.invalid("sse_customer_key", "it excludes kms_key_id"));
            }
            (Some(id), None) => Encryption::Kms(id.to_owned()),
            (None, Some(key)) => {
                let bytes = BASE64_STANDARD
                    .decode(key)
                    .ok()
                    .filter(|bytes| bytes.len() == 32);
                let bytes = bytes.ok_or_else(|| {
                    arguments.invalid("sse_customer_key", "it must be 32 bytes in base64")
                })?;
                Encryption::CustomerKey {
                    key: key.to_owned(),
                    md5: BASE64_STANDARD.encode(Md5::digest(bytes)),
                }
            }
            (None, None) => Encryption::S3Key,
        };
        // Terraform too uses a key only with `encrypt`, and must be able to read what we write.
        Ok(if arguments.enabled("encrypt", &[]) {
            chosen
        } else {
            Encryption::BucketDefault
        })
    }
}

impl Bucket {
    pub(crate) fn new(arguments: &Arguments<'_>, aws: &Aws) -> Result<Self> {
        let custom_endpoint = account::endpoint(arguments, "s3", "endpoint", "AWS_S3_ENDPOINT");
        let addressing = if arguments.enabled("use_path_style", &[])
            || arguments.enabled("force_path_style", &[])
        {
            Addressing::InPath
        } else {
            Addressing::InHost
        };
        Ok(Bucket {
            name: arguments.required("bucket", &[])?.to_owned(),
            client: aws.s3(custom_endpoint.clone(), addressing),
            custom_endpoint,
            acl: arguments.text("acl", &[]).map(ObjectCannedAcl::from),
            encryption: Encryption::new(arguments)?,
            sends_checksum: !arguments.enabled("skip_s3_checksum", &[]),
        })
    }

    pub(crate) fn url(&self, key: &str) -> String {
        format!("s3://{}/{key}", self.name)
    }

    pub(crate) fn get(&self, key: &str) -> Result<Option<Vec<u8>>> {
        const SUMMARY: &str = "Cannot read from S3";
        let mut request = self.client.get_object().bucket(&self.name).key(key);
        if let Encryption::CustomerKey { key, md5 } = &self.encryption {
            request = request
                .sse_customer_algorithm("AES256")
                .sse_customer_key(key)
                .sse_customer_key_md5(md5);
        }
        match runtime().block_on(request.send()) {
            Ok(object) => match runtime().block_on(object.body.collect()) {
                Ok(bytes) => Ok(Some(bytes.to_vec())),
                Err(error) => Err(Diagnostic::error(SUMMARY).detail(causes(&error))),
            },
            Err(error) if error.code() == Some("NoSuchKey") => Ok(None),
            Err(error) => Err(failed(SUMMARY, &self.url(key), &error)),
        }
    }

    pub(crate) fn put(&self, key: &str, bytes: &[u8]) -> Result<()> {
        runtime()
            .block_on(self.put_request(key, bytes).send())
            .map(drop)
            .map_err(|error| failed("Cannot write to S3", &self.url(key), &error))
    }

    /// False if the object exists, or if another request is creating it just now.
    pub(crate) fn create(&self, key: &str, bytes: &[u8]) -> Result<bool> {
        match runtime().block_on(self.put_request(key, bytes).if_none_match("*").send()) {
            Ok(_) => Ok(true),
            Err(error)
                if error
                    .raw_response()
                    .is_some_and(|response| matches!(response.status().as_u16(), 409 | 412)) =>
            {
                Ok(false)
            }
            Err(error) => Err(failed(
                "Error acquiring the state lock",
                &self.url(key),
                &error,
            )),
        }
    }

    fn put_request(&self, key: &str, bytes: &[u8]) -> PutObjectFluentBuilder {
        let mut request = self
            .client
            .put_object()
            .bucket(&self.name)
            .key(key)
            .content_type("application/json")
            .set_acl(self.acl.clone())
            .body(bytes.to_vec().into());
        if self.sends_checksum {
            request = request.checksum_sha256(BASE64_STANDARD.encode(Sha256::digest(bytes)));
        }
        match &self.encryption {
            Encryption::BucketDefault => request,
            Encryption::S3Key => request.server_side_encryption(ServerSideEncryption::Aes256),
            Encryption::Kms(id) => request
                .server_side_encryption(ServerSideEncryption::AwsKms)
                .ssekms_key_id(id),
            Encryption::CustomerKey { key, md5 } => request
                .sse_customer_algorithm("AES256")
                .sse_customer_key(key)
                .sse_customer_key_md5(md5),
        }
    }

    pub(crate) fn delete(&self, key: &str) -> Result<()> {
        let request = self.client.delete_object().bucket(&self.name).key(key);
        runtime()
            .block_on(request.send())
            .map(drop)
            .map_err(|error| failed("Cannot delete from S3", &self.url(key), &error))
    }

    pub(crate) fn list(&self, prefix: &str) -> Result<Vec<String>> {
        let pages = self
            .client
            .list_objects_v2()
            .bucket(&self.name)
            .prefix(prefix)
            .into_paginator()
            .send();
        let pages = runtime()
            .block_on(pages.try_collect())
            .map_err(|error| failed("Cannot list the workspaces", &self.url(prefix), &error))?;
        Ok(pages
            .into_iter()
            .flat_map(|page| page.contents.unwrap_or_default())
            .filter_map(|object| object.key)
            .collect())
    }
}
