//! Evaluating the nodes that have one value in each module instance: variables, locals and checks.

use super::{CheckSubject, ModuleInstanceScope, WalkContext};
use crate::declarations::Kind;
use crate::graph::NodeId;
use planwalk_lang::addr::Reference;
use planwalk_lang::config::Variable;
use planwalk_lang::diag::{Code, Diagnostic, Diagnostics, Reported, Span};
use planwalk_lang::eval;
use planwalk_lang::eval::functions::Phase;

use planwalk_lang::value::{Marks, Type, Value, ValueError};

impl WalkContext<'_> {
    /// Evaluates a node that has no instances of its own, in one module instance.
    pub(crate) fn evaluate(
        &self,
        node: NodeId,
        module_instance: &ModuleInstanceScope,
    ) -> Result<(), Reported> {
        let kind = &self.graph.dag[node].kind;
        if let Kind::Output(output) = kind {
            return self.evaluate_output(node, module_instance, output, None);
        }
        if module_instance.overridden.is_some() {
            return Ok(());
        }
        self.attempt(|diagnostics| {
            let scope = self.evaluation.scope(module_instance);
            match kind {
                Kind::Variable(variable) => module_instance.publish(
                    node,
                    self.variable(node, module_instance, variable, diagnostics)?,
                ),
                Kind::Local(local) => module_instance
                    .publish(node, eval::evaluate(&local.value, &scope, diagnostics)?),
                Kind::Check(check) => self.check(
                    &CheckSubject::new(node, module_instance),
                    &check.asserts,
                    &scope,
                    diagnostics,
                ),
                Kind::Provider(address, block) => {
                    self.configure(address, block.as_deref(), &scope, diagnostics)?
                }
                _ => {}
            }
            Ok(())
        })
    }

    /// Does `work` in every instance of the module that declares `node`, even after a failure.
    pub(crate) fn in_each_module_instance(
        &self,
        node: NodeId,
        work: &dyn Fn(&ModuleInstanceScope) -> Result<(), Reported>,
    ) -> Result<(), Reported> {
        let mut result = Ok(());
        for module_instance in self.module_instances(node) {
            result = result.and(work(module_instance));
        }
        result
    }

    fn variable(
        &self,
        node: NodeId,
        module_instance: &ModuleInstanceScope,
        variable: &Variable,
        diagnostics: &mut Diagnostics,
    ) -> Result<Value, Reported> {
        let (given, span) = self.given_value(module_instance, variable, diagnostics)?;
        let marks = variable_marks(variable);
        let value = diagnostics.record(value_for_variable(variable, given, span))?;
        if !variable.validations.is_empty() {
            let scope = self
                .evaluation
                .scope(module_instance)
                .with(Reference::Variable(variable.name.clone()), value.clone());
            self.check(
                &CheckSubject {
                    value_span: Some(span),
                    ..CheckSubject::new(node, module_instance)
                },
                &variable.validations,
                &scope,
                diagnostics,
            );
        }
        // A module is validated for any caller, not for the arguments that it has now.
        Ok(if self.evaluation.phase() == Phase::Validate {
            any_value(variable).with_marks(marks)
        } else {
            value
        })
    }

    /// The value that the module's caller gives, if any, and where errors about it should point.
    fn given_value(
        &self,
        module_instance: &ModuleInstanceScope,
        variable: &Variable,
        diagnostics: &mut Diagnostics,
    ) -> Result<(Option<Value>, Span), Reported> {
        let (value, span) = match &self.graph.modules[module_instance.module].call {
            Some(call) => {
                let Some(argument) = call.config.arguments.attribute(&variable.name) else {
                    return Ok((None, variable.span));
                };
                let Some(scope) = self.evaluation.call_scope(module_instance) else {
                    return Err(diagnostics
                        .report(Diagnostic::internal("A module instance has no caller.")));
                };
                let value = eval::evaluate(&argument.value, &scope, diagnostics)?;
                (value, argument.value.span)
            }
            None => match (
                self.evaluation.inputs.get(&variable.name),
                self.evaluation.phase(),
            ) {
                (Some(input), _) => (input.value.clone(), input.span.unwrap_or(variable.span)),
                (None, Phase::Validate) => return Ok((Some(any_value(variable)), variable.span)),
                (None, Phase::Console) if variable.default.is_none() => {
                    return Ok((Some(any_value(variable)), variable.span));
                }
                (None, _) => return Ok((None, variable.span)),
            },
        };
        if let Some(message) = &variable.deprecated
            && !value.is_null()
        {
            let warning =
                Diagnostic::warning(format!("Variable {:?} is deprecated", variable.name))
                    .detail(message);
            // A plan does not record which of its values are defaults.
            let may_be_default = self.evaluation.phase() == Phase::Apply
                && variable.default.as_ref() == Some(&value);
            let modules = self.context.module_deprecations;
            let is_wanted = modules.includes(self.graph.is_local(module_instance.module));
            match &self.graph.modules[module_instance.module].call {
                Some(call) if is_wanted && self.graph.warns_of_deprecations(call.parent) => {
                    diagnostics.push(warning.at(span))
                }
                None if !may_be_default => diagnostics.push(warning.at(variable.deprecated_span)),
                _ => {}
            }
        }
        Ok((Some(value), span))
    }
}

