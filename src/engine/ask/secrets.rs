//! The secrets that carry no mark. A provider's copy of an argument loses it, and a variable that
//! feeds a sensitive attribute never had one. The review hides both, so an answer must too.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use base64::prelude::{BASE64_STANDARD, Engine};
use rustc_hash::FxHashSet;

use crate::evaluation::{ID_SEPARATORS, MIN_PHRASE};
use crate::phrases::Phrases;
use crate::plan::{Import, Plan};
use crate::record::{Declaration, Reach};
use crate::{Context, Inspector};
use planwalk_lang::addr::{Mode, ModulePath, Reference};
use planwalk_lang::diag::Diagnostic;
use planwalk_lang::value::{Kind, Marks, Value};

/// A shorter number, or piece of an import id, is too likely to be equal to another by chance.
const MIN_PIECE: usize = 4;

pub(super) struct Secrets {
    /// Of each secret, and of each part of one.
    hashes: FxHashSet<u64>,
    phrases: Phrases,
    sources: BTreeSet<(ModulePath, Declaration)>,
}

#[derive(Default)]
struct Found {
    hashes: FxHashSet<u64>,
    phrases: Vec<String>,
}

impl Secrets {
    pub(super) fn of(context: &Context, plan: &Plan, values: &Inspector) -> Self {
        let mut found = Found::default();
        for change in plan.changes.iter().chain(&plan.drift) {
            // What is sensitive on either side is hidden on both.
            for (side, other) in [
                (&change.before, &change.after),
                (&change.after, &change.before),
            ] {
                found.add_marked(&side.mark_paths(&other.marked_paths()));
            }
            match &change.import {
                Some(Import::Id(id)) if change.import_is_sensitive => found.add_import_id(id),
                Some(Import::Identity(identity)) if change.import_is_sensitive => {
                    found.add(identity);
                }
                _ => {}
            }
        }
        // Locals and outputs are left out, since they often mark a whole object for one secret in it.
        let evaluation = &values.0;
        for module in evaluation.module_instances.all() {
            for (name, node) in &evaluation.graph.modules[module.module].names {
                match (name, module.value(*node), module.instances(*node)) {
                    (Reference::Variable(_), Some(value), _) if module.address.is_root() => {
                        found.add_marked(value)
                    }
                    (Reference::Resource(local), _, Some(instances))
                        if local.mode != Mode::Ephemeral =>
                    {
                        found.add_marked(&instances.whole())
                    }
                    _ => {}
                }
            }
        }
        Self {
            hashes: found.hashes,
            phrases: Phrases::new(&found.phrases),
            sources: Reach::of_unquoted(&Reach::of_secrets(context)).declarations,
        }
    }

    /// Whether a variable or local goes into a secret, by the rule that keeps it out of the causes.
    pub(super) fn is_fed_by(&self, module: &ModulePath, name: &Reference) -> bool {
        let declaration = match name {
            Reference::Variable(name) => Declaration::Variable(name.clone()),
            Reference::Local(name) => Declaration::Local(name.clone()),
            _ => return false,
        };
        self.sources.contains(&(module.clone(), declaration))
    }

    /// The value with a mark on each part that repeats a secret, or `None` if no part does.
    pub(super) fn mark_copies(&self, value: &Value) -> Option<Value> {
        if self.hashes.is_empty() {
            return None;
        }
        let mut has_copy = false;
        let (marked, _) = self.mark(value, &mut has_copy);
        has_copy.then_some(marked)
    }

    /// Also gives the value's hash, so that no part is hashed twice.
    fn mark(&self, value: &Value, has_copy: &mut bool) -> (Value, u64) {
        let mut children = Vec::new();
        let mut holds_copy = false;
        let rebuilt = value.map_children(|child| {
            let (child, hash) = self.mark(child, &mut holds_copy);
            children.push(hash);
            child
        });
        let hash = hash_of(value, &children);
        if value.is_marked() {
            return (value.clone(), hash);
        }
        let mut keys = value.entries().into_iter().flat_map(|it| it.keys());
        let is_copy = self.hashes.contains(&hash)
            || value.as_str().is_some_and(|text| self.is_within(text))
            || keys.any(|key| self.is_within(key));
        *has_copy |= is_copy || holds_copy;
        // One mark is enough, and is all that `nonsensitive` takes off.
        if is_copy {
            return (value.clone().with_marks(Marks::SENSITIVE), hash);
        }
        (rebuilt, hash)
    }

    fn is_within(&self, text: &str) -> bool {
        text.len() >= MIN_PHRASE && self.phrases.occur_in(text)
    }

    pub(super) fn hide_in_error(&self, error: Diagnostic) -> Diagnostic {
        let mut texts = vec![&error.detail];
        texts.extend(&error.help);
        texts.extend(error.values.iter().map(|note| &note.statement));
        if !texts.iter().any(|text| self.is_within(text)) {
            return error;
        }
        Diagnostic::error(error.summary)
            .detail("The reason is hidden, because it would show a secret.")
            .at(error.span)
    }
}

impl Found {
    fn add_marked(&mut self, value: &Value) {
        if value.is_marked() {
            self.add(value);
        } else if value.has_marks_deep() {
            for child in value.children() {
                self.add_marked(child);
            }
        }
    }

    /// Adds a secret and its parts, and gives its hash.
    fn add(&mut self, value: &Value) -> u64 {
        let children: Vec<_> = value.children().map(|child| self.add(child)).collect();
        let hash = hash_of(value, &children);
        let is_telling = match value.kind() {
            Kind::String(text) => !text.is_empty(),
            Kind::Number(number) => number.to_string().len() >= MIN_PIECE,
            _ => !children.is_empty(),
        };
        if is_telling && self.hashes.insert(hash) {
            match value.kind() {
                Kind::String(text) => self.add_phrase(text),
                Kind::Number(number) => self.add_phrase(&number.to_string()),
                _ => {}
            }
        }
        hash
    }

    /// A short secret is not looked for inside other text, so its Base64 must be known as a whole.
    fn add_phrase(&mut self, text: &str) {
        if text.len() >= MIN_PHRASE {
            self.phrases.push(text.to_owned());
        } else if text.len() >= MIN_PIECE {
            let encoded = Value::string(BASE64_STANDARD.encode(text));
            self.hashes.insert(hash_of(&encoded, &[]));
        }
    }

    /// A provider may split an id, and store each piece by itself.
    fn add_import_id(&mut self, id: &str) {
        self.add(&Value::string(id));
        for piece in id.split(ID_SEPARATORS) {
            if piece.len() >= MIN_PIECE {
                self.add(&Value::string(piece));
            }
        }
    }
}

/// A hash of the content alone, since a copy may have been converted to another type.
fn hash_of(value: &Value, children: &[u64]) -> u64 {
    let mut hasher = DefaultHasher::new();
    match value.kind() {
        Kind::String(text) => ("text", text).hash(&mut hasher),
        Kind::Number(number) => ("text", number.to_string()).hash(&mut hasher),
        Kind::Bool(value) => ("bool", value).hash(&mut hasher),
        Kind::Null => "null".hash(&mut hasher),
        Kind::Unknown(_) => "unknown".hash(&mut hasher),
        Kind::List(_) | Kind::Set(_) | Kind::Tuple(_) => children.hash(&mut hasher),
        Kind::Map(entries) | Kind::Object(entries) => {
            for entry in entries.keys().zip(children) {
                entry.hash(&mut hasher);
            }
        }
    }
    hasher.finish()
}
