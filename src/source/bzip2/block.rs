//! One block: its header, then Huffman codes for a move-to-front coding of a sorted text.

use std::hint::select_unpredictable;

use super::bits::Bits;
use super::huffman::{Code, LONGEST_CODE};
use super::runs::Runs;
use super::unsort::Unsorter;

/// The longest text that a block holds, before its runs are expanded.
pub const TEXT_BYTES: usize = 900_000;

/// The longest that a block is when compressed: the longest code for each byte, and its tables.
pub const CODED_BYTES: usize = TEXT_BYTES * LONGEST_CODE as usize / 8 + (64 << 10);

/// Symbols between changes of code.
const GROUP: usize = 50;

/// Runs up to this long are written with one store.
const SHORT_RUN: usize = 16;

/// A block whose checksum holds.
pub struct Block {
    pub text: Runs,
    pub checksum: u32,
    /// How many bits it took, after its magic number.
    pub bits: usize,
}

pub enum Fault {
    /// The block goes on past the bytes at hand.
    Short,
    /// A variant that bzip2 stopped writing in 1999.
    Randomised,
    Corrupt(&'static str),
}

/// Decodes blocks, keeping its tables from one to the next.
#[derive(Default)]
pub struct Decoder {
    /// The last byte of each of the text's rotations, sorted.
    column: Vec<u8>,
    unsorter: Unsorter,
}

impl Decoder {
    /// Decodes the block whose magic number ends at bit `start`.
    pub fn decode(&mut self, bytes: &[u8], start: usize) -> Result<Block, Fault> {
        if self.column.is_empty() {
            self.column = vec![0; TEXT_BYTES + SHORT_RUN];
        }
        let mut bits = Bits::new(bytes, start);
        let (checksum, randomised, origin) = (bits.take(32), bits.flag(), bits.take(24) as usize);
        let mut counts = [0; 256];
        let length = Tables::read(&mut bits)
            .and_then(|tables| tables.read_column(&mut bits, &mut self.column, &mut counts));
        if bits.overran() {
            return Err(Fault::Short);
        }
        let column = &mut self.column[..length.map_err(Fault::Corrupt)?];
        if randomised {
            return Err(Fault::Randomised);
        }
        if origin >= column.len() {
            return Err(Fault::Corrupt("a block starts outside its text"));
        }
        let text = Runs::new(self.unsorter.unsort(column, &counts, origin));
        if text.checksum() != checksum {
            return Err(Fault::Corrupt("a block's checksum is wrong"));
        }
        Ok(Block { text, checksum, bits: bits.position() - start })
    }
}

struct Tables {
    /// The bytes that occur in the block.
    alphabet: Vec<u8>,
    codes: Vec<Code>,
    /// Which code each group of symbols uses.
    selectors: Vec<u8>,
}

const BAD_TABLES: &str = "a block's tables are invalid";

impl Tables {
    fn read(bits: &mut Bits) -> Result<Self, &'static str> {
        let rows: Vec<u8> = (0..16).filter(|_| bits.flag()).collect();
        let bytes = rows.into_iter().flat_map(|row| row * 16..=row * 16 + 15);
        let alphabet: Vec<u8> = bytes.filter(|_| bits.flag()).collect();
        let mut recent: Vec<u8> = (0..bits.take(3) as u8).collect();
        let groups = bits.take(15);
        if alphabet.is_empty() || !(2..=6).contains(&recent.len()) {
            return Err(BAD_TABLES);
        }
        let selectors = (0..groups).map(|_| {
            let rank = (0..recent.len()).find(|_| !bits.flag()).ok_or(BAD_TABLES)?;
            recent[..=rank].rotate_right(1);
            Ok(recent[0])
        });
        let selectors = selectors.collect::<Result<_, &str>>()?;
        let codes = recent.iter().map(|_| Self::read_code(bits, alphabet.len() + 2));
        Ok(Self { codes: codes.collect::<Result<_, _>>()?, alphabet, selectors })
    }

    /// Each symbol's code length is given as steps up or down from the one before.
    fn read_code(bits: &mut Bits, symbols: usize) -> Result<Code, &'static str> {
        let mut lengths = Vec::with_capacity(symbols);
        let mut length = bits.take(5);
        while lengths.len() < symbols {
            if !(1..=LONGEST_CODE).contains(&length) {
                return Err(BAD_TABLES);
            } else if bits.flag() {
                length = if bits.flag() { length - 1 } else { length + 1 };
            } else {
                lengths.push(length);
            }
        }
        Ok(Code::new(&lengths))
    }

    /// Fills `column`, counts its bytes and returns its length.
    ///
    /// Symbols 0 and 1 are the digits, lowest first, of how often the latest byte repeats; the
    /// others give a byte by how recently it was seen. Which comes next cannot be predicted, so
    /// both take the same path: each writes some byte some number of times.
    fn read_column(
        &self,
        cursor: &mut Bits,
        column: &mut [u8],
        counts: &mut [u32; 256],
    ) -> Result<usize, &'static str> {
        let mut recent = Recent::new(&self.alphabet);
        let end_of_block = self.alphabet.len() + 1;
        let (mut length, mut weight) = (0, 1);
        // A copy stays in registers.
        let mut bits = *cursor;
        let outcome = 'block: {
            for &selector in &self.selectors {
                let code = &self.codes[usize::from(selector)];
                for _ in 0..GROUP {
                    let Some(symbol) = code.decode(&mut bits) else {
                        break 'block Err("a block holds an invalid code");
                    };
                    if symbol == end_of_block {
                        break 'block Ok(length);
                    }
                    let is_digit = symbol < 2;
                    let times = select_unpredictable(is_digit, (symbol + 1) * weight, 1);
                    weight = select_unpredictable(is_digit, 2 * weight, 1);
                    let byte = recent.promote(symbol.saturating_sub(1) as u8);
                    if length + times > TEXT_BYTES {
                        break 'block Err("a block is too long");
                    }
                    column[length..length + SHORT_RUN].fill(byte);
                    if times > SHORT_RUN {
                        column[length..length + times].fill(byte);
                    }
                    counts[usize::from(byte)] += times as u32;
                    length += times;
                }
            }
            Err("a block has no end")
        };
        *cursor = bits;
        outcome
    }
}

/// Bytes, the most recently seen first, in rows that each shift as one number.
struct Recent([[u8; 16]; 16]);

/// For each place in a row, the bits of the bytes up to and including it.
static UP_TO: [u128; 16] = {
    let mut masks = [u128::MAX; 16];
    let mut place = 0;
    while place < 16 {
        masks[place] >>= 8 * (15 - place);
        place += 1;
    }
    masks
};

impl Recent {
    fn new(alphabet: &[u8]) -> Self {
        let mut rows = [[0; 16]; 16];
        rows.as_flattened_mut()[..alphabet.len()].copy_from_slice(alphabet);
        Self(rows)
    }

    /// Moves the byte at `rank` to the front and returns it.
    #[inline]
    fn promote(&mut self, rank: u8) -> u8 {
        let (last, place) = (usize::from(rank / 16), usize::from(rank % 16));
        let byte = self.0[last][place];
        let mut carry = u128::from(byte);
        for row in &mut self.0[..last] {
            let old = u128::from_le_bytes(*row);
            *row = (old << 8 | carry).to_le_bytes();
            carry = old >> 120;
        }
        let old = u128::from_le_bytes(self.0[last]);
        self.0[last] = (old ^ ((old ^ (old << 8 | carry)) & UP_TO[place])).to_le_bytes();
        byte
    }
}
