//! Variables, locals, outputs, checks and module calls.

use std::sync::OnceLock;

use super::{Expansion, ModuleInstanceScope, RepetitionData, Subject, WalkContext};
use crate::declarations::{Kind, ModuleId};
use crate::graph::NodeId;
use planwalk_lang::addr::{InstanceKey, Reference};
use planwalk_lang::config::{Output, Repetition, Variable};
use planwalk_lang::diag::{Diagnostic, Diagnostics, Span};
use planwalk_lang::eval::functions::Phase;
use planwalk_lang::eval::{self};
use planwalk_lang::value::limits::MAX_INSTANCES;
use planwalk_lang::value::{Marks, Type, Value, ValueError};

impl WalkContext<'_> {
    /// Evaluates a node that has no instances of its own, in one frame. True if it succeeded.
    pub fn evaluate(&self, node: NodeId, frame: &ModuleInstanceScope) -> bool {
        let kind = &self.graph.dag[node].kind;
        if let Some(outputs) = &frame.overridden {
            if let Kind::Output(output) = kind {
                let value = outputs
                    .get(&output.name)
                    .cloned()
                    .unwrap_or_else(|| Value::null(Type::Dynamic));
                frame.publish(
                    node,
                    value.with_marks(declared_marks(output.sensitive, output.ephemeral)),
                );
            }
            return true;
        }
        let done = self.attempt(|diagnostics| {
            let scope = self.evaluation.scope(frame);
            match kind {
                Kind::Variable(variable) => {
                    frame.publish(node, self.variable(node, frame, variable, diagnostics)?)
                }
                Kind::Local(local) => {
                    frame.publish(node, eval::evaluate(&local.value, &scope, diagnostics))
                }
                Kind::Output(output) => {
                    frame.publish(node, self.output(node, frame, output, diagnostics)?)
                }
                Kind::Check(check) => self.check(
                    &Subject::new(node, frame),
                    &check.asserts,
                    &scope,
                    diagnostics,
                ),
                Kind::Provider(address, block) => {
                    self.configure(address, block.as_deref(), &scope, diagnostics)?
                }
                _ => {}
            }
            Some(())
        });
        done.is_some()
    }

    /// For walks in which a failure leaves an unknown and blocks nothing.
    pub fn evaluate_everywhere(&self, node: NodeId) {
        for frame in self.frames(node) {
            self.evaluate(node, frame);
        }
    }

    fn variable(
        &self,
        node: NodeId,
        frame: &ModuleInstanceScope,
        variable: &Variable,
        diagnostics: &mut Diagnostics,
    ) -> Option<Value> {
        let (given, span) = self.given_value(frame, variable, diagnostics)?;
        let marks = declared_marks(variable.sensitive, variable.ephemeral);
        let value = diagnostics
            .ok(final_value(variable, given).map_err(|fault| fault.at(span)))?
            .with_marks(marks);
        if !variable.validations.is_empty() {
            let scope = self
                .evaluation
                .scope(frame)
                .with(Reference::Variable(variable.name.clone()), value.clone());
            self.check(
                &Subject {
                    value_span: Some(span),
                    ..Subject::new(node, frame)
                },
                &variable.validations,
                &scope,
                diagnostics,
            );
        }
        // A module is validated for any caller, not for the arguments that it has now.
        Some(if self.evaluation.phase() == Phase::Validate {
            any_value(variable).with_marks(marks)
        } else {
            value
        })
    }

    /// What the caller gives, if anything, and the place to blame for it.
    fn given_value(
        &self,
        frame: &ModuleInstanceScope,
        variable: &Variable,
        diagnostics: &mut Diagnostics,
    ) -> Option<(Option<Value>, Span)> {
        let (value, span) = match &self.graph.modules[frame.module].call {
            Some(call) => {
                let Some(argument) = call.config.arguments.attribute(&variable.name) else {
                    return Some((None, variable.span));
                };
                let value = eval::evaluate(
                    &argument.value,
                    &self.evaluation.call_scope(frame)?,
                    diagnostics,
                );
                (
                    Some(value).filter(|_| !diagnostics.has_errors())?,
                    argument.value.span,
                )
            }
            None => match (
                self.evaluation.inputs.get(&variable.name),
                self.evaluation.phase(),
            ) {
                (Some(input), _) => (input.value.clone(), input.span.unwrap_or(variable.span)),
                (None, Phase::Validate) => return Some((Some(any_value(variable)), variable.span)),
                (None, Phase::Console) if variable.default.is_none() => {
                    return Some((Some(any_value(variable)), variable.span));
                }
                (None, _) => return Some((None, variable.span)),
            },
        };
        let caller = self.graph.modules[frame.module].call.as_ref();
        let is_heard = || {
            self.evaluation.phase() != Phase::Apply
                && caller.is_none_or(|call| self.graph.hears_deprecations(call.parent))
        };
        if let Some(message) = variable
            .deprecated
            .as_ref()
            .filter(|_| !value.is_null() && is_heard())
        {
            diagnostics.push(
                Diagnostic::warning(format!("Variable {:?} is deprecated", variable.name))
                    .detail(message)
                    .at(span),
            );
        }
        Some((Some(value), span))
    }

    fn output(
        &self,
        node: NodeId,
        frame: &ModuleInstanceScope,
        output: &Output,
        diagnostics: &mut Diagnostics,
    ) -> Option<Value> {
        let scope = self.evaluation.scope(frame);
        self.check(
            &Subject::new(node, frame),
            &output.preconditions,
            &scope,
            diagnostics,
        );
        if diagnostics.has_errors() {
            return None;
        }
        let mut value = eval::evaluate(&output.value, &scope, diagnostics);
        if let Some(constraint) = &output.constraint {
            let secret = output.sensitive || value.has_marks_deep();
            let mistyped = |error| {
                Diagnostic::error("Output has the wrong type")
                    .detail(type_problem(&error, secret))
                    .at(output.value.span)
            };
            value = diagnostics.ok(constraint.convert(&value).map_err(mistyped))?;
        }
        let marks = value.marks_deep();
        if marks.is_ephemeral() && !output.ephemeral {
            let detail = format!(
                "Output {:?} is not declared ephemeral, and its value holds something that is.",
                output.name
            );
            diagnostics.push(
                Diagnostic::error("Ephemeral value in an output")
                    .detail(detail)
                    .at(output.value.span),
            );
        }
        if marks.is_sensitive() && !output.sensitive && frame.address.is_root() {
            diagnostics.push(
                Diagnostic::error("Output holds a sensitive value")
                    .detail(format!("Output {:?} would show a secret.", output.name))
                    .help("Add `sensitive = true` to the output, or use nonsensitive() on what is safe to show.")
                    .at(output.span),
            );
        }
        if self.evaluation.phase() == Phase::Validate {
            value = Value::unknown(
                output
                    .constraint
                    .as_ref()
                    .map_or(Type::Dynamic, |constraint| constraint.ty.without_optional()),
            );
        }
        Some(value.with_marks(declared_marks(output.sensitive, output.ephemeral)))
            .filter(|_| !diagnostics.has_errors())
    }

    /// Makes the frames of a called module, for each frame of its caller that `included` accepts.
    pub fn expand_module(
        &self,
        callee: ModuleId,
        included: impl Fn(&ModuleInstanceScope) -> bool,
    ) -> bool {
        let Some(call) = &self.graph.modules[callee].call else {
            return true;
        };
        let (mut frames, mut succeeded) = (Vec::new(), true);
        for caller in self
            .frames(call.expand)
            .iter()
            .filter(|caller| caller.overridden.is_none() && included(caller))
        {
            let Some(expansion) = self.call_expansion(callee, caller) else {
                succeeded = false;
                continue;
            };
            let instances = if self.evaluation.phase() == Phase::Validate {
                vec![(
                    InstanceKey::None,
                    RepetitionData::unknown(&call.config.repetition),
                )]
            } else {
                (0..expansion.len())
                    .map(|position| (expansion.key(position), expansion.repeat(position)))
                    .collect()
            };
            if frames.len() + instances.len() > MAX_INSTANCES {
                return self.report(too_many_instances(call.config.span));
            }
            for (key, repeat) in instances {
                let address = caller.address.child(call.config.name.clone(), key);
                let mut frame = ModuleInstanceScope::new(
                    self.graph,
                    callee,
                    address,
                    frames.len(),
                    caller.ordinal,
                );
                frame.repeat = OnceLock::from(repeat);
                frame.overridden = self
                    .context
                    .overrides
                    .as_ref()
                    .and_then(|overrides| overrides.module(&frame.address));
                frames.push(frame);
            }
        }
        self.evaluation.frames.set(callee, frames);
        succeeded
    }

    /// Evaluates a call's `count` or `for_each`, and notes in the caller whether its instances are known.
    pub fn call_expansion(
        &self,
        callee: ModuleId,
        caller: &ModuleInstanceScope,
    ) -> Option<Expansion> {
        let call = self.graph.modules[callee].call.as_ref()?;
        let repetition = &call.config.repetition;
        let expansion = self.attempt(|diagnostics| {
            Expansion::evaluate(repetition, &self.evaluation.scope(caller), diagnostics)
        })?;
        let any_instances =
            self.evaluation.phase() == Phase::Validate && !matches!(repetition, Repetition::Single);
        let known = !any_instances && !matches!(expansion, Expansion::Unknown);
        caller.publish(
            call.expand,
            if known {
                Value::bool(true)
            } else {
                Value::dynamic()
            },
        );
        Some(expansion)
    }
}

