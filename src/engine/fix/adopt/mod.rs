//! Importing an object that exists, in place of creating it.

mod owners;
mod suggest;

pub(super) use owners::Owners;

use super::secret_texts::SecretTexts;
use super::{Edits, Fix, Planned};
use crate::generate::differing_attributes;
use crate::plan::{Action, Change, Plan, Reason};
use planwalk_lang::addr::{InstanceKey, ModulePath, ResourceInstance};
use planwalk_lang::config::{Import, ImportBy};
use planwalk_lang::diag::{Diagnostic, Diagnostics, Span};
use planwalk_lang::eval;
use planwalk_lang::state::{Doubt, Operation, StateEdit};
use planwalk_lang::syntax::Expr;
use planwalk_lang::value::{Value, quote};

pub(super) fn can_adopt(change: &Change) -> bool {
    change.action == Action::Create
}

/// With an empty id, the object is looked for.
pub(super) fn propose(
    planned: Planned,
    instance: &ResourceInstance,
    id: &str,
) -> Result<Fix, Diagnostics> {
    let change = planned.change(instance)?;
    if !can_adopt(change) {
        return Err(not_a_create(planned, change).into());
    }
    match id.trim() {
        "" => suggest::find(planned, change),
        id => adopt(planned, change, id),
    }
}

fn adopt(planned: Planned, create: &Change, id: &str) -> Result<Fix, Diagnostics> {
    let instance = &create.address.instance;
    // A provider's error may quote the id.
    refuse_secret(planned, None, instance, id)?;
    let mut editor = planned.editor();
    let imports = &planned.context.config.root().imports;
    match imports.iter().find_map(|block| own_id(block, instance)) {
        Some(earlier) => editor.replace(earlier, &quote(id))?,
        None => {
            let block = format!("import {{\nto = {instance}\nid = {}\n}}\n", quote(id));
            editor.append(&ModulePath::root(), "imports", &block)?;
        }
    }
    let edits = Edits {
        patch: editor.finish(),
        state: remove_deleted_object(planned, create)?,
        ..Edits::default()
    };
    let mut fix = (planned.check(edits.clone())).map_err(|errors| in_no_file(errors, &edits))?;
    let plan = fix.plan.as_ref().unwrap_or(planned.plan);
    let change = plan.change(&create.address);
    let Some(change) = change.filter(|change| change.import.is_some()) else {
        let detail = "With the import block, the plan still does not import it.";
        return Err(refusal(instance).detail(detail).into());
    };
    refuse_secret(planned, Some(plan), instance, id)?;
    let mut notes = Vec::from_iter(describe_differences(change));
    notes.extend(Owners::new(planned.context, plan).check(change)?);
    if change.action == Action::NoOp {
        notes.push("The real object matches the configuration.".to_owned());
    }
    if !edits.state.is_empty() {
        notes.push(format!(
            "The state still has the deleted object of {instance}. That is removed first, since \
             an import block is ignored while its address is taken."
        ));
    }
    if doubt_about(planned, create).is_some() {
        notes.push("Applying the import settles the doubt about its creation.".to_owned());
    }
    fix.notes.splice(..0, notes);
    Ok(fix)
}

/// What the apply would do to an imported object that is not as it is configured.
pub(super) fn describe_differences(change: &Change) -> Option<String> {
    let address = &change.address;
    let because = |names: Vec<String>| {
        if names.is_empty() {
            return String::new();
        }
        let names = names.join(", ");
        format!(", because it differs from the configuration in {names}")
    };
    if change.action.is_replace() {
        // A key in a path may be a secret, so only the attribute is named.
        let paths = change.replace_paths.iter();
        let names = paths.filter_map(|path| Some(path.steps().first()?.name()?.to_owned()));
        let mut names: Vec<_> = names.collect();
        names.dedup();
        return Some(format!(
            "WARNING: the apply would DESTROY the real object and create {address} anew{}.",
            because(names)
        ));
    }
    if change.action != Action::Update {
        return None;
    }
    if change.before.unmark_deep().0 == change.after.unmark_deep().0 {
        return Some(format!(
            "The update of {address} only records which values are sensitive."
        ));
    }
    let names = differing_attributes(&change.before, &change.after);
    let names = names.iter().map(ToString::to_string).collect();
    Some(format!(
        "The apply would update {address}{}.",
        because(names)
    ))
}

