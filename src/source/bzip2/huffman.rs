//! Canonical Huffman codes, decoded by table.

use super::bits::Bits;

pub const LONGEST_CODE: u32 = 20;

/// Codes of up to this many bits take one look-up.
const QUICK_BITS: u32 = 10;

#[derive(Clone, Copy, Default)]
struct Entry {
    symbol: u16,
    /// Zero where the code is too long for the table.
    length: u16,
}

pub struct Code {
    quick: [Entry; 1 << QUICK_BITS],
    /// For each length, the codes that have it.
    ranges: [CodeRange; LONGEST_CODE as usize + 1],
    /// In the order of their codes.
    symbols: Vec<u16>,
}

#[derive(Clone, Copy, Default)]
struct CodeRange {
    first_code: u32,
    count: u32,
    first_symbol: u32,
}

impl Code {
    /// Lengths that make no proper code are not refused, since a block need not use every table.
    pub fn new(lengths: &[u32]) -> Self {
        let mut code = Self {
            quick: [Entry::default(); _],
            ranges: [CodeRange::default(); _],
            symbols: Vec::with_capacity(lengths.len()),
        };
        let mut next = 0;
        for length in 1..=LONGEST_CODE {
            let (first_code, first_symbol) = (next, code.symbols.len() as u32);
            for (symbol, _) in (0..).zip(lengths).filter(|&(_, &own)| own == length) {
                if let Some(spare) = QUICK_BITS.checked_sub(length)
                    && let Some(entries) = code.quick.chunks_mut(1 << spare).nth(next as usize)
                {
                    entries.fill(Entry { symbol, length: length as u16 });
                }
                code.symbols.push(symbol);
                next += 1;
            }
            let count = next - first_code;
            code.ranges[length as usize] = CodeRange { first_code, count, first_symbol };
            next *= 2;
        }
        code
    }

    /// `None` if the bits are no code, though they are still passed over.
    #[inline]
    pub fn decode(&self, bits: &mut Bits) -> Option<usize> {
        let ahead = bits.peek();
        let mut entry = self.quick[(ahead >> (32 - QUICK_BITS)) as usize];
        if entry.length == 0 {
            let Some(long) = self.long_code(ahead) else {
                bits.skip(LONGEST_CODE);
                return None;
            };
            entry = long;
        }
        bits.skip(entry.length.into());
        Some(entry.symbol.into())
    }

    #[cold]
    fn long_code(&self, ahead: u32) -> Option<Entry> {
        (QUICK_BITS + 1..=LONGEST_CODE).find_map(|length| {
            let range = self.ranges[length as usize];
            let rank = (ahead >> (32 - length)).wrapping_sub(range.first_code);
            (rank < range.count).then(|| Entry {
                symbol: self.symbols[(range.first_symbol + rank) as usize],
                length: length as u16,
            })
        })
    }
}
