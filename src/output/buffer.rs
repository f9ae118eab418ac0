//! What an item is rendered into.

use std::io::{self, Write};

use crate::error::{Result, halted};
use crate::number;
use crate::xpath::eval::Evaluator;
use crate::xpath::eval::item::ItemRef;

/// The most that a buffer holds.
pub(super) const BUFFER_BYTES: usize = 1 << 20;

/// When it is full it empties into its drain. With no drain it overflows: the write fails, and the
/// item has to be rendered again where there is one.
pub(super) struct Buffer<'a> {
    bytes: &'a mut Vec<u8>,
    drain: Option<&'a mut dyn Write>,
    pub has_overflowed: bool,
    /// Cells that were kept from running as formulas.
    pub guarded: u32,
}

impl<'a> Buffer<'a> {
    pub fn new(bytes: &'a mut Vec<u8>, drain: Option<&'a mut dyn Write>) -> Self {
        Self { bytes, drain, has_overflowed: false, guarded: 0 }
    }

    /// The drain, with all so far written to it. Only one thread has one, so work that takes much
    /// memory asks for it too.
    #[cold]
    pub fn drain(&mut self) -> io::Result<&mut dyn Write> {
        self.has_overflowed = self.drain.is_none();
        let drain = self.drain.as_mut().ok_or(io::ErrorKind::OutOfMemory)?;
        drain.write_all(self.bytes)?;
        self.bytes.clear();
        Ok(drain)
    }
}

impl Write for Buffer<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_all(bytes).map(|()| bytes.len())
    }

    #[inline]
    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        if self.bytes.len() + bytes.len() > BUFFER_BYTES {
            return self.drain()?.write_all(bytes);
        }
        self.bytes.extend_from_slice(bytes);
        Ok(())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Evaluator<'_> {
    /// Shows `visit` what `string()` gives for an item, a piece at a time.
    #[inline]
    pub(super) fn pieces(
        &self,
        item: ItemRef<'_>,
        mut visit: impl FnMut(&str) -> io::Result<()>,
    ) -> Result<()> {
        match item {
            ItemRef::Node(node) => match node.written()? {
                Some(written) => visit(&written.unescape())?,
                None => _ = halted(self.tree.text(node, &mut |it| Ok(visit(&it.unescape())?)))?,
            },
            ItemRef::Number(number) => number::spell(number, visit)?,
            _ => visit(&self.string_of(item)?)?,
        }
        Ok(())
    }
}
