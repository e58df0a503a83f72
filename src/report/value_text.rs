//! Values and types over several lines, laid out as Terraform's console and `output` show them.

use std::cell::Cell;

use planwalk_lang::value::{Kind, Type, Value, quote_as_go};

/// The value in a form that shows its type. Secrets are hidden and control characters escaped.
pub(crate) fn render(value: &Value) -> String {
    render_start(value, usize::MAX)
}

/// Like [`render`], but past the first `bytes` of the text, elements may be missing.
pub(crate) fn render_start(value: &Value, bytes: usize) -> String {
    value_text(value, "", &Cell::new(bytes))
}

/// `room` goes down by no more than is written, so it lasts for as many bytes as it began with.
fn value_text(value: &Value, indent: &str, room: &Cell<usize>) -> String {
    let spend = |bytes| room.update(|room| room.saturating_sub(bytes));
    let text = value.as_str().filter(|_| !value.is_marked());
    spend(indent.len() + text.map_or(0, str::len));
    let inner = format!("{indent}  ");
    let element = |item| format!("{},", value_text(item, &inner, room));
    let contents = match value.kind() {
        _ if value.is_marked() => return value.to_string(),
        Kind::Null => return null_text(value.ty()),
        Kind::String(text) => return heredoc(text, indent).unwrap_or_else(|| quote_as_go(text)),
        Kind::Unknown(_) | Kind::Bool(_) | Kind::Number(_) => return value.to_string(),
        Kind::List(items) | Kind::Set(items) | Kind::Tuple(items) => {
            let items = items.iter().take_while(|_| room.get() > 0);
            enclose("[", items.map(element), "]", indent, &inner)
        }
        Kind::Map(entries) | Kind::Object(entries) => {
            let entries = entries.iter().take_while(|_| room.get() > 0);
            let lines = entries.map(|(key, item)| {
                spend(key.len());
                format!("{} = {}", quote_as_go(key), value_text(item, &inner, room))
            });
            enclose("{", lines, "}", indent, &inner)
        }
    };
    match value.kind() {
        Kind::List(_) => format!("tolist({contents})"),
        Kind::Set(_) => format!("toset({contents})"),
        Kind::Map(_) => format!("tomap({contents})"),
        _ => contents,
    }
}

fn enclose(
    open: &str,
    lines: impl Iterator<Item = String>,
    close: &str,
    indent: &str,
    inner: &str,
) -> String {
    let body: String = lines.map(|line| format!("\n{inner}{line}")).collect();
    if body.is_empty() {
        format!("{open}{close}")
    } else {
        format!("{open}{body}\n{indent}{close}")
    }
}

fn null_text(ty: &Type) -> String {
    let name = |ty: &Type| ty.friendly_name().replace("any type", "dynamic");
    match ty {
        Type::Dynamic => "null".into(),
        Type::Bool | Type::Number | Type::String => format!("to{ty}(null)"),
        Type::List(element) => format!("tolist(null) /* of {} */", name(element)),
        Type::Set(element) => format!("toset(null) /* of {} */", name(element)),
        Type::Map(element) => format!("tomap(null) /* of {} */", name(element)),
        Type::Tuple(_) | Type::Object(_) => format!("null /* {} */", name(ty)),
    }
}

/// Text of several lines as a heredoc, unless it holds characters that would act on a terminal.
fn heredoc(text: &str, indent: &str) -> Option<String> {
    if !text.contains('\n') || text.contains(|c: char| c.is_control() && !matches!(c, '\n' | '\t'))
    {
        return None;
    }
    let mut marker = String::from("EOT");
    while text.split('\n').any(|line| line.trim() == marker) {
        marker.push('_');
    }
    let lines: String = text
        .split('\n')
        .chain([&*marker])
        .map(|line| format!("\n{indent}{line}"))
        .collect();
    Some(format!(
        "<<{}{marker}{lines}",
        if indent.is_empty() { "" } else { "-" }
    ))
}

pub(crate) fn render_type(ty: &Type) -> String {
    type_text(ty, "")
}

fn type_text(ty: &Type, indent: &str) -> String {
    let inner = format!("{indent}    ");
    let line = |ty| format!("{},", type_text(ty, &inner));
    let (open, element) = match ty {
        Type::Dynamic => return "dynamic".into(),
        Type::Bool | Type::Number | Type::String => return ty.to_string(),
        Type::Tuple(elements) => {
            return enclose("tuple([", elements.iter().map(line), "])", indent, &inner);
        }
        Type::Object(object) => {
            let name = |name: &str| {
                if name.contains(char::is_control) {
                    quote_as_go(name)
                } else {
                    name.to_owned()
                }
            };
            let lines = object
                .attributes
                .iter()
                .map(|(key, ty)| format!("{}: {}", name(key), line(ty)));
            return enclose("object({", lines, "})", indent, &inner);
        }
        Type::List(element) => ("list(", element),
        Type::Set(element) => ("set(", element),
        Type::Map(element) => ("map(", element),
    };
    match **element {
        Type::Tuple(_) | Type::Object(_) => {
            enclose(open, [line(element)].into_iter(), ")", indent, &inner)
        }
        _ => format!("{open}{})", type_text(element, indent)),
    }
}
