//! Looking for many secrets at once inside other text, however they are spelled there.

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use percent_encoding::percent_decode_str;

use super::data;

/// A secret string of this many bytes is too long to occur inside other text by chance.
pub(super) const MIN_PHRASE: usize = 8;

/// Up to this many phrases are quicker to search for one by one than to build a searcher for.
pub(super) const FEW_PHRASES: usize = 32;

/// None is shorter than [`MIN_PHRASE`].
#[derive(Default)]
pub(super) struct Phrases {
    list: Vec<String>,
    /// Absent if there are too few to need one, or too many for one.
    searcher: Option<AhoCorasick>,
}

impl Phrases {
    pub(super) fn new(list: Vec<String>) -> Self {
        let mut searcher = None;
        if list.len() > FEW_PHRASES {
            let mut builder = AhoCorasick::builder();
            builder.kind(Some(AhoCorasickKind::ContiguousNFA));
            searcher = builder.build(&list).ok();
        }
        Self { list, searcher }
    }

    pub(super) fn of_secrets(secrets: impl IntoIterator<Item = String>) -> Self {
        Self::new(secrets.into_iter().flat_map(spellings).collect())
    }

    pub(super) fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    /// Whether one is in the text, also once the escapes of a URL or a stretch of Base64 are read.
    pub(super) fn occur_in(&self, text: &str) -> bool {
        if text.len() < MIN_PHRASE || self.is_empty() {
            return false;
        }
        let is_plainly_in = |text: &str| match &self.searcher {
            Some(searcher) => searcher.is_match(text),
            None => self.list.iter().any(|phrase| text.contains(phrase)),
        };
        let is_in_url = |url: &str| is_plainly_in(&percent_decode_str(url).decode_utf8_lossy());
        is_plainly_in(text)
            || (text.contains('%') && is_in_url(text))
            || (text.contains('+') && is_in_url(&text.replace('+', " ")))
            || base64_in(text).any(|decoded| self.occur_in(&decoded))
    }

    pub(super) fn found_in(&self, text: &str) -> Vec<String> {
        let Some(searcher) = &self.searcher else {
            let found = self.list.iter().filter(|phrase| text.contains(*phrase));
            return found.cloned().collect();
        };
        let found = searcher.find_overlapping_iter(text);
        found.map(|it| self.list[it.pattern()].clone()).collect()
    }
}

/// A policy or a template may hold a secret as a JSON string, in which `jsonencode` escapes more.
fn spellings(secret: String) -> Vec<String> {
    let quoted = data::quote(&secret);
    let in_json = quoted[1..quoted.len() - 1].to_owned();
    let mut by_jsonencode = in_json.clone();
    for sign in ['<', '>', '&', '\u{2028}', '\u{2029}'] {
        if by_jsonencode.contains(sign) {
            by_jsonencode = by_jsonencode.replace(sign, &format!("\\u{:04x}", u32::from(sign)));
        }
    }
    let mut spellings = vec![secret, in_json, by_jsonencode];
    spellings.dedup();
    spellings
}

fn base64_in(text: &str) -> impl Iterator<Item = String> {
    let stretches = text.split(|it: char| !it.is_ascii_alphanumeric() && it != '+' && it != '/');
    let long = stretches.filter(|digits| digits.len() > MIN_PHRASE);
    long.filter_map(|digits| String::from_utf8(BASE64_STANDARD_NO_PAD.decode(digits).ok()?).ok())
}
