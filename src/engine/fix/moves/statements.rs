//! Saying a set of moves with the fewest `moved` blocks.
//!
//! The widest block comes first. Each later one names an object as the earlier ones have left it,
//! which is the order in which Terraform follows them.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;

use crate::fix::Planned;
use crate::moves::parts::{self, Part};
use crate::moves::{Removals, guards_destroy};
use crate::plan::{Action, FoundMoves, StateMove};
use planwalk_lang::addr::{
    InstanceKey, ModuleInstance, ModulePath, Resource, ResourceInstance, Target,
};
use planwalk_lang::config::Config;

type Address = Vec<Part>;

/// One `moved` block, as the root module would have it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Statement {
    pub from: Address,
    pub to: Address,
}

impl Statement {
    /// With a key on neither side, a block moves all instances and keeps their keys.
    pub(super) fn keeps_keys(&self) -> bool {
        let has_key = |address: &Address| matches!(address.last(), Some(Part::Key(key)) if *key != InstanceKey::None);
        !has_key(&self.from) && !has_key(&self.to)
    }

    fn moves_one_object(&self) -> bool {
        !self.keeps_keys() && parts::target(&self.from).resource().is_some()
    }

    /// The paths of its ends, if it moves a module by more than its last key. Terraform orders such
    /// a block after those that lie in its source, and before those in its destination, whatever
    /// their keys. One that lies in both makes a cycle.
    pub(super) fn module_paths(&self) -> Option<(ModulePath, ModulePath)> {
        let (Target::Module(from), Target::Module(to)) =
            (parts::target(&self.from), parts::target(&self.to))
        else {
            return None;
        };
        let is_new_key = from.path() == to.path() && from.parent() == to.parent();
        (!is_new_key).then(|| (from.path(), to.path()))
    }

    fn may_form_cycle(&self) -> bool {
        self.module_paths().is_some_and(|(from, to)| {
            from.names().starts_with(to.names()) || to.names().starts_with(from.names())
        })
    }

    fn destination(&self, address: &[Part]) -> Address {
        [&self.to, &address[self.from.len()..]].concat()
    }
}

/// Where a stored instance is to end up.
enum Goal {
    At(Address),
    /// It may go there with its module, and need not.
    Replaced(Address),
    Anywhere,
}

struct Writer<'a> {
    config: &'a Config,
    /// Every instance, before any of the new blocks.
    stored: BTreeSet<Address>,
    /// The instances that the configuration has.
    declared: FxHashSet<Address>,
    modules: FxHashSet<&'a ModuleInstance>,
    /// By the addresses that the blocks so far have given them.
    objects: BTreeMap<Address, Goal>,
    /// The instances whose implied move leads away from their goals. A block has to name them
    /// where they are, because Terraform makes that move before it moves their modules.
    misled: FxHashSet<Address>,
}

pub(super) struct Statements {
    pub fewest: Vec<Statement>,
    /// One for each instance.
    pub each: Vec<Statement>,
    /// The pairs that no block can express.
    pub impossible: Vec<StateMove>,
}

pub(super) fn for_moves(planned: Planned, found: &FoundMoves) -> Statements {
    let mut writer = Writer::new(planned, found);
    let each = writer
        .on_their_way()
        .map(|(from, to)| (from.clone(), to.clone()));
    let mut each: Vec<_> = each.map(|(from, to)| Statement { from, to }).collect();
    let mut fewest = Vec::new();
    // A statement can shorten addresses, so the lengths are gone through until nothing is written.
    while let more = writer.widest_first()
        && !more.is_empty()
    {
        fewest.extend(more);
    }
    let stranded: FxHashSet<_> = writer.on_their_way().map(|(_, goal)| goal).collect();
    each.retain(|statement| !stranded.contains(&statement.to));
    let mut impossible = found.pairs.clone();
    impossible.retain(|pair| stranded.contains(&parts::of(&pair.to)));
    Statements {
        fewest,
        each,
        impossible,
    }
}

impl<'a> Writer<'a> {
    fn new(planned: Planned<'a>, found: &FoundMoves) -> Self {
        let config = &planned.context.config;
        let mut state = planned.state.clone();
        let moves = crate::moves::apply(config, &mut state, &mut Default::default());
        // Adding or dropping `count` implies a move only as long as no block names the resource.
        let start = |address: &ResourceInstance| {
            let key = moves.get(address).and_then(|it| it.implied_from.clone());
            parts::of(
                &address
                    .resource
                    .instance(key.unwrap_or(address.key.clone())),
            )
        };
        let ends = found.pairs.iter().flat_map(|pair| [&pair.from, &pair.to]);
        let named: FxHashSet<_> = ends.map(|address| address.resource.config()).collect();
        let mut writer = Self {
            config,
            stored: state
                .instances()
                .map(|(address, _)| start(&address))
                .collect(),
            declared: FxHashSet::default(),
            modules: planned.plan.modules.iter().collect(),
            objects: BTreeMap::new(),
            misled: FxHashSet::default(),
        };
        // A `removed` block, `prevent_destroy` and a provisioner hold only where the object is now.
        let removals = Removals::new(config);
        let is_tied = |resource: &Resource| {
            removals.names(resource) || guards_destroy(config, &resource.config())
        };
        for change in &planned.plan.changes {
            let address = &change.address.instance;
            if !matches!(change.action, Action::Delete | Action::Forget) {
                writer.declared.insert(parts::of(address));
            }
            if change.address.deposed.is_some()
                || change.before.is_null()
                || state.instance(address).is_none()
            {
                continue;
            }
            let goal = match change.action {
                Action::Delete if !is_tied(&address.resource) => Goal::Anywhere,
                Action::Delete | Action::Forget => Goal::At(start(address)),
                _ if named.contains(&address.resource.config()) => Goal::At(parts::of(address)),
                _ => Goal::At(start(address)),
            };
            writer.objects.insert(start(address), goal);
        }
        for StateMove { from, to } in &found.replaced {
            writer
                .objects
                .insert(start(from), Goal::Replaced(parts::of(to)));
        }
        for StateMove { from, to } in &found.pairs {
            writer.objects.insert(start(from), Goal::At(parts::of(to)));
            if start(from) != parts::of(from) && from.key != to.key {
                writer.misled.insert(start(from));
            }
        }
        writer
    }

