//! The kinds of diagnostic that code may act on.

/// What a diagnostic is about. Code that reacts to a diagnostic asks for this, and never reads
/// its text, so messages can be reworded freely.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Code {
    /// Nothing reacts to this kind of diagnostic yet.
    General,

    /// A text is not valid HCL or JSON.
    Syntax,
    /// A required root variable has no value.
    MissingVariable,
    /// A module or backend is missing, and a plain `init` would set it up.
    NeedsInit,
    /// The lock file has no entry for a provider.
    ProviderNotLocked,
    /// The package that the lock file names is absent.
    ProviderNotInstalled,
    /// The package is there, and is not the one that the lock file names.
    ProviderAltered,

    /// `count` or `for_each` is not known until the apply.
    UnknownInstances,
    /// An `import` block's id, identity or key is not known until the apply.
    UnknownImport,
    /// A provider has an error where it is asked to plan an object.
    ProviderCannotPlan,
    /// A provider puts work off, because its own configuration is unknown.
    DeferredForProviderConfig,
    /// A provider puts work off, because the object's arguments are unknown.
    DeferredForArguments,
    /// A provider puts work off, because something that the object needs does not exist.
    DeferredForPrerequisite,
    /// A provider puts work off, and gives no reason.
    DeferredUnexplained,
    /// A remote state belongs to a root that has a further round.
    DeferredForOtherRoot,
    /// An `import` block names a resource that has no block, and one can be generated for it.
    ImportNeedsConfig,
    /// The plan would destroy an object whose block sets `prevent_destroy`.
    DestroyPrevented,
    /// A protected object is deferred, and what it depends on would be destroyed first.
    ProtectedObjectDeferred,
    /// Planning options contradict each other.
    OptionsConflict,
    /// A saved plan no longer fits the state or the providers.
    StalePlan,

    /// A test's assertion does not hold. The detail is its `error_message`.
    AssertionFailed,

    /// A provider does not implement the call that it was sent.
    Unimplemented,

    /// Another run holds the state's lock.
    StateLocked,
    /// This run's lock is gone, or somebody else has written the state under it.
    StateLost,
    /// A backend's service does not allow these credentials what was asked.
    AccessDenied,
    /// The configuration keeps its state in a way that planwalk lacks, so no other state may be used.
    UnsupportedStateStorage,

    /// The run was asked to stop before it had finished.
    Interrupted,
    /// A fault in planwalk itself, such as a panic.
    Internal,
}

impl Code {
    /// Whether a provider that was offered deferral has put the work off.
    pub fn is_put_off(self) -> bool {
        matches!(
            self,
            Self::DeferredForProviderConfig
                | Self::DeferredForArguments
                | Self::DeferredForPrerequisite
                | Self::DeferredUnexplained
        )
    }
}
