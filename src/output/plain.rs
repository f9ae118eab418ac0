//! A subtree as wrapped text.
//!
//! It is written out as HTML, so that html2text gets the tree that a browser would build.

use std::io::Write;

use super::buffer::Buffer;
use crate::dom::test::ANY_NODE;
use crate::error::{Error, ErrorKind, Flow, Result, halted};
use crate::format::escape::escape_attribute;
use crate::format::node::{NodeKind, NodeRef};
use crate::format::shape::split_name;
use crate::xpath::eval::Evaluator;
use crate::xpath::eval::item::ItemRef;

/// Deeper elements give only their text. No screen could indent them, and the layout recurses.
const DEEPEST: usize = 48;

/// About the memory that the layout takes for a node, and for a byte of text.
const NODE_WEIGHT: usize = 1100;
const BYTE_WEIGHT: usize = 10;

/// The most that a layout may take on a worker.
const LIGHT: usize = 2 << 20;

/// HTML would hide what is in these, or take its tags for text.
const OPAQUE: [&str; 9] = [
    "iframe",
    "noembed",
    "noframes",
    "noscript",
    "plaintext",
    "template",
    "textarea",
    "title",
    "xmp",
];

pub(super) fn write(
    evaluator: &Evaluator<'_>,
    node: NodeRef<'_>,
    width: usize,
    out: &mut Buffer<'_>,
) -> Result<()> {
    let mut page = Html { evaluator, out, text: "<!DOCTYPE html><body>".into(), nodes: 0 };
    halted(page.node(node, 0))?;
    let layout = html2text::config::plain().allow_width_overflow();
    let text = layout.string_from_read(page.text.as_bytes(), width.max(1)).map_err(|error| {
        Error::new(ErrorKind::Limit, format!("a node cannot be laid out as plain text: {error}"))
    })?;
    Ok(out.write_all(text.trim_end().as_bytes())?)
}

struct Html<'a, 'b> {
    evaluator: &'a Evaluator<'a>,
    out: &'a mut Buffer<'b>,
    text: String,
    nodes: usize,
}

impl Html<'_, '_> {
    fn node(&mut self, node: NodeRef<'_>, depth: usize) -> Flow {
        self.nodes += 1;
        match node.kind() {
            NodeKind::Document => self.children(node, depth),
            NodeKind::Element if depth < DEEPEST => self.element(node, depth),
            NodeKind::Comment | NodeKind::Instruction if depth > 0 => Ok(()),
            _ => Ok(self.value(node)?),
        }
    }

    fn children(&mut self, parent: NodeRef<'_>, depth: usize) -> Flow {
        let tree = self.evaluator.tree;
        let mut visit = |child: NodeRef<'_>| self.node(child, depth + 1);
        let visit: &mut dyn FnMut(NodeRef<'_>) -> Flow = &mut visit;
        tree.children(parent, &ANY_NODE, visit)
    }

    fn element(&mut self, element: NodeRef<'_>, depth: usize) -> Flow {
        let name = split_name(element.name()).1;
        let is = |other: &str| name.eq_ignore_ascii_case(other);
        let is_opaque =
            OPAQUE.into_iter().any(is) || !name.starts_with(|c: char| c.is_ascii_alphabetic());
        let tag = if is_opaque { "div" } else { name };
        self.text.extend(["<", tag]);
        for attribute in element.attributes() {
            let value = || self.evaluator.tree.string(attribute);
            let matters = match attribute.name() {
                "alt" | "href" | "src" => true,
                "colspan" => value()?.parse::<u8>().is_ok(),
                "start" => value()?.parse::<i32>().is_ok(),
                _ => false,
            };
            if matters {
                self.text.extend([" ", attribute.name(), "=\""]);
                escape_attribute(&value()?, &mut self.text);
                self.text.push('"');
            }
        }
        self.text.push('>');
        self.weigh()?;
        self.children(element, depth)?;
        // `</br>` is a second line break, where other needless end tags are passed over.
        if !is("br") {
            self.text.extend(["</", tag, ">"]);
        }
        Ok(())
    }

    fn value(&mut self, node: NodeRef<'_>) -> Result<()> {
        self.evaluator.pieces(ItemRef::Node(node), |piece| {
            escape_attribute(piece, &mut self.text);
            Ok(self.weigh()?)
        })
    }

    fn weigh(&mut self) -> Result<()> {
        let weight = self.nodes * NODE_WEIGHT + self.text.len() * BYTE_WEIGHT;
        let budget = self.evaluator.tree.budget;
        if weight > LIGHT {
            self.out.drain()?;
        }
        if weight > budget.cache() + budget.value() {
            let remedy = "select smaller nodes, such as its children, or raise it with --memory";
            return Err(budget.exceeded("laying out a node as plain text").with_remedy(remedy));
        }
        Ok(())
    }
}
