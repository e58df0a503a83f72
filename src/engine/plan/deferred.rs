//! What a plan leaves for a later round, and whether the rounds are getting anywhere.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::{Change, LeftOutReason, Plan};
use crate::ChangeOutcome;
use planwalk_lang::addr::{self, ConfigResource, ResourceInstance};
use planwalk_lang::diag::Diagnostic;

/// An error lists this many deferred things, and counts the rest.
const MAX_LISTED: usize = 10;

/// The same blocks may be deferred in this many rounds of one run.
const MAX_REPEATS: usize = 3;

/// What a round defers and why, without keys. One configuration has only so many of these.
pub type DeferredBlocks = BTreeSet<(Option<ConfigResource>, DeferredReason)>;

#[derive(Clone, Debug, PartialEq)]
pub struct Deferred {
    /// An instance, a resource or a module call. A key that is not known yet is `[*]`.
    pub address: String,
    /// The part of the address that names its module. It is empty in the root module.
    pub module: String,
    pub reason: DeferredReason,
    /// The addresses of what it waits for, as far as that is known.
    pub waits_for: Vec<String>,
    /// As much of its change as is known. It is only shown, and its own address lacks unknown keys.
    pub change: Option<Arc<Change>>,
    /// If its keys are unknown, how many instances are stored. This round leaves them alone.
    pub stored_instances: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum DeferredReason {
    /// Its `count` or `for_each`, or that of a module call around it, is unknown.
    UnknownInstances,
    /// An `import` block for it has an unknown `for_each`, id or key.
    UnknownImport,
    UnknownProviderConfig,
    /// Its provider blames its arguments. Some say this of an absent prerequisite too.
    UnknownArguments,
    /// Its provider says that something which it needs does not exist yet.
    AbsentPrerequisite,
    /// Its provider defers it, and does not say why.
    Unexplained,
    /// It reads the state of a root that has a further round.
    OtherRoot,
    /// It depends on something that is deferred.
    Dependency,
    /// It is to be destroyed or replaced, and a deferred object still depends on it.
    StillNeeded,
}

impl DeferredReason {
    /// Whether it is deferred only because something else is.
    pub fn is_consequence(self) -> bool {
        matches!(self, Self::Dependency | Self::StillNeeded)
    }
}

impl Deferred {
    /// Why it is deferred, as a clause that follows its address.
    pub fn explanation(&self) -> String {
        let awaited = self.waits_for.join(", ");
        let cause = match self.reason {
            DeferredReason::Dependency => return format!("waits for {awaited}, which is deferred"),
            DeferredReason::StillNeeded => {
                return format!("stays while {awaited}, which is deferred, depends on it");
            }
            DeferredReason::UnknownInstances => "its instances are not known",
            DeferredReason::UnknownImport => "what to import is not known",
            DeferredReason::UnknownProviderConfig => "its provider's configuration is not known",
            DeferredReason::UnknownArguments => "its provider cannot plan it yet",
            DeferredReason::AbsentPrerequisite => {
                "its provider says that something it needs does not exist"
            }
            DeferredReason::Unexplained => "its provider puts it off, and gives no reason",
            DeferredReason::OtherRoot => "the root that it reads has a further round",
        };
        if awaited.is_empty() {
            return cause.to_owned();
        }
        format!("{cause}; waits for {awaited}")
    }
}

impl Plan {
    /// Whether a further round is needed after this one.
    pub fn has_deferred(&self) -> bool {
        !self.deferred.is_empty() || !self.deferred_outputs.is_empty()
    }

    /// Whether an object, stored or not, is left for a later round.
    pub fn is_deferred(&self, object: &addr::Object) -> bool {
        self.why_left_out(object) == Some(&LeftOutReason::Deferred)
    }

