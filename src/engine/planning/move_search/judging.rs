//! Deciding whether a pair that was planned as a move is one object.

use std::cell::{OnceCell, RefCell};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::facts::{Fact, FactId, KindId, Side, kind_of};
use super::lists::Lists;
use super::uses::Uses;
use super::{Basis, Pair, is_current_and_managed};
use crate::plan::{Action, Change};
use crate::planning::trial::{Changes, Trial};
use crate::provider::{Object, PlanRequest, Subject};
use planwalk_lang::addr::{
    ConfigResource, InstanceKey, ModulePath, Name, Reference, ResourceInstance,
};
use planwalk_lang::config::{Resource, When};
use planwalk_lang::diag::{Diagnostics, Span};
use planwalk_lang::eval::{self, Ref};
use planwalk_lang::syntax::{Expr, ExprKind, StaticStep};
use planwalk_lang::system::with_stack;
use planwalk_lang::value::{Type, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Verdict {
    Same,
    /// It would be updated in place and has something in common, but nothing that identifies it.
    Unsure,
    Replaced,
    Different,
}

pub(super) struct Judge<'a> {
    pub trial: &'a Trial<'a>,
    pub uses: Uses<'a>,
    /// For each kind that was asked about, the facts that several existing objects hold.
    common_facts: RefCell<FxHashMap<KindId, FxHashSet<FactId>>>,
    forces_replacement: RefCell<FxHashMap<(KindId, Name), bool>>,
    old_lists: OnceCell<Lists>,
    new_lists: OnceCell<Lists>,
}

impl<'a> Judge<'a> {
    pub(super) fn new(trial: &'a Trial<'a>) -> Self {
        Self {
            trial,
            uses: Uses::new(trial.plan),
            common_facts: RefCell::default(),
            forces_replacement: RefCell::default(),
            old_lists: OnceCell::new(),
            new_lists: OnceCell::new(),
        }
    }

    /// The keys of an object as it is stored, so that the blocks of an earlier fix hide no doubt.
    pub(super) fn old_keys(&self, change: &Change) -> Vec<InstanceKey> {
        let lists = self.old_lists.get_or_init(|| {
            let stored = (self.trial.plan.changes.iter()).filter(|it| !it.before.is_null());
            Lists::among(stored.map(|change| change.stored_address()))
        });
        lists.keys(change.stored_address())
    }

    pub(super) fn new_keys(&self, address: &ResourceInstance) -> Vec<InstanceKey> {
        let lists = self.new_lists.get_or_init(|| {
            let declared = (self.trial.plan.changes.iter()).filter(|it| !it.after.is_null());
            Lists::among(declared.map(|change| &change.address.instance))
        });
        lists.keys(address)
    }

