//! The layout shared by filesystem mirrors, the plugin cache and `.terraform/providers`.

use std::path::{Path, PathBuf};

use semver::Version;

use super::Build;
use super::package::{Content, Offer};
use crate::install::error::Result;
use crate::install::files;
use planwalk_lang::addr::Provider;

/// `ROOT/HOST/NAMESPACE/TYPE`
pub(super) fn home(root: &Path, provider: &Provider) -> PathBuf {
    root.join(provider.to_string())
}

/// `ROOT/HOST/NAMESPACE/TYPE/VERSION/PLATFORM`
pub(super) fn unpacked(root: &Path, build: Build<'_>) -> PathBuf {
    home(root, build.provider)
        .join(build.version.to_string())
        .join(build.platform)
}

pub(super) fn zip_name(build: Build<'_>) -> String {
    format!(
        "terraform-provider-{}_{}_{}.zip",
        build.provider.type_name, build.version, build.platform
    )
}

/// Addresses are in lower case, but a mirror made by hand may spell a namespace as its owner does.
fn find_home(root: &Path, provider: &Provider) -> Result<PathBuf> {
    let exact = home(root, provider);
    if exact.exists() {
        return Ok(exact);
    }
    let mut namespaces = files::list(&root.join(&*provider.host))?.into_iter();
    let found = namespaces.find(|(name, _)| name.eq_ignore_ascii_case(&provider.namespace));
    Ok(found.map_or(exact, |(_, namespace)| namespace.join(&*provider.type_name)))
}

/// The versions present for any platform, packed or unpacked.
pub(super) fn versions(root: &Path, provider: &Provider) -> Result<Vec<Version>> {
    let prefix = format!("terraform-provider-{}_", provider.type_name);
    let version = |(name, path): (String, PathBuf)| {
        if let Some(rest) = name.strip_prefix(&prefix) {
            return rest.strip_suffix(".zip")?.split('_').next()?.parse().ok();
        }
        // A failed download leaves a plugin cache, which can be a mirror too, with an empty version.
        let is_platform = |(name, path): &(String, PathBuf)| name.contains('_') && path.is_dir();
        files::list(&path)
            .ok()?
            .iter()
            .any(is_platform)
            .then(|| name.parse().ok())?
    };
    Ok(files::list(&find_home(root, provider)?)?
        .into_iter()
        .filter_map(version)
        .collect())
}

pub(super) fn offer(root: &Path, build: Build<'_>) -> Result<Option<Offer>> {
    let home = find_home(root, build.provider)?;
    let directory = home.join(build.version.to_string()).join(build.platform);
    let zip = home.join(zip_name(build));
    let content = if directory.is_dir() {
        Content::Unpacked(directory)
    } else if zip.is_file() {
        Content::Zip(zip)
    } else {
        return Ok(None);
    };
    Ok(Some(Offer::unsigned(
        content,
        Vec::new(),
        format!("from {}", root.display()),
    )))
}
