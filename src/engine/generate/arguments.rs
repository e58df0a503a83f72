//! The search for the fewest arguments that describe an object.
//!
//! A schema tells neither defaults nor which arguments conflict, so the provider is asked. The search
//! first changes one argument at a time, until the object plans with no change. It then drops each
//! argument without which the same object would be created.

use std::collections::BTreeMap;

use super::judge::{Fit, Judge};
use super::write::json_document;
use super::{Level, can_be_set};
use planwalk_lang::addr::Name;
use planwalk_lang::schema::Block;
use planwalk_lang::value::{Kind, Value, json};

pub(crate) struct Arguments {
    /// Unmarked. It has the value of a secret only if the provider insists on one.
    pub values: Value,
    /// Secrets that the object has and that are not set, which a plan would otherwise clear.
    pub ignored: Vec<Name>,
}

/// The names that lead to an optional argument. It stands for that argument in every nested object.
type ArgumentPath = Vec<Name>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Written {
    Never,
    UnlessEmpty,
    Always,
}

type Choices = BTreeMap<ArgumentPath, Written>;

#[derive(Clone)]
struct Candidate {
    choices: Choices,
    values: Value,
    fit: Fit,
}

struct Search<'a> {
    schema: &'a Block,
    object: Value,
    judge: &'a dyn Judge,
}

pub(crate) fn fewest_arguments(schema: &Block, object: &Value, judge: &dyn Judge) -> Arguments {
    let search = Search {
        schema,
        object: object.unmark_deep().0,
        judge,
    };
    let mut best = search.improve(search.first_candidate(Written::UnlessEmpty));
    if best.fit != Fit::Exact {
        // Several empty values may be needed at once, which no single change finds.
        let other = search.improve(search.first_candidate(Written::Always));
        if other.fit < best.fit {
            best = other;
        }
    }
    let mut arguments = search.ignore_secrets(search.drop_defaults(best));
    arguments.values = search.tidy_documents(arguments.values);
    arguments
}

impl Search<'_> {
    fn first_candidate(&self, usual: Written) -> Candidate {
        let mut choices = Choices::new();
        list_arguments(self.schema, &self.object, &[], usual, &mut choices);
        let values = select(self.schema, &self.object, &[], &choices);
        Candidate {
            fit: self.judge.fit(&values),
            choices,
            values,
        }
    }

    /// It is absent if the choice makes no difference.
    fn with(&self, base: &Candidate, path: &ArgumentPath, written: Written) -> Option<Candidate> {
        let mut choices = base.choices.clone();
        if choices.insert(path.clone(), written) == Some(written) {
            return None;
        }
        let values = select(self.schema, &self.object, &[], &choices);
        if values == base.values {
            return None;
        }
        Some(Candidate {
            fit: self.judge.fit(&values),
            choices,
            values,
        })
    }

    /// Makes the single change that helps most, for as long as one helps.
    fn improve(&self, mut current: Candidate) -> Candidate {
        while current.fit != Fit::Exact {
            let mut best = current.clone();
            // Of two arguments that conflict, this keeps `name` and drops `name_prefix`.
            for path in current.choices.keys().rev() {
                for written in [Written::Never, Written::Always] {
                    if best.fit != Fit::Exact
                        && let Some(candidate) = self.with(&current, path, written)
                        && candidate.fit < best.fit
                    {
                        best = candidate;
                    }
                }
            }
            if best.fit == current.fit {
                break;
            }
            current = best;
        }
        current
    }

    /// Leaving out what a provider computes never changes the object that exists. Such an argument
    /// stays all the same, unless the provider would choose that value for a new object.
    fn drop_defaults(&self, mut current: Candidate) -> Candidate {
        if !current.fit.is_accepted() {
            return current;
        }
        let paths: Vec<_> = current.choices.keys().cloned().collect();
        for path in &paths {
            if current.choices[path] == Written::Always
                && let Some(candidate) = self.with(&current, path, Written::UnlessEmpty)
                && candidate.fit <= current.fit
            {
                current = candidate;
            }
        }
        let Some(created) = self.judge.created(&current.values) else {
            return current;
        };
        for path in &paths {
            if let Some(candidate) = self.with(&current, path, Written::Never)
                && candidate.fit <= current.fit
                && self.judge.created(&candidate.values).as_ref() == Some(&created)
            {
                current = candidate;
            }
        }
        current
    }

    /// A nested secret stays, since `ignore_changes` would have to cover its whole block.
    fn ignore_secrets(&self, mut current: Candidate) -> Arguments {
        let mut ignored = Vec::new();
        for (name, attribute) in &self.schema.attributes {
            let path = vec![name.clone()];
            if attribute.sensitive
                && current.choices.contains_key(&path)
                && let Some(candidate) = self.with(&current, &path, Written::Never)
                && candidate.fit.is_accepted()
            {
                current = candidate;
                ignored.push(name.clone());
            }
        }
        Arguments {
            values: current.values,
            ignored,
        }
    }

    /// Spells each JSON document as `jsonencode` does, where the provider takes that for the same.
    fn tidy_documents(&self, mut values: Value) -> Value {
        let mut fit = None;
        for (name, value) in values.entries().cloned().unwrap_or_default() {
            let tidy = value.transform(&mut |_, part| {
                let document = part.as_str().and_then(json_document);
                let text = document.and_then(|document| json::encode_plain(&document).ok());
                text.map_or(part, Value::string)
            });
            if tidy != value {
                let candidate = values.with_entry(name, tidy);
                if self.judge.fit(&candidate) <= *fit.get_or_insert_with(|| self.judge.fit(&values))
                {
                    values = candidate;
                }
            }
        }
        values
    }
}

