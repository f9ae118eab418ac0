//! The one error type, and the early exit that walks use.

use std::fmt::{self, Display};
use std::io;
use std::ops::Range;

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why something failed. [`Display`] gives the cause, the place and any remedy.
///
/// ```
/// let error = pdom::Document::open("absent.pdom").unwrap_err();
/// assert_eq!(error.kind(), pdom::ErrorKind::Io);
/// ```
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    message: String,
    location: Option<Location>,
    remedy: Option<String>,
    io_kind: Option<io::ErrorKind>,
}

/// The class of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A file or stream could not be read or written.
    Io,
    /// The input is not well-formed, or its container or encoding is broken.
    Xml,
    /// An expression is malformed or cannot be evaluated.
    XPath,
    /// The file is not a store.
    NotAStore,
    /// The store was written in a format that this version does not read.
    Version,
    /// The store is damaged.
    Damaged,
    /// A stated limit or the memory budget was passed.
    Limit,
    /// The output already exists.
    Exists,
    /// A node does not fit the type asked of it.
    Deserialize,
    /// The arguments make no sense together.
    Usage,
}

/// A place in an input or an expression.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location {
    /// The input's name; `None` in an expression.
    pub file: Option<String>,
    /// The line, from 1.
    pub line: u64,
    /// The character in the line, from 1.
    pub column: u64,
    /// The byte offset in the uncompressed input or the expression, from 0.
    pub offset: u64,
    /// The text around the place, and under it a line with a caret.
    pub excerpt: String,
}

/// How many characters an excerpt shows on each side of its caret.
const EXCERPT_REACH: usize = 48;

impl Location {
    /// The place where `span` starts, taking `text` as the whole of a nameless input.
    pub(crate) fn within(text: &str, span: Range<usize>) -> Self {
        let (before, after) = text.split_at(text.floor_char_boundary(span.start));
        let line = before.rsplit('\n').next().unwrap_or_default();
        let column = line.chars().count();
        let printable = |c: char| if c.is_control() { ' ' } else { c };
        let left = line.chars().skip(column.saturating_sub(EXCERPT_REACH));
        let right = after.lines().next().unwrap_or_default();
        let left: String = left.map(printable).collect();
        let right: String = right.chars().take(EXCERPT_REACH).map(printable).collect();
        let marked = right.char_indices().take_while(|(at, _)| *at < span.len());
        let indent = " ".repeat(unicode_width::UnicodeWidthStr::width(left.as_str()));
        let carets = "^".repeat(marked.count().max(1));
        Self {
            file: None,
            line: before.matches('\n').count() as u64 + 1,
            column: column as u64 + 1,
            offset: before.len() as u64,
            excerpt: format!("{left}{right}\n{indent}{carets}"),
        }
    }
}

impl Error {
    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: impl Display) -> Self {
        Self(Box::new(Details {
            kind,
            message: message.to_string(),
            location: None,
            remedy: None,
            io_kind: None,
        }))
    }

    /// A store whose bytes are not what was written.
    #[cold]
    pub(crate) fn damaged(what: impl Display) -> Self {
        Self::new(ErrorKind::Damaged, format!("the store is damaged: {what}"))
    }

    /// A fault at `span` of an XPath expression.
    pub(crate) fn xpath(source: &str, span: Range<usize>, message: impl Display) -> Self {
        Self::new(ErrorKind::XPath, message).at(Location::within(source, span))
    }

    pub(crate) fn at(mut self, location: Location) -> Self {
        self.0.location = Some(location);
        self
    }

    pub(crate) fn with_remedy(mut self, remedy: impl Display) -> Self {
        self.0.remedy = Some(remedy.to_string());
        self
    }

    /// Puts what the error is about, such as a file's name, before its message.
    pub(crate) fn about(mut self, subject: impl Display) -> Self {
        self.0.message = format!("{subject}: {}", self.0.message);
        self
    }

    /// The class of this error.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// Where in the input or the expression the fault is, if it has a place.
    pub fn location(&self) -> Option<&Location> {
        self.0.location.as_ref()
    }

    /// What the operating system reported, for [`ErrorKind::Io`].
    pub fn io_kind(&self) -> Option<io::ErrorKind> {
        self.0.io_kind
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(at) = self.location()
            && let Some(file) = &at.file
        {
            write!(f, "{file}:{}:{} (byte {}): ", at.line, at.column, at.offset)?;
        }
        f.write_str(&self.0.message)?;
        for line in self.location().iter().flat_map(|at| at.excerpt.lines()) {
            write!(f, "\n  {line}")?;
        }
        match &self.0.remedy {
            Some(remedy) => write!(f, "\nhelp: {remedy}"),
            None => Ok(()),
        }
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.kind())
    }
}

impl std::error::Error for Error {}

impl From<io::Error> for Error {
    #[cold]
    fn from(error: io::Error) -> Self {
        // One of ours that had to pass through `Read` or `Write` comes back whole.
        error.downcast().unwrap_or_else(|error| {
            let mut wrapped = Self::new(ErrorKind::Io, &error);
            wrapped.0.io_kind = Some(error.kind());
            wrapped
        })
    }
}

impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        Self::new(error.io_kind().unwrap_or(io::ErrorKind::Other), error)
    }
}

/// Why a walk ended before its last item.
#[derive(Debug)]
pub(crate) enum Halt {
    /// The visitor has seen all it needs.
    Enough,
    Failed(Error),
}

/// What a visitor returns, so that `?` carries both an early end and an error.
pub(crate) type Flow = Result<(), Halt>;

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl From<io::Error> for Halt {
    fn from(error: io::Error) -> Self {
        Self::Failed(error.into())
    }
}

/// Ends a walk, and tells whether its visitor stopped it early.
#[inline]
pub(crate) fn halted(flow: Flow) -> Result<bool> {
    match flow {
        Ok(()) => Ok(false),
        Err(Halt::Enough) => Ok(true),
        Err(Halt::Failed(error)) => Err(error),
    }
}
