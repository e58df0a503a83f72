//! No text makes the parser or the evaluator panic.
#![no_main]

use planwalk_lang::addr::Reference;
use planwalk_lang::diag::{Diagnostic, Diagnostics, Span};
use planwalk_lang::eval::functions::{self, FunctionContext};
use planwalk_lang::eval::{self, Scope, TypeConstraint};
use planwalk_lang::syntax;
use planwalk_lang::system::Environment;
use planwalk_lang::value::{Marks, Type, Value};

struct Samples(FunctionContext);

impl Scope for Samples {
    fn resolve(&self, reference: &Reference, _: Span) -> Result<Value, Diagnostic> {
        Ok(match reference {
            Reference::Variable(_) => Value::string("secret").with_marks(Marks::SENSITIVE),
            Reference::Local(name) if name.ends_with("string") => Value::unknown(Type::String),
            Reference::Local(name) if name.ends_with("number") => Value::unknown(Type::Number),
            Reference::Local(name) if name.ends_with("bool") => Value::unknown(Type::Bool),
            Reference::Local(name) if name.ends_with("list") => {
                Value::unknown(Type::list(Type::String))
            }
            _ => Value::dynamic(),
        })
    }

    fn function_context(&self) -> &FunctionContext {
        &self.0
    }
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    // The fuzzer must not wander through the machine's files.
    if functions::all().any(|function| function.reads_files && text.contains(function.name)) {
        return;
    }
    if let Ok(expr) = syntax::parse_expression("fuzz.tf", text) {
        eval::references(&expr);
        let value = eval::evaluate(
            &expr,
            &Samples(FunctionContext::new(Environment::empty("/nonexistent"))),
            &mut Diagnostics::new(),
        );
        if let Ok(value) = value {
            value.describe();
        }
        let _ = TypeConstraint::parse(&expr);
    }
});
