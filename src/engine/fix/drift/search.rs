//! Choosing a remedy for each drifted part, by planning them all together.
//!
//! One plan is enough where every first guess holds. A part whose remedy fails goes on to its next.

use std::collections::{BTreeMap, BTreeSet};

use super::effects::{self, Effects};
use super::parts::Part;
use super::remedy::{self, Remedy};
use super::sameness::is_same;
use crate::fix::{Edits, Planned};
use crate::generate::json_document;
use crate::plan::{Action, Change, Plan};
use planwalk_lang::diag::{Code, Diagnostics};
use planwalk_lang::value::Value;

/// How many more plans are made in search of a patch that changes fewer other objects.
const NARROWING_PLANS: usize = 12;

pub(super) struct Wish<'a> {
    pub change: &'a Change,
    pub part: Part,
    /// Those that have not failed. The first is the one in use.
    pub remedies: Vec<Remedy>,
    /// A clause that says why no value is edited.
    pub why_no_value: Option<String>,
    /// A clause that says why `ignore_changes` is not used.
    pub why_no_ignore: Option<String>,
}

pub(super) struct Trial {
    pub edits: Edits,
    pub plan: Plan,
    pub effects: Effects,
}

/// The remedy in use for each of some wishes, by their positions.
type Choice = BTreeMap<usize, Remedy>;

impl Wish<'_> {
    fn reject(&mut self, reason: &str) {
        let why = if self.remedies.remove(0).is_ignore() {
            &mut self.why_no_ignore
        } else {
            &mut self.why_no_value
        };
        why.get_or_insert_with(|| reason.to_owned());
    }

    fn is_met_by(&self, plan: &Plan) -> bool {
        plan.change(&self.change.address).is_some_and(|change| {
            let planned = change.after.get_path(&self.part.path);
            let real = self.part.real.as_ref();
            // A list of one for its element is no drift, but a plan that writes it still changes it.
            let document = |part: Option<&Value>| part?.as_str().and_then(json_document);
            change.action == Action::NoOp
                || (is_same(real, planned) && document(real) == document(planned))
        })
    }
}

/// The plans that a search may still make.
pub(super) struct Budget {
    plans_left: usize,
    /// A plan was wanted when none was left.
    pub is_exceeded: bool,
}

impl Budget {
    pub(super) fn of(plans: usize) -> Self {
        Self {
            plans_left: plans,
            is_exceeded: false,
        }
    }

    fn take_plan(&mut self) -> bool {
        self.is_exceeded |= self.plans_left == 0;
        self.plans_left = self.plans_left.saturating_sub(1);
        !self.is_exceeded
    }
}

/// Leaves in each wish, as its first remedy, the one that the result has. Only a stop is an error.
pub(super) fn search(
    planned: Planned,
    wishes: &mut [Wish],
    budget: &mut Budget,
) -> Result<Option<Trial>, Diagnostics> {
    prefer_shared(wishes);
    loop {
        let choice = first_remedies(wishes);
        if choice.is_empty() || budget.is_exceeded {
            return Ok(None);
        }
        let mut rejected = conflicts(&choice);
        if rejected.is_empty() {
            if !budget.take_plan() {
                return Ok(None);
            }
            match try_out(planned, wishes, &choice)? {
                Ok(trial) => {
                    for at in choice
                        .keys()
                        .filter(|at| !wishes[**at].is_met_by(&trial.plan))
                    {
                        rejected.insert(*at, "the plan would still change it".to_owned());
                    }
                    if rejected.is_empty() {
                        return narrow(planned, wishes, trial, budget).map(Some);
                    }
                }
                Err(reason) => {
                    let groups = groups(&choice);
                    blame(planned, wishes, &groups, reason, &mut rejected, budget)?;
                }
            }
        }
        for (position, reason) in rejected {
            wishes[position].reject(&reason);
        }
    }
}

/// Where many objects were changed alike, one edit that they share comes before one for each.
fn prefer_shared(wishes: &mut [Wish]) {
    let mut users = BTreeMap::<_, usize>::new();
    for wish in wishes.iter_mut() {
        let mut seen = BTreeSet::new();
        (wish.remedies).retain(|remedy| seen.insert(remedy.identity()));
        for identity in seen {
            *users.entry(identity).or_default() += 1;
        }
    }
    for wish in wishes {
        wish.remedies.sort_by_cached_key(|remedy| {
            let users = std::cmp::Reverse(users[&remedy.identity()]);
            (remedy.is_ignore(), remedy.depth, users)
        });
    }
}

fn first_remedies(wishes: &[Wish]) -> Choice {
    let first = |(position, wish): (usize, &Wish)| Some((position, wish.remedies.first()?.clone()));
    wishes.iter().enumerate().filter_map(first).collect()
}

