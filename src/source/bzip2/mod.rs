//! bzip2, decoded on many threads.
//!
//! Blocks are independent, but nothing tells where they start except a magic number that may also
//! occur by chance. So workers decode whatever follows each magic number, while one reader goes
//! through the streams in order. It takes a worker's block if that starts at the very bit it has
//! come to, and otherwise decodes the block itself: a wrong guess costs only time.

mod bits;
mod block;
mod huffman;
mod runs;
mod scan;
mod unsort;

use std::io;

use super::Bytes;
use super::fault::{corrupt, cut_short, unsupported};
use super::relay::{Background, Joined, Lookahead};
use super::sniff::Format::Bzip2;
use crate::error::Flow;
use crate::parallel::ordered;
use bits::bits_at;
use block::{Block, CODED_BYTES, Decoder, Fault};
use runs::Runs;
use scan::{BLOCK_MAGIC, END_MAGIC, MAGIC_BITS, Piece, Scanner};

/// What a worker holds: a decoder's tables, and its share of the blocks that wait to be read.
const WORKER_BYTES: usize = 8 << 20;

/// A piece of the input, and the block that a worker found at its start.
type Guess = (Piece, Option<Block>);

/// The bytes that any number of bzip2 streams stand for. None is given before it has been checked.
pub(super) fn decode(input: Bytes, threads: usize, memory: usize) -> io::Result<Bytes> {
    let pieces = Scanner::new(Lookahead::new(input));
    let workers = threads.min(memory / WORKER_BYTES);
    let guesses: Box<dyn Iterator<Item = _> + Send> = if workers > 1 {
        Box::new(guess_in_parallel(pieces, workers)?)
    } else {
        Box::new(pieces.map(|piece| Ok((piece?, None))))
    };
    let mut streams = Streams {
        guesses,
        window: Vec::new(),
        window_start: 0,
        position: 0,
        guessed: None,
        checksum: None,
        decoder: Decoder::default(),
    };
    Ok(Box::new(Joined::new(std::iter::from_fn(move || streams.next_block().transpose()))))
}

fn guess_in_parallel(pieces: Scanner, workers: usize) -> io::Result<Background<Guess>> {
    let worker = || {
        let mut decoder = Decoder::default();
        move |piece: io::Result<Piece>, emit: &mut dyn FnMut(io::Result<Guess>) -> Flow| {
            emit(piece.map(|piece| {
                let at = (piece.start % 8) as usize;
                let block = (bits_at(&piece.bytes, at, MAGIC_BITS) == BLOCK_MAGIC)
                    .then(|| decoder.decode(&piece.bytes, at + MAGIC_BITS as usize));
                (piece, block.and_then(Result::ok))
            }))
        }
    };
    Background::spawn(0, move |emit| ordered(workers, pieces.map(Ok), worker, emit))
}

/// The reader that goes through the input in order. Its positions count bits.
struct Streams {
    guesses: Box<dyn Iterator<Item = io::Result<Guess>> + Send>,
    /// The input from `window_start` to the end of the latest piece.
    window: Vec<u8>,
    window_start: u64,
    position: u64,
    /// The latest piece's block, and where that starts after its magic number.
    guessed: Option<(u64, Block)>,
    /// Of the blocks so far in this stream; `None` between streams.
    checksum: Option<u32>,
    decoder: Decoder,
}

impl Streams {
    fn next_block(&mut self) -> io::Result<Option<Runs>> {
        while self.checksum.is_some() || self.start_stream()? {
            match self.take(MAGIC_BITS)? {
                BLOCK_MAGIC => {
                    let block = self.block()?;
                    self.position += block.bits as u64;
                    self.checksum = self.checksum.map(|sum| sum.rotate_left(1) ^ block.checksum);
                    return Ok(Some(block.text));
                }
                END_MAGIC if Some(self.take(32)? as u32) == self.checksum.take() => {
                    self.position = self.position.next_multiple_of(8);
                }
                END_MAGIC => return Err(corrupt(Bzip2, "a stream's checksum is wrong")),
                _ => return Err(corrupt(Bzip2, "a block is not where it should be")),
            }
        }
        Ok(None)
    }

    /// Passes any zero padding and a stream's header. False at the end of the input.
    fn start_stream(&mut self) -> io::Result<bool> {
        while self.has(8)? {
            let first = self.take(8)?;
            if first == 0 {
                continue;
            }
            if first != u64::from(b'B')
                || !matches!(self.take(24)?.to_be_bytes(), [.., b'Z', b'h', b'1'..=b'9'])
            {
                return Err(corrupt(Bzip2, "other data follows its end"));
            }
            self.checksum = Some(0);
            return Ok(true);
        }
        Ok(false)
    }

    fn block(&mut self) -> io::Result<Block> {
        if let Some((_, block)) = self.guessed.take_if(|(start, _)| *start == self.position) {
            return Ok(block);
        }
        loop {
            let (offset, tried) = (self.offset(), self.available());
            match self.decoder.decode(&self.window, offset) {
                Ok(block) => return Ok(block),
                Err(Fault::Corrupt(cause)) => return Err(corrupt(Bzip2, cause)),
                Err(Fault::Randomised) => return Err(unsupported(Bzip2, "randomised blocks")),
                Err(Fault::Short) if tried / 8 > CODED_BYTES => {
                    return Err(corrupt(Bzip2, "a block is too long"));
                }
                // Doubling keeps the work linear, however many magic numbers a block holds.
                Err(Fault::Short) if self.has(2 * tried + 1)? || self.available() > tried => {}
                Err(Fault::Short) => return Err(cut_short(Bzip2)),
            }
        }
    }

