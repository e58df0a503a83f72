//! Changes that an operator makes to a state by hand, without touching any real object.

use std::sync::Arc;

use super::{State, Status};
use crate::addr::ResourceInstance;
use crate::diag::Diagnostic;

#[derive(Clone, Debug, PartialEq)]
pub enum StateEdit {
    /// All leave before any arrives, so two instances can change places.
    Move(Vec<(ResourceInstance, ResourceInstance)>),
    SetStatus(ResourceInstance, Status),
}

impl StateEdit {
    /// After an error the state is only half edited, and must be dropped.
    pub fn apply(&self, state: &mut State) -> Result<(), Diagnostic> {
        match self {
            Self::Move(moves) => move_instances(state, moves),
            Self::SetStatus(address, status) => {
                state.current(address).ok_or_else(|| missing(address))?;
                state.edit_instance(address, |instance| {
                    if let Some(object) = &mut instance.current {
                        Arc::make_mut(object).status = *status;
                    }
                });
                Ok(())
            }
        }
    }
}

fn move_instances(
    state: &mut State,
    moves: &[(ResourceInstance, ResourceInstance)],
) -> Result<(), Diagnostic> {
    let mut leaving = Vec::new();
    for (from, to) in moves {
        let resource = state.resources.get(&from.resource);
        let provider = resource.ok_or_else(|| missing(from))?.provider.clone();
        let instance = state.remove_instance(from).ok_or_else(|| missing(from))?;
        leaving.push((from, to, provider, instance));
    }
    for (from, to, provider, instance) in leaving {
        if state.instance(to).is_some() {
            return Err(Diagnostic::error(format!("Cannot move {from} to {to}"))
                .detail("The state already has something at that address."));
        }
        state.set_instance(to, &provider, instance);
    }
    state.move_doubts(moves.iter().map(|(from, to)| (from, to)));
    Ok(())
}

fn missing(address: &ResourceInstance) -> Diagnostic {
    Diagnostic::error("No such resource instance")
        .detail(format!("The state has nothing at {address}."))
}