    fn widest_first(&mut self) -> Vec<Statement> {
        let mut statements = Vec::new();
        let mut length = 1;
        while self
            .on_their_way()
            .any(|(address, _)| address.len() >= length)
        {
            for statement in self.candidates(length) {
                if self.is_allowed(&statement) && self.is_worth_writing(&statement) {
                    self.follow(&statement);
                    statements.push(statement);
                }
            }
            length += 1;
        }
        statements
    }

    fn on_their_way(&self) -> impl Iterator<Item = (&Address, &Address)> {
        self.objects
            .iter()
            .filter_map(|(address, goal)| match goal {
                Goal::At(goal) if goal != address => Some((address, goal)),
                _ => None,
            })
    }

    /// For each beginning of this length, the statement that brings most objects to their goals.
    fn candidates(&self, length: usize) -> Vec<Statement> {
        let mut counts: BTreeMap<&[Part], BTreeMap<&[Part], usize>> = BTreeMap::new();
        for (address, goal) in self.on_their_way() {
            if let Some(ending) = address.len().checked_sub(length)
                && ending <= parts::shared_ending(address, goal)
                && ending < goal.len()
            {
                let by_destination = counts.entry(&address[..length]).or_default();
                *by_destination
                    .entry(&goal[..goal.len() - ending])
                    .or_default() += 1;
            }
        }
        let mut statements = Vec::new();
        for (from, by_destination) in counts {
            let best = by_destination.into_iter().max_by_key(|(_, count)| *count);
            statements.extend(best.map(|(to, _)| Statement {
                from: from.to_vec(),
                to: to.to_vec(),
            }));
        }
        statements
    }

    /// Terraform refuses a move from what is still declared, and ignores one to a place in use.
    fn is_allowed(&self, statement: &Statement) -> bool {
        let Statement { from, to } = statement;
        if statement.moves_one_object() {
            return true;
        }
        if statement.may_form_cycle() {
            return false;
        }
        let is_source_gone = if statement.keeps_keys() {
            // The longer spelling would claim to move one instance, and would move them all.
            !matches!(from.last(), Some(Part::Key(_))) && !self.is_declared(from)
        } else {
            !(self.objects_in(from)).any(|(address, _)| self.declared.contains(address))
        };
        let first_stored = self.stored.range(to.clone()..).next();
        let is_taken = first_stored.is_some_and(|address| address.starts_with(to))
            || self.objects_in(to).next().is_some();
        is_source_gone && !is_taken
    }

    /// It must put no object in the place of another, and save a block if it moves more than it should.
    fn is_worth_writing(&self, statement: &Statement) -> bool {
        let (mut arrived, mut strays) = (0, 0);
        let moves_module = parts::target(&statement.from).resource().is_none();
        for (address, goal) in self.objects_in(&statement.from) {
            let destination = statement.destination(address);
            match goal {
                _ if moves_module && self.misled.contains(address) => return false,
                Goal::At(goal) if *goal == destination => arrived += 1,
                Goal::At(goal) if goal == address => return false,
                Goal::Replaced(goal) if *goal == destination => {}
                _ if self.declared.contains(&destination) => return false,
                // From there it could be named only together with all of its block.
                Goal::At(goal) if self.is_unnameable(&destination, goal) => return false,
                _ => strays += 1,
            }
        }
        arrived > 1 || (arrived == 1 && strays == 0)
    }

    fn is_unnameable(&self, address: &[Part], goal: &[Part]) -> bool {
        let no_key = Part::Key(InstanceKey::None);
        [address, goal].iter().all(|it| it.last() == Some(&no_key))
            && self.is_declared(&address[..address.len() - 1])
    }

    /// Whether a block or a module call is declared, in a module instance that exists.
    fn is_declared(&self, address: &[Part]) -> bool {
        let holder = parts::target(&address[..address.len() - 1]);
        let holder = holder.module();
        (holder.is_root() || self.modules.contains(holder)) && is_in_config(self.config, address)
    }

    fn follow(&mut self, statement: &Statement) {
        let moving = self.objects_in(&statement.from);
        for address in moving.map(|it| it.0.clone()).collect::<Vec<_>>() {
            if let Some(goal) = self.objects.remove(&address) {
                self.objects.insert(statement.destination(&address), goal);
            }
        }
    }

    fn objects_in(&self, beginning: &[Part]) -> impl Iterator<Item = (&Address, &Goal)> {
        let objects = self.objects.range(beginning.to_vec()..);
        objects.take_while(move |(address, _)| address.starts_with(beginning))
    }
}

/// Whether the configuration has the block or module call that an address ends in.
pub(super) fn is_in_config(config: &Config, address: &[Part]) -> bool {
    match parts::target(address) {
        Target::Module(module) => config.module(&module.path()).is_some(),
        Target::Resource(resource) | Target::Instance(ResourceInstance { resource, .. }) => {
            config.resource(&resource.config()).is_some()
        }
    }
}
