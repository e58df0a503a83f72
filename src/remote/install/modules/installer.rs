//! Decides which modules must be fetched, puts them in the data directory, and keeps the manifest.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use super::fetch::{self, Access, Fetcher};
use super::registry;
use crate::install::downloader::Downloader;
use crate::install::error::{Context, Error, Result, fail};
use crate::install::files::Staging;
use crate::install::{DownloadObserver, Settings, VersionConstraints, files, versions};
use crate::project_path::ProjectPath;
use planwalk_lang::addr::Provider;
use planwalk_lang::config::module_source::{ModuleSource, RemotePackage};
use planwalk_lang::config::{
    Located, Locator, Manifest, ManifestRecord, ModuleRequest, join_lexically,
};
use planwalk_lang::diag::{Diagnostic, Diagnostics, Reported};
use planwalk_lang::system::parallel;

pub struct Options<'a> {
    pub settings: Arc<Settings>,
    pub data_dir: &'a Path,
    /// The registry of a source that names none, unless it is only a guess and installed modules
    /// came from the other.
    pub default_host: &'static str,
    /// Fetch again even what is installed and still fits.
    pub upgrade: bool,
    pub observer: &'a dyn DownloadObserver,
    /// Told of each module once it is in place.
    pub report: &'a dyn Fn(&ManifestRecord, ModuleStatus),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ModuleStatus {
    Fetched,
    /// It is local, or an earlier run installed it.
    AlreadyPresent,
}

pub struct Installer<'a> {
    options: Options<'a>,
    fetcher: Fetcher<'a>,
    records: BTreeMap<String, ManifestRecord>,
    /// Keys of the modules fetched in this run. What they call is fetched again too.
    fetched: BTreeSet<String>,
    /// Each package is downloaded once, however many calls use it.
    packages: BTreeMap<String, Result<(ProjectPath, Staging)>>,
}

/// The resolved sources, by [`request_key`].
type Downloads = BTreeMap<String, Result<ResolvedSource>>;

/// A remote source with its version chosen.
#[derive(Clone)]
struct ResolvedSource {
    package: RemotePackage,
    access: Access,
    source: String,
    version: Option<String>,
}

impl<'a> Installer<'a> {
    pub fn new(mut options: Options<'a>) -> Self {
        // A damaged manifest counts as empty, because installing is the way to repair it.
        let manifest =
            Manifest::read(&options.settings.environment, options.data_dir).unwrap_or_default();
        let from_terraform = format!("{}/", Provider::TERRAFORM_HOST);
        if options.settings.default_registry.is_none()
            && manifest
                .modules
                .iter()
                .any(|record| record.source.starts_with(&from_terraform))
        {
            options.default_host = Provider::TERRAFORM_HOST;
        }
        Installer {
            fetcher: Fetcher {
                environment: options.settings.environment.clone(),
                downloader: Downloader::new(options.settings.clone()),
                observer: options.observer,
            },
            records: manifest
                .modules
                .into_iter()
                .map(|record| (record.key.clone(), record))
                .collect(),
            fetched: BTreeSet::new(),
            packages: BTreeMap::new(),
            options,
        }
    }

    pub fn has_downloaded_from(&self, registry: &str) -> bool {
        self.fetcher.downloader.has_downloaded_from(registry)
    }

    /// Copies a module's files into `target`, for `init -from-module`.
    pub fn copy(&self, source: &ModuleSource, target: &Path) -> Result<()> {
        let settings = &self.options.settings;
        let target = &settings.project_path(target);
        let staging = Staging::temporary(&settings.environment)?;
        let directory = if let ModuleSource::Local(path) = source {
            settings.project_path(path)
        } else {
            let host = self.options.default_host;
            let ResolvedSource {
                package, access, ..
            } = resolve(
                &self.fetcher.downloader,
                source,
                &VersionConstraints::default(),
                host,
            )?;
            let root = self.fetcher.fetch(&package, &access, staging.path())?;
            if root.starts_with(staging.path()) {
                files::remove(&root.join(".git"))?;
            }
            fetch::subdirectory(&root, &package.subdir)?
        };
        let directory =
            ProjectPath::resolved(std::fs::canonicalize(&directory).cannot("read", &directory)?);
        if std::fs::canonicalize(target).is_ok_and(|target| target.starts_with(&directory)) {
            fail!(
                ModuleSource,
                "{} holds the directory that it would be copied to",
                directory.display()
            );
        }
        files::copy_tree(&directory, target)
    }

