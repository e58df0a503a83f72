//! Asks each installation method in turn for a provider's versions and packages.

use std::collections::BTreeSet;
use std::sync::Arc;

use parking_lot::Mutex;
use planwalk_lang::addr::Provider;
use planwalk_lang::diag::Diagnostic;
use semver::Version;

use super::package::PackageMeta;
use super::{PackageId, directory, network_mirror, registry};
use crate::http;
use crate::install::Settings;
use crate::install::downloader::Downloader;
use crate::install::error::{Result, fail};
use crate::install::settings::{Location, Method};

const NO_OCI: &str =
    "planwalk does not support oci_mirror; use a network_mirror or a filesystem_mirror";

pub struct Sources {
    pub(super) settings: Arc<Settings>,
    pub(super) downloader: Downloader,
    methods: Vec<Method>,
    pub(super) warnings: Mutex<Vec<Diagnostic>>,
}

impl Sources {
    pub fn new(settings: Arc<Settings>, methods: Vec<Method>) -> Sources {
        Sources {
            downloader: Downloader::new(settings.clone()),
            settings,
            methods,
            warnings: Mutex::default(),
        }
    }

    pub(in crate::install) fn default_registry(&self) -> Option<&'static str> {
        self.settings.default_registry
    }

    pub(in crate::install) fn alias_registry(&self) -> Option<&'static str> {
        self.settings.alias_registry
    }

    pub(in crate::install) fn is_overridden(&self, provider: &Provider) -> bool {
        self.settings.overrides_exactly(provider)
    }

    /// Whether a mirror holds the provider. A mirror that cannot be read counts as holding it, so
    /// that installing reports the failure.
    pub(in crate::install) fn is_mirrored(&self, provider: &Provider) -> bool {
        let mut mirrors = self
            .covering(provider)
            .filter(|location| !matches!(location, Location::Registry));
        mirrors.any(|location| {
            self.versions_at(location, provider)
                .map_or(true, |found| !found.is_empty())
        })
    }

    fn covering(&self, provider: &Provider) -> impl Iterator<Item = &Location> {
        let held_locally = self.methods.iter().any(|method| match &method.location {
            Location::Directory(root) if method.exclusive => {
                directory::versions(&self.settings.project_path(root), provider)
                    .is_ok_and(|found| !found.is_empty())
            }
            _ => false,
        });
        let applies =
            move |method: &&Method| method.covers(provider) && (method.exclusive || !held_locally);
        self.methods
            .iter()
            .filter(applies)
            .map(|method| &method.location)
    }

    fn versions_at(&self, location: &Location, provider: &Provider) -> Result<Vec<Version>> {
        match location {
            Location::Directory(root) => {
                directory::versions(&self.settings.project_path(root), provider)
            }
            Location::NetworkMirror(base) => {
                network_mirror::versions(&self.downloader, base, provider)
            }
            Location::OciMirror => fail!(Settings, "{NO_OCI}"),
            Location::Registry => {
                let (versions, notices) = registry::versions(&self.downloader, provider)?;
                let summary = format!("A notice from the registry about {}", provider.short());
                let warnings = notices
                    .into_iter()
                    .map(|notice| Diagnostic::warning(&summary).detail(notice));
                self.warnings.lock().extend(warnings);
                Ok(versions)
            }
        }
    }

    pub(super) fn versions(&self, provider: &Provider) -> Result<BTreeSet<Version>> {
        let mut all = BTreeSet::new();
        for location in self.covering(provider) {
            all.extend(self.versions_at(location, provider)?);
        }
        if all.is_empty() {
            fail!(
                Unavailable,
                "{provider} was not found; {}",
                self.searched(provider)
            );
        }
        Ok(all)
    }

    pub(super) fn package_meta(&self, id: PackageId<'_>) -> Result<PackageMeta> {
        for location in self.covering(id.provider) {
            let meta = match location {
                Location::Directory(root) => {
                    directory::package_meta(&self.settings.project_path(root), id)?
                }
                Location::NetworkMirror(base) => {
                    network_mirror::package_meta(&self.downloader, base, id)?
                }
                Location::Registry => registry::package_meta(&self.downloader, id, &self.settings)?,
                Location::OciMirror => fail!(Settings, "{NO_OCI}"),
            };
            if let Some(meta) = meta {
                return Ok(meta);
            }
        }
        let PackageId {
            provider,
            version,
            platform,
        } = id;
        fail!(
            Unavailable,
            "version {version} has no package for {platform}; {}",
            self.searched(provider)
        )
    }

    fn searched(&self, provider: &Provider) -> String {
        let places = self.covering(provider).map(|location| match location {
            Location::Directory(root) => root.display().to_string(),
            Location::NetworkMirror(base) => http::shown(base),
            Location::Registry | Location::OciMirror => format!("the registry {}", provider.host),
        });
        match &places.collect::<Vec<_>>()[..] {
            [] => "no method in the CLI configuration's provider_installation covers it".to_owned(),
            places => format!("looked in {}", places.join(", ")),
        }
    }
}
