//! A head start on the inputs that wait their turn.
//!
//! Workers decode the start of each into memory, then into an anonymous file. When its turn comes,
//! the consumer reads that and carries on with the same decoder, so it never waits for a worker.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::relay::{Background, Joined, Lookahead, PIECE_BYTES};
use super::sniff::{Format, sniff};
use super::{Bytes, Input, Opened, SourceOptions, open};
use crate::error::{Flow, Result};
use crate::parallel::ordered;

/// More decoders than this outrun any consumer.
const MOST_WORKERS: usize = 8;

/// The size of all temporary files together.
const SPILL_BYTES: u64 = 2 << 30;

/// What a waiting input holds beside its head start: a decoder and its buffers.
const DECODER_BYTES: usize = 4 * PIECE_BYTES;

/// What each waiting input may take.
#[derive(Clone, Copy)]
pub(super) struct Plan {
    workers: usize,
    memory: usize,
    spill: u64,
}

impl Plan {
    /// `None` if the threads or the memory allow no head start.
    pub fn within(options: &SourceOptions) -> Option<Self> {
        (2..=options.threads.min(MOST_WORKERS)).rev().find_map(|workers| {
            // Those that the pool keeps ahead, one on offer and one being read.
            let inputs = 2 * workers + 2;
            // A decoder's window fills as fast as its output does.
            let memory = (options.memory / inputs).checked_sub(DECODER_BYTES)? / 2;
            // Two cores are busy as it is, and the detour through a file would only add work.
            let spill = if options.threads > 2 { SPILL_BYTES / inputs as u64 } else { 0 };
            Some(Self { workers, memory, spill })
        })
    }
}

enum Prepared {
    Started(Result<Opened>),
    Untouched(Input),
}

/// The inputs, opened in order.
pub(super) struct Ahead {
    prepared: Background<Prepared>,
    /// How many inputs the consumer has asked for.
    asked: Arc<AtomicUsize>,
    options: SourceOptions,
}

impl Ahead {
    pub fn start(inputs: Vec<Input>, options: SourceOptions, plan: Plan) -> io::Result<Self> {
        let asked = Arc::new(AtomicUsize::new(0));
        let (turn, alone) = (asked.clone(), SourceOptions { threads: 1, ..options.clone() });
        let prepared = Background::spawn(0, move |emit| {
            let work = |(index, input), emit: &mut dyn FnMut(Prepared) -> Flow| {
                let waiting = || index >= turn.load(Ordering::Relaxed);
                emit(if waiting() && gains(&input) {
                    Prepared::Started(open(input, &alone).map(|opened| Opened {
                        bytes: head_start(opened.bytes, plan, waiting),
                        ..opened
                    }))
                } else {
                    Prepared::Untouched(input)
                })
            };
            let jobs = inputs.into_iter().enumerate().map(Ok);
            ordered(plan.workers, jobs, || work, |prepared| emit(Ok(prepared)))
        })?;
        Ok(Self { prepared, asked, options })
    }
}

impl Iterator for Ahead {
    type Item = Result<Opened>;

    fn next(&mut self) -> Option<Self::Item> {
        self.asked.fetch_add(1, Ordering::Relaxed);
        Some(match self.prepared.next()? {
            Ok(Prepared::Started(opened)) => opened,
            Ok(Prepared::Untouched(input)) => open(input, &self.options),
            Err(error) => Err(error.into()),
        })
    }
}

impl Drop for Ahead {
    fn drop(&mut self) {
        self.asked.store(usize::MAX, Ordering::Relaxed);
    }
}

/// Whether this is a file that one thread decodes. bzip2 takes every thread when its turn comes.
fn gains(input: &Input) -> bool {
    let file = input.path().filter(|path| path.is_file()).and_then(|path| File::open(path).ok());
    file.is_some_and(|file| !matches!(sniff(Box::new(file)).0, Format::Plain | Format::Bzip2))
}

