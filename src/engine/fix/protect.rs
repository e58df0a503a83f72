//! Protecting an object with `prevent_destroy`.

use super::{Fix, Planned};
use crate::plan::{Action, Change};
use planwalk_lang::addr::{Mode, ResourceInstance};
use planwalk_lang::config::{ModuleNode, Repetition, Resource};
use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_lang::patch::{Draft, WrittenBlocks, check_native};

pub(super) fn can_protect(planned: Planned, change: &Change) -> bool {
    change.address.deposed.is_none()
        && block_of(planned, change).is_ok_and(|(_, block)| !block.lifecycle.prevent_destroy)
}

pub(super) fn is_protected(planned: Planned, change: &Change) -> bool {
    let block = planned
        .context
        .config
        .resource(&change.address.instance.resource.config());
    block.is_some_and(|block| block.lifecycle.prevent_destroy)
}

/// A note for each object that keeps the real plan failing, where this one overlooks that.
pub(super) fn still_prevented(planned: Planned, fix: &Fix) -> Vec<String> {
    let mut notes = Vec::new();
    for change in &fix.plan.as_ref().unwrap_or(planned.plan).changes {
        let address = &change.address;
        if change.action.destroys() && address.deposed.is_none() && is_protected(planned, change) {
            notes.push(format!("The plan still fails: it would destroy {address}, whose block sets prevent_destroy."));
        }
    }
    notes
}

pub(super) fn propose(planned: Planned, instance: &ResourceInstance) -> Result<Fix, Diagnostics> {
    let (module, block) = block_of(planned, planned.change(instance)?)?;
    if block.lifecycle.prevent_destroy {
        return Ok(Fix {
            notes: vec![format!("{instance} is already protected.")],
            ..Fix::default()
        });
    }
    let labels = [&*block.addr.type_name, &*block.addr.name];
    let written = WrittenBlocks::new(&planned.context.config).find(module, "resource", &labels);
    let mut draft = Draft::default();
    draft.prevent_destroy(&written)?;
    let mut editor = planned.editor();
    draft.apply(&mut editor)?;
    let mut fix = planned.check(editor.finish().into())?;

    let count = planned.changes_of(block).count();
    if count > 1 {
        let note = format!("prevent_destroy covers all {count} instances of the block.");
        fix.notes.push(note);
    } else if !matches!(block.repetition, Repetition::Single) || !module.path.is_root() {
        let note = "prevent_destroy covers every instance that the block comes to have.";
        fix.notes.push(note.to_owned());
    }
    let note = "Removing the block removes the protection too.";
    fix.notes.push(note.to_owned());
    Ok(fix)
}

/// The block to edit, if the plan would still succeed with it protected.
fn block_of<'a>(
    planned: Planned<'a>,
    change: &Change,
) -> Result<(&'a ModuleNode, &'a Resource), Diagnostic> {
    let instance = &change.address.instance;
    let refusal = |detail: String| Diagnostic::error("Cannot protect the object").detail(detail);
    if instance.mode() != Mode::Managed {
        return Err(refusal(format!("{instance} is only read.")));
    }
    let config = &planned.context.config;
    let address = instance.resource.config();
    let (Some(module), Some(block)) = (config.module(&address.module), config.resource(&address))
    else {
        let detail = format!("{instance} has no block to hold prevent_destroy.");
        return Err(refusal(detail));
    };
    if !config.is_own_module(&module.path) {
        return Err(refusal(format!(
            "The block of {instance} is in an installed module, which is not edited."
        )));
    }
    check_native(block.span)?;
    if let Some(destroyed) = planned.changes_of(block).find(|it| it.action.destroys()) {
        let is_deleted = destroyed.action == Action::Delete;
        let verb = if is_deleted { "destroys" } else { "replaces" };
        let error = refusal(format!(
            "The plan {verb} {}. With prevent_destroy on its block, planning would fail.",
            destroyed.address
        ));
        return Err(error.help("Undo what causes that change first, or apply it."));
    }
    Ok((module, block))
}
