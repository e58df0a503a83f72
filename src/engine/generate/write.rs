//! Arguments as the text of a `resource` block.

use std::fmt::Write;

use super::{Level, is_argument};
use planwalk_lang::addr::{LocalProviderConfig, Name, ResourceInstance};
use planwalk_lang::schema::{Attribute, Block, Nesting};
use planwalk_lang::syntax::{self, write};
use planwalk_lang::value::{Value, json, quote};

/// What becomes of an argument that has no value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Unset {
    Listed,
    LeftOut,
    /// An optional collection that is empty is left out too.
    LeftOutWithEmpty,
}

/// The argument that a value is, or is a part of.
#[derive(Clone, Copy)]
pub(crate) struct Argument<'a> {
    pub name: &'a str,
    pub is_sensitive: bool,
}

/// Gives the expression that is written in place of a value, if there is one.
pub(super) type Substitute<'a> = dyn FnMut(Argument, &Value) -> Option<String> + 'a;

pub(super) struct Writer<'a, 'b> {
    text: String,
    unset: Unset,
    substitute: &'a mut Substitute<'b>,
}

impl<'a, 'b> Writer<'a, 'b> {
    pub(super) fn new(
        address: &ResourceInstance,
        provider: Option<&LocalProviderConfig>,
        unset: Unset,
        substitute: &'a mut Substitute<'b>,
    ) -> Self {
        let resource = &address.resource.local;
        let (type_name, name) = (quote(&resource.type_name), quote(&resource.name));
        let mut text = format!("resource {type_name} {name} {{\n");
        if let Some(provider) = provider
            && (provider.alias.is_some() || *provider.name != *resource.implied_provider())
        {
            _ = writeln!(text, "provider = {provider}");
        }
        Self {
            text,
            unset,
            substitute,
        }
    }

    pub(super) fn nested(name: &str, substitute: &'a mut Substitute<'b>) -> Self {
        Self {
            text: format!("{name} {{\n"),
            unset: Unset::LeftOutWithEmpty,
            substitute,
        }
    }

    pub(super) fn finish(mut self, ignored: &[Name]) -> String {
        if !ignored.is_empty() {
            let names = ignored.join(", ");
            _ = writeln!(self.text, "\nlifecycle {{\nignore_changes = [{names}]\n}}");
        }
        self.text.push_str("}\n");
        syntax::tidy(&self.text)
    }

    pub(super) fn body(&mut self, schema: &Block, object: &Value, level: Level) {
        for (name, attribute) in &schema.attributes {
            let Some(value) = object.get(name) else {
                continue;
            };
            // A null would suggest that the argument has no value, when the provider chooses one.
            let lists_null = self.unset == Unset::Listed
                && is_argument(name, attribute, level)
                && (!attribute.computed || attribute.sensitive);
            let is_empty = self.unset == Unset::LeftOutWithEmpty
                && !attribute.required
                && value.count() == Some(0);
            if !(value.is_null() || is_empty) || lists_null {
                self.attribute(name, attribute, value);
            }
        }
        let empty = schema.empty_value();
        for (name, nested) in &schema.blocks {
            let Some(value) = object.get(name) else {
                continue;
            };
            if self.unset != Unset::Listed && empty.get(name) == Some(value) {
                continue;
            }
            for (label, item) in objects(nested.nesting, value) {
                if self.unset != Unset::Listed && !self.text.ends_with("{\n") {
                    self.text.push('\n');
                }
                _ = writeln!(self.text, "{name} {} {{", label.unwrap_or_default());
                self.body(&nested.block, item, Level::Nested);
                self.text.push_str("}\n");
            }
        }
    }

    fn attribute(&mut self, name: &str, attribute: &Attribute, value: &Value) {
        _ = write!(self.text, "{name} = ");
        let argument = Argument {
            name,
            is_sensitive: attribute.sensitive,
        };
        match &attribute.nested {
            _ if attribute.sensitive => {
                let expression = (self.substitute)(argument, value);
                self.text += expression.as_deref().unwrap_or("null # sensitive");
            }
            Some(nested) => self.nested_attribute(nested.nesting, &nested.block, value),
            None => self.expression(argument, value),
        }
        self.text.push('\n');
    }

    fn nested_attribute(&mut self, nesting: Nesting, schema: &Block, value: &Value) {
        if value.count().is_none_or(|count| count == 0) {
            return self.text.push_str(&write::expression(value));
        }
        let (open, separator, close) = match nesting {
            Nesting::Single | Nesting::Group => {
                self.text.push_str("{\n");
                self.body(schema, value, Level::Nested);
                return self.text.push('}');
            }
            Nesting::List | Nesting::Set => ("[\n", ",\n", ']'),
            Nesting::Map => ("{\n", "\n", '}'),
        };
        self.text.push_str(open);
        for (key, item) in objects(nesting, value) {
            self.text.extend(key.map(|key| key + " = "));
            self.nested_attribute(Nesting::Single, schema, item);
            self.text.push_str(separator);
        }
        self.text.push(close);
    }

    /// A JSON document reads better as `jsonencode(..)`, which is used if it gives the same text.
    fn expression(&mut self, argument: Argument, value: &Value) {
        let mut substitute = |part: &Value| (self.substitute)(argument, part);
        let expression = match value.as_str().and_then(canonical_json) {
            Some(document) => substitute(value).unwrap_or_else(|| {
                let document = write::expression_with(&document, &mut substitute);
                format!("jsonencode({document})")
            }),
            None => write::expression_with(value, &mut substitute),
        };
        self.text.push_str(&expression);
    }
}

/// The objects that a nested value holds, each with its quoted key if it has one.
fn objects(nesting: Nesting, value: &Value) -> Vec<(Option<String>, &Value)> {
    match (nesting, value.entries()) {
        (Nesting::Map, Some(entries)) => entries
            .iter()
            .map(|(key, item)| (Some(quote(key)), item))
            .collect(),
        _ => (nesting.objects(value).into_iter().map(|it| (None, it))).collect(),
    }
}

/// The array or object that `text` holds, if `jsonencode` would give exactly that text for it.
fn canonical_json(text: &str) -> Option<Value> {
    let document = json_document(text)?;
    if json::encode_plain(&document).ok()? != text {
        return None;
    }
    Some(document)
}

/// The JSON array or object that a text holds.
pub(crate) fn json_document(text: &str) -> Option<Value> {
    if !text.trim_start().starts_with(['{', '[']) {
        return None;
    }
    json::decode_implied(text).ok()
}
