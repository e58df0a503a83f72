//! Asks each installation method in turn for a provider's versions and packages.

use std::collections::BTreeSet;
use std::sync::Arc;

use parking_lot::Mutex;
use semver::Version;

use super::package::Offer;
use super::{Build, directory, network_mirror, registry};
use crate::install::Settings;
use crate::install::error::{Result, fail};
use crate::install::http::{self, Http};
use crate::install::settings::{Location, Method};
use planwalk_lang::addr::Provider;
use planwalk_lang::diag::Diagnostic;

const NO_OCI: &str =
    "planwalk does not support oci_mirror; use a network_mirror or a filesystem_mirror";

pub struct Sources {
    pub(super) settings: Arc<Settings>,
    pub(super) http: Http,
    methods: Vec<Method>,
    pub(super) warnings: Mutex<Vec<Diagnostic>>,
}

impl Sources {
    pub fn new(settings: Arc<Settings>, methods: Vec<Method>) -> Sources {
        Sources {
            http: Http::new(settings.clone()),
            settings,
            methods,
            warnings: Mutex::default(),
        }
    }

    pub(in crate::install) fn is_overridden(&self, provider: &Provider) -> bool {
        self.settings.overrides_exactly(provider)
    }

    /// Whether a mirror holds the provider. One that fails now fails again, aloud, on installing.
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
            Location::Directory(root) if method.conclusive => {
                directory::versions(root, provider).is_ok_and(|found| !found.is_empty())
            }
            _ => false,
        });
        let applies =
            move |method: &&Method| method.covers(provider) && (method.conclusive || !held_locally);
        self.methods
            .iter()
            .filter(applies)
            .map(|method| &method.location)
    }

    fn versions_at(&self, location: &Location, provider: &Provider) -> Result<Vec<Version>> {
        match location {
            Location::Directory(root) => directory::versions(root, provider),
            Location::NetworkMirror(base) => network_mirror::versions(&self.http, base, provider),
            Location::OciMirror => fail!("{NO_OCI}"),
            Location::Registry => {
                let (versions, notices) = registry::versions(&self.http, provider)?;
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
            fail!("{provider} was not found; {}", self.searched(provider));
        }
        Ok(all)
    }

    pub(super) fn offer(&self, build: Build<'_>) -> Result<Offer> {
        for location in self.covering(build.provider) {
            let offer = match location {
                Location::Directory(root) => directory::offer(root, build)?,
                Location::NetworkMirror(base) => network_mirror::offer(&self.http, base, build)?,
                Location::Registry => {
                    registry::offer(&self.http, build, self.settings.require_signatures)?
                }
                Location::OciMirror => fail!("{NO_OCI}"),
            };
            if let Some(offer) = offer {
                return Ok(offer);
            }
        }
        let Build {
            provider,
            version,
            platform,
        } = build;
        fail!(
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
