//! Looking for many secrets at once inside other text.

use aho_corasick::{AhoCorasick, AhoCorasickKind};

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

    pub(super) fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    pub(super) fn occur_in(&self, text: &str) -> bool {
        match &self.searcher {
            _ if text.len() < MIN_PHRASE => false,
            Some(searcher) => searcher.is_match(text),
            None => self.list.iter().any(|phrase| text.contains(phrase)),
        }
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
