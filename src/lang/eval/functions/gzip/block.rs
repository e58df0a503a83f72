//! Writes one deflate block in whichever of its three forms is smallest.

use super::huffman::Code;
use super::matcher::Symbol;

const END_OF_BLOCK: usize = 256;
const LITERAL_CODES: usize = 286;
const DISTANCE_CODES: usize = 30;
const LENGTH_CODE_ORDER: [usize; 19] = [
    16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15,
];

pub(super) struct BitWriter {
    bytes: Vec<u8>,
    pending: usize,
    pending_bits: usize,
}

impl BitWriter {
    pub(crate) fn new(bytes: Vec<u8>) -> BitWriter {
        BitWriter {
            bytes,
            pending: 0,
            pending_bits: 0,
        }
    }

    /// The last block written must be a stored one, which ends on a byte.
    pub(crate) fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }

    fn bits(&mut self, value: usize, count: usize) {
        self.pending |= value << self.pending_bits;
        self.pending_bits += count;
        while self.pending_bits >= 8 {
            self.bytes.push(self.pending as u8);
            self.pending >>= 8;
            self.pending_bits -= 8;
        }
    }

    fn item(&mut self, code: &Code, item: Item) {
        self.bits(
            code.bits[item.symbol].into(),
            code.lengths[item.symbol].into(),
        );
        self.bits(item.extra, item.extra_bits);
    }
}

/// A coded symbol, and the plain bits that follow it.
#[derive(Clone, Copy)]
struct Item {
    symbol: usize,
    extra: usize,
    extra_bits: usize,
}

impl Item {
    fn plain(symbol: usize) -> Item {
        Item {
            symbol,
            extra: 0,
            extra_bits: 0,
        }
    }

    /// Lengths and distances share a scheme: `2^step_bits` symbols for each doubling of the value.
    fn graded(first_symbol: usize, value: usize, step_bits: usize) -> Item {
        let extra_bits = (value.max(1).ilog2() as usize).saturating_sub(step_bits);
        let symbol = first_symbol + (extra_bits << step_bits) + (value >> extra_bits);
        Item {
            symbol,
            extra: value & ((1 << extra_bits) - 1),
            extra_bits,
        }
    }
}

fn items(symbol: Symbol) -> (Item, Option<Item>) {
    match symbol {
        Symbol::Byte(byte) => (Item::plain(byte.into()), None),
        Symbol::RepetitionData { length, distance } => {
            let length = if length == 258 {
                Item::plain(285)
            } else {
                Item::graded(257, length - 3, 2)
            };
            (length, Some(Item::graded(0, distance - 1, 1)))
        }
    }
}

/// How often each symbol occurs, and the total of extra bits.
fn tally(items: impl Iterator<Item = Item>, alphabet: usize) -> (Vec<usize>, usize) {
    let mut counts = vec![0; alphabet];
    let mut extra_bits = 0;
    for item in items {
        counts[item.symbol] += 1;
        extra_bits += item.extra_bits;
    }
    (counts, extra_bits)
}

pub(super) fn write(writer: &mut BitWriter, symbols: &[Symbol], original: Option<&[u8]>) {
    let mut pairs: Vec<_> = symbols.iter().copied().map(items).collect();
    pairs.push((Item::plain(END_OF_BLOCK), None));
    let (literals, literal_extra) = tally(pairs.iter().map(|pair| pair.0), LITERAL_CODES);
    let (mut distances, distance_extra) =
        tally(pairs.iter().filter_map(|pair| pair.1), DISTANCE_CODES);
    if distances.iter().all(|&count| count == 0) {
        distances[0] = 1;
    }
    let cost = |codes: &[Code; 2]| {
        3 + codes[0].cost(&literals) + codes[1].cost(&distances) + literal_extra + distance_extra
    };
    let fixed = fixed_codes();
    let custom = [Code::optimal(&literals, 15), Code::optimal(&distances, 15)];
    let table = Table::new(&custom);
    let fixed_cost = cost(&fixed);
    let custom_cost = cost(&custom) + table.cost;
    if let Some(bytes) = original
        && bytes.len() <= usize::from(u16::MAX)
        && (bytes.len() + 5) * 8 < fixed_cost.min(custom_cost)
    {
        return write_stored(writer, bytes, false);
    }
    let [literal_code, distance_code] = if custom_cost < fixed_cost {
        writer.bits(0b100, 3);
        table.write(writer);
        custom
    } else {
        writer.bits(0b010, 3);
        fixed
    };
    for (literal, distance) in pairs {
        writer.item(&literal_code, literal);
        if let Some(distance) = distance {
            writer.item(&distance_code, distance);
        }
    }
}

