//! Writing the `resource` blocks that `import` blocks lack. Without them there is no plan, so this
//! fix starts from what a plan is made from.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::secret_texts::SecretTexts;
use super::{Edits, Fix, Planned, adopt, secrets};
use crate::generate::{Argument, MinimalBlock, MinimalBlocks, References};
use crate::phrases::text_of;
use crate::plan::{Change, Mode, Plan};
use crate::{Context, Hooks, MoveSearch, PlanOptions};
use planwalk_lang::addr::{ModulePath, Name, ResourceInstance, Target};
use planwalk_lang::config::InputValue;
use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_lang::state::State;
use planwalk_lang::value::{Type, Value, quote};

const BY_HAND: &str = "`planwalk plan -generate-config-out=FILE` writes blocks to correct by hand.";

pub struct ConfigFix {
    pub fix: Fix,
    /// The plan with those imports left out, to hold the fix's own against.
    pub without: Plan,
}

/// Drafts a block for each import that has none, and plans them. It sends no events. The result is
/// absent if no block is missing.
pub fn propose_config(
    context: &Context,
    state: &State,
    options: &PlanOptions,
) -> Result<Option<ConfigFix>, Diagnostics> {
    let config = &context.config;
    let imports = &config.root().imports;
    let is_complete = (imports.iter()).all(|import| config.resource(&import.to.resource).is_some());
    if is_complete || options.mode != Mode::Normal {
        return Ok(None);
    }
    let context = Context {
        hooks: Hooks::default(),
        environment: context.environment.with_new_read_log(),
        ..context.clone()
    };
    let drafts = Arc::new(MinimalBlocks::default());
    let drafting = PlanOptions {
        generate_config: true,
        minimal_blocks: Some(drafts.clone()),
        move_search: MoveSearch::Off,
        ..options.clone()
    };
    let outcome = crate::plan(&context, state, &drafting);
    let (Some(plan), Some(inspector), false) = (
        &outcome.plan,
        &outcome.inspector,
        outcome.diagnostics.has_errors(),
    ) else {
        return Err(outcome.diagnostics);
    };
    let options = PlanOptions {
        generate_config: false,
        reuse: Some(outcome.refresh_cache.clone()),
        ..options.clone()
    };
    let planned = Planned {
        context: &context,
        state,
        options: &options,
        plan,
        inspector,
    };
    let drafts = drafts.take();
    if drafts.is_empty() {
        return Ok(None);
    }
    let all: Vec<_> = drafts.iter().map(|it| it.address.clone()).collect();
    let fix = secrets::guard(planned, write_accepted(planned, drafts)?)?;
    let skipping = Planned {
        options: &without_imports(&options, &all),
        ..planned
    };
    let without = skipping.plan_with(&Edits::default())?;
    Ok(Some(ConfigFix { fix, without }))
}

fn without_imports(options: &PlanOptions, imported: &[ResourceInstance]) -> PlanOptions {
    let mut options = options.clone();
    let targets = imported.iter().cloned().map(Target::Instance);
    options.choices.skipped.extend(targets);
    options
}

/// Writes the blocks that plan, and names the others. A provider may insist on an argument that it
/// does not read back, such as the file of a function.
fn write_accepted(planned: Planned, mut drafts: Vec<MinimalBlock>) -> Result<Fix, Diagnostics> {
    let (mut left, mut notes) = (Vec::new(), Vec::new());
    let mut refusals = Diagnostics::new();
    loop {
        let errors = match write_blocks(planned, &drafts, &left)? {
            Ok(mut fix) => {
                fix.notes.splice(..0, notes);
                return Ok(fix);
            }
            Err(errors) => errors,
        };
        let count = drafts.len();
        for mut error in errors {
            let is_meant = |address: &ResourceInstance| error.address == Some(address.to_string());
            if let Some(position) = drafts.iter().position(|it| is_meant(&it.address)) {
                let address = drafts.remove(position).address;
                notes.push(note_of_refusal(&address, &error));
                left.push(address);
                let help =
                    "The block that was generated for it does not plan, so it is not written.";
                error.help = Some(format!("{help} {BY_HAND}"));
            }
            refusals.push(error);
        }
        if drafts.is_empty() || drafts.len() == count {
            return Err(refusals);
        }
    }
}

