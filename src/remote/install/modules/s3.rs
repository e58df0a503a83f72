//! Modules in S3: one archive, or all the objects under a prefix.

use std::path::{Component, Path};

use aws_sdk_s3::Client;
use aws_sdk_s3::config::{Credentials, Region};
use tokio::io::AsyncWriteExt;
use url::Url;

use super::fetch::Query;
use crate::install::error::{Context, Result, fail};

struct Place {
    client: Client,
    bucket: String,
    key: String,
}

pub(super) fn download_object(url: &Url, mut query: Query, to: &Path) -> Result<()> {
    block_on(async {
        let version = query.take("version");
        let place = Place::open(url, query).await?;
        place.save(&place.key, version, to).await
    })
}

pub(super) fn download_prefix(url: &Url, query: Query, into: &Path) -> Result<()> {
    block_on(async {
        let place = Place::open(url, query).await?;
        let prefix = format!("{}/", place.key.trim_end_matches('/'));
        let name = format!("s3://{}/{prefix}", place.bucket);
        let listing = place
            .client
            .list_objects_v2()
            .bucket(&place.bucket)
            .prefix(&prefix);
        let pages = listing.into_paginator().send().try_collect().await;
        let pages = pages.context(format_args!("cannot list {name}"))?;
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
                fail!("the object {key:?} leads outside the module's folder");
            }
            let path = into.join(relative);
            std::fs::create_dir_all(path.parent().unwrap_or(into)).cannot("create", &path)?;
            place.save(key, None, &path).await?;
        }
        if !into.exists() {
            fail!("there is nothing under {name}");
        }
        Ok(())
    })
}

fn block_on(work: impl Future<Output = Result<()>>) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build();
    runtime
        .context("cannot start the S3 client")?
        .block_on(work)
}

impl Place {
    async fn open(url: &Url, mut query: Query) -> Result<Place> {
        let amazon = url
            .host_str()
            .and_then(|host| host.strip_suffix(".amazonaws.com"));
        let (bucket, region) = match amazon {
            None if url.scheme() == "s3" => (url.host_str(), None),
            None => (None, None),
            Some(name) => split_amazon_host(name),
        };
        let path = percent_encoding::percent_decode_str(url.path().trim_start_matches('/'))
            .decode_utf8_lossy();
        let Some((bucket, key)) = bucket
            .map(|bucket| (bucket, &*path))
            .or(path.split_once('/'))
        else {
            fail!("an S3 source needs a bucket and a key");
        };

        let region = query.take("region").or(region.map(str::to_owned));
        let mut loader =
            aws_config::from_env().region(Region::new(region.unwrap_or("us-east-1".to_owned())));
        if let Some(profile) = query.take("aws_profile") {
            loader = loader.profile_name(profile);
        }
        if let Some((id, secret)) = query
            .take("aws_access_key_id")
            .zip(query.take("aws_access_key_secret"))
        {
            let token = query.take("aws_access_token");
            loader = loader.credentials_provider(Credentials::new(
                id,
                secret,
                token,
                None,
                "module source",
            ));
        }
        if amazon.is_none() && url.scheme() != "s3" {
            loader = loader.endpoint_url(url.origin().ascii_serialization());
        }
        let shared = loader.load().await;
        let config = aws_sdk_s3::config::Builder::from(&shared)
            .force_path_style(shared.endpoint_url().is_some());
        Ok(Place {
            client: Client::from_conf(config.build()),
            bucket: bucket.to_owned(),
            key: key.to_owned(),
        })
    }

    async fn save(&self, key: &str, version: Option<String>, to: &Path) -> Result<()> {
        let attempt = format!("cannot download s3://{}/{key}", self.bucket);
        let request = self
            .client
            .get_object()
            .bucket(&self.bucket)
            .key(key)
            .set_version_id(version);
        let mut body = request
            .send()
            .await
            .context(&attempt)?
            .body
            .into_async_read();
        let mut file = tokio::fs::File::create(to).await.cannot("write", to)?;
        tokio::io::copy_buf(&mut body, &mut file)
            .await
            .context(&attempt)?;
        file.flush().await.cannot("write", to)
    }
}

/// The bucket and region in `[BUCKET.]s3[-REGION|.REGION]`.
fn split_amazon_host(name: &str) -> (Option<&str>, Option<&str>) {
    let (bucket, rest) = match name.rsplit_once(".s3") {
        Some((bucket, rest)) => (Some(bucket), rest),
        None => (None, name.strip_prefix("s3").unwrap_or_default()),
    };
    (
        bucket,
        rest.rsplit('.')
            .next()
            .map(|last| last.trim_start_matches('-'))
            .filter(|region| !region.is_empty()),
    )
}
