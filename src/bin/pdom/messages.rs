//! What goes to standard error.

use std::fmt::Display;
use std::io::{self, Write};

use crate::{progress, terminal};

/// Prints a message, even under `--quiet`.
pub fn say(message: impl Display) {
    progress::clear();
    let line = format!("pdom: {}\n", terminal::escape(&message.to_string()));
    // If standard error is gone there is nobody left to tell.
    drop(io::stderr().write_all(line.as_bytes()));
}

/// Says, even under `--quiet`, that `name` was read with repairs.
pub fn warn_incomplete(name: impl Display) {
    say(format!("warning: {name} is incomplete: --recover repaired it, so data may be missing"));
}

/// The error for a command line that cannot be followed.
pub fn refusal(message: impl Display) -> pdom::Error {
    io::Error::new(io::ErrorKind::InvalidInput, message.to_string()).into()
}

/// Puts the name of what could not be written before the cause.
pub fn cannot_write(name: impl Display, error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("cannot write {name}: {error}"))
}
