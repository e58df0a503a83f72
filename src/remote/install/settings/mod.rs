//! The CLI configuration: `.terraformrc` or `.tofurc`, the files beside it, and related variables.

mod credentials;
mod document;
mod installation;
mod paths;
mod reader;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use url::Url;

pub use installation::{Location, Method};

use self::credentials::Credentials;
use self::document::Node;
use self::paths::PathContext;
use self::reader::Reader;
use super::error::{Context, Error};

use crate::project_path::ProjectPath;
use planwalk_lang::addr::Provider;
use planwalk_lang::config::files::check_line_endings;
use planwalk_lang::diag::Diagnostics;
use planwalk_lang::system::Environment;

const DEFAULT_REGISTRY: &str = "PLANWALK_DEFAULT_REGISTRY";

pub struct Settings {
    /// The project that is installed into.
    pub(super) environment: Environment,
    /// Where providers may come from, in order of preference.
    pub methods: Vec<Method>,
    /// Directories by provider source as written, which may lack a host.
    dev_overrides: BTreeMap<String, PathBuf>,
    /// The public registry that a source without a host means, if the user has chosen one.
    pub(super) default_registry: Option<&'static str>,
    /// The registry of the tool whose name the program runs under. It counts where neither the
    /// user nor the directory has chosen.
    pub alias_registry: Option<&'static str>,
    pub plugin_cache: Option<PathBuf>,
    /// Whether to use a cached package that the lock file cannot vouch for.
    pub(super) trust_plugin_cache: bool,
    /// Services by host, in place of discovery.
    pub(super) hosts: BTreeMap<String, BTreeMap<String, Url>>,
    pub(super) credentials: Credentials,
    /// Where planwalk keeps its own caches.
    pub cache_dir: Option<PathBuf>,
    pub is_cache_read_only: bool,
    pub(super) retries: u32,
    pub(super) timeout: Duration,

    /// Whether to refuse the packages that OpenTofu's registry publishes without a key.
    pub(super) require_signatures: bool,
}

impl Settings {
    /// Reads as much as it can, and reports the rest. Relative paths in variables start at
    /// `start_dir`, the directory before `-chdir`. As in Terraform, the plugin cache's does not.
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
                default_registry: None,
                alias_registry: None,
                plugin_cache: None,
                trust_plugin_cache: false,
                hosts: BTreeMap::new(),
                credentials: Credentials::default(),
                cache_dir: None,
                is_cache_read_only: false,
                retries: 0,
                timeout: Duration::ZERO,

                require_signatures: false,
            },
            explicit_methods: false,
            context,
        };
        for path in context.files(diagnostics) {
            let text = std::fs::read_to_string(&path).context(Error::Settings, "it cannot be read");
            if let Ok(text) = &text
                && let Err(errors) = check_line_endings(&path.to_string_lossy(), text.as_bytes())
            {
                diagnostics.extend(errors);
                continue;
            }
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
            .get("TF_PLUGIN_CACHE_DIR")
            .map(|directory| environment.path(directory))
            .or(settings.plugin_cache);
        if let Some(host) = context.get(DEFAULT_REGISTRY) {
            match reader::public_registry(DEFAULT_REGISTRY, host) {
                Ok(host) => settings.default_registry = Some(host),
                Err(error) => diagnostics.push(error.diagnostic("Invalid default registry")),
            }
        }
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
