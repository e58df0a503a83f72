//! Looking for many secrets at once inside other text, however they are spelled there.

use std::collections::BTreeSet;
use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use percent_encoding::percent_decode_str;

use crate::evaluation::MIN_PHRASE;
use crate::record::{SHORT_NUMBER, is_whole_word};
use planwalk_lang::value::{Kind, Value, json, quote};

/// A secret shorter than [`MIN_PHRASE`] is found only where it is no part of a longer word.
pub(crate) struct Phrases {
    /// It is absent if there are too many to search for. Every text is then taken for a secret.
    finder: Option<AhoCorasick>,
}

impl Phrases {
    pub(crate) fn new<'a>(secrets: impl IntoIterator<Item = &'a String>) -> Self {
        let finder = AhoCorasick::builder()
            .kind(Some(AhoCorasickKind::NoncontiguousNFA))
            .build(secrets.into_iter().flat_map(|it| with_escapes(it)));
        Self {
            finder: finder.ok(),
        }
    }

    pub(crate) fn occur_in(&self, text: &str) -> bool {
        self.places_in(text).next().is_some()
    }

    /// They may overlap. The place of a secret in Base64 or in a URL is all of the encoded text.
    pub(crate) fn places_in(&self, text: &str) -> impl Iterator<Item = Range<usize>> {
        let all = self.finder.is_none().then_some(0..text.len());
        let in_base64 = base64_in(text).filter(|(_, decoded)| self.occur_in(decoded));
        let in_urls = urls_in(text).filter(|(_, it)| self.plain_places_in(it).next().is_some());
        let encoded = in_base64.chain(in_urls).map(|(place, _)| place);
        (all.into_iter().chain(self.plain_places_in(text))).chain(encoded)
    }

    /// The text with `(sensitive)` at each place that `hides` picks.
    pub(crate) fn hidden_in(&self, text: &str, hides: impl Fn(&Range<usize>) -> bool) -> String {
        let mut places: Vec<_> = self.places_in(text).filter(hides).collect();
        places.sort_by_key(|place| place.start);
        let mut result = String::new();
        let mut copied = 0;
        for place in places {
            if place.start >= copied {
                result += &text[copied..place.start];
                result += "(sensitive)";
            }
            copied = copied.max(place.end);
        }
        result + &text[copied..]
    }

    fn plain_places_in(&self, text: &str) -> impl Iterator<Item = Range<usize>> {
        let found = (self.finder.iter()).flat_map(move |it| it.find_overlapping_iter(text));
        found.map(|it| it.range()).filter(move |place| {
            place.len() >= MIN_PHRASE || is_whole_word(&text[..place.start], &text[place.end..])
        })
    }
}

/// The text of a string or a number.
pub(crate) fn text_of(value: &Value) -> Option<String> {
    match value.kind() {
        Kind::String(text) => Some(text.to_owned()),
        Kind::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

/// Adds the texts in the marked parts of a value, but for those too short to be told from any other.
pub(crate) fn add_marked(value: &Value, texts: &mut BTreeSet<String>) {
    value.walk(&mut |_, part| {
        if part.is_marked() {
            part.walk(&mut |_, inner| {
                texts.extend(text_of(inner).filter(|text| text.len() > SHORT_NUMBER));
                true
            });
        }
        !part.is_marked() && part.has_marks_deep()
    });
}

/// The secret, and how it reads inside a string of HCL or JSON. `jsonencode` escapes more than others do.
fn with_escapes(secret: &str) -> BTreeSet<String> {
    let value = Value::string(secret);
    let mut quoted = vec![quote(secret), json::to_json(&value).to_string()];
    quoted.extend(json::encode_plain(&value).ok());
    let inside = quoted.iter().map(|it| it[1..it.len() - 1].to_owned());
    inside.chain([secret.to_owned()]).collect()
}

/// Each stretch of `text` that is the Base64 of another text, with that text.
fn base64_in(text: &str) -> impl Iterator<Item = (Range<usize>, String)> {
    let is_digit = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/".contains(byte);
    let mut start = 0;
    (text.as_bytes().split(move |byte| !is_digit(byte))).filter_map(move |digits| {
        let place = start..start + digits.len();
        start = place.end + 1;
        let decoded = String::from_utf8(BASE64_STANDARD_NO_PAD.decode(digits).ok()?).ok()?;
        (!decoded.is_empty()).then_some((place, decoded))
    })
}

/// Each word of `text` that has the escapes of a URL, with what it stands for in a path and in a query.
fn urls_in(text: &str) -> impl Iterator<Item = (Range<usize>, String)> {
    let mut start = 0;
    text.split([' ', '\n', '"']).flat_map(move |word| {
        let place = start..start + word.len();
        start = place.end + 1;
        let mut decoded = Vec::new();
        if word.contains(['%', '+']) {
            for spelling in [word, &word.replace('+', " ")] {
                let text = percent_decode_str(spelling).decode_utf8_lossy();
                if text != word {
                    decoded.push((place.clone(), text.into_owned()));
                }
            }
        }
        decoded
    })
}

#[cfg(test)]
mod tests {
    use base64::prelude::BASE64_STANDARD;

    use super::*;

    #[test]
    fn a_secret_is_found_escaped_and_encoded() {
        let phrases = Phrases::new(&[
            "hush<\"hush".to_owned(),
            "1234".to_owned(),
            "two words".to_owned(),
        ]);
        let encoded = |text: &str| BASE64_STANDARD.encode(text);
        let login = format!(r#"{{"auth": "{}"}}"#, encoded("me:hush<\"hush"));
        for text in [
            r#"xhush\u003c\"hush"#,
            "pin=1234",
            "https://host/?key=two+words",
            "db://me:hush%3c%22hush@host",
            &encoded("1234"),
            &encoded(&login),
        ] {
            assert!(phrases.occur_in(text), "{text}");
        }
        for text in ["", "hush", "100%", "hush%3C", "12345", &encoded("12345")] {
            assert!(!phrases.occur_in(text), "{text}");
        }
        let places: Vec<_> = phrases.places_in("é MTIzNA==").collect();
        assert_eq!((places.len(), &places[0]), (1, &(3..9)));
    }
}