pub(crate) fn too_many_instances(span: Span) -> Diagnostic {
    Diagnostic::error("Too many instances")
        .detail(format!("Over all the instances of its module, this block passes the limit of {MAX_INSTANCES} instances."))
        .at(span)
}

fn declared_marks(sensitive: bool, ephemeral: bool) -> Marks {
    let mark = |declared, mark| if declared { mark } else { Marks::NONE };
    mark(sensitive, Marks::SENSITIVE) | mark(ephemeral, Marks::EPHEMERAL)
}

fn any_value(variable: &Variable) -> Value {
    Value::unknown(
        variable
            .constraint
            .as_ref()
            .map_or(Type::Dynamic, |constraint| constraint.ty.without_optional()),
    )
}

/// The path to a fault can hold the keys of a secret map.
fn type_problem(error: &ValueError, secret: bool) -> String {
    if secret && !error.path.is_empty() {
        "a part of the sensitive value does not fit".to_owned()
    } else {
        error.to_string()
    }
}

fn final_value(variable: &Variable, given: Option<Value>) -> Result<Value, Diagnostic> {
    let name = &variable.name;
    let Some(given) = given else {
        return variable.default.clone().ok_or_else(|| {
            Diagnostic::error("No value for required variable")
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
            invalid(format!(
                "Variable {name:?} cannot take this value: {}.",
                type_problem(&error, secret)
            ))
            .label(variable.span, "declared here")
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
