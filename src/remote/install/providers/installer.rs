//! Chooses each provider's version and puts its package in the data directory.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::path::{Path, PathBuf};

use semver::Version;
use tempfile::TempDir;

use super::{Build, Requirements, Sources, directory, host_platform, package};
use crate::install::error::{Context, Error, Result, fail};
use crate::install::hash::Hasher;
use crate::install::{LockFile, Locked, Transfers, Wanted, files, parallel};
use planwalk_lang::addr::Provider;
use planwalk_lang::diag::{Diagnostic, Diagnostics, Reported};

pub struct Installer<'a> {
    pub(super) sources: Sources,
    pub(super) hasher: Hasher,
    pub(super) transfers: &'a dyn Transfers,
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
}

/// A checked package on its way to the data directory.
struct Pending {
    selection: Selection,
    target: PathBuf,
    placement: Placement,
}

enum Placement {
    Keep,
    Link(PathBuf),
    /// An unpacked directory, and the staging directory that holds it.
    Move(PathBuf, TempDir),
}

impl<'a> Installer<'a> {
    pub fn new(sources: Sources, transfers: &'a dyn Transfers) -> Self {
        Installer {
            hasher: Hasher::new(sources.settings.cache_dir.as_deref()),
            sources,
            transfers,
        }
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
        let root = data_dir.join("providers");
        let prepared = self.for_each(requirements, diagnostics, |provider, wanted| {
            let locked = lock.providers.get(provider);
            let version = match choice {
                VersionChoice::Locked => self.choose(provider, wanted, locked)?,
                VersionChoice::Newest => self.choose(provider, wanted, None)?,
            };
            let build = Build {
                provider,
                version: &version,
                platform: &host_platform(),
            };
            let locked = locked.filter(|locked| locked.version == version);
            self.prepare(build, wanted, locked, &root)
                .map_err(|error| failure(provider, &error))
        })?;
        let place = |(provider, pending): (Provider, Pending)| {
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
    pub(super) fn for_each<T: Send>(
        &self,
        requirements: &Requirements,
        diagnostics: &mut Diagnostics,
        job: impl Fn(&Provider, &Wanted) -> Result<T, Diagnostic> + Sync,
    ) -> Result<BTreeMap<Provider, T>, Reported> {
        let requirements: Vec<_> = requirements.iter().collect();
        let results = parallel::map(&requirements, |(provider, wanted)| {
            job(provider, wanted).map(|result| ((*provider).clone(), result))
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
        wanted: &Wanted,
        locked: Option<&Locked>,
    ) -> Result<Version, Diagnostic> {
        match locked {
            Some(locked) if wanted.allows(&locked.version) => Ok(locked.version.clone()),
            Some(locked) => Err(outgrown(provider, wanted, locked)),
            None => {
                let offered = self.sources.versions(provider).map_err(|error| {
                    let guessed = &*provider.namespace == "hashicorp";
                    failure(provider, &error).maybe_help(guessed.then(|| {
                        "A module without this provider's `source` in its required_providers is taken to mean \
                         the hashicorp namespace. `planwalk providers` shows which modules ask for it."
                            .to_owned()
                    }))
                })?;
                wanted
                    .newest(offered.iter())
                    .cloned()
                    .map_err(|error| wanted.annotate(failure(provider, &error)))
            }
        }
    }

    fn prepare(
        &self,
        build: Build<'_>,
        wanted: &Wanted,
        locked: Option<&Locked>,
        root: &Path,
    ) -> Result<Pending> {
        let target = directory::unpacked(root, build);
        let (placement, hashes, provenance) = if self.is_vouched_for(&target, build, locked) {
            (
                Placement::Keep,
                BTreeSet::new(),
                "already installed".to_owned(),
            )
        } else if let Some(cache) = &self.sources.settings.plugin_cache {
            let entry = directory::unpacked(cache, build);
            if std::fs::canonicalize(cache)
                .is_ok_and(|cache| root.canonicalize().is_ok_and(|root| root == cache))
            {
                fail!("the plugin cache cannot be the directory that providers are installed in");
            }
            let (original, hashes, provenance) = self.through_cache(build, locked, entry)?;
            (Placement::Link(original), hashes, provenance)
        } else {
            let staging = files::staging_beside(&target)?;
            let package = self.obtain(build, locked, staging.path())?;
            let placement = match package.zip {
                Some(_) => Placement::Move(package.directory, staging),
                None => Placement::Link(package.directory),
            };
            (placement, package.hashes, package.provenance)
        };
        let locked = entry(build.version, wanted, locked, hashes);
        Ok(Pending {
            selection: Selection { locked, provenance },
            target,
            placement,
        })
    }

    /// Whether `directory` holds the very package that the lock file records.
    pub(super) fn is_vouched_for(
        &self,
        directory: &Path,
        build: Build<'_>,
        locked: Option<&Locked>,
    ) -> bool {
        locked.is_some_and(|locked| {
            package::executable(directory, build.provider).is_ok()
                && self
                    .hasher
                    .package(directory)
                    .is_ok_and(|h1| locked.hashes.contains(&h1))
        })
    }

    /// The directory to link to, the checksums to record, and the package's provenance.
    fn through_cache(
        &self,
        build: Build<'_>,
        locked: Option<&Locked>,
        entry: PathBuf,
    ) -> Result<(PathBuf, BTreeSet<String>, String)> {
        const CACHED: &str = "from the plugin cache";
        let is_ready = || self.is_vouched_for(&entry, build, locked);
        if is_ready() {
            return Ok((entry, BTreeSet::new(), CACHED.to_owned()));
        }
        let staging = files::staging_beside(&entry)?;
        // Concurrent runs take turns, and the later ones find the work done.
        let turn = entry.with_extension("lock");
        let _turn = File::create(&turn)
            .and_then(|file| file.lock().map(|()| file))
            .cannot("lock", &turn)?;
        if is_ready() {
            return Ok((entry, BTreeSet::new(), CACHED.to_owned()));
        }
        let present = package::executable(&entry, build.provider)
            .and_then(|_| self.hasher.package(&entry))
            .ok();
        let nothing_locked = locked.is_none_or(|locked| locked.hashes.is_empty());
        if let Some(h1) = present
            .clone()
            .filter(|_| self.sources.settings.trust_plugin_cache && nothing_locked)
        {
            return Ok((entry, [h1].into(), CACHED.to_owned()));
        }
        let package = self.obtain(build, locked, staging.path())?;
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
    wanted: &Wanted,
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
        constraints: wanted.to_string(),
        hashes: more,
    }
}

pub(super) fn failure(provider: &Provider, error: &Error) -> Diagnostic {
    error.diagnostic(format!("Cannot get the provider {}", provider.short()))
}

pub(super) fn outgrown(provider: &Provider, wanted: &Wanted, locked: &Locked) -> Diagnostic {
    wanted.annotate(
        Diagnostic::error(format!(
            "The locked version of {} no longer fits",
            provider.short()
        ))
        .detail(format!(
            "{} has {}, and the configuration asks for \"{wanted}\".",
            LockFile::NAME,
            locked.version
        ))
        .help("Run `planwalk init -upgrade` to choose again."),
    )
}
