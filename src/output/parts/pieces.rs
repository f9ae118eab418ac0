//! The outermost nodes that an expression selects, rendered on the threads that find them.

use std::io::{self, Write};
use std::ops::Range;

use crate::dom::Node;
use crate::dom::scope::Binding;
use crate::dom::tree::Tree;
use crate::error::{Error, Flow, Result, halted};
use crate::format::id::NodeId;
use crate::format::node::{NodeKind, NodeRef};
use crate::xpath::XPath;
use crate::xpath::eval::Evaluator;
use crate::xpath::eval::item::ItemRef;
use crate::xpath::eval::sink::Fold;
use crate::xpath::plan::term::Program;

const BATCH_BYTES: usize = 512 << 10;

/// A node over more pages is not held in memory, but written when its turn comes.
const MOST_PAGES: u32 = 2;

/// What the nodes are for, which decides the kinds that will do.
#[derive(Clone, Copy)]
pub(super) enum Role {
    Record,
    Kept,
}

/// A node that goes into a part whole.
#[derive(Clone, Copy)]
pub(super) struct Piece<'a> {
    pub id: NodeId,
    pub parent: NodeId,
    /// After all that is in it.
    pub end: NodeId,
    /// Its XML, if that is at hand.
    pub xml: Option<&'a [u8]>,
}

impl Piece<'_> {
    /// This piece without its XML, to be kept for later.
    pub fn place(self) -> Piece<'static> {
        Piece { id: self.id, parent: self.parent, end: self.end, xml: None }
    }

    #[inline]
    pub fn write(self, tree: &Tree, out: &mut impl Write) -> Result<()> {
        match self.xml {
            Some(xml) => Ok(out.write_all(xml)?),
            None => tree.with_node(self.id, |node| write_node(tree, node, out)),
        }
    }

    pub fn bytes(self, tree: &Tree) -> Result<u64> {
        let mut counted = Counted::new(io::sink());
        self.write(tree, &mut counted).map(|()| counted.bytes)
    }
}

fn write_node(tree: &Tree, node: NodeRef<'_>, out: &mut dyn Write) -> Result<()> {
    tree.write_markup(node, &missing_bindings(tree, node), out)
}

/// What a root has to declare so that other parsers accept the prefixes that were left unbound.
pub(super) fn missing_bindings(tree: &Tree, node: NodeRef<'_>) -> Vec<Binding> {
    let is_root = node.parent() == Some(NodeId::DOCUMENT) && node.kind() == NodeKind::Element;
    let Some(shape) = node.shape().filter(|_| is_root) else { return Vec::new() };
    let is_declared =
        |prefix: &str| node.page.shapes.declarations_of(shape).any(|(own, _)| own == prefix);
    let bindings = tree.catalog.bindings.known.iter();
    bindings
        .filter(|(prefix, uri)| uri.is_empty() && !["", "xml", "xmlns"].contains(&&prefix[..]))
        .filter(|(prefix, _)| !is_declared(prefix))
        .map(|(prefix, _)| Binding {
            prefix: prefix.clone(),
            uri: format!("urn:undeclared:{prefix}"),
        })
        .collect()
}

/// Shows `visit`, in document order, each selected node that is not within another.
pub(super) fn each_piece(
    context: Node<'_>,
    xpath: &XPath,
    role: Role,
    mut visit: impl FnMut(Piece<'_>) -> Flow,
) -> Result<()> {
    let tree = context.tree();
    let program = xpath.program_at(context)?;
    program.require_nodes()?;
    let add = |_: &Evaluator<'_>, item: ItemRef<'_>, batch: &mut Batch| {
        batch.add(tree, role.admit(item.node()?, &program)?)
    };
    // A batch knows nothing of the nodes that earlier ones hold.
    let mut covered = NodeId::DOCUMENT;
    let mut take = |batch: &mut Batch| {
        for (piece, xml) in batch.pieces.drain(..) {
            if piece.id >= covered {
                covered = piece.end;
                visit(Piece { xml: xml.map(|range| &batch.xml[range]), ..piece })?;
            }
        }
        batch.xml.clear();
        Ok(())
    };
    let evaluator = Evaluator::new(tree);
    let mut fold = Fold::new(&evaluator, &add, &mut take);
    fold.pages_per_task = 4;
    context.with(|node| halted(evaluator.evaluate_set(&program, node, &mut fold))).map(drop)
}

impl Role {
    fn admit<'p>(self, node: NodeRef<'p>, program: &Program) -> Result<NodeRef<'p>> {
        let found = match (node.kind(), self) {
            (NodeKind::Element, _) | (NodeKind::Comment | NodeKind::Instruction, Self::Kept) => {
                return Ok(node);
            }
            (NodeKind::Document, _) => "the document node",
            (NodeKind::Attribute, _) => "an attribute",
            (NodeKind::Text, _) => "text",
            (NodeKind::Comment, _) => "a comment",
            (NodeKind::Instruction, _) => "a processing instruction",
            (NodeKind::Namespace, _) => "a namespace node",
        };
        let rule = match self {
            Self::Record => "records must be elements",
            Self::Kept => "only elements, comments and instructions can be kept",
        };
        let message = format!("{rule}, but this selects {found}");
        Err(Error::xpath(&program.source, program.term.span.clone(), message))
    }
}

#[derive(Default)]
struct Batch {
    xml: Vec<u8>,
    pieces: Vec<(Piece<'static>, Option<Range<usize>>)>,
    /// The end of the latest piece.
    covered: NodeId,
}

impl Batch {
    /// Tells whether the batch is now full.
    fn add(&mut self, tree: &Tree, node: NodeRef<'_>) -> Result<bool> {
        if node.id() < self.covered {
            return Ok(false);
        }
        self.covered = tree.end_of(node)?;
        let (start, is_short) =
            (self.xml.len(), self.covered.page() - node.page.number < MOST_PAGES);
        if is_short {
            write_node(tree, node, &mut self.xml)?;
        }
        let parent = node.parent().unwrap_or_default();
        let piece = Piece { id: node.id(), parent, end: self.covered, xml: None };
        self.pieces.push((piece, is_short.then_some(start..self.xml.len())));
        // Were one piece to fill a batch, every level nested in it would be rendered again.
        Ok(self.pieces.len() > 1 && self.xml.len() + size_of_val(&self.pieces[..]) >= BATCH_BYTES)
    }
}

/// A writer that counts what passes.
pub(super) struct Counted<W> {
    out: W,
    pub bytes: u64,
}

impl<W> Counted<W> {
    pub fn new(out: W) -> Self {
        Self { out, bytes: 0 }
    }
}

impl<W: Write> Write for Counted<W> {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.out.write_all(bytes)?;
        self.bytes += bytes.len() as u64;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
