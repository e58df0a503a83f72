//! Resource addresses as text, which is the only form that plan documents and JSON logs give.
//!
//! In a run of many roots an address starts with its root, as in `[network] aws_vpc.main`.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use crate::text::escape;

/// The address of a resource instance, or the label of another node of the graph.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Address(Arc<str>);

/// `module.a[0]`, `data.t.n["k"]`, `t`, `n` and `"k"`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parts<'a> {
    pub module: &'a str,
    pub resource: &'a str,
    pub type_name: &'a str,
    pub name: &'a str,
    pub key: Option<&'a str>,
}

impl Address {
    pub fn new(text: &str) -> Self {
        Self(escape(text).into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub(crate) fn parts(&self) -> Parts<'_> {
        let address = local(self.as_str());
        let mut resource = address;
        while let Some((_, rest)) = split_module(resource) {
            resource = rest;
        }
        let module = address[..address.len() - resource.len()].trim_end_matches('.');
        let (block, key) = match resource.split_once('[') {
            Some((block, key)) => (block, key.strip_suffix(']')),
            None => (resource, None),
        };
        let mut names = block.rsplit('.');
        let name = names.next().unwrap_or("");
        let type_name = names.next().unwrap_or("");
        Parts {
            module,
            resource,
            type_name,
            name,
            key,
        }
    }

    /// The modules as `vpc › `, and the rest.
    pub(crate) fn short(&self) -> (String, &str) {
        split_prefix(self.as_str())
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// `[network] aws_vpc.main`. No address of one root can start so.
pub fn in_root(root: &str, address: &str) -> String {
    let mut text = String::with_capacity(root.len() + address.len() + "[] ".len());
    text.push('[');
    for c in root.chars() {
        if matches!(c, '\\' | ']') {
            text.push('\\');
        }
        text.push(c);
    }
    text.push_str("] ");
    text + address
}

/// `[network] a.b` as `[network] ` and `a.b`. The first is empty if no root is named.
pub fn split_root(address: &str) -> (&str, &str) {
    if !address.starts_with('[') {
        return ("", address);
    }
    let mut is_escaped = false;
    for (at, byte) in address.bytes().enumerate() {
        if byte == b']' && !is_escaped && address[at..].starts_with("] ") {
            return address.split_at(at + "] ".len());
        }
        is_escaped = byte == b'\\' && !is_escaped;
    }
    ("", address)
}

/// The address as its own root knows it.
pub fn local(address: &str) -> &str {
    split_root(address).1
}

/// The name that [`in_root`] was given.
pub fn root_name(address: &str) -> Option<Cow<'_, str>> {
    let (prefix, _) = split_root(address);
    let name = prefix.strip_prefix('[')?.strip_suffix("] ")?;
    if !name.contains('\\') {
        return Some(name.into());
    }
    let parts: Vec<_> = name
        .split("\\\\")
        .map(|it| it.replace("\\]", "]"))
        .collect();
    Some(parts.join("\\").into())
}

/// Whether `text` can stand unquoted as an attribute name.
pub(crate) fn is_identifier(text: &str) -> bool {
    text.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && text
            .chars()
            .all(|c| c.is_alphanumeric() || c == '_' || c == '-')
}

/// The name and bracketed key before the first dot, and what follows that dot. A quoted key may
/// hold dots and brackets.
fn first_step(text: &str) -> ((&str, &str), Option<&str>) {
    let mut key_start = None;
    let mut quoted = false;
    let mut escaped = false;
    let mut dot = None;
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            b'.' if !quoted => {
                dot = Some(at);
                break;
            }
            _ if escaped => escaped = false,
            b'\\' if quoted => escaped = true,
            b'"' => quoted = !quoted,
            b'[' if !quoted => key_start = key_start.or(Some(at)),
            _ => {}
        }
    }
    let step = &text[..dot.unwrap_or(text.len())];
    let rest = dot.map(|dot| &text[dot + 1..]);
    (step.split_at(key_start.unwrap_or(step.len())), rest)
}

/// The parts between dots, each as its name and its key with brackets.
pub fn steps(address: &str) -> Vec<(&str, &str)> {
    let mut steps = Vec::new();
    let mut remaining = Some(address);
    while let Some(text) = remaining {
        let (step, rest) = first_step(text);
        steps.push(step);
        remaining = rest;
    }
    steps
}

/// `module.a[0].x.y["k"]` without any keys: `module.a.x.y`.
pub fn declaration(address: &str) -> String {
    let (root, address) = split_root(address);
    let names: Vec<_> = steps(address).into_iter().map(|(name, _)| name).collect();
    root.to_owned() + &names.join(".")
}

/// `module.a[0].x.y["k"]` as `module.a[0].x.y` and `["k"]`.
pub fn split_key(address: &str) -> (&str, &str) {
    if !address.ends_with(']') {
        return (address, "");
    }
    let before_digits = address[..address.len() - 1].trim_end_matches(|c: char| c.is_ascii_digit());
    if let Some(resource) = before_digits.strip_suffix('[') {
        return address.split_at(resource.len());
    }
    let key = steps(local(address)).last().map_or(0, |(_, key)| key.len());
    address.split_at(address.len() - key)
}

