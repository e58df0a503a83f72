//! Reads the CLI configuration's dialect, which is older and looser than the language's: names may
//! be quoted, `${..}` is plain text, and a block is the same as an object.
//!
//! These files hold tokens, so an error gives a line number and never quotes the line.

use crate::install::error::{Context, Error, Result, fail};

const MAX_DEPTH: usize = 32;

pub(super) enum Node {
    /// A string, or a bare word such as `true`.
    Text(String),
    List(Vec<Node>),
    /// In source order. `a "b" { .. }` is read as `a = { b = { .. } }`.
    Object(Vec<(String, Node)>),
}

impl Node {
    pub(super) fn parse(text: &str) -> Result<Node> {
        let text = text.trim_start_matches('\u{feff}');
        if text.trim_start().starts_with('{') {
            return Ok(Node::from_json(
                serde_json::from_str(text).context(Error::Settings, "invalid JSON")?,
            ));
        }
        let mut parser = Parser { text, rest: text };
        let entries = parser.entries(0)?;
        if parser.rest.is_empty() {
            Ok(entries)
        } else {
            parser.expected("a name")
        }
    }

    fn from_json(json: serde_json::Value) -> Node {
        use serde_json::Value;
        match json {
            Value::String(text) => Node::Text(text),
            Value::Array(items) => Node::List(items.into_iter().map(Node::from_json).collect()),
            Value::Object(entries) => Node::Object(
                entries
                    .into_iter()
                    .map(|(name, value)| (name, Node::from_json(value)))
                    .collect(),
            ),
            other => Node::Text(other.to_string()),
        }
    }

    pub(super) fn text(&self, name: &str) -> Result<&str> {
        match self {
            Node::Text(text) => Ok(text),
            _ => fail!(Settings, "`{name}` must be a string"),
        }
    }

    pub(super) fn texts(&self, name: &str) -> Result<Vec<&str>> {
        match self {
            Node::List(items) => items.iter().map(|item| item.text(name)).collect(),
            _ => fail!(Settings, "`{name}` must be a list of strings"),
        }
    }

    /// The last entry called `field` of the block called `name`.
    pub(super) fn field(&self, name: &str, field: &str) -> Result<Option<&Node>> {
        let mut entries = self.entries(name)?.into_iter();
        Ok(entries
            .rfind(|(key, _)| *key == field)
            .map(|(_, node)| node))
    }

    /// A block's entries. JSON writes a repeated block as a list of objects.
    pub(super) fn entries(&self, name: &str) -> Result<Vec<(&str, &Node)>> {
        match self {
            Node::Object(entries) => Ok(entries.iter().map(|(k, v)| (k.as_str(), v)).collect()),
            Node::List(items) => {
                let lists = items.iter().map(|item| item.entries(name));
                Ok(lists.collect::<Result<Vec<_>>>()?.concat())
            }
            Node::Text(_) => fail!(Settings, "`{name}` must be a block"),
        }
    }
}

struct Parser<'a> {
    text: &'a str,
    rest: &'a str,
}

impl Parser<'_> {
    fn expected<T>(&self, what: &str) -> Result<T> {
        let line = self.text[..self.text.len() - self.rest.len()]
            .matches('\n')
            .count()
            + 1;
        fail!(Settings, "expected {what} on line {line}")
    }

    /// Skips white space, commas and comments.
    fn skip(&mut self) {
        loop {
            self.rest = self
                .rest
                .trim_start_matches(|c: char| c.is_whitespace() || c == ',');
            let end = match self.rest.as_bytes() {
                [b'#', ..] | [b'/', b'/', ..] => "\n",
                [b'/', b'*', ..] => "*/",
                _ => return,
            };
            self.rest = self.rest.split_once(end).map_or("", |(_, after)| after);
        }
    }

    fn eat(&mut self, symbol: char) -> bool {
        self.skip();
        self.rest
            .strip_prefix(symbol)
            .map(|rest| self.rest = rest)
            .is_some()
    }

    fn entries(&mut self, depth: usize) -> Result<Node> {
        let mut entries = Vec::new();
        loop {
            self.skip();
            if self.rest.is_empty() || self.rest.starts_with('}') {
                return Ok(Node::Object(entries));
            }
            entries.push((self.word("a name")?, self.after_name(depth)?));
        }
    }

    fn after_name(&mut self, depth: usize) -> Result<Node> {
        if self.eat('=') || self.rest.starts_with('{') || depth > MAX_DEPTH {
            return self.value(depth + 1);
        }
        let label = self.word("`=` or `{`")?;
        Ok(Node::Object(vec![(label, self.after_name(depth + 1)?)]))
    }

    fn value(&mut self, depth: usize) -> Result<Node> {
        if depth > MAX_DEPTH {
            return self.expected("less nesting");
        }
        if self.eat('{') {
            let entries = self.entries(depth)?;
            return if self.eat('}') {
                Ok(entries)
            } else {
                self.expected("`}`")
            };
        }
        if self.eat('[') {
            let mut items = Vec::new();
            while !self.eat(']') {
                items.push(self.value(depth + 1)?);
            }
            return Ok(Node::List(items));
        }
        self.word("a value").map(Node::Text)
    }

    fn word(&mut self, what: &str) -> Result<String> {
        if self.rest.starts_with('"') {
            // The escapes are JSON's.
            let mut strings = serde_json::Deserializer::from_str(self.rest).into_iter::<String>();
            let Some(Ok(text)) = strings.next() else {
                return self.expected("a closed string with valid escapes");
            };
            self.rest = &self.rest[strings.byte_offset()..];
            return Ok(text);
        }
        let after = self
            .rest
            .trim_start_matches(|c: char| c.is_alphanumeric() || "_-.".contains(c));
        let word = &self.rest[..self.rest.len() - after.len()];
        if word.is_empty() {
            return self.expected(what);
        }
        self.rest = after;
        Ok(word.to_owned())
    }
}
