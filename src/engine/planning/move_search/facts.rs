//! An object as a set of facts, each one plain value in one place, so that objects can be looked up
//! by what they hold.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Basis, Pair};
use crate::plan::{Change, StateMove};
use crate::planning::trial::Trial;
use planwalk_lang::addr::{Name, ResourceInstance};
use planwalk_lang::schema::ResourceSchema;
use planwalk_lang::system::with_stack;
use planwalk_lang::value::{Kind, Value};

/// An object can move only within its resource type and provider configuration.
pub(super) type KindId = u64;
pub(super) type FactId = u64;

/// Null, empty, zero and false are no facts, because providers use them for one another.
pub(super) struct Fact {
    /// It covers the kind of object, the place and the value.
    pub id: FactId,
    pub place: u64,
    /// The top-level attribute or block that holds it.
    pub attribute: Name,
    pub is_text: bool,
    /// It is called `name`, or the provider ends the object's id with it.
    pub is_name: bool,
    /// The provider never fills in its attribute, so a configuration has set it.
    pub is_configured: bool,
}

/// An old object, or what is planned for an address.
pub(super) struct Side {
    pub change: Arc<Change>,
    pub schema: Arc<ResourceSchema>,
    pub kind: KindId,
    /// Sorted by id.
    pub facts: Vec<Fact>,
    /// An argument waits for something that is not known yet.
    pub is_pending: bool,
}

/// Both are in address order.
#[derive(Clone, Default)]
pub(super) struct Sides {
    pub old: Vec<Rc<Side>>,
    pub new: Vec<Rc<Side>>,
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

pub(super) fn kind_of(change: &Change) -> KindId {
    hash((&change.provider, change.address.instance.type_name()))
}

impl Sides {
    /// It leaves out the kinds that only one side has.
    pub(super) fn new(trial: &Trial, old: &[&Arc<Change>], new: &[&Arc<Change>]) -> Self {
        if old.is_empty() || new.is_empty() {
            return Self::default();
        }
        let read =
            |ours: &[&Arc<Change>], others: &[&Arc<Change>], value: fn(&Change) -> &Value| {
                let kinds: FxHashSet<_> = others.iter().map(|change| kind_of(change)).collect();
                let mut sides = Vec::new();
                for change in ours.iter().filter(|it| kinds.contains(&kind_of(it))) {
                    let resource = &change.address.instance.resource.local;
                    if let Ok(schema) = trial.pool.schema(&change.provider, resource) {
                        sides.push(Rc::new(Side::new(change, value(change), schema)));
                    }
                }
                sides
            };
        Self {
            old: read(old, new, |change| &change.before),
            new: read(new, old, |change| &change.after),
        }
    }

    pub(super) fn without(&self, pairs: &[Pair]) -> Self {
        let from: FxHashSet<_> = pairs.iter().map(|pair| pair.from.address()).collect();
        let to: FxHashSet<_> = pairs.iter().map(|pair| pair.to.address()).collect();
        let mut rest = self.clone();
        rest.old.retain(|side| !from.contains(side.address()));
        rest.new.retain(|side| !to.contains(side.address()));
        rest
    }

    /// Those of an operator's answers that name two free sides of one kind.
    pub(super) fn chosen(&self, moves: &[StateMove]) -> Vec<Pair> {
        let (mut old, mut new) = (by_address(&self.old), by_address(&self.new));
        let mut pairs = Vec::new();
        for StateMove { from, to } in moves {
            if let Some((from, to)) = old.remove(from).zip(new.remove(to))
                && from.kind == to.kind
            {
                pairs.push(Pair::new(from, to, Basis::Operator));
            }
        }
        pairs
    }
}

fn by_address(sides: &[Rc<Side>]) -> FxHashMap<&ResourceInstance, &Rc<Side>> {
    sides.iter().map(|side| (side.address(), side)).collect()
}

impl Side {
    /// `value` is one of the change's two.
    pub(super) fn new(change: &Arc<Change>, value: &Value, schema: Arc<ResourceSchema>) -> Self {
        let value = value.unmark_deep().0;
        let kind = kind_of(change);
        let ids = ["id", "arn"].map(|name| value.get(name).and_then(Value::as_str));
        let mut facts = Vec::new();
        let mut is_pending = false;
        for (name, part) in value.entries().into_iter().flatten() {
            let attribute = schema.block.attributes.get(name);
            if attribute.is_some_and(|it| !it.optional && !it.required) {
                continue;
            }
            let is_configured = attribute.is_none_or(|it| !it.computed);
            let is_plain = attribute.is_some_and(|it| it.nested.is_none());
            is_pending |= is_configured && is_plain && !part.is_wholly_known();
            leaves(part, hash((kind, name)), name, &mut |place, key, leaf| {
                let ends_an_id = |text| ids.iter().flatten().any(|id| ends_with_word(id, text));
                let is_name = |text| key.eq_ignore_ascii_case("name") || ends_an_id(text);
                facts.push(Fact {
                    id: hash((place, leaf)),
                    place,
                    attribute: name.clone(),
                    is_text: leaf.as_str().is_some(),
                    is_name: leaf.as_str().is_some_and(is_name),
                    is_configured,
                });
            });
        }
        facts.sort_by_key(|fact| fact.id);
        facts.dedup_by_key(|fact| fact.id);
        Self {
            change: change.clone(),
            schema,
            kind,
            facts,
            is_pending,
        }
    }

