//! Chooses each provider's version and puts its package in the data directory.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::path::Path;

use planwalk_lang::addr::Provider;
use planwalk_lang::diag::{Diagnostic, Diagnostics, Reported};
use semver::Version;

use super::{
    PackageId, Requirements, SharedDownloads, Sources, directory, host_platform, package,
    registry_alias,
};
use crate::install::error::{Context, Error, Result, fail};
use crate::install::files::Staging;
use crate::install::hash::Hasher;
use crate::install::{DownloadObserver, LockFile, Locked, VersionConstraints, files};
use crate::project_path::ProjectPath;
use planwalk_lang::system::parallel;

// Wrappers and test libraries try again when they see one of these two summaries.
const QUERY_FAILED: &str = "Failed to query available provider packages";
const INSTALL_FAILED: &str = "Failed to install provider";

pub struct Installer<'a> {
    pub(super) sources: Sources,
    pub(super) hasher: Hasher,
    pub(super) observer: &'a dyn DownloadObserver,
    pub(super) downloads: Option<&'a SharedDownloads>,
}

/// Which version of a provider to install where the lock file has one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VersionChoice {
    Locked,
    /// The newest that the configuration allows, as `init -upgrade` asks.
    Newest,
}

/// The package that was chosen for one provider.
pub struct Selection {
    pub locked: Locked,
    /// For people: "signed by key ..", "already installed".
    pub provenance: String,
    /// The package was in place before this run.
    pub was_installed: bool,
}

/// A checked package on its way to the data directory.
struct PreparedPackage {
    selection: Selection,
    target: ProjectPath,
    placement: Placement,
}

enum Placement {
    Keep,
    Link(ProjectPath),
    /// An unpacked directory, and the staging directory that holds it.
    Move(ProjectPath, Staging),
}

impl<'a> Installer<'a> {
    pub fn new(sources: Sources, observer: &'a dyn DownloadObserver) -> Self {
        Installer {
            hasher: Hasher::new(sources.settings.cache_dir.as_deref()),
            sources,
            observer,
            downloads: None,
        }
    }

    /// The same installer, which downloads nothing that another has put in `downloads`.
    pub fn sharing(self, downloads: Option<&'a SharedDownloads>) -> Self {
        Self { downloads, ..self }
    }

    /// Whether a package has come from this registry itself, and not from a mirror of it.
    pub fn has_downloaded_from(&self, registry: &str) -> bool {
        self.sources.downloader.has_downloaded_from(registry)
    }

    /// Installs all the providers or none.
    pub fn install(
        &self,
        requirements: &Requirements,
        lock: &LockFile,
        data_dir: &Path,
        choice: VersionChoice,
        diagnostics: &mut Diagnostics,
    ) -> Result<BTreeMap<Provider, Selection>, Reported> {
        let root = self
            .sources
            .settings
            .project_path(data_dir.join("providers"));
        let prepared =
            self.for_each_provider(requirements, diagnostics, |provider, constraints| {
                let locked = lock.providers.get(provider);
                let alias =
                    registry_alias(provider).filter(|alias| !requirements.contains_key(alias));
                let before_move = alias.and_then(|alias| lock.providers.get(&alias));
                let version = match choice {
                    // A move to the other public registry keeps the version, but not the checksums.
                    VersionChoice::Locked => {
                        let kept = locked.or_else(|| {
                            before_move.filter(|before| {
                                constraints.allows(&before.version)
                                    && self.is_offered(provider, &before.version)
                            })
                        });
                        self.choose(provider, constraints, kept)?
                    }
                    VersionChoice::Newest => self.choose(provider, constraints, None)?,
                };
                let id = PackageId {
                    provider,
                    version: &version,
                    platform: &host_platform(),
                };
                let locked = locked.filter(|locked| locked.version == version);
                self.prepare(id, constraints, locked, &root)
                    .map_err(|error| failure(provider, &error))
            })?;
        let place = |(provider, pending): (Provider, PreparedPackage)| {
            match &pending.placement {
                Placement::Keep => Ok(()),
                Placement::Link(original) => files::link(original, &pending.target),
                Placement::Move(staged, _staging) => files::replace(staged, &pending.target),
            }
            .map_err(|error| failure(&provider, &error))?;
            Ok::<_, Diagnostic>((provider, pending.selection))
        };
        diagnostics.record(prepared.into_iter().map(place).collect::<Result<_, _>>())
    }

