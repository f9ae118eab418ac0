//! Keeps text from acting on a terminal.

use std::fmt::Write as _;
use std::io::{self, Write};

/// The columns of the terminal that standard output goes to, if it goes to one.
pub fn width() -> Option<usize> {
    terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| width.0.into())
}

/// `text` with its control characters, but for newline and tab, written as JSON would write them.
pub fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '\n' | '\t' => escaped.push(character),
            '\r' => escaped.push_str("\\r"),
            _ if character.is_control() => _ = write!(escaped, "\\u{:04x}", u32::from(character)),
            _ => escaped.push(character),
        }
    }
    escaped
}

/// Passes on what it is given through [`escape`], and bytes that are not UTF-8 as `\xNN`.
pub struct Escaped<W: Write> {
    out: W,
    /// What may be the start of a character that the next write ends.
    unfinished: Vec<u8>,
}

impl<W: Write> Escaped<W> {
    pub fn new(out: W) -> Self {
        Self { out, unfinished: Vec::new() }
    }
}

impl<W: Write> Write for Escaped<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let joined = [&self.unfinished, bytes].concat();
        let (mut shown, mut invalid) = (String::new(), &[][..]);
        for chunk in joined.utf8_chunks() {
            _ = write!(shown, "{}{}", invalid.escape_ascii(), escape(chunk.valid()));
            invalid = chunk.invalid();
        }
        self.unfinished = invalid.to_vec();
        self.out.write_all(shown.as_bytes()).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

impl<W: Write> Drop for Escaped<W> {
    fn drop(&mut self) {
        drop(write!(self.out, "{}", self.unfinished.escape_ascii()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn controls_are_escaped_wherever_the_writes_end() {
        let bytes = ["é\t\u{1b}[2J\u{9b}😀\r\n\u{7f}".as_bytes(), b"\x9b.\xe2\x82"].concat();
        for length in 1..=bytes.len() {
            let mut shown = Vec::new();
            let mut out = Escaped::new(&mut shown);
            bytes.chunks(length).for_each(|chunk| out.write_all(chunk).unwrap());
            drop(out);
            let expected = "é\t\\u001b[2J\\u009b😀\\r\n\\u007f\\x9b.\\xe2\\x82";
            assert_eq!(String::from_utf8(shown).unwrap(), expected);
        }
    }
}
