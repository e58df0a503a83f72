//! A module's `source` argument, with the short forms expanded as `modules.json` records them.

use std::fmt;

/// Where a module's code comes from.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ModuleSource {
    /// A cleaned path that starts with `./` or `../`, relative to the calling module.
    Local(String),
    Registry(RegistryModule),
    Remote(RemotePackage),
}

/// `[HOST/]NAMESPACE/NAME/SYSTEM[//SUBDIR]`
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RegistryModule {
    /// `None` stands for either public registry.
    pub host: Option<String>,
    pub namespace: String,
    pub name: String,
    pub system: String,
    pub subdir: String,
}

/// `[METHOD::]URL[//SUBDIR][?QUERY]`
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RemotePackage {
    /// `git`, `s3` and so on, where the URL's scheme does not say it.
    pub method: Option<String>,
    /// The URL without its query.
    pub location: String,
    pub query: String,
    pub subdir: String,
}

const PUBLIC_REGISTRIES: [&str; 2] = ["registry.terraform.io", "registry.opentofu.org"];

impl ModuleSource {
    /// The error is a sentence for a diagnostic's detail.
    pub fn parse(text: &str) -> Result<ModuleSource, String> {
        if ["./", "../", ".\\", "..\\"]
            .iter()
            .any(|start| text.starts_with(start))
        {
            let path = clean(&text.replace('\\', "/"));
            return Ok(ModuleSource::Local(match path.as_str() {
                ".." => "../".to_owned(),
                _ if path.starts_with("../") => path,
                _ => format!("./{path}"),
            }));
        }
        match RegistryModule::parse(text) {
            Some(module) => check_subdir(&module.subdir).map(|()| ModuleSource::Registry(module)),
            None => RemotePackage::parse(text).map(ModuleSource::Remote),
        }
    }

    /// Whether `recorded`, a `Source` in `modules.json`, names this source.
    pub fn is_recorded_as(&self, recorded: &str) -> bool {
        match (self, ModuleSource::parse(recorded)) {
            (ModuleSource::Registry(ours), Ok(ModuleSource::Registry(mut theirs))) => {
                let public = |host: &mut String| PUBLIC_REGISTRIES.contains(&host.as_str());
                theirs
                    .host
                    .take_if(|host| ours.host.is_none() && public(host));
                *ours == theirs
            }
            (_, Ok(theirs)) => *self == theirs,
            (_, Err(_)) => false,
        }
    }
}

impl RegistryModule {
    fn parse(text: &str) -> Option<RegistryModule> {
        let (package, subdir) = text.split_once("//").unwrap_or((text, ""));
        let parts: Vec<&str> = package.split('/').collect();
        let (host, [namespace, name, system]) = match parts[..] {
            [a, b, c] => (None, [a, b, c]),
            [host, a, b, c] => (Some(host.to_lowercase()), [a, b, c]),
            _ => return None,
        };
        let is_name = |part: &str| {
            part.starts_with(|c: char| c.is_ascii_alphanumeric())
                && part
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_')
        };
        let is_host = |host: &str| {
            let (name, port) = host.split_once(':').unwrap_or((host, "443"));
            name.contains('.')
                && name
                    .chars()
                    .all(|c| c.is_alphanumeric() || c == '-' || c == '.')
                && port.parse::<u16>().is_ok()
                && !["github.com", "bitbucket.org"].contains(&name)
        };
        let valid = [namespace, name, system].into_iter().all(is_name)
            && host.as_deref().is_none_or(is_host)
            && !subdir.contains('?');
        if valid {
            Some(RegistryModule {
                host: host.map(|host| host.strip_suffix(":443").unwrap_or(&host).to_owned()),
                namespace: namespace.to_owned(),
                name: name.to_owned(),
                system: system.to_owned(),
                subdir: clean(subdir),
            })
        } else {
            None
        }
    }
}