    /// Runs a job for every provider at once, and reports every failure.
    pub(super) fn for_each_provider<T: Send>(
        &self,
        requirements: &Requirements,
        diagnostics: &mut Diagnostics,
        job: impl Fn(&Provider, &VersionConstraints) -> Result<T, Diagnostic> + Sync,
    ) -> Result<BTreeMap<Provider, T>, Reported> {
        let requirements: Vec<_> = requirements.iter().collect();
        let results = parallel::map(&requirements, |(provider, constraints)| {
            job(provider, constraints).map(|result| ((*provider).clone(), result))
        });
        diagnostics.extend(
            self.sources
                .warnings
                .lock()
                .drain(..)
                .collect::<Diagnostics>()
                .sorted(),
        );
        let results: Vec<_> = results
            .into_iter()
            .map(|result| diagnostics.record(result))
            .collect();
        results.into_iter().collect()
    }

    pub(super) fn choose(
        &self,
        provider: &Provider,
        constraints: &VersionConstraints,
        locked: Option<&Locked>,
    ) -> Result<Version, Diagnostic> {
        match locked {
            Some(locked) if constraints.allows(&locked.version) => Ok(locked.version.clone()),
            Some(locked) => Err(locked_version_mismatch(
                QUERY_FAILED,
                provider,
                constraints,
                locked,
            )),
            None => {
                let offered = self.sources.versions(provider).map_err(|error| {
                    let error = failure_as(QUERY_FAILED, provider, &error);
 if &*provider.namespace != "hashicorp" { return error; }
 error.help("A module without this provider's `source` in its required_providers is taken to mean \
                         the hashicorp namespace. `planwalk providers` shows which modules ask for it.")
                })?;
                constraints
                    .newest(offered.iter())
                    .cloned()
                    .map_err(|error| {
                        constraints.annotate(failure_as(QUERY_FAILED, provider, &error))
                    })
            }
        }
    }

    /// A failure to ask is reported when a version is chosen.
    fn is_offered(&self, provider: &Provider, version: &Version) -> bool {
        let offered = self.sources.versions(provider);
        offered.is_ok_and(|offered| offered.contains(version))
    }

    fn prepare(
        &self,
        id: PackageId<'_>,
        constraints: &VersionConstraints,
        locked: Option<&Locked>,
        root: &ProjectPath,
    ) -> Result<PreparedPackage> {
        let target = directory::unpacked(root, id);
        let (placement, hashes, provenance) = if self.matches_lock_file(&target, id, locked) {
            (
                Placement::Keep,
                BTreeSet::new(),
                "already installed".to_owned(),
            )
        } else if let Some(cache) = &self.sources.settings.plugin_cache {
            let entry = directory::unpacked(&self.sources.settings.project_path(cache), id);
            if std::fs::canonicalize(cache)
                .is_ok_and(|cache| root.canonicalize().is_ok_and(|root| root == cache))
            {
                fail!(
                    Settings,
                    "the plugin cache cannot be the directory that providers are installed in"
                );
            }
            let (original, hashes, provenance) = self.through_cache(id, locked, entry)?;
            (Placement::Link(original), hashes, provenance)
        } else {
            let staging = Staging::beside(&target)?;
            let package = self.fetch_and_verify(id, locked, staging.path())?;
            let placement = match package.zip {
                Some(_) => Placement::Move(package.directory, staging),
                None => Placement::Link(package.directory),
            };
            (placement, package.hashes, package.provenance)
        };
        let locked = entry(id.version, constraints, locked, hashes);
        Ok(PreparedPackage {
            selection: Selection {
                locked,
                provenance,
                was_installed: matches!(placement, Placement::Keep),
            },
            target,
            placement,
        })
    }

