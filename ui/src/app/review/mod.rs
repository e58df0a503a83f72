//! The review and approval screens.
