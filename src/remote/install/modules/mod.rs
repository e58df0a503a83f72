//! Installs the modules that a configuration calls, as the loader comes to them.

mod fetch;
mod git;
mod registry;
mod s3;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tempfile::TempDir;

use self::fetch::Fetcher;
pub use self::fetch::redact;
use super::error::{Context, Error, Result, fail};
use super::http::Http;
use super::{Settings, Transfers, Wanted, files, parallel, versions};
use planwalk_lang::addr::Provider;
use planwalk_lang::config::module_source::{ModuleSource, RemotePackage};
use planwalk_lang::config::{
    Located, Locator, Manifest, ManifestRecord, ModuleRequest, join_lexically,
};
use planwalk_lang::diag::{Diagnostic, Diagnostics};

pub struct Options<'a> {
    pub settings: Arc<Settings>,
    pub data_dir: &'a Path,
    /// The registry of a source that names none, unless installed modules came from the other.
    pub default_host: &'static str,
    /// Fetch again even what is installed and still fits.
    pub upgrade: bool,
    pub transfers: &'a dyn Transfers,
    /// Told of each module once it is in place, and whether it was fetched just now.
    pub report: &'a dyn Fn(&ManifestRecord, bool),
}

pub struct Installer<'a> {
    options: Options<'a>,
    fetcher: Fetcher<'a>,
    records: BTreeMap<String, ManifestRecord>,
    /// Keys of the modules fetched in this run. What they call is fetched again too.
    fetched: BTreeSet<String>,
    /// Each package is downloaded once, however many calls use it.
    packages: BTreeMap<String, Result<(PathBuf, TempDir)>>,
}

/// A remote source with its version chosen.
#[derive(Clone)]
struct Resolved {
    package: RemotePackage,
    source: String,
    version: Option<String>,
}