    /// Whether `directory` holds the very package that the lock file records.
    pub(super) fn matches_lock_file(
        &self,
        directory: &ProjectPath,
        id: PackageId<'_>,
        locked: Option<&Locked>,
    ) -> bool {
        locked.is_some_and(|locked| {
            package::executable(directory, id.provider).is_ok()
                && self
                    .hasher
                    .package(directory)
                    .is_ok_and(|h1| locked.hashes.contains(&h1))
        })
    }

    /// The directory to link to, the checksums to record, and the package's provenance.
    fn through_cache(
        &self,
        id: PackageId<'_>,
        locked: Option<&Locked>,
        entry: ProjectPath,
    ) -> Result<(ProjectPath, BTreeSet<String>, String)> {
        const CACHED: &str = "from the plugin cache";
        let is_ready = || self.matches_lock_file(&entry, id, locked);
        if is_ready() {
            return Ok((entry, BTreeSet::new(), CACHED.to_owned()));
        }
        let staging = Staging::beside(&entry)?;
        // Concurrent runs take turns, and the later ones find the work done.
        let lock_path = entry.with_extension("lock");
        let _lock = File::create(&lock_path)
            .and_then(|file| file.lock().map(|()| file))
            .cannot("lock", &lock_path)?;
        if is_ready() {
            return Ok((entry, BTreeSet::new(), CACHED.to_owned()));
        }
        let present = package::executable(&entry, id.provider)
            .and_then(|_| self.hasher.package(&entry))
            .ok();
        let nothing_locked = locked.is_none_or(|locked| locked.hashes.is_empty());
        if let Some(h1) = present.clone()
            && self.sources.settings.trust_plugin_cache
            && nothing_locked
        {
            return Ok((entry, [h1].into(), CACHED.to_owned()));
        }
        let package = self.fetch_and_verify(id, locked, staging.path())?;
        if package.zip.is_none() {
            return Ok((package.directory, package.hashes, package.provenance));
        }
        // An identical entry stays, as another run may be executing it.
        if present.as_ref() != Some(&package.h1) {
            files::replace(&package.directory, &entry)?;
        }
        Ok((entry, package.hashes, package.provenance))
    }
}

/// A lock entry with the checksums of `before`, which is for the same version, and `more`.
pub(super) fn entry(
    version: &Version,
    constraints: &VersionConstraints,
    before: Option<&Locked>,
    mut more: BTreeSet<String>,
) -> Locked {
    more.extend(
        before
            .into_iter()
            .flat_map(|locked| locked.hashes.iter().cloned()),
    );
    Locked {
        version: version.clone(),
        constraints: constraints.to_string(),
        hashes: more,
    }
}

pub(super) fn failure(provider: &Provider, error: &Error) -> Diagnostic {
    failure_as(INSTALL_FAILED, provider, error)
}

fn failure_as(summary: &str, provider: &Provider, error: &Error) -> Diagnostic {
    let error = error.diagnostic(summary);
    let detail = format!(
        "Cannot get the provider {}. {}",
        provider.short(),
        error.detail
    );
    error.detail(detail)
}

pub(super) fn locked_version_mismatch(
    summary: &str,
    provider: &Provider,
    constraints: &VersionConstraints,
    locked: &Locked,
) -> Diagnostic {
    constraints.annotate(
        Diagnostic::error(summary)
        .detail(format!(
            "The locked version of {} no longer fits: {} has {}, and the configuration asks for \"{constraints}\".",
            provider.short(),
            LockFile::NAME,
            locked.version
        ))
        .help("Run `planwalk init -upgrade` to choose again."),
    )
}
