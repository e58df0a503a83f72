//! Replacing an object that the plan would keep, and keeping one that is only tainted.

use super::protect::still_prevented;
use super::{Edits, Fix, Planned};
use crate::plan::{Action, Change, Reason};
use planwalk_lang::addr::{Mode, ResourceInstance};
use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_lang::state::{StateEdit, Status};

pub(super) fn can_replace(change: &Change) -> bool {
    matches!(change.action, Action::NoOp | Action::Update)
        && change.address.instance.mode() == Mode::Managed
}

pub(super) fn can_untaint(change: &Change) -> bool {
    change.reason == Some(Reason::Tainted)
}

pub(super) fn replace(planned: Planned, instance: &ResourceInstance) -> Result<Fix, Diagnostics> {
    if !can_replace(planned.change(instance)?) {
        let error = Diagnostic::error("Nothing to replace");
        let detail = format!("The plan keeps no object at {instance}.");
        return Err(error.detail(detail).into());
    }
    planned.check(Edits {
        replace: vec![instance.clone()],
        ..Edits::default()
    })
}

pub(super) fn untaint(planned: Planned, instance: &ResourceInstance) -> Result<Fix, Diagnostics> {
    let change = planned.change(instance)?;
    if !can_untaint(change) {
        let error = Diagnostic::error("Nothing to untaint");
        return Err(error.detail(format!("{instance} is not tainted.")).into());
    }
    let stored = change.stored_address();
    let mut fix = planned.check(Edits {
        state: vec![StateEdit::SetStatus(stored.clone(), Status::Ready)],
        ..Edits::default()
    })?;
    fix.notes.extend(still_prevented(planned, &fix));
    Ok(fix)
}
