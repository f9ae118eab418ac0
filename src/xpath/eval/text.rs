//! What can be learnt of a string value without holding all of it, since a node's may be gigabytes.

use std::borrow::Cow;

use super::Evaluator;
use super::item::{ItemRef, Scope};
use crate::error::{Halt, Result, halted};
use crate::format::node::{NodeRef, Written};
use crate::number::{is_numeric, is_space};
use crate::xpath::plan::term::Needle;

/// This much of a value nearly always shows that it is no number.
const NUMBER_BYTES: usize = 256;

impl Needle {
    /// `is_literal` is the page's promise that lets most values be passed over still escaped.
    #[inline]
    pub(crate) fn is_in(&self, value: Written<'_>, is_literal: bool) -> bool {
        let is_ruled_out = is_literal
            && value.syntax.is_some()
            && self.unescapable.find(value.text.as_bytes()).is_none();
        !is_ruled_out && self.whole.find(value.unescape().as_bytes()).is_some()
    }
}

impl Evaluator<'_> {
    /// The string value, or a start of it that is longer than `enough` bytes.
    #[inline]
    pub(super) fn start_of<'a>(&self, item: ItemRef<'a>, enough: usize) -> Result<Cow<'a, str>> {
        match item {
            ItemRef::Node(node) => self.tree.string_start(node, enough),
            _ => self.string_of(item),
        }
    }

    /// As [`Self::start_of`], but whole if it could be a number.
    #[inline]
    pub(super) fn comparable<'a>(&self, node: NodeRef<'a>, enough: usize) -> Result<Cow<'a, str>> {
        let enough = enough.max(NUMBER_BYTES);
        let start = self.tree.string_start(node, enough)?;
        if start.len() > enough && start.trim_matches(is_space).bytes().all(is_numeric) {
            self.tree.string(node)
        } else {
            Ok(start)
        }
    }

    #[inline]
    pub(crate) fn number_of(&self, item: ItemRef<'_>, scope: &Scope<'_>) -> Result<f64> {
        Ok(match item {
            ItemRef::Node(node) => scope.parse(&self.comparable(node, 0)?),
            ItemRef::String(text) => scope.parse(text),
            ItemRef::Number(number) => number,
            ItemRef::Boolean(boolean) => u8::from(boolean).into(),
        })
    }

    pub(super) fn length_of(&self, item: ItemRef<'_>) -> Result<usize> {
        let ItemRef::Node(node) = item else { return Ok(self.string_of(item)?.chars().count()) };
        let mut length = 0;
        halted(self.tree.text(node, &mut |piece| {
            length += bytecount::num_chars(piece.unescape().as_bytes());
            Ok(())
        }))?;
        Ok(length)
    }

    #[inline]
    pub(super) fn contains(&self, item: ItemRef<'_>, needle: &Needle) -> Result<bool> {
        let ItemRef::Node(node) = item else {
            return Ok(needle.whole.find(self.string_of(item)?.as_bytes()).is_some());
        };
        if let Some(written) = node.written()? {
            return Ok(needle.is_in(written, node.page.literal));
        }
        // The end of one piece is kept, for a match that runs into the next.
        let (mut window, overlap) = (Vec::new(), needle.whole.needle().len());
        let found = halted(self.tree.text(node, &mut |piece| {
            window.drain(..window.len().saturating_sub(overlap));
            window.extend_from_slice(piece.unescape().as_bytes());
            if needle.whole.find(&window).is_some() { Err(Halt::Enough) } else { Ok(()) }
        }))?;
        Ok(found || overlap == 0)
    }
}