/// What a variable is, with its marks, when it is given this value at `span`.
pub(crate) fn value_for_variable(
    variable: &Variable,
    given: Option<Value>,
    span: Span,
) -> Result<Value, Diagnostic> {
    let value = final_value(variable, given, span).map_err(|error| error.or_at(span))?;
    Ok(value.with_marks(variable_marks(variable)))
}

fn variable_marks(variable: &Variable) -> Marks {
    mark_if(variable.sensitive, Marks::SENSITIVE) | mark_if(variable.ephemeral, Marks::EPHEMERAL)
}

pub(super) fn mark_if(is_declared: bool, mark: Marks) -> Marks {
    if is_declared { mark } else { Marks::NONE }
}

fn any_value(variable: &Variable) -> Value {
    Value::unknown(
        variable
            .constraint
            .as_ref()
            .map_or(Type::Dynamic, |constraint| constraint.ty.without_optional()),
    )
}

/// The path in an error can hold the keys of a secret map, so it is left out for a secret.
pub(super) fn type_problem(error: &ValueError, secret: bool) -> String {
    if secret && !error.path.is_empty() {
        "a part of the sensitive value does not fit".to_owned()
    } else {
        error.to_string()
    }
}

fn final_value(variable: &Variable, given: Option<Value>, span: Span) -> Result<Value, Diagnostic> {
    let name = &variable.name;
    let Some(given) = given else {
        return variable.default.clone().ok_or_else(|| {
            Diagnostic::error("No value for required variable")
                .code(Code::MissingVariable)
                .detail(format!(
                    "Variable {name:?} has no default, and nothing sets it."
                ))
                .help(format!(
                    "Set it with -var, -var-file, a .tfvars file or TF_VAR_{name}."
                ))
        });
    };
    let invalid = |detail| Diagnostic::error("Invalid value for variable").detail(detail);
    if given.marks_deep().is_ephemeral() && !variable.ephemeral {
        return Err(invalid(format!(
            "Variable {name:?} is not declared ephemeral, and this value holds something that is."
        )));
    }
    let secret = variable.sensitive || variable.ephemeral || given.has_marks_deep();
    let value = match &variable.constraint {
        None => given,
        Some(constraint) => constraint.convert(&given).map_err(|error| {
            let error = invalid(format!(
                "Variable {name:?} cannot take this value: {}.",
                type_problem(&error, secret)
            ));
            // Terraform points to the declaration, and not into a variables file, for a secret.
            if variable.sensitive && span.file.is_confidential() {
                return error.at(variable.span).label(span, "given here");
            }
            error.label(variable.span, "declared here")
        })?,
    };
    if !value.is_null() || variable.nullable {
        return Ok(value);
    }
    variable.default.clone().ok_or_else(|| {
        invalid(format!(
            "Variable {name:?} is not nullable and has no default, so it cannot be null."
        ))
    })
}