/// Takes `name[key]` from the front of `module.name[key].rest`.
pub(crate) fn split_module(address: &str) -> Option<(&str, &str)> {
    let text = address.strip_prefix("module.")?;
    let ((name, key), rest) = first_step(text);
    Some((&text[..name.len() + key.len()], rest.unwrap_or("")))
}

/// The module calls that an address starts with, as in `a[0]`, and the rest of it. Neither has the root.
pub fn split_modules(address: &str) -> (Vec<String>, &str) {
    let mut address = local(address);
    let mut modules = Vec::new();
    while let Some((call, rest)) = split_module(address) {
        modules.push(call.to_owned());
        address = rest;
    }
    (modules, address)
}

/// `module.vpc.aws_subnet.a` as `vpc › ` and `aws_subnet.a`. A module's own address ends in itself:
/// `module.a.module.b` gives `a › ` and `module.b`.
pub(crate) fn split_prefix(address: &str) -> (String, &str) {
    let (root, mut address) = split_root(address);
    let mut prefix = root.to_owned();
    while let Some((call, rest)) = split_module(address)
        && !rest.is_empty()
    {
        prefix.push_str(call);
        prefix.push_str(" › ");
        address = rest;
    }
    (prefix, address)
}

/// `module.vpc.aws_subnet.a` as `vpc › aws_subnet.a`.
pub fn short(address: &str) -> String {
    let (mut parts, rest) = split_modules(address);
    if !rest.is_empty() {
        parts.push(rest.to_owned());
    }
    split_root(address).0.to_owned() + &parts.join(" › ")
}

/// Names every address in few words: `a.b[0-2, 7]`, `a.c["x", "y"]`.
pub(crate) fn compress<'a>(addresses: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    const KEYS_PER_LINE: usize = 8;
    let split: Vec<_> = addresses.into_iter().map(split_key).collect();
    let mut lines = Vec::new();
    for run in split.chunk_by(|a, b| a.0 == b.0 && !a.1.is_empty() && !b.1.is_empty()) {
        let (resource, first_key) = run[0];
        if run.len() == 1 {
            lines.push(format!("{resource}{first_key}"));
            continue;
        }
        let keys: Vec<_> = run.iter().map(|(_, key)| &key[1..key.len() - 1]).collect();
        let follows = |a: &&str, b: &&str| match (a.parse::<u64>(), b.parse::<u64>()) {
            (Ok(a), Ok(b)) => b.checked_sub(a) == Some(1),
            _ => false,
        };
        let ranges: Vec<_> = (keys.chunk_by(follows))
            .map(|range| match range {
                [first, _, .., last] => format!("{first}-{last}"),
                few => few.join(", "),
            })
            .collect();
        let chunks = ranges.chunks(KEYS_PER_LINE);
        lines.extend(chunks.map(|ranges| format!("{resource}[{}]", ranges.join(", "))));
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_may_hold_dots_quotes_and_brackets() {
        let address = Address::new(r#"module.a["x.\"]."].module.b.data.t.n["p.q[0]"]"#);
        let expected = Parts {
            module: r#"module.a["x.\"]."].module.b"#,
            resource: r#"data.t.n["p.q[0]"]"#,
            type_name: "t",
            name: "n",
            key: Some(r#""p.q[0]""#),
        };
        assert_eq!(address.parts(), expected);
        assert_eq!(address.short().0, r#"a["x.\"]."] › b › "#);
    }

    #[test]
    fn keys_may_hold_dots_brackets_and_quotes() {
        let address = r#"module.a["x.\"]["].module.b.t.n["k.[1]"]"#;
        assert_eq!(declaration(address), "module.a.module.b.t.n");
        assert_eq!(split_key(address).1, r#"["k.[1]"]"#);
        assert_eq!(short(address), r#"a["x.\"]["] › b › t.n["k.[1]"]"#);
    }

    #[test]
    fn a_root_may_have_any_name() {
        for root in ["apps/web@prod", ".", r#"a.b] ["x\"#, r"\\]\"] {
            let address = in_root(root, r#"module.m.t.n["] "]"#);
            assert_eq!(root_name(&address).unwrap(), root);
            assert_eq!(declaration(&address), in_root(root, "module.m.t.n"));
            assert_eq!(split_key(&address).1, r#"["] "]"#);
            assert_eq!(short(&address), in_root(root, r#"m › t.n["] "]"#));
            assert_eq!(Address::new(&address).parts().module, "module.m");
        }
        assert_eq!(root_name(r#"t.n["] "]"#), None);
    }

    #[test]
    fn runs_of_indexes_become_ranges() {
        let addresses = ["t.a[0]", "t.a[1]", "t.a[2]", "t.a[4]", "t.b", "t.c[\"k\"]"];
        assert_eq!(compress(addresses), ["t.a[0-2, 4]", "t.b", "t.c[\"k\"]"]);
    }
}