impl<'a> Installer<'a> {
    pub fn new(mut options: Options<'a>) -> Self {
        // Installing is how a damaged list is mended.
        let manifest = Manifest::read(options.data_dir).unwrap_or_default();
        let from_terraform = format!("{}/", Provider::TERRAFORM_HOST);
        if manifest
            .modules
            .iter()
            .any(|record| record.source.starts_with(&from_terraform))
        {
            options.default_host = Provider::TERRAFORM_HOST;
        }
        Installer {
            fetcher: Fetcher {
                http: Http::new(options.settings.clone()),
                transfers: options.transfers,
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

    /// Copies a module's files into `target`, for `init -from-module`.
    pub fn copy(&self, source: &ModuleSource, target: &Path) -> Result<()> {
        let staging = tempfile::tempdir().context("cannot create a temporary directory")?;
        let directory = if let ModuleSource::Local(path) = source {
            PathBuf::from(path)
        } else {
            let host = self.options.default_host;
            let package = resolve(&self.fetcher.http, source, &Wanted::default(), host)?.package;
            let root = self.fetcher.fetch(&package, staging.path())?;
            if root.starts_with(staging.path()) {
                files::remove(&root.join(".git"))?;
            }
            fetch::subdirectory(&root, &package.subdir)?
        };
        let directory = std::fs::canonicalize(&directory).cannot("read", &directory)?;
        if std::fs::canonicalize(target).is_ok_and(|target| target.starts_with(&directory)) {
            fail!(
                "{} holds the directory that it would be copied to",
                directory.display()
            );
        }
        files::copy_tree(&directory, target)
    }

    /// The record of a call that needs no download.
    fn in_place(&self, request: &ModuleRequest<'_>) -> Option<ManifestRecord> {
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
            && version.is_none_or(|version| wanted(request).allows(&version))
            && Path::new(&record.dir).is_dir();
        fits.then(|| record.clone())
    }

    fn download(&mut self, requests: &[&ModuleRequest<'_>]) -> Vec<Result<Resolved>> {
        let question =
            |request: &ModuleRequest<'_>| format!("{} {}", request.origin.source, wanted(request));
        let distinct: BTreeMap<_, _> = requests
            .iter()
            .map(|request| (question(request), *request))
            .collect();
        let (fetcher, host) = (&self.fetcher, self.options.default_host);
        let answers = BTreeMap::from_iter(parallel::map(
            &Vec::from_iter(distinct),
            |(question, request)| {
                (
                    question.clone(),
                    resolve(
                        &fetcher.http,
                        &request.origin.source,
                        &wanted(request),
                        host,
                    ),
                )
            },
        ));

        let packages = answers
            .values()
            .flatten()
            .map(|resolved| (identity(&resolved.package), &resolved.package));
        let new: BTreeMap<_, _> = packages
            .filter(|(name, _)| !self.packages.contains_key(name))
            .collect();
        let beside = Manifest::path(self.options.data_dir);
        self.packages
            .extend(parallel::map(&Vec::from_iter(new), |(name, package)| {
                let fetch =
                    |staging: TempDir| Ok((fetcher.fetch(package, staging.path())?, staging));
                (name.clone(), files::staging_beside(&beside).and_then(fetch))
            }));
        requests
            .iter()
            .map(|request| answers[&question(request)].clone())
            .collect()
    }

    fn place(&self, key: String, resolved: Resolved) -> Result<ManifestRecord> {
        let (root, staging) = self.packages[&identity(&resolved.package)]
            .as_ref()
            .map_err(Error::clone)?;
        let inner = fetch::subdirectory(root, &resolved.package.subdir)?;
        let target = self.options.data_dir.join("modules").join(&key);
        if root.starts_with(staging.path()) {
            let beside = files::staging_beside(&target)?;
            let copy = beside.path().join("copy");
            files::copy_tree(root, &copy)?;
            files::replace(&copy, &target)?;
        } else {
            // A directory on this machine is linked, so that edits to it show at once.
            files::link(root, &target)?;
        }
        let dir = join_lexically(
            &target,
            &inner
                .strip_prefix(root)
                .cannot("read", &inner)?
                .to_string_lossy(),
        );
        let Resolved {
            source, version, ..
        } = resolved;
        Ok(ManifestRecord {
            key,
            source,
            version,
            dir: dir.to_string_lossy().into_owned(),
        })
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
        let path = Manifest::path(self.options.data_dir);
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
    ) -> Vec<Option<Located>> {
        if requests.is_empty() {
            return Vec::new();
        }
        let in_place: Vec<_> = requests
            .iter()
            .map(|request| self.in_place(request))
            .collect();
        let absent = requests
            .iter()
            .zip(&in_place)
            .filter(|(_, record)| record.is_none());
        let mut downloads = self
            .download(&Vec::from_iter(absent.map(|(request, _)| request)))
            .into_iter();

        let mut located = Vec::new();
        for (request, in_place) in requests.iter().zip(in_place) {
            let key = Manifest::key(request.path);
            let is_new = in_place.is_none();
            let downloaded = || {
                Some(
                    downloads
                        .next()?
                        .and_then(|resolved| self.place(key.clone(), resolved)),
                )
            };
            let record = in_place.map(Ok).or_else(downloaded).and_then(|record| {
                diagnostics.ok(record
                    .and_then(must_exist)
                    .map_err(|error| failure(request, &error)))
            });
            located.push(record.map(|record| {
                (self.options.report)(&record, is_new);
                let located = Located {
                    dir: record.dir.clone().into(),
                    version: record.version.clone(),
                };
                self.fetched.extend(is_new.then(|| key.clone()));
                self.records.insert(key, record);
                located
            }));
        }
        diagnostics.ok(self
            .save()
            .map_err(|error| error.diagnostic("Cannot record the installed modules")));
        located
    }
}

fn resolve(
    http: &Http,
    source: &ModuleSource,
    wanted: &Wanted,
    default_host: &str,
) -> Result<Resolved> {
    match source {
        ModuleSource::Local(path) => fail!("{path} is not a package"),
        ModuleSource::Remote(package) => Ok(Resolved {
            package: package.clone(),
            source: package.to_string(),
            version: None,
        }),
        ModuleSource::Registry(module) => {
            let mut module = module.clone();
            let host = module
                .host
                .get_or_insert_with(|| default_host.to_owned())
                .clone();
            let (version, package) = registry::resolve(http, &host, &module, wanted)?;
            Ok(Resolved {
                package,
                source: module.to_string(),
                version: Some(version.to_string()),
            })
        }
    }
}

fn wanted(request: &ModuleRequest<'_>) -> Wanted {
    Wanted(request.origin.version.iter().cloned().collect())
}

fn identity(package: &RemotePackage) -> String {
    RemotePackage {
        subdir: String::new(),
        ..package.clone()
    }
    .to_string()
}

fn must_exist(record: ManifestRecord) -> Result<ManifestRecord> {
    if !Path::new(&record.dir).is_dir() {
        fail!("there is no directory {}", record.dir);
    }
    Ok(record)
}

fn failure(request: &ModuleRequest<'_>, error: &Error) -> Diagnostic {
    error
        .diagnostic(format!("Cannot install {}", request.path))
        .at(request.origin.source_span)
}
