//! Finding the destroys and creates that are one object under a new address.
//!
//! Values and addresses only suggest pairs. A pair counts once it has been planned as a move. One
//! move makes its dependents' values known, so the search goes on in rounds.

mod dependents;
mod facts;
mod judging;
mod lists;
mod lookalikes;
mod matching;
mod places;
mod renames;
mod swaps;
mod twins;
mod uses;

use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::MoveSearch;
use super::trial::{Changes, Trial};
use crate::moves::Removals;
use crate::plan::{Action, Change, FoundMoves, Mode, StateMove};
use facts::{Side, Sides};
use judging::{Judge, Verdict};
use planwalk_lang::addr::{self, ResourceInstance};
use planwalk_lang::state::State;

/// Each trial is one more walk.
const MAX_QUICK_TRIALS: usize = 16;
const MAX_THOROUGH_TRIALS: usize = 200;
/// For checking what has been found once the rounds have used up their trials.
const CLOSING_TRIALS: usize = 8;

/// An old object, and the address that may be its new one.
#[derive(Clone)]
struct Pair {
    from: Rc<Side>,
    to: Rc<Side>,
    basis: Basis,
}

/// What suggested a pair.
#[derive(Clone, PartialEq)]
enum Basis {
    Values,
    Operator,
    /// The pair that leads to this address has the same rename.
    Rename(ResourceInstance),
    /// Enough pairs have the same rename for the address alone to identify an object.
    ConfirmedRename,
    /// Like `ConfirmedRename`, for an element of a list, whose index says nothing of it.
    SameIndex,
    /// The pair that leads to this address depends on it, and has the same change of key.
    Dependent(ResourceInstance),
}

impl Basis {
    fn is_confirmed_rename(&self) -> bool {
        matches!(self, Self::ConfirmedRename | Self::SameIndex)
    }
}

impl Pair {
    fn new(from: &Rc<Side>, to: &Rc<Side>, basis: Basis) -> Self {
        let (from, to) = (from.clone(), to.clone());
        Self { from, to, basis }
    }

    fn as_move(&self) -> StateMove {
        StateMove {
            from: self.from.address().clone(),
            to: self.to.address().clone(),
        }
    }

    fn ends(&self) -> (ResourceInstance, ResourceInstance) {
        (self.from.address().clone(), self.to.address().clone())
    }
}

struct Search<'a> {
    trial: &'a Trial<'a>,
    judge: Judge<'a>,
    trials_left: usize,
    is_cut_short: bool,
    /// They have been planned together.
    accepted: Vec<Pair>,
    /// The plan's changes once `accepted` have moved.
    changes: Changes,
    /// The last verdict on each pair that failed.
    rejected: FxHashMap<(ResourceInstance, ResourceInstance), (Pair, Verdict)>,
}

/// `stored` is the state before the refresh, with the moves of the configuration made.
pub(super) fn find(trial: &Trial, stored: &State, index_shifts: &[StateMove]) -> FoundMoves {
    let (plan, effort) = (trial.plan, &trial.options.move_search);
    let trials_left = match effort {
        MoveSearch::Off | MoveSearch::IndexShifts => return FoundMoves::default(),
        MoveSearch::Quick => MAX_QUICK_TRIALS,
        MoveSearch::Thorough { .. } => MAX_THOROUGH_TRIALS,
    };
    if plan.mode != Mode::Normal || !plan.is_complete() {
        return FoundMoves::default();
    }
    let mut search = Search {
        trial,
        judge: Judge::new(trial),
        trials_left,
        is_cut_short: false,
        accepted: Vec::new(),
        changes: Changes::new(),
        rejected: FxHashMap::default(),
    };
    let removals = Removals::new(&trial.context.config);
    // An object that is gone or in doubt keeps its address taken.
    let in_doubt: FxHashSet<_> = stored
        .doubts
        .iter()
        .map(|it| &it.address.instance)
        .collect();
    let is_free = |address| stored.instance(address).is_none() && !in_doubt.contains(address);
    let (mut destroys, mut creates) = (Vec::new(), Vec::new());
    for change in plan.changes.iter().filter(|it| is_current_and_managed(it)) {
        let address = &change.address.instance;
        match change.action {
            Action::Delete if !removals.names(&address.resource) => destroys.push(change),
            Action::Create if is_free(address) => creates.push(change),
            _ => {}
        }
    }
    if let MoveSearch::Thorough { new, .. } = effort {
        creates.retain(|change| !new.contains(&change.address.instance));
    }
    let mut found = search.find_pairs(&destroys, &creates);
    if found.pairs.is_empty() && !index_shifts.is_empty() {
        // No object moves twice in an index shift, so its moves can also be made at once.
        found.in_state = index_shifts.to_vec();
    } else if found.pairs.is_empty() {
        found.in_state = swaps::find(&mut search, &destroys, &creates);
    }
    found.is_cut_short = search.is_cut_short;
    found
}

