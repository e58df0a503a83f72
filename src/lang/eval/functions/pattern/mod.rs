//! Regular expressions, in the RE2 dialect.

mod dialect;

use std::cell::RefCell;
use std::rc::Rc;

use regex::{Captures, Regex, RegexBuilder};
use rustc_hash::FxHashMap;

use super::function::{Arguments, CallError, CallResult, Function, string};
use crate::system::with_stack_of;
use crate::value::{Type, Value, limits};

const CACHED_PATTERNS: usize = 256;
/// Room for a Unicode class repeated the thousand times that the dialect allows.
const COMPILED_SIZE: usize = 64 << 20;

/// The regex compiler recurses once for each of the 250 levels that it lets a pattern nest.
const COMPILER_STACK: usize = 2 << 20;

pub(super) fn functions() -> Vec<Function> {
    let parameters = || [string("pattern"), string("string")];
    vec![
        Function::new("regex", parameters(), Type::Dynamic, first_match)
            .typed_by(match_type)
            .about("The first match of a pattern: its text, or its groups. No match is an error."),
        Function::new(
            "regexall",
            parameters(),
            Type::list(Type::Dynamic),
            all_matches,
        )
        .typed_by(|args| match_type(args).map(Type::list))
        .about("Every match of a pattern, each as `regex` would give it."),
        Function::new(
            "replace",
            [string("str"), string("substr"), string("replace")],
            Type::String,
            replace,
        )
        .about("Replaces each occurrence of a string, or of a pattern written between slashes."),
    ]
}

struct Pattern {
    regex: Regex,
    /// The name of each group after the whole match. Names may repeat.
    names: Vec<Option<String>>,
}

impl Pattern {
    fn compile(args: &Arguments, position: usize, source: &str) -> CallResult<Rc<Pattern>> {
        thread_local!(static CACHE: RefCell<FxHashMap<String, Rc<Pattern>>> = RefCell::default());
        if let Some(pattern) = CACHE.with_borrow(|cache| cache.get(source).cloned()) {
            return Ok(pattern);
        }
        let invalid = |cause: &str| args.invalid(position, "the pattern is invalid", cause);
        let (translated, names) = dialect::translate(source).map_err(invalid)?;
        let regex = with_stack_of(COMPILER_STACK, || {
            RegexBuilder::new(&translated)
                .size_limit(COMPILED_SIZE)
                .build()
        })
        .map_err(|error| {
            // Earlier lines of the message show the translation, which the user did not write.
            invalid(
                error
                    .to_string()
                    .lines()
                    .last()
                    .unwrap_or_default()
                    .trim_start_matches("error: "),
            )
        })?;
        let pattern = Rc::new(Pattern { regex, names });
        CACHE.with_borrow_mut(|cache| {
            if cache.len() == CACHED_PATTERNS {
                cache.clear();
            }
            cache.insert(source.to_owned(), pattern.clone());
        });
        Ok(pattern)
    }

    fn match_type(&self) -> CallResult<Type> {
        let named = self.names.iter().flatten();
        match named.clone().count() {
            _ if self.names.is_empty() => Ok(Type::String),
            0 => Ok(Type::tuple(self.names.iter().map(|_| Type::String))),
            all if all == self.names.len() => {
                Ok(Type::object(named.map(|name| (&**name, Type::String))))
            }
            _ => Err(CallError::at(
                0,
                "its groups must be all named or all unnamed",
            )),
        }
    }

    fn match_value(&self, found: &Captures) -> Value {
        let groups = found.iter().skip(1);
        let groups =
            groups.map(|group| group.map_or(Value::null(Type::String), |g| g.as_str().into()));
        match self.names.first() {
            None => found[0].into(),
            Some(None) => Value::tuple(groups),
            Some(Some(_)) => {
                Value::object(self.names.iter().flatten().map(|name| &**name).zip(groups))
            }
        }
    }

    fn group<'t>(&self, found: &Captures<'t>, name: &str) -> &'t str {
        let group = match name.parse::<usize>() {
            Ok(index) if name == "0" || !name.starts_with('0') => found.get(index),
            _ => (1..)
                .zip(&self.names)
                .filter(|(_, n)| n.as_deref() == Some(name))
                .find_map(|(index, _)| found.get(index)),
        };
        group.map_or("", |group| group.as_str())
    }

    /// Appends `template`, with `$1`, `$name`, `${name}` and `$$` replaced.
    fn expand(&self, found: &Captures, mut template: &str, output: &mut String) -> CallResult<()> {
        while let Some((literal, after)) = template.split_once('$') {
            output.push_str(literal);
            let inside = after.strip_prefix('{').unwrap_or(after);
            let end = inside.find(|c: char| !c.is_alphanumeric() && c != '_');
            let (name, rest) = inside.split_at(end.unwrap_or(inside.len()));
            let rest = if after.starts_with('{') {
                rest.strip_prefix('}')
            } else {
                Some(rest)
            };
            let text;
            (text, template) = match rest {
                Some(rest) if !name.is_empty() => (self.group(found, name), rest),
                _ => ("$", after.strip_prefix('$').unwrap_or(after)),
            };
            output.push_str(text);
            limits::check_string(output.len())?;
        }
        output.push_str(template);
        Ok(limits::check_string(output.len())?)
    }
}

fn match_type(args: &Arguments) -> CallResult<Type> {
    match args[0].as_str() {
        Some(source) => Pattern::compile(args, 0, source)?.match_type(),
        None => Ok(Type::Dynamic),
    }
}

fn first_match(args: &Arguments) -> CallResult {
    let pattern = Pattern::compile(args, 0, args.text(0))?;
    pattern.match_type()?;
    let found = pattern.regex.captures(args.text(1));
    let found = found.ok_or_else(|| CallError::new("the pattern matches no part of the string"))?;
    Ok(pattern.match_value(&found))
}

fn all_matches(args: &Arguments) -> CallResult {
    let pattern = Pattern::compile(args, 0, args.text(0))?;
    let matches = pattern
        .regex
        .captures_iter(args.text(1))
        .take(limits::MAX_COLLECTION + 1);
    let matches: Vec<_> = matches.map(|found| pattern.match_value(&found)).collect();
    limits::check_collection(matches.len())?;
    Ok(Value::list(pattern.match_type()?, matches))
}

fn replace(args: &Arguments) -> CallResult {
    let text = args.text(0);
    let search = args.text(1);
    let replacement = args.text(2);
    let Some(source) = search
        .strip_prefix('/')
        .and_then(|rest| rest.strip_suffix('/'))
    else {
        limits::check_string(
            text.matches(search)
                .count()
                .saturating_mul(replacement.len()),
        )?;
        return Ok(text.replace(search, replacement).into());
    };
    let pattern = Pattern::compile(args, 1, source)?;
    let mut output = String::new();
    let mut copied = 0;
    for found in pattern.regex.captures_iter(text) {
        let whole = found.get_match();
        output.push_str(&text[copied..whole.start()]);
        pattern.expand(&found, replacement, &mut output)?;
        copied = whole.end();
    }
    Ok((output + &text[copied..]).into())
}
