//! The fixes that an operator can ask for, and their words.

use crate::address;
use crate::text::plural;

/// Instances are named by their addresses in the plan.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FixRequest {
    Moves(TwinAnswers),
    StateMoves,
    /// No address stands for all.
    KeepDrift(Vec<String>),
    IgnoreDrift(Vec<String>),
    /// The dialog asks for the id, beginning with this one.
    Adopt {
        address: String,
        id: String,
    },
    /// Blocks for the imports that have none.
    Config,
    Replace(String),
    Untaint(String),
    Forget(String),
    /// The address of a module or a resource.
    ForgetAll(String),
    Protect(String),
}

/// What an operator has said about twins.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TwinAnswers {
    /// Each old address with its new one.
    pub moved: Vec<(String, String)>,
    /// The new addresses that are none of the old objects.
    pub new: Vec<String>,
}

/// The fixes that the engine lists for the selected rows, and for the whole plan.
#[derive(Clone, Debug, Default)]
pub struct FixMenu {
    pub for_selection: Vec<FixRequest>,
    pub for_plan: Vec<FixRequest>,
}

impl FixRequest {
    /// The kind that `planwalk fix` takes, if the fix is one that can be on offer.
    pub(crate) fn offered_as(&self) -> Option<&'static str> {
        match self {
            Self::Moves(_) => Some("moves"),
            Self::StateMoves => Some("state-moves"),
            Self::KeepDrift(_) => Some("drift"),
            Self::Config => Some("config"),
            _ => None,
        }
    }

    /// Its name in the menu, and what it does.
    pub(crate) fn words(&self) -> (&'static str, &'static str) {
        match self {
            Self::Moves(_) => ("Write moves", "moved blocks for what is one object"),
            Self::StateMoves => ("Move in the state", "undo index shifts and swaps"),
            Self::KeepDrift(_) => ("Keep the drift", "write the value that was set outside"),
            Self::IgnoreDrift(_) => ("Ignore the drift", "write ignore_changes"),
            Self::Adopt { .. } => ("Adopt…", "import an object that exists, by its id"),
            Self::Config => ("Generate configuration", "write the missing blocks"),
            Self::Replace(_) => ("Replace", "plan with -replace"),
            Self::Untaint(_) => ("Untaint", "keep the object as it is"),
            Self::Forget(_) => ("Forget", "leave it standing, with a removed block"),
            Self::ForgetAll(_) => ("Forget all", "leave it standing"),
            Self::Protect(_) => ("Protect", "write prevent_destroy"),
        }
    }

    pub(crate) fn title(&self) -> String {
        let name = self.words().0.trim_end_matches('…');
        match self {
            Self::Moves(_) | Self::StateMoves | Self::Config => name.to_owned(),
            Self::KeepDrift(addresses) | Self::IgnoreDrift(addresses) => match &addresses[..] {
                [] => format!("{name} everywhere"),
                [only] => format!("{name} in {}", address::short(only)),
                several => format!("{name} in {}", plural(several.len(), "object")),
            },
            Self::ForgetAll(address) => format!("{name} of {address}"),
            Self::Adopt { address, .. }
            | Self::Replace(address)
            | Self::Untaint(address)
            | Self::Forget(address)
            | Self::Protect(address) => format!("{name} {}", address::short(address)),
        }
    }
}
