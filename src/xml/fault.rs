//! An error that knows its place only within some text.

use std::fmt::Display;

use crate::error::ErrorKind;

/// What is wrong at an offset. A [`Cursor`](super::Cursor) gives it its place in the input.
#[derive(Clone, Debug)]
pub(crate) struct Fault {
    pub(crate) offset: usize,
    pub(crate) kind: ErrorKind,
    pub(crate) cause: String,
    pub(crate) remedy: Option<String>,
}

impl Fault {
    #[cold]
    pub(crate) fn new(offset: usize, cause: impl Display) -> Self {
        Self { offset, kind: ErrorKind::Xml, cause: cause.to_string(), remedy: None }
    }

    /// An input that stops too soon.
    pub(crate) fn truncated(offset: usize, cause: impl Display) -> Self {
        Self::new(offset, cause).remedy("--recover keeps the complete elements before this point")
    }

    pub(crate) fn remedy(mut self, remedy: impl Display) -> Self {
        self.remedy = Some(remedy.to_string());
        self
    }

    /// Makes this the passing of a stated limit.
    pub(crate) fn limit(mut self) -> Self {
        self.kind = ErrorKind::Limit;
        self
    }

    /// Moves a fault out of a slice that starts at `start`, into the whole text.
    pub(super) fn after(mut self, start: usize) -> Self {
        self.offset += start;
        self
    }

    /// Moves a fault out of other text, to the place that brought that text in.
    pub(super) fn moved_to(mut self, offset: usize) -> Self {
        self.offset = offset;
        self
    }

    /// Says what other text the fault is in.
    pub(super) fn within(mut self, text: impl Display) -> Self {
        self.cause = format!("in {text}: {}", self.cause);
        self
    }
}
