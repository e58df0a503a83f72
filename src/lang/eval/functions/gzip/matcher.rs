//! Finds repeats with hash chains and one byte of lazy matching.

const WINDOW: usize = 1 << 15;
const HASH_BITS: u32 = 17;
const HASH_MULTIPLIER: u32 = 0x1e35_a7bd;
const SHORTEST: usize = 4;
const LONGEST: usize = 258;
/// A shortest repeat is not worth a distance beyond this.
const NEAR: usize = 4096;
/// A repeat this long is taken without trying the next position.
const LAZY_BELOW: usize = 16;
/// A repeat this long ends the search.
const LONG_ENOUGH: usize = 128;
const CANDIDATES: usize = 128;
const SYMBOLS_PER_BLOCK: usize = 1 << 14;

#[derive(Clone, Copy)]
pub(super) enum Symbol {
    Byte(u8),
    RepetitionData { length: usize, distance: usize },
}

impl Symbol {
    fn length(self) -> usize {
        match self {
            Symbol::Byte(_) => 1,
            Symbol::RepetitionData { length, .. } => length,
        }
    }
}

pub(super) struct Matcher<'a> {
    input: &'a [u8],
    position: usize,
    /// The best symbol for the previous position, which a longer repeat here would displace.
    pending: Option<Symbol>,
    /// The input is seen through a buffer of two windows, which slides one window at a time.
    buffer_start: usize,
    block_start: usize,
    /// The latest position with each hash, plus one; zero for none.
    latest: Vec<u32>,
    /// For each position in the window, the one before it with the same hash, in the same form.
    earlier: Vec<u32>,
}

impl<'a> Matcher<'a> {
    pub(crate) fn new(input: &'a [u8]) -> Self {
        Matcher {
            input,
            position: 0,
            pending: None,
            buffer_start: 0,
            block_start: 0,
            latest: vec![0; 1 << HASH_BITS],
            earlier: vec![0; WINDOW],
        }
    }

    /// The next block's symbols, and the bytes that they stand for if those are still in the buffer.
    pub(crate) fn next_block(&mut self) -> Option<(Vec<Symbol>, Option<&'a [u8]>)> {
        let symbols: Vec<_> = std::iter::from_fn(|| self.next_symbol())
            .take(SYMBOLS_PER_BLOCK)
            .collect();
        let start = self.block_start;
        self.block_start += symbols.iter().map(|symbol| symbol.length()).sum::<usize>();
        let original = (start >= self.buffer_start).then(|| &self.input[start..self.block_start]);
        if !symbols.is_empty() {
            Some((symbols, original))
        } else {
            None
        }
    }

    fn next_symbol(&mut self) -> Option<Symbol> {
        while self.position < self.input.len() {
            let buffer_end = self.buffer_start + 2 * WINDOW;
            if buffer_end < self.input.len() && self.position + SHORTEST + LONGEST > buffer_end {
                self.buffer_start += WINDOW;
            }
            let candidate = self.remember(self.position);
            let pending_length = self.pending.map_or(0, Symbol::length);
            let worth_looking = pending_length < LAZY_BELOW.min(self.input.len() - self.position);
            let here = match candidate {
                Some(first) if worth_looking => self.longest_repeat(first),
                _ => None,
            };
            let here = here.unwrap_or(Symbol::Byte(self.input[self.position]));
            if pending_length >= here.length().max(SHORTEST) {
                let end = self.position - 1 + pending_length;
                for position in self.position + 1..end {
                    _ = self.remember(position);
                }
                self.position = end;
                return self.pending.take();
            }
            self.position += 1;
            if self.pending.replace(here).is_some() {
                return Some(Symbol::Byte(self.input[self.position - 2]));
            }
        }
        self.pending.take()
    }

    /// Adds a position to its chain, and gives the one that was at the head.
    fn remember(&mut self, position: usize) -> Option<usize> {
        let word = u32::from_be_bytes(*self.input[position..].first_chunk()?);
        let hash = word.wrapping_mul(HASH_MULTIPLIER) >> (32 - HASH_BITS);
        let previous = std::mem::replace(&mut self.latest[hash as usize], position as u32 + 1);
        self.earlier[position % WINDOW] = previous;
        (previous as usize).checked_sub(1)
    }

    fn longest_repeat(&self, first: usize) -> Option<Symbol> {
        let ahead = &self.input[self.position..self.input.len().min(self.position + LONGEST)];
        let oldest = self.position.saturating_sub(WINDOW).max(self.buffer_start);
        let chain = std::iter::successors(Some(first), |&at| {
            if at <= oldest {
                return None;
            }
            (self.earlier[at % WINDOW] as usize).checked_sub(1)
        });
        let mut best: Option<Symbol> = None;
        for at in chain.take_while(|&at| at >= oldest).take(CANDIDATES) {
            let length = ahead
                .iter()
                .zip(&self.input[at..])
                .take_while(|(a, b)| a == b)
                .count();
            let distance = self.position - at;
            if length > best.map_or(SHORTEST - 1, Symbol::length)
                && (length > SHORTEST || distance <= NEAR)
            {
                best = Some(Symbol::RepetitionData { length, distance });
                if length >= LONG_ENOUGH.min(ahead.len()) {
                    break;
                }
            }
        }
        best
    }
}
