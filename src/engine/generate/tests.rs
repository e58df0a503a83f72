use super::judge::{Fit, Judge};
use crate::generate;
use planwalk_lang::addr::Reference;
use planwalk_lang::diag::{Diagnostic, Diagnostics, Span};
use planwalk_lang::eval::Scope;
use planwalk_lang::eval::functions::FunctionContext;
use planwalk_lang::schema::{Attribute, Block, NestedBlock, Nesting};
use planwalk_lang::system::Environment;
use planwalk_lang::value::{Type, Value};
use planwalk_lang::{eval, syntax};

/// A scope with functions and no names.
struct Functions(FunctionContext);

impl Default for Functions {
    fn default() -> Self {
        Self(FunctionContext::new(Environment::empty("/nonexistent")))
    }
}

impl Scope for Functions {
    fn resolve(&self, reference: &Reference, _: Span) -> Result<Value, Diagnostic> {
        Err(Diagnostic::error(format!("There is no {reference}")))
    }

    fn function_context(&self) -> &FunctionContext {
        &self.0
    }
}

fn value(text: &str) -> Value {
    let expr = syntax::parse_expression("test", text).unwrap();
    let mut diagnostics = Diagnostics::new();
    let value = eval::evaluate(&expr, &Functions::default(), &mut diagnostics);
    value.unwrap_or_else(|_| panic!("{diagnostics}"))
}

#[test]
fn generated_configuration_holds_the_arguments_and_no_secret() {
    let text = || Attribute::optional(Type::String);
    let inner =
        || Block::of_attributes([("name", text()), ("arn", Attribute::computed(Type::String))]);
    let schema = Block::new(
        [
            (
                "id",
                Attribute {
                    computed: true,
                    ..text()
                },
            ),
            (
                "old",
                Attribute {
                    deprecated: true,
                    ..text()
                },
            ),
            (
                "password",
                Attribute {
                    sensitive: true,
                    ..text()
                },
            ),
            ("policy", text()),
            ("spaced", text()),
            ("unset", text()),
            (
                "users",
                Attribute {
                    optional: true,
                    ..Attribute::nested(Nesting::List, inner())
                },
            ),
        ],
        [("rule", NestedBlock::new(Nesting::Map, inner()))],
    );
    let object = value(
        r#"{ id = "i", old = "o", password = "hunter2", policy = "{\"a\":[1]}", spaced = "[ \"$${x}\" ]", unset = "",
             users = tolist([{ name = "u", arn = "a" }]), rule = tomap({ "k 1" = { name = "r", arn = "a" } }) }"#,
    );
    let address = syntax::address::parse_resource_instance("cloud_thing.main").unwrap();
    let generated = generate::resource_block(&address, None, &schema, &object);
    assert_eq!(
        generated,
        r#"resource "cloud_thing" "main" {
  password = null # sensitive
  policy = jsonencode({
    a = [1]
  })
  spaced = "[ \"$${x}\" ]"
  unset  = null
  users = [
    {
      name = "u"
    },
  ]
  rule "k 1" {
    name = "r"
  }
}
"#
    );
    let file = syntax::parse_file("generated.tf", generated.as_bytes()).unwrap();
    let mut diagnostics = Diagnostics::new();
    let decoded = eval::decode(
        &file.blocks[0].body,
        &schema,
        &Functions::default(),
        &mut diagnostics,
    );
    assert_eq!(
        decoded.map_err(|_| diagnostics),
        Ok(generate::configurable(&schema, &object))
    );
}

/// A queue as the older SDK has it: `name` and `prefix` conflict, and two arguments have defaults.
struct Queue(Value);

impl Queue {
    fn planned(arguments: &Value) -> Value {
        let mut planned = arguments.clone();
        for (name, default) in [
            ("delay", value("30")),
            ("is_open", value("true")),
            ("note", value("\"\"")),
        ] {
            if arguments.get(name).is_some_and(Value::is_null) {
                planned = planned.with_entry(name, default);
            }
        }
        planned
    }
}

impl Judge for Queue {
    fn fit(&self, arguments: &Value) -> Fit {
        let is_set = |name| arguments.get(name).is_some_and(|it| !it.is_null());
        if is_set("name") && is_set("prefix") || !is_set("password") {
            return Fit::Invalid(
                usize::from(!is_set("password")) + 2 * usize::from(is_set("prefix")),
            );
        }
        let planned = Self::planned(arguments);
        let differs = |name: &&str| planned.get(name) != self.0.get(name);
        match ["delay", "is_open", "note"]
            .into_iter()
            .filter(differs)
            .count()
        {
            0 => Fit::Exact,
            count => Fit::Updated(count),
        }
    }

    fn created(&self, arguments: &Value) -> Option<Value> {
        Some(Self::planned(arguments))
    }
}

#[test]
fn the_fewest_arguments_have_no_default_and_no_conflict() {
    let computed = Attribute {
        computed: true,
        ..Attribute::optional(Type::String)
    };
    let password = Attribute {
        sensitive: true,
        ..Attribute::optional(Type::String)
    };
    let schema = Block::of_attributes([
        ("name", computed.clone()),
        ("prefix", computed),
        ("password", password),
        ("delay", Attribute::optional(Type::Number)),
        ("is_open", Attribute::optional(Type::Bool)),
        ("note", Attribute::optional(Type::String)),
    ]);
    let object = value(
        r#"{ name = "q-1", prefix = "q", password = "p", delay = 30, is_open = false, note = "" }"#,
    );
    let arguments = generate::fewest_arguments(&schema, &object, &Queue(object.clone()));
    let mut written = arguments.values.entries().unwrap().clone();
    written.retain(|_, value| !value.is_null());
    let expected = value(r#"{ name = "q-1", password = "p", is_open = false }"#);
    assert_eq!(Value::from_entries(written), expected);
    assert!(arguments.ignored.is_empty());
}