/// The choice, split so that wishes with the same edits stay together.
fn groups(choice: &Choice) -> Vec<Choice> {
    let mut groups = BTreeMap::<_, Choice>::new();
    for (position, remedy) in choice {
        let group = groups.entry(remedy.identity()).or_default();
        group.insert(*position, remedy.clone());
    }
    groups.into_values().collect()
}

/// The wishes that want different values in one place. None of them has a better claim.
fn conflicts(choice: &Choice) -> BTreeMap<usize, String> {
    let mut by_target = BTreeMap::<_, Vec<_>>::new();
    for (position, remedy) in choice {
        for (target, text) in remedy.identity() {
            by_target.entry(target).or_default().push((*position, text));
        }
    }
    let mut rejected = BTreeMap::new();
    for ((span, _), claims) in by_target {
        if claims.iter().any(|(_, text)| *text != claims[0].1) {
            let reason = format!("{span} would need different values at once");
            rejected.extend(claims.iter().map(|(at, _)| (*at, reason.clone())));
        }
    }
    rejected
}

/// The inner error is a clause that says what is wrong with the choice.
fn try_out(
    planned: Planned,
    wishes: &[Wish],
    choice: &Choice,
) -> Result<Result<Trial, String>, Diagnostics> {
    let edits = match remedy::patch(planned, choice.values()) {
        Ok(patch) => Edits::from(patch),
        Err(error) => {
            let detail = error.detail.trim_end_matches('.');
            return Ok(Err(format!("the edit cannot be made ({detail})")));
        }
    };
    let plan = match planned.plan_with(&edits) {
        Ok(plan) => plan,
        Err(errors) if errors.has_code(Code::Interrupted) => return Err(errors),
        Err(errors) => {
            let first = errors.iter().find(|it| it.is_error());
            let summary = first.map_or("", |it| &it.summary);
            return Ok(Err(format!("planning would fail ({summary})")));
        }
    };
    if let Some(change) = effects::newly_destroyed(planned.plan, &plan) {
        let verb = match change.action {
            Action::Delete => "destroy",
            Action::Create => "lose track of",
            _ => "replace",
        };
        return Ok(Err(format!("the edit would {verb} {}", change.address)));
    }
    let kept: BTreeSet<_> = choice
        .keys()
        .map(|at| &wishes[*at].change.address)
        .collect();
    let effects = effects::compare(planned.plan, &plan, |object| kept.contains(object));
    Ok(Ok(Trial {
        edits,
        plan,
        effects,
    }))
}

/// Halves groups that fail together until those that fail by themselves are found.
fn blame(
    planned: Planned,
    wishes: &[Wish],
    groups: &[Choice],
    reason: String,
    rejected: &mut BTreeMap<usize, String>,
    budget: &mut Budget,
) -> Result<(), Diagnostics> {
    let known = rejected.len();
    let (first, second) = groups.split_at(groups.len() / 2);
    if !first.is_empty() {
        for half in [first, second] {
            let choice = half.iter().flat_map(Choice::clone).collect();
            if budget.take_plan()
                && let Err(reason) = try_out(planned, wishes, &choice)?
            {
                blame(planned, wishes, half, reason, rejected, budget)?;
            }
        }
    }
    // Either one group is left, or the halves fail only together and one of them has to give way.
    if rejected.len() == known {
        let positions = second.iter().flat_map(Choice::keys);
        rejected.extend(positions.map(|at| (*at, reason.clone())));
    }
    Ok(())
}

/// Tries the other places that could give a value, and takes one that changes fewer objects.
fn narrow(
    planned: Planned,
    wishes: &mut [Wish],
    mut best: Trial,
    budget: &mut Budget,
) -> Result<Trial, Diagnostics> {
    let mut plans_left = NARROWING_PLANS;
    let mut chosen = first_remedies(wishes);
    for group in groups(&chosen) {
        for rank in 1.. {
            let alternative = |at: &usize| {
                let remedy = wishes[*at].remedies.get(rank).filter(|it| !it.is_ignore());
                Some((*at, remedy?.clone()))
            };
            let others: Option<Choice> = group.keys().map(alternative).collect();
            let is_worth_it =
                plans_left > 0 && !budget.is_exceeded && !best.effects.added.is_empty();
            let Some(others) = others.filter(|_| is_worth_it) else {
                break;
            };
            let mut choice = chosen.clone();
            choice.extend(others);
            if !conflicts(&choice).is_empty() {
                continue;
            }
            if !budget.take_plan() {
                break;
            }
            plans_left -= 1;
            if let Ok(trial) = try_out(planned, wishes, &choice)?
                && trial.effects.added.len() < best.effects.added.len()
                && choice.keys().all(|at| wishes[*at].is_met_by(&trial.plan))
            {
                (chosen, best) = (choice, trial);
            }
        }
    }
    for (position, remedy) in chosen {
        wishes[position].remedies = vec![remedy];
    }
    Ok(best)
}
