//! The texts that are secrets in a plan, and those that it shows anyway.

use std::collections::BTreeSet;

use super::Planned;
use crate::phrases::{Phrases, add_marked, text_of};
use crate::plan::Plan;
use crate::record::{found_in, is_whole_word};
use planwalk_lang::addr::{ModuleInstance, Reference};
use planwalk_lang::value::{Kind, Value, quote};

/// A shorter secret may be a word that a note or a file has anyway, so it is hidden only in quotes.
const LONG: usize = 10;

pub(super) struct SecretTexts {
    /// A very short one is left out, as it cannot be told from any other word or number.
    secret: BTreeSet<String>,
    shown: BTreeSet<String>,
    phrases: Phrases,
}

/// The texts in the objects of one plan.
#[derive(Default)]
struct ObjectTexts {
    marked: BTreeSet<String>,
    unmarked: BTreeSet<String>,
    /// Unmarked in the stored state, in an object of which they repeat no secret.
    stored_openly: BTreeSet<String>,
}

impl ObjectTexts {
    fn of(plan: &Plan) -> Self {
        let mut texts = Self::default();
        for change in plan.changes.iter().chain(&plan.drift) {
            let mut own = BTreeSet::new();
            for value in [&change.before, &change.after] {
                add_marked(value, &mut own);
                add_unmarked(value, &mut texts.unmarked);
            }
            let stored = plan.drift_of(&change.address).unwrap_or(change);
            let mut plain = BTreeSet::new();
            match stored.before.get("id") {
                _ if change.import.is_none() => add_unmarked(&stored.before, &mut plain),
                Some(id) if !change.import_is_sensitive => add_unmarked(id, &mut plain),
                _ => {}
            }
            // A provider may copy a secret to an attribute that is not marked.
            plain.retain(|text| !own.iter().any(|secret| text.contains(secret)));
            texts.stored_openly.extend(plain);
            texts.marked.extend(own);
        }
        texts
    }
}

impl SecretTexts {
    /// `trial` is the plan with a fix, which may have read more secrets.
    pub(super) fn of(planned: Planned, trial: Option<&Plan>) -> Self {
        let mut texts = ObjectTexts::of(planned.plan);
        if let Some(mut later) = trial.map(ObjectTexts::of) {
            // A value that the plan shows is no secret just because the fix passes it to one.
            remove_found(&mut later.marked, &texts.unmarked);
            texts.marked.extend(later.marked);
            texts.unmarked.extend(later.unmarked);
            texts.stored_openly.extend(later.stored_openly);
        }
        let (mut secret, mut shown) = (texts.marked, texts.unmarked);
        let mut of_inputs = BTreeSet::new();
        add_named_values(planned, &mut secret, &mut of_inputs);
        // Providers mark whatever a parameter store holds, be it a region or another object's id.
        remove_found(&mut secret, &texts.stored_openly);
        secret.extend(of_inputs);
        shown.retain(|text| !secret.contains(text));
        Self {
            phrases: Phrases::new(&secret),
            secret,
            shown,
        }
    }

    /// Whether an object of the plan has this text in an attribute that is no secret.
    pub(super) fn is_shown(&self, text: &str) -> bool {
        self.shown.contains(text)
    }

    pub(super) fn is_in(&self, text: &str) -> bool {
        self.phrases.occur_in(text)
    }

    pub(super) fn is_in_value(&self, value: &Value) -> bool {
        let mut texts = BTreeSet::new();
        add_unmarked(value, &mut texts);
        value.has_marks_deep() || texts.iter().any(|text| self.is_in(text))
    }

    /// The pieces of source that would show a secret.
    pub(super) fn spellings(&self) -> Vec<String> {
        let mut spellings: Vec<_> = self.secret.iter().map(|it| quote(it)).collect();
        spellings.extend(self.secret.iter().filter(|it| it.len() >= LONG).cloned());
        spellings
    }

    /// A short secret is hidden only between quotes. Elsewhere it is a word of the sentence or of an
    /// address, and hiding that would give it away.
    pub(super) fn hidden_in(&self, sentence: &str) -> String {
        self.phrases.hidden_in(sentence, |place| {
            place.len() >= LONG || has_open_quote(&sentence[..place.start])
        })
    }
}

/// Adds what is marked in variables, locals, outputs and resources. The root's variables are `inputs`.
fn add_named_values(planned: Planned, texts: &mut BTreeSet<String>, inputs: &mut BTreeSet<String>) {
    let (inspector, root) = (planned.inspector, ModuleInstance::root());
    for module in std::iter::once(&root).chain(&planned.plan.modules) {
        let Some(node) = planned.context.config.module(&module.path()) else {
            continue;
        };
        let variables = node.variables.keys().cloned().map(Reference::Variable);
        let locals = node.locals.keys().cloned().map(Reference::Local);
        let outputs = node.outputs.keys().cloned().map(Reference::Output);
        for name in variables.chain(locals).chain(outputs) {
            let Some(value) = inspector.value(module, &name) else {
                continue;
            };
            if module.is_root() && matches!(name, Reference::Variable(_)) {
                add_marked(&value, inputs);
            } else {
                add_marked(&value, texts);
            }
        }
        for local in node.resources.keys() {
            for (_, value) in inspector.instances(&local.in_instance(module)) {
                add_marked(&value, texts);
            }
        }
    }
}

fn remove_found(secrets: &mut BTreeSet<String>, texts: &BTreeSet<String>) {
    for found in found_in(secrets.clone(), texts.iter(), is_whole_word) {
        secrets.remove(&found);
    }
}

fn has_open_quote(text: &str) -> bool {
    let unescaped = text.replace("\\\\", "").replace("\\\"", "");
    unescaped.matches('"').count() % 2 == 1
}

/// The keys of a map count too.
fn add_unmarked(value: &Value, texts: &mut BTreeSet<String>) {
    value.walk(&mut |_, part| {
        if part.is_marked() {
            return false;
        }
        texts.extend(text_of(part));
        if let Kind::Map(entries) = part.kind() {
            texts.extend(entries.keys().map(ToString::to_string));
        }
        true
    });
}
