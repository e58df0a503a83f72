//! Comparing the values of variables with the baseline.

use super::drafts::Draft;
use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::disclosure::texts_of_value;
use super::focus::child;
use super::{Findings, Focus, Place, Search, Step};
use crate::explain::wording;
use crate::plan::CauseKind;
use crate::record::{Comparison, Declaration, Part, ValueDigests, literal_entries, source_of};
use planwalk_lang::addr::{ModuleInstance, ModulePath, Name, Reference};
use planwalk_lang::diag::Span;
use planwalk_lang::state::record::{Digests, Key};
use planwalk_lang::syntax;
use planwalk_lang::value::{Kind, Value};

/// A value that differs in more places than this counts as one difference.
const MAX_DIFFERENCES: usize = 6;

/// The way to a part of a value, by keys and positions.
pub(super) type ValuePath = Vec<String>;

impl Search<'_> {
    /// A variable of the root module.
    pub(super) fn input(&mut self, name: &Name, focus: &Focus, out: &mut Findings) {
        let facts = self.facts;
        let reference = Reference::Variable(name.clone());
        let value = facts.inspector.value(&ModuleInstance::root(), &reference);
        let declared = facts.context.config.root().variables.get(name);
        let (Some(value), Some(declared)) = (value, declared) else {
            return;
        };
        let input = facts.inspector.input(name);
        let in_file = input.and_then(|input| input.span);
        let source = source_of(facts.context, name, input);
        let subject = match source.as_str() {
            "" | "prompt" => reference.to_string(),
            "-var" => format!("-var {name}"),
            _ if in_file.is_some() => name.to_string(),
            _ => source.clone(),
        };
        let span = in_file.or(input.is_none().then_some(declared.span));
        let key = facts.keys.input(name);
        let recorded = self.past.inputs();
        let earlier = self.past.variable(name, declared);
        let differences = differences(
            &mut self.values,
            key,
            (earlier.as_ref(), &value),
            focus,
            recorded,
        );
        if differences.is_empty() && self.past.is_unrecorded() {
            let subject = if span.is_some() {
                reference.to_string()
            } else {
                subject
            };
            return self.report(Draft::read(subject).maybe_at(span), out);
        }
        let is_secret =
            (facts.secrets).contains(&ModulePath::root(), &Declaration::Variable(name.clone()));
        for path in differences {
            let mut draft = Draft::new(CauseKind::Variable, &subject, "changed").maybe_at(span);
            draft.path = shown_path(&value, &path);
            draft.variable = Some(name.clone());
            draft.is_secret = is_secret || value.is_marked();
            draft.is_uncommitted = self.past.is_unrecorded();
            if !self.drafts.contains(&draft) {
                draft.detail = self.value_change(key, &value, earlier.as_ref(), &path);
                draft.note = wording::other_source(self.past.source(name), &source);
                draft.shown = self.texts_to_check(&value, earlier.as_ref(), &path);
                if let Some(span) = in_file.filter(|_| !path.is_empty()) {
                    let lines = self
                        .lines
                        .entry(name.clone())
                        .or_insert_with(|| lines_of_parts(span));
                    let nearest = (1..=path.len())
                        .rev()
                        .find_map(|end| lines.get(&path[..end]));
                    draft.lines_below = nearest.copied().unwrap_or(0);
                }
            }
            self.report(draft, out);
        }
    }

    /// The texts that the change of a value would show, but for those that the record keeps anyway.
    fn texts_to_check(
        &self,
        now: &Value,
        earlier: Option<&Value>,
        path: &[String],
    ) -> BTreeSet<String> {
        let [mut old, mut new] = [BTreeSet::new(), BTreeSet::new()];
        for (value, texts) in [(earlier, &mut old), (Some(now), &mut new)] {
            if let Some(part) = value.and_then(|value| at_path(value, path)) {
                texts_of_value(&part, false, texts);
            }
        }
        if self.past.is_unrecorded() {
            return &new ^ &old;
        }
        &new - &old
    }

    /// How a part of a value has changed, if the earlier value is known for certain.
    fn value_change(
        &self,
        key: Key,
        now: &Value,
        earlier: Option<&Value>,
        path: &[String],
    ) -> Option<String> {
        let recorded = self.past.inputs();
        let key = path.iter().fold(key, |key, name| key.child(name));
        let new = at_path(now, path);
        if new.as_ref().is_some_and(Value::has_marks_deep) {
            return None;
        }
        if !recorded.has(key) {
            return Some(format!("added, as {}", wording::short_value(&new?)));
        }
        let Some(new) = new else {
            return Some("removed".to_owned());
        };
        let old = earlier.and_then(|earlier| at_path(earlier, path));
        // The record keeps only a part of some values.
        let mut digests = ValueDigests::default();
        match old {
            Some(old) if digests.is_same(key, &old, recorded) => {
                Some(wording::value_change(Some(&old), &new))
            }
            Some(old)
                if old.entries().is_some()
                    && digests.compare(key, &old, recorded) == Comparison::SameOutside =>
            {
                wording::members_change(&old, &new)
            }
            _ => Some(wording::value_change(None, &new)),
        }
    }

    /// A variable of a called module. `has_other_result` is true if its final value is known to differ.
    pub(super) fn module_variable(
        &mut self,
        module: &ModuleInstance,
        name: &Name,
        focus: &Focus,
        has_other_result: bool,
    ) -> Findings {
        let facts = self.facts;
        let mut findings = Findings::default();
        let path = module.path();
        let Some((node, (caller, step))) =
            facts.context.config.module(&path).zip(module.split_last())
        else {
            return findings;
        };
        let (Some(call), Some(declared)) = (&node.call, node.variables.get(name)) else {
            return findings;
        };
        let recorded = self.past.inputs();
        let inside = Place::new(module, Declaration::Variable(name.clone()));
        let default_key = facts.keys.of(&path, &inside.declaration);
        let argument = Declaration::CallArgument(step.name.clone(), name.clone());
        let argument_key = facts.keys.of(&caller.path(), &argument);
        let place = Place::new(&caller, argument).for_instance(&step.key);
        let passed = call.arguments.attribute(name).map(|it| &it.value);
        let mut uses_default = passed.is_none();
        if let Some(passed) = passed {
            let call = Place::new(&caller, Declaration::CallRepetition(step.name.clone()));
            if !recorded.has(argument_key)
                && recorded.has(default_key)
                && self.earlier_repetition(&call).is_some()
            {
                let mut draft = self.edit_draft("", "added", passed.span, &place);
                draft.new_text = Some(passed.clone());
                self.report_edit(draft, &place, &mut findings);
            }
            let place = self.enter_declaration(focus, place, &mut findings);
            let mut read = Findings::default();
            self.inside(passed, focus, &place, &mut read);
            let hop = facts.hops.named(module, &Reference::Variable(name.clone()));
            findings = self.with_hop(findings, read, hop, &place);
            uses_default = !declared.nullable && self.evaluate(passed, &place).is_null();
        } else if recorded.has(argument_key) {
            self.removal(argument_key, "", call.span, &place, &mut findings);
            return findings;
        }
        if let Some(default) = declared.default.as_ref().filter(|_| uses_default) {
            for at in differences(
                &mut self.values,
                default_key,
                (None, default),
                focus,
                recorded,
            ) {
                let path = shown_path(default, &at);
                let draft = self.edit_draft(&path, "has another default", declared.span, &inside);
                self.report_edit(draft, &inside, &mut findings);
            }
        }
        let has_defaults = declared
            .constraint
            .as_ref()
            .is_some_and(|it| it.has_optional());
        if findings.is_empty() && has_other_result && has_defaults {
            let mut draft = self.edit_draft(
                "",
                "has another value with its type's defaults",
                declared.span,
                &inside,
            );
            draft.is_last_resort = true;
            self.report(draft, &mut findings);
        }
        findings
    }
}

