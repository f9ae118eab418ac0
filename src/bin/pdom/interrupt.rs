//! Removing half-written output when the user stops the command.

use std::io;

fn tidy_up() {
    crate::progress::clear();
    pdom::remove_unfinished();
}

/// Call this once, before staging anything. It costs a thread.
///
/// A hang-up is left alone, since catching it would undo `nohup`.
#[cfg(unix)]
pub fn watch() -> io::Result<()> {
    use signal_hook::consts::{SIGINT, SIGTERM};

    let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM])?;
    let wait = move || {
        for signal in signals.forever() {
            tidy_up();
            // Dying of the signal is what tells a shell to stop its loop too.
            drop(signal_hook::low_level::emulate_default_handler(signal));
        }
    };
    std::thread::Builder::new().spawn(wait).map(drop)
}

/// Call this once, before staging anything. It costs a thread.
#[cfg(not(unix))]
pub fn watch() -> io::Result<()> {
    let stop = || {
        tidy_up();
        std::process::exit(130)
    };
    ctrlc::set_handler(stop).map_err(io::Error::other)
}