    fn take(&mut self, count: u32) -> io::Result<u64> {
        if !self.has(count as usize)? {
            return Err(cut_short(Bzip2));
        }
        let value = bits_at(&self.window, self.offset(), count);
        self.position += u64::from(count);
        Ok(value)
    }

    /// Moves the window on until it has `count` more bits, and tells whether there are as many.
    fn has(&mut self, count: usize) -> io::Result<bool> {
        while self.available() < count {
            let Some((piece, block)) = self.guesses.next().transpose()? else { return Ok(false) };
            self.window.truncate((piece.start - self.window_start) as usize / 8);
            let passed = self.window.len().min(self.offset() / 8);
            self.window.drain(..passed);
            self.window_start += 8 * passed as u64;
            self.window.extend(piece.bytes);
            self.guessed = block.map(|block| (piece.start + u64::from(MAGIC_BITS), block));
        }
        Ok(true)
    }

    fn offset(&self) -> usize {
        (self.position - self.window_start) as usize
    }

    fn available(&self) -> usize {
        self.window.len() * 8 - self.offset()
    }
}

#[cfg(test)]
mod tests {
    use std::io::{Cursor, Read};

    use super::*;
    use crate::source::testing::{bzip2, document, drain, encoded};

    /// Gives its bytes a few at a time.
    struct Trickle(Cursor<Vec<u8>>, fastrand::Rng);

    impl Read for Trickle {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            let most = 1 << self.1.u32(..14);
            (&mut self.0).take(self.1.u64(1..=most)).read(buffer)
        }
    }

    fn decoded(packed: &[u8], threads: usize) -> (Vec<u8>, io::Result<usize>) {
        let input = Trickle(Cursor::new(packed.to_vec()), fastrand::Rng::with_seed(1));
        drain(decode(Box::new(input), threads, usize::MAX).unwrap())
    }

    fn assert_decodes(packed: &[u8], text: &[u8]) {
        for threads in [1, 3] {
            let (bytes, end) = decoded(packed, threads);
            assert!(end.is_ok() && bytes == text, "{end:?} of {} bytes", text.len());
        }
    }

    #[test]
    fn agrees_with_the_reference_encoder() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..60 {
            let (size, top, run) = (1 << random.u32(..19), random.u8(..), 1 << random.u32(..10));
            let mut text = Vec::new();
            while text.len() < size {
                // Rare bytes get long codes.
                let byte = top >> random.u16(1..).trailing_zeros().min(7) ^ random.u8(..=top);
                text.extend(std::iter::repeat_n(byte, random.usize(1..=run)));
            }
            assert_decodes(&bzip2(&text), &text);
        }
    }

    #[test]
    fn full_periodic_and_swelling_blocks() {
        let mut noise = vec![0; 1_000_000];
        fastrand::Rng::with_seed(2).fill(&mut noise);
        let periodic = [b"ab".repeat(20_000), document(1, 3000).repeat(8)];
        for text in [noise, document(2, 1_000_000), vec![b' '; 20 << 20]].iter().chain(&periodic) {
            let best = ::bzip2::read::BzEncoder::new(&text[..], ::bzip2::Compression::best());
            assert_decodes(&encoded(best), text);
        }
    }

    #[test]
    fn a_magic_number_may_occur_within_a_block() {
        for magic in [BLOCK_MAGIC, END_MAGIC] {
            // A block lists the bytes that it uses as a bitmap, and these spell the magic number.
            let alphabet: Vec<u8> = (0..48).filter(|bit| magic >> (47 - bit) & 1 == 1).collect();
            let (mut random, mut at) = (fastrand::Rng::with_seed(3), 0);
            let text = std::iter::repeat_with(|| {
                at = (at + random.usize(1..alphabet.len())) % alphabet.len();
                alphabet[at]
            });
            let text: Vec<u8> = text.take(350_000).collect();
            let packed = bzip2(&text);
            let pieces = Scanner::new(Lookahead::new(Box::new(Cursor::new(packed.clone()))));
            assert_eq!(pieces.count(), 1 + 2 * 4 + 1);
            assert_decodes(&packed, &text);
        }
    }

    #[test]
    fn no_cut_or_flipped_bit_gives_a_wrong_byte() {
        let text = document(4, 400);
        let first = bzip2(&text[..200]);
        let packed = [first.clone(), bzip2(&text[200..])].concat();
        for length in (1..packed.len()).filter(|&length| length != first.len()) {
            let (bytes, end) = decoded(&packed[..length], 1 + length % 2);
            assert_eq!(end.unwrap_err().kind(), io::ErrorKind::UnexpectedEof, "{length} bytes");
            assert!(text.starts_with(&bytes));
        }
        for bit in 0..packed.len() * 8 {
            let mut damaged = packed.clone();
            damaged[bit / 8] ^= 0x80 >> (bit % 8);
            let (bytes, end) = decoded(&damaged, 1 + bit % 2);
            assert!(text.starts_with(&bytes) && (end.is_err() || bytes == text), "bit {bit}");
        }
    }

    #[test]
    fn the_checksum_of_a_stream_is_checked() {
        let mut packed = bzip2(&document(5, 250_000));
        let at = packed.len() - 2;
        packed[at] ^= 1;
        assert!(decoded(&packed, 2).1.unwrap_err().to_string().contains("stream's checksum"));
    }
}