impl RemotePackage {
    pub fn parse(text: &str) -> Result<RemotePackage, String> {
        let (method, rest) = match text.split_once("::") {
            Some((method, rest)) if method.chars().all(|c| c.is_ascii_alphanumeric()) => {
                (Some(method), rest)
            }
            _ => (None, text),
        };
        let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
        let after_scheme = rest.find("://").map_or(0, |at| at + 3);
        let (location, subdir) = match rest[after_scheme..].find("//") {
            Some(at) => (&rest[..after_scheme + at], &rest[after_scheme + at + 2..]),
            None => (rest, ""),
        };
        let mut package = RemotePackage {
            method: None,
            location: location.to_owned(),
            query: query.to_owned(),
            subdir: subdir.to_owned(),
        };
        if after_scheme == 0 {
            package.expand_short_form().ok_or_else(|| {
                format!(
                    "{text:?} is not a registry address (NAMESPACE/NAME/SYSTEM) or a URL. \
                     A path on this machine must start with ./ or ../."
                )
            })?;
        }
        package.method = method.map(str::to_owned).or(package.method);
        package.subdir = clean(&package.subdir);
        check_subdir(&package.subdir)?;
        Ok(package)
    }

    fn expand_short_form(&mut self) -> Option<()> {
        let short = self.location.as_str();
        if short.starts_with('/') {
            self.location = format!("file://{short}");
            return Some(());
        }
        let (host, path) = short.split_once('/').unwrap_or((short, ""));
        let (method, location) = if host.contains('@') && host.contains(':') {
            let (login, path) = short.split_once(':')?;
            let mut parameters: Vec<&str> = self.query.split('&').collect();
            parameters.sort_unstable();
            self.query = parameters.join("&").replace('/', "%2F");
            (
                "git",
                format!("ssh://{login}/{}", path.trim_start_matches('/')),
            )
        } else if host == "github.com" || host == "bitbucket.org" {
            let mut parts = path.splitn(3, '/');
            let owner = parts.next()?;
            let repository = parts.next()?;
            self.subdir = format!("{}/{}", parts.next().unwrap_or(""), self.subdir);
            let repository = repository.strip_suffix(".git").unwrap_or(repository);
            ("git", format!("https://{host}/{owner}/{repository}.git"))
        } else if let Some(prefix) = host.strip_suffix(".amazonaws.com") {
            match prefix.split('.').collect::<Vec<_>>()[..] {
                [bucket, region] if bucket != "s3" => (
                    "s3",
                    format!("https://{region}.amazonaws.com/{bucket}/{path}"),
                ),
                _ => ("s3", format!("https://{short}")),
            }
        } else if host.ends_with(".googleapis.com") {
            ("gcs", format!("https://{short}"))
        } else {
            return None;
        };
        (self.method, self.location) = (Some(method.to_owned()), location);
        Some(())
    }
}

/// Resolves `.`, `..` and repeated slashes. The directory itself is the empty string.
fn clean(path: &str) -> String {
    let mut parts: Vec<&str> = Vec::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

fn check_subdir(subdir: &str) -> Result<(), String> {
    if subdir.split('/').next() == Some("..") {
        return Err(format!(
            "The subdirectory {subdir:?} leads out of the module's package."
        ));
    }
    Ok(())
}

fn write_part(f: &mut fmt::Formatter<'_>, separator: &str, part: &str) -> fmt::Result {
    if part.is_empty() {
        Ok(())
    } else {
        write!(f, "{separator}{part}")
    }
}

impl fmt::Display for ModuleSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            ModuleSource::Local(path) => f.write_str(path),
            ModuleSource::Registry(module) => module.fmt(f),
            ModuleSource::Remote(package) => package.fmt(f),
        }
    }
}

impl fmt::Display for RegistryModule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(host) = &self.host {
            write!(f, "{host}/")?;
        }
        write!(f, "{}/{}/{}", self.namespace, self.name, self.system)?;
        write_part(f, "//", &self.subdir)
    }
}

impl fmt::Display for RemotePackage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(method) = &self.method {
            write!(f, "{method}::")?;
        }
        f.write_str(&self.location)?;
        write_part(f, "//", &self.subdir)?;
        write_part(f, "?", &self.query)
    }
}
