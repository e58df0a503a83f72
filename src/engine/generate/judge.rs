//! Asking a provider how well some arguments describe an object.

use crate::Control;
use crate::evaluation::BoundProvider;
use crate::proposal::{Proposal, Proposer, Replace, Verdict};
use crate::provider::{Object, Subject};
use planwalk_lang::addr::{Name, ResourceInstance};
use planwalk_lang::config::Resource;
use planwalk_lang::diag::{Diagnostics, Reported};
use planwalk_lang::value::Value;

/// The best comes first. Each has a count of what is wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Fit {
    Exact,
    Updated(usize),
    Replaced(usize),
    Unplannable(usize),
    Invalid(usize),
}

impl Fit {
    pub(super) fn is_accepted(self) -> bool {
        !matches!(self, Self::Unplannable(_) | Self::Invalid(_))
    }
}

pub(crate) trait Judge {
    /// What planning the real object against these arguments gives.
    fn fit(&self, arguments: &Value) -> Fit;

    /// The object that these arguments would create, if that can be planned.
    fn created(&self, arguments: &Value) -> Option<Value>;
}

pub(crate) struct ProviderJudge<'a> {
    pub bound_provider: &'a BoundProvider,
    /// A block without a `lifecycle`.
    pub resource: &'a Resource,
    pub address: &'a ResourceInstance,
    pub current: &'a Object,
    pub control: &'a Control,
}

impl ProviderJudge<'_> {
    fn propose(
        &self,
        prior: &Object,
        config: &Value,
        diagnostics: &mut Diagnostics,
    ) -> Result<Proposal, Reported> {
        let proposer = Proposer {
            bound_provider: self.bound_provider,
            resource: self.resource,
            address: self.address,
            config,
        };
        proposer.propose(prior, Replace::IfRequired, diagnostics)
    }
}

impl Judge for ProviderJudge<'_> {
    fn fit(&self, arguments: &Value) -> Fit {
        if self.control.is_stopping() {
            return Fit::Invalid(usize::MAX);
        }
        let errors = |all: &Diagnostics| all.iter().filter(|it| it.is_error()).count();
        let mut diagnostics = Diagnostics::new();
        let subject = Subject::new(self.address.type_name(), self.address);
        let provider = &self.bound_provider.provider;
        if (provider.validate_resource(subject, arguments, &mut diagnostics)).is_err() {
            return Fit::Invalid(errors(&diagnostics));
        }
        let Ok(proposal) = self.propose(self.current, arguments, &mut diagnostics) else {
            return Fit::Unplannable(errors(&diagnostics));
        };
        match proposal.verdict {
            Verdict::Keep | Verdict::SensitivityOnly => Fit::Exact,
            Verdict::Update => Fit::Updated(count_differences(
                &self.current.value.unmark_deep().0,
                &proposal.object.value.unmark_deep().0,
            )),
            Verdict::Replace | Verdict::Create => Fit::Replaced(proposal.replace_paths.len()),
        }
    }

    fn created(&self, arguments: &Value) -> Option<Value> {
        if self.control.is_stopping() {
            return None;
        }
        let nothing = Object::plain(self.bound_provider.block().null_value());
        let proposal = self.propose(&nothing, arguments, &mut Diagnostics::new());
        Some(proposal.ok()?.object.value)
    }
}

fn count_differences(before: &Value, after: &Value) -> usize {
    if before == after {
        return 0;
    }
    if before.count().is_some() && before.count() == after.count() {
        let pairs = before.children().zip(after.children());
        let counts = pairs.map(|(before, after)| count_differences(before, after));
        return counts.sum::<usize>().max(1);
    }
    // Setting a block or a collection must never look worse than leaving all of it out.
    let mut parts = 0;
    before.walk(&mut |_, _| {
        parts += 1;
        true
    });
    parts
}

/// The attributes and blocks that a plan gives another value, leaving out those that only follow.
pub(crate) fn differing_attributes(before: &Value, after: &Value) -> Vec<Name> {
    let (before, after) = (before.unmark_deep().0, after.unmark_deep().0);
    let mut names = Vec::new();
    for (name, value) in after.entries().into_iter().flatten() {
        if value.is_known() && before.get(name) != Some(value) {
            names.push(name.clone());
        }
    }
    names
}
