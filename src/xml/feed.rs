//! Reading an input, with a way to give up on one that has stalled.

use std::io::{self, Read};
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::thread;
use std::time::{Duration, Instant};

/// How long a live input may keep what has already arrived from being used.
const PATIENCE: Duration = Duration::from_millis(25);

const BLOCK_BYTES: usize = 64 << 10;
const BLOCKS_AHEAD: usize = 8;

pub(super) enum Feed {
    Direct(Box<dyn Read + Send>),
    Live(Receiver<io::Result<Vec<u8>>>),
}

/// How a read went.
#[derive(PartialEq)]
pub(super) enum Supply {
    Enough,
    Stalled,
    Ended,
}

impl Feed {
    /// Reads on a thread of its own, which is detached because a read cannot be interrupted.
    pub(super) fn live(mut reader: Box<dyn Read + Send>) -> io::Result<Self> {
        let (sender, blocks) = sync_channel(BLOCKS_AHEAD);
        thread::Builder::new().spawn(move || {
            let mut buffer = vec![0; BLOCK_BYTES];
            loop {
                let block = match reader.read(&mut buffer) {
                    Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                    read => read.map(|count| buffer[..count].to_vec()),
                };
                let more = block.as_ref().is_ok_and(|block| !block.is_empty());
                if sender.send(block).is_err() || !more {
                    return;
                }
            }
        })?;
        Ok(Self::Live(blocks))
    }

    /// Appends at least `count` bytes if it can. What came before an error is appended too.
    pub(super) fn read(&mut self, count: usize, out: &mut Vec<u8>) -> io::Result<Supply> {
        out.reserve_exact(count);
        let goal = out.len() + count;
        match self {
            Self::Direct(reader) => {
                reader.take(count as u64).read_to_end(out)?;
                Ok(if out.len() < goal { Supply::Ended } else { Supply::Enough })
            }
            Self::Live(blocks) => {
                let deadline = Instant::now() + PATIENCE;
                while out.len() < goal {
                    match blocks.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
                        Ok(Ok(block)) if block.is_empty() => return Ok(Supply::Ended),
                        Ok(block) => out.extend_from_slice(&block?),
                        Err(RecvTimeoutError::Timeout) => return Ok(Supply::Stalled),
                        Err(lost) => return Err(io::Error::other(lost)),
                    }
                }
                Ok(Supply::Enough)
            }
        }
    }
}
