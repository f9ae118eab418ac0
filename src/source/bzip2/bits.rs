//! Reading bits, the most significant first.

/// The 64 bits that start at byte `at`, with zeros past the end.
#[inline]
fn word(bytes: &[u8], at: usize) -> u64 {
    let rest = bytes.get(at..).unwrap_or_default();
    u64::from_be_bytes(rest.first_chunk().copied().unwrap_or_else(|| padded(rest)))
}

#[cold]
fn padded(tail: &[u8]) -> [u8; 8] {
    std::array::from_fn(|at| tail.get(at).copied().unwrap_or(0))
}

/// The `count` bits, from 1 to 56, that start at bit `at`.
pub fn bits_at(bytes: &[u8], at: usize, count: u32) -> u64 {
    word(bytes, at / 8) << (at % 8) >> (64 - count)
}

/// A cursor that reads zeros past the end, so that only [`overran`](Self::overran) need be checked.
#[derive(Clone, Copy)]
pub struct Bits<'a> {
    bytes: &'a [u8],
    /// The first byte that is not wholly in `buffer`.
    next: usize,
    buffer: u64,
    buffered: u32,
}

impl<'a> Bits<'a> {
    pub fn new(bytes: &'a [u8], at: usize) -> Self {
        let mut bits = Self { bytes, next: at / 8, buffer: 0, buffered: 0 };
        bits.peek();
        bits.skip(at as u32 % 8);
        bits
    }

    /// The next 32 bits.
    #[inline]
    pub fn peek(&mut self) -> u32 {
        if self.buffered < 32 {
            self.buffer |= word(self.bytes, self.next) >> self.buffered;
            self.next += (63 - self.buffered as usize) / 8;
            self.buffered |= 56;
        }
        (self.buffer >> 32) as u32
    }

    /// Passes over bits that have been peeked at.
    #[inline]
    pub fn skip(&mut self, count: u32) {
        self.buffer <<= count;
        self.buffered -= count;
    }

    /// Reads from 1 to 32 bits.
    pub fn take(&mut self, count: u32) -> u32 {
        let value = self.peek() >> (32 - count);
        self.skip(count);
        value
    }

    pub fn flag(&mut self) -> bool {
        self.take(1) == 1
    }

    pub fn position(&self) -> usize {
        self.next * 8 - self.buffered as usize
    }

    pub fn overran(&self) -> bool {
        self.position() > self.bytes.len() * 8
    }
}
