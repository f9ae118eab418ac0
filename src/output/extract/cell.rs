//! One cell of a CSV or TSV table.

use std::io::{self, Write};

use crate::format::column::find_any;
use crate::number;
use crate::output::buffer::Buffer;

/// A longer cell is written as it comes, so in CSV it is always quoted.
const HELD_BYTES: usize = 64 << 10;

const FORMULA_STARTS: &[u8] = b"=+-@\t\r";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Dialect {
    Tsv,
    Csv {
        guards: bool,
        /// Whether a row is one cell, which a reader could take for a blank line.
        is_lone: bool,
    },
}

impl Dialect {
    pub fn unguarded(self) -> Self {
        match self {
            Self::Csv { is_lone, .. } => Self::Csv { guards: false, is_lone },
            Self::Tsv => self,
        }
    }
}

/// Takes a cell's text, and writes it escaped.
pub(super) struct Cell<'a, 'b> {
    dialect: Dialect,
    out: &'a mut Buffer<'b>,
    /// The text so far, until it is known how the cell has to start.
    held: &'a mut Vec<u8>,
    is_long: bool,
}

impl<'a, 'b> Cell<'a, 'b> {
    pub fn new(dialect: Dialect, held: &'a mut Vec<u8>, out: &'a mut Buffer<'b>) -> Self {
        held.clear();
        Self { dialect, out, held, is_long: false }
    }

    #[inline]
    pub fn finish(mut self) -> io::Result<()> {
        let is_quoted = match self.dialect {
            Dialect::Tsv => false,
            Dialect::Csv { is_lone, .. } => {
                // A line of `\.` ends the data for PostgreSQL.
                self.is_long
                    || find_any(self.held, *b",\"\n\r").is_some()
                    || (is_lone && (self.held.trim_ascii().is_empty() || self.held == b"\\."))
            }
        };
        if !self.is_long {
            self.start(is_quoted)?;
        }
        if is_quoted { self.out.write_all(b"\"") } else { Ok(()) }
    }

    /// Writes the cell as far as it is held.
    #[inline]
    fn start(&mut self, is_quoted: bool) -> io::Result<()> {
        if let Dialect::Csv { guards, .. } = self.dialect {
            if is_quoted {
                self.out.write_all(b"\"")?;
            }
            if guards && self.is_formula() {
                self.out.guarded += 1;
                self.out.write_all(b"'")?;
            }
            if !is_quoted {
                return self.out.write_all(self.held);
            }
        }
        escape(self.dialect, self.held, self.out)
    }

    #[inline]
    fn is_formula(&self) -> bool {
        let is_number = || match &self.held[..] {
            [b'+' | b'-', digits @ ..] if digits.first() != Some(&b'-') && !self.is_long => {
                str::from_utf8(digits).ok().and_then(number::parse).is_some()
            }
            _ => false,
        };
        self.held.first().is_some_and(|first| FORMULA_STARTS.contains(first)) && !is_number()
    }

    #[cold]
    fn write_long(&mut self, mut text: &[u8]) -> io::Result<()> {
        if !std::mem::replace(&mut self.is_long, true) {
            self.held.extend(text.split_off_first());
            self.start(true)?;
        }
        escape(self.dialect, text, self.out)
    }
}

impl Write for Cell<'_, '_> {
    fn write(&mut self, text: &[u8]) -> io::Result<usize> {
        self.write_all(text).map(|()| text.len())
    }

    #[inline]
    fn write_all(&mut self, text: &[u8]) -> io::Result<()> {
        if self.is_long || self.held.len() + text.len() > HELD_BYTES {
            return self.write_long(text);
        }
        self.held.extend_from_slice(text);
        Ok(())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn escape(dialect: Dialect, mut text: &[u8], out: &mut Buffer<'_>) -> io::Result<()> {
    let find = |text| match dialect {
        Dialect::Tsv => find_any(text, *b"\t\n\r\\"),
        Dialect::Csv { .. } => find_any(text, *b"\""),
    };
    while let Some(at) = find(text) {
        out.write_all(&text[..at])?;
        out.write_all(match text[at] {
            b'\t' => b"\\t",
            b'\n' => b"\\n",
            b'\r' => b"\\r",
            b'\\' => b"\\\\",
            _ => b"\"\"",
        })?;
        text = &text[at + 1..];
    }
    out.write_all(text)
}
