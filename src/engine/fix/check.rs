//! Planning a fix in memory.

use std::path::Path;
use std::sync::Arc;

use super::{Edits, Fix, Planned};
use crate::plan::Plan;
use crate::{Context, Hooks, MoveSearch, PlanOptions};
use planwalk_lang::config::{self, Config, InputValues, files};
use planwalk_lang::diag::{Code, Diagnostic, Diagnostics};
use planwalk_lang::eval;
use planwalk_lang::patch::Patch;
use planwalk_lang::state::State;

impl Planned<'_> {
    /// The fix that `edits` make, with its plan. The caller judges whether that is what was wanted.
    pub(super) fn check(self, edits: Edits) -> Result<Fix, Diagnostics> {
        let mut fix = Fix::default();
        if !edits.is_empty() {
            fix.plan = Some(self.plan_with(&edits)?);
        }
        Ok(Fix { edits, ..fix })
    }

    /// Nothing is read again that the options' refresh cache holds.
    pub(super) fn plan_with(self, edits: &Edits) -> Result<Plan, Diagnostics> {
        let config = patched_config(&self.context.config, &edits.patch)?;
        let mut state = self.state.clone();
        for edit in &edits.state {
            edit.apply(&mut state)?;
        }
        let options = PlanOptions {
            variables: patched_inputs(&self.options.variables, &edits.patch)?,
            replace: [&self.options.replace[..], &edits.replace].concat(),
            move_search: MoveSearch::Off,
            ..self.options.clone()
        };
        self.plan_again(config, &state, &options)
    }

    pub(super) fn plan_again(
        self,
        config: Arc<Config>,
        state: &State,
        options: &PlanOptions,
    ) -> Result<Plan, Diagnostics> {
        let context = Context {
            config,
            hooks: Hooks::default(),
            // The files of a trial are not those that the review depends on.
            environment: self.context.environment.with_new_read_log(),
            ..self.context.clone()
        };
        let outcome = crate::plan(&context, state, options);
        if context.control.is_stopping() {
            let stopped = Diagnostic::error("Planning was stopped").code(Code::Interrupted);
            return Err(stopped.into());
        }
        match outcome.plan {
            Some(plan) if !outcome.diagnostics.has_errors() => Ok(plan),
            _ => Err(outcome.diagnostics),
        }
    }
}

fn patched_config(config: &Arc<Config>, patch: &Patch) -> Result<Arc<Config>, Diagnostics> {
    let mut snapshot = config::Snapshot::clone(&config.snapshot);
    for (path, file) in &patch.files {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let Some(after) = (file.after.as_ref()).filter(|_| files::is_configuration(&name)) else {
            continue;
        };
        for (dir, files) in &mut snapshot.dirs {
            if files::shown_path(Path::new(dir), &name) == *path {
                files.insert(name.to_string(), after.clone());
            }
        }
    }
    if snapshot == *config.snapshot {
        return Ok(config.clone());
    }
    config::load_snapshot(&snapshot).map(Arc::new)
}

/// A patch changes values in a variables file, and never which file gives a variable.
fn patched_inputs(inputs: &InputValues, patch: &Patch) -> Result<InputValues, Diagnostics> {
    let mut inputs = inputs.clone();
    for (path, file) in &patch.files {
        let name = path.to_string_lossy();
        let given_here = inputs.iter_mut();
        let mut given_here = given_here
            .filter(|(_, input)| input.span.is_some_and(|span| *span.file_name() == *name))
            .peekable();
        let (Some(after), Some(_)) = (&file.after, given_here.peek()) else {
            continue;
        };
        let body = files::parse_file(&name, after)?;
        for (variable, input) in given_here {
            if let Some(attribute) = body.attribute(variable) {
                input.value = eval::constant(&attribute.value)?;
                input.span = Some(attribute.value.span);
            }
        }
    }
    Ok(inputs)
}
