//! Decoding the JSON, YAML or base64 in a string. If decoding could hide a difference, the string
//! is not decoded, and is compared as text.

use std::io::Read;

use base64::Engine;
use saphyr_parser::{Event, Parser, ScalarStyle};
use serde_json::value::RawValue;

use crate::review::data::{Data, Kind, MAX_DEPTH};

const MAX_UNZIPPED: u64 = 1 << 20;

/// Both strings as documents of one format, with that format's name.
pub(super) fn documents(old: &str, new: &str) -> Option<(&'static str, Data, Data)> {
    if let (Some(before), Some(after)) = (json(old), json(new)) {
        return Some(("JSON", before, after));
    }
    // A comment can matter, as `#cloud-config` does.
    if !comments(old).eq(comments(new)) {
        return None;
    }
    Some(("YAML", yaml(old)?, yaml(new)?))
}

fn comments(text: &str) -> impl Iterator<Item = &str> {
    text.lines()
        .filter_map(|line| line.find('#').map(|at| &line[at..]))
}

pub(in crate::review) fn json(text: &str) -> Option<Data> {
    if !text.trim_start().starts_with(['{', '[']) {
        return None;
    }
    let raw: &RawValue = serde_json::from_str(text).ok()?;
    // A key that is half a surrogate pair passes as raw text, but cannot be read.
    serde_json::from_str::<serde_json::Value>(text).ok()?;
    Some(Data::from_json(raw.get())).filter(|data| !data.any(&has_repeated_key))
}

fn has_repeated_key(data: &Data) -> bool {
    data.fields().windows(2).any(|pair| pair[0].0 == pair[1].0)
}

fn yaml(text: &str) -> Option<Data> {
    if !text.contains('\n') {
        return None;
    }
    let mut open: Vec<Vec<Data>> = vec![Vec::new()];
    for event in Parser::new_from_str(text) {
        let kind = match event.ok()?.0 {
            Event::Scalar(value, ScalarStyle::Plain, 0, None) => Kind::Literal(value.into_owned()),
            Event::Scalar(value, _, 0, None) => Kind::Text(value.into_owned()),
            Event::SequenceStart(0, None) | Event::MappingStart(0, None)
                if open.len() < MAX_DEPTH =>
            {
                open.push(Vec::new());
                continue;
            }
            Event::SequenceEnd => Kind::List(open.pop()?),
            Event::MappingEnd => mapping(open.pop()?)?,
            Event::StreamStart | Event::DocumentStart(_) | Event::DocumentEnd => continue,
            Event::StreamEnd => break,
            // Anchors, aliases and tags.
            _ => return None,
        };
        open.last_mut()?.push(Data::new(kind));
    }
    let [document] = <[Data; 1]>::try_from(open.pop()?).ok()?;
    let is_structured = document.children().next().is_some();
    if !is_structured || document.any(&has_repeated_key) {
        return None;
    }
    Some(document)
}

fn mapping(keys_and_values: Vec<Data>) -> Option<Kind> {
    let mut fields = Vec::new();
    let mut parts = keys_and_values.into_iter();
    while let Some(key) = parts.next() {
        fields.push((key.public_scalar()?.to_owned(), parts.next()?));
    }
    fields.sort_by(|a, b| a.0.cmp(&b.0));
    Some(Kind::Object(fields))
}

/// The text inside base64, unzipped if need be.
pub(super) fn base64(text: &str) -> Option<String> {
    if text.len() < 16 {
        return None;
    }
    let mut bytes = base64::engine::general_purpose::STANDARD
        .decode(text)
        .ok()?;
    if bytes.starts_with(&[0x1f, 0x8b]) {
        let mut unzipped = Vec::new();
        let mut reader = flate2::read::MultiGzDecoder::new(&bytes[..]).take(MAX_UNZIPPED);
        if reader.read_to_end(&mut unzipped).ok()? as u64 == MAX_UNZIPPED {
            return None;
        }
        bytes = unzipped;
    }
    let readable = |text: &String| {
        text.chars()
            .all(|c| !c.is_control() || c.is_ascii_whitespace())
    };
    String::from_utf8(bytes).ok().filter(readable)
}
