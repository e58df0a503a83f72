//! What an expression can name, relative to its own module.

use std::fmt;

use super::{LocalResource, Name};

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Reference {
    Variable(Name),
    Local(Name),
    /// All the instances of a resource of any mode.
    Resource(LocalResource),
    /// All the instances of a module call.
    ModuleCall(Name),
    /// `count.NAME`
    Count(Name),
    /// `each.NAME`
    Each(Name),
    /// `path.NAME`
    Path(Name),
    /// `terraform.NAME`
    Terraform(Name),
    SelfObject,
    /// `output.NAME`, in test files only.
    Output(Name),
    /// `run.NAME`, in test files only.
    Run(Name),
    /// `check.NAME`, in test files only.
    Check(Name),
}

impl fmt::Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Variable(name) => write!(f, "var.{name}"),
            Self::Local(name) => write!(f, "local.{name}"),
            Self::Resource(resource) => resource.fmt(f),
            Self::ModuleCall(name) => write!(f, "module.{name}"),
            Self::Count(name) => write!(f, "count.{name}"),
            Self::Each(name) => write!(f, "each.{name}"),
            Self::Path(name) => write!(f, "path.{name}"),
            Self::Terraform(name) => write!(f, "terraform.{name}"),
            Self::SelfObject => f.write_str("self"),
            Self::Output(name) => write!(f, "output.{name}"),
            Self::Run(name) => write!(f, "run.{name}"),
            Self::Check(name) => write!(f, "check.{name}"),
        }
    }
}