pub(super) fn write_stored(writer: &mut BitWriter, bytes: &[u8], is_final: bool) {
    writer.bits(is_final.into(), 3);
    writer.bits(0, (8 - writer.pending_bits) % 8);
    writer.bits(bytes.len(), 16);
    writer.bits(!bytes.len() & 0xffff, 16);
    writer.bytes.extend_from_slice(bytes);
}

fn fixed_codes() -> [Code; 2] {
    let literals = [vec![8; 144], vec![9; 112], vec![7; 24], vec![8; 8]].concat();
    [
        Code::from_lengths(literals),
        Code::from_lengths(vec![5; DISTANCE_CODES]),
    ]
}

/// The description of a block's own codes.
struct Table {
    literal_count: usize,
    distance_count: usize,
    runs: Vec<Item>,
    code: Code,
    code_count: usize,
    cost: usize,
}

fn used_length(mut lengths: impl DoubleEndedIterator<Item = u8> + ExactSizeIterator) -> usize {
    lengths
        .rposition(|length| length > 0)
        .map_or(0, |last| last + 1)
}

impl Table {
    fn new([literals, distances]: &[Code; 2]) -> Table {
        let literal_count = used_length(literals.lengths.iter().copied());
        let distance_count = used_length(distances.lengths.iter().copied());
        let runs = run_lengths(
            &[
                &literals.lengths[..literal_count],
                &distances.lengths[..distance_count],
            ]
            .concat(),
        );
        let (counts, extra_bits) = tally(runs.iter().copied(), LENGTH_CODE_ORDER.len());
        let code = Code::optimal(&counts, 7);
        let code_count =
            used_length(LENGTH_CODE_ORDER.iter().map(|&symbol| code.lengths[symbol])).max(4);
        let cost = 5 + 5 + 4 + 3 * code_count + code.cost(&counts) + extra_bits;
        Table {
            literal_count,
            distance_count,
            runs,
            code,
            code_count,
            cost,
        }
    }

    fn write(&self, writer: &mut BitWriter) {
        writer.bits(self.literal_count - 257, 5);
        writer.bits(self.distance_count - 1, 5);
        writer.bits(self.code_count - 4, 4);
        for &symbol in &LENGTH_CODE_ORDER[..self.code_count] {
            writer.bits(self.code.lengths[symbol].into(), 3);
        }
        for &run in self.runs.iter() {
            writer.item(&self.code, run);
        }
    }
}

fn run_lengths(lengths: &[u8]) -> Vec<Item> {
    let mut items = Vec::new();
    for run in lengths.chunk_by(u8::eq) {
        let mut left = run.len();
        while left > 0 {
            let (symbol, range, extra_bits) = match (run[0], left) {
                (0, 11..) => (18, 11..=138, 7),
                (0, 3..) => (17, 3..=10, 3),
                (_, 3..) if left < run.len() => (16, 3..=6, 2),
                (length, _) => (length.into(), 1..=1, 0),
            };
            let taken = left.min(*range.end());
            items.push(Item {
                symbol,
                extra: taken - range.start(),
                extra_bits,
            });
            left -= taken;
        }
    }
    items
}
