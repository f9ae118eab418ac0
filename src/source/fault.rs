//! The errors that reads give when a container is broken.
//!
//! Each carries the crate's own error inside, which tells the layers around it that it has been
//! explained already: a failing disk is not reported as corrupt gzip data.

use std::fmt::Display;
use std::io;

use crate::error::{Error, ErrorKind};

pub(super) fn cut_short(container: impl Display) -> io::Error {
    let error = Error::new(ErrorKind::Xml, format!("the {container} data is cut short"));
    io::Error::new(io::ErrorKind::UnexpectedEof, error)
}

pub(super) fn corrupt(container: impl Display, cause: impl Display) -> io::Error {
    invalid(format!("the {container} data is corrupt: {cause}"))
}

pub(super) fn unsupported(container: impl Display, feature: impl Display) -> io::Error {
    invalid(format!("the {container} data uses {feature}, which is not supported; unpack it first"))
}

fn invalid(message: String) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, Error::new(ErrorKind::Xml, message))
}

/// Lays an error of a decoder at its container's door, unless it came from further down.
pub(super) fn blame(container: impl Display, error: io::Error) -> io::Error {
    if error.get_ref().is_some_and(|inner| inner.is::<Error>()) {
        return error;
    }
    match error.kind() {
        io::ErrorKind::UnexpectedEof => cut_short(container),
        io::ErrorKind::Unsupported => unsupported(container, "a rare compression method"),
        _ => corrupt(container, error),
    }
}
