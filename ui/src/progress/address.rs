//! Resource addresses as text, which is all that a JSON log gives.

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

    pub fn parts(&self) -> Parts<'_> {
        let mut resource = self.as_str();
        while let Some((_, rest)) = split_module(resource) {
            resource = rest;
        }
        let module = self.0[..self.0.len() - resource.len()].trim_end_matches('.');
        let (block, key) = match resource.split_once('[') {
            Some((block, key)) => (block, key.strip_suffix(']')),
            None => (resource, None),
        };
        let mut names = block.rsplit('.');
        let (name, type_name) = (names.next().unwrap_or(""), names.next().unwrap_or(""));
        Parts {
            module,
            resource,
            type_name,
            name,
            key,
        }
    }

    /// The modules as `vpc › `, and the rest.
    pub fn short(&self) -> (String, &str) {
        let mut modules = String::new();
        let mut resource = self.as_str();
        while let Some((call, rest)) = split_module(resource) {
            modules.push_str(call);
            modules.push_str(" › ");
            resource = rest;
        }
        (modules, resource)
    }
}

/// Takes `name[key]` from the front of `module.name[key].rest`. A key may hold dots and brackets.
fn split_module(text: &str) -> Option<(&str, &str)> {
    let text = text.strip_prefix("module.")?;
    let (mut quoted, mut escaped) = (false, false);
    let end = text.bytes().position(|byte| {
        match byte {
            _ if escaped => escaped = false,
            b'\\' => escaped = true,
            b'"' => quoted = !quoted,
            b'.' => return !quoted,
            _ => {}
        }
        false
    })?;
    Some((&text[..end], &text[end + 1..]))
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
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
}
