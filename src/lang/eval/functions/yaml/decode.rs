//! Builds a value from the events of one YAML document.

use std::borrow::Cow;

use rustc_hash::FxHashMap;
use saphyr_parser::{Event, Parser, ScalarStyle, Span, StrInput, Tag};

use super::scalar;
use crate::system::with_stack;
use crate::value::{Entries, Type, Value, convert, limits};

const MERGE_KEY: &str = "<<";
const PADDING: usize = 100;
/// Each line that has to be indented costs a fresh parse.
const MAX_PADDED_LINES: usize = 1000;

pub(super) fn decode(text: &str) -> Result<Value, String> {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    if text.contains(|c: char| c.is_control() && !matches!(c, '\t' | '\n' | '\r' | '\u{85}')) {
        return Err("it holds a control character".into());
    }
    let mut text = Cow::Borrowed(text);
    let mut padded_lines = Vec::new();
    loop {
        let (line, cause) = match Reader::read(&text) {
            Ok(value) => return Ok(value),
            Err(failure) => failure,
        };
        // Terraform lets the lines inside brackets and quotes start in any column. The parser does
        // not, so each one that it refuses is indented, which leaves the meaning as it is.
        let shallow_line = match &*cause {
            "invalid indentation" | "invalid indentation in flow construct" => Some(line),
            "invalid indentation in quoted scalar" => {
                (line + 1..).find(|line| !padded_lines.contains(line))
            }
            _ => None,
        };
        let shallow_line = match shallow_line {
            Some(shallow_line) if padded_lines.len() < MAX_PADDED_LINES => shallow_line,
            _ => return Err(format!("line {line}: {cause}")),
        };
        let start = text
            .split_inclusive('\n')
            .take(shallow_line - 1)
            .map(str::len)
            .sum();
        text.to_mut().insert_str(start, &" ".repeat(PADDING));
        padded_lines.push(shallow_line);
    }
}

struct Reader<'a> {
    parser: Parser<'a, StrInput<'a>>,
    place: Span,
    /// The line and column at which the text ends, if that is not on a blank line.
    open_end: Option<(usize, usize)>,

    /// Each anchored value, with the number of values in it.
    anchors: FxHashMap<usize, (Value, usize)>,
    values: usize,
    aliased_values: usize,
}

fn standard_tag(tag: Option<&Tag>) -> Result<Option<&str>, String> {
    match tag {
        Some(tag) if !tag.is_yaml_core_schema() => Err(format!("the tag {tag} is not supported")),
        _ => Ok(tag.map(|tag| &*tag.suffix)),
    }
}

impl<'a> Reader<'a> {
    /// An error comes with its line number.
    fn read(text: &'a str) -> Result<Value, (usize, String)> {
        let last_line = text
            .rsplit('\n')
            .next()
            .filter(|line| !line.trim().is_empty());
        let mut reader = Reader {
            parser: Parser::new_from_str(text),
            place: Span::default(),
            open_end: last_line.map(|line| (text.lines().count(), line.chars().count())),
            anchors: FxHashMap::default(),
            values: 0,
            aliased_values: 0,
        };
        reader
            .document()
            .map_err(|cause| (reader.place.start.line().max(1), cause))
    }

    fn next(&mut self) -> Result<Event<'a>, String> {
        match self.parser.next_event() {
            None => Ok(Event::StreamEnd),
            Some(Ok((event, place))) => {
                self.place = place;
                Ok(event)
            }
            Some(Err(error)) => {
                self.place = Span::empty(*error.marker());
                Err(error.info().to_owned())
            }
        }
    }

    fn document(&mut self) -> Result<Value, String> {
        let mut value = None;
        loop {
            match self.next()? {
                Event::StreamStart | Event::DocumentEnd => {}
                Event::DocumentStart(_) if value.is_none() => {}
                Event::DocumentStart(_) => return Err("there may be only one document".into()),
                Event::StreamEnd => return value.ok_or_else(|| "there is no document".into()),
                event => value = Some(self.value(event, 0)?),
            }
        }
    }

    fn value(&mut self, event: Event, depth: usize) -> Result<Value, String> {
        limits::check_nesting(depth).map_err(|limit| limit.to_string())?;
        let values_before = self.values;
        self.values += 1;
        let (value, anchor) = match event {
            Event::Scalar(text, style, anchor, tag) => {
                let text = self.without_added_break(&text, style);
                (
                    scalar::resolve(text, style, standard_tag(tag.as_deref())?)?,
                    anchor,
                )
            }
            Event::SequenceStart(anchor, tag)
                if matches!(standard_tag(tag.as_deref())?, None | Some("seq")) =>
            {
                (self.sequence(depth + 1)?, anchor)
            }
            Event::MappingStart(anchor, tag)
                if matches!(standard_tag(tag.as_deref())?, None | Some("map")) =>
            {
                (self.mapping(depth + 1)?, anchor)
            }
            Event::Alias(anchor) => return self.alias(anchor),
            _ => return Err("a collection's tag must be !!seq or !!map".into()),
        };
        if anchor != 0 {
            self.anchors
                .insert(anchor, (value.clone(), self.values - values_before));
        }
        Ok(value)
    }

    /// The parser ends a block scalar with a line break even where the text has none.
    fn without_added_break<'t>(&self, text: &'t str, style: ScalarStyle) -> &'t str {
        let is_block = matches!(style, ScalarStyle::Literal | ScalarStyle::Folded);
        let is_last = self.open_end == Some((self.place.end.line(), self.place.end.col()));
        match text.strip_suffix('\n') {
            Some(stripped) if is_block && is_last => stripped,
            _ => text,
        }
    }

    fn alias(&mut self, anchor: usize) -> Result<Value, String> {
        let (value, size) = self
            .anchors
            .get(&anchor)
            .ok_or("a value cannot hold an alias of itself")?;
        self.values += size;
        self.aliased_values += size;
        if self.aliased_values > limits::MAX_YAML_ALIAS_VALUES {
            return Err(format!(
                "aliases may stand for at most {} values",
                limits::MAX_YAML_ALIAS_VALUES
            ));
        }
        Ok(value.clone())
    }

    fn sequence(&mut self, depth: usize) -> Result<Value, String> {
        with_stack(|| {
            let mut items = Vec::new();
            loop {
                match self.next()? {
                    Event::SequenceEnd => return Ok(Value::tuple(items)),
                    event => items.push(self.value(event, depth)?),
                }
            }
        })
    }

    fn mapping(&mut self, depth: usize) -> Result<Value, String> {
        with_stack(|| {
            let mut entries = Entries::new();
            loop {
                let key = match self.next()? {
                    Event::MappingEnd => return Ok(Value::from_entries(entries)),
                    event => self.value(event, depth)?,
                };
                let key = convert(&key, &Type::String)
                    .ok()
                    .and_then(|key| key.as_name().cloned());
                let key = key.ok_or("a key must be a string, a number or a bool")?;
                let event = self.next()?;
                let value = self.value(event, depth)?;
                if &*key == MERGE_KEY {
                    entries.extend(value.entries().ok_or("`<<` takes one mapping")?.clone());
                } else {
                    entries.insert(key, value);
                }
            }
        })
    }
}
