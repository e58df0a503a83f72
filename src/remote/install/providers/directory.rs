//! The layout shared by filesystem mirrors, the plugin cache and `.terraform/providers`.

use planwalk_lang::addr::Provider;
use semver::Version;

use super::PackageId;
use super::package::{Content, PackageMeta};
use crate::install::error::Result;
use crate::install::files;
use crate::project_path::ProjectPath;

/// `ROOT/HOST/NAMESPACE/TYPE`
pub(super) fn home(root: &ProjectPath, provider: &Provider) -> ProjectPath {
    root.join(provider.to_string())
}

/// `ROOT/HOST/NAMESPACE/TYPE/VERSION/PLATFORM`
pub(super) fn unpacked(root: &ProjectPath, id: PackageId<'_>) -> ProjectPath {
    home(root, id.provider)
        .join(id.version.to_string())
        .join(id.platform)
}

pub(super) fn zip_name(id: PackageId<'_>) -> String {
    format!(
        "terraform-provider-{}_{}_{}.zip",
        id.provider.type_name, id.version, id.platform
    )
}

/// Addresses are in lower case, but a mirror made by hand may spell a namespace as its owner does.
fn find_home(root: &ProjectPath, provider: &Provider) -> Result<ProjectPath> {
    let exact = home(root, provider);
    if exact.exists() {
        return Ok(exact);
    }
    let mut namespaces = files::list(&root.join(&*provider.host))?.into_iter();
    let found = namespaces.find(|(name, _)| name.eq_ignore_ascii_case(&provider.namespace));
    Ok(found.map_or(exact, |(_, namespace)| namespace.join(&*provider.type_name)))
}

/// The versions present for any platform, packed or unpacked.
pub(super) fn versions(root: &ProjectPath, provider: &Provider) -> Result<Vec<Version>> {
    let prefix = format!("terraform-provider-{}_", provider.type_name);
    let version = |(name, path): (String, ProjectPath)| {
        if let Some(rest) = name.strip_prefix(&prefix) {
            return rest.strip_suffix(".zip")?.split('_').next()?.parse().ok();
        }
        // A failed download leaves a plugin cache, which can be a mirror too, with an empty version.
        let is_platform =
            |(name, path): &(String, ProjectPath)| name.contains('_') && path.is_dir();
        if !files::list(&path).ok()?.iter().any(is_platform) {
            return None;
        }
        name.parse().ok()
    };
    Ok(files::list(&find_home(root, provider)?)?
        .into_iter()
        .filter_map(version)
        .collect())
}

pub(super) fn package_meta(root: &ProjectPath, id: PackageId<'_>) -> Result<Option<PackageMeta>> {
    let home = find_home(root, id.provider)?;
    let directory = home.join(id.version.to_string()).join(id.platform);
    let zip = home.join(zip_name(id));
    let content = if directory.is_dir() {
        Content::Unpacked(directory)
    } else if zip.is_file() {
        Content::Zip(zip)
    } else {
        return Ok(None);
    };
    Ok(Some(PackageMeta::unsigned(
        content,
        Vec::new(),
        format!("from {}", root.display()),
    )))
}
