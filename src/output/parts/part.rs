//! One part being written: records, with their ancestors and the kept nodes around them.

use std::io::{self, Write};

use super::Parts;
use super::nest::Nest;
use super::pieces::{Piece, Role, each_piece};
use crate::dom::tree::Tree;
use crate::error::{Error, Halt, Result};
use crate::format::id::NodeId;
use crate::format::node::NodeKind;

const DECLARATION: &str = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n";
const WRAPPER: (&str, &str) = ("<records>\n", "</records>\n");

/// What every part has beside its records.
pub(super) struct Surroundings<'t> {
    tree: &'t Tree,
    /// In document order, none within another.
    kept: Vec<Piece<'static>>,
    /// For each kept node, the most that it and the later ones add to a part.
    kept_bytes: Vec<u64>,
    wrapper: (&'static str, &'static str),
}

impl<'t> Surroundings<'t> {
    pub fn new(parts: &Parts<'t>) -> Result<Self> {
        let (tree, kept) = (parts.context.tree(), kept_nodes(parts)?);
        let wrapper = if have_one_root(parts, &kept)? { ("", "") } else { WRAPPER };

        let mut nest = Nest::new(tree, io::sink());
        let mut kept_bytes = Vec::with_capacity(kept.len());
        for &piece in &kept {
            kept_bytes.push(nest.final_bytes());
            nest.add(piece)?;
        }
        kept_bytes.iter_mut().for_each(|before| *before = nest.final_bytes() - *before);
        Ok(Self { tree, kept, kept_bytes, wrapper })
    }
}

fn kept_nodes(parts: &Parts<'_>) -> Result<Vec<Piece<'static>>> {
    let (budget, mut kept) = (parts.context.tree().budget, Vec::new());
    for xpath in &parts.keep {
        each_piece(parts.context, xpath, Role::Kept, |piece| {
            if size_of_val(&kept[..]) >= budget.buffer() {
                return Err(budget.exceeded("the list of nodes to keep").into());
            }
            kept.push(piece.place());
            Ok(())
        })?;
    }
    kept.sort_by_key(|piece| piece.id);
    kept.dedup_by(|piece, earlier| piece.id < earlier.end);
    Ok(kept)
}

/// Decided for all parts together, so that the same paths work in each.
fn have_one_root(parts: &Parts<'_>, kept: &[Piece<'_>]) -> Result<bool> {
    let tree = parts.context.tree();
    if tree.catalog.root != NodeId::DOCUMENT {
        return Ok(true);
    }
    let (mut root, mut is_shared) = (None, true);
    each_piece(parts.context, &parts.records, Role::Record, |record| {
        if root.is_none() {
            let top = Nest::new(tree, io::sink()).way_to(record.parent)?.1.pop();
            let id = top.unwrap_or(record.id);
            root = Some(id..tree.with_node(id, |node| tree.end_of(node))?);
        }
        is_shared = root.as_ref().is_some_and(|root| root.contains(&record.id));
        if is_shared { Ok(()) } else { Err(Halt::Enough) }
    })?;
    for piece in kept {
        let may_stand_beside = piece.parent == NodeId::DOCUMENT
            && tree.with_node(piece.id, |node| Ok::<_, Error>(node.kind()))? != NodeKind::Element;
        is_shared &= may_stand_beside || root.as_ref().is_some_and(|it| it.contains(&piece.id));
    }
    Ok(is_shared)
}

pub(super) struct Part<'a, W> {
    surroundings: &'a Surroundings<'a>,
    nest: Nest<'a, W>,
    /// How many kept nodes have had their turn.
    passed: usize,
}

impl<'a, W: Write> Part<'a, W> {
    pub fn start(surroundings: &'a Surroundings<'a>, out: W) -> Result<Self> {
        let mut nest = Nest::new(surroundings.tree, out);
        write!(nest.out, "{DECLARATION}{}", surroundings.wrapper.0)?;
        Ok(Self { surroundings, nest, passed: 0 })
    }

    pub fn add(&mut self, record: Piece<'_>) -> Result<()> {
        self.add_kept_before(record.id)?;
        self.nest.add(record)
    }

    fn add_kept_before(&mut self, id: NodeId) -> Result<()> {
        while let Some(&kept) = self.surroundings.kept.get(self.passed).filter(|it| it.id < id) {
            self.nest.add(kept)?;
            self.passed += 1;
        }
        Ok(())
    }

    /// The most that this part would come to if `record` were its last.
    pub fn bytes_with(&self, record: Piece<'_>) -> Result<u64> {
        let Surroundings { kept_bytes, wrapper, .. } = self.surroundings;
        let to_come = kept_bytes.get(self.passed).unwrap_or(&0) + wrapper.1.len() as u64;
        Ok(self.nest.final_bytes() + self.nest.bytes_for(record)? + to_come)
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.nest.out.flush()
    }

    pub fn finish(mut self) -> Result<()> {
        self.add_kept_before(NodeId::END)?;
        self.nest.close_to(0)?;
        self.nest.out.write_all(self.surroundings.wrapper.1.as_bytes())?;
        Ok(self.flush()?)
    }
}
