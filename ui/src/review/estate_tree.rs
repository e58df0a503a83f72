//! Putting the roots of an estate at the top of a tree of changes.

use super::outline::{Builder, Kind, Outline, deferred_heading};
use super::{Review, Styled};
use crate::estate::Standing;
use crate::role::Role;

/// Each root gets its own copy of every heading that it has a change under. In `whole`, no change
/// or fold may have a change of another root below it.
pub(super) fn by_root(review: &Review, whole: &Outline) -> Outline {
    let roots = review.estate_roots();
    let mut changes = vec![Vec::new(); roots.len()];
    for (at, node) in whole.nodes.iter().enumerate() {
        let entry = match node.kind {
            Kind::Fold { .. } => whole.entry(at + 1),
            _ => whole.entry(at),
        };
        if let Some(root) = entry.and_then(|id| review.estate_root_of(id)) {
            changes[root].push(at);
        }
    }
    let mut deferred = vec![Vec::new(); roots.len()];
    for (at, group) in review.deferred().iter().enumerate() {
        if let Some(root) = review.find_estate_root(&group.name) {
            deferred[root].push(at);
        }
    }
    // Roots without a plan come first, and those with nothing to do last.
    let mut order: Vec<_> = (0..roots.len()).collect();
    order.sort_by_key(|root| {
        let standing = &roots[*root].standing;
        let is_planned = *standing == Standing::Planned;
        let is_idle = is_planned && review.root_is_idle(*root);
        (!standing.is_own_trouble(), is_planned, is_idle)
    });

    let mut tree = Builder::new(review);
    // For each node of `whole`, its last copy and the root that has it.
    let mut copies: Vec<Option<(usize, usize)>> = vec![None; whole.nodes.len()];
    for root in order {
        let heading = tree.add_estate_root(root, label(review, root));
        for &change in &changes[root] {
            let mut parent = heading;
            let mut lacking = Vec::new();
            for at in std::iter::successors(Some(change), |at| whole.nodes[*at].parent) {
                if let Some((copy, _)) = copies[at].filter(|(_, owner)| *owner == root) {
                    parent = copy;
                    break;
                }
                lacking.push(at);
            }
            for at in lacking.into_iter().rev() {
                parent = tree.add_copy(parent, &whole.nodes[at]);
                copies[at] = Some((parent, root));
            }
        }
        if review.changed_outputs_in(Some(root)).next().is_some() {
            tree.add_before_secondary(heading, Kind::Outputs);
        }
        if !deferred[root].is_empty() {
            let list = tree.add_before_secondary(heading, Kind::Group(deferred_heading(), None));
            for at in &deferred[root] {
                tree.add(Some(list), Kind::Deferred(*at));
            }
        }
    }
    tree.finish()
}

fn label(review: &Review, root: usize) -> Styled {
    let own = &review.estate_roots()[root];
    let role = match &own.standing {
        Standing::Planned if !review.root_is_idle(root) => Role::Accent,
        Standing::Planned => Role::Dim,
        standing => standing.role(),
    };
    Styled::new(role, &own.name.full)
}
