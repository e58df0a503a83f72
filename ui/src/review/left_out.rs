//! What a partial plan leaves out, why, and how much that is.

use super::Review;
use crate::address;
use crate::document::{LeftOut, LeftOutReason};
use crate::text::plural;

/// Instances of one resource that are left out for the same reason, or a whole resource or module.
pub struct LeftOutGroup {
    /// Their addresses in a few words, as in `a.b[0-2]`.
    pub name: String,
    /// Zero for a block that has no objects yet, and whose instances were never worked out.
    pub objects: usize,
    pub reason: LeftOutReason,
    /// It was skipped in the review, and not excluded on the command line.
    is_skipped: bool,
    /// The address that the reason speaks of.
    cause: Option<String>,
}

impl LeftOutGroup {
    /// The reason as a phrase, as in `depends on a.b, which is left out`.
    pub(crate) fn explanation(&self) -> String {
        let cause = self.cause.as_deref().unwrap_or("something");
        let reason = match self.reason {
            LeftOutReason::Excluded if self.is_skipped => "skipped in the review".to_owned(),
            LeftOutReason::Excluded => "excluded with -exclude".to_owned(),
            LeftOutReason::HeldBack => format!(
                "held back: it would be destroyed or replaced while {cause}, which is left out, lists it as a dependency"
            ),
            LeftOutReason::Dependent => match address::split_key(cause) {
                (_, "") => format!("depends on {cause}, which is left out"),
                (resource, key) => {
                    format!("depends on {resource}, whose instance {key} is left out")
                }
            },
            LeftOutReason::NotTargeted => "not planned: no -target covers it".to_owned(),
            LeftOutReason::NotKept => "not planned: only other changes were kept".to_owned(),
            LeftOutReason::Other => "left out".to_owned(),
        };
        match self.objects {
            0 => format!("{reason} (nothing of it exists yet)"),
            _ => reason,
        }
    }

    /// The reason in a word or two.
    pub(crate) fn label(&self) -> &'static str {
        match self.reason {
            LeftOutReason::Excluded if self.is_skipped => "skipped",
            LeftOutReason::Excluded => "excluded",
            LeftOutReason::HeldBack => "held back",
            LeftOutReason::Dependent => "needs what is left out",
            LeftOutReason::NotTargeted => "not targeted",
            LeftOutReason::NotKept => "not kept",
            LeftOutReason::Other => "left out",
        }
    }

    /// Whether the plan merely does not reach it.
    pub(crate) fn is_not_planned(&self) -> bool {
        matches!(
            self.reason,
            LeftOutReason::NotTargeted | LeftOutReason::NotKept
        )
    }
}

impl Review {
    /// Changes that are held back come first, as nobody asked for that.
    pub fn left_out(&self) -> &[LeftOutGroup] {
        &self.left_out
    }

    pub(crate) fn left_out_count(&self) -> Option<String> {
        count(&self.left_out)
    }

    /// `12 objects (4 held back, 1 skipped, 7 depending on those)`, to follow "leaves out".
    pub(crate) fn left_out_summary(&self) -> String {
        let counted: Vec<_> = self.left_out.iter().filter(|it| it.objects > 0).collect();
        let mut reasons = Vec::new();
        for run in counted.chunk_by(|a, b| a.label() == b.label()) {
            let objects: usize = run.iter().map(|group| group.objects).sum();
            let reason = match run[0].reason {
                LeftOutReason::Dependent => "depending on those",
                _ => run[0].label(),
            };
            reasons.push(format!("{objects} {reason}"));
        }
        let total = plural(counted.iter().map(|group| group.objects).sum(), "object");
        let objects = format!("{total} ({})", reasons.join(", "));
        let uncounted = self.left_out.len() - counted.len();
        let blocks = format!("whatever {} would create", plural(uncounted, "block"));
        match (counted.len(), uncounted) {
            (0, 0) => "part of the configuration".to_owned(),
            (0, _) => blocks,
            (_, 0) => objects,
            _ => format!("{objects} and {blocks}"),
        }
    }

    /// The last words, which keep a part of the work from passing for all of it.
    pub(crate) fn closing_lines(&self) -> impl Iterator<Item = String> {
        let partial = self.is_partial().then(|| partial_line(&self.left_out));
        partial.into_iter().chain(self.deferred_line())
    }
}

/// The number of objects. It is a lower bound if a block that has none yet may call for more.
fn count(groups: &[LeftOutGroup]) -> Option<String> {
    let is_open = groups.iter().any(|group| group.objects == 0);
    match groups.iter().map(|group| group.objects).sum::<usize>() {
        0 => None,
        count if is_open => Some(format!("at least {count}")),
        count => Some(count.to_string()),
    }
}

/// The last word on a partial plan, and on its apply.
pub(crate) fn partial_line(groups: &[LeftOutGroup]) -> String {
    let what = match count(groups).as_deref() {
        None => "covered only part of the configuration".to_owned(),
        Some(one @ ("1" | "at least 1")) => format!("left out {one} object"),
        Some(count) => format!("left out {count} objects"),
    };
    format!("PARTIAL: the plan {what}. A full plan shows what is still to do.")
}

pub(crate) fn group(left_out: &[LeftOut]) -> Vec<LeftOutGroup> {
    let belong_together = |a: &LeftOut, b: &LeftOut| {
        (a.reason, a.skipped, &a.cause) == (b.reason, b.skipped, &b.cause)
            && a.deposed.is_none()
            && b.deposed.is_none()
            && address::split_key(&a.address).0 == address::split_key(&b.address).0
    };
    let mut groups: Vec<_> = left_out.chunk_by(belong_together).map(of_members).collect();
    groups.sort_by_key(|group| (group.reason, group.is_skipped, group.objects == 0));
    groups
}

fn of_members(members: &[LeftOut]) -> LeftOutGroup {
    let first = &members[0];
    let counts = members.iter().map(|it| it.objects.unwrap_or(1));
    let objects = counts.map(|count| count as usize).sum();
    let names = address::compress(members.iter().map(|it| it.address.as_str()));
    let name = match (&names[..], &first.deposed) {
        (_, Some(key)) => format!("{} (deposed {key})", first.address),
        ([name], None) if objects <= members.len() => name.clone(),
        _ => format!(
            "{} ({objects} objects)",
            address::split_key(&first.address).0
        ),
    };
    LeftOutGroup {
        name,
        objects,
        reason: first.reason,
        is_skipped: first.skipped,
        cause: first.cause.clone(),
    }
}
