//! Obtains a package and checks it, before anything is put in place.

use std::collections::BTreeSet;
use std::os::unix::fs::PermissionsExt;

use planwalk_lang::addr::Provider;
use url::Url;

use super::{Installer, PackageId};
use crate::install::archive::{self, Format};
use crate::install::downloader::Login;
use crate::install::error::{Context, Result, fail};
use crate::install::{LockFile, Locked, files, hash};
use crate::project_path::ProjectPath;

pub(super) enum Content {
    Unpacked(ProjectPath),
    Zip(ProjectPath),
    Download(Url),
}

/// Where a source has a package, and which checksums it publishes for it.
pub(super) struct PackageMeta {
    pub content: Content,
    /// The package must match one of these, if there are any.
    pub expected: Vec<String>,
    /// The checksums of the whole release, where the registry lists them.
    pub for_all_platforms: Vec<String>,
    /// The `h1:` checksums that the registry has worked out for the release. Nobody signs them.
    pub unpacked_hashes: Vec<String>,
    pub is_unsigned_release: bool,
    /// For people: "signed by key ..", "from ..".
    pub provenance: String,
}

impl PackageMeta {
    pub(super) fn unsigned(
        content: Content,
        expected: Vec<String>,
        provenance: String,
    ) -> PackageMeta {
        PackageMeta {
            content,
            expected,
            for_all_platforms: Vec::new(),
            unpacked_hashes: Vec::new(),
            is_unsigned_release: false,
            provenance,
        }
    }
}

/// A package that passed its checks.
pub(super) struct Package {
    pub directory: ProjectPath,
    /// The zip file that it was unpacked from into the staging directory, if it was.
    pub zip: Option<ProjectPath>,
    pub h1: String,
    /// What the lock file should gain.
    pub hashes: BTreeSet<String>,
    pub provenance: String,
}

impl Installer<'_> {
    fn download(&self, id: PackageId<'_>, url: &Url, to: &ProjectPath) -> Result<()> {
        let name = format!("{} {} {}", id.provider.short(), id.version, id.platform);
        let progress = |bytes, total| self.observer.advanced(&name, bytes, total);
        let downloaded = self
            .sources
            .downloader
            .download(url, Login::PrivateNetrc, to, &progress);
        self.observer.ended(&name);
        downloaded
    }

    /// Writes only inside `staging`.
    pub(super) fn fetch_and_verify(
        &self,
        id: PackageId<'_>,
        locked: Option<&Locked>,
        staging: &ProjectPath,
    ) -> Result<Package> {
        let meta = self.sources.package_meta(id)?;
        let unpacked = staging.join("unpacked");
        let (directory, zip) = match meta.content {
            Content::Unpacked(directory) => (directory, None),
            Content::Zip(zip) => (unpacked, Some(zip)),
            Content::Download(url) => {
                let zip = staging.join("package.zip");
                let download = |to: &ProjectPath| self.download(id, &url, to);
                match self.downloads {
                    Some(shared) => shared.fetch(
                        &url,
                        &meta.expected,
                        &zip,
                        &self.sources.settings.environment,
                        download,
                    )?,
                    None => download(&zip)?,
                }
                (unpacked, Some(zip))
            }
        };
        let mut checksums = Vec::new();
        if let Some(zip) = &zip {
            checksums.push(hash::archive(zip)?);
            // If only the zip's checksum was published, a bad zip is refused before it is unpacked.
            if meta.expected.iter().all(|hash| hash.starts_with("zh:")) {
                check_published(&meta.expected, &checksums)?;
            }
            archive::unpack(zip, Format::Zip, &directory)?;
            let program = executable(&directory, id.provider)?;
            std::fs::set_permissions(&program, PermissionsExt::from_mode(0o755))
                .cannot("change", &program)?;
        }
        executable(&directory, id.provider)?;
        let h1 = self.hasher.package(&directory)?;
        checksums.push(h1.clone());
        check_published(&meta.expected, &checksums)?;
        if locked.is_some_and(|locked| !locked.accepts(checksums.iter())) {
            fail!(
                Verification,
                "the package ({}) matches none of the checksums in {}. Either it has been altered, or the \
                 checksums were recorded on another platform, which `planwalk providers lock -platform={}` mends",
                meta.provenance,
                LockFile::NAME,
                id.platform
            );
        }
        let mut hashes = BTreeSet::from([h1.clone()]);
        // An unsigned list is trusted on first use only: later it must not widen what is accepted.
        if !meta.is_unsigned_release || locked.is_none() {
            hashes.extend(meta.for_all_platforms);
        }
        // A list that is wrong about this package is not believed about the others.
        if locked.is_none() && meta.unpacked_hashes.contains(&h1) {
            hashes.extend(meta.unpacked_hashes);
        }
        Ok(Package {
            directory,
            zip,
            h1,
            hashes,
            provenance: meta.provenance,
        })
    }
}

fn check_published(expected: &[String], actual: &[String]) -> Result<()> {
    if !expected.is_empty() && !expected.iter().any(|hash| actual.contains(hash)) {
        fail!(
            Verification,
            "the download's checksum is {}, but {} was published",
            actual.join(" or "),
            expected.join(" or ")
        );
    }
    Ok(())
}

/// The program in a package: `terraform-provider-TYPE`, perhaps with a version after it.
pub(super) fn executable(directory: &ProjectPath, provider: &Provider) -> Result<ProjectPath> {
    let wanted = format!("terraform-provider-{}", provider.type_name);
    let is_program = |(name, path): &(String, ProjectPath)| {
        let rest = name.strip_prefix(&wanted);
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['_', '.'])) && path.is_file()
    };
    match files::list(directory)?.into_iter().find(is_program) {
        Some((_, path)) => Ok(path),
        None => fail!(
            Package,
            "there is no program named {wanted} in {}",
            directory.display()
        ),
    }
}
