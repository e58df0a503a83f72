//! Modules in S3: one archive, or all the objects under a prefix.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Component, Path};

use aws_credential_types::Credentials;
use planwalk_lang::system::{Environment, runtime};
use url::Url;

use super::query::Query;
use crate::aws::{self, Addressing, Aws, AwsSettings, BodyMode};
use crate::install::error::{Context, Error, Result, fail};
use crate::project_path::ProjectPath;

struct S3Source {
    client: aws_sdk_s3::Client,
    bucket: String,
    key: String,
}

pub(super) fn download_object(
    environment: &Environment,
    url: &Url,
    mut query: Query,
    to: &ProjectPath,
) -> Result<()> {
    let version = query.take("version");
    let source = S3Source::open(environment, url, query)?;
    source.save(&source.key, version, to)
}

pub(super) fn download_prefix(
    environment: &Environment,
    url: &Url,
    query: Query,
    into: &ProjectPath,
) -> Result<()> {
    let source = S3Source::open(environment, url, query)?;
    let prefix = format!("{}/", source.key.trim_end_matches('/'));
    let name = format!("s3://{}/{prefix}", source.bucket);
    let listing = source
        .client
        .list_objects_v2()
        .bucket(&source.bucket)
        .prefix(&prefix);
    let pages = match runtime().block_on(listing.into_paginator().send().try_collect()) {
        Ok(pages) => pages,
        Err(error) => fail!(S3, "cannot list {name}: {}", aws::reason(&error)),
    };
    let keys = pages
        .iter()
        .flat_map(|page| page.contents())
        .filter_map(|object| object.key());
    for key in keys.filter(|key| !key.ends_with('/')) {
        let relative = Path::new(key.strip_prefix(&prefix).unwrap_or(key));
        if !relative
            .components()
            .all(|part| matches!(part, Component::Normal(_)))
        {
            fail!(
                Package,
                "the object {key:?} leads outside the module's folder"
            );
        }
        let path = into.join(relative);
        std::fs::create_dir_all(path.directory()).cannot("create", &path)?;
        source.save(key, None, &path)?;
    }
    if !into.exists() {
        fail!(S3, "there is nothing under {name}");
    }
    Ok(())
}

impl S3Source {
    fn open(environment: &Environment, url: &Url, mut query: Query) -> Result<S3Source> {
        let amazon = url
            .host_str()
            .and_then(|host| host.strip_suffix(".amazonaws.com"));
        let S3Host { bucket, region } = match amazon {
            None if url.scheme() == "s3" => S3Host {
                bucket: url.host_str(),
                region: None,
            },
            None => S3Host::default(),
            Some(name) => split_amazon_host(name),
        };
        let path = percent_encoding::percent_decode_str(url.path().trim_start_matches('/'))
            .decode_utf8_lossy();
        let Some((bucket, key)) = bucket
            .map(|bucket| (bucket, &*path))
            .or(path.split_once('/'))
        else {
            fail!(ModuleSource, "an S3 source needs a bucket and a key");
        };

        let region = query.take("region").or(region.map(str::to_owned));
        let profile = query.take("aws_profile");
        let mut settings = AwsSettings {
            body_mode: BodyMode::Streamed,
            region: Some(region.as_deref().unwrap_or("us-east-1")),
            profile: profile.as_deref(),
            ..AwsSettings::new(environment)
        };
        if let Some(id) = query.take("aws_access_key_id")
            && let Some(secret) = query.take("aws_access_key_secret")
        {
            let token = query.take("aws_access_token");
            settings.keys = Some(Credentials::new(id, secret, token, None, "module source"));
        }
        let aws = Aws::load(&settings).context(Error::S3, "cannot set up the S3 client")?;
        let endpoint = if amazon.is_none() && url.scheme() != "s3" {
            Some(url.origin().ascii_serialization())
        } else {
            aws.configured_s3_endpoint()
        };
        // Other services seldom have a host name for each bucket.
        let addressing = match endpoint {
            Some(_) => Addressing::InPath,
            None => Addressing::InHost,
        };
        Ok(S3Source {
            client: aws.s3(endpoint, addressing),
            bucket: bucket.to_owned(),
            key: key.to_owned(),
        })
    }

    fn save(&self, key: &str, version: Option<String>, to: &ProjectPath) -> Result<()> {
        let attempt = format!("cannot download s3://{}/{key}", self.bucket);
        let request = self
            .client
            .get_object()
            .bucket(&self.bucket)
            .key(key)
            .set_version_id(version);
        let mut body = match runtime().block_on(request.send()) {
            Ok(object) => object.body,
            Err(error) => fail!(S3, "{attempt}: {}", aws::reason(&error)),
        };
        let mut file = BufWriter::new(File::create(to).cannot("write", to)?);
        while let Some(chunk) = runtime()
            .block_on(body.try_next())
            .context(Error::S3, &attempt)?
        {
            file.write_all(&chunk).cannot("write", to)?;
        }
        file.flush().cannot("write", to)
    }
}

/// What a host's name says, if anything.
#[derive(Default)]
struct S3Host<'a> {
    bucket: Option<&'a str>,
    region: Option<&'a str>,
}

/// Reads `[BUCKET.]s3[-REGION|.REGION]`.
fn split_amazon_host(name: &str) -> S3Host<'_> {
    let (bucket, rest) = match name.rsplit_once(".s3") {
        Some((bucket, rest)) => (Some(bucket), rest),
        None => (None, name.strip_prefix("s3").unwrap_or_default()),
    };
    let last = rest.rsplit('.').next().unwrap_or_default();
    let region = match last.trim_start_matches('-') {
        "" => None,
        region => Some(region),
    };
    S3Host { bucket, region }
}
