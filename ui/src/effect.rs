//! The kinds of change, each with its sign, its verb and its colour. Every view takes them from here.

use crate::document::{Action, ResourceChange};
use crate::role::Role;

/// What a change amounts to, most dangerous first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Effect {
    Replace,
    Destroy,
    Update,
    Create,
    Forget,
    Import,
    Move,
    Read,
    /// Changed outside, and the plan only records it.
    Drift,
    Unchanged,
}

impl Effect {
    /// The effects that an apply carries out.
    pub(crate) const PLANNED: [Self; 8] = [
        Self::Replace,
        Self::Destroy,
        Self::Update,
        Self::Create,
        Self::Forget,
        Self::Import,
        Self::Move,
        Self::Read,
    ];

    pub fn of(resource: &ResourceChange) -> Self {
        match resource.change.action {
            Action::NoOp if resource.change.importing.is_some() => Self::Import,
            Action::NoOp if resource.previous_address.is_some() => Self::Move,
            action => Self::of_action(action),
        }
    }

    /// The import or move of an object that is also updated or replaced.
    pub fn besides(resource: &ResourceChange) -> Option<Self> {
        match Self::of(resource) {
            Self::Update | Self::Replace if resource.change.importing.is_some() => {
                Some(Self::Import)
            }
            Self::Update | Self::Replace if resource.previous_address.is_some() => Some(Self::Move),
            _ => None,
        }
    }

    /// An import or a move has no action of its own, so this never gives one.
    pub(crate) fn of_action(action: Action) -> Self {
        match action {
            Action::DeleteThenCreate | Action::CreateThenDelete => Self::Replace,
            Action::Delete => Self::Destroy,
            Action::Update => Self::Update,
            Action::Create | Action::CreateThenForget => Self::Create,
            Action::Forget => Self::Forget,
            Action::Read => Self::Read,
            Action::NoOp => Self::Unchanged,
        }
    }

    pub(crate) fn is_planned(self) -> bool {
        self < Self::Drift
    }

    pub(crate) fn destroys(self) -> bool {
        self <= Self::Destroy
    }

    fn look(self) -> (&'static str, &'static str, Role) {
        match self {
            Self::Replace => ("-/+", "replace", Role::Replace),
            Self::Destroy => ("-", "destroy", Role::Destroy),
            Self::Update => ("~", "update", Role::Update),
            Self::Create => ("+", "create", Role::Create),
            Self::Forget => (".", "forget", Role::Move),
            Self::Import => ("<-", "import", Role::Move),
            Self::Move => ("->", "move", Role::Move),
            Self::Read => ("<=", "read", Role::Read),
            Self::Drift => ("!", "drift", Role::Drift),
            Self::Unchanged => ("", "unchanged", Role::Dim),
        }
    }

    pub(crate) fn symbol(self) -> &'static str {
        self.look().0
    }

    /// The sign of one change. Unlike [`Self::symbol`], it shows when the new object is created first.
    pub(crate) fn symbol_for(self, action: Action) -> &'static str {
        match action {
            Action::CreateThenDelete => "+/-",
            Action::CreateThenForget => "+/.",
            _ => self.symbol(),
        }
    }

    /// Like [`Self::symbol_for`], after the sign of an import or a move that comes first.
    pub(crate) fn symbol_after(self, besides: Option<Self>, action: Action) -> &'static str {
        match (besides, action) {
            (Some(Self::Import), Action::Update) => "<- ~",
            (Some(Self::Import), Action::DeleteThenCreate) => "<- -/+",
            (Some(Self::Import), Action::CreateThenDelete) => "<- +/-",
            (Some(Self::Move), Action::Update) => "-> ~",
            (Some(Self::Move), Action::DeleteThenCreate) => "-> -/+",
            (Some(Self::Move), Action::CreateThenDelete) => "-> +/-",
            _ => self.symbol_for(action),
        }
    }

    pub(crate) fn verb(self) -> &'static str {
        self.look().1
    }

    pub(crate) fn role(self) -> Role {
        self.look().2
    }
}