/// The places within `focus` at which a value is not as it was recorded. There are none if it was
/// not. An earlier value serves only to name the keys that are gone.
pub(super) fn differences(
    digests: &mut ValueDigests,
    key: Key,
    (earlier, value): (Option<&Value>, &Value),
    focus: &Focus,
    recorded: &Digests,
) -> Vec<ValuePath> {
    let mut found: Vec<ValuePath> = Vec::new();
    if !recorded.has(key) {
        return found;
    }
    let mut pending = vec![(Vec::new(), key, value, focus.clone())];
    while let Some((path, key, value, focus)) = pending.pop() {
        let (step, rest) = focus.split();
        let inner = |name: &str| [&path[..], &[name.to_owned()]].concat();
        let is_list = value.entries().is_none();
        match digests.compare(key, value, recorded) {
            Comparison::Absent => found.push(path),
            _ if focus.is_only_presence() => {}
            Comparison::Same => {}
            Comparison::Edited => found.push(path),
            // The keys of a secret are secret too.
            _ if value.is_marked() => {
                if !digests.is_same(key, value, recorded) {
                    found.push(path);
                }
            }
            // Elements shift when one joins or leaves, so the list counts as one difference.
            Comparison::Resized if is_list => {
                let is_same = matches!(&step, Step::At(name) if child(value, name)
                    .is_some_and(|item| digests.is_same(key.child(name), item, recorded)));
                if !is_same {
                    found.push(path);
                }
            }
            comparison => match &step {
                Step::At(name) => match child(value, name) {
                    Some(item) => pending.push((inner(name), key.child(name), item, rest)),
                    None if recorded.has(key.child(name)) => found.push(inner(name)),
                    None => {}
                },
                Step::Any => {
                    if comparison == Comparison::Resized
                        && ValueDigests::has_lost_keys(key, value, recorded)
                    {
                        let old = earlier.and_then(|earlier| at_path(earlier, &path));
                        let has_all_keys = |old: &Value| {
                            ValueDigests::default().compare(key, old, recorded)
                                == Comparison::SameOutside
                        };
                        let Some(old) = old.filter(has_all_keys) else {
                            found.push(path);
                            continue;
                        };
                        let gone = ValueDigests::children(&old)
                            .filter(|(name, _)| value.get(name).is_none());
                        found.extend(gone.map(|(name, _)| inner(&name)));
                    }
                    for (name, item) in ValueDigests::children(value) {
                        pending.push((inner(&name), key.child(&name), item, rest.clone()));
                    }
                }
            },
        }
    }
    found.sort();
    if found.len() > MAX_DIFFERENCES {
        let (first, last) = (&found[0], &found[found.len() - 1]);
        let common = first.iter().zip(last).take_while(|(a, b)| a == b).count();
        return vec![first[..common].to_vec()];
    }
    found
}