    /// Whether applying this round can bring its deferred part any nearer. It cannot if it changes
    /// nothing, or if it defers the same as the round before and changes only the same blocks.
    ///
    /// Keys may be new in every round. The limit on repeats makes the rounds end even so, provided
    /// that each was planned after [`PlanOptions::follow`](crate::PlanOptions::follow).
    pub fn makes_progress(&self, previous: Option<&Plan>) -> bool {
        if !self.has_deferred() {
            return true;
        }
        if previous.is_some() && self.repeats >= MAX_REPEATS {
            return false;
        }
        match previous.filter(|it| it.deferred_set() == self.deferred_set()) {
            Some(previous) => !self.changed_blocks().is_subset(&previous.changed_blocks()),
            None => self.has_changes(),
        }
    }

    /// The objects that a later plan must be told to replace, after an apply with these outcomes.
    pub fn replacements_left(&self, outcomes: &[ChangeOutcome]) -> Vec<ResourceInstance> {
        let mut left: BTreeSet<_> = self.replace.iter().collect();
        left.retain(|instance| self.prior_state.current(instance).is_some());
        for (change, outcome) in self.changes.iter().zip(outcomes) {
            // After the first half of a replacement, the state itself calls for the rest.
            let has_begun = matches!(
                outcome,
                ChangeOutcome::Done | ChangeOutcome::HalfReplaced | ChangeOutcome::Tainted
            );
            if change.address.deposed.is_none() && (has_begun || !change.action.is_replace()) {
                left.remove(&change.address.instance);
            }
        }
        left.extend(&self.replace_later);
        left.into_iter().cloned().collect()
    }

    /// The instances whose providers wait for this round to make their arguments known.
    pub(crate) fn awaited_instances(&self) -> impl Iterator<Item = ResourceInstance> {
        let deferred = self.deferred.iter();
        let waiting = deferred.filter(|it| it.reason == DeferredReason::UnknownArguments);
        waiting.filter_map(|it| Some(it.change.as_ref()?.address.instance.clone()))
    }

    pub(crate) fn deferred_blocks(&self) -> DeferredBlocks {
        let describe = |it: &Deferred| (it.change.as_deref().map(block_of), it.reason);
        self.deferred.iter().map(describe).collect()
    }

    pub(crate) fn count_repeats(&self, earlier: &[DeferredBlocks]) -> usize {
        let own = self.deferred_blocks();
        earlier.iter().filter(|it| **it == own).count()
    }

    fn changed_blocks(&self) -> BTreeSet<ConfigResource> {
        let visible = self.changes.iter().filter(|change| change.is_visible());
        visible.map(|change| block_of(change)).collect()
    }

    fn deferred_set(&self) -> BTreeSet<(&str, DeferredReason)> {
        let deferred = self.deferred.iter();
        deferred.map(|it| (&*it.address, it.reason)).collect()
    }
}

fn block_of(change: &Change) -> ConfigResource {
    change.address.instance.resource.config()
}

/// The error for a round that would get no further. Each plan comes with the name of its root,
/// which is empty if there is only one.
pub fn no_progress_error<'a>(plans: impl IntoIterator<Item = (&'a str, &'a Plan)>) -> Diagnostic {
    let mut causes = Vec::new();
    let mut consequences = Vec::new();
    for (root, plan) in plans {
        let prefix = match root {
            "" => String::new(),
            name => format!("{name}: "),
        };
        for deferred in &plan.deferred {
            let line = format!("{prefix}{}: {}", deferred.address, deferred.explanation());
            if deferred.reason.is_consequence() {
                consequences.push(line);
            } else {
                causes.push(line);
            }
        }
        let outputs = plan.deferred_outputs.iter();
        consequences.extend(outputs.map(|name| format!("{prefix}output.{name}")));
    }
    let mut detail = "Another round would get no further, and these are still deferred:".to_owned();
    let count = causes.len() + consequences.len();
    for line in causes.iter().chain(&consequences).take(MAX_LISTED) {
        detail += &format!("\n - {line}");
    }
    if count > MAX_LISTED {
        detail += &format!("\n - and {} more", count - MAX_LISTED);
    }
    Diagnostic::error("The rounds make no progress")
        .detail(detail)
        .help(
            "Check that what they wait for is in the plan, and that it does not change in every \
             run, as timestamp() does.",
        )
}
