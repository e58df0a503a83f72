//! Resources, from the declaration down to one stored object.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{DeposedKey, InstanceKey, ModuleInstance, ModulePath, Name};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Mode {
    Data,
    Ephemeral,
    Managed,
}

impl Mode {
    /// As the JSON formats spell it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Data => "data",
            Self::Ephemeral => "ephemeral",
            Self::Managed => "managed",
        }
    }

    /// As messages name it.
    pub fn noun(self) -> &'static str {
        match self {
            Self::Data => "data source",
            Self::Ephemeral => "ephemeral resource",
            Self::Managed => "resource",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct LocalResource {
    pub mode: Mode,
    pub type_name: Name,
    pub name: Name,
}

impl LocalResource {
    pub fn is_remote_state(&self) -> bool {
        self.mode == Mode::Data && &*self.type_name == "terraform_remote_state"
    }

    pub fn new(mode: Mode, type_name: impl Into<Name>, name: impl Into<Name>) -> Self {
        Self {
            mode,
            type_name: type_name.into(),
            name: name.into(),
        }
    }

    /// The provider's local name when none is given: `aws` for `aws_vpc`.
    pub fn implied_provider(&self) -> &str {
        self.type_name.split('_').next().unwrap_or(&self.type_name)
    }

    pub fn in_module(&self, module: &ModulePath) -> ConfigResource {
        ConfigResource {
            module: module.clone(),
            local: self.clone(),
        }
    }

    pub fn in_instance(&self, module: &ModuleInstance) -> Resource {
        Resource {
            module: module.clone(),
            local: self.clone(),
        }
    }
}

impl fmt::Display for LocalResource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.mode != Mode::Managed {
            write!(f, "{}.", self.mode.as_str())?;
        }
        f.write_str(&self.type_name)?;
        f.write_str(".")?;
        f.write_str(&self.name)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ConfigResource {
    pub module: ModulePath,
    pub local: LocalResource,
}

impl fmt::Display for ConfigResource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.module.is_root() {
            write!(f, "{}.", self.module)?;
        }
        self.local.fmt(f)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Resource {
    pub module: ModuleInstance,
    pub local: LocalResource,
}

impl Resource {
    pub fn config(&self) -> ConfigResource {
        self.local.in_module(&self.module.path())
    }

    pub fn instance(&self, key: InstanceKey) -> ResourceInstance {
        ResourceInstance {
            resource: self.clone(),
            key,
        }
    }
}

impl fmt::Display for Resource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.module.prefix().fmt(f)?;
        self.local.fmt(f)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ResourceInstance {
    pub resource: Resource,
    pub key: InstanceKey,
}

impl ResourceInstance {
    pub fn module(&self) -> &ModuleInstance {
        &self.resource.module
    }

    pub fn mode(&self) -> Mode {
        self.resource.local.mode
    }

    pub fn type_name(&self) -> &Name {
        &self.resource.local.type_name
    }

    pub fn current(&self) -> Object {
        Object {
            instance: self.clone(),
            deposed: None,
        }
    }

    pub fn deposed(&self, key: DeposedKey) -> Object {
        Object {
            instance: self.clone(),
            deposed: Some(key),
        }
    }
}

impl fmt::Display for ResourceInstance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.resource.fmt(f)?;
        self.key.fmt(f)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Object {
    pub instance: ResourceInstance,
    pub deposed: Option<DeposedKey>,
}

impl fmt::Display for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.deposed {
            None => self.instance.fmt(f),
            Some(key) => write!(f, "{} (deposed object {key})", self.instance),
        }
    }
}
