//! What is known of one root of an estate, besides its changes.

use super::{RootName, Standing};
use crate::document::{Destination, Diagnostic, Plan, Shapes};

/// One root, and its plan if it has one.
#[derive(Clone, Default)]
pub struct RootDocument {
    /// `PATH`, or `PATH@WORKSPACE`.
    pub name: String,
    /// The roots whose applies come before this one's, by their places in the same list.
    pub needs: Vec<usize>,
    pub standing: Standing,
    pub plan: Option<Plan>,
    /// Why it has no plan.
    pub errors: Vec<Diagnostic>,
}

/// What is left of a root once its plan is merged with the others.
#[derive(Clone, Default)]
pub struct EstateRoot {
    pub name: RootName,
    pub needs: Vec<usize>,
    pub standing: Standing,
    pub errors: Vec<Diagnostic>,
    pub(crate) destination: Option<Destination>,
    /// Two roots may have different versions of one provider.
    pub(crate) shapes: Shapes,
    /// Targets or exclusions left part of its configuration out.
    pub(crate) is_partial: bool,
    /// The earlier round that gave up on it, if one did.
    pub(crate) failed_in_round: Option<usize>,
}

/// An object that is destroyed while objects of a root downstream still refer to it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StillUsed {
    pub root: String,
    pub address: String,
    pub user_root: String,
    pub users: Vec<String>,
    /// The users' root is not in this run, or its plan leaves them as they are. Otherwise they let
    /// go of the object later in the same apply.
    pub is_left_broken: bool,
}

/// A root that failed, or was locked or blocked, is not tried again in the same run.
#[derive(Clone)]
pub struct EarlierFailure {
    pub(crate) root: String,
    pub(crate) round: usize,
    /// How many of its changes were not made.
    pub(crate) undone: usize,
    pub(crate) errors: Vec<Diagnostic>,
}
