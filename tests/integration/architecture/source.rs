//! Reads Rust source as far as the rules of the architecture need: its words and its `use` items.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

/// Each crate's folder.
pub(crate) const CRATES: [&str; 5] = ["src", "src/engine", "src/lang", "src/remote", "ui/src"];

/// The product's code in one crate, by path below its folder, without unit tests.
pub(crate) fn read_crate(folder: &Path) -> BTreeMap<String, String> {
    let mut files = BTreeMap::new();
    let mut folders = vec![folder.to_owned()];
    while let Some(current) = folders.pop() {
        for entry in fs::read_dir(current).unwrap() {
            let path = entry.unwrap().path();
            let name = path.file_stem().unwrap().to_str().unwrap();
            if name == "tests" || name == "test_support" || path.join("Cargo.toml").exists() {
                continue;
            }
            if path.is_dir() {
                folders.push(path);
            } else if path.extension().is_some_and(|ending| ending == "rs") {
                let text = fs::read_to_string(&path).unwrap();
                let product = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
                let name = path.strip_prefix(folder).unwrap().display().to_string();
                files.insert(name, product.to_owned());
            }
        }
    }
    files
}

/// Words, `::` and single signs. Comments and literals are left out.
pub(crate) fn tokens(code: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    let mut rest = code.trim_start();
    while let Some(first) = rest.chars().next() {
        let length = if let Some(length) = comment_or_literal(rest) {
            length
        } else {
            let length = if is_word(rest) {
                rest.find(|c: char| !c.is_alphanumeric() && c != '_')
                    .unwrap_or(rest.len())
            } else if rest.starts_with("::") {
                2
            } else {
                first.len_utf8()
            };
            tokens.push(&rest[..length]);
            length
        };
        rest = rest[length..].trim_start();
    }
    tokens
}

pub(crate) fn is_word(token: &str) -> bool {
    token.starts_with(|c: char| c.is_alphanumeric() || c == '_')
}

/// The length of the comment, string or character at the start of `code`.
fn comment_or_literal(code: &str) -> Option<usize> {
    if code.starts_with("//") {
        return Some(code.find('\n').unwrap_or(code.len()));
    }
    if let Some(raw) = code.strip_prefix('r').or(code.strip_prefix("br")) {
        let body = raw.trim_start_matches('#');
        let closing = format!("\"{}", &raw[..raw.len() - body.len()]);
        let body = body.strip_prefix('"')?;
        return Some(code.len() - body.len() + body.find(&closing)? + closing.len());
    }
    let mut characters = code.char_indices();
    let (_, quote) = characters.next()?;
    let is_character =
        quote == '\'' && (code[1..].starts_with('\\') || code.chars().nth(2) == Some('\''));
    if quote != '"' && !is_character {
        return None;
    }
    while let Some((at, character)) = characters.next() {
        if character == '\\' {
            characters.next();
        } else if character == quote {
            return Some(at + 1);
        }
    }
    None
}

/// One name that a `use` item brings in. The name of a glob is `*`.
pub(crate) struct Use<'a> {
    pub name: &'a str,
    pub path: Vec<&'a str>,
}

pub(crate) struct File<'a> {
    pub uses: Vec<Use<'a>>,
    /// Every path in the code outside `use` and `mod` items, single names included.
    pub paths: Vec<Vec<&'a str>>,
    /// The items that it defines.
    pub items: Vec<&'a str>,
}

impl<'a> File<'a> {
    pub(crate) fn parse(code: &'a str) -> Self {
        let tokens = tokens(code);
        let mut file = Self {
            uses: Vec::new(),
            paths: Vec::new(),
            items: Vec::new(),
        };
        let mut at = 0;
        while at < tokens.len() {
            let previous = tokens[at.saturating_sub(1)];
            if tokens[at] == "use" && tokens[at + 1] != "<" {
                at = file.read_use(&tokens, at + 1, Vec::new());
            } else if ["struct", "enum", "trait", "type", "fn", "const", "static"]
                .contains(&previous)
                && at > 0
            {
                file.items.push(tokens[at]);
            } else if is_word(tokens[at]) && previous != "." && previous != "mod" {
                let mut path = vec![tokens[at]];
                while tokens.get(at + 1) == Some(&"::") && is_word(tokens[at + 2]) {
                    at += 2;
                    path.push(tokens[at]);
                }
                if previous != "in" || tokens.get(at + 1) != Some(&")") {
                    file.paths.push(path);
                }
            }
            at += 1;
        }
        file
    }

    /// Reads one tree of a `use` item, and returns the place of the token after it.
    fn read_use(&mut self, tokens: &[&'a str], mut at: usize, mut path: Vec<&'a str>) -> usize {
        while tokens[at + 1] == "::" {
            path.push(tokens[at]);
            at += 2;
        }
        if tokens[at] == "{" {
            at += 1;
            while tokens[at] != "}" {
                at = self.read_use(tokens, at, path.clone());
                if tokens[at] == "," {
                    at += 1;
                }
            }
            return at + 1;
        }
        let mut name = tokens[at];
        match name {
            // It stays in the path, which makes that a module even if a function has its name.
            "self" => {
                name = path[path.len() - 1];
                path.push("self");
            }
            "*" => {}
            _ => path.push(name),
        }
        if tokens[at + 1] == "as" {
            at += 2;
            name = tokens[at];
        }
        self.uses.push(Use { name, path });
        at + 1
    }
}
