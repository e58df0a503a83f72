//! What a change affects in turn, as lines.

use rustc_hash::FxHashSet;

use super::WhyLine;
use crate::address;
use crate::review::{EntryId, Review, Styled};
use crate::role::Role;

impl Review {
    /// The changes that follow from this one, at most `limit` of them, nearest first in each branch.
    pub(crate) fn affects(&self, id: EntryId, limit: usize) -> Vec<WhyLine> {
        let mut lines = Vec::new();
        let mut seen = FxHashSet::from_iter([id]);
        let mut pending: Vec<_> = self
            .followers(id)
            .iter()
            .rev()
            .map(|next| (id, *next, 0))
            .collect();
        while let Some((source, follower, depth)) = pending.pop() {
            if lines.len() == limit {
                let text = Styled::new(
                    Role::Dim,
                    format!("and at least {} more", pending.len() + 1),
                );
                lines.push(WhyLine {
                    text,
                    ..WhyLine::default()
                });
                break;
            }
            if !seen.insert(follower) {
                continue;
            }
            let entry = &self.entries[follower];
            // What follows the read of a root is listed in its place.
            if entry.reads_root {
                let next = self.followers(follower).iter().rev();
                pending.extend(next.map(|next| (follower, *next, depth)));
                continue;
            }
            let through = entry.links.iter().find(|link| link.source == source);
            let text = Styled::new(entry.effect.role(), self.symbol(follower)).and(
                Role::Text,
                format!(" {}", address::short(self.address(follower))),
            );
            // Whatever a read waits for is traced as `depends_on`, though its block may have none.
            let through = through
                .map(|link| link.attribute.clone())
                .filter(|it| !it.is_empty() && it != "depends_on");
            lines.push(WhyLine {
                depth,
                text,
                entry: Some(follower),
                through,
                ..WhyLine::default()
            });
            pending.extend(
                self.followers(follower)
                    .iter()
                    .rev()
                    .map(|next| (follower, *next, depth + 1)),
            );
        }
        lines
    }
}
