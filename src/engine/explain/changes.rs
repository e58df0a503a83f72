//! Finding the causes of each change against one baseline.

use std::collections::BTreeSet;

use super::effects::{Effects, Subject};
use super::existence;
use super::other_roots::OutputPart;
use super::past::Past;
use super::search::{
    Draft, DraftId, Drafts, Facts, Findings, Focus, Found, Search, Step, changed_parts,
};
use super::sources::argument_names;
use crate::plan::{Action, CauseKind, Change, Reason};
use crate::record::{self, Keys, provider_version};
use planwalk_lang::addr::{ModuleInstance, Name, Reference, ResourceInstance};
use planwalk_lang::value::Value;

/// The findings of one change, by attribute. The name is empty for the change as a whole.
pub(super) type ByAttribute = Vec<(String, Findings)>;

pub(super) struct Explainer<'a> {
    facts: &'a Facts<'a>,
    past: &'a Past<'a>,
    search: Search<'a>,
    effects: Effects<'a>,
}

impl<'a> Explainer<'a> {
    pub(super) fn new(facts: &'a Facts<'a>, past: &'a Past<'a>) -> Self {
        Self {
            facts,
            past,
            search: Search::new(facts, past),
            effects: Effects::new(facts, past),
        }
    }

    pub(super) fn into_drafts(self) -> Drafts {
        self.search.drafts
    }

    pub(super) fn explain(&mut self, change: &Change) -> ByAttribute {
        let found = match change.action {
            Action::Create | Action::Delete => vec![(String::new(), self.existence(change))],
            Action::Read => self.deferred_read(change),
            _ => self.attributes(change),
        };
        self.best_of(found)
    }

    pub(super) fn explain_output(&mut self, part: &OutputPart) -> ByAttribute {
        let mut findings = Findings::default();
        let mut focus = Focus::whole();
        focus.steps.extend(part.element.clone().map(Step::At));
        let output = Reference::Output(part.name.clone());
        (self.search).reference(&ModuleInstance::root(), output, &focus, &mut findings);
        if part.is_new {
            // Nothing can differ behind it, but it may wait for objects.
            findings
                .0
                .retain(|it| matches!(it.found, Found::Change(..)));
        }
        self.hide_if(part.is_sensitive, &findings);
        self.best_of(vec![(String::new(), findings)])
    }

    fn best_of(&self, mut found: ByAttribute) -> ByAttribute {
        // What is only read, or may have had no effect, is not mixed with known causes.
        let drafts = &self.search.drafts;
        let rank = |found: &Found| match drafts.of(found) {
            Some(draft) if draft.kind == CauseKind::Read => 2,
            Some(draft) => u8::from(draft.is_last_resort),
            None => 0,
        };
        for (_, findings) in &mut found {
            let best = findings.0.iter().map(|it| rank(&it.found)).min();
            findings.0.retain(|it| Some(rank(&it.found)) == best);
        }
        found.retain(|(_, findings)| !findings.is_empty());
        found
    }

    fn existence(&mut self, change: &Change) -> Findings {
        let mut findings = existence::find(&mut self.search, self.facts, self.past, change);
        self.drop_idle_variables(&mut findings, Subject::Existence(&change.address.instance));
        findings
    }

    /// A data source that waits for the apply has no earlier arguments to narrow the search by.
    fn deferred_read(&mut self, change: &Change) -> ByAttribute {
        let instance = &change.address.instance;
        let mut found = Vec::new();
        for name in self.arguments(instance) {
            let mut findings = Findings::default();
            let focus = Focus::whole().within(Step::At(name.into()));
            self.search.arguments(instance, &focus, &mut findings);
            self.hide_if(
                change.after.get(name).is_some_and(Value::has_marks_deep),
                &findings,
            );
            found.push((name.to_owned(), findings));
        }
        let mut findings = Findings::default();
        (self.search).planned_outputs(instance, &change.after, &Focus::whole(), &mut findings);
        findings
            .0
            .retain(|it| matches!(it.found, Found::Change(..)));
        found.push(("outputs".to_owned(), findings));
        found
    }

