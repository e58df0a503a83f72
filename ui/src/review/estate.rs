//! What a review of many roots knows besides their changes.

use rustc_hash::FxHashMap;

use super::{Counts, EntryId, Review, Styled};
use crate::address;
use crate::document::Action;
use crate::effect::Effect;
use crate::estate::{EstateRoot, Standing, StillUsed};
use crate::role::Role;
use crate::text::plural;

#[derive(Clone)]
pub(super) struct Estate {
    pub roots: Vec<EstateRoot>,
    pub still_used: Vec<StillUsed>,
    pub is_foreign: bool,
    by_name: FxHashMap<String, usize>,
    /// For each root, what its plan comes to.
    totals: Vec<Totals>,
    /// For each entry, its root.
    root_of: Vec<Option<usize>>,
}

#[derive(Clone, Copy, Default)]
struct Totals {
    counts: Counts,
    outputs: usize,
    deferred: usize,
}

impl Estate {
    pub(super) fn new(
        roots: Vec<EstateRoot>,
        still_used: Vec<StillUsed>,
        is_foreign: bool,
    ) -> Self {
        let names = roots.iter().map(|root| root.name.full.clone());
        Self {
            by_name: names.zip(0..).collect(),
            roots,
            still_used,
            is_foreign,
            totals: Vec::new(),
            root_of: Vec::new(),
        }
    }

    fn find(&self, address: &str) -> Option<usize> {
        self.by_name.get(&*address::root_name(address)?).copied()
    }
}

/// Gives each entry its root, and each root its totals.
pub(super) fn add_up(review: &mut Review) {
    let Some(mut estate) = review.estate.take() else {
        return;
    };
    estate.totals = vec![Totals::default(); estate.roots.len()];
    let roots = review.ids().map(|id| estate.find(review.address(id)));
    estate.root_of = roots.collect();
    for (entry, root) in review.entries.iter().zip(&estate.root_of) {
        if let Some(root) = root
            && !entry.reads_root
        {
            estate.totals[*root].counts += Counts::of_plan(std::slice::from_ref(entry));
        }
    }
    for name in review.changed_outputs() {
        if let Some(root) = estate.find(name) {
            estate.totals[root].outputs += 1;
        }
    }
    for deferral in &review.extension.deferred {
        if let Some(root) = estate.find(&deferral.address) {
            estate.totals[root].deferred += 1;
        }
    }
    review.estate = Some(estate);
}

impl Review {
    pub fn is_estate(&self) -> bool {
        self.estate.is_some()
    }

    /// In the order of the apply. The plan of one root has none.
    pub(crate) fn estate_roots(&self) -> &[EstateRoot] {
        self.estate.as_ref().map_or(&[], |estate| &estate.roots)
    }

    pub(crate) fn estate_root_of(&self, id: EntryId) -> Option<usize> {
        self.estate.as_ref()?.root_of[id]
    }

    /// The root that an address starts with.
    pub(super) fn find_estate_root(&self, address: &str) -> Option<usize> {
        self.estate.as_ref()?.find(address)
    }

    pub(crate) fn estate_root_at(&self, address: &str) -> Option<&EstateRoot> {
        Some(&self.estate_roots()[self.find_estate_root(address)?])
    }

    pub(crate) fn unplanned_roots(&self) -> impl Iterator<Item = &EstateRoot> {
        let roots = self.estate_roots().iter();
        roots.filter(|root| root.standing != Standing::Planned)
    }

    pub(crate) fn has_unplanned_roots(&self) -> bool {
        self.unplanned_roots().next().is_some()
    }

    /// The line that keeps a plan which lacks some roots from passing for a whole one.
    pub(crate) fn incomplete_line(&self) -> Option<String> {
        let all = plural(self.estate_roots().len(), "root");
        match self.unplanned_roots().count() {
            0 => None,
            1 => Some(format!("INCOMPLETE: 1 of {all} has no plan.")),
            count => Some(format!("INCOMPLETE: {count} of {all} have no plan.")),
        }
    }

    fn totals(&self, root: usize) -> Totals {
        (self.estate.as_ref()).map_or_else(Totals::default, |estate| estate.totals[root])
    }

    pub(crate) fn root_counts(&self, root: usize) -> Counts {
        self.totals(root).counts
    }

    pub(crate) fn root_has_changes(&self, root: usize) -> bool {
        let Totals {
            counts, outputs, ..
        } = self.totals(root);
        counts.planned() > 0
            || outputs > 0
            || (self.is_refresh_only() && counts.of(Effect::Drift) > 0)
    }

    /// Whether a root has nothing to do, in this round or in a later one.
    pub(crate) fn root_is_idle(&self, root: usize) -> bool {
        !self.root_has_changes(root) && self.totals(root).deferred == 0
    }

    /// What a root's plan comes to, or why it has none. `spell` puts its counts into words.
    pub(crate) fn root_summary(&self, root: usize, spell: fn(&Counts) -> Styled) -> Styled {
        let own = &self.estate_roots()[root];
        if own.standing != Standing::Planned {
            let label = own.standing.label_since(own.failed_in_round);
            return Styled::new(own.standing.role(), label);
        }
        let Totals {
            counts,
            outputs,
            deferred,
        } = self.totals(root);
        let mut summary = if counts.planned() > 0 {
            spell(&counts)
        } else if outputs > 0 {
            Styled::new(Role::Update, format!("only {}", plural(outputs, "output")))
        } else if self.root_has_changes(root) {
            let drifted = counts.of(Effect::Drift);
            Styled::new(Role::Drift, format!("{drifted} refreshed"))
        } else if deferred > 0 {
            Styled::new(Role::Dim, "nothing yet")
        } else if own.is_partial {
            Styled::new(Role::Dim, "nothing planned")
        } else {
            Styled::new(Role::Dim, "no changes")
        };
        if deferred > 0 {
            summary.push(Role::Warning, format!(", {deferred} deferred"));
        }
        summary.and(Role::Warning, if own.is_partial { ", PARTIAL" } else { "" })
    }

    /// The outputs that change in one root, or with `None` all that do. Each comes with its key.
    pub(crate) fn changed_outputs_in(
        &self,
        root: Option<usize>,
    ) -> impl Iterator<Item = (&str, &crate::document::Change)> {
        let prefix = root.map_or(String::new(), |root| {
            address::in_root(&self.estate_roots()[root].name.full, "")
        });
        let outputs = self.plan.output_changes.range(prefix.clone()..);
        outputs
            .map_while(move |(name, change)| Some((name.strip_prefix(&prefix)?, change)))
            .filter(|(_, change)| change.action != Action::NoOp)
    }
}
