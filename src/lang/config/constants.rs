//! What a module's `source` and `version` may use: const variables, locals, paths and functions.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use super::module_source::ModuleSource;
use super::{Constraint, Module, ModuleCall, Origin, RawInputs, Variable};
use crate::addr::Reference;
use crate::diag::{Code, Diagnostic, Diagnostics, Span};
use crate::eval::functions::FunctionContext;
use crate::eval::{self, Scope};
use crate::syntax::Expr;
use crate::system::with_stack;
use crate::value::{Type, Value};

/// Where a module's variables get their values.
pub(crate) enum Caller<'a> {
    Inputs(&'a RawInputs),
    Call(Rc<Constants<'a>>, Arc<ModuleCall>),
}

/// Evaluates only what is asked for, so that a module with plain sources pays nothing.
pub(crate) struct Constants<'a> {
    module: Arc<Module>,
    dir: PathBuf,
    caller: Caller<'a>,
    function_context: FunctionContext,
    /// `None` while a value is being evaluated.
    values: RefCell<BTreeMap<Reference, Option<Value>>>,
}

impl<'a> Constants<'a> {
    pub(crate) fn new(
        module: Arc<Module>,
        dir: PathBuf,
        caller: Caller<'a>,
        function_context: FunctionContext,
    ) -> Self {
        Self {
            module,
            dir,
            caller,
            function_context,
            values: RefCell::default(),
        }
    }

    pub(crate) fn origin(
        &self,
        source: &Expr,
        version: Option<&Expr>,
    ) -> Result<Origin, Diagnostics> {
        let text = self
            .string(source)?
            .ok_or_else(|| Diagnostic::error("A module's source cannot be null").at(source.span))?;
        let version = match version {
            Some(expr) => self
                .string(expr)?
                .map(|text| Constraint::parse(&text, expr.span))
                .transpose()?,
            None => None,
        };
        Ok(Origin::parse(text, source.span, version)?)
    }

    /// Checks that the call gives constants to the const variables.
    pub(crate) fn check_arguments(&self, diagnostics: &mut Diagnostics) {
        let Caller::Call(parent, call) = &self.caller else {
            return;
        };
        for argument in call.arguments.attributes.iter() {
            if self
                .module
                .variables
                .get(&argument.name)
                .is_some_and(|variable| variable.constant)
            {
                _ = eval::evaluate(&argument.value, &**parent, diagnostics);
            }
        }
    }

    fn string(&self, expr: &Expr) -> Result<Option<String>, Diagnostics> {
        let mut diagnostics = Diagnostics::new();
        let value = eval::evaluate_as(expr, &Type::String, self, &mut diagnostics)
            .map_err(|_| diagnostics)?;
        if value.is_unknown() || value.is_marked() {
            let detail = "A module's source and version must be known before planning, and cannot be secret.";
            return Err(Diagnostic::error("Invalid module source")
                .detail(detail)
                .at(expr.span)
                .into());
        }
        Ok(value.as_str().map(str::to_owned))
    }

    fn evaluate(&self, expr: &Expr) -> Result<Value, Diagnostics> {
        let mut diagnostics = Diagnostics::new();
        // Locals can chain without limit.
        with_stack(|| eval::evaluate(expr, self, &mut diagnostics)).map_err(|_| diagnostics)
    }

    fn variable(&self, variable: &Variable) -> Result<Value, Diagnostics> {
        let name = &variable.name;
        let given = match &self.caller {
            Caller::Inputs(inputs) => inputs
                .value(name, Some(variable))
                .transpose()?
                .map(|input| input.value),
            Caller::Call(parent, call) => call
                .arguments
                .attribute(name)
                .map(|argument| parent.evaluate(&argument.value))
                .transpose()?,
        };
        let Some(value) = given.filter(|value| variable.nullable || !value.is_null()) else {
            let missing = Diagnostic::error("No value for required variable")
                .code(Code::MissingVariable)
                .detail(format!(
                    "The const variable {name:?} is needed to find the modules."
                ))
                .at(variable.span)
                .help(format!(
                    "Set it with -var {name}=VALUE, in a .tfvars file, or as TF_VAR_{name}."
                ));
            return variable.default.clone().ok_or_else(|| missing.into());
        };
        let Some(constraint) = &variable.constraint else {
            return Ok(value);
        };
        let invalid = |error| {
            Diagnostic::error("Invalid value for variable")
                .detail(format!("var.{name}: {error}."))
                .at(variable.span)
        };
        Ok(constraint.convert(&value).map_err(invalid)?)
    }

    fn compute(&self, reference: &Reference, span: Span) -> Result<Value, Diagnostics> {
        let not_constant = || {
            Diagnostic::error("Value is not constant")
                .detail(format!(
                    "{reference} cannot be used here. Modules are found before anything is planned, so their \
                     sources, versions and const variables can use only const variables, locals and paths."
                ))
                .at(span)
        };
        let undeclared = || {
            Diagnostic::error("Undeclared reference")
                .detail(format!("{reference} is not declared."))
                .at(span)
        };
        match reference {
            Reference::Local(name) => {
                self.evaluate(&self.module.locals.get(name).ok_or_else(undeclared)?.value)
            }
            Reference::Variable(name) => {
                match self.module.variables.get(name).ok_or_else(undeclared)? {
                    variable if variable.constant => self.variable(variable),
                    _ => Err(not_constant()
                        .help("Add `const = true` to the variable.")
                        .into()),
                }
            }
            Reference::Path(name) if &**name == "module" => {
                Ok(Value::string(self.dir.to_string_lossy()))
            }
            Reference::Path(name) if &**name == "root" => Ok(Value::string(".")),
            _ => Err(not_constant().into()),
        }
    }
}

impl Scope for Constants<'_> {
    fn resolve(&self, reference: &Reference, span: Span) -> Result<Value, Diagnostic> {
        let cycle = || {
            Diagnostic::error("Cycle")
                .detail(format!("{reference} depends on itself."))
                .at(span)
        };
        if let Some(known) = self.values.borrow().get(reference) {
            return known.clone().ok_or_else(cycle);
        }
        self.values.borrow_mut().insert(reference.clone(), None);
        let result = self.compute(reference, span);
        let mut values = self.values.borrow_mut();
        match &result {
            Ok(value) => values.insert(reference.clone(), Some(value.clone())),
            Err(_) => values.remove(reference),
        };
        result.map_err(|errors| {
            errors
                .into_iter()
                .find(Diagnostic::is_error)
                .unwrap_or_else(cycle)
        })
    }

    fn function_context(&self) -> &FunctionContext {
        &self.function_context
    }
}

impl Constraint {
    pub(crate) fn parse(text: &str, span: Span) -> Result<Self, Diagnostic> {
        let invalid = |detail: String| {
            Diagnostic::error("Invalid version constraint")
                .detail(detail)
                .at(span)
        };
        Ok(Self {
            versions: text.parse().map_err(invalid)?,
            span,
        })
    }
}

impl Origin {
    pub(crate) fn parse(
        text: String,
        span: Span,
        version: Option<Constraint>,
    ) -> Result<Self, Diagnostic> {
        let invalid = |detail: String| {
            Diagnostic::error("Invalid module source")
                .detail(detail)
                .at(span)
        };
        let source = ModuleSource::parse(&text).map_err(invalid)?;
        if let Some(version) = &version
            && !matches!(source, ModuleSource::Registry(_))
        {
            return Err(
                invalid("Only a module from a registry has a `version`.".to_owned())
                    .label(version.span, "the version"),
            );
        }
        Ok(Self {
            source,
            source_text: text,
            source_span: span,
            version,
        })
    }
}