    fn arguments(&self, instance: &ResourceInstance) -> BTreeSet<&'a str> {
        let block = self
            .facts
            .context
            .config
            .resource(&instance.resource.config());
        block
            .into_iter()
            .flat_map(|it| argument_names(&it.body))
            .collect()
    }

    fn attributes(&mut self, change: &Change) -> ByAttribute {
        let instance = &change.address.instance;
        let arguments = self.arguments(instance);
        let drift = self.facts.plan.drift_of(&change.address);
        let mut found = Vec::new();
        let mut changed = Vec::new();
        for (name, after) in change.after.entries().into_iter().flatten() {
            let Some(before) = change.before.get(name) else {
                continue;
            };
            let (mut parts, is_secret) = changed_parts(before, after);
            // Where the plan only puts back what was last applied, the cause is outside.
            if let Some(applied) = drift.and_then(|drift| drift.before.get(name)) {
                parts.retain(|part| part.differs(applied, after));
            }
            if parts.is_empty() {
                continue;
            }
            let is_secret = is_secret || change.before.is_marked() || change.after.is_marked();
            let findings = self.attribute(change, name, &parts, is_secret);
            changed.push((name, after, is_secret));
            found.push((name.to_string(), findings));
        }
        let is_unexplained = |found: &ByAttribute| found.iter().all(|(_, it)| it.is_empty());
        let is_asked_for = matches!(
            change.reason,
            Some(Reason::Tainted | Reason::Requested | Reason::Triggered)
        );
        if !is_unexplained(&found) || is_asked_for {
            self.add_provider_defaults(change, &arguments, &mut found);
            return found;
        }
        // A provider may arrange an attribute otherwise than the configuration has it.
        for ((name, _, is_secret), (_, findings)) in changed.iter().zip(&mut found) {
            *findings = self.attribute(change, name, &[Focus::whole()], *is_secret);
        }
        let only_drifts = drift.is_some() && changed.iter().all(|(_, after, _)| after.is_unknown());
        if is_unexplained(&found) && !only_drifts {
            found.push((String::new(), self.last_resort(change)));
        }
        found
    }

    fn attribute(
        &mut self,
        change: &Change,
        name: &str,
        parts: &[Focus],
        is_secret: bool,
    ) -> Findings {
        let instance = &change.address.instance;
        let mut findings = Findings::default();
        let in_object: Vec<_> = parts
            .iter()
            .map(|it| it.within(Step::At(name.into())))
            .collect();
        let is_known = change.after.get(name).is_some_and(Value::is_known);
        for (part, in_object) in parts.iter().zip(&in_object) {
            self.search.arguments(instance, in_object, &mut findings);
            if is_known {
                self.search
                    .inherited(&change.provider, name, part, &mut findings);
            }
        }
        // An argument that is null leaves its attribute to the provider, whatever it reads.
        if !is_known && self.facts.plan.causes.is_unset(&instance.resource, name) {
            return Findings::default();
        }
        self.drop_idle_variables(&mut findings, Subject::Arguments(change, &in_object));
        self.hide_if(is_secret, &findings);
        if self.undoes_stored_drift(change, name) {
            let words = "Changed outside, as an earlier refresh found";
            self.search
                .report(Draft::new(CauseKind::Drift, "", words), &mut findings);
        }
        findings
    }

    /// Whether an attribute changes where a refresh has stored a change that was made outside.
    fn undoes_stored_drift(&self, change: &Change, name: &str) -> bool {
        let plan = self.facts.plan;
        let (Some(record), Some(before), Some(after)) = (
            &plan.prior_state.record,
            change.before.get(name),
            change.after.get(name),
        ) else {
            return false;
        };
        // What this plan's own refresh has found is in its drift.
        let applied = plan
            .drift_of(&change.address)
            .and_then(|it| it.before.get(name));
        if applied.is_some_and(|applied| record::is_different(applied, before)) {
            return false;
        }
        let attribute = Name::from(name);
        let parts = record::changed_parts(before, after);
        parts
            .iter()
            .filter(|part| part.after.is_wholly_known())
            .any(|part| {
                (0..=part.path.len()).any(|end| {
                    let path = [&attribute].into_iter().chain(&part.path[..end]);
                    self.past.inputs().has(Keys::drifted(
                        record.salt,
                        &change.address.instance,
                        path,
                    ))
                })
            })
    }

    /// A lone difference must be the cause, so only several are checked.
    fn drop_idle_variables(&mut self, findings: &mut Findings, subject: Subject<'_>) {
        if findings.0.len() < 2 {
            return;
        }
        let mut kept = findings.0.clone();
        kept.retain(|finding| {
            let variable = self
                .search
                .drafts
                .of(&finding.found)
                .and_then(|it| it.variable.as_ref());
            let variable = variable.filter(|_| !finding.is_through_provider);
            !variable.is_some_and(|variable| self.effects.has_none(variable, subject))
        });
        // Of two conditions that both came true, neither is needed alone, yet they are the cause.
        if !kept.is_empty() {
            findings.0 = kept;
        }
    }

    fn hide_if(&mut self, is_secret: bool, findings: &Findings) {
        for id in findings.0.iter().filter_map(|it| draft_id(&it.found)) {
            self.search.drafts.all[id].is_secret |= is_secret;
        }
    }

    /// A new version of the provider is named beside other causes for an attribute that nothing
    /// sets, and whose new value is no copy of an argument's.
    fn add_provider_defaults(
        &mut self,
        change: &Change,
        arguments: &BTreeSet<&str>,
        found: &mut ByAttribute,
    ) {
        let Some(upgrade) = self.provider_change(change) else {
            return;
        };
        let edited: Vec<_> = found
            .iter()
            .filter(|(_, it)| !it.is_empty())
            .map(|(name, _)| name.clone())
            .collect();
        for (name, findings) in found {
            let is_known = change.after.get(name).is_some_and(Value::is_wholly_known);
            let is_scalar = change
                .after
                .get(name)
                .is_some_and(|it| it.count().is_none());
            let is_copy = edited
                .iter()
                .any(|other| change.after.get(other) == change.after.get(name));
            let is_new = change.action == Action::Update && is_known && is_scalar && !is_copy;
            if findings.is_empty() && is_new && !arguments.contains(name.as_str()) {
                self.search.report(upgrade.clone(), findings);
            }
        }
    }

    fn provider_change(&self, change: &Change) -> Option<Draft> {
        let provider = &change.provider.provider;
        let then = self.past.baseline()?.providers.get(&provider.short())?;
        let now = provider_version(self.facts.context, provider).filter(|now| now != then)?;
        let subject = format!("provider {}", provider.type_name);
        Some(Draft::new(
            CauseKind::Provider,
            subject,
            format!("{then} → {now}"),
        ))
    }

    /// What can be said of a change behind which nothing differs.
    fn last_resort(&mut self, change: &Change) -> Findings {
        let resource = &change.address.instance.resource;
        let mut findings = Findings::default();
        if change.import.is_some() {
            return findings;
        }
        self.search
            .ignore_changes(&resource.module, &resource.local, &mut findings);
        if !findings.is_empty() {
            return findings;
        }
        let draft = if change.before.unmark_deep().0 == change.after.unmark_deep().0 {
            Draft::new(CauseKind::Unchanged, "", "Only what is sensitive changes")
        } else if let Some(previous) = &change.previous_address {
            // The record has its arguments under a key or a module that it no longer has.
            let block = self.facts.context.config.resource(&resource.config());
            let words = format!("has other arguments than {previous} had");
            let subject = change.address.instance.to_string();
            Draft::new(CauseKind::Edit, subject, words).maybe_at(block.map(|it| it.span))
        } else if self.past.is_unrecorded() {
            return findings;
        } else {
            let upgrade = self.provider_change(change);
            let upgrade = upgrade.or_else(|| self.search.module_change(&resource.module.path()));
            upgrade.unwrap_or_else(|| {
                Draft::new(
                    CauseKind::Unchanged,
                    "",
                    "No cause found in the apply record",
                )
            })
        };
        self.search.report(draft, &mut findings);
        findings
    }
}

fn draft_id(found: &Found) -> Option<DraftId> {
    match found {
        Found::Cause(id) => Some(*id),
        Found::Change(..) => None,
    }
}
