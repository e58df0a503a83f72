//! What a plan leaves for a later round, and whether the rounds are getting anywhere.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::{Action, Change, LeftOutReason, Plan};
use planwalk_lang::addr;
use planwalk_lang::diag::Diagnostic;

/// An error lists this many deferred things, and counts the rest.
const MAX_LISTED: usize = 10;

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
    /// nothing, or if it only repeats the changes of the round before and defers the same.
    pub fn makes_progress(&self, previous: Option<&Plan>) -> bool {
        if !self.has_deferred() {
            return true;
        }
        let Some(previous) = previous.filter(|it| it.deferred_set() == self.deferred_set()) else {
            return self.has_changes();
        };
        let is_repeated = |change: &Change| {
            let earlier = previous.change(&change.address);
            earlier.is_some_and(|earlier| earlier.action != Action::NoOp)
        };
        (self.changes.iter()).any(|change| change.is_visible() && !is_repeated(change))
    }

    fn deferred_set(&self) -> BTreeSet<(&str, DeferredReason)> {
        let deferred = self.deferred.iter();
        deferred.map(|it| (&*it.address, it.reason)).collect()
    }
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
