//! The order in which the selected roots are worked on, and what one root's end means for the next.

use std::collections::BTreeSet;

use planwalk_engine::plan::Mode;
use planwalk_lang::diag::Diagnostic;
use planwalk_ui::estate::Standing;

use crate::cli::estate::{Estate, RootId};

pub(super) struct Order {
    pub roots: Vec<RootId>,
    /// For each of `roots`, the indices of those that come directly before it.
    pub needs: Vec<Vec<usize>>,
}

impl Order {
    /// A root that is not selected still keeps those on either side of it in order.
    pub(super) fn of(estate: &Estate, mode: Mode) -> Result<Self, Diagnostic> {
        let mut all = estate.order()?;
        let mut before = vec![Vec::new(); estate.roots.len()];
        for link in &estate.links {
            if mode == Mode::Destroy {
                before[link.upstream].push(link.downstream);
            } else {
                before[link.downstream].push(link.upstream);
            }
        }
        if mode == Mode::Destroy {
            all.reverse();
        }
        let mut order = Self {
            roots: Vec::new(),
            needs: Vec::new(),
        };
        // By root, what those after it must wait for: itself, or else what it would wait for.
        let mut awaited = vec![BTreeSet::new(); estate.roots.len()];
        for root in all {
            let earlier = before[root].iter().flat_map(|other| &awaited[*other]);
            let needs: BTreeSet<usize> = earlier.copied().collect();
            if estate.roots[root].is_selected {
                awaited[root].insert(order.roots.len());
                order.roots.push(root);
                order.needs.push(needs.into_iter().collect());
            } else {
                awaited[root] = needs;
            }
        }
        Ok(order)
    }
}

/// Where a root stands if the named roots before it keep it from starting.
pub(super) fn held_up_by<'a>(needs: impl Iterator<Item = (&'a str, Standing)>) -> Option<Standing> {
    let mut held_up = None;
    for (name, standing) in needs {
        match standing {
            Standing::Planned | Standing::Applied => {}
            Standing::Failed | Standing::Locked => {
                let by = name.to_owned();
                return Some(Standing::Blocked { by });
            }
            Standing::Blocked { .. } => return Some(standing),
            Standing::Postponed => held_up = held_up.or(Some(standing)),
            Standing::Stopped | Standing::Waiting | Standing::Planning | Standing::Applying => {
                held_up = Some(Standing::Stopped);
            }
        }
    }
    held_up
}
