//! The things that can be done to one object.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    Refresh,
    Import,
    Read,
    Create,
    Update,
    Delete,
    Forget,
    Open,
    Renew,
    Close,
}
