//! Writing the `resource` blocks that `import` blocks lack. Without them there is no plan, so this
//! fix starts from what a plan is made from.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::secret_texts::{SecretTexts, text_of};
use super::{Edits, Fix, Planned, adopt, secrets};
use crate::generate::{Argument, MinimalBlock, MinimalBlocks, References};
use crate::plan::{Change, Mode, Plan};
use crate::{Context, Hooks, MoveSearch, PlanOptions};
use planwalk_lang::addr::{ModulePath, Name, Target};
use planwalk_lang::config::InputValue;
use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_lang::state::State;
use planwalk_lang::value::{Type, Value, quote};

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
    let fix = secrets::guard(planned, write_blocks(planned, &drafts)?)?;
    let mut options = options.clone();
    let imported = drafts.iter().map(|it| Target::Instance(it.address.clone()));
    options.choices.skipped.extend(imported);
    let skipping = Planned {
        options: &options,
        ..planned
    };
    let without = skipping.plan_with(&Edits::default())?;
    Ok(Some(ConfigFix { fix, without }))
}

fn write_blocks(planned: Planned, drafts: &[MinimalBlock]) -> Result<Fix, Diagnostics> {
    let mut writing = Writing {
        references: References::new(planned.context, planned.plan),
        secrets: SecretTexts::of(planned, None),
        taken: (planned.context.config.root().variables.keys().cloned()).collect(),
        variables: Vec::new(),
    };
    let mut options = planned.options.clone();
    let mut editor = planned.editor();
    let mut notes = Vec::new();
    for draft in drafts {
        let address = &draft.address;
        let change = planned.change(address)?;
        notes.extend(adopt::check_owners(planned.context, planned.plan, change)?);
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
    let checked = with_secrets.check(edits.clone());
    let mut fix = checked.map_err(|errors| explain_refusal(errors, &edits, drafts))?;
    for draft in drafts {
        let Some(plan) = &fix.plan else { break };
        let change = plan.change(&draft.address.current()).ok_or_else(|| {
            Diagnostic::internal(format!("{} is not in the new plan.", draft.address))
        })?;
        fix.notes.extend(adopt::describe_differences(change));
    }
    fix.notes.extend(notes);
    Ok(fix)
}

/// A provider may insist on an argument that it does not read back, such as the file of a function.
fn explain_refusal(errors: Diagnostics, edits: &Edits, drafts: &[MinimalBlock]) -> Diagnostics {
    let generated: BTreeSet<_> = drafts.iter().map(|it| it.address.to_string()).collect();
    let explain = |mut error: Diagnostic| {
        if (error.address.as_ref()).is_some_and(|address| generated.contains(address)) {
            let help = "The block that was generated for it does not plan, so none is written. \
                        `planwalk plan -generate-config-out=FILE` writes blocks to correct by hand.";
            error.help = Some(help.to_owned());
        }
        error
    };
    let errors = adopt::in_no_file(errors, edits);
    errors.into_iter().map(explain).collect()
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