fn at_path(value: &Value, path: &[String]) -> Option<Value> {
    let mut part = value;
    let mut marks = value.marks();
    for name in path {
        part = child(part, name)?;
        marks |= part.marks();
    }
    Some(part.clone().with_marks(marks))
}

pub(super) fn shown_path(value: &Value, path: &[String]) -> String {
    let mut text = String::new();
    let mut part = Some(value);
    for name in path {
        match part.map(Value::kind) {
            Some(Kind::List(_) | Kind::Tuple(_)) => text += &format!("[{name}]"),
            _ => text = Part::path_to(&text, name),
        }
        part = part.and_then(|part| child(part, name));
    }
    text
}

/// How far below the start of a value in a variables file each of its parts is written.
fn lines_of_parts(value: Span) -> FxHashMap<ValuePath, usize> {
    let mut lines = FxHashMap::default();
    let parsed = syntax::parse_expression("<value>", &value.text());
    let mut pending: Vec<_> = parsed.iter().map(|expr| (ValuePath::new(), expr)).collect();
    while let Some((path, expr)) = pending.pop() {
        let items = expr.as_list().unwrap_or_default().iter().enumerate();
        let items = items.map(|(position, item)| (position.to_string(), item));
        let entries = literal_entries(expr).unwrap_or_default().into_iter();
        for (name, inner) in items.chain(entries.map(|(name, inner)| (name.to_owned(), inner))) {
            pending.push(([&path[..], &[name]].concat(), inner));
        }
        lines.insert(path, expr.span.line() - 1);
    }
    lines
}
