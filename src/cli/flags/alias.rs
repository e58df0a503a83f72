//! The names of other tools that the program may be run under.

use std::path::Path;

use planwalk_lang::addr::Provider;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Alias {
    Terraform,
    Tofu,
}

impl Alias {
    /// `program` is the command line's first word.
    pub(crate) fn of(program: &Path) -> Option<Self> {
        match program.file_name()?.to_str()? {
            "terraform" => Some(Self::Terraform),
            "tofu" => Some(Self::Tofu),
            _ => None,
        }
    }

    pub(crate) fn registry(self) -> &'static str {
        match self {
            Self::Terraform => Provider::TERRAFORM_HOST,
            Self::Tofu => Provider::OPENTOFU_HOST,
        }
    }
}