fn note_of_refusal(address: &ResourceInstance, error: &Diagnostic) -> String {
    let reason = format!("{}: {}", error.summary, error.detail);
    let reason = reason.split_whitespace().collect::<Vec<_>>().join(" ");
    format!(
        "WARNING: {address} gets no block, since the one that was generated does not plan ({}). \
         Planning fails until it has one. {BY_HAND}",
        reason.trim_end_matches([':', '.'])
    )
}

/// The imports that are `left` get no block. The inner errors are those of planning the others.
fn write_blocks(
    planned: Planned,
    drafts: &[MinimalBlock],
    left: &[ResourceInstance],
) -> Result<Result<Fix, Diagnostics>, Diagnostics> {
    let mut writing = Writing {
        references: References::new(planned.context, planned.plan, left),
        secrets: SecretTexts::of(planned, None),
        taken: (planned.context.config.root().variables.keys().cloned()).collect(),
        variables: Vec::new(),
    };
    let mut options = without_imports(planned.options, left);
    let owners = adopt::Owners::new(planned.context, planned.plan);
    let mut editor = planned.editor();
    let mut notes = Vec::new();
    for draft in drafts {
        let address = &draft.address;
        let change = planned.change(address)?;
        notes.extend(owners.check(change)?);
        let block = draft.block(&mut |argument, value| writing.substitute(change, argument, value));
        for (name, value) in writing.variables.drain(..) {
            editor.append(&ModulePath::root(), "generated", &variable(&name, &value))?;
            notes.push(format!(
                "{address} needs a secret, which is not written: set var.{name}. The plan was \
                 checked with the value that the object has now."
            ));
            (options.variables).insert(name, InputValue::from_caller(value));
        }
        editor.append(&ModulePath::root(), "generated", &block)?;
        for name in &draft.arguments.ignored {
            notes.push(format!(
                "{address} has a secret in {name}. It is not written, and ignore_changes keeps it \
                 as it is. A replacement would lack it."
            ));
        }
    }
    let with_secrets = Planned {
        options: &options,
        ..planned
    };
    let edits = Edits::from(editor.finish());
    let mut fix = match with_secrets.check(edits.clone()) {
        Ok(fix) => fix,
        Err(errors) => return Ok(Err(adopt::in_no_file(errors, &edits))),
    };
    for draft in drafts {
        let Some(plan) = &fix.plan else { break };
        let change = plan.change(&draft.address.current()).ok_or_else(|| {
            Diagnostic::internal(format!("{} is not in the new plan.", draft.address))
        })?;
        fix.notes.extend(adopt::describe_differences(change));
    }
    fix.notes.extend(notes);
    Ok(Ok(fix))
}

struct Writing<'a> {
    references: References<'a>,
    secrets: SecretTexts,
    /// The names of the root module's variables, the new ones included.
    taken: BTreeSet<Name>,
    /// The new variables of the block that is being written, each with the secret that it stands for.
    variables: Vec<(Name, Value)>,
}

impl Writing<'_> {
    fn substitute(&mut self, change: &Change, argument: Argument, value: &Value) -> Option<String> {
        if !argument.is_sensitive {
            let text = value.as_str();
            let reference = text.and_then(|text| self.references.find(change, argument.name, text));
            if reference.is_some() || !self.secrets.is_in(&text_of(value)?) {
                return reference;
            }
        }
        let stem = format!(
            "{}_{}",
            change.address.instance.resource.local.name, argument.name
        );
        let mut name = Name::from(stem.as_str());
        let mut number = 1;
        while !self.taken.insert(name.clone()) {
            number += 1;
            name = format!("{stem}_{number}").into();
        }
        self.variables.push((name.clone(), value.clone()));
        Some(format!("var.{name}"))
    }
}

fn variable(name: &str, value: &Value) -> String {
    // Without a type, a value from the environment or the command line would be taken as text.
    let ty = match value.ty() {
        Type::String => "string",
        Type::Number => "number",
        Type::Bool => "bool",
        _ => "any",
    };
    format!(
        "variable {} {{\ntype = {ty}\nsensitive = true\n}}\n",
        quote(name)
    )
}
