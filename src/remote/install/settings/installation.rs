//! The `provider_installation` block, and what applies without one.

use std::path::PathBuf;

use planwalk_lang::addr::Provider;
use url::Url;

use super::Settings;
use super::document::Node;
use super::paths::PathContext;
use crate::install::error::{Context, Error, Result, fail};

#[derive(Clone, Debug)]
pub enum Location {
    /// The registry that the provider's address names.
    Registry,
    Directory(PathBuf),
    NetworkMirror(Url),
    /// Refused when a provider is wanted from it.
    OciMirror,
}

/// A place, and the providers to look for there.
#[derive(Clone, Debug)]
pub struct Method {
    pub location: Location,
    include: Vec<Pattern>,
    exclude: Vec<Pattern>,
    /// Whether a provider that this place holds is looked for nowhere else.
    pub(in crate::install) exclusive: bool,
}

impl From<Location> for Method {
    fn from(location: Location) -> Method {
        Method {
            location,
            include: Vec::new(),
            exclude: Vec::new(),
            exclusive: false,
        }
    }
}

impl Method {
    pub(in crate::install) fn covers(&self, provider: &Provider) -> bool {
        let any = |patterns: &[Pattern]| patterns.iter().any(|pattern| pattern.matches(provider));
        (self.include.is_empty() || any(&self.include)) && !any(&self.exclude)
    }
}

impl Location {
    pub fn network_mirror(url: &str) -> Result<Location> {
        let url =
            Url::parse(url).context(Error::Settings, "the network mirror's URL is invalid")?;
        if url.scheme() != "https" {
            fail!(Settings, "a network mirror's URL must start with https://");
        }
        Ok(Location::NetworkMirror(url))
    }
}

/// `[HOST/]NAMESPACE/TYPE`, where any part may be `*`. No host means either public registry.
#[derive(Clone, Debug)]
struct Pattern(Vec<String>);

impl Pattern {
    fn parse(text: &str) -> Result<Pattern> {
        let parts: Vec<String> = text.to_lowercase().split('/').map(str::to_owned).collect();
        let valid = |part: &String| part == "*" || !part.is_empty() && !part.contains('*');
        if !matches!(parts.len(), 2 | 3) || !parts.iter().all(valid) {
            fail!(
                Settings,
                "{text:?} is not a provider address such as \"example.com/acme/*\""
            );
        }
        Ok(Pattern(parts))
    }

    fn matches(&self, provider: &Provider) -> bool {
        let from_the_end = [&provider.type_name, &provider.namespace, &provider.host];
        (self.0.len() == 3 || provider.has_default_host())
            && self
                .0
                .iter()
                .rev()
                .zip(from_the_end)
                .all(|(part, name)| part == "*" || **part == **name)
    }
}

pub(super) fn read(block: &Node, context: PathContext<'_>, settings: &mut Settings) -> Result<()> {
    for (kind, node) in block.entries("provider_installation")? {
        if kind == "dev_overrides" {
            for (source, directory) in node.entries(kind)? {
                let source = Pattern::parse(source)?.0.join("/");
                settings
                    .dev_overrides
                    .insert(source, context.start_dir.join(directory.text(kind)?));
            }
        } else if let Node::List(repeats) = node {
            for node in repeats {
                settings.methods.push(read_method(kind, node)?);
            }
        } else {
            settings.methods.push(read_method(kind, node)?);
        }
    }
    Ok(())
}

fn read_method(kind: &str, block: &Node) -> Result<Method> {
    let required = |name| match block.field(kind, name)? {
        Some(value) => value.text(name),
        None => fail!(Settings, "{kind} needs a `{name}`"),
    };
    let patterns = |name| match block.field(kind, name)? {
        Some(list) => list.texts(name)?.into_iter().map(Pattern::parse).collect(),
        None => Ok(Vec::new()),
    };
    let location = match kind {
        "direct" => Location::Registry,
        "filesystem_mirror" => Location::Directory(required("path")?.into()),
        "network_mirror" => Location::network_mirror(required("url")?)?,
        "oci_mirror" => Location::OciMirror,
        _ => fail!(
            Settings,
            "{kind:?} is not direct, filesystem_mirror, network_mirror or dev_overrides"
        ),
    };
    Ok(Method {
        include: patterns("include")?,
        exclude: patterns("exclude")?,
        ..location.into()
    })
}

/// The conventional plugin directories, then the registries for whatever those lack.
pub(super) fn implied(context: PathContext<'_>) -> Vec<Method> {
    let mut directories = vec![PathBuf::from("terraform.d/plugins")];
    directories.extend(context.in_home(".terraform.d/plugins"));
    if cfg!(target_os = "macos") {
        directories.extend(context.in_home("Library/Application Support/io.terraform/plugins"));
        directories.push("/Library/Application Support/io.terraform/plugins".into());
    } else {
        let own = context
            .path("XDG_DATA_HOME")
            .or(context.in_home(".local/share"));
        let shared = context
            .get("XDG_DATA_DIRS")
            .unwrap_or("/usr/local/share:/usr/share");
        let data = own.into_iter().chain(shared.split(':').map(PathBuf::from));
        directories.extend(
            data.flat_map(|dir| [dir.join("terraform/plugins"), dir.join("opentofu/plugins")]),
        );
    }
    let present = directories
        .into_iter()
        .filter(|directory| context.environment.path(directory).is_dir());
    let mirrors = present.map(|dir| Method {
        exclusive: true,
        ..Location::Directory(dir).into()
    });
    mirrors.chain([Location::Registry.into()]).collect()
}
