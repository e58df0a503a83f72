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
