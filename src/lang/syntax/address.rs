//! Addresses of modules and resources, as written in configuration and on the command line.

use super::{Expr, StaticStep, StaticTraversal, parse_expression};
use crate::addr::{
    InstanceKey, LocalResource, Mode, ModuleInstance, Name, ResourceInstance, Target,
};
use crate::diag::{Diagnostic, Span};

/// Reads an address such as `module.net["a"].aws_subnet.private[0]` from a command-line argument.
pub fn parse_target(text: &str) -> Result<Target, Diagnostic> {
    target(&parse_traversal(text)?)
}

pub fn parse_resource_instance(text: &str) -> Result<ResourceInstance, Diagnostic> {
    resource_instance(&parse_traversal(text)?)
}

fn parse_traversal(text: &str) -> Result<StaticTraversal, Diagnostic> {
    let expr = parse_expression("<address>", text).ok();
    expr.as_ref().and_then(Expr::as_traversal).ok_or_else(|| {
        let invalid = Diagnostic::error("Invalid address")
            .detail(format!("{text:?} is not the address of a module or a resource."));
        let lost_its_quotes = text.contains('[') && !text.contains('"');
        if lost_its_quotes {
let help = "A string key needs double quotes, which the shell must not remove: 'type.name[\"key\"]'.";
return invalid.help(help);
}
invalid
})
}

pub fn resource_instance(traversal: &StaticTraversal) -> Result<ResourceInstance, Diagnostic> {
    target(traversal)?.to_instance().ok_or_else(|| {
        invalid(
            "This names a module, but a resource is needed here.",
            traversal.span,
        )
    })
}

pub fn target(traversal: &StaticTraversal) -> Result<Target, Diagnostic> {
    let root = StaticStep::Attribute(traversal.root.clone(), traversal.root_span);
    let steps = [&[root], &traversal.steps[..]].concat();
    let mut reader = Reader {
        rest: &steps,
        whole: traversal.span,
    };
    let mut module = ModuleInstance::root();
    while reader.keyword("module") {
        module = module.child(reader.name("a module name after `module`")?, reader.key()?);
        if reader.rest.is_empty() {
            return Ok(Target::Module(module));
        }
    }
    let mode = if reader.keyword("data") {
        Mode::Data
    } else if reader.keyword("ephemeral") {
        Mode::Ephemeral
    } else {
        reader.keyword("resource");
        Mode::Managed
    };
    let type_name = reader.name("a resource type and name")?;
    let name = reader.name("a resource name after its type")?;
    let key = reader.key()?;
    if let [
        StaticStep::Attribute(_, span) | StaticStep::Index(_, span),
        ..,
    ] = reader.rest
    {
        return Err(invalid(
            "An address ends at the resource or its instance key.",
            *span,
        ));
    }
    Ok(Target::from_parts(
        LocalResource::new(mode, type_name, name).in_instance(&module),
        key,
    ))
}

fn invalid(detail: impl Into<String>, span: Span) -> Diagnostic {
    Diagnostic::error("Invalid address").detail(detail).at(span)
}

struct Reader<'a> {
    rest: &'a [StaticStep],
    whole: Span,
}

impl Reader<'_> {
    fn keyword(&mut self, keyword: &str) -> bool {
        let found = matches!(self.rest, [StaticStep::Attribute(name, _), ..] if &**name == keyword);
        self.rest = &self.rest[usize::from(found)..];
        found
    }

    fn name(&mut self, expected: &str) -> Result<Name, Diagnostic> {
        let [StaticStep::Attribute(name, _), rest @ ..] = self.rest else {
            return Err(invalid(format!("Expected {expected}."), self.whole));
        };
        self.rest = rest;
        Ok(name.clone())
    }

    fn key(&mut self) -> Result<InstanceKey, Diagnostic> {
        let [StaticStep::Index(key, span), rest @ ..] = self.rest else {
            return Ok(InstanceKey::None);
        };
        self.rest = rest;
        let text = key.as_name().cloned().map(InstanceKey::Str);
        text.or(key.as_i64().map(InstanceKey::Int))
            .ok_or_else(|| invalid("An instance key is a whole number or a string.", *span))
    }
}
