//! A small scope for evaluating expressions without the engine.

use std::cell::Cell;
use std::collections::BTreeMap;

use super::function_context;
use crate::addr::Reference;
use crate::diag::{Diagnostic, Diagnostics, Span};
use crate::eval::functions::{FunctionContext, Phase};
use crate::eval::{self, Memo, Scope};
use crate::syntax;
use crate::value::{Marks, Type, Value};

pub(crate) struct TestScope {
    pub values: BTreeMap<String, Value>,
    pub environment: FunctionContext,
    pub memo: Option<Memo>,
    pub reads: Cell<usize>,
}

impl TestScope {
    /// Has `var.secret`, and `var.any`, `var.string`, `var.number`, `var.bool` and `var.list`, which are unknown.
    pub(crate) fn new() -> TestScope {
        let values = [
            (
                "var.secret",
                Value::string("hunter2").with_marks(Marks::SENSITIVE),
            ),
            ("var.any", Value::dynamic()),
            ("var.string", Value::unknown(Type::String)),
            ("var.number", Value::unknown(Type::Number)),
            ("var.bool", Value::unknown(Type::Bool)),
            ("var.list", Value::unknown(Type::list(Type::String))),
        ];
        TestScope {
            values: values
                .into_iter()
                .map(|(name, value)| (name.to_owned(), value))
                .collect(),
            environment: FunctionContext {
                phase: Phase::Plan,
                ..function_context()
            },
            memo: None,
            reads: Cell::new(0),
        }
    }

    pub(crate) fn set(&mut self, name: &str, value: Value) {
        self.values.insert(name.into(), value);
    }

    pub(crate) fn with(mut self, name: &str, source: &str) -> TestScope {
        self.set(name, self.value(source));
        self
    }

    pub(crate) fn evaluate(&self, source: &str) -> Result<Value, Diagnostics> {
        let expr = syntax::parse_expression("test.tf", source)?;
        let mut diagnostics = Diagnostics::new();
        eval::evaluate(&expr, self, &mut diagnostics).map_err(|_| diagnostics)
    }

    #[track_caller]
    pub(crate) fn value(&self, source: &str) -> Value {
        self.evaluate(source)
            .unwrap_or_else(|errors| panic!("{source}: {errors}"))
    }

    #[track_caller]
    pub(crate) fn errors(&self, source: &str) -> Diagnostics {
        self.evaluate(source).expect_err(source)
    }
}

impl Scope for TestScope {
    fn resolve(&self, reference: &Reference, _: Span) -> Result<Value, Diagnostic> {
        self.reads.update(|reads| reads + 1);
        let value = self.values.get(&reference.to_string()).cloned();
        value.ok_or_else(|| Diagnostic::error(format!("Undeclared {reference}")))
    }

    fn function_context(&self) -> &FunctionContext {
        &self.environment
    }

    fn memo(&self) -> Option<&Memo> {
        self.memo.as_ref()
    }
}
