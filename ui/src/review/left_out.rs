//! What a partial plan leaves out by exclusion, and why.

use super::Review;
use crate::address;
use crate::document::{LeftOut, LeftOutReason};

/// Instances of one resource that are left out for the same reason, or a whole resource or module
/// call whose instances were never worked out.
pub struct LeftOutGroup {
    /// Their addresses in a few words, as in `a.b[0-2]`.
    pub name: String,
    pub objects: usize,
    pub(super) resource: String,
    pub reason: LeftOutReason,
    /// The address that the reason speaks of.
    cause: Option<String>,
}

impl LeftOutGroup {
    /// The reason as a phrase, as in `depends on a.b, which is left out`.
    pub(crate) fn explanation(&self) -> String {
        let cause = self.cause.as_deref().unwrap_or("something");
        match self.reason {
            LeftOutReason::Excluded => "excluded".to_owned(),
            LeftOutReason::HeldBack => format!(
                "held back: it would be destroyed or replaced while {cause}, which is left out, lists it as a dependency"
            ),
            LeftOutReason::Dependent => match address::split_key(cause) {
                (_, "") => format!("depends on {cause}, which is left out"),
                (resource, key) => {
                    format!("depends on {resource}, whose instance {key} is left out")
                }
            },
            LeftOutReason::Other => "left out".to_owned(),
        }
    }

    /// The reason in a word or two.
    pub(crate) fn label(&self) -> &'static str {
        match self.reason {
            LeftOutReason::Excluded => "excluded",
            LeftOutReason::HeldBack => "held back",
            LeftOutReason::Dependent => "dependent",
            LeftOutReason::Other => "",
        }
    }
}

impl Review {
    /// Changes that are held back come first, as nobody asked for that.
    pub fn left_out(&self) -> &[LeftOutGroup] {
        &self.left_out
    }
}

pub(crate) fn group(left_out: &[LeftOut]) -> Vec<LeftOutGroup> {
    let belong_together = |a: &LeftOut, b: &LeftOut| {
        a.reason == b.reason
            && a.cause == b.cause
            && a.deposed.is_none()
            && b.deposed.is_none()
            && address::split_key(&a.address).0 == address::split_key(&b.address).0
    };
    let mut groups = Vec::new();
    for members in left_out.chunk_by(belong_together) {
        let first = &members[0];
        let names = address::compress(members.iter().map(|it| it.address.as_str()));
        let name = match (&names[..], &first.deposed) {
            ([name], None) => name.clone(),
            (_, Some(key)) => format!("{} (deposed {key})", first.address),
            _ => format!(
                "{} × {}",
                members.len(),
                address::split_key(&first.address).0
            ),
        };
        groups.push(LeftOutGroup {
            name,
            objects: members.len(),
            resource: address::split_key(&first.address).0.to_owned(),
            reason: first.reason,
            cause: first.cause.clone(),
        });
    }
    groups.sort_by_key(|group| group.reason);
    groups
}