fn level_of(path: &[Name]) -> Level {
    if path.is_empty() {
        Level::Resource
    } else {
        Level::Nested
    }
}

/// Adds each optional argument that has a value. Secrets, deprecated ones and the object's own ARN
/// begin as left out.
fn list_arguments(schema: &Block, object: &Value, at: &[Name], usual: Written, all: &mut Choices) {
    for (name, value) in object.entries().into_iter().flatten() {
        let (is_required, is_avoided) = match (schema.attributes.get(name), schema.blocks.get(name))
        {
            _ if value.is_null() => continue,
            (Some(attribute), _) if can_be_set(name, attribute, level_of(at)) => (
                attribute.required,
                attribute.sensitive
                    || attribute.deprecated
                    || (at.is_empty() && attribute.computed && &**name == "arn"),
            ),
            (_, Some(nested)) => (nested.min_items > 0, nested.block.deprecated),
            _ => continue,
        };
        let path = [at, std::slice::from_ref(name)].concat();
        if let Some((nesting, inner)) = schema.child(name) {
            for item in nesting.objects(value) {
                list_arguments(inner, item, &path, usual, all);
            }
        }
        if !is_required {
            all.insert(path, if is_avoided { Written::Never } else { usual });
        }
    }
}

/// What a block with the chosen arguments decodes to.
fn select(schema: &Block, object: &Value, at: &[Name], choices: &Choices) -> Value {
    let Some(entries) = object.entries() else {
        return object.clone();
    };
    let empty = schema.empty_value();
    let selected = entries.iter().map(|(name, value)| {
        let path = [at, std::slice::from_ref(name)].concat();
        let value = match schema.child(name) {
            Some((nesting, inner)) => {
                nesting.map_objects(value, |item| select(inner, item, &path, choices))
            }
            None => value.clone(),
        };
        let attribute = schema.attributes.get(name);
        let is_written = match choices.get(&path) {
            Some(Written::Never) => false,
            Some(Written::UnlessEmpty) => !is_empty(&value),
            Some(Written::Always) => true,
            None => attribute.is_none_or(|attribute| attribute.required),
        };
        let value = match (attribute, empty.get(name)) {
            _ if is_written => value,
            (None, Some(no_blocks)) => no_blocks.clone(),
            _ => Value::null(value.ty().clone()),
        };
        (name.clone(), value)
    });
    object.with_entries(selected.collect())
}

/// The older provider SDK stores such a value for an argument that was never set.
fn is_empty(value: &Value) -> bool {
    match value.kind() {
        Kind::Null | Kind::Unknown(_) => true,
        Kind::Bool(value) => !value,
        Kind::Number(_) => value.as_i64() == Some(0),
        Kind::String(text) => text.is_empty(),
        Kind::Object(entries) => entries.values().all(is_empty),
        Kind::Map(entries) => entries.is_empty(),
        Kind::List(items) | Kind::Set(items) | Kind::Tuple(items) => {
            (items.iter()).all(|item| item.entries().is_some() && is_empty(item))
        }
    }
}