/// The same bytes, of which as many are decoded now as `plan` and `waiting` allow.
fn head_start(bytes: Bytes, plan: Plan, waiting: impl Fn() -> bool) -> Bytes {
    let mut reader = Lookahead::new(bytes);
    let mut parts: Vec<io::Result<Bytes>> = Vec::new();
    let mut piece = Vec::new();
    let (mut held, mut spilled, mut file) = (0, 0, None);
    while (held < plan.memory || spilled < plan.spill)
        && waiting()
        && reader.take_into(&mut piece, PIECE_BYTES)
    {
        if held < plan.memory {
            held += piece.len();
            parts.push(Ok(Box::new(Cursor::new(piece.clone()))));
        } else {
            file = file.or_else(|| crate::spill::file().ok());
            // A full disk only ends the head start.
            if file.as_ref().is_none_or(|mut file| file.write_all(&piece).is_err()) {
                break;
            }
            spilled += piece.len() as u64;
        }
        piece.clear();
    }
    parts
        .extend(file.map(|mut file| file.rewind().map(|()| Box::new(file.take(spilled)) as Bytes)));
    piece.shrink_to_fit();
    parts.push(Ok(reader.resume(piece)));
    Box::new(Joined::new(parts.into_iter()))
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::source::open_all;
    use crate::source::stored::Stored;
    use crate::source::testing::{COMPRESSORS, Failing, document, drain};

    #[test]
    fn a_head_start_is_bounded_and_changes_nothing() {
        let xml = document(1, 10 * PIECE_BYTES);
        for (memory, spill, taken) in [(0, 0, 0), (2, 0, 2), (2, 3, 5), (0, 99, 10), (99, 0, 10)] {
            let consumed = Arc::default();
            let source = Cursor::new(xml[..10 * PIECE_BYTES].to_vec()).chain(Failing);
            let source = Box::new(Stored::new(source, None, Arc::clone(&consumed)));
            let (memory, spill) = (memory * PIECE_BYTES, spill * PIECE_BYTES as u64);
            let bytes = head_start(source, Plan { workers: 2, memory, spill }, || true);
            assert_eq!(consumed.load(Ordering::Relaxed), taken * PIECE_BYTES as u64);
            let (bytes, end) = drain(bytes);
            assert!(bytes == xml[..10 * PIECE_BYTES]);
            assert_eq!(end.unwrap_err().kind(), io::ErrorKind::TimedOut);
        }
    }

    #[test]
    fn inputs_and_their_errors_keep_their_order() {
        let folder = tempfile::tempdir().unwrap();
        let path = |index: usize| folder.path().join(index.to_string());
        let xml = |index: usize| document(index as u64, index * 20_000);
        for index in (0..24).filter(|&index| index != 7) {
            let compress = COMPRESSORS.get(index % 6).map(|(_, compress)| compress);
            fs::write(path(index), compress.map_or(xml(index), |f| f(&xml(index)))).unwrap();
        }
        for threads in [1, 2, 4] {
            let options = SourceOptions { threads, memory: 6 << 20, ..Default::default() };
            let all = open_all((0..24).map(path).map(Input::file).collect(), options);
            let found: Vec<_> = all.map(|opened| opened.ok().map(|it| drain(it.bytes).0)).collect();
            assert!(found.into_iter().eq((0..24).map(|index| (index != 7).then(|| xml(index)))));
        }
    }

    #[test]
    fn dropping_stops_the_work() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let packed = crate::source::testing::gzip(&document(1, 10_000));
        fs::write(&file, &packed).unwrap();
        let options = SourceOptions { threads: 2, memory: 8 << 20, ..Default::default() };
        let consumed = options.consumed.clone();
        let mut all = open_all((0..1000).map(|_| Input::file(file.path())).collect(), options);
        assert!(all.next().unwrap().is_ok());
        drop(all);
        while Arc::strong_count(&consumed) > 1 {
            std::thread::yield_now();
        }
        assert!(consumed.load(Ordering::Relaxed) <= 7 * packed.len() as u64);
    }
}
