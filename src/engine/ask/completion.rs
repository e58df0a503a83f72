//! The names and keys that may come next in a question.

use std::collections::BTreeSet;

use super::scope::QuestionScope;
use super::site::{self, Site};
use super::{Entry, Questions, SOURCE_NAME};
use crate::declarations::Module;
use planwalk_lang::addr::{InstanceKey, Reference, Target};
use planwalk_lang::eval::{self, functions};
use planwalk_lang::syntax::{ExprKind, is_identifier};
use planwalk_lang::value::{Type, Value, quote};

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Completion {
    /// The byte from which each candidate replaces the text.
    pub start: usize,
    pub candidates: Vec<String>,
}

impl Questions {
    /// The ways to go on from the end of `text`.
    pub fn complete(&self, place: &Target, text: &str) -> Completion {
        let completion = self.complete_last_step(place, text);
        // After a name that is whole already, what is inside it is of more use.
        if let [only] = &completion.candidates[..]
            && *only == text[completion.start..]
        {
            let inside = self.complete_last_step(place, &format!("{text}."));
            if !inside.candidates.is_empty() {
                return inside;
            }
        }
        completion
    }

    fn complete_last_step(&self, place: &Target, text: &str) -> Completion {
        let (replaced, candidates) = match site::at_end(text) {
            None => return Completion::default(),
            Some(Site::Root { typed }) => {
                let mut names = self.next_names(place, "");
                if !typed.is_empty() {
                    names.extend(self.function_names(place, typed));
                }
                names.retain(|name| name.starts_with(typed));
                (typed.len(), names.into_iter().collect())
            }
            Some(Site::Attribute { base, typed }) => {
                let names = self.next_names(place, &format!("{base}."));
                let mut steps: Vec<_> = names.iter().map(|name| format!(".{name}")).collect();
                if names.is_empty() {
                    steps = self.steps_into(place, base, false);
                }
                steps.retain(|step| step.trim_start_matches(['.', '[', '"']).starts_with(typed));
                (typed.len() + 1, steps)
            }
            Some(Site::Key { base, typed }) => {
                let mut steps = self.steps_into(place, base, true);
                steps.retain(|step| step[1..].starts_with(typed));
                (typed.len() + 1, steps)
            }
        };
        Completion {
            start: text.len() - replaced,
            candidates,
        }
    }

    fn module_at(&self, place: &Target) -> Option<&Module> {
        let module = self.values.module_instance(place.module())?;
        Some(&self.values.0.graph.modules[module.module])
    }

    /// The next part of each reference that starts with `prefix`, with its dot if another follows.
    fn next_names(&self, place: &Target, prefix: &str) -> BTreeSet<String> {
        let mut fixed = vec![
            "path.module",
            "path.root",
            "path.cwd",
            "terraform.workspace",
        ];
        match place.to_instance().map(|instance| instance.key) {
            Some(InstanceKey::None) => fixed.push("self"),
            Some(InstanceKey::Int(_)) => fixed.extend(["self", "count.index"]),
            Some(InstanceKey::Str(_)) => fixed.extend(["self", "each.key", "each.value"]),
            None => {}
        }
        let mut references: Vec<_> = fixed.into_iter().map(str::to_owned).collect();
        for name in self.module_at(place).iter().flat_map(|it| it.names.keys()) {
            if !matches!(name, Reference::Output(_) | Reference::Check(_)) {
                references.push(name.to_string());
            }
        }
        let rests = references.iter().filter_map(|it| it.strip_prefix(prefix));
        let next = rests.filter_map(|rest| rest.split_inclusive('.').next());
        next.map(str::to_owned).collect()
    }

    fn function_names(&self, place: &Target, typed: &str) -> Vec<String> {
        let built_in = functions::all().map(|function| format!("{}(", function.name));
        let mut names: Vec<_> = built_in.chain(["type(".to_owned()]).collect();
        let Some(module) = self.module_at(place) else {
            return names;
        };
        for (local_name, required) in &module.config.required_providers {
            let prefix = format!("provider::{local_name}::");
            if !typed.starts_with(&prefix) {
                names.push(prefix);
            } else if let Ok(schema) = self.values.0.providers.schema(&required.provider) {
                let own = schema.functions.keys();
                names.extend(own.map(|name| format!("{prefix}{name}(")));
            }
        }
        names
    }

    /// Each step that leads into the value of `base`, such as `.id`, `[0]` or `["a"]`.
    fn steps_into(&self, place: &Target, base: &str, wants_brackets: bool) -> Vec<String> {
        // The steps after a splat apply to each element.
        let base = base.replace("[*]", "[0]").replace(".*", "[0]");
        let entry = Entry::parse(SOURCE_NAME, &base).ok();
        let Some(entry) = entry.filter(|it| !it.reveals() && !it.asks_for_type) else {
            return Vec::new();
        };
        let mut scope = QuestionScope::new(self, place);
        scope.takes_missing_values = true;
        match entry.evaluate(&scope).map(|it| scope.hide_copies(&it)) {
            Ok(value) if !value.is_marked() => steps_of(
                &value,
                wants_brackets || self.names_instances(place, &entry),
            ),
            _ => Vec::new(),
        }
    }

    /// Whether the entry is just the name of a block with `count` or `for_each`.
    fn names_instances(&self, place: &Target, entry: &Entry) -> bool {
        let (ExprKind::Traversal { source, steps }, Some(module)) =
            (entry.expr.kind(), self.module_at(place))
        else {
            return false;
        };
        let ExprKind::Variable(root) = source.kind() else {
            return false;
        };
        let config = &module.config;
        let repetition = match eval::subject_of(root, steps).filter(|it| it.1 == steps.len()) {
            Some((Reference::Resource(local), _)) => {
                config.resources.get(&local).map(|it| &it.repetition)
            }
            Some((Reference::ModuleCall(name), _)) => {
                config.calls.get(&name).map(|it| &it.repetition)
            }
            _ => None,
        };
        repetition.is_some_and(|it| it.expr().is_some())
    }
}

fn steps_of(value: &Value, wants_brackets: bool) -> Vec<String> {
    let step = |key: &str| {
        if is_identifier(key) && !wants_brackets {
            format!(".{key}")
        } else {
            format!("[{}]", quote(key))
        }
    };
    match (value.ty(), value.entries()) {
        _ if value.is_null() => Vec::new(),
        (_, Some(entries)) => entries.keys().map(|key| step(key)).collect(),
        (Type::Object(object), None) => object.attributes.keys().map(|key| step(key)).collect(),
        (Type::List(_) | Type::Tuple(_), _) => {
            let indexes = 0..value.count().unwrap_or(0);
            indexes.map(|index| format!("[{index}]")).collect()
        }
        _ => Vec::new(),
    }
}
