//! Restates an RE2 pattern for the regex crate, which reads some of the same text differently:
//! its `\d`, `\s`, `\w` and `\b` cover all of Unicode, and it has operators inside classes.

use std::fmt::Write;

const MAX_REPEAT: usize = 1000;

type Result<T> = std::result::Result<T, &'static str>;

/// The translated pattern, whose groups are all unnamed, and the name of each group.
pub(super) fn translate(source: &str) -> Result<(String, Vec<Option<String>>)> {
    let mut translator = Translator {
        rest: source,
        output: String::new(),
        names: Vec::new(),
    };
    translator.pattern()?;
    Ok((translator.output, translator.names))
}

struct Translator<'a> {
    rest: &'a str,
    output: String,
    names: Vec<Option<String>>,
}

impl<'a> Translator<'a> {
    fn next(&mut self) -> Option<char> {
        let c = self.rest.chars().next()?;
        self.rest = &self.rest[c.len_utf8()..];
        Some(c)
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest
            .strip_prefix(prefix)
            .map(|rest| self.rest = rest)
            .is_some()
    }

    /// Takes the text before `end`, and `end`.
    fn until(&mut self, end: &str) -> Option<&'a str> {
        let taken;
        (taken, self.rest) = self.rest.split_once(end)?;
        Some(taken)
    }

    fn literal(&mut self, c: char) {
        _ = write!(self.output, "\\x{{{:x}}}", c as u32);
    }

    fn pattern(&mut self) -> Result<()> {
        while !self.rest.is_empty() {
            if self.repetition()? {
                if self.repetition()? {
                    return Err("one repetition operator cannot follow another");
                }
            } else if self.eat("\\Q") {
                let text = self
                    .until("\\E")
                    .unwrap_or_else(|| std::mem::take(&mut self.rest));
                for c in text.chars() {
                    self.literal(c);
                }
            } else if self.eat("(") {
                self.group()?;
            } else if self.eat("[") {
                self.class()?;
            } else if self.rest.starts_with([')', '|', '^', '$', '.']) {
                let operator = self.next();
                self.output.extend(operator);
            } else if !self.assertion() && !self.class_escape()? {
                let c = self.character()?;
                self.literal(c);
            }
        }
        Ok(())
    }

    /// A brace that starts no well-formed count is an ordinary character.
    fn repetition(&mut self) -> Result<bool> {
        let is_count = |text: &str| {
            text == "0"
                || (text.starts_with(|c| c != '0') && text.bytes().all(|b| b.is_ascii_digit()))
        };
        let length = match self
            .rest
            .strip_prefix('{')
            .and_then(|rest| rest.split_once('}'))
        {
            _ if self.rest.starts_with(['*', '+', '?']) => 1,
            None => return Ok(false),
            Some((counts, _)) => {
                let (least, most) = counts.split_once(',').unwrap_or((counts, ""));
                if !is_count(least) || !(most.is_empty() || is_count(most)) {
                    return Ok(false);
                }
                let is_allowed =
                    |n: &str| n.is_empty() || n.parse().is_ok_and(|n: usize| n <= MAX_REPEAT);
                if !is_allowed(least) || !is_allowed(most) {
                    return Err("a repetition count may be at most 1000");
                }
                counts.len() + 2
            }
        };
        let length = length + usize::from(self.rest[length..].starts_with('?'));
        self.output.push_str(&self.rest[..length]);
        self.rest = &self.rest[length..];
        Ok(true)
    }

    fn group(&mut self) -> Result<()> {
        const UNSUPPORTED: &str =
            "`(?` takes a name or the flags i, m, s and U; there is no lookaround";
        if self.eat("?P<") || self.eat("?<") {
            let is_word = |name: &&str| {
                !name.is_empty() && name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_')
            };
            let name = self.until(">").filter(is_word).ok_or(UNSUPPORTED)?;
            self.names.push(Some(name.to_owned()));
            self.output.push('(');
        } else if self.eat("?") {
            let length = self
                .rest
                .find(|c| !"imsU-".contains(c))
                .unwrap_or(self.rest.len());
            let flags;
            (flags, self.rest) = self.rest.split_at(length);
            let end = self
                .next()
                .filter(|c| matches!(c, ':' | ')'))
                .ok_or(UNSUPPORTED)?;
            if !(flags.is_empty() && end == ')') {
                _ = write!(self.output, "(?{flags}{end}");
            }
        } else {
            self.names.push(None);
            self.output.push('(');
        }
        Ok(())
    }

    fn substitute(&mut self, table: &[(&str, &str)]) -> bool {
        let found = table.iter().find(|(source, _)| self.eat(source));
        found
            .map(|(_, translation)| self.output.push_str(translation))
            .is_some()
    }

    fn assertion(&mut self) -> bool {
        self.substitute(&[
            (r"\A", r"\A"),
            (r"\z", r"\z"),
            (r"\b", r"(?-u:\b)"),
            (r"\B", r"(?-u:\B)"),
        ])
    }

    fn class_escape(&mut self) -> Result<bool> {
        let is_negated = self.eat(r"\P");
        if !is_negated && !self.eat(r"\p") {
            return Ok(self.substitute(&[
                (r"\d", "[0-9]"),
                (r"\D", "[^0-9]"),
                (r"\s", r"[\t\n\f\r ]"),
                (r"\S", r"[^\t\n\f\r ]"),
                (r"\w", "[0-9A-Za-z_]"),
                (r"\W", "[^0-9A-Za-z_]"),
            ]));
        }
        let name = if self.eat("{") {
            self.until("}").map(String::from)
        } else {
            self.next().map(String::from)
        };
        let name = name.ok_or("a Unicode class is unfinished")?;
        let letter = if is_negated == name.starts_with('^') {
            'p'
        } else {
            'P'
        };
        _ = write!(
            self.output,
            "\\{letter}{{{}}}",
            name.trim_start_matches('^')
        );
        Ok(true)
    }

    fn class(&mut self) -> Result<()> {
        let opening = if self.eat("^") { "[^" } else { "[" };
        self.output.push_str(opening);
        loop {
            self.class_item()?;
            if self.eat("]") {
                self.output.push(']');
                return Ok(());
            }
        }
    }

    fn class_item(&mut self) -> Result<()> {
        if self.rest.starts_with("[:") && self.rest[2..].contains(":]") {
            self.eat("[:");
            let name = self.until(":]").unwrap_or_default();
            regex_syntax::ast::ClassAsciiKind::from_name(name.strip_prefix('^').unwrap_or(name))
                .ok_or("there is no character class of that name")?;
            _ = write!(self.output, "[:{name}:]");
        } else if !self.class_escape()? {
            let first = self.character()?;
            self.literal(first);
            if !self.rest.starts_with("-]") && self.eat("-") {
                self.output.push('-');
                let last = self.character()?;
                self.literal(last);
            }
        }
        Ok(())
    }

    /// Reads one character, plain or escaped.
    fn character(&mut self) -> Result<char> {
        const INVALID: &str = "an escape sequence is invalid; there are no backreferences";
        if !self.eat("\\") {
            return self.next().ok_or("a character class lacks its `]`");
        }
        let octal_digits = self
            .rest
            .bytes()
            .take(3)
            .take_while(|b| (b'0'..=b'7').contains(b))
            .count();
        let (digits, radix) = if octal_digits > 1 || self.rest.starts_with('0') {
            (self.take(octal_digits), 8)
        } else if self.eat("x{") {
            (self.until("}"), 16)
        } else if self.eat("x") {
            (self.take(2), 16)
        } else {
            return match self.next().ok_or(INVALID)? {
                'a' => Ok('\x07'),
                'f' => Ok('\x0c'),
                'n' => Ok('\n'),
                'r' => Ok('\r'),
                't' => Ok('\t'),
                'v' => Ok('\x0b'),
                c if c.is_ascii() && !c.is_ascii_alphanumeric() => Ok(c),
                _ => Err(INVALID),
            };
        };
        let code = digits.and_then(|digits| u32::from_str_radix(digits, radix).ok());
        code.and_then(char::from_u32).ok_or(INVALID)
    }

    fn take(&mut self, length: usize) -> Option<&'a str> {
        let taken;
        (taken, self.rest) = self.rest.split_at_checked(length)?;
        Some(taken)
    }
}
