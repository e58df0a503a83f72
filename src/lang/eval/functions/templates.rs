//! Rendering templates that come from a file or a value.

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::files;
use super::function::{Arguments, CallError, CallResult, Function, any, string};
use crate::syntax::{self, Expr};
use crate::value::{Type, Value, convert};

pub(super) fn functions() -> Vec<Function> {
    // A template may call `uuid` or `timestamp`.
    vec![
        Function::new(
            "templatefile",
            [string("path"), any("vars")],
            Type::Dynamic,
            |args| render(args, args.text(0), files::read_text(args)?),
        )
        .reading_files()
        .impure()
        .maybe_null()
        .about("Renders a template file with the given variables."),
        Function::new(
            "templatestring",
            [string("template"), any("vars")],
            Type::String,
            |args| {
                let result = render(args, "<template>", args.text(0).to_owned())?;
                convert(&result, &Type::String).map_err(|error| {
                    CallError::new(format!("the result must be a string: {error}"))
                })
            },
        )
        .impure()
        .about("Renders a string as a template with the given variables."),
    ]
}

/// The templates that one run has parsed, by name and text, so that each instance of a resource
/// does not parse its template again.
#[derive(Debug, Default)]
pub struct TemplateCache(Mutex<FxHashMap<(String, String), Expr>>);

impl TemplateCache {
    fn parse(&self, name: &str, text: String) -> Result<Expr, String> {
        let key = (name.to_owned(), text);
        if let Some(template) = self.0.lock().get(&key) {
            return Ok(template.clone());
        }
        let template = syntax::parse_template(name, &key.1).map_err(|errors| errors.to_string())?;
        self.0.lock().insert(key, template.clone());
        Ok(template)
    }
}

fn render(args: &Arguments, name: &str, text: String) -> CallResult {
    let variables = args[1]
        .entries()
        .ok_or_else(|| args.wrong_type(1, "a map or an object"))?;
    if let Some(name) = variables.keys().find(|name| !syntax::is_identifier(name)) {
        return Err(args.invalid(
            1,
            "each key must be a valid variable name",
            Value::string(name.clone()),
        ));
    }
    let template = args
        .function_context()
        .templates
        .parse(name, text)
        .map_err(|cause| {
            args.invalid(
                0,
                "the template is invalid",
                cause.trim_end().trim_end_matches('.'),
            )
        })?;
    let result = args
        .host
        .render(&template, &args[1])
        .map_err(|error| args.conceal(error))?;
    if result.is_null() {
        return Err(CallError::new("the template's result is null"));
    }
    Ok(result)
}
