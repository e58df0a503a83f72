//! Providers and their configurations.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{ModulePath, Name};

/// `registry.terraform.io/hashicorp/aws`, in lower case.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Provider {
    pub host: Name,
    pub namespace: Name,
    pub type_name: Name,
}

impl Provider {
    pub const TERRAFORM_HOST: &str = "registry.terraform.io";
    pub const OPENTOFU_HOST: &str = "registry.opentofu.org";
    /// Stands for the namespace that states written before Terraform 0.13 do not give.
    pub const LEGACY_NAMESPACE: &str = "-";

    pub fn new(
        host: impl Into<Name>,
        namespace: impl Into<Name>,
        type_name: impl Into<Name>,
    ) -> Self {
        Self {
            host: host.into(),
            namespace: namespace.into(),
            type_name: type_name.into(),
        }
    }

    /// Reads `[[HOST/]NAMESPACE/]TYPE`, where `host` chooses a missing host. Unlike a source in a
    /// configuration, this may have the `-` namespace of very old states.
    pub fn from_source(text: &str, host: impl Fn(&str, &str) -> &'static str) -> Option<Self> {
        let full = match text.split('/').collect::<Vec<_>>()[..] {
            [name] => format!("{}/hashicorp/{name}", host("hashicorp", name)),
            [namespace, name] => format!("{}/{text}", host(namespace, name)),
            _ => text.to_owned(),
        };
        full.parse().ok()
    }

    /// The provider of `terraform_data` and `terraform_remote_state`.
    pub fn builtin() -> Self {
        Self::new("terraform.io", "builtin", "terraform")
    }

    pub fn is_builtin(&self) -> bool {
        &*self.host == "terraform.io" && &*self.namespace == "builtin"
    }

    /// Whether the host is one of the two that a source without a host can mean.
    pub fn has_default_host(&self) -> bool {
        [Self::TERRAFORM_HOST, Self::OPENTOFU_HOST].contains(&&*self.host)
    }

    /// Without the host where that is a default one: `hashicorp/aws`.
    pub fn short(&self) -> String {
        if self.has_default_host() {
            format!("{}/{}", self.namespace, self.type_name)
        } else {
            self.to_string()
        }
    }
}

impl fmt::Display for Provider {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}/{}", self.host, self.namespace, self.type_name)
    }
}

/// A configuration as one module names it: `aws` or `aws.east`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct LocalProviderConfig {
    pub name: Name,
    pub alias: Option<Name>,
}

impl fmt::Display for LocalProviderConfig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)?;
        self.alias
            .iter()
            .try_for_each(|alias| write!(f, ".{alias}"))
    }
}

/// A configuration where it is declared: `module.net.provider["registry.terraform.io/hashicorp/aws"].east`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ProviderConfig {
    pub module: ModulePath,
    pub provider: Provider,
    pub alias: Option<Name>,
}

impl ProviderConfig {
    /// The root module's unaliased configuration.
    pub fn default_for(provider: Provider) -> Self {
        Self {
            module: ModulePath::root(),
            provider,
            alias: None,
        }
    }
}

impl fmt::Display for ProviderConfig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.module.is_root() {
            write!(f, "{}.", self.module)?;
        }
        write!(f, "provider[\"{}\"]", self.provider)?;
        self.alias
            .iter()
            .try_for_each(|alias| write!(f, ".{alias}"))
    }
}
