//! The root module's variables during an apply.

use crate::plan::Plan;
use planwalk_lang::config::{Config, InputOrigin, InputValue, InputValues};
use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_lang::value::Value;

/// The plan's values, and the ephemeral ones as they are given now.
pub fn inputs_for_apply(
    config: &Config,
    plan: &Plan,
    given: &InputValues,
) -> Result<InputValues, Diagnostics> {
    let mut inputs = InputValues::new();
    let mut diagnostics = Diagnostics::new();
    for (name, variable) in &config.root().variables {
        let now = given.get(name);
        if variable.ephemeral {
            if now.is_none() && plan.ephemeral_variables.contains(name) {
                let detail = format!(
                    "Variable {name:?} is ephemeral, so the plan does not hold the value that it \
                     was given."
                );
                diagnostics.push(
                    Diagnostic::error("Variable must be set again")
                        .detail(detail)
                        .help("Give it a value for the apply too.")
                        .at(variable.span),
                );
            }
            inputs.extend(now.map(|now| (name.clone(), now.clone())));
            continue;
        }
        let Some(planned) = plan.variables.get(name) else {
            continue;
        };
        let converted = |value: &Value| {
            variable
                .constraint
                .as_ref()
                .and_then(|constraint| constraint.convert(value).ok())
                .unwrap_or_else(|| value.clone())
        };
        let deliberate =
            now.filter(|now| matches!(now.origin, InputOrigin::Argument | InputOrigin::NamedFile));
        if deliberate.is_some_and(|now| {
            converted(&now.value).known_equality(&converted(planned)) != Some(true)
        }) {
            let detail = format!("The plan was made with another value for variable {name:?}.");
            diagnostics.push(
                Diagnostic::error("Variable cannot change after planning")
                    .detail(detail)
                    .help("Leave it out, or make a new plan.")
                    .at(variable.span),
            );
        }
        inputs.insert(name.clone(), InputValue::from_caller(planned.clone()));
    }
    diagnostics.into_result(inputs)
}
