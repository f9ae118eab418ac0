//! Putting nodes back under their ancestors.

use std::io::{self, Write};

use super::pieces::{Counted, Piece, missing_bindings};
use crate::dom::tree::Tree;
use crate::error::{Error, Result};
use crate::format::id::NodeId;

/// Writes pieces in document order, opening and closing their ancestors as these change.
pub(super) struct Nest<'t, W> {
    tree: &'t Tree,
    pub out: Counted<W>,
    /// The open elements, outermost first, and where each one's end tag is in `end_tags`.
    open: Vec<(NodeId, usize)>,
    end_tags: String,
    /// The end of the latest piece.
    covered: NodeId,
}

impl<'t, W: Write> Nest<'t, W> {
    pub fn new(tree: &'t Tree, out: W) -> Self {
        let (open, end_tags, covered) = Default::default();
        Self { tree, out: Counted::new(out), open, end_tags, covered }
    }

    /// The size once the open elements are closed.
    pub fn final_bytes(&self) -> u64 {
        self.out.bytes + self.end_tags.len() as u64
    }

    /// How many of the open elements lead to `parent`, and the rest of the way, innermost first.
    pub fn way_to(&self, mut parent: NodeId) -> Result<(usize, Vec<NodeId>)> {
        let mut rest = Vec::new();
        while parent != NodeId::DOCUMENT {
            if let Ok(level) = self.open.binary_search_by_key(&parent, |&(id, _)| id) {
                return Ok((level + 1, rest));
            }
            rest.push(parent);
            parent =
                self.tree.with_node(parent, |it| Ok::<_, Error>(it.parent()))?.unwrap_or_default();
        }
        Ok((0, rest))
    }

    /// An ancestor's start tag and end tag, each with its line's end.
    fn tags(&self, ancestor: NodeId) -> Result<(String, String)> {
        self.tree.with_node(ancestor, |node| {
            let mut start = String::new();
            node.render_declaring(&missing_bindings(self.tree, node), &mut start)?;
            Ok((start + "\n", ["</", node.name(), ">\n"].concat()))
        })
    }

    /// What [`add`](Self::add) would add to [`final_bytes`](Self::final_bytes), at most.
    pub fn bytes_for(&self, piece: Piece<'_>) -> Result<u64> {
        let mut bytes = piece.bytes(self.tree)? + "\n".len() as u64;
        for ancestor in self.way_to(piece.parent)?.1 {
            let (start, end) = self.tags(ancestor)?;
            bytes += (start.len() + end.len()) as u64;
        }
        Ok(bytes)
    }

    /// Passes over a piece that is already there as part of another.
    pub fn add(&mut self, piece: Piece<'_>) -> Result<()> {
        if piece.id < self.covered {
            return Ok(());
        }
        self.covered = piece.end;
        let (shared, rest) = self.way_to(piece.parent)?;
        self.close_to(shared)?;
        for ancestor in rest.into_iter().rev() {
            let (start, end) = self.tags(ancestor)?;
            self.out.write_all(start.as_bytes())?;
            self.open.push((ancestor, self.end_tags.len()));
            self.end_tags += &end;
        }
        piece.write(self.tree, &mut self.out)?;
        Ok(self.out.write_all(b"\n")?)
    }

    pub fn close_to(&mut self, depth: usize) -> io::Result<()> {
        for (_, start) in self.open.drain(depth..).rev() {
            self.out.write_all(&self.end_tags.as_bytes()[start..])?;
            self.end_tags.truncate(start);
        }
        Ok(())
    }
}