fn is_current_and_managed(change: &Change) -> bool {
    change.address.deposed.is_none() && change.address.instance.mode() == addr::Mode::Managed
}

impl Search<'_> {
    fn find_pairs(&mut self, destroys: &[&Arc<Change>], creates: &[&Arc<Change>]) -> FoundMoves {
        let all = Sides::new(self.trial, destroys, creates);
        if let MoveSearch::Thorough { chosen, .. } = &self.trial.options.move_search {
            self.try_pairs(all.chosen(chosen));
        }
        let mut rest = self.unpaired(&all);
        while let candidates = self.candidates(&rest)
            && !candidates.is_empty()
            && !self.is_cut_short
        {
            self.try_pairs(candidates);
            rest = self.unpaired(&all);
        }
        self.trials_left = self.trials_left.max(CLOSING_TRIALS);
        self.withdraw_contradicted(&rest);
        let rest = self.unpaired(&all);
        let mut found = FoundMoves {
            pairs: self.accepted.iter().map(Pair::as_move).collect(),
            twins: twins::find(self, &rest),
            ..FoundMoves::default()
        };
        for pair in self.rejected_as(Verdict::Replaced, &rest) {
            if pair.basis.is_confirmed_rename() {
                found.replaced.push(pair.as_move());
            }
        }
        found.pairs.sort_by(|a, b| a.from.cmp(&b.from));
        found
    }

    /// The sides that no accepted pair has, with the values that are known by now.
    fn unpaired(&self, all: &Sides) -> Sides {
        let mut rest = all.without(&self.accepted);
        for side in &mut rest.new {
            if let Some(change) = self.changes.get(&side.change.address)
                && change.after != side.change.after
            {
                *side = side.planned_as(change);
            }
        }
        rest
    }

    /// No side is in two of them.
    fn candidates(&self, rest: &Sides) -> Vec<Pair> {
        let is_worth_trying = |pair: &Pair| match self.rejected.get(&pair.ends()) {
            Some((earlier, _)) => {
                earlier.to.change.after != pair.to.change.after
                    || (pair.basis.is_confirmed_rename() && earlier.basis != pair.basis)
            }
            None => true,
        };
        let mut pairs = matching::by_values(rest, &self.judge);
        pairs.retain(is_worth_trying);
        let by_address = |known: &[Pair]| {
            let rest = rest.without(known);
            renames::by_address(&self.accepted, known, &rest, &self.judge, &is_worth_trying)
        };
        // Objects that are alike go where their users and neighbours go, whatever their own order.
        let (distinct, mut alike): (Vec<_>, Vec<_>) =
            pairs.into_iter().partition(|it| self.judge.is_distinct(it));
        if !alike.is_empty() {
            let mut partners = FxHashMap::default();
            for (from, to) in by_address(&distinct).iter().map(Pair::ends) {
                partners.extend([(from.clone(), to.clone()), (to, from)]);
            }
            let agrees = |one: &Side, other: &Side| {
                (partners.get(one.address())).is_none_or(|it| it == other.address())
            };
            alike.retain(|pair| agrees(&pair.from, &pair.to) && agrees(&pair.to, &pair.from));
        }
        // Otherwise a rename speaks only for what the values have nothing new to say about.
        let mut pairs = [distinct, alike].concat();
        pairs.extend(by_address(&pairs));
        pairs
    }

    /// Accepts those of `candidates` that hold.
    fn try_pairs(&mut self, candidates: Vec<Pair>) {
        if candidates.is_empty() {
            return;
        }
        let pairs = [&self.accepted[..], &candidates].concat();
        if let Some((pairs, changes)) = self.holding(pairs) {
            (self.accepted, self.changes) = (pairs, changes);
        }
    }

    /// The pairs that hold together, with their plan. One may hold only thanks to another that
    /// fails, so the rest are planned again each time.
    fn holding(&mut self, mut pairs: Vec<Pair>) -> Option<(Vec<Pair>, Changes)> {
        let accepted: FxHashSet<_> = self.accepted.iter().map(Pair::ends).collect();
        let is_accepted = |pair: &Pair| accepted.contains(&pair.ends());
        while !pairs.is_empty() {
            if pairs.len() == accepted.len() && pairs.iter().all(is_accepted) {
                return None;
            }
            let moves: Vec<_> = pairs.iter().map(Pair::as_move).collect();
            let (changes, has_errors) = self.plan(&moves)?;
            let mut verdicts = self.judge.verdicts(&pairs, &changes);
            if verdicts.iter().all(|verdict| *verdict == Verdict::Same) {
                if !has_errors {
                    return Some((pairs, changes));
                }
                // Something else fails because of the new moves, and nothing says which.
                for (verdict, pair) in verdicts.iter_mut().zip(&pairs) {
                    if !is_accepted(pair) || pairs.len() < accepted.len() {
                        *verdict = Verdict::Different;
                    }
                }
            }
            for (pair, verdict) in std::mem::take(&mut pairs).into_iter().zip(verdicts) {
                match verdict {
                    Verdict::Same => pairs.push(pair),
                    _ => _ = self.rejected.insert(pair.ends(), (pair, verdict)),
                }
            }
        }
        Some((Vec::new(), Changes::new()))
    }

    /// The changes after `moves`, and whether there were errors. It is `None` past the limit.
    fn plan(&mut self, moves: &[StateMove]) -> Option<(Changes, bool)> {
        if self.trials_left == 0 || self.trial.context.control.is_stopping() {
            self.is_cut_short = true;
            return None;
        }
        self.trials_left -= 1;
        Some(self.trial.changes_after_all_at_once(moves))
    }

    /// Leaves to the operator the pairs that the rest of the plan speaks against.
    fn withdraw_contradicted(&mut self, rest: &Sides) {
        let (mut contradicted, others) =
            renames::split_contradicted(&self.accepted, rest, &self.judge);
        let (lookalikes, others) = lookalikes::split(others, &self.changes, &self.judge);
        contradicted.extend(lookalikes);
        if contradicted.is_empty() {
            return;
        }
        for pair in contradicted {
            self.rejected.insert(pair.ends(), (pair, Verdict::Unsure));
        }
        (self.accepted, self.changes) = self.holding(others).unwrap_or_default();
    }

    /// The rejected pairs whose sides are both among `rest`, in address order.
    fn rejected_as(&self, wanted: Verdict, rest: &Sides) -> Vec<Pair> {
        let sides = rest.old.iter().chain(&rest.new);
        let free: FxHashSet<_> = sides.map(|side| side.address()).collect();
        let mut pairs = Vec::new();
        for ((from, to), (pair, verdict)) in &self.rejected {
            if *verdict == wanted && free.contains(from) && free.contains(to) {
                pairs.push(pair.clone());
            }
        }
        pairs.sort_by_cached_key(Pair::ends);
        pairs
    }
}