fn refusal(instance: &ResourceInstance) -> Diagnostic {
    Diagnostic::error(format!("Cannot adopt an object as {instance}"))
}

/// `trial` is the plan with the import, which may show that the id is one of the object's secrets.
fn refuse_secret(
    planned: Planned,
    trial: Option<&Plan>,
    instance: &ResourceInstance,
    id: &str,
) -> Result<(), Diagnostic> {
    if !SecretTexts::of(planned, trial).is_in(id) {
        return Ok(());
    }
    Err(refusal(instance)
        .detail("The id holds a secret, which is not written to a file.")
        .help("Write an import block that takes its id from a sensitive variable."))
}

fn not_a_create(planned: Planned, change: &Change) -> Diagnostic {
    let error = refusal(&change.address.instance);
    if change.import.is_some() {
        return error.detail("The plan imports an object there already.");
    }
    if matches!(
        change.action,
        Action::Read | Action::Delete | Action::Forget
    ) {
        return error.detail("The plan does not create it.");
    }
    let error = error.detail("The state has an object at that address already.");
    if change.reason == Some(Reason::Tainted) {
        return error.help("That object is tainted. To keep it, untaint it.");
    }
    if doubt_about(planned, change).is_some() {
        return error.help(
            "The object in doubt was to replace it. To adopt that one, first take the old one out \
             of the state with `planwalk state rm`, and delete it yourself.",
        );
    }
    error
}

fn doubt_about<'a>(planned: Planned<'a>, change: &Change) -> Option<&'a Doubt> {
    let mut doubts = planned.plan.prior_state.doubts.iter();
    doubts.find(|doubt| doubt.operation == Operation::Create && doubt.address == change.address)
}

/// The place of the literal id of a block that names this one instance. Such a block is left from
/// an object that has since been deleted, and a second block would be refused.
fn own_id(block: &Import, instance: &ResourceInstance) -> Option<Span> {
    let is_key = |written: &Option<Expr>, key: &InstanceKey| {
        let written = written.as_ref().map(|expr| eval::constant(expr).ok());
        match key {
            InstanceKey::None => written.is_none(),
            InstanceKey::Int(index) => written == Some(Some(Value::number(*index))),
            InstanceKey::Str(name) => written == Some(Some(Value::string(name.clone()))),
        }
    };
    let ImportBy::Id(id) = &block.by else {
        return None;
    };
    let mut module_keys = block.to.module_keys.iter().zip(instance.module().steps());
    let is_own = block.for_each.is_none()
        && block.to.resource == instance.resource.config()
        && is_key(&block.to.key, &instance.key)
        && module_keys.all(|(written, step)| is_key(written, &step.key))
        && eval::constant(id).is_ok()
        && !id.span.file_name().ends_with(".json");
    is_own.then_some(id.span)
}

/// A create may be of an object that was deleted outside, and that the stored state still has.
fn remove_deleted_object(planned: Planned, create: &Change) -> Result<Vec<StateEdit>, Diagnostic> {
    let instance = &create.address.instance;
    let stored_at = create.stored_address();
    match planned.state.instance(stored_at) {
        Some(stored) if stored.current.is_some() && !stored.deposed.is_empty() => {
            Err(refusal(instance)
                .detail("The state still has its deleted object, beside one that is deposed.")
                .help("Run `planwalk apply -refresh-only` first, which removes the deleted one."))
        }
        Some(stored) if stored.current.is_some() => {
            Ok(vec![StateEdit::Remove(vec![stored_at.clone()])])
        }
        _ => Ok(Vec::new()),
    }
}

/// The blocks were never written, so an error cannot point to them, or quote what they hold.
pub(super) fn in_no_file(errors: Diagnostics, edits: &Edits) -> Diagnostics {
    let is_patched = |span: &Span| {
        let name = span.file_name();
        (edits.patch.files.keys()).any(|path| path.to_string_lossy() == *name)
    };
    let errors = errors.into_iter().filter(Diagnostic::is_error);
    let unplaced = errors.map(|mut error| {
        error.span.take_if(|span| is_patched(span));
        error.labels.retain(|label| !is_patched(&label.span));
        error
    });
    unplaced.collect()
}
