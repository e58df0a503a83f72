//! The texts that are secrets in a plan, and those that it shows anyway.

use std::collections::BTreeSet;

use super::Planned;
use crate::plan::Plan;
use crate::record::{SHORT_NUMBER, found_in};
use planwalk_lang::addr::{ModuleInstance, Reference};
use planwalk_lang::value::{Kind, Value, quote};

/// A secret this long is one wherever it stands, even inside a word or a comment.
const LONG: usize = 10;

#[derive(Default)]
pub(super) struct SecretTexts {
    /// A very short one is left out, as it cannot be told from any other word or number.
    secret: BTreeSet<String>,
    shown: BTreeSet<String>,
}

impl SecretTexts {
    pub(super) fn of(planned: Planned, trial: Option<&Plan>) -> Self {
        let mut texts = Self::default();
        let mut established = BTreeSet::new();
        for plan in [planned.plan].into_iter().chain(trial) {
            for change in plan.changes.iter().chain(&plan.drift) {
                let mut own = BTreeSet::new();
                for value in [&change.before, &change.after] {
                    add_marked(value, &mut own);
                    add_unmarked(value, &mut texts.shown);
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
                established.extend(plain);
                texts.secret.extend(own);
            }
        }
        let declared = texts.add_named_values(planned);
        // Providers mark whatever a parameter store holds, be it a region or another object's id.
        for text in found_in(texts.secret.clone(), established.iter(), is_whole_word) {
            texts.secret.remove(&text);
        }
        texts.secret.extend(declared);
        texts.shown.retain(|text| !texts.secret.contains(text));
        texts
    }

    /// Adds what is marked in locals, outputs and resources, and gives what is in secret variables.
    fn add_named_values(&mut self, planned: Planned) -> BTreeSet<String> {
        let inspector = planned.inspector;
        let mut declared = BTreeSet::new();
        for module in [&ModuleInstance::root()]
            .into_iter()
            .chain(&planned.plan.modules)
        {
            let Some(node) = planned.context.config.module(&module.path()) else {
                continue;
            };
            let variables = node.variables.keys().cloned().map(Reference::Variable);
            let locals = node.locals.keys().cloned().map(Reference::Local);
            let outputs = node.outputs.keys().cloned().map(Reference::Output);
            for name in variables.chain(locals).chain(outputs) {
                let is_input = module.is_root() && matches!(name, Reference::Variable(_));
                if let Some(value) = inspector.value(module, &name) {
                    add_marked(
                        &value,
                        if is_input {
                            &mut declared
                        } else {
                            &mut self.secret
                        },
                    );
                }
            }
            for local in node.resources.keys() {
                for (_, value) in inspector.instances(&local.in_instance(module)) {
                    add_marked(&value, &mut self.secret);
                }
            }
        }
        declared
    }

    /// Whether an object of the plan has this text in an attribute that is no secret.
    pub(super) fn is_shown(&self, text: &str) -> bool {
        self.shown.contains(text)
    }

    pub(super) fn is_in(&self, text: &str) -> bool {
        self.secret.iter().any(|secret| {
            text.match_indices(secret).any(|(at, _)| {
                secret.len() >= LONG || is_whole_word(&text[..at], &text[at + secret.len()..])
            })
        })
    }

    pub(super) fn is_in_value(&self, value: &Value) -> bool {
        let mut texts = BTreeSet::new();
        add_unmarked(value, &mut texts);
        value.has_marks_deep() || texts.iter().any(|text| self.is_in(text))
    }

    /// The ways in which the secrets can be told in any text, the longest first.
    pub(super) fn spellings(&self) -> Vec<String> {
        let mut spellings: Vec<_> = self.secret.iter().map(|it| quote(it)).collect();
        spellings.extend(self.secret.iter().filter(|it| it.len() >= LONG).cloned());
        spellings.sort_by_key(|it| std::cmp::Reverse(it.len()));
        spellings
    }

    pub(super) fn hidden_in(&self, text: &str) -> String {
        let hide = |text: String, secret: &String| text.replace(secret, "(sensitive)");
        self.spellings().iter().fold(text.to_owned(), hide)
    }
}

fn is_whole_word(before: &str, after: &str) -> bool {
    !before.ends_with(char::is_alphanumeric) && !after.starts_with(char::is_alphanumeric)
}

/// The text of a string or a number.
pub(super) fn text_of(value: &Value) -> Option<String> {
    match value.kind() {
        Kind::String(text) => Some(text.to_owned()),
        Kind::Number(number) => Some(number.to_string()),
        _ => None,
    }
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

fn add_marked(value: &Value, texts: &mut BTreeSet<String>) {
    value.walk(&mut |_, part| {
        if part.is_marked() {
            part.walk(&mut |_, inner| {
                texts.extend(text_of(inner).filter(|text| text.len() > SHORT_NUMBER));
                true
            });
        }
        !part.is_marked() && part.has_marks_deep()
    });
}
