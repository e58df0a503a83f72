//! The provider network mirror protocol: static JSON files beside the packages.

use std::collections::BTreeMap;

use planwalk_lang::addr::Provider;
use semver::Version;
use serde::{Deserialize, Serialize};
use url::Url;

use super::PackageId;
use super::package::{Content, PackageMeta};
use crate::http;
use crate::install::downloader::{Downloader, Login};
use crate::install::error::Result;

/// `index.json`
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Index {
    pub versions: BTreeMap<String, BTreeMap<String, serde_json::Value>>,
}

/// `VERSION.json`
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Release {
    /// The archives, keyed by platform.
    pub archives: BTreeMap<String, Archive>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Archive {
    #[serde(default)]
    pub hashes: Vec<String>,
    pub url: String,
}

fn locate(base: &Url, provider: &Provider, file: &str) -> Url {
    http::below(
        base,
        [
            &*provider.host,
            &provider.namespace,
            &provider.type_name,
            file,
        ],
    )
}

pub(super) fn versions(
    downloader: &Downloader,
    base: &Url,
    provider: &Provider,
) -> Result<Vec<Version>> {
    let document = downloader.find(
        &locate(base, provider, "index.json"),
        Login::Token(http::authority(base)),
    )?;
    let index: Index = document
        .map(|document| document.json())
        .transpose()?
        .unwrap_or_default();
    Ok(index
        .versions
        .keys()
        .filter_map(|version| version.parse().ok())
        .collect())
}

pub(super) fn package_meta(
    downloader: &Downloader,
    base: &Url,
    id: PackageId<'_>,
) -> Result<Option<PackageMeta>> {
    let url = locate(base, id.provider, &format!("{}.json", id.version));
    let Some(document) = downloader.find(&url, Login::Token(http::authority(base)))? else {
        return Ok(None);
    };
    let Some(archive) = document.json::<Release>()?.archives.remove(id.platform) else {
        return Ok(None);
    };
    let content = Content::Download(document.resolve(&archive.url)?);
    Ok(Some(PackageMeta::unsigned(
        content,
        archive.hashes,
        format!("from {}", http::shown(base)),
    )))
}
