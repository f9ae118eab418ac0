//! A buffered writer that holds nothing back for long, however seldom it is written to.

use std::io::{self, BufWriter, Write};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use crate::error::Result;

const CAPACITY: usize = 64 << 10;
const LONGEST_WAIT: Duration = Duration::from_millis(30);

struct State<'w> {
    out: BufWriter<&'w mut (dyn Write + Send)>,
    /// What the latest flush on the clock met, for the next write to report.
    flushed: io::Result<()>,
}

struct Outlet<'w>(Mutex<State<'w>>);

/// Runs `work` with a writer to `out`. A thread of its own keeps the time, since the one that
/// writes may be deep in a scan that finds nothing more.
pub(super) fn open<T>(
    out: &mut (dyn Write + Send),
    work: impl FnOnce(&mut dyn Write) -> Result<T>,
) -> Result<T> {
    let state = State { out: BufWriter::with_capacity(CAPACITY, out), flushed: Ok(()) };
    let mut outlet = &Outlet(Mutex::new(state));
    let outcome = thread::scope(|scope| {
        let (_running, end) = channel::<()>();
        thread::Builder::new().spawn_scoped(scope, move || {
            while end.recv_timeout(LONGEST_WAIT) == Err(RecvTimeoutError::Timeout) {
                let mut state = outlet.lock();
                if state.flushed.is_ok() {
                    state.flushed = state.out.flush();
                }
            }
        })?;
        work(&mut outlet)
    });
    let flushed = outlet.flush();
    outcome.and_then(|value| Ok(flushed.map(|()| value)?))
}

impl<'w> Outlet<'w> {
    fn lock(&self) -> MutexGuard<'_, State<'w>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn with(&self, act: impl FnOnce(&mut State<'w>) -> io::Result<()>) -> io::Result<()> {
        let mut state = self.lock();
        std::mem::replace(&mut state.flushed, Ok(())).and_then(|()| act(&mut state))
    }
}

impl Write for &Outlet<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.with(|state| state.out.write_all(bytes)).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.with(|state| state.out.flush())
    }
}
