//! The CLI configuration: `.terraformrc` or `.tofurc`, the files beside it, and related variables.

mod credentials;
mod document;
mod installation;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use url::Url;

pub use installation::{Location, Method};

use self::credentials::{Credentials, Helper, normal_host};
use self::document::Node;
use super::error::{Context, Error, Result, fail};
use super::files;
use super::platform::host_platform;
use crate::project_path::ProjectPath;
use planwalk_lang::addr::Provider;
use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_lang::system::Environment;

pub struct Settings {
    /// The project that is installed into.
    pub(super) environment: Environment,
    /// Where providers may come from, in order of preference.
    pub methods: Vec<Method>,
    /// By source as written, which may lack a host.
    dev_overrides: BTreeMap<String, PathBuf>,
    pub plugin_cache: Option<PathBuf>,
    /// Whether to use a cached package that the lock file cannot vouch for.
    pub(super) trust_plugin_cache: bool,
    /// Services by host, in place of discovery.
    pub(super) hosts: BTreeMap<String, BTreeMap<String, Url>>,
    pub(super) credentials: Credentials,
    /// Where planwalk keeps its own caches.
    pub cache_dir: Option<PathBuf>,
    pub(super) retries: u32,
    pub(super) timeout: Duration,

    /// Whether to refuse the packages that OpenTofu's registry publishes without a key.
    pub(super) require_signatures: bool,
}

/// What the paths in the CLI configuration are resolved against.
#[derive(Clone, Copy)]
struct PathContext<'a> {
    environment: &'a Environment,
    /// The directory before `-chdir`.
    start_dir: &'a Path,
}

impl Settings {
    /// Reads as much as it can, and reports the rest. Relative paths in variables start at
    /// `start_dir`, the directory before `-chdir`.
    pub fn load(
        environment: &Environment,
        start_dir: &Path,
        diagnostics: &mut Diagnostics,
    ) -> Settings {
        let context = PathContext {
            environment,
            start_dir,
        };
        let mut reader = Reader {
            settings: Settings {
                environment: environment.clone(),
                methods: Vec::new(),
                dev_overrides: BTreeMap::new(),
                plugin_cache: None,
                trust_plugin_cache: false,
                hosts: BTreeMap::new(),
                credentials: Credentials::default(),
                cache_dir: None,
                retries: 0,
                timeout: Duration::ZERO,

                require_signatures: false,
            },
            explicit_methods: false,
            context,
        };
        for path in context.files(diagnostics) {
            let text = std::fs::read_to_string(&path).context(Error::Settings, "it cannot be read");
            if let Err(error) = text.and_then(|text| reader.read(&Node::parse(&text)?)) {
                diagnostics.push(
                    error.diagnostic(format!("Invalid CLI configuration in {}", path.display())),
                );
            }
        }
        let mut settings = reader.settings;
        if !reader.explicit_methods {
            settings.methods = installation::implied(context);
        }
        let number = |name| context.get(name).and_then(|text| text.parse::<u32>().ok());
        let switch = |name| {
            context
                .get(name)
                .is_some_and(|text| text != "0" && text != "false")
        };
        settings.credentials.add_variables(environment);
        settings.credentials.netrc = context.path("NETRC").or(context.in_home(".netrc"));
        settings.plugin_cache = context
            .path("TF_PLUGIN_CACHE_DIR")
            .or(settings.plugin_cache);
        settings.trust_plugin_cache |= switch("TF_PLUGIN_CACHE_MAY_BREAK_DEPENDENCY_LOCK_FILE");
        settings.require_signatures = switch("OPENTOFU_ENFORCE_GPG_VALIDATION");
        settings.retries = number("TF_REGISTRY_DISCOVERY_RETRY").unwrap_or(2);
        let timeout = number("TF_REGISTRY_CLIENT_TIMEOUT").filter(|seconds| *seconds > 0);
        settings.timeout = Duration::from_secs(timeout.unwrap_or(30).into());

        let caches = context.path("XDG_CACHE_HOME").or(context.in_home(".cache"));
        settings.cache_dir = caches.map(|dir| dir.join("planwalk"));
        settings
    }

    pub(super) fn project_path(&self, path: impl Into<PathBuf>) -> ProjectPath {
        ProjectPath::new(&self.environment, path)
    }

    /// The directory that `dev_overrides` gives for a provider.
    pub fn dev_override(&self, provider: &Provider) -> Option<&Path> {
        let exact = self.dev_overrides.get(&provider.to_string());
        exact
            .or_else(|| self.dev_overrides.get(&provider.short()))
            .map(PathBuf::as_path)
    }

    /// Whether `dev_overrides` names a provider with its host.
    pub(super) fn overrides_exactly(&self, provider: &Provider) -> bool {
        self.dev_overrides.contains_key(&provider.to_string())
    }
}

