//! Following a resource's arguments, and the objects that other expressions read.

use super::drafts::Draft;
use super::inputs::{differences, shown_path};
use super::{Findings, Focus, Found, Place, Search, Step};
use crate::objects;
use crate::plan::{Action, CauseKind, Change};
use crate::record::{Declaration, ValueDigests, inherited_arguments, record_value};
use planwalk_lang::addr::{Mode, Name, ProviderConfig, Reference, Resource, ResourceInstance};
use planwalk_lang::state::record::Digests;
use planwalk_lang::value::Value;

/// A value that reads a whole resource follows no more of its instances than this.
const MAX_FOLLOWED: usize = 3;

impl Search<'_> {
    /// Why a part of an instance's configuration differs. The first step of `focus` names the argument.
    pub(crate) fn arguments(
        &mut self,
        instance: &ResourceInstance,
        focus: &Focus,
        out: &mut Findings,
    ) {
        let resource = &instance.resource;
        let Some(block) = self.facts.context.config.resource(&resource.config()) else {
            return;
        };
        let place = Place::new(
            &resource.module,
            Declaration::Resource(resource.local.clone()),
        );
        let place = self.enter_declaration(focus, place.for_instance(&instance.key), out);
        self.body(&block.body, focus, &place, out);
    }

    /// Why the provider gives a part of an attribute another default.
    pub(crate) fn inherited(
        &mut self,
        provider: &ProviderConfig,
        attribute: &str,
        focus: &Focus,
        out: &mut Findings,
    ) {
        let Some(Some(block)) = self.facts.context.config.provider_configs.get(provider) else {
            return;
        };
        for name in inherited_arguments(attribute) {
            let mut focus = focus.clone();
            if block.body.attribute(&name).is_none_or(|it| it.from_json) {
                // As in `default_tags { tags = … }`, the block holds the map under a name of its own.
                focus = focus.within(Step::Any).within(Step::Any);
            }
            if block.body.attribute(&name).is_some_and(|it| it.from_json) {
                focus = Focus::whole();
            }
            let focus = focus.within(Step::At(name.into()));
            let declaration = Declaration::Provider(block.addr.clone());
            let place = Place::new(&provider.module.unkeyed(), declaration);
            let place = self.enter_declaration(&focus, place, out);
            let mut findings = Findings::default();
            self.body(&block.body, &focus, &place, &mut findings);
            out.extend(findings.through_provider());
        }
    }

    pub(super) fn resource(&mut self, resource: &Resource, focus: &Focus, out: &mut Findings) {
        let facts = self.facts;
        let subject = Reference::Resource(resource.local.clone());
        let declaration = Declaration::ResourceRepetition(resource.local.clone());
        let (key, focus) = self.pick_instances(&resource.module, &subject, declaration, focus, out);
        if focus.is_only_presence() || resource.local.mode == Mode::Ephemeral {
            return;
        }
        let instances = match key {
            Some(key) => {
                let value = facts.inspector.instance(&resource.instance(key.clone()));
                value.map(|value| (key, value)).into_iter().collect()
            }
            None => facts.inspector.instances(resource),
        };
        let mut followed = 0;
        for (key, value) in instances {
            let instance = resource.instance(key);
            if self.planned_outputs(&instance, &value, &focus, out) {
                continue;
            }
            match facts.plan.change(&instance.current()) {
                Some(change) if self.is_made_again_otherwise(change, &focus) => {
                    let mut findings = Findings::default();
                    self.arguments(&instance, &focus, &mut findings);
                    out.extend(findings.through_provider());
                }
                Some(change) if self.is_changing(change, &focus) => {
                    followed += 1;
                    let attribute = match focus.split().0 {
                        Step::At(name) => Some(name),
                        Step::Any => None,
                    };
                    if followed <= MAX_FOLLOWED {
                        out.add_found(Found::Change(instance, attribute));
                    }
                }
                _ if resource.local.mode == Mode::Data => self.data(&instance, &value, &focus, out),
                _ => self.unchanged(&instance, &value, &focus, out),
            }
        }
    }

    fn is_changing(&self, change: &Change, focus: &Focus) -> bool {
        // Its readers were given what was last applied, whatever has happened to it since.
        let drift = self.facts.plan.drift_of(&change.address);
        match (change.action, drift) {
            (Action::NoOp | Action::Delete | Action::Forget, _) => false,
            (Action::Create, None) | (Action::Read, _) => true,
            (_, Some(drift)) => {
                focus.differs(&drift.before, &change.after)
                    && focus.differs(&change.before, &change.after)
            }
            (_, None) => focus.differs(&change.before, &change.after),
        }
    }

    /// Whether an object that was deleted outside comes back with another known value. The deletion
    /// is then not why the value differs.
    fn is_made_again_otherwise(&self, change: &Change, focus: &Focus) -> bool {
        let drift = self.facts.plan.drift_of(&change.address);
        change.action == Action::Create
            && !focus.differs(&change.after, &change.after)
            && drift.is_some_and(|drift| focus.differs(&drift.before, &change.after))
    }

    /// An object that this plan leaves as it is may still differ from what its reader was given.
    fn unchanged(
        &mut self,
        instance: &ResourceInstance,
        value: &Value,
        focus: &Focus,
        out: &mut Findings,
    ) {
        let subject = match focus.split().0 {
            Step::At(name) => format!("{instance}.{name}"),
            Step::Any => instance.to_string(),
        };
        if let Some(drift) = self.facts.plan.drift_of(&instance.current())
            && focus.differs(&drift.before, value)
        {
            self.report(
                Draft::new(CauseKind::Drift, &subject, "is not as the state had it"),
                out,
            );
        }
        if !self.past.is_older_than(self.facts.plan, instance) {
            return;
        }
        let mut findings = Findings::default();
        self.arguments(instance, focus, &mut findings);
        // What that object is waiting for in turn has not reached it, or it would be changing.
        findings.0.retain(|it| matches!(it.found, Found::Cause(_)));
        if findings.is_empty() {
            let mut draft = Draft::new(
                CauseKind::Unfinished,
                subject,
                "was applied without what reads it",
            );
            draft.is_last_resort = true;
            self.report(draft, &mut findings);
        }
        out.extend(findings.through_provider());
    }

    /// A data source that was read while planning.
    pub(super) fn data(
        &mut self,
        instance: &ResourceInstance,
        value: &Value,
        focus: &Focus,
        out: &mut Findings,
    ) {
        let (step, rest) = focus.split();
        let is_remote_state = &**instance.type_name() == "terraform_remote_state";
        let mut changed = Vec::new();
        let mut is_comparable = true;
        for (name, attribute) in value.entries().into_iter().flatten() {
            if matches!(&step, Step::At(wanted) if wanted != name) {
                continue;
            }
            let attribute = attribute.clone().with_marks(value.marks());
            match self.data_differences(instance, name, &attribute, &rest) {
                Some(paths) => changed.extend(paths.into_iter().map(|path| (name, path))),
                None => is_comparable = false,
            }
        }
        if changed.is_empty() && is_comparable && !self.past.is_unrecorded() {
            return;
        }
        let mut findings = Findings::default();
        if !changed.is_empty() || !is_comparable {
            self.arguments(instance, &Focus::whole(), &mut findings);
        }
        let is_explained = findings.0.iter().any(|it| !self.drafts.is_read(&it.found));
        let span = self
            .facts
            .context
            .config
            .resource(&instance.resource.config())
            .map(|it| it.span);
        let local = format!("{}{}", instance.resource.local, instance.key);
        let mut findings = findings.through_provider();
        if changed.is_empty() && self.past.is_unrecorded() {
            self.report(Draft::read(&local).maybe_at(span), &mut findings);
        }
        for (name, path) in changed {
            let draft = if is_remote_state && &**name == "outputs" {
                let subject = format!("{}{}", instance.resource.local.name, instance.key);
                let what = match path.trim_start_matches('.') {
                    "" => "outputs".to_owned(),
                    output => format!("output {output}"),
                };
                // With other arguments it may be another state, in which nothing has changed.
                let words = if is_explained {
                    format!("read with other arguments, and differs in {what}")
                } else {
                    format!("{what} changed")
                };
                Draft::new(CauseKind::Output, subject, words)
            } else if is_explained {
                continue;
            } else {
                Draft::new(CauseKind::Data, &local, format!("now gives another {name}"))
            };
            self.report(draft.maybe_at(span), &mut findings);
        }
        out.extend(findings);
    }

    /// The first step of each difference in an attribute. It is `None` if no earlier value is known.
    fn data_differences(
        &mut self,
        instance: &ResourceInstance,
        name: &Name,
        value: &Value,
        focus: &Focus,
    ) -> Option<Vec<String>> {
        let key = self.facts.keys.data(instance, name);
        let paths = if self.past.inputs().has(key) {
            differences(
                &mut self.values,
                key,
                (None, value),
                focus,
                self.past.inputs(),
            )
        } else {
            // A data source that was read during an apply is not in the record, but in the state.
            let earlier = self.stored_data(instance)?;
            let mut recorded = Digests::default();
            record_value(&mut recorded, key, earlier.get(name)?, 256, 1);
            differences(
                &mut ValueDigests::default(),
                key,
                (None, value),
                focus,
                &recorded,
            )
        };
        let first_steps = paths
            .iter()
            .map(|path| shown_path(value, &path[..path.len().min(1)]));
        Some(first_steps.collect())
    }

    fn stored_data(&self, instance: &ResourceInstance) -> Option<Value> {
        let facts = self.facts;
        let provider = &facts.stored.resources.get(&instance.resource)?.provider;
        let schema = facts
            .context
            .resource_schema(&provider.provider, &instance.resource.local)?;
        objects::decode(instance, facts.stored.current(instance)?, &schema).ok()
    }
}