    /// The record of a call that needs no download, because it is local or already installed.
    fn installed_record(&self, request: &ModuleRequest<'_>) -> Option<ManifestRecord> {
        let key = Manifest::key(request.path);
        let source = &request.origin.source;
        if let ModuleSource::Local(path) = source {
            let dir = join_lexically(request.parent_dir, path)
                .to_string_lossy()
                .into_owned();
            return Some(ManifestRecord {
                key,
                source: path.clone(),
                version: None,
                dir,
            });
        }
        let record = self.records.get(&key)?;
        let caller_changed = key
            .match_indices('.')
            .any(|(end, _)| self.fetched.contains(&key[..end]));
        let version = record.version.as_deref().and_then(versions::parse);
        let fits = !self.options.upgrade
            && !caller_changed
            && source.is_recorded_as(&record.source)
            && version.is_none_or(|version| constraints(request).allows(&version))
            && self.is_present(record);
        if fits { Some(record.clone()) } else { None }
    }

    /// Chooses each request's version, and fetches the packages that this run does not have yet.
    fn download(&mut self, requests: &[&ModuleRequest<'_>]) -> Downloads {
        let distinct: BTreeMap<_, _> = requests
            .iter()
            .map(|request| (request_key(request), *request))
            .collect();
        let fetcher = &self.fetcher;
        let host = self.options.default_host;
        let resolutions = BTreeMap::from_iter(parallel::map(
            &Vec::from_iter(distinct),
            |(key, request)| {
                (
                    key.clone(),
                    resolve(
                        &fetcher.downloader,
                        &request.origin.source,
                        &constraints(request),
                        host,
                    ),
                )
            },
        ));

        let packages = resolutions
            .values()
            .flatten()
            .map(|resolved| (package_key(&resolved.package), resolved));
        let new: BTreeMap<_, _> = packages
            .filter(|(name, _)| !self.packages.contains_key(name))
            .collect();
        let beside = self.manifest_path();
        self.packages
            .extend(parallel::map(&Vec::from_iter(new), |(name, resolved)| {
                let ResolvedSource {
                    package, access, ..
                } = resolved;
                let fetch = |staging: Staging| {
                    Ok((fetcher.fetch(package, access, staging.path())?, staging))
                };
                (name.clone(), Staging::beside(&beside).and_then(fetch))
            }));
        resolutions
    }

    fn install_package(&self, key: String, resolved: ResolvedSource) -> Result<ManifestRecord> {
        let (root, staging) = self.packages[&package_key(&resolved.package)]
            .as_ref()
            .map_err(Error::clone)?;
        let inner = fetch::subdirectory(root, &resolved.package.subdir)?;
        let target = self
            .options
            .settings
            .project_path(self.options.data_dir.join("modules").join(&key));
        if root.starts_with(staging.path()) {
            let beside = Staging::beside(&target)?;
            let copy = beside.path().join("copy");
            files::copy_tree(root, &copy)?;
            files::replace(&copy, &target)?;
        } else {
            // A directory on this machine is linked, so that edits to it show at once.
            files::link(root, &target)?;
        }
        let dir = {
            let subdir = inner
                .strip_prefix(root)
                .expect("a subdirectory is below its root");
            join_lexically(target.shown(), &subdir.to_string_lossy())
        };
        let ResolvedSource {
            source, version, ..
        } = resolved;
        Ok(ManifestRecord {
            key,
            source,
            version,
            dir: dir.to_string_lossy().into_owned(),
        })
    }

    fn manifest_path(&self) -> ProjectPath {
        self.options
            .settings
            .project_path(Manifest::path(self.options.data_dir))
    }

    fn is_present(&self, record: &ManifestRecord) -> bool {
        self.options.settings.environment.path(&record.dir).is_dir()
    }

    /// Records a call's module, after putting it in place unless it is `installed` already.
    fn locate_one(
        &mut self,
        request: &ModuleRequest<'_>,
        installed: Option<ManifestRecord>,
        downloads: &Downloads,
    ) -> Result<Located> {
        let key = Manifest::key(request.path);
        let (record, status) = match installed {
            Some(record) => (record, ModuleStatus::AlreadyPresent),
            None => {
                let resolved = downloads[&request_key(request)].clone()?;
                (
                    self.install_package(key.clone(), resolved)?,
                    ModuleStatus::Fetched,
                )
            }
        };
        if !self.is_present(&record) {
            fail!(ModuleSource, "there is no directory {}", record.dir);
        }
        (self.options.report)(&record, status);
        let located = Located {
            dir: record.dir.clone().into(),
            version: record.version.clone(),
        };
        if status == ModuleStatus::Fetched {
            self.fetched.insert(key.clone());
        }
        self.records.insert(key, record);
        Ok(located)
    }

    fn save(&mut self) -> Result<()> {
        let root = ManifestRecord {
            dir: ".".to_owned(),
            ..ManifestRecord::default()
        };
        self.records.insert(String::new(), root);
        let manifest = Manifest {
            modules: self.records.values().cloned().collect(),
        };
        let path = self.manifest_path();
        files::write(
            &path,
            &serde_json::to_vec(&manifest).cannot("write", &path)?,
        )
    }
}

impl Locator for Installer<'_> {
    fn locate(
        &mut self,
        requests: &[ModuleRequest<'_>],
        diagnostics: &mut Diagnostics,
    ) -> Vec<Result<Located, Reported>> {
        if requests.is_empty() {
            return Vec::new();
        }
        let installed: Vec<_> = requests
            .iter()
            .map(|request| self.installed_record(request))
            .collect();
        let absent = requests
            .iter()
            .zip(&installed)
            .filter(|(_, record)| record.is_none());
        let downloads = self.download(&Vec::from_iter(absent.map(|(request, _)| request)));

        let mut located = Vec::new();
        for (request, installed) in requests.iter().zip(installed) {
            let result = self.locate_one(request, installed, &downloads);
            located.push(diagnostics.record(result.map_err(|error| failure(request, &error))));
        }
        if let Err(error) = self.save() {
            diagnostics.report(error.diagnostic("Cannot record the installed modules"));
        }
        located
    }
}

fn resolve(
    downloader: &Downloader,
    source: &ModuleSource,
    constraints: &VersionConstraints,
    default_host: &str,
) -> Result<ResolvedSource> {
    match source {
        ModuleSource::Local(path) => fail!(ModuleSource, "{path} is not a package"),
        ModuleSource::Remote(package) => Ok(ResolvedSource {
            package: package.clone(),
            access: Access::AsSource,
            source: package.to_string(),
            version: None,
        }),
        ModuleSource::Registry(module) => {
            let mut module = module.clone();
            let host = module
                .host
                .get_or_insert_with(|| default_host.to_owned())
                .clone();
            let (version, package, access) =
                registry::resolve(downloader, &host, &module, constraints)?;
            Ok(ResolvedSource {
                package,
                access,
                source: module.to_string(),
                version: Some(version.to_string()),
            })
        }
    }
}

/// Calls with the same source and constraints resolve alike.
fn request_key(request: &ModuleRequest<'_>) -> String {
    format!("{} {}", request.origin.source, constraints(request))
}

fn constraints(request: &ModuleRequest<'_>) -> VersionConstraints {
    VersionConstraints(request.origin.version.iter().cloned().collect())
}

fn package_key(package: &RemotePackage) -> String {
    RemotePackage {
        subdir: String::new(),
        ..package.clone()
    }
    .to_string()
}

fn failure(request: &ModuleRequest<'_>, error: &Error) -> Diagnostic {
    // Terragrunt tries again on these words, if the reason that follows is a passing one.
    let error = error.diagnostic("Failed to download module");
    let detail = format!(
        "Could not download module {:?}. {}",
        Manifest::key(request.path),
        error.detail
    );
    error.detail(detail).at(request.origin.source_span)
}