impl<'a> PathContext<'a> {
    fn get(self, name: &str) -> Option<&'a str> {
        self.environment.get(name)
    }

    fn path(self, name: &str) -> Option<PathBuf> {
        self.get(name).map(|path| self.start_dir.join(path))
    }

    fn in_home(self, path: &str) -> Option<PathBuf> {
        self.path("HOME").map(|home| home.join(path))
    }

    /// The files to read. A later one overrides an earlier one.
    fn files(self, diagnostics: &mut Diagnostics) -> Vec<PathBuf> {
        let xdg = self.path("XDG_CONFIG_HOME").map(|dir| dir.join("opentofu"));
        let directories = xdg.iter().cloned().chain(self.in_home(".terraform.d"));
        let named = self
            .path("TF_CLI_CONFIG_FILE")
            .or(self.path("TERRAFORM_CONFIG"));
        let mut paths = Vec::new();
        match &named {
            Some(path) if path.exists() => paths.push(path.clone()),
            Some(path) => diagnostics.push(
                Diagnostic::warning("The CLI configuration file does not exist")
                    .detail(format!("TF_CLI_CONFIG_FILE names {}.", path.display())),
            ),
            None => {
                let usual = [
                    self.in_home(".tofurc"),
                    self.in_home(".terraformrc"),
                    xdg.as_ref().map(|dir| dir.join("tofurc")),
                ];
                paths.extend(usual.into_iter().flatten().find(|path| path.exists()));
            }
        }
        for (name, path) in
            directories.flat_map(|dir| files::list(&ProjectPath::resolved(dir)).unwrap_or_default())
        {
            let is_settings = name.ends_with(".tfrc") || name.ends_with(".tfrc.json");
            if name == "credentials.tfrc.json" {
                paths.insert(0, path.to_path_buf());
            } else if is_settings && named.is_none() {
                paths.push(path.to_path_buf());
            }
        }
        paths
    }

    /// Replaces `$NAME` and `${NAME}`.
    fn expand(self, text: &str) -> PathBuf {
        let mut pieces = text.split('$');
        let mut expanded = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let braced = piece
                .strip_prefix('{')
                .and_then(|rest| rest.split_once('}'));
            let end = piece
                .find(|c: char| !c.is_alphanumeric() && c != '_')
                .unwrap_or(piece.len());
            let (name, rest) = braced.unwrap_or(piece.split_at(end));
            expanded += if name.is_empty() {
                "$"
            } else {
                self.get(name).unwrap_or_default()
            };
            expanded += rest;
        }
        expanded.into()
    }
}

struct Reader<'a> {
    settings: Settings,
    explicit_methods: bool,
    context: PathContext<'a>,
}

impl Reader<'_> {
    /// Other names, such as `disable_checkpoint`, configure things that planwalk never does.
    fn read(&mut self, file: &Node) -> Result<()> {
        for (name, node) in file.entries("the file")? {
            match name {
                "plugin_cache_dir" => {
                    let directory = self.context.expand(node.text(name)?);
                    self.settings.plugin_cache = if directory.as_os_str().is_empty() {
                        None
                    } else {
                        Some(self.context.start_dir.join(directory))
                    };
                }
                "plugin_cache_may_break_dependency_lock_file" => {
                    self.settings.trust_plugin_cache = node.text(name)? == "true";
                }
                "provider_installation" if self.explicit_methods => {
                    fail!(
                        Settings,
                        "there may be only one provider_installation block"
                    )
                }
                "provider_installation" => {
                    self.explicit_methods = true;
                    installation::read(node, self.context, &mut self.settings)?;
                }
                "credentials" => self.read_credentials(node)?,
                "credentials_helper" => self.read_helper(node)?,
                "host" => self.read_hosts(node)?,
                _ => {}
            }
        }
        Ok(())
    }

    fn read_credentials(&mut self, node: &Node) -> Result<()> {
        for (host, block) in node.entries("credentials")? {
            if let Some(token) = block.field("credentials", "token")? {
                self.settings
                    .credentials
                    .tokens
                    .insert(normal_host(host), token.text("token")?.to_owned());
            }
        }
        Ok(())
    }

    fn read_helper(&mut self, node: &Node) -> Result<()> {
        for (name, block) in node.entries("credentials_helper")? {
            let arguments = block
                .field("credentials_helper", "args")?
                .map(|list| list.texts("args"));
            let arguments = arguments.transpose()?.unwrap_or_default();
            let plugins = self.context.in_home(".terraform.d/plugins").into_iter();
            self.settings.credentials.helper = Some(Helper {
                environment: self.context.environment.clone(),
                name: name.to_owned(),
                arguments: arguments.into_iter().map(str::to_owned).collect(),
                search_path: plugins
                    .flat_map(|dir| [dir.join(host_platform()), dir])
                    .collect(),
            });
        }
        Ok(())
    }

    fn read_hosts(&mut self, node: &Node) -> Result<()> {
        for (host, block) in node.entries("host")? {
            let host = normal_host(host);
            let base = Url::parse(&format!("https://{host}/.well-known/terraform.json"));
            let base = base.context(Error::Settings, format_args!("invalid host {host:?}"))?;
            let listed = block
                .field("host", "services")?
                .map(|services| services.entries("services"));
            let mut services = BTreeMap::new();
            for (id, location) in listed.transpose()?.unwrap_or_default() {
                // The login service is described by an object.
                if let Node::Text(location) = location {
                    services.insert(
                        id.to_owned(),
                        base.join(location)
                            .context(Error::Settings, format_args!("invalid URL for {id}"))?,
                    );
                }
            }
            self.settings.hosts.insert(host, services);
        }
        Ok(())
    }
}
