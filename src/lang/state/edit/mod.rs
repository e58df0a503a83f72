//! Changes that an operator makes to a state by hand, without touching any real object.

mod lookup;
mod moves;

use std::sync::Arc;

use super::{State, Status};
use crate::addr::{Mode, ResourceInstance, Target};
use crate::diag::Diagnostic;

#[derive(Clone, Debug, PartialEq)]
pub enum StateEdit {
    /// All leave before any arrives, so two instances can change places.
    Move(Vec<(ResourceInstance, ResourceInstance)>),
    /// What `state mv` does: an instance, a resource or a module goes to a vacant address.
    Rename {
        from: Target,
        to: Target,
    },
    /// Forgets the instances, with their deposed objects.
    Remove(Vec<ResourceInstance>),
    SetStatus(ResourceInstance, Status),
}

impl StateEdit {
    /// A [`StateEdit::SetStatus`], unless no object at such an address has a status.
    pub fn set_status(address: ResourceInstance, status: Status) -> Result<Self, Diagnostic> {
        if address.mode() == Mode::Managed {
            return Ok(Self::SetStatus(address, status));
        }
        let verb = match status {
            Status::Tainted => "taint",
            Status::Ready => "untaint",
        };
        Err(Diagnostic::error(format!("Cannot {verb} {address}"))
            .detail("Only managed resources are ever replaced."))
    }

    /// After an error the state is only half edited, and must be dropped.
    pub fn apply(&self, state: &mut State) -> Result<(), Diagnostic> {
        match self {
            Self::Move(moves) => moves::exchange(state, moves),
            Self::Rename { from, to } => moves::rename(state, from, to),
            Self::Remove(addresses) => {
                for address in addresses {
                    state
                        .remove_instance(address)
                        .ok_or_else(|| missing(address))?;
                }
                Ok(())
            }
            Self::SetStatus(address, status) => store_status(state, address, *status),
        }
    }
}

fn store_status(
    state: &mut State,
    address: &ResourceInstance,
    status: Status,
) -> Result<(), Diagnostic> {
    let object = state.current(address).ok_or_else(|| missing(address))?;
    if status == Status::Ready && !object.is_tainted() {
        return Err(Diagnostic::error("Resource instance is not tainted")
            .detail(format!("{address} is not tainted, so nothing was changed.")));
    }
    state.edit_instance(address, |instance| {
        if let Some(object) = &mut instance.current {
            Arc::make_mut(object).status = status;
        }
    });
    Ok(())
}

fn missing(address: &ResourceInstance) -> Diagnostic {
    Diagnostic::error("No such resource instance")
        .detail(format!("The state has nothing at {address}."))
}
