//! Items as JSON, with one shape for each path.

mod members;

use std::io::{self, Write};

use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};

use self::members::Members;
use crate::dom::test::Test;
use crate::dom::tree::Tree;
use crate::error::{Halt, Result, halted};
use crate::format::escape::is_space;
use crate::format::id::NodeId;
use crate::format::node::{NodeKind, NodeRef};
use crate::format::paths::Traits;
use crate::xpath::eval::Evaluator;
use crate::xpath::eval::item::ItemRef;

#[derive(Clone, Debug, Default)]
pub(super) struct Json {
    /// The names that are arrays even where they never repeat.
    pub arrays: Vec<String>,
}

/// An object whose closing brace is still to come.
struct Object {
    element: NodeId,
    members: Members,
    is_empty: bool,
    /// The name of the array that is open in it; empty if none is.
    array: String,
}

impl Json {
    /// Writes a node in its form, and any other item as its value.
    pub fn write(
        &self,
        evaluator: &Evaluator<'_>,
        item: ItemRef<'_>,
        out: &mut impl Write,
    ) -> Result<()> {
        let ItemRef::Node(top) = item else { return write_value(evaluator, item, out) };
        let (tree, mut open) = (evaluator.tree, Vec::from_iter(begin(evaluator, top, out)?));
        let mut held = 0;
        while let Some(object) = open.last_mut() {
            let Some(child) = object.members.next(tree, top.page)? else {
                tree.with_near(top.page, object.element, |it| object.end(evaluator, it, out))?;
                open.pop();
                held -= open.last().map_or(0, |outer| outer.members.weight);
                continue;
            };
            let inner = tree.with_near(top.page, child, |child| {
                object.introduce(child, || self.is_array(tree, child), out)?;
                begin(evaluator, child, out)
            })?;
            if let Some(inner) = inner {
                held += object.members.weight;
                if held > tree.budget.value() {
                    return Err(tree.budget.exceeded("the JSON form of a node"));
                }
                open.push(inner);
            }
        }
        Ok(())
    }

    fn is_array(&self, tree: &Tree, element: NodeRef<'_>) -> bool {
        tree.catalog.paths.may(element.path(), Traits::REPEATS)
            || self.arrays.iter().any(|name| name == element.name())
    }
}

/// Writes a node as far as its first child element, and gives the object if it has one of those.
fn begin(
    evaluator: &Evaluator<'_>,
    node: NodeRef<'_>,
    out: &mut impl Write,
) -> Result<Option<Object>> {
    let may = |traits| evaluator.tree.catalog.paths.may(node.path(), traits);
    let is_container = matches!(node.kind(), NodeKind::Element | NodeKind::Document);
    if !is_container || !(may(Traits::HAS_ATTRIBUTES) || may(Traits::HAS_ELEMENTS)) {
        return write_value(evaluator, ItemRef::Node(node), out).map(|()| None);
    }
    let members = Members::of(evaluator.tree, node)?;
    let mut object = Object { element: node.id(), members, is_empty: true, array: String::new() };
    out.write_all(b"{")?;
    for attribute in node.attributes() {
        object.key("@", attribute.name(), out)?;
        write_value(evaluator, ItemRef::Node(attribute), out)?;
    }
    if object.members.are_none {
        return object.end(evaluator, node, out).map(|()| None);
    }
    Ok(Some(object))
}

impl Object {
    /// A name has nothing that JSON escapes.
    fn key(&mut self, mark: &str, name: &str, out: &mut impl Write) -> io::Result<()> {
        self.close_array(out)?;
        let opening = if std::mem::take(&mut self.is_empty) { "\"" } else { ",\"" };
        [opening, mark, name, "\":"].iter().try_for_each(|text| out.write_all(text.as_bytes()))
    }

    fn close_array(&mut self, out: &mut impl Write) -> io::Result<()> {
        let closing: &[u8] = if self.array.is_empty() { b"" } else { b"]" };
        self.array.clear();
        out.write_all(closing)
    }

    /// Writes what comes before a child's value.
    fn introduce(
        &mut self,
        child: NodeRef<'_>,
        is_array: impl FnOnce() -> bool,
        out: &mut impl Write,
    ) -> io::Result<()> {
        if self.array == child.name() {
            return out.write_all(b",");
        }
        self.key("", child.name(), out)?;
        if is_array() {
            self.array.push_str(child.name());
            out.write_all(b"[")?;
        }
        Ok(())
    }

    fn end(
        &mut self,
        evaluator: &Evaluator<'_>,
        element: NodeRef<'_>,
        out: &mut impl Write,
    ) -> Result<()> {
        if self.has_text(evaluator.tree, element)? {
            self.key("#", "text", out)?;
            write_value(evaluator, ItemRef::Node(element), out)?;
        }
        self.close_array(out)?;
        Ok(out.write_all(b"}")?)
    }

    fn has_text(&self, tree: &Tree, element: NodeRef<'_>) -> Result<bool> {
        let is_not_empty = || Ok(!tree.string_start(element, 0)?.is_empty());
        match tree.catalog.paths.get(element.path()) {
            _ if element.kind() == NodeKind::Document => Ok(false),
            _ if self.members.are_none => is_not_empty(),
            Some(path) if path.traits.has(Traits::HAS_TEXT) => is_not_empty(),
            Some(_) => Ok(false),
            // To take every unknown path for mixed would repeat all the text at every level.
            None => halted(tree.children(element, &Test::TEXT, &mut |text: NodeRef<'_>| {
                tree.text(text, &mut |piece| {
                    if piece.unescape().bytes().all(is_space) { Ok(()) } else { Err(Halt::Enough) }
                })
            })),
        }
    }
}

/// Writes a number or a boolean as one, and any other item as its string.
#[inline]
pub(super) fn write_value(
    evaluator: &Evaluator<'_>,
    item: ItemRef<'_>,
    out: &mut impl Write,
) -> Result<()> {
    match item {
        ItemRef::Number(number) if !number.is_finite() => Ok(out.write_all(b"null")?),
        ItemRef::Number(_) | ItemRef::Boolean(_) => {
            evaluator.pieces(item, |piece| out.write_all(piece.as_bytes()))
        }
        ItemRef::Node(_) | ItemRef::String(_) => {
            out.write_all(b"\"")?;
            evaluator.pieces(item, |piece| escape(piece, out))?;
            Ok(out.write_all(b"\"")?)
        }
    }
}

/// Writes a piece of a JSON string.
#[inline]
pub(super) fn escape(piece: &str, out: &mut impl Write) -> io::Result<()> {
    Ok(piece.serialize(&mut Serializer::with_formatter(out, Unquoted))?)
}

struct Unquoted;

impl Formatter for Unquoted {
    fn begin_string<W: Write + ?Sized>(&mut self, _: &mut W) -> io::Result<()> {
        Ok(())
    }

    fn end_string<W: Write + ?Sized>(&mut self, _: &mut W) -> io::Result<()> {
        Ok(())
    }
}
