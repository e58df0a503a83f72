//! Fetching packages without installing them: to record their checksums, or to fill a mirror.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use planwalk_lang::addr::Provider;
use planwalk_lang::diag::{Diagnostics, Reported};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::installer::{entry, failure};
use super::network_mirror::{Archive, Index, Release};
use super::package::Package;
use super::{Installer, PackageId, Requirements, Selection, directory};
use crate::install::error::{Context, Result};
use crate::install::files::Staging;
use crate::install::{LockFile, Locked, files};
use crate::project_path::ProjectPath;

impl Installer<'_> {
    /// Lock entries that cover `platforms` as well. A package in `cache` is taken as it is.
    pub fn lock(
        &self,
        requirements: &Requirements,
        lock: &LockFile,
        platforms: &[String],
        cache: Option<&Path>,
        diagnostics: &mut Diagnostics,
    ) -> Result<BTreeMap<Provider, Selection>, Reported> {
        self.for_platforms(requirements, lock, platforms, diagnostics, |id, _| {
            let cached = cache
                .map(|cache| directory::unpacked(&self.sources.settings.project_path(cache), id));
            if let Some(entry) = cached.filter(|entry| entry.is_dir()) {
                return Ok((
                    [self.hasher.package(&entry)?].into(),
                    "from the plugin cache".to_owned(),
                ));
            }
            let staging = Staging::temporary(&self.sources.settings.environment)?;
            // The package is not checked against the lock file, whose missing checksums are the goal.
            let package = self.fetch_and_verify(id, None, staging.path())?;
            Ok((package.hashes, package.provenance))
        })
    }

    /// Adds packages to `root`, which can then serve as a filesystem mirror or a network mirror.
    pub fn mirror(
        &self,
        requirements: &Requirements,
        lock: &LockFile,
        platforms: &[String],
        root: &Path,
        diagnostics: &mut Diagnostics,
    ) -> Result<BTreeMap<Provider, Selection>, Reported> {
        self.for_platforms(requirements, lock, platforms, diagnostics, |id, locked| {
            let home = directory::home(&self.sources.settings.project_path(root), id.provider);
            let staging = Staging::beside(&home.join("index.json"))?;
            // Only a release's `zh:` checksums cover the platforms that nobody has installed on.
            let locked =
                locked.filter(|locked| locked.hashes.iter().any(|hash| hash.starts_with("zh:")));
            let package = self.fetch_and_verify(id, locked, staging.path())?;
            publish(&home, id, &package)?;
            Ok((package.hashes, package.provenance))
        })
    }

    /// `job` gives a package's checksums and provenance.
    fn for_platforms(
        &self,
        requirements: &Requirements,
        lock: &LockFile,
        platforms: &[String],
        diagnostics: &mut Diagnostics,
        job: impl Fn(PackageId<'_>, Option<&Locked>) -> Result<(BTreeSet<String>, String)> + Sync,
    ) -> Result<BTreeMap<Provider, Selection>, Reported> {
        self.for_each_provider(requirements, diagnostics, |provider, constraints| {
            let locked = lock.providers.get(provider);
            let version = &self.choose(provider, constraints, locked)?;
            let mut hashes = BTreeSet::new();
            let mut provenances = BTreeSet::new();
            for platform in platforms {
                let done = job(
                    PackageId {
                        provider,
                        version,
                        platform,
                    },
                    locked,
                );
                let (more, provenance) = done.map_err(|error| failure(provider, &error))?;
                hashes.extend(more);
                provenances.insert(provenance);
            }
            let provenance = Vec::from_iter(provenances).join(", ");
            Ok(Selection {
                was_installed: false,
                locked: entry(version, constraints, locked, hashes),
                provenance,
            })
        })
    }
}

fn publish(home: &ProjectPath, id: PackageId<'_>, package: &Package) -> Result<()> {
    let name = directory::zip_name(id);
    if let Some(zip) = &package.zip {
        files::replace(zip, &home.join(&name))?;
    }
    update(
        &home.join(format!("{}.json", id.version)),
        |release: &mut Release| {
            let archive = Archive {
                hashes: vec![package.h1.clone()],
                url: name,
            };
            release.archives.insert(id.platform.to_owned(), archive);
        },
    )?;
    update(&home.join("index.json"), |index: &mut Index| {
        index.versions.entry(id.version.to_string()).or_default();
    })
}

fn update<T: Default + Serialize + DeserializeOwned>(
    path: &ProjectPath,
    edit: impl FnOnce(&mut T),
) -> Result<()> {
    let mut document = T::default();
    if path.exists() {
        document = serde_json::from_slice(&std::fs::read(path).cannot("read", path)?)
            .cannot("read", path)?;
    }
    edit(&mut document);
    files::write(
        path,
        &serde_json::to_vec_pretty(&document).cannot("write", path)?,
    )
}