    pub(super) fn stored_dependencies(&self, change: &Change) -> &'a [ConfigResource] {
        let stored = self
            .trial
            .plan
            .prior_state
            .current(&change.address.instance);
        stored.map_or(&[], |object| &object.dependencies)
    }

    /// False if a walk could only say no. Most plans that destroy one object and create another
    /// end here.
    pub(super) fn may_hold(&self, pair: &Pair) -> bool {
        let is_replaced = |fact: &Fact| {
            let is_plain = pair.from.change.before.get(&fact.attribute);
            is_plain.is_some_and(|it| it.as_str().is_some())
                && self.forces_replacement(&pair.from, &fact.attribute)
        };
        pair.fits() || (!pair.changed_names().any(is_replaced) && self.is_distinct(pair))
    }

    /// A verdict for each of `pairs`, which `changes` were planned with.
    pub(super) fn verdicts(&self, pairs: &[Pair], changes: &Changes) -> Vec<Verdict> {
        let planned = |address: &ResourceInstance| changes.get(&address.current());
        let targets: FxHashSet<_> = pairs.iter().map(|pair| pair.to.address()).collect();
        let failed = targets.iter().filter(|address| planned(address).is_none());
        let failed: FxHashSet<_> = failed.map(|address| address.resource.config()).collect();
        let mut verdicts = Vec::new();
        for pair in pairs {
            let has_basis = match &pair.basis {
                Basis::Rename(other) => targets.contains(other),
                Basis::Dependent(other) => planned(other).is_some_and(|it| is_unchanged(it)),
                _ => true,
            };
            let waits = || (pair.to.change.dependencies.iter()).any(|it| failed.contains(it));
            verdicts.push(match planned(pair.to.address()) {
                Some(_) if !has_basis => Verdict::Different,
                Some(change) => self.verdict(pair, change),
                // An error kept it from being planned. It is judged once its cause has been dropped.
                None if waits() => Verdict::Same,
                None => Verdict::Different,
            });
        }
        verdicts
    }

    fn verdict(&self, pair: &Pair, change: &Change) -> Verdict {
        if !matches!(change.action, Action::NoOp | Action::Update) {
            return Verdict::Replaced;
        }
        // No change proves nothing by itself, because `ignore_changes` can hide any difference.
        if matches!(pair.basis, Basis::Operator | Basis::ConfirmedRename)
            || (is_unchanged(change) && pair.fits())
            || self.is_identified(pair)
        {
            return Verdict::Same;
        }
        if pair.basis == Basis::SameIndex || self.is_distinct(pair) {
            return Verdict::Unsure;
        }
        Verdict::Different
    }

    /// Whether the two agree on a text that no other object of their kind has.
    pub(super) fn is_distinct(&self, pair: &Pair) -> bool {
        self.distinct_facts(pair).next().is_some()
    }

    /// Whether the two have the same name, which no other object of their kind has.
    pub(super) fn is_named(&self, pair: &Pair) -> bool {
        self.distinct_facts(pair).any(|fact| fact.is_name) && pair.changed_names().next().is_none()
    }

    /// Whether an update gives an object another name.
    pub(super) fn is_renamed(&self, change: &Arc<Change>) -> bool {
        change.action == Action::Update
            && Pair::between(self.trial, change, change)
                .is_some_and(|pair| pair.changed_names().next().is_some())
    }

    /// Whether a change leaves an object a name that no other of its kind has.
    pub(super) fn stays_named(&self, change: &Arc<Change>) -> bool {
        Pair::between(self.trial, change, change).is_some_and(|pair| self.is_named(&pair))
    }

    /// Like `is_distinct`, for a text that is made from the key of the instance or of its module.
    /// The only object of its kind is distinct by any setting, which its successor would share.
    pub(super) fn has_own_text(&self, pair: &Pair) -> bool {
        let Some(block) = self.block(&pair.to) else {
            return false;
        };
        let module = pair.to.address().module().path();
        let varies = |it: &Ref| self.varies_by_instance(&module, it, &mut FxHashSet::default());
        self.distinct_facts(pair).any(|fact| {
            let is_block = !pair
                .to
                .schema
                .block
                .attributes
                .contains_key(&fact.attribute);
            match block.body.attribute(&fact.attribute) {
                Some(attribute) => eval::references(&attribute.value).iter().any(varies),
                None => is_block && eval::body_references(&block.body).iter().any(varies),
            }
        })
    }

    /// Whether a reference leads to `each` or `count`, through locals and module inputs.
    fn varies_by_instance(
        &self,
        module: &ModulePath,
        reference: &Ref,
        seen: &mut FxHashSet<(ModulePath, Span, Reference)>,
    ) -> bool {
        let Some(node) = self.trial.context.config.module(module) else {
            return false;
        };
        if !seen.insert((module.clone(), reference.span, reference.subject.clone())) {
            return false;
        }
        let source = match &reference.subject {
            Reference::Each(_) | Reference::Count(_) => return true,
            Reference::Local(name) => node.locals.get(name).map(|it| (module.clone(), &it.value)),
            Reference::Variable(name) => {
                let argument = node
                    .call
                    .as_ref()
                    .and_then(|it| it.arguments.attribute(name));
                module.parent().zip(argument.map(|it| &it.value))
            }
            _ => None,
        };
        source.is_some_and(|(module, expression)| {
            let references = eval::references(part_at(expression, &reference.rest));
            with_stack(|| {
                references
                    .iter()
                    .any(|it| self.varies_by_instance(&module, it, seen))
            })
        })
    }

    /// Whether a move would keep a provisioner from running that a create runs.
    pub(super) fn skips_provisioner(&self, pair: &Pair) -> bool {
        let block = self.block(&pair.to);
        block.is_some_and(|block| block.provisioners.iter().any(|it| it.when == When::Create))
    }

    fn block(&self, side: &Side) -> Option<&Resource> {
        let config = &self.trial.context.config;
        Some(config.resource(&side.address().resource.config())?)
    }

    /// An attribute of no fixed shape that forces replacement, such as `triggers`, is there to
    /// identify the object. Others that force it, such as a region, are shared by many.
    pub(super) fn is_identified(&self, pair: &Pair) -> bool {
        let is_trigger = |fact: &Fact| {
            let attribute = pair.from.schema.block.attributes.get(&fact.attribute);
            attribute.is_some_and(|it| matches!(it.ty, Type::Dynamic | Type::Map(_)))
                && self.forces_replacement(&pair.from, &fact.attribute)
        };
        pair.changed_names().next().is_none()
            && (self.distinct_facts(pair)).any(|fact| fact.is_name || is_trigger(fact))
    }

    fn distinct_facts<'p>(&self, pair: &'p Pair) -> impl Iterator<Item = &'p Fact> {
        let texts = pair.agreeing().filter(|fact| fact.is_text);
        texts.filter(|fact| !self.is_common(&pair.from, fact))
    }

    fn is_common(&self, side: &Side, fact: &Fact) -> bool {
        let mut by_kind = self.common_facts.borrow_mut();
        let common = by_kind.entry(side.kind).or_insert_with(|| {
            let (mut seen, mut common) = (FxHashSet::default(), FxHashSet::default());
            for change in &self.trial.plan.changes {
                if !is_current_and_managed(change) || kind_of(change) != side.kind {
                    continue;
                }
                for fact in Side::new(change, &change.before, side.schema.clone()).facts {
                    if !seen.insert(fact.id) {
                        common.insert(fact.id);
                    }
                }
            }
            common
        });
        common.contains(&fact.id)
    }

    fn forces_replacement(&self, old: &Side, attribute: &Name) -> bool {
        let mut answers = self.forces_replacement.borrow_mut();
        let answer = answers.entry((old.kind, attribute.clone()));
        *answer.or_insert_with(|| self.ask_provider(old, attribute) == Some(true))
    }

    /// Plans the way back to an object from a copy that has other texts in one attribute.
    fn ask_provider(&self, old: &Side, attribute: &Name) -> Option<bool> {
        let stored = self.trial.plan.prior_state.current(old.address())?;
        let real = old.change.before.unmark_deep().0;
        let altered = real
            .get(attribute)?
            .transform(&mut |_, part| match part.as_str() {
                Some(text) => Value::string(format!("{text}x")),
                None => part,
            });
        let mut config = real.clone();
        for (name, schema) in &old.schema.block.attributes {
            if !schema.optional && !schema.required {
                config = config.with_entry(name.clone(), Value::null(schema.ty.clone()));
            }
        }
        let request = PlanRequest {
            subject: Subject::new(old.address().type_name(), old.address()),
            prior: &Object {
                identity: old.change.before_identity.clone(),
                private: stored.private.clone().into(),
                ..Object::plain(real.with_entry(attribute.clone(), altered))
            },
            proposed: &real,
            config: &config,
            provider_meta: None,
        };
        let provider = self.trial.pool.provider(&old.change.provider)?;
        let planned = provider.plan(request, &mut Diagnostics::new()).ok()?;
        let mut first_steps = (planned.requires_replace.iter()).filter_map(|it| it.steps().first());
        Some(first_steps.any(|step| step.name() == Some(attribute)))
    }
}

/// The item that `steps` lead to, as far as the objects on the way are written out.
fn part_at<'e>(mut expression: &'e Expr, steps: &[StaticStep]) -> &'e Expr {
    for step in steps {
        let (ExprKind::Object(items), StaticStep::Attribute(name, _)) = (expression.kind(), step)
        else {
            break;
        };
        let is_named = |key: &Expr| eval::constant(key).is_ok_and(|it| it.as_str() == Some(name));
        match items.iter().rfind(|item| is_named(&item.key)) {
            Some(item) => expression = &item.value,
            None => break,
        }
    }
    expression
}

/// A change of what is sensitive leaves the object as it is.
pub(super) fn is_unchanged(change: &Change) -> bool {
    change.action == Action::NoOp
        || (change.action == Action::Update
            && change.before.unmark_deep().0 == change.after.unmark_deep().0)
}
