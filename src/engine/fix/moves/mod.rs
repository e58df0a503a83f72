//! Keeping objects that a refactoring would destroy and create again.

mod blocks;
mod chains;
mod cycles;
mod statements;
#[cfg(test)]
mod tests;

use rustc_hash::{FxHashMap, FxHashSet};

use super::protect::still_prevented;
use super::{Edits, Fix, Planned};
use crate::plan::{Action, FoundMoves, Mode, Plan, StateMove};
use crate::{MoveSearch, PlanOptions};
use planwalk_lang::addr::ResourceInstance;
use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_lang::state::StateEdit;
use statements::{Statement, Statements};

/// Writes `moved` blocks.
pub(super) fn propose(
    planned: Planned,
    chosen: &[StateMove],
    new: &[ResourceInstance],
) -> Result<Fix, Diagnostics> {
    let mut found = search(planned, chosen, new)?;
    let mut notes = Vec::new();
    for answer in chosen.iter().filter(|it| !found.pairs.contains(it)) {
        let StateMove { from, to } = answer;
        notes.push(format!(
            "{from} is left alone, because the plan does not keep it as {to}."
        ));
    }
    let Statements {
        fewest,
        each,
        impossible,
    } = statements::for_moves(planned, &found);
    for StateMove { from, to } in &impossible {
        notes.push(format!(
            "{from} is {to}, but a moved block cannot say so while {} is declared. `planwalk state mv` can move it.",
            from.resource
        ));
    }
    let impossible: FxHashSet<_> = impossible.iter().map(|it| &it.from).collect();
    found.pairs.retain(|pair| !impossible.contains(&pair.from));
    // A block in a module holds for all its instances, and one for a whole module or resource also
    // moves what is not paired. Either can fail by itself.
    let mut fix = check(planned, &fewest, &found, blocks::in_nearest_modules)
        .or_else(|_| check(planned, &fewest, &found, blocks::in_root))
        .or_else(|_| check(planned, &each, &found, blocks::in_root))?;
    if !found.in_state.is_empty() {
        let note = "No moved block can undo an index shift or a swap. `planwalk fix state-moves` does that in the state.";
        notes.push(note.to_owned());
    }
    notes.extend(still_prevented(planned, &fix));
    if found.is_cut_short {
        notes.push("The search stopped at its limit. Another may find more moves.".to_owned());
    }
    fix.notes.append(&mut notes);
    fix.twins = found.twins;
    Ok(fix)
}

/// Moves objects in the state, where `moved` blocks cannot.
pub(super) fn propose_in_state(planned: Planned) -> Result<Fix, Diagnostics> {
    let found = search(planned, &[], &[])?;
    let mut places: FxHashMap<_, _> = found.in_state.iter().map(|it| (&it.from, &it.to)).collect();
    let mut moves = Vec::new();
    // The stored state lacks the moves of the configuration, which would go astray after these.
    for change in planned
        .plan
        .changes
        .iter()
        .filter(|_| !found.in_state.is_empty())
    {
        let address = &change.address.instance;
        let from = change.stored_address();
        let to = places.remove(address).unwrap_or(address);
        // Only a provider can give an object another type, so such a move is left to its block.
        let is_converted = from.type_name() != address.type_name() && to == address;
        if change.address.deposed.is_none() && from != to && !is_converted {
            moves.push((from.clone(), to.clone()));
        }
    }
    let mut edits = Edits::default();
    if !moves.is_empty() {
        edits.state.push(StateEdit::Move(moves));
    }
    let mut fix = planned.check(edits)?;
    let destroyed = |plan: &Plan| {
        plan.changes
            .iter()
            .filter(|it| it.action.destroys())
            .count()
    };
    if (fix.plan.as_ref()).is_some_and(|after| destroyed(after) > destroyed(planned.plan)) {
        return Err(does_not_hold("More objects would be destroyed than now."));
    }
    fix.notes.extend(still_prevented(planned, &fix));
    if !found.pairs.is_empty() {
        let note = "Moved blocks can keep some objects. Index shifts and swaps are looked for once those are written.";
        fix.notes.push(note.to_owned());
    }
    Ok(fix)
}

fn search(
    planned: Planned,
    chosen: &[StateMove],
    new: &[ResourceInstance],
) -> Result<FoundMoves, Diagnostics> {
    let plan = planned.plan;
    if plan.mode != Mode::Normal || !plan.is_complete() {
        let detail = "This plan leaves something out, destroys everything or only refreshes.";
        let error = Diagnostic::error("Moves are found only in a whole plan");
        return Err(error.detail(detail).into());
    }
    if !plan.changes.iter().any(|change| change.action.destroys()) {
        return Ok(FoundMoves::default());
    }
    let (chosen, new) = (chosen.to_vec(), new.to_vec());
    let options = PlanOptions {
        move_search: MoveSearch::Thorough { chosen, new },
        ..planned.options.clone()
    };
    let plan = planned.plan_again(planned.context.config.clone(), planned.state, &options)?;
    Ok(plan.found_moves)
}

/// Plans the blocks, and refuses them unless they pair exactly what was found.
fn check(
    planned: Planned,
    statements: &[Statement],
    found: &FoundMoves,
    write: fn(Planned, &[Statement]) -> Result<Edits, Diagnostic>,
) -> Result<Fix, Diagnostics> {
    let mut fix = planned.check(write(planned, statements)?)?;
    let Some(after) = &fix.plan else {
        return Ok(fix);
    };
    let stored_address = |plan: &Plan, address: &ResourceInstance| {
        Some(plan.change(&address.current())?.stored_address().clone())
    };
    let action = |plan: &Plan, address: &ResourceInstance| {
        plan.change(&address.current()).map(|change| change.action)
    };
    for StateMove { from, to } in &found.pairs {
        if stored_address(after, to) != stored_address(planned.plan, from)
            || !matches!(action(after, to), Some(Action::NoOp | Action::Update))
        {
            return Err(does_not_hold(&format!("{from} is not kept as {to}.")));
        }
    }
    let paired: FxHashMap<_, _> = found.pairs.iter().map(|it| (&it.to, &it.from)).collect();
    for change in after
        .changes
        .iter()
        .filter(|it| it.address.deposed.is_none())
    {
        let address = &change.address.instance;
        let was = action(planned.plan, address);
        if was == Some(Action::Create) && change.action.is_replace() {
            let note = format!("{address} moves with what holds it, and is still replaced.");
            fix.notes.push(note);
        } else if was == Some(Action::Create) {
            if change.action != Action::Create && !paired.contains_key(address) {
                let detail = format!("{address} would be taken for another object.");
                return Err(does_not_hold(&detail));
            }
        } else if change.action.destroys() && was.is_some_and(|was| !was.destroys()) {
            return Err(does_not_hold(&format!("{address} would be destroyed.")));
        }
    }
    Ok(fix)
}

fn does_not_hold(detail: &str) -> Diagnostics {
    let error = Diagnostic::error("The moves do not plan as they should");
    error.detail(detail).into()
}
