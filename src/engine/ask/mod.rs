//! Questions about a plan: expressions evaluated against its values, and the completion of names.
//!
//! Asking leaves no trace in the plan. What a question reads is logged apart from the plan's inputs.

mod completion;
mod entry;
mod scope;
mod secrets;
mod site;
#[cfg(test)]
mod tests;

use std::sync::Arc;

pub use completion::Completion;
pub use entry::Entry;

use self::scope::QuestionScope;
use self::secrets::Secrets;
use crate::plan::{Mode, Plan};
use crate::{Context, Hooks, Inspector};
use planwalk_lang::addr::Target;
use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_lang::eval::functions::{FunctionContext, Guard, Phase};
use planwalk_lang::value::{Type, Value};

/// The file name in the spans of a question's own text.
pub const SOURCE_NAME: &str = "<question>";

/// A plan, made ready for questions.
pub struct Questions {
    plan: Arc<Plan>,
    /// What the plan's walk evaluated.
    planned: Inspector,
    /// The same, and whatever the walk passed over, worked out from the stored objects.
    values: Inspector,
    secrets: Secrets,
    function_context: FunctionContext,
}

pub struct Answer {
    /// Every secret in the value is marked, and no error quotes one, unless `reveals` is set.
    pub result: Result<Value, Diagnostic>,
    pub asks_for_type: bool,
    /// The question called `nonsensitive`.
    pub reveals: bool,
    /// What must be known to read the value rightly.
    pub notes: Vec<String>,
}

impl Answer {
    pub fn failed(error: Diagnostic) -> Self {
        Self {
            result: Err(error),
            asks_for_type: false,
            reveals: false,
            notes: Vec::new(),
        }
    }
}

impl Questions {
    /// This looks at every value of the plan. Cancelling `guard` ends the questions for good.
    pub fn new(context: &Context, plan: Arc<Plan>, planned: Inspector, guard: Arc<Guard>) -> Self {
        let context = Context {
            hooks: Hooks::default(),
            control: Arc::default(),
            environment: context.environment.with_new_read_log(),
            ..context.clone()
        };
        let function_context = FunctionContext {
            phase: Phase::Plan,
            plan_timestamp: Some(plan.timestamp.clone()),
            guard: Some(guard),
            ..FunctionContext::new(context.environment.clone())
        };
        let values = if plan.is_complete() && plan.mode != Mode::Destroy {
            planned.clone()
        } else {
            planned.filled_in(&context, &plan.prior_state, function_context.clone())
        };
        Self {
            secrets: Secrets::of(&context, &plan, &values),
            plan,
            planned,
            values,
            function_context,
        }
    }

    /// Evaluates `text` in a module instance, or as a resource instance's own block would.
    pub fn ask(&self, place: &Target, text: &str) -> Answer {
        let entry = match Entry::parse(SOURCE_NAME, text) {
            Ok(entry) => entry,
            Err(errors) => return Answer::failed(first_error(errors)),
        };
        let reveals = entry.reveals();
        let scope = QuestionScope::new(self, place);
        // A function can come upon a secret that no name led to, as `file` can.
        let result = match entry.evaluate(&scope) {
            Ok(value) if reveals => Ok(value),
            Ok(value) => Ok(scope.hide_copies(&value)),
            Err(errors) if reveals => Err(first_error(errors)),
            Err(errors) => Err(self.secrets.hide_in_error(first_error(errors))),
        };
        let result = result.and_then(|value| {
            if entry.asks_for_type && type_names_secret_keys(&value) {
                return Err(Diagnostic::error("Secret type")
                    .detail("This type would name the keys inside a secret.")
                    .at(entry.expr.span));
            }
            Ok(value)
        });
        Answer {
            notes: match &result {
                Ok(value) => scope.notes(value.has_marks_deep() && !entry.asks_for_type),
                Err(_) => Vec::new(),
            },
            result,
            asks_for_type: entry.asks_for_type,
            reveals,
        }
    }
}

fn first_error(errors: Diagnostics) -> Diagnostic {
    let first = errors.into_iter().find(Diagnostic::is_error);
    first.unwrap_or_else(|| Diagnostic::internal("A question failed without an error."))
}

fn type_names_secret_keys(value: &Value) -> bool {
    fn has_keys(ty: &Type) -> bool {
        match ty {
            Type::Object(_) => true,
            Type::Tuple(elements) => elements.iter().any(has_keys),
            Type::List(element) | Type::Set(element) | Type::Map(element) => has_keys(element),
            _ => false,
        }
    }
    if value.is_marked() {
        return has_keys(value.ty());
    }
    value.has_marks_deep() && value.children().any(type_names_secret_keys)
}
