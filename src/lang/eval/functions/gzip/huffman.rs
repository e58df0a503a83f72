//! Canonical, length-limited Huffman codes.

pub(super) struct Code {
    /// In bits, for each symbol; zero for one that is not used.
    pub lengths: Vec<u8>,
    /// Each symbol's bits, in the order in which they are written.
    pub bits: Vec<u16>,
}

impl Code {
    /// The shortest code for these counts, by the package-merge algorithm.
    pub(crate) fn optimal(counts: &[usize], longest: usize) -> Code {
        let mut used: Vec<_> = (0..counts.len())
            .filter(|&symbol| counts[symbol] > 0)
            .collect();
        used.sort_by_key(|&symbol| counts[symbol]);
        let mut lengths = vec![0; counts.len()];
        if used.len() <= 2 {
            for &symbol in used.iter() {
                lengths[symbol] = 1;
            }
            return Code::from_lengths(lengths);
        }
        // Each row holds (weight, is a symbol). On equal weights, packages come first.
        let leaves = used.iter().map(|&symbol| (counts[symbol], true));
        let mut rows: Vec<Vec<(usize, bool)>> = Vec::new();
        for _ in 0..longest.min(used.len() - 1) {
            let pairs = rows.last().map_or(&[][..], |row| row.as_chunks::<2>().0);
            let mut row: Vec<_> = pairs
                .iter()
                .map(|[a, b]| (a.0 + b.0, false))
                .chain(leaves.clone())
                .collect();
            row.sort();
            rows.push(row);
        }
        let mut taken = 2 * used.len() - 2;
        for row in rows.iter().rev() {
            let symbols = row[..taken]
                .iter()
                .filter(|(_, is_symbol)| *is_symbol)
                .count();
            for &symbol in used[..symbols].iter() {
                lengths[symbol] += 1;
            }
            taken = 2 * (taken - symbols);
        }
        Code::from_lengths(lengths)
    }

    pub(crate) fn from_lengths(lengths: Vec<u8>) -> Code {
        let mut bits = vec![0; lengths.len()];
        let mut next: u32 = 0;
        for length in 1..=15 {
            for symbol in (0..lengths.len()).filter(|&symbol| lengths[symbol] == length) {
                bits[symbol] = (next.reverse_bits() >> (32 - length)) as u16;
                next += 1;
            }
            next <<= 1;
        }
        Code { lengths, bits }
    }

    pub(crate) fn cost(&self, counts: &[usize]) -> usize {
        counts
            .iter()
            .zip(&self.lengths)
            .map(|(count, &length)| count * usize::from(length))
            .sum()
    }
}
