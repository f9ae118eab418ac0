//! Nodes as XML that stands alone.

use std::io::Write;
use std::ops::Range;

use super::scope::Binding;
use super::test::{ANY_NODE, Test};
use super::tree::Tree;
use crate::error::{Flow, Halt, Result, halted};
use crate::format::escape::escape_attribute;
use crate::format::node::{NodeKind, NodeRef};
use crate::format::page::Page;
use crate::format::shape::split_name;
use crate::parallel;

/// Fewer pages are written sooner than threads start.
const WORTH_THREADS: usize = 8;

impl Tree {
    /// Writes what `render` makes of each page, in order.
    pub fn write_pages(
        &self,
        pages: Range<u32>,
        out: &mut dyn Write,
        render: &(dyn Fn(&Page) -> Result<Vec<u8>> + Sync),
    ) -> Result<()> {
        let threads = if pages.len() < WORTH_THREADS { 1 } else { self.budget.threads };
        let work = |number, emit: &mut dyn FnMut(Vec<u8>) -> Flow| {
            emit(render(&*self.passing_page(number)?)?)
        };
        halted(parallel::ordered(
            threads,
            pages.map(Ok),
            || work,
            |bytes| Ok(out.write_all(&bytes)?),
        ))
        .map(drop)
    }

    pub fn write_text(&self, node: NodeRef<'_>, out: &mut dyn Write) -> Result<()> {
        halted(self.text(node, &mut |piece| Ok(out.write_all(piece.unescape().as_bytes())?)))
            .map(drop)
    }

    /// Markup for an element, comment or instruction; for the document, its children's, a line
    /// each; for any other node, its value.
    pub fn write_xml(&self, node: NodeRef<'_>, out: &mut dyn Write) -> Result<()> {
        match node.kind() {
            NodeKind::Element => self.write_markup(node, &self.borrowed_bindings(node)?, out),
            NodeKind::Comment | NodeKind::Instruction => self.write_markup(node, &[], out),
            NodeKind::Document => {
                let mut separator: &[u8] = b"";
                let flow = self.children(node, &ANY_NODE, &mut |child| {
                    out.write_all(std::mem::replace(&mut separator, b"\n"))?;
                    Ok(self.write_markup(child, &[], out)?)
                });
                halted(flow).map(drop)
            }
            _ => self.write_text(node, out),
        }
    }

    /// Writes an element, comment or instruction, with `bindings` declared on it.
    pub fn write_markup(
        &self,
        node: NodeRef<'_>,
        bindings: &[Binding],
        out: &mut dyn Write,
    ) -> Result<()> {
        let (page, (last, end)) = (node.page, self.end_token(node)?);
        let mut text = String::with_capacity(1024);
        node.render_declaring(bindings, &mut text)?;
        page.render_part(
            node.at + 1..if last == page.number { end + 1 } else { page.tokens.len() as u32 },
            &mut text,
        )?;
        out.write_all(text.as_bytes())?;
        if last == page.number {
            return Ok(());
        }
        let render = |page: &Page, tokens| {
            let mut text = String::new();
            page.render_part(0..tokens, &mut text).map(|()| text.into_bytes())
        };
        self.write_pages(page.number + 1..last, out, &|page| {
            render(page, page.tokens.len() as u32)
        })?;
        Ok(out.write_all(&render(&*self.page(last)?, end + 1)?)?)
    }

    /// The bindings from above an element that it, or something in it, uses.
    fn borrowed_bindings(&self, element: NodeRef<'_>) -> Result<Vec<Binding>> {
        let mut unused = self.scope(element)?;
        let own = element
            .shape()
            .into_iter()
            .flat_map(|shape| element.page.shapes.declarations_of(shape));
        // The scope starts with the element's own declarations.
        unused.drain(
            ..own
                .filter(|(prefix, uri)| *prefix != "xml" && !uri.is_empty())
                .count()
                .min(unused.len()),
        );
        let mut used = Vec::new();
        if unused.is_empty() {
            return Ok(used);
        }
        let mut note_names = |node: NodeRef<'_>| {
            let attributes = node
                .attributes()
                .map(|attribute| split_name(attribute.name()))
                .filter(|(prefix, _)| !prefix.is_empty());
            for (name, is_attribute) in [(split_name(node.name()), false)]
                .into_iter()
                .chain(attributes.map(|name| (name, true)))
            {
                // The value of an `xsi:type` is a name too, with any prefix.
                let names_any = is_attribute && name.1 == "type";
                used.extend(unused.extract_if(.., |binding| names_any || binding.prefix == name.0));
            }
            if unused.is_empty() { Err(Halt::Enough) } else { Ok(()) }
        };
        let subtree = element.id()..self.end_of(element)?;
        halted(self.nodes_in(element.page, subtree, &Test::ELEMENTS, &mut note_names))?;
        Ok(used)
    }
}

impl NodeRef<'_> {
    /// Appends the markup of this node's own token, with `bindings` declared on it.
    pub fn render_declaring(self, bindings: &[Binding], text: &mut String) -> Result<()> {
        let start = text.len();
        self.page.render_markup(self.at, text)?;
        if !bindings.is_empty() {
            text.insert_str(start + "<".len() + self.name().len(), &declarations(bindings));
        }
        Ok(())
    }
}

fn declarations(bindings: &[Binding]) -> String {
    let mut text = String::new();
    for Binding { prefix, uri } in bindings {
        text.extend([" xmlns", if prefix.is_empty() { "" } else { ":" }, prefix, "=\""]);
        escape_attribute(uri, &mut text);
        text.push('"');
    }
    text
}
