//! Keeping one root's sensitive outputs out of what is shown of another.
//!
//! Terraform gives a `terraform_remote_state` no marks. With them a root's own outputs and
//! `for_each` would be refused, and its state would differ from Terraform's. So the plan has none,
//! and the secrets are found by their text in a copy that is only shown.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use crate::phrases::{Phrases, add_marked, text_of};
use crate::plan::{Change, HopKind, Import, Plan};
use crate::{EventKind, Id, ProvisionerProgress};
use planwalk_lang::diag::Diagnostic;
use planwalk_lang::state::{CheckResult, State};
use planwalk_lang::value::{Marks, Value};

#[derive(Clone, Default)]
pub struct UpstreamSecrets {
    texts: Arc<BTreeSet<String>>,
    /// It is built on first use, because texts are added one root at a time.
    phrases: Arc<OnceLock<Phrases>>,
}

impl UpstreamSecrets {
    pub fn texts(&self) -> &BTreeSet<String> {
        &self.texts
    }

    pub fn add_texts(&mut self, texts: impl IntoIterator<Item = String>) {
        let mut new: Vec<_> = texts.into_iter().collect();
        new.retain(|text| !self.texts.contains(text));
        if !new.is_empty() {
            Arc::make_mut(&mut self.texts).extend(new);
            self.phrases = Arc::default();
        }
    }

    /// Takes all that is in the value of a sensitive output for secret.
    pub fn add_value(&mut self, value: &Value) {
        let mut texts = BTreeSet::new();
        add_marked(&value.clone().with_marks(Marks::SENSITIVE), &mut texts);
        self.add_texts(texts);
    }

    fn phrases(&self) -> &Phrases {
        self.phrases.get_or_init(|| Phrases::new(self.texts.iter()))
    }

    fn is_in(&self, text: &str) -> bool {
        self.phrases().occur_in(text)
    }

    fn marked(&self, value: &Value) -> Value {
        let mut paths = Vec::new();
        value.walk(&mut |path, part| {
            // The names of a resource's own attributes come from its schema.
            let has_own_keys = !path.is_empty() || part.ty().is_collection();
            let mut keys = part.entries().into_iter().flatten();
            let is_secret = text_of(part).is_some_and(|text| self.is_in(&text))
                || (has_own_keys && keys.any(|(key, _)| self.is_in(key)));
            if is_secret {
                paths.push(path.clone());
            }
            !is_secret
        });
        value.mark_each(&paths, Marks::SENSITIVE)
    }

    fn is_in_value(&self, value: &Value) -> bool {
        let wrapped = Value::tuple([value.unmark_deep().0]);
        !self.texts.is_empty() && self.marked(&wrapped).has_marks_deep()
    }

    pub fn hide_in_text(&self, text: &mut String) {
        if !self.texts.is_empty() {
            *text = self.phrases().hidden_in(text, |_| true);
        }
    }

    pub fn hide_in_diagnostic(&self, diagnostic: &mut Diagnostic) {
        self.hide_in_text(&mut diagnostic.summary);
        self.hide_in_text(&mut diagnostic.detail);
        if let Some(help) = &mut diagnostic.help {
            self.hide_in_text(help);
        }
        for note in &mut diagnostic.values {
            self.hide_in_text(&mut note.statement);
        }
    }

    pub fn hide_in_event(&self, event: &mut EventKind) {
        if self.texts.is_empty() {
            return;
        }
        match event {
            EventKind::Planned(change) => self.hide_in_change(change),
            EventKind::Started { id, .. } | EventKind::Ended { id, .. } => {
                id.take_if(|Id { value, .. }| self.is_in(value));
            }
            EventKind::Provisioner {
                progress: ProvisionerProgress::Output(line),
                ..
            } => self.hide_in_text(line),
            EventKind::Diagnostic(diagnostic) => self.hide_in_diagnostic(diagnostic),
            _ => {}
        }
    }

    /// For a state that is shown and never stored.
    pub fn hide_in_state(&self, state: &mut State) {
        for output in state.outputs.values_mut() {
            output.sensitive |= self.is_in_value(&output.value);
        }
        self.hide_in_checks(&mut state.check_results);
    }

    fn hide_in_checks(&self, checks: &mut [CheckResult]) {
        for check in checks {
            for object in check.objects.iter_mut().flatten() {
                for message in &mut object.failure_messages {
                    self.hide_in_text(message);
                }
            }
        }
    }

    fn hide_in_change(&self, change: &mut Arc<Change>) {
        let change = Arc::make_mut(change);
        let others = [
            &mut change.last_read,
            &mut change.before_identity,
            &mut change.after_identity,
        ];
        let values = [&mut change.before, &mut change.after].into_iter();
        for value in values.chain(others.into_iter().flatten()) {
            *value = self.marked(value);
        }
        change.import_is_sensitive |= match &change.import {
            Some(Import::Id(id)) => self.is_in(id),
            Some(Import::Identity(identity)) => self.is_in_value(identity),
            None => false,
        };
    }

    /// The plan as it may be shown.
    pub fn shown(&self, plan: &Arc<Plan>) -> Arc<Plan> {
        if self.texts.is_empty() {
            return plan.clone();
        }
        let mut plan = Plan::clone(plan);
        for change in plan.changes.iter_mut().chain(&mut plan.drift) {
            self.hide_in_change(change);
        }
        for change in plan.deferred.iter_mut().flat_map(|it| &mut it.change) {
            self.hide_in_change(change);
        }
        for output in plan.outputs.values_mut() {
            output.before_sensitive |= self.is_in_value(&output.before);
            output.after_sensitive |= self.is_in_value(&output.after);
        }
        self.hide_in_state(Arc::make_mut(&mut plan.prior_state));
        self.hide_in_checks(&mut plan.checks);
        for provider in &mut plan.notes.providers {
            provider.arguments.retain(|(_, text)| !self.is_in(text));
        }
        // A hop's value may be cut short, and a part of a secret would not be found.
        let mut reads_an_object = Vec::new();
        for hop in &mut plan.causes.hops {
            let reads = matches!(hop.kind, HopKind::Data | HopKind::Resource)
                || hop.from.iter().any(|from| reads_an_object[*from]);
            if reads {
                hop.value = None;
            }
            reads_an_object.push(reads);
        }
        Arc::new(plan)
    }
}