    pub(super) fn planned_as(&self, change: &Arc<Change>) -> Rc<Self> {
        Rc::new(Self::new(change, &change.after, self.schema.clone()))
    }

    pub(super) fn address(&self) -> &ResourceInstance {
        &self.change.address.instance
    }

    /// The arguments of a password or a key say how it is made, and not whose it is.
    pub(super) fn makes_a_secret(&self) -> bool {
        let mut attributes = self.schema.block.attributes.values();
        attributes.any(|it| it.sensitive && it.computed && !it.optional)
    }

    pub(super) fn has(&self, fact: &Fact) -> bool {
        (self.facts.binary_search_by_key(&fact.id, |it| it.id)).is_ok()
    }
}

impl Pair {
    /// The object that `old` starts from, and the one that `new` plans.
    pub(super) fn between(trial: &Trial, old: &Arc<Change>, new: &Arc<Change>) -> Option<Self> {
        let sides = Sides::new(trial, &[old], &[new]);
        Some(Self::new(
            sides.old.first()?,
            sides.new.first()?,
            Basis::Values,
        ))
    }

    /// Whether the old object has all that is known of the new one.
    pub(super) fn fits(&self) -> bool {
        self.to.facts.iter().all(|fact| self.from.has(fact))
    }

    /// The old object's facts that the new one has too.
    pub(super) fn agreeing(&self) -> impl Iterator<Item = &Fact> {
        self.from.facts.iter().filter(|fact| self.to.has(fact))
    }

    /// The old object's names for which the new one has another.
    pub(super) fn changed_names(&self) -> impl Iterator<Item = &Fact> {
        let is_new = |fact: &&Fact| !self.from.has(fact);
        let has_another = move |place| {
            self.to
                .facts
                .iter()
                .filter(is_new)
                .any(|it| it.place == place)
        };
        let names = self.from.facts.iter().filter(|fact| fact.is_name);
        names.filter(move |fact| !self.to.has(fact) && has_another(fact.place))
    }
}

/// Visits each value that is a fact, with its place and the last name on the way there.
fn leaves(value: &Value, place: u64, key: &str, visit: &mut dyn FnMut(u64, &str, &Value)) {
    with_stack(|| match value.kind() {
        Kind::Null | Kind::Unknown(_) | Kind::Bool(false) | Kind::String("") => {}
        Kind::Number(_) if value.as_i64() == Some(0) => {}
        Kind::Bool(_) | Kind::Number(_) | Kind::String(_) => visit(place, key, value),
        Kind::Set(items) => {
            for item in items {
                leaves(item, hash(place), key, visit);
            }
        }
        Kind::List(items) | Kind::Tuple(items) => {
            for (index, item) in items.iter().enumerate() {
                leaves(item, hash((place, index)), key, visit);
            }
        }
        Kind::Map(entries) | Kind::Object(entries) => {
            for (name, item) in entries {
                leaves(item, hash((place, name)), name, visit);
            }
        }
    })
}

fn ends_with_word(id: &str, text: &str) -> bool {
    let rest = id.strip_suffix(text);
    rest.is_some_and(|rest| rest.is_empty() || rest.ends_with([':', '/', ',', '|']))
}
