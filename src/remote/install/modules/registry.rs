//! The module registry protocol: from an address to a version and a place to fetch it from.

use std::collections::BTreeMap;

use planwalk_lang::config::module_source::{RegistryModule, RemotePackage};
use semver::Version;
use serde::Deserialize;

use super::fetch;
use crate::http;
use crate::install::downloader::{Downloader, Login};
use crate::install::error::{Result, fail};
use crate::install::{VersionConstraints, versions};

#[derive(Deserialize)]
struct Listing {
    modules: Vec<ListedModule>,
}

#[derive(Deserialize)]
struct ListedModule {
    versions: Vec<ListedVersion>,
}

#[derive(Deserialize)]
struct ListedVersion {
    version: String,
}

#[derive(Deserialize)]
struct Download {
    location: String,
}

pub(super) fn resolve(
    downloader: &Downloader,
    host: &str,
    module: &RegistryModule,
    constraints: &VersionConstraints,
) -> Result<(Version, RemotePackage)> {
    let RegistryModule {
        namespace,
        name,
        system,
        ..
    } = module;
    let home = http::below(
        &downloader.service(host, "modules.v1")?,
        [namespace, name, system],
    );
    let Some(listing) = downloader.find(&http::below(&home, ["versions"]), Login::Token(host))?
    else {
        fail!(
            Unavailable,
            "the registry {host} has no module {namespace}/{name}/{system}, or hides it without credentials"
        );
    };
    let listed = listing
        .json::<Listing>()?
        .modules
        .into_iter()
        .take(1)
        .flat_map(|module| module.versions);
    let spellings: BTreeMap<Version, String> = listed
        .filter_map(|listed| Some((versions::parse(&listed.version)?, listed.version)))
        .collect();
    let version = constraints.newest(spellings.keys())?;

    let answer = downloader.get(
        &http::below(&home, [spellings[version].as_str(), "download"]),
        Login::Token(host),
    )?;
    let in_body = serde_json::from_slice::<Download>(&answer.body).ok();
    let Some(location) = in_body
        .map(|download| download.location)
        .or_else(|| fetch::pointer(&answer))
    else {
        fail!(
            Protocol,
            "the registry {host} does not say where version {version} is"
        );
    };
    let mut package = fetch::follow(&answer, &location)?;
    package.subdir = format!("{}/{}", package.subdir, module.subdir);
    Ok((version.clone(), package))
}
