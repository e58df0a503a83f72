//! Gathering the causes of a whole plan. Each change is compared with the baseline of its own object.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::changes::Explainer;
use super::hop_index::HopIndex;
use super::other_roots::{OtherRoots, OutputPart, changed_outputs};
use super::past::{Past, Repository};
use super::search::{Facts, Found};
use crate::plan::{Action, Cause, CauseOf, Change, Explanation, Follows, Hop, Plan};
use crate::record::{Keys, Reach};
use crate::{Context, Inspector};
use planwalk_lang::addr::{ModuleInstance, ModulePath};
use planwalk_lang::state::State;

#[derive(Default)]
pub(super) struct Gathered {
    /// To be added to those of the tracer.
    pub hops: Vec<Hop>,
    pub causes: IndexSet<Cause, FxBuildHasher>,
    pub explanations: IndexSet<Explanation, FxBuildHasher>,
    pub explained: BTreeMap<String, usize>,
}

pub(super) struct Inputs<'a> {
    pub context: &'a Context,
    pub inspector: &'a Inspector,
    pub stored: &'a State,
    pub secrets: &'a Reach<'a>,
    pub unquoted: &'a Reach<'a>,
    pub repository: &'a dyn Repository,
    pub other_roots: Option<&'a OtherRoots>,
}

enum Subject<'a> {
    Change(&'a Change),
    Output(OutputPart),
}

pub(super) fn gather(plan: &Plan, inputs: &Inputs<'_>, hops: HopIndex) -> Gathered {
    let mut gathered = Gathered::default();
    let mut by_baseline: BTreeMap<_, Vec<Subject>> = BTreeMap::new();
    let has_objects = plan.changes.iter().any(|it| !it.before.is_null());
    let record = plan.prior_state.record.as_deref();
    // In a first plan everything is new, and only what joins the roots of an estate is explained.
    let is_first =
        !has_objects && plan.left_out.is_empty() && record.is_none_or(|it| it.baselines.is_empty());
    let joins_roots = |change: &Change| {
        (inputs.other_roots).is_some_and(|it| it.contains_key(&change.address.instance))
    };
    for change in &plan.changes {
        if !needs_causes(plan, change) || (is_first && !joins_roots(change)) {
            continue;
        }
        by_baseline
            .entry(baseline_of(plan, change))
            .or_default()
            .push(Subject::Change(change));
    }
    if inputs.other_roots.is_some() {
        let baseline = record.and_then(|it| it.baselines.iter().position(|it| it.is_complete));
        for part in changed_outputs(plan) {
            let subjects = by_baseline.entry(baseline).or_default();
            subjects.push(Subject::Output(part));
        }
    }
    if by_baseline.is_empty() {
        return gathered;
    }
    let facts = Facts {
        context: inputs.context,
        inspector: inputs.inspector,
        plan,
        stored: inputs.stored,
        stored_modules: stored_modules(plan, inputs.stored),
        keys: keys(plan, inputs.context),
        secrets: inputs.secrets,
        unquoted: inputs.unquoted,
        other_roots: inputs.other_roots,
        hops,
    };
    for (position, subjects) in by_baseline {
        let baseline = position
            .zip(record)
            .map(|(at, record)| (at, &record.baselines[at]));
        let mut past = Past::new(inputs.context, inputs.repository, baseline);
        if past.is_unrecorded() && !is_first {
            past = past.with_last_commit(&facts.keys, inputs.inspector);
        }
        gathered.add(&facts, &past, &subjects);
    }
    gathered.hops = facts.hops.into_added();
    gathered
}

impl Gathered {
    fn add(&mut self, facts: &Facts<'_>, past: &Past<'_>, subjects: &[Subject]) {
        let mut explainer = Explainer::new(facts, past);
        let mut found = Vec::new();
        for subject in subjects {
            match subject {
                Subject::Change(change) => {
                    found.push((
                        change.address.instance.to_string(),
                        explainer.explain(change),
                    ));
                }
                Subject::Output(part) => {
                    // Without an entry here, its readers name the output itself as their cause.
                    let by_attribute = explainer.explain_output(part);
                    found.extend((!by_attribute.is_empty()).then(|| (part.key(), by_attribute)));
                }
            }
        }
        let causes = explainer.into_drafts().finish(facts, past);
        let mut numbers = vec![None; causes.len()];
        for (key, by_attribute) in found {
            let mut explanation = Explanation {
                is_recorded: !past.is_unrecorded(),
                ..Explanation::default()
            };
            for (attribute, findings) in by_attribute {
                for finding in findings.0 {
                    let (attribute, via) = (attribute.clone(), finding.via);
                    match finding.found {
                        Found::Cause(id) => {
                            let number = || self.causes.insert_full(causes[id].clone()).0;
                            let cause = *numbers[id].get_or_insert_with(number);
                            let used = CauseOf {
                                attribute,
                                cause,
                                via,
                            };
                            // Parts of a secret that differ all become one cause.
                            if explanation.causes.last() != Some(&used) {
                                explanation.causes.push(used);
                            }
                        }
                        Found::Change(source, read) => explanation.follows.push(Follows {
                            attribute,
                            address: source.to_string(),
                            read: read.map(|name| name.to_string()),
                            via,
                        }),
                    }
                }
            }
            let (position, _) = self.explanations.insert_full(explanation);
            self.explained.insert(key, position);
        }
    }
}

fn needs_causes(plan: &Plan, change: &Change) -> bool {
    match change.action {
        _ if change.address.deposed.is_some() => false,
        Action::NoOp | Action::Forget => false,
        // One that was deleted outside needs no other cause.
        Action::Create => plan.drift_of(&change.address).is_none(),
        _ => true,
    }
}

fn baseline_of(plan: &Plan, change: &Change) -> Option<usize> {
    let record = plan.prior_state.record.as_ref()?;
    let instance = &change.address.instance;
    match (change.action, plan.prior_state.current(instance)) {
        (Action::Create | Action::Read, _) | (_, None) => {
            record.baseline_of_block(&instance.resource)
        }
        (_, Some(object)) => record.baseline_of_object(instance, object),
    }
}

fn stored_modules(plan: &Plan, stored: &State) -> FxHashSet<ModuleInstance> {
    let mut modules = FxHashSet::default();
    let kept = plan.changes.iter().filter(|it| !it.before.is_null());
    let kept = kept.map(|change| &change.address.instance.resource);
    for resource in stored.resources.keys().chain(kept) {
        let mut module = Some(resource.module.clone());
        while let Some(current) = module.filter(|it| modules.insert(it.clone())) {
            module = current.parent();
        }
    }
    modules
}

/// The keys, with each block and call that has moved within its module under its earlier name.
fn keys(plan: &Plan, context: &Context) -> Keys {
    let record = plan.prior_state.record.as_ref();
    let mut keys = Keys::new(
        record.map(|it| it.salt).unwrap_or_default(),
        &context.config,
    );
    for change in &plan.changes {
        let Some(previous) = &change.previous_address else {
            continue;
        };
        let (then, now) = (
            previous.resource.config(),
            change.address.instance.resource.config(),
        );
        if then.module.names().len() != now.module.names().len() {
            continue;
        }
        let mut caller = ModulePath::root();
        for (earlier, name) in then.module.names().iter().zip(now.module.names()) {
            if earlier != name {
                keys.rename(
                    &caller,
                    format!("module.{name}"),
                    &format!("module.{earlier}"),
                );
            }
            caller = caller.child(name.clone());
        }
        if then.local != now.local {
            keys.rename(&now.module, now.local.to_string(), &then.local.to_string());
        }
    }
    keys
}
